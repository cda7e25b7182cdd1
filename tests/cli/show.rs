//! Tests of `grader show`.

use crate::support::{CommandOutput, TestDirectory, get_repository_path};

/// Runs `grader show` with `arguments` on the repository's P3956 problem.
fn run_show(directory: &TestDirectory, arguments: &str) -> CommandOutput {
    let problem = get_repository_path("problems/p3956");
    directory.run_grader(&format!("show -p '{}' {arguments}", problem.display()))
}

#[test]
fn show_prints_recipe_and_answer() {
    let output = run_show(&TestDirectory::new(), "large/maze-2");
    let answer =
        std::fs::read_to_string(get_repository_path("problems/p3956/tests/large/maze-2.ans"));
    output
        .assert_exit_code(0)
        .assert_stdout_contains("recipe   maze ");
    output.assert_stdout_contains(&format!("answer   {}\n", answer.unwrap().trim()));
}

#[test]
fn show_normalizes_bom_and_crlf() {
    let directory = TestDirectory::new();
    directory.write_file("b.txt", "2 2\n1 1 0\n2 2 1\n");
    let lf_output = run_show(&directory, "b.txt");
    lf_output
        .assert_exit_code(0)
        .assert_stdout_contains("costs 3 in 2 steps, 1 by magic")
        .assert_stdout_contains("answer   3");
    directory.write_file("b.txt", "\u{feff}2 2\r\n1 1 0\r\n2 2 1\r\n");
    assert_eq!(run_show(&directory, "b.txt").stdout, lf_output.stdout);
}

#[test]
fn show_writes_the_same_svg_to_stdout_and_file() {
    let directory = TestDirectory::new();
    let output = run_show(&directory, "--svg large/maze-2");
    assert!(output.assert_exit_code(0).stdout.starts_with("<svg"));
    run_show(&directory, "large/maze-2 --svg maze.svg").assert_exit_code(0);
    assert_eq!(directory.read_file("maze.svg"), output.stdout);
}

#[test]
fn show_escapes_a_plain_test_and_rejects_svg_and_ambiguous_pattern() {
    let directory = TestDirectory::new();
    directory
        .write_test("t/a1", "\x1b[2J\n", "42\n")
        .write_test("t/a2", "", "");
    let output = directory.run_grader("show -p t a1");
    output
        .assert_exit_code(0)
        .assert_stdout_contains("\\x1B[2J")
        .assert_stdout_contains("42")
        .assert_output_excludes("\x1b");
    directory
        .run_grader("show -p t a1 --svg")
        .assert_error_contains(&["cannot draw"]);
    directory
        .run_grader("show -p t 'a*'")
        .assert_error_contains(&["2 tests", "a1"]);
}
