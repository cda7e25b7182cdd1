//! Checks on the whole suite: every bound is reached, no input is duplicated, and no file is
//! unused.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::findings::*;
use crate::author::lock_file::LockFile;
use crate::builtin::Measurements;
use crate::problem::{Problem, Test};

/// The properties of one valid input.
pub struct InputSummary {
    /// The hash of the input's contents.
    pub hash: String,
    /// The values that the validators reported, by name.
    pub measurements: Measurements,
}

/// Runs all checks on the whole suite. `summaries` has one entry for each of the problem's tests,
/// which is `None` if its input is missing or invalid.
pub fn check_coverage(
    problem: &Problem,
    summaries: &[Option<InputSummary>],
    lock_file: &LockFile,
) -> Vec<VerifyFinding> {
    let valid_tests = problem.tests.iter().zip(summaries);
    let valid_tests: Vec<_> = valid_tests
        .filter_map(|(test, summary)| Some((test, summary.as_ref()?)))
        .collect();
    [
        check_bounds(problem, &valid_tests),
        check_duplicates(problem, &valid_tests),
        check_unused_files(problem, lock_file),
    ]
    .concat()
}

/// Reports the bounds that no test reaches. An upper bound must be reached within its group. A
/// lower bound may be reached by any test, since the smallest tests usually belong to another
/// group.
fn check_bounds(problem: &Problem, valid_tests: &[(&Test, &InputSummary)]) -> Vec<VerifyFinding> {
    let mut findings = Vec::new();
    for (index, group) in problem.groups.iter().enumerate() {
        for (quantity, range) in &group.bounds {
            let iter_values = |is_group_only: bool| {
                let tests = valid_tests
                    .iter()
                    .filter(move |(test, _)| !is_group_only || test.group == index);
                tests.filter_map(|(_, summary)| summary.measurements.get(quantity).copied())
            };
            let (min_value, max_value) = (iter_values(false).min(), iter_values(true).max());
            let is_validated = valid_tests.iter().any(|(test, _)| test.group == index);
            if max_value.is_none() && is_validated && !problem.authoring.validators.is_empty() {
                let message = format!(
                    "{} bounds {quantity}, but no validator reports it as `{quantity}=VALUE`",
                    group.name
                );
                findings
                    .push(BOUND_NOT_REACHED.create_finding(problem.get_settings_path(), message));
            }
            let unreached_bounds = [
                min_value
                    .filter(|min_value| min_value > range.start())
                    .map(|min_value| (range.start(), "smallest", min_value)),
                max_value
                    .filter(|max_value| max_value < range.end())
                    .map(|max_value| (range.end(), "largest", max_value)),
            ];
            findings.extend(unreached_bounds.into_iter().flatten().map(
                |(bound, adjective, value)| {
                    let message = format!(
                        "{} allows {quantity} = {bound}, but the {adjective} tested is {value}",
                        group.name
                    );
                    BOUND_NOT_REACHED.create_finding(problem.get_settings_path(), message)
                },
            ));
        }
    }
    findings
}

/// Reports tests with identical inputs. Across groups this is only a warning, since it may be
/// intended, as when a sample is also part of a subtask.
fn check_duplicates(
    problem: &Problem,
    valid_tests: &[(&Test, &InputSummary)],
) -> Vec<VerifyFinding> {
    let mut last_test_by_hash = HashMap::<&str, &Test>::new();
    let duplicates = valid_tests.iter().filter_map(|&(test, summary)| {
        let earlier_test = last_test_by_hash.insert(&summary.hash, test)?;
        let finding = DUPLICATE_TEST.create_finding(
            &test.input,
            format!("it is the same as {}", earlier_test.name),
        );
        Some(
            finding
                .with_error_severity_if(earlier_test.group == test.group && !problem.is_external),
        )
    });
    duplicates.collect()
}

/// Reports files and lock file entries that belong to no test, and inputs whose recipe was removed.
fn check_unused_files(problem: &Problem, lock_file: &LockFile) -> Vec<VerifyFinding> {
    let files = problem
        .tests
        .iter()
        .flat_map(|test| [&test.input, &test.answer]);
    let known_paths: HashSet<&PathBuf> = files
        .chain(&problem.load_diagnostics.ungrouped_inputs)
        .chain(&problem.load_diagnostics.unmatched_files)
        .collect();
    let ungrouped_inputs = (problem.load_diagnostics.ungrouped_inputs.iter())
        .map(|path| ORPHANED_FILE.create_finding(path, "it is in no group's directory"));
    let unmatched_files = (problem.load_diagnostics.unmatched_files.iter())
        .map(|path| ORPHANED_FILE.create_finding(path, "it belongs to no test"));
    let is_in_lock_file = |test: &&Test| {
        lock_file
            .files
            .contains_key(&LockFile::get_entry_name(&problem.root, &test.input))
    };
    let removed_recipes = problem
        .tests
        .iter()
        .filter(|test| !test.is_generated())
        .filter(is_in_lock_file);
    let removed_recipes = removed_recipes
        .map(|test| STALE_FILE.create_finding(&test.input, "its recipe was removed"));
    let unused_entries = lock_file
        .files
        .keys()
        .filter(|name| !known_paths.contains(&problem.root.join(name)));
    let unused_entries = unused_entries.map(|name| {
        STALE_FILE.create_finding(
            LockFile::get_path(&problem.root),
            format!("it lists {name}, which belongs to no test"),
        )
    });
    ungrouped_inputs
        .chain(unmatched_files)
        .chain(removed_recipes)
        .chain(unused_entries)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::test_fixtures::create_problem;

    /// Checks two small and two large tests, given the hash and the value of `n` of each input.
    /// `small` allows `n` in `1..=10`, and `large` in `1..=100`.
    fn list_findings(inputs: [(&str, i64); 4]) -> Vec<String> {
        let mut problem = create_problem(&[("small", 2), ("large", 2)]);
        problem.groups[0].bounds.insert("n".into(), 1..=10);
        problem.groups[1].bounds.insert("n".into(), 1..=100);
        let summaries = inputs.map(|(hash, n)| {
            Some(InputSummary {
                hash: hash.into(),
                measurements: Measurements::from([("n".into(), n)]),
            })
        });
        let findings = check_coverage(&problem, &summaries, &LockFile::default()).into_iter();
        Vec::from_iter(findings.map(|finding| format!("{}: {}", finding.severity, finding.message)))
    }

    #[test]
    fn any_group_can_reach_a_lower_bound_but_only_its_own_an_upper_bound() {
        assert!(list_findings([("a", 1), ("b", 10), ("c", 50), ("d", 100)]).is_empty());
        assert_eq!(
            list_findings([("a", 2), ("b", 9), ("c", 10), ("d", 100)]),
            [
                "error: small allows n = 1, but the smallest tested is 2",
                "error: small allows n = 10, but the largest tested is 9",
                "error: large allows n = 1, but the smallest tested is 2",
            ]
        );
    }

    #[test]
    fn duplicate_is_an_error_only_within_a_group() {
        assert_eq!(
            list_findings([("a", 1), ("b", 10), ("a", 1), ("d", 100)]),
            ["warning: it is the same as small/1"]
        );
        assert_eq!(
            list_findings([("a", 1), ("b", 10), ("d", 100), ("d", 100)]),
            ["error: it is the same as large/1"]
        );
    }
}
