//! Tests of contests that are described by a `.cdf` file of the Lemon judge. Lemon calls a problem
//! a "task" and a subtask a "test case".

use serde_json::{Value, json};

use super::{STDIO_SOURCE, create_file_io_source, find_submission};
use crate::support::{TestDirectory, collect_test_field};

/// Values of a task's `taskType`.
mod task_type {
    pub const BATCH: u8 = 0;
    pub const ANSWERS_ONLY: u8 = 1;
    /// A function task: the file that `grader` names is linked with each submission.
    pub const FUNCTION: u8 = 2;
    pub const COMMUNICATION: u8 = 3;
}

/// Values of a task's `comparisonMode`.
mod comparison_mode {
    pub const LINES: u8 = 0;
    pub const TOKENS: u8 = 1;
    pub const EXTERNAL_DIFF: u8 = 2;
    /// Numbers are compared with a tolerance of 10 to the power of `-realPrecision`.
    pub const FLOATS: u8 = 3;
    pub const LEMON_CHECKER: u8 = 4;
    pub const TESTLIB_CHECKER: u8 = 5;
}

/// Returns a `testCases` entry worth `points`, with limits of 700 ms and 64 MiB and the test
/// `c/data/add/addN` for each N in `test_numbers`. `depends_on` lists the 1-based numbers of the
/// subtasks that it depends on.
pub fn create_subtask(points: u32, test_numbers: &[u32], depends_on: &[u32]) -> Value {
    let list_files = |extension| {
        test_numbers
            .iter()
            .map(move |number| format!(r"add\add{number}.{extension}"))
    };
    let dependencies = depends_on
        .iter()
        .map(|number| format!("{number}_lemon_SUbtaskDEPENDENCE_fLAg"));
    json!({"fullScore": points, "timeLimit": 700, "memoryLimit": 64,
        "inputFiles": list_files("in").chain(dependencies).collect::<Vec<_>>(),
        "outputFiles": list_files("ans").collect::<Vec<_>>()})
}

/// Writes `c/round.cdf` with one problem. Its tests are in `c/data/add`, its sources are named
/// `sum`, and they use `x.in` and `x.out`. Its subtasks are worth 10 points (test 1), 30 points
/// (tests 2 and 3) and 60 points (test 1, depending on the 30-point subtask). The fields of the
/// JSON object `overrides` replace those of the problem.
pub fn write_cdf(directory: &TestDirectory, overrides: Value) {
    let subtasks = [
        create_subtask(10, &[1], &[]),
        create_subtask(30, &[2, 3], &[]),
        create_subtask(60, &[1], &[2]),
    ];
    let mut task = json!({
        "problemTitle": "加法", "sourceFileName": "sum", "subFolderCheck": false,
        "inputFileName": "x.in", "outputFileName": "x.out", "testCases": subtasks,
        "taskType": task_type::BATCH, "comparisonMode": comparison_mode::TOKENS,
    });
    task.as_object_mut()
        .unwrap()
        .extend(overrides.as_object().unwrap().clone());
    let contest = json!({"contestTitle": "Round 1", "tasks": [task], "contestants": []});
    directory.write_file("c/round.cdf", format!("\u{feff}{contest}\r\n"));
}

#[test]
fn cdf_sets_title_file_names_limits_subtasks_and_comparison() {
    let directory = TestDirectory::new();
    write_cdf(directory.add_contest_problem("add", 3), json!({}));
    directory.write_file(
        "c/source/all/sum.c",
        create_file_io_source("x", 3).replace("%d\\n", " %d \\n"),
    );
    directory.write_file("c/source/some/sum.c", create_file_io_source("x", 2));
    directory.write_file("c/source/nested/sum/sum.c", create_file_io_source("x", 3));
    assert_eq!(
        directory.run_standings("c"),
        "1,all,100,100 2,some,10,10 3,nested,0,0"
    );
    let report = directory.run_grader("contest c --format json").parse_json();
    assert_eq!(report["contest"], "Round 1");
    assert_eq!(report["problems"][0]["time_limit_ms"], 700.0);
    assert_eq!(
        find_submission(&report, "nested")["message"],
        "sum/sum.c is in the wrong directory; expected sum.c"
    );
    write_cdf(
        &directory,
        json!({"comparisonMode": comparison_mode::LINES, "subFolderCheck": false}),
    );
    assert_eq!(
        directory.run_standings("c"),
        "1,some,10,10 2,all,0,0 2,nested,0,0"
    );
}

#[test]
fn partial_score_limits_score_of_dependent_subtask() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 3)
        .write_file("c/source/ann/sum.c", STDIO_SOURCE);
    directory.write_script(
        "c/data/spj",
        r#"if [ "$(cat "$1")" = 3 ]; then echo $(($4 / 2)); else echo "$4"; fi > "$5""#,
    );
    write_cdf(
        &directory,
        json!({"comparisonMode": comparison_mode::LEMON_CHECKER, "specialJudge": "spj",
            "standardInputCheck": true, "standardOutputCheck": true}),
    );
    // The checker gives test 3 half of its points, which halves the 30-point subtask and the
    // 60-point subtask that depends on it.
    assert_eq!(directory.run_standings("c"), "1,ann,55,55");
}

