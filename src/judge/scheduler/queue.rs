//! [`JobQueue`], which decides the next job of each worker. It starts no thread or process.
//!
//! A worker continues with the tests of one submission, because that reuses its sandbox. It then
//! builds the next submission, and runs the tests of another only if none is left to build. The
//! build of a checker or an interactor precedes all of these, and tasks come last.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Error, Result};

use super::job::{
    Job, JobKind, JobOutcome, RequestChannels, RequestId, SharedRequest, TaskFunction,
};
use crate::judge::progress::ProgressEvent;
use crate::judge::remeasure::TimeoutState;
use crate::judge::request::GradeRequest;
use crate::judge::result_collector::ResultCollector;
use crate::judge::run_context::RunContext;
use crate::problem::SourceSpec;
use crate::program::BuildResult;

/// The maximum number of submissions that are built but not finished. Each holds a descriptor.
const MAX_BUILT_SUBMISSIONS: usize = 256;

/// The unfinished grade requests and tasks of a scheduler.
#[derive(Default)]
pub struct JobQueue {
    last_id: RequestId,
    requests: BTreeMap<RequestId, RequestState>,
    /// The requests whose build has not started.
    unbuilt_ids: BTreeSet<RequestId>,
    /// The requests whose build has ended.
    built_ids: BTreeSet<RequestId>,
    /// The unfinished builds of checkers and interactors, each of which has its own id.
    judge_builds: BTreeMap<RequestId, JudgeBuild>,
    /// The tasks that have not started.
    tasks: BTreeMap<RequestId, Job>,
}

struct RequestState {
    shared: Arc<SharedRequest>,
    services: Arc<RunContext>,
    collector: ResultCollector,
    /// The number of [`JudgeBuild`]s that must end before a test can run.
    pending_judge_build_count: usize,
    /// `None` until the submission's build has ended.
    build_result: Option<BuildResult>,
}

/// The build of a checker or an interactor. It runs concurrently with the builds of submissions,
/// and all requests that need the program share it.
struct JudgeBuild {
    source_spec: SourceSpec,
    services: Arc<RunContext>,
    waiting_ids: BTreeSet<RequestId>,
    is_started: bool,
}

/// A request that has left the queue, and whose client has not been notified yet.
pub struct FinishedRequest {
    id: RequestId,
    state: RequestState,
    error: Option<Error>,
}

impl FinishedRequest {
    /// Returns the request's id if it failed, in which case its other jobs may still be running.
    pub fn get_failed_id(&self) -> Option<RequestId> {
        self.error.is_some().then_some(self.id)
    }

    /// Scores the submission and sends the result to its client.
    pub fn send_result(self) {
        let (shared, collector) = (self.state.shared, self.state.collector);
        shared.report_progress(ProgressEvent::Skipped(collector.count_unclaimed_tests()));
        let compile_error = match self.state.build_result {
            Some(BuildResult::CompileError(messages)) => Some(messages),
            Some(BuildResult::Ready(_)) | None => None,
        };
        let result = match self.error {
            Some(error) => Err(error),
            None => Ok(collector.into_submission_result(&shared.source, compile_error)),
        };
        let verdict = result.as_ref().map(|result| result.verdict);
        tracing::debug!(id = self.id.0, ?verdict, "request finished");
        // The client may have been dropped since the request left the queue.
        let _ = shared.channels.results.send((self.id, result));
    }
}

impl JobQueue {
    /// Adds `request`, and a build for each of its problem's checkers and its interactor.
    pub fn add_request(
        &mut self,
        request: GradeRequest,
        services: Arc<RunContext>,
        channels: RequestChannels,
    ) -> RequestId {
        let (id, problem, options) = (self.allocate_id(), request.problem, request.options);
        let mut pending_judge_build_count = 0;
        for program in problem.rules.iter_judge_programs() {
            let build = self.find_or_add_judge_build(&program.source_spec, &services);
            pending_judge_build_count += usize::from(build.waiting_ids.insert(id));
        }
        let state = RequestState {
            collector: ResultCollector::new(&problem, &options, request.cached_results),
            shared: Arc::new(SharedRequest {
                problem,
                source: request.source,
                max_transcript_bytes: options.max_transcript_bytes,
                timeout_state: TimeoutState::new(options.timeout_factor),
                channels,
            }),
            services,
            pending_judge_build_count,
            build_result: None,
        };
        self.requests.insert(id, state);
        self.unbuilt_ids.insert(id);
        id
    }

    /// Adds a task. Tasks start in the order in which they were added.
    pub fn add_task(&mut self, function: TaskFunction, services: Arc<RunContext>) -> RequestId {
        let (id, kind) = (self.allocate_id(), JobKind::Task(function));
        self.tasks.insert(id, Job { id, services, kind });
        id
    }

    /// Removes the request or task `id`, which then sends no result. Returns the ids whose running
    /// jobs are no longer needed: `id`, and each judge build that only it was waiting for.
    pub fn cancel_request(&mut self, id: RequestId) -> Vec<RequestId> {
        self.tasks.remove(&id);
        self.remove_request(id);
        let unneeded_builds =
            (self.judge_builds).extract_if(.., |_, build| build.waiting_ids.is_empty());
        let build_ids = unneeded_builds.map(|(build_id, _)| build_id);
        build_ids.chain([id]).collect()
    }

