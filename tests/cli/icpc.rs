//! Tests of ICPC packages. In most of them, a test's answer equals its input. *Legacy* is the
//! format version of a package that declares none; its `grader_flags` say how a group combines
//! results.

mod current_version;
mod validators;

use serde_json::Value;

use crate::support::{TestDirectory, collect_test_field, join_verdicts};

/// A `problem.yaml` for format version 2025-09 with a time limit of 2 s.
const CURRENT_METADATA: &str = "problem_format_version: 2025-09\nlimits: {time_limit: 2}\n";

/// Creates the package `p`, with `metadata` as its `problem.yaml`. The input and the answer of each
/// test are its name. Also writes the submission `echo`, which fails inputs that contain "hard".
fn create_package(metadata: &str, test_names: &[&str]) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_file("p/problem.yaml", metadata);
    for name in test_names {
        let text = format!("{name}\n");
        directory.write_test(&format!("p/data/{name}"), &text, &text);
    }
    directory.write_script("echo", "sed s/hard/wrong/");
    directory
}

/// Formats the verdict, score and maximum score of a submission, such as "WA 30/100".
fn format_result(report: &Value) -> String {
    let [score, max_score] = ["score", "max_score"].map(|key| report[key].as_f64().unwrap());
    format!(
        "{} {score}/{max_score}",
        report["verdict"].as_str().unwrap()
    )
}

#[test]
fn pass_fail_is_all_or_nothing_in_lexicographic_order() {
    let directory = create_package("", &["secret/2", "secret/10", "secret/1/deep", "sample/a"]);
    let report = directory
        .write_script("uppercase", "tr a-z A-Z; echo")
        .grade_submission("-p p uppercase");
    let expected_order = ["sample/a", "secret/1/deep", "secret/10", "secret/2"];
    assert_eq!(collect_test_field(&report, "name"), expected_order);
    assert_eq!(format_result(&report), "AC 100/100");
    directory.write_test("p/data/secret/3", "hard\n", "hard\n");
    assert_eq!(
        format_result(&directory.grade_submission("-p p echo")),
        "WA 0/100"
    );
}

#[test]
fn problem_and_group_validator_flags_are_combined() {
    let directory = create_package("validator_flags: case_sensitive", &[]);
    directory.write_file("p/data/testdata.yaml", "on_reject: continue");
    directory.write_file(
        "p/data/secret/b/testdata.yaml",
        "output_validator_flags: float_tolerance 1e-2",
    );
    directory.write_test("p/data/secret/a/1", "1.001\n", "1\n");
    directory.write_test("p/data/secret/b/1", "1.001\n", "1\n");
    directory.write_test("p/data/secret/b/2", "yes\n", "YES\n");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p echo")),
        "WA AC WA"
    );
}

#[test]
fn legacy_grader_flags_aggregate_nested_groups_in_run_and_verify() {
    let test_names = [
        "sample/hard",
        "secret/a/1",
        "secret/a/2",
        "secret/b/1",
        "secret/b/hard",
    ];
    let directory = create_package("type: scoring", &test_names);
    let root_settings = "on_reject: continue\nrange: 0 100\ngrader_flags: ignore_sample";
    directory.write_file("p/data/testdata.yaml", root_settings);
    for (group, points) in [("a", 30), ("b", 70)] {
        let settings = format!("on_reject: break\naccept_score: {points}\ngrader_flags: min");
        directory.write_file(&format!("p/data/secret/{group}/testdata.yaml"), settings);
    }
    assert_eq!(
        format_result(&directory.grade_submission("-p p echo")),
        "WA 0/100"
    );
    directory.write_file(
        "p/data/secret/testdata.yaml",
        "grader_flags: accept_if_any_accepted",
    );
    assert_eq!(
        format_result(&directory.grade_submission("-p p echo")),
        "AC 30/100"
    );

    directory.write_script("p/submissions/accepted/cat", "cat");
    directory.write_script("p/submissions/partially_accepted/sed", "sed s/hard/wrong/");
    directory.run_grader("verify p").assert_exit_code(0);
    directory.write_script("p/submissions/partially_accepted/full_score", "cat");
    directory
        .run_grader("verify p")
        .assert_exit_code(1)
        .assert_stdout_contains(
            "error[unexpected-score] p/submissions/partially_accepted/full_score",
        );
}

