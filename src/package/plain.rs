//! Reads a directory of inputs and answers that has no settings. Each subdirectory is a group.

use std::path::Path;

use anyhow::{Result, bail};
use indexmap::IndexSet;

use super::test_discovery::{self, TestFilePair};
use crate::base::diagnostic::diagnostic;
use crate::problem::{DEFAULT_POINTS, Group, Problem, Test};

/// The name of the group of the tests that are in no subdirectory.
const DEFAULT_GROUP_NAME: &str = "tests";

/// Adds the tests under `directory` to `problem`, sets its groups, and divides [`DEFAULT_POINTS`]
/// equally among the tests.
pub fn add_tests(directory: &Path, problem: &mut Problem) -> Result<()> {
    let mut groups = IndexSet::new();
    for pair in test_discovery::find_pairs(directory)? {
        let group = pair
            .name
            .rsplit_once('/')
            .map_or(DEFAULT_GROUP_NAME, |(group, _)| group);
        let (group, _) = groups.insert_full(group.to_owned());
        problem.tests.push(make_test(pair, group)?);
    }
    let groups = groups.into_iter().map(|name| Group {
        name,
        ..Group::default()
    });
    problem.groups = groups.collect();
    problem.distribute_points(DEFAULT_POINTS, |_| true);
    Ok(())
}

/// Converts `pair` to a test in the group with index `group`. Fails if there is no input; a missing
/// answer gets the path `NAME.ans`, at which it can be generated later.
pub fn make_test(pair: TestFilePair, group: usize) -> Result<Test> {
    let Some(input) = pair.input else {
        bail!(
            diagnostic!("{} has no input", pair.answer.unwrap_or_default().display()).with_help(
                format!(
                    "add {}.in beside it, or remove it",
                    pair.name.rsplit('/').next().unwrap_or_default()
                )
            )
        );
    };
    Ok(Test {
        name: pair.name,
        group,
        answer: pair.answer.unwrap_or_else(|| input.with_extension("ans")),
        input,
        ..Test::default()
    })
}
