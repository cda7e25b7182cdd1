//! The tasks of a run and their accumulated resource usage.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use crate::sandbox::launcher::bpf::BypassToken;
use crate::sandbox::launcher::created_files::CreatedFiles;
use crate::sandbox::launcher::procfs;
use crate::sandbox::launcher::ptrace::{self, Syscall, Tracee};
use crate::sandbox::launcher::redirect::{PathRedirector, Redirection};
use crate::sandbox::spec::{DeniedFacility, Exit, HostLimit};

/// A system call whose exit the supervisor waits for.
pub(super) struct ObservedSyscall {
    /// The system call, with its original arguments.
    pub(super) syscall: Syscall,
    /// The arguments to restore when it returns, if any were replaced.
    pub(super) redirection: Option<Redirection>,
}

/// The state of one traced thread.
pub(super) struct TracedTask {
    /// The id of the process that the thread belongs to.
    pub(super) process_id: i32,
    /// The flags of the `clone` that it was last allowed, until the clone event is reported.
    pub(super) pending_clone_flags: Option<i32>,
    /// The system call in progress, if the supervisor needs its result.
    pub(super) observed_syscall: Option<ObservedSyscall>,
    /// The tree's `exited_run_queue_wait` when this task was created. The waits of consecutive
    /// tasks add up, but those of concurrent tasks do not.
    pub(super) inherited_run_queue_wait: Duration,
}

impl TracedTask {
    /// Creates the state of a new thread of `process_id`.
    pub(super) fn new(process_id: i32, inherited_run_queue_wait: Duration) -> Self {
        Self {
            process_id,
            pending_clone_flags: None,
            observed_syscall: None,
            inherited_run_queue_wait,
        }
    }
}

/// All tasks (threads and processes) of one run, tracked through ptrace events.
pub struct ProcessTree<'a> {
    /// The id of the process that the launcher started.
    pub(super) root_pid: i32,
    /// The token for the launcher's `ptrace` and `kill` calls.
    token: BypassToken,
    /// The sandbox's writable directories.
    pub(super) writable_paths: &'a [PathBuf],
    /// The redirector for `/tmp` and `/dev/shm`; `None` unless the isolation is Landlock.
    pub(super) redirector: Option<&'a PathRedirector>,
    /// True while a redirected directory has entries, to which any path argument may refer.
    pub(super) traces_all_syscalls: bool,
    /// The limit on the number of tasks.
    max_tasks: usize,
    /// The live tasks, by id.
    pub(super) tasks: BTreeMap<i32, TracedTask>,
    /// The address space id of each live process. Processes that share memory have the same id.
    pub(super) address_spaces: BTreeMap<i32, u64>,
    /// The address space id that was allocated last.
    pub(super) last_address_space_id: u64,
    /// New tasks, which stay stopped until their parent's clone event has been handled.
    pub(super) unregistered_tasks: BTreeSet<i32>,
    /// Exited processes that their parents may not have reaped, and that still occupy an id.
    pub(super) zombies: Vec<i32>,
    /// The total CPU time of the exited processes.
    pub(super) exited_cpu_time: Duration,
    /// The longest run queue wait (time spent waiting for a core) of any sequence of exited tasks.
    pub(super) exited_run_queue_wait: Duration,
    /// How the root process terminated; `None` while it is running.
    pub exit: Option<Exit>,
    /// The highest peak memory of any single exited process.
    pub peak_memory_bytes: u64,
    /// The total size of the shared mappings, which can be filled without staying resident.
    pub shared_memory_bytes: u64,
    /// True if the last `SIGSEGV` was caused by a stack overflow.
    pub overflowed_stack: bool,
    /// True if a write failed because of `RLIMIT_FSIZE`.
    pub exceeded_file_size: bool,
    /// Whether the last `SIGSEGV` was delivered to a main thread; `None` if none was delivered.
    pub faulted_on_main_thread: Option<bool>,
    /// A hard limit of the host that made a system call fail.
    pub host_limit: Option<HostLimit>,
    /// The last facility that a task requested and was denied.
    pub denied_facility: Option<DeniedFacility>,
    /// The number of system calls that stopped only because `traces_all_syscalls` was set.
    pub traced_syscall_count: u64,
    /// The handles on the files that tasks have created.
    pub created_files: CreatedFiles,
    /// True once a task has made a traced system call that could create a file.
    pub may_have_created_files: bool,
    /// True if a task has waited for the supervisor since this flag was last cleared.
    pub has_new_events: bool,
}

