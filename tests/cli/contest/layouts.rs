//! Tests of contest directory layouts, source file naming rules and contest settings.

use std::os::unix::fs::symlink;

use super::{STDIO_SOURCE, create_conditional_io_source, create_file_io_source, find_submission};
use crate::support::TestDirectory;

/// Under the rules of the NOIP olympiad, a source is named after its problem and uses file I/O.
#[test]
fn directory_without_settings_uses_noip_rules() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 4)
        .add_contest_problem("bag", 5);
    directory
        .add_submission("s2", "add", 4)
        .add_submission("s2", "bag", 1);
    directory
        .add_submission("s10", "add", 4)
        .add_submission("s10", "bag", 1);
    directory
        .add_submission("top", "bag", 5)
        .write_file("c/source/top/add.c", create_file_io_source("add", 3));
    directory
        .write_file("c/source/none/.DS_Store", "")
        .write_file("c/source/__MACOSX/._top", "");
    directory
        .write_file("c/source/top/bag/bag.in", "7")
        .write_file("c/source/top/bag/bag.exe", "MZ");
    directory
        .write_file("c/data/README.txt", "")
        .write_file("c/source/late.rar", "");
    let output = directory.run_grader("contest c --format csv");
    let expected_csv = "rank,contestant,add,bag,total\r\n1,top,75,100,175\r\n2,s10,100,20,120\r\n\
        2,s2,100,20,120\r\n4,none,0,0,0\r\n";
    assert_eq!(
        output.assert_exit_code(0).stdout,
        format!("\u{feff}{expected_csv}")
    );
    assert!(output.stderr.contains("late.rar is skipped"), "{output}");
}

#[test]
fn online_judge_macro_is_undefined_where_the_contest_requires_file_io() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 1)
        .write_file("c/source/ann/add.c", create_conditional_io_source("add"));
    assert_eq!(directory.run_standings("c"), "1,ann,100,100");
    for io in ["files", "standard", "either"] {
        directory.write_file("c/grader.toml", format!("[contest]\nio = '{io}'"));
        assert_eq!(directory.run_standings("c"), "1,ann,100,100", "{io}");
    }
    directory.write_file("c/grader.toml", "[languages.c]\nflags = '-DONLINE_JUDGE'");
    assert_eq!(directory.run_standings("c"), "1,ann,0,0");
    // With a `problem.toml`, the problem no longer defaults to file I/O.
    directory
        .write_file("c/grader.toml", "")
        .write_file("c/data/add/problem.toml", "");
    assert_eq!(directory.run_standings("c"), "1,ann,100,100");
}

#[test]
fn fractional_scores_tie_with_equal_integer_total() {
    let directory = TestDirectory::new();
    for problem in ["a", "b", "c"] {
        directory
            .add_contest_problem(problem, 3)
            .add_submission("thirds", problem, 1);
    }
    directory.add_submission("whole", "a", 3);
    assert_eq!(
        directory.run_standings("c"),
        "1,thirds,33.3333,33.3333,33.3333,100 1,whole,100,0,0,100"
    );
}

