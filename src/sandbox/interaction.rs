//! Runs a solution and an interactor, each reading the other's standard output.
//!
//! The programs normally communicate through direct pipes, so the grader detects which one is
//! blocked by sampling the status of both periodically.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

use super::active_run::{RunEvent, RunResult};
use super::channel::PipeChannel;
use super::error::{ExecError, mark_host_fault};
use super::ipc::LauncherRequest;
use super::participant::{Participant, ParticipantState, start_participant};
use super::spec::{Exit, LimitKind, RunOutcome, TaskActivity};

/// The interval between status samples.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(20);
/// The interval between status samples while the interactor reads a failed solution's output.
const SAMPLE_INTERVAL_AFTER_FAILURE: Duration = Duration::from_millis(2);

/// How long the interactor may continue to run after the solution has failed.
const INTERACTOR_GRACE_PERIOD: Duration = Duration::from_secs(5);

/// The index of the solution in `InteractionState::participants`.
const SOLUTION: usize = 0;
/// The index of the interactor in `InteractionState::participants`.
const INTERACTOR: usize = 1;

/// The settings of an interaction.
pub struct InteractionOptions<'a> {
    /// If true, all data passes through the grader, which buffers what does not fit in a pipe.
    pub is_relayed: bool,
    /// The number of bytes of a relayed interaction to record; 0 records none.
    pub max_transcript_bytes: usize,
    /// Returns true if the interactor's `Exit` means that it accepted the solution.
    pub is_accepting_exit: &'a dyn Fn(Exit) -> bool,
    /// If true, a rejected solution keeps running, with a broken pipe; otherwise it is killed.
    pub continues_after_rejection: bool,
}

/// The results of both runs of an interaction, and how it ended.
pub struct InteractionResult {
    /// The solution's result. Its standard output is not captured.
    pub solution: RunResult,
    /// The interactor's result. Its standard output is not captured.
    pub interactor: RunResult,
    /// True if the interactor exited before it could see the end of the solution's output.
    pub interactor_exited_before_eof: bool,
    /// True if the interactor was killed because it was still running `INTERACTOR_GRACE_PERIOD`
    /// after the solution failed.
    pub interactor_was_killed: bool,
    /// True if the solution's wall time limit expired while both programs were blocked on I/O.
    pub is_deadlocked: bool,
    /// The recorded data. The solution's lines begin with `>`, and the interactor's with `<`.
    pub transcript: Vec<u8>,
}

/// The state of the event loop that supervises an interaction.
struct InteractionState<'a> {
    participants: [ParticipantState<'a>; 2],
    options: &'a InteractionOptions<'a>,
    /// The time for which the solution has been idle while the interactor was waiting for it.
    solution_idle_time: Duration,
    /// True once the grader has let the interactor reach end of file on the solution's output.
    is_solution_output_closed: bool,
    /// When the solution failed. It is reset to `None` when the grace period expires.
    solution_failed_at: Option<Instant>,
    interactor_exited_before_eof: bool,
    interactor_was_killed: bool,
    is_deadlocked: bool,
    /// True if both programs were stopped because each was blocked writing to a full pipe.
    are_pipes_full: bool,
    transcript: Vec<u8>,
    /// The participant whose output `transcript` ends with.
    last_sender_index: usize,
}

/// Runs `solution` against `interactor` until both have ended. Returns `None` if both pipes
/// filled up, in which case the caller must run them again with `is_relayed` set.
///
/// The solution's wall time limit counts only the time in which it is idle and the interactor
/// is waiting for it. Errors are as for `ActiveRun::wait_for_result`.
pub fn run_interaction(
    solution: Participant,
    interactor: Participant,
    options: &InteractionOptions,
) -> Result<Option<InteractionResult>> {
    run_participants(solution, interactor, options).map_err(mark_host_fault)
}

