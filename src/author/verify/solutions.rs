//! Running a problem's solutions, skipping the tests that cannot affect their expectations.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::expectation::describe_expectation;
use super::findings::*;
use super::solution_run::SolutionRun;
use crate::judge::{
    GradeOptions, GradeRequest, Judge, PreparedProblem, ProgressObserver, SkipScope, TestResult,
};
use crate::problem::{ExpectationRule, ExpectationScope, Problem, Solution, Verdict, VerdictRule};
use crate::program::Source;

/// A run is killed at the time limit × `too_slow` × this factor, so that a slow solution can be
/// seen to exceed the margin.
const MARGIN_OVERRUN_FACTOR: f64 = 4.0 / 3.0;

/// A solution that will be run, on the default tests or on one opt-in group, to produce one
/// [`SolutionRun`].
pub struct PlannedRun {
    /// The solution, with only the expectations that concern this run's tests.
    solution: Solution,
    source: Source,
    /// The index of the opt-in group to run; `None` for the default tests.
    opt_in_group: Option<usize>,
}

/// Returns the indices of the tests that any of `planned_runs` needs.
pub fn list_needed_tests(problem: &Problem, planned_runs: &[PlannedRun]) -> Vec<usize> {
    let is_needed = |&index: &usize| {
        planned_runs
            .iter()
            .any(|run| run.needs_test(problem, index))
    };
    (0..problem.tests.len()).filter(is_needed).collect()
}

/// Grades each of `planned_runs` that has a test in `problem`. If `is_exhaustive`, no test is
/// skipped. The caller checks the expectations.
pub fn run_solutions(
    problem: &PreparedProblem,
    planned_runs: Vec<PlannedRun>,
    judge: &Judge,
    is_exhaustive: bool,
    observer: ProgressObserver,
) -> Result<Vec<SolutionRun>> {
    let runs = planned_runs.into_iter().map(Arc::new);
    let runs = runs.map(|run| (create_request(problem, &run, is_exhaustive), run));
    let (requests, runs): (Vec<_>, Vec<_>) = runs
        .filter(|(request, _)| !request.problem.get_test_indices().is_empty())
        .unzip();
    let results = judge.grade_submissions(&requests, observer)?;
    let solution_runs = runs
        .iter()
        .zip(&requests)
        .zip(results)
        .map(|((run, request), result)| {
            let solution = &run.solution;
            let expectations = solution.expectations.iter();
            let descriptions =
                expectations.map(|expectation| describe_expectation(problem, expectation));
            SolutionRun {
                solution_name: solution.name.clone(),
                path: solution.source_spec.path.clone(),
                opt_in_group: run
                    .opt_in_group
                    .map(|group| problem.groups[group].name.clone()),
                expectations: solution.expectations.clone(),
                expectation_summary: descriptions.collect::<Vec<_>>().join("; "),
                bounds_time_limit: solution.bounds_time_limit,
                lower_bound_scopes: solution.lower_bound_scopes.clone(),
                test_indices: request.problem.get_test_indices().into(),
                result,
                meets_expectations: true,
            }
        });
    Ok(solution_runs.collect())
}

/// Returns the request for `run`, which skips tests only if `is_exhaustive` is false. Its timeout
/// exceeds the `too_slow` margin.
fn create_request(
    problem: &PreparedProblem,
    run: &Arc<PlannedRun>,
    is_exhaustive: bool,
) -> GradeRequest {
    let mut options = GradeOptions {
        runs_all_tests: is_exhaustive || run.needs_all_tests(),
        timeout_factor: Some(problem.authoring.margins.too_slow * MARGIN_OVERRUN_FACTOR),
        ..GradeOptions::default()
    };
    if !is_exhaustive {
        let (run, problem) = (run.clone(), problem.clone());
        options.skip_rule = Some(Arc::new(move |result| {
            run.compute_skip_scope(&problem, result)
        }));
    }
    let selected_tests = problem.filter_tests(|index| run.needs_test(problem, index));
    GradeRequest::new(selected_tests, run.source.clone(), options)
}

/// Returns `group_index` if that group is opt-in, and `None` if it belongs to the default tests.
fn get_opt_in_group(problem: &Problem, group_index: usize) -> Option<usize> {
    problem.groups[group_index].is_opt_in.then_some(group_index)
}

