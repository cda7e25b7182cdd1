//! `grader new`: creates a problem from the template.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::options::MachineOptions;
use super::output;
use super::status::CommandStatus;
use crate::author::{RegenOptions, RegenPlan, scaffold};
use crate::base::text;
use crate::package::Workspace;
use crate::problem::ProblemOverrides;

/// Create a small, commented example problem that passes `verify`
#[derive(Args)]
#[command(after_help = "Example:\n  grader new stretch && grader verify stretch")]
pub struct NewCommand {
    /// Name of the new problem in the workspace, or a path
    name: PathBuf,
    #[command(flatten)]
    machine: MachineOptions,
}

impl NewCommand {
    /// Creates the problem's directory and generates its tests.
    pub fn execute(self) -> Result<CommandStatus> {
        let workspace = Workspace::find_nearest()?;
        let directory = workspace.get_new_problem_path(&self.name);
        scaffold::create_problem(&directory, |staging_directory| {
            let problem = workspace.open_problem(staging_directory)?;
            let judge = self.machine.create_judge(
                &workspace,
                &[&problem],
                &ProblemOverrides::default(),
                &[],
            );
            let options = RegenOptions {
                stages_files: true,
                overwrites_answers: false,
            };
            RegenPlan::new(&problem, &judge, options)?.apply(|| ())
        })?;
        let quoted_name = text::format_shell_command([&*self.name.to_string_lossy()]);
        output::print_text(&format!(
            "Created {}. Start with its problem.toml; after each change, run\n  \
             grader regen -p {quoted_name}\n  grader verify {quoted_name}\n",
            text::escape_nonprintable(directory.display().to_string())
        ))?;
        Ok(CommandStatus::Passed)
    }
}
