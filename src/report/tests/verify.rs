//! Snapshots of the reports of `verify`.

use std::time::Duration;

use clap::ValueEnum;

use super::fixtures::*;
use super::snapshot::*;
use crate::author::verify::findings::*;
use crate::author::verify::test_fixtures::{create_solution_run, create_verdict_rule};
use crate::author::verify::{ProblemVerification, SlowestTest, SolutionRun, TimeLimitAnalysis};
use crate::judge::Verdict::{self, Ac, Tle, Wa};
use crate::problem::TimeMargins;
use crate::report::{ReportFormat, VerifyReport};
use crate::sandbox::Isolation;

/// Returns a run of the solution `name`, which has `verdicts` on three tests.
fn create_run(name: &str, expected_verdict: Verdict, verdicts: [Verdict; 3]) -> SolutionRun {
    let mut run = create_solution_run(
        &create_problem(),
        create_verdict_rule(expected_verdict),
        &[],
    );
    let tests = ["small/1", "small/2", "large/1"].into_iter().zip(verdicts);
    let tests = tests.map(|(test_name, verdict)| match verdict {
        Ac if test_name == "large/1" => create_named_result(test_name, Ac, 600, ""),
        Ac => create_named_result(test_name, Ac, 1, ""),
        Tle => create_named_result(test_name, Tle, 2000, "CPU time over 1 s"),
        _ => create_named_result(test_name, verdict, 1, "expected 7, found -7"),
    });
    let path = format!("sum/solutions/{name}");
    run.result = create_submission(&path, tests.collect());
    (run.solution_name, run.path) = (name.into(), path.into());
    run.expectation_summary = expected_verdict.to_string();
    run.meets_expectations = run.result.verdict == expected_verdict;
    run
}

/// Returns the last test of `run`, which [`create_run`] makes the slowest if it is AC or TLE.
fn create_slowest_test(run: &SolutionRun) -> SlowestTest {
    let test = run.result.tests.last().unwrap();
    SlowestTest {
        solution_name: run.solution_name.clone(),
        path: run.path.clone(),
        test_name: test.name.clone(),
        cpu_time: test.get_usage_or_zero().cpu_time,
        was_stopped: test.verdict == Tle,
    }
}

/// Returns a verification with errors, a warning, and both bounds on the time limit.
fn create_verification() -> ProblemVerification {
    let solution_runs = vec![
        create_run("ac.cpp", Ac, [Ac, Ac, Ac]),
        create_run("tle.cpp", Tle, [Ac, Ac, Tle]),
        create_run(HOSTILE_NAME, Ac, [Ac, Wa, Wa]),
    ];
    let mut invalid_input = INVALID_INPUT.create_finding(
        "sum/tests/small/2.in",
        format!("n is out of range\n{HOSTILE_MESSAGE}"),
    );
    invalid_input.line = Some(3);
    let margin_message = "its slowest test, large/1, takes 600 ms: more than 1 s ÷ 2";
    ProblemVerification {
        problem_name: "sum".into(),
        builtin: None,
        test_count: 3,
        findings: vec![
            invalid_input,
            UNEXPECTED_VERDICT.create_finding(&solution_runs[2].path, "expected AC, got WA"),
            TIME_MARGIN.create_finding(&solution_runs[0].path, margin_message),
        ],
        time_limit_analysis: Some(TimeLimitAnalysis {
            time_limit: Duration::from_secs(1),
            margins: TimeMargins {
                accepted: 2.0,
                too_slow: 1.5,
            },
            slowest_accepted: Some(create_slowest_test(&solution_runs[0])),
            fastest_too_slow: Some(create_slowest_test(&solution_runs[1])),
        }),
        solution_runs,
    }
}

fn create_report(verifications: &[ProblemVerification]) -> VerifyReport<'_> {
    VerifyReport {
        verifications,
        isolation: Isolation::Landlock,
        strict: false,
        show_matrix: false,
        verbose: false,
        width: 100,
    }
}

fn assert_formats(name: &str, report: &VerifyReport, formats: &[ReportFormat]) {
    for &format in formats {
        assert_report_snapshot(name, format, &report.render(format).unwrap());
    }
}

#[test]
fn findings_and_margins_match_their_snapshots() {
    let verifications = [create_verification()];
    let report = create_report(&verifications);
    assert_formats("verify", &report, ReportFormat::value_variants());
    assert_annotations_snapshot("verify", &report.render_for_github_actions().0);
}

#[test]
fn detection_matrix_matches_its_snapshots() {
    use ReportFormat::{Csv, Json, Markdown, Table};
    let mut verifications = [create_verification()];
    (
        verifications[0].findings,
        verifications[0].time_limit_analysis,
    ) = (Vec::new(), None);
    verifications[0].solution_runs[2] = create_run(HOSTILE_NAME, Wa, [Ac, Wa, Wa]);
    let mut report = create_report(&verifications);
    report.show_matrix = true;
    assert_formats("verify_matrix", &report, &[Table, Json, Markdown, Csv]);
}

#[test]
fn strict_warning_and_broken_problem_match_their_snapshots() {
    let create_verification = |name: &str, finding| ProblemVerification {
        problem_name: name.into(),
        findings: vec![finding],
        ..ProblemVerification::default()
    };
    let verifications = [
        create_verification("sum", NO_VALIDATOR.create_finding("sum", "there is none")),
        create_verification(
            HOSTILE_NAME,
            BROKEN_PROBLEM.create_finding("bad", "no tests"),
        ),
    ];
    let mut report = create_report(&verifications);
    report.strict = true;
    let formats = [ReportFormat::Table, ReportFormat::Junit];
    assert_formats("verify_strict", &report, &formats);
}
