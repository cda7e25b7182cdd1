//! Reads and parses a task's files under `/proc`.

use std::ffi::{CStr, OsStr};
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;

/// Returns the contents of `/proc/{task_id}/{name}`, which are empty if the task has exited.
pub fn read_task_file(task_id: i32, name: &str) -> Vec<u8> {
    // With spare capacity, a short file is read by one system call, and so is consistent.
    let mut text = Vec::with_capacity(4096);
    let file = fs::File::open(format!("/proc/{task_id}/{name}"));
    let _ = file.and_then(|mut file| file.read_to_end(&mut text));
    text
}

/// Reads the NUL-terminated path at `address` in the memory of the stopped task `task_id`.
pub fn read_path(task_id: i32, address: u64) -> io::Result<PathBuf> {
    let mut bytes = [0; libc::PATH_MAX as usize];
    let size = fs::File::open(format!("/proc/{task_id}/mem"))?.read_at(&mut bytes, address)?;
    let path = CStr::from_bytes_until_nul(&bytes[..size]).map_err(io::Error::other)?;
    Ok(OsStr::from_bytes(path.to_bytes()).into())
}

/// Parses the whitespace-separated field of `text` at the zero-based `field_index`.
pub fn parse_field(text: &[u8], field_index: usize) -> Option<u64> {
    text.fields().nth(field_index)?.to_str().ok()?.parse().ok()
}

/// Returns the sum in bytes of the `Name: 12 kB` lines of `text` whose name is in `names`.
pub fn sum_sizes(text: &[u8], names: &[&str]) -> u64 {
    let values = names.iter().filter_map(|name| {
        let (_, rest) = text.split_once_str(&format!("\n{name}:"))?;
        parse_field(rest, 0)
    });
    values.sum::<u64>() * 1024
}

/// Returns the peak resident memory of `task_id` in bytes, or 0 if it has exited.
pub fn read_peak_memory(task_id: i32) -> u64 {
    sum_sizes(&read_task_file(task_id, "status"), &["VmHWM"])
}

/// Returns true if `task_id` has not called `exec` yet. The kernel clears `PF_FORKNOEXEC` after it
/// has replaced the address space.
pub fn is_before_exec(task_id: i32) -> bool {
    let stat = read_task_file(task_id, "stat");
    // The flags are the seventh field after the command name, which may contain any character.
    let flags = stat
        .rsplit_once_str(")")
        .and_then(|(_, rest)| parse_field(rest, 6));
    flags.is_some_and(|flags| flags & libc::PF_FORKNOEXEC as u64 != 0)
}

/// Returns the time that `task_id` has spent running or waiting for a core.
pub fn read_runnable_time(task_id: i32) -> Duration {
    let statistics = read_task_file(task_id, "schedstat");
    Duration::from_nanos(
        [0, 1]
            .map(|field_index| parse_field(&statistics, field_index).unwrap_or(0))
            .iter()
            .sum(),
    )
}

/// Returns the time that `task_id` has spent runnable, waiting for a core.
pub fn read_run_queue_wait(task_id: i32) -> Duration {
    parse_field(&read_task_file(task_id, "schedstat"), 1).map_or_default(Duration::from_nanos)
}
