//! The stored form of a submission's results.
//!
//! The field names are JSON keys in the result store. Fields may be added; any other change needs a
//! new format version.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::judge::{CachedResults, ResourceUsage, SubmissionResult, TestResult, Verdict};
use crate::package::contest::ContestProblem;
use crate::sandbox::Isolation;

/// The stored results of one contestant's submission to one problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SubmissionRecord {
    /// The contestant's name.
    pub contestant: String,
    /// The problem's name.
    pub problem: String,
    /// A hash of the program's fingerprint, whether it ran isolated, and the rejudge round. The
    /// record is valid only while this is unchanged.
    pub program: String,
    /// The language's display title, such as `C++17`.
    pub language: String,
    /// The environment in which the submission last ran.
    #[serde(flatten)]
    pub provenance: RunProvenance,
    /// The compiler's messages, if the submission does not compile.
    pub compile_error: Option<String>,
    /// The test results in suite order, without those that had a judge error.
    pub tests: Vec<TestRecord>,
}

/// The environment in which a submission ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunProvenance {
    /// The version line of the compiler or interpreter.
    pub compiler: String,
    /// The sandbox's isolation level.
    pub isolation: Isolation,
    /// The name of the cluster worker; `None` if the submission ran locally.
    pub worker: Option<String>,
}

/// The stored result of one test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestRecord {
    /// The test's name.
    pub name: String,
    /// A hash of the test's data, limits and checking rules. The result is valid only while this is
    /// unchanged.
    pub key: String,
    /// The verdict.
    pub verdict: Verdict,
    /// The points awarded.
    pub score: f64,
    /// The CPU time in microseconds.
    pub cpu_us: u64,
    /// The wall time in microseconds.
    pub wall_us: u64,
    /// The peak resident memory in KiB.
    pub memory_kib: u64,
    /// The one-line explanation of the verdict.
    pub message: String,
    /// True if the time was so near the limit that another machine might give another verdict.
    pub close: bool,
}

impl TestRecord {
    /// Converts each test of `submission_result` to a record. `keys` has one key for each test.
    pub fn from_submission_result(
        submission_result: &SubmissionResult,
        keys: Vec<String>,
    ) -> impl Iterator<Item = Self> {
        submission_result
            .tests
            .iter()
            .zip(keys)
            .map(|(result, key)| {
                let usage = result.get_usage_or_zero();
                Self {
                    name: result.name.clone(),
                    key,
                    verdict: result.verdict,
                    score: result.score,
                    cpu_us: usage.cpu_time.as_micros() as u64,
                    wall_us: usage.wall_time.as_micros() as u64,
                    memory_kib: usage.memory_bytes >> 10,
                    message: result.message.clone(),
                    close: result.is_near_limit,
                }
            })
    }

    /// Returns the measurements, or `None` if the test was not run, which is stored as all zeros.
    pub fn get_usage(&self) -> Option<ResourceUsage> {
        let usage = ResourceUsage {
            cpu_time: Duration::from_micros(self.cpu_us),
            wall_time: Duration::from_micros(self.wall_us),
            memory_bytes: self.memory_kib.saturating_mul(1024),
        };
        (usage != ResourceUsage::default()).then_some(usage)
    }

    /// Returns the results in `records` that are reusable for `contest_problem`, by position in its
    /// `test_indices`. A record is reusable if its test was not skipped and its key is in `keys`,
    /// which has the current key of each test. Without a checker or interactor, an accepted test
    /// gets its current points.
    pub fn to_cached_results(
        records: &[Self],
        contest_problem: &ContestProblem,
        keys: &[String],
    ) -> CachedResults {
        let executed_records = records
            .iter()
            .filter(|record| record.verdict != Verdict::Skip);
        let records_by_key: HashMap<_, _> = executed_records
            .map(|record| (&record.key, record))
            .collect();
        let problem = &contest_problem.problem;
        let has_judge_program = problem.rules.iter_judge_programs().next().is_some();
        let tests = keys.iter().zip(&contest_problem.test_indices).enumerate();
        let cached_results = tests.filter_map(|(position, (key, &index))| {
            let (record, test) = (records_by_key.get(key)?, &problem.tests[index]);
            let earns_points = record.verdict == Verdict::Ac && !has_judge_program;
            let result = TestResult {
                score: if earns_points {
                    test.points
                } else {
                    record.score
                },
                usage: record.get_usage(),
                is_near_limit: record.close,
                ..TestResult::without_run(problem, test, record.verdict, record.message.clone())
            };
            Some((position, result))
        });
        cached_results.collect()
    }
}
