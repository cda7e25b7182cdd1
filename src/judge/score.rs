//! Combining the results of tests into those of groups and of a submission.

use super::prepared_problem::PreparedProblem;
use super::prerequisites::PrerequisiteTracker;
use super::results::{GroupResult, SubmissionResult, TestResult, Verdict};
use crate::base::encoding;
use crate::base::text;
use crate::base::units::format_decimal;
use crate::problem::{Aggregate, Problem, Scoring, VerdictRule};
use crate::program::Source;

/// The order of precedence for `VerdictRule::Worst`.
const WORST_FIRST: &[Verdict] = {
    use Verdict::*;
    &[Je, Re, Mle, Tle, Ole, Wa, Pc]
};

/// The order of precedence for `VerdictRule::WorstInHydroOrder`.
const WORST_FIRST_IN_HYDRO_ORDER: &[Verdict] = {
    use Verdict::*;
    &[Je, Re, Ole, Mle, Tle, Wa, Pc]
};

/// The amount by which a score may exceed its maximum through rounding errors.
const SCORE_TOLERANCE: f64 = 1e-5;

/// The verdict and the score of a test, of a group, or of the whole problem.
#[derive(Clone, Copy)]
struct Subtotal {
    /// The position of its first test, by which the members of a group are ordered.
    first_position: usize,
    verdict: Verdict,
    score: f64,
    max_score: f64,
}

/// Returns the total of the problem, which is `None` without tests, and the result of each group.
/// `results` are those of the tests at `test_indices`.
fn compute_subtotals(
    problem: &Problem,
    test_indices: &[usize],
    results: &[TestResult],
) -> (Option<Subtotal>, Vec<GroupResult>) {
    let mut prerequisites = PrerequisiteTracker::new(problem);
    let mut members = vec![Vec::new(); problem.groups.len()];
    for (position, result) in results.iter().enumerate() {
        let test = &problem.tests[test_indices[position]];
        if result.verdict != Verdict::Ac {
            prerequisites.record_failure(problem, test.group);
        }
        members[test.group].push(Subtotal {
            first_position: position,
            verdict: result.verdict,
            score: result.score,
            // An unbounded score is its own maximum.
            max_score: test.points.max(result.score),
        });
    }
    let max_fractions = compute_max_fractions(problem, &members);
    let (mut top_level_totals, mut groups) = (Vec::new(), Vec::new());
    // A group follows its parent, so reverse order visits the children first.
    for (index, group) in problem.groups.iter().enumerate().rev() {
        let Some(mut subtotal) =
            combine_members(group.scoring, std::mem::take(&mut members[index]))
        else {
            continue;
        };
        let is_blocked = prerequisites.is_group_blocked(problem, index);
        if is_blocked {
            subtotal.score = 0.0;
        }
        if !group.capped_by.is_empty() {
            subtotal.score = subtotal.score.min(
                problem
                    .rules
                    .round_partial_score(max_fractions[index] * subtotal.max_score),
            );
        }
        groups.push(GroupResult {
            name: group.name.clone(),
            verdict: subtotal.verdict,
            score: round_points(subtotal.score),
            max_score: round_points(subtotal.max_score),
        });
        // For its parent, a blocked group is not accepted even if its tests were run and passed.
        if is_blocked && subtotal.verdict == Verdict::Ac {
            subtotal.verdict = Verdict::Skip;
        }
        if !group.scoring.is_ignored {
            group
                .parent
                .map_or(&mut top_level_totals, |parent| &mut members[parent])
                .push(subtotal);
        }
    }
    groups.reverse();
    (
        combine_members(problem.rules.scoring, top_level_totals),
        groups,
    )
}

/// Returns the maximum score that the tests at `test_indices` can earn.
pub fn compute_max_score(problem: &Problem, test_indices: &[usize]) -> f64 {
    let create_skipped_result = |&index: &usize| {
        TestResult::without_run(problem, &problem.tests[index], Verdict::Skip, String::new())
    };
    let (problem_total, _) = compute_subtotals(
        problem,
        test_indices,
        &test_indices
            .iter()
            .map(create_skipped_result)
            .collect::<Vec<_>>(),
    );
    round_points(problem_total.map_or(0.0, |problem_total| problem_total.max_score))
}

/// Computes the verdict and the score of `source` from `results`, which has one result for each
/// selected test of `problem`. With a `compile_error`, the verdict is CE.
pub fn score_submission(
    problem: &PreparedProblem,
    source: &Source,
    mut results: Vec<TestResult>,
    compile_error: Option<String>,
) -> SubmissionResult {
    let (mut problem_total, mut groups) =
        compute_subtotals(problem, problem.get_test_indices(), &results);
    if reject_excess_scores(problem, problem_total, &groups, &mut results) {
        (problem_total, groups) = compute_subtotals(problem, problem.get_test_indices(), &results);
    }
    let failure = results
        .iter()
        .map(|result| result.verdict)
        .find(|verdict| verdict.is_failure());
    let verdict = problem_total
        .map(|problem_total| problem_total.verdict)
        .filter(|&verdict| verdict != Verdict::Skip);
    let has_judge_error = results.iter().any(|result| result.verdict == Verdict::Je);
    SubmissionResult {
        path: encoding::decode_path(&source.path),
        language: source.language.format_title(),
        verdict: match verdict.or(failure).unwrap_or(Verdict::Ac) {
            _ if compile_error.is_some() => Verdict::Ce,
            Verdict::Ac if has_judge_error => Verdict::Je,
            verdict => verdict,
        },
        score: round_points(problem_total.map_or(0.0, |problem_total| problem_total.score)),
        max_score: round_points(problem_total.map_or(0.0, |problem_total| problem_total.max_score)),
        message: compile_error.unwrap_or_default(),
        groups,
        tests: results,
    }
}

