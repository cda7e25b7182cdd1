//! Handles the seccomp, syscall-entry and syscall-exit stops of a process tree's tasks.

use super::state::{ObservedSyscall, ProcessTree};
use crate::sandbox::launcher::ptrace::{Syscall, Tracee};
use crate::sandbox::launcher::redirect;
use crate::sandbox::launcher::seccomp_policy::MAPPING_SYSCALLS;
use crate::sandbox::launcher::syscall_handler::{self, SyscallDecision};
use crate::sandbox::spec::HostLimit;

impl ProcessTree<'_> {
    /// Allows, emulates or denies the system call for which the seccomp filter stopped `tracee`.
    /// Kills the process if the call cannot be read or skipped.
    pub(super) fn handle_seccomp(&mut self, tracee: Tracee) {
        let is_member = |id| self.tasks.contains_key(&id);
        let Some(syscall) = tracee.get_pending_syscall() else {
            tracee.send_signal(libc::SIGKILL);
            return;
        };
        let result = match syscall_handler::decide_syscall(
            tracee,
            syscall,
            self.writable_paths,
            is_member,
        ) {
            SyscallDecision::Allow => return self.observe_syscall(tracee, syscall),
            SyscallDecision::MapShared(size_bytes) => {
                self.shared_memory_bytes = self.shared_memory_bytes.saturating_add(size_bytes);
                return self.observe_syscall(tracee, syscall);
            }
            SyscallDecision::Clone(flags) if self.can_add_task() => {
                if let Some(task) = self.tasks.get_mut(&tracee.pid) {
                    task.pending_clone_flags = Some(flags);
                }
                return;
            }
            SyscallDecision::Clone(_) => -libc::EAGAIN,
            SyscallDecision::Return(result) => result,
            SyscallDecision::Deny(facility, errno) => {
                self.denied_facility = Some(facility);
                -errno
            }
        };
        if tracee.skip_syscall(result.into()).is_err() {
            tracee.send_signal(libc::SIGKILL);
        }
    }

    /// Handles a syscall-entry or syscall-exit stop.
    pub(super) fn handle_syscall_stop(&mut self, tracee: Tracee) {
        if let Some(result) = tracee.get_syscall_result() {
            self.handle_syscall_exit(tracee, result);
        } else if let Some(syscall) = tracee.get_pending_syscall() {
            self.traced_syscall_count += 1;
            self.observe_syscall(tracee, syscall);
        }
    }

    /// Redirects the path arguments of `syscall`, and records it if its result is needed.
    fn observe_syscall(&mut self, tracee: Tracee, syscall: Syscall) {
        self.may_have_created_files |= redirect::takes_path(syscall.number);
        let task = self.tasks.get_mut(&tracee.pid);
        // A system call can stop twice: at its entry, and then for the seccomp filter.
        let Some(task) = task.filter(|task| task.observed_syscall.is_none()) else {
            return;
        };
        let redirection = self
            .redirector
            .and_then(|redirector| redirector.redirect_syscall(tracee, syscall));
        if redirection.is_some()
            || redirect::creates_file(syscall)
            || MAPPING_SYSCALLS.contains(&syscall.number)
        {
            task.observed_syscall = Some(ObservedSyscall {
                syscall,
                redirection,
            });
        }
    }

    /// Records the created file or the reached host limit that `result` shows, restores redirected
    /// arguments, and updates `traces_all_syscalls`.
    fn handle_syscall_exit(&mut self, tracee: Tracee, result: i64) {
        let Some(task) = self.tasks.get_mut(&tracee.pid) else {
            return;
        };
        // The clone event of a successful `clone` has already cleared `pending_clone_flags`.
        if task.pending_clone_flags.take().is_some() && result == -i64::from(libc::EAGAIN) {
            self.host_limit = Some(HostLimit::Processes);
        }
        let Some(ObservedSyscall {
            syscall,
            redirection,
        }) = task.observed_syscall.take()
        else {
            return;
        };
        if MAPPING_SYSCALLS.contains(&syscall.number) && result == -i64::from(libc::ENOMEM) {
            self.host_limit = self.host_limit.or(Some(HostLimit::AddressSpace));
        }
        if redirect::creates_file(syscall) && result >= 0 {
            self.created_files.record_file(tracee.pid, result);
        }
        if let Some(redirection) = redirection {
            redirection.restore_arguments(tracee, result);
        }
        if let Some(redirector) = self
            .redirector
            .filter(|_| redirect::takes_path(syscall.number))
        {
            self.set_syscall_tracing(redirector.has_entries(), tracee.pid);
        }
    }

    /// Sets `traces_all_syscalls`. When that turns it on, interrupts every task but `stopped_pid`,
    /// so that each is resumed with tracing.
    fn set_syscall_tracing(&mut self, is_enabled: bool, stopped_pid: i32) {
        if !std::mem::replace(&mut self.traces_all_syscalls, is_enabled) && is_enabled {
            let other_task_ids = self.tasks.keys().filter(|&&pid| pid != stopped_pid);
            other_task_ids.for_each(|&pid| self.get_tracee(pid).interrupt());
        }
    }
}
