//! The result of running one solution for `verify`, with the expectations that apply to it.

use std::path::PathBuf;

use crate::judge::{SubmissionResult, TestResult, Verdict};
use crate::problem::{Expectation, ExpectationScope, Problem};

/// The result of one solution on the default tests, or on one opt-in group.
pub struct SolutionRun {
    /// The solution's path relative to the solutions directory.
    pub solution_name: String,
    /// The path of the solution's source.
    pub path: PathBuf,
    /// The name of the opt-in group that was run; `None` for the default tests.
    pub opt_in_group: Option<String>,
    /// The solution's expectations that apply to these tests.
    pub expectations: Vec<Expectation>,
    /// The expectations as text, such as `WA; AC on small`.
    pub expectation_summary: String,
    /// If false, the solution's times are ignored in the analysis of the time limit.
    pub bounds_time_limit: bool,
    /// If set, the only scopes in which the solution bounds the time limit from below.
    pub lower_bound_scopes: Option<Vec<ExpectationScope>>,
    /// For each entry of `result.tests`, the index of that test in the problem.
    pub(super) test_indices: Vec<usize>,
    /// The judge's result.
    pub result: SubmissionResult,
    /// True if the result satisfies all of `expectations`.
    pub meets_expectations: bool,
}

/// Returns true if `verdict` shows that the solution is wrong. A judge error does not.
pub(super) fn is_detection(verdict: Verdict) -> bool {
    verdict.is_failure() && verdict != Verdict::Je
}

impl SolutionRun {
    /// Returns the names of the tests that detect the solution: it fails them, and not through a
    /// judge error.
    pub fn iter_detecting_tests(&self) -> impl Iterator<Item = &str> {
        let tests = self.result.tests.iter();
        tests
            .filter(|test| is_detection(test.verdict))
            .map(|test| test.name.as_str())
    }

    /// Returns the results of the tests that are in `scope`.
    pub fn iter_results_in_scope<'a>(
        &'a self,
        problem: &'a Problem,
        scope: &'a ExpectationScope,
    ) -> impl Iterator<Item = &'a TestResult> + Clone {
        let results = self.test_indices.iter().zip(&self.result.tests);
        let results = results.filter(move |&(&test, _)| scope.contains_test(problem, test));
        results.map(|(_, result)| result)
    }
}