#[test]
fn function_task_applies_float_tolerance_and_rejects_file_name_collision() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 3)
        .write_file("c/data/sum.h", "double twice(int);\n");
    directory.write_file(
        "c/data/g.cpp",
        "#include <cstdio>\n#include \"sum.h\"\n\
        int main() { int n; scanf(\"%d\", &n); printf(\"%f\", twice(n)); }",
    );
    directory.write_file(
        "c/source/near/sum.cpp",
        "#include \"sum.h\"\ndouble twice(int n) { return 2.005 * n; }",
    );
    directory.write_file(
        "c/source/far/sum.cpp",
        "double twice(int n) { return 2.05 * n; }",
    );
    write_cdf(
        &directory,
        json!({"taskType": task_type::FUNCTION, "grader": "g.cpp",
            "interactor": "sum.h", "interactorName": "sum.h",
            "comparisonMode": comparison_mode::FLOATS, "realPrecision": 2,
            "standardInputCheck": true, "standardOutputCheck": true}),
    );
    assert_eq!(directory.run_standings("c"), "1,near,100,100 2,far,0,0");
    // The problem's source now has the same file name as the submissions.
    directory.write_file("c/data/sum.cpp", directory.read_file("c/data/g.cpp"));
    write_cdf(
        &directory,
        json!({"taskType": task_type::FUNCTION, "grader": "sum.cpp",
            "interactor": "sum.h", "interactorName": "sum.h"}),
    );
    directory
        .run_grader("contest c")
        .assert_error_contains(&["sum.cpp", "rename it"]);
}

#[test]
fn unsupported_or_invalid_cdf_is_rejected() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 3)
        .add_submission("ann", "sum", 3);
    for (overrides, expected_error) in [
        (
            json!({"taskType": task_type::ANSWERS_ONLY}),
            "answers-only task is not supported",
        ),
        (
            json!({"taskType": task_type::COMMUNICATION}),
            "communication task is not supported",
        ),
        (
            json!({"comparisonMode": comparison_mode::EXTERNAL_DIFF}),
            "external diff is not supported",
        ),
        (
            json!({"comparisonMode": comparison_mode::TESTLIB_CHECKER,
                "specialJudge": "../../spj"}),
            "leaves the package",
        ),
        (json!({"taskType": 9}), "taskType 9 is not supported"),
        (json!({"scoreScale": 2}), "unknown field `scoreScale`"),
        (json!({"outputFileName": "../x"}), "outputFileName"),
        (
            json!({"testCases": [create_subtask(1, &[9], &[])]}),
            "add9.in is missing",
        ),
        (
            json!({"testCases": [create_subtask(1, &[1], &[1])]}),
            "not before it",
        ),
        (json!({"testCases": 3}), "line 1"),
    ] {
        write_cdf(&directory, overrides);
        directory
            .run_grader("contest c")
            .assert_error_contains(&["round.cdf", expected_error]);
    }
    directory.write_file("c/round.cdf", r#"{"version": "2.0", "tasks": []}"#);
    directory
        .run_grader("contest c")
        .assert_error_contains(&["version `2.0`"]);
    directory.write_file("c/round.cdf", b"{\n\"contestTitle\": \"\xc0\xee\"}");
    directory
        .run_grader("contest c")
        .assert_error_contains(&["round.cdf:2", "not UTF-8"]);
    directory.write_file("c/round.cdf", b"\x20\x11\x11\x27\0\0");
    directory
        .run_grader("contest c")
        .assert_error_contains(&["old binary form"]);
}

#[test]
fn comparison_modes_match_lemon_verdicts() {
    // Each case is an output, an answer, and the verdict that Lemon gives.
    let line_cases = [
        ("1", "1\n", "WA"),
        ("1\n\n", "1\n", "AC"),
        ("1\n", "1", "AC"),
        ("1\n", "1\n\n", "WA"),
        ("\n1\n", "1\n", "AC"),
        ("1\r2\r\n", "1\n2\n", "AC"),
        ("1 \n", "1\n", "WA"),
        ("1\n\n2\n", "1\n", "WA"),
    ];
    let token_cases = [
        (" 1 \t2 \n\n", "1 2", "AC"),
        ("1\n2\n", "1 2\n", "WA"),
        ("1\n2", "1 2", "AC"),
        ("1\r2\r", "1\n2\n", "AC"),
        ("\n1\n", "1\n", "WA"),
        ("1 2\n", "1\n", "WA"),
    ];
    for (mode, cases) in [
        (comparison_mode::LINES, &line_cases[..]),
        (comparison_mode::TOKENS, &token_cases),
    ] {
        let directory = TestDirectory::new();
        for (index, (output, answer, _)) in cases.iter().enumerate() {
            let input = format!("{}\n", output.as_bytes().escape_ascii());
            directory.write_test(&format!("c/data/add/add{index}"), input, answer);
        }
        directory.write_file(
            "c/grader.toml",
            "[languages.shell]\nextensions = ['sh']\nrun = 'sh {source}'",
        );
        directory.write_file(
            "c/source/ann/sum.sh",
            r#"IFS= read -r text < x.in; printf "$text" > x.out"#,
        );
        let subtasks = (0..cases.len() as u32).map(|index| create_subtask(1, &[index], &[]));
        write_cdf(
            &directory,
            json!({"comparisonMode": mode, "testCases": subtasks.collect::<Vec<_>>()}),
        );
        let report = directory.run_grader("contest c --format json").parse_json();
        let expected: Vec<_> = cases.iter().map(|(.., verdict)| *verdict).collect();
        assert_eq!(
            collect_test_field(find_submission(&report, "ann"), "verdict"),
            expected,
            "mode {mode}"
        );
    }
}

#[test]
fn source_file_name_is_case_insensitive() {
    let directory = TestDirectory::new();
    write_cdf(directory.add_contest_problem("add", 3), json!({}));
    directory.write_file("c/source/ann/Sum.CPP", create_file_io_source("x", 3));
    assert_eq!(directory.run_standings("c"), "1,ann,100,100");
}
