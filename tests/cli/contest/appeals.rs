//! Tests that `grader run` applies the contest's rules to a contestant's source, as is needed to
//! check an appeal.

use serde_json::json;

use super::lemon::write_cdf;
use super::{STDIO_SOURCE, create_conditional_io_source, create_file_io_source};
use crate::support::{CommandOutput, TestDirectory, join_verdicts};

/// Runs the grader with `subdirectory` of `directory` as its working directory.
fn run_in_subdirectory(
    directory: &TestDirectory,
    subdirectory: &str,
    arguments: &str,
) -> CommandOutput {
    CommandOutput::from_command(
        directory
            .build_command(arguments)
            .current_dir(directory.get_path(subdirectory)),
        b"",
    )
}

#[test]
fn contest_rules_apply_from_any_working_directory() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 2)
        .add_contest_problem("bag", 1);
    directory.write_file(
        "c/source/ann/add/add.c",
        create_conditional_io_source("add").replace("2 *", "FACTOR *"),
    );
    directory.write_file("c/source/bob/main.c", create_file_io_source("add", 2));
    directory.write_file(
        "c/grader.toml",
        "[languages.c]\nflags = '-DFACTOR=2'\n[contest.problems.add]\ntime_limit = 3",
    );
    for (subdirectory, arguments) in [
        ("", "-p c/data/add c/source/ann/add/add.c"),
        (
            "",
            "-p c/data/add c/source/ann/add/add.c c/source/bob/main.c",
        ),
        ("", "-p add c/source/bob/main.c"),
        ("", "c/source/ann/add/add.c"),
        ("c", "-p data/add source/ann/add/add.c"),
        ("c/data/add", "../../source/ann/add/add.c"),
        ("c/source/ann/add", "add.c"),
    ] {
        let output = run_in_subdirectory(&directory, subdirectory, &format!("run {arguments}"));
        output.assert_exit_code(0).assert_stdout_contains("3 s");
    }
    directory.write_file("copy/add.c", directory.read_file("c/source/ann/add/add.c"));
    directory
        .run_grader("run -p c copy/add.c")
        .assert_exit_code(0)
        .assert_stdout_contains("3 s");
    directory
        .run_grader("run -p c/data/add c/source/ann/add/add.c --time-limit 2")
        .assert_exit_code(0)
        .assert_stdout_contains("2 s");
}

#[test]
fn printed_rerun_command_keeps_contest_rules() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 2)
        .add_submission("ann", "add", 1);
    for flags in ["", "-p c/data/add", "-p add"] {
        let output = directory.run_grader(&format!("run c/source/ann/add/add.c {flags}"));
        let rerun_line = output
            .assert_exit_code(1)
            .stdout
            .lines()
            .find(|line| line.contains("--test"));
        let (_, arguments) = rerun_line.unwrap().split_once(" run ").unwrap();
        let report = directory.grade_submission(arguments);
        assert_eq!(report["tests"][0]["message"], "line 1: expected 4, found 0");
    }
}

#[test]
fn cdf_task_settings_apply_to_contestant_source() {
    let directory = TestDirectory::new();
    let compilers = json!({"gcc": "C99", "python": "disable"});
    write_cdf(
        directory.add_contest_problem("add", 3),
        json!({"compilerConfiguration": compilers}),
    );
    directory
        .write_file("c/source/ann/sum.c", create_file_io_source("x", 2))
        .write_file("c/source/bob/sum.py", "");
    // `ann` fails test 3, so only the 10-point subtask scores.
    for flags in ["", "-p c/data/add", "-p c/data", "-p sum", "-p c"] {
        let report = directory.grade_submission(&format!("c/source/ann/sum.c {flags}"));
        assert_eq!(report["score"], 10.0, "{flags}");
        assert_eq!(report["language"], "C99 -O0");
    }
    let report = directory.grade_submission("c/source/ann/sum.c --lang c11-O2");
    assert_eq!(report["language"], "C11");
    directory
        .run_grader("run c/source/bob/sum.py")
        .assert_error_contains(&["disables Python"]);
}

#[test]
fn homework_submission_uses_settings_of_its_directory() {
    let directory = TestDirectory::new();
    directory
        .write_test("add/1", "1\n", "2\n")
        .write_test("other/1", "1\n", "2\n")
        .write_file("class/grader.toml", "[contest]\nio = 'files'")
        .write_file("class/ann.c", create_file_io_source("add", 1))
        .write_file("class/bob.c", STDIO_SOURCE);
    assert_eq!(
        directory.run_standings("class -p add"),
        "1,ann,100,100 2,bob,0,0"
    );
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p add class/ann.c")),
        "AC"
    );
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p add class/bob.c")),
        "WA"
    );
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p other class/bob.c")),
        "AC"
    );
}

#[test]
fn contest_rules_do_not_apply_to_other_sources_or_problems() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 1)
        .write_test("tests/1", "1\n", "2\n")
        .write_file("c/reference/add.c", STDIO_SOURCE)
        .write_file("c/source/ann/add.c", STDIO_SOURCE);
    directory
        .run_grader("run -p c/data/add c/reference/add.c")
        .assert_exit_code(0);
    directory
        .run_grader("run -p tests c/source/ann/add.c")
        .assert_exit_code(0);
    directory
        .run_grader("run -p c/data/add c/reference/add.c c/source/ann/add.c")
        .assert_error_contains(&["their rules differ", "separate runs"]);
    directory.write_file("c/round.cdf", "{");
    directory
        .run_grader("run -p tests c/source/ann/add.c")
        .assert_exit_code(0);
    directory
        .run_grader("run -p c/data/add c/source/ann/add.c")
        .assert_error_contains(&["round.cdf"]);
}

#[test]
fn contest_rules_apply_when_another_problem_is_invalid() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 1)
        .add_submission("ann", "add", 1);
    std::fs::create_dir(directory.get_path("c/data/bag")).unwrap();
    let settings = "[contest.problems]\nadd.time_limit = 3\nbag.time_limit = 2";
    directory.write_file("c/grader.toml", settings);
    let output = directory.run_grader("run -p c/data/add c/source/ann/add/add.c");
    output.assert_exit_code(0).assert_stdout_contains("3 s");
}
