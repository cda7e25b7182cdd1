//! Tests of `grader verify`. Each check is tested on a problem with a single defect.

mod programs;

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::support::{CommandOutput, TestDirectory, join_verdicts};

/// A `problem.toml` with three tests. The answer to each is its board size minus 1.
const SETTINGS: &str = "solver = 'builtin:p3956'
generator = 'builtin:p3956'
validator = 'builtin:p3956'
invalid_inputs = { empty = '' }
[[groups]]
name = 'small'
points = 40
bounds = { m = [1, 2] }
tests = { one = 'board 0', two = 'board 01/.1' }
[[groups]]
name = 'large'
points = 60
bounds = { m = [1, 3] }
tests = { three = 'board 010/..0/..0' }
";
/// The settings of an opt-in group whose one test is generated on demand, not stored.
const OPT_IN_GROUP: &str = "[[groups]]\nname = 'extra'\nopt_in = true\nstored = false\n\
    tests = { four = 'board 0100/...1/...1/...1' }";
/// A shell script that passes every test of [`SETTINGS`] and [`OPT_IN_GROUP`].
pub const CORRECT_SCRIPT: &str = "read m n; echo $((m - 1))";

/// Creates a problem that passes `verify --strict`: the generated tests of [`SETTINGS`], the
/// solution `accepted/right.sh`, and `wrong_answer/zero.sh`, which passes only `small/one`.
pub fn create_small_problem() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_file("problem.toml", SETTINGS);
    directory.write_script("solutions/accepted/right.sh", CORRECT_SCRIPT);
    directory.write_script("solutions/wrong_answer/zero.sh", "echo 0");
    run_regen(&directory);
    directory
}

/// Runs `regen` and asserts exit code 0.
fn run_regen(directory: &TestDirectory) -> &TestDirectory {
    directory.run_grader("regen").assert_exit_code(0);
    directory
}

/// Replaces the first `from` with `to` in `problem.toml`. Panics if `from` is absent.
fn replace_setting<'a>(directory: &'a TestDirectory, from: &str, to: &str) -> &'a TestDirectory {
    let settings = directory.read_file("problem.toml");
    assert!(settings.contains(from), "{from}");
    directory.write_file("problem.toml", settings.replacen(from, to, 1))
}

/// Appends the TOML text `table` to `problem.toml`.
fn append_settings<'a>(directory: &'a TestDirectory, table: &str) -> &'a TestDirectory {
    directory.write_file(
        "problem.toml",
        format!("{}{table}\n", directory.read_file("problem.toml")),
    )
}

/// Appends a `[solutions]` table for `solution`, containing `keys`, to `problem.toml`.
fn add_expectation<'a>(
    directory: &'a TestDirectory,
    solution: &str,
    keys: &str,
) -> &'a TestDirectory {
    append_settings(directory, &format!("[solutions.'{solution}']\n{keys}"))
}

fn remove_file<'a>(directory: &'a TestDirectory, name: &str) -> &'a TestDirectory {
    fs::remove_file(directory.get_path(name)).unwrap();
    directory
}

