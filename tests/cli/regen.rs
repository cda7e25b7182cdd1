//! Tests of which files `grader regen` adds, updates, removes and preserves.

mod interruption;
mod staleness;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::support::TestDirectory;

const PROGRAM_SETTINGS: &str =
    "solver = 'builtin:p3956'\ngenerator = 'builtin:p3956'\nvalidator = 'builtin:p3956'";
/// The recipes of the tests `a` and `b`.
const RECIPES: &str = "a = 'board 00/.0'\nb = 'random m=5 n=9 seed=1'";

/// The input that the recipe `board 0` generates. Its answer is 0.
const ONE_CELL_INPUT: &str = "1 1\n1 1 0\n";

/// Writes a `problem.toml` with the built-in p3956 programs and one group, `g`, with `recipes`.
fn write_recipes(directory: &TestDirectory, recipes: &str) {
    let group = "[[groups]]\nname = 'g'\nbounds = { m = [1, 5] }\n[groups.tests]";
    directory.write_file(
        "problem.toml",
        format!("{PROGRAM_SETTINGS}\n{group}\n{recipes}\n"),
    );
}

/// Creates a problem from [`RECIPES`] and runs `regen`, which writes four test files and
/// `tests.lock`.
fn create_generated_problem() -> TestDirectory {
    let directory = TestDirectory::new();
    write_recipes(&directory, RECIPES);
    directory
        .run_grader("regen")
        .assert_exit_code(0)
        .assert_stdout_contains("added tests/g/a.in")
        .assert_stdout_contains("2 tests, 5 files changed");
    directory
}

/// Returns every path under `directory` with its contents, which are `None` for a directory.
fn snapshot_files(directory: &TestDirectory) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = walkdir::WalkDir::new(directory.get_path(""))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    paths
        .map(|path| (path.clone(), fs::read(path).ok()))
        .collect()
}

/// Asserts that `regen --check` fails with `expected_check_text` and writes nothing, that `regen`
/// then prints `expected_regen_text`, and that `regen --check` passes afterwards.
#[track_caller]
fn assert_check_then_regen(
    directory: &TestDirectory,
    expected_check_text: &str,
    expected_regen_text: &str,
) {
    let original_files = snapshot_files(directory);
    directory
        .run_grader("regen --check")
        .assert_exit_code(1)
        .assert_stdout_contains(expected_check_text);
    assert_eq!(snapshot_files(directory), original_files);
    directory
        .run_grader("regen")
        .assert_exit_code(0)
        .assert_stdout_contains(expected_regen_text);
    directory
        .run_grader("regen --check")
        .assert_exit_code(0)
        .assert_stdout_contains("all up to date");
}

#[test]
fn bundled_problem_regenerates_identical_files() {
    let directory = TestDirectory::new();
    directory.copy_from_repository("problems/p3956", "copy");
    let committed_files = snapshot_files(&directory);
    directory
        .run_grader("regen -p copy --check")
        .assert_exit_code(0);
    fs::remove_dir_all(directory.get_path("copy/tests")).unwrap();
    fs::remove_file(directory.get_path("copy/tests.lock")).unwrap();
    directory.run_grader("regen -p copy").assert_exit_code(0);
    assert!(snapshot_files(&directory) == committed_files);
}

#[test]
fn test_files_are_added_updated_and_removed_with_recipes() {
    let directory = create_generated_problem();
    write_recipes(&directory, &format!("{RECIPES}\nc = 'board 0'"));
    assert_check_then_regen(&directory, "missing tests/g/c.in", "added tests/g/c.ans");
    assert_eq!(directory.read_file("tests/g/c.in"), ONE_CELL_INPUT);
    write_recipes(&directory, &format!("{RECIPES}\nc = 'board 01/.1'"));
    assert_check_then_regen(&directory, "differs tests/g/c.in", "updated tests/g/c.ans");
    assert_eq!(directory.read_file("tests/g/c.ans"), "1\n");
    write_recipes(&directory, RECIPES);
    assert_check_then_regen(&directory, "stale tests/g/c.in", "removed tests/g/c.ans");
    assert!(!directory.get_path("tests/g/c.in").exists());
}

#[test]
fn corrupt_test_file_is_restored() {
    let directory = create_generated_problem();
    let original_files = snapshot_files(&directory);
    for (name, corrupt_contents, expected_check_text) in [
        ("tests/g/a.ans", "77\n", "on disk     1 │ 77"),
        ("tests/g/a.ans", "0\r\n", "only in whitespace"),
        ("tests/g/b.in", "", "differs tests/g/b.in"),
    ] {
        assert_check_then_regen(
            directory.write_file(name, corrupt_contents),
            expected_check_text,
            &format!("updated {name}"),
        );
        assert_eq!(snapshot_files(&directory), original_files);
    }
}

