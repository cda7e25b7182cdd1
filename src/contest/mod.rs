//! Contests: finding each contestant's sources, grading them, storing the results, and ranking.
//!
//! [`Contest`] lists the submissions. [`ContestGrader`] runs the tests that have no valid result in
//! the [`ResultStore`], and produces the [`Standings`].

mod grading;
mod model;
mod problem_lookup;
mod record;
mod roster;
mod source_lookup;
mod source_search;
mod standings;
mod store;
mod submission;
mod test_hashes;
#[cfg(test)]
mod tests;
mod unpacked_sources;
mod zip_listing;

pub use crate::package::contest::ProblemSet;
pub use grading::{ContestGrader, GradingCounts};
pub use model::Contest;
pub use problem_lookup::find_contest_problem;
pub use record::{SubmissionRecord, TestRecord};
pub use source_lookup::{ContestLayout, SourceStatus};
pub use source_search::SkippedFile;
pub use standings::{ProblemScore, ScoreChange, Standings, StandingsRow, SubmissionOutcome};
pub use store::{RESULTS_DIRECTORY, ResultStore};
#[cfg(feature = "cluster")]
pub use {
    record::RunProvenance, submission::PendingSubmission, submission::create_contest_request,
};
