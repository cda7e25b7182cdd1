//! [`prepare_problem`], which turns a loaded problem into the form that the judge accepts.

use anyhow::Result;

use super::staleness::{find_stale_test, require_current_tests};
use super::test_generation::generate_missing_tests;
use super::time_limit::derive_time_limit;
use crate::base::diagnostic::Diagnostic;
use crate::judge::{Judge, PreparedProblem, ProgressObserver};
use crate::package;
use crate::problem::{Problem, ProblemOverrides, TestSelection};

/// The parameters of [`prepare_problem`].
pub struct PrepareOptions<'a> {
    /// The changes that flags make to the problem's rules.
    pub overrides: &'a ProblemOverrides,
    /// The tests to select.
    pub tests: RequestedTests<'a>,
    /// What to do if a selected test is out of date or lacks a file.
    pub test_policy: TestPolicy<'a>,
    /// The observer of the runs that derive the time limit.
    pub observer: ProgressObserver<'a>,
    /// The command's own check of the problem with the overrides applied. It precedes the steps
    /// that run programs, so that a usage error is reported at once.
    pub validate: &'a dyn Fn(&Problem) -> Result<()>,
}

impl<'a> PrepareOptions<'a> {
    /// Creates options that ignore progress and have no check of their own.
    pub fn new(
        overrides: &'a ProblemOverrides,
        tests: RequestedTests<'a>,
        test_policy: TestPolicy<'a>,
    ) -> Self {
        Self {
            overrides,
            tests,
            test_policy,
            observer: &drop,
            validate: &|_| Ok(()),
        }
    }
}

/// The tests that a command needs.
pub enum RequestedTests<'a> {
    /// The tests that match a selection, of which there must be at least one.
    Matching(&'a TestSelection),
    /// The tests with these indices, in suite order. The list may be empty.
    Indices(Vec<usize>),
}

/// How to treat a test that is stale, which means that `grader regen` would change it, or whose
/// files are missing and cannot be generated. A missing file is an error unless stated otherwise.
#[derive(Clone, Copy)]
pub enum TestPolicy<'a> {
    /// Does not check for stale tests.
    IgnoreStale,
    /// Does not check for stale tests, and omits a test that lacks a file from the selection.
    OmitIncomplete,
    /// Passes a warning about the first stale test to this function.
    WarnIfStale(&'a dyn Fn(Diagnostic)),
    /// Fails if `tests.lock` shows that a test is stale.
    RefuseStale,
    /// Generates and validates every test again, and fails if one is stale or invalid. Warnings are
    /// passed to this function.
    Revalidate(&'a dyn Fn(Diagnostic)),
}

/// Applies the overrides to `problem`, selects its tests, generates those that are not stored, and
/// derives the time limit if the package sets none.
pub fn prepare_problem(
    mut problem: Problem,
    options: PrepareOptions,
    judge: &Judge,
) -> Result<PreparedProblem> {
    options.overrides.apply_to_problem(&mut problem);
    let mut test_indices = match options.tests {
        RequestedTests::Matching(selection) => selection.select_tests(&problem)?,
        RequestedTests::Indices(test_indices) => test_indices,
    };
    (options.validate)(&problem)?;
    prepare_tests(&mut problem, &test_indices, options.test_policy, judge)?;
    if let TestPolicy::OmitIncomplete = options.test_policy {
        test_indices.retain(|&index| package::require_test_files(&problem, &[index]).is_ok());
    }
    derive_time_limit(&mut problem, judge, options.observer)?;
    PreparedProblem::new(problem, test_indices)
}

/// Checks the tests at `test_indices` according to `policy`, and generates those that are not
/// stored. This is the part of [`prepare_problem`] that displaying a test needs.
pub fn prepare_tests(
    problem: &mut Problem,
    test_indices: &[usize],
    policy: TestPolicy,
    judge: &Judge,
) -> Result<()> {
    match policy {
        TestPolicy::IgnoreStale | TestPolicy::OmitIncomplete => {}
        TestPolicy::WarnIfStale(warn) => {
            if let Some(error) = find_stale_test(problem, test_indices, judge)? {
                warn(Diagnostic::from(&error));
            }
        }
        TestPolicy::RefuseStale => {
            find_stale_test(problem, test_indices, judge)?.map_or(Ok(()), Err)?;
        }
        TestPolicy::Revalidate(warn) => require_current_tests(problem, test_indices, judge, warn)?,
    }
    match generate_missing_tests(problem, test_indices, judge) {
        Err(_) if matches!(policy, TestPolicy::OmitIncomplete) => Ok(()),
        result => result,
    }
}
