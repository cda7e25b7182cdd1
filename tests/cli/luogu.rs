//! Tests of loading and exporting packages of the Luogu online judge.

use crate::support::{TestDirectory, collect_test_field, get_repository_path, join_verdicts};

/// Creates the package `p` with the tests `a1`, `a2` and `a10`, and `cat.sh`, which fails only
/// `a2`.
fn create_three_test_package() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_script("cat.sh", "cat");
    directory
        .write_test("p/a1", "1", "1")
        .write_test("p/a2", "2", "0")
        .write_test("p/a10", "3", "3");
    directory
}

#[test]
fn config_sets_scores_subtasks_and_limits() {
    let directory = create_three_test_package();
    let config = "\u{feff}a1.in:\r\n  score: 10\r\n  subtaskId: 2\r\n  timeLimit: 400\r\n\
        a2.ans:\r\n  score: 233\r\n  subtaskId: 2\r\n\
        a10.in:\r\n  score: 7\r\n  isPretest: true\r\n";
    directory
        .write_file("p/config.yml", format!("{config}# grader: subtask 2 sum\n"))
        .write_test("p/hack", "", "");
    let report = directory.grade_submission("-p p cat.sh");
    assert_eq!(collect_test_field(&report, "name"), ["a10", "a1", "a2"]);
    assert_eq!([&report["score"], &report["max_score"]], [17.0, 250.0]);
    directory.write_script("slow.sh", "read n; while [ $n = 1 ]; do :; done; echo $n");
    let report = directory.grade_submission("-p p slow.sh");
    assert_eq!(join_verdicts(&report), "AC TLE WA");
    assert!(
        collect_test_field(&report, "message")[1].contains("400 ms"),
        "{report}"
    );
    directory.write_file("p/config.yml", format!("{config}# grader: subtask 2 min\n"));
    assert_eq!(directory.grade_submission("-p p cat.sh")["score"], 7.0);
}

/// Creates the package `p` with one test for each `(score, subtask_id)` and with `comments` at the
/// start of `config.yml`, and `cat.sh`, which fails only the last test.
fn create_subtask_package(tests: &[(u32, u32)], comments: &str) -> TestDirectory {
    let (directory, mut config) = (TestDirectory::new(), comments.to_owned());
    for (number, (score, subtask_id)) in (1..).zip(tests) {
        let answer = if number == tests.len() { "0" } else { "1" };
        directory.write_test(&format!("p/{number}"), "1", answer);
        config += &format!("\n{number}.in: {{score: {score}, subtaskId: {subtask_id}}}");
    }
    directory
        .write_file("p/config.yml", config)
        .write_script("cat.sh", "cat");
    directory
}

#[test]
fn subtask_aggregation_is_inferred_from_total_of_100() {
    let mixed_tests = [(10, 1), (10, 1), (80, 2), (80, 2)];
    for (tests, comments, score, max_score) in [
        ([(30, 1), (30, 1), (70, 2), (70, 2)], "", 30.0, 100.0),
        ([(15, 1), (15, 1), (35, 2), (35, 2)], "", 65.0, 100.0),
        ([(100, 0); 4], "", 0.0, 100.0),
        ([(10, 0); 4], "", 30.0, 40.0),
        ([(10, 1), (10, 2), (10, 3), (10, 4)], "", 30.0, 40.0),
        (mixed_tests, "# grader: subtask 1 sum", 20.0, 100.0),
        (mixed_tests, "# grader: subtask 2 min", 20.0, 100.0),
    ] {
        let report = create_subtask_package(&tests, comments).grade_submission("-p p cat.sh");
        assert_eq!(
            [&report["score"], &report["max_score"]],
            [score, max_score],
            "{tests:?}"
        );
    }
}

#[test]
fn ambiguous_aggregation_error_suggests_config_comment() {
    let tests = [(10, 1), (20, 2), (20, 2)];
    let output = create_subtask_package(&tests, "").run_grader("run -p p cat.sh");
    output.assert_error_contains(&[
        "config.yml",
        "50 by sum and 30 by minimum",
        "# grader: subtask 2 min",
    ]);
    output.assert_output_excludes("subtask 1");
    let output =
        create_subtask_package(&tests, "# grader: subtask 3 min").run_grader("run -p p cat.sh");
    output.assert_error_contains(&["no test has `subtaskId: 3`"]);
}

