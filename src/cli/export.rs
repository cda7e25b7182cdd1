//! `grader export`: converts a problem to another judge's package format.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::options::{MachineOptions, ProblemOption};
use super::output;
use super::status::CommandStatus;
use crate::author::{self, PrepareOptions, RequestedTests, TestPolicy};
use crate::base::{staging, text};
use crate::package::Workspace;
use crate::package::export::{self, ExportFormat};
use crate::problem::ProblemOverrides;
use crate::problem::TestSelection;

/// Write a problem as a package for another judge
#[derive(Args)]
#[command(after_help = "Examples:\n  grader export --to luogu\n  \
    grader export --to icpc -p p3956 -o out/p3956")]
pub struct ExportCommand {
    /// Package format to write
    #[arg(long, value_enum, value_name = "FORMAT", ignore_case = true)]
    to: ExportFormat,
    #[command(flatten)]
    problem: ProblemOption,
    /// New directory, or new file whose name ends in .zip [default: PROBLEM-FORMAT.zip]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    machine: MachineOptions,
}

impl ExportCommand {
    /// Writes the package. Fails if a test is stale or invalid, or the output path is in use.
    pub fn execute(self) -> Result<CommandStatus> {
        let workspace = Workspace::find_nearest()?;
        let problem = self.problem.load_problem(&workspace)?;
        let format_name = self.to.to_string().to_lowercase();
        let default_path = format!("{}-{format_name}.zip", problem.name.replace('/', "-"));
        let output_path = self.output.unwrap_or(default_path.into());
        export::require_unused_path(&output_path)?;

        let overrides = &ProblemOverrides::default();
        let judge = self
            .machine
            .create_judge(&workspace, &[&problem], overrides, &[]);
        let selection = TestSelection::default();
        let test_policy = TestPolicy::Revalidate(&output::print_warning);
        let options =
            PrepareOptions::new(overrides, RequestedTests::Matching(&selection), test_policy);
        let problem = author::prepare_problem(problem, options, &judge)?;
        let test_indices = problem.get_test_indices();
        let package = self.to.build_package(&problem, test_indices)?;
        staging::remove_entries_on_signal();
        package.write_to(&output_path)?;

        package.notes.iter().for_each(output::print_warning);
        output::print_text(&format!(
            "Wrote {}: {} in the {} format\n",
            text::escape_nonprintable(output_path.display().to_string()),
            text::format_count(test_indices.len(), "test"),
            self.to
        ))?;
        Ok(CommandStatus::Passed)
    }
}
