//! Tests of each built-in language with its real toolchain, and of language settings.

use std::process::Command;

use crate::support::{
    CommandOutput, HostProfile, TestDirectory, collect_test_field, join_verdicts,
};

/// The commands that each program in `fixtures/languages` reads, with the expected verdicts. `fill`
/// uses 150 MiB, `recurse` uses a deep stack, `churn` allocates 600 MiB of short-lived blocks, and
/// `exhaust` retains 1 GiB.
const COMMAND_VERDICTS: [(&str, &str); 6] = [
    ("echo", "AC"),
    ("fill", "AC"),
    ("recurse", "AC"),
    ("churn", "AC"),
    ("exhaust", "MLE"),
    ("crash", "RE"),
];

/// Asserts on each of `hosts` that a fixture gets the verdicts in `COMMAND_VERDICTS`, and that a
/// syntax error gets CE. `arguments` is the fixture's file name, optionally followed by flags.
fn assert_language_verdicts(arguments: &str, hosts: &[HostProfile]) {
    let name = arguments.split(' ').next().unwrap();
    for &host in hosts {
        let directory = TestDirectory::with_host(host);
        directory.copy_from_repository(&format!("tests/fixtures/languages/{name}"), name);
        for (index, (command, _)) in COMMAND_VERDICTS.iter().enumerate() {
            directory.write_test(&format!("suite/{index}"), format!("{command}\n"), command);
        }
        let result = directory.grade_submission(&format!("-p suite --time-limit 20s {arguments}"));
        assert_eq!(
            join_verdicts(&result),
            COMMAND_VERDICTS.map(|case| case.1).join(" "),
            "{result}"
        );
        let syntax_error_result = directory
            .write_file(name, "} not ) a program (")
            .grade_submission(&format!("-p suite {arguments}"));
        assert_eq!(
            syntax_error_result["verdict"], "CE",
            "{syntax_error_result}"
        );
    }
}

/// One host for each isolation mode: namespaces and Landlock.
const ISOLATION_HOSTS: &[HostProfile] =
    &[HostProfile::UNRESTRICTED, HostProfile(&["no-namespaces"])];

#[test]
fn rust_programs_get_expected_verdicts() {
    assert_language_verdicts("probe.rs", ISOLATION_HOSTS);
}

#[test]
#[ignore = "needs Python"]
fn python_programs_get_expected_verdicts() {
    assert_language_verdicts("probe.py", ISOLATION_HOSTS);
}

#[test]
#[ignore = "needs PyPy"]
fn pypy_programs_get_expected_verdicts() {
    assert_language_verdicts("probe.py --lang pypy", ISOLATION_HOSTS);
}

#[test]
#[ignore = "needs a JDK"]
fn java_programs_get_expected_verdicts() {
    assert_language_verdicts("probe.java", ISOLATION_HOSTS);
}

#[test]
#[ignore = "needs Go"]
fn go_programs_get_expected_verdicts() {
    assert_language_verdicts("probe.go", ISOLATION_HOSTS);
}

#[test]
#[ignore = "needs Free Pascal"]
fn pascal_programs_get_expected_verdicts() {
    assert_language_verdicts("probe.pas", ISOLATION_HOSTS);
}

#[test]
#[ignore = "needs Node.js"]
fn javascript_programs_get_expected_verdicts() {
    assert_language_verdicts("probe.js", ISOLATION_HOSTS);
}

#[test]
#[ignore = "needs root, to change user, and Python, a JDK and Go under /usr"]
fn language_runtimes_work_for_an_unprivileged_user() {
    let hosts = [
        HostProfile(&["unprivileged-user"]),
        HostProfile(&["unprivileged-user", "no-namespaces"]),
    ];
    for name in ["probe.py", "probe.java", "probe.go"] {
        assert_language_verdicts(name, &hosts);
    }
}

#[test]
fn lang_flag_selects_standard_and_optimization_level() {
    let directory = TestDirectory::new();
    let source = "#include <cstdio>\n#ifndef __OPTIMIZE__\n#define __OPTIMIZE__ 0\n#endif\n\
        int main() { printf(\"%ld %d\", __cplusplus / 100, __OPTIMIZE__); }";
    directory.write_file("version.txt", source);
    for (lang, answer) in [
        ("c++98", "1997 1"),
        ("CPP14-O0", "2014 0"),
        ("c++", "2017 1"),
        ("c++20-O2", "2020 1"),
    ] {
        directory.write_test("suite/1", "", answer);
        directory
            .run_grader(&format!("run -p suite version.txt --lang {lang}"))
            .assert_exit_code(0);
    }
}

