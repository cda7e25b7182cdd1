//! [`Scheduler`], which owns the worker threads, the job queue and the timing lock.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result};

use super::job::{Job, JobOutcome, RequestChannels, RequestId, TaskFunction};
use super::queue::{FinishedRequest, JobQueue};
use super::worker::Worker;
use crate::base::diagnostic::{DiagnosticResult, FaultKind};
use crate::base::parallel::lock_mutex;
use crate::judge::remeasure::TimingLock;
use crate::judge::request::GradeRequest;
use crate::judge::run_context::RunContext;
use crate::sandbox::SandboxCanceller;

/// A worker closes its sandboxes when it has had no job for this long.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

/// Runs the grade requests and tasks of any number of clients on a fixed number of threads.
///
/// A process needs only one, since measurements are protected only from the jobs of the same
/// scheduler. Dropping it kills all running programs and waits for the threads.
pub struct Scheduler {
    shared: Arc<SharedState>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

/// The state that the worker threads share.
struct SharedState {
    max_worker_count: usize,
    pool: Mutex<PoolState>,
    /// Notified when a job may have become available, and at shutdown.
    job_available: Condvar,
    timing_lock: TimingLock,
}

#[derive(Default)]
struct PoolState {
    queue: JobQueue,
    /// One entry for each thread that has been started.
    workers: Vec<WorkerStatus>,
    /// An upper bound on the number of jobs submitted so far. The thread count never exceeds it.
    submitted_job_count: usize,
    is_shutting_down: bool,
}

#[derive(Default)]
struct WorkerStatus {
    /// The id of the job that is being executed, if any.
    job_id: Option<RequestId>,
    /// The handle that kills the sandboxes of this worker.
    canceller: SandboxCanceller,
}

impl Scheduler {
    /// Creates a scheduler that runs up to `max_worker_count` jobs at once. Threads are started on
    /// demand.
    pub fn new(max_worker_count: usize) -> Self {
        let shared = Arc::new(SharedState {
            max_worker_count,
            pool: Mutex::default(),
            job_available: Condvar::new(),
            timing_lock: TimingLock::default(),
        });
        let threads = Mutex::default();
        Self { shared, threads }
    }

    /// Returns the maximum number of jobs that run at once.
    pub fn get_max_worker_count(&self) -> usize {
        self.shared.max_worker_count
    }

    /// Queues `request`, to be built and run with `services`. Its result is sent to `channels`.
    pub(in crate::judge) fn submit_request(
        &self,
        request: GradeRequest,
        services: Arc<RunContext>,
        channels: RequestChannels,
    ) -> Result<RequestId> {
        let (source, test_count) = (
            request.source.clone(),
            request.problem.get_test_indices().len(),
        );
        let job_count = test_count.max(1) + request.problem.rules.iter_judge_programs().count();
        let id = self.enqueue_jobs(job_count, |queue| {
            queue.add_request(request, services, channels)
        })?;
        tracing::debug!(id = id.0, path = ?source.path, test_count, "request submitted");
        Ok(id)
    }

    /// Queues `function`, to be called on a worker with a context made from `services`.
    pub(in crate::judge) fn submit_task(
        &self,
        function: TaskFunction,
        services: Arc<RunContext>,
    ) -> Result<RequestId> {
        self.enqueue_jobs(1, |queue| queue.add_task(function, services))
    }

    /// Removes the request or task `id` from the queue, and kills any program that is running for
    /// it. It has no effect if `id` has already finished.
    pub(in crate::judge) fn cancel_request(&self, id: RequestId) {
        tracing::debug!(id = id.0, "request cancelled");
        lock_mutex(&self.shared.pool).cancel_jobs(id);
        self.shared.job_available.notify_all();
    }

