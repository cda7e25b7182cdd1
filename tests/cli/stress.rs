//! Tests of `grader stress` and `grader run --shrink`.

mod generators;

use std::process::Stdio;

use crate::support::{TestDirectory, send_sigint, wait_until};

/// The reference solution: reads a count and a line of numbers, and prints their sum.
const SUM_SCRIPT: &str = "read n; read line; s=0; for x in $line; do s=$((s + x)); done; echo $s";

/// A solution that is wrong only if some number is at least 700.
const WRONG_SUM_SCRIPT: &str = "read n; read line; s=0
for x in $line; do [ $x -ge 700 ] && x=0; s=$((s + x)); done; echo $s";

/// A generator that prints 40 pseudorandom numbers from 1 to 1000, seeded by its first argument.
const GENERATOR_SCRIPT: &str = r#"s=$1; line=; i=0
while [ $i -lt 40 ]; do
    s=$(((s * 1103515245 + 12345) % 2147483648)); line="$line $((s / 65536 % 1000 + 1))"; i=$((i + 1))
done
echo 40; echo $line"#;

/// A validator that requires a correct count and at least three numbers, each at least 5.
const VALIDATOR_SCRIPT: &str = r#"read n; read line; set -- $line
[ "$n" -ge 3 ] && [ "$n" -eq $# ] || exit 1
for x; do [ $x -ge 5 ] || exit 1; done"#;

/// The flags with which `stress` runs without a problem.
const STANDALONE_FLAGS: &str = "--generator gen.sh --reference sum.sh --seed 1";

/// Creates a directory with the four scripts above as `sum.sh`, `capped.sh` (the wrong solution),
/// `gen.sh` and `strict.sh` (the validator).
fn create_sum_programs() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_script("sum.sh", SUM_SCRIPT)
        .write_script("capped.sh", WRONG_SUM_SCRIPT)
        .write_script("gen.sh", GENERATOR_SCRIPT)
        .write_script("strict.sh", VALIDATOR_SCRIPT);
    directory
}

/// Copies the bundled problem to `p`, and its solution `solution` to `sol.c`.
fn copy_p3956_with_solution(solution: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .copy_from_repository("problems/p3956", "p")
        .copy_from_repository(&format!("problems/p3956/solutions/{solution}"), "sol.c");
    directory
}

fn parse_sorted_numbers(line: &str) -> Vec<u32> {
    let mut numbers: Vec<_> = line
        .split(' ')
        .map(|token| token.parse().unwrap())
        .collect();
    numbers.sort();
    numbers
}

#[test]
fn counterexample_is_shrunk_drawn_and_saved() {
    let directory = copy_p3956_with_solution("wrong_answer/zero_means_unreachable.c");
    let output = directory.run_grader("stress -p p sol.c --seed 1");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("seed 1")
        .assert_stdout_contains("picture");
    output
        .assert_stdout_contains("expected 1 │ 0")
        .assert_stdout_contains("found    1 │ -1");
    let board = directory.read_file("counterexample-1.txt");
    assert!(board.lines().count() <= 4, "{board}");
    directory
        .run_grader("stress -p p sol.c --seed 1")
        .assert_exit_code(1);
    assert_eq!(directory.read_file("counterexample-2.txt"), board);
}

#[test]
fn correct_solution_passes_and_no_file_is_saved() {
    let directory = copy_p3956_with_solution("accepted/spfa.c");
    let output = directory.run_grader("stress -p p sol.c --for 5s");
    output
        .assert_exit_code(0)
        .assert_stdout_contains("No failure");
    assert!(!directory.get_path("counterexample-1.txt").exists());
}

#[test]
fn crash_that_requires_large_input_is_found() {
    let directory = copy_p3956_with_solution("accepted/spfa.c");
    directory.copy_from_repository(
        "problems/p3956/solutions/run_time_error/board_too_small.cpp",
        "small.cpp",
    );
    let output = directory.run_grader("stress -p p small.cpp --seed 1 --for 60s --save b.txt");
    output.assert_exit_code(1).assert_stdout_contains("RE");
    assert!(directory.read_file("b.txt").starts_with("100 "));
}

#[test]
fn shrinking_without_problem_updates_counts_and_minimizes_values() {
    let directory = create_sum_programs();
    let output = directory.run_grader(&format!("stress capped.sh {STANDALONE_FLAGS}"));
    assert!(
        output.assert_exit_code(1).stderr.contains("no validator"),
        "{output}"
    );
    assert_eq!(directory.read_file("counterexample-1.txt"), "1\n700\n");
}

#[test]
fn shrunk_input_satisfies_validator() {
    let directory = create_sum_programs();
    let arguments =
        format!("stress capped.sh {STANDALONE_FLAGS} --validator strict.sh --save b.txt");
    directory
        .run_grader(&arguments)
        .assert_exit_code(1)
        .assert_output_excludes("no validator");
    let input = directory.read_file("b.txt");
    let numbers = input.strip_prefix("3\n").unwrap().trim_end();
    assert_eq!(parse_sorted_numbers(numbers), [5, 5, 700]);
}

