//! `grader verify`: checks problems' tests and solutions.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::options::{LimitOptions, MachineOptions, ReportOptions};
use super::status::CommandStatus;
use super::{github_actions, output};
use crate::author::verify::{self, ProblemVerification, VerifyOutcome};
use crate::judge::ProgressEvent;
use crate::package::Workspace;
use crate::report::{self, ProgressDisplay};

/// Check that a problem's tests are valid and accept only correct solutions
#[derive(Args)]
#[command(after_help = "Examples:\n  grader verify\n  grader verify p3956 --matrix --strict")]
pub struct VerifyCommand {
    /// Problem names or directories [default: the problem that contains the current directory, or
    /// else all problems in the workspace]
    #[arg(value_name = "PROBLEM")]
    problems: Vec<PathBuf>,
    /// Same as the PROBLEM argument
    #[arg(short, long)]
    problem: Vec<PathBuf>,
    /// Also fail on warnings
    #[arg(long)]
    strict: bool,
    /// Run every solution on every test, and show which tests each solution fails
    #[arg(long)]
    matrix: bool,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    report: ReportOptions,
    #[command(flatten)]
    machine: MachineOptions,
}

impl VerifyCommand {
    /// Verifies each problem, writes the report, and returns the most severe status among them. A
    /// problem that cannot be loaded is reported as a finding.
    pub fn execute(self) -> Result<CommandStatus> {
        let workspace = Workspace::find_nearest()?;
        let paths = workspace.resolve_problems(&[&self.problems[..], &self.problem].concat())?;
        self.report.warn_on_extension_mismatch();
        let output_file = self.report.get_output_file();
        let load_results = paths.iter().map(|path| workspace.open_problem(path));
        let load_results: Vec<Result<_>> = load_results.collect();
        let problems: Vec<_> = load_results.iter().flatten().collect();
        // The files of a problem that failed to load are unknown, so protect its subdirectories.
        let failed_loads = paths
            .iter()
            .zip(&load_results)
            .filter(|(_, problem)| problem.is_err());
        let entries =
            failed_loads.flat_map(|(path, _)| path.read_dir().into_iter().flatten().flatten());
        let protected_directories: Vec<_> = entries
            .map(|entry| entry.path())
            .filter(|path| path.is_dir())
            .collect();
        output::validate_output_file(output_file, &problems, &protected_directories)?;
        let overrides = self.limits.to_overrides();
        let judge = self
            .machine
            .create_judge(&workspace, &problems, &overrides, &[]);
        let isolation = judge.sandbox_factory.get_isolation()?;
        let verifications = paths.into_iter().zip(load_results).map(|(path, problem)| {
            let progress = ProgressDisplay::new();
            let observer = |event: ProgressEvent| progress.handle_event(event);
            let verification = problem.and_then(|problem| {
                ProblemVerification::verify_problem(
                    problem,
                    &overrides,
                    &judge,
                    self.matrix,
                    &observer,
                )
            });
            verification.unwrap_or_else(|error| ProblemVerification::from_error(path, &error))
        });
        let verifications: Vec<_> = verifications.collect();

        let report = report::VerifyReport {
            verifications: &verifications,
            isolation,
            strict: self.strict,
            show_matrix: self.matrix,
            verbose: self.report.verbose,
            width: output::get_report_size(output_file).0,
        };
        output::write_report(&report.render(self.report.format)?, output_file)?;
        github_actions::publish_report(|| report.render_for_github_actions());
        let outcome =
            VerifyOutcome::from_findings(verify::iter_findings(&verifications), self.strict);
        Ok(match outcome {
            VerifyOutcome::Passed => CommandStatus::Passed,
            VerifyOutcome::Failed => CommandStatus::Failed,
            VerifyOutcome::Incomplete => CommandStatus::CouldNotJudge,
        })
    }
}
