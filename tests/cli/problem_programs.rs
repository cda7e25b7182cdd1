//! Tests of a problem's generators, validator and solver, and of the problem that `grader new`
//! creates.

use std::fs;

use crate::support::TestDirectory;

const SETTINGS: &str = "solver = 'solutions/accepted/double'
validator = 'validate'
[[groups]]
name = 'main'
bounds = { n = [1, 2] }
tests = { a = 'echo 1', b = 'echo 2' }
";

/// Creates a problem with a generator, a validator, and a solver that doubles its input.
fn create_doubling_problem() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_file("problem.toml", SETTINGS)
        .write_script("generators/echo.sh", "echo $1");
    directory.write_script("validate", "read n rest; [ $2 = main ] && echo n=$n");
    directory.write_script("solutions/accepted/double", "read n rest; echo $((n * 2))");
    directory
}

#[test]
fn new_creates_a_valid_problem_and_never_overwrites_one() {
    let directory = TestDirectory::new();
    directory
        .run_grader("new first")
        .assert_exit_code(0)
        .assert_stdout_contains("Created first");
    directory
        .run_grader("verify first --strict")
        .assert_exit_code(0);
    directory
        .run_grader("regen -p first --check")
        .assert_exit_code(0);
    directory
        .run_grader("new first")
        .assert_error_contains(&["exists already"]);
    directory
        .write_file("grader.toml", "")
        .run_grader("new second")
        .assert_exit_code(0);
    directory
        .run_grader("run -p second problems/second/solutions/wrong_answer/overflows.cpp")
        .assert_exit_code(1)
        .assert_stdout_contains("40/100");
}

#[test]
fn regen_runs_generator_validator_and_solver() {
    let directory = create_doubling_problem();
    directory.run_grader("regen").assert_exit_code(0);
    assert_eq!(
        directory.read_file("tests/main/b.in") + &directory.read_file("tests/main/b.ans"),
        "2\n4\n"
    );
    directory.run_grader("verify --strict").assert_exit_code(0);
    directory.write_file("problem.toml", SETTINGS.replace("echo 2", "echo 3"));
    directory
        .run_grader("regen")
        .assert_error_contains(&["main/b", "n is 3, not from 1 to 2"]);
    directory.write_file("problem.toml", SETTINGS.replace("echo 2", "ehco 2"));
    directory
        .run_grader("regen")
        .assert_error_contains(&["problem.toml:6", "did you mean `echo`"]);
}

#[test]
fn regen_reruns_only_changed_steps() {
    let directory = create_doubling_problem();
    // The generator prints a timestamp, so running it again changes the input.
    directory
        .write_script("generators/echo.sh", "echo $1 $(date +%N)")
        .run_grader("regen")
        .assert_exit_code(0);
    let initial_inputs =
        ["a", "b"].map(|name| directory.read_file(&format!("tests/main/{name}.in")));
    directory.write_file("problem.toml", SETTINGS.replace("echo 2", "echo 2 again"));
    directory.write_script("solutions/accepted/double", "read n rest; echo $((n * 3))");
    directory.run_grader("regen").assert_exit_code(0);
    assert_eq!(directory.read_file("tests/main/a.in"), initial_inputs[0]);
    assert_ne!(directory.read_file("tests/main/b.in"), initial_inputs[1]);
    assert_eq!(directory.read_file("tests/main/a.ans"), "3\n");
    directory
        .write_file("tests/main/a.ans", "4\n")
        .run_grader("regen --check")
        .assert_exit_code(1)
        .assert_stdout_contains("a.ans");
    directory.run_grader("regen").assert_exit_code(0);
    assert_eq!(directory.read_file("tests/main/a.ans"), "3\n");
}

#[test]
fn verify_reports_duplicate_tests_and_unreported_bounds() {
    for (program, body, expected_finding) in [
        ("generators/echo.sh", "echo 1", "duplicate-test"),
        ("validate", "true", "no validator reports it"),
    ] {
        let directory = create_doubling_problem();
        directory
            .write_script(program, body)
            .run_grader("regen")
            .assert_exit_code(0);
        directory
            .run_grader("verify")
            .assert_exit_code(1)
            .assert_stdout_contains(expected_finding);
    }
}

#[test]
fn failed_regen_leaves_existing_tests_unchanged() {
    for program in [
        "generators/echo.sh",
        "validate",
        "solutions/accepted/double",
    ] {
        let directory = create_doubling_problem();
        directory.run_grader("regen").assert_exit_code(0);
        let body = "read n; [ \"$n\" = 2 -o \"$1\" = 2 ] && echo stuck >&2 && exit 1; echo 1";
        directory
            .write_script(program, body)
            .run_grader("regen")
            .assert_error_contains(&["main/b", "stuck"]);
        assert_eq!(directory.read_file("tests/main/a.ans"), "2\n");
    }
}

#[test]
fn solver_flag_writes_answers_in_a_plain_directory() {
    let directory = TestDirectory::new();
    directory
        .write_file("t/1.in", "1\n")
        .write_file("t/2.in", "2\n")
        .write_file("t/2.out", "5\n");
    directory.write_script("double", "read n; echo $((n * 2))");
    directory
        .run_grader("regen -p t")
        .assert_error_contains(&["--solver"]);
    directory
        .run_grader("regen -p t --solver double --check")
        .assert_exit_code(1);
    assert_eq!(directory.read_file("t/2.out"), "5\n");
    directory
        .run_grader("regen -p t --solver double")
        .assert_exit_code(0);
    assert_eq!(
        directory.read_file("t/1.ans") + &directory.read_file("t/2.out"),
        "2\n4\n"
    );
    assert_eq!(fs::read_dir(directory.get_path("t")).unwrap().count(), 4);
}

#[test]
fn problem_program_must_exist_inside_the_problem_directory() {
    let directory = TestDirectory::new();
    directory
        .write_script("outside", "true")
        .write_test("p/1", "", "");
    directory
        .write_file("p/problem.toml", "checker = '../outside'")
        .run_grader("run -p p outside")
        .assert_error_contains(&["problem.toml:1", "outside the problem"]);
    directory
        .write_file("p/problem.toml", "solver = 'absent.cpp'")
        .run_grader("regen -p p")
        .assert_error_contains(&["no such file"]);
}

#[test]
#[ignore = "needs Python"]
fn python_generator_imports_sibling_modules() {
    let directory = create_doubling_problem();
    fs::remove_file(directory.get_path("generators/echo.sh")).unwrap();
    directory.write_file(
        "generators/echo.py",
        "import sys, lib\nlib.say(sys.argv[1])",
    );
    directory
        .write_file("generators/lib.py", "say = print")
        .run_grader("regen")
        .assert_exit_code(0);
    assert_eq!(directory.read_file("tests/main/b.in"), "2\n");
}