    /// Returns the next job for a worker whose previous job had the id `previous_id`, or `None` if
    /// no job can start now.
    pub fn claim_job(&mut self, previous_id: RequestId) -> Option<Job> {
        let mut job = self.claim_judge_build();
        job = job.or_else(|| self.requests.get_mut(&previous_id)?.claim_test(previous_id));
        job = job.or_else(|| self.claim_submission_build());
        job = job.or_else(|| {
            let mut built_ids = self.built_ids.iter();
            built_ids.find_map(|&id| self.requests.get_mut(&id)?.claim_test(id))
        });
        job.or_else(|| Some(self.tasks.pop_first()?.1))
    }

    /// Records the `outcome` of the job `id`, and returns the requests that it finishes. The
    /// outcome of a cancelled job is ignored.
    pub fn complete_job(&mut self, id: RequestId, outcome: JobOutcome) -> Vec<FinishedRequest> {
        let Some(state) = self.requests.get_mut(&id) else {
            return match outcome {
                JobOutcome::JudgeProgramBuilt(result) => {
                    self.complete_judge_build(id, || Ok(result.clone()?))
                }
                _ => Vec::new(),
            };
        };
        let status = match outcome {
            JobOutcome::SubmissionBuilt(result) => result.map(|build_result| {
                state.build_result = Some(build_result);
                self.built_ids.insert(id);
            }),
            JobOutcome::TestFinished(position, result) => {
                result.map(|result| state.collector.record_result(position, result))
            }
            JobOutcome::JudgeProgramBuilt(_) | JobOutcome::TaskFinished => Ok(()),
        };
        self.finish_if_done(id, status).into_iter().collect()
    }

    fn allocate_id(&mut self) -> RequestId {
        self.last_id.0 += 1;
        self.last_id
    }

    /// Returns the unfinished build of `source_spec` for the same `Judge`, and adds one if there is
    /// none.
    fn find_or_add_judge_build(
        &mut self,
        source_spec: &SourceSpec,
        services: &Arc<RunContext>,
    ) -> &mut JudgeBuild {
        let existing_id = self.judge_builds.iter().find_map(|(&id, build)| {
            (build.source_spec == *source_spec && build.services.has_same_services(services))
                .then_some(id)
        });
        let id = existing_id.unwrap_or_else(|| self.allocate_id());
        self.judge_builds.entry(id).or_insert_with(|| JudgeBuild {
            source_spec: source_spec.clone(),
            services: services.clone(),
            waiting_ids: BTreeSet::new(),
            is_started: false,
        })
    }

    fn claim_judge_build(&mut self) -> Option<Job> {
        let mut builds = self.judge_builds.iter_mut();
        let (&id, build) = builds.find(|(_, build)| !build.is_started)?;
        build.is_started = true;
        let request = self.requests.get(build.waiting_ids.first()?)?;
        Some(Job {
            id,
            services: build.services.clone(),
            kind: JobKind::BuildJudgeProgram(request.shared.clone(), build.source_spec.clone()),
        })
    }

    /// Returns the build of the oldest unbuilt request, unless [`MAX_BUILT_SUBMISSIONS`] is
    /// reached.
    fn claim_submission_build(&mut self) -> Option<Job> {
        if self.built_ids.len() >= MAX_BUILT_SUBMISSIONS {
            return None;
        }
        let id = self.unbuilt_ids.pop_first()?;
        let state = self.requests.get(&id)?;
        Some(Job {
            id,
            services: state.services.clone(),
            kind: JobKind::BuildSubmission(state.shared.clone()),
        })
    }

    /// Passes the result of the judge build `id` to each request that waits for it.
    fn complete_judge_build(
        &mut self,
        id: RequestId,
        get_status: impl Fn() -> Result<()>,
    ) -> Vec<FinishedRequest> {
        let build = self.judge_builds.remove(&id);
        let waiting_ids = build.into_iter().flat_map(|build| build.waiting_ids);
        let finished_requests = waiting_ids.filter_map(|request_id| {
            self.requests
                .get_mut(&request_id)?
                .pending_judge_build_count -= 1;
            self.finish_if_done(request_id, get_status())
        });
        finished_requests.collect()
    }

    /// Removes the request `id` if `status` is an error or the request has no work left.
    fn finish_if_done(&mut self, id: RequestId, status: Result<()>) -> Option<FinishedRequest> {
        if status.is_ok() && !self.requests.get(&id)?.is_done() {
            return None;
        }
        let (state, error) = (self.remove_request(id)?, status.err());
        Some(FinishedRequest { id, state, error })
    }

    fn remove_request(&mut self, id: RequestId) -> Option<RequestState> {
        self.unbuilt_ids.remove(&id);
        self.built_ids.remove(&id);
        for build in self.judge_builds.values_mut() {
            build.waiting_ids.remove(&id);
        }
        self.requests.remove(&id)
    }
}

impl RequestState {
    /// Returns the job for the next test of this request, whose id is `id`, if one can start.
    fn claim_test(&mut self, id: RequestId) -> Option<Job> {
        let (Some(BuildResult::Ready(program)), 0) =
            (&self.build_result, self.pending_judge_build_count)
        else {
            return None;
        };
        let position = self.collector.claim_next_test()?;
        Some(Job {
            id,
            services: self.services.clone(),
            kind: JobKind::RunTest(self.shared.clone(), program.clone(), position),
        })
    }

    /// Returns true if the result is final. Even a compile error waits for the checker's build, so
    /// that a broken checker is reported whichever build ends first.
    fn is_done(&self) -> bool {
        self.pending_judge_build_count == 0
            && match self.build_result {
                Some(BuildResult::Ready(_)) => self.collector.is_complete(),
                Some(BuildResult::CompileError(_)) => true,
                None => false,
            }
    }
}
