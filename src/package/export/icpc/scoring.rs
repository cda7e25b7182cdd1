//! Mapping a problem's scoring rules to those of the ICPC format.

use anyhow::Result;
use indexmap::IndexMap;

use super::programs;
use crate::package::export::format::ExportFormat::Icpc;
use crate::problem::{Aggregate, Problem, Scoring, Test, VerdictRule};

/// Fails if the problem or one of `groups` uses a scoring rule that only the legacy version or
/// another format has.
pub fn require_supported_scoring(
    problem: &Problem,
    groups: &IndexMap<usize, Vec<&Test>>,
) -> Result<()> {
    let is_pass_fail = problem.rules.scoring.aggregate == Aggregate::AllOrNothing;
    let is_supported = |scoring: &Scoring| {
        let is_first = matches!(
            scoring.verdict,
            VerdictRule::First | VerdictRule::WorstInHydroOrder
        );
        let loses_points = scoring.stops_at_failure || scoring.zeroes_if_rejected;
        is_first && !scoring.accepts_any && !scoring.is_ignored && (is_pass_fail || !loses_points)
    };
    let used_groups = groups
        .keys()
        .flat_map(|&group| problem.iter_ancestors(group));
    let mut scorings = used_groups.map(|group| &problem.groups[group].scoring);
    if !is_supported(&problem.rules.scoring) || !scorings.all(is_supported) {
        return Err(
            Icpc.create_unsupported_error("the legacy grader's rules together with this version's")
        );
    }
    if !is_pass_fail && problem.rules.scoring.aggregate != Aggregate::Sum {
        return Err(Icpc.create_unsupported_error("a total that is not the sum of the groups"));
    }
    if !is_pass_fail
        && problem.rules.floors_partial_scores
        && problem.rules.iter_judge_programs().next().is_some()
    {
        return Err(Icpc.create_unsupported_error("the rounding of partial scores"));
    }
    let ancestors = groups
        .keys()
        .flat_map(|&group| problem.iter_ancestors(group).skip(1));
    for (index, group) in ancestors.map(|index| (index, &problem.groups[index])) {
        let is_plain_sum = group.scoring.aggregate == Aggregate::Sum && group.requires.is_empty();
        if !is_pass_fail && (!is_plain_sum || groups.contains_key(&index)) {
            return Err(
                Icpc.create_unsupported_error(format!("the groups inside group {}", group.name))
            );
        }
    }
    Ok(())
}

/// Returns the `max_score` and the `score_aggregation` of the group at index `group`, which
/// consists of `tests`. Fails if no aggregation gives the same scores.
pub fn compute_group_score(
    problem: &Problem,
    group: usize,
    tests: &[&Test],
) -> Result<(f64, &'static str)> {
    let (name, scoring) = (&problem.groups[group].name, problem.groups[group].scoring);
    let sum: f64 = tests.iter().map(|test| test.points).sum();
    let points_per_test = sum / tests.len() as f64;
    let has_partial_scores = programs::can_export_partial_scores(problem);
    Ok(match scoring.aggregate {
        Aggregate::AllOrNothing => (scoring.points.unwrap_or(sum), "pass-fail"),
        Aggregate::Max => {
            return Err(
                Icpc.create_unsupported_error(format!("the maximum that group {name} takes"))
            );
        }
        _ if !have_equal_points(tests) => {
            return Err(
                Icpc.create_unsupported_error(format!("tests of unequal points in group {name}"))
            );
        }
        Aggregate::Min if has_partial_scores => (points_per_test, "min"),
        Aggregate::Min => (points_per_test, "pass-fail"),
        Aggregate::Sum if sum == 0.0 && !has_partial_scores => (0.0, "pass-fail"),
        Aggregate::Sum => (sum, "sum"),
        Aggregate::Average if has_partial_scores => {
            return Err(
                Icpc.create_unsupported_error(format!("the average that group {name} takes"))
            );
        }
        Aggregate::Average => (points_per_test, "sum"),
    })
}

/// Returns true if all `tests` have the same points, apart from floating-point error.
pub fn have_equal_points(tests: &[&Test]) -> bool {
    (tests.array_windows()).all(|[a, b]| (a.points - b.points).abs() < 1e-9)
}
