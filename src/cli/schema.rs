//! `grader schema`: prints the JSON Schema of a settings file or of the JSON report.

use anyhow::Result;
use clap::{Args, ValueEnum};
use schemars::generate::SchemaSettings;

use super::output;
use super::status::CommandStatus;
use crate::package::{ProblemSettings, WorkspaceSettings};
use crate::report::JsonRunReport;

/// Print a JSON Schema for use in an editor or a script
#[derive(Args)]
#[command(after_help = "Example:\n  grader schema problem > problem.schema.json")]
pub struct SchemaCommand {
    /// Document that the schema describes
    #[arg(value_enum, value_name = "OF")]
    kind: SchemaKind,
}

#[derive(Clone, Copy, ValueEnum)]
enum SchemaKind {
    /// grader.toml
    Grader,
    /// problem.toml
    Problem,
    /// The output of `run --format json`
    Report,
}

impl SchemaCommand {
    /// Prints the selected schema.
    pub fn execute(self) -> Result<CommandStatus> {
        // Draft 7 has the widest support among TOML editors.
        let generator = SchemaSettings::draft07().into_generator();
        let (title, mut schema) = match self.kind {
            SchemaKind::Grader => (
                "grader.toml",
                generator.into_root_schema_for::<WorkspaceSettings>(),
            ),
            SchemaKind::Problem => (
                "problem.toml",
                generator.into_root_schema_for::<ProblemSettings>(),
            ),
            SchemaKind::Report => (
                "The JSON report",
                generator.into_root_schema_for::<JsonRunReport>(),
            ),
        };
        schema.insert("title".into(), title.into());
        output::print_bytes((serde_json::to_string_pretty(&schema)? + "\n").as_bytes())?;
        Ok(CommandStatus::Passed)
    }
}
