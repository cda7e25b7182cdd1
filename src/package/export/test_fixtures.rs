//! In-memory problems for the unit tests of this module.

use crate::problem::{Aggregate, Group, Problem, Test};

/// Returns a problem with one group for each entry of `groups`, which gives its aggregate and the
/// points of its tests. The groups are called `g1`, `g2`, and their tests `g1/1`, `g1/2` and so on.
pub fn create_problem(groups: &[(Aggregate, &[f64])]) -> Problem {
    let mut problem = Problem::default();
    for (index, &(aggregate, test_points)) in groups.iter().enumerate() {
        let mut group = Group {
            name: format!("g{}", index + 1),
            ..Group::default()
        };
        group.scoring.aggregate = aggregate;
        problem
            .tests
            .extend((1..).zip(test_points).map(|(number, &points)| Test {
                name: format!("{}/{number}", group.name),
                group: index,
                points,
                ..Test::default()
            }));
        problem.groups.push(group);
    }
    problem
}

/// Returns the indices of all tests of `problem`.
pub fn list_test_indices(problem: &Problem) -> Vec<usize> {
    (0..problem.tests.len()).collect()
}
