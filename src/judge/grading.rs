//! [`Judge`], the entry point for grading.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Error, Result};

use super::client::{CancellationFlag, SchedulerClient};
use super::progress::{ProgressEvent, ProgressObserver};
use super::request::{CachedResults, GradeRequest};
use super::result_collector::ResultCollector;
use super::results::{SubmissionResult, TestResult};
use super::run_context::RunContext;
use super::scheduler::Scheduler;
use crate::base::diagnostic::{FaultKind, get_fault_kind};
use crate::base::parallel;
use crate::program::{Compiler, DiskCache};
use crate::sandbox::SandboxFactory;

/// The services with which one command, or one contest of a cluster worker, builds and runs
/// programs. Several judges may share a scheduler.
pub struct Judge {
    /// The compiler, which knows the workspace's languages and the files to hide from programs.
    pub compiler: Arc<Compiler>,
    /// The on-disk cache.
    pub cache: Arc<DiskCache>,
    /// The factory for sandboxes.
    pub sandbox_factory: Arc<SandboxFactory>,
    /// The scheduler that runs this judge's requests.
    pub scheduler: Arc<Scheduler>,
    /// The flag that cancels all of this judge's requests.
    pub cancellation: CancellationFlag,
}

impl Judge {
    /// Returns the number of programs that may run at once, which `--jobs` sets.
    pub fn get_job_count(&self) -> usize {
        self.scheduler.get_max_worker_count()
    }

    /// Creates a context for running programs on the current thread, without timing them.
    pub fn create_context(&self) -> RunContext {
        RunContext::new(&self.compiler, &self.cache, &self.sandbox_factory)
    }

    /// Calls `action` on each of `items` on up to [`Self::get_job_count`] scoped threads, each with
    /// its own context, and returns the results in order. It is for untimed work that borrows its
    /// data, and must not overlap with grading.
    pub fn map_with_contexts<T: Sync, R: Send>(
        &self,
        items: &[T],
        action: impl Fn(&mut RunContext, &T) -> R + Sync,
    ) -> Vec<R> {
        let create_context = || {
            self.cancellation.attach_to_current_thread();
            self.create_context()
        };
        parallel::map_in_parallel(items, self.get_job_count(), create_context, action)
    }

    /// Creates a client of the scheduler, for requests or tasks whose results have the type `T`.
    pub fn create_client<T: Send + 'static>(&self) -> SchedulerClient<'_, T> {
        SchedulerClient::new(&self.scheduler, &self.cancellation, self.create_context())
    }

    /// Grades `requests` concurrently, and returns their results in the same order.
    ///
    /// A submission that cannot be built or started gets JE on its first test. This method fails
    /// instead if that applies to every submission, or if the fault is the problem's.
    pub fn grade_submissions(
        &self,
        requests: &[GradeRequest],
        observer: ProgressObserver,
    ) -> Result<Vec<SubmissionResult>> {
        let test_counts = (requests.iter()).map(|request| request.problem.get_test_indices().len());
        observer(ProgressEvent::Planned(test_counts.sum()));
        let mut client = self.create_client();
        for request in requests {
            client.submit_request(request.clone())?;
        }
        // Ids increase, so this map is in the order of `requests`.
        let mut results = BTreeMap::new();
        while let Some((id, result)) = client.receive_result(observer)? {
            match result {
                Err(error) if get_fault_kind(&error) == Some(FaultKind::Problem) => {
                    return Err(error);
                }
                result => results.insert(id, result),
            };
        }
        if results.values().all(Result::is_err) {
            return results.into_values().collect();
        }
        let results = requests.iter().zip(results.into_values());
        let results = results.map(|(request, result)| {
            result.or_else(|error| create_judge_error_result(request, error))
        });
        results.collect()
    }
}

/// Returns a result in which the first test of `request` has JE for `error`, and the others are
/// skipped. Returns `error` itself if `request` has no test.
fn create_judge_error_result(request: &GradeRequest, error: Error) -> Result<SubmissionResult> {
    let problem = &request.problem;
    let Some(&test_index) = problem.get_test_indices().first() else {
        return Err(error);
    };
    let result = TestResult::from_judge_error(problem, &problem.tests[test_index], &error);
    let cached_results = CachedResults::from([(0, result)]);
    let collector = ResultCollector::new(problem, &request.options, cached_results);
    Ok(collector.into_submission_result(&request.source, None))
}
