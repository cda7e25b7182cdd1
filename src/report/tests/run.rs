//! Snapshots of the reports of `run`.

use clap::ValueEnum;

use super::fixtures::*;
use super::snapshot::*;
use crate::judge::SubmissionResult;
use crate::judge::Verdict::{Ac, Ce, Je, Pc, Skip, Tle};
use crate::problem::Problem;
use crate::report::{ReportFormat, RunReport};
use crate::sandbox::Isolation;

fn create_report<'a>(problem: &'a Problem, submissions: &'a [SubmissionResult]) -> RunReport<'a> {
    RunReport {
        problem,
        isolation: Isolation::Namespaces,
        submissions,
        program_name: "grader".into(),
        rerun_arguments: vec!["-p".into(), "sum".into()],
        verbose: false,
        width: 100,
        height: 50,
    }
}

/// Compares the report in every format, and its annotations, with the snapshots for `name`.
fn assert_all_formats(name: &str, submissions: &[SubmissionResult]) {
    let problem = create_problem();
    let report = create_report(&problem, submissions);
    for &format in ReportFormat::value_variants() {
        assert_report_snapshot(name, format, &report.render(format).unwrap());
    }
    assert_annotations_snapshot(name, &report.render_for_github_actions().0);
}

/// Returns a submission with a near-limit AC, a WA, a PC, a TLE, a skipped test and a JE.
fn create_mixed_submission() -> SubmissionResult {
    let mut near_limit_test = create_named_result("small/1", Ac, 980, "");
    near_limit_test.is_near_limit = true;
    let tests = vec![
        near_limit_test,
        create_wrong_answer("small/2"),
        create_named_result(&format!("small/{HOSTILE_NAME}"), Pc, 3, HOSTILE_MESSAGE),
        create_named_result("large/1", Tle, 1200, "CPU time over 1 s"),
        create_named_result("large/2", Skip, 0, ""),
        create_named_result("extra/1", Je, 4, "the checker crashed"),
    ];
    create_submission("a.cpp", tests)
}

#[test]
fn one_submission_matches_its_snapshots() {
    assert_all_formats("run_one", &[create_mixed_submission()]);
}

#[test]
fn several_submissions_match_their_snapshots() {
    let create_tests =
        |verdict| ["small/1", "small/2"].map(|name| create_named_result(name, verdict, 1, ""));
    let mut compile_error = create_submission("ce.cpp", create_tests(Skip).into());
    (compile_error.verdict, compile_error.message) = (Ce, create_compiler_output());
    let [accepted_test, _] = create_tests(Ac);
    let submissions = [
        create_submission("ac.cpp", create_tests(Ac).into()),
        compile_error,
        create_submission(
            HOSTILE_NAME,
            vec![accepted_test, create_wrong_answer("small/2")],
        ),
    ];
    assert_all_formats("run_several", &submissions);
}

#[test]
fn styled_table_matches_its_snapshot() {
    let (problem, submissions) = (create_problem(), [create_mixed_submission()]);
    let table = create_report(&problem, &submissions).render(ReportFormat::Table);
    assert_snapshot("run_one_styled", &table.unwrap());
}

#[test]
fn table_for_a_small_terminal_matches_its_snapshot() {
    let (problem, submissions) = (create_problem(), [create_mixed_submission()]);
    let mut report = create_report(&problem, &submissions);
    (report.width, report.height) = (72, 24);
    let table = report.render(ReportFormat::Table).unwrap();
    assert_report_snapshot("run_collapsed", ReportFormat::Table, &table);
}
