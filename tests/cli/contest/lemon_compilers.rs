//! Tests of `compilerConfiguration` and the per-language limit factors in a Lemon `.cdf` file.
//! `compilerConfiguration` maps each compiler to a *preset*: a named set of options, such as `C++14
//! O2`.

use serde_json::{Value, json};

use super::lemon::{create_subtask, write_cdf};
use super::{create_conditional_io_source, create_file_io_source, find_submission};
use crate::support::TestDirectory;

/// A C++ program that writes three numbers to `x.out`: the two-digit language standard, 1 if it is
/// optimised, and 1 if GNU extensions are disabled.
const OPTION_PROBE_SOURCE: &str = r#"#include <cstdio>
int main() {
    int is_optimised = 0, is_strict = 0;
#ifdef __OPTIMIZE__
    is_optimised = 1;
#endif
#ifdef __STRICT_ANSI__
    is_strict = 1;
#endif
    fprintf(fopen("x.out", "w"), "%ld %d %d\n", __cplusplus / 100 % 100, is_optimised, is_strict);
}"#;

/// Writes `c/round.cdf` with one 100-point subtask and `compilers` as its `compilerConfiguration`.
fn write_compiler_configuration(directory: &TestDirectory, compilers: Value) {
    let subtasks = [create_subtask(100, &[1], &[])];
    write_cdf(
        directory,
        json!({"compilerConfiguration": compilers, "testCases": subtasks}),
    );
}

#[test]
fn presets_select_the_standard_and_disable_languages() {
    let directory = TestDirectory::new();
    write_compiler_configuration(
        directory.add_contest_problem("add", 1),
        json!({"g++": "C++14 O2", "python": "disable", "fbc": "default"}),
    );
    // From C++17, `size` is ambiguous with `std::size`, so this source needs an older standard.
    let size_declaration = "#include <vector>\nusing namespace std;\nint size;\n";
    let cpp14_source = size_declaration.to_owned()
        + &create_file_io_source("x", 1).replace("int n;", "int n = size;");
    directory
        .write_file("c/source/cpp14/sum.cpp", cpp14_source)
        .write_file(
            "c/source/guarded/sum.cpp",
            create_conditional_io_source("x"),
        )
        .write_file("c/source/both/sum.c", create_conditional_io_source("x"))
        .write_file("c/source/both/sum.py", "")
        .write_file("c/source/disabled/sum.py", "open('x.out', 'w').write('2')");
    assert_eq!(
        directory.run_standings("c"),
        "1,both,100,100 1,cpp14,100,100 1,guarded,100,100 4,disabled,0,0"
    );
    let report = directory.run_grader("contest c --format json").parse_json();
    let disabled_result = find_submission(&report, "disabled");
    assert_eq!(disabled_result["status"], "refused");
    assert_eq!(
        disabled_result["message"],
        "the contest disables Python for this problem"
    );
}

#[test]
fn grader_toml_overrides_presets() {
    let directory = TestDirectory::new();
    directory.write_file("c/source/ann/sum.cpp", OPTION_PROBE_SOURCE);
    for (compilers, settings, expected) in [
        (json!({}), "", "17 0 0"),
        (json!({"g++": "default"}), "", "17 0 0"),
        (json!({"g++": "C++11"}), "", "11 0 1"),
        (json!({"g++": "C++20 O3"}), "", "20 1 1"),
        (json!({"g++": "C++14 UB Catching"}), "", "14 0 1"),
        (json!({"g++": "C++14 O2"}), "standard = '20'", "20 1 0"),
        (json!({"g++": "C++14"}), "flags = '-O2'", "14 1 1"),
        (
            json!({"g++": "C++14 O2"}),
            "compile = 'g++ -std=gnu++11 -o {binary} {source}'",
            "11 0 0",
        ),
        (json!({"g++": "default"}), "standard = '14'", "14 1 0"),
        (json!({"g++": "NOI"}), "flags = '-std=c++14'", "14 1 1"),
        (
            json!({"g++": "disable", "MinGW": "C++11 O2"}),
            "aliases = ['mingw']",
            "11 1 1",
        ),
    ] {
        directory.write_test("c/data/add/add1", "1\n", expected);
        directory.write_file("c/grader.toml", format!("[languages.cpp]\n{settings}"));
        write_compiler_configuration(&directory, compilers.clone());
        let report = directory.run_grader("contest c --format json").parse_json();
        let result = find_submission(&report, "ann");
        assert_eq!(result["verdict"], "AC", "{compilers} {settings}: {result}");
    }
}

