//! Supervises each run: handles its ptrace events, measures it, and stops it at its limits.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

use super::bpf::BypassToken;
use super::directories::SandboxDirectories;
use super::errno::check_errno;
use super::host_limits::HardLimits;
use super::landlock::LandlockPolicy;
use super::process_tree::ProcessTree;
use super::ptrace::{self, Tracee};
use super::redirect::PathRedirector;
use super::resource_usage::{self, DescriptorUsage, DiskUsage};
use super::run_measurements::RunMeasurements;
use super::seccomp_policy;
use super::spawn::SuspendedChild;
use crate::sandbox::error::ExecError;
use crate::sandbox::host;
use crate::sandbox::ipc::{IpcSocket, LauncherReply, LauncherRequest, LauncherSetup};
use crate::sandbox::spec::{
    HostLimit, Isolation, LimitKind, MAX_FILE_COUNT, ResourceLimits, RunOutcome, SandboxCommand,
};

/// The interval between ticks, which check time and memory. A program can fill about 10 MB in one
/// interval.
const TICK_INTERVAL: Duration = Duration::from_millis(4);

/// Scanning descriptors and files is slower, so it is done once in this many ticks.
const TICKS_PER_SCAN: u32 = 4;

/// Time spent waiting for a core is not charged as wall time, up to this multiple of the limit.
const MAX_WALL_TIME_FACTOR: u32 = 10;

/// The margin added to the disk limit, so that rounding to whole blocks cannot put a small output
/// over a small limit.
const DISK_MARGIN_BYTES: u64 = 1 << 20;

/// An upper estimate of the CPU time that tracing adds to one system call.
const TRACED_SYSCALL_COST: Duration = Duration::from_micros(100);

/// The launcher's state for starting and supervising runs.
pub struct Supervisor {
    isolation: Isolation,
    /// The writable directories, the working directory first.
    writable_paths: [PathBuf; 3],
    /// With namespaces, the number of inodes in use on the writable file system before any run.
    initial_file_count: u64,
    landlock_policy: Option<LandlockPolicy>,
    redirector: Option<PathRedirector>,
    hard_limits: HardLimits,
    /// The token with which the launcher bypasses its seccomp filter.
    pub token: BypassToken,
    /// A signalfd that is readable when a task has an event.
    sigchld_fd: OwnedFd,
}

impl Supervisor {
    /// Creates the supervisor, makes this process a subreaper, and blocks `SIGCHLD`. Unless the
    /// isolation is `None`, installs the seccomp filter on this process.
    pub fn new(setup: &LauncherSetup, directories: &SandboxDirectories) -> Result<Self> {
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        let landlock_policy = match setup.isolation {
            Isolation::Landlock => Some(LandlockPolicy::new(&setup.path_entries, directories)?),
            _ => None,
        };
        let redirector = landlock_policy
            .is_some()
            .then(|| PathRedirector::new(&setup.path_entries, &directories.writable_paths));
        let token = BypassToken(host::generate_random_u64()?);
        if setup.isolation != Isolation::None {
            let filter = seccomp_policy::build_launcher_filter(token, redirector.is_some());
            filter
                .install(token)
                .context("cannot install a seccomp filter")?;
        }
        Ok(Self {
            isolation: setup.isolation,
            writable_paths: directories.writable_paths.clone(),
            initial_file_count: match setup.isolation {
                Isolation::Namespaces => {
                    resource_usage::measure_file_system(&directories.writable_paths[0])?.file_count
                }
                _ => 0,
            },
            landlock_policy,
            redirector,
            hard_limits: HardLimits::read(),
            token,
            sigchld_fd: create_sigchld_fd()?,
        })
    }

    /// Runs a command whose `exec` must fail, so that a host that denies any earlier step is
    /// detected during setup.
    pub fn probe_host(&mut self, socket: &mut IpcSocket) -> Result<()> {
        let (time_limit, size_limit) = (Duration::from_mins(1), 1 << 30);
        let empty_command = SandboxCommand {
            argv: vec![String::new()],
            environment: Vec::new(),
            limits: ResourceLimits {
                cpu_time: time_limit,
                wall_time: time_limit,
                memory_bytes: size_limit,
                output_bytes: size_limit,
                disk_bytes: size_limit,
                max_tasks: 1,
            },
        };
        // The command never runs, so any descriptor can serve as its streams.
        let create_stream = || self.sigchld_fd.as_fd().try_clone_to_owned();
        match self.run_command(
            &empty_command,
            [create_stream()?, create_stream()?, create_stream()?],
            socket,
        ) {
            Err(error) if !error.is::<ExecError>() => Err(error),
            _ => Ok(()),
        }
    }

