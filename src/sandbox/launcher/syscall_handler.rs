//! Decides the traced system calls, which the seccomp filter cannot decide from their arguments.

use std::ffi::CString;
use std::fs;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;

use rustix::fs::{Mode, OFlags};

use super::ptrace::{Syscall, Tracee};
use super::redirect;
use super::seccomp_policy::MAPPING_SYSCALLS;
use crate::sandbox::spec::DeniedFacility;

/// The supervisor's response to a traced system call.
pub enum SyscallDecision {
    /// Executes it.
    Allow,
    /// Executes it if the task limit allows. It creates a task with these `clone` flags.
    Clone(i32),
    /// Executes it, and charges this many bytes of shared memory.
    MapShared(u64),
    /// Skips it, and returns this value: 0, or a negated `errno`.
    Return(i32),
    /// Fails it with this `errno`, and records the facility that it requested.
    Deny(DeniedFacility, i32),
}

/// Decides the pending `syscall` of `tracee`, and emulates it if it changes file metadata.
/// `is_member` returns true for the id of a task of the same run.
pub fn decide_syscall(
    tracee: Tracee,
    syscall: Syscall,
    writable_paths: &[PathBuf],
    is_member: impl Fn(i32) -> bool,
) -> SyscallDecision {
    let Syscall {
        number, arguments, ..
    } = syscall;
    let get_int = |index: usize| arguments[index] as i32;
    // Processes outside the tree appear not to exist. Id 0 is the caller or its process group.
    let check_target = |id: i32| match id == 0 || is_member(id) {
        true => SyscallDecision::Allow,
        false => SyscallDecision::Return(-libc::ESRCH),
    };
    let emulate_metadata_change = |directory_fd, path_address, mode| {
        let result = open_tracee_path(tracee.pid, directory_fd, path_address)
            .and_then(|file| change_metadata(tracee, file, writable_paths, mode));
        SyscallDecision::Return(
            result.map_or_else(|error| -error.raw_os_error().unwrap_or(libc::EPERM), |()| 0),
        )
    };
    match number {
        libc::SYS_clone => SyscallDecision::Clone(get_int(0)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_fork => SyscallDecision::Clone(0),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_vfork => SyscallDecision::Clone(libc::CLONE_VM),
        libc::SYS_kill => check_target(get_int(0).wrapping_abs()),
        libc::SYS_setpgid => check_target(get_int(1)),
        libc::SYS_tkill
        | libc::SYS_tgkill
        | libc::SYS_rt_sigqueueinfo
        | libc::SYS_rt_tgsigqueueinfo
        | libc::SYS_sched_setaffinity => check_target(get_int(0)),
        libc::SYS_prlimit64 if get_int(1) != libc::RLIMIT_CORE as i32 => check_target(get_int(0)),
        libc::SYS_mmap if get_int(3) & libc::MAP_SHARED != 0 => {
            // A shared mapping of `/dev/zero` is equivalent to anonymous shared memory.
            let file = fs::metadata(format!("/proc/{}/fd/{}", tracee.pid, get_int(4)));
            match get_int(3) & libc::MAP_ANONYMOUS == 0 && file.is_ok_and(|file| file.is_file()) {
                true => SyscallDecision::Allow,
                false => SyscallDecision::MapShared(arguments[1]),
            }
        }
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => emulate_metadata_change(libc::AT_FDCWD, arguments[0], Some(get_int(1))),
        libc::SYS_fchmod => emulate_metadata_change(get_int(0), 0, Some(get_int(1))),
        libc::SYS_fchmodat => emulate_metadata_change(get_int(0), arguments[1], Some(get_int(2))),
        libc::SYS_utimensat => emulate_metadata_change(get_int(0), arguments[1], None),
        libc::SYS_socket => SyscallDecision::Deny(DeniedFacility::Sockets, libc::EACCES),
        libc::SYS_shmget | libc::SYS_semget | libc::SYS_msgget => {
            SyscallDecision::Deny(DeniedFacility::SystemVIpc, libc::EPERM)
        }
        libc::SYS_mq_open => SyscallDecision::Deny(DeniedFacility::MessageQueues, libc::EPERM),
        libc::SYS_memfd_create => SyscallDecision::Deny(DeniedFacility::MemoryFiles, libc::ENOSYS),
        // These are traced only to be observed or redirected; Landlock checks their paths.
        _ if MAPPING_SYSCALLS.contains(&number) || redirect::takes_path(number) => {
            SyscallDecision::Allow
        }
        _ => SyscallDecision::Return(-libc::EPERM),
    }
}

/// Returns true if the last system call of the stopped task `task_id` can grow a file. This
/// distinguishes the kernel's `SIGXFSZ` from one that the program sent itself.
pub fn was_writing(task_id: i32) -> bool {
    const WRITE_SYSCALLS: &[libc::c_long] = &[
        libc::SYS_write,
        libc::SYS_writev,
        libc::SYS_pwrite64,
        libc::SYS_pwritev,
        libc::SYS_ftruncate,
    ];
    let syscall_text =
        String::from_utf8(super::procfs::read_task_file(task_id, "syscall")).unwrap_or_default();
    let number = syscall_text
        .split(' ')
        .next()
        .and_then(|number| number.parse().ok());
    number.is_some_and(|number| WRITE_SYSCALLS.contains(&number))
}

/// Opens, with `O_PATH`, the path at `path_address` in the memory of `task_id`, relative to its
/// `directory_fd`. If `path_address` is 0, opens `directory_fd` itself.
fn open_tracee_path(task_id: i32, directory_fd: i32, path_address: u64) -> io::Result<OwnedFd> {
    let mut path = PathBuf::from(match directory_fd {
        libc::AT_FDCWD => format!("/proc/{task_id}/cwd"),
        _ => format!("/proc/{task_id}/fd/{directory_fd}"),
    });
    if path_address != 0 {
        path.push(super::procfs::read_path(task_id, path_address)?);
    }
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?)
}

/// Sets the `mode` of `file`, which must be inside `writable_paths`. A `mode` of `None` is a change
/// of timestamps, which succeeds without effect.
///
/// The launcher makes the change on the descriptor that it checked. If the tracee made it, another
/// thread could replace the path after the check.
fn change_metadata(
    tracee: Tracee,
    file: OwnedFd,
    writable_paths: &[PathBuf],
    mode: Option<i32>,
) -> io::Result<()> {
    let fd_path = format!("/proc/self/fd/{}", file.as_raw_fd());
    let real_path = fs::read_link(&fd_path)?;
    let contains_file = |path: &PathBuf| {
        real_path
            .parent()
            .is_some_and(|parent| parent.starts_with(path))
    };
    if !writable_paths.iter().any(contains_file) {
        return Err(io::Error::from_raw_os_error(libc::EPERM));
    }
    if let Some(mode) = mode {
        // A directory must stay accessible to its owner, so that its contents can be measured.
        let mode = if fs::metadata(&fd_path)?.is_dir() {
            mode | 0o700
        } else {
            mode
        };
        let fd_path = CString::new(fd_path)?;
        let (directory_fd, mode) = (libc::AT_FDCWD as usize, mode as usize & 0o777);
        let arguments = [directory_fd, fd_path.as_ptr() as usize, mode, 0];
        // SAFETY: the only pointer is to a live C string.
        unsafe { tracee.token.invoke_syscall(libc::SYS_fchmodat, arguments) }?;
    }
    Ok(())
}
