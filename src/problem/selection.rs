//! Selecting a subset of a problem's tests: by group and name, or by expectation scope.

use anyhow::{Context, Result, bail};
use globset::Glob;

use super::model::Problem;
use super::solution::{ExpectationScope, Solution};
use crate::base::diagnostic::diagnostic;
use crate::base::text;

/// The criteria that select the tests to run. The default selects all groups that are not opt-in.
#[derive(Clone, Debug, Default)]
pub struct TestSelection {
    /// The names of the groups to run, which may be opt-in. Their subgroups are not implied. If
    /// empty, no group is excluded by name.
    pub groups: Vec<String>,
    /// Glob patterns, each matched against a test's full name and against the part after its last
    /// slash. If empty, no test is excluded by name. A pattern that matches only tests of opt-in
    /// groups selects them.
    pub patterns: Vec<String>,
    /// If true, opt-in groups are selected too.
    pub includes_opt_in: bool,
}

impl TestSelection {
    /// Returns the indices of the selected tests of `problem`, in suite order. Fails if a group is
    /// unknown, if a pattern matches nothing, or if no test is selected.
    pub fn select_tests(&self, problem: &Problem) -> Result<Vec<usize>> {
        for name in &self.groups {
            problem.find_group(name)?;
        }
        let select_by_group = |includes_opt_in: bool| -> Vec<usize> {
            let is_selected = |&index: &usize| {
                let group = &problem.groups[problem.tests[index].group];
                match self.groups.is_empty() {
                    true => includes_opt_in || !group.is_opt_in,
                    false => self.groups.contains(&group.name),
                }
            };
            (0..problem.tests.len()).filter(is_selected).collect()
        };
        let candidates = select_by_group(self.includes_opt_in);
        if self.patterns.is_empty() {
            if candidates.is_empty() {
                bail!(
                    diagnostic!("no test of {} is selected", problem.name)
                        .with_help("--all runs opt-in groups too")
                );
            }
            return Ok(candidates);
        }
        let mut selected = Vec::new();
        for pattern in &self.patterns {
            let mut matches = match_pattern(problem, &candidates, pattern)?;
            if matches.is_empty() {
                matches = match_pattern(problem, &select_by_group(true), pattern)?;
            }
            if matches.is_empty() {
                let names = problem.tests.iter().map(|test| test.name.as_str());
                let help = text::suggest_alternative(pattern, names);
                bail!(diagnostic!("no test matches `{pattern}`").with_help(help));
            }
            selected.extend(matches);
        }
        selected.sort_unstable();
        selected.dedup();
        Ok(selected)
    }
}

impl Solution {
    /// Returns those of `test_indices` on which this solution's running time is a lower bound for
    /// the time limit.
    pub fn select_timed_tests(&self, problem: &Problem, test_indices: &[usize]) -> Vec<usize> {
        let no_timeout_expectations = self.expectations.iter();
        let no_timeout_expectations = no_timeout_expectations
            .filter(|expectation| self.bounds_time_limit && expectation.rule.forbids_timeouts());
        let is_timed = |&test_index: &usize| {
            let contains_test = |scope: &ExpectationScope| scope.contains_test(problem, test_index);
            (no_timeout_expectations.clone()).any(|expectation| contains_test(&expectation.scope))
                && (self.lower_bound_scopes.as_ref())
                    .is_none_or(|scopes| scopes.iter().any(contains_test))
        };
        test_indices.iter().copied().filter(is_timed).collect()
    }
}

impl ExpectationScope {
    /// Returns true if the test `test_index` is in this scope. `DefaultTests` contains every test,
    /// so the caller must exclude opt-in tests.
    pub fn contains_test(&self, problem: &Problem, test_index: usize) -> bool {
        match self {
            Self::DefaultTests => true,
            Self::Group(group) => (problem.iter_ancestors(problem.tests[test_index].group))
                .any(|ancestor| ancestor == *group),
            Self::Tests(test_indices, _) => test_indices.binary_search(&test_index).is_ok(),
        }
    }
}

/// Returns the test indices among `candidates` whose names match `pattern`. Fails if it is neither
/// a test's name nor a valid glob.
fn match_pattern(problem: &Problem, candidates: &[usize], pattern: &str) -> Result<Vec<usize>> {
    let get_name = |index: usize| problem.tests[index].name.as_str();
    // An exact name selects only that test, even if it contains glob metacharacters.
    if let Some(&exact_match) = candidates.iter().find(|&&index| get_name(index) == pattern) {
        return Ok(vec![exact_match]);
    }
    let glob = Glob::new(pattern).context("bad --test pattern")?;
    let glob = glob.compile_matcher();
    let is_match = |&index: &usize| {
        let base_name = get_name(index).rsplit('/').next().unwrap_or_default();
        glob.is_match(get_name(index)) || glob.is_match(base_name)
    };
    Ok(candidates.iter().copied().filter(is_match).collect())
}
