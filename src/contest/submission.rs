//! A contest's submissions, the requests that grade them, and the outcome of one that fails.

use anyhow::Error;

use super::standings::{ProblemScore, SubmissionOutcome};
use crate::base::diagnostic::{FaultKind, get_fault_kind};
use crate::base::text;
use crate::judge::{CachedResults, GradeOptions, GradeRequest, PreparedProblem};
use crate::problem::SourceSpec;
use crate::program::Source;

/// One contestant's source for one problem.
#[derive(Clone, Copy)]
pub struct ContestSubmission<'a> {
    /// The index into `Contest::contestants`.
    pub contestant_index: usize,
    /// The index into `Contest::problems`.
    pub problem_index: usize,
    /// The path and language of the source.
    pub source_spec: &'a SourceSpec,
}

/// A submission that has tests to run.
pub struct PendingSubmission<'a> {
    /// The contestant, problem and source.
    pub submission: ContestSubmission<'a>,
    /// The hash of the program's fingerprint, of whether it is sandboxed, and of the rejudge round.
    /// A stored record is reused only if its `program` field equals it.
    pub program_hash: String,
    /// The id of the submission's language.
    pub(super) language_id: String,
    /// The version line of the language's compiler or interpreter.
    pub(super) compiler_version: String,
    /// The number of tests that have no reusable result.
    pub run_count: usize,
}

/// Creates the request for one contest submission. A local run and a cluster worker both use it.
pub fn create_contest_request(
    problem: &PreparedProblem,
    source: Source,
    cached_results: CachedResults,
) -> GradeRequest {
    GradeRequest {
        cached_results,
        ..GradeRequest::new(problem.clone(), source, create_contest_options())
    }
}

/// Returns the grading options of a contest, which retains no failure details.
pub(super) fn create_contest_options() -> GradeOptions {
    GradeOptions {
        max_failure_details: 0,
        ..GradeOptions::default()
    }
}

/// Returns the outcome of a submission that could not be loaded or started. Only an error
/// that is marked as [`FaultKind::Submission`] gives the contestant zero points.
pub(super) fn classify_error(error: &Error) -> SubmissionOutcome {
    match get_fault_kind(error) {
        Some(FaultKind::Submission) => SubmissionOutcome::Refused,
        _ => SubmissionOutcome::Unjudged,
    }
}

/// Returns a score of zero with `outcome`, whose reason is a one-line summary of `error`.
pub(super) fn create_failure_score(outcome: SubmissionOutcome, error: &Error) -> ProblemScore {
    ProblemScore::create_zero(outcome, text::summarize_error(error))
}
