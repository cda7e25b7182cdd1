//! Deciding which tests to skip, given the results of the tests before them.

use std::collections::HashMap;

use super::prepared_problem::PreparedProblem;
use super::prerequisites::PrerequisiteTracker;
use super::request::{GradeOptions, SkipScope};
use super::results::{TestResult, Verdict};
use crate::problem::{Aggregate, Problem, VerdictRule};

/// A node of the scoring tree: the index of a group, or `None` for the whole problem.
type ScoringNode = Option<usize>;

/// Tracks the tests of one submission that are skipped: those that cannot change its score, those
/// that its skip rule selects, and all remaining tests once a checker has exceeded a limit.
pub struct SkipTracker {
    problem: PreparedProblem,
    options: GradeOptions,
    prerequisites: PrerequisiteTracker,
    /// The nodes whose remaining tests are skipped. Each maps to the child group, if any, that is
    /// exempt because its own score is not final yet.
    skipped_nodes: HashMap<ScoringNode, Option<usize>>,
}

impl SkipTracker {
    /// Creates a tracker that skips no test yet.
    pub fn new(problem: PreparedProblem, options: GradeOptions) -> Self {
        Self {
            prerequisites: PrerequisiteTracker::new(&problem),
            problem,
            options,
            skipped_nodes: HashMap::new(),
        }
    }

    /// Records the `result` of the test at index `position` of the problem's selected tests.
    /// Results must be recorded in order of position.
    pub fn record_result(&mut self, position: usize, result: &TestResult) {
        let problem = &self.problem;
        let group_index = problem.get_test(position).group;
        let scope = match &self.options.skip_rule {
            // A checker that exceeded its limit would do so on every test.
            _ if result.verdict == Verdict::Je && result.was_stopped => SkipScope::Remaining,
            Some(skip_rule) => skip_rule(result),
            None => SkipScope::Nothing,
        };
        match scope {
            SkipScope::Nothing => {}
            SkipScope::Group => _ = self.skipped_nodes.insert(Some(group_index), None),
            SkipScope::Remaining => _ = self.skipped_nodes.insert(None, None),
        }
        if self.options.runs_all_tests || !result.verdict.is_failure() {
            return;
        }
        self.prerequisites.record_failure(problem, group_index);
        // True while the score of the current node is certain to be 0.
        let mut is_zero = result.score == 0.0;
        for (node, child) in iter_path_to_root(problem, group_index) {
            let scoring = node.map_or(problem.rules.scoring, |index| problem.groups[index].scoring);
            let may_be_accepted =
                scoring.accepts_any || scoring.verdict == VerdictRule::AlwaysAccept;
            is_zero = match scoring.aggregate {
                Aggregate::AllOrNothing => !may_be_accepted,
                Aggregate::Min => is_zero,
                Aggregate::Sum | Aggregate::Max | Aggregate::Average => false,
            };
            if is_zero && scoring.verdict != VerdictRule::Worst && !may_be_accepted {
                self.skipped_nodes.insert(node, None);
            } else if scoring.stops_at_failure {
                self.skipped_nodes.entry(node).or_insert(child);
            }
            if may_be_accepted || scoring.is_ignored {
                break;
            }
        }
    }

    /// Returns true if the test at `position` is skipped, given the results recorded so far.
    pub fn is_skipped(&self, position: usize) -> bool {
        let group_index = self.problem.get_test(position).group;
        let is_node_skipped = |(node, child)| {
            let exempt_child = self.skipped_nodes.get(&node);
            exempt_child
                .is_some_and(|&exempt_child| exempt_child.is_none() || exempt_child != child)
        };
        iter_path_to_root(&self.problem, group_index).any(is_node_skipped)
            || (self.prerequisites).is_group_blocked(&self.problem, group_index)
    }
}

/// Iterates over the nodes from the group at `group_index` up to the whole problem. Each comes with
/// its child on that path, which is `None` for the first.
fn iter_path_to_root(
    problem: &Problem,
    group_index: usize,
) -> impl Iterator<Item = (ScoringNode, Option<usize>)> {
    let children = problem.iter_ancestors(group_index);
    let parents = children.map(|child| (problem.groups[child].parent, Some(child)));
    [(Some(group_index), None)].into_iter().chain(parents)
}
