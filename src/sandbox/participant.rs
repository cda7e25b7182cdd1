//! One program of an interaction: how it is started, and its state while it runs.

use std::time::Duration;

use anyhow::Result;

use super::active_run::{ActiveRun, RunResult, RunStreams};
use super::channel::PipeChannel;
use super::client::Sandbox;
use super::ipc::LauncherRequest;
use super::spec::{
    LimitKind, ResourceLimits, RunOutcome, SandboxCommand, StatusSample, TaskActivity,
};

/// One of the two programs of an interaction.
pub struct Participant<'a> {
    /// The sandbox in which the program is installed.
    pub sandbox: &'a mut Sandbox,
    /// The command that starts the program.
    pub command: SandboxCommand,
}

/// Starts `participant`, reading from `input_channel` and writing to `output_channel`.
pub(super) fn start_participant<'a>(
    participant: Participant<'a>,
    input_channel: &PipeChannel,
    output_channel: &PipeChannel,
) -> Result<ActiveRun<'a>> {
    let streams = RunStreams {
        stdin: input_channel.get_read_end()?,
        merges_stderr: false,
    };
    (participant.sandbox).start_run_with_stdout(
        participant.command,
        streams,
        Some(output_channel.get_write_end()?),
    )
}

/// The state of one running participant.
pub(super) struct ParticipantState<'a> {
    /// The participant's run.
    pub run: ActiveRun<'a>,
    /// The requested limits, before the wall time limit was extended for the interaction.
    pub limits: ResourceLimits,
    /// The channel that carries this participant's standard output.
    pub channel: PipeChannel,
    /// The outcome, once the run has ended.
    pub outcome: Option<RunOutcome>,
    /// The two most recent status samples, oldest first.
    pub samples: [Option<StatusSample>; 2],
    /// The limit for which the grader, rather than the launcher, stopped the run.
    pub exceeded_limit: Option<LimitKind>,
}

impl ParticipantState<'_> {
    /// Returns true if the latest sample shows `activity`.
    pub fn has_activity(&self, activity: TaskActivity) -> bool {
        self.samples[1].is_some_and(|sample| sample.activity == activity)
    }

    /// Returns true if the last two samples are equal and show a wait for I/O. A single sample
    /// could catch the program reading a file.
    pub fn is_blocked_on_io(&self) -> bool {
        self.has_activity(TaskActivity::WaitingForIo) && self.samples[0] == self.samples[1]
    }

    /// Returns the CPU time used between the last two samples. A missing sample counts as 0.
    pub fn get_cpu_time_delta(&self) -> Duration {
        let [previous, latest] = self
            .samples
            .map(|sample| sample.map(|sample| sample.cpu_time));
        (latest.unwrap_or_default()).saturating_sub(previous.unwrap_or_default())
    }

    /// Sends `request` to the launcher, unless the run has ended.
    pub fn send_request(&mut self, request: &LauncherRequest) -> Result<()> {
        match self.outcome {
            None => self.run.send_request(request),
            Some(_) => Ok(()),
        }
    }

    /// Records `limit` as the reason for stopping, replacing any earlier one. The first call also
    /// stops the run.
    pub fn stop_for_limit(&mut self, limit: LimitKind) -> Result<()> {
        match self.exceeded_limit.replace(limit) {
            None => self.send_request(&LauncherRequest::Stop),
            Some(_) => Ok(()),
        }
    }

    /// Collects the run's result, including any limit recorded by [`Self::stop_for_limit`].
    pub fn wait_for_result(self) -> Result<RunResult> {
        let mut run_result = self.run.wait_for_result()?;
        run_result.outcome.exceeded_limit =
            run_result.outcome.exceeded_limit.or(self.exceeded_limit);
        Ok(run_result)
    }
}
