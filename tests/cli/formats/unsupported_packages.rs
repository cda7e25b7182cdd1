//! Tests that a package in an unsupported format is rejected with an error that names the format.

use std::fs::File;
use std::io::Write;

use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{CommandOutput, TestDirectory, join_verdicts};

/// The `(file name, contents, format name)` of a settings file of each unsupported format.
const SETTINGS_FILES: &[(&str, &str, &str)] = &[
    ("info.toml", "timelimit = 2.0\n", "Library Checker"),
    ("task.yaml", "name: a\ntime_limit: 1\n", "CMS"),
    (
        "data.yml",
        "subtasks: [{score: 100, type: min, cases: [1]}]\n",
        "SYZOJ",
    ),
    ("task.yaml", "name: a\n", "CMS"),
    ("problem.conf", "n_tests 1\n", "UOJ"),
    ("init.yml", "test_cases: [{in: 1.in, out: 1.ans}]\n", "DMOJ"),
];

#[test]
fn unsupported_directory_is_rejected_however_it_is_selected() {
    for &(file_name, contents, format_name) in SETTINGS_FILES {
        let directory = TestDirectory::new();
        directory.write_file(&format!("c/data/a/{file_name}"), contents);
        directory
            .write_test("c/data/a/1", "1", "1")
            .write_file("c/data/a/checker.cpp", "");
        directory
            .write_script("c/data/a/sol/cat.sh", "cat")
            .write_script("cat.sh", "cat");
        directory.write_file("c/source/ann/a.c", "int main(void) {}");
        let expected = [file_name, format_name, "is not supported"];
        for arguments in [
            "run -p c/data/a cat.sh",
            "run -p c/data cat.sh",
            "contest c",
        ] {
            directory
                .run_grader(arguments)
                .assert_error_contains(&expected);
        }
        let mut command = directory.build_command("run cat.sh");
        CommandOutput::from_command(command.current_dir(directory.get_path("c/data/a/sol")), b"")
            .assert_error_contains(&expected);
    }
}

#[test]
fn unsupported_zip_is_rejected() {
    for &(file_name, contents, format_name) in SETTINGS_FILES {
        let directory = TestDirectory::new();
        let mut archive = ZipWriter::new(File::create(directory.get_path("p.zip")).unwrap());
        for (name, text) in [(file_name, contents), ("1.in", "1"), ("1.ans", "1")] {
            archive
                .start_file(format!("wrapper/{name}"), SimpleFileOptions::default())
                .unwrap();
            archive.write_all(text.as_bytes()).unwrap();
        }
        archive.finish().unwrap();
        let output = directory
            .write_script("cat.sh", "cat")
            .run_grader("run -p p.zip cat.sh");
        output.assert_error_contains(&["p.zip", file_name, format_name]);
    }
}

#[test]
fn settings_file_in_tests_directory_is_rejected_unless_unrelated_or_overridden() {
    let directory = TestDirectory::new();
    directory
        .write_test("p/tests/1", "1", "1")
        .write_script("cat.sh", "cat");
    directory.write_file("p/tests/data.yml", "author: ann\n");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p cat.sh")),
        "AC"
    );
    directory.write_file("p/tests/data.yml", "inputFile: '#.in'\n");
    directory
        .run_grader("run -p p cat.sh")
        .assert_error_contains(&["SYZOJ"]);
    directory.write_file("p/problem.toml", "");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p cat.sh")),
        "AC"
    );
}

/// Writes `cat.sh` in `subdirectory` and grades it from that working directory, without `-p`.
fn run_cat_from(directory: &TestDirectory, subdirectory: &str) -> CommandOutput {
    directory.write_script(&format!("{subdirectory}/cat.sh"), "cat");
    let mut command = directory.build_command("run cat.sh");
    CommandOutput::from_command(command.current_dir(directory.get_path(subdirectory)), b"")
}

#[test]
fn unrelated_file_in_ancestor_directory_is_ignored() {
    for (file_name, contents) in [
        ("init.yml", "- name: unpack the archive\n  archive: a.zip\n"),
        ("info.toml", "title = \"my solutions\"\n"),
        ("data.yml", "subtasks: [a]\n"),
        ("problem.conf", "# n_tests 1\n"),
    ] {
        let directory = TestDirectory::new();
        directory.write_file(file_name, contents);
        directory
            .write_test("nested/tests/1", "1", "1")
            .write_test("flat/1", "1", "1");
        run_cat_from(&directory, "nested").assert_exit_code(0);
        run_cat_from(&directory, "flat").assert_exit_code(0);
    }
}

#[test]
fn ancestor_settings_file_blocks_only_directories_without_separate_tests() {
    for contents in [
        "archive: a.zip\n",
        "---\n  'archive': a.zip\n",
        "{archive: a.zip}",
    ] {
        let directory = TestDirectory::new();
        directory
            .write_file("init.yml", contents)
            .write_test("p/tests/1", "1", "1");
        directory
            .write_test("cases/1", "1", "1")
            .write_test("data/tests/1", "1", "1");
        run_cat_from(&directory, "p").assert_exit_code(0);
        for subdirectory in ["cases", "data", "data/tests"] {
            run_cat_from(&directory, subdirectory).assert_error_contains(&["init.yml", "DMOJ"]);
        }
    }
}

#[test]
fn syzoj_data_under_problem_yaml_is_rejected_without_hydro_config() {
    let directory = TestDirectory::new();
    directory
        .write_file("p/problem.yaml", "title: a\n")
        .write_script("cat.sh", "cat");
    directory
        .write_file("p/testdata/1.in", "1")
        .write_file("p/testdata/1.out", "1");
    directory.write_file(
        "p/testdata/data.yml",
        "subtasks:\n- score: 100\n  cases: [1]\n",
    );
    directory
        .run_grader("run -p p cat.sh")
        .assert_error_contains(&["data.yml", "SYZOJ"]);
    directory.write_file("p/testdata/config.yaml", "time: 2s\n");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p cat.sh")),
        "AC"
    );
}
