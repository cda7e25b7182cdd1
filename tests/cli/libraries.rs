//! Tests that a submission can read its local headers and modules, but not tests or other
//! solutions.

use crate::support::{TestDirectory, on_every_host};

on_every_host!(
    header_without_an_extension_is_found,
    compile_error_names_the_file_that_the_sandbox_hides
);

/// A C program that prints the macro `VALUE`, which it does not define.
const PRINT_VALUE_SOURCE: &str = "#include <stdio.h>\nint main() { printf(\"%d\\n\", VALUE); }\n";

fn header_without_an_extension_is_found(directory: TestDirectory) {
    directory
        .write_test("tests/1", "", "7")
        .write_file(
            "src/mylib/all",
            "#include <mylib/math>\n#include \"tree.cpp\"\n",
        )
        .write_file("src/mylib/math", "#define THREE 3\n")
        .write_file(
            "src/mylib/tree.cpp",
            "// Call it from main().\n#define VALUE (THREE + 4)\n",
        );
    for include in [
        "#include \"mylib/all\"",
        "#define HEADER(name) <mylib/name>\n#include HEADER(all)",
    ] {
        directory.write_file("src/a.cpp", format!("{include}\n{PRINT_VALUE_SOURCE}"));
        directory
            .run_grader("run -p tests src/a.cpp")
            .assert_exit_code(0);
    }
}

fn compile_error_names_the_file_that_the_sandbox_hides(directory: TestDirectory) {
    const SECRET: &str = "918273645";
    let definition = format!("#define VALUE {SECRET}\n");
    directory
        .write_file("p/problem.toml", "")
        .write_test("p/tests/1", "", SECRET)
        .write_file("p/tests/copy", &definition)
        .write_file("p/solutions/accepted/right.c", &definition)
        .write_file("others/bob.c", definition.clone() + PRINT_VALUE_SOURCE)
        .write_file("named.c", &definition)
        .write_file(".ssh/key", &definition)
        .write_file("notes.txt", &definition);
    for name in [
        "p/tests/1.ans",
        "p/tests/copy",
        "p/solutions/accepted/right.c",
        "others/bob.c",
        "named.c",
        "notes.txt",
        ".ssh/key",
    ] {
        directory.write_file(
            "cheat.c",
            format!("#include \"{name}\"\n{PRINT_VALUE_SOURCE}"),
        );
        let result = directory.grade_submission("-p p cheat.c named.c");
        let expected = format!("{name} exists, but the sandbox hides it");
        assert!(
            result["message"].as_str().unwrap().contains(&expected),
            "{result}"
        );
    }
    directory.write_file("cheat.c", "#include \"absent.h\"\n");
    directory
        .run_grader("run -p p cheat.c")
        .assert_exit_code(1)
        .assert_output_excludes("hides");
}

#[test]
fn problem_solution_includes_headers_but_not_other_solutions() {
    let directory = TestDirectory::new();
    directory
        .write_file("problem.toml", "")
        .write_test("tests/1", "", "7")
        .write_file("include/value.h", "#define VALUE 7\n")
        .write_file(
            "solutions/accepted/a.c",
            format!("#include \"../../include/value.h\"\n{PRINT_VALUE_SOURCE}"),
        )
        .write_file("solutions/accepted/b.c", "#include \"a.c\"\n");
    directory
        .run_grader("run solutions/accepted/a.c")
        .assert_exit_code(0);
    directory
        .run_grader("run solutions/accepted/b.c")
        .assert_exit_code(1)
        .assert_stdout_contains("a.c exists, but the sandbox hides it");
}

