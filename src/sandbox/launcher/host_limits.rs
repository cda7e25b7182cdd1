//! Detects whether a run reached a hard resource limit that the grader inherited from its host.

use rustix::process::{Resource, getrlimit};

use super::process_tree::ProcessTree;
use super::spawn::get_max_file_bytes;
use crate::sandbox::spec::{Exit, HostLimit, ResourceLimits};

/// The launcher's hard resource limits. `u64::MAX` means unlimited.
pub struct HardLimits {
    address_space_bytes: u64,
    stack_bytes: u64,
    file_bytes: u64,
    cpu_seconds: u64,
}

impl HardLimits {
    /// Reads the hard limits of this process.
    pub fn read() -> Self {
        let get_limit = |resource| getrlimit(resource).maximum.unwrap_or(u64::MAX);
        Self {
            address_space_bytes: get_limit(Resource::As).min(get_limit(Resource::Data)),
            stack_bytes: get_limit(Resource::Stack),
            file_bytes: get_limit(Resource::Fsize),
            cpu_seconds: get_limit(Resource::Cpu),
        }
    }

    /// Returns true if `RLIMIT_AS` or `RLIMIT_DATA` is finite.
    pub fn limits_address_space(&self) -> bool {
        self.address_space_bytes != u64::MAX
    }

    /// Returns the hard limit, if any, that the finished run reached before the requested `limits`.
    pub fn find_reached_limit(
        &self,
        tree: &ProcessTree,
        exit: Exit,
        limits: &ResourceLimits,
    ) -> Option<HostLimit> {
        // If a runtime survives a stack overflow on a secondary thread, it chose that stack's size.
        let overflowed_system_stack = tree.overflowed_stack
            && (tree.faulted_on_main_thread == Some(true) || matches!(exit, Exit::Signal(_)));
        // The kernel reports no signal to the tracer when it cannot map an executable.
        let failed_to_load =
            exit == Exit::Signal(libc::SIGSEGV) && tree.faulted_on_main_thread.is_none();
        // The kernel enforces this limit by sampling, which overcounts on a busy host.
        let is_out_of_cpu_time = matches!(exit, Exit::Signal(libc::SIGKILL | libc::SIGXCPU))
            && (tree.read_cpu_time() * 2).as_secs() >= self.cpu_seconds;
        if overflowed_system_stack && self.stack_bytes < limits.memory_bytes {
            Some(HostLimit::Stack)
        } else if self.limits_address_space() && (failed_to_load || overflowed_system_stack) {
            Some(HostLimit::AddressSpace)
        } else if tree.exceeded_file_size && self.file_bytes < get_max_file_bytes(limits) {
            Some(HostLimit::FileSize)
        } else if is_out_of_cpu_time {
            Some(HostLimit::CpuTime)
        } else {
            // Without a limit on address space, a mapping fails only if the program requests an
            // unreasonable size.
            (tree.host_limit)
                .filter(|&limit| limit != HostLimit::AddressSpace || self.limits_address_space())
        }
    }
}
