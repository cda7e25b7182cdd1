//! Tests of `grader run`: flags, reports and test discovery.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::json;

use crate::support::{CommandOutput, TestDirectory, collect_test_field, join_verdicts};

/// Creates a problem `p` with `group_count` groups of `tests_per_group` tests. `cat.sh` passes
/// every test, and `one.sh` passes only the first of each group.
fn create_echo_problem(group_count: usize, tests_per_group: usize) -> TestDirectory {
    let directory = TestDirectory::new();
    for (group, test) in
        (1..=group_count).flat_map(|group| (1..=tests_per_group).map(move |test| (group, test)))
    {
        let text = format!("{test}\n");
        directory.write_test(&format!("p/g{group}/{test}"), &text, &text);
    }
    directory
        .write_script("cat.sh", "exec cat")
        .write_script("one.sh", "echo 1");
    directory
}

#[test]
fn small_suite_report_lists_every_test_and_the_first_failure() {
    let directory = create_echo_problem(1, 3);
    directory.write_script("noisy.sh", "echo 1; echo my-trace >&2");
    let output = directory.run_grader("run -p p noisy.sh");
    for text in [
        "1/3 passed, 33.33/100 points",
        "line 1: expected 3, found 1",
        "First failure: g1/2",
        "input    2",
        "expected 1 │ 2",
        "stderr   my-trace",
        "WA 33.33/100 · 1/3 passed · slowest",
    ] {
        output.assert_exit_code(1).assert_stdout_contains(text);
    }
    assert_eq!(output.stderr, "");
    directory
        .run_grader("run -p p cat.sh")
        .assert_exit_code(0)
        .assert_output_excludes("failure");
}

#[test]
fn large_suite_report_is_truncated_unless_verbose() {
    for (group_count, tests_per_group, truncation_notice) in [
        (1, 100, "… 87 more failures; -v"),
        (3, 30, "… 77 more failures; -v"),
        (40, 3, "… 73 more failures and 34 more groups; -v"),
    ] {
        let directory = create_echo_problem(group_count, tests_per_group);
        let count_lines = |arguments, exit_code| {
            let output = directory.run_grader(arguments);
            output.assert_exit_code(exit_code).stdout.lines().count()
        };
        directory
            .run_grader("run -p p one.sh")
            .assert_stdout_contains(truncation_notice);
        assert!(count_lines("run -p p one.sh", 1) <= 26);
        assert!(count_lines("run -p p cat.sh", 0) <= 20);
        assert!(count_lines("run -p p cat.sh one.sh", 1) <= 30);
        assert!(count_lines("run -p p cat.sh -v", 0) > group_count * tests_per_group);
    }
}

#[test]
fn failing_group_is_listed_first_in_a_truncated_report() {
    let directory = create_echo_problem(30, 2);
    directory.write_file("p/g29/2.ans", "7\n");
    let output = directory.run_grader("run -p p cat.sh");
    directory.write_script("zero.sh", "echo 0");
    directory
        .run_grader("run -p p zero.sh cat.sh")
        .assert_stdout_contains("g29/2  WA  WA");
    let rows: Vec<_> = output.stdout.lines().skip(3).take(2).collect();
    assert!(
        rows[0].contains("g29") && rows[1].contains("expected 7"),
        "{output}"
    );
}

#[test]
fn multiple_submissions_are_reported_as_a_matrix() {
    let directory = create_echo_problem(2, 2);
    directory.write_file("bad.c", "int main( {");
    let output = directory.run_grader("run -p p cat.sh one.sh bad.c");
    let normalized_stdout = output
        .assert_exit_code(1)
        .stdout
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    for row in [
        "1 cat.sh AC 100/100 2/2 2/2",
        "2 one.sh WA 50/100 1/2 1/2",
        "3 bad.c CE 0/100",
        "g2/2 AC WA -",
    ] {
        assert!(normalized_stdout.contains(row), "no {row:?} in\n{output}");
    }
}

#[test]
fn rerun_command_repeats_the_failed_test_with_the_same_limits() {
    for name in ["2", "it's [a] *", "-x", "棋盘 $HOME"] {
        let directory = TestDirectory::new();
        directory.write_test("my tests/1", "1", "1").write_test(
            &format!("my tests/{name}"),
            "2",
            "2",
        );
        directory.write_script("my one.sh", "echo 1");
        let first_output = directory
            .run_grader("run -p 'my tests' 'my one.sh' --time-limit 1.5 --memory-limit 64M");
        let (_, rerun) = first_output.stdout.split_once("  rerun ").unwrap();
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", rerun.lines().next().unwrap()])
            .current_dir(directory.get_path(""));
        let rerun_output = CommandOutput::from_command(
            shell.env("GRADER_CACHE_DIR", directory.get_path("cache")),
            b"",
        );
        rerun_output
            .assert_exit_code(1)
            .assert_stdout_contains("1.5 s, 64 MiB")
            .assert_stdout_contains("0/1 passed");
        rerun_output.assert_stdout_contains(&format!("First failure: {name}"));
    }
}

