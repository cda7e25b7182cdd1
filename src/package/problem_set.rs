//! The types that describe the problems of a contest.

use anyhow::Result;

use crate::base::diagnostic::Diagnostic;
use crate::problem::{Problem, TestSelection};

/// The problems of a contest.
pub struct ProblemSet {
    /// The title of the contest, if it has one.
    pub title: Option<String>,
    /// The problems, in the order of the standings' columns.
    pub problems: Vec<ContestProblem>,
    /// One warning for each skipped entry of `data/` that may have been intended as a problem.
    pub warnings: Vec<Diagnostic>,
}

/// A problem, with the contest's rules for selecting its tests and finding its submissions.
pub struct ContestProblem {
    /// The problem. Its name is the required file stem of the contestants' sources.
    pub problem: Problem,
    /// The indices into `problem.tests` of the tests that are judged.
    pub test_indices: Vec<usize>,
    /// The required location of a source within a contestant's directory.
    pub nesting: SourceNesting,
    /// If true, a source's file name may be in any letter case.
    pub ignores_file_name_case: bool,
}

/// The location of a source within a contestant's directory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SourceNesting {
    /// The source is in a subdirectory that has the problem's name.
    Nested,
    /// The source is directly in the contestant's directory.
    Flat,
    /// Both locations are accepted.
    Either,
}

impl ContestProblem {
    /// Marks `problem` as part of a contest and selects its default tests. Fails if it has none.
    pub(super) fn new(mut problem: Problem, nesting: SourceNesting) -> Result<Self> {
        problem.rules.is_contest_problem = true;
        Ok(Self {
            test_indices: TestSelection::default().select_tests(&problem)?,
            problem,
            nesting,
            ignores_file_name_case: false,
        })
    }
}