#[test]
fn groups_apply_score_aggregation_and_require_pass() {
    let test_names = ["a/1", "b/1", "b/more/hard", "c/1", "c/hard", "d/1", "e/1"];
    let test_names = test_names.map(|name| format!("secret/{name}"));
    let directory = create_package(
        &format!("{CURRENT_METADATA}type: scoring"),
        &test_names.each_ref().map(|name| &**name),
    );
    // `echo` scores 1 on `a`, 10 on `b` and 4 on `e`. It fails `c`, which `d` requires.
    for (group, settings) in [
        ("a", "max_score: 1"),
        ("b", "max_score: 20\nscore_aggregation: sum"),
        ("c", "max_score: 30"),
        ("d", "max_score: 45\nrequire_pass: secret/c"),
        (
            "e",
            "max_score: 4\nscore_aggregation: min\nrequire_pass: [sample, secret/a]",
        ),
    ] {
        directory.write_file(&format!("p/data/secret/{group}/test_group.yaml"), settings);
    }
    assert_eq!(
        format_result(&directory.grade_submission("-p p echo")),
        "WA 15/100"
    );
}

#[test]
fn submission_gets_test_arguments_files_and_constants() {
    let constants = "constants: {word: {value: low, upper: HIGH}, half: 0.5}";
    let directory = create_package(&format!("{CURRENT_METADATA}{constants}"), &[]);
    directory.write_file("p/data/secret/test_group.yaml", "args: ['{{word}}', 1e-6]");
    directory.write_test("p/data/secret/1", "", "low 1e-6");
    directory.write_test("p/data/secret/2", "", "HIGH 0.5 inside");
    directory.write_file(
        "p/data/secret/2.yaml",
        "args: ['{{word.upper}}', {{half}}]\nhint: think",
    );
    directory.write_file("p/data/secret/2.files/extra.in", "inside");
    directory.write_script("show", "echo \"$@\"; cat extra.in; true");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p show")),
        "AC AC"
    );
}

#[test]
fn included_files_get_constants_and_unlisted_language_is_rejected() {
    let directory = create_package(
        &format!("{CURRENT_METADATA}languages: c\nconstants: {{n: 7}}"),
        &[],
    );
    directory.write_test("p/data/secret/1", "", "14\n");
    let driver = "#include <stdio.h>\nint twice(int);\n\
        int main(void) { int n[] = {{{n}}}; printf(\"%d\\n\", twice(n[0])); }";
    directory.write_file("p/include/c/main.c", driver);
    directory.write_file("twice.c", "int twice(int n) { return 2 * n; }");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p twice.c")),
        "AC"
    );
    directory
        .run_grader("run -p p echo")
        .assert_error_contains(&["not in a language"]);
}

#[test]
fn custom_validator_gets_flags_and_sets_scores() {
    let metadata = "type: scoring\nvalidation: custom score\nvalidator_flags: 3";
    let directory = create_package(metadata, &["secret/1", "secret/2"]);
    directory.write_file("p/data/testdata.yaml", "range: 0 10");
    directory.write_script(
        "p/output_validators/v/run",
        "echo $4 > $3score.txt; exit 42",
    );
    assert_eq!(
        format_result(&directory.grade_submission("-p p echo")),
        "AC 6/10"
    );
}

