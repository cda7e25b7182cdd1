//! The events with which grading reports its progress.

use std::path::PathBuf;

use super::results::Verdict;

/// A step of grading.
pub enum ProgressEvent {
    /// This many test runs were added to the planned total.
    Planned(usize),
    /// The source at this path is being built.
    Building(PathBuf),
    /// A submission finished one test.
    Tested {
        /// The path of the submission.
        path: PathBuf,
        /// The name of the test.
        test_name: String,
        /// The verdict on that test.
        verdict: Verdict,
    },
    /// This many of the planned test runs will not happen.
    Skipped(usize),
}

/// A callback for progress events.
pub type ProgressObserver<'a> = &'a (dyn Fn(ProgressEvent) + Sync);