#[test]
fn graph_shrinking_removes_edges_and_renumbers_nodes() {
    let directory = create_sum_programs();
    // The node count equals the edge count, so it is ambiguous which of them is the line count.
    let cycle_generator = "echo 30 30; for i in $(seq 30); do echo $i $((i % 30 + 1)); done";
    directory
        .write_script("gen.sh", cycle_generator)
        .write_script("sum.sh", "echo 0");
    directory.write_script("last.sh", "read n m; grep -c \"^$n \"; true");
    let arguments = format!("stress last.sh {STANDALONE_FLAGS} --save b.txt");
    directory.run_grader(&arguments).assert_exit_code(1);
    assert_eq!(directory.read_file("b.txt"), "2 1\n2 1\n");
}

#[test]
fn shrinking_preserves_verdict() {
    let directory = create_sum_programs();
    directory.write_script(
        "crashes.sh",
        "read n; [ $n -lt 10 ] && echo wrong && exit; exit 3",
    );
    let output = directory.run_grader(&format!(
        "stress crashes.sh {STANDALONE_FLAGS} --save b.txt"
    ));
    output.assert_exit_code(1).assert_stdout_contains("RE");
    assert!(directory.read_file("b.txt").starts_with("10\n"));
}

#[test]
fn added_counterexample_is_valid_test_that_submission_fails() {
    let directory = copy_p3956_with_solution("wrong_answer/right_and_down.c");
    let arguments = "stress -p p sol.c --seed 2 --add";
    directory
        .run_grader(arguments)
        .assert_exit_code(1)
        .assert_stdout_contains("Added");
    directory
        .run_grader(arguments)
        .assert_exit_code(1)
        .assert_stdout_contains("already contains this input");
    let report = directory.grade_submission("-p p sol.c -t 'stress-*'");
    assert_eq!(crate::support::join_verdicts(&report), "WA");
    directory
        .run_grader("regen -p p --check")
        .assert_exit_code(0);
}

#[test]
fn scaffolded_problem_is_stressed_with_its_programs() {
    let directory = TestDirectory::new();
    directory
        .write_file("grader.toml", "")
        .run_grader("new s")
        .assert_exit_code(0);
    let wrong_solutions = directory
        .get_path("problems/s/solutions/wrong_answer")
        .read_dir();
    let solution_path = wrong_solutions.unwrap().next().unwrap().unwrap().path();
    let arguments = format!(
        "stress -p s {} --seed 1 --for 60s -g large --add",
        solution_path.display()
    );
    directory
        .run_grader(&arguments)
        .assert_exit_code(1)
        .assert_stdout_contains("Added");
    let input = directory.read_file("counterexample-1.txt");
    assert!(input.split_whitespace().count() <= 5, "{input}");
    directory.run_grader("verify s").assert_exit_code(0);
}

#[test]
fn run_shrinks_its_first_failing_test() {
    let directory = copy_p3956_with_solution("wrong_answer/zero_means_unreachable.c");
    let output = directory.run_grader("run -p p sol.c --shrink --format json");
    assert_eq!(
        output.assert_exit_code(1).parse_json()["submissions"][0]["verdict"],
        "WA"
    );
    assert!(directory.read_file("counterexample-1.txt").lines().count() <= 4);
}

#[test]
fn sigint_keeps_smallest_counterexample_found() {
    let directory = create_sum_programs();
    directory.write_script("slow.sh", &format!("sleep 0.3\n{WRONG_SUM_SCRIPT}"));
    let mut command =
        directory.build_command(&format!("stress slow.sh {STANDALONE_FLAGS} --save b.txt"));
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    wait_until("a file is saved", || directory.get_path("b.txt").exists());
    send_sigint(&child);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("stopped early"));
    let input = directory.read_file("b.txt");
    let (count, numbers) = input.trim_end().split_once('\n').unwrap();
    let numbers = parse_sorted_numbers(numbers);
    assert_eq!(count, numbers.len().to_string());
    assert!(numbers.last() >= Some(&700));
}

#[test]
fn search_with_no_judged_input_is_error() {
    let directory = create_sum_programs();
    directory.write_script("fails.sh", "echo broken >&2; exit 1");
    for flags in [
        "--generator fails.sh --reference sum.sh",
        "--generator gen.sh --reference fails.sh",
        "--generator gen.sh --reference sum.sh --validator fails.sh",
    ] {
        let output = directory.run_grader(&format!("stress sum.sh --for 2s {flags}"));
        output.assert_error_contains(&["no input could be judged", "broken"]);
    }
    directory.write_test("t/1", "1\n1\n", "1\n");
    let output = directory.run_grader("stress -p t sum.sh");
    output.assert_error_contains(&["--reference"]);
}

#[test]
fn counterexample_never_overwrites_program() {
    let directory = create_sum_programs();
    let output = directory.run_grader(&format!(
        "stress capped.sh {STANDALONE_FLAGS} --save sum.sh"
    ));
    output.assert_error_contains(&["sum.sh"]);
    assert!(directory.read_file("sum.sh").contains(SUM_SCRIPT));
}
