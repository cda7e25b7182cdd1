//! The JSON report of `run`. The doc comments of its types are the JSON Schema's descriptions.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::encoding::{SCHEMA_VERSION, to_json_line, to_milliseconds};
use crate::judge::{GroupResult, SubmissionResult, TestResult, Verdict};
use crate::report::model::RunReport;
use crate::sandbox::Isolation;

/// The output of `grader run --format json`.
#[derive(Serialize, JsonSchema)]
pub struct JsonRunReport<'a> {
    /// The version of this format. Keys may be added within a version.
    #[serde(rename = "schema")]
    schema_version: u32,
    /// The problem's name.
    problem: &'a str,
    isolation: Isolation,
    time_limit_ms: f64,
    memory_limit_kib: u64,
    submissions: Vec<JsonSubmission<'a>>,
}

/// The result of one submission.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Submission")]
pub struct JsonSubmission<'a> {
    path: &'a str,
    language: &'a str,
    verdict: Verdict,
    score: f64,
    max_score: f64,
    /// The message of the first failed test, or the compiler output after a compile error.
    message: &'a str,
    groups: &'a [GroupResult],
    tests: Vec<JsonTest<'a>>,
}

/// The result of one submission on one test.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Test")]
struct JsonTest<'a> {
    /// The test's path under the tests directory, without its extension.
    name: &'a str,
    group: &'a str,
    verdict: Verdict,
    score: f64,
    cpu_ms: f64,
    wall_ms: f64,
    /// The peak resident memory.
    memory_kib: u64,
    message: &'a str,
    /// True if the time was so near the limit that another machine might give another verdict.
    #[serde(rename = "close")]
    is_near_limit: bool,
}

/// Renders `report` as one line of JSON.
pub fn render_run(report: &RunReport) -> Result<String> {
    let document = JsonRunReport {
        schema_version: SCHEMA_VERSION,
        problem: &report.problem.name,
        isolation: report.isolation,
        time_limit_ms: to_milliseconds(report.problem.rules.limits.time.0),
        memory_limit_kib: report.problem.rules.limits.memory.0 >> 10,
        submissions: report.submissions.iter().map(convert_submission).collect(),
    };
    to_json_line(&document)
}

/// Converts `result` to its JSON representation.
pub fn convert_submission(result: &SubmissionResult) -> JsonSubmission<'_> {
    JsonSubmission {
        path: &result.path,
        language: &result.language,
        verdict: result.verdict,
        score: result.score,
        max_score: result.max_score,
        message: result
            .find_first_failure()
            .map_or(&result.message, |test| &test.message),
        groups: &result.groups,
        tests: result.tests.iter().map(convert_test).collect(),
    }
}

fn convert_test(result: &TestResult) -> JsonTest<'_> {
    let usage = result.get_usage_or_zero();
    JsonTest {
        name: &result.name,
        group: &result.group,
        verdict: result.verdict,
        score: result.score,
        cpu_ms: to_milliseconds(usage.cpu_time),
        wall_ms: to_milliseconds(usage.wall_time),
        memory_kib: usage.memory_bytes >> 10,
        message: &result.message,
        is_near_limit: result.is_near_limit,
    }
}
