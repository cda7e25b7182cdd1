//! The messages between the coordinator and the workers, which are serialized with postcard.

use blake3::Hash;
use serde::{Deserialize, Serialize};

use crate::contest::RunProvenance;
use crate::judge::{CachedResults, SubmissionResult};
use crate::program::serialized_source::ToolchainRequirement;

/// The grader's version. The coordinator and its workers must have the same one, so that they use
/// the same messages and judge identically.
pub const PROTOCOL_VERSION: &str = concat!("grader-", env!("CARGO_PKG_VERSION"));

/// The description of a contest, which a worker checks before it takes any of its jobs.
#[derive(Serialize, Deserialize)]
pub struct ContestManifest {
    /// The contest's title, for the worker's status messages.
    pub title: String,
    /// The toolchains that a worker must have in order to judge as the coordinator would.
    pub toolchain_requirements: Vec<ToolchainRequirement>,
}

/// A request to grade one submission on one problem.
#[derive(Serialize, Deserialize)]
pub struct GradeJob {
    /// A hash of the contestant, program and problem. Jobs with equal ids have interchangeable
    /// results.
    pub id: Hash,
    /// The hash of the problem manifest in the object store.
    pub problem_hash: Hash,
    /// The hash of the serialized source in the object store.
    pub source_hash: Hash,
    /// The results of tests that do not need to run again.
    pub cached_results: CachedResults,
}

/// A worker's response to a [`GradeJob`].
#[derive(Serialize, Deserialize)]
pub struct JobResult {
    /// The [`GradeJob::id`] of the job.
    pub job_id: Hash,
    /// The worker, compiler and isolation that produced the result.
    pub provenance: RunProvenance,
    /// The graded submission, or the reason why it could not be graded.
    pub result: Result<SubmissionResult, JobFailure>,
}

/// The reason why a worker could not grade a job.
#[derive(Serialize, Deserialize)]
pub enum JobFailure {
    /// The submission could not be executed. Contains the cause.
    CannotStart(String),
    /// The job failed on its last permitted delivery. Contains the error message.
    DeliveriesExhausted(String),
}

/// The status that each worker sends to each contest's coordinator every second.
#[derive(Serialize, Deserialize)]
pub struct Heartbeat {
    /// The worker's display name.
    pub worker_name: String,
    /// Why the worker takes no jobs from this contest; `None` if it takes them.
    pub refusal_reason: Option<String>,
}
