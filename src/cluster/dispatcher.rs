//! Publishing of one job per pending submission, and recording of each job's result exactly once.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow, ensure};
use blake3::Hash;

use super::connection::is_transient;
use super::contest_streams::{ContestStreams, MAX_DELIVERIES};
use super::messages::{GradeJob, JobFailure, JobResult};
use super::problem_manifest::{LocalFiles, ProblemManifest};
use super::queue::Delivery;
use crate::base::diagnostic::{Diagnostic, FaultKind};
use crate::base::parallel::{self, lock_mutex};
use crate::base::{files, text};
use crate::contest::{ContestGrader, PendingSubmission, RunProvenance};
use crate::judge::{ProgressEvent, ProgressObserver, SubmissionResult, Verdict};

/// The maximum number of published jobs without a result, which bounds the server's storage.
const MAX_PUBLISHED_JOBS: usize = 10_000;

/// The dispatcher alternates between publishing this many jobs and processing this many results.
const BATCH_SIZE: usize = 64;

/// The number of threads per batch. They mostly wait for the server or the disk.
const IO_THREAD_COUNT: usize = 8;

/// How long the dispatcher waits for a result before it checks for lost jobs.
const RESULT_POLL_TIMEOUT: Duration = Duration::from_millis(500);

/// The error message of each job that reached [`MAX_DELIVERIES`], by job id. Such a job is not
/// published again in this run.
pub type ExhaustedJobs = Mutex<HashMap<Hash, String>>;

/// The jobs for one list of pending submissions.
pub struct Dispatcher<'a> {
    grader: &'a ContestGrader<'a>,
    observer: ProgressObserver<'a>,
    /// The hash, manifest and local files of each problem, by problem index.
    manifests: HashMap<usize, (Hash, ProblemManifest, LocalFiles)>,
    /// All job ids, in publishing order.
    job_ids: Vec<Hash>,
    /// The jobs that have no result yet. The first result removes its job, so duplicates are
    /// ignored.
    pending_jobs: Mutex<HashMap<Hash, &'a PendingSubmission<'a>>>,
    exhausted_jobs: &'a ExhaustedJobs,
}

impl<'a> Dispatcher<'a> {
    /// Prepares a job for each of `pending`. Jobs that are in `exhausted_jobs` fail immediately.
    pub fn new(
        grader: &'a ContestGrader,
        pending: &'a [PendingSubmission],
        exhausted_jobs: &'a ExhaustedJobs,
        observer: ProgressObserver<'a>,
    ) -> Result<Self> {
        let mut dispatcher = Self {
            grader,
            observer,
            manifests: HashMap::new(),
            job_ids: Vec::new(),
            pending_jobs: Mutex::default(),
            exhausted_jobs,
        };
        pending
            .iter()
            .try_for_each(|pending| dispatcher.add_job(pending))?;
        Ok(dispatcher)
    }

    /// Adds a pending job for `pending`, and creates its problem's manifest if there is none yet.
    /// Fails the job immediately if it is in `exhausted_jobs`.
    fn add_job(&mut self, pending: &'a PendingSubmission) -> Result<()> {
        let (submission, ContestGrader { contest, judge, .. }) = (pending.submission, self.grader);
        if let Entry::Vacant(entry) = self.manifests.entry(submission.problem_index) {
            let (manifest, local_files) = ProblemManifest::from_contest_problem(
                &contest.problems[submission.problem_index],
                &judge.compiler,
            )?;
            let hash = files::hash_value(&manifest)?;
            entry.insert((hash, manifest, local_files));
        }
        let contestant_name = &contest.contestants[submission.contestant_index].name;
        let job_id = files::hash_value(&(
            contestant_name,
            &pending.program_hash,
            self.manifests[&submission.problem_index].0,
        ))?;
        lock_mutex(&self.pending_jobs).insert(job_id, pending);
        let cause = lock_mutex(self.exhausted_jobs).get(&job_id).cloned();
        if let Some(cause) = cause {
            self.fail_job(job_id, &anyhow!(cause));
        }
        self.job_ids.push(job_id);
        Ok(())
    }

    /// Returns the number of jobs that have no result yet.
    pub fn count_pending(&self) -> usize {
        lock_mutex(&self.pending_jobs).len()
    }

