//! Dispatches the ptrace events of a process tree, and handles task creation, `exec` and exit.

use std::io;
use std::time::Duration;

use super::state::{ProcessTree, TracedTask};
use crate::sandbox::launcher::ptrace::{self, SYSCALL_STOP_SIGNAL, TraceEvent, Tracee};
use crate::sandbox::launcher::{procfs, syscall_handler};
use crate::sandbox::spec::Exit;

impl ProcessTree<'_> {
    /// Updates the tree for an `event` of task `pid`, and resumes the task if it may continue.
    pub fn handle_event(&mut self, pid: i32, event: TraceEvent) {
        self.has_new_events = true;
        let tracee = self.get_tracee(pid);
        let (kind, signal) = match event {
            TraceEvent::Exited {
                exit,
                cpu_time,
                peak_memory_bytes,
            } => return self.handle_exit(pid, exit, cpu_time, peak_memory_bytes),
            TraceEvent::Stopped { kind, signal } => (kind, signal),
        };
        if !self.tasks.contains_key(&pid) && kind != libc::PTRACE_EVENT_EXIT {
            self.unregistered_tasks.insert(pid);
            return;
        }
        match kind {
            0 if signal == SYSCALL_STOP_SIGNAL => self.handle_syscall_stop(tracee),
            0 => {
                if signal == libc::SIGSEGV {
                    self.overflowed_stack = tracee.is_stack_overflow().unwrap_or(false);
                    self.faulted_on_main_thread = Some(self.address_spaces.contains_key(&pid));
                }
                if signal == libc::SIGXFSZ {
                    self.exceeded_file_size |= syscall_handler::was_writing(pid);
                }
                return self.resume_task(pid, signal);
            }
            libc::PTRACE_EVENT_STOP if signal != libc::SIGTRAP => return tracee.listen(),
            libc::PTRACE_EVENT_STOP => tracee.enable_exec_events(),
            libc::PTRACE_EVENT_SECCOMP => self.handle_seccomp(tracee),
            libc::PTRACE_EVENT_EXIT => self.record_final_usage(pid),
            libc::PTRACE_EVENT_EXEC => self.handle_exec(tracee),
            _ => self.handle_clone(tracee, kind),
        }
        self.resume_task(pid, 0);
    }

    /// Kills every task and waits until none is left. If `is_traced` is false, descendants are
    /// unknown, so it kills the root's process group and waits only for the root.
    pub fn kill_all(&mut self, is_traced: bool) -> io::Result<()> {
        if !is_traced {
            self.get_tracee(-self.root_pid).send_signal(libc::SIGKILL);
        }
        for &pid in self.address_spaces.keys().chain(&self.unregistered_tasks) {
            self.get_tracee(pid).send_signal(libc::SIGKILL);
        }
        while is_traced || self.exit.is_none() {
            match ptrace::wait_for_event(true) {
                Ok(Some((pid, TraceEvent::Stopped { .. }))) => {
                    self.get_tracee(pid).send_signal(libc::SIGKILL);
                    self.get_tracee(pid).resume(0);
                }
                Ok(Some((pid, exit_event))) => self.handle_event(pid, exit_event),
                Ok(None) => {}
                Err(error) if error.raw_os_error() == Some(libc::ECHILD) => break,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Adds the peak memory and run queue wait of task `pid`, which is about to exit, to the tree.
    fn record_final_usage(&mut self, pid: i32) {
        self.peak_memory_bytes = self.peak_memory_bytes.max(procfs::read_peak_memory(pid));
        // The root task stays in `tasks`, and readable in `/proc`, until the run ends.
        if pid != self.root_pid
            && let Some(task) = self.tasks.get(&pid)
        {
            let run_queue_wait = task.inherited_run_queue_wait + procfs::read_run_queue_wait(pid);
            self.exited_run_queue_wait = self.exited_run_queue_wait.max(run_queue_wait);
        }
    }

    /// Removes task `pid` and, if it was a process, adds its resource usage to the totals. Records
    /// `exit` if it was the root process, and any other process as a zombie.
    fn handle_exit(
        &mut self,
        pid: i32,
        exit: Exit,
        cpu_time: Option<Duration>,
        peak_memory_bytes: u64,
    ) {
        self.unregistered_tasks.remove(&pid);
        self.tasks.remove(&pid);
        // An orphan is reported twice: to the launcher as its tracer, and then as its new parent.
        if self.address_spaces.remove(&pid).is_none() {
            return;
        }
        self.exited_cpu_time += cpu_time.unwrap_or_default();
        self.peak_memory_bytes = self.peak_memory_bytes.max(peak_memory_bytes);
        match pid == self.root_pid && self.exit.is_none() {
            true => self.exit = Some(exit),
            false => self.zombies.push(pid),
        }
    }

    /// Registers the task that `parent` has created, and resumes it if it has already stopped.
    /// `kind` is the `PTRACE_EVENT_*` value.
    fn handle_clone(&mut self, parent: Tracee, kind: i32) {
        parent.enable_exec_events();
        let Some(task) = self.tasks.get_mut(&parent.pid) else {
            return;
        };
        // Without the seccomp filter, the flags must be inferred from the event kind.
        let flags = task.pending_clone_flags.take().unwrap_or(match kind {
            libc::PTRACE_EVENT_CLONE => libc::CLONE_THREAD,
            libc::PTRACE_EVENT_VFORK => libc::CLONE_VM,
            _ => 0,
        });
        let mut process_id = task.process_id;
        let Some(child_id) = parent
            .get_event_task_id()
            .filter(|&child_id| ptrace::is_waitable(child_id))
        else {
            return;
        };
        if flags & libc::CLONE_THREAD == 0 {
            let shared_space_id = self.address_spaces.get(&process_id).copied();
            let shared_space_id = shared_space_id.filter(|_| flags & libc::CLONE_VM != 0);
            let space_id = shared_space_id.unwrap_or_else(|| self.allocate_address_space_id());
            self.address_spaces.insert(child_id, space_id);
            process_id = child_id;
        }
        let task = TracedTask::new(process_id, self.exited_run_queue_wait);
        self.tasks.insert(child_id, task);
        if self.unregistered_tasks.remove(&child_id) {
            self.get_tracee(child_id).enable_exec_events();
            self.resume_task(child_id, 0);
        }
    }

    /// Gives the process that has called `exec` a new address space id.
    fn handle_exec(&mut self, tracee: Tracee) {
        // A thread that calls `exec` takes over the id of its process.
        if let Some(former_id) = tracee.get_event_task_id().filter(|&id| id != tracee.pid) {
            self.tasks.remove(&former_id);
        }
        if let Some(task) = self.tasks.get_mut(&tracee.pid) {
            task.observed_syscall = None;
        }
        let space_id = self.allocate_address_space_id();
        self.address_spaces.insert(tracee.pid, space_id);
    }

    /// Returns an unused address space id.
    fn allocate_address_space_id(&mut self) -> u64 {
        self.last_address_space_id += 1;
        self.last_address_space_id
    }
}