/// Plans a run of each solution on the default tests and on each opt-in group, omitting those on
/// which it has no expectation. Appends to `findings` for each solution that cannot be run, and if
/// none is expected to be accepted.
pub fn plan_runs(
    problem: &Problem,
    judge: &Judge,
    findings: &mut Vec<VerifyFinding>,
) -> Vec<PlannedRun> {
    let mut expectations = problem
        .authoring
        .solutions
        .iter()
        .flat_map(|solution| &solution.expectations);
    if !expectations.any(|expectation| {
        expectation.scope == ExpectationScope::DefaultTests
            && expectation.rule.requires_verdict(Verdict::Ac)
    }) {
        findings.push(NO_ACCEPTED_SOLUTION.create_finding(
            problem.get_settings_path(),
            "no solution is expected to be accepted, so the tests may be unsolvable",
        ));
    }
    let mut planned_runs = Vec::new();
    for solution in &problem.authoring.solutions {
        if solution.expectations.is_empty() {
            findings.push(NO_EXPECTATION.create_finding(
                &solution.source_spec.path,
                "the solution has no expected verdict",
            ));
            continue;
        }
        let source = judge.compiler.recognise_source(&solution.source_spec);
        let source = match source.and_then(|source| source.apply_submission_rules(problem)) {
            Ok(source) => source,
            Err(error) => {
                // An external package may have solutions in languages that this host lacks.
                let check = if problem.is_external {
                    UNCHECKED
                } else {
                    CANNOT_JUDGE
                };
                findings.push(check.create_finding_from_error(&solution.source_spec.path, &error));
                continue;
            }
        };
        let mut expectations_by_group = BTreeMap::<_, Vec<_>>::new();
        for expectation in &solution.expectations {
            let opt_in_group = match expectation.scope {
                ExpectationScope::Group(group) => get_opt_in_group(problem, group),
                _ => None,
            };
            expectations_by_group
                .entry(opt_in_group)
                .or_default()
                .push(expectation.clone());
        }
        for (opt_in_group, expectations) in expectations_by_group {
            planned_runs.push(PlannedRun {
                solution: Solution {
                    expectations,
                    ..solution.clone()
                },
                source: source.clone(),
                opt_in_group,
            });
        }
    }
    planned_runs
}

impl PlannedRun {
    /// Returns true if the test at `test_index` belongs to this run.
    fn needs_test(&self, problem: &Problem, test_index: usize) -> bool {
        get_opt_in_group(problem, problem.tests[test_index].group) == self.opt_in_group
    }

    /// Returns true if the expectations or the time margins may depend on a test that cannot change
    /// the overall score or verdict.
    fn needs_all_tests(&self) -> bool {
        self.solution.expectations.iter().any(|expectation| {
            match (&expectation.rule, &expectation.scope) {
                (ExpectationRule::Score(_), ExpectationScope::DefaultTests) => false,
                (ExpectationRule::Verdict(_), ExpectationScope::DefaultTests) => {
                    expectation.rule.requires_verdict(Verdict::Tle)
                }
                _ => true,
            }
        })
    }

    /// Returns the tests that can be skipped after `result` without affecting any expectation.
    fn compute_skip_scope(&self, problem: &Problem, result: &TestResult) -> SkipScope {
        if !result.verdict.is_failure() {
            return SkipScope::Nothing;
        }
        let margin_time = result
            .time_limit
            .mul_f64(problem.authoring.margins.too_slow);
        let is_timeout_within_margin =
            result.verdict == Verdict::Tle && result.get_charged_time() < margin_time;
        let skip_scopes = self.solution.expectations.iter().map(|expectation| {
            match (&expectation.rule, &expectation.scope) {
                // A later test may still exceed the margin.
                (rule, _) if is_timeout_within_margin && rule.requires_verdict(Verdict::Tle) => {
                    SkipScope::Nothing
                }
                (ExpectationRule::Verdict(_), ExpectationScope::DefaultTests)
                    if uses_first_failure_verdict(problem) =>
                {
                    SkipScope::Remaining
                }
                (ExpectationRule::Verdict(_), ExpectationScope::Group(_))
                    if uses_first_failure_verdict(problem) =>
                {
                    SkipScope::Group
                }
                (ExpectationRule::Permitted(permitted), ExpectationScope::DefaultTests)
                    if !permitted.contains(result.verdict) =>
                {
                    SkipScope::Remaining
                }
                (ExpectationRule::Required(required), ExpectationScope::DefaultTests)
                    if required.contains(result.verdict) =>
                {
                    SkipScope::Remaining
                }
                _ => SkipScope::Nothing,
            }
        });
        skip_scopes.min().unwrap_or(SkipScope::Remaining)
    }
}

/// Returns true if the verdict of the problem and of each group is that of its first failing test.
fn uses_first_failure_verdict(problem: &Problem) -> bool {
    let groups = problem.groups.iter().map(|group| group.scoring);
    (groups.chain([problem.rules.scoring])).all(|scoring| {
        scoring.verdict == VerdictRule::First && !scoring.accepts_any && !scoring.is_ignored
    })
}
