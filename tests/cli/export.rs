//! Tests of `grader export`, mainly to the ICPC package format.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::support::{CommandOutput, TestDirectory, get_repository_path, join_verdicts};

/// Creates the problem `p`, with `settings` as its `problem.toml` and one test in each of the
/// groups `a` and `b`. Each answer equals its input.
fn create_problem(settings: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_file("p/problem.toml", settings);
    directory.write_test("p/tests/a/1", "1 a\n", "1 a\n");
    directory.write_test("p/tests/b/1", "2 b\n", "2 b\n");
    directory
}

/// Asserts that each of the space-separated `submissions` gets the same verdicts and score on both
/// `problems`. Returns the test verdicts of each submission, such as "AC WA".
#[track_caller]
fn assert_same_results(
    directory: &TestDirectory,
    problems: [&str; 2],
    submissions: &str,
) -> Vec<String> {
    let [original_results, exported_results] = problems.map(|problem| {
        let report = directory
            .run_grader(&format!("run --format json -p {problem} {submissions}"))
            .parse_json();
        let summarize_result = |result: &Value| {
            let totals = ["verdict", "score", "max_score"].map(|key| result[key].clone());
            (join_verdicts(result), totals)
        };
        Vec::from_iter(
            report["submissions"]
                .as_array()
                .unwrap()
                .iter()
                .map(summarize_result),
        )
    });
    assert_eq!(original_results, exported_results);
    exported_results
        .into_iter()
        .map(|(verdicts, _)| verdicts)
        .collect()
}

/// Copies the bundled problem to `p` and exports it as the ICPC package `out/p3956`. Asserts that
/// stderr names the opt-in group `extended`.
fn export_p3956() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.copy_from_repository("problems/p3956", "p");
    let output = directory.run_grader("export --to icpc -p p -o out/p3956");
    assert!(
        output
            .assert_exit_code(0)
            .stderr
            .contains("opt-in groups: extended")
    );
    directory
}

#[test]
fn p3956_round_trip_preserves_verdicts_and_scores() {
    let directory = export_p3956();
    let names = [
        "accepted/dfs.c",
        "wrong_answer/depth_cap.c",
        "wrong_answer/red_start.c",
    ];
    let paths = names.map(|name| format!("p/solutions/{name}")).join(" ");
    let results = assert_same_results(&directory, ["p", "out/p3956"], &paths);
    let has_wrong_answer: Vec<_> = results
        .iter()
        .map(|test_verdicts| test_verdicts.contains("WA"))
        .collect();
    assert_eq!(has_wrong_answer, [false, true, true]);
}

#[test]
fn exported_p3956_validator_rejects_invalid_inputs_and_enforces_group_bounds() {
    let directory = export_p3956();
    fs::remove_dir_all(directory.get_path("out/p3956/submissions")).unwrap();
    let settings = fs::read_to_string(get_repository_path("problems/p3956/problem.toml")).unwrap();
    let settings: toml::Table = settings.parse().unwrap();
    for (name, text) in settings["invalid_inputs"].as_table().unwrap() {
        directory.write_file(
            &format!("out/p3956/data/invalid_input/{name}.in"),
            text.as_str().unwrap(),
        );
    }
    directory.copy_from_repository(
        "problems/p3956/solutions/accepted/dfs.c",
        "out/p3956/submissions/accepted/dfs.c",
    );
    directory
        .run_grader("verify out/p3956")
        .assert_exit_code(0)
        .assert_output_excludes("unchecked");
    directory.write_test("out/p3956/data/secret/1-small/wide", "6 1\n1 1 0\n", "-1\n");
    directory
        .run_grader("verify out/p3956")
        .assert_exit_code(1)
        .assert_stdout_contains("too large");
}

