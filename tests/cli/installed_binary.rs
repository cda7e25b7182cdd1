//! Tests of what the binary provides outside a checkout: the built-in problem, completions, the
//! manual page, schemas and usage hints.

use std::fs;
use std::process::Command;

use crate::docs::extract_code_blocks;
use crate::support::{CommandOutput, TestDirectory, get_repository_path};

#[test]
fn built_in_p3956_is_available_immutable_and_shadowed_by_local_directory() {
    let directory = TestDirectory::new();
    directory.copy_from_repository("problems/p3956/solutions/accepted/spfa.c", "class/ann.c");
    let run_grader = |arguments| {
        CommandOutput::from_command(
            directory
                .build_command(arguments)
                .env("GRADER_CACHE_DIR", directory.get_path("cache")),
            b"",
        )
    };
    run_grader("run -p P3956 class/ann.c")
        .assert_exit_code(0)
        .assert_stdout_contains("p3956 · ")
        .assert_stdout_contains("104/104");
    run_grader("regen -p p3956").assert_error_contains(&["built-in"]);
    run_grader("stress -p p3956 class/ann.c --add").assert_error_contains(&["built in"]);

    // A corrupt answer in the cached copy must not affect the score.
    let entries = fs::read_dir(directory.get_path("cache/entries")).unwrap();
    let mut answers = entries.map(|entry| entry.unwrap().path().join("tests/small/sample-1.ans"));
    fs::write(answers.find(|answer| answer.exists()).unwrap(), "7\n").unwrap();
    run_grader("contest class -p p3956 --format csv")
        .assert_exit_code(0)
        .assert_stdout_contains("1,ann,100,100");

    // A local directory of the same name takes precedence, except with the `builtin:` prefix.
    directory.write_test("p3956/1", "", "");
    run_grader("show -p p3956 small/sample-1").assert_exit_code(2);
    run_grader("show -p builtin:p3956 small/sample-1").assert_exit_code(0);
}

#[test]
fn bash_completes_commands_and_flags() {
    let directory = TestDirectory::new();
    directory.write_file(
        "script",
        &directory
            .run_grader("completions bash")
            .assert_exit_code(0)
            .stdout,
    );
    let completion_script = r#". ./script; COMP_WORDS=(grader contest --rej); COMP_CWORD=2; _grader grader --rej contest; echo "${COMPREPLY[@]}""#;
    let mut bash = Command::new("bash");
    CommandOutput::from_command(
        bash.args(["-c", completion_script])
            .current_dir(directory.get_path("")),
        b"",
    )
    .assert_exit_code(0)
    .assert_stdout_contains("--rejudge");
}

#[test]
fn man_page_lists_subcommands_and_flags() {
    let output = TestDirectory::new().run_grader("man");
    output
        .assert_exit_code(0)
        .assert_stdout_contains(".TH grader 1")
        .assert_stdout_contains(".SH \"GRADER CONTEST\"")
        .assert_stdout_contains(r"\-\-rejudge");
}

#[test]
#[ignore = "needs check-jsonschema"]
fn json_schemas_accept_valid_files_and_reject_invalid_ones() {
    let directory = TestDirectory::new();
    for schema_name in ["grader", "problem", "report"] {
        directory.write_file(
            schema_name,
            &directory
                .run_grader(&format!("schema {schema_name}"))
                .assert_exit_code(0)
                .stdout,
        );
    }
    let matches_schema = |schema: &str, file: &str, text: &str| {
        let mut validator = Command::new("check-jsonschema");
        validator
            .args(["--schemafile", schema, file])
            .current_dir(directory.write_file(file, text).get_path(""));
        CommandOutput::from_command(&mut validator, b"").exit_code == Some(0)
    };
    for (schema, file) in [
        ("grader", "grader.toml"),
        ("problem", "problems/p3956/problem.toml"),
        ("problem", "src/author/scaffold/template/problem.toml"),
    ] {
        assert!(
            matches_schema(
                schema,
                "a.toml",
                &fs::read_to_string(get_repository_path(file)).unwrap()
            ),
            "{file}"
        );
    }
    for page in [
        "configuration",
        "contest",
        "languages",
        "checkers",
        "verify",
    ] {
        for text in extract_code_blocks(&format!("docs/{page}.md"), "toml") {
            assert!(
                matches_schema("grader", "a.toml", &text)
                    || matches_schema("problem", "a.toml", &text),
                "{text}"
            );
        }
    }
    assert!(!matches_schema("grader", "a.toml", "time_limt = 1"));
    assert!(!matches_schema(
        "problem",
        "a.toml",
        "[[groups]]\nname = \"a\"\nscoring = \"most\""
    ));

    directory
        .write_test("tests/1", "", "1\n")
        .write_script("a", "true")
        .write_file("b.c", "?");
    let report = directory
        .run_grader("run -p tests a b.c --format json")
        .stdout;
    assert!(matches_schema("report", "a.json", &report));
    assert!(!matches_schema(
        "report",
        "a.json",
        &report.replace("\"WA\"", "\"wrong\"")
    ));
}

#[test]
fn common_usage_errors_suggest_a_fix() {
    let directory = TestDirectory::new();
    directory
        .run_grader("run -p p3965 a.c")
        .assert_error_contains(&["built in: p3956"]);
    directory
        .run_grader("run -p p3956 a.c")
        .assert_error_contains(&["help: check the path"]);
    directory.run_grader("new sum").assert_exit_code(0);
    directory.write_file("class/ann.c", "");
    directory
        .run_grader("class/ann.c")
        .assert_error_contains(&["put 'run' before"]);
    let output = directory.run_grader("contest class -p sum -o standings.csv");
    assert!(
        output.assert_exit_code(0).stderr.contains("--format csv"),
        "{output}"
    );
    assert!(
        directory
            .read_file("standings.csv")
            .contains("undefined reference to `main'")
    );
    directory.write_file(
        "sum/problem.toml",
        directory.read_file("sum/problem.toml") + "checker = \"check.cpp\"\n",
    );
    directory
        .run_grader("regen -p sum")
        .assert_error_contains(&["above the first [table]"]);
}
