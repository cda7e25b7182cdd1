//! Tests of how `run`, `show`, `export` and `contest` detect a stale suite: one that `regen` would
//! change.

use std::fs;

use crate::support::{CommandOutput, TestDirectory};

const SETTINGS: &str = "solver = 'solver.c'
validator = 'validator.sh'
[[groups]]
name = 'g'
bounds = { n = [1, 9] }
tests = { a = 'gen 1', b = 'gen 2', c = { input = '3' } }
";
const SOLVER_SOURCE: &str = "#include <stdio.h>
#include \"lib/factor.h\"
int main(void) { int n; scanf(\"%d\", &n); printf(\"%d\\n\", FACTOR * n); }
";
const RUN_ARGUMENTS: &str = "run -p p solutions/double.sh";

/// Creates the problem `p`, whose answers are twice its inputs, and a correct submission. Runs
/// `regen` with the cache `warm`.
fn create_problem(settings: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_file("p/problem.toml", settings)
        .write_file("p/solver.c", SOLVER_SOURCE)
        .write_file("p/lib/factor.h", "#define FACTOR 2\n")
        .write_script("p/validator.sh", "read n; echo n=$n")
        .write_script("p/generators/gen.sh", "echo $1")
        .write_script("solutions/double.sh", "read n; echo $((2 * n))");
    run_with_cache(&directory, "regen -p p", "warm").assert_exit_code(0);
    directory
}

/// Runs the grader with `.{cache_name}` in `directory` as its cache directory.
fn run_with_cache(directory: &TestDirectory, arguments: &str, cache_name: &str) -> CommandOutput {
    let cache = directory.get_path(&format!(".{cache_name}"));
    CommandOutput::from_command(
        directory
            .build_command(arguments)
            .env("GRADER_CACHE_DIR", cache),
        b"",
    )
}

/// Replaces every `from` with `to` in the file `name`. Panics if `from` is absent.
fn replace_text(directory: &TestDirectory, name: &str, from: &str, to: &str) {
    let text = directory.read_file(name);
    assert!(text.contains(from), "{from}");
    directory.write_file(name, text.replace(from, to));
}

/// Rewrites `p/tests.lock` in version 1 of its format, which has only the file hashes.
fn downgrade_lock(directory: &TestDirectory) {
    let lock = directory.read_file("p/tests.lock");
    let files = lock.split("\n[tests]").next().unwrap();
    directory.write_file("p/tests.lock", files.replace("version = 2", "version = 1"));
}

/// Asserts that stderr reports the suite of `p` as stale and contains `expected_cause`.
#[track_caller]
fn assert_stale(output: &CommandOutput, expected_cause: &str) {
    let is_reported =
        output.stderr.contains("suite of p is stale") && output.stderr.contains(expected_cause);
    assert!(is_reported, "no {expected_cause:?} in\n{output}");
}

/// Edits that make the test `g/b` stale, as `[file, old text, new text, expected cause]`.
#[rustfmt::skip]
const STALE_EDITS: &[[&str; 4]] = &[
    ["p/problem.toml", "gen 2", "gen 4", "b.in differs"],
    ["p/problem.toml", "b = 'gen 2', ", "", "its recipe was removed"],
    ["p/problem.toml", "[1, 9]", "[1, 1]", "the input is invalid"],
    ["p/generators/gen.sh", "$1", "$(($1 + 1))", ".in differs"],
    ["p/solver.c", "FACTOR * n", "n", ".ans differs"],
    ["p/lib/factor.h", "2", "3", ".ans differs"],
    ["p/validator.sh", "echo n=$n", "[ $n != 2 ]", "the input is invalid"],
    ["p/tests/g/b.ans", "4", "5", "b.ans differs"],
];

#[test]
fn stale_suite_is_reported_and_never_exported() {
    for [name, from, to, expected_cause] in STALE_EDITS {
        let directory = create_problem(SETTINGS);
        run_with_cache(&directory, RUN_ARGUMENTS, "warm")
            .assert_exit_code(0)
            .assert_output_excludes("stale");
        replace_text(&directory, name, from, to);
        assert_stale(
            &run_with_cache(&directory, RUN_ARGUMENTS, "warm"),
            expected_cause,
        );
        let show_output = run_with_cache(&directory, "show -p p g/b", "empty");
        assert_stale(show_output.assert_exit_code(0), expected_cause);
        let export_output = run_with_cache(&directory, "export -p p --to luogu -o out.zip", "warm");
        assert_stale(export_output.assert_exit_code(2), expected_cause);
        assert!(!directory.get_path("out.zip").exists());
        downgrade_lock(&directory);
        assert_stale(
            &run_with_cache(&directory, RUN_ARGUMENTS, "empty"),
            expected_cause,
        );
    }
}

#[test]
fn cached_on_demand_test_is_reported_stale_until_regen() {
    let directory = create_problem(&format!("{SETTINGS}stored = false\n"));
    run_with_cache(&directory, RUN_ARGUMENTS, "warm")
        .assert_exit_code(0)
        .assert_output_excludes("stale");
    replace_text(&directory, "p/problem.toml", "gen 2", "gen 4");
    assert_stale(
        &run_with_cache(&directory, RUN_ARGUMENTS, "warm"),
        "b.in differs",
    );
    run_with_cache(&directory, "regen -p p", "warm").assert_exit_code(0);
    run_with_cache(&directory, RUN_ARGUMENTS, "warm")
        .assert_exit_code(0)
        .assert_output_excludes("stale");
}

#[test]
fn changes_that_affect_no_test_leave_the_suite_current() {
    let directory = create_problem(SETTINGS);
    replace_text(
        &directory,
        "p/solver.c",
        "int main",
        "/* A comment. */ int main",
    );
    replace_text(&directory, "p/problem.toml", "gen 2", "gen.sh 2");
    replace_text(&directory, "p/tests/g/a.in", "\n", "\r\n");
    directory.write_test("p/tests/g/added", "5\n", "10\n");
    run_with_cache(&directory, RUN_ARGUMENTS, "empty")
        .assert_exit_code(0)
        .assert_output_excludes("stale");
    run_with_cache(&directory, "export -p p --to luogu", "empty").assert_exit_code(0);
    replace_text(&directory, "p/tests/g/a.in", "\r\n", "\n");
    run_with_cache(&directory, "regen -p p --check", "warm").assert_exit_code(0);
}

#[test]
fn fresh_copy_is_current_without_building_any_program() {
    let directory = create_problem(SETTINGS);
    fs::rename(directory.get_path("p"), directory.get_path("copy")).unwrap();
    directory.write_file("copy/statement.md", "Double it.");
    let output = run_with_cache(&directory, "run -p copy solutions/double.sh", "empty");
    output.assert_exit_code(0).assert_output_excludes("stale");
    let has_executable = |cache_directory: &str| {
        let entries = walkdir::WalkDir::new(directory.get_path(cache_directory)).into_iter();
        let mut contents = entries.filter_map(|entry| fs::read(entry.unwrap().path()).ok());
        contents.any(|bytes| memchr::memmem::find(&bytes, b"\x7fELF").is_some())
    };
    assert!(has_executable(".warm") && !has_executable(".empty"));
}

#[test]
fn version_1_lock_file_is_current_and_regen_upgrades_it() {
    let directory = create_problem(SETTINGS);
    let lock = directory.read_file("p/tests.lock");
    downgrade_lock(&directory);
    run_with_cache(&directory, RUN_ARGUMENTS, "empty")
        .assert_exit_code(0)
        .assert_output_excludes("stale");
    run_with_cache(&directory, "regen -p p --check", "empty").assert_exit_code(0);
    run_with_cache(&directory, "regen -p p", "empty").assert_exit_code(0);
    assert_eq!(directory.read_file("p/tests.lock"), lock);
}

#[test]
fn changed_header_in_include_directory_makes_suite_stale() {
    let directory = create_problem(SETTINGS);
    directory.write_file("grader.toml", "include = ['vendor']");
    fs::create_dir(directory.get_path("vendor")).unwrap();
    fs::rename(
        directory.get_path("p/lib"),
        directory.get_path("vendor/lib"),
    )
    .unwrap();
    run_with_cache(&directory, "regen -p p", "warm").assert_exit_code(0);
    run_with_cache(&directory, RUN_ARGUMENTS, "warm")
        .assert_exit_code(0)
        .assert_output_excludes("stale");
    replace_text(&directory, "vendor/lib/factor.h", "2", "3");
    assert_stale(
        &run_with_cache(&directory, RUN_ARGUMENTS, "warm"),
        ".ans differs",
    );
}

#[test]
fn invalid_manual_or_external_test_is_never_exported() {
    let directory = create_problem(SETTINGS);
    directory.write_test("p/tests/g/added", "10\n", "20\n");
    let export_output = directory.run_grader("export -p p --to luogu");
    export_output.assert_error_contains(&["g/added", "the input is invalid"]);

    directory
        .write_file("icpc/problem.yaml", "validation: default")
        .write_file("icpc/.timelimit", "1")
        .write_test("icpc/data/secret/1", "1\n", "2\n")
        .write_script("icpc/input_validators/reject.sh", "exit 43");
    let export_output = directory.run_grader("export -p icpc --to luogu");
    export_output.assert_error_contains(&["secret/1", "the input is invalid"]);
}

#[test]
fn contest_rejects_stale_suite_but_allows_io_override() {
    let directory = create_problem(SETTINGS);
    directory.write_file("c/grader.toml", "[contest]\nio = 'files'");
    directory.write_file("c/ann.c", crate::contest::create_file_io_source("p", 9));
    let arguments = "contest c -p p --format csv";
    run_with_cache(&directory, arguments, "empty")
        .assert_exit_code(0)
        .assert_stdout_contains("ann,100");
    replace_text(&directory, "p/problem.toml", "gen 2", "gen 4");
    assert_stale(
        run_with_cache(&directory, arguments, "empty").assert_exit_code(2),
        "b.in differs",
    );
}

#[test]
fn changed_language_settings_make_the_suite_stale_only_if_they_change_a_test() {
    let directory = create_problem(SETTINGS);
    let header = "#ifndef FACTOR\n#define FACTOR 2\n#endif\n";
    directory.write_file("p/lib/factor.h", header);
    run_with_cache(&directory, "regen -p p", "warm").assert_exit_code(0);
    for settings in [
        "",
        "flags = '-DOTHER'",
        "compile = 'no-such-compiler {source}'",
    ] {
        directory.write_file("grader.toml", format!("[languages.c]\n{settings}"));
        run_with_cache(&directory, RUN_ARGUMENTS, "warm")
            .assert_exit_code(0)
            .assert_output_excludes("stale");
    }
    directory.write_file("grader.toml", "[languages.c]\nflags = '-DFACTOR=3'");
    assert_stale(
        &run_with_cache(&directory, RUN_ARGUMENTS, "warm"),
        ".ans differs",
    );
}

#[test]
fn changed_document_or_solution_included_by_program_makes_suite_stale() {
    for (name, expected_cause) in [
        ("p/generators/text.md", ".in differs"),
        ("p/solutions/accepted/base.c", ".ans differs"),
    ] {
        let directory = create_problem(SETTINGS);
        let solution = SOLVER_SOURCE.replace("#include \"lib/factor.h\"", "#define FACTOR 2");
        let generator =
            "#include <stdio.h>\nint main(void) { printf(\"%d\\n\",\n#include \"text.md\"\n); }";
        fs::remove_file(directory.get_path("p/generators/gen.sh")).unwrap();
        directory
            .write_file("p/solutions/accepted/base.c", solution)
            .write_file("p/solver.c", "#include \"solutions/accepted/base.c\"\n")
            .write_file("p/generators/text.md", "2\n")
            .write_file("p/generators/gen.c", generator)
            .write_file("p/statement.md", "Double it.");
        run_with_cache(&directory, "regen -p p", "warm").assert_exit_code(0);
        assert!(!directory.read_file("p/tests.lock").contains("statement.md"));
        run_with_cache(&directory, RUN_ARGUMENTS, "warm")
            .assert_exit_code(0)
            .assert_output_excludes("stale");
        replace_text(&directory, name, "2", "3");
        assert_stale(
            &run_with_cache(&directory, RUN_ARGUMENTS, "warm"),
            expected_cause,
        );
    }
}

#[test]
fn lock_file_escapes_quotes_and_newlines_in_file_names() {
    let directory = create_problem(SETTINGS);
    directory
        .write_file("p/a'b\"c.txt", "")
        .write_file("p/d\ne.txt", "");
    run_with_cache(&directory, "regen -p p", "warm").assert_exit_code(0);
    let lock: toml::Table = directory.read_file("p/tests.lock").parse().unwrap();
    assert!(lock["sources"].get("a'b\"c.txt").is_some(), "{lock}");
    run_with_cache(&directory, "regen -p p --check", "warm").assert_exit_code(0);
}

#[test]
fn include_directory_contributes_only_sources_outside_problem() {
    let directory = create_problem(SETTINGS);
    directory.write_file("grader.toml", "include = ['.']");
    directory
        .write_file("shared.h", "")
        .write_test("other/1", "1\n", "2\n");
    run_with_cache(&directory, "regen -p p", "warm").assert_exit_code(0);
    let lock = directory.read_file("p/tests.lock");
    assert_eq!(lock.matches("include:").count(), 1, "{lock}");
    assert!(lock.contains("include:shared.h"), "{lock}");
    run_with_cache(&directory, "regen -p p", "warm").assert_exit_code(0);
    assert_eq!(directory.read_file("p/tests.lock"), lock);
}

#[test]
fn export_skips_unbuildable_validator_unless_tests_are_generated() {
    let directory = create_problem(SETTINGS);
    let validator = "#include \"absent.h\"\n";
    directory
        .write_file("icpc/problem.yaml", "validation: default")
        .write_file("icpc/.timelimit", "1")
        .write_test("icpc/data/secret/1", "1\n", "2\n")
        .write_file("icpc/input_validators/v.hs", "main = return ()")
        .write_file("manual/problem.toml", "validator = 'v.c'")
        .write_file("manual/v.c", validator)
        .write_test("manual/tests/1", "1\n", "2\n");
    for arguments in ["-p icpc --to icpc", "-p manual --to luogu"] {
        let export_output = directory.run_grader(&format!("export {arguments}"));
        assert!(
            export_output
                .assert_exit_code(0)
                .stderr
                .contains("a validator cannot be built"),
            "{export_output}"
        );
    }
    directory.write_file("p/v.c", validator);
    replace_text(&directory, "p/problem.toml", "validator.sh", "v.c");
    directory
        .run_grader("export -p p --to luogu")
        .assert_error_contains(&["absent.h"]);
}