#[test]
fn interactive_validator_communicates_with_submission() {
    let directory = create_package(
        &format!("{CURRENT_METADATA}type: interactive"),
        &["secret/1", "secret/hard"],
    );
    let interactor = "cat $1; read -r reply; [ \"$reply\" = \"$(cat $2)\" ] && exit 42; exit 43";
    directory.write_script("p/output_validator/run", interactor);
    directory.write_script("reply", "read -r line; echo $line | sed s/hard/wrong/");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p reply")),
        "AC WA"
    );
}

#[test]
fn verify_checks_submission_requirements_and_invalid_inputs() {
    let draft_metadata = CURRENT_METADATA.replace("2025-09", "2023-07-draft");
    let directory = create_package(
        &draft_metadata,
        &["secret/easy", "secret/hard", "secret/last"],
    );
    directory.write_script("p/submissions/accepted/cat", "cat");
    directory.write_script(
        "p/submissions/wrong_answer/both",
        "sed s/hard/wrong/ | grep -v last",
    );
    directory.write_script("p/input_validators/v", "grep -q secret && exit 42");
    directory.write_file("p/data/invalid_input/1.in", "public\n");
    directory
        .run_grader("verify p")
        .assert_exit_code(1)
        .assert_stdout_contains("error[unexpected-verdict] p/submissions/wrong_answer/both");

    let requirements = "wrong_answer:\n  permitted: [AC, WA, RTE]\n\
        '*/{both,other}':\n  secret/e*:\n    permitted: [AC]\n  \
        secret/last:\n    required: [RTE]\n";
    directory.write_file("p/submissions/submissions.yaml", requirements);
    directory.run_grader("verify p").assert_exit_code(0);
    directory.write_file(
        "p/submissions/submissions.yaml",
        requirements.replace("[RTE]", "[AC]"),
    );
    directory
        .run_grader("verify p")
        .assert_exit_code(1)
        .assert_stdout_contains("secret/last");

    directory.write_file("p/submissions/submissions.yaml", requirements);
    directory.write_file("p/data/invalid_input/2.in", "secret\n");
    directory
        .run_grader("verify p")
        .assert_exit_code(1)
        .assert_stdout_contains("2.in");
    // With a Checktestdata validator, which the grader cannot run, `2.in` is no longer an error.
    directory.write_file("p/input_validators/v.ctd", "EOF\n");
    directory
        .run_grader("verify p")
        .assert_exit_code(0)
        .assert_stdout_contains("Checktestdata");
}

#[test]
fn domjudge_time_limit_and_expected_results_tags_apply() {
    let directory = create_package("", &["secret/hard"]);
    directory.write_file(
        "p/domjudge-problem.ini",
        "\u{feff}timelimit = '2.5'\r\ncolor = \"#fff\"\r\n",
    );
    directory.write_script("p/submissions/accepted/cat", "cat");
    let tag_comment = "# @EXPECTED_RESULTS@: WRONG-ANSWER, TIMELIMIT\n";
    directory.write_script("p/submissions/other/tagged", tag_comment);
    let report = directory
        .run_grader("verify p --format json")
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(report["problems"][0]["timing"]["time_limit_ms"], 2500.0);
    directory.write_script("p/submissions/other/tagged", &format!("{tag_comment}cat"));
    directory
        .run_grader("verify p")
        .assert_exit_code(1)
        .assert_stdout_contains("error[unexpected-verdict] p/submissions/other/tagged");
    directory.write_file("p/.timelimit", "3\n");
    directory
        .run_grader("run -p p echo")
        .assert_error_contains(&[".timelimit says 3 s", "2.5 s"]);
}