#[test]
fn sanitize_flag_shows_the_sanitizer_report() {
    let source = "#include <cstdio>\n\
        int main() {\n  int n, *a = new int[4];\n  scanf(\"%d\", &n);\n  if (n < 9) a[n] = 1;\n  \
        printf(\"%d\", n * 2);\n}";
    for &host in ISOLATION_HOSTS {
        let directory = TestDirectory::with_host(host);
        directory
            .write_file("overflow.cpp", source)
            .write_test("suite/1", "3", "6")
            .write_test("suite/2", "4", "8");
        directory.write_test("suite/3", "2000000000", "0");
        let result = directory
            .grade_submission("-p suite overflow.cpp --sanitize --lang c++17-O0 --time-limit 10s");
        assert_eq!(join_verdicts(&result), "AC RE RE", "{result}");
        assert!(
            collect_test_field(&result, "message")[2].contains("overflow.cpp:6"),
            "{result}"
        );
        let output = directory
            .run_grader("run -p suite overflow.cpp --sanitize --lang c++17-O0 --time-limit 10s");
        output
            .assert_stdout_contains("heap-buffer-overflow")
            .assert_stdout_contains("overflow.cpp:5");

        // A prebuilt AddressSanitizer binary must also run, although it reserves terabytes of
        // address space and by default uses ptrace for leak detection.
        let mut gcc = Command::new("g++");
        gcc.args(["-w", "-fsanitize=address", "overflow.cpp", "-o", "built"]);
        assert!(
            gcc.current_dir(directory.get_path(""))
                .status()
                .unwrap()
                .success()
        );
        directory
            .run_grader("run -p suite built --test 1")
            .assert_exit_code(0);
    }
}

#[test]
fn custom_language_is_defined_in_settings() {
    let directory = TestDirectory::new();
    let language = "[languages.shout]\nextensions = ['.shout']\n\
        compile = 'sh -c \"tr A-Z a-z < {source} > quiet\"'\n\
        run = 'sh {folder}/quiet {memory_mib}'\nenvironment = { unit = 'MiB' }";
    directory
        .write_file("grader.toml", language)
        .write_file("a.shout", "ECHO $1 $UNIT");
    directory.write_test("suite/1", "", "64 MiB");
    directory
        .run_grader("run -p suite a.shout --memory-limit 64M")
        .assert_exit_code(0);

    directory.write_file("grader.toml", language.replace("{folder}", "{foldr}"));
    directory
        .run_grader("run -p suite a.shout")
        .assert_error_contains(&["grader.toml:4", "did you mean `folder`"]);
}

#[test]
#[ignore = "needs a JDK"]
fn java_entry_point_is_the_class_with_static_main() {
    let directory = TestDirectory::new();
    let source = "class Solver { void main() { System.out.println(5); } }\n\
        class Main { public static void main(String[] args) { new Solver().main(); } }";
    directory
        .write_file("Main.java", source)
        .write_test("suite/1", "", "5");
    directory
        .run_grader("run -p suite Main.java --time-limit 20s")
        .assert_exit_code(0);
}

/// A program that retains as many MiB as its input specifies, and allocates 800 MB of garbage at a
/// recursion depth of 700,000.
const JAVA_GARBAGE_SOURCE: &str = "public class Main {
    static int[][] live;
    static long descend(int depth, long a, long b, long c, long d) {
        if (depth > 0) return descend(depth - 1, b, c, d, a) + a + b + c + d;
        for (int i = 0; i < 200000; i++) live[i % live.length] = new int[1020];
        return 0;
    }
    public static void main(String[] args) {
        live = new int[new java.util.Scanner(System.in).nextInt() * 256][];
        System.out.println(descend(700000, 0, 0, 0, 0));
    }
}";

#[test]
#[ignore = "needs a JDK"]
fn java_garbage_does_not_count_against_the_memory_limit() {
    let directory = TestDirectory::new();
    directory.write_file("Main.java", JAVA_GARBAGE_SOURCE);
    for (index, live_mib) in ["24", "24", "24", "100", "300"].iter().enumerate() {
        directory.write_test(&format!("suite/{index}"), live_mib, "0");
    }
    let result =
        directory.grade_submission("-p suite Main.java --time-limit 30s --memory-limit 256M");
    assert_eq!(join_verdicts(&result), "AC AC AC AC MLE", "{result}");
}

#[test]
fn relative_paths_in_settings_resolve_from_the_settings_directory() {
    let directory = TestDirectory::new();
    let settings = "[languages.c]\nreads = ['lib']\nflags = '-Ilib'";
    directory
        .write_file("grader.toml", settings)
        .write_file("lib/seven.h", "#define SEVEN 7")
        .write_test("sub/suite/1", "", "7");
    directory.write_file(
        "sub/a.c",
        "#include <stdio.h>\n#include <seven.h>\nint main() { printf(\"%d\", SEVEN); }",
    );
    let mut command = directory.build_command("run -p suite a.c");
    CommandOutput::from_command(command.current_dir(directory.get_path("sub")), b"")
        .assert_exit_code(0);
}

#[test]
fn path_variable_entry_may_contain_a_parent_component() {
    let directory = TestDirectory::new();
    directory
        .write_script("tools/bin/gcc", "exec /usr/bin/gcc \"$@\"")
        .write_file("other/file", "");
    directory
        .write_file("a.c", "int main() {}")
        .write_test("suite/1", "", "");
    for entry in [
        directory.get_path("other/../tools/bin"),
        "other/../tools/bin".into(),
    ] {
        CommandOutput::from_command(
            directory
                .build_command("run -p suite a.c")
                .env("PATH", entry),
            b"",
        )
        .assert_exit_code(0);
    }
}
