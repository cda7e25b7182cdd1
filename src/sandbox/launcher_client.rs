//! The grader's connection to one launcher process.

use std::fs::File;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{self, Child, Stdio};

use anyhow::{Context, Result, bail};
use rustix::fs::{MemfdFlags, OFlags};

use super::ipc::{IpcSocket, LauncherReply, LauncherRequest};
use super::{canceller, launcher};

/// The empty in-memory files that capture the output of one run.
pub(super) struct OutputFiles {
    /// The file for standard output.
    pub stdout: File,
    /// The file for standard error.
    pub stderr: File,
}

impl OutputFiles {
    /// Creates both files.
    pub fn create() -> io::Result<Self> {
        let create_file =
            |name| rustix::fs::memfd_create(name, MemfdFlags::CLOEXEC).map(File::from);
        let (stdout, stderr) = (create_file("stdout")?, create_file("stderr")?);
        // Without `O_APPEND`, `echo text >/dev/stderr` would leave a hole before later messages.
        rustix::fs::fcntl_setfl(&stderr, OFlags::APPEND)?;
        Ok(Self { stdout, stderr })
    }
}

/// A launcher process and the socket connected to it. Dropping it terminates the launcher.
pub(super) struct LauncherClient {
    /// The grader's end of the connection.
    pub socket: IpcSocket,
    /// False if the last run is known to have left no file in the writable directories, or if there
    /// has been no run.
    pub may_hold_files: bool,
    /// The output files created in advance for the next run.
    pub spare_files: Option<OutputFiles>,
    /// The output files of the last run, which are closed during the next.
    pub used_files: Vec<File>,
    process: Child,
}

impl LauncherClient {
    /// Starts a launcher by executing this binary under [`launcher::PROCESS_NAME`]. Registers it
    /// with this thread's canceller, and fails if the thread has been cancelled.
    pub fn spawn() -> Result<Self> {
        let (socket, launcher_socket) = IpcSocket::create_pair()?;
        canceller::register_socket(socket.downgrade_socket())?;
        let process = process::Command::new("/proc/self/exe")
            .arg0(launcher::PROCESS_NAME)
            .env_clear()
            .stdin(launcher_socket)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start the sandbox launcher")?;
        Ok(Self {
            socket,
            may_hold_files: false,
            spare_files: None,
            used_files: Vec::new(),
            process,
        })
    }

    /// Returns the launcher's process id, which identifies its sandbox in log events.
    pub fn get_pid(&self) -> u32 {
        self.process.id()
    }

    /// Sends `request` with the descriptors `files` attached.
    pub fn send_request(&mut self, request: &LauncherRequest, files: &[BorrowedFd]) -> Result<()> {
        let send_result = self.socket.send(request, files);
        if matches!(&send_result, Err(error) if error.kind() == io::ErrorKind::BrokenPipe) {
            // The launcher has exited, and its last message contains the cause.
            self.receive_reply()?;
        }
        send_result.context("cannot send a request to the sandbox launcher")
    }

    /// Waits for the next reply and its descriptors. End of file and the replies `Failed` and
    /// `ExecFailed` are returned as errors.
    pub fn receive_reply(&mut self) -> Result<(LauncherReply, Vec<OwnedFd>)> {
        match self.socket.receive()? {
            None => bail!("the sandbox launcher exited unexpectedly"),
            Some((LauncherReply::Failed(cause), _)) => bail!(cause),
            Some((LauncherReply::ExecFailed(cause), _)) => Err(cause.into()),
            Some(reply) => Ok(reply),
        }
    }
}

impl Drop for LauncherClient {
    fn drop(&mut self) {
        // At end of file the launcher kills any run and removes its directories, as it does when
        // the grader is killed.
        self.socket.shut_down();
        let _ = self.process.wait();
    }
}