#[test]
fn json_report_has_the_documented_keys() {
    let document = create_echo_problem(1, 2)
        .run_grader("run -p p one.sh cat.sh --format json")
        .assert_exit_code(1)
        .parse_json();
    for (pointer, value) in [
        ("/schema", json!(1)),
        ("/problem", json!("p")),
        ("/submissions/0/path", json!("one.sh")),
        ("/submissions/0/verdict", json!("WA")),
        ("/submissions/0/score", json!(50.0)),
        ("/submissions/0/max_score", json!(100.0)),
        ("/submissions/0/tests/1/name", json!("g1/2")),
        ("/submissions/0/tests/1/group", json!("g1")),
        ("/submissions/0/tests/1/verdict", json!("WA")),
        (
            "/submissions/0/tests/1/message",
            json!("line 1: expected 2, found 1"),
        ),
        ("/submissions/1/verdict", json!("AC")),
    ] {
        assert_eq!(document.pointer(pointer), Some(&value), "{pointer}");
    }
    for key in ["cpu_ms", "wall_ms", "memory_kib"] {
        assert!(
            document["submissions"][0]["tests"][0][key]
                .as_f64()
                .unwrap()
                > 0.0
        );
    }
}

#[test]
fn selection_flags_filter_tests_and_fail_fast_skips_the_rest() {
    let directory = create_echo_problem(3, 2);
    let settings =
        "[[groups]]\nname = 'g1'\n[[groups]]\nname = 'g2'\n[[groups]]\nname = 'g3'\nopt_in = true";
    directory.write_file("q/problem.toml", settings);
    fs::rename(directory.get_path("p"), directory.get_path("q/tests")).unwrap();
    for (flags, expected_names) in [
        ("", "g1/1 g1/2 g2/1 g2/2"),
        ("--all", "g1/1 g1/2 g2/1 g2/2 g3/1 g3/2"),
        ("--group g3 --group g1", "g1/1 g1/2 g3/1 g3/2"),
        ("--test 2", "g1/2 g2/2"),
        ("--test 'g2/*' --test g3/1", "g2/1 g2/2 g3/1"),
        ("--group g2 --test 1", "g2/1"),
    ] {
        let result = directory.grade_submission(&format!("-p q cat.sh {flags}"));
        assert_eq!(
            collect_test_field(&result, "name").join(" "),
            expected_names,
            "{flags}"
        );
    }
    for jobs in [1, 4] {
        let result = directory.grade_submission(&format!("-p q one.sh --fail-fast --jobs {jobs}"));
        assert_eq!(join_verdicts(&result), "AC WA SKIP SKIP");
    }
}

#[test]
fn output_flag_redirects_the_report() {
    let directory = create_echo_problem(1, 2);
    assert_eq!(
        directory
            .run_grader("run -p p one.sh --output report")
            .assert_exit_code(1)
            .stdout,
        ""
    );
    assert!(directory.read_file("report").contains("WA 50/100"));
    directory
        .run_grader("run -p p one.sh --output -")
        .assert_stdout_contains("WA 50/100");

    directory.write_file("log", "earlier\n");
    let log = File::options()
        .append(true)
        .open(directory.get_path("log"))
        .unwrap();
    directory
        .build_command("run -p p cat.sh -o /dev/stdout")
        .stdout(log)
        .status()
        .unwrap();
    assert!(
        directory
            .read_file("log")
            .starts_with("earlier\np · cat.sh")
    );
}

#[test]
fn closed_stdout_pipe_does_not_change_the_exit_code() {
    let directory = create_echo_problem(1, 2);
    for (arguments, expected_code) in [("run -p p cat.sh", 0), ("run -p p one.sh", 1)] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = directory
            .build_command(arguments)
            .stdout(writer)
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), output.stderr),
            (Some(expected_code), vec![])
        );
    }
}

#[test]
fn color_follows_clicolor_force_and_no_color() {
    let directory = create_echo_problem(1, 1);
    for (variables, expects_color) in [
        (&[][..], false),
        (&["CLICOLOR_FORCE"], true),
        (&["CLICOLOR_FORCE", "NO_COLOR"], false),
    ] {
        let mut command = directory.build_command("run -p p cat.sh");
        let output = CommandOutput::from_command(
            command.envs(variables.iter().map(|name| (name, "1"))),
            b"",
        );
        assert_eq!(
            output.assert_exit_code(0).stdout.contains('\x1b'),
            expects_color,
            "{variables:?}"
        );
    }
}

#[test]
fn plain_directory_discovery_ignores_extension_case_and_unrelated_files() {
    let directory = create_echo_problem(0, 0);
    for name in [
        "t10.in",
        "t10.out",
        "t2.IN",
        "t2.ANS",
        "t1.in",
        "t1.ans",
        "x/y/1.in",
        "x/y/1.Ans",
    ] {
        directory.write_file(&format!("p/{name}"), "1\n");
    }
    for ignored_name in [
        "t1.out",
        "mine.out",
        "README.md",
        "._t1.in",
        "t1.in~",
        "__MACOSX/t1.in",
        ".git/a.in",
    ] {
        directory.write_file(&format!("p/{ignored_name}"), "stray\n");
    }
    for (target, link) in [
        ("gone", "p/.#t1.in"),
        ("gone", "p/notes.txt"),
        ("..", "p/x/up"),
    ] {
        symlink(target, directory.get_path(link)).unwrap();
    }
    let result = directory.grade_submission("-p p cat.sh");
    assert_eq!(
        collect_test_field(&result, "name"),
        ["t1", "t2", "t10", "x/y/1"]
    );
    assert_eq!(
        collect_test_field(&result, "group"),
        ["tests", "tests", "tests", "x/y"]
    );
    assert_eq!(join_verdicts(&result), "AC AC AC AC");
}
