//! Tests that YAML and INI settings files must be UTF-8 outside their comments.

use crate::support::{TestDirectory, join_verdicts};

/// "棋盘" encoded in GBK, which is invalid UTF-8.
const GBK_TEXT: &[u8] = b"\xc6\xe5\xc5\xcc";

#[test]
fn gbk_text_is_rejected_in_values_and_accepted_in_comments() {
    for (file_name, test_stem, value_prefix, comment_prefix) in [
        ("problem.yaml", "data/secret/1", "name: ", "name: 'a' # "),
        ("problem.yaml", "data/secret/1", "name: 'a # ", "# "),
        ("domjudge-problem.ini", "data/secret/1", "name=", "; "),
        ("config.yaml", "1", "time: 2s\nfilename: ", "time: 2s # "),
        (
            "config.yml",
            "1",
            "1.in: {score: 100}\n",
            "1.in: {score: 100} # ",
        ),
    ] {
        let directory = TestDirectory::new();
        directory.write_file(&format!("p/{test_stem}.in"), "1");
        let answer_extension = if test_stem == "1" { "out" } else { "ans" };
        directory.write_file(&format!("p/{test_stem}.{answer_extension}"), "1");
        directory.write_script("p/submissions/accepted/cat.sh", "cat");
        let arguments = "-p p p/submissions/accepted/cat.sh";
        let path = format!("p/{file_name}");
        directory.write_file(&path, [value_prefix.as_bytes(), GBK_TEXT].concat());
        directory
            .run_grader(&format!("run {arguments}"))
            .assert_error_contains(&[file_name, "not UTF-8", "GBK"]);
        directory.write_file(&path, [comment_prefix.as_bytes(), GBK_TEXT].concat());
        assert_eq!(
            join_verdicts(&directory.grade_submission(arguments)),
            "AC",
            "{file_name}"
        );
    }
}
