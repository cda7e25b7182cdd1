//! Tests of contest submissions in zip archives, and of the reporting of skipped files.

use std::os::unix::fs::symlink;
use std::process::Command;

use bstr::ByteSlice;

use super::{STDIO_SOURCE, create_file_io_source, find_submission};
use crate::support::{CommandOutput, TestDirectory};
use crate::zips::create_zip;

#[test]
fn zips_are_graded_at_any_depth_rejudged_on_change_and_never_overwritten() {
    let (directory, source) = (TestDirectory::new(), create_file_io_source("add", 2));
    directory.add_contest_problem("add", 2);
    for (path, entry) in [
        ("a.zip", "add.c"),
        ("b.zip", "add/add.c"),
        ("c.ZIP", r"GD-3\c\add\add.c"),
        ("d/d.zip", "d/add/add.c"),
        ("e/add/add.zip", "add/add.c"),
        ("f/add/add.zip", "add.c"),
    ] {
        let entries = [
            (entry, &*source),
            ("notes.txt", ""),
            ("__MACOSX/._add.c", ""),
        ];
        directory.write_file(&format!("c/source/{path}"), create_zip(&entries));
    }
    directory
        .run_grader("contest c --check")
        .assert_exit_code(0)
        .assert_stdout_contains("6 sources found");
    let report = directory
        .run_grader("contest c --format json")
        .assert_exit_code(0)
        .parse_json();
    for name in ["a", "b", "c", "d", "e", "f"] {
        assert_eq!(find_submission(&report, name)["score"], 100.0, "{name}");
    }
    assert_eq!(
        find_submission(&report, "d")["path"],
        "c/source/d/d.zip/d/add/add.c"
    );

    directory.write_file(
        "c/source/a.zip",
        create_zip(&[("add.c", &create_file_io_source("add", 1))]),
    );
    let output = directory.run_grader("contest c");
    let expected_summary = "Judged 1 submission; 5 unchanged. 1 score moved";
    assert!(output.stderr.contains(expected_summary), "{output}");
    directory
        .run_grader("contest c -o c/source/a.zip")
        .assert_error_contains(&["would overwrite"]);
}

#[test]
fn zips_are_graded_in_the_homework_layout() {
    let directory = TestDirectory::new();
    // The replacement is "作业" in GBK.
    let archive = create_zip(&[("NAME/main.c", STDIO_SOURCE)]).replace("NAME", b"\xd7\xf7\xd2\xb5");
    directory
        .write_test("tests/1", "1\n", "2\n")
        .write_file("class/ann.zip", &archive)
        .write_file("class/bob/work.zip", &archive);
    assert_eq!(
        directory.run_standings("class -p tests"),
        "1,ann,100,100 1,bob,100,100"
    );
    let report = directory
        .run_grader("contest class -p tests --format json")
        .parse_json();
    assert_eq!(
        find_submission(&report, "ann")["path"],
        "class/ann.zip/作业/main.c"
    );
}

#[test]
fn source_in_directory_takes_precedence_over_zip() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 2)
        .add_contest_problem("bag", 2)
        .add_submission("ann", "add", 2);
    let entries = [
        ("add.c", &*create_file_io_source("add", 1)),
        ("bag.c", &*create_file_io_source("bag", 1)),
    ];
    directory.write_file("c/source/ann.zip", create_zip(&entries));
    assert_eq!(directory.run_standings("c"), "1,ann,100,50,150");
}