impl<'a> ProcessTree<'a> {
    /// Creates a tree that contains only `root`.
    pub fn new(
        root: Tracee,
        writable_paths: &'a [PathBuf],
        redirector: Option<&'a PathRedirector>,
        max_tasks: usize,
    ) -> Self {
        Self {
            root_pid: root.pid,
            token: root.token,
            writable_paths,
            redirector,
            traces_all_syscalls: false,
            max_tasks,
            tasks: BTreeMap::from([(root.pid, TracedTask::new(root.pid, Duration::ZERO))]),
            address_spaces: BTreeMap::from([(root.pid, 0)]),
            last_address_space_id: 0,
            unregistered_tasks: BTreeSet::new(),
            zombies: Vec::new(),
            exited_cpu_time: Duration::ZERO,
            exited_run_queue_wait: Duration::ZERO,
            exit: None,
            peak_memory_bytes: 0,
            shared_memory_bytes: 0,
            overflowed_stack: false,
            exceeded_file_size: false,
            faulted_on_main_thread: None,
            host_limit: None,
            denied_facility: None,
            traced_syscall_count: 0,
            has_new_events: false,
            may_have_created_files: false,
            created_files: CreatedFiles::default(),
        }
    }

    /// Returns the total CPU time of the live and exited processes.
    pub fn read_cpu_time(&self) -> Duration {
        let live_times = self
            .address_spaces
            .keys()
            .filter_map(|&pid| ptrace::read_cpu_time(pid));
        self.exited_cpu_time + live_times.sum::<Duration>()
    }

    /// Returns the time by which waiting for a core has delayed the run.
    pub fn read_run_queue_wait(&self) -> Duration {
        let live_times = self
            .tasks
            .keys()
            .map(|&task_id| procfs::read_run_queue_wait(task_id));
        self.exited_run_queue_wait + live_times.max().unwrap_or_default()
    }

    /// Returns true if the root process has called `exec`. Until then, it has the launcher's memory
    /// and descriptors.
    pub fn has_executed(&self) -> bool {
        !procfs::is_before_exec(self.root_pid)
    }

    /// Returns the ids of the live tasks, grouped by address space.
    pub fn group_by_address_space(&self) -> Vec<Vec<i32>> {
        self.group_tasks(|task| self.address_spaces.get(&task.process_id).copied())
    }

    /// Returns the ids of the live tasks, grouped by process and thus by descriptor table.
    pub fn group_by_process(&self) -> Vec<Vec<i32>> {
        self.group_tasks(|task| task.process_id)
    }

    /// Returns the ids of the live tasks, with one group for each value of `key`.
    fn group_tasks<K: Ord>(&self, key: impl Fn(&TracedTask) -> K) -> Vec<Vec<i32>> {
        let mut groups = BTreeMap::<K, Vec<i32>>::new();
        for (&id, task) in &self.tasks {
            groups.entry(key(task)).or_default().push(id);
        }
        groups.into_values().collect()
    }

    /// Returns a ptrace handle on task `pid`.
    pub(super) fn get_tracee(&self, pid: i32) -> Tracee {
        let token = self.token;
        Tracee { pid, token }
    }

    /// Resumes task `pid` with `signal` (0 for none), until the next stop that the supervisor
    /// needs.
    pub(super) fn resume_task(&self, pid: i32, signal: i32) {
        let task = self.tasks.get(&pid);
        let awaits_result = task.is_some_and(|task| {
            task.observed_syscall.is_some() || task.pending_clone_flags.is_some()
        });
        match self.traces_all_syscalls || awaits_result {
            true => self.get_tracee(pid).resume_until_syscall(signal),
            false => self.get_tracee(pid).resume(signal),
        }
    }

    /// Returns true if the live tasks, pending clones and zombies number fewer than `max_tasks`.
    /// First removes the reaped processes from `zombies`.
    pub(super) fn can_add_task(&mut self) -> bool {
        let token = self.token;
        self.zombies
            .retain(|&pid| Tracee { pid, token }.send_signal(0));
        let cloning_tasks = self
            .tasks
            .values()
            .filter(|task| task.pending_clone_flags.is_some());
        let other_task_count =
            cloning_tasks.count() + self.unregistered_tasks.len() + self.zombies.len();
        self.tasks.len() + other_task_count < self.max_tasks
    }
}
