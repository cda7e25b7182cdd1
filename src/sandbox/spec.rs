//! The data types that describe a run: its command, its limits and its measurements.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{FaultKind, diagnostic};

/// The maximum number of files and directories that a run may have in its writable directories.
pub const MAX_FILE_COUNT: u64 = 4096;

/// The mechanism that isolates programs from the host: Linux namespaces, Landlock, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Isolation {
    Namespaces,
    Landlock,
    None,
}

impl fmt::Display for Isolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Namespaces => "namespaces",
            Self::Landlock => "Landlock",
            Self::None => "none",
        })
    }
}

/// The limits at which a run is stopped. Each applies to the process tree as a whole.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ResourceLimits {
    /// The limit on user and system CPU time.
    pub cpu_time: Duration,
    /// The limit on elapsed time, excluding delays caused by the host or the supervisor.
    pub wall_time: Duration,
    /// The limit on resident memory, which is also the stack size limit.
    pub memory_bytes: u64,
    /// The limit on standard output and on standard error, separately.
    pub output_bytes: u64,
    /// The limit on the size of the files that the run adds to its writable directories.
    pub disk_bytes: u64,
    /// The maximum number of threads and processes. Creating more fails with `EAGAIN`.
    pub max_tasks: usize,
}

/// A command to execute in a sandbox.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SandboxCommand {
    /// The arguments. `argv[0]` is the path of the executable inside the sandbox.
    pub argv: Vec<String>,
    /// The complete environment, as `NAME=value` entries.
    pub environment: Vec<String>,
    /// The limits of the run.
    pub limits: ResourceLimits,
}

/// One file of a program, stored as a byte range of a bundle: a concatenation of its files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileRange {
    /// The file's path relative to the program directory.
    pub name: String,
    /// The position of the file's first byte in the bundle.
    pub offset: u64,
    /// The length of the file.
    pub size_bytes: u64,
}

/// How the root process of a run terminated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    /// It exited with this status.
    Status(i32),
    /// It was killed by this signal.
    Signal(i32),
}

impl Exit {
    /// Returns true for exit status 0.
    pub fn is_success(self) -> bool {
        self == Self::Status(0)
    }

    /// Returns true if the process was killed by `SIGPIPE`.
    pub fn is_broken_pipe(self) -> bool {
        self == Self::Signal(libc::SIGPIPE)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signal = match *self {
            Self::Status(status) => return write!(f, "exit status {status}"),
            Self::Signal(signal) => signal,
        };
        let name = match signal {
            libc::SIGSEGV => "SIGSEGV (invalid memory access)",
            libc::SIGBUS => "SIGBUS (invalid memory access)",
            libc::SIGABRT => "SIGABRT (aborted)",
            libc::SIGFPE => "SIGFPE (division by zero or overflow)",
            libc::SIGILL => "SIGILL (illegal instruction)",
            libc::SIGSYS => "SIGSYS (forbidden system call)",
            libc::SIGXFSZ => "SIGXFSZ (file too large)",
            libc::SIGPIPE => "SIGPIPE (broken pipe)",
            libc::SIGTRAP => "SIGTRAP",
            libc::SIGKILL => "SIGKILL",
            libc::SIGTERM => "SIGTERM",
            libc::SIGINT => "SIGINT",
            libc::SIGHUP => "SIGHUP",
            libc::SIGALRM => "SIGALRM",
            libc::SIGXCPU => "SIGXCPU",
            _ => return write!(f, "killed by signal {signal}"),
        };
        write!(f, "killed by {name}")
    }
}

/// A limit that a run can exceed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LimitKind {
    /// [`ResourceLimits::cpu_time`].
    CpuTime,
    /// [`ResourceLimits::wall_time`].
    WallTime,
    /// [`ResourceLimits::memory_bytes`].
    Memory,
    /// [`ResourceLimits::output_bytes`].
    Output,
    /// [`ResourceLimits::disk_bytes`].
    Disk,
    /// [`MAX_FILE_COUNT`].
    FileCount,
}

/// The measurements of a finished run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RunOutcome {
    /// How the root process terminated.
    pub exit: Exit,
    /// The limit for which the run was stopped, or that it had exceeded when it ended.
    pub exceeded_limit: Option<LimitKind>,
    /// The total CPU time of all processes.
    pub cpu_time: Duration,
    /// The elapsed time.
    pub wall_time: Duration,
    /// The peak resident memory of the process tree.
    pub peak_memory_bytes: u64,
    /// True if the program overflowed a stack, or its stack exceeded half of the memory limit.
    pub has_deep_stack: bool,
    /// False if the writable directories are known to be empty.
    pub may_have_left_files: bool,
    /// A hard limit of the host, stricter than the run's limits, that the program reached.
    pub host_limit: Option<HostLimit>,
    /// The last facility that the program requested and that the sandbox denied.
    pub denied_facility: Option<DeniedFacility>,
    /// True if so many system calls were traced, to redirect `/tmp`, that the times are inflated.
    pub was_slowed_by_tracing: bool,
}

impl RunOutcome {
    /// Fails with a host fault if `host_limit` is set, in which case a failure of the run cannot be
    /// attributed to the program.
    pub fn check_host_limit(&self) -> anyhow::Result<()> {
        let (resource, flag) = match self.host_limit {
            None => return Ok(()),
            Some(HostLimit::AddressSpace) => ("address space", "-Hv, -Hd"),
            Some(HostLimit::Stack) => ("stack size", "-Hs"),
            Some(HostLimit::Processes) => ("processes", "-Hu"),
            Some(HostLimit::CpuTime) => ("CPU time", "-Ht"),
            Some(HostLimit::FileSize) => ("file size", "-Hf"),
        };
        let error = diagnostic!(
            "the program reached this host's hard limit on {resource}; \
             raise that limit (`ulimit {flag}`) in the shell or container that starts the grader"
        );
        Err(error.with_fault(FaultKind::Host).into())
    }
}

/// A resource whose hard limit the grader inherits and cannot raise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum HostLimit {
    /// `RLIMIT_AS` or `RLIMIT_DATA`.
    AddressSpace,
    /// `RLIMIT_STACK`.
    Stack,
    /// `RLIMIT_NPROC`, or another limit on the number of tasks.
    Processes,
    /// `RLIMIT_CPU`.
    CpuTime,
    /// `RLIMIT_FSIZE`.
    FileSize,
}

/// A kernel facility that legitimate programs sometimes use, and that the sandbox denies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeniedFacility {
    /// Sockets created by `socket`.
    Sockets,
    /// System V shared memory, semaphores and message queues.
    SystemVIpc,
    /// POSIX message queues.
    MessageQueues,
    /// Anonymous files created by `memfd_create`.
    MemoryFiles,
}

impl fmt::Display for DeniedFacility {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sockets => "sockets",
            Self::SystemVIpc => "System V IPC",
            Self::MessageQueues => "POSIX message queues",
            Self::MemoryFiles => "memfd_create",
        })
    }
}

/// The status of a run at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StatusSample {
    /// The CPU time used so far.
    pub cpu_time: Duration,
    /// The activity of the process tree.
    pub activity: TaskActivity,
}

/// The scheduling state of a task (a thread or a process). A process tree has the first of these
/// states that any of its tasks has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TaskActivity {
    /// The task is running or runnable.
    Running,
    /// The task is sleeping for a duration that it chose.
    Sleeping,
    /// The task is blocked on a descriptor.
    WaitingForIo,
    /// The task is waiting for a child process or a futex.
    Synchronizing,
}