#[test]
fn manually_added_input_gets_answer_file() {
    let directory = create_generated_problem();
    assert_check_then_regen(
        directory.write_file("tests/g/manual.in", ONE_CELL_INPUT),
        "missing tests/g/manual.ans",
        "3 tests",
    );
    assert_eq!(directory.read_file("tests/g/manual.ans"), "0\n");
    fs::remove_file(directory.get_path("tests/g/manual.in")).unwrap();
    assert_check_then_regen(
        &directory,
        "stale tests/g/manual.ans",
        "removed tests/g/manual.ans",
    );
}

#[test]
fn files_not_generated_by_regen_are_never_deleted() {
    let directory = create_generated_problem();
    directory
        .write_test("tests/g/manual", ONE_CELL_INPUT, "0\n")
        .write_file("tests/g/notes.txt", "");
    directory.write_file("tests/other/1.in", ONE_CELL_INPUT);
    assert!(
        directory
            .run_grader("regen")
            .assert_exit_code(0)
            .stderr
            .contains("other/1.in is in no group")
    );
    // An edited input no longer matches its hash in `tests.lock`, so it counts as manually added.
    directory.write_file("tests/g/b.in", ONE_CELL_INPUT);
    fs::remove_file(directory.get_path("tests/g/manual.in")).unwrap();
    write_recipes(&directory, "a = 'board 00/.0'");
    directory
        .run_grader("regen")
        .assert_exit_code(0)
        .assert_output_excludes("removed");
    for name in ["g/manual.ans", "g/notes.txt", "g/b.in", "other/1.in"] {
        assert!(directory.get_path("tests").join(name).exists(), "{name}");
    }
}

#[test]
fn failed_regen_leaves_suite_unchanged() {
    let no_files: &[(&str, &str)] = &[];
    for (recipe, files, expected_error) in [
        ("z = 'nonsense'", no_files, "test g/z"),
        ("z = 'full m=6'", no_files, "the input is invalid: line 1"),
        ("z = { input = '1 1' }", no_files, "the input is invalid"),
        ("z = {}", no_files, "cannot read"),
        (
            "z = 'board 1'",
            &[("z.in", ONE_CELL_INPUT)],
            "differs from its recipe",
        ),
        (
            "z = 'board 1'",
            &[("z.ans/inside", "")],
            "not a regular file",
        ),
        (
            "",
            &[("z.in", ONE_CELL_INPUT), ("z.ans", "5\n")],
            "the solver disagrees",
        ),
    ] {
        let directory = create_generated_problem();
        write_recipes(&directory, &format!("a = 'board 1'\n{recipe}"));
        for (name, text) in files {
            directory.write_file(&format!("tests/g/{name}"), text);
        }
        let original_files = snapshot_files(&directory);
        directory
            .run_grader("regen")
            .assert_error_contains(&[expected_error]);
        assert_eq!(snapshot_files(&directory), original_files, "{recipe}");
    }
}

#[test]
fn shell_operator_in_recipe_is_rejected_unless_quoted() {
    let directory = TestDirectory::new();
    directory.write_script("generators/first", "echo \"$@\"");
    let run_regen = |recipe: &str| {
        let settings = "solver = 'generators/first'\n[[groups]]\nname = 'g'\n[groups.tests]";
        directory.write_file("problem.toml", format!("{settings}\na = \"{recipe}\""));
        directory.run_grader("regen")
    };
    for operator in ["|", ">", "&&", ";"] {
        let expected_error = format!("shell operator `{operator}`");
        run_regen(&format!("first 1 {operator} second"))
            .assert_error_contains(&["problem.toml:5", &expected_error]);
    }
    run_regen("first 1 '|' 2").assert_exit_code(0);
    assert_eq!(directory.read_file("tests/g/a.in"), "1 | 2\n");
}

#[test]
fn invalid_lock_file_is_rejected() {
    let directory = create_generated_problem();
    for (lock, expected_error) in [
        ("<<<<<<< HEAD\n", "tests.lock:1"),
        ("", "missing key `version`"),
        ("version = 3", "upgrade the grader"),
        ("version = 1\n[files]\n'../x' = '0'", "outside the problem"),
    ] {
        directory
            .write_file("tests.lock", lock)
            .run_grader("regen")
            .assert_error_contains(&[expected_error, "help:"]);
    }
}