#[test]
fn common_submission_errors_score_zero_with_reason() {
    let (directory, correct_source) = (TestDirectory::new(), create_file_io_source("add", 9));
    let misnamed_cases = [
        (
            "case",
            "add/Add.c",
            "add/Add.c has the wrong letter case; expected add/add.c",
        ),
        (
            "directory-case",
            "ADD/add.c",
            "ADD/add.c has the wrong letter case; expected add/add.c",
        ),
        (
            "extension-case",
            "add.CPP",
            "add.CPP has the wrong letter case; expected add.cpp",
        ),
        (
            "notepad",
            "add/add.cpp.txt",
            "add/add.cpp.txt has an extra extension",
        ),
        ("twice", "add.c.c", "add.c.c has an extra extension"),
        (
            "directory",
            "t1/add.c",
            "t1/add.c is in the wrong directory; expected add/add.c",
        ),
        (
            "deep",
            "deep/add/add.c",
            "deep/add/add.c is in the wrong directory",
        ),
        (
            "file",
            "add/main.c",
            "add/main.c is misnamed; expected add/add.c",
        ),
        (
            "guess",
            "ad.c",
            "ad.c is named for no problem; expected add.c",
        ),
        ("binary", "add/add.exe", "add/add.exe is not a source"),
        (
            "two",
            "add/add.c",
            "two candidate sources: add/add.c and add/add.cpp",
        ),
    ];
    directory
        .add_contest_problem("add", 2)
        .add_submission("right", "add", 2);
    for (contestant, file, _) in misnamed_cases {
        directory.write_file(&format!("c/source/{contestant}/{file}"), &correct_source);
    }
    directory.write_file("c/source/two/add/add.cpp", &correct_source);
    let check_output = directory.run_grader("contest c --check");
    check_output
        .assert_exit_code(1)
        .assert_stdout_contains("1 source found")
        .assert_stdout_contains("11 naming problems");
    assert!(!directory.get_path("c/.grader").exists());

    directory.write_file("c/source/screen/add.c", STDIO_SOURCE);
    directory.write_file(
        "c/source/output/add.c",
        correct_source.replace("add.out", "add.ans"),
    );
    directory.write_file("c/source/crash/add.c", "int main(void) { return 3; }");
    directory.write_file("c/source/broken/add.c", "int main(void) { return x; }");
    directory.write_file(
        "c/source/compiled/add.c",
        std::fs::read("/bin/true").unwrap(),
    );
    let graded_cases = [
        ("screen", "printed to the screen, not to add.out"),
        ("output", "wrote add.ans, not add.out"),
        ("crash", "exit status 3; did not write add.out"),
        ("broken", "add.c:1:25: error"),
        ("compiled", "add.c is"),
    ];
    let (table_output, report) = (
        directory.run_grader("contest c"),
        directory.run_grader("contest c --format json").parse_json(),
    );
    for (contestant, reason) in misnamed_cases
        .map(|(contestant, _, reason)| (contestant, reason))
        .into_iter()
        .chain(graded_cases)
    {
        let result = find_submission(&report, contestant);
        assert!(
            result["message"].as_str().unwrap().contains(reason),
            "{result}"
        );
        assert_eq!(result["score"], 0.0);
        table_output
            .assert_exit_code(0)
            .assert_stdout_contains(reason);
    }
    misnamed_cases
        .iter()
        .for_each(|(.., reason)| _ = check_output.assert_stdout_contains(reason));
    assert_eq!(find_submission(&report, "right")["score"], 100.0);
}

#[test]
fn source_for_another_problem_is_not_reported_as_misnamed() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("a", 1)
        .add_contest_problem("ab", 1)
        .add_submission("ann", "ab", 1);
    directory
        .write_file("c/source/ann/ab/brute.c", "")
        .write_file("c/source/ann/a/a.in", "1");
    directory
        .run_grader("contest c --check")
        .assert_exit_code(0)
        .assert_stdout_contains("1 not submitted · 0 naming problems");
}

#[test]
fn package_in_data_directory_keeps_its_rules() {
    let directory = TestDirectory::new();
    directory.copy_from_repository("problems/p3956", "c/Data/chess");
    directory.copy_from_repository(
        "problems/p3956/solutions/accepted/dijkstra.cpp",
        "c/Source/ann/chess.cpp",
    );
    directory.write_file(
        "c/Data/two/problem.yaml",
        "name: Two\nlimits: {time_limit: 1}\nproblem_format_version: 2025-09\n",
    );
    directory
        .write_test("c/Data/two/data/secret/1", "1\n", "2\n")
        .write_file("c/Source/ann/two.c", STDIO_SOURCE);
    assert_eq!(directory.run_standings("c"), "1,ann,100,100,200");
}

#[test]
fn contest_settings_override_limits_io_and_compiler_flags() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("a", 1)
        .add_contest_problem("b", 1)
        .add_contest_problem("c", 1);
    directory.write_file("c/source/ann/a.c", STDIO_SOURCE.replace("2 *", "FACTOR *"));
    directory.write_file("c/source/ann/b.c", create_file_io_source("other", 1));
    let fill_32_mib = "int n = 0; static volatile char big[1 << 25]; \
        for (int i = 0; i < 1 << 25; i += 999) big[i] = 1;";
    directory.write_file(
        "c/source/ann/c.c",
        STDIO_SOURCE.replace("int n = 0;", fill_32_mib),
    );
    let settings = "[languages.c]\nflags = \"-DFACTOR=2\"\n[contest]\nio = \"standard\"\n\
        [contest.problems.b]\ninput_file = \"other.in\"\noutput_file = \"other.out\"\n\
        [contest.problems.c]\nmemory_limit = \"16MiB\"\n";
    directory.write_file("c/grader.toml", settings);
    assert_eq!(directory.run_standings("c"), "1,ann,100,100,0,200");
    assert_eq!(
        directory.run_standings("c --memory-limit 64"),
        "1,ann,100,100,100,300"
    );
    directory.write_file("c/grader.toml", "[contest.problems.d]\nio = \"files\"\n");
    directory
        .run_grader("contest c")
        .assert_error_contains(&["[contest.problems.d]", "a, b, c"]);
}

