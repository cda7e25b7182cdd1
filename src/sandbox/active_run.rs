//! A run in progress ([`ActiveRun`]) and its outcome and captured output ([`RunResult`]).
//!
//! Standard output and standard error are in-memory regular files, as on a judge that redirects
//! them: a program can seek in them, never sees a short write, and never blocks on the grader.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;

use anyhow::{Result, anyhow};
use rustix::fs::{MemfdFlags, OFlags, SealFlags};

use super::error::mark_host_fault;
use super::ipc::{LauncherReply, LauncherRequest};
use super::launcher_client::{LauncherClient, OutputFiles};
use super::spec::{LimitKind, RunOutcome, SandboxCommand, StatusSample};

/// The number of bytes retained from the end of standard error.
const MAX_STDERR_BYTES: u64 = 16 << 10;

/// Copies `contents` to an immutable in-memory file, positioned at its start. A program that
/// receives it as input cannot learn the original path.
pub fn create_sealed_input(contents: &mut impl Read) -> io::Result<File> {
    let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
    let mut file = File::from(rustix::fs::memfd_create("input", flags)?);
    io::copy(contents, &mut file)?;
    let seals = SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL;
    rustix::fs::fcntl_add_seals(&file, seals)?;
    file.rewind()?;
    Ok(file)
}

/// The standard stream configuration of a run.
pub struct RunStreams<'a> {
    /// The descriptor that becomes the program's standard input.
    pub stdin: BorrowedFd<'a>,
    /// If true, standard error is appended to standard output, in the order written.
    pub merges_stderr: bool,
}

/// The measurements and captured output of a finished run.
pub struct RunResult {
    /// The exit status and resource usage.
    pub outcome: RunOutcome,
    /// The complete standard output, positioned at its start.
    pub stdout: File,
    /// The last `MAX_STDERR_BYTES` bytes of standard error.
    pub stderr: Vec<u8>,
    /// The number of bytes written to standard output.
    pub stdout_bytes: u64,
    /// The number of bytes written to standard error.
    pub stderr_bytes: u64,
}

/// A launcher's message about a run in progress.
#[derive(Clone, Copy)]
pub(super) enum RunEvent {
    /// The reply to [`LauncherRequest::SampleStatus`].
    StatusSample(StatusSample),
    /// The run has ended.
    Ended(RunOutcome),
}

/// A run that has been started and whose result has not been collected.
pub struct ActiveRun<'a> {
    launcher: &'a mut LauncherClient,
    stdout: File,
    stderr: File,
    output_limit_bytes: u64,
    /// The outcome, once the launcher has reported that the run ended.
    outcome: Option<RunOutcome>,
}

impl<'a> ActiveRun<'a> {
    /// Asks `launcher` to start `command`. If `stdout_pipe` is set, standard output is written to
    /// it and is not captured.
    pub(super) fn start(
        launcher: &'a mut LauncherClient,
        command: SandboxCommand,
        streams: RunStreams,
        stdout_pipe: Option<BorrowedFd>,
    ) -> Result<Self> {
        let OutputFiles { stdout, stderr } =
            (launcher.spare_files.take()).map_or_else(OutputFiles::create, Ok)?;
        let stderr_target = if streams.merges_stderr {
            &stdout
        } else {
            &stderr
        };
        if streams.merges_stderr {
            rustix::fs::fcntl_setfl(&stdout, OFlags::APPEND)?;
        }
        let stdout_target = stdout_pipe.unwrap_or(stdout.as_fd());
        let files = [streams.stdin, stdout_target, stderr_target.as_fd()];
        let output_limit_bytes = command.limits.output_bytes;
        tracing::debug!(
            launcher_pid = launcher.get_pid(),
            argv = ?command.argv,
            limits = ?command.limits,
            "starting run"
        );
        launcher.send_request(&LauncherRequest::Run(command), &files)?;
        // This work overlaps with the program's execution, so it delays no run.
        launcher.used_files.clear();
        launcher.spare_files = OutputFiles::create().ok();
        Ok(Self {
            launcher,
            stdout,
            stderr,
            output_limit_bytes,
            outcome: None,
        })
    }

    /// Waits for the run to end and collects its output.
    ///
    /// Fails with an `ExecError` if the program could not be executed. Any other error is a host
    /// fault; this includes a program that failed after reaching a hard limit of the host.
    pub fn wait_for_result(self) -> Result<RunResult> {
        let launcher_pid = self.launcher.get_pid();
        let result = self.collect_result().map_err(mark_host_fault);
        match &result {
            Ok(RunResult { outcome, .. }) => tracing::debug!(launcher_pid, ?outcome, "run ended"),
            Err(error) => tracing::debug!(launcher_pid, cause = ?error.to_string(), "run failed"),
        }
        result
    }

    /// Implements [`Self::wait_for_result`]. Also checks the output limit against the final sizes.
    fn collect_result(mut self) -> Result<RunResult> {
        let mut outcome = self.wait_for_outcome()?;
        let (stdout_bytes, stderr_bytes) =
            (self.stdout.metadata()?.len(), self.stderr.metadata()?.len());
        if stdout_bytes.max(stderr_bytes) > self.output_limit_bytes {
            outcome.exceeded_limit = Some(LimitKind::Output);
        }
        if !outcome.exit.is_success() && outcome.exceeded_limit.is_none() {
            outcome.check_host_limit()?;
        }
        let stderr_start = stderr_bytes.saturating_sub(MAX_STDERR_BYTES);
        let mut stderr_tail = vec![0; (stderr_bytes - stderr_start) as usize];
        self.stderr.read_exact_at(&mut stderr_tail, stderr_start)?;
        self.stdout.rewind()?;
        // Freeing a file costs as much as creating it, so small ones are freed during the next run.
        if stdout_bytes + stderr_bytes <= MAX_STDERR_BYTES {
            self.launcher.used_files = vec![self.stdout.try_clone()?, self.stderr];
        }
        Ok(RunResult {
            outcome,
            stdout: self.stdout,
            stderr: stderr_tail,
            stdout_bytes,
            stderr_bytes,
        })
    }

    /// Receives replies until the run has ended, discarding status samples.
    fn wait_for_outcome(&mut self) -> Result<RunOutcome> {
        loop {
            match self.outcome {
                Some(outcome) => return Ok(outcome),
                None => drop(self.receive_reply()?),
            }
        }
    }

    /// Receives the launcher's next message, and records the outcome if the run has ended. Blocks
    /// unless [`Self::get_socket`] is readable.
    pub(super) fn receive_reply(&mut self) -> Result<RunEvent> {
        match self.launcher.receive_reply()? {
            (LauncherReply::Ended(outcome), _) => {
                self.launcher.may_hold_files = outcome.may_have_left_files;
                Ok(RunEvent::Ended(*self.outcome.insert(outcome)))
            }
            (LauncherReply::StatusSample(sample), _) => Ok(RunEvent::StatusSample(sample)),
            (reply, _) => Err(anyhow!(
                "unexpected launcher reply {reply:?}; expected Ended or StatusSample"
            )),
        }
    }

    /// Returns the launcher's socket, for polling.
    pub(super) fn get_socket(&self) -> BorrowedFd<'_> {
        self.launcher.socket.as_fd()
    }

    /// Sends `request` to the launcher, with no descriptors attached.
    pub(super) fn send_request(&mut self, request: &LauncherRequest) -> Result<()> {
        self.launcher.send_request(request, &[])
    }
}
