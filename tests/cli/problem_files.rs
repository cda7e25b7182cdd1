//! Tests that a generator or solver can read the same problem files in the sandbox as when it is
//! run directly in the problem directory.

use crate::support::{HostProfile, TestDirectory, on_every_host};

on_every_host!(generator_reads_problem_files);

/// Runs `regen` on a problem with the single `recipe`, and asserts that the trimmed input is
/// `expected`.
#[track_caller]
fn assert_generated_input(directory: &TestDirectory, recipe: &str, expected: &str) {
    let settings =
        format!("solver = 'copy'\n[[groups]]\nname = 'all'\ntests = {{ a = '{recipe}' }}\n");
    directory
        .write_file("problem.toml", settings)
        .write_script("copy", "cat");
    directory.run_grader("regen").assert_exit_code(0);
    assert_eq!(
        directory.read_file("tests/all/a.in").trim(),
        expected,
        "{recipe}"
    );
}

fn generator_reads_problem_files(directory: TestDirectory) {
    directory
        .write_file("common/lib.sh", "value=1")
        .write_file("generators/words-2.txt", "two")
        .write_file("manual/3.in", "three")
        .write_script(
            "generators/module.sh",
            ". \"$(dirname \"$0\")/../common/lib.sh\"; echo $value",
        )
        .write_script(
            "generators/computed.sh",
            "cat \"$(dirname \"$0\")/words-$1.txt\"",
        )
        .write_script("generators/file.sh", "cat \"$1\"");
    assert_generated_input(&directory, "module.sh", "1");
    assert_generated_input(
        directory.write_file("common/lib.sh", "value=11"),
        "module.sh",
        "11",
    );
    assert_generated_input(&directory, "computed.sh 2", "two");
    assert_generated_input(
        directory.write_file("generators/words-2.txt", "deux"),
        "computed.sh 2",
        "deux",
    );
    assert_generated_input(&directory, "file.sh manual/3.in", "three");
    assert_generated_input(&directory, "file.sh words-2.txt", "deux");
}

#[test]
fn compiled_generators_find_modules_and_data_files() {
    let directory = TestDirectory::new();
    let c_source = "#include <stdio.h>\n#include \"../common/limits\"\n\
        int main() { char word[9]; fscanf(fopen(\"generators/word.txt\", \"r\"), \"%8s\", word); \
        printf(\"%s %d\\n\", word, LIMIT); }";
    directory
        .write_file("common/limits", "#define LIMIT 5")
        .write_file("generators/word.txt", "word")
        .write_file("generators/in_c.c", c_source)
        .write_file(
            "generators/util.rs",
            "pub const WORD: &str = include_str!(\"word.txt\");",
        )
        .write_file(
            "generators/in_rust.rs",
            "mod util;\nfn main() { println!(\"{}\", util::WORD); }",
        );
    assert_generated_input(&directory, "in_c", "word 5");
    assert_generated_input(&directory, "in_rust", "word");
}

#[test]
#[ignore = "needs Python, Node.js, a JDK and Go"]
fn python_javascript_java_and_go_generators_find_local_packages() {
    for host in [HostProfile::UNRESTRICTED, HostProfile(&["no-namespaces"])] {
        let directory = TestDirectory::with_host(host);
        let files = [
            (
                "generators/package.py",
                "from lib import pairs\nprint(*pairs.FIRST)",
            ),
            ("generators/lib/__init__.py", ""),
            ("generators/lib/pairs.py", "FIRST = (2, 3)"),
            (
                "generators/dynamic.py",
                "import importlib, pathlib, sys\n\
                 sys.path.append(str(pathlib.Path(__file__).parents[1] / 'common'))\n\
                 print(importlib.import_module('shape' + sys.argv[1]).NAME)",
            ),
            ("common/shape4.py", "NAME = 'square'"),
            (
                "generators/in_node.js",
                "console.log(require('../common/size.json').size)",
            ),
            ("common/size.json", "{\"size\": 9}"),
            (
                "generators/InJava.java",
                "public class InJava { public static void main(String[] a) { \
                 System.out.println(Helper.SIZE); } }",
            ),
            (
                "generators/Helper.java",
                "class Helper { static int SIZE = 8; }",
            ),
            ("go.mod", "module problem\n"),
            (
                "generators/in_go.go",
                "package main\nimport \"problem/common\"\nimport \"fmt\"\n\
                 func main() { fmt.Println(common.Size) }",
            ),
            ("common/sizes.go", "package common\nconst Size = 6"),
        ];
        for (name, text) in files {
            directory.write_file(name, text);
        }
        for (recipe, expected) in [
            ("package", "2 3"),
            ("dynamic 4", "square"),
            ("in_node", "9"),
            ("InJava", "8"),
            ("in_go", "6"),
        ] {
            assert_generated_input(&directory, recipe, expected);
        }
    }
}

#[test]
fn solver_reads_problem_data_but_not_stale_input_or_output_files() {
    let directory = TestDirectory::new();
    let settings = "solver = 'solutions/accepted/add'\noutput_file = 'add.out'\n\
        standard_streams = true\n[[groups]]\nname = 'all'\ntests = { a = { input = '1' } }\n";
    let body = "[ -e case.txt ] && exec < case.txt # and add.out\n\
        read n; echo $((n + $(cat data/offset.txt)))";
    directory
        .write_file("problem.toml", settings)
        .write_script("solutions/accepted/add", body);
    directory
        .write_file("data/offset.txt", "2")
        .write_file("case.txt", "100")
        .write_file("add.out", "999");
    directory.run_grader("regen").assert_exit_code(0);
    assert_eq!(directory.read_file("tests/all/a.ans"), "3\n");
}
