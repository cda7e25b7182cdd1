//! Tests of function tasks, whatever the submission's file name. Here a *grader* is the problem's
//! source file that has the entry point and calls the submission.

use crate::support::TestDirectory;

/// Asserts that `grader`, a file name and its contents, calls the submission under each of several
/// file names. The submission is `solution` with `VALUE` replaced by a correct or a wrong value. A
/// correct solution named `task`, which `grader` imports, also exists and must not be called.
fn assert_submission_is_used(grader: (&str, &str), solution: &str) {
    let (grader_name, grader_text) = grader;
    let (_, extension) = grader_name.split_once('.').unwrap();
    let directory = TestDirectory::new();
    directory
        .write_file(
            "problem.toml",
            "submission_files = ['graders']\ntime_limit = 20",
        )
        .write_test("tests/1", "", "7")
        .write_file(&format!("graders/{grader_name}"), grader_text)
        .write_file(
            &format!("solutions/task.{extension}"),
            solution.replace("VALUE", "7"),
        );
    for (stem, value, expected) in [
        ("solutions/wrong", "1", "WA"),
        ("other/main", "7", "AC"),
        ("other/grader", "1", "WA"),
    ] {
        let path = format!("{stem}.{extension}");
        let result = directory
            .write_file(&path, solution.replace("VALUE", value))
            .grade_submission(&path);
        assert_eq!(result["verdict"], expected, "{path}: {result}");
    }
}

#[test]
fn c_grader_links_or_includes_the_submission() {
    let grader_source =
        "#include <stdio.h>\nint solve(void);\nint main() { printf(\"%d\", solve()); }";
    let solution = "int solve(void) { return VALUE; }";
    assert_submission_is_used(("grader.c", grader_source), solution);
    assert_submission_is_used(
        ("main.c", &format!("#include \"task.c\"\n{grader_source}")),
        solution,
    );
}

#[test]
fn rust_grader_declares_the_submission_as_a_module() {
    let grader = "mod task;\nfn main() { println!(\"{}\", task::solve()); }";
    assert_submission_is_used(("grader.rs", grader), "pub fn solve() -> u8 { VALUE }");
}

#[test]
#[ignore = "needs Python"]
fn python_grader_imports_the_submission() {
    for grader in [
        "'''Usage: import the solution.'''\nimport sys, task\nprint(task.solve())",
        "import os\nexec(open(os.path.join(os.path.dirname(__file__), 'task.py')).read())\n\
         print(solve())",
        "try:\n    import absent_accelerator\nexcept ImportError:\n    pass\n\
         from task import solve\nprint(solve())",
    ] {
        assert_submission_is_used(("grader.py", grader), "def solve():\n    return VALUE");
    }
}

#[test]
#[ignore = "needs Node.js, a JDK and Free Pascal"]
fn javascript_java_and_pascal_graders_use_the_submission() {
    assert_submission_is_used(
        ("grader.js", "console.log(require('./task').solve())"),
        "exports.solve = () => VALUE",
    );
    let grader = "public class Main { public static void main(String[] a) { \
        System.out.println(task.solve()); } }";
    assert_submission_is_used(
        ("Main.java", grader),
        "class task { static int solve() { return VALUE; } }",
    );
    let unit = "{ Bob's } unit task; interface const Answer = VALUE; implementation end.";
    assert_submission_is_used(
        ("grader.pas", "uses task; begin writeln(Answer) end."),
        unit,
    );
}
