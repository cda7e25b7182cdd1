//! Tests of each checker protocol, of checker sources, and of checker failures.

use serde_json::Value;

use crate::support::{TestDirectory, collect_test_field, join_verdicts};

/// Creates a problem `t` with one test (input `in`, answer `ans`), a submission `sol` that prints
/// `out`, and a checker script `check` whose commands are `body`.
fn create_problem_with_checker(body: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_test("t/1", "in\n", "ans\n")
        .write_script("sol", "echo out");
    directory.write_script("check", body);
    directory
}

/// Grades `sol` with the checker script `body` under `protocol`, and returns the JSON result.
fn grade_with_checker(protocol: &str, body: &str) -> Value {
    create_problem_with_checker(body)
        .grade_submission(&format!("-p t sol --checker check --protocol {protocol}"))
}

#[test]
fn checker_arguments_follow_the_protocol_order() {
    for (protocol, files, expected, accept_command) in [
        ("testlib", "$1 $2 $3", "in out ans", "exit 0"),
        ("icpc", "$1 $2 -", "in ans out", "[ -d $3 ] && exit 42"),
        ("cms", "$1 $2 $3", "in ans out", "echo 1.0"),
        ("lemon", "$1 $2 $3", "in out ans", "echo $4 > $5"),
        ("oj", "$1 $2 $3", "in out ans", "exit 0"),
        ("hustoj", "$1 $2 $3", "in ans out", "exit 0"),
        ("qduoj", "$1 $2", "in out", "exit 0"),
        (
            "syzoj",
            "input user_out answer",
            "in out ans",
            "[ -s code ] && echo 100",
        ),
    ] {
        let body =
            format!("[ \"$(echo $(cat {files}))\" = '{expected}' ] || exit 3\n{accept_command}");
        let result = grade_with_checker(protocol, &body);
        assert_eq!(join_verdicts(&result), "AC", "{protocol}: {result}");
    }
}

#[test]
fn checker_output_maps_to_verdict_and_score() {
    // The one test is worth 100 points.
    for (protocol, body, verdict, score, message) in [
        (
            "testlib",
            "echo wrong answer no >&2; exit 1",
            "WA",
            0.0,
            "wrong answer no",
        ),
        (
            "testlib",
            "echo wrong output format >&2; exit 2",
            "WA",
            0.0,
            "format",
        ),
        (
            "testlib",
            "echo points 0.25 meh >&2; exit 7",
            "PC",
            25.0,
            "meh",
        ),
        ("testlib", "echo points 1.0 >&2; exit 7", "AC", 100.0, ""),
        ("testlib", "echo points 0 >&2; exit 7", "WA", 0.0, ""),
        (
            "testlib",
            "echo 'partially correct (3) x' >&2; exit 3",
            "PC",
            3.0,
            "x",
        ),
        (
            "testlib-points",
            "echo points 12.5 >&2; exit 7",
            "PC",
            12.5,
            "",
        ),
        (
            "icpc",
            "echo why > $3judgemessage.txt; exit 43",
            "WA",
            0.0,
            "why",
        ),
        (
            "icpc",
            "echo 0.5 > $3score_multiplier.txt; exit 42",
            "PC",
            50.0,
            "",
        ),
        ("icpc", "echo 30 > $3score.txt; exit 42", "PC", 30.0, ""),
        (
            "cms",
            "echo 0.4; echo translate:partial >&2",
            "PC",
            40.0,
            "partial",
        ),
        ("cms", "echo 0", "WA", 0.0, ""),
        (
            "lemon",
            "echo 70 > $5; echo nearly > $6",
            "PC",
            70.0,
            "nearly",
        ),
        ("lemon", "echo 900 > $5", "AC", 100.0, ""),
        ("oj", "echo no; exit 9", "WA", 0.0, "no"),
        ("syzoj", "echo 60", "PC", 60.0, ""),
    ] {
        let result = grade_with_checker(protocol, body);
        assert_eq!(
            (join_verdicts(&result).as_str(), &result["score"]),
            (verdict, &score.into()),
            "{body}"
        );
        assert!(
            collect_test_field(&result, "message")[0].contains(message),
            "{result}"
        );
    }
}

#[test]
fn checker_failure_is_a_judge_error() {
    for (protocol, body, message) in [
        (
            "testlib",
            "echo oops >&2; kill -SEGV $$",
            "SIGSEGV (invalid memory access)): oops",
        ),
        (
            "testlib",
            "echo FAIL bad answer >&2; exit 3",
            "FAIL bad answer",
        ),
        ("testlib", "exit 99", "exit status 99"),
        (
            "testlib",
            "echo 'Traceback (most recent call last):' >&2; exit 1",
            "Traceback",
        ),
        ("testlib", "echo points -1 >&2; exit 7", "`-1`"),
        ("testlib", "echo points 5 >&2; exit 7", "above the maximum"),
        ("icpc", "exit 0", "not 42 or 43"),
        ("icpc", "echo 1 > $3score.txt; exit 43", "rejected"),
        (
            "icpc",
            "echo 1 | tee $3score.txt > $3score_multiplier.txt; exit 42",
            "both",
        ),
        ("cms", "echo nan", "`nan`"),
        ("cms", "echo 1; exit 1", "exit status 1"),
        ("lemon", "true", "no score file"),
        ("oj", "kill -ABRT $$", "SIGABRT"),
    ] {
        let output = create_problem_with_checker(body).run_grader(&format!(
            "run -p t sol --checker check --protocol {protocol} --format json"
        ));
        let result = &output.assert_exit_code(2).parse_json()["submissions"][0];
        assert_eq!(result["verdict"], "JE", "{body}");
        assert!(
            collect_test_field(result, "message")[0].contains(message),
            "{result}"
        );
    }
}

