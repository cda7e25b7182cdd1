//! `run --watch`: polls the programs for changes, and cancels a grading that is out of date.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};
use std::{panic, process};

use anyhow::{Context, Result};
use blake3::Hash;

use super::output;
use super::status::CommandStatus;
use crate::base::interrupt::InterruptFlag;
use crate::base::transaction;
use crate::judge::CancellationFlag;
use crate::program::{self, FileStamp, list_files};
use crate::report::style::{DIM, apply_style};

/// The minimum interval between polls. Polling by path also detects saves by rename, and changes on
/// network file systems.
const POLL_INTERVAL: Duration = Duration::from_millis(30);

/// How long an interrupted watcher waits for a cancelled grading before it exits.
const EXIT_TIMEOUT: Duration = Duration::from_millis(300);

const CLEAR_SCREEN: &[u8] = b"\x1b[H\x1b[2J";

/// The metadata ([`FileStamp`]) of the source files, which changes on every save, and the programs'
/// fingerprints, which change with any other build input.
type ProgramState = (Vec<FileStamp>, Vec<Hash>);

/// Grades a set of programs again after each change to them.
pub struct Watcher<'a> {
    /// The source files and directories that are named on the command line.
    pub program_paths: &'a [PathBuf],
    /// Returns the current fingerprints of all programs that affect the result.
    pub compute_fingerprints: &'a dyn Fn() -> Vec<Hash>,
    /// Grades the programs and prints the report. It must fail soon after its flag is set.
    pub grade: &'a (dyn Fn(CancellationFlag) -> Result<CommandStatus> + Sync),
}

/// A call of [`Watcher::grade`] on another thread.
struct ActiveGrading<'scope> {
    cancellation: CancellationFlag,
    thread: ScopedJoinHandle<'scope, Result<CommandStatus>>,
}

impl Watcher<'_> {
    /// Runs until the process is interrupted, and returns the status of the last finished grading.
    pub fn run(&self) -> Result<CommandStatus> {
        let interrupt = InterruptFlag::catch_signals()?;
        let mut previous_state = self.read_state();
        let (mut is_first_grading, mut needs_grading) = (true, true);
        let mut status = CommandStatus::CouldNotJudge;
        thread::scope(|scope| {
            let mut grading: Option<ActiveGrading> = None;
            while !interrupt.was_received() {
                let poll_start = Instant::now();
                let current_state = self.read_state();
                // Polling uses at most a fifth of a core, even with a large include directory.
                let poll_delay = POLL_INTERVAL.max(poll_start.elapsed() * 4);
                let has_changed = current_state != previous_state;
                if has_changed {
                    needs_grading = true;
                    grading.iter().for_each(ActiveGrading::cancel);
                }
                let finished_grading = grading.take_if(|grading| grading.thread.is_finished());
                if let Some(result) = finished_grading.and_then(ActiveGrading::into_result) {
                    status = output::handle_command_result(result);
                    output::print_note(&apply_style(DIM, "Watching for changes; Ctrl-C exits."));
                }
                // During a save a file may be incomplete or missing, so two polls must agree.
                let do_files_exist = || self.program_paths.iter().all(|path| path.exists());
                if needs_grading
                    && !has_changed
                    && grading.is_none()
                    && (is_first_grading || do_files_exist())
                {
                    grading = Some(self.start_grading(scope)?);
                    (is_first_grading, needs_grading) = (false, false);
                }
                previous_state = current_state;
                thread::sleep(poll_delay);
            }
            if grading.is_some_and(|grading| !grading.cancel_and_wait()) {
                // Returning would wait for the thread, which may be blocked on a file lock.
                process::exit(status as i32);
            }
            Ok(status)
        })
    }

    /// Returns the current state of the programs. A path that cannot be listed has no stamps.
    fn read_state(&self) -> ProgramState {
        let paths = self.program_paths.iter();
        let source_files = paths.flat_map(|path| list_files(path).into_iter().flatten());
        let stamps = source_files.map(|(_, path)| FileStamp::from_path(&path.to_string_lossy()));
        (stamps.collect(), (self.compute_fingerprints)())
    }

    /// Clears a terminal's screen, and starts grading on a new thread of `scope`.
    fn start_grading<'scope>(
        &'scope self,
        scope: &'scope thread::Scope<'scope, '_>,
    ) -> Result<ActiveGrading<'scope>> {
        if io::stdout().is_terminal() {
            output::print_bytes(CLEAR_SCREEN)?;
        }
        let (cancellation, grade) = (CancellationFlag::default(), self.grade);
        let thread_flag = cancellation.clone();
        let thread = thread::Builder::new().spawn_scoped(scope, move || {
            thread_flag.attach_to_current_thread();
            let result = grade(thread_flag);
            // Between gradings, `regen` may change the tests and the cache may be pruned.
            transaction::release_locks();
            program::release_cache_leases();
            result
        });
        Ok(ActiveGrading {
            cancellation,
            thread: thread.context("cannot start a thread")?,
        })
    }
}

impl ActiveGrading<'_> {
    fn cancel(&self) {
        self.cancellation.request_cancellation();
    }

    /// Cancels the grading. Returns false if it has not ended within [`EXIT_TIMEOUT`].
    fn cancel_and_wait(&self) -> bool {
        self.cancel();
        let deadline = Instant::now() + EXIT_TIMEOUT;
        while !self.thread.is_finished() && Instant::now() < deadline {
            thread::sleep(POLL_INTERVAL);
        }
        self.thread.is_finished()
    }

    /// Waits for the thread, and returns its result unless the grading was cancelled.
    fn into_result(self) -> Option<Result<CommandStatus>> {
        let result = self
            .thread
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload));
        (!self.cancellation.is_cancelled()).then_some(result)
    }
}