    /// Runs `command` with `streams` as its standard streams, and returns its measurements once all
    /// its tasks have exited. Fails with an [`ExecError`] if it could not be executed. Also fails
    /// if the run stayed within its limits but the disk is full.
    pub fn run_command(
        &self,
        command: &SandboxCommand,
        streams: [OwnedFd; 3],
        socket: &mut IpcSocket,
    ) -> Result<RunOutcome> {
        let mut command = command.clone();
        command.limits.disk_bytes = command.limits.disk_bytes.saturating_add(DISK_MARGIN_BYTES);
        let limits = &command.limits;
        let mut ruleset = self
            .landlock_policy
            .as_ref()
            .map(LandlockPolicy::create_ruleset)
            .transpose()?;
        let descriptor = ruleset.as_ref().map(|ruleset| ruleset.descriptor.as_fd());
        let start_time = Instant::now();
        let stream_fds = streams.each_ref().map(AsFd::as_fd);
        let observes_mappings =
            self.isolation != Isolation::None && self.hard_limits.limits_address_space();
        let extra_filter = observes_mappings.then(seccomp_policy::build_mapping_filter);
        let child =
            SuspendedChild::spawn(&command, stream_fds, descriptor, extra_filter, self.token)?;
        // Pipes are closed here: the launcher's copy would keep the reader from seeing end of file.
        let output_files = streams.into_iter().skip(1).map(File::from);
        let output_files: Vec<_> = output_files
            .filter(|file| file.metadata().is_ok_and(|file| file.is_file()))
            .collect();
        let is_too_large = |file: &File| {
            file.metadata()
                .is_ok_and(|file| file.len() > limits.output_bytes)
        };
        let (pid, token) = (child.pid, self.token);
        let root = Tracee { pid, token };
        let mut tree = ProcessTree::new(
            root,
            &self.writable_paths,
            self.redirector.as_ref(),
            limits.max_tasks,
        );
        let mut measurements = RunMeasurements::default();

        let seize_result = root.seize();
        let is_traced = seize_result.is_ok();
        let loop_result = (|| {
            if self.isolation != Isolation::None {
                seize_result.context("cannot trace a process (ptrace is forbidden)")?;
            }
            ruleset
                .as_mut()
                .map(|ruleset| ruleset.allow_proc_directory(pid))
                .transpose()?;
            child.allow_exec();
            self.run_event_loop(&mut tree, socket, |tree| {
                if output_files.iter().any(is_too_large) {
                    return Ok(Some(LimitKind::Output));
                }
                self.check_limits(tree, &mut measurements, limits, start_time.elapsed())
            })
        })();
        let wall_time = start_time.elapsed();
        tree.kill_all(is_traced)?;
        let stopping_limit = loop_result?;
        child.check_exec_result()?;

        let (cpu_time, peak_memory_bytes) = (
            tree.read_cpu_time(),
            measurements.peak_memory_bytes.max(tree.peak_memory_bytes),
        );
        let disk_usage = stopping_limit
            .is_none()
            .then(|| self.measure_disk(&mut tree, &DescriptorUsage::default()));
        let disk_usage = disk_usage.transpose()?;
        let exceeded_limit = match &disk_usage {
            None => stopping_limit,
            Some(_) if peak_memory_bytes > limits.memory_bytes => Some(LimitKind::Memory),
            Some(_) if cpu_time > limits.cpu_time => Some(LimitKind::CpuTime),
            Some(disk_usage) => find_exceeded_disk_limit(disk_usage, &tree, limits),
        };
        let work_path = &self.writable_paths[0];
        if exceeded_limit.is_none() && rustix::fs::statvfs(work_path)?.f_bavail == 0 {
            bail!("the disk that holds {} is full", work_path.display());
        }
        let exit = tree
            .exit
            .context("the launcher received no exit status for the program")?;
        let host_limit = self.hard_limits.find_reached_limit(&tree, exit, limits);
        Ok(RunOutcome {
            exit,
            exceeded_limit: exceeded_limit.filter(|&limit| {
                (limit, host_limit) != (LimitKind::Disk, Some(HostLimit::FileSize))
            }),
            cpu_time,
            wall_time,
            peak_memory_bytes,
            has_deep_stack: tree.overflowed_stack
                || measurements.peak_stack_bytes > limits.memory_bytes / 2,
            may_have_left_files: disk_usage.is_none_or(|disk_usage| disk_usage.file_count > 0),
            host_limit,
            denied_facility: tree.denied_facility,
            was_slowed_by_tracing: TRACED_SYSCALL_COST.mul_f64(tree.traced_syscall_count as f64)
                > cpu_time / 3,
        })
    }

    /// Handles events until the root process exits, `on_tick` returns an exceeded limit, or the
    /// grader sends `Stop` or disconnects. Returns that limit, if any. Also replies to
    /// `SampleStatus` requests.
    fn run_event_loop(
        &self,
        tree: &mut ProcessTree,
        socket: &mut IpcSocket,
        mut on_tick: impl FnMut(&mut ProcessTree) -> io::Result<Option<LimitKind>>,
    ) -> Result<Option<LimitKind>> {
        let mut next_tick = Instant::now() + TICK_INTERVAL;
        let mut is_idle = true;
        while tree.exit.is_none() {
            let is_tick_due = Instant::now() >= next_tick;
            if is_tick_due {
                if let Some(limit) = on_tick(tree)? {
                    return Ok(Some(limit));
                }
                next_tick = Instant::now() + TICK_INTERVAL;
            }
            if is_idle || is_tick_due {
                let timeout = next_tick.saturating_duration_since(Instant::now());
                if self.poll_events(socket, if is_idle { timeout } else { Duration::ZERO })? {
                    let Some((LauncherRequest::SampleStatus, _)) = socket.receive()? else {
                        break;
                    };
                    socket.send(
                        &LauncherReply::StatusSample(resource_usage::sample_status(tree)),
                        &[],
                    )?;
                }
            }
            let event = ptrace::wait_for_event(false)?;
            is_idle = event.is_none();
            if let Some((pid, event)) = event {
                tree.handle_event(pid, event);
            }
        }
        Ok(None)
    }