#[test]
fn invalid_config_is_rejected() {
    for (config, expected_error) in [
        ("a1.in:\n  timelimit: 5", "did you mean `timeLimit`?"),
        ("a1.in:\n  score: -5", "number of points"),
        ("a1.in:\n  memoryLimit: 0", "a size must be"),
        ("a7.in:\n  score: 5", "no test `a7`"),
    ] {
        let directory = create_three_test_package();
        directory.write_file("p/config.yml", config);
        directory
            .run_grader("run -p p cat.sh")
            .assert_error_contains(&["config.yml", expected_error]);
    }
}

#[test]
fn checker_points_are_fraction_of_test_score() {
    let directory = create_three_test_package();
    let checker = "#include <cstdio>\nint main() { fputs(\"points 0.5 half\", stderr); return 7; }";
    let report = directory
        .write_file("p/checker.cpp", checker)
        .grade_submission("-p p cat.sh");
    assert_eq!(join_verdicts(&report), "PC PC PC");
    assert_eq!(report["score"], 50.0);
}

#[test]
fn interactive_lib_is_linked_or_if_empty_makes_checker_an_interactor() {
    let directory = create_three_test_package();
    let library = "#include <cstdio>\nint f(int);\n\
        int main() { int n; scanf(\"%d\", &n); printf(\"%d\", f(n)); }";
    directory
        .write_file("p/interactive_lib.cpp", library)
        .write_file("f.cpp", "int f(int n) { return n; }");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p f.cpp")),
        "AC WA AC"
    );
    let interactor = "#include <cstdio>\n\
        int main() { int n = 0; puts(\"9\"); fflush(stdout); scanf(\"%d\", &n);\n\
        fputs(n == 9 ? \"ok \" : \"wrong answer \", stderr); return n != 9; }";
    directory
        .write_file("p/interactive_lib.cpp", "\r\n")
        .write_file("p/checker.cpp", interactor);
    directory.write_script("once.sh", "read n; echo $n");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p once.sh")),
        "AC AC AC"
    );
}

#[test]
fn p3956_round_trip_through_luogu_and_hydro_preserves_results() {
    let directory = TestDirectory::new();
    directory.copy_from_repository(
        "problems/p3956/solutions/wrong_answer/red_start.c",
        "wrong.c",
    );
    let problem_path = get_repository_path("problems/p3956").display().to_string();
    let original_report = directory.grade_submission(&format!("-p '{problem_path}' wrong.c"));
    assert_eq!(original_report["verdict"], "WA");
    for format in ["luogu", "hydro"] {
        directory
            .run_grader(&format!("export -p '{problem_path}' --to {format}"))
            .assert_exit_code(0);
        let exported_report = directory.grade_submission(&format!("-p p3956-{format}.zip wrong.c"));
        assert_eq!(
            join_verdicts(&exported_report),
            join_verdicts(&original_report)
        );
        for field in ["verdict", "score", "max_score"] {
            assert_eq!(
                exported_report[field], original_report[field],
                "{field} from {format}"
            );
        }
    }
}

#[test]
fn export_uses_integer_points_and_numeric_test_names_and_rejects_file_io() {
    let directory = create_three_test_package();
    directory
        .run_grader("export -p p --to luogu -o out")
        .assert_exit_code(0);
    let config = directory.read_file("out/config.yml");
    assert!(config.starts_with("# grader: scale 3\n"), "{config}");
    assert_eq!(config.matches("  score: 100\n").count(), 3);
    assert_eq!(directory.read_file("out/3.out"), "3");
    directory.write_file(
        "p/problem.toml",
        "input_file = 'a.in'\nstandard_streams = false",
    );
    directory
        .run_grader("export -p p --to luogu")
        .assert_error_contains(&["cannot express", "named files"]);
}
