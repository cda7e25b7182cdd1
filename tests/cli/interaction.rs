//! Tests of interactive problems. The verdict must not depend on which program exits first.

use std::fs;

use serde_json::Value;

use crate::support::{
    TestDirectory, collect_test_field, get_repository_path, join_verdicts, on_every_host,
};

/// Writes `fixtures/interaction.c` to `name`, with its `BEHAVIOR` macro set to `behavior`.
fn write_interaction_program(directory: &TestDirectory, name: &str, behavior: &str) {
    let source = fs::read_to_string(get_repository_path("tests/fixtures/interaction.c")).unwrap();
    directory.write_file(name, format!("#define BEHAVIOR \"{behavior}\"\n{source}"));
}

/// Adds `interactor.c` and a problem `t` with one test. `input` is `ROUNDS DELAY_MS PADDING`: the
/// interactor spins for `DELAY_MS`, or sleeps if it is negative, and pads its first line to
/// `PADDING` columns.
fn add_interactive_problem(directory: TestDirectory, input: &str) -> TestDirectory {
    write_interaction_program(&directory, "interactor.c", "");
    directory.write_file("t/1.in", input);
    directory
}

/// Grades a solution that has `behavior`, and returns the JSON result.
fn grade_behavior(directory: &TestDirectory, behavior: &str, flags: &str) -> Value {
    write_interaction_program(directory, "sol.c", behavior);
    directory.grade_submission(&format!("-p t sol.c --interactor interactor.c {flags}"))
}

fn interactive_solution_behaviors_get_expected_verdicts(directory: TestDirectory) {
    let directory = add_interactive_problem(directory, "3 0 0");
    for (behavior, verdict, message) in [
        ("correct", "AC", ""),
        ("skips the last reply", "AC", ""),
        ("exits", "WA", "bad guess"),
        ("aborts", "RE", "SIGABRT"),
        ("correct, then crashes", "RE", "SIGABRT"),
        ("spins", "TLE", "CPU time"),
        ("sleeps", "TLE", "idle"),
        ("does not flush", "TLE", "flush"),
    ] {
        let result = grade_behavior(&directory, behavior, "--time-limit 100ms");
        assert_eq!(join_verdicts(&result), verdict, "{behavior}: {result}");
        assert!(
            collect_test_field(&result, "message")[0].contains(message),
            "{result}"
        );
    }
}

on_every_host!(interactive_solution_behaviors_get_expected_verdicts);

#[test]
fn interactor_rejection_takes_precedence_over_later_solution_failure() {
    let directory = add_interactive_problem(TestDirectory::new(), "3 0 0");
    for test in 2..=200 {
        directory.write_file(&format!("t/{test}.in"), "3 0 0");
    }
    for behavior in [
        "wrong, then crashes",
        "wrong, then spins",
        "wrong, then writes",
    ] {
        let result = grade_behavior(&directory, behavior, "--jobs 4");
        assert_eq!(
            collect_test_field(&result, "verdict"),
            ["WA"; 200],
            "{behavior}"
        );
    }
}

#[test]
fn full_pipes_do_not_deadlock() {
    for (input, behavior) in [("200000 0 0", "never reads"), ("1 0 10485760", "correct")] {
        let result = grade_behavior(
            &add_interactive_problem(TestDirectory::new(), input),
            behavior,
            "--time-limit 5s",
        );
        assert_eq!(join_verdicts(&result), "AC", "{result}");
    }
}

#[test]
fn interactor_time_is_not_charged_to_the_solution() {
    let directory = add_interactive_problem(TestDirectory::new(), "1 2000 0");
    directory.write_file("t/2.in", "1 -2000 0");
    assert_eq!(
        join_verdicts(&grade_behavior(&directory, "correct", "--time-limit 100ms")),
        "AC AC"
    );
}

#[test]
fn interactor_failure_is_a_judge_error() {
    let directory = add_interactive_problem(TestDirectory::new(), "unreadable");
    assert_eq!(
        join_verdicts(&grade_behavior(&directory, "correct", "")),
        "JE"
    );
}

#[test]
fn transcript_flag_records_both_directions() {
    let directory = add_interactive_problem(TestDirectory::new(), "2 0 0");
    assert_eq!(
        join_verdicts(&grade_behavior(
            &directory,
            "correct",
            "--transcript transcript.txt"
        )),
        "AC"
    );
    assert_eq!(
        directory.read_file("transcript.txt"),
        "# sol.c on 1: AC\n<2\n>0\n<ok\n>1\n<ok\n"
    );
}

#[test]
fn checker_receives_the_interactor_output_file() {
    let directory = TestDirectory::new();
    directory.write_file(
        "problem.toml",
        "interactor = 'interactor'\nchecker = 'check'\nsolver = 'correct'",
    );
    directory
        .write_script("interactor", "cat $1; read reply; echo $reply > $2")
        .write_script("check", "cmp $2 $3");
    directory
        .write_script("correct", "read n; echo $((n * 2))")
        .write_script("wrong", "read n; echo 0");
    directory
        .write_file("tests/1.in", "4\n")
        .run_grader("regen")
        .assert_exit_code(0);
    assert_eq!(directory.read_file("tests/1.ans"), "8\n");
    assert_eq!(join_verdicts(&directory.grade_submission("correct")), "AC");
    assert_eq!(join_verdicts(&directory.grade_submission("wrong")), "WA");
}

#[test]
fn interactor_closing_stdout_sends_eof_to_the_solution() {
    let directory = TestDirectory::new();
    directory.write_file("t/1.in", "1\n2\n3\n");
    directory.write_script("interactor", "cat $1; exec >&-; read count; [ $count = 3 ]");
    let result = directory
        .write_script("count", "wc -l")
        .grade_submission("-p t count --interactor interactor");
    assert_eq!(join_verdicts(&result), "AC", "{result}");
}

#[test]
fn solution_crash_with_unread_queries_is_a_runtime_error() {
    let directory = TestDirectory::new();
    directory
        .write_file("t/1.in", "")
        .write_script("flood", "seq 1000; exit 3");
    directory.write_script(
        "interactor",
        "while read query; do timeout 0.2 sh -c 'while :; do :; done'; done",
    );
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p t flood --interactor interactor")),
        "RE"
    );
}
