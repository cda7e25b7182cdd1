//! [`Program`], the result of a build, and [`ProgramInstance`], a program installed in one sandbox.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::build_inputs::RuntimeFiles;
use super::bundle::Bundle;
use super::command::ResolvedCommand;
use super::source::Source;
use super::source_files::list_files;
use super::template;
use crate::base::files;
use crate::sandbox::{FileRange, ResourceLimits, Sandbox, SandboxCommand, SandboxFactory};

/// A built program, which can be installed in any number of sandboxes.
pub struct Program {
    /// The source that the program was built from.
    pub source: Source,
    /// The compiler's output, followed by the run-time files if there are any.
    bundles: Vec<Bundle>,
    /// The directory of the first bundle, relative to the sandbox's program directory.
    build_directory: String,
    /// See [`RuntimeFiles::work_entries`].
    work_entries: BTreeMap<String, String>,
    run_command: ResolvedCommand,
    /// The hash of the build inputs; `None` for an executable, which is hashed only on demand.
    pub(super) inputs_hash: Option<blake3::Hash>,
    /// The memoized fingerprint.
    pub(super) fingerprint: OnceLock<blake3::Hash>,
}

impl Program {
    /// Creates a program from the compiler's output and the `runtime` files. A run-time file is
    /// dropped if its path conflicts with a file in `build_bundle`.
    pub(super) fn new(
        source: Source,
        mut build_bundle: Bundle,
        run_command: ResolvedCommand,
        runtime: &RuntimeFiles,
    ) -> Result<Self> {
        for part in &mut build_bundle.index.parts {
            part.name = Path::new(&runtime.build_directory)
                .join(&part.name)
                .to_string_lossy()
                .into();
        }
        let mut bundles = vec![build_bundle];
        if !runtime.files.texts.is_empty() {
            let mut runtime_bundle = Bundle::from_memory(&runtime.files.texts)?;
            let is_built = |path: &Path| {
                let mut built_paths = bundles[0]
                    .index
                    .parts
                    .iter()
                    .map(|part| Path::new(&part.name));
                built_paths
                    .any(|built_path| built_path.starts_with(path) || path.starts_with(built_path))
            };
            runtime_bundle
                .index
                .parts
                .retain(|part| !is_built(part.name.as_ref()));
            bundles.push(runtime_bundle);
        }
        Ok(Self {
            source,
            bundles,
            build_directory: runtime.build_directory.clone(),
            work_entries: runtime.work_entries.clone(),
            run_command,
            inputs_hash: None,
            fingerprint: OnceLock::new(),
        })
    }

    /// Iterates over the program's files, each with the bundle that contains it.
    fn iter_parts(&self) -> impl Iterator<Item = (&Bundle, &FileRange)> + Clone {
        (self.bundles.iter())
            .flat_map(|bundle| bundle.index.parts.iter().map(move |part| (bundle, part)))
    }
}

/// A sandbox with a program installed in it, which runs that program any number of times.
pub struct ProgramInstance {
    /// The installed program.
    pub program: Arc<Program>,
    /// The sandbox in which it runs.
    pub sandbox: Sandbox,
    /// The value of `{heap_mib}`; `None` selects the largest heap that fits in the memory limit.
    pub heap_mib: Option<u64>,
    /// The path and the open file of an input that was read ahead for the next run.
    pub prefetched_input: Option<(PathBuf, File)>,
}

impl ProgramInstance {
    /// Opens a sandbox and installs the files of `program` in it.
    pub fn new(program: Arc<Program>, sandbox_factory: &SandboxFactory) -> Result<Self> {
        let mut sandbox = sandbox_factory.open_sandbox(&program.run_command.path_policy)?;
        for (bundle, part) in program.iter_parts() {
            sandbox.install_file(&bundle.file, part)?;
        }
        Ok(Self {
            program,
            sandbox,
            heap_mib: None,
            prefetched_input: None,
        })
    }

    /// Returns the command that runs the program with `arguments` under `limits`.
    pub fn build_command(&self, arguments: &[String], limits: ResourceLimits) -> SandboxCommand {
        let Program {
            run_command,
            source,
            build_directory,
            ..
        } = &*self.program;
        let directory = format!("{}/{build_directory}", self.sandbox.get_program_path());
        let mut command = run_command.build_command(
            &source.language,
            &self.sandbox,
            &directory,
            limits,
            self.heap_mib,
        );
        command.argv.extend_from_slice(arguments);
        command
    }

    /// Returns the largest heap that fits in `memory_bytes`, or `None` if the program's language
    /// does not use `{heap_mib}`.
    pub fn get_max_heap_mib(&self, memory_bytes: u64) -> Option<u64> {
        let language = &self.program.source.language;
        let mut settings = language.run.0.iter().chain(language.environment.values());
        (settings.any(|setting| setting.contains("{heap_mib}")))
            .then(|| template::get_max_heap_mib(memory_bytes))
    }

    /// Empties the work directory, recreates the program's [`RuntimeFiles::work_entries`], and
    /// copies `paths` into it. For a directory in `paths`, its contents are copied.
    pub fn reset_work_directory(&mut self, paths: &[PathBuf]) -> Result<()> {
        self.sandbox.clear_work_directory()?;
        for (name, target) in &self.program.work_entries {
            let mut contents = self
                .program
                .bundles
                .iter()
                .map(|bundle| bundle.read_part(target));
            // A file is copied, since the program may overwrite it. A directory is linked.
            match contents.find_map(Result::transpose).transpose()? {
                Some(contents) => self
                    .sandbox
                    .work_directory
                    .write_file(name, &mut contents.as_slice())?,
                None => {
                    let target = format!("{}/{target}", self.sandbox.get_program_path());
                    self.sandbox.work_directory.create_link(name, &target)?;
                }
            }
        }
        for path in paths {
            for (name, path) in list_files(path)? {
                let result = (self.sandbox.work_directory)
                    .write_file(&name.to_string_lossy(), &mut files::open_file(&path)?);
                result.with_context(|| format!("cannot copy {}", path.display()))?;
            }
        }
        Ok(())
    }

    /// Replaces the sandbox's paths and file names in `message` with the ones that the user knows.
    /// Appends an explanation if `message` reports a missing file that the sandbox hides.
    pub fn rewrite_stderr(&self, message: &[u8]) -> Vec<u8> {
        let Program {
            run_command,
            source,
            ..
        } = &*self.program;
        let message = message.replace(format!("{}/", self.sandbox.get_program_path()), "");
        let provided_names = self.program.iter_parts().map(|(_, part)| &part.name);
        match source.explain_hidden_file(&message, provided_names) {
            Some(explanation) => {
                let message = run_command.restore_source_name(message.trim_ascii_end(), source);
                [message, format!(" ({explanation})\n").into()].concat()
            }
            None => run_command.restore_source_name(&message, source),
        }
    }
}
