//! Tests of input and output validators in ICPC packages: discovery, arguments and score ranges. A
//! validator exits with 42 to accept and 43 to reject. A "legacy map" is a flags setting of the
//! form `{name: VALIDATOR, flags: FLAGS}`.

use super::{CURRENT_METADATA, create_package, format_result};
use crate::support::{TestDirectory, collect_test_field, join_verdicts};

/// An input validator that accepts a number up to its first argument, which defaults to 100.
const BOUND_VALIDATOR: &str = "read n; [ $n -le ${1:-100} ] && exit 42; exit 43";

/// Returns a package with one test, the number 5, and an accepted submission.
fn create_numeric_package(metadata: &str) -> TestDirectory {
    let directory = create_package(metadata, &[]);
    directory.write_test("p/data/secret/1", "5\n", "5\n");
    directory.write_script("p/submissions/accepted/cat", "cat");
    directory
}

#[test]
fn legacy_map_passes_flags_to_named_input_validator() {
    let directory = create_numeric_package("");
    directory.write_script("p/input_validators/bound.sh", BOUND_VALIDATOR);
    let verify_with_flags = |flags: &str| {
        directory.write_file(
            "p/data/testdata.yaml",
            format!("input_validator_flags: {flags}"),
        );
        directory.run_grader("verify p")
    };
    verify_with_flags("{name: bound, flags: \"2\"}")
        .assert_exit_code(1)
        .assert_stdout_contains("1.in");
    verify_with_flags("{name: bound, flags: 7}").assert_exit_code(0);
    directory.write_script("p/input_validators/other.sh", "[ $# = 0 ] && exit 42");
    verify_with_flags("{name: bound, flags: \"2\"}")
        .assert_exit_code(1)
        .assert_stdout_contains("1.in");
    verify_with_flags("{name: bound.sh, flags: 7}")
        .assert_exit_code(0)
        .assert_output_excludes("unchecked");
}

#[test]
fn map_without_name_passes_flags_to_every_input_validator() {
    let directory = create_numeric_package("");
    directory.write_script("p/input_validators/bound.sh", BOUND_VALIDATOR);
    directory.write_file(
        "p/data/testdata.yaml",
        "input_validator_flags: {flags: '2'}",
    );
    directory
        .run_grader("verify p")
        .assert_exit_code(1)
        .assert_stdout_contains("1.in");
    directory.write_file(
        "p/data/testdata.yaml",
        "input_validator_flags: {flags: '7'}",
    );
    directory.run_grader("verify p").assert_exit_code(0);
}

#[test]
fn unknown_input_validator_is_reported_only_by_verify() {
    let directory = create_numeric_package("");
    directory.write_script("p/input_validators/bound.sh", BOUND_VALIDATOR);
    directory.write_file(
        "p/data/testdata.yaml",
        "input_validator_flags: {name: bond, flags: 2}",
    );
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p p/submissions/accepted/cat")),
        "AC"
    );
    directory
        .run_grader("verify p")
        .assert_exit_code(0)
        .assert_stdout_contains("warning[unchecked] p/data/testdata.yaml")
        .assert_stdout_contains("no validator `bond`");
}

#[test]
fn large_compilation_limits_are_accepted() {
    let directory =
        create_numeric_package("limits: {compilation_time: 120, compilation_memory: 8192}");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p p/submissions/accepted/cat")),
        "AC"
    );
}

#[test]
fn input_validators_get_their_arguments_before_and_after_export() {
    let directory = create_numeric_package(CURRENT_METADATA);
    let source = "#include <stdio.h>\n\
        int main(int argc, char **argv) { return argc == 2 && getchar() <= *argv[1] ? 42 : 43; }";
    directory.write_file("p/input_validators/low.c", source);
    directory.write_file("p/input_validators/high.c", source);
    directory.write_file(
        "p/data/secret/test_group.yaml",
        "input_validator_args: {low: ['6'], high: ['9']}",
    );
    directory
        .run_grader("export -p p --to icpc -o out")
        .assert_exit_code(0);
    for (problem, group) in [("p", "p/data/secret"), ("out", "out/data/secret")] {
        directory
            .run_grader(&format!("verify {problem}"))
            .assert_exit_code(0);
        directory.write_test(&format!("{group}/seven"), "7\n", "7\n");
        directory
            .run_grader(&format!("verify {problem}"))
            .assert_exit_code(1)
            .assert_stdout_contains("seven.in");
    }
}

#[test]
fn input_validator_gets_test_files() {
    let directory = create_numeric_package(CURRENT_METADATA);
    directory.write_file("p/data/secret/1.files/extra", "");
    directory.write_script("p/input_validators/files", "[ -f extra ] && exit 42");
    directory.run_grader("verify p").assert_exit_code(0);
}

#[test]
fn legacy_map_passes_flags_to_default_output_validator() {
    let directory = create_package(
        "validator_flags: {name: default, flags: case_sensitive}",
        &[],
    );
    let flags = "output_validator_flags: {name: default, flags: float_tolerance 0.1}";
    directory.write_file("p/data/testdata.yaml", flags);
    directory.write_test("p/data/secret/1", "1.01\n", "1\n");
    directory.write_test("p/data/secret/2", "yes\n", "YES\n");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p echo")),
        "AC WA"
    );
}

#[test]
fn legacy_map_selects_one_of_several_output_validators() {
    let directory = create_package("validation: custom", &["secret/a/1", "secret/b/1"]);
    directory.write_script("p/output_validators/flagged", "exit $4");
    directory.write_script("p/output_validators/rejecting", "exit 43");
    for (group, flags) in [("a", "{name: flagged, flags: 42}"), ("b", "42")] {
        let settings = format!("output_validator_flags: {flags}");
        directory.write_file(&format!("p/data/secret/{group}/testdata.yaml"), settings);
    }
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p echo")),
        "AC WA"
    );
}

#[test]
fn validator_directory_with_build_script_is_one_program() {
    let directory = create_numeric_package("validation: custom");
    let source = "#include <stdio.h>\n\
        int main(void) { int n; return scanf(\"%d\", &n) == 1 && n == 5 ? 42 : 43; }";
    for validator_directory in ["output_validators", "input_validators"] {
        directory.write_file(&format!("p/{validator_directory}/judge.c"), source);
        directory.write_file(
            &format!("p/{validator_directory}/build"),
            "#!/bin/sh\ngcc -o run judge.c\n",
        );
    }
    directory.write_script("p/submissions/wrong_answer/six", "echo 6");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p echo")),
        "AC"
    );
    directory.run_grader("verify p").assert_exit_code(0);
}

#[test]
fn score_above_range_is_judge_error() {
    let directory = create_package(
        "type: scoring\nvalidation: custom score",
        &["secret/1", "secret/2"],
    );
    directory.write_file("p/data/testdata.yaml", "range: 0 10");
    directory.write_script("p/output_validators/v/run", "echo 6 > $3score.txt; exit 42");
    let report = directory.grade_submission("-p p echo");
    assert_eq!(format_result(&report), "JE 0/10");
    assert!(
        collect_test_field(&report, "message")[0].contains("is 12, above its maximum of 10"),
        "{report}"
    );
}