#[test]
#[ignore = "needs verifyproblem, from problemtools, and PyPy"]
fn p3956_passes_verifyproblem() {
    let directory = export_p3956();
    // problemtools runs this solution under PyPy, which can exceed half the limit on a busy host.
    let python_solution = directory.get_path("out/p3956/submissions/accepted/twelve_moves.py");
    std::fs::remove_file(python_solution).unwrap();
    let mut command = Command::new("verifyproblem");
    command.arg(directory.get_path("out/p3956"));
    command.args(["-p", "config", "validators", "data", "submissions"]);
    CommandOutput::from_command(&mut command, b"")
        .assert_exit_code(0)
        .assert_stdout_contains(" 0 errors");
}

#[test]
fn exported_comparisons_preserve_verdicts() {
    for (settings, expected) in [
        ("", "AC WA WA WA WA"),
        ("compare = 'exact'", "WA WA WA WA WA"),
        ("compare = 'tokens'", "AC AC WA WA WA"),
        ("compare = 'tokens-ignore-case'", "AC AC AC WA WA"),
        ("tolerance = 0.1", "AC AC WA AC WA"),
    ] {
        let directory = create_problem(settings);
        directory
            .write_script("trailing", "sed 's/$/ /'; echo")
            .write_script("leading", "sed 's/^/ /'");
        directory
            .write_script("uppercase", "tr a-z A-Z")
            .write_script("near", "sed 's/ /.01 /'");
        directory.write_script("more", "cat; echo; echo more");
        directory
            .run_grader("export --to icpc -p p -o out")
            .assert_exit_code(0);
        let results = assert_same_results(
            &directory,
            ["p", "out"],
            "trailing leading uppercase near more",
        );
        let first_verdicts: Vec<_> = results
            .iter()
            .map(|test_verdicts| &test_verdicts[..2])
            .collect();
        assert_eq!(first_verdicts.join(" "), expected, "{settings}");
    }
}

#[test]
fn exported_groups_preserve_points_and_dependencies() {
    let groups = "[[groups]]\nname = 'b'\npoints = 7\nscoring = 'min'\n\
        [[groups]]\nname = 'a'\npoints = 40\nrequires = ['b']\n";
    let directory = create_problem(groups);
    directory.write_test("p/tests/a/2", "3 c\n", "3 c\n");
    directory
        .write_script("no-b", "tr b x")
        .write_script("no-c", "tr c x");
    directory
        .run_grader("export --to icpc -p p -o out")
        .assert_exit_code(0);
    let results = assert_same_results(&directory, ["p", "out"], "no-b no-c");
    assert_eq!(results, ["WA SKIP SKIP", "AC AC WA"]);

    // Without groups, each test is worth 100/3 points, which is not an integer group score.
    directory.write_file("p/problem.toml", "");
    directory
        .run_grader("export --to icpc -p p -o thirds")
        .assert_exit_code(0);
    assert_eq!(
        assert_same_results(&directory, ["p", "thirds"], "no-c"),
        ["AC WA AC"]
    );
}

#[test]
fn exported_checker_and_validator_get_protocol_adapters() {
    let directory = create_problem(
        "checker = { path = 'check.c', protocol = 'testlib' }\nvalidator = 'valid.c'",
    );
    directory.write_file(
        "p/first.h",
        "#include <stdio.h>\n#define FIRST(path) fgetc(fopen(path, \"r\"))\n",
    );
    let checker =
        "#include \"first.h\"\nint main(int n, char **v) { return FIRST(v[2]) != FIRST(v[3]); }";
    directory.write_file("p/check.c", checker);
    directory.write_file(
        "p/valid.c",
        "#include <stdio.h>\nint main(void) { return getchar() > '2'; }",
    );
    directory.write_script("p/solutions/accepted/one", "head -c1");
    directory.write_script("p/solutions/rejected/any", "echo 1");
    let output = directory.run_grader("export --to icpc -p p -o out");
    assert!(
        output
            .assert_exit_code(0)
            .stderr
            .contains("left out rejected/any"),
        "{output}"
    );
    let submissions = "p/solutions/accepted/one p/solutions/rejected/any";
    assert_eq!(
        assert_same_results(&directory, ["p", "out"], submissions),
        ["AC AC", "AC WA"]
    );
    directory.run_grader("verify out").assert_exit_code(0);
    directory.write_test("out/data/secret/1-a/bad", "3\n", "3\n");
    directory
        .run_grader("verify out")
        .assert_exit_code(1)
        .assert_stdout_contains("bad.in");
}

