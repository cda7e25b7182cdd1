//! Starts a program with `CLONE_VM`: the child shares the launcher's memory until it calls `exec`,
//! so no page tables are copied.

use std::ffi::{CString, c_char, c_int, c_void};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::ptr;
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering};

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, Signal, getrlimit};
use rustix::thread::futex;

use super::bpf::{BypassToken, SeccompFilter};
use super::errno::check_errno;
use crate::sandbox::error::ExecError;
use crate::sandbox::spec::{ResourceLimits, SandboxCommand};

/// The size of the stack that the child uses until `exec`.
const CHILD_STACK_BYTES: usize = 64 << 10;
/// The `RLIMIT_NOFILE` of a run.
const MAX_DESCRIPTORS: u64 = 256;

/// How far one file may grow past the disk limit, so that the excess can be measured.
const FILE_MARGIN_BYTES: u64 = 64 << 10;

/// Returns a limit whose soft and hard values are both `value`, or the host's hard limit on
/// `resource` if that is lower.
pub fn make_fixed_limit(resource: Resource, value: u64) -> Rlimit {
    let value = Some(value.min(getrlimit(resource).maximum.unwrap_or(u64::MAX)));
    Rlimit {
        current: value,
        maximum: value,
    }
}

/// Returns the `RLIMIT_FSIZE` of a run, which also applies to its output streams.
pub fn get_max_file_bytes(limits: &ResourceLimits) -> u64 {
    limits
        .disk_bytes
        .max(limits.output_bytes)
        .saturating_add(FILE_MARGIN_BYTES)
}

/// All the data that the child uses before `exec`, prepared in advance because it must not
/// allocate.
struct ExecContext {
    argv: CStringArray,
    environment: CStringArray,
    streams: [RawFd; 3],
    limits: [(Resource, Rlimit); 3],
    landlock_ruleset: Option<RawFd>,
    extra_filter: Option<SeccompFilter>,
    token: BypassToken,
    /// A futex that the launcher sets to 1 when the child may continue.
    may_exec: AtomicU32,
    /// The `errno` with which `confine_child` failed, or 0.
    setup_errno: AtomicI32,
    /// The `errno` with which `execve` failed, or 0.
    exec_errno: AtomicI32,
}

/// A null-terminated array of C strings.
struct CStringArray {
    /// The strings that `pointers` points to.
    _strings: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl CStringArray {
    /// Copies `strings`. Fails with an [`ExecError`] if one contains a NUL character.
    fn new(strings: &[String]) -> Result<Self> {
        let c_strings = strings.iter().map(|string| CString::new(string.as_str()));
        let c_strings: Vec<_> = c_strings.collect::<Result<_, _>>().map_err(|_| {
            ExecError("an argument or environment variable contains a NUL character".into())
        })?;
        let pointers = c_strings.iter().map(|string| string.as_ptr());
        Ok(Self {
            pointers: pointers.chain([ptr::null()]).collect(),
            _strings: c_strings,
        })
    }
}

/// A child process that waits for [`Self::allow_exec`]. It must have exited before this value is
/// dropped.
pub struct SuspendedChild {
    /// The child's process id.
    pub pid: i32,
    context: Box<ExecContext>,
    /// The child's stack until `exec`.
    _stack: Vec<u8>,
}

impl SuspendedChild {
    /// Creates a child that will execute `command` with `streams` as its standard streams,
    /// restricted by `landlock_ruleset` and `extra_filter`.
    pub fn spawn(
        command: &SandboxCommand,
        streams: [BorrowedFd; 3],
        landlock_ruleset: Option<BorrowedFd>,
        extra_filter: Option<SeccompFilter>,
        token: BypassToken,
    ) -> Result<Self> {
        // Programs may raise the soft stack limit; the limit on resident memory still applies.
        let stack_limit = Rlimit {
            maximum: getrlimit(Resource::Stack).maximum,
            ..make_fixed_limit(Resource::Stack, command.limits.memory_bytes)
        };
        let make_entry = |resource, value| (resource, make_fixed_limit(resource, value));
        let context = Box::new(ExecContext {
            argv: CStringArray::new(&command.argv)?,
            environment: CStringArray::new(&command.environment)?,
            streams: streams.map(|stream| stream.as_raw_fd()),
            limits: [
                (Resource::Stack, stack_limit),
                make_entry(Resource::Fsize, get_max_file_bytes(&command.limits)),
                make_entry(Resource::Nofile, MAX_DESCRIPTORS),
            ],
            landlock_ruleset: landlock_ruleset.map(|ruleset| ruleset.as_raw_fd()),
            extra_filter,
            token,
            may_exec: AtomicU32::new(0),
            setup_errno: AtomicI32::new(0),
            exec_errno: AtomicI32::new(0),
        });
        let mut stack = Vec::<u8>::with_capacity(CHILD_STACK_BYTES);
        let stack_top = stack.spare_capacity_mut().as_mut_ptr_range().end;
        // `CLONE_UNTRACED` stops a debugger that traces the grader from becoming the child's
        // tracer.
        let flags = libc::CLONE_VM | libc::CLONE_UNTRACED | libc::SIGCHLD;
        let argument = ptr::from_ref(&*context).cast_mut().cast();
        // SAFETY: `stack` and `context` outlive the child's use of them, and it writes only to the
        // atomics in `context`. The flags make the kernel ignore the last three arguments; the
        // token is passed twice because architectures order the last two differently.
        let pid = unsafe {
            libc::clone(
                run_child,
                stack_top.cast(),
                flags,
                argument,
                0_usize,
                token.0,
                token.0,
            )
        };
        Ok(Self {
            pid: check_errno(pid.into()).context("cannot start a process")? as i32,
            context,
            _stack: stack,
        })
    }

