//! Tests of output comparison, and of how a difference is reported.

use crate::support::{TestDirectory, collect_test_field, join_verdicts};

/// Creates a problem `p` with one test for each `(output, answer)` in `cases`, and a submission
/// `print.sh` that prints that output.
fn create_output_cases<'a>(cases: impl IntoIterator<Item = (&'a str, &'a str)>) -> TestDirectory {
    let directory = TestDirectory::new();
    for (index, (solution_output, answer)) in cases.into_iter().enumerate() {
        // Escape the bytes in octal, because the grader normalizes line endings in inputs.
        let escaped: String = solution_output
            .bytes()
            .map(|byte| format!("\\{byte:03o}"))
            .collect();
        directory.write_test(&format!("p/{index}"), escaped + "\n", answer);
    }
    directory.write_script("print.sh", r#"read -r text; printf "$text""#);
    directory
}

#[test]
fn line_comparison_ignores_or_describes_each_difference() {
    let format_long_line = |suffix: &str| format!("1 2 3 4 5 6 7 8 9 10 11 12 13 14 {suffix}\n");
    // Each case is an output, an answer, and the expected message, which is empty for AC.
    let cases = [
        ("1 2", "1 2\n", ""),
        ("1  \r\n2\r\n\r\n \n", "1\n2\n", ""),
        ("\u{feff}1\n", "1 \r\n\r\n", ""),
        ("1\0\n", "\u{feff}1", ""),
        ("", "\n", ""),
        ("a\rb\rc", "a\rb\rc", ""),
        ("4\n", "-1\n", "line 1: expected -1, found 4"),
        ("yes\n", "YES\n", "line 1: expected YES, found yes"),
        ("1\t\n", "1\n", r"line 1: expected 1, found 1\t"),
        (" 1\n", "1\n", r#"line 1: expected 1, found " 1""#),
        ("1  2\n", "1 2\n", r#"line 1: expected "1 2", found "1  2""#),
        (
            "1\n\n2\n",
            "1\n2\n",
            "line 2: expected 2, found an empty line",
        ),
        ("", "1\n", "line 1: expected 1, found no output"),
        (
            "1",
            "1\n2\n",
            "line 2: expected 2, found the end of the output",
        ),
        (
            "1\n\n\n4\n",
            "1\n",
            "line 4: expected the end of the output, found 4",
        ),
        ("棋子\n", "棋盘\n", "line 1: expected 棋盘, found 棋子"),
        ("\x1b[2J\n", "a\n", r"line 1: expected a, found \x1B[2J"),
        ("a\u{200b}\n", "a\n", r"line 1: expected a, found a\u{200b}"),
        (
            &format_long_line("15"),
            &format_long_line("16"),
            "line 1: expected 16, found 15",
        ),
        (
            &format_long_line("7"),
            &format_long_line("8"),
            "line 1: expected 8, found 7",
        ),
        (
            &format_long_line("15 16"),
            &format_long_line("1516"),
            "line 1: expected 1516, found 15",
        ),
        (
            &format_long_line("15"),
            &format_long_line("15 16"),
            "line 1: expected 16, found the end of the line",
        ),
        (
            &format_long_line(" 15"),
            &format_long_line("15"),
            "line 1: the spacing before 15 differs",
        ),
    ];
    let result =
        create_output_cases(cases.map(|(solution_output, answer, _)| (solution_output, answer)))
            .grade_submission("-p p print.sh");
    assert_eq!(
        collect_test_field(&result, "message"),
        cases.map(|case| case.2)
    );
    let expected_verdicts = cases.map(|case| if case.2.is_empty() { "AC" } else { "WA" });
    assert_eq!(collect_test_field(&result, "verdict"), expected_verdicts);
}

#[test]
fn diff_shows_differing_lines_with_context() {
    for (solution_output, answer, expected_diff) in [
        ("a\nb", "a\nb\nc\n", "1 │ a; 2 │ b; expected 3 │ c"),
        ("a\nb\n\n", "a\n", "1 │ a; found 2 │ b"),
        (
            "b\nc\nd\ne\n",
            "a\nb\nc\nd\ne\n",
            "expected 1 │ a; 2 │ b; 3 │ c",
        ),
        (
            " a\t\nb  \n",
            "a\nb\n",
            r"expected 1 │ a; found 1 │ ·a\t; 2 │ b",
        ),
        (
            "\x1b]0;x\x07\n",
            "a\n",
            r"expected 1 │ a; found 1 │ \x1B]0;x\x07",
        ),
    ] {
        let output =
            create_output_cases([(solution_output, answer)]).run_grader("run -p p print.sh");
        let rows = output.stdout.lines().filter(|line| line.contains('│'));
        let row_tokens = rows.map(|row| row.split_whitespace().filter(|token| *token != "diff"));
        let rows: Vec<_> = row_tokens
            .map(|tokens| tokens.collect::<Vec<_>>().join(" "))
            .collect();
        assert_eq!(rows.join("; "), expected_diff, "{output}");
    }
}

#[test]
fn difference_in_a_long_token_is_truncated() {
    let (directory, token_bytes) = (TestDirectory::new(), 60 << 20);
    directory.write_test(
        "p/1",
        "",
        "\n\n".to_owned() + &"7".repeat(token_bytes) + "8\n",
    );
    directory.write_script(
        "long.sh",
        &format!(r"echo; echo; head -c {token_bytes} /dev/zero | tr '\0' 7; echo 9"),
    );
    let output = directory.run_grader("run -p p long.sh --time-limit 20");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("line 3: expected …777")
        .assert_stdout_contains("778, found …777")
        .assert_stdout_contains("779\n");
    assert!(output.stdout.len() < 2000, "{output}");
}

#[test]
fn test_file_encodings_and_line_endings_are_normalized() {
    let utf16: Vec<_> = "\u{feff}1\r\n2\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let directory = TestDirectory::new();
    // `dump.sh` shows each CR of its input as `R` and each LF as `N`.
    directory.write_script("dump.sh", r"tr '\r\n' 'RN'; printf '\n2\n'");
    for contents in [
        &b"1\r\n2\r\n"[..],
        b"\xef\xbb\xbf1\n2\n",
        b"1\n2\r\n",
        b"1\r2\r",
        &utf16,
    ] {
        directory
            .write_test("p/1", contents, "1N2N\n2\n")
            .run_grader("run -p p dump.sh")
            .assert_exit_code(0);
        directory
            .write_script("two.sh", "echo 1; echo 2")
            .write_test("q/1", "", contents);
        directory.run_grader("run -p q two.sh").assert_exit_code(0);
    }
    // An input that contains NUL is not normalized.
    directory
        .write_test("p/1", "\0\r\n", "\0RN\n2\n")
        .run_grader("run -p p dump.sh")
        .assert_exit_code(0);
}

#[test]
fn comparison_modes_differ_in_whitespace_handling() {
    let outputs = [
        "3 4\n",
        "3 4",
        "3 4 \r\n",
        "\u{feff}3 4\n",
        "3\n4\n",
        "\n3 4\n",
    ];
    let directory = create_output_cases(outputs.map(|solution_output| (solution_output, "3 4\n")));
    for (mode, expected) in [
        ("lines", "AC AC AC AC WA WA"),
        ("tokens", "AC AC AC AC AC AC"),
        ("exact", "AC WA WA WA WA WA"),
    ] {
        let result = directory.grade_submission(&format!("-p p print.sh --compare {mode}"));
        assert_eq!(join_verdicts(&result), expected, "{mode}");
    }
    directory
        .run_grader("run -p p print.sh --compare exact -t 2")
        .assert_stdout_contains(r"\r");
}

#[test]
fn float_tolerance_accepts_only_finite_decimal_numbers() {
    let rejected_cases = ["nan", "inf", "1e999", "2.5x", "0x2.8p0", "2.50001"]
        .map(|solution_output| (solution_output, "2.5"));
    let other_cases = [("0", "inf"), ("0.200001", "0.2"), ("-0.0", "0")];
    let result = create_output_cases(rejected_cases.into_iter().chain(other_cases))
        .grade_submission("-p p print.sh --tolerance 1e-6");
    assert_eq!(join_verdicts(&result), "WA WA WA WA WA WA WA AC AC");
}
