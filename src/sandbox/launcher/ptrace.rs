//! Safe wrappers around `ptrace` and `wait`.
//!
//! A tracee can be killed at any moment. Its exit is then the next event, so a failed request on it
//! needs no handling.

use std::io;
use std::mem;
use std::time::Duration;

use libc::{c_long, c_uint};

use super::bpf::BypassToken;
use super::errno::check_errno;
use crate::sandbox::spec::Exit;

/// Descendants are traced from their creation, and tracees are killed when the tracer exits.
const PTRACE_OPTIONS: i32 = libc::PTRACE_O_EXITKILL
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEEXIT
    | libc::PTRACE_O_TRACESECCOMP
    | libc::PTRACE_O_TRACESYSGOOD;

/// The signal number reported for a syscall-entry or syscall-exit stop.
pub const SYSCALL_STOP_SIGNAL: i32 = libc::SIGTRAP | 0x80;

/// A state change of a traced task.
pub enum TraceEvent {
    /// The task has terminated.
    Exited {
        /// The exit status or signal.
        exit: Exit,
        /// The total CPU time of the process, if the task was its last thread.
        cpu_time: Option<Duration>,
        /// The peak memory of the process, or 0 if it is not above the launcher's.
        peak_memory_bytes: u64,
    },
    /// The task has stopped. `kind` is a `PTRACE_EVENT_*` value, or 0 for a system call stop or a
    /// `signal` that is about to be delivered.
    Stopped { kind: i32, signal: i32 },
}

/// A system call that is about to be made.
#[derive(Clone, Copy)]
pub struct Syscall {
    /// The `SYS_*` number.
    pub number: c_long,
    /// The argument registers.
    pub arguments: [u64; 6],
    /// The task's stack pointer.
    pub stack_pointer: u64,
}

/// Returns the next event of any task, with the task's id; `None` if there is none and
/// `should_block` is false. Fails with `ECHILD` if there are no tasks. A task that has exited is
/// reaped.
pub fn wait_for_event(should_block: bool) -> io::Result<Option<(i32, TraceEvent)>> {
    let pid = peek_event(libc::P_ALL, 0, should_block)?;
    if pid == 0 {
        return Ok(None);
    }
    // Read while the process is still a zombie: reaping it destroys its CPU clock.
    let cpu_time = read_cpu_time(pid);
    let mut status = 0;
    // SAFETY: all zeroes is a valid `rusage`.
    let mut usage: libc::rusage = unsafe { mem::zeroed() };
    let flags = libc::__WALL | libc::WNOHANG;
    // SAFETY: both pointers are to live values of the right types.
    if check_errno(unsafe { libc::wait4(pid, &mut status, flags, &mut usage) }.into())? == 0 {
        return wait_for_event(should_block);
    }
    if libc::WIFSTOPPED(status) {
        let (kind, signal) = (status >> 16, libc::WSTOPSIG(status));
        return Ok(Some((pid, TraceEvent::Stopped { kind, signal })));
    }
    let exit = match libc::WIFEXITED(status) {
        true => Exit::Status(libc::WEXITSTATUS(status)),
        false => Exit::Signal(libc::WTERMSIG(status)),
    };
    // `ru_maxrss` is inherited across `exec`, so a value up to the launcher's peak may be just
    // that.
    let peak_kib = Some(usage.ru_maxrss).filter(|&peak_kib| peak_kib > get_launcher_peak_kib());
    let peak_memory_bytes = peak_kib.unwrap_or(0) as u64 * 1024;
    Ok(Some((
        pid,
        TraceEvent::Exited {
            exit,
            cpu_time,
            peak_memory_bytes,
        },
    )))
}

/// Returns the launcher's peak memory, plus a margin for the kernel's approximate counters.
fn get_launcher_peak_kib() -> c_long {
    // SAFETY: all zeroes is a valid `rusage`, and the pointer is to one.
    unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage.ru_maxrss + 1024
    }
}

/// Returns true if `pid` has not been reaped, so that its id cannot have been reused.
pub fn is_waitable(pid: i32) -> bool {
    peek_event(libc::P_PID, pid, false).is_ok()
}

/// Returns the id of a task that has a pending event, or 0, without consuming the event.
fn peek_event(id_type: libc::idtype_t, pid: i32, should_block: bool) -> io::Result<i32> {
    let flags = libc::WEXITED | libc::__WALL | libc::WNOWAIT;
    let flags = if should_block {
        flags
    } else {
        flags | libc::WNOHANG
    };
    // SAFETY: all zeroes is a valid `siginfo_t`, and `waitid` leaves a process id or 0 in it.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        check_errno(libc::waitid(id_type, pid as _, &mut info, flags).into())?;
        Ok(info.si_pid())
    }
}

