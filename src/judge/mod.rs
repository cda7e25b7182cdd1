//! Scheduling builds and test runs, and computing verdicts and scores from their measurements.
//!
//! A command creates a [`Judge`] and submits a [`GradeRequest`] for each submission. The
//! [`Scheduler`]'s workers compile the source and run each [`TestCase`], and a [`ResultCollector`]
//! combines the [`TestResult`]s into a [`SubmissionResult`].

mod batch;
mod checker;
mod client;
mod grading;
mod heap_search;
mod interactor;
mod judge_program;
mod pass;
mod prepared_problem;
mod prerequisites;
mod progress;
mod remeasure;
mod request;
mod result_collector;
mod results;
mod run_context;
mod run_verdict;
mod scheduler;
mod score;
mod skip_tracker;
mod test_case;
mod test_data;
#[cfg(test)]
mod test_fixtures;
mod test_run;
#[cfg(test)]
mod tests;

pub use client::CancellationFlag;
pub use grading::Judge;
pub use prepared_problem::PreparedProblem;
pub use progress::{ProgressEvent, ProgressObserver};
pub use remeasure::{TimeoutState, TimingGuard};
pub use request::{CachedResults, GradeOptions, GradeRequest, SkipScope};
pub use result_collector::ResultCollector;
pub use results::{
    FailureDetails, GroupResult, ResourceUsage, SubmissionResult, TestResult, Verdict,
};
pub use run_context::RunContext;
pub use scheduler::Scheduler;
pub use score::compute_max_score;
pub use test_case::TestCase;
pub use test_data::TestData;
pub use test_run::{check_output, produce_answer, run_timed_test};
