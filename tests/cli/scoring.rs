//! Tests of group scoring, group dependencies, limit overrides and test skipping.

use crate::support::{TestDirectory, join_verdicts};

/// Creates a problem and a submission `sol`. Each of `groups` is a name, TOML assignments separated
/// by `"; "`, and the space-separated score fractions that the checker gives to the group's tests.
fn create_scored_problem(groups: &[(&str, &str, &str)]) -> TestDirectory {
    let directory = TestDirectory::new();
    let mut settings = "checker = { path = 'check', protocol = 'cms' }\n".to_owned();
    for (name, keys, score_fractions) in groups {
        settings += &format!(
            "[[groups]]\nname = '{name}'\n{}\n",
            keys.replace("; ", "\n")
        );
        for (index, fraction) in score_fractions.split(' ').enumerate() {
            directory.write_test(&format!("tests/{name}/{index}"), fraction, "");
        }
    }
    directory
        .write_file("problem.toml", settings)
        .write_script("check", "cat $1")
        .write_script("sol", "true");
    directory
}

#[test]
fn groups_score_by_sum_minimum_or_all_or_nothing() {
    let directory = create_scored_problem(&[
        ("sum", "points = 30", "1 0.5 0"),
        ("min", "points = 40; scoring = 'min'", "0.5 1 0.25"),
        ("zero", "points = 10; scoring = 'min'", "1 0 1"),
        ("all", "points = 20; scoring = 'all-or-nothing'", "1 0.9 1"),
    ]);
    // `sum` scores 15 and `min` scores 10.
    for jobs in [1, 3] {
        let result = directory.grade_submission(&format!("sol -j {jobs}"));
        assert_eq!(
            join_verdicts(&result),
            "AC PC WA PC AC PC AC WA SKIP AC PC SKIP"
        );
        assert_eq!(
            (&result["score"], &result["max_score"]),
            (&25.0.into(), &100.0.into())
        );
        assert_eq!(result["verdict"], "PC");
    }
    let no_skip_result = directory.grade_submission("sol --no-skip");
    assert_eq!(
        join_verdicts(&no_skip_result),
        "AC PC WA PC AC PC AC WA AC AC PC AC"
    );
    assert_eq!(no_skip_result["score"], 25.0);
}

#[test]
fn group_scores_only_if_required_groups_pass() {
    let directory = create_scored_problem(&[
        ("a", "points = 10", "0 1"),
        ("b", "points = 20; requires = ['a']", "1"),
        ("c", "points = 30; requires = ['b']", "1"),
        ("d", "points = 40", "1"),
    ]);
    assert_eq!(
        join_verdicts(&directory.grade_submission("sol")),
        "WA AC SKIP SKIP AC"
    );
    // `a` scores 5 and `d` scores 40.
    for flags in ["", "--no-skip"] {
        assert_eq!(
            directory.grade_submission(&format!("sol {flags}"))["score"],
            45.0
        );
    }
    assert_eq!(directory.grade_submission("sol --group c")["score"], 30.0);
    let forward_dependency =
        create_scored_problem(&[("a", "requires = ['b']", "1"), ("b", "", "1")]);
    forward_dependency
        .run_grader("run sol")
        .assert_error_contains(&["problem.toml:4", "only groups above it"]);
}

#[test]
fn time_limit_is_overridden_per_test_group_and_language() {
    let directory = TestDirectory::new();
    let settings = "time_limit = '50ms'\n\
        [[groups]]\nname = 'default'\ntests = { 1 = {}, 2 = { time_limit = 2 } }\n\
        [[groups]]\nname = 'long'\ntime_limit = 2\ntests = { 1 = {} }\n";
    for test in ["default/1", "default/2", "long/1"] {
        directory.write_test(&format!("tests/{test}"), "", "");
    }
    directory.write_file(
        "sol.c",
        "#include <time.h>\nint main() { while (clock() < CLOCKS_PER_SEC / 5) {} }",
    );
    assert_eq!(
        join_verdicts(
            &directory
                .write_file("problem.toml", settings)
                .grade_submission("sol.c")
        ),
        "TLE AC AC"
    );
    assert_eq!(
        join_verdicts(&directory.grade_submission("sol.c --time-limit 50ms")),
        "TLE TLE TLE"
    );
    directory.write_file("problem.toml", format!("{settings}[time_factors]\nc = 20"));
    assert_eq!(
        join_verdicts(&directory.grade_submission("sol.c")),
        "AC AC AC"
    );
}

#[test]
fn submission_files_are_compiled_with_each_submission() {
    let directory = TestDirectory::new();
    directory
        .write_file("problem.toml", "submission_files = ['provided']")
        .write_test("tests/1", "", "7\n");
    directory.write_file("provided/task.h", "int answer();");
    directory.write_file(
        "provided/grader.cpp",
        "#include <cstdio>\n#include \"task.h\"\nint main() { printf(\"%d\", answer()); }",
    );
    directory.write_file("sol.cpp", "#include \"task.h\"\nint answer() { return 7; }");
    assert_eq!(join_verdicts(&directory.grade_submission("sol.cpp")), "AC");
}
