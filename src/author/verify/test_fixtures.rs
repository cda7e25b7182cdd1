//! Solution runs for unit tests.

use super::solution_run::SolutionRun;
use crate::author::test_fixtures::create_test_result;
use crate::judge::SubmissionResult;
use crate::problem::{Expectation, ExpectationRule, ExpectationScope, Problem, Verdict, Verdicts};

/// Returns the rule that the overall verdict is `verdict`.
pub fn create_verdict_rule(verdict: Verdict) -> ExpectationRule {
    ExpectationRule::Verdict(Verdicts(vec![verdict]))
}

/// Returns a run that is expected to satisfy `rule` on the default tests. `outcomes` has the
/// verdict and the CPU time in milliseconds of each test of `problem`.
pub fn create_solution_run(
    problem: &Problem,
    rule: ExpectationRule,
    outcomes: &[(Verdict, u64)],
) -> SolutionRun {
    let mut tests = Vec::new();
    for (test, &(verdict, cpu_ms)) in problem.tests.iter().zip(outcomes) {
        tests.push(create_test_result(verdict, cpu_ms));
        tests.last_mut().unwrap().name = test.name.clone();
    }
    let failure = tests.iter().find(|test| test.verdict.is_failure());
    let scope = ExpectationScope::DefaultTests;
    SolutionRun {
        solution_name: "a.cpp".into(),
        path: "/p/solutions/a.cpp".into(),
        opt_in_group: None,
        expectations: vec![Expectation { scope, rule }],
        expectation_summary: String::new(),
        bounds_time_limit: true,
        lower_bound_scopes: None,
        test_indices: (0..tests.len()).collect(),
        result: SubmissionResult {
            path: String::new(),
            language: String::new(),
            verdict: failure.map_or(Verdict::Ac, |test| test.verdict),
            score: tests.iter().map(|test| test.score).sum(),
            max_score: 10.0 * tests.len() as f64,
            message: String::new(),
            groups: Vec::new(),
            tests,
        },
        meets_expectations: true,
    }
}
