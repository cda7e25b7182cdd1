//! The implementation of `contest --cluster` and `grader worker`, with the `cluster` feature.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::options::{ClusterOptions, WorkerCommand};
use crate::base::diagnostic::{FaultKind, diagnostic};
use crate::base::interrupt::InterruptFlag;
use crate::base::text;
use crate::cli::output;
use crate::cli::status::CommandStatus;
use crate::cluster::{self, Connection, ConnectionConfig, Coordinator};
use crate::contest::{ContestGrader, GradingCounts, Standings};
use crate::judge::{Judge, ProgressEvent};
use crate::package::Workspace;
use crate::problem::ProblemOverrides;
use crate::report::ProgressDisplay;
use crate::sandbox::host;

/// A connection to the cluster's NATS server.
pub struct ClusterClient(Connection);

impl ClusterClient {
    /// Connects to the server in `options`. Returns `None` if `--cluster` was not given.
    pub fn connect(options: &ClusterOptions) -> Result<Option<Self>> {
        let config = options.cluster.as_deref().map(|url| ConnectionConfig {
            url,
            token_file: options.token_file.as_deref(),
            credentials_file: options.credentials.as_deref(),
            ca_file: options.tls_ca.as_deref(),
            allows_insecure: options.allow_insecure,
        });
        config
            .map(|config| Connection::connect(&config).map(Self))
            .transpose()
    }

    /// Grades the pending submissions of `grader` on the workers, then deletes the contest's
    /// streams from the server. A failure to delete them is only a warning.
    pub fn grade_contest<'a>(
        &self,
        grader: ContestGrader<'a>,
        results_directory: &Path,
        progress: &ProgressDisplay,
    ) -> Result<(Standings<'a>, GradingCounts)> {
        let log_message = |message: &str| progress.suspend(|| output::print_note(message));
        let observer = |event: ProgressEvent| progress.handle_event(event);
        let mut coordinator = Coordinator::new(&self.0, results_directory, &log_message)?;
        let graded_contest = grader.grade_all(&observer, |grader, pending| {
            coordinator.grade_pending(grader, pending, &observer)
        })?;
        if let Err(error) = coordinator.delete_streams() {
            progress.suspend(|| {
                output::print_warning(
                    diagnostic!("the contest's data is still on the server: {error}")
                        .with_help("run the same command again"),
                )
            });
        }
        Ok(graded_contest)
    }
}

impl WorkerCommand {
    /// Serves jobs until the process is interrupted. Fails if no sandbox is available.
    pub fn execute(self) -> Result<CommandStatus> {
        const SANDBOX_REQUIRED: &str = "a worker without a sandbox takes no job";
        ensure!(
            !self.machine.no_sandbox,
            diagnostic!("{SANDBOX_REQUIRED}").with_help("remove --no-sandbox")
        );
        let workspace = Workspace::find_nearest()?;
        let hidden_paths = [&self.cluster.token_file, &self.cluster.credentials];
        let hidden_paths: Vec<_> = hidden_paths.into_iter().flatten().cloned().collect();
        let overrides = ProblemOverrides::default();
        let create_judge = || {
            self.machine
                .create_judge(&workspace, &[], &overrides, &hidden_paths)
        };
        let judge = create_judge();
        let isolation = judge.sandbox_factory.get_isolation().map_err(|error| {
            diagnostic!("{SANDBOX_REQUIRED}: {}", text::summarize_error(&error))
                .with_help("`grader doctor` shows what to enable")
                .with_fault(FaultKind::Host)
        })?;
        let ClusterClient(connection) =
            ClusterClient::connect(&self.cluster)?.context("--cluster is required")?;
        let default_name = || format!("{}:{}", host::get_hostname(), std::process::id());
        let worker = cluster::ClusterWorker {
            connection: &connection,
            name: text::escape_nonprintable(self.name.clone().unwrap_or_else(default_name)),
            create_judge: &|| Judge {
                scheduler: judge.scheduler.clone(),
                ..create_judge()
            },
            notify: &output::print_note,
            interrupt: InterruptFlag::catch_signals()?,
        };
        output::print_note(&format!(
            "Worker {} is ready on {} · {} · sandbox: {isolation}",
            worker.name,
            connection.server_address,
            text::format_count(judge.get_job_count(), "job")
        ));
        worker.serve_jobs(judge.get_job_count())?;
        Ok(CommandStatus::Passed)
    }
}
