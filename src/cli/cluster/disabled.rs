//! The stubs for a build without the `cluster` feature.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::options::{ClusterOptions, WorkerCommand};
use crate::base::diagnostic::{Diagnostic, diagnostic};
use crate::cli::status::CommandStatus;
use crate::contest::{ContestGrader, GradingCounts, Standings};
use crate::report::ProgressDisplay;

fn create_unsupported_error() -> Diagnostic {
    diagnostic!("this grader was built without cluster support")
        .with_help("install it again with `cargo install --features cluster`")
}

/// An uninhabited type, since this build cannot connect to a cluster.
pub enum ClusterClient {}

impl ClusterClient {
    /// Returns `None`, or fails if `--cluster` was given.
    pub fn connect(options: &ClusterOptions) -> Result<Option<Self>> {
        ensure!(options.cluster.is_none(), create_unsupported_error());
        Ok(None)
    }

    /// Cannot be called, since no `ClusterClient` exists.
    pub fn grade_contest<'a>(
        &self,
        _: ContestGrader<'a>,
        _: &Path,
        _: &ProgressDisplay,
    ) -> Result<(Standings<'a>, GradingCounts)> {
        match *self {}
    }
}

impl WorkerCommand {
    /// Fails with instructions for enabling the feature.
    pub fn execute(self) -> Result<CommandStatus> {
        bail!(create_unsupported_error())
    }
}