    /// Publishes the pending jobs and records results until none is pending. `on_poll` receives the
    /// pending count after each batch.
    ///
    /// It first processes the results already on the server and purges the old jobs, so it can be
    /// called again after a transient error.
    pub fn dispatch_jobs(
        &self,
        streams: &ContestStreams,
        on_poll: &mut dyn FnMut(usize),
    ) -> Result<()> {
        while self.process_results(streams, streams.results.fetch_available(BATCH_SIZE)?)? > 0 {}
        streams.jobs.purge_messages("*")?;
        for (_, manifest, local_files) in self.manifests.values() {
            try_for_each_parallel(local_files, |(hash, path)| {
                streams.object_store.put_file(*hash, path)
            })?;
            streams.object_store.put_value(manifest)?;
        }
        let (mut unpublished_ids, mut published_ids) =
            (self.job_ids.iter().copied(), HashSet::new());
        let mut last_result_time = Instant::now();
        while self.count_pending() > 0 {
            if published_ids.len() >= MAX_PUBLISHED_JOBS {
                let pending_jobs = lock_mutex(&self.pending_jobs);
                published_ids.retain(|job_id| pending_jobs.contains_key(job_id));
            }
            let batch_size = BATCH_SIZE * usize::from(published_ids.len() < MAX_PUBLISHED_JOBS);
            let pending_ids = unpublished_ids
                .by_ref()
                .filter(|job_id| lock_mutex(&self.pending_jobs).contains_key(job_id));
            let batch: Vec<_> = pending_ids.take(batch_size).collect();
            try_for_each_parallel(&batch, |&job_id| self.publish_job(streams, job_id))?;
            published_ids.extend(&batch);

            let mut deliveries = streams.results.fetch_available(BATCH_SIZE)?;
            if deliveries.is_empty() && batch.is_empty() {
                deliveries = streams.results.wait_for_message(RESULT_POLL_TIMEOUT)?;
            }
            if self.process_results(streams, deliveries)? > 0 {
                last_result_time = Instant::now();
            } else if last_result_time.elapsed() >= RESULT_POLL_TIMEOUT
                && streams.jobs.is_idle()?
                && streams.results.is_idle()?
            {
                // A worker publishes a result before it acks the job, so these jobs will never get
                // one.
                published_ids
                    .drain()
                    .try_for_each(|job_id| self.fail_unanswered_job(streams, job_id))?;
            }
            on_poll(self.count_pending());
        }
        Ok(())
    }

    /// Uploads the source of `job_id` and publishes the job. Only transient errors are returned;
    /// any other error fails this job alone.
    fn publish_job(&self, streams: &ContestStreams, job_id: Hash) -> Result<()> {
        let Some(&pending) = lock_mutex(&self.pending_jobs).get(&job_id) else {
            return Ok(());
        };
        let try_publish = || {
            let (source, cached_results) = self.grader.load_source_and_cached_results(pending)?;
            let job = GradeJob {
                id: job_id,
                problem_hash: self.manifests[&pending.submission.problem_index].0,
                source_hash: streams
                    .object_store
                    .put_value(&self.grader.judge.compiler.serialize_source(&source)?)?,
                cached_results,
            };
            streams.jobs.publish_message(
                &job_id.to_hex(),
                streams.object_store.encode_envelope(&job)?,
            )
        };
        match try_publish() {
            Err(error) if !is_transient(&error) => self.fail_job(job_id, &error),
            result => result?,
        }
        Ok(())
    }

    /// Records and acknowledges the results in `deliveries`, and returns the number of deliveries.
    /// An undecodable result is acknowledged and discarded, unless a redelivery may succeed.
    fn process_results(
        &self,
        streams: &ContestStreams,
        deliveries: Vec<Delivery>,
    ) -> Result<usize> {
        try_for_each_parallel(&deliveries, |delivery| {
            match streams.object_store.decode_envelope(delivery.payload()) {
                Ok(job_result) => self.record_result(job_result)?,
                Err(error)
                    if is_transient(&error) && delivery.get_delivery_count() < MAX_DELIVERIES =>
                {
                    return Err(error);
                }
                // Discard the unreadable result. Its job is later detected as lost and is published
                // again.
                Err(_) => {}
            }
            delivery.ack();
            Ok(())
        })?;
        Ok(deliveries.len())
    }

