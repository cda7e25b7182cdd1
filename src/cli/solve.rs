//! `grader solve`: runs a problem's solver on stdin.

use std::io::{self, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::options::{MachineOptions, ProblemOption};
use super::output;
use super::status::CommandStatus;
use crate::author::ProgramRunner;
use crate::base::encoding;
use crate::base::transaction;
use crate::base::units::Size;
use crate::builtin;
use crate::package::{self, Workspace};
use crate::problem::ProblemOverrides;
use crate::problem::{Problem, Test};

const MAX_INPUT_SIZE: Size = Size::from_mib(256);

/// Run the reference solution, from standard input to standard output
#[derive(Args)]
#[command(after_help = "Example:\n  grader solve -p p3956 < chess.in")]
pub struct SolveCommand {
    #[command(flatten)]
    problem: ProblemOption,
    #[command(flatten)]
    machine: MachineOptions,
}

impl SolveCommand {
    /// Reads stdin, runs the solver on it, and prints the solver's output.
    pub fn execute(self) -> Result<CommandStatus> {
        let workspace = Workspace::find_nearest()?;
        let problem = self.load_problem(&workspace)?;
        transaction::release_locks();
        let judge =
            self.machine
                .create_judge(&workspace, &[&problem], &ProblemOverrides::default(), &[]);
        let mut context = judge.create_context();
        let mut runner = ProgramRunner::new(&problem, &mut context);
        runner.get_solver()?;
        let mut input = Vec::new();
        let mut stream = encoding::decode_stream(io::stdin().lock()).take(MAX_INPUT_SIZE.0 + 1);
        (stream.read_to_end(&mut input)).context("cannot read standard input")?;
        let is_within_limit = input.len() as u64 <= MAX_INPUT_SIZE.0;
        ensure!(
            is_within_limit,
            "the input is larger than the limit of {MAX_INPUT_SIZE}"
        );
        output::print_bytes(
            &runner
                .run_solver(&input, &Test::default())
                .context("standard input")?,
        )?;
        Ok(CommandStatus::Passed)
    }

    /// Loads the selected problem. Without `--problem`, falls back to the built-in problem unless
    /// the default problem has a `problem.toml`.
    fn load_problem(&self, workspace: &Workspace) -> Result<Problem> {
        let has_settings =
            |default_problem: PathBuf| package::find_problem_settings(&default_problem).is_some();
        match self.problem.problem.is_some()
            || workspace.find_default_problem()?.is_some_and(has_settings)
        {
            true => self.problem.load_problem(workspace),
            false => workspace.open_problem(builtin::DEFAULT_PROBLEM.as_ref()),
        }
    }
}
