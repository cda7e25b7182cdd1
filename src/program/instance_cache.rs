//! [`InstanceCache`], which retains the sandboxes of programs from one test to the next.

use std::sync::Arc;

use super::instance::{Program, ProgramInstance};

const MAX_CACHED_INSTANCES: usize = 8;

/// One thread's least-recently-used cache of idle program instances.
#[derive(Default)]
pub struct InstanceCache {
    /// The instances, least recently used first.
    instances: Vec<ProgramInstance>,
}

impl InstanceCache {
    /// Removes and returns an instance of `program`, if the cache has one.
    pub fn take_instance(&mut self, program: &Arc<Program>) -> Option<ProgramInstance> {
        let mut instances = self.instances.iter();
        let index = instances.position(|instance| Arc::ptr_eq(&instance.program, program))?;
        Some(self.instances.remove(index))
    }

    /// Adds `instance`. If the cache is full, the least recently used instance is dropped.
    pub fn insert(&mut self, instance: ProgramInstance) {
        if self.instances.len() == MAX_CACHED_INSTANCES {
            self.instances.remove(0);
        }
        self.instances.push(instance);
    }
}
