//! [`ResultCollector`], which selects the next test of one request and collects their results.
//!
//! Results may arrive in any order but take effect in suite order, so the set of skipped tests does
//! not depend on the number of jobs.

use super::prepared_problem::PreparedProblem;
use super::request::{CachedResults, GradeOptions};
use super::results::{SubmissionResult, TestResult, Verdict};
use super::score;
use super::skip_tracker::SkipTracker;
use crate::program::Source;

/// The state of the tests of one submission. It runs nothing itself.
pub struct ResultCollector {
    problem: PreparedProblem,
    /// The final results of a prefix of the tests.
    ordered_results: Vec<TestResult>,
    /// The results that wait for an earlier test to finish, by position (see [`PreparedProblem`]).
    buffered_results: CachedResults,
    /// No test before this position remains to be claimed.
    next_position: usize,
    unclaimed_count: usize,
    /// The number of tests that have been claimed and have no result yet.
    running_count: usize,
    skip_tracker: SkipTracker,
    /// The number of further results that may retain their failure details.
    remaining_details_count: usize,
}

impl ResultCollector {
    /// Creates a collector for the selected tests of `problem`, with `cached_results` recorded.
    pub fn new(
        problem: &PreparedProblem,
        options: &GradeOptions,
        cached_results: CachedResults,
    ) -> Self {
        let test_count = problem.get_test_indices().len();
        let mut collector = Self {
            problem: problem.clone(),
            ordered_results: Vec::with_capacity(test_count),
            unclaimed_count: test_count.saturating_sub(cached_results.len()),
            buffered_results: cached_results,
            next_position: 0,
            running_count: 0,
            skip_tracker: SkipTracker::new(problem.clone(), options.clone()),
            remaining_details_count: options.max_failure_details,
        };
        collector.apply_buffered_results();
        collector
    }

    /// Returns the position of the next test to run, whose result the caller must then record.
    pub(super) fn claim_next_test(&mut self) -> Option<usize> {
        let mut positions = self.next_position..self.get_test_count();
        let position = positions.find(|position| {
            !self.skip_tracker.is_skipped(*position)
                && !self.buffered_results.contains_key(position)
        });
        self.next_position = positions.start;
        if position.is_some() {
            self.unclaimed_count -= 1;
            self.running_count += 1;
        }
        position
    }

    /// Records the `result` of the claimed test at `position`.
    pub(super) fn record_result(&mut self, position: usize, result: TestResult) {
        self.running_count -= 1;
        self.buffered_results.insert(position, result);
        self.apply_buffered_results();
    }

    /// Returns true if every test has a result or is skipped, and none is still running.
    pub fn is_complete(&self) -> bool {
        self.running_count == 0 && self.ordered_results.len() == self.get_test_count()
    }

    /// Returns the number of tests that are unclaimed and have no cached result, including skipped
    /// tests.
    pub fn count_unclaimed_tests(&self) -> usize {
        self.unclaimed_count
    }

    /// Scores the submission `source`, with every test that has no result skipped. With a
    /// `compile_error`, its verdict is CE.
    pub fn into_submission_result(
        mut self,
        source: &Source,
        compile_error: Option<String>,
    ) -> SubmissionResult {
        for position in self.ordered_results.len()..self.get_test_count() {
            (self.ordered_results).push(self.create_skipped_result(position));
        }
        score::score_submission(&self.problem, source, self.ordered_results, compile_error)
    }

    /// Extends `ordered_results` up to the first test that is neither skipped nor finished. A test
    /// that became skipped while it was running counts as skipped.
    fn apply_buffered_results(&mut self) {
        for position in self.ordered_results.len()..self.get_test_count() {
            let mut result = match self.buffered_results.remove(&position) {
                _ if self.skip_tracker.is_skipped(position) => self.create_skipped_result(position),
                Some(result) => result,
                None => break,
            };
            self.skip_tracker.record_result(position, &result);
            match self.remaining_details_count {
                0 => result.failure_details = None,
                _ => self.remaining_details_count -= usize::from(result.failure_details.is_some()),
            }
            self.ordered_results.push(result);
        }
        self.next_position = self.next_position.max(self.ordered_results.len());
    }

    fn create_skipped_result(&self, position: usize) -> TestResult {
        let test = self.problem.get_test(position);
        TestResult::without_run(&self.problem, test, Verdict::Skip, String::new())
    }

    fn get_test_count(&self) -> usize {
        self.problem.get_test_indices().len()
    }
}
