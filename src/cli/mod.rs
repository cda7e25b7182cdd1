//! The command line interface: argument parsing and dispatch, with one module per subcommand.

mod checking_options;
mod cluster;
mod completions;
mod contest;
mod doctor;
mod export;
mod github_actions;
mod logging;
mod man;
mod new;
mod options;
mod output;
mod regen;
mod run;
mod run_target;
mod schema;
mod show;
mod solve;
mod status;
mod stress;
mod verify;
mod watch;

use std::path::Path;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};

pub use status::CommandStatus;

/// Run programs against a test suite in a sandbox, and report the verdicts of an online judge
#[derive(Parser)]
#[command(name = "grader", version, max_term_width = 100)]
#[command(after_help = "Example:\n  grader run -p p3956 solution.cpp\n\n\
    Exit status: 0 all passed, 1 something failed, 2 could not judge.")]
struct Cli {
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Subcommand)]
enum CliCommand {
    Run(Box<run::RunCommand>),
    Stress(Box<stress::StressCommand>),
    Show(show::ShowCommand),
    Contest(Box<contest::ContestCommand>),
    Worker(cluster::WorkerCommand),
    Regen(regen::RegenCommand),
    Verify(verify::VerifyCommand),
    Solve(solve::SolveCommand),
    Export(export::ExportCommand),
    New(new::NewCommand),
    Doctor(doctor::DoctorCommand),
    Completions(completions::CompletionsCommand),
    Man(man::ManCommand),
    Schema(schema::SchemaCommand),
}

/// If the unknown subcommand in `error` is a file, as in `grader sol.c`, replaces clap's spelling
/// suggestion with a tip to use `run`.
fn suggest_run_command(mut error: clap::Error) -> clap::Error {
    if let Some(ContextValue::String(argument)) = error.get(ContextKind::InvalidSubcommand)
        && Path::new(argument).is_file()
    {
        let tip = "to grade a file, put 'run' before it".into();
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip]));
    }
    error
}

/// Parses the process's arguments, executes the subcommand and prints its error, if any. Exits the
/// process after `--help`, `--version` or a usage error.
pub fn main() -> CommandStatus {
    let cli = Cli::try_parse().unwrap_or_else(|error| suggest_run_command(error).exit());
    output::handle_command_result(
        logging::initialize_logging().and_then(|()| execute_command(cli.command)),
    )
}

fn execute_command(command: CliCommand) -> anyhow::Result<CommandStatus> {
    match command {
        CliCommand::Run(command) => command.execute(),
        CliCommand::Stress(command) => command.execute(),
        CliCommand::Show(command) => command.execute(),
        CliCommand::Contest(command) => command.execute(),
        CliCommand::Worker(command) => command.execute(),
        CliCommand::Regen(command) => command.execute(),
        CliCommand::Verify(command) => command.execute(),
        CliCommand::Solve(command) => command.execute(),
        CliCommand::Export(command) => command.execute(),
        CliCommand::New(command) => command.execute(),
        CliCommand::Doctor(command) => command.execute(),
        CliCommand::Completions(command) => command.execute(Cli::command()),
        CliCommand::Man(command) => command.execute(Cli::command()),
        CliCommand::Schema(command) => command.execute(),
    }
}
