//! Tests of the assignment of tests and scores to the directories under `data/`.

use super::*;
use crate::package::export::test_fixtures::create_problem;
use crate::problem::Aggregate::{AllOrNothing, Average, Max, Min, Sum};

/// Returns the name, the number of tests and the scoring keys of each directory.
fn list_directories(problem: &Problem) -> Result<Value> {
    let layout = DataLayout::from_tests(problem, &Vec::from_iter(&problem.tests))?;
    let directories = layout.directories.iter();
    Ok(directories
        .map(|directory| json!([directory.name, directory.tests.len(), directory.scoring]))
        .collect())
}

#[test]
fn groups_become_numbered_secret_directories() {
    let mut problem = create_problem(&[
        (AllOrNothing, &[10.0, 20.0]),
        (Min, &[25.0, 25.0]),
        (Average, &[45.0, 45.0]),
    ]);
    problem.groups[1].requires = vec![0];
    assert_eq!(
        list_directories(&problem).unwrap(),
        json!([
            ["secret", 0, { "max_score": 100, "score_aggregation": "sum" }],
            ["secret/1-g1", 2, { "max_score": 30, "score_aggregation": "pass-fail" }],
            ["secret/2-g2", 2, {
                "max_score": 25, "score_aggregation": "pass-fail", "require_pass": ["secret/1-g1"]
            }],
            ["secret/3-g3", 2, { "max_score": 45, "score_aggregation": "sum" }],
        ])
    );
}

#[test]
fn tests_of_equal_points_are_ungrouped_if_group_scores_are_fractional() {
    let points = 100.0 / 3.0;
    let problem = create_problem(&[(Sum, &[points]), (Sum, &[points, points])]);
    assert_eq!(
        list_directories(&problem).unwrap(),
        json!([["secret", 3, { "max_score": 100, "score_aggregation": "sum" }]])
    );
}

#[test]
fn sample_is_also_secret_only_if_it_has_points() {
    for (points, expected) in [
        (0.0, &["secret", "secret/1-g2", "sample"][..]),
        (5.0, &["secret", "secret/1-g1", "secret/2-g2", "sample"]),
    ] {
        let mut problem = create_problem(&[(Sum, &[points]), (Sum, &[95.0])]);
        problem.tests[0].is_sample = true;
        let layout = DataLayout::from_tests(&problem, &Vec::from_iter(&problem.tests)).unwrap();
        let names = layout.directories.iter().map(|directory| &*directory.name);
        assert_eq!(Vec::from_iter(names), expected);
    }
}

#[test]
fn unsupported_scoring_is_named_in_the_error() {
    for (aggregate, points, requires, expected) in [
        (Max, [1.0, 1.0], vec![], "the maximum"),
        (Sum, [1.0, 2.0], vec![], "unequal points"),
        (AllOrNothing, [1.0, 0.5], vec![], "a fraction of a point"),
        (
            Sum,
            [1.0, 1.0],
            vec![0],
            "not an earlier all-or-nothing group",
        ),
    ] {
        let mut problem = create_problem(&[(Sum, &[1.0]), (aggregate, &points)]);
        problem.groups[1].requires = requires;
        let error = list_directories(&problem).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