    /// Reports and stores a worker's result, unless its job already has one.
    fn record_result(
        &self,
        JobResult {
            job_id,
            provenance,
            result,
        }: JobResult,
    ) -> Result<()> {
        let Some(pending) = lock_mutex(&self.pending_jobs).remove(&job_id) else {
            return Ok(());
        };
        let worker_name = text::escape_nonprintable(provenance.worker.unwrap_or_default());
        let submission_result = match result {
            Ok(submission_result) => self.validate_result(pending, submission_result),
            Err(JobFailure::CannotStart(cause)) => {
                let display_path = pending.submission.source_spec.path.display();
                Err(
                    Error::new(Diagnostic::new(cause).with_fault(FaultKind::Submission))
                        .context(format!("cannot start {display_path}")),
                )
            }
            Err(JobFailure::DeliveriesExhausted(cause)) => {
                Err(self.mark_exhausted(job_id, &format!("{worker_name} reported: {cause}")))
            }
        };
        let executed_tests = submission_result
            .iter()
            .flat_map(|submission_result| &submission_result.tests);
        let executed_tests = executed_tests
            .filter(|test| test.verdict != Verdict::Skip)
            .rev()
            .take(pending.run_count);
        let reported_tests = executed_tests.map(|test| {
            (self.observer)(ProgressEvent::Tested {
                path: pending.submission.source_spec.path.clone(),
                test_name: test.name.clone(),
                verdict: test.verdict,
            })
        });
        (self.observer)(ProgressEvent::Skipped(
            pending.run_count - reported_tests.count(),
        ));
        let provenance = RunProvenance {
            compiler: text::escape_nonprintable(provenance.compiler),
            isolation: provenance.isolation,
            worker: Some(worker_name),
        };
        self.grader
            .store_result(pending, submission_result, provenance)
    }

    /// Checks that `submission_result` has exactly the problem's tests, and escapes its untrusted
    /// messages.
    fn validate_result(
        &self,
        pending: &PendingSubmission,
        mut submission_result: SubmissionResult,
    ) -> Result<SubmissionResult> {
        let contest_problem = &self.grader.contest.problems[pending.submission.problem_index];
        let expected_names = contest_problem
            .test_indices
            .iter()
            .map(|&test_index| &contest_problem.problem.tests[test_index].name);
        ensure!(
            expected_names.eq(submission_result.tests.iter().map(|test| &test.name)),
            "the test names in the worker's result do not match the problem's tests"
        );
        submission_result.message = text::escape_lines(&submission_result.message);
        for test in &mut submission_result.tests {
            test.message = text::escape_nonprintable(&test.message);
        }
        Ok(submission_result)
    }

    /// Fails `job_id` if it is still pending. A job that is still in the stream has exhausted its
    /// deliveries; any other was lost by the server, and may be retried.
    fn fail_unanswered_job(&self, streams: &ContestStreams, job_id: Hash) -> Result<()> {
        if !lock_mutex(&self.pending_jobs).contains_key(&job_id) {
            return Ok(());
        }
        let error = match streams.jobs.purge_messages(&job_id.to_hex())? {
            true => self.mark_exhausted(job_id, "each worker stopped responding"),
            false => anyhow!("the server lost the job, or its result"),
        };
        self.fail_job(job_id, &error);
        Ok(())
    }

    /// Adds `job_id` to `exhausted_jobs`, and returns its error, which ends with `detail`.
    fn mark_exhausted(&self, job_id: Hash, detail: &str) -> Error {
        let cause = format!("the job was delivered {MAX_DELIVERIES} times, and {detail}");
        lock_mutex(self.exhausted_jobs).insert(job_id, cause.clone());
        anyhow!(cause)
    }

    /// Records `error` as the outcome of `job_id`, if it is still pending.
    fn fail_job(&self, job_id: Hash, error: &Error) {
        if let Some(pending) = lock_mutex(&self.pending_jobs).remove(&job_id) {
            (self.observer)(ProgressEvent::Skipped(pending.run_count));
            self.grader.record_failure(pending, error);
        }
    }
}

/// Runs `operation` on all `items` in parallel, and returns the first error.
fn try_for_each_parallel<T: Sync>(
    items: &[T],
    operation: impl Fn(&T) -> Result<()> + Sync,
) -> Result<()> {
    let results =
        parallel::map_in_parallel(items, IO_THREAD_COUNT, || (), |(), item| operation(item));
    results.into_iter().collect()
}
