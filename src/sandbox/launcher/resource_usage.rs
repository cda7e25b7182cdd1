//! Measures the memory, disk usage and activity of a live process tree.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt as _;

use super::process_tree::ProcessTree;
use super::procfs::{parse_field, read_task_file, sum_sizes};
use crate::sandbox::spec::{MAX_FILE_COUNT, StatusSample, TaskActivity};

/// The kernel's default buffer capacities. Each pipe and socket is charged as if it were full.
const PIPE_BUFFER_BYTES: u64 = 64 << 10;
const SOCKET_BUFFER_BYTES: u64 = 256 << 10;

/// The buffer capacity that is not charged, which covers the standard streams and a few pipes.
const UNCHARGED_BUFFER_BYTES: u64 = 2 << 20;

/// The memory usage of a process tree at one instant.
#[derive(Default)]
pub struct MemoryUsage {
    /// The resident, swapped and shared memory and the page tables of all processes.
    pub total_bytes: u64,
    /// The size of the largest main-thread stack.
    pub stack_bytes: u64,
}

/// The storage held by open descriptors, which neither resident memory nor a directory scan shows.
#[derive(Default)]
pub struct DescriptorUsage {
    /// The charged capacity of the pipes and sockets.
    pub buffer_bytes: u64,
    /// The size in bytes of each open, deleted file, by inode.
    deleted_file_sizes: BTreeMap<u64, u64>,
}

/// The disk usage of a sandbox's writable directories.
#[derive(Default)]
pub struct DiskUsage {
    /// The size of the allocated blocks.
    pub used_bytes: u64,
    /// The number of files and directories.
    pub file_count: u64,
}

/// Measures the memory of `tree`. Pages shared between processes are counted once for each, unless
/// that total exceeds `exact_threshold_bytes`: then the slow proportional count is used.
pub fn measure_memory(tree: &ProcessTree, exact_threshold_bytes: u64) -> MemoryUsage {
    // If a process's main thread has exited, only its other threads report its memory.
    let statuses = tree
        .group_by_address_space()
        .into_iter()
        .filter_map(|task_ids| {
            let mut statuses = task_ids
                .into_iter()
                .map(|task_id| (task_id, read_task_file(task_id, "status")));
            statuses.find(|(_, status)| status.contains_str("\nVmRSS:"))
        });
    let statuses: Vec<_> = statuses.collect();
    let iter_sizes = |names| {
        statuses
            .iter()
            .map(move |(_, status)| sum_sizes(status, names))
    };
    let mut private_bytes: u64 = iter_sizes(&["RssAnon", "RssFile", "VmSwap"]).sum();
    let mut shared_bytes: u64 = iter_sizes(&["RssShmem"]).sum();
    let page_table_bytes: u64 = iter_sizes(&["VmPTE"]).sum();
    let compute_total = |private_bytes: u64, shared_bytes: u64| {
        (private_bytes + page_table_bytes)
            .saturating_add(shared_bytes.max(tree.shared_memory_bytes))
    };
    if statuses.len() > 1 && compute_total(private_bytes, shared_bytes) > exact_threshold_bytes {
        let rollups = statuses
            .iter()
            .map(|(task_id, _)| read_task_file(*task_id, "smaps_rollup"));
        (private_bytes, shared_bytes) =
            rollups.fold((0, 0), |(private_bytes, shared_bytes), rollup| {
                let proportional_bytes = sum_sizes(&rollup, &["Pss_Anon", "Pss_File", "SwapPss"]);
                (
                    private_bytes + proportional_bytes,
                    shared_bytes + sum_sizes(&rollup, &["Pss_Shmem"]),
                )
            });
    }
    MemoryUsage {
        total_bytes: compute_total(private_bytes, shared_bytes),
        stack_bytes: iter_sizes(&["VmStk"]).max().unwrap_or(0),
    }
}

/// Measures the pipes, sockets and deleted files that the processes of `tree` have open.
pub fn measure_descriptors(tree: &ProcessTree) -> DescriptorUsage {
    let (mut usage, mut buffer_sizes) = (DescriptorUsage::default(), BTreeMap::new());
    for task_ids in tree.group_by_process() {
        let mut descriptor_tables = task_ids.iter().map(|&task_id| list_open_files(task_id));
        for file in descriptor_tables
            .find(|files| !files.is_empty())
            .unwrap_or_default()
        {
            let file_type = file.file_type();
            if file_type.is_fifo() {
                buffer_sizes.insert(file.ino(), PIPE_BUFFER_BYTES);
            } else if file_type.is_socket() {
                buffer_sizes.insert(file.ino(), SOCKET_BUFFER_BYTES);
            } else if file_type.is_file() && file.nlink() == 0 && !is_grader_file(&file) {
                usage
                    .deleted_file_sizes
                    .insert(file.ino(), file.blocks() * 512);
            }
        }
    }
    usage.buffer_bytes = buffer_sizes
        .values()
        .sum::<u64>()
        .saturating_sub(UNCHARGED_BUFFER_BYTES);
    usage
}

