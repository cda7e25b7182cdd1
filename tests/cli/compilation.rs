//! Tests of compiler sandboxing, build cache invalidation, and submissions that cannot run.

use std::fs;
use std::process::Command;

use crate::support::{CommandOutput, TestDirectory, join_verdicts, on_every_host};

on_every_host!(
    c_source_cannot_include_answers_or_other_programs,
    compiler_cannot_read_a_fifo_or_exceed_output_limits,
    unusual_file_names_and_encodings_compile
);

/// The answer of the test, which must not appear in any report.
const SECRET: &str = "918273645";

/// Returns a C program that prints the integer `expression`.
fn format_print_program(expression: &str) -> String {
    format!("#include <stdio.h>\nint main() {{ printf(\"%d\\n\", {expression}); }}\n")
}

fn c_source_cannot_include_answers_or_other_programs(directory: TestDirectory) {
    directory
        .write_test("suite/1", "", SECRET)
        .write_file("other.c", format_print_program(SECRET));
    std::os::unix::fs::symlink("suite/1.ans", directory.get_path("symlink.h")).unwrap();
    let answer_path = directory.get_path("suite/1.ans").display().to_string();
    let sources = [
        format_print_program(&format!("\n#include \"{answer_path}\"\n")),
        format_print_program("\n#include \"suite/1.ans\"\n"),
        format_print_program("\n#include \"symlink.h\"\n"),
        "#include \"other.c\"".into(),
        format!(
            "asm(\".incbin \\\"{answer_path}\\\"\");\n{}",
            format_print_program("0")
        ),
    ];
    for source in sources {
        let output = directory
            .write_file("cheat.c", source)
            .run_grader("run -p suite cheat.c -v");
        output
            .assert_exit_code(1)
            .assert_stdout_contains("CE 0/100")
            .assert_output_excludes(SECRET);

        // Control: the source compiles outside the sandbox.
        let mut gcc = Command::new("gcc");
        gcc.args(["-c", "cheat.c", "-o", "control.o"]);
        CommandOutput::from_command(gcc.current_dir(directory.get_path("")), b"")
            .assert_exit_code(0);
    }
}

#[test]
fn rust_include_str_cannot_read_the_answer() {
    let directory = TestDirectory::new();
    let answer_path = directory
        .write_test("suite/1", "", SECRET)
        .get_path("suite/1.ans");
    directory.write_file(
        "cheat.rs",
        format!("fn main() {{ print!(include_str!({answer_path:?})) }}"),
    );
    let output = directory.run_grader("run -p suite cheat.rs");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("CE 0/100")
        .assert_stdout_contains("cheat.rs:1")
        .assert_output_excludes(SECRET);
}

fn compiler_cannot_read_a_fifo_or_exceed_output_limits(directory: TestDirectory) {
    directory.write_test("suite/1", "", "0");
    assert!(
        Command::new("mkfifo")
            .arg(directory.get_path("pipe.h"))
            .status()
            .unwrap()
            .success()
    );
    let error_directive = format!("#error {}\n", "x".repeat(1000));
    directory.write_file("errors.h", error_directive.repeat(100));
    let cases = [
        ("#include \"pipe.h\"\n", "pipe.h"),
        (
            "char large[400 << 20] = {1};\n",
            "limit of 256 MiB of output files",
        ),
        (
            &"#include \"errors.h\"\n".repeat(100),
            "limit of 4 MiB of messages",
        ),
    ];
    for (prefix, expected_message) in cases {
        let result = directory
            .write_file("a.c", prefix.to_owned() + &format_print_program("0"))
            .grade_submission("-p suite a.c");
        assert_eq!(result["verdict"], "CE");
        let message = result["message"].as_str().unwrap();
        assert!(
            message.contains(expected_message) && message.len() < 100_000,
            "{message}"
        );
    }
}

