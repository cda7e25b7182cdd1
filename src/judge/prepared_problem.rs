//! [`PreparedProblem`], the only form of a problem that can be graded.

use std::ops::Deref;
use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::package;
use crate::problem::{Problem, Test};

/// An immutable problem with a final time limit, and a selection of its tests whose files exist.
///
/// Commands get one from `author::prepare_problem`; a cluster worker rebuilds the one that its
/// coordinator sent. Clones share the problem. A *position* is an index into the selection, and a
/// *test index* is an index into [`Problem::tests`].
#[derive(Clone)]
pub struct PreparedProblem {
    problem: Arc<Problem>,
    test_indices: Arc<[usize]>,
}

impl PreparedProblem {
    /// Selects `test_indices`, which must be in suite order. Fails if the time limit has not been
    /// derived yet, or if a selected test lacks a file.
    pub fn new(problem: Problem, test_indices: Vec<usize>) -> Result<Self> {
        ensure!(
            problem.rules.time_resolution.is_none(),
            "the time limit of {} has not been derived",
            problem.name
        );
        package::require_test_files(&problem, &test_indices)?;
        Ok(Self {
            problem: Arc::new(problem),
            test_indices: test_indices.into(),
        })
    }

    /// Returns the indices of the selected tests, in suite order.
    pub fn get_test_indices(&self) -> &[usize] {
        &self.test_indices
    }

    /// Returns the selected test at `position`.
    pub fn get_test(&self, position: usize) -> &Test {
        &self.problem.tests[self.test_indices[position]]
    }

    /// Returns the same problem with only the selected tests whose index satisfies `predicate`.
    pub fn filter_tests(&self, predicate: impl Fn(usize) -> bool) -> Self {
        let test_indices = self.test_indices.iter().copied();
        Self {
            problem: self.problem.clone(),
            test_indices: test_indices.filter(|&index| predicate(index)).collect(),
        }
    }
}

impl Deref for PreparedProblem {
    type Target = Problem;

    fn deref(&self) -> &Problem {
        &self.problem
    }
}
