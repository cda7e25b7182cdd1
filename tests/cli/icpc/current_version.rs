//! Tests of the keys and rules that are specific to ICPC package format version 2025-09.

use super::{CURRENT_METADATA, create_package, format_result};
use crate::support::{TestDirectory, collect_test_field, join_verdicts};

/// A C program that echoes a line, first using 0.7 s of CPU time if the line contains "slow".
const SLOW_ECHO_SOURCE: &str = "#include <stdio.h>\n#include <string.h>\n#include <time.h>\n\
    int main(void) { char line[99]; fgets(line, 99, stdin);\n\
    while (strstr(line, \"slow\") && clock() < 0.7 * CLOCKS_PER_SEC);\nfputs(line, stdout); }";

/// Returns a package whose one test is worth 40 points and is judged by the script `validator`.
/// `group_settings` is appended to its `test_group.yaml`.
fn create_scoring_package(group_settings: &str, validator: &str) -> TestDirectory {
    let directory = create_package(&format!("{CURRENT_METADATA}type: scoring"), &["secret/1"]);
    let settings = format!("max_score: 40\n{group_settings}");
    directory.write_file("p/data/secret/test_group.yaml", settings);
    directory.write_script("p/output_validator/run", validator);
    directory
}

#[test]
fn derived_time_limit_uses_only_accepted_and_lower_bound_submissions() {
    // The limit is 2 s if the 0.7 s of `slow.c` on `secret/slow` counts, and otherwise 1 s.
    for (submission_directory, requirements, expected_limit) in [
        ("wrong_answer", "", "1 s"),
        ("run_time_error", "", "1 s"),
        ("other", "other: {permitted: [AC]}", "1 s"),
        (
            "time_limit_exceeded",
            "time_limit_exceeded: {secret/slow: {permitted: [AC]}}",
            "1 s",
        ),
        (
            "other",
            "other: {permitted: [AC], secret/fast: {use_for_time_limit: lower}}",
            "1 s",
        ),
        (
            "other",
            "other: {secret/slow: {use_for_time_limit: lower}}",
            "2 s",
        ),
        ("accepted", "", "2 s"),
    ] {
        let directory = create_package(
            "problem_format_version: 2025-09",
            &["secret/fast", "secret/slow"],
        );
        directory.write_script("p/submissions/accepted/cat", "cat");
        directory.write_file(
            &format!("p/submissions/{submission_directory}/slow.c"),
            SLOW_ECHO_SOURCE,
        );
        directory.write_file("p/submissions/submissions.yaml", requirements);
        let output = directory.run_grader("run -p p echo");
        output
            .assert_exit_code(0)
            .assert_stdout_contains(&format!(" {expected_limit}"));
    }
}

#[test]
fn main_file_and_judge_message_requirements_are_checked() {
    let directory = create_package(CURRENT_METADATA, &["secret/1"]);
    let validator = "echo too short > $3judgemessage.txt; cmp -s - $2 && exit 42; exit 43";
    directory.write_script("p/output_validator/run", validator);
    directory.write_script("p/submissions/wrong_answer/silent", "true");
    directory.write_file("p/submissions/accepted/two/solve.c", SLOW_ECHO_SOURCE);
    directory.write_file("p/submissions/accepted/two/util.c", "int unused;");
    let requirements = "accepted/two: {main_file: solve.c}\nwrong_answer: {judge_message: short}";
    let path = "p/submissions/submissions.yaml";
    directory
        .write_file(path, requirements)
        .run_grader("verify p")
        .assert_exit_code(0);
    directory.write_file(path, requirements.replace("short", "long"));
    directory
        .run_grader("verify p")
        .assert_exit_code(1)
        .assert_stdout_contains("\"long\"");
    directory.write_file(path, requirements.replace("solve.c", "solv.c"));
    directory
        .run_grader("run -p p echo")
        .assert_error_contains(&["no main_file `solv.c`"]);
}

#[test]
#[ignore = "needs Python"]
fn main_file_defaults_to_main_and_then_to_the_alphabetically_first_path() {
    let directory = create_package(CURRENT_METADATA, &["secret/1"]);
    for (submission, main_file, other_file) in [
        ("named", "solve.py", "main.py"),
        ("main", "main.py", "a.py"),
        ("smallest", "a.py", "b.py"),
    ] {
        let submission_directory = format!("p/submissions/accepted/{submission}");
        directory.write_file(
            &format!("{submission_directory}/{main_file}"),
            "print(input())\n",
        );
        directory.write_file(&format!("{submission_directory}/{other_file}"), "\n");
    }
    directory.write_file(
        "p/submissions/submissions.yaml",
        "accepted/named: {main_file: solve.py}",
    );
    directory
        .run_grader("verify p")
        .assert_exit_code(0)
        .assert_output_excludes("unchecked");
}

#[test]
fn submissions_yaml_cannot_relax_the_verdict_rules_of_a_predefined_directory() {
    let directory = create_package(CURRENT_METADATA, &["secret/1"]);
    directory.write_script("p/submissions/accepted/cat", "cat");
    directory.write_script("p/submissions/wrong_answer/crash", "exit 1");
    let requirements = "wrong_answer: {permitted: [RTE], required: [RTE]}";
    directory.write_file("p/submissions/submissions.yaml", requirements);
    directory
        .run_grader("verify p")
        .assert_exit_code(1)
        .assert_stdout_contains("error[unexpected-verdict] p/submissions/wrong_answer/crash");
}

