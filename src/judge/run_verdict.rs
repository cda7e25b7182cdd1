//! The verdict that follows from how a run ended, before its output is checked.

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;

use super::results::Verdict;
use crate::base::diagnostic::{Diagnostic, FaultKind};
use crate::base::text;
use crate::base::units::Time;
use crate::problem::Limits;
use crate::program::Source;
use crate::sandbox::{DeniedFacility, Exit, LimitKind, MAX_FILE_COUNT, RunOutcome, RunResult};

/// Returns the failing verdict and its message, or `None` if the program exited successfully within
/// `limits`. Fails with [`FaultKind::Submission`] if an executable lacks a shared library.
pub fn classify_run(
    run_result: &RunResult,
    limits: &Limits,
    source: &Source,
) -> Result<Option<(Verdict, String)>> {
    let RunResult {
        outcome, stderr, ..
    } = run_result;
    let Limits {
        time,
        memory,
        output,
    } = limits;
    let has_failed = !outcome.exit.is_success();
    let stderr_has_marker =
        |markers: &[String]| has_failed && markers.iter().any(|marker| stderr.contains_str(marker));
    let has_stack_overflow =
        outcome.has_deep_stack || stderr_has_marker(&source.language.stack_overflow);
    let is_over_time_limit = outcome.cpu_time > time.0;
    if source.is_native
        && outcome.exit == Exit::Status(127)
        && stderr.contains_str(MISSING_LIBRARY_MESSAGE)
    {
        bail!(
            Diagnostic::new(text::escape_nonprintable(stderr.trim()))
                .with_help("link it statically, or pass its source")
                .with_fault(FaultKind::Submission)
        );
    }
    Ok(Some(match outcome.exceeded_limit {
        Some(LimitKind::Memory) if has_stack_overflow => {
            (Verdict::Mle, format!("stack overflow: over {memory}"))
        }
        Some(LimitKind::Memory) => (Verdict::Mle, format!("used more than {memory}")),
        Some(LimitKind::Output) => (Verdict::Ole, format!("wrote more than {output}")),
        Some(LimitKind::Disk) => (Verdict::Ole, format!("wrote more than {output} of files")),
        Some(LimitKind::FileCount) => (
            Verdict::Ole,
            format!("made more than {MAX_FILE_COUNT} files"),
        ),
        Some(LimitKind::WallTime) if !is_over_time_limit => {
            let wall_time = Time::from_measurement(outcome.wall_time);
            (
                Verdict::Tle,
                format!("the wall clock ran out after {wall_time}, while it was idle"),
            )
        }
        _ if is_over_time_limit => (Verdict::Tle, format!("used more than {time} of CPU time")),
        _ if !has_failed => return Ok(None),
        _ if stderr_has_marker(&source.language.out_of_memory) => {
            (Verdict::Mle, format!("ran out of memory within {memory}"))
        }
        _ if has_stack_overflow => (Verdict::Re, format!("stack overflow; {}", outcome.exit)),
        _ => (Verdict::Re, describe_crash(run_result)),
    }))
}

/// Describes the exit status, the relevant line of standard error, and any denied system call.
fn describe_crash(
    RunResult {
        outcome, stderr, ..
    }: &RunResult,
) -> String {
    let mut message = outcome.exit.to_string();
    if let Some(error_line) = find_error_line(stderr) {
        message += &format!(": {error_line}");
    }
    // The C library opens a socket for ordinary name lookups, and tolerates the denial.
    let is_likely_cause = |&facility: &DeniedFacility| {
        facility != DeniedFacility::Sockets || stderr.contains_str("ermission denied")
    };
    if let Some(facility) = outcome.denied_facility.filter(is_likely_cause) {
        message += &format!("; the sandbox does not allow {facility}");
    }
    message
}

/// Fails if the host or the sandbox, and not the program, may have caused `verdict`.
pub fn require_attributable_verdict(verdict: Verdict, outcome: &RunOutcome) -> Result<()> {
    if verdict.is_failure() && outcome.exceeded_limit != Some(LimitKind::Memory) {
        outcome.check_host_limit()?;
    }
    ensure!(
        !(verdict == Verdict::Tle && outcome.was_slowed_by_tracing),
        "the sandbox cannot time this program: without user namespaces it traces every system \
         call while /tmp or /dev/shm holds a file; enable them (see `grader doctor`)"
    );
    Ok(())
}

/// The message that the dynamic loader prints for a missing shared library.
const MISSING_LIBRARY_MESSAGE: &str = "error while loading shared libraries";

/// The substrings that identify the error line of a runtime or a sanitizer, most specific first.
const ERROR_MARKERS: &[&str] = &[
    "SUMMARY: Address",
    "runtime error",
    "Runtime error",
    "Assertion",
    "Exception",
    "Error",
    "panic",
    "what():",
];

/// Returns the last line of `stderr` that contains the most specific of [`ERROR_MARKERS`].
fn find_error_line(stderr: &[u8]) -> Option<String> {
    let line = (ERROR_MARKERS.iter())
        .find_map(|marker| stderr.lines().rfind(|line| line.contains_str(marker)))?;
    let line = line
        .trim()
        .strip_prefix(b"SUMMARY: ")
        .unwrap_or(line.trim());
    Some(text::truncate_end(&text::escape_nonprintable(line), 120))
}
