//! Tests of `verify` on problem programs that are never run, and on solutions that block without
//! using CPU time.

use std::fs;

use super::{CORRECT_SCRIPT, create_small_problem, replace_setting};

#[test]
fn checker_or_interactor_compile_error_is_reported_without_solutions() {
    for program_key in ["checker", "interactor"] {
        let directory = create_small_problem();
        fs::remove_dir_all(directory.get_path("solutions")).unwrap();
        replace_setting(
            &directory,
            "solver",
            &format!("{program_key} = 'broken.c'\nsolver"),
        );
        let output = directory
            .write_file("broken.c", "not C")
            .run_grader("verify");
        output
            .assert_exit_code(2)
            .assert_stdout_contains("broken.c does not compile");
    }
}

#[test]
fn solver_that_writes_no_answers_must_compile() {
    let directory = create_small_problem();
    fs::remove_dir_all(directory.get_path("solutions")).unwrap();
    let program_settings = "interactor = 'interactor.sh'\nsolver = 'broken.c'";
    replace_setting(&directory, "solver = 'builtin:p3956'", program_settings);
    directory
        .write_script("interactor.sh", "")
        .write_file("broken.c", "not C");
    let output = directory.run_grader("verify");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("error[solver-failed]");
}

#[test]
fn unused_generator_must_compile_unless_it_is_library() {
    let directory = create_small_problem();
    directory
        .write_file("generators/words.dat", "data")
        .write_file("generators/common.c", "int get_zero(void) { return 0; }")
        .write_file(
            "generators/unused.c",
            "#include \"common.c\"\nint main(void) {}",
        );
    directory.run_grader("verify").assert_exit_code(0);
    let output = directory
        .write_file("generators/broken.c", "not C")
        .run_grader("verify");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("error[generator-failed]");
    output
        .assert_stdout_contains("broken.c does not compile")
        .assert_stdout_contains("1 error,");
}

#[test]
fn blocked_solution_gives_no_upper_bound_on_time_limit() {
    let directory = create_small_problem();
    let blocking_script = format!("{CORRECT_SCRIPT}; [ $m != 3 ] || sleep 50");
    directory.write_script(
        "solutions/time_limit_exceeded/blocking.sh",
        &blocking_script,
    );
    let output = directory.run_grader("verify --strict");
    output
        .assert_exit_code(0)
        .assert_stdout_contains("any limit of at least ")
        .assert_output_excludes(" ÷ ");
}
