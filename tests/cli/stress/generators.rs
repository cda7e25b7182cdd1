//! Tests of `stress` with generators that ignore their seed, have few distinct outputs, or hang.

use crate::support::{CommandOutput, TestDirectory};

/// Runs `stress` with `cat` as both submission and reference. The generator is the shell script
/// `generator_body`, called with `arguments`.
fn run_stress(generator_body: &str, arguments: &str, flags: &str) -> CommandOutput {
    let directory = TestDirectory::new();
    directory
        .write_script("gen.sh", generator_body)
        .write_script("cat.sh", "cat");
    directory.run_grader(&format!(
        "stress cat.sh --reference cat.sh --generator \"gen.sh {arguments}\" --seed 1 {flags}"
    ))
}

#[test]
fn generator_that_ignores_seed_is_error() {
    let output = run_stress("echo 0 0", "", "--for 5s");
    output.assert_error_contains(&["ignores its seed", "only 1 different input"]);
    run_stress("echo $1", "2", "--for 5s").assert_error_contains(&["ignores its seed"]);
    run_stress("date +%s", "", "--for 5s").assert_error_contains(&["ignores its seed"]);
}

#[test]
fn small_input_space_passes_when_exhausted() {
    let output = run_stress("echo $(($1 % 3))", "", "--for 5s");
    output
        .assert_exit_code(0)
        .assert_stdout_contains("No failure on 3 inputs");

    let directory = TestDirectory::new();
    let settings = "solver = 'cat.sh'\n[[groups]]\nname = 'g'\ntests = { a = 'gen 2' }";
    directory
        .write_file("problem.toml", settings)
        .write_script("cat.sh", "cat");
    directory.write_script("generators/gen.sh", "[ $1 -le 2 ] && echo $1");
    let output = directory.run_grader("stress cat.sh --for 5s");
    output
        .assert_exit_code(0)
        .assert_stdout_contains("No failure on 2 inputs");
}

#[test]
fn search_with_too_few_inputs_is_error() {
    let output = run_stress("sleep 0.5; echo $1", "", "--for 2s -j1");
    output.assert_error_contains(&["could be judged", "--for"]);
    let failing_generator =
        "[ $(($1 % 4)) -lt 2 ] && echo $(($1 % 4)) && exit; echo broken >&2; exit 1";
    run_stress(failing_generator, "", "--for 5s")
        .assert_error_contains(&["too few for a pass", "broken"]);
}

#[test]
fn generator_is_killed_at_search_deadline() {
    let output = run_stress("sleep 50", "", "--for 1s");
    output.assert_error_contains(&["no input could be judged", "limit of 1 s"]);
}

/// A C generator that takes `n m seed` and prints a simple graph with `n` nodes and `m` edges. It
/// loops forever if `m` exceeds the number of node pairs.
const GRAPH_GENERATOR: &str = r#"#include <stdio.h>
#include <stdlib.h>
volatile int is_used[11][11];
int main(int argc, char **argv) {
    int n = atoi(argv[1]), m = atoi(argv[2]);
    if (n > 10) return 1;
    srand(atoi(argv[3]));
    printf("%d %d\n", n, m);
    while (m > 0) {
        int a = rand() % n + 1, b = rand() % n + 1;
        if (a < b && !is_used[a][b]) is_used[a][b] = 1, m--, printf("%d %d\n", a, b);
    }
}"#;

#[test]
fn search_continues_after_generator_timeout() {
    let directory = TestDirectory::new();
    let settings = "solver = 'right.sh'\n[[groups]]\nname = 'g'\ntests = { a = 'gen 10 20 2' }";
    directory
        .write_file("problem.toml", settings)
        .write_file("generators/gen.c", GRAPH_GENERATOR)
        .write_script("right.sh", "read n m; echo $m")
        .write_script("wrong.sh", "read n m; echo $((m % 20))");
    let output = directory.run_grader("stress wrong.sh --seed 1 --for 60s -j1");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("WA after")
        .assert_stdout_contains(" 20 ");
}

#[test]
fn shell_operator_in_generator_command_is_rejected_unless_quoted() {
    let piped_output = run_stress("echo $*", "{seed} | sort", "--for 5s");
    piped_output.assert_error_contains(&["--generator", "shell operator `|`"]);
    let quoted_output = run_stress("[ \"$1\" = '|' ] && echo $2", "'|'", "--for 5s");
    quoted_output
        .assert_exit_code(0)
        .assert_stdout_contains("No failure");
}