#[test]
fn unknown_presets_and_compilers_are_rejected() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 1)
        .add_submission("ann", "sum", 1);
    for (compilers, expected_name, expected_help) in [
        (json!({"g++": "NOI"}), "`NOI`", "[languages.cpp]"),
        (json!({"gcc": "C++14"}), "`C++14`", "[languages.c]"),
        (json!({"python": "O2"}), "`O2`", "[languages.python]"),
        (json!({"MinGW": "default"}), "`MinGW`", "aliases"),
        (
            json!({"g++": "C++14", "c++": "C++17"}),
            "`c++`",
            "disable one",
        ),
    ] {
        write_compiler_configuration(&directory, compilers);
        directory.run_grader("contest c").assert_error_contains(&[
            "round.cdf",
            expected_name,
            expected_help,
        ]);
    }
}

#[test]
fn python_and_java_sources_get_lemon_limit_factors() {
    // The workload uses 600 ms of CPU time and 100 MiB. It is compiled as C whatever its
    // extension, so the test needs no other toolchain.
    let workload = "static volatile char data[100 << 20]; \
        for (int i = 0; i < 100 << 20; i += 4096) data[i] = 1; \
        while (clock() < CLOCKS_PER_SEC * 6 / 10) {} int n;";
    let source = "#include <time.h>\n".to_owned()
        + &create_file_io_source("x", 1).replace("int n;", workload);
    let mut subtask = create_subtask(100, &[1], &[]);
    subtask["timeLimit"] = json!(300);
    for (extension, settings, expected) in [
        ("py", "", "AC"),
        ("java", "", "AC"),
        ("c", "memory_factors = { c = 5 }", "TLE"),
        ("py", "time_factors = { c = 1 }", "TLE"),
        ("py", "memory_factors = { c = 1 }", "MLE"),
    ] {
        let directory = TestDirectory::new();
        write_cdf(
            directory.add_contest_problem("add", 1),
            json!({"testCases": [subtask]}),
        );
        let settings =
            format!("[languages.c]\nextensions = ['{extension}']\n[contest]\n{settings}");
        directory.write_file("c/grader.toml", &settings);
        directory.write_file(&format!("c/source/ann/sum.{extension}"), &source);
        let report = directory.run_grader("contest c --format json").parse_json();
        assert_eq!(
            find_submission(&report, "ann")["verdict"],
            expected,
            "{settings}"
        );
    }
}

#[test]
#[ignore = "needs Java and Free Pascal"]
fn online_judge_macro_is_undefined_in_java_and_pascal() {
    let directory = TestDirectory::new();
    write_compiler_configuration(
        directory.add_contest_problem("add", 1),
        json!({"jdk": "default", "fpc": "default"}),
    );
    directory.write_file(
        "c/source/java/sum.java",
        r#"public class sum { public static void main(String[] arguments) throws Exception {
            int[] data = new int[100 << 20];
            if (System.getProperty("ONLINE_JUDGE") == null) new java.io.PrintStream("x.out").println(2);
        } }"#,
    );
    directory.write_file(
        "c/source/pascal/sum.pas",
        "begin {$ifndef ONLINE_JUDGE} assign(output, 'x.out'); rewrite(output); \
         {$endif} writeln(2); close(output) end.",
    );
    assert_eq!(
        directory.run_standings("c"),
        "1,java,100,100 1,pascal,100,100"
    );
}

#[test]
fn disabled_unknown_compiler_is_ignored() {
    let directory = TestDirectory::new();
    write_compiler_configuration(
        directory.add_contest_problem("add", 1),
        json!({"ruby-custom": "disable"}),
    );
    directory.write_file("c/source/ann/sum.c", create_conditional_io_source("x"));
    assert_eq!(directory.run_standings("c"), "1,ann,100,100");
}
