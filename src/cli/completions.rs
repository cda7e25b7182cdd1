//! `grader completions`: generates a shell completion script.

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;

use super::output;
use super::status::CommandStatus;

/// Print a shell completion script
#[derive(Args)]
#[command(after_help = "Example:\n  \
    grader completions bash > ~/.local/share/bash-completion/completions/grader")]
pub struct CompletionsCommand {
    /// Shell to generate the script for
    shell: Shell,
}

impl CompletionsCommand {
    /// Prints the completion script for `root_command`, the definition of the whole command line.
    pub fn execute(self, mut root_command: Command) -> Result<CommandStatus> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut root_command, "grader", &mut script);
        output::print_bytes(&script)?;
        Ok(CommandStatus::Passed)
    }
}