/// Implements [`run_interaction`], without marking errors as host faults.
fn run_participants(
    mut solution: Participant,
    mut interactor: Participant,
    options: &InteractionOptions,
) -> Result<Option<InteractionResult>> {
    let limits = [solution.command.limits, interactor.command.limits];
    // Each program also waits for the other, so the launchers' wall time limits are extended.
    // `handle_samples` enforces the solution's requested limit.
    interactor.command.limits.wall_time += limits[SOLUTION].wall_time + limits[SOLUTION].cpu_time;
    solution.command.limits.wall_time += interactor.command.limits.wall_time;
    let [solution_channel, interactor_channel] =
        [(); 2].map(|()| PipeChannel::new(options.is_relayed));
    let (solution_channel, interactor_channel) = (solution_channel?, interactor_channel?);
    let (interactor_run, solution_run) = (
        start_participant(interactor, &solution_channel, &interactor_channel)?,
        start_participant(solution, &interactor_channel, &solution_channel)?,
    );
    let create_state = |run, limits, channel| ParticipantState {
        run,
        limits,
        channel,
        outcome: None,
        samples: [None; 2],
        exceeded_limit: None,
    };
    let mut state = InteractionState {
        participants: [
            create_state(solution_run, limits[SOLUTION], solution_channel),
            create_state(interactor_run, limits[INTERACTOR], interactor_channel),
        ],
        options,
        solution_idle_time: Duration::ZERO,
        is_solution_output_closed: false,
        solution_failed_at: None,
        interactor_exited_before_eof: false,
        interactor_was_killed: false,
        is_deadlocked: false,
        are_pipes_full: false,
        transcript: Vec::new(),
        last_sender_index: INTERACTOR,
    };
    state.run_event_loop()?;
    let [solution, interactor] = state.participants.map(ParticipantState::wait_for_result);
    let result = InteractionResult {
        solution: solution?,
        interactor: interactor?,
        interactor_exited_before_eof: state.interactor_exited_before_eof,
        interactor_was_killed: state.interactor_was_killed,
        is_deadlocked: state.is_deadlocked,
        transcript: state.transcript,
    };
    Ok((!state.are_pipes_full).then_some(result))
}

