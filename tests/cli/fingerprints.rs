//! Tests that caches and stored results are invalidated when any file of a program changes.

use crate::support::TestDirectory;

#[test]
fn derived_time_limit_is_invalidated_by_an_included_header() {
    let directory = TestDirectory::new();
    let source = "#include <time.h>\n#include \"work.h\"\n\
        int main() { while (clock() < WORK_MS * 1000L) {} }";
    directory
        .write_file(
            "p/problem.yaml",
            "problem_format_version: 2025-09\nname: X\n",
        )
        .write_test("p/data/secret/1", "", "")
        .write_file("p/submissions/accepted/a.c", source);
    // The derived limit is twice the accepted solution's time, rounded up to whole seconds.
    for (work_ms, expected_limit_ms) in [(0, 1000.0), (600, 2000.0)] {
        directory.write_file("p/include/c/work.h", format!("#define WORK_MS {work_ms}\n"));
        let output = directory.run_grader("run -p p p/submissions/accepted/a.c --format json");
        assert_eq!(
            output.assert_exit_code(0).parse_json()["time_limit_ms"],
            expected_limit_ms
        );
    }
}

#[test]
fn stored_contest_results_are_invalidated_by_a_configured_library() {
    let directory = TestDirectory::new();
    let library_path = directory.get_path("lib").display().to_string();
    let settings = format!("[languages.c]\nreads = ['{library_path}']\nflags = '-I{library_path}'");
    directory
        .write_file("grader.toml", settings)
        .write_test("tests/1", "", "7");
    directory.write_file(
        "c/ann.c",
        "#include <stdio.h>\n#include <value.h>\nint main() { printf(\"%d\", VALUE); }",
    );
    for (value, expected) in [("7", "1,ann,100,100"), ("88", "1,ann,0,0")] {
        directory.write_file("lib/value.h", format!("#define VALUE {value}\n"));
        assert_eq!(directory.run_standings("c -p tests"), expected);
    }
}

#[test]
fn stored_contest_results_are_invalidated_by_checker_data_but_not_unrelated_files() {
    let directory = TestDirectory::new();
    directory
        .write_file("p/problem.toml", "checker = 'check'")
        .write_test("p/tests/1", "", "");
    directory
        .write_script("p/check", "exit $(cat status.txt)")
        .write_script("c/ann", "true");
    for (status, expected) in [("0", "1,ann,100,100"), ("1", "1,ann,0,0")] {
        directory.write_file("p/status.txt", status);
        assert_eq!(directory.run_standings("c -p p"), expected);
    }
    directory
        .write_file("p/statement.md", "New words.")
        .write_script("p/solutions/accepted/new", "true");
    let output = directory.run_grader("contest c -p p");
    assert!(output.stderr.contains("Judged 0 submissions"), "{output}");
}

#[test]
fn build_cache_is_invalidated_by_a_linked_object_file() {
    let directory = TestDirectory::new();
    let object_path = directory.get_path("lib/value.o").display().to_string();
    directory.write_file(
        "grader.toml",
        format!("[languages.c]\nreads = ['lib']\nflags = '{object_path}'"),
    );
    directory
        .write_file("a.c", "extern int status;\nint main() { return status; }")
        .write_test("tests/1", "", "");
    for (status, expected) in [(1, "RE"), (0, "AC")] {
        directory.write_file("lib/value.c", format!("int status = {status};"));
        let mut gcc = std::process::Command::new("gcc");
        let gcc_status = gcc
            .args(["-c", "value.c"])
            .current_dir(directory.get_path("lib"))
            .status();
        assert!(gcc_status.unwrap().success());
        assert_eq!(
            directory.grade_submission("-p tests a.c")["verdict"],
            expected
        );
    }
}
