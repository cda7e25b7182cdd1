//! Tests of loading and exporting packages of the Hydro online judge.

mod scores;

use crate::support::{CommandOutput, TestDirectory, collect_test_field, join_verdicts};

/// Creates the package `p`, with the space-separated `test_names` and with `config` as its
/// `config.yaml`, and the submission `cat.sh`, which fails the tests whose names end in 2.
fn create_package(test_names: &str, config: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_script("cat.sh", "cat")
        .write_file("p/problem.yaml", "title: Echo\npid: P1\n");
    for name in test_names.split(' ') {
        directory.write_test(
            &format!("p/testdata/{name}"),
            "1\n",
            if name.ends_with('2') { "0" } else { "1\t\n" },
        );
    }
    directory.write_file("p/testdata/config.yaml", config);
    directory
}

/// A `config.yaml` with every subtask type and a dependency, using a byte-order mark and CRLF.
const SUBTASKS_CONFIG: &str = "\u{feff}time: 1500\r\nmemory: 64MB\r\nsubtasks:\r
  - { score: 20, cases: [{ input: a1.in, output: a1.ans }, { input: a2.in, output: a2.ans }] }\r
  - { score: 30, if: [1], cases: [{ input: a3.in, output: a3.ans }] }\r
  - { score: 9, type: max, cases: [{ input: a2.in, output: a2.ans }, { input: a3.in, output: a3.ans }] }\r
  - { type: sum, cases: [{ input: a2.in, output: a2.ans }, { input: a4.in, output: a4.ans }] }\r\n";

#[test]
fn subtask_scores_round_trip_and_dependencies_prevent_luogu_export() {
    let directory = create_package("a1 a2 a3 a4", SUBTASKS_CONFIG);
    let report = directory.grade_submission("-p p cat.sh");
    // The last subtask gets the remaining 41 points, split as 20 and 21 between its cases.
    assert_eq!(
        [&report["score"], &report["max_score"]],
        [9.0 + 21.0, 100.0]
    );
    directory
        .run_grader("export -p p --to hydro -o out")
        .assert_exit_code(0);
    assert_eq!(
        directory.grade_submission("-p out cat.sh")["score"],
        report["score"]
    );
    directory
        .run_grader("export -p p --to luogu")
        .assert_error_contains(&["depend on others"]);
}

#[test]
fn input_and_answer_files_are_paired_by_name() {
    let report = create_package("a1 a2 a10", "").grade_submission("-p p cat.sh");
    assert_eq!(collect_test_field(&report, "name"), ["a1", "a2", "a10"]);
    // The tests are worth 33, 33 and 34 points.
    assert_eq!(report["score"], 67.0);
    // The first number in these names is the subtask, so `a1-2` fails one of two subtasks.
    assert_eq!(
        create_package("a1-1 a1-2 a2_1", "").grade_submission("-p p cat.sh")["score"],
        50.0
    );
    let directory = create_package("3-big", "checker_type: strict");
    for (input_name, output_name) in [("input4.txt", "output4.txt"), ("b.in5", "b.ou5")] {
        directory
            .write_file(&format!("p/testdata/{input_name}"), "1")
            .write_file(&format!("p/testdata/{output_name}"), "1");
    }
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p/testdata cat.sh")),
        "WA AC AC"
    );
}

#[test]
fn enclosing_package_is_default_problem() {
    let directory = create_package("a1", "");
    directory.write_file("p/notes/readme", "");
    let mut command = directory.build_command("run ../../cat.sh");
    CommandOutput::from_command(command.current_dir(directory.get_path("p/notes")), b"")
        .assert_exit_code(0);
}

#[test]
fn legacy_config_ini_sets_tests_and_scores() {
    let directory = TestDirectory::new();
    directory
        .write_script("cat.sh", "cat")
        .write_test("p/x", "1", "1")
        .write_test("p/y", "1", "2");
    directory.write_file(
        "p/config.ini",
        "2\r\nx.in|x.ans|1|30|65536\r\ny.in|y.ans|1|70\r\n",
    );
    assert_eq!(directory.grade_submission("-p p cat.sh")["score"], 30.0);
}

#[test]
fn filename_setting_requires_file_io() {
    let directory = create_package("a1", "filename: io");
    directory.write_script("files.sh", "cat io.in > io.out");
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p files.sh")),
        "AC"
    );
    assert_eq!(
        join_verdicts(&directory.grade_submission("-p p cat.sh")),
        "RE"
    );
}

#[test]
fn each_checker_type_and_interactor_gives_expected_score() {
    // Each of the two tests is worth 50 points, and its score is rounded down to an integer.
    for (config, program, expected_score) in [
        ("checker_type: testlib\nchecker: ncmp", "", 50.0),
        (
            "checker_type: testlib\nchecker: j.sh",
            "echo 'points 25 some' >&2; exit 7",
            24.0,
        ),
        (
            "checker_type: lemon\nchecker: { file: j.sh, lang: auto }",
            "echo 7 > $5",
            14.0,
        ),
        (
            "checker_type: syzoj\nchecker: j.sh\njudge_extra_files: [a1.in]",
            "echo $(cat a1.in)0",
            10.0,
        ),
        (
            "type: interactive\ninteractor: j.sh",
            "echo 5; read n; [ $n = 5 ] && echo 'ok ' >&2",
            100.0,
        ),
    ] {
        let directory = create_package("a1 a2", config);
        directory
            .write_script("p/testdata/j.sh", program)
            .write_script("once.sh", "read n; echo $n");
        assert_eq!(
            directory.grade_submission("-p p once.sh")["score"],
            expected_score,
            "{config}"
        );
    }
}

#[test]
fn unsupported_or_invalid_config_is_rejected() {
    let cyclic_config = "subtasks: [{ if: [2], cases: [{ input: a1.in }] }, \
        { if: [1], cases: [{ input: a1.in }] }]";
    for (config, expected_error) in [
        (
            "type: communication",
            "`type: communication` is not supported",
        ),
        ("multi_pass: 2", "`multi_pass`"),
        ("checker_type: testlb", "did you mean `testlib`?"),
        (
            "checker_type: testlib\nchecker: hcmp",
            "`hcmp` is not built in",
        ),
        (
            "checker_type: testlib\nchecker: ../../cat.sh",
            "leaves the package",
        ),
        ("cases: [{ input: ../../cat.sh }]", "leaves the package"),
        ("user_extra_files: [compile.sh]", "compile.sh"),
        ("time: soon", "expected a time"),
        (cyclic_config, "form a cycle"),
    ] {
        let directory = create_package("a1", config);
        directory.write_file("p/testdata/compile.sh", "");
        directory
            .run_grader("run -p p cat.sh")
            .assert_error_contains(&["config.yaml", expected_error]);
    }
}
