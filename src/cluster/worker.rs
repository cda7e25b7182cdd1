//! The worker, which takes jobs from every contest on the server until it is interrupted.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, RwLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::connection::{Connection, is_transient};
use super::contest_streams::{self, ContestAnnouncement, MAX_DELIVERIES};
use super::messages::{GradeJob, Heartbeat, JobFailure, JobResult};
use super::notifier::Notifier;
use super::queue::Delivery;
use super::worker_session::WorkerSession;
use crate::base::diagnostic::{Diagnostic, FaultKind, get_fault_kind};
use crate::base::interrupt::InterruptFlag;
use crate::base::parallel::{lock_mutex, run_on_threads};
use crate::base::text;
use crate::contest::RunProvenance;
use crate::judge::Judge;
use crate::program;

/// The interval at which the worker lists the contests and sends heartbeats.
const REFRESH_INTERVAL: Duration = Duration::from_secs(1);
/// How long an idle thread waits for a job from one contest before it tries the others.
const JOB_POLL_TIMEOUT: Duration = Duration::from_millis(250);
/// The sleep between checks for an interrupt, a reconnection or a new session.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The delay after a failed job. It doubles with each consecutive failure, up to [`MAX_BACKOFF`],
/// so that other workers get the redelivered jobs.
const INITIAL_BACKOFF: Duration = Duration::from_millis(250);
const MAX_BACKOFF: Duration = Duration::from_secs(30);

/// The maximum number of attempts at a request that fails with a transient error.
const MAX_REQUEST_ATTEMPTS: usize = 3;

/// The [`WorkerSession`] of each contest on the server, or the reason why this worker refuses its
/// jobs.
type SessionMap<'a> = HashMap<ContestAnnouncement, Result<Arc<WorkerSession<'a>>, String>>;

/// The cluster client of `grader worker`.
pub struct ClusterWorker<'a> {
    /// The connection to the server.
    pub connection: &'a Connection,
    /// The name under which the worker appears in heartbeats and results.
    pub name: String,
    /// Creates a judge. Each contest gets a new one, so that its state is dropped when it ends. All
    /// of them must share one scheduler.
    pub create_judge: &'a (dyn Fn() -> Judge + Sync),
    /// Receives status messages.
    pub notify: Notifier<'a>,
    /// Once this is set, the worker finishes its current jobs and stops.
    pub interrupt: InterruptFlag,
}

impl<'a> ClusterWorker<'a> {
    /// Fetches and grades jobs on `thread_count` threads until the worker is interrupted. The
    /// calling thread refreshes the sessions, and releases the cache entries while no job is
    /// running.
    pub fn serve_jobs(&self, thread_count: usize) -> Result<()> {
        let (sessions, contest_changes) = (
            Mutex::default(),
            contest_streams::subscribe_to_contest_changes(self.connection)?,
        );
        // Each job holds this shared, so that the cache entries that it uses by path stay leased,
        // which protects them from pruning.
        let cache_lock = RwLock::new(());
        thread::scope(|scope| {
            let run_job_threads =
                || run_on_threads(thread_count, || self.run_job_loop(&sessions, &cache_lock));
            let job_threads = thread::Builder::new().spawn_scoped(scope, run_job_threads)?;
            let (mut was_connected, mut next_refresh_time) = (true, Instant::now());
            while !job_threads.is_finished() {
                if contest_changes.recv_timeout(POLL_INTERVAL).is_err()
                    && Instant::now() < next_refresh_time
                {
                    continue;
                }
                next_refresh_time = Instant::now() + REFRESH_INTERVAL;
                if let Ok(_exclusive_guard) = cache_lock.try_write() {
                    program::release_cache_leases();
                }
                let refresh_result = self.refresh_sessions(&sessions);
                match (
                    std::mem::replace(&mut was_connected, refresh_result.is_ok()),
                    refresh_result,
                ) {
                    (true, Err(cause)) => {
                        (self.notify)(&format!("Waiting for the server: {cause}"))
                    }
                    (false, Ok(())) => (self.notify)("The server is back."),
                    _ => {}
                }
            }
            Ok(())
        })
    }

    /// Joins new contests, drops the sessions of ended ones, and sends a heartbeat to each contest.
    fn refresh_sessions(&self, sessions: &Mutex<SessionMap<'a>>) -> Result<()> {
        let announcements = contest_streams::list_announcements(self.connection)?;
        lock_mutex(sessions).retain(|announcement, _| announcements.contains(announcement));
        for announcement in announcements {
            let existing_session = lock_mutex(sessions).get(&announcement).cloned();
            let Some(session) = existing_session.or_else(|| self.join_contest(&announcement))
            else {
                continue;
            };
            let heartbeat = Heartbeat {
                worker_name: self.name.clone(),
                refusal_reason: session.clone().err(),
            };
            lock_mutex(sessions).insert(announcement.clone(), session);
            contest_streams::publish_heartbeat(
                self.connection,
                &announcement.contest_id,
                &heartbeat,
            )?;
        }
        Ok(())
    }