#[test]
fn constants_are_not_replaced_in_submissions() {
    let directory = create_package(&format!("{CURRENT_METADATA}constants: {{n: 7}}"), &[]);
    directory.write_test("p/data/secret/1", "", "{{n}}\n");
    directory.write_script("p/submissions/accepted/literal", "echo '{{n}}'");
    directory.run_grader("verify p").assert_exit_code(0);
}

#[test]
fn score_mode_selects_the_required_score_file() {
    let absolute_validator = "echo 10 > $3score.txt; exit 42";
    let relative_validator = "echo 0.5 > $3score_multiplier.txt; exit 42";
    for (settings, validator, expected) in [
        ("", "exit 42", "AC 40/40"),
        ("", absolute_validator, "JE 0/40"),
        ("score_mode: none", relative_validator, "JE 0/40"),
        ("score_mode: absolute", absolute_validator, "PC 10/40"),
        ("score_mode: absolute", relative_validator, "JE 0/40"),
        ("score_mode: absolute", "exit 42", "JE 0/40"),
        ("score_mode: absolute", "exit 43", "WA 0/40"),
        (
            "score_mode: absolute",
            "echo 41 > $3score.txt; exit 42",
            "JE 0/40",
        ),
        ("score_mode: relative", relative_validator, "PC 20/40"),
        ("score_mode: relative", absolute_validator, "JE 0/40"),
    ] {
        let report = create_scoring_package(settings, validator).grade_submission("-p p echo");
        assert_eq!(format_result(&report), expected, "{settings}; {validator}");
    }
}

#[test]
fn score_mode_is_exported() {
    let validator = "echo 0.5 > $3score_multiplier.txt; exit 42";
    let directory = create_scoring_package("score_mode: relative", validator);
    directory
        .run_grader("export -p p --to icpc -o out")
        .assert_exit_code(0);
    assert!(
        directory
            .read_file("out/data/secret/1-secret/test_group.yaml")
            .contains("score_mode: relative")
    );
    assert_eq!(
        format_result(&directory.grade_submission("-p out echo")),
        "PC 20/40"
    );
}

#[test]
fn invalid_score_mode_and_the_file_output_problem_type_are_rejected() {
    let directory =
        create_scoring_package("score_aggregation: pass-fail\nscore_mode: none", "exit 42");
    directory
        .run_grader("run -p p echo")
        .assert_error_contains(&["`score_mode` has no meaning"]);
    directory.write_file(
        "p/data/secret/test_group.yaml",
        "max_score: unbounded\nscore_mode: relative",
    );
    directory
        .run_grader("run -p p echo")
        .assert_error_contains(&["needs `score_mode: absolute`"]);
    directory.write_file(
        "p/problem.yaml",
        format!("{CURRENT_METADATA}type: file-output"),
    );
    directory
        .run_grader("run -p p echo")
        .assert_error_contains(&["does not support file-output"]);
}

#[test]
fn unbounded_max_score_equals_awarded_score() {
    let directory = create_scoring_package("", "echo 57 > $3score.txt; exit 42");
    directory.write_file("p/data/secret/test_group.yaml", "max_score: unbounded");
    assert_eq!(
        format_result(&directory.grade_submission("-p p echo")),
        "AC 57/57"
    );
}

#[test]
fn validation_limits_apply_to_the_output_validator() {
    let memory_validator = "#include <stdlib.h>\n\
        int main(void) { volatile char *bytes = malloc(200 << 20);\n\
        for (int i = 0; i < 200 << 20; i += 4096) bytes[i] = 1;\nreturn 42; }";
    let stdout_validator = "#!/bin/sh\nhead -c 5000000 /dev/zero; exit 42";
    let file_validator = "#!/bin/sh\nhead -c 5000000 /dev/zero > $3log; exit 42";
    for (key, file_name, validator, expected_message) in [
        (
            "validation_memory",
            "validator.c",
            memory_validator,
            "32 MiB of memory",
        ),
        (
            "validation_output",
            "run",
            stdout_validator,
            "1 MiB of messages",
        ),
        (
            "validation_output",
            "run",
            file_validator,
            "1 MiB of output files",
        ),
    ] {
        let directory = create_package("", &["secret/1"]);
        directory.write_file(&format!("p/output_validator/{file_name}"), validator);
        let grade_with_limit = |limit_mib: &str| {
            let limits = format!("limits: {{time_limit: 2, {key}: {limit_mib}}}");
            directory.write_file(
                "p/problem.yaml",
                format!("problem_format_version: 2025-09\n{limits}"),
            );
            directory.grade_submission("-p p echo")
        };
        assert_eq!(join_verdicts(&grade_with_limit("1024")), "AC");
        let report = grade_with_limit(expected_message.split(' ').next().unwrap());
        assert_eq!(join_verdicts(&report), "JE");
        assert!(
            collect_test_field(&report, "message")[0].contains(expected_message),
            "{report}"
        );
    }
}
