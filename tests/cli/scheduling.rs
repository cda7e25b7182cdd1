//! Submissions that share the scheduler, and the debug log of what it does.

use std::fs;

use crate::support::{CommandOutput, TestDirectory, join_verdicts};

/// Returns a directory with the two-test problem `t`, the correct solution `right.sh`, and the
/// executable `truncated`, which the kernel refuses to start.
fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_test("t/1", "1\n", "1\n")
        .write_test("t/2", "2\n", "2\n")
        .write_script("right.sh", "cat")
        .write_executable("truncated", &fs::read("/bin/sh").unwrap()[..100]);
    directory
}

#[test]
fn submission_that_cannot_start_does_not_stop_the_others() {
    let output = create_directory().run_grader("run -p t truncated right.sh --format json");
    let report = output.assert_exit_code(2).parse_json();
    let [truncated, right] = [0, 1].map(|index| &report["submissions"][index]);
    assert_eq!(join_verdicts(right), "AC AC");
    assert_eq!(join_verdicts(truncated), "JE SKIP");
    assert_eq!(truncated["verdict"], "JE");
    let message = truncated["tests"][0]["message"].as_str().unwrap();
    assert!(message.starts_with("cannot start truncated: "), "{message}");
}

#[test]
fn interactor_that_cannot_start_is_not_blamed_on_the_submission() {
    let output = create_directory().run_grader("run -p t right.sh --interactor truncated");
    output
        .assert_exit_code(2)
        .assert_stdout_contains("cannot start the interactor")
        .assert_output_excludes("cannot start right.sh");
}

#[test]
fn debug_log_is_written_only_on_request() {
    let directory = create_directory();
    let run_with_filter = |filter: &str| {
        let mut command = directory.build_command("run -p t right.sh --format json");
        CommandOutput::from_command(command.env("GRADER_LOG", filter), b"")
    };
    assert_eq!(run_with_filter("").assert_exit_code(0).stderr, "");
    let output = run_with_filter("debug");
    assert_eq!(output.parse_json()["submissions"][0]["verdict"], "AC");
    for event in ["request submitted", "starting run", "request finished"] {
        assert!(output.stderr.contains(event), "{}", output.stderr);
    }
    let log = run_with_filter("grader::judge=debug").stderr;
    assert!(
        log.contains("request submitted") && !log.contains("starting run"),
        "{log}"
    );
    run_with_filter("grader=loud").assert_error_contains(&["invalid GRADER_LOG value"]);
}
