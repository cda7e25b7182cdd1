//! Tests that invalid arguments, test files and settings give a specific error and exit code 2.

use std::os::unix::fs::symlink;

use crate::support::TestDirectory;

/// Creates a problem `p` with one test, and its correct solution `cat.sh`.
fn create_valid_problem() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_test("p/small/1", "1\n", "1\n")
        .write_script("cat.sh", "exec cat");
    directory
}

#[test]
fn invalid_arguments_are_reported() {
    let directory = create_valid_problem();
    directory.write_file("p/problem.toml", "");
    for (arguments, expected_message) in [
        ("-p p", "SUBMISSION"),
        ("-p p gone.cpp", "gone.cpp"),
        ("cat.sh", "no problem was named"),
        ("cat.sh -p gone", "no problem or directory `gone`"),
        ("cat.sh -p cat.sh", "neither a problem directory"),
        ("cat.sh -p p --time-limit soon", "such as 500ms"),
        ("cat.sh -p p --time-limit 0", "between 1 ms and 24 h"),
        (
            "cat.sh -p p --memory-limit 268435456",
            "a bare number is MiB",
        ),
        ("cat.sh -p p --jobs 0", "--jobs"),
        ("cat.sh -p p --format yaml", "json"),
        ("cat.sh -p p --group smal", "did you mean `small`?"),
        ("cat.sh -p p --test small/2", "no test matches `small/2`"),
        ("cat.sh -p p --test '['", "bad --test pattern"),
        ("cat.sh -p p -o gone/report", "a directory that exists"),
        ("cat.sh -p p -o ./cat.sh", "would overwrite"),
        ("cat.sh -p p -o p/small/1.ans", "would overwrite"),
        ("cat.sh -p p -o p/problem.toml", "would overwrite"),
    ] {
        directory
            .run_grader(&format!("run {arguments}"))
            .assert_error_contains(&["error:", expected_message]);
    }
}

#[test]
fn invalid_test_directories_are_reported() {
    for (files, expected_message) in [
        ("notes.txt", "has no tests"),
        ("1.in", "test 1 has no answer"),
        ("1.in 1.ans 2.ans", "2.ans has no input"),
        ("1.in 1.out 2.out", "2.out has no input"),
        ("1.in 1.IN 1.ans", "duplicate files of one test"),
        ("1.in 1.ans/inside", "test 1 has no answer"),
    ] {
        let directory = create_valid_problem();
        for name in files.split(' ') {
            directory.write_file(&format!("q/{name}"), "1\n");
        }
        directory
            .run_grader("run -p q cat.sh")
            .assert_error_contains(&[expected_message, "help:"]);
    }
    for link in ["p/2.in", "p/large"] {
        let directory = create_valid_problem();
        symlink("gone", directory.get_path(link)).unwrap();
        directory
            .run_grader("run -p p cat.sh")
            .assert_error_contains(&[link, "is a broken link"]);
    }
}

#[test]
fn problem_toml_errors_name_the_line() {
    let directory = create_valid_problem();
    let group = "[[groups]]\nname = 'g'\n";
    for (settings, line, expected_message) in [
        ("\ntime_limt = 1", 2, "did you mean `time_limit`?"),
        ("time_limit = 500ms", 1, "quote"),
        ("memory_limit = 'lots'", 1, "such as 64MiB"),
        ("memory_limit = true", 1, "a number with its unit"),
        ("output_file = '../x'", 1, "no slash"),
        (
            "solver = 'builtin:p3965'",
            1,
            "did you mean `builtin:p3956`?",
        ),
        ("[[groups]]\npoints = 1", 1, "missing key `name`"),
        (&format!("{group}points = -1"), 3, "between 0 and"),
        (&format!("{group}{group}"), 4, "another group has this name"),
        (&format!("{group}bounds.m = [5, 1]"), 3, "[min, max]"),
        (&format!("{group}tests.a = 'x'"), 3, "needs a generator"),
        (
            &format!("{group}tests.a = {{ recipie = 'x' }}"),
            3,
            "did you mean `recipe`?",
        ),
        (&format!("a = {}", "[".repeat(100_000)), 1, "error:"),
    ] {
        directory.write_file("p/problem.toml", settings);
        for command in ["run cat.sh", "regen"] {
            let output = directory.run_grader(&format!("{command} -p p"));
            output.assert_error_contains(&[&format!("problem.toml:{line}: "), expected_message]);
        }
    }
}

#[test]
fn grader_toml_errors_are_reported() {
    let directory = create_valid_problem();
    for (settings, expected_messages) in [
        ("\n\njbos = 2", ["grader.toml:3", "did you mean `jobs`?"]),
        ("jobs = 0", ["grader.toml:1", "1 | jobs = 0"]),
        ("default_problem = 'gone'", ["default_problem", "`gone`"]),
        (&"#".repeat(33 << 20), ["grader.toml", "limit of 32 MiB"]),
    ] {
        directory
            .write_file("grader.toml", settings)
            .run_grader("run cat.sh")
            .assert_error_contains(&expected_messages);
    }
}
