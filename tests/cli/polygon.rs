//! Tests of loading Polygon packages.

use crate::support::{TestDirectory, collect_test_field, join_verdicts};

/// The `problem.xml` of a standard package, which omits generated inputs and all answers.
const STANDARD_PACKAGE_XML: &str = r#"<?xml version="1.0" encoding="utf-8" standalone="no"?>
<problem short-name="echo">
  <judging input-file="" output-file="" run-count="1">
    <testset name="tests">
      <time-limit>2000</time-limit>
      <memory-limit>268435456</memory-limit>
      <test-count>5</test-count>
      <input-path-pattern>tests/%02d</input-path-pattern>
      <answer-path-pattern>tests/%02d.a</answer-path-pattern>
      <tests>
        <test method="manual" sample="true" group="a" points="0.0"/>
        <test method="generated" cmd="gen 2" group="a" points="20.0"/>
        <test method="generated" cmd="many" group="b" points="10.0"/>
        <test method="generated" cmd="many" group="b" points="30.0"/>
        <test method="generated" cmd="gen 5" group="c" points="40.0"/>
      </tests>
      <groups>
        <group name="a" points="20.0" points-policy="complete-group"/>
        <group name="b" points-policy="each-test"/>
        <group name="c" points-policy="complete-group">
          <dependencies><dependency group="a"/></dependencies>
        </group>
      </groups>
    </testset>
  </judging>
  <files>
    <resources/>
    <executables>
      <executable><source path="files/gen.sh"/></executable>
      <executable><source path="files/many.sh"/></executable>
    </executables>
  </files>
  <assets>
    <checker name="std::ncmp.cpp" type="testlib"><source path="files/check.sh"/></checker>
    <validators><validator><source path="files/val.sh"/></validator></validators>
    <solutions>
      <solution tag="main"><source path="solutions/main.sh"/></solution>
      <solution tag="wrong-answer"><source path="solutions/wrong.sh"/></solution>
      <solution tag="accepted"><source path="solutions/a.kt" type="kotlin19"/></solution>
    </solutions>
  </assets>
</problem>"#;

/// Creates the package `p` from [`STANDARD_PACKAGE_XML`], with each `(old, new)` in `replacements`
/// applied. The input and the answer of each test are its number. `wrong.sh` fails tests 1 and 3.
fn create_package(replacements: &[(&str, &str)]) -> TestDirectory {
    let directory = TestDirectory::new();
    let xml = replacements
        .iter()
        .fold(STANDARD_PACKAGE_XML.to_owned(), |xml, (old, new)| {
            assert!(xml.contains(old));
            xml.replace(old, new)
        });
    let validator = "read n; case \"$n $*\" in [12]' --testset tests --group a' | [3-5]*) ;; \
        *) exit 3;; esac";
    directory
        .write_file(
            "p/problem.xml",
            format!("\u{feff}{}", xml.replace('\n', "\r\n")),
        )
        .write_file("p/tests/01", "1\r\n")
        .write_file("p/solutions/a.kt", "")
        .write_script("p/files/gen.sh", "echo $1")
        .write_script("p/files/many.sh", "echo 3 > 3; echo 4 > 004")
        .write_script("p/files/val.sh", validator)
        .write_script("p/solutions/main.sh", "read n; echo $n")
        .write_script("p/solutions/wrong.sh", "tr 13 00");
    directory
}

