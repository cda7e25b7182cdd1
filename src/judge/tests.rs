//! Unit tests of scoring, skipping and repeated measurements.

use std::sync::LazyLock;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::remeasure::{TimingLock, measure_test};
use super::test_fixtures::*;
use super::*;
use crate::base::testing::create_seeded_config;
use crate::problem::Verdict::{Ac, Je, Pc, Re, Skip, Tle, Wa};
use crate::problem::{Aggregate, Group, Problem, Scoring, VerdictRule};
use crate::program::Source;

static SOURCE: LazyLock<Source> = LazyLock::new(|| create_source(&create_judge(1)));

/// Grades `problem` with `verdicts` as the results of its tests. Up to `job_count` tests run at
/// once, and `choices` selects the one that finishes next.
fn simulate_grading(
    problem: &PreparedProblem,
    verdicts: &[Verdict],
    runs_all_tests: bool,
    (job_count, choices): (usize, &[Index]),
) -> SubmissionResult {
    let options = GradeOptions {
        runs_all_tests,
        ..GradeOptions::default()
    };
    let mut collector = ResultCollector::new(problem, &options, CachedResults::new());
    let (mut running_positions, mut choices) = (Vec::new(), choices.iter().cycle());
    while !collector.is_complete() {
        let free_count = job_count - running_positions.len();
        running_positions
            .extend(std::iter::from_fn(|| collector.claim_next_test()).take(free_count));
        let index = choices
            .next()
            .map_or(0, |choice| choice.index(running_positions.len()));
        let position = running_positions.remove(index);
        collector.record_result(
            position,
            create_result(problem, position, verdicts[position], 1),
        );
    }
    collector.into_submission_result(&SOURCE, None)
}

fn list_verdicts(result: &SubmissionResult) -> Vec<Verdict> {
    result.tests.iter().map(|test| test.verdict).collect()
}

fn create_group(aggregate: Aggregate) -> Group {
    let scoring = Scoring {
        aggregate,
        ..Scoring::default()
    };
    Group {
        scoring,
        ..Group::default()
    }
}

/// The combinations of scoring features that package formats can express.
#[derive(Clone, Copy, Debug, PartialEq)]
enum ScoringFeatures {
    /// Nested groups, each of which may require an earlier one, as in most formats.
    Requirements,
    /// Nested groups with `accepts_any`, `stops_at_failure` and `zeroes_if_rejected`, as in the
    /// legacy ICPC format.
    LegacyIcpc,
    /// `Min` groups, each of whose fraction of its points may be limited to that of an earlier
    /// one, as in Lemon.
    CappedBy,
}

fn generate_scoring(features: ScoringFeatures) -> impl Strategy<Value = Scoring> {
    use Aggregate::*;
    use VerdictRule::*;
    let (aggregates, verdict_rules): (&[_], &[_]) = match features {
        ScoringFeatures::Requirements => {
            (&[Sum, Min, Max, AllOrNothing], &[First, WorstInHydroOrder])
        }
        ScoringFeatures::LegacyIcpc => (
            &[Sum, Min, Max, Average, AllOrNothing],
            &[First, Worst, AlwaysAccept],
        ),
        ScoringFeatures::CappedBy => (&[Min], &[First]),
    };
    let has_flags = features == ScoringFeatures::LegacyIcpc;
    let flags = prop::array::uniform4(prop::bool::weighted(0.2));
    (select(aggregates), select(verdict_rules), flags).prop_map(
        move |(aggregate, verdict, flags)| Scoring {
            aggregate,
            verdict,
            points: None,
            is_ignored: flags[0] && features != ScoringFeatures::CappedBy,
            accepts_any: flags[1] && has_flags,
            stops_at_failure: flags[2] && has_flags,
            zeroes_if_rejected: flags[3] && has_flags,
        },
    )
}