    /// Starts the threads that `job_count` further jobs can use, and calls `add_jobs` to queue
    /// them.
    fn enqueue_jobs(
        &self,
        job_count: usize,
        add_jobs: impl FnOnce(&mut JobQueue) -> RequestId,
    ) -> Result<RequestId> {
        let mut pool = lock_mutex(&self.shared.pool);
        pool.submitted_job_count = pool.submitted_job_count.saturating_add(job_count);
        while pool.workers.len() < pool.submitted_job_count.min(self.shared.max_worker_count) {
            let (shared, worker_index) = (self.shared.clone(), pool.workers.len());
            match thread::Builder::new().spawn(move || shared.run_worker(worker_index)) {
                Ok(thread) => lock_mutex(&self.threads).push(thread),
                // The existing workers do all the work, only more slowly.
                Err(_) if worker_index > 0 => break,
                Err(error) => {
                    let result = Err(error).context("cannot start a worker thread");
                    return result.with_fault(FaultKind::Host);
                }
            }
            pool.workers.push(WorkerStatus::default());
        }
        let id = add_jobs(&mut pool.queue);
        self.shared.job_available.notify_all();
        Ok(id)
    }
}

impl Drop for Scheduler {
    fn drop(&mut self) {
        let mut pool = lock_mutex(&self.shared.pool);
        pool.is_shutting_down = true;
        for worker in &pool.workers {
            worker.canceller.kill_sandboxes();
        }
        drop(pool);
        self.shared.job_available.notify_all();
        for thread in lock_mutex(&self.threads).drain(..) {
            let _ = thread.join();
        }
    }
}

impl PoolState {
    /// Removes the queued jobs of the request or task `id`, and kills those that are running.
    fn cancel_jobs(&mut self, id: RequestId) {
        let cancelled_ids = self.queue.cancel_request(id);
        for worker in &self.workers {
            if worker.job_id.is_some_and(|id| cancelled_ids.contains(&id)) {
                worker.canceller.kill_sandboxes();
            }
        }
    }
}

/// Ends the process if it is dropped by a panic, as a release build does. The clients of a worker
/// that had unwound would wait forever.
struct AbortOnPanic;

impl Drop for AbortOnPanic {
    fn drop(&mut self) {
        if thread::panicking() {
            std::process::abort();
        }
    }
}

impl SharedState {
    /// Executes jobs as the worker at `worker_index` until the scheduler is dropped.
    fn run_worker(&self, worker_index: usize) {
        let _guard = AbortOnPanic;
        let canceller = lock_mutex(&self.pool).workers[worker_index]
            .canceller
            .clone();
        canceller.attach_to_current_thread();
        let (mut worker, mut job_id) = (Worker::new(self.max_worker_count), RequestId::default());
        while let Some(job) = self.wait_for_job(worker_index, job_id, &mut worker) {
            job_id = job.id;
            let outcome = worker.execute_job(job, self.timing_lock.lock_shared());
            self.complete_job(worker_index, job_id, outcome);
            // With `job_id` cleared, no cancellation can follow this check.
            if canceller.reset_cancellation() {
                worker.close_sandboxes();
            }
        }
    }

    /// Claims the next job for the worker at `worker_index`, whose last job was `previous_id`.
    /// Returns `None` at shutdown.
    fn wait_for_job(
        &self,
        worker_index: usize,
        previous_id: RequestId,
        worker: &mut Worker,
    ) -> Option<Job> {
        let mut pool = lock_mutex(&self.pool);
        while !pool.is_shutting_down {
            if let Some(job) = pool.queue.claim_job(previous_id) {
                pool.workers[worker_index].job_id = Some(job.id);
                return Some(job);
            }
            pool = self.wait_for_notification(pool, worker);
        }
        None
    }

    /// Releases `pool` until `job_available` is notified, or until `worker` has been idle for
    /// [`IDLE_TIMEOUT`] and has closed its sandboxes.
    fn wait_for_notification<'a>(
        &'a self,
        pool: MutexGuard<'a, PoolState>,
        worker: &mut Worker,
    ) -> MutexGuard<'a, PoolState> {
        if !worker.may_have_sandboxes() {
            return (self.job_available.wait(pool)).unwrap_or_else(PoisonError::into_inner);
        }
        let result = self.job_available.wait_timeout(pool, IDLE_TIMEOUT);
        let (pool, wait_status) = result.unwrap_or_else(PoisonError::into_inner);
        if !wait_status.timed_out() {
            return pool;
        }
        drop(pool);
        worker.close_sandboxes();
        lock_mutex(&self.pool)
    }

    /// Records the `outcome` of the job `job_id`, and sends the results that it completes. The
    /// other jobs of a request that has failed are cancelled.
    fn complete_job(&self, worker_index: usize, job_id: RequestId, outcome: JobOutcome) {
        let is_build = matches!(
            outcome,
            JobOutcome::JudgeProgramBuilt(_) | JobOutcome::SubmissionBuilt(_)
        );
        let mut pool = lock_mutex(&self.pool);
        pool.workers[worker_index].job_id = None;
        let finished_requests = pool.queue.complete_job(job_id, outcome);
        for id in finished_requests
            .iter()
            .filter_map(FinishedRequest::get_failed_id)
        {
            pool.cancel_jobs(id);
        }
        drop(pool);
        if is_build || !finished_requests.is_empty() {
            self.job_available.notify_all();
        }
        for request in finished_requests {
            request.send_result();
        }
    }
}