    /// Waits up to `timeout` for a task event or a request. Returns true if `socket` is readable.
    fn poll_events(&self, socket: &IpcSocket, timeout: Duration) -> Result<bool> {
        let mut sources = [self.sigchld_fd.as_fd(), socket.as_fd()]
            .map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
        let timeout = timeout.try_into()?;
        retry_on_intr(|| poll(&mut sources, Some(&timeout)))?;
        let [has_signal, has_request] = sources.map(|source| !source.revents().is_empty());
        if has_signal {
            let mut signal = [0; size_of::<libc::signalfd_siginfo>()];
            rustix::io::read(&self.sigchld_fd, &mut signal)?;
        }
        Ok(has_request)
    }

    /// Updates `measurements` for one tick, and returns a limit that the run has exceeded, if any.
    fn check_limits(
        &self,
        tree: &mut ProcessTree,
        measurements: &mut RunMeasurements,
        limits: &ResourceLimits,
        wall_time: Duration,
    ) -> io::Result<Option<LimitKind>> {
        measurements.tick_count += 1;
        measurements.update_excluded_time(tree, wall_time);
        let is_scan_tick = measurements.tick_count.is_multiple_of(TICKS_PER_SCAN);
        measurements.sample_memory(tree, limits.memory_bytes, is_scan_tick);
        let charged_time = wall_time.saturating_sub(measurements.excluded_time);
        let exceeds_wall_time = charged_time > limits.wall_time
            && (charged_time > limits.wall_time * MAX_WALL_TIME_FACTOR
                || charged_time > limits.wall_time + tree.read_run_queue_wait());
        if measurements.peak_memory_bytes.max(tree.peak_memory_bytes) > limits.memory_bytes {
            Ok(Some(LimitKind::Memory))
        } else if tree.read_cpu_time() > limits.cpu_time {
            Ok(Some(LimitKind::CpuTime))
        } else if exceeds_wall_time {
            Ok(Some(LimitKind::WallTime))
        } else if is_scan_tick {
            let disk_usage = self.measure_disk(tree, &measurements.descriptor_usage)?;
            Ok(find_exceeded_disk_limit(&disk_usage, tree, limits))
        } else {
            Ok(None)
        }
    }

    /// Measures the writable directories, with the cheapest method that the isolation allows.
    fn measure_disk(
        &self,
        tree: &mut ProcessTree,
        descriptor_usage: &DescriptorUsage,
    ) -> io::Result<DiskUsage> {
        let mut disk_usage = match self.isolation {
            Isolation::Namespaces => resource_usage::measure_file_system(&self.writable_paths[0])?,
            // The temporary directories are empty when a run starts.
            Isolation::Landlock if !tree.may_have_created_files => {
                resource_usage::measure_directories(
                    &self.writable_paths[..1],
                    tree,
                    descriptor_usage,
                )
            }
            _ => resource_usage::measure_directories(&self.writable_paths, tree, descriptor_usage),
        };
        disk_usage.file_count = disk_usage
            .file_count
            .saturating_sub(self.initial_file_count);
        Ok(disk_usage)
    }
}

/// Returns the exceeded limit on disk usage or, failing that, on the number of files.
fn find_exceeded_disk_limit(
    disk_usage: &DiskUsage,
    tree: &ProcessTree,
    limits: &ResourceLimits,
) -> Option<LimitKind> {
    let file_count_limit = (disk_usage.file_count > MAX_FILE_COUNT).then_some(LimitKind::FileCount);
    (disk_usage.used_bytes > limits.disk_bytes || tree.exceeded_file_size)
        .then_some(LimitKind::Disk)
        .or(file_count_limit)
}

/// Blocks `SIGCHLD` and returns a signalfd for it, which can be polled together with the socket.
fn create_sigchld_fd() -> io::Result<OwnedFd> {
    // SAFETY: the pointers are to a live signal set, and the new descriptor has no other owner.
    unsafe {
        let mut signal_set: libc::sigset_t = std::mem::zeroed();
        libc::sigaddset(&mut signal_set, libc::SIGCHLD);
        check_errno(
            libc::sigprocmask(libc::SIG_SETMASK, &signal_set, std::ptr::null_mut()).into(),
        )?;
        let descriptor = check_errno(libc::signalfd(-1, &signal_set, libc::SFD_CLOEXEC).into())?;
        Ok(OwnedFd::from_raw_fd(descriptor as i32))
    }
}