impl InteractionState<'_> {
    /// Handles events and samples both participants until both have ended.
    fn run_event_loop(&mut self) -> Result<()> {
        let mut last_sample_time = Instant::now();
        while self
            .participants
            .iter()
            .any(|participant| participant.outcome.is_none())
        {
            let interval = match self.participants[SOLUTION].outcome {
                Some(_) if !self.is_solution_output_closed => SAMPLE_INTERVAL_AFTER_FAILURE,
                _ => SAMPLE_INTERVAL,
            };
            let elapsed = last_sample_time.elapsed();
            if elapsed < interval {
                self.poll_events(interval - elapsed)?;
                continue;
            }
            self.handle_samples(elapsed)?;
            last_sample_time = Instant::now();
            for participant in &mut self.participants {
                participant.send_request(&LauncherRequest::SampleStatus)?;
            }
        }
        // Drain the output that remains in the pipes into the transcript.
        while self.options.max_transcript_bytes > 0 && self.poll_events(Duration::ZERO)? {}
        Ok(())
    }

    /// Waits up to `timeout` for launcher replies and pipe data, and handles them. Returns true if
    /// any descriptor was ready.
    fn poll_events(&mut self, timeout: Duration) -> Result<bool> {
        let sources = self.participants.iter().flat_map(|participant| {
            let socket = Some((participant.run.get_socket(), PollFlags::IN));
            [socket]
                .into_iter()
                .chain(participant.channel.get_poll_sources())
        });
        let sources: Vec<_> = sources.collect();
        let poll_fds = sources.iter().flatten();
        let mut poll_fds: Vec<_> = poll_fds
            .map(|&(fd, flags)| PollFd::from_borrowed_fd(fd, flags))
            .collect();
        let timeout = timeout.try_into()?;
        let ready_count = retry_on_intr(|| poll(&mut poll_fds, Some(&timeout)))?;
        let mut events = poll_fds.iter().map(|fd| !fd.revents().is_empty());
        let ready_flags = sources
            .iter()
            .map(|source| source.is_some() && events.next() == Some(true));
        let ready_flags: Vec<_> = ready_flags.collect();
        for (index, &[has_reply, is_readable, _is_writable]) in
            ready_flags.as_chunks().0.iter().enumerate()
        {
            self.transfer_output(index, is_readable)?;
            let participant = &mut self.participants[index];
            let reply = has_reply.then(|| participant.run.receive_reply());
            let reply = reply.transpose().map_err(|error| match error.downcast() {
                // An `ExecError` would be attributed to the solution.
                Ok(ExecError(cause)) if index == INTERACTOR => {
                    anyhow!("cannot start the interactor: {cause}")
                }
                Ok(error) => error.into(),
                Err(error) => error,
            });
            match reply? {
                Some(RunEvent::StatusSample(sample)) => {
                    participant.samples = [participant.samples[1], Some(sample)]
                }
                Some(RunEvent::Ended(outcome)) => self.handle_exit(index, outcome)?,
                None => {}
            }
        }
        Ok(ready_count > 0)
    }

    /// Relays and records the output of participant `index`, and enforces its output limit.
    fn transfer_output(&mut self, index: usize, is_readable: bool) -> Result<()> {
        let (participant, transcript) = (&mut self.participants[index], &mut self.transcript);
        participant.channel.transfer_bytes(is_readable, |bytes| {
            let remaining_bytes = self
                .options
                .max_transcript_bytes
                .saturating_sub(transcript.len());
            for line in
                bytes[..bytes.len().min(remaining_bytes)].split_inclusive(|&byte| byte == b'\n')
            {
                let is_mid_line = transcript
                    .last()
                    .is_some_and(|&last_byte| last_byte != b'\n');
                if !is_mid_line || self.last_sender_index != index {
                    transcript.extend(is_mid_line.then_some(b'\n'));
                    transcript.push(if index == SOLUTION { b'>' } else { b'<' });
                }
                transcript.extend(line);
                self.last_sender_index = index;
            }
        })?;
        if participant.channel.count_queued_bytes() > participant.limits.output_bytes {
            participant.channel.start_discarding();
            self.is_solution_output_closed |= index == SOLUTION;
            participant.stop_for_limit(LimitKind::Output)?;
        }
        Ok(())
    }

    /// Records that participant `index` has ended, and closes pipes or stops the other accordingly.
    fn handle_exit(&mut self, index: usize, outcome: RunOutcome) -> Result<()> {
        let [solution, interactor] = &mut self.participants;
        if index == SOLUTION {
            solution.outcome = Some(outcome);
            interactor.channel.start_discarding();
            interactor.samples = [None; 2];
            // After a failure, end of file is delayed until the interactor has processed all its
            // input.
            if outcome.exit.is_success() && outcome.exceeded_limit.is_none() {
                self.close_solution_output();
            } else {
                self.solution_failed_at = Some(Instant::now());
            }
            return Ok(());
        }
        interactor.outcome = Some(outcome);
        self.interactor_exited_before_eof = !self.is_solution_output_closed;
        solution.channel.start_discarding();
        if outcome.exceeded_limit.is_none() && (self.options.is_accepting_exit)(outcome.exit) {
            interactor.channel.close_write_end();
        } else if self.options.continues_after_rejection {
            interactor.channel.close_write_end();
            solution.channel.close_read_end();
        } else {
            solution.send_request(&LauncherRequest::Stop)?;
        }
        Ok(())
    }

    /// Lets the interactor reach end of file on its input.
    fn close_solution_output(&mut self) {
        self.is_solution_output_closed = true;
        self.participants[SOLUTION].channel.close_write_end();
    }

    /// Acts on the latest samples: stops the programs on full pipes, an idle solution or the end of
    /// the grace period, and delivers end of file to a program that waits for it. `elapsed` is the
    /// time since the previous call.
    fn handle_samples(&mut self, elapsed: Duration) -> Result<()> {
        let [solution, interactor] = &mut self.participants;
        if solution.outcome.is_some() {
            if self
                .solution_failed_at
                .take_if(|failure_time| failure_time.elapsed() > INTERACTOR_GRACE_PERIOD)
                .is_some()
            {
                self.interactor_was_killed = true;
                interactor.send_request(&LauncherRequest::Stop)?;
            }
            if interactor.is_blocked_on_io() || self.interactor_was_killed {
                self.close_solution_output();
            }
            return Ok(());
        }
        let are_both_blocked = interactor.outcome.is_none()
            && solution.is_blocked_on_io()
            && interactor.is_blocked_on_io();
        let has_unread_bytes =
            [&solution, &interactor].map(|participant| participant.channel.has_unread_bytes());
        if are_both_blocked && has_unread_bytes == [true; 2] && !self.options.is_relayed {
            self.are_pipes_full = true;
            solution.send_request(&LauncherRequest::Stop)?;
            return interactor.send_request(&LauncherRequest::Stop);
        }
        // Some interactors close their output to signal its end, which the grader's write end would
        // hide. Closing that end has no effect on other interactors.
        if are_both_blocked && has_unread_bytes == [false; 2] {
            interactor.channel.close_write_end();
        }
        let is_solution_turn =
            interactor.outcome.is_some() || interactor.has_activity(TaskActivity::WaitingForIo);
        if is_solution_turn
            && solution.samples[1].is_some()
            && !solution.has_activity(TaskActivity::Running)
        {
            let interactor_cpu_time = interactor
                .outcome
                .is_none()
                .then(|| interactor.get_cpu_time_delta());
            self.solution_idle_time += elapsed.saturating_sub(
                solution.get_cpu_time_delta() + interactor_cpu_time.unwrap_or_default(),
            );
        }
        if self.solution_idle_time > solution.limits.wall_time {
            self.is_deadlocked |= are_both_blocked;
            solution.stop_for_limit(LimitKind::WallTime)?;
        }
        Ok(())
    }
}