#[test]
fn letter_case_bom_crlf_and_unrelated_files_are_tolerated() {
    let directory = TestDirectory::new();
    let metadata =
        "\u{feff}problem_format_version: 2025-09\r\ntype: scoring\r\nlimits:\r\n# none\r\n";
    directory.write_file("p/Problem.YAML", metadata);
    directory.write_file("p/Data/Secret/Test_Group.yaml", "\u{feff}max_score: 10\r\n");
    directory
        .write_file("p/Data/Secret/1.IN", "\u{feff}one\r\n")
        .write_file("p/Data/Secret/1.ANS", "one\r\n");
    directory.write_test("p/Data/Secret/2", "hard\r\n", "hard\r\n");
    for file_name in [
        ".DS_Store",
        "._1.IN",
        "2.in~",
        "2.desc",
        "gen.py",
        "__MACOSX/3.in",
        "1 copy.in",
    ] {
        directory.write_file(&format!("p/Data/Secret/{file_name}"), "unrelated");
    }
    let report = directory
        .write_script("echo", "sed s/hard/wrong/")
        .grade_submission("-p p echo");
    assert_eq!(
        collect_test_field(&report, "name"),
        ["secret/1", "secret/2"]
    );
    assert_eq!(format_result(&report), "WA 5/10");
}

#[test]
fn unsupported_or_invalid_package_is_rejected() {
    let scoring_metadata = &format!("{CURRENT_METADATA}type: scoring");
    let group_file = "data/secret/g/test_group.yaml";
    let legacy_file = "data/secret/testdata.yaml";
    for (metadata, file, contents, expected_error) in [
        ("type: submit-answer", "x", "", "submit-answer"),
        (
            "type: scoring\ngrading: {objective: min}",
            "x",
            "",
            "objective: min",
        ),
        (
            "validator_flags: float_tolerence 1",
            "x",
            "",
            "did you mean `float_tolerance`",
        ),
        (
            "name: a\nvalidaton: custom",
            "x",
            "",
            "problem.yaml:2: unknown key `validaton`",
        ),
        (
            "problem_format_version: 2031-01",
            "x",
            "",
            "unknown value `2031-01`",
        ),
        ("validation: custom", "x", "", "needs an output validator"),
        ("limits: {memory: lots}", "x", "", "expected a size"),
        ("limits: {code: 0}", "x", "", "of code"),
        ("", "output_validators/v.c", "", "validation is `default`"),
        ("", legacy_file, "grading: custom", "custom graders"),
        ("", legacy_file, "grader_flags: median", "no flag `median`"),
        (
            "",
            "domjudge-problem.ini",
            "special_run=boolfind",
            "special_run",
        ),
        ("", group_file, "", "legacy package"),
        (
            CURRENT_METADATA,
            "static_validator/v.py",
            "",
            "static validators",
        ),
        (
            CURRENT_METADATA,
            group_file,
            "max_score: 5",
            "type: scoring",
        ),
        (scoring_metadata, group_file, "", "needs a maximum score"),
        (
            scoring_metadata,
            group_file,
            "max_score: 101",
            "at most 100",
        ),
        (
            scoring_metadata,
            group_file,
            "max_score: 1\nrequire_pass: secret/z",
            "not an earlier group",
        ),
    ] {
        let directory = create_package(metadata, &["secret/g/1"]);
        directory.write_file(&format!("p/{file}"), contents);
        directory
            .run_grader("run -p p echo")
            .assert_error_contains(&[expected_error]);
    }
}

#[test]
fn yaml_exceeding_size_or_depth_limit_is_rejected() {
    let mut alias_expansion = "credits:\n  a0: &a0 [x, x]\n".to_owned();
    for level in 1..30 {
        alias_expansion += &format!("  a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    let nested_flow = format!("credits: {}", "[".repeat(100_000));
    let nested_block = format!("credits:\n{}x", "- ".repeat(100_000));
    for metadata in [alias_expansion, nested_flow, nested_block] {
        let output = create_package(&metadata, &["secret/1"]).run_grader("run -p p echo");
        output.assert_error_contains(&["problem.yaml:", "too large or too deep", "32 levels"]);
    }
    let oversized_package = create_package(&"#\n".repeat(5 << 20), &["secret/1"]);
    oversized_package
        .run_grader("run -p p echo")
        .assert_error_contains(&["limit of 8 MiB"]);
}