#[test]
fn homework_layout_accepts_any_source_name_but_not_links_or_ambiguous_sources() {
    let directory = TestDirectory::new();
    directory
        .write_test("class/tests/1", "1\n", "2\n")
        .write_test("class/tests/2", "2\n", "4\n");
    directory
        .write_file("class/ann.c", STDIO_SOURCE)
        .write_executable("class/ann", "\x7fELF");
    directory
        .write_file("class/bo/work/main.c", STDIO_SOURCE)
        .write_file("class/notes.docx", "");
    directory
        .write_file("class/cy.c", STDIO_SOURCE)
        .write_script("class/cy.sh", "echo 2");
    directory.write_file("class/di.c.txt", STDIO_SOURCE);
    directory
        .write_file("class/ed/1.c", STDIO_SOURCE)
        .write_file("class/ed/2.c", STDIO_SOURCE);
    directory
        .write_file("class/bo/local.h", STDIO_SOURCE)
        .write_file("class/reuser.c", "#include \"bo/local.h\"\n");
    symlink("ann.c", directory.get_path("class/link.c")).unwrap();
    assert_eq!(
        directory.run_standings("class -p class/tests"),
        "1,ann,100,100 1,bo,100,100 1,cy.c,100,100 4,cy.sh,50,50 5,di,0,0 5,ed,0,0 5,link,0,0 \
         5,reuser,0,0"
    );
}

#[test]
fn invalid_contest_directory_is_rejected_with_help() {
    let directory = TestDirectory::new();
    directory
        .run_grader("contest c")
        .assert_error_contains(&["c is not a directory"]);
    directory
        .write_file("c/ann.c", "")
        .run_grader("contest c")
        .assert_error_contains(&["no directory `data`", "pass -p"]);
    directory
        .add_contest_problem("a", 1)
        .run_grader("contest c")
        .assert_error_contains(&["no directory `source`"]);
    directory
        .write_file("c/source/.keep", "")
        .run_grader("contest c")
        .assert_error_contains(&["no contestants"]);
    directory
        .add_submission("ann", "a", 1)
        .run_grader("contest c -o c/source/ann/a/a.c")
        .assert_error_contains(&["would overwrite"]);
    directory
        .write_file("c/data/a/a2.in", "2")
        .run_grader("contest c")
        .assert_error_contains(&["a2 has no answer"]);
    directory
        .write_file("c/data/b1.in", "1")
        .run_grader("contest c")
        .assert_error_contains(&["b1.in is not in a problem directory"]);
}

#[test]
#[cfg(not(feature = "cluster"))]
fn build_without_cluster_feature_suggests_enabling_it() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 1)
        .add_submission("ann", "add", 1);
    for subcommand in ["contest c", "worker"] {
        let output = directory.run_grader(&format!("{subcommand} --cluster unused"));
        output.assert_error_contains(&["--features cluster"]);
    }
}

#[test]
fn skipped_report_file_is_listed_but_does_not_fail_check() {
    let directory = TestDirectory::new();
    directory
        .write_test("p/1", "1\n", "2\n")
        .write_file("h/ann.c", STDIO_SOURCE);
    directory
        .run_grader("contest h -p p --format csv -o h/standings.csv")
        .assert_exit_code(0);
    let check_arguments = "contest h -p p --check";
    directory
        .run_grader(check_arguments)
        .assert_exit_code(0)
        .assert_stdout_contains("standings.csv is skipped");
    directory
        .write_file("h/bob.txt", STDIO_SOURCE)
        .run_grader(check_arguments)
        .assert_exit_code(1);
}
