//! Running a compiler, or another of a language's tools, in a sandbox.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tracing::debug;

use super::bundle::Bundle;
use super::command::ResolvedCommand;
use super::invocation::format_exceeded_limit;
use super::language::Language;
use super::source::Source;
use super::toolchain::FileStamp;
use crate::base::diagnostic::{FaultKind, diagnostic};
use crate::base::units::Size;
use crate::base::{files, text};
use crate::sandbox::{self, ResourceLimits, RunOutcome, RunStreams, Sandbox, SandboxFactory};

const COMPILER_LIMITS: ResourceLimits = ResourceLimits {
    cpu_time: Duration::from_mins(1),
    wall_time: Duration::from_mins(2),
    memory_bytes: Size::from_mib(2048).0,
    output_bytes: Size::from_mib(4).0,
    disk_bytes: Size::from_mib(256).0,
    max_tasks: 1024,
};

/// The length to which a compiler's output is truncated. The first errors are the most useful.
const MAX_MESSAGE_BYTES: u64 = 16 << 10;

/// With less free space than this, a failed compilation is attributed to a full disk. The threshold
/// is above zero because a compiler deletes its partial output.
const MIN_FREE_DISK_SIZE: Size = Size::from_mib(4);

/// The value of `{dependencies}`: the file in which a compiler lists the files that it read, as a
/// Make rule.
pub const DEPENDENCY_FILE_NAME: &str = "dependencies.d";

/// Part of every key from [`compute_cache_key`]. Change it whenever the same inputs would produce a
/// different entry.
const CACHE_FORMAT: &str = "build 1";

/// A finished compiler run, successful or not.
pub struct CompilerRun {
    /// The sandbox, whose work directory holds the compiler's output files.
    pub sandbox: Sandbox,
    /// The start of the compiler's standard output and standard error, merged.
    pub messages: Vec<u8>,
    /// The system files, such as headers, that the compiler read.
    pub dependencies: Vec<FileStamp>,
    outcome: RunOutcome,
}

/// Returns the cache key for the output of `resolved_command` on `input`.
pub fn compute_cache_key(
    language: &Language,
    resolved_command: &ResolvedCommand,
    input: &impl Serialize,
) -> Result<blake3::Hash> {
    let tool = resolved_command
        .template
        .get_tool_name()
        .map(FileStamp::from_path);
    let argv = resolved_command
        .values
        .substitute_command(&resolved_command.template);
    let key_inputs = (CACHE_FORMAT, argv, tool, &language.environment, input);
    files::hash_value(&key_inputs)
}

/// Runs `resolved_command` in a new sandbox whose work directory contains the files `texts`. A
/// compile error is not an `Err`; see [`CompilerRun::describe_failure`]. A failure on a full disk
/// is an `Err` with [`FaultKind::Host`].
pub fn run_compiler(
    sandbox_factory: &SandboxFactory,
    language: &Language,
    resolved_command: &ResolvedCommand,
    texts: &BTreeMap<String, Vec<u8>>,
) -> Result<CompilerRun> {
    let mut sandbox = sandbox_factory.open_sandbox(&resolved_command.path_policy)?;
    for (name, text) in texts {
        sandbox
            .work_directory
            .write_file(name, &mut text.as_slice())?;
    }
    let command = resolved_command.build_command(language, &sandbox, "", COMPILER_LIMITS, None);
    let tool = command.argv.first().cloned().unwrap_or_default();
    debug!(argv = ?command.argv, "running the compiler");
    let empty_input = sandbox::create_sealed_input(&mut std::io::empty())?;
    let streams = RunStreams {
        stdin: empty_input.as_fd(),
        merges_stderr: true,
    };
    let run_result = sandbox.start_run(command, streams)?.wait_for_result();
    let run_result = run_result.with_context(|| format!("cannot run {tool}"))?;
    let (mut messages, mut make_rule) = (Vec::new(), Vec::new());
    (run_result.stdout.take(MAX_MESSAGE_BYTES)).read_to_end(&mut messages)?;
    let outcome = run_result.outcome;
    debug!(tool, ?outcome, "the compiler exited");
    ensure!(
        outcome.exit.is_success()
            || outcome.exceeded_limit.is_some()
            || sandbox.work_directory.get_free_bytes()? >= MIN_FREE_DISK_SIZE.0,
        diagnostic!(
            "cannot run {tool}: the disk of {} is full",
            sandbox.get_work_path()
        )
        .with_help("free some disk space, or set TMPDIR to a directory on another disk")
        .with_fault(FaultKind::Host)
    );
    if let Ok(dependency_file) = sandbox.work_directory.open_file(DEPENDENCY_FILE_NAME) {
        dependency_file
            .take(COMPILER_LIMITS.output_bytes)
            .read_to_end(&mut make_rule)?;
    }
    let paths = shlex::split(&String::from_utf8_lossy(&make_rule)).unwrap_or_default();
    let system_paths = paths.iter().filter(|path| Path::new(path).is_absolute());
    Ok(CompilerRun {
        sandbox,
        messages,
        dependencies: system_paths
            .map(|path| FileStamp::from_path(path))
            .collect(),
        outcome,
    })
}

impl CompilerRun {
    /// Describes the exceeded limit or the failing exit status; `None` if the compiler succeeded.
    pub fn describe_failure(&self) -> Option<String> {
        let RunOutcome {
            exceeded_limit,
            exit,
            ..
        } = self.outcome;
        let limit_description =
            exceeded_limit.map(|limit| format_exceeded_limit(limit, &COMPILER_LIMITS));
        limit_description.or_else(|| (!exit.is_success()).then(|| format!("failed: {exit}")))
    }

    /// Returns the escaped compiler messages, or `None` if the compiler succeeded. The result of
    /// [`Self::describe_failure`] precedes them if they are empty or a limit was exceeded.
    pub fn format_compile_error(
        &self,
        resolved_command: &ResolvedCommand,
        source: &Source,
    ) -> Option<String> {
        let failure = self.describe_failure()?;
        let messages =
            text::escape_lines(resolved_command.restore_source_name(&self.messages, source));
        Some(
            match self.outcome.exceeded_limit.is_some() || messages.is_empty() {
                true => format!("the compiler {failure}\n{messages}")
                    .trim_end()
                    .into(),
                false => messages,
            },
        )
    }

    /// Writes the files in the compiler's work directory, except [`DEPENDENCY_FILE_NAME`], to
    /// `file` as a bundle.
    pub fn write_bundle(self, file: File) -> Result<Bundle> {
        let (mut bundle, work_directory) = (Bundle::new(file), &self.sandbox.work_directory);
        for name in work_directory
            .list_files()?
            .iter()
            .filter(|name| *name != DEPENDENCY_FILE_NAME)
        {
            bundle.add_part(name, &mut work_directory.open_file(name)?)?;
        }
        bundle.index.dependencies = self.dependencies;
        bundle.write_trailer()?;
        Ok(bundle)
    }
}
