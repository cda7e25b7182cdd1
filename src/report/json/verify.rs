//! The JSON report of `verify`.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::encoding::{SCHEMA_VERSION, to_json_line, to_milliseconds};
use super::run::{JsonSubmission, convert_submission};
use crate::author::verify::findings::{Severity, VerifyFinding};
use crate::author::verify::{
    ProblemVerification, SlowestTest, SolutionRun, TimeLimitAnalysis, count_findings,
};
use crate::report::model::VerifyReport;
use crate::sandbox::Isolation;

/// The root object. The counts are of the findings of all problems.
#[derive(Serialize)]
struct JsonVerifyReport<'a> {
    #[serde(rename = "schema")]
    schema_version: u32,
    isolation: Isolation,
    #[serde(rename = "errors")]
    error_count: usize,
    #[serde(rename = "warnings")]
    warning_count: usize,
    problems: Vec<JsonVerification<'a>>,
}

/// The result of verifying one problem.
#[derive(Serialize)]
struct JsonVerification<'a> {
    problem: &'a str,
    #[serde(rename = "tests")]
    test_count: usize,
    findings: Vec<Value>,
    /// The bounds on the time limit; `None` if no solution bounds it.
    #[serde(rename = "timing")]
    time_limit_analysis: Option<Value>,
    #[serde(rename = "solutions")]
    solution_runs: Vec<JsonSolutionRun<'a>>,
}

/// A [`SolutionRun`]. A solution has one for the default tests and one for each opt-in group on
/// which it has an expectation.
#[derive(Serialize)]
struct JsonSolutionRun<'a> {
    name: &'a str,
    /// The name of the opt-in group (one that runs only on request) that was run; `None` for the
    /// default tests.
    opt_in_group: Option<&'a str>,
    /// The expectations as text, such as `WA; AC on small`.
    #[serde(rename = "expected")]
    expectation_summary: &'a str,
    /// True if the result satisfies every expectation.
    #[serde(rename = "holds")]
    meets_expectations: bool,
    /// The names of the tests that the solution fails, excluding judge errors. The key is present
    /// only with `--matrix`, which runs every test.
    #[serde(rename = "caught_by", skip_serializing_if = "Option::is_none")]
    detecting_tests: Option<Vec<&'a str>>,
    /// The keys of a submission in the report of `run`, merged into this object.
    #[serde(flatten)]
    results: JsonSubmission<'a>,
}

/// Renders `report` as one line of JSON.
pub fn render_verify_report(report: &VerifyReport) -> Result<String> {
    let verifications = report.verifications.iter();
    to_json_line(&JsonVerifyReport {
        schema_version: SCHEMA_VERSION,
        isolation: report.isolation,
        error_count: count_findings(report.verifications, Severity::Error),
        warning_count: count_findings(report.verifications, Severity::Warning),
        problems: verifications
            .map(|verification| convert_verification(verification, report.show_matrix))
            .collect(),
    })
}

fn convert_verification(
    verification: &ProblemVerification,
    has_matrix: bool,
) -> JsonVerification<'_> {
    JsonVerification {
        problem: &verification.problem_name,
        test_count: verification.test_count,
        findings: verification.findings.iter().map(convert_finding).collect(),
        time_limit_analysis: verification
            .time_limit_analysis
            .as_ref()
            .map(convert_time_limit_analysis),
        solution_runs: verification
            .solution_runs
            .iter()
            .map(|solution_run| convert_solution_run(solution_run, has_matrix))
            .collect(),
    }
}

fn convert_finding(finding: &VerifyFinding) -> Value {
    json!({
        "check": finding.check.name,
        "severity": finding.severity,
        "file": finding.file.to_string_lossy(),
        "line": finding.line,
        "message": finding.message,
        "remedy": finding.check.help,
    })
}

/// Returns the current time limit, its lower bound (`accepted`) and its upper bound (`too_slow`). A
/// bound has the measurement that it is derived from, and is null if no solution sets it.
fn convert_time_limit_analysis(analysis: &TimeLimitAnalysis) -> Value {
    let convert_bound =
        |measurement: &Option<SlowestTest>, margin: f64, limit: Option<Duration>| {
            measurement.as_ref().map(|measurement| {
                json!({
                    "solution": measurement.solution_name,
                    "test": measurement.test_name,
                    "time_ms": to_milliseconds(measurement.cpu_time),
                    "stopped": measurement.was_stopped,
                    "margin": margin,
                    "limit_ms": limit.map(to_milliseconds),
                })
            })
        };
    let (min_limit, max_limit) = (analysis.get_min_time_limit(), analysis.get_max_time_limit());
    json!({
        "time_limit_ms": to_milliseconds(analysis.time_limit),
        "accepted": convert_bound(&analysis.slowest_accepted, analysis.margins.accepted, min_limit),
        "too_slow": convert_bound(&analysis.fastest_too_slow, analysis.margins.too_slow, max_limit),
    })
}

fn convert_solution_run(solution_run: &SolutionRun, has_matrix: bool) -> JsonSolutionRun<'_> {
    JsonSolutionRun {
        name: &solution_run.solution_name,
        opt_in_group: solution_run.opt_in_group.as_deref(),
        expectation_summary: &solution_run.expectation_summary,
        meets_expectations: solution_run.meets_expectations,
        detecting_tests: has_matrix.then(|| solution_run.iter_detecting_tests().collect()),
        results: convert_submission(&solution_run.result),
    }
}
