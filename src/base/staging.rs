//! Temporary files and directories that are renamed into position once they are complete.
//!
//! Each is locked with `flock` while it is open. One that is not locked belongs to a process that
//! was killed, and the next process to stage anything in the same directory removes it.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use anyhow::{Context, Result};
use tempfile::{Builder, NamedTempFile, TempDir};

use super::interrupt;
use super::parallel::lock_mutex;

/// The prefix of every staged entry's name. Entries with other names are never removed.
const PREFIX: &str = ".grader-staged-";

/// The prefix of the names of this process's staged entries.
static PROCESS_PREFIX: LazyLock<String> =
    LazyLock::new(|| format!("{PREFIX}{:016x}", RandomState::new().hash_one(())));

/// The directories in which this process has staged an entry.
static PARENT_DIRECTORIES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// A staged directory, which is removed when dropped unless it has been renamed.
pub struct StagedDirectory {
    directory: TempDir,
    _lock: File,
}

impl StagedDirectory {
    /// Creates a staged directory in `parent`, with the permission bits `mode`.
    pub fn create_in(parent: &Path, mode: u32) -> Result<Self> {
        let create = |builder: &Builder| {
            let directory = builder.tempdir_in(parent)?;
            let _lock = match File::open(directory.path()) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                file => file?,
            };
            if !lock_entry(&_lock, directory.path()) {
                return Ok(None);
            }
            Ok(Some(Self { directory, _lock }))
        };
        create_entry(parent, mode, create)
    }

    /// Returns the directory's temporary path.
    pub fn path(&self) -> &Path {
        self.directory.path()
    }
}

impl Drop for StagedDirectory {
    fn drop(&mut self) {
        // Writes fail while a signal's clean-up runs. The process must not exit before it ends.
        interrupt::defer_termination(|| ());
    }
}

/// Creates an empty staged file in `parent`, which is removed when dropped unless it is persisted.
pub fn create_staged_file(parent: &Path) -> Result<NamedTempFile> {
    create_entry(parent, 0o666, |builder| {
        let file = builder.tempfile_in(parent)?;
        Ok(lock_entry(file.as_file(), file.path()).then_some(file))
    })
}

/// Creates a staged entry in `parent` with `create`, which is retried if it returns `None` because
/// another process removed the entry before it was locked. The first call for each `parent` also
/// removes its abandoned entries.
fn create_entry<T>(
    parent: &Path,
    mode: u32,
    create: impl Fn(&Builder) -> io::Result<Option<T>>,
) -> Result<T> {
    if lock_mutex(&PARENT_DIRECTORIES).insert(parent.into()) {
        remove_abandoned_entries(parent);
    }
    let mut builder = Builder::new();
    builder.prefix(&*PROCESS_PREFIX);
    builder.permissions(Permissions::from_mode(mode));
    loop {
        let created = interrupt::defer_termination(|| create(&builder));
        let created = created.with_context(|| format!("cannot write in {}", parent.display()))?;
        if let Some(entry) = created {
            return Ok(entry);
        }
    }
}

/// Locks `file`, the staged entry at `path`. Returns false if `path` was removed before that.
fn lock_entry(file: &File, path: &Path) -> bool {
    // Where the file system has no locks, no entry is ever considered abandoned.
    let _ = file.lock_shared();
    path.exists()
}

/// Iterates over the files and directories in `parent` whose names start with `prefix`. I/O errors
/// are ignored.
fn iter_entries(parent: &Path, prefix: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(Path::new(".").join(parent));
    let entries = entries.into_iter().flatten().flatten().filter(|entry| {
        let name = entry.file_name();
        name.as_encoded_bytes().starts_with(prefix.as_bytes())
            && (entry.file_type()).is_ok_and(|kind| kind.is_file() || kind.is_dir())
    });
    entries.map(|entry| entry.path())
}

/// Removes the file or the directory tree at `path`.
fn remove_entry(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path))
}

/// Removes the staged entries of `parent` whose process has ended. Returns the paths of the staged
/// entries that remain.
pub fn remove_abandoned_entries(parent: &Path) -> Vec<PathBuf> {
    let is_removed = |path: &Path| {
        File::open(path).is_ok_and(|file| file.try_lock().is_ok() && remove_entry(path).is_ok())
    };
    let entries = iter_entries(parent, PREFIX);
    entries.filter(|path| !is_removed(path)).collect()
}

/// From now on, SIGINT and SIGTERM remove this process's staged entries before they end it.
pub fn remove_entries_on_signal() {
    /// Other threads may still be adding files to a directory while it is removed.
    const MAX_ATTEMPTS: usize = 100;
    interrupt::set_termination_handler(|| {
        for parent in lock_mutex(&PARENT_DIRECTORIES).iter() {
            for path in iter_entries(parent, &PROCESS_PREFIX) {
                (0..MAX_ATTEMPTS).find(|_| remove_entry(&path).is_ok());
            }
        }
    });
}