    /// Opens a session, or returns the reason for refusing the contest. Returns `None` after a
    /// transient error, as occurs while the contest's streams are being created or deleted.
    fn join_contest(
        &self,
        announcement: &ContestAnnouncement,
    ) -> Option<Result<Arc<WorkerSession<'a>>, String>> {
        match WorkerSession::open(self.connection, announcement, (self.create_judge)()) {
            Ok(session) => {
                (self.notify)(&format!("Joined {}.", session.title));
                Some(Ok(Arc::new(session)))
            }
            Err(error) if is_transient(&error) => None,
            Err(error) => {
                let reason = text::summarize_error(&error);
                (self.notify)(&format!(
                    "This worker takes no job from contest {}: {reason}",
                    text::escape_nonprintable(&announcement.contest_id)
                ));
                Some(Err(reason))
            }
        }
    }

    /// Processes one job at a time until interrupted, taking the contests in round-robin order.
    fn run_job_loop(&self, sessions: &Mutex<SessionMap<'a>>, cache_lock: &RwLock<()>) {
        let mut backoff = INITIAL_BACKOFF;
        for iteration in (0_usize..).take_while(|_| !self.interrupt.was_received()) {
            let mut active_sessions: Vec<_> =
                lock_mutex(sessions).values().flatten().cloned().collect();
            let first_index = iteration.checked_rem(active_sessions.len()).unwrap_or(0);
            active_sessions.rotate_left(first_index);
            let Some((session, delivery)) = fetch_next_job(&active_sessions) else {
                thread::sleep(POLL_INTERVAL);
                continue;
            };
            let cache_guard = cache_lock.read();
            let result = self.process_job(session, &delivery);
            drop(cache_guard);
            match result {
                Ok(()) => {
                    delivery.ack();
                    backoff = INITIAL_BACKOFF;
                }
                Err(error) => {
                    (self.notify)(&format!(
                        "A job failed on this worker: {}",
                        text::summarize_error(&error)
                    ));
                    delivery.nak();
                    drop(delivery);
                    self.sleep_unless_interrupted(backoff);
                    backoff = MAX_BACKOFF.min(backoff * 2);
                }
            }
        }
    }

    fn sleep_unless_interrupted(&self, duration: Duration) {
        let deadline = Instant::now() + duration;
        while Instant::now() < deadline && !self.interrupt.was_received() {
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// Grades the job in `delivery`, and returns once the server has stored its result. A grading
    /// error is published as the result, instead of being returned, if the submission is at fault
    /// or this is the job's last delivery.
    fn process_job(&self, session: &WorkerSession, delivery: &Delivery) -> Result<()> {
        let (judge, object_store) = (&session.judge, &session.streams.object_store);
        let job: GradeJob =
            self.retry_transient(|| object_store.decode_envelope(delivery.payload()))?;
        let mut compiler = String::new();
        let grade_result = self
            .retry_transient(|| session.fetch_job_inputs(&job))
            .and_then(|(downloaded, source)| {
                let (display_path, problem) = (source.path.display(), &downloaded.problem);
                (self.notify)(&text::escape_nonprintable(format!(
                    "Judging {display_path} on {}.",
                    problem.name
                )));
                compiler = judge.compiler.identify_toolchain(&source.language)?.version;
                session.grade_source(problem, source, job.cached_results.clone())
            });
        let result = match grade_result {
            Ok(submission_result) => Ok(submission_result),
            Err(error) if get_fault_kind(&error) == Some(FaultKind::Submission) => {
                Err(JobFailure::CannotStart(Diagnostic::from(&error).message))
            }
            Err(error) if delivery.get_delivery_count() < MAX_DELIVERIES => return Err(error),
            Err(error) => Err(JobFailure::DeliveriesExhausted(text::summarize_error(
                &error,
            ))),
        };
        let job_result = JobResult {
            job_id: job.id,
            result,
            provenance: RunProvenance {
                compiler,
                isolation: judge.sandbox_factory.get_isolation()?,
                worker: Some(self.name.clone()),
            },
        };
        self.retry_transient(|| {
            session
                .streams
                .results
                .publish_message(&job.id.to_hex(), object_store.encode_envelope(&job_result)?)
        })
    }

    /// Calls `request`, and retries it after a transient error. It waits for a reconnection between
    /// attempts, so that a server restart does not consume one of a job's deliveries.
    fn retry_transient<T>(&self, request: impl Fn() -> Result<T>) -> Result<T> {
        for _ in 1..MAX_REQUEST_ATTEMPTS {
            match request() {
                Err(error) if is_transient(&error) => {
                    self.sleep_unless_interrupted(INITIAL_BACKOFF)
                }
                result => return result,
            }
            while !self.connection.is_connected() && !self.interrupt.was_received() {
                thread::sleep(POLL_INTERVAL);
            }
        }
        request()
    }
}

/// Returns a job from the first of `sessions` that has one, so that an idle contest does not delay
/// a busy one. If none has, waits up to [`JOB_POLL_TIMEOUT`] on the first session.
fn fetch_next_job<'s, 'a>(
    sessions: &'s [Arc<WorkerSession<'a>>],
) -> Option<(&'s WorkerSession<'a>, Delivery<'a>)> {
    let pair_with_session = |session: &'s WorkerSession<'a>, deliveries: Result<Vec<_>>| {
        Some((session, deliveries.ok()?.pop()?))
    };
    let available_job = sessions
        .iter()
        .find_map(|session| pair_with_session(session, session.streams.jobs.fetch_available(1)));
    available_job.or_else(|| {
        let first_session = sessions.first()?;
        pair_with_session(
            first_session,
            first_session
                .streams
                .jobs
                .wait_for_message(JOB_POLL_TIMEOUT),
        )
    })
}