fn unusual_file_names_and_encodings_compile(directory: TestDirectory) {
    let c_source = format_print_program("7");
    let cpp_source = "#include <bits/stdc++.h>\r\nint main() { std::cout << 7; }";
    directory.write_test("suite/1", "", "7");
    directory.write_file(
        "棋盘 [1] (final).CPP",
        [
            b"\xef\xbb\xbf// \xc6\xe5\xc5\xcc\r\n",
            cpp_source.as_bytes(),
        ]
        .concat(),
    );
    directory.write_file("-o $(x);.c", c_source);
    directory
        .run_grader("run -p suite -- '棋盘 [1] (final).CPP' '-o $(x);.c'")
        .assert_exit_code(0);
}

#[test]
fn utf16_source_is_a_compile_error_that_names_the_encoding() {
    let directory = TestDirectory::new();
    let source = format!("\u{feff}{}", format_print_program("7"));
    let encode =
        |to_bytes: fn(u16) -> [u8; 2]| Vec::from_iter(source.encode_utf16().flat_map(to_bytes));
    directory.write_test("suite/1", "", "7");
    directory
        .write_file("c/ann.c", encode(u16::to_le_bytes))
        .write_file("c/bo.cpp", encode(u16::to_be_bytes));
    directory
        .run_grader("run -p suite c/ann.c")
        .assert_exit_code(1)
        .assert_stdout_contains("CE 0/100")
        .assert_stdout_contains("UTF-16LE");
    assert_eq!(directory.run_standings("c -p suite"), "1,ann,0,0 1,bo,0,0");
    directory
        .run_grader("contest c -p suite")
        .assert_stdout_contains("UTF-16BE");
}

#[test]
fn build_cache_is_invalidated_by_header_and_flag_changes() {
    let directory = TestDirectory::new();
    directory
        .write_test("suite/1", "", "1")
        .write_test("suite/2", "", "2")
        .write_test("suite/3", "", "3");
    // The answer of each test is its number, so the passing test identifies the output.
    let assert_program_prints = |number: usize| {
        let mut expected = ["WA"; 3];
        expected[number - 1] = "AC";
        assert_eq!(
            join_verdicts(&directory.grade_submission("-p suite src/sum.c")),
            expected.join(" ")
        );
    };
    directory.write_file(
        "src/sum.c",
        format!(
            "#include \"lib/outer.h\"\n{}",
            format_print_program("VALUE")
        ),
    );
    directory.write_file("src/lib/outer.h", "#include \"../inner.h\"");
    for number in [1, 2, 1] {
        directory.write_file("src/inner.h", format!("#define VALUE {number}"));
        assert_program_prints(number);
    }

    // Repeat with a header in a configured include directory, outside the source's directory.
    let include_directory = directory.get_path("include").display().to_string();
    let write_settings = |flags: &str| {
        let compile_command = format!(
            "gcc {flags} -I{include_directory} -MD -MF {{dependencies}} -o {{binary}} {{source}}"
        );
        directory.write_file(
            "grader.toml",
            format!(
                "[languages.c]\ncompile = '{compile_command}'\nreads = ['{include_directory}']"
            ),
        );
    };
    directory.write_file("src/inner.h", "#include <installed.h>");
    write_settings("-DFLAG=3");
    for (value, number) in [("2", 2), ("FLAG", 3)] {
        directory.write_file("include/installed.h", format!("#define VALUE {value}"));
        assert_program_prints(number);
    }
    write_settings("-DFLAG=1");
    assert_program_prints(1);
}

