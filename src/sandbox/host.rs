//! Queries about the host machine: cores, resource limits, executable formats and timing noise.

use std::fs;
use std::io;
use std::path::PathBuf;

use rustix::fs::StatVfsMountFlags;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// A condition of the host that makes time or memory measurements vary.
pub struct TimingNoiseSource {
    /// The description of the condition.
    pub cause: String,
    /// The action that removes the condition.
    pub remedy: &'static str,
}

/// Returns the number of programs that can run concurrently without sharing a physical core.
pub fn count_physical_cores() -> usize {
    let available_count = std::thread::available_parallelism().map_or(1, usize::from);
    num_cpus::get_physical().clamp(1, available_count)
}

/// Returns the host name reported by `uname`.
#[cfg(feature = "cluster")]
pub fn get_hostname() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// Returns the hard limit on stack size in bytes, or `None` if it is unlimited.
pub fn get_hard_stack_limit() -> Option<u64> {
    getrlimit(Resource::Stack).maximum
}

/// Raises this process's soft resource limits to the hard ones, so that no program inherits a
/// limit from the user's shell.
pub fn raise_soft_limits() {
    use Resource::*;
    for resource in [As, Cpu, Data, Fsize, Nofile, Nproc, Sigpending] {
        let maximum = getrlimit(resource).maximum;
        // If this fails, the run that reaches the limit reports it.
        let _ = setrlimit(
            resource,
            Rlimit {
                current: maximum,
                maximum,
            },
        );
    }
}

/// Describes the format of a file that begins with `header`, if it is an executable that this host
/// cannot run. Returns `None` for any other file.
pub fn describe_unsupported_executable(header: &[u8]) -> Option<&'static str> {
    const ELF_MACHINE: u16 = match cfg!(target_arch = "aarch64") {
        true => libc::EM_AARCH64,
        false => libc::EM_X86_64,
    };
    // In an ELF header, byte 4 is 1 for a 32-bit program, and bytes 18 and 19 are the machine.
    match header {
        [0x7f, b'E', b'L', b'F', 1, ..] => Some("a 32-bit program"),
        [0x7f, b'E', b'L', b'F', ..] if header.get(18..20) != Some(&ELF_MACHINE.to_le_bytes()) => {
            Some("a program for another processor")
        }
        [b'M', b'Z', ..] if header.contains(&0) => Some("a Windows program"),
        [0xcf | 0xce, 0xfa, 0xed, 0xfe, ..] => Some("a macOS program"),
        [0xca, 0xfe, 0xba, 0xbe, ..] => Some("a macOS program or a Java class"),
        _ => None,
    }
}

/// Returns true if `header` begins with the ELF magic number.
pub fn has_elf_magic(header: &[u8]) -> bool {
    header.starts_with(b"\x7fELF")
}

/// Returns the sources of timing noise that are present on this host now.
pub fn find_timing_noise_sources() -> Vec<TimingNoiseSource> {
    let read_file = |path: &str| fs::read_to_string(path).unwrap_or_default();
    let read_cpu_file = |name: &str| read_file(&format!("/sys/devices/system/cpu/{name}"));
    let governor = read_cpu_file("cpu0/cpufreq/scaling_governor");
    let load = read_file("/proc/loadavg");
    let load = load.split(' ').next().and_then(|load| load.parse().ok());
    let load: f64 = load.unwrap_or_default();
    let checks = [
        (
            !matches!(governor.trim(), "" | "performance"),
            format!("the clock speed varies (governor {})", governor.trim()),
            "run `cpupower frequency-set -g performance` as root",
        ),
        (
            read_cpu_file("intel_pstate/no_turbo").trim() == "0"
                || read_cpu_file("cpufreq/boost").trim() == "1",
            "turbo boost is on".into(),
            "write 1 to intel_pstate/no_turbo, or 0 to cpufreq/boost, in /sys/devices/system/cpu",
        ),
        (
            read_cpu_file("smt/active").trim() == "1",
            "hardware threads share cores".into(),
            "keep --jobs at its default, or write `off` to /sys/devices/system/cpu/smt/control",
        ),
        (
            !read_file("/sys/devices/cpu_atom/cpus").is_empty(),
            "the CPU has both performance and efficiency cores".into(),
            "start the grader under `taskset -c $(cat /sys/devices/cpu_core/cpus)`",
        ),
        (
            read_file("/sys/kernel/mm/transparent_hugepage/enabled").contains("[always]"),
            "transparent huge pages make time and memory vary".into(),
            "write `madvise` to /sys/kernel/mm/transparent_hugepage/enabled",
        ),
        (
            read_file("/proc/swaps").lines().count() > 1,
            "swap is on".into(),
            "run `swapoff -a` as root before a contest",
        ),
        (
            read_file("/proc/cpuinfo").contains(" hypervisor"),
            "this is a virtual machine, which other guests on its host can slow down".into(),
            "leave a margin in time limits, or judge on a dedicated machine",
        ),
        (
            load > count_physical_cores() as f64 / 2.0,
            format!("the machine is busy (load {load})"),
            "stop other work while judging",
        ),
    ];
    let sources = checks.into_iter().filter(|check| check.0);
    let sources = sources.map(|(_, cause, remedy)| TimingNoiseSource { cause, remedy });
    sources.collect()
}

/// Returns the parent directory for sandboxes without a mount namespace: `/dev/shm` if `TMPDIR` is
/// unset and it is mounted read-write, allows execution and has 2 GiB free; otherwise the system's
/// temporary directory.
pub(super) fn select_temporary_directory() -> PathBuf {
    const SHARED_MEMORY_PATH: &str = "/dev/shm";
    let is_suitable = rustix::fs::statvfs(SHARED_MEMORY_PATH).is_ok_and(|statistics| {
        let unsuitable_flags = StatVfsMountFlags::NOEXEC | StatVfsMountFlags::RDONLY;
        !statistics.f_flag.intersects(unsuitable_flags)
            && statistics.f_bavail * statistics.f_frsize >= 2 << 30
    });
    match is_suitable && std::env::var_os("TMPDIR").is_none() {
        true => SHARED_MEMORY_PATH.into(),
        false => std::env::temp_dir(),
    }
}

/// Returns 64 bits from the kernel's cryptographic random number generator.
pub(super) fn generate_random_u64() -> io::Result<u64> {
    let mut bytes = [0; 8];
    rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty())?;
    Ok(u64::from_ne_bytes(bytes))
}