    /// Lets the child finish its setup and call `exec`.
    pub fn allow_exec(&self) {
        self.context.may_exec.store(1, Ordering::Release);
        let _ = futex::wake(&self.context.may_exec, futex::Flags::PRIVATE, 1);
    }

    /// Fails if the exited child did not execute the program. The error is an [`ExecError`] if
    /// `execve` itself failed.
    pub fn check_exec_result(&self) -> Result<()> {
        let check_stored_errno = |errno: &AtomicI32| match errno.load(Ordering::Acquire) {
            0 => Ok(()),
            errno => Err(io::Error::from_raw_os_error(errno)),
        };
        check_stored_errno(&self.context.setup_errno).context("cannot confine the process")?;
        Ok(check_stored_errno(&self.context.exec_errno)
            .map_err(|cause| ExecError(cause.to_string()))?)
    }
}

/// The child's entry point. Returns only on failure, after storing the `errno` in `context`.
extern "C" fn run_child(context: *mut c_void) -> c_int {
    // SAFETY: `SuspendedChild::spawn` passes an `ExecContext` that lives until this process has
    // exited.
    let context = unsafe { &*context.cast::<ExecContext>() };
    let (errno, error) = match confine_child(context) {
        Err(error) => (&context.setup_errno, error),
        Ok(()) => {
            let (argv, environment) = (&context.argv.pointers, &context.environment.pointers);
            // SAFETY: both arrays are null-terminated, so the first is not empty.
            unsafe { libc::execve(*argv.as_ptr(), argv.as_ptr(), environment.as_ptr()) };
            (&context.exec_errno, io::Error::last_os_error())
        }
    };
    errno.store(error.raw_os_error().unwrap_or(libc::EIO), Ordering::Release);
    127
}

/// Sets the child's streams, limits, process group and signal mask, waits for `may_exec`, and then
/// applies the run's seccomp filter and Landlock ruleset.
fn confine_child(context: &ExecContext) -> io::Result<()> {
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    for (target, &stream) in (0..).zip(&context.streams) {
        // SAFETY: the child has its own descriptor table, and runs no code that owns these.
        check_errno(unsafe { libc::dup2(stream, target) }.into())?;
    }
    for (resource, limit) in context.limits {
        rustix::process::setrlimit(resource, limit)?;
    }
    // SAFETY: the only pointer is to a live, empty signal set.
    unsafe {
        context.token.invoke_syscall(libc::SYS_setpgid, [0; 4])?;
        let empty_set: libc::sigset_t = std::mem::zeroed();
        check_errno(libc::sigprocmask(libc::SIG_SETMASK, &empty_set, ptr::null_mut()).into())?;
    }
    // The wait has a timeout in case the launcher exited before the parent-death signal was set.
    let (tv_sec, tv_nsec) = (60, 0);
    let timeout = futex::Timespec { tv_sec, tv_nsec };
    while context.may_exec.load(Ordering::Acquire) == 0 {
        let wait_result = futex::wait(&context.may_exec, futex::Flags::PRIVATE, 0, Some(&timeout));
        if wait_result == Err(rustix::io::Errno::TIMEDOUT) {
            wait_result?;
        }
    }
    if let Some(filter) = &context.extra_filter {
        filter.install(context.token)?;
    }
    if let Some(ruleset) = context.landlock_ruleset {
        // SAFETY: takes no pointer.
        check_errno(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) })?;
    }
    Ok(())
}
