//! Tests of scoring by checkers, interactors and subtasks in Hydro packages.

use super::create_package;
use crate::support::{TestDirectory, join_verdicts};

/// Returns a package of two tests, each worth 50 points, whose checker is the script `checker`.
fn create_package_with_checker(checker_type: &str, checker: &str) -> TestDirectory {
    let directory = create_package(
        "a1 a2",
        &format!("checker_type: {checker_type}\nchecker: j.sh"),
    );
    directory.write_script("p/testdata/j.sh", checker);
    directory
}

/// In a message, `score(N)` sets the test's points, and `status(N)` sets its verdict by Hydro's
/// status code: 1 is AC, 2 is WA and 3 is TLE.
#[test]
fn testlib_checker_message_determines_verdict_and_score() {
    for (message, exit_status, expected_verdict, expected_score) in [
        ("wrong answer score(30) nearly", 1, "PC", 60.0),
        ("wrong output format score(5)", 2, "PC", 10.0),
        ("wrong answer nearly score(30)", 1, "WA", 0.0),
        ("wrong answer status(1) score(50)", 1, "AC", 100.0),
        ("wrong answer status(3)", 1, "TLE", 0.0),
        ("ok fine\\nscore(20)", 0, "AC", 40.0),
        ("ok score(20)", 0, "AC", 100.0),
        ("score(10) status(2)", 0, "PC", 20.0),
        ("partially correct (30) score(7)", 30, "PC", 14.0),
        ("partially correct (30) some", 30, "PC", 30.0),
        ("points 0.5 half", 0, "PC", 50.0),
        ("points 100 all", 7, "AC", 100.0),
        ("wrong answer no", 0, "WA", 0.0),
        ("no", 0, "WA", 0.0),
        ("ok %020000d", 0, "AC", 100.0),
        ("wrong answer score(51)", 1, "JE", 0.0),
        ("FAIL no answer", 3, "JE", 0.0),
    ] {
        let checker = format!("printf '{message}\\n' >&2; exit {exit_status}");
        let report =
            create_package_with_checker("testlib", &checker).grade_submission("-p p cat.sh");
        assert_eq!(report["verdict"], expected_verdict, "{message}");
        assert_eq!(report["score"], expected_score, "{message}");
    }
}

#[test]
fn kattis_checker_score_applies_only_to_rejected_output() {
    for (exit_status, expected_verdict, expected_score) in [(43, "PC", 25.0), (42, "AC", 100.0)] {
        let checker = format!("echo 12.5 > $3/score.txt; exit {exit_status}");
        let report =
            create_package_with_checker("kattis", &checker).grade_submission("-p p cat.sh");
        assert_eq!(report["verdict"], expected_verdict);
        assert_eq!(report["score"], expected_score);
    }
}

#[test]
fn testlib_checker_gets_source_and_is_rejected_if_it_uses_hydro_variables() {
    let directory =
        create_package_with_checker("testlib", "grep -q cat user_code && echo 'ok ' >&2");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p cat.sh")),
        "AC AC"
    );
    directory.write_script("p/testdata/j.sh", "echo points $HYDRO_TIME_USAGE >&2");
    directory
        .run_grader("run -p p cat.sh")
        .assert_error_contains(&["HYDRO_TIME_USAGE", "j.sh"]);
}

#[test]
fn zero_point_subtask_fails_only_with_type_sum() {
    for (subtask_type, expected_verdict, expected_score) in [
        ("min", "AC", 100.0),
        ("max", "AC", 100.0),
        ("sum", "WA", 0.0),
    ] {
        let config = format!(
            "subtasks:
  - {{ type: {subtask_type}, score: 0, cases: [{{ input: a2.in, output: a2.ans }}] }}
  - {{ score: 100, if: [1], cases: [{{ input: a1.in, output: a1.ans }}] }}"
        );
        let directory = create_package("a1 a2", &config);
        directory
            .run_grader("export -p p --to hydro -o out")
            .assert_exit_code(0);
        for report in
            ["p", "out"].map(|problem| directory.grade_submission(&format!("-p {problem} cat.sh")))
        {
            assert_eq!(report["verdict"], expected_verdict, "{subtask_type}");
            assert_eq!(report["score"], expected_score, "{subtask_type}");
        }
    }
}

