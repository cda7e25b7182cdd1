//! Provides a private `/tmp` and `/dev/shm` without mounts, by rewriting system call arguments.
//!
//! This is not a security boundary: Landlock checks whichever path the kernel finally resolves.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use libc::*;

use super::procfs;
use super::ptrace::{Syscall, Tracee};
use super::seccomp_policy::{CREATION_FLAGS, OPEN_SYSCALLS};
use crate::sandbox::path_policy::{PathEntries, TEMPORARY_PATHS};

/// The size of the area below the stack pointer that a function may be using.
const RED_ZONE_BYTES: u64 = 128;

/// Returns the indices of the path arguments of system call `number`.
fn get_path_indices(number: c_long) -> &'static [usize] {
    #[expect(non_upper_case_globals, reason = "libc's names")]
    match number {
        SYS_chdir | SYS_execve | SYS_statfs => &[0],
        SYS_openat | SYS_newfstatat | SYS_statx | SYS_faccessat | SYS_faccessat2 => &[1],
        SYS_mkdirat | SYS_mknodat | SYS_unlinkat | SYS_readlinkat => &[1],
        SYS_fchmodat | SYS_utimensat => &[1],
        SYS_renameat2 | SYS_linkat => &[1, 3],
        SYS_symlinkat => &[0, 2],
        #[cfg(target_arch = "x86_64")]
        SYS_open | SYS_creat | SYS_stat | SYS_lstat | SYS_access | SYS_readlink => &[0],
        #[cfg(target_arch = "x86_64")]
        SYS_mkdir | SYS_mknod | SYS_rmdir | SYS_unlink | SYS_chmod => &[0],
        #[cfg(target_arch = "x86_64")]
        SYS_rename | SYS_link | SYS_symlink => &[0, 1],
        #[cfg(target_arch = "x86_64")]
        SYS_renameat => &[1, 3],
        _ => &[],
    }
}

/// Returns the index of the mode argument if system call `number` creates a directory.
fn get_directory_mode_index(number: c_long) -> Option<usize> {
    match number {
        libc::SYS_mkdirat => Some(2),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_mkdir => Some(1),
        _ => None,
    }
}

/// Returns true if system call `number` has a path argument that may be redirected.
pub fn takes_path(number: c_long) -> bool {
    !get_path_indices(number).is_empty()
}

/// Returns true if `syscall` is an `open` that may create a file.
pub fn creates_file(syscall: Syscall) -> bool {
    OPEN_SYSCALLS.iter().any(|&(number, flags_index)| {
        syscall.number == number
            && syscall.arguments[flags_index as usize] as i32 & CREATION_FLAGS != 0
    })
}

/// Maps each of `TEMPORARY_PATHS` to a directory of the sandbox.
pub struct PathRedirector {
    /// The private directories, in the order of `TEMPORARY_PATHS`.
    targets: [PathBuf; 2],
    /// The entries of the host's `TEMPORARY_PATHS` that contain the sandbox or a toolchain. They
    /// are not redirected.
    host_entries: BTreeSet<PathBuf>,
}

/// The record of which arguments of a system call in progress were replaced.
pub struct Redirection {
    syscall: Syscall,
    changed_indices: Vec<usize>,
}

impl PathRedirector {
    /// Creates a redirector to the temporary directories in `writable_paths`. The paths in
    /// `path_entries` and the working directory are exempt.
    pub fn new(path_entries: &PathEntries, writable_paths: &[PathBuf; 3]) -> Self {
        let [work_path, targets @ ..] = writable_paths;
        let used_paths = path_entries.iter().map(|(path, _)| Path::new(path));
        let is_entry = |path: &&Path| {
            TEMPORARY_PATHS
                .iter()
                .any(|parent| path.parent() == Some(parent.as_ref()))
        };
        let host_entries = (used_paths.chain([work_path.as_path()]))
            .filter_map(|path| path.ancestors().find(is_entry));
        Self {
            targets: targets.clone(),
            host_entries: host_entries.map(PathBuf::from).collect(),
        }
    }

    /// Returns true if any of the private directories is not empty.
    pub fn has_entries(&self) -> bool {
        let mut listings = self.targets.iter().flat_map(fs::read_dir);
        listings.any(|mut entries| entries.next().is_some())
    }

    /// Rewrites the arguments of the `syscall` that `tracee` is about to make, storing new paths
    /// below its stack. Also adds the owner's permissions to the mode of a new directory. Returns
    /// `None` if no argument changed.
    pub fn redirect_syscall(&self, tracee: Tracee, syscall: Syscall) -> Option<Redirection> {
        let mut changed_indices = Vec::new();
        let mut free_stack_end = syscall.stack_pointer.saturating_sub(RED_ZONE_BYTES);
        for &index in get_path_indices(syscall.number) {
            let mut replace_path = || {
                let mut path = procfs::read_path(tracee.pid, syscall.arguments[index]).ok()?;
                // `mkdir -p` and similar tools change directory one relative component at a time.
                if syscall.number == SYS_chdir {
                    path = fs::read_link(format!("/proc/{}/cwd", tracee.pid))
                        .ok()?
                        .join(path);
                }
                let mut bytes = self.map_path(&path)?.into_os_string().into_vec();
                bytes.push(0);
                free_stack_end = free_stack_end.checked_sub(bytes.len() as u64)?;
                let memory = File::options()
                    .write(true)
                    .open(format!("/proc/{}/mem", tracee.pid));
                memory.ok()?.write_all_at(&bytes, free_stack_end).ok()?;
                tracee.set_argument(index, free_stack_end).ok()
            };
            changed_indices.extend(replace_path().map(|_| index));
        }
        // A directory must stay accessible to its owner, so that its contents can be measured.
        let mode_index = get_directory_mode_index(syscall.number);
        if let Some(index) = mode_index.filter(|&index| !syscall.arguments[index] & 0o700 != 0) {
            let set_result = tracee.set_argument(index, syscall.arguments[index] | 0o700);
            changed_indices.extend(set_result.map(|_| index));
        }
        (!changed_indices.is_empty()).then_some(Redirection {
            syscall,
            changed_indices,
        })
    }

    /// Returns the private path that replaces `path`, or `None` if `path` is not redirected.
    fn map_path(&self, path: &Path) -> Option<PathBuf> {
        if path
            .ancestors()
            .any(|path| self.host_entries.contains(path))
        {
            return None;
        }
        let mut mappings = TEMPORARY_PATHS.iter().zip(&self.targets);
        mappings.find_map(|(prefix, target)| Some(target.join(path.strip_prefix(prefix).ok()?)))
    }
}

impl Redirection {
    /// Restores the original arguments after the system call has returned `result`, because the ABI
    /// preserves those registers.
    pub fn restore_arguments(self, tracee: Tracee, result: i64) {
        if self.syscall.number == SYS_execve && result == 0 {
            return;
        }
        // On AArch64 the register of the first argument now holds the result.
        let is_preserved = |index: &usize| cfg!(target_arch = "x86_64") || *index > 0;
        for index in self.changed_indices.into_iter().filter(is_preserved) {
            let _ = tracee.set_argument(index, self.syscall.arguments[index]);
        }
    }
}
