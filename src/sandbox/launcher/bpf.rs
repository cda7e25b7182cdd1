//! Compiles rules into a seccomp BPF program, and installs it.

use std::io;

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
use libc::{c_long, sock_filter};

use super::errno::check_errno;

/// The `AUDIT_ARCH_*` value of this architecture, from `linux/audit.h`.
#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xc000_00b7;

/// The offsets of fields in `struct seccomp_data`.
const NUMBER_OFFSET: u32 = 0;
const ARCHITECTURE_OFFSET: u32 = 4;
const ARGUMENTS_OFFSET: u32 = 16;

/// The highest system call number in Linux 6.1. Higher numbers, which include the x32 ABI, have not
/// been reviewed and fail with `ENOSYS`.
const MAX_REVIEWED_SYSCALL: u32 = 450;

/// A secret with which the launcher's system calls bypass the filter that it shares with programs.
///
/// It is passed as the fifth argument, which those calls ignore. A program cannot learn it:
/// registers are cleared on `exec`, and it cannot read the launcher's memory.
#[derive(Clone, Copy)]
pub struct BypassToken(pub u64);

impl BypassToken {
    /// Makes system call `number` with four arguments, followed by the token.
    ///
    /// # Safety
    ///
    /// The arguments must be sound for system call `number`.
    pub unsafe fn invoke_syscall(
        self,
        number: c_long,
        [a, b, c, d]: [usize; 4],
    ) -> io::Result<c_long> {
        // SAFETY: the caller guarantees that the arguments are sound.
        check_errno(unsafe { libc::syscall(number, a, b, c, d, self.0) })
    }
}

/// The result of a matching seccomp rule.
#[derive(Clone, Copy)]
pub enum SeccompAction {
    /// Executes the system call.
    Allow,
    /// Stops the task, so that the supervisor decides.
    Trace,
    /// Fails with this `errno`.
    Fail(i32),
    /// Returns 0 without executing the system call.
    FakeSuccess,
}

/// A comparison on the low or high 32 bits of a system call argument.
#[derive(Clone, Copy)]
pub struct ArgumentCondition {
    /// The position of the compared 32 bits in `struct seccomp_data`.
    offset: u32,
    mask: u32,
    value: u32,
    /// If false, the condition matches when the masked bits differ from `value`.
    expects_equal: bool,
}

impl ArgumentCondition {
    /// Matches if `argument & mask == value`, for the `int` argument at `argument_index`.
    pub fn masked_equals(argument_index: u32, mask: i32, value: i32) -> Self {
        Self {
            offset: ARGUMENTS_OFFSET + 8 * argument_index,
            mask: mask as u32,
            value: value as u32,
            expects_equal: true,
        }
    }

    /// Matches if the `int` argument at `argument_index` equals `value`.
    pub fn equals(argument_index: u32, value: i32) -> Self {
        Self::masked_equals(argument_index, -1, value)
    }

    /// Matches if the `int` argument at `argument_index` has any bit of `mask` set.
    pub fn has_any_bit(argument_index: u32, mask: i32) -> Self {
        let expects_equal = false;
        Self {
            expects_equal,
            ..Self::masked_equals(argument_index, mask, 0)
        }
    }

    /// Returns two conditions that both match if the 64-bit argument equals `value`.
    pub fn equals_u64(argument_index: u32, value: u64) -> [Self; 2] {
        let mut high_half = Self::equals(argument_index, (value >> 32) as i32);
        high_half.offset += 4;
        [Self::equals(argument_index, value as i32), high_half]
    }
}

/// Builds a [`SeccompFilter`]. The first matching rule applies; the default action is `Allow`.
pub struct SeccompFilterBuilder(Vec<sock_filter>);

impl SeccompFilterBuilder {
    /// Creates a builder whose first rules kill the process on a system call of another
    /// architecture, and fail those above `MAX_REVIEWED_SYSCALL`.
    pub fn new() -> Self {
        Self(vec![
            encode_load(ARCHITECTURE_OFFSET),
            encode_jump(BPF_JEQ, ARCHITECTURE, 1, 0),
            encode_statement(BPF_RET, libc::SECCOMP_RET_KILL_PROCESS),
            encode_load(NUMBER_OFFSET),
            encode_jump(BPF_JGT, MAX_REVIEWED_SYSCALL, 0, 1),
            encode_return(SeccompAction::Fail(libc::ENOSYS)),
        ])
    }