#[test]
fn zero_point_subtask_propagates_dependency_failure() {
    let config = "subtasks:
  - { score: 40, cases: [{ input: a2.in, output: a2.ans }] }
  - { if: [1], cases: [{ input: a1.in, output: a1.ans }] }
  - { score: 60, if: [2], cases: [{ input: a1.in, output: a1.ans }] }";
    assert_eq!(
        create_package("a1 a2", config).grade_submission("-p p cat.sh")["score"],
        0.0
    );
}

#[test]
fn exported_zero_point_group_blocks_its_dependents() {
    let directory = TestDirectory::new();
    let groups = "[[groups]]\nname = 'a'\npoints = 0\nscoring = 'min'\n\
        [[groups]]\nname = 'b'\npoints = 100\nrequires = ['a']";
    directory
        .write_file("p/problem.toml", groups)
        .write_script("cat.sh", "cat");
    directory
        .write_test("p/tests/a/1", "1", "0")
        .write_test("p/tests/b/1", "1", "1");
    directory
        .run_grader("export -p p --to hydro -o out")
        .assert_exit_code(0);
    assert!(
        directory
            .read_file("out/testdata/config.yaml")
            .contains("type: sum")
    );
    assert_eq!(directory.grade_submission("-p out cat.sh")["score"], 0.0);
}

#[test]
fn interactor_rejection_overrides_later_crash_or_timeout() {
    let directory = create_package("a1", "type: interactive\ninteractor: j.sh\ntime: 300ms");
    let interactor = "echo 5; read n || exit 9; echo 'wrong answer no' >&2; exit 1";
    directory.write_script("p/testdata/j.sh", interactor);
    for (submission, expected_verdict) in [
        ("read n; echo 0; read n; exit 3", "WA"),
        ("read n; echo 0; while :; do :; done", "WA"),
        ("exit 3", "RE"),
    ] {
        let report = directory
            .write_script("submission", submission)
            .grade_submission("-p p submission");
        assert_eq!(join_verdicts(&report), expected_verdict, "{submission}");
    }
}

#[test]
fn no_output_file_setting_makes_answer_files_optional() {
    let directory = create_package_with_checker("testlib", "echo 'ok ' >&2");
    directory.write_file("p/testdata/a3.in", "1");
    directory.write_file(
        "p/testdata/config.yaml",
        "checker_type: testlib\nchecker: j.sh\nnoOutputFile: true",
    );
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p cat.sh")),
        "AC AC AC"
    );
}

#[test]
fn language_time_rate_overrides_rate_of_another_dialect() {
    let directory = create_package("a1", "time: 100ms\ntime_limit_rate: { cc: 3, cc.cc98: 1 }");
    directory.write_file(
        "spin.cpp",
        "int main() { for (volatile int i = 0;; i = 0); }",
    );
    directory
        .run_grader("run -p p spin.cpp")
        .assert_exit_code(1)
        .assert_stdout_contains("300 ms");
}

/// The first test gets WA, and the second gets RE, whose status code is higher. Hydro does not run
/// the second test if both are in one subtask.
#[test]
fn verdict_is_highest_status_among_cases_that_hydro_runs() {
    for (test_names, expected) in [("a2 a3", "RE"), ("a1-2 a2-3", "RE"), ("a1-2 a1-3", "WA")] {
        let directory = create_package(test_names, "");
        let (_, last_name) = test_names.split_once(' ').unwrap();
        directory.write_file(&format!("p/testdata/{last_name}.in"), "crash\n");
        directory.write_script("submission", "grep -v crash");
        for flags in ["", "--no-skip"] {
            let report = directory.grade_submission(&format!("-p p submission {flags}"));
            assert_eq!(report["verdict"], expected, "{test_names} {flags}");
        }
    }
}
