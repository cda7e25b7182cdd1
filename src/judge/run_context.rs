//! [`RunContext`]: what one thread needs to build and run programs.

use std::sync::Arc;

use anyhow::Result;

use crate::problem::SourceSpec;
use crate::program::{Compiler, DiskCache, InstanceCache, Program, ProgramInstance};
use crate::sandbox::SandboxFactory;

/// The shared services of a command, and the sandboxes that one thread reuses between runs.
pub struct RunContext {
    /// The compiler that builds problem programs on demand.
    pub compiler: Arc<Compiler>,
    /// The on-disk cache.
    pub cache: Arc<DiskCache>,
    /// The factory for new sandboxes.
    pub sandbox_factory: Arc<SandboxFactory>,
    instances: InstanceCache,
}

impl RunContext {
    /// Creates a context that has no open sandbox.
    pub(super) fn new(
        compiler: &Arc<Compiler>,
        cache: &Arc<DiskCache>,
        sandbox_factory: &Arc<SandboxFactory>,
    ) -> Self {
        Self {
            compiler: compiler.clone(),
            cache: cache.clone(),
            sandbox_factory: sandbox_factory.clone(),
            instances: InstanceCache::default(),
        }
    }

    /// Returns a context with the same services and no open sandbox.
    pub(super) fn clone_without_sandboxes(&self) -> Self {
        Self::new(&self.compiler, &self.cache, &self.sandbox_factory)
    }

    /// Returns true if both contexts were created from the same `Judge`.
    pub(super) fn has_same_services(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.compiler, &other.compiler)
    }

    /// Calls `action` with a cached or new instance of `program`, and with this context for nested
    /// calls. If `action` fails, the instance is dropped, since its state is unknown.
    pub fn with_instance<T>(
        &mut self,
        program: &Arc<Program>,
        action: impl FnOnce(&mut ProgramInstance, &mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut instance = match self.instances.take_instance(program) {
            Some(instance) => instance,
            None => ProgramInstance::new(program.clone(), &self.sandbox_factory)?,
        };
        let value = action(&mut instance, self)?;
        self.instances.insert(instance);
        Ok(value)
    }

    /// Builds the problem program `source_spec`, and calls `action` with an instance of it.
    pub fn with_problem_program<T>(
        &mut self,
        source_spec: &SourceSpec,
        action: impl FnOnce(&mut ProgramInstance) -> Result<T>,
    ) -> Result<T> {
        let program = self.compiler.build_problem_program(source_spec)?;
        self.with_instance(&program, |instance, _| action(instance))
    }
}