/// Generates a tree of groups in depth-first order, with one to three tests in each leaf. A group
/// may depend on an earlier group that is not its ancestor.
fn generate_problem(features: ScoringFeatures) -> impl Strategy<Value = Problem> {
    let dependency = prop::option::of(any::<Index>());
    let group = (
        generate_scoring(features),
        any::<Index>(),
        dependency,
        1..=3_usize,
    );
    let groups = prop::collection::vec(group, 1..6);
    (generate_scoring(features), groups).prop_map(move |(root_scoring, specifications)| {
        let (mut groups, mut ancestors) = (Vec::<Group>::new(), Vec::new());
        for (index, &(scoring, depth, dependency, _)) in specifications.iter().enumerate() {
            ancestors.truncate(match features {
                ScoringFeatures::CappedBy => 0,
                _ => depth.index(ancestors.len() + 1),
            });
            let candidates: Vec<_> = (0..index)
                .filter(|other| !ancestors.contains(other))
                .collect();
            let dependency = dependency
                .filter(|_| !candidates.is_empty())
                .map(|choice| *choice.get(&candidates));
            groups.push(Group {
                name: index.to_string(),
                parent: ancestors.last().copied(),
                scoring,
                requires: Vec::from_iter(
                    dependency.filter(|_| features == ScoringFeatures::Requirements),
                ),
                capped_by: Vec::from_iter(
                    dependency.filter(|_| features == ScoringFeatures::CappedBy),
                ),
                ..Group::default()
            });
            ancestors.push(index);
        }
        let is_leaf = |&index: &usize| groups.iter().all(|group| group.parent != Some(index));
        let test_groups: Vec<_> = (0..groups.len())
            .filter(is_leaf)
            .flat_map(|index| vec![index; specifications[index].3])
            .collect();
        let mut problem = create_problem(groups, &test_groups);
        if features != ScoringFeatures::CappedBy {
            problem.rules.scoring = root_scoring;
        }
        problem
    })
}

/// Describes the scoring tree of `problem` and the verdicts of `result`, for a failure message.
fn describe_scoring(problem: &Problem, result: &SubmissionResult) -> String {
    let groups = problem.groups.iter().map(|group| {
        let Group {
            parent,
            scoring,
            requires,
            capped_by,
            ..
        } = group;
        format!("parent {parent:?}, requires {requires:?}, capped by {capped_by:?}, {scoring:?}\n")
    });
    let tests: Vec<_> = result
        .tests
        .iter()
        .map(|test| (&test.group, test.verdict))
        .collect();
    format!(
        "\n{:?}\n{}{tests:?}",
        problem.rules.scoring,
        groups.collect::<String>()
    )
}

proptest! {
    #![proptest_config(create_seeded_config())]

    #[test]
    fn skipping_never_changes_the_score_in_any_arrival_order(
        problem in select(&[
            ScoringFeatures::Requirements,
            ScoringFeatures::LegacyIcpc,
            ScoringFeatures::CappedBy,
        ]).prop_flat_map(generate_problem),
        // A problem has at most 5 groups of 3 tests.
        verdicts in prop::collection::vec(select(&[Ac, Ac, Ac, Ac, Pc, Wa, Tle, Re]), 15),
        job_count in 2..8_usize,
        choices in prop::collection::vec(any::<Index>(), 15),
    ) {
        let problem = select_all_tests(problem);
        let without_skipping = simulate_grading(&problem, &verdicts, true, (1, &[]));
        let sequential = simulate_grading(&problem, &verdicts, false, (1, &[]));
        let parallel = simulate_grading(&problem, &verdicts, false, (job_count, &choices));
        prop_assert_eq!(list_verdicts(&parallel), list_verdicts(&sequential));
        for result in [sequential, parallel] {
            prop_assert_eq!(
                (result.score, result.max_score),
                (without_skipping.score, without_skipping.max_score),
                "{}",
                describe_scoring(&problem, &result)
            );
        }
    }
}

/// Each test is worth 10 points, of which PC earns 4.
#[test]
fn aggregate_determines_the_score_and_the_skipped_tests() {
    for (aggregate, expected_verdicts, expected_score) in [
        (Aggregate::Sum, [Ac, Pc, Wa, Ac], (24.0, 40.0)),
        (Aggregate::Min, [Ac, Pc, Wa, Skip], (0.0, 10.0)),
        (Aggregate::Max, [Ac, Pc, Wa, Ac], (10.0, 10.0)),
        (Aggregate::Average, [Ac, Pc, Wa, Ac], (6.0, 10.0)),
        (Aggregate::AllOrNothing, [Ac, Pc, Skip, Skip], (0.0, 40.0)),
    ] {
        let problem = select_all_tests(create_problem(vec![create_group(aggregate)], &[0; 4]));
        let result = simulate_grading(&problem, &[Ac, Pc, Wa, Ac], false, (1, &[]));
        assert_eq!(list_verdicts(&result), expected_verdicts, "{aggregate:?}");
        assert_eq!(
            (result.score, result.max_score),
            expected_score,
            "{aggregate:?}"
        );
    }
}