#[test]
fn invalid_zip_affects_only_its_contestant() {
    let (directory, source) = (TestDirectory::new(), create_file_io_source("add", 1));
    directory
        .add_contest_problem("add", 1)
        .add_submission("valid", "add", 1);
    let (oversized_source, long_name) = (" ".repeat(17 << 20), "a".repeat(300) + ".c");
    let cases = [
        (
            "truncated",
            create_zip(&[("add.c", &source)])[..40].to_vec(),
            "truncated.zip is skipped",
        ),
        (
            "corrupt",
            create_zip(&[("add.c", &source)]).replace("main", "mane"),
            "checksum",
        ),
        (
            "traversal",
            create_zip(&[("../valid/add/add.c", "")]),
            "leaves the package",
        ),
        (
            "link",
            create_zip(&[("add.c", "-> valid/add/add.c")]),
            "is a link",
        ),
        (
            "oversized",
            create_zip(&[("add.c", &oversized_source)]),
            "16 MiB",
        ),
        ("long", create_zip(&[(&long_name, "")]), "255 bytes"),
        (
            "nested",
            create_zip(&[("inner.zip", "")]),
            "archive inside a zip",
        ),
        (
            "case",
            create_zip(&[("x/Add.c", &source)]),
            "case.zip: Add.c has the wrong letter case",
        ),
        (
            "two",
            create_zip(&[("add.c", ""), ("add.cpp", "")]),
            "two candidate sources",
        ),
        (
            "binary",
            create_zip(&[("add.c", "\x7fELF")]),
            "c/source/binary.zip/add.c is",
        ),
    ];
    for (name, bytes, _) in &cases {
        directory.write_file(&format!("c/source/{name}.zip"), bytes);
    }
    symlink("case.zip", directory.get_path("c/source/alias.zip")).unwrap();
    let report = directory
        .run_grader("contest c --format json")
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(find_submission(&report, "valid")["score"], 100.0);
    let reasons = cases.iter().map(|&(name, _, reason)| (name, reason));
    for (name, reason) in reasons.chain([("alias", "not a regular file")]) {
        let result = find_submission(&report, name);
        assert_eq!(result["score"], 0.0, "{result}");
        assert!(
            result["message"].as_str().unwrap().contains(reason),
            "{result}"
        );
    }
}

#[test]
fn every_skipped_file_is_listed_and_fails_the_check() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 1)
        .add_submission("ann", "add", 1);
    let paths = [
        "ann/old.zip",
        "carol.rar",
        "dave.tar.gz",
        "erin.c",
        "notes.txt",
    ];
    let paths = paths.map(|path| format!("c/source/{path}"));
    for path in &paths {
        directory.write_file(path, create_zip(&[("add.c", "")]));
    }
    let (check_output, table_output) = (
        directory.run_grader("contest c --check"),
        directory.run_grader("contest c"),
    );
    let html_output = directory.run_grader("contest c --format html");
    let csv_output = directory.run_grader("contest c --check --format csv");
    check_output
        .assert_exit_code(1)
        .assert_stdout_contains("5 skipped files");
    for path in &paths {
        let expected_line = format!("{path} is skipped");
        for output in [&check_output, &html_output, &csv_output] {
            output.assert_stdout_contains(&expected_line);
        }
        assert!(
            table_output
                .assert_exit_code(0)
                .stderr
                .contains(&expected_line),
            "{table_output}"
        );
    }
    for flags in ["", "--check"] {
        let report = directory
            .run_grader(&format!("contest c --format json {flags}"))
            .parse_json();
        let skipped_files = report["skipped"].as_array().unwrap().iter();
        assert!(
            skipped_files
                .map(|file| file["path"].as_str().unwrap())
                .eq(&paths),
            "{report}"
        );
    }
    directory.write_file("c/source/bob/bob.7z", "");
    let report = directory.run_grader("contest c --format json").parse_json();
    assert_eq!(
        find_submission(&report, "bob")["message"],
        "bob.7z is skipped: it is not a zip"
    );
}

#[test]
fn zips_leak_no_file_descriptors_or_extracted_files() {
    let directory = TestDirectory::new();
    let archive = create_zip(&[("add.c", &create_file_io_source("add", 1))]);
    directory.add_contest_problem("add", 1);
    for index in 0..2000 {
        directory.write_file(&format!("c/source/{index}.zip"), &archive);
    }
    std::fs::create_dir(directory.get_path("tmp")).unwrap();
    let mut command = Command::new("sh");
    command
        .args(["-c", r#"ulimit -n 64 && exec "$0" contest c --check"#])
        .arg(env!("CARGO_BIN_EXE_grader"))
        .current_dir(directory.get_path(""))
        .env("GRADER_CACHE_DIR", directory.get_path("cache"))
        .env("TMPDIR", directory.get_path("tmp"));
    CommandOutput::from_command(&mut command, b"")
        .assert_exit_code(0)
        .assert_stdout_contains("2000 sources found");
    for entry in walkdir::WalkDir::new(directory.get_path("")) {
        let entry = entry.unwrap();
        assert_ne!(entry.file_name(), "add.c", "{entry:?}");
    }
}

#[test]
fn zipped_source_can_include_zipped_headers() {
    let directory = TestDirectory::new();
    let entries = [
        ("add/add.c", "#include \"lib/all.h\"\n"),
        ("add/lib/all.h", &create_file_io_source("add", 1)),
    ];
    directory
        .add_contest_problem("add", 1)
        .write_file("c/source/ann.zip", create_zip(&entries));
    assert_eq!(directory.run_standings("c"), "1,ann,100,100");
}