#[test]
fn build_cache_is_reused_until_the_compiler_changes_or_the_entry_is_corrupt() {
    let directory = TestDirectory::new();
    directory
        .write_test("suite/1", "", "1")
        .write_file("a.c", format_print_program("VALUE"))
        .write_file("copy.c", format_print_program("VALUE"));
    let run_source = |source: &str| {
        let mut command = directory.build_command(&format!("run -p suite {source}"));
        command
            .env("PATH", directory.get_path("tools"))
            .env("GRADER_CACHE_DIR", directory.get_path("cache"));
        CommandOutput::from_command(&mut command, b"")
    };
    let list_cache_entries = || {
        let entries = fs::read_dir(directory.get_path("cache/entries"))
            .unwrap()
            .flatten();
        let get_path_and_inode =
            |entry: fs::DirEntry| (entry.path(), std::os::unix::fs::DirEntryExt::ino(&entry));
        entries.map(get_path_and_inode).collect::<Vec<_>>()
    };
    directory.write_script("tools/gcc", "exec /usr/bin/gcc -DVALUE=1 \"$@\"");
    run_source("a.c").assert_exit_code(0);
    let initial_entries = list_cache_entries();
    run_source("copy.c").assert_exit_code(0);
    assert_eq!(list_cache_entries(), initial_entries);

    fs::write(&initial_entries[0].0, "damaged").unwrap();
    run_source("a.c").assert_exit_code(0);
    directory.write_script("tools/gcc", "exec /usr/bin/gcc -DVALUE=22 \"$@\"");
    run_source("a.c")
        .assert_exit_code(1)
        .assert_stdout_contains("found 22");
}

#[test]
fn grading_works_with_an_unusable_cache_directory() {
    let directory = TestDirectory::new();
    directory
        .write_test("suite/1", "", "1")
        .write_file("a.c", format_print_program("1"));
    let mut command = directory.build_command("run -p suite a.c");
    CommandOutput::from_command(
        command.env("GRADER_CACHE_DIR", directory.get_path("a.c/cache")),
        b"",
    )
    .assert_exit_code(0);
}

#[test]
fn unrunnable_submission_is_reported_with_its_cause() {
    let directory = TestDirectory::new();
    let native_binary = fs::read("/bin/cat").unwrap();
    let mut arm_binary = native_binary.clone();
    // Set `e_machine` in the ELF header to `EM_ARM`.
    arm_binary[18] = 40;
    directory
        .write_test("suite/1", "", "")
        .write_test("suite/2", "", "")
        .write_file("a.c", "");
    directory
        .write_file("not-executable", &native_binary)
        .write_executable("arm", arm_binary)
        .write_executable("truncated", &native_binary[..100]);
    directory
        .write_executable("a.exe", b"MZ\x90\0")
        .write_executable("notes.txt", "text");
    directory.write_executable("no-interpreter", "#!/usr/bin/no-such-tool\n");
    let cases = [
        ("not-executable", "chmod +x not-executable"),
        ("arm", "another processor"),
        ("truncated", "cannot start truncated"),
        ("a.exe", "Windows"),
        ("notes.txt", "--lang"),
        ("no-interpreter", "`no-such-tool` is not installed"),
        ("a.c --lang c++71", "unknown language"),
        ("/bin/cat --sanitize", "C or C++"),
    ];
    for (arguments, expected_message) in cases {
        directory
            .run_grader(&format!("run -p suite {arguments}"))
            .assert_error_contains(&[expected_message]);
    }
    let mut command = directory.build_command("run -p suite a.c");
    CommandOutput::from_command(command.env("PATH", "/nowhere"), b"")
        .assert_error_contains(&["`gcc` is not installed"]);
}

#[test]
fn build_without_an_executable_is_a_compile_error_when_cached_too() {
    let directory = TestDirectory::new();
    directory
        .write_test("t/1", "", "")
        .write_file("a.none", "")
        .write_file(
            "grader.toml",
            "[languages.none]\nextensions = [\"none\"]\nsource = \"main.none\"\n\
         compile = \"true\"\nrun = \"{binary}\"\n",
        );
    for _ in 0..2 {
        directory
            .run_grader("run -p t a.none")
            .assert_exit_code(1)
            .assert_stdout_contains("the compiler made no executable");
    }
}