    /// Applies `action` to the system calls in `numbers`, whatever their arguments.
    pub fn add_rule(&mut self, numbers: &[c_long], action: SeccompAction) {
        for (index, &number) in numbers.iter().enumerate() {
            let remaining_count = (numbers.len() - 1 - index) as u8;
            self.0.push(encode_jump(
                BPF_JEQ,
                number as u32,
                remaining_count,
                u8::from(remaining_count == 0),
            ));
        }
        self.0.push(encode_return(action));
    }

    /// Applies `action` to system call `number` if all `conditions` match.
    ///
    /// Arguments are loaded only after the number has matched, which lets the kernel cache the
    /// result, and skip the filter, for system calls that no rule names.
    pub fn add_conditional_rule(
        &mut self,
        number: c_long,
        conditions: &[ArgumentCondition],
        action: SeccompAction,
    ) {
        // Each condition is three instructions. A mismatch skips to the reload of the number.
        let condition_length = 3 * conditions.len() as u8;
        self.0
            .push(encode_jump(BPF_JEQ, number as u32, 0, condition_length + 2));
        for (index, condition) in conditions.iter().enumerate() {
            let skip_offset = condition_length - 3 * index as u8 - 2;
            let (on_equal, on_unequal) = match condition.expects_equal {
                true => (0, skip_offset),
                false => (skip_offset, 0),
            };
            self.0.extend([
                encode_load(condition.offset),
                encode_statement(BPF_ALU | BPF_AND, condition.mask),
                encode_jump(BPF_JEQ, condition.value, on_equal, on_unequal),
            ]);
        }
        self.0
            .extend([encode_return(action), encode_load(NUMBER_OFFSET)]);
    }

    /// Appends the default action and returns the filter.
    pub fn build(mut self) -> SeccompFilter {
        self.0.push(encode_return(SeccompAction::Allow));
        SeccompFilter(self.0)
    }
}

/// A complete seccomp BPF program.
pub struct SeccompFilter(Vec<sock_filter>);

impl SeccompFilter {
    /// Sets `no_new_privs`, and installs the filter irrevocably on this process and its
    /// descendants. Does not allocate.
    pub fn install(&self, token: BypassToken) -> io::Result<()> {
        let program = libc::sock_fprog {
            len: self.0.len() as u16,
            filter: self.0.as_ptr().cast_mut(),
        };
        rustix::thread::set_no_new_privs(true)?;
        // Without this flag, kernels before 5.16 enable slow Spectre mitigations for filtered
        // programs.
        let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW as usize;
        let mode = libc::SECCOMP_SET_MODE_FILTER as usize;
        let arguments = [mode, flags, &raw const program as usize, 0];
        // SAFETY: `program` points at `len` instructions, which the kernel only copies.
        unsafe { token.invoke_syscall(libc::SYS_seccomp, arguments) }.map(drop)
    }
}

/// Encodes an instruction that does not jump. `k` is its constant operand.
fn encode_statement(code: u32, k: u32) -> sock_filter {
    let (code, jt, jf) = (code as u16, 0, 0);
    sock_filter { code, jt, jf, k }
}

/// Encodes a load of the 32 bits at `offset` in `struct seccomp_data`.
fn encode_load(offset: u32) -> sock_filter {
    encode_statement(BPF_LD | BPF_W | BPF_ABS, offset)
}

/// Encodes a `comparison` with `k` that skips `jt` instructions if true, and `jf` if false.
fn encode_jump(comparison: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    let code = (BPF_JMP | comparison) as u16;
    sock_filter { code, jt, jf, k }
}

fn encode_return(action: SeccompAction) -> sock_filter {
    let result = match action {
        SeccompAction::Allow => libc::SECCOMP_RET_ALLOW,
        SeccompAction::Trace => libc::SECCOMP_RET_TRACE,
        SeccompAction::Fail(errno) => libc::SECCOMP_RET_ERRNO | errno as u32,
        SeccompAction::FakeSuccess => libc::SECCOMP_RET_ERRNO,
    };
    encode_statement(BPF_RET, result)
}