#[test]
fn checker_timeout_is_a_judge_error_and_skips_later_tests() {
    let directory = create_problem_with_checker("sleep 30");
    directory.write_file(
        "problem.toml",
        "checker = 'check'\nchecker_time_limit = '300ms'",
    );
    let result = directory.write_test("t/2", "", "").grade_submission("sol");
    assert_eq!(join_verdicts(&result), "JE SKIP");
    assert!(
        collect_test_field(&result, "message")[0].contains("300 ms of wall time"),
        "{result}"
    );
}

#[test]
fn checker_runs_in_the_sandbox() {
    let directory = create_problem_with_checker("");
    let (answer_path, marker_path) = (directory.get_path("t/1.ans"), directory.get_path("marker"));
    let (answer_path, marker_display) = (answer_path.display(), marker_path.display());
    directory.write_script(
        "check",
        &format!("touch {marker_display}; cat {answer_path} && exit 1; exit 0"),
    );
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p t sol --checker check")),
        "AC"
    );
    assert!(!marker_path.exists());

    let control = directory.grade_submission("-p t sol --checker check --no-sandbox");
    assert_eq!(join_verdicts(&control), "WA");
    assert!(marker_path.exists());
}

#[test]
fn failure_report_has_the_output_and_a_rerun_command_with_the_checker() {
    let output = create_problem_with_checker("exit 1").run_grader("run -p t sol --checker check");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("output   out")
        .assert_stdout_contains("--checker check --test 1");
}

#[test]
fn testlib_header_is_found_in_the_checker_or_include_directory() {
    let directory = create_problem_with_checker("");
    directory.write_file(
        "checker/check.cpp",
        "#include <testlib.h>\nint main() { return VERDICT; }",
    );
    let arguments = "run -p t sol --checker checker/check.cpp";
    directory
        .run_grader(arguments)
        .assert_error_contains(&["does not ship", "include = "]);
    directory.write_file("lib/testlib.h", "#define VERDICT 1");
    directory
        .write_file("grader.toml", "include = ['lib']")
        .run_grader(arguments)
        .assert_exit_code(1);
    directory
        .write_file("checker/testlib.h", "#define VERDICT 0")
        .run_grader(arguments)
        .assert_exit_code(0);
}

#[test]
fn standard_testlib_checker_needs_no_source_file() {
    let directory = create_problem_with_checker("");
    directory
        .write_test("t/1", "", "1\n2\n")
        .write_script("sol", "echo 1 2");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p t sol --checker wcmp")),
        "AC"
    );
    directory.write_file("problem.toml", "checker = 'std::lcmp.cpp'");
    assert_eq!(join_verdicts(&directory.grade_submission("sol")), "WA");
}

#[test]
fn checker_may_be_a_directory_of_sources_or_scripts() {
    let directory = create_problem_with_checker("");
    directory.write_file(
        "linked/a.cpp",
        "int verdict();\nint main() { return verdict(); }",
    );
    directory.write_file(
        "linked/b.cpp",
        "#include \"../shared.h\"\nint verdict() { return CODE; }",
    );
    directory.write_file("shared.h", "#define CODE 1");
    directory.write_file("problem.toml", "checker = 'linked'");
    assert_eq!(join_verdicts(&directory.grade_submission("sol")), "WA");
    directory.write_file("scripts/build", "echo 'grep -q out $2' > run\r\n");
    directory.write_file("problem.toml", "checker = 'scripts'");
    assert_eq!(join_verdicts(&directory.grade_submission("sol")), "AC");
}

#[test]
fn multi_pass_checker_reruns_the_solution_up_to_the_pass_limit() {
    // The checker makes each output the next pass's input, until the output reaches the answer.
    // The files in the feedback directory `$3` must persist between passes, and `marker` must not.
    let body = "read n; echo . >> $3seen\n\
        [ $n -lt $(cat $2) ] && echo $n > $3nextpass.in\n\
        [ $(wc -l < $3seen) = $n ] && exit 42; exit 43";
    let directory = create_problem_with_checker(body);
    directory.write_file(
        "problem.toml",
        "passes = 3\nchecker = { path = 'check', protocol = 'icpc' }",
    );
    directory
        .write_test("t/1", "0\n", "3\n")
        .write_test("t/2", "0\n", "4\n");
    let result = directory
        .write_script(
            "sol",
            "[ -e marker ] && exit 1; touch marker; read n; echo $((n + 1))",
        )
        .grade_submission("sol");
    assert_eq!(join_verdicts(&result), "AC JE");
    assert!(collect_test_field(&result, "message")[1].contains("more passes than the 3"));
}
