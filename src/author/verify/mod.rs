//! `grader verify`: checks that a suite matches its recipes, and that each solution gets its
//! expected result.

mod coverage;
mod detection_matrix;
mod expectation;
pub mod findings;
mod margins;
mod outcome;
mod programs;
mod solution_run;
mod solutions;
mod test_data;
#[cfg(test)]
pub mod test_fixtures;

use std::path::PathBuf;

use anyhow::Result;

use super::prebuild::prebuild_programs;
use super::prepare::{PrepareOptions, RequestedTests, TestPolicy, prepare_problem};
use super::test_generation::generate_missing_tests;
use crate::base::files;
use crate::builtin::{self, Builtin};
use crate::judge::{Judge, ProgressObserver};
use crate::problem::{Problem, ProblemOverrides};
pub use detection_matrix::{DetectedSolution, DetectionMatrix};
use findings::{BROKEN_PROBLEM, Severity, UNCHECKED, VerifyFinding};
pub use margins::{SlowestTest, TimeLimitAnalysis};
pub use outcome::{SubjectOutcome, VerifyOutcome};
pub use solution_run::SolutionRun;

/// The result of verifying one problem.
#[derive(Default)]
pub struct ProblemVerification {
    /// The name of the problem.
    pub problem_name: String,
    /// The built-in that the problem uses, if any.
    pub builtin: Option<&'static dyn Builtin>,
    /// The number of tests in the suite.
    pub test_count: usize,
    /// The defects that were found, with errors before warnings.
    pub findings: Vec<VerifyFinding>,
    /// The results of the problem's solutions.
    pub solution_runs: Vec<SolutionRun>,
    /// The bounds on the time limit; `None` if no solution bounds it.
    pub time_limit_analysis: Option<TimeLimitAnalysis>,
}

impl ProblemVerification {
    /// Runs all checks on `problem`. If `is_exhaustive`, every solution runs on every test, as the
    /// detection matrix requires.
    pub fn verify_problem(
        mut problem: Problem,
        overrides: &ProblemOverrides,
        judge: &Judge,
        is_exhaustive: bool,
        observer: ProgressObserver,
    ) -> Result<Self> {
        // The checks of the test data run the solver, whose timeout depends on the limits.
        overrides.apply_to_problem(&mut problem);
        let unchecked = problem.load_diagnostics.unchecked_files.iter();
        let mut findings: Vec<_> = unchecked
            .map(|(path, reason)| UNCHECKED.create_finding_from_error(path, reason))
            .collect();
        prebuild_programs(&problem, judge, true);
        findings.extend(programs::check_programs(&problem, judge)?);
        if problem.is_external {
            let all_tests: Vec<_> = (0..problem.tests.len()).collect();
            generate_missing_tests(&mut problem, &all_tests, judge)?;
        }
        findings.extend(test_data::check_test_data(&problem, judge)?);
        let planned_runs = solutions::plan_runs(&problem, judge, &mut findings);
        // If a finding explains why a test cannot be generated, the other tests are still run.
        let has_errors = (findings.iter()).any(|finding| finding.severity == Severity::Error);
        let test_policy = match has_errors {
            true => TestPolicy::OmitIncomplete,
            false => TestPolicy::IgnoreStale,
        };
        let tests = RequestedTests::Indices(solutions::list_needed_tests(&problem, &planned_runs));
        let options = PrepareOptions {
            observer,
            ..PrepareOptions::new(overrides, tests, test_policy)
        };
        let problem = prepare_problem(problem, options, judge)?;
        let mut solution_runs =
            solutions::run_solutions(&problem, planned_runs, judge, is_exhaustive, observer)?;
        for solution_run in &mut solution_runs {
            let violations = expectation::check_expectations(&problem, solution_run);
            solution_run.meets_expectations = violations.is_empty();
            findings.extend(violations);
        }
        let time_limit_analysis = TimeLimitAnalysis::from_runs(&problem, &solution_runs);
        findings.extend(
            time_limit_analysis
                .iter()
                .flat_map(TimeLimitAnalysis::check_margins),
        );
        findings.sort_by_key(|finding| finding.severity);
        Ok(Self {
            test_count: problem.tests.len(),
            builtin: builtin::find_for_problem(&problem),
            problem_name: problem.name.clone(),
            findings,
            solution_runs,
            time_limit_analysis,
        })
    }

    /// Creates the report for the problem at `path` that could not be loaded or verified, so that
    /// the other problems can still be verified.
    pub fn from_error(path: PathBuf, error: &anyhow::Error) -> Self {
        Self {
            problem_name: files::get_file_name(
                &files::canonicalize_path(&path).unwrap_or(path.clone()),
            ),
            findings: vec![BROKEN_PROBLEM.create_finding_from_error(path, error)],
            ..Self::default()
        }
    }
}

/// Returns the findings of all `verifications`, in order.
pub fn iter_findings(
    verifications: &[ProblemVerification],
) -> impl Iterator<Item = &VerifyFinding> {
    verifications
        .iter()
        .flat_map(|verification| &verification.findings)
}

/// Returns the number of findings in `verifications` that have `severity`.
pub fn count_findings(verifications: &[ProblemVerification], severity: Severity) -> usize {
    iter_findings(verifications)
        .filter(|finding| finding.severity == severity)
        .count()
}
