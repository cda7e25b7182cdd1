//! Tests of `grader solve`.

use crate::support::{CommandOutput, TestDirectory};

/// A P3956 input whose answer is 8.
const SAMPLE_INPUT: &str = "5 7\n1 1 0\n1 2 0\n2 2 1\n3 3 1\n3 4 0\n4 4 1\n5 5 0\n";

/// Runs `grader solve` with `flags` and `input` as its standard input.
fn run_solve(directory: &TestDirectory, flags: &str, input: &str) -> CommandOutput {
    CommandOutput::from_command(
        &mut directory.build_command(&format!("solve {flags}")),
        input.as_bytes(),
    )
}

#[test]
fn solve_accepts_bom_crlf_and_missing_final_newline() {
    let directory = TestDirectory::new();
    for input in [
        SAMPLE_INPUT,
        SAMPLE_INPUT.trim(),
        &SAMPLE_INPUT.replace('\n', " \r\n"),
        &format!("\u{feff}{SAMPLE_INPUT}\n"),
    ] {
        assert_eq!(
            run_solve(&directory, "", input).assert_exit_code(0).stdout,
            "8\n"
        );
    }
}

#[test]
fn solve_uses_the_built_in_or_selected_solver() {
    let directory = TestDirectory::new();
    directory
        .write_test("plain/chess1", SAMPLE_INPUT, "8\n")
        .copy_from_repository("problems/p3956", "copy");
    for flags in ["", "-p p3956", "-p copy"] {
        assert_eq!(
            run_solve(&directory, flags, SAMPLE_INPUT)
                .assert_exit_code(0)
                .stdout,
            "8\n"
        );
    }
    run_solve(&directory, "-p plain", SAMPLE_INPUT).assert_error_contains(&["has no solver"]);
}

#[test]
fn solve_reports_the_line_of_invalid_input() {
    for (input, line) in [
        ("", 1),
        ("2 2\n1 1 0\n2 x 1\n", 3),
        ("2 2\n1 1 0\n3 3 1\n", 3),
    ] {
        run_solve(&TestDirectory::new(), "", input)
            .assert_error_contains(&[&format!("standard input: line {line}")]);
    }
}
