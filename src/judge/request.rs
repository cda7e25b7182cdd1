//! [`GradeRequest`]: one submission to grade, and the options for grading it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::prepared_problem::PreparedProblem;
use super::results::TestResult;
use crate::program::Source;

/// The results of tests that need not be run again, by position in the problem's selected tests.
pub type CachedResults = BTreeMap<usize, TestResult>;

/// A function that returns the tests to skip after a result.
pub type SkipRule = Arc<dyn Fn(&TestResult) -> SkipScope + Send + Sync>;

/// A request to build one source and run it on the selected tests of one problem.
#[derive(Clone)]
pub struct GradeRequest {
    /// The problem and the tests to run.
    pub problem: PreparedProblem,
    /// The submission, on disk or in memory.
    pub source: Arc<Source>,
    /// The options that control skipping, timeouts and the details to retain.
    pub options: GradeOptions,
    /// The results that are reused from an earlier run.
    pub cached_results: CachedResults,
}

impl GradeRequest {
    /// Creates a request that has no cached results.
    pub fn new(problem: PreparedProblem, source: Source, options: GradeOptions) -> Self {
        Self {
            problem,
            source: Arc::new(source),
            options,
            cached_results: CachedResults::new(),
        }
    }
}

/// The options of a [`GradeRequest`].
#[derive(Clone)]
pub struct GradeOptions {
    /// An additional rule for skipping tests, which applies even with `runs_all_tests`.
    pub skip_rule: Option<SkipRule>,
    /// If true, also run the tests whose result cannot change the score.
    pub runs_all_tests: bool,
    /// The number of failed tests, counted in suite order, that retain their failure details.
    pub max_failure_details: usize,
    /// If set, a run is not killed before this multiple of its time limit.
    pub timeout_factor: Option<f64>,
    /// The number of bytes of each interaction to record; 0 records none.
    pub max_transcript_bytes: usize,
}

impl Default for GradeOptions {
    fn default() -> Self {
        Self {
            skip_rule: None,
            runs_all_tests: false,
            max_failure_details: 1,
            timeout_factor: None,
            max_transcript_bytes: 0,
        }
    }
}

/// The tests that a [`SkipRule`] skips, ordered from fewest to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SkipScope {
    /// No test.
    Nothing,
    /// The remaining tests of the result's group.
    Group,
    /// All remaining tests.
    Remaining,
}
