//! Tests of problems that set `input_file` and `output_file`.

use crate::support::{TestDirectory, collect_test_field, get_repository_path, join_verdicts};

#[test]
fn output_is_read_from_the_file_or_stdout_as_configured() {
    const ACCEPTED: &str = "AC ";
    const NO_OUTPUT: &str = "WA line 1: expected 8, found no output";
    const WRONG_VALUE: &str = "WA line 1: expected 8, found 9";
    const WRONG_FILE_NAME: &str = "WA wrote A.out, not a.out";
    const NOT_REGULAR_FILE: &str = "WA a.out is not a regular file";
    const WROTE_TO_STDOUT: &str = "WA printed to the screen, not to a.out";
    // Each case is a script and its results with `standard_streams` true and false.
    let cases = [
        ("cat a.in > a.out", [ACCEPTED, ACCEPTED]),
        ("cat a.in", [ACCEPTED, WROTE_TO_STDOUT]),
        ("cat > a.out", [ACCEPTED, NO_OUTPUT]),
        ("cat", [ACCEPTED, "WA did not write a.out"]),
        ("echo debug; cat a.in > a.out", [ACCEPTED, ACCEPTED]),
        ("cat a.in; echo 9 > a.out", [WRONG_VALUE, WRONG_VALUE]),
        ("cat a.in; : > a.out", [ACCEPTED, NO_OUTPUT]),
        (":", [NO_OUTPUT, "WA did not write a.out"]),
        ("cat a.in > A.out", [WRONG_FILE_NAME, WRONG_FILE_NAME]),
        ("mkdir a.out", [NOT_REGULAR_FILE, NOT_REGULAR_FILE]),
        ("cat a.in > a.out; exit 3", ["RE exit status 3"; 2]),
    ];
    let directory = TestDirectory::new();
    directory.write_test("p/1", "8\n", "8\n");
    for (script, expected_results) in cases {
        for (standard_streams, expected) in [true, false].into_iter().zip(expected_results) {
            let settings = format!(
                "input_file = 'a.in'\noutput_file = 'a.out'\nstandard_streams = {standard_streams}"
            );
            directory
                .write_file("p/problem.toml", settings)
                .write_script("s.sh", script);
            let report = directory.grade_submission("-p p s.sh");
            let actual = format!(
                "{} {}",
                join_verdicts(&report),
                collect_test_field(&report, "message")[0]
            );
            assert_eq!(actual, expected, "{script}, streams: {standard_streams}");
        }
    }
}

#[test]
fn output_file_is_removed_between_tests() {
    let directory = TestDirectory::new();
    directory.write_file("p/problem.toml", "output_file = 'a.out'");
    directory
        .write_test("p/1", "1\n", "1\n")
        .write_test("p/2", "2\n", "1\n");
    directory.write_script("s.sh", "read n; [ $n = 2 ] || echo 1 > a.out");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p s.sh --jobs 1")),
        "AC WA"
    );
}

#[test]
fn p3956_accepts_file_io_and_standard_streams() {
    let directory = TestDirectory::new();
    directory.copy_from_repository("problems/p3956", "p");
    let source_path = get_repository_path("problems/p3956/solutions/accepted/dijkstra.cpp");
    let stream_source = std::fs::read_to_string(source_path).unwrap();
    let freopen_code = r#"
        #include <cstdio>
        bool reopened = freopen("chess.in", "r", stdin) && freopen("chess.out", "w", stdout);"#;
    directory
        .write_file("streams.cpp", &stream_source)
        .write_file("files.cpp", stream_source + freopen_code);
    directory
        .run_grader("run -p p streams.cpp files.cpp")
        .assert_exit_code(0);
}
