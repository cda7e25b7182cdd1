//! JUnit XML reports. Non-printable characters are escaped first, since XML cannot represent all of
//! them.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::model::{RunReport, VerifyReport};
use super::verification::format_location;
use crate::author::verify::{ProblemVerification, SubjectOutcome, VerifyOutcome};
use crate::base::text::{escape_lines, escape_nonprintable};
use crate::judge::{SubmissionResult, Verdict};

/// Renders one test suite per submission, with one test case per test.
pub fn render_run(report: &RunReport) -> Result<String> {
    render_document(
        &report.problem.name,
        report.submissions.iter().map(create_submission_suite),
    )
}

/// Renders one test suite per problem.
pub fn render_verify_report(report: &VerifyReport) -> Result<String> {
    let verifications = report.verifications.iter();
    render_document(
        "verify",
        verifications.map(|verification| create_verification_suite(verification, report.strict)),
    )
}

/// Serializes `suites` as an XML document whose root element has the name attribute `name`.
fn render_document(name: &str, suites: impl Iterator<Item = TestSuite>) -> Result<String> {
    let mut report = Report::new(escape_nonprintable(name));
    report.add_test_suites(suites);
    let xml = report.to_string()?;
    // These character references parse to the same text, but are not workflow commands in a CI log.
    Ok(xml.replace("##[", "##&#91;").replace("::", ":&#58;"))
}

fn create_test_case(class_name: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut test_case = TestCase::new(escape_nonprintable(name), status);
    test_case.set_classname(escape_nonprintable(class_name));
    test_case
}

/// Creates a JUnit error if `is_error` is set (the grader or the problem is at fault), or else a
/// JUnit failure. The first line of `details` is its message.
fn create_failure_status(is_error: bool, kind: &str, details: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(match is_error {
        true => NonSuccessKind::Error,
        false => NonSuccessKind::Failure,
    });
    status.set_type(kind);
    status.set_message(escape_nonprintable(details.lines().next().unwrap_or(kind)));
    status.set_description(escape_lines(details));
    status
}

/// Creates one submission's suite. A compile error adds a failed test case named `compile`.
fn create_submission_suite(result: &SubmissionResult) -> TestSuite {
    let mut suite = TestSuite::new(escape_nonprintable(&result.path));
    suite.add_property(("verdict", result.verdict.to_string().as_str()));
    suite.add_property(("score", result.score.to_string().as_str()));
    suite.add_property(("max_score", result.max_score.to_string().as_str()));
    // After a compile error every test is skipped, which alone would count as success.
    if result.verdict == Verdict::Ce {
        suite.add_test_case(create_test_case(
            &result.path,
            "compile",
            create_failure_status(false, "CE", &result.message),
        ));
    }
    for test in &result.tests {
        let status = match test.verdict {
            Verdict::Ac => TestCaseStatus::success(),
            Verdict::Skip => TestCaseStatus::skipped(),
            verdict => {
                create_failure_status(verdict == Verdict::Je, &verdict.to_string(), &test.message)
            }
        };
        let mut test_case = create_test_case(&result.path, &test.name, status);
        test_case.set_time(test.get_usage_or_zero().wall_time);
        suite.add_test_case(test_case);
    }
    suite.set_time(
        result
            .tests
            .iter()
            .map(|test| test.get_usage_or_zero().wall_time)
            .sum(),
    );
    suite
}

/// Creates one problem's suite, with a test case for each check and for each solution.
fn create_verification_suite(verification: &ProblemVerification, is_strict: bool) -> TestSuite {
    let ProblemVerification {
        problem_name,
        findings,
        solution_runs,
        ..
    } = verification;
    let checks = SubjectOutcome::list_for_checks(findings, is_strict);
    let solutions = SubjectOutcome::list_for_solutions(findings, solution_runs, is_strict);
    let mut suite = TestSuite::new(escape_nonprintable(problem_name));
    for (category, subjects) in [("checks", checks), ("solutions", solutions)] {
        let class_name = format!("{problem_name}.{category}");
        suite.add_test_cases(
            subjects
                .iter()
                .map(|subject| create_subject_case(&class_name, subject)),
        );
    }
    suite
}

/// Creates the test case of a check or a solution. If it passes, its warnings go in `system-out`.
fn create_subject_case(class_name: &str, subject: &SubjectOutcome) -> TestCase {
    let create_case = |status| create_test_case(class_name, subject.name, status);
    let Some(outcome) = subject.outcome else {
        return create_case(TestCaseStatus::skipped());
    };
    let Some(check) = subject.findings.first().map(|finding| finding.check) else {
        return create_case(TestCaseStatus::success());
    };
    let lines = (subject.findings.iter())
        .map(|finding| format!("{}: {}\n", format_location(finding), finding.message));
    let details = format!("{}help: {}", String::from_iter(lines), check.help);
    if outcome != VerifyOutcome::Passed {
        let is_error = outcome == VerifyOutcome::Incomplete;
        return create_case(create_failure_status(is_error, check.name, &details));
    }
    let mut warning_case = create_case(TestCaseStatus::success());
    warning_case.set_system_out(escape_lines(format!("warning: {details}")));
    warning_case
}