/// Returns the CPU time of all past and present threads of `process_id`, excluding its children.
pub fn read_cpu_time(process_id: i32) -> Option<Duration> {
    // The kernel's MAKE_PROCESS_CPUCLOCK, with CPUCLOCK_SCHED.
    let clock = (!process_id << 3) | 2;
    let (tv_sec, tv_nsec) = (0, 0);
    let mut time = libc::timespec { tv_sec, tv_nsec };
    // SAFETY: the pointer is to a live `timespec`.
    check_errno(unsafe { libc::clock_gettime(clock, &mut time) }.into()).ok()?;
    Some(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// A handle for making ptrace requests on one task.
#[derive(Clone, Copy)]
pub struct Tracee {
    /// The task's id.
    pub pid: i32,
    /// The token with which the requests bypass the seccomp filter.
    pub token: BypassToken,
}

impl Tracee {
    /// Makes a ptrace `request` whose `address` and `data` are not pointers into this process.
    fn send_request(self, request: c_uint, address: usize, data: usize) -> io::Result<c_long> {
        let arguments = [request as usize, self.pid as usize, address, data];
        // SAFETY: callers make only requests that do not access this process's memory.
        unsafe { self.token.invoke_syscall(libc::SYS_ptrace, arguments) }
    }

    /// Makes a ptrace `request` that writes a `T`, and returns that value.
    ///
    /// # Safety
    ///
    /// `T` must be plain data, of the type that `request` writes.
    unsafe fn read_value<T>(self, request: c_uint, address: usize) -> Option<T> {
        let mut value = mem::MaybeUninit::<T>::zeroed();
        let value_address = value.as_mut_ptr() as usize;
        let arguments = [request as usize, self.pid as usize, address, value_address];
        // SAFETY: the caller guarantees that the kernel writes one `T`, and that any bytes are a
        // valid `T`.
        unsafe {
            self.token
                .invoke_syscall(libc::SYS_ptrace, arguments)
                .ok()?;
            Some(value.assume_init())
        }
    }

    /// Attaches to the task without stopping it.
    pub fn seize(self) -> io::Result<c_long> {
        self.send_request(libc::PTRACE_SEIZE, 0, PTRACE_OPTIONS as usize)
    }

    /// Enables `PTRACE_EVENT_EXEC`. It is initially off, which saves a single-process run one stop.
    pub fn enable_exec_events(self) {
        let options = PTRACE_OPTIONS | libc::PTRACE_O_TRACEEXEC;
        let _ = self.send_request(libc::PTRACE_SETOPTIONS, 0, options as usize);
    }

    /// Resumes the stopped task, delivering `signal` unless it is 0.
    pub fn resume(self, signal: i32) {
        let _ = self.send_request(libc::PTRACE_CONT, 0, signal as usize);
    }

    /// Like [`Self::resume`], but the task stops again at the next entry or exit of a system call.
    pub fn resume_until_syscall(self, signal: i32) {
        let _ = self.send_request(libc::PTRACE_SYSCALL, 0, signal as usize);
    }

    /// Stops a running task with `PTRACE_INTERRUPT`.
    pub fn interrupt(self) {
        let _ = self.send_request(libc::PTRACE_INTERRUPT, 0, 0);
    }

    /// Leaves the task in its group stop, as if it were not traced.
    pub fn listen(self) {
        let _ = self.send_request(libc::PTRACE_LISTEN, 0, 0);
    }

    /// Sends `signal` to the task's process or, if `pid` is negative, to that process group.
    /// Returns false if that fails, as it does if there is no such process.
    pub fn send_signal(self, signal: i32) -> bool {
        let arguments = [self.pid as usize, signal as usize, 0, 0];
        // SAFETY: `kill` takes no pointer.
        unsafe { self.token.invoke_syscall(libc::SYS_kill, arguments) }.is_ok()
    }

    /// Returns the new task's id at a clone event, or the task's former id at an exec event.
    pub fn get_event_task_id(self) -> Option<i32> {
        // SAFETY: this request writes an unsigned long.
        unsafe { self.read_value::<libc::c_ulong>(libc::PTRACE_GETEVENTMSG, 0) }.map(|id| id as i32)
    }

    /// Returns the result of `PTRACE_GET_SYSCALL_INFO`. Its stack pointer is valid at any stop.
    fn get_syscall_info(self) -> Option<libc::ptrace_syscall_info> {
        let size = size_of::<libc::ptrace_syscall_info>();
        // SAFETY: this request writes at most `size` bytes of that structure.
        unsafe { self.read_value(libc::PTRACE_GET_SYSCALL_INFO, size) }
    }

    /// Returns the system call about to be made, at a seccomp stop or a syscall-entry stop.
    pub fn get_pending_syscall(self) -> Option<Syscall> {
        let info = self.get_syscall_info()?;
        (info.op != libc::PTRACE_SYSCALL_INFO_EXIT).then_some(())?;
        // SAFETY: every member of the union is plain data, and `seccomp` begins as `entry` does.
        let entry = unsafe { info.u.entry };
        Some(Syscall {
            number: entry.nr as c_long,
            arguments: entry.args,
            stack_pointer: info.stack_pointer,
        })
    }

    /// Returns the system call's result at a syscall-exit stop, and `None` at any other stop.
    pub fn get_syscall_result(self) -> Option<i64> {
        let info = self.get_syscall_info()?;
        // SAFETY: every member of the union is plain data.
        (info.op == libc::PTRACE_SYSCALL_INFO_EXIT).then_some(unsafe { info.u.exit.sval })
    }

    /// Sets the register that holds argument `index` of a system call, from 0 to 3.
    #[cfg(target_arch = "x86_64")]
    pub fn set_argument(self, index: usize, value: u64) -> io::Result<c_long> {
        let register = [libc::RDI, libc::RSI, libc::RDX, libc::R10][index] as usize;
        self.send_request(
            libc::PTRACE_POKEUSER,
            register * size_of::<usize>(),
            value as usize,
        )
    }

    /// Sets the register that holds argument `index` of a system call, from 0 to 3.
    #[cfg(target_arch = "aarch64")]
    pub fn set_argument(self, index: usize, value: u64) -> io::Result<c_long> {
        let mut registers = [0_u64; 4];
        let (iov_base, iov_len) = (registers.as_mut_ptr(), size_of_val(&registers));
        let mut vector = libc::iovec {
            iov_base: iov_base.cast(),
            iov_len,
        };
        let (register_set, vector_address) = (libc::NT_PRSTATUS as usize, &raw mut vector as usize);
        let make_arguments = |request: c_uint| {
            [
                request as usize,
                self.pid as usize,
                register_set,
                vector_address,
            ]
        };
        // SAFETY: the `iovec` describes `registers`, which both requests stay within.
        unsafe {
            self.token
                .invoke_syscall(libc::SYS_ptrace, make_arguments(libc::PTRACE_GETREGSET))?;
            iov_base.add(index.min(3)).write(value);
            self.token
                .invoke_syscall(libc::SYS_ptrace, make_arguments(libc::PTRACE_SETREGSET))
        }
    }

    /// Returns whether the fault about to be delivered was caused by a stack overflow, or `None` if
    /// the task cannot be inspected.
    pub fn is_stack_overflow(self) -> Option<bool> {
        const MAX_STACK_PROBE_BYTES: u64 = 64 << 10;
        // SAFETY: this request writes a `siginfo_t`.
        let signal_info: libc::siginfo_t = unsafe { self.read_value(libc::PTRACE_GETSIGINFO, 0) }?;
        // SAFETY: the field is plain data, and is an address when the kernel sent the signal.
        let address = unsafe { signal_info.si_addr() } as u64;
        let stack_pointer = self.get_syscall_info()?.stack_pointer;
        // SAFETY: this request writes one word.
        let is_stack_unmapped =
            unsafe { self.read_value::<usize>(libc::PTRACE_PEEKDATA, stack_pointer as usize) }
                .is_none();
        let is_near_stack_pointer = (stack_pointer.saturating_sub(MAX_STACK_PROBE_BYTES)
            ..=stack_pointer | 0xfff)
            .contains(&address);
        Some(signal_info.si_code > 0 && (is_near_stack_pointer || is_stack_unmapped))
    }

    /// Skips the pending system call and makes it return `result`.
    #[cfg(target_arch = "x86_64")]
    pub fn skip_syscall(self, result: i64) -> io::Result<c_long> {
        let get_offset = |index: i32| index as usize * size_of::<usize>();
        self.send_request(
            libc::PTRACE_POKEUSER,
            get_offset(libc::ORIG_RAX),
            usize::MAX,
        )?;
        self.send_request(
            libc::PTRACE_POKEUSER,
            get_offset(libc::RAX),
            result as usize,
        )
    }

    /// Skips the pending system call and makes it return `result`.
    #[cfg(target_arch = "aarch64")]
    pub fn skip_syscall(self, result: i64) -> io::Result<c_long> {
        const NT_ARM_SYSTEM_CALL: usize = 0x404;
        let write_registers = |register_set: usize, bytes: &[u8]| {
            let vector = io::IoSlice::new(bytes);
            let (request, vector_address) = (libc::PTRACE_SETREGSET, &raw const vector as usize);
            let arguments = [
                request as usize,
                self.pid as usize,
                register_set,
                vector_address,
            ];
            // SAFETY: an `IoSlice` is an `iovec`; the kernel reads its bytes, and stores the
            // same length back.
            unsafe { self.token.invoke_syscall(libc::SYS_ptrace, arguments) }
        };
        write_registers(NT_ARM_SYSTEM_CALL, &(-1_i32).to_ne_bytes())?;
        write_registers(libc::NT_PRSTATUS as usize, &result.to_ne_bytes())
    }
}