/// Returns the metadata of the file behind each descriptor of `task_id`; none if it has exited.
fn list_open_files(task_id: i32) -> Vec<fs::Metadata> {
    let entries = fs::read_dir(format!("/proc/{task_id}/fd")).into_iter();
    let entries = entries.flatten().flatten();
    entries.flat_map(|fd| fs::metadata(fd.path())).collect()
}

/// Returns true if `file` is one that the grader passed in. A program can create files only on the
/// device of the working directory, which the launcher shares.
fn is_grader_file(file: &fs::Metadata) -> bool {
    fs::metadata(".").is_ok_and(|work_directory| work_directory.dev() != file.dev())
}

/// Measures the whole file system that contains `path`.
pub fn measure_file_system(path: &Path) -> io::Result<DiskUsage> {
    let statistics = rustix::fs::statvfs(path)?;
    Ok(DiskUsage {
        used_bytes: (statistics.f_blocks - statistics.f_bfree) * statistics.f_frsize,
        file_count: statistics.f_files - statistics.f_ffree,
    })
}

/// Measures `directories` by scanning them, and adds the deleted files that `tree` has open or
/// mapped. Anything that cannot be measured counts as exceeding the limit. Also releases the unused
/// handles in `tree.created_files`.
pub fn measure_directories(
    directories: &[PathBuf],
    tree: &mut ProcessTree,
    descriptor_usage: &DescriptorUsage,
) -> DiskUsage {
    let mut sizes = descriptor_usage.deleted_file_sizes.clone();
    let mut file_count = 0;
    for entry in directories
        .iter()
        .flat_map(|path| WalkDir::new(path).min_depth(1))
    {
        match entry.and_then(|entry| entry.metadata()) {
            Ok(file) => drop(sizes.insert(file.ino(), file.blocks() * 512)),
            Err(error) => match error.io_error().map(io::Error::kind) {
                Some(io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {}
                _ => file_count = u64::MAX,
            },
        }
        file_count = file_count.saturating_add(1);
        if file_count > MAX_FILE_COUNT {
            break;
        }
    }
    // A mapping also keeps a deleted file alive. Only the handle in `created_files` gives its size.
    let task_groups = tree.group_by_address_space();
    let maps = task_groups.iter().filter_map(|task_ids| {
        let mut maps = task_ids
            .iter()
            .map(|&task_id| read_task_file(task_id, "maps"));
        maps.find(|maps| !maps.is_empty())
    });
    for maps in maps {
        let deleted_mappings = maps.lines().filter(|line| line.ends_with(b" (deleted)"));
        let is_in_directories = |line: &&[u8]| {
            (directories.iter()).any(|path| line.contains_str(path.as_os_str().as_encoded_bytes()))
        };
        for line in deleted_mappings.filter(is_in_directories) {
            let inode = parse_field(line, 4).unwrap_or(0);
            let size = tree.created_files.get_size(inode);
            sizes.entry(inode).or_insert(size.unwrap_or(u64::MAX));
        }
    }
    (tree.created_files).release_unused(|inode| sizes.contains_key(&inode));
    let used_bytes = sizes.into_values().fold(0, u64::saturating_add);
    DiskUsage {
        used_bytes,
        file_count,
    }
}

/// Returns the current activity and CPU time of `tree`.
pub fn sample_status(tree: &ProcessTree) -> StatusSample {
    let task_ids = tree.group_by_process().concat().into_iter();
    StatusSample {
        activity: task_ids
            .map(read_activity)
            .min()
            .unwrap_or(TaskActivity::Running),
        cpu_time: tree.read_cpu_time(),
    }
}

const SLEEP_SYSCALLS: &[libc::c_long] = &[libc::SYS_nanosleep, libc::SYS_clock_nanosleep];
const SYNCHRONIZATION_SYSCALLS: &[libc::c_long] =
    &[libc::SYS_futex, libc::SYS_wait4, libc::SYS_waitid];

/// Classifies `/proc/{task_id}/syscall`, which contains `running` or the number and arguments of
/// the system call in which the task is blocked.
fn read_activity(task_id: i32) -> TaskActivity {
    let syscall_text = read_task_file(task_id, "syscall");
    let mut fields = syscall_text
        .fields()
        .filter_map(|field| field.to_str().ok());
    match fields.next().map(str::parse::<libc::c_long>) {
        Some(Err(_) | Ok(-1 | libc::SYS_exit | libc::SYS_exit_group)) => TaskActivity::Running,
        Some(Ok(number)) if SLEEP_SYSCALLS.contains(&number) => TaskActivity::Sleeping,
        // Some runtimes sleep by calling `select` with no descriptors.
        Some(Ok(libc::SYS_pselect6)) if fields.next() == Some("0x0") => TaskActivity::Sleeping,
        Some(Ok(number)) if SYNCHRONIZATION_SYSCALLS.contains(&number) => {
            TaskActivity::Synchronizing
        }
        _ => TaskActivity::WaitingForIo,
    }
}
