//! [`Invocation`]: one non-interactive run of a problem program, and its result.

use std::fs::File;
use std::io::Read;
use std::os::fd::AsFd;
use std::time::Duration;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::fault::attribute_to_problem;
use super::instance::ProgramInstance;
use crate::base::diagnostic::DiagnosticResult;
use crate::base::text;
use crate::base::units::{Size, Time};
use crate::sandbox::{LimitKind, ResourceLimits, RunResult, RunStreams};

/// The parameters of one run of a program that reads its standard input from a file.
pub struct Invocation<'a> {
    /// The arguments that are appended to the language's `run` command.
    pub arguments: &'a [String],
    /// The standard input.
    pub input: &'a File,
    /// The resource limits of the run.
    pub limits: ResourceLimits,
    /// The number of bytes of standard output to read into [`InvocationResult::output`].
    pub max_output_bytes: u64,
}

/// The result of one run of a problem program.
pub struct InvocationResult {
    /// The start of standard output, up to [`Invocation::max_output_bytes`].
    pub output: Vec<u8>,
    /// The exit status, resource usage and streams that the sandbox reported.
    pub run_result: RunResult,
    limits: ResourceLimits,
}

impl Invocation<'_> {
    /// Returns the resource limits for a problem program, with `timeout` as its CPU and wall time.
    pub fn create_limits(timeout: Duration) -> ResourceLimits {
        ResourceLimits {
            cpu_time: timeout,
            wall_time: timeout,
            memory_bytes: Size::from_mib(2048).0,
            output_bytes: Size::from_mib(1024).0,
            disk_bytes: Size::from_mib(1024).0,
            max_tasks: 128,
        }
    }

    /// Runs `instance` and waits for it to exit. A failing exit status is not an `Err`.
    pub fn run_on(&self, instance: &mut ProgramInstance) -> Result<InvocationResult> {
        let command = instance.build_command(self.arguments, self.limits);
        let streams = RunStreams {
            stdin: self.input.as_fd(),
            merges_stderr: false,
        };
        let run_result = instance
            .sandbox
            .start_run(command, streams)?
            .wait_for_result();
        // This erases the `ExecError` type, which callers would attribute to the submission.
        let run_result = run_result.map_diagnostic(attribute_to_problem);
        let display_path = instance.program.source.path.display();
        let run_result = run_result.with_context(|| format!("cannot run {display_path}"))?;
        let mut output = Vec::new();
        (&run_result.stdout)
            .take(self.max_output_bytes)
            .read_to_end(&mut output)?;
        Ok(InvocationResult::new(
            instance,
            output,
            run_result,
            self.limits,
        ))
    }
}

impl InvocationResult {
    /// Creates the result of a run of `instance` under `limits`, and rewrites its standard error
    /// with [`ProgramInstance::rewrite_stderr`].
    pub fn new(
        instance: &ProgramInstance,
        output: Vec<u8>,
        mut run_result: RunResult,
        limits: ResourceLimits,
    ) -> Self {
        run_result.stderr = instance.rewrite_stderr(&run_result.stderr);
        Self {
            output,
            run_result,
            limits,
        }
    }

    /// Describes the limit at which the program was killed, if it exceeded one.
    pub fn describe_exceeded_limit(&self) -> Option<String> {
        let limit = self.run_result.outcome.exceeded_limit?;
        Some(format_exceeded_limit(limit, &self.limits))
    }

    /// Describes the exceeded limit or the exit status, followed by the last line of standard
    /// error. It assumes that the run failed; see [`Self::is_success`].
    pub fn describe_failure(&self) -> String {
        let exit = self.run_result.outcome.exit;
        let description = self
            .describe_exceeded_limit()
            .unwrap_or_else(|| format!("failed ({exit})"));
        match self.run_result.stderr.trim().lines().next_back() {
            Some(last_line) => format!(
                "{description}: {}",
                text::truncate_end(&text::escape_nonprintable(last_line), 200)
            ),
            None => description,
        }
    }

    /// Returns true if the program exited with status 0 within its limits.
    pub fn is_success(&self) -> bool {
        self.run_result.outcome.exceeded_limit.is_none()
            && self.run_result.outcome.exit.is_success()
    }
}

/// Returns a phrase such as "was stopped at its limit of 30 s of CPU time".
pub(super) fn format_exceeded_limit(limit: LimitKind, limits: &ResourceLimits) -> String {
    let description = match limit {
        LimitKind::CpuTime => format!("{} of CPU time", Time(limits.cpu_time)),
        LimitKind::WallTime => format!("{} of wall time", Time(limits.wall_time)),
        LimitKind::Memory => format!("{} of memory", Size(limits.memory_bytes)),
        LimitKind::Output => format!("{} of messages", Size(limits.output_bytes)),
        LimitKind::Disk => format!("{} of output files", Size(limits.disk_bytes)),
        LimitKind::FileCount => format!("{} files", crate::sandbox::MAX_FILE_COUNT),
    };
    format!("was stopped at its limit of {description}")
}
