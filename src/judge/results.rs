//! The results of grading a test, a group and a submission.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Diagnostic;
use crate::base::text;
use crate::check::Mismatch;
pub use crate::problem::Verdict;
use crate::problem::{Problem, Test};

/// The resources that a program used on one test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResourceUsage {
    /// The CPU time.
    pub cpu_time: Duration,
    /// The elapsed real time.
    pub wall_time: Duration,
    /// The peak resident memory in bytes.
    pub memory_bytes: u64,
}

/// The result of one submission on one test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestResult {
    /// The name of the test.
    pub name: String,
    /// The name of the test's group.
    pub group: String,
    /// The verdict.
    pub verdict: Verdict,
    /// The points earned, before the rules of the group are applied.
    pub score: f64,
    /// The measurements of the run; `None` if the test was not run.
    pub usage: Option<ResourceUsage>,
    /// The CPU-time limit that applied to the run.
    pub time_limit: Duration,
    /// The reason for the verdict, as one escaped line.
    pub message: String,
    /// True if the CPU time was so near the limit that another machine may give another verdict.
    pub is_near_limit: bool,
    /// True if the program was killed for its CPU or wall time, so that it needs more than `usage`
    /// shows. With JE, true if the checker was killed at one of its limits.
    pub was_stopped: bool,
    /// The data that explains a failure; `None` if it was not retained.
    #[serde(skip)]
    pub failure_details: Option<Box<FailureDetails>>,
    /// The recorded interaction; empty unless one was requested.
    #[serde(skip)]
    pub transcript: Vec<u8>,
}

impl TestResult {
    /// Returns the time to compare with the limit: the CPU time, or the wall time of a program that
    /// was killed while mostly idle.
    pub fn get_charged_time(&self) -> Duration {
        let usage = self.get_usage_or_zero();
        match self.was_stopped && usage.cpu_time < usage.wall_time / 4 {
            true => usage.wall_time,
            false => usage.cpu_time,
        }
    }

    /// Creates the JE result of a `test` that could not be judged because of `error`.
    pub fn from_judge_error(problem: &Problem, test: &Test, error: &anyhow::Error) -> Self {
        let diagnostic = Diagnostic::from(error);
        let help = (diagnostic.help.as_ref()).map_or_default(|help| format!("; {help}"));
        let message = text::escape_nonprintable(format!("{diagnostic}{help}"));
        Self::without_run(problem, test, Verdict::Je, message)
    }

    /// Returns `usage`, or zero for every measurement if the test was not run.
    pub fn get_usage_or_zero(&self) -> ResourceUsage {
        self.usage.unwrap_or_default()
    }

    /// Creates a result for `test` that has no points and no measurements.
    pub fn without_run(problem: &Problem, test: &Test, verdict: Verdict, message: String) -> Self {
        Self {
            name: test.name.clone(),
            group: problem.groups[test.group].name.clone(),
            verdict,
            score: 0.0,
            time_limit: problem.rules.limits.time.0,
            transcript: Vec::new(),
            usage: None,
            message,
            is_near_limit: false,
            was_stopped: false,
            failure_details: None,
        }
    }
}

/// The data that a report shows to explain a failed test.
#[derive(Clone, Debug, Default)]
pub struct FailureDetails {
    /// The start of the input.
    pub input: Vec<u8>,
    /// The size of the whole input in bytes.
    pub input_size: u64,
    /// The first difference, if the built-in comparison rejected the output.
    pub mismatch: Option<Mismatch>,
    /// The start of the output, if a checker program judged it.
    pub output: Vec<u8>,
    /// The end of standard error.
    pub stderr: Vec<u8>,
}

/// The result of one submission on one group of tests.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GroupResult {
    /// The name of the group.
    pub name: String,
    /// The verdict of the group.
    pub verdict: Verdict,
    /// The points earned in the group.
    pub score: f64,
    /// The maximum points of the group.
    pub max_score: f64,
}

/// The result of one submission on all selected tests of a problem.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubmissionResult {
    /// The path of the submission, decoded for display.
    pub path: String,
    /// The display name of its language and standard.
    pub language: String,
    /// The overall verdict.
    pub verdict: Verdict,
    /// The points earned.
    pub score: f64,
    /// The maximum points for the selected tests.
    pub max_score: f64,
    /// The compiler's messages if the verdict is CE, and otherwise empty.
    pub message: String,
    /// The results of the groups that have a selected test.
    pub groups: Vec<GroupResult>,
    /// The result of each selected test, in suite order.
    pub tests: Vec<TestResult>,
}

impl SubmissionResult {
    /// Returns the first test that is neither accepted nor skipped.
    pub fn find_first_failure(&self) -> Option<&TestResult> {
        self.tests.iter().find(|test| test.verdict.is_failure())
    }
}
