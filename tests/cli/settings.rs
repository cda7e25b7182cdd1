//! Tests of settings precedence and problem selection.

use crate::support::{CommandOutput, TestDirectory};

/// Creates a workspace with one problem `a`, and its correct solution `cat.sh`.
fn create_workspace() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_test("problems/a/tests/1", "1\n", "1\n")
        .write_script("cat.sh", "exec cat");
    directory
}

#[test]
fn flags_override_problem_settings_which_override_workspace_settings() {
    let directory = create_workspace();
    let both_limits = "time_limit = 2\nmemory_limit = '128M'";
    for (workspace_settings, problem_settings, flags, expected_limits) in [
        ("", "", "", "1 s, 256 MiB"),
        (both_limits, "", "", "2 s, 128 MiB"),
        (both_limits, "time_limit = '1500ms'", "", "1.5 s, 128 MiB"),
        (
            both_limits,
            "time_limit = 3",
            "--time-limit 500ms",
            "500 ms, 128 MiB",
        ),
        (
            both_limits,
            "memory_limit = 99",
            "--memory-limit 64MB",
            "2 s, 64 MiB",
        ),
        (
            "\u{feff}time_limit = '4 S'\r\n\r\n",
            "\u{feff}memory_limit = '1g'\r\n",
            "",
            "4 s, 1024 MiB",
        ),
    ] {
        directory
            .write_file("grader.toml", workspace_settings)
            .write_file("problems/a/problem.toml", problem_settings);
        directory
            .run_grader(&format!("run cat.sh {flags}"))
            .assert_exit_code(0)
            .assert_stdout_contains(expected_limits);
    }
}

#[test]
fn problem_is_resolved_by_flag_then_enclosing_directory_then_default() {
    let directory = create_workspace();
    directory
        .write_file("grader.toml", "default_problem = 'b'")
        .write_file("problems/a/problem.toml", "");
    directory
        .write_test("problems/b/1", "1\n", "1\n")
        .write_test("loose/1", "1\n", "1\n")
        .write_file("notes/x", "");
    for (working_directory, flags, expected_problem) in [
        ("", "", "b"),
        ("notes", "", "b"),
        ("problems/a/tests", "", "a"),
        ("problems/a", "-p B", "b"),
        ("loose", "", "loose"),
        ("notes", "-p ../loose", "loose"),
    ] {
        let mut command = directory.build_command(&format!("run --format json {flags}"));
        command
            .arg(directory.get_path("cat.sh"))
            .current_dir(directory.get_path(working_directory));
        assert_eq!(
            CommandOutput::from_command(&mut command, b"").parse_json()["problem"],
            expected_problem,
            "in {working_directory}"
        );
    }
}

#[test]
fn group_points_are_divided_among_tests() {
    let directory = create_workspace();
    for (name, answer) in [("x/1", "1"), ("x/2", "1"), ("x/3", "2"), ("y/1", "1")] {
        directory.write_test(&format!("p/tests/{name}"), "1", answer);
    }
    for (x_points, y_points, expected_score) in [
        ("", "", "WA 75/100"),
        ("points = 30", "points = 20", "WA 40/50"),
        ("points = 30", "", "WA 20/30"),
    ] {
        directory.write_file(
            "p/problem.toml",
            format!("[[groups]]\nname = 'x'\n{x_points}\n[[groups]]\nname = 'y'\n{y_points}"),
        );
        directory
            .run_grader("run -p p cat.sh")
            .assert_stdout_contains(expected_score);
    }
}

#[test]
fn gbk_settings_file_error_names_the_line_and_encoding() {
    for (path, contents) in [
        (
            "problems/a/problem.toml",
            &b"\ntitle = \"\xc6\xe5\xc5\xcc\"\n"[..],
        ),
        ("grader.toml", b"[contest]\ntitle = \"\xc6\xe5\xc5\xcc\"\n"),
    ] {
        let directory = create_workspace();
        let output = directory
            .write_file(path, contents)
            .run_grader("run -p a cat.sh");
        output.assert_error_contains(&[&format!("{path}:2:"), "not UTF-8", "GBK"]);
    }
}
