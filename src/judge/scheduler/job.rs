//! The values that pass between the scheduler's clients, its queue and its workers.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::Result;

use crate::base::diagnostic::Diagnostic;
use crate::judge::prepared_problem::PreparedProblem;
use crate::judge::progress::ProgressEvent;
use crate::judge::remeasure::{TimeoutState, TimingGuard};
use crate::judge::results::{SubmissionResult, TestResult};
use crate::judge::run_context::RunContext;
use crate::problem::SourceSpec;
use crate::program::{BuildResult, Program, Source};

/// Identifies a grade request or a task within one scheduler. A later one has a greater id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub(super) u64);

/// The id of a finished grade request or task, and its result.
pub type Completion<T> = (RequestId, Result<T>);

/// The body of a task. A worker calls it with the task's id, its sandboxes and its timing lock.
pub type TaskFunction = Box<dyn FnOnce(RequestId, &mut RunContext, TimingGuard) + Send>;

/// The channels through which a grade request reports to its client.
pub struct RequestChannels {
    /// The channel for progress events.
    pub events: Sender<ProgressEvent>,
    /// The channel for the final result.
    pub results: Sender<Completion<SubmissionResult>>,
}

/// The immutable part of a grade request, which all of its jobs share.
pub struct SharedRequest {
    /// The problem and the tests to run.
    pub problem: PreparedProblem,
    /// The submission.
    pub source: Arc<Source>,
    /// The number of bytes of each interaction to record.
    pub max_transcript_bytes: usize,
    /// Whether the submission is confirmed to exceed the time limit.
    pub timeout_state: TimeoutState,
    /// The channels back to the client.
    pub channels: RequestChannels,
}

impl SharedRequest {
    /// Sends `event` to the client, unless the client has been dropped.
    pub fn report_progress(&self, event: ProgressEvent) {
        let _ = self.channels.events.send(event);
    }
}

/// One step of work, which one worker performs without interruption.
pub struct Job {
    /// The id under which the job is completed or cancelled.
    pub id: RequestId,
    /// The client's compiler, cache and sandbox factory, as a context without sandboxes.
    pub services: Arc<RunContext>,
    /// The work to do.
    pub kind: JobKind,
}

/// The kinds of [`Job`].
pub enum JobKind {
    /// Builds a checker or an interactor that this request, and perhaps others, wait for.
    BuildJudgeProgram(Arc<SharedRequest>, SourceSpec),
    /// Builds the submission of a request.
    BuildSubmission(Arc<SharedRequest>),
    /// Runs the built submission on the test at this position.
    RunTest(Arc<SharedRequest>, Arc<Program>, usize),
    /// Calls a client's function.
    Task(TaskFunction),
}

/// The result of a [`Job`], with one variant for each [`JobKind`].
pub enum JobOutcome {
    /// A checker or an interactor was built, or failed to build.
    JudgeProgramBuilt(Result<(), Diagnostic>),
    /// A submission was built, or could not be.
    SubmissionBuilt(Result<BuildResult>),
    /// The test at this position finished. An error means that the submission cannot be started.
    TestFinished(usize, Result<TestResult>),
    /// A task returned. It has sent its own result.
    TaskFinished,
}
