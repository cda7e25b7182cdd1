//! The grader's side of a sandbox ([`Sandbox`]), and the choice of isolation ([`SandboxFactory`]).

use std::ffi::CString;
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};

use super::active_run::{ActiveRun, RunStreams};
use super::error::mark_host_fault;
use super::host;
use super::ipc::{LauncherReply, LauncherRequest, LauncherSetup};
use super::launcher_client::LauncherClient;
use super::path_policy::PathPolicy;
use super::spec::{FileRange, Isolation, SandboxCommand};
use super::work_directory::WorkDirectory;
use crate::base::diagnostic::{FaultKind, diagnostic};

/// Opens sandboxes with the best isolation that the host supports, and caches that choice.
pub struct SandboxFactory {
    isolation: OnceLock<Isolation>,
}

impl SandboxFactory {
    /// Creates a factory. If `is_isolated` is false, its sandboxes use [`Isolation::None`].
    pub fn new(is_isolated: bool) -> Self {
        let isolation = match is_isolated {
            true => OnceLock::new(),
            false => OnceLock::from(Isolation::None),
        };
        Self { isolation }
    }

    /// Returns the isolation in use, opening a sandbox to detect it if none has been opened yet.
    pub fn get_isolation(&self) -> Result<Isolation> {
        match self.isolation.get() {
            Some(&isolation) => Ok(isolation),
            None => Ok(self.open_sandbox(&PathPolicy::default())?.isolation),
        }
    }

    /// Opens a sandbox restricted by `path_policy`. Until one has been opened, tries namespaces and
    /// then Landlock. Every error is a host fault.
    pub fn open_sandbox(&self, path_policy: &PathPolicy) -> Result<Sandbox> {
        if let Some(&isolation) = self.isolation.get() {
            return Sandbox::open(isolation, path_policy).context("cannot open a sandbox");
        }
        // Some hosts deny only a late step, so each isolation is probed with the complete setup.
        let mut causes = String::new();
        for isolation in [Isolation::Namespaces, Isolation::Landlock] {
            match Sandbox::open(isolation, path_policy) {
                Ok(sandbox) => {
                    if self.isolation.set(isolation).is_ok() {
                        tracing::debug!(%isolation, "selected isolation");
                    }
                    return Ok(sandbox);
                }
                Err(error) => {
                    let cause = format!("{error:#}");
                    tracing::debug!(%isolation, ?cause, "isolation is unavailable");
                    causes += &format!("\n  {isolation}: {cause}");
                }
            }
        }
        let is_policy_error = !path_policy.readable_paths.is_empty()
            && self.open_sandbox(&PathPolicy::default()).is_ok();
        let error = match is_policy_error {
            true => diagnostic!("cannot make a language's files readable in the sandbox{causes}")
                .with_help("check `reads` in grader.toml"),
            false => diagnostic!("this host cannot isolate programs{causes}").with_help(
                "`grader doctor` says what to enable; \
                 for programs that you trust, pass --no-sandbox",
            ),
        };
        Err(error.with_fault(FaultKind::Host).into())
    }
}

/// An isolated environment that runs one program repeatedly, one run at a time.
///
/// Its methods fail with an `ExecError` if the program could not be executed, and with a host fault
/// otherwise.
pub struct Sandbox {
    launcher: LauncherClient,
    isolation: Isolation,
    program_path: String,
    work_path: String,
    /// The initial working directory of each run. Its contents persist until it is cleared.
    pub work_directory: WorkDirectory,
    /// The sandbox's `/tmp` and `/dev/shm`, each with the names of the mount points in it. They are
    /// emptied before each run.
    temporary_directories: Vec<(WorkDirectory, Vec<CString>)>,
}

impl Sandbox {
    /// Starts a launcher and waits until it has set up `isolation` and `path_policy`.
    pub fn open(isolation: Isolation, path_policy: &PathPolicy) -> Result<Self> {
        Self::start_launcher(isolation, path_policy).map_err(mark_host_fault)
    }

    /// Implements [`Self::open`], without marking errors as host faults.
    fn start_launcher(isolation: Isolation, path_policy: &PathPolicy) -> Result<Self> {
        let mut launcher = LauncherClient::spawn()?;
        let setup = LauncherSetup {
            isolation,
            path_entries: path_policy.resolve_entries(),
            temporary_directory: host::select_temporary_directory().into(),
        };
        launcher.socket.send(&setup, &[])?;
        let (reply, descriptors) = launcher.receive_reply()?;
        let LauncherReply::Directories {
            program_path,
            work_path,
        } = reply
        else {
            bail!("unexpected launcher reply {reply:?}; expected Directories");
        };
        let mut directories = descriptors.into_iter().map(WorkDirectory::new);
        let work_directory = directories
            .next()
            .context("the launcher sent no descriptor for the working directory")?;
        let mut temporary_directories = Vec::new();
        for directory in directories {
            let mount_names = directory.list_raw_names()?;
            temporary_directories.push((directory, mount_names));
        }
        // The second reply is `Ready`, or the error of a later setup step.
        launcher.receive_reply()?;
        tracing::debug!(
            launcher_pid = launcher.get_pid(),
            %isolation,
            ?work_path,
            readable_paths = ?path_policy.readable_paths,
            "opened sandbox"
        );
        Ok(Self {
            launcher,
            isolation,
            program_path,
            work_path,
            work_directory,
            temporary_directories,
        })
    }

    /// Returns the path, inside the sandbox, of the read-only directory of installed files.
    pub fn get_program_path(&self) -> &str {
        &self.program_path
    }

    /// Returns the path, inside the sandbox, of the working directory.
    pub fn get_work_path(&self) -> &str {
        &self.work_path
    }

    /// Copies `file_range` of `bundle`, the concatenation of a program's files, into the program
    /// directory. The copy is asynchronous: a failure is reported by the next run.
    pub fn install_file(&mut self, bundle: &File, file_range: &FileRange) -> Result<()> {
        let request = LauncherRequest::Install(file_range.clone());
        self.launcher
            .send_request(&request, &[bundle.as_fd()])
            .map_err(mark_host_fault)
    }

    /// Empties the working directory, unless it is known to be empty.
    pub fn clear_work_directory(&mut self) -> Result<()> {
        if self.launcher.may_hold_files || self.work_directory.has_additions() {
            self.work_directory
                .clear()
                .context("cannot empty the working directory")
                .map_err(mark_host_fault)?;
        }
        Ok(())
    }

    /// Empties the temporary directories and starts `command`, capturing its output. Files that the
    /// grader wrote to the working directory do not count towards the disk limit.
    pub fn start_run(
        &mut self,
        command: SandboxCommand,
        streams: RunStreams,
    ) -> Result<ActiveRun<'_>> {
        self.start_run_with_stdout(command, streams, None)
    }

    /// Like [`Self::start_run`], but writes standard output to `stdout_pipe` if that is set.
    pub(super) fn start_run_with_stdout(
        &mut self,
        mut command: SandboxCommand,
        streams: RunStreams,
        stdout_pipe: Option<BorrowedFd>,
    ) -> Result<ActiveRun<'_>> {
        if std::mem::replace(&mut self.launcher.may_hold_files, true) {
            for (directory, mount_names) in &mut self.temporary_directories {
                (directory.clear_except(mount_names))
                    .context("cannot empty the sandbox's /tmp")
                    .map_err(mark_host_fault)?;
            }
        }
        command.limits.disk_bytes = command
            .limits
            .disk_bytes
            .saturating_add(self.work_directory.get_added_bytes());
        ActiveRun::start(&mut self.launcher, command, streams, stdout_pipe).map_err(mark_host_fault)
    }
}