#[test]
fn standard_package_is_generated_in_cache_and_scored_by_groups() {
    let directory = create_package(&[]);
    let report = directory.grade_submission("-p p p/solutions/wrong.sh");
    assert_eq!(
        collect_test_field(&report, "name"),
        ["01", "02", "03", "04", "05"]
    );
    // Only test 4 scores: test 1 fails group `a`, on which group `c` depends.
    assert_eq!([&report["score"], &report["max_score"]], [30.0, 100.0]);
    directory
        .run_grader("verify p")
        .assert_exit_code(0)
        .assert_stdout_contains("a.kt");
    assert_eq!(
        std::fs::read_dir(directory.get_path("p/tests"))
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn verify_checks_solution_tags_and_validates_tests_by_group() {
    create_package(&[("wrong-answer", "time-limit-exceeded")])
        .run_grader("verify p")
        .assert_exit_code(1)
        .assert_stdout_contains("error[unexpected-verdict] p/solutions/wrong.sh");
    create_package(&[("gen 2", "gen 7")])
        .run_grader("verify p")
        .assert_exit_code(1)
        .assert_stdout_contains("test 02 is not valid");
}

#[test]
fn checker_reads_interactor_output_file() {
    let interactor = r#"<interactor><source path="files/interactor.sh"/></interactor><validators>"#;
    let directory = create_package(&[
        ("<validators>", interactor),
        (r#" name="std::ncmp.cpp""#, ""),
    ]);
    directory.write_script(
        "p/files/interactor.sh",
        "cat $1; exec >&-; read n; echo $n > $2; echo 'ok ' >&2",
    );
    directory.write_script(
        "p/files/check.sh",
        "cmp -s $2 $3 && echo 'ok ' >&2 || { echo 'wrong answer ' >&2; exit 1; }",
    );
    directory.write_script("odd.sh", "read n; echo $n | tr 4 0");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p odd.sh")),
        "AC AC AC WA AC"
    );
}

#[test]
fn grader_resource_is_linked_with_solutions() {
    let grader_resource = r#"<resources><file path="files/grader.c" for-types="c.*">
        <stages><stage name="compile"/></stages><assets><asset name="solution"/></assets></file></resources>"#;
    let directory = create_package(&[("<resources/>", grader_resource)]);
    let grader_source = "#include <stdio.h>\nint f(int);\n\
        int main() { int n; scanf(\"%d\", &n); printf(\"%d\", f(n)); }";
    directory
        .write_file("p/files/grader.c", grader_source)
        .write_file("f.c", "int f(int n) { return n; }");
    assert_eq!(directory.grade_submission("-p p f.c")["score"], 100.0);
}

#[test]
fn unsupported_or_invalid_problem_xml_is_rejected() {
    let nested_elements = "<a>".repeat(100_000);
    let create_element_with_attributes = |prefix: &str| {
        let attributes: String = (0..2000)
            .map(|index| format!(" {prefix}{index}='u'"))
            .collect();
        format!("<a{attributes}/>")
    };
    for (old, new, expected_error) in [
        (
            r#"run-count="1""#,
            r#"run-count="2""#,
            "problem.xml:3: running a solution twice",
        ),
        ("tests/%02d.a", "../%02d.a", "leaves the package"),
        ("files/gen.sh", "../gen.sh", "leaves the package"),
        ("gen 2", "gone 2", "no generator `gone`"),
        (r#"run-count="1""#, r#"bonus="1""#, "`bonus` in <judging>"),
        (
            "<validators>",
            "<arbiter/><validators>",
            "`arbiter` in <assets>",
        ),
        (">5<", ">6<", "5 tests are listed"),
        ("30.0", "NaN", "number of points"),
        ("each-test", "best-test", "`best-test` is not supported"),
        ("</files>", "", "problem.xml:"),
        ("<resources/>", &nested_elements, "64 levels"),
        (
            "<resources/>",
            &create_element_with_attributes("a"),
            "too many attributes",
        ),
        (
            "<resources/>",
            &create_element_with_attributes("xmlns:a"),
            "too many namespace",
        ),
    ] {
        create_package(&[(old, new)])
            .run_grader("run -p p p/solutions/main.sh")
            .assert_error_contains(&[expected_error, "help:"]);
    }
}

#[test]
fn shell_operators_in_generator_command_are_rejected() {
    for (command, operator) in [
        ("gen 2 | gen 10", "|"),
        ("gen 2|gen 10 > 2", "|"),
        ("gen 2 > 2 | gen 10", ">"),
        ("gen 2 &amp;&amp; gen 3", "&&"),
        ("gen 2; gen 3", ";"),
        ("gen 2 &lt; seed", "<"),
        ("gen 2 >> 2", ">>"),
        ("gen $(gen 2)", "$("),
        ("gen `gen 2`", "`"),
        ("gen 2 # .", "#"),
    ] {
        let output =
            create_package(&[("gen 2", command)]).run_grader("run -p p p/solutions/main.sh");
        output.assert_error_contains(&["problem.xml:12:", &format!("shell operator `{operator}`")]);
    }
}

#[test]
fn quoted_operators_and_final_redirection_are_allowed_in_generator_command() {
    for command in [
        "gen 2 'a|b' > $",
        r"gen 2 a\|b > 2",
        "gen 2 &quot;a|b&quot;",
    ] {
        let directory = create_package(&[("gen 2", command)]);
        directory.write_script(
            "p/files/gen.sh",
            "[ \"$*\" = '2 a|b' -o $1 = 5 ] && echo $1",
        );
        assert_eq!(
            directory.grade_submission("-p p p/solutions/main.sh")["score"],
            100.0
        );
    }
}

/// Returns a package whose checker awards the submission's output as points, as testlib's `quitp`
/// does. `judging_attribute` replaces `run-count` in `<judging>`, and no group has a dependency.
fn create_points_package(judging_attribute: &str) -> TestDirectory {
    let directory = create_package(&[
        (r#"run-count="1""#, judging_attribute),
        (r#" name="std::ncmp.cpp""#, ""),
        (r#"<dependency group="a"/>"#, ""),
    ]);
    directory.write_script("p/files/check.sh", "echo points $(cat $2) >&2; exit 7");
    directory
}

#[test]
fn checker_points_are_percentages_under_either_points_policy() {
    let directory = create_points_package(r#"treat-points-from-checker-as-percent="true""#);
    for (submission, expected_verdict, expected_score) in [
        ("echo 80", "PC", 80.0),
        ("echo 100", "AC", 100.0),
        ("echo 1", "PC", 1.0),
        // Test 1 is worth 0 points, but its 50% halves the 20 points of group `a`.
        ("read n; [ $n = 1 ] && echo 50 || echo 100", "PC", 90.0),
        ("echo 101", "JE", 0.0),
    ] {
        let report = directory
            .write_script("submission", submission)
            .grade_submission("-p p submission");
        assert_eq!(report["verdict"], expected_verdict, "{submission}");
        assert_eq!(
            [&report["score"], &report["max_score"]],
            [expected_score, 100.0]
        );
    }
}

#[test]
fn checker_points_above_test_maximum_are_judge_error() {
    let directory = create_points_package("");
    let report = directory
        .write_script("submission", "echo 80")
        .grade_submission("-p p submission");
    assert_eq!(report["verdict"], "JE");
    assert!(
        collect_test_field(&report, "message")[2].contains("80, above the maximum of 10"),
        "{report}"
    );
}