#[test]
fn features_unsupported_by_icpc_format_are_rejected() {
    let groups = "[[groups]]\nname = 'a'\n[[groups]]\nname = 'b'\n";
    for (settings, expected_error) in [
        ("input_file = 'a.in'", "through files alone"),
        ("compare = 'ncmp'", "`ncmp`"),
        ("time_factors = { java = 2 }", "depend on the language"),
        (
            "checker = { path = 'c.c', protocol = 'cms' }",
            "Cms protocol",
        ),
        (
            "checker = { path = 'c.c', protocol = 'testlib' }",
            "partial scores",
        ),
        (
            &format!("{groups}time_limit = 3"),
            "differ from test to test",
        ),
        (&format!("{groups}requires = ['a']"), "group b needs a"),
    ] {
        let directory = create_problem(settings);
        directory.write_file("p/c.c", "int main(void) { quitp(0.5); }");
        directory
            .run_grader("export --to icpc -p p -o out")
            .assert_error_contains(&["cannot express", expected_error]);
        assert!(!directory.get_path("out").exists());
    }
}

#[test]
fn export_never_overwrites_or_leaves_partial_output() {
    let directory = create_problem("name = 'sum'");
    directory.write_file("out/existing", "original");
    for path in ["out", "out/existing", "p"] {
        directory
            .run_grader(&format!("export --to icpc -p p -o {path}"))
            .assert_error_contains(&["already exists"]);
    }
    assert_eq!(directory.read_file("out/existing"), "original");

    directory
        .run_grader("export --to icpc -p p")
        .assert_exit_code(0)
        .assert_stdout_contains("sum-icpc.zip");
    let zip_file = fs::File::open(directory.get_path("sum-icpc.zip")).unwrap();
    let mut archive = zip::ZipArchive::new(zip_file).unwrap();
    let answer = archive.by_name("data/secret/2-b/1-1.ans").unwrap();
    assert_eq!(std::io::read_to_string(answer).unwrap(), "2 b\n");

    fs::remove_file(directory.get_path("p/tests/b/1.ans")).unwrap();
    directory
        .run_grader("export --to icpc -p p -o out/new")
        .assert_error_contains(&["has no answer"]);
    assert_eq!(fs::read_dir(directory.get_path("out")).unwrap().count(), 1);
}

#[test]
fn hydro_export_rejects_testlib_program_that_prints_no_verdict() {
    for program_key in ["checker", "interactor"] {
        let directory = create_problem(&format!("{program_key} = 'c.cpp'"));
        directory.write_file("p/c.cpp", "// Needs no testlib.h.\nint main() {}");
        let arguments = "export --to hydro -p p -o out";
        directory.run_grader(arguments).assert_error_contains(&[
            program_key,
            "c.cpp",
            "only by exit status",
        ]);
        assert!(!directory.get_path("out").exists());
        directory.write_file("p/c.cpp", "#include \"testlib.h\"\nint main() {}");
        directory
            .write_file("p/testlib.h", "")
            .run_grader(arguments)
            .assert_exit_code(0);
    }
}

#[test]
fn hydro_export_preserves_verdicts_of_checker_that_prints_ok_to_stderr() {
    let directory = create_problem("checker = 'c.sh'");
    directory
        .write_script("cat.sh", "cat")
        .write_script("no-b.sh", "tr b x");
    let checker = "cmp -s $2 $3 || exit 1; echo 'ok equal'";
    let arguments = "export --to hydro -p p -o out";
    directory.write_script("p/c.sh", checker);
    directory
        .run_grader(arguments)
        .assert_error_contains(&["only by exit status"]);
    directory.write_script("p/c.sh", &format!("{checker} >&2"));
    directory.run_grader(arguments).assert_exit_code(0);
    let results = assert_same_results(&directory, ["p", "out"], "cat.sh no-b.sh");
    assert_eq!(results, ["AC AC", "AC WA"]);
}
