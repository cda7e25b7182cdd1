//! Monitoring of worker heartbeats, to warn when no worker takes jobs and to report why.

use std::collections::HashSet;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use super::messages::Heartbeat;
use super::notifier::Notifier;
use super::object_store::decode_message;
use crate::base::text;

/// The first warning appears after this long without a heartbeat from a worker that takes jobs.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(3);
/// The interval at which that warning is repeated.
const WARNING_INTERVAL: Duration = Duration::from_mins(1);

/// The coordinator's receiver of worker heartbeats.
pub struct HeartbeatMonitor {
    heartbeats: Receiver<Vec<u8>>,
    /// The messages shown so far about why a worker takes no jobs, so that each is shown once.
    reported_refusals: HashSet<String>,
    next_warning_time: Instant,
}

impl HeartbeatMonitor {
    /// Creates a monitor for a channel of serialized [`Heartbeat`]s.
    pub fn new(heartbeats: Receiver<Vec<u8>>) -> Self {
        Self {
            heartbeats,
            reported_refusals: HashSet::new(),
            next_warning_time: Instant::now() + HEARTBEAT_TIMEOUT,
        }
    }

    /// Drains the received heartbeats. Calls `notify` for each new refusal, and when
    /// `pending_count` is positive but no worker is taking jobs.
    pub fn check_heartbeats(&mut self, pending_count: usize, notify: Notifier) {
        let heartbeats = self.heartbeats.try_iter();
        for Heartbeat {
            worker_name,
            refusal_reason,
        } in heartbeats.flat_map(|message| decode_message(&message))
        {
            let Some(refusal_reason) = refusal_reason else {
                self.next_warning_time = Instant::now() + HEARTBEAT_TIMEOUT;
                continue;
            };
            let notice = text::escape_nonprintable(format!(
                "Worker {worker_name} takes no job: {refusal_reason}"
            ));
            if self.reported_refusals.insert(notice.clone()) {
                notify(&notice);
            }
        }
        if pending_count > 0 && Instant::now() > self.next_warning_time {
            self.next_warning_time = Instant::now() + WARNING_INTERVAL;
            notify(&format!(
                "No workers are taking jobs, with {} waiting. \
                 Start `grader worker --cluster …` on each machine.",
                text::format_count(pending_count, "submission")
            ));
        }
    }
}
