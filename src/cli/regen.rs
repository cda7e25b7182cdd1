//! `grader regen`: regenerates a problem's test files, or checks that they are up to date.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use super::checking_options::create_program_source_spec;
use super::options::{MachineOptions, ProblemOption};
use super::output;
use super::status::CommandStatus;
use crate::author::{RegenOptions, RegenPlan};
use crate::base::diagnostic::diagnostic;
use crate::package::Workspace;
use crate::problem::ProblemOverrides;
use crate::problem::ProgramSpec;
use crate::report::regen_changes;

/// Regenerate inputs and expected outputs from the recipes in problem.toml
#[derive(Args)]
#[command(
    after_help = "Examples:\n  grader regen\n  grader regen -p p3956 --check\n  \
    grader regen -p tests/ --solver brute.py"
)]
pub struct RegenCommand {
    #[command(flatten)]
    problem: ProblemOption,
    /// Write nothing; show what would change, and exit 1 if anything would
    #[arg(long)]
    check: bool,
    /// Generate the expected outputs with this program; works without a problem.toml
    #[arg(long, value_name = "PROGRAM")]
    solver: Option<PathBuf>,
    #[command(flatten)]
    machine: MachineOptions,
}

impl RegenCommand {
    /// Applies and reports the changes. With `--check`, returns `Failed` if there are any instead.
    pub fn execute(self) -> Result<CommandStatus> {
        let workspace = Workspace::find_nearest()?;
        let mut problem = self.problem.load_problem(&workspace)?;
        if let Some(archive) = problem.archive.as_ref().filter(|_| !self.check) {
            let archive_path = archive.path.display();
            bail!(
                diagnostic!("{archive_path} is a zip or a built-in problem, which is read-only")
                    .with_help("extract it first, or run `regen` in its source directory")
            );
        }
        if let Some(solver) = &self.solver {
            problem.authoring.solver =
                Some(ProgramSpec::Program(create_program_source_spec(solver)));
        }
        let options = RegenOptions {
            stages_files: !self.check,
            overwrites_answers: self.solver.is_some(),
        };
        let judge =
            self.machine
                .create_judge(&workspace, &[&problem], &ProblemOverrides::default(), &[]);
        let mut plan = RegenPlan::new(&problem, &judge, options)?;
        if !self.check {
            plan.apply(output::print_suite_lock_notice)?;
        }
        let changed_paths: HashSet<_> = plan.changes.iter().map(|change| &change.path).collect();
        output::warn_on_ungrouped_inputs(
            problem
                .load_diagnostics
                .ungrouped_inputs
                .iter()
                .filter(|path| !changed_paths.contains(path)),
        );
        output::print_text(&regen_changes::render_changes(
            &problem,
            &plan,
            !self.check,
            output::get_stdout_width(),
        ))?;
        Ok(match self.check && !plan.changes.is_empty() {
            true => CommandStatus::Failed,
            false => CommandStatus::Passed,
        })
    }
}