/// Gives JE to the scoring tests of each group, or of the whole problem, whose score exceeds the
/// maximum that the package declares. Returns true if it changed any of `results`.
fn reject_excess_scores(
    problem: &PreparedProblem,
    problem_total: Option<Subtotal>,
    groups: &[GroupResult],
    results: &mut [TestResult],
) -> bool {
    let group_totals =
        (groups.iter()).map(|group| (Some(&group.name), group.score, group.max_score));
    let totals = group_totals.chain(
        problem_total.map(|problem_total| (None, problem_total.score, problem_total.max_score)),
    );
    let mut has_changed = false;
    for (name, score, max_score) in totals.filter(|total| total.1 > total.2 + SCORE_TOLERANCE) {
        let [score, max_score] = [score, max_score].map(|points| format_decimal(points, 6));
        let subject = name.map_or("the problem".into(), |name| format!("group {name}"));
        for (result, &test_index) in results.iter_mut().zip(problem.get_test_indices()) {
            let ancestor_indices = problem.iter_ancestors(problem.tests[test_index].group);
            let ancestors: Vec<_> = ancestor_indices
                .map(|index| &problem.groups[index])
                .collect();
            if result.score > 0.0
                && name.is_none_or(|name| ancestors.iter().any(|group| group.name == *name))
                && !ancestors.iter().any(|group| group.scoring.is_ignored)
            {
                (result.verdict, result.score, has_changed) = (Verdict::Je, 0.0, true);
                result.message = text::escape_nonprintable(format!(
                    "the score of {subject} is {score}, above its maximum of {max_score}"
                ));
            }
        }
    }
    has_changed
}

/// Returns, for each group, the maximum fraction of its points that `capped_by` lets it earn: the
/// lowest fraction of any test in it or, transitively, in the groups that it is `capped_by`.
fn compute_max_fractions(problem: &Problem, test_totals: &[Vec<Subtotal>]) -> Vec<f64> {
    let mut max_fractions = Vec::<f64>::new();
    for (group, test_totals) in problem.groups.iter().zip(test_totals) {
        let fractions = test_totals.iter().map(|test| match test.verdict {
            Verdict::Ac => 1.0,
            Verdict::Pc => test.score / test.max_score,
            _ => 0.0,
        });
        let inherited_fractions = group
            .capped_by
            .iter()
            .filter_map(|&capping_group| max_fractions.get(capping_group).copied());
        max_fractions.push(fractions.chain(inherited_fractions).fold(1.0, f64::min));
    }
    max_fractions
}

/// Combines the tests and child groups of a group according to `scoring`. Returns `None` if there
/// are no `members`.
fn combine_members(scoring: Scoring, mut members: Vec<Subtotal>) -> Option<Subtotal> {
    members.sort_by_key(|member| member.first_position);
    let first_position = members.first()?.first_position;
    let max_score = scoring
        .aggregate
        .combine_points(members.iter().map(|member| member.max_score));
    let max_score = scoring.points.unwrap_or(max_score);
    let failure_index = members
        .iter()
        .position(|member| member.verdict.is_failure());
    if let Some(index) = failure_index.filter(|_| scoring.stops_at_failure) {
        members.truncate(index + 1);
    }
    if (scoring.verdict, scoring.aggregate) == (VerdictRule::WorstInHydroOrder, Aggregate::Min)
        && let Some(index) =
            (members.iter()).position(|member| member.verdict.is_failure() && member.score == 0.0)
    {
        members.truncate(index + 1);
    }
    let has_verdict = |verdict: Verdict| members.iter().any(|member| member.verdict == verdict);
    let verdict = match (scoring.verdict, failure_index) {
        (_, None) if has_verdict(Verdict::Skip) => Verdict::Skip,
        _ if scoring.accepts_any && has_verdict(Verdict::Ac) => Verdict::Ac,
        (VerdictRule::AlwaysAccept, _) | (_, None) => Verdict::Ac,
        (VerdictRule::First, Some(index)) => members[index].verdict,
        (VerdictRule::Worst, _) => *WORST_FIRST.iter().find(|&&verdict| has_verdict(verdict))?,
        (VerdictRule::WorstInHydroOrder, _) => *WORST_FIRST_IN_HYDRO_ORDER
            .iter()
            .find(|&&verdict| has_verdict(verdict))?,
    };
    let score = match scoring.aggregate {
        _ if scoring.zeroes_if_rejected && verdict != Verdict::Ac => 0.0,
        Aggregate::AllOrNothing if verdict == Verdict::Ac => max_score,
        Aggregate::AllOrNothing => 0.0,
        aggregate => aggregate.combine_points(members.iter().map(|member| member.score)),
    };
    Some(Subtotal {
        first_position,
        verdict,
        score,
        max_score,
    })
}

/// Rounds to six decimals, so that equal shares of 30 points add up to 30 and not to
/// 29.999999999999996. Also converts -0.0 to 0.0.
fn round_points(points: f64) -> f64 {
    (points * 1e6).round() / 1e6 + 0.0
}