#[test]
fn contest_submission_includes_only_its_contestants_headers() {
    let directory = TestDirectory::new();
    directory.write_test("tests/1", "", "7");
    // The header of `bo` has no extension, and `cy` includes another contestant's header.
    for (contestant, name) in [("ann", "value.h"), ("bo", "value")] {
        directory.write_file(&format!("c/{contestant}/{name}"), "#define VALUE 7\n");
        directory.write_file(
            &format!("c/{contestant}/a.c"),
            format!("#include \"{name}\"\n{PRINT_VALUE_SOURCE}"),
        );
    }
    directory.write_file(
        "c/cy.c",
        format!("#include \"ann/value.h\"\n{PRINT_VALUE_SOURCE}"),
    );
    assert_eq!(
        directory.run_standings("c -p tests"),
        "1,ann,100,100 2,bo,0,0 2,cy,0,0"
    );
}

/// Writes `files`, each a name and its contents, and asserts that the first prints 7 when graded.
fn assert_library_is_found(files: &[(&str, &str)]) {
    let directory = TestDirectory::new();
    directory.write_test("tests/1", "", "7");
    for (name, text) in files {
        directory.write_file(name, text);
    }
    directory
        .run_grader(&format!("run -p tests {} --time-limit 20s", files[0].0))
        .assert_exit_code(0);
}

#[test]
fn header_in_test_or_hidden_directory_is_readable() {
    let source = format!("#include \"tests/a.h\"\n#include \".lib/b.h\"\n{PRINT_VALUE_SOURCE}");
    assert_library_is_found(&[
        ("a.c", &source),
        ("tests/a.h", "#define A 3"),
        (".lib/b.h", "#define VALUE (A + 4)"),
    ]);
}

#[test]
#[ignore = "needs Python"]
fn sibling_python_program_cannot_be_imported() {
    let directory = TestDirectory::new();
    directory
        .write_test("tests/1", "7", "7")
        .write_file("right.py", "print(input())")
        .write_file("cheat.py", "import right");
    directory
        .run_grader("run -p tests cheat.py --time-limit 20s")
        .assert_exit_code(1)
        .assert_stdout_contains("right.py exists, but the sandbox hides it");
}

#[test]
fn rust_submission_finds_local_modules() {
    assert_library_is_found(&[
        (
            "a.rs",
            "mod util;\nfn main() { println!(\"{}\", util::inner::VALUE); }",
        ),
        ("util/mod.rs", "pub mod inner;"),
        ("util/inner.rs", "pub const VALUE: u8 = 7;"),
    ]);
}

#[test]
#[ignore = "needs Python, Node.js, a JDK, Go and Free Pascal"]
fn python_javascript_java_go_and_pascal_submissions_find_local_modules() {
    assert_library_is_found(&[
        (
            "a.py",
            "import queue\nfrom lib import value\nprint(value.VALUE + queue.Queue().qsize())",
        ),
        ("lib/__init__.py", ""),
        ("lib/value.py", "VALUE = 7"),
        ("queue.py", "SOLVES = 'another problem'"),
        ("queue/__init__.py", ""),
    ]);
    assert_library_is_found(&[
        ("a.js", "console.log(require('./lib'))"),
        ("lib/index.js", "module.exports = 7"),
    ]);
    assert_library_is_found(&[
        (
            "a.java",
            "class Main { public static void main(String[] a) { \
             System.out.println(Util.VALUE); } }",
        ),
        ("Util.java", "class Util { static int VALUE = 7; }"),
    ]);
    assert_library_is_found(&[
        (
            "a.java",
            "import java.util.*; class Main { public static void main(String[] a) { \
             System.out.println(new Stack<Integer>().push(7)); } }",
        ),
        ("Stack.java", "class Stack {}"),
    ]);
    assert_library_is_found(&[
        (
            "a.go",
            "package main\nimport \"fmt\"\nimport \"example/lib\"\n\
             func main() { fmt.Println(lib.Value) }",
        ),
        ("go.mod", "module example\n"),
        ("lib/value.go", "package lib\nconst Value = 7"),
    ]);
    assert_library_is_found(&[
        ("a.pas", "uses Util; begin writeln(Value) end."),
        (
            "util.pas",
            "unit Util; interface const Value = 7; implementation end.",
        ),
    ]);
}
