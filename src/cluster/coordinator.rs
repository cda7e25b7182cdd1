//! The coordinator, which distributes a contest's submissions to workers and retries after server
//! outages.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Result, ensure};

use super::connection::{Connection, is_transient};
use super::contest_streams::{self, ContestStreams};
use super::dispatcher::{Dispatcher, ExhaustedJobs};
use super::heartbeat_monitor::HeartbeatMonitor;
use super::messages::ContestManifest;
use super::notifier::Notifier;
use crate::base::diagnostic::{FaultKind, diagnostic};
use crate::base::{files, text};
use crate::contest::{ContestGrader, PendingSubmission};
use crate::judge::ProgressObserver;
use crate::sandbox::host;

/// The delay after a transient error, before the jobs are dispatched again.
const RETRY_DELAY: Duration = Duration::from_millis(500);

/// The coordinator stops after this many transient errors with no progress and no disconnection
/// between them.
const MAX_CONSECUTIVE_FAILURES: usize = 10;

/// The cluster client of `grader contest --cluster`.
pub struct Coordinator<'a> {
    connection: &'a Connection,
    /// A hash of the machine and the results directory, so that a rerun reuses the data that an
    /// interrupted run left on the server.
    contest_id: String,
    heartbeat_monitor: HeartbeatMonitor,
    notify: Notifier<'a>,
    exhausted_jobs: ExhaustedJobs,
}

impl<'a> Coordinator<'a> {
    /// Creates the coordinator of the contest whose results are stored in `results_directory`.
    pub fn new(
        connection: &'a Connection,
        results_directory: &Path,
        notify: Notifier<'a>,
    ) -> Result<Self> {
        let machine_identity = (host::get_hostname(), fs::read("/etc/machine-id").ok());
        let mut contest_id = files::hash_value_hex(&(
            machine_identity,
            files::canonicalize_path(results_directory)?.as_os_str(),
        ))?;
        contest_id.truncate(16);
        Ok(Self {
            heartbeat_monitor: HeartbeatMonitor::new(contest_streams::subscribe_to_heartbeats(
                connection,
                &contest_id,
            )?),
            connection,
            contest_id,
            notify,
            exhausted_jobs: ExhaustedJobs::default(),
        })
    }

    /// Sends the `pending` submissions to workers, and records each result through `grader`. Waits
    /// indefinitely while the server is unreachable. Fails on an error that is not transient, or
    /// after [`MAX_CONSECUTIVE_FAILURES`] transient ones.
    pub fn grade_pending(
        &mut self,
        grader: &ContestGrader,
        pending: &[PendingSubmission],
        observer: ProgressObserver,
    ) -> Result<()> {
        let dispatcher = Dispatcher::new(grader, pending, &self.exhausted_jobs, observer)?;
        let manifest = ContestManifest {
            title: grader.contest.title.clone(),
            toolchain_requirements: grader.judge.compiler.list_toolchain_requirements(),
        };
        let (connection, notify) = (self.connection, self.notify);
        let (mut failure_count, mut pending_count) = (0, dispatcher.count_pending());
        while dispatcher.count_pending() > 0 {
            let streams = ContestStreams::create(connection, &self.contest_id, &manifest);
            let mut on_poll = |pending_count| {
                self.heartbeat_monitor
                    .check_heartbeats(pending_count, notify)
            };
            let error = match streams
                .and_then(|streams| dispatcher.dispatch_jobs(&streams, &mut on_poll))
            {
                Err(error) if is_transient(&error) => error,
                result => return result,
            };
            let previous_count = std::mem::replace(&mut pending_count, dispatcher.count_pending());
            let made_progress = pending_count < previous_count;
            failure_count = if made_progress { 0 } else { failure_count + 1 };
            ensure!(
                failure_count < MAX_CONSECUTIVE_FAILURES,
                diagnostic!("{} keeps failing: {error}", connection.server_address)
                    .with_help(
                        "check the server's log and free disk space; the results so far are saved"
                    )
                    .with_fault(FaultKind::Transient)
            );
            if failure_count <= 1 || !connection.is_connected() {
                notify(&format!(
                    "Waiting for the server: {}",
                    text::summarize_error(&error)
                ));
            }
            thread::sleep(RETRY_DELAY);
            while !connection.is_connected() {
                failure_count = 0;
                thread::sleep(RETRY_DELAY / 10);
            }
        }
        Ok(())
    }

    /// Deletes the contest's data from the server.
    pub fn delete_streams(self) -> Result<()> {
        contest_streams::delete_streams(self.connection, &self.contest_id)
    }
}