/// Returns a correct C solution that uses `cpu_ms` of CPU time on the board of size `board_size`.
fn create_slow_source(board_size: u32, cpu_ms: u32) -> String {
    format!(
        "#include <stdio.h>
        #include <time.h>
        int main(void) {{
            int m;
            scanf(\"%d\", &m);
            while (m == {board_size} && clock() < {cpu_ms} * (CLOCKS_PER_SEC / 1000))
                for (volatile int i = 0; i < 100000; i++) {{}}
            printf(\"%d\\n\", m - 1);
        }}"
    )
}

/// Returns the findings for the first problem in the JSON report of `verify`.
fn parse_findings(output: &CommandOutput) -> Vec<Value> {
    serde_json::from_value(output.parse_json()["problems"][0]["findings"].take()).unwrap()
}

/// Returns the names of the checks that have a finding for the first problem.
fn parse_check_names(output: &CommandOutput) -> BTreeSet<String> {
    let names = parse_findings(output)
        .into_iter()
        .map(|finding| finding["check"].as_str().unwrap().into());
    names.collect()
}

/// The expected check name, the expected exit code, the expected suffix of the reported path, and
/// the function that adds the defect to a valid problem.
type DefectCase = (
    &'static str,
    i32,
    &'static str,
    fn(&TestDirectory) -> &TestDirectory,
);

#[rustfmt::skip]
const DEFECT_CASES: &[DefectCase] = &[
    ("broken-problem", 2, ".", |dir| replace_setting(dir, "points", "pionts")),
    ("generator-failed", 1, "one.in", |dir| replace_setting(dir, "board 0'", "no-such-family'")),
    ("solver-failed", 1, "one.ans", |dir| replace_setting(dir, "solver = 'builtin:p3956'", "solver = 'x'").write_script("x", "exit 1")),
    ("unrepeatable-solver", 1, "one.ans", |dir| replace_setting(dir, "solver = 'builtin:p3956'", "solver = 'x'").write_script("x", "date +%s")),
    ("unrepeatable-generator", 1, "one.in", |dir| replace_setting(dir, "'board 0'", "'x'").write_script("generators/x", "date +%s")),
    ("missing-file", 1, "two.in", |dir| remove_file(dir, "tests/small/two.in")),
    ("missing-file", 1, "two.ans", |dir| remove_file(dir, "tests/small/two.ans")),
    ("stale-file", 1, "two.in", |dir| replace_setting(dir, "01/.1", "10/.0")),
    ("stale-file", 1, "one.ans", |dir| dir.write_file("tests/small/one.ans", "0\n\n")),
    ("stale-file", 1, "one.in", |dir| replace_setting(dir, "one = 'board 0', ", "")),
    ("stale-file", 1, "one.in", |dir| remove_file(dir, "tests.lock")),
    ("invalid-input", 1, "own.in", |dir| dir.write_test("tests/small/own", "1 1\n1 1 7\n", "0\n")),
    ("invalid-input", 1, "own.in", |dir| dir.write_test("tests/small/own", "3 1\n1 1 0\n", "2\n")),
    ("bad-input-accepted", 1, "problem.toml", |dir| replace_setting(dir, "empty = ''", r#"fine = "1 1\n1 1 0\n""#)),
    ("bad-input-accepted", 1, "fine.in", |dir| dir.write_file("invalid_inputs/fine.in", "1 1\n1 1 0\n")),
    ("bound-not-reached", 1, "problem.toml", |dir| replace_setting(dir, "[1, 3]", "[1, 4]")),
    ("bound-not-reached", 1, "problem.toml", |dir| replace_setting(dir, "[1, 3]", "[0, 3]")),
    ("duplicate-test", 1, "own.in", |dir| dir.write_test("tests/small/own", "1 1\n1 1 0\n", "0\n")),
    ("duplicate-test", 0, "own.in", |dir| dir.write_test("tests/large/own", "1 1\n1 1 0\n", "0\n")),
    ("orphaned-file", 1, "lone.ans", |dir| dir.write_file("tests/small/lone.ans", "0\n")),
    ("orphaned-file", 1, "own.in", |dir| dir.write_test("tests/elsewhere/own", "1 1\n1 1 1\n", "0\n")),
    ("untidy-file", 1, "one.in", |dir| dir.write_file("tests/small/one.in", "1 1\r\n1 1 0\r\n")),
    ("untidy-file", 0, "own.ans", |dir| dir.write_test("tests/small/own", "1 1\n1 1 1\n", "0 \n")),
    ("untidy-file", 0, "own.ans", |dir| dir.write_test("tests/small/own", "1 1\n1 1 1\n", "0")),
    ("no-validator", 0, "problem.toml", |dir| replace_setting(dir, "validator = 'builtin:p3956'", "")),
    ("no-accepted-solution", 0, "problem.toml", |dir| remove_file(dir, "solutions/accepted/right.sh")),
    ("no-expectation", 1, "loose.sh", |dir| dir.write_script("solutions/loose.sh", CORRECT_SCRIPT)),
    ("unexpected-verdict", 1, "bad.sh", |dir| dir.write_script("solutions/accepted/bad.sh", "echo 0")),
    ("unexpected-verdict", 1, "good.sh", |dir| dir.write_script("solutions/wrong_answer/good.sh", CORRECT_SCRIPT)),
    ("unexpected-verdict", 1, "bad.c", |dir| dir.write_file("solutions/rejected/bad.c", "not C")),
    ("unexpected-score", 1, "zero.sh", |dir| add_expectation(dir, "wrong_answer/zero.sh", "score = 40")),
    ("time-margin", 0, "slow.c", |dir| {
        append_settings(dir, "[margins]\naccepted = 100").write_file("solutions/accepted/slow.c", create_slow_source(3, 100))
    }),
    ("time-margin", 0, "slow.c", |dir| {
        append_settings(replace_setting(dir, "solver", "time_limit = '150ms'\nsolver"), "[margins]\ntoo_slow = 100")
            .write_file("solutions/time_limit_exceeded/slow.c", create_slow_source(3, 400))
    }),
    ("unchecked", 0, "a.unknown", |dir| {
        remove_file(dir, "problem.toml").write_file("problem.yaml", "validation: default").write_file(".timelimit", "1")
            .write_test("data/secret/1", "1 1\n", "0\n").write_script("input_validators/any.sh", "exit 42")
            .write_script("submissions/accepted/right.sh", CORRECT_SCRIPT).write_file("submissions/accepted/a.unknown", "?")
    }),
    ("cannot-judge", 2, "a.unknown", |dir| dir.write_file("solutions/accepted/a.unknown", "?")),
];

#[test]
fn valid_problem_has_no_findings() {
    let output = create_small_problem().run_grader("verify --strict");
    output
        .assert_exit_code(0)
        .assert_stdout_contains("0 errors, 0 warnings");
    output
        .assert_stdout_contains("The time limit is 1 s; any limit of at least ")
        .assert_stdout_contains(" × 2 = ");
}

#[test]
fn each_defect_triggers_only_its_check() {
    for (index, &(check, expected_code, expected_file, inject_defect)) in
        DEFECT_CASES.iter().enumerate()
    {
        let output = inject_defect(&create_small_problem()).run_grader("verify --format json");
        assert_eq!(
            parse_check_names(&output),
            [check.into()].into(),
            "row {index}: {output}"
        );
        assert_eq!(
            output.exit_code,
            Some(expected_code),
            "row {index}: {output}"
        );
        let reported_file = parse_findings(&output)[0]["file"].take();
        assert!(
            reported_file.as_str().unwrap().ends_with(expected_file),
            "row {index}: {output}"
        );
    }
}

#[test]
fn every_check_is_tested_and_documented() {
    let junit = create_small_problem()
        .run_grader("verify --format junit")
        .stdout;
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let is_check = |case: &roxmltree::Node| {
        case.attribute("classname")
            .is_some_and(|class| class.ends_with(".checks"))
    };
    let check_cases: Vec<_> = junit.descendants().filter(is_check).collect();
    assert!(check_cases.len() > 10);
    for name in check_cases
        .iter()
        .map(|case| case.attribute("name").unwrap())
    {
        let is_tested = DEFECT_CASES.iter().any(|defect_case| defect_case.0 == name);
        assert!(is_tested, "{name}");
        assert!(
            include_str!("../../docs/verify.md").contains(&format!("| `{name}` |")),
            "{name}"
        );
    }
}

#[test]
fn all_findings_are_reported_in_one_run() {
    let directory = create_small_problem();
    replace_setting(
        remove_file(&directory, "tests/small/two.ans"),
        "[1, 3]",
        "[1, 4]",
    );
    directory.write_test("tests/small/own", "1 1\n1 1 1\n", "0\n \n");
    directory.write_script("solutions/accepted/bad.sh", "echo 0");
    let output = directory.run_grader("verify");
    for text in [
        "error[missing-file] ",
        "error[bound-not-reached] ",
        "expected AC, got WA on large/three",
        "own.ans:2: a line ends in a space",
        "help: run `grader regen`",
    ] {
        output.assert_exit_code(1).assert_stdout_contains(text);
    }
    assert!(output.stdout.ends_with("3 errors, 1 warning\n"), "{output}");
}

#[test]
fn strict_fails_on_a_warning() {
    let directory = create_small_problem();
    remove_file(&directory, "solutions/accepted/right.sh");
    directory.run_grader("verify").assert_exit_code(0);
    directory
        .run_grader("verify --strict")
        .assert_exit_code(1)
        .assert_stdout_contains("0 errors, 1 warning");
}

#[test]
fn expectations_support_alternatives_groups_and_scores() {
    // The verdicts of `mixed.sh` on the three tests are AC, RE and WA.
    for (keys, expected_error) in [
        ("verdict = 'WA or RE'", None),
        (
            "verdict = 'TLE or MLE'",
            Some("expected TLE or MLE, got RE on small/two"),
        ),
        ("groups = { small = 'RE', large = 'WA' }", None),
        (
            "groups = { large = 'AC' }",
            Some("expected AC on large, got WA"),
        ),
        ("score = 20", None),
        ("score = [10, 30]", None),
        (
            "score = [21, 100]",
            Some("expected 21 to 100 points, got 20"),
        ),
    ] {
        let directory = create_small_problem();
        directory.write_script("solutions/mixed.sh", "read m n; echo 0; [ $m != 2 ]");
        let output = add_expectation(&directory, "mixed.sh", keys).run_grader("verify");
        output
            .assert_exit_code(expected_error.is_some().into())
            .assert_stdout_contains(expected_error.unwrap_or("0 errors"));
    }
}

#[test]
fn remaining_tests_are_skipped_once_expectation_is_decided() {
    let directory = create_small_problem();
    let verify_zero_solution = |flags: &str| {
        let output = directory.run_grader(&format!("verify -j1 --format json {flags}"));
        output.assert_exit_code(0).parse_json()["problems"][0]["solutions"][1].take()
    };
    assert_eq!(join_verdicts(&verify_zero_solution("")), "AC WA SKIP");
    assert_eq!(
        verify_zero_solution("--matrix")["caught_by"],
        json!(["small/two", "large/three"])
    );
    add_expectation(&directory, "wrong_answer/zero.sh", "score = 20");
    assert_eq!(join_verdicts(&verify_zero_solution("")), "AC WA WA");
}

#[test]
fn accepted_solution_may_expect_tle_on_opt_in_group() {
    let directory = create_small_problem();
    run_regen(append_settings(&directory, OPT_IN_GROUP));
    directory.write_file("solutions/accepted/slow.c", create_slow_source(4, 20_000));
    add_expectation(&directory, "accepted/slow.c", "groups = { extra = 'TLE' }");
    let output = directory.run_grader("verify --strict --time-limit 200ms");
    output
        .assert_exit_code(0)
        .assert_stdout_contains("TLE on extra")
        .assert_stdout_contains(" ÷ 1.5 = ");
    output.assert_stdout_contains("quickest TLE: accepted/slow.c on extra/four, stopped");
}

#[test]
fn unstored_tests_are_generated_on_demand_and_checked_against_lock_file() {
    let directory = create_small_problem();
    run_regen(append_settings(&directory, OPT_IN_GROUP));
    assert!(!directory.get_path("tests/extra/four.in").exists());
    let run_with_cache = |arguments| {
        CommandOutput::from_command(
            directory
                .build_command(arguments)
                .env("GRADER_CACHE_DIR", directory.get_path(".cache")),
            b"",
        )
    };
    let run_arguments = "run -g extra solutions/accepted/right.sh";
    run_with_cache(run_arguments)
        .assert_exit_code(0)
        .assert_stdout_contains("1/1 passed");

    let entries = fs::read_dir(directory.get_path(".cache/entries")).unwrap();
    let mut entries = entries.map(|entry| entry.unwrap().path());
    let answer_path = entries
        .find(|path| fs::read(path).unwrap() == b"3\n")
        .unwrap();
    fs::remove_file(&answer_path).unwrap();
    fs::write(&answer_path, "7\n").unwrap();
    run_with_cache(run_arguments).assert_exit_code(0);
    assert_eq!(fs::read(&answer_path).unwrap(), b"3\n");
    run_with_cache("verify").assert_exit_code(0);

    replace_setting(&directory, "0100/...1/...1/...1", "1011/...0/...0/...0");
    run_with_cache("verify")
        .assert_exit_code(1)
        .assert_stdout_contains("four.in: tests.lock has another hash");
    fs::remove_dir_all(directory.get_path(".cache")).unwrap();
    run_with_cache(run_arguments)
        .assert_error_contains(&["differs from what tests.lock records", "grader regen"]);
}

#[test]
fn invalid_problem_does_not_stop_verification_of_others() {
    let directory = TestDirectory::new();
    directory.write_file("problems/a/problem.toml", "time_limit = ");
    directory.write_file("problems/b/problem.toml", SETTINGS);
    directory.write_script("problems/b/solutions/accepted/right.sh", CORRECT_SCRIPT);
    directory.run_grader("regen -p b").assert_exit_code(0);
    let output = directory.run_grader("verify");
    output
        .assert_exit_code(2)
        .assert_stdout_contains("error[broken-problem] problems/a");
    output
        .assert_stdout_contains("✓  accepted/right.sh")
        .assert_stdout_contains("1 error, 0 warnings");
    directory.run_grader("verify b").assert_exit_code(0);
    directory.write_script("problems/a/solutions/a.sh", CORRECT_SCRIPT);
    directory
        .run_grader("verify -o problems/a/solutions/a.sh")
        .assert_error_contains(&["would overwrite"]);
}

#[test]
fn matrix_shows_detections_and_collapses_tests_that_detect_nothing() {
    let directory = create_small_problem();
    directory.write_script(
        "solutions/run_time_error/last.sh",
        &format!("{CORRECT_SCRIPT}; [ $m != 3 ]"),
    );
    let output = directory.run_grader("verify --matrix");
    output
        .assert_exit_code(0)
        .assert_stdout_contains("last.sh     1 test  large/three\n")
        .assert_stdout_contains("2 tests\n");
    output.assert_stdout_contains("small/two    ·W\n  large/three  RW\n");
    output
        .assert_stdout_contains("1 more test, catching nothing")
        .assert_output_excludes("small/one    ·");
    directory
        .run_grader("verify --matrix -v")
        .assert_stdout_contains("small/one    ··\n");
}

#[test]
fn repeated_findings_of_one_check_are_truncated() {
    let directory = create_small_problem();
    for index in 0..2000 {
        directory.write_file(&format!("tests/small/{index}.ans"), "");
    }
    let output = directory.run_grader("verify");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("and 1990 more; -v shows all")
        .assert_stdout_contains("2000 errors");
    assert!(output.stdout.lines().count() < 30, "{output}");
    assert_eq!(
        directory
            .run_grader("verify -v")
            .stdout
            .matches("[orphaned-file]")
            .count(),
        2000
    );
    assert_eq!(
        parse_findings(&directory.run_grader("verify --format json")).len(),
        2000
    );
}

#[test]
fn report_never_overwrites_problem_files() {
    let directory = create_small_problem();
    directory.write_file("invalid_inputs/bad.in", "?");
    for file in [
        "problem.toml",
        "tests.lock",
        "tests/small/one.ans",
        "solutions/accepted/right.sh",
        "invalid_inputs/bad.in",
    ] {
        let original_contents = directory.read_file(file);
        directory
            .run_grader(&format!("verify -o {file}"))
            .assert_error_contains(&["would overwrite"]);
        assert_eq!(directory.read_file(file), original_contents);
    }
    directory
        .run_grader("verify -o absent/report")
        .assert_error_contains(&["a directory that exists"]);
    directory
        .write_file("report", "old")
        .run_grader("verify -o report")
        .assert_exit_code(0);
    assert!(directory.read_file("report").contains("0 errors"));
}
