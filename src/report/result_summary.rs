//! Aggregates of test results that several report formats display.

use indexmap::IndexMap;

use super::style;
use crate::judge::{GroupResult, ResourceUsage, SubmissionResult, TestResult, Verdict};

/// Returns each group of `result` with its tests, in the order of `result.groups`.
pub fn group_test_results(result: &SubmissionResult) -> Vec<(&GroupResult, Vec<&TestResult>)> {
    let groups = result
        .groups
        .iter()
        .map(|group| (&group.name, (group, Vec::new())));
    let mut groups: IndexMap<_, _> = groups.collect();
    for test in &result.tests {
        groups
            .entry(&test.group)
            .and_modify(|(_, tests)| tests.push(test));
    }
    groups.into_values().collect()
}

/// Returns the test with the highest CPU time and its usage, in which `memory_bytes` is replaced by
/// the maximum over all `tests`. Returns `None` if none of them was run.
pub fn find_peak_usage<'a>(
    tests: impl Iterator<Item = &'a TestResult> + Clone,
) -> Option<(&'a TestResult, ResourceUsage)> {
    let measured_tests = tests.filter_map(|test| Some((test, test.usage?)));
    let memory_bytes = measured_tests
        .clone()
        .map(|(_, usage)| usage.memory_bytes)
        .max()?;
    let (slowest, usage) = measured_tests.max_by_key(|(_, usage)| usage.cpu_time)?;
    Some((
        slowest,
        ResourceUsage {
            memory_bytes,
            ..usage
        },
    ))
}

/// Formats the number of accepted `tests` over their total, such as `19/20`.
pub fn format_pass_count(tests: &[&TestResult]) -> String {
    let accepted_tests = tests.iter().filter(|test| test.verdict == Verdict::Ac);
    format!("{}/{}", accepted_tests.count(), tests.len())
}

/// Returns the peak `[CPU time, memory]` of `tests` as text. Both are empty if no test was run.
pub fn format_peak_usage<'a>(tests: impl Iterator<Item = &'a TestResult> + Clone) -> [String; 2] {
    find_peak_usage(tests).map_or_default(|(_, usage)| {
        [
            style::format_time(usage.cpu_time),
            style::format_memory(usage.memory_bytes),
        ]
    })
}
