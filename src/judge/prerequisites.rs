//! Tracking the groups that score 0 because a group that they require has failed.

use crate::problem::Problem;

/// Propagates the failures of groups along their `requires` relation.
///
/// Every method must be given the problem that the tracker was created from.
pub struct PrerequisiteTracker {
    /// For each group, the indices of the groups that require it.
    dependents: Vec<Vec<usize>>,
    /// For each group, true if it has a failed test, a failed member or a failed prerequisite.
    has_failed: Vec<bool>,
    /// For each group, true if a group that it requires has failed.
    is_blocked: Vec<bool>,
}

impl PrerequisiteTracker {
    /// Creates a tracker in which no group of `problem` has failed.
    pub fn new(problem: &Problem) -> Self {
        let group_count = problem.groups.len();
        let mut dependents = vec![Vec::new(); group_count];
        for (index, group) in problem.groups.iter().enumerate() {
            for &required_index in &group.requires {
                dependents[required_index].push(index);
            }
        }
        Self {
            dependents,
            has_failed: vec![false; group_count],
            is_blocked: vec![false; group_count],
        }
    }

    /// Records that a test of the group at `group_index` was not accepted.
    pub fn record_failure(&mut self, problem: &Problem, group_index: usize) {
        let mut pending_indices = vec![group_index];
        while let Some(index) = pending_indices.pop() {
            if std::mem::replace(&mut self.has_failed[index], true) {
                continue;
            }
            pending_indices.extend(problem.groups[index].parent);
            for &dependent in &self.dependents[index] {
                self.is_blocked[dependent] = true;
                pending_indices.push(dependent);
            }
        }
    }

    /// Returns true if the group at `group_index`, or an ancestor of it, requires a failed group.
    pub fn is_group_blocked(&self, problem: &Problem, group_index: usize) -> bool {
        (problem.iter_ancestors(group_index)).any(|index| self.is_blocked[index])
    }
}