#[test]
fn failed_requirement_blocks_its_dependents_transitively() {
    let mut groups = vec![create_group(Aggregate::Sum); 4];
    (groups[1].requires, groups[2].requires) = (vec![0], vec![1]);
    let problem = select_all_tests(create_problem(groups, &[0, 1, 2, 3]));
    for (runs_all_tests, expected) in [(false, [Wa, Skip, Skip, Ac]), (true, [Wa, Ac, Ac, Ac])] {
        let result = simulate_grading(&problem, &[Wa, Ac, Ac, Ac], runs_all_tests, (1, &[]));
        assert_eq!(list_verdicts(&result), expected);
        assert_eq!((result.verdict, result.score), (Wa, 10.0));
    }
}

#[test]
fn verdict_rule_selects_among_the_failures() {
    use VerdictRule::*;
    for (rule, expected) in [(First, Wa), (Worst, Re), (AlwaysAccept, Ac)] {
        let mut group = create_group(Aggregate::Sum);
        group.scoring.verdict = rule;
        let problem = select_all_tests(create_problem(vec![group], &[0; 3]));
        let result = simulate_grading(&problem, &[Wa, Re, Tle], false, (1, &[]));
        assert_eq!(result.verdict, expected, "{rule:?}");
    }
}

#[test]
fn score_above_the_declared_maximum_is_a_judge_error() {
    let mut group = create_group(Aggregate::Sum);
    group.scoring.points = Some(15.0);
    let problem = select_all_tests(create_problem(vec![group], &[0; 3]));
    let result = simulate_grading(&problem, &[Ac, Wa, Ac], false, (1, &[]));
    assert_eq!(
        (list_verdicts(&result), result.score),
        (vec![Je, Wa, Je], 0.0)
    );
}

#[test]
fn tests_with_cached_results_are_not_run() {
    let problem = select_all_tests(create_problem(vec![Group::default()], &[0; 3]));
    let cached_results = CachedResults::from([(1, create_result(&problem, 1, Wa, 1))]);
    let mut collector = ResultCollector::new(&problem, &GradeOptions::default(), cached_results);
    assert_eq!(collector.count_unclaimed_tests(), 2);
    let positions = std::iter::from_fn(|| collector.claim_next_test());
    assert_eq!(positions.collect::<Vec<_>>(), [0, 2]);
}

#[test]
fn preparing_fails_without_a_final_time_limit_or_with_a_missing_file() {
    let mut problem = create_problem(vec![Group::default()], &[0; 2]);
    problem.tests[1].answer = problem.tests[1].answer.join("missing");
    assert!(PreparedProblem::new(problem.clone(), vec![0]).is_ok());
    assert!(PreparedProblem::new(problem.clone(), vec![0, 1]).is_err());
    // A `time_resolution` means that the limit has yet to be derived from the solutions.
    problem.rules.time_resolution = Some(problem.rules.limits.time);
    assert!(PreparedProblem::new(problem, vec![0]).is_err());
}

#[test]
fn time_near_or_above_the_limit_is_measured_again_until_a_timeout_is_confirmed() {
    let problem = select_all_tests(create_problem(vec![Group::default()], &[0]));
    let (timing_lock, state) = (TimingLock::default(), TimeoutState::new(None));
    // The limit is 1000 ms. The fifth row confirms a timeout, so the sixth is measured only once.
    for (runs, expected_verdict, expected_ms, is_near_limit) in [
        (&[(Ac, 500)][..], Ac, 500, false),
        (&[(Tle, 1100), (Ac, 950)], Ac, 950, true),
        (&[(Ac, 950), (Tle, 1100)], Ac, 950, true),
        (&[(Wa, 950), (Ac, 910)], Wa, 950, true),
        (&[(Tle, 1500), (Tle, 1250)], Tle, 1250, false),
        (&[(Tle, 1500)], Tle, 1500, false),
    ] {
        let (mut remaining_runs, mut timeouts) = (runs.iter(), Vec::new());
        let run_test = |timeout: Duration| {
            timeouts.push(timeout.as_millis());
            let &(verdict, cpu_ms) = remaining_runs.next().unwrap();
            Ok(create_result(&problem, 0, verdict, cpu_ms))
        };
        let (mut timing, limit) = (timing_lock.lock_shared(), Duration::from_secs(1));
        let result = measure_test(&mut timing, limit, &state, run_test).unwrap();
        assert_eq!(timeouts, [1500, 1200][..runs.len()], "{runs:?}");
        assert_eq!(
            (
                result.verdict,
                result.get_charged_time().as_millis(),
                result.is_near_limit
            ),
            (expected_verdict, expected_ms, is_near_limit),
            "{runs:?}"
        );
    }
}
