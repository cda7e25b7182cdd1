//! [`SchedulerClient`], through which a command submits work and waits for its results.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::progress::{ProgressEvent, ProgressObserver};
use super::remeasure::TimingGuard;
use super::request::GradeRequest;
use super::results::SubmissionResult;
use super::run_context::RunContext;
use super::scheduler::{Completion, RequestChannels, RequestId, Scheduler};
use crate::sandbox::SandboxCanceller;

/// The interval at which a waiting client forwards progress events and checks for cancellation.
/// Waking it for every event would take CPU time from the tests.
const POLL_INTERVAL: Duration = Duration::from_millis(30);

/// A flag with which another thread stops all work of a `Judge`. Its clients stop waiting and fail,
/// and the programs that it runs outside the scheduler are killed.
#[derive(Clone, Default)]
pub struct CancellationFlag(SandboxCanceller);

impl CancellationFlag {
    /// Sets the flag permanently, and kills the sandboxes of the threads that it is attached to.
    pub fn request_cancellation(&self) {
        self.0.kill_sandboxes();
    }

    /// Returns true if the flag is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Makes the flag kill the sandboxes that the current thread opens from now on.
    pub fn attach_to_current_thread(&self) {
        self.0.attach_to_current_thread();
    }
}

/// A set of grade requests or tasks whose results have the type `T`. Dropping the client cancels
/// those that have not finished.
pub struct SchedulerClient<'a, T> {
    scheduler: &'a Scheduler,
    cancellation: &'a CancellationFlag,
    /// The compiler, cache and sandbox factory for this client's work, as a context without
    /// sandboxes.
    services: Arc<RunContext>,
    /// The requests and tasks whose results have not been received.
    pending_ids: BTreeSet<RequestId>,
    result_sender: Sender<Completion<T>>,
    result_receiver: Receiver<Completion<T>>,
    event_sender: Sender<ProgressEvent>,
    event_receiver: Receiver<ProgressEvent>,
}

impl<'a, T: Send + 'static> SchedulerClient<'a, T> {
    /// Creates a client whose work uses the compiler, cache and sandbox factory of `services`.
    pub(super) fn new(
        scheduler: &'a Scheduler,
        cancellation: &'a CancellationFlag,
        services: RunContext,
    ) -> Self {
        let (result_sender, result_receiver) = mpsc::channel();
        let (event_sender, event_receiver) = mpsc::channel();
        Self {
            scheduler,
            cancellation,
            services: Arc::new(services),
            pending_ids: BTreeSet::new(),
            result_sender,
            result_receiver,
            event_sender,
            event_receiver,
        }
    }

    /// Queues `task`, which a worker calls with its sandboxes while holding the timing lock.
    pub fn submit_task(
        &mut self,
        task: impl FnOnce(&mut RunContext, TimingGuard) -> Result<T> + Send + 'static,
    ) -> Result<RequestId> {
        let result_sender = self.result_sender.clone();
        let function = move |id, context: &mut RunContext, timing: TimingGuard| {
            // The client may have been dropped while the task was running.
            let _ = result_sender.send((id, task(context, timing)));
        };
        let id = (self.scheduler).submit_task(Box::new(function), self.services.clone())?;
        self.pending_ids.insert(id);
        Ok(id)
    }

    /// Returns the number of requests and tasks whose results have not been received.
    pub fn count_pending(&self) -> usize {
        self.pending_ids.len()
    }

    /// Waits for the next request or task to finish, in any order, and passes progress events to
    /// `observer` meanwhile. Returns `None` if none is pending. Fails if the client is cancelled.
    pub fn receive_result(&mut self, observer: ProgressObserver) -> Result<Option<Completion<T>>> {
        while !self.pending_ids.is_empty() {
            let completion = self.result_receiver.recv_timeout(POLL_INTERVAL);
            self.event_receiver.try_iter().for_each(observer);
            ensure!(!self.cancellation.is_cancelled(), "grading was cancelled");
            // A request that was cancelled may already have sent its result.
            if let Ok((id, result)) = completion
                && self.pending_ids.remove(&id)
            {
                return Ok(Some((id, result)));
            }
        }
        Ok(None)
    }

    /// Waits for the result of the one request or task that was submitted, and ignores its
    /// progress.
    pub fn receive_only_result(mut self) -> Result<T> {
        let completion = self.receive_result(&drop)?;
        completion.context("no request was submitted")?.1
    }
}

impl SchedulerClient<'_, SubmissionResult> {
    /// Queues `request`. Its result is an error if the submission cannot be built or started, or if
    /// the problem's checker does not build; other requests are not affected.
    pub fn submit_request(&mut self, request: GradeRequest) -> Result<RequestId> {
        let channels = RequestChannels {
            events: self.event_sender.clone(),
            results: self.result_sender.clone(),
        };
        let id = (self.scheduler).submit_request(request, self.services.clone(), channels)?;
        self.pending_ids.insert(id);
        Ok(id)
    }
}

impl<T> SchedulerClient<'_, T> {
    /// Cancels the pending request or task `id`, and kills any program that is running for it. Its
    /// result is never received.
    pub fn cancel_request(&mut self, id: RequestId) {
        if self.pending_ids.remove(&id) {
            self.scheduler.cancel_request(id);
        }
    }
}

impl<T> Drop for SchedulerClient<'_, T> {
    fn drop(&mut self) {
        // The newest goes first, so that a worker that is freed cannot start a later request.
        while let Some(&id) = self.pending_ids.last() {
            self.cancel_request(id);
        }
    }
}
