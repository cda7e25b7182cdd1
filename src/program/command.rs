//! [`ResolvedCommand`]: expanding a language's command template into argv and environment
//! variables.

use std::path::Path;

use bstr::ByteSlice;

use super::build_inputs::{BINARY_NAME, SandboxFileNames};
use super::language::Language;
use super::source::Source;
use super::template::{CommandTemplate, PlaceholderValues};
use crate::base::files;
use crate::sandbox::{PathPolicy, ResourceLimits, Sandbox, SandboxCommand};

/// The environment variables of every program, unless its language overrides them. Leak detection
/// is off because it needs `ptrace`, and a memory leak does not affect a verdict.
const DEFAULT_ENVIRONMENT: &[&str] = &[
    "LANG=C.UTF-8",
    "ASAN_OPTIONS=detect_leaks=0:print_legend=0",
    "UBSAN_OPTIONS=print_stacktrace=1",
    "OMP_NUM_THREADS=1",
    "PYTHONHASHSEED=0",
];

/// One of a language's commands, with the name of its tool replaced by an absolute path.
#[derive(Clone)]
pub(super) struct ResolvedCommand {
    /// The arguments, which still contain placeholders.
    pub template: CommandTemplate,
    /// The paths that the command's sandbox exposes and hides.
    pub path_policy: PathPolicy,
    /// The placeholder values that do not depend on the sandbox or the limits.
    pub values: PlaceholderValues,
    /// The file names that `{source}` expands to.
    pub names: SandboxFileNames,
}

impl ResolvedCommand {
    /// Returns the argv and the environment, with all placeholders expanded, for a run in
    /// `sandbox`, which has the program's files in `program_directory`. If `heap_mib` is `None`,
    /// the heap is the largest that fits in `limits`.
    pub fn build_command(
        &self,
        language: &Language,
        sandbox: &Sandbox,
        program_directory: &str,
        limits: ResourceLimits,
        heap_mib: Option<u64>,
    ) -> SandboxCommand {
        let mut values = self.values.clone();
        let get_sandbox_path = |name: &str| {
            Path::new(program_directory)
                .join(name)
                .display()
                .to_string()
        };
        values.set("source", get_sandbox_path(&self.names.main));
        values.set("binary", get_sandbox_path(BINARY_NAME));
        values.set("folder", get_sandbox_path("."));
        values.set_memory_sizes(limits.memory_bytes, heap_mib);
        let argv = self.template.0.iter().flat_map(|argument| {
            let linked = self
                .names
                .linked
                .iter()
                .filter(move |_| argument == "{source}");
            [values.substitute_argument(argument)]
                .into_iter()
                .chain(linked.map(|name| get_sandbox_path(name)))
        });
        let argv: Vec<_> = argv.collect();

        let tool_directory = self
            .template
            .get_tool_name()
            .and_then(|tool| Path::new(tool).parent());
        let tool_directory = tool_directory
            .map_or_default(|tool_directory| format!("{}:", tool_directory.display()));
        let work_path = sandbox.get_work_path();
        let language_variables = language.environment.iter();
        let language_variables = language_variables
            .map(|(name, value)| format!("{name}={}", values.substitute_argument(value)));
        let mut environment: Vec<_> = language_variables.collect();
        let default_variables = [
            format!("PATH={tool_directory}/usr/local/bin:/usr/bin:/bin"),
            format!("HOME={work_path}"),
            format!("TMPDIR={work_path}"),
        ];
        let default_variables = default_variables
            .into_iter()
            .chain(DEFAULT_ENVIRONMENT.iter().map(|&entry| entry.into()));
        environment.extend(default_variables.filter(|entry| {
            let (name, _) = entry.split_once('=').unwrap_or_default();
            !language.environment.contains_key(name)
        }));
        SandboxCommand {
            argv,
            environment,
            limits,
        }
    }

    /// Returns `message` with the sandbox name of the submitted file replaced by its real name. A
    /// sandbox name without a dot, such as `main`, is not replaced.
    pub fn restore_source_name(&self, message: &[u8], source: &Source) -> Vec<u8> {
        match self
            .names
            .primary
            .as_ref()
            .filter(|primary_name| primary_name.contains('.'))
        {
            Some(primary_name) => message.replace(primary_name, files::get_file_name(&source.path)),
            None => message.into(),
        }
    }
}
