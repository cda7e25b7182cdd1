//! Tests of contestant names and test details in each format of the standings.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::find_submission;
use crate::support::{TestDirectory, join_verdicts};

/// Creates the contest `c`, in which each contestant in `names` passes one of two tests.
fn create_contest(names: &[&str]) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.add_contest_problem("add", 2);
    names
        .iter()
        .for_each(|name| _ = directory.add_submission(name, "add", 1));
    directory
}

#[test]
fn chinese_names_align_in_the_table() {
    let table_output = create_contest(&["欧阳小明", "李雷", "ann"]).run_grader("contest c");
    let row_widths: Vec<_> = table_output
        .assert_exit_code(0)
        .stdout
        .lines()
        .skip(2)
        .map(|row| row.width())
        .collect();
    assert_eq!(row_widths, [row_widths[0]; 4], "{table_output}");
}

#[test]
fn csv_escapes_names_that_spreadsheets_would_convert() {
    let directory = create_contest(&[
        "007", "17", "1E5", "2024-01", "=1+1", "GD-0001", "TRUE", "a,\"b", "e1", "may", "sep7",
        "李雷",
    ]);
    let csv = directory.run_grader("contest c --format csv").stdout;
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let names: Vec<_> = reader
        .records()
        .map(|row| row.unwrap()[1].to_owned())
        .collect();
    assert_eq!(
        names,
        [
            "'007", "17", "'1E5", "'2024-01", "'=1+1", "GD-0001", "'TRUE", "a,\"b", "e1", "may",
            "'sep7", "李雷"
        ]
    );
}

/// Renames a contestant's directory to `new_name`, which need not be UTF-8.
fn rename_contestant(directory: &TestDirectory, old_name: &str, new_name: &[u8]) {
    let source_directory = directory.get_path("c/source");
    std::fs::rename(
        source_directory.join(old_name),
        source_directory.join(OsStr::from_bytes(new_name)),
    )
    .unwrap();
}

#[test]
fn gbk_names_are_decoded_and_keep_their_stored_scores() {
    let directory = create_contest(&["a", "b"]);
    rename_contestant(&directory, "a", b"\xd5\xc5\xc8\xfd");
    rename_contestant(&directory, "b", b"\xc0\xee\xc0\xd7");
    // The stored score is under the escaped bytes of the name 李雷.
    let scores = json!({r"\xC0\xEE\xC0\xD7": {"add": 100.0}});
    let state = json!({"format": 1, "round": 0, "is_rejudging": false, "scores": scores});
    directory.write_file("c/.grader/contest.json", state.to_string());
    let report = directory.run_grader("contest c --format json").parse_json();
    assert_eq!(
        report["moved"],
        json!([{"contestant": "李雷", "problem": "add", "before": 100.0, "after": 50.0}])
    );
    assert_eq!(
        find_submission(&report, "张三")["path"],
        "c/source/张三/add/add.c"
    );
    assert_eq!(directory.run_standings("c"), "1,张三,50,50 1,李雷,50,50");
    assert_eq!(
        directory.run_grader("contest c --format json").parse_json()["moved"],
        json!([])
    );
}

#[test]
fn names_that_decode_to_same_text_remain_distinct() {
    let directory = create_contest(&["a", "b", "c", "李"]);
    rename_contestant(&directory, "a", b"\xc0\xee");
    rename_contestant(&directory, "b", b"x\xe8");
    rename_contestant(&directory, "c", b"x\xe9");
    assert_eq!(
        directory.run_standings("c"),
        r"1,\xC0\xEE,50,50 1,x\xE8,50,50 1,x\xE9,50,50 1,李,50,50"
    );
}

#[test]
fn reports_list_every_test_and_escape_names() {
    let directory = create_contest(&["<script>x", "\x1b[2J|b"]);
    let html_output = directory.run_grader("contest c --format html");
    html_output
        .assert_exit_code(0)
        .assert_stdout_contains("&lt;script&gt;x")
        .assert_stdout_contains("expected 4, found 0")
        .assert_output_excludes("<script")
        .assert_output_excludes("\x1b");
    assert_eq!(html_output.stdout.matches("<td>add2</td>").count(), 2);
    assert!(html_output.stdout.ends_with("</details></body></html>\n"));
    directory
        .run_grader("contest c --format markdown")
        .assert_stdout_contains(r"| 1 | \<script\>x | 50 | 50 |")
        .assert_stdout_contains(r"2J\|b");
    directory
        .run_grader("contest c -v")
        .assert_stdout_contains("add2: line 1: expected 4, found 0")
        .assert_output_excludes("\x1b");
    directory
        .run_grader("contest c --format json -o all.json")
        .assert_exit_code(0);
    let report = serde_json::from_str(&directory.read_file("all.json")).unwrap();
    let result = find_submission(&report, "<script>x");
    assert_eq!(join_verdicts(result), "AC WA");
    assert!(result["compiler"].as_str().unwrap().contains("gcc"));
    directory
        .run_grader("contest c --format junit")
        .assert_error_contains(&["do not support --format junit"]);
}
