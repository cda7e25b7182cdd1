//! Changing many files of a directory so that every command sees all of the changes or none.
//!
//! A reader holds a shared `flock` on the directory. A writer stages the new files beside a
//! manifest, takes the exclusive lock, and commits by renaming the staging directory to
//! [`JOURNAL_NAME`]. It then moves the files into position. If it is killed meanwhile, the next
//! process to lock the directory replays the journal before it reads anything.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::parallel::lock_mutex;
use super::staging::{self, StagedDirectory};
use super::{files, interrupt, text};

/// The name of the directory that holds a committed transaction until it is fully applied.
const JOURNAL_NAME: &str = ".grader-journal";

/// The name of the journal's list of operations. Each operation's new file is named by its index.
const MANIFEST_NAME: &str = "manifest";

/// The directories that this process has locked, by canonical path.
static LOCKED_DIRECTORIES: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());

/// The replacement or removal of one file.
#[derive(Serialize, Deserialize)]
struct Operation {
    /// Relative to the locked directory.
    path: OsString,
    is_removal: bool,
}

/// Keeps transactions from changing `directory` until this process ends or calls [`release_locks`].
/// Waits for a commit in progress, with a notice on standard error. Then replays any journal, and
/// removes abandoned staged entries.
pub fn lock_for_reading(directory: &Path) -> Result<()> {
    let directory = files::canonicalize_path(directory)?;
    // Whatever reads the directory next reports why it cannot be opened.
    let Ok(file) = File::open(&directory) else {
        return Ok(());
    };
    // A file system without locks can still be read.
    if let Err(TryLockError::WouldBlock) = file.try_lock_shared() {
        let path = text::escape_nonprintable(directory.display().to_string());
        let _ = writeln!(
            io::stderr(),
            "Waiting for another process to unlock {path}."
        );
        let _ = file.lock_shared();
    }
    replay_journal(&directory)?;
    staging::remove_abandoned_entries(&directory);
    lock_mutex(&LOCKED_DIRECTORIES).insert(directory, file);
    Ok(())
}

/// Releases every lock that [`lock_for_reading`] took.
pub fn release_locks() {
    lock_mutex(&LOCKED_DIRECTORIES).clear();
}

/// Changes to the files under one directory, which have no effect until they are committed.
pub struct Transaction {
    directory: PathBuf,
    state: Mutex<TransactionState>,
}

#[derive(Default)]
struct TransactionState {
    /// Created by the first operation, so that an empty transaction writes nothing.
    staging: Option<StagedDirectory>,
    operations: Vec<Operation>,
}

impl Transaction {
    /// Begins a transaction on `directory`, which readers pass to [`lock_for_reading`].
    pub fn new(directory: &Path) -> Result<Self> {
        staging::remove_entries_on_signal();
        Ok(Self {
            directory: files::canonicalize_path(directory)?,
            state: Mutex::default(),
        })
    }

    /// Stages `contents` as the file at `path`.
    pub fn write_file(&self, path: &Path, contents: &[u8]) -> Result<()> {
        let result = fs::write(self.add_operation(path, false)?, contents);
        result.with_context(|| format!("cannot write {}", path.display()))
    }

    /// Stages the removal of the file at `path`.
    pub fn remove_file(&self, path: &Path) -> Result<()> {
        self.add_operation(path, true).map(drop)
    }

    /// Records an operation on `path`, and returns the path at which to stage its new file. Fails
    /// if `path` is outside the transaction's directory.
    fn add_operation(&self, path: &Path, is_removal: bool) -> Result<PathBuf> {
        let relative_path = resolve_within(&self.directory, path)?;
        let TransactionState {
            staging,
            operations,
        } = &mut *lock_mutex(&self.state);
        let staging = match staging {
            Some(staging) => staging,
            None => staging.insert(StagedDirectory::create_in(&self.directory, 0o777)?),
        };
        let staged_path = staging.path().join(operations.len().to_string());
        let path = relative_path.into();
        operations.push(Operation { path, is_removal });
        Ok(staged_path)
    }

    /// Applies every operation, after releasing this process's read lock on the directory.
    /// `on_wait` is called if another process holds a lock. `check_precondition` is called under
    /// the exclusive lock, and its error cancels the transaction. An empty transaction does none of
    /// this.
    pub fn commit(
        self,
        on_wait: impl FnOnce(),
        check_precondition: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let TransactionState {
            staging,
            operations,
        } = std::mem::take(&mut *lock_mutex(&self.state));
        let (Some(staging), directory) = (staging, &self.directory) else {
            return Ok(());
        };
        let paths = operations
            .iter()
            .map(|operation| Path::new(&operation.path));
        for parent in BTreeSet::from_iter(paths.filter_map(Path::parent)) {
            prepare_directory(&directory.join(parent), staging.path())?;
        }
        let describe_failure = || format!("cannot change {}", directory.display());
        let manifest = postcard::to_vec(&operations)?;
        fs::write(staging.path().join(MANIFEST_NAME), manifest).with_context(describe_failure)?;

        lock_mutex(&LOCKED_DIRECTORIES).remove(directory);
        let exclusive_lock = File::open(directory).with_context(describe_failure)?;
        if let Err(TryLockError::WouldBlock) = exclusive_lock.try_lock() {
            on_wait();
            exclusive_lock.lock().with_context(describe_failure)?;
        }
        interrupt::defer_termination(|| {
            replay_journal(directory)?;
            check_precondition()?;
            fs::rename(staging.path(), directory.join(JOURNAL_NAME))
                .with_context(describe_failure)?;
            replay_journal(directory)
        })
    }
}

/// Creates `directory`, and fails before the commit if files cannot be renamed between it and
/// `staging_directory`, as when it is read-only or on another file system.
fn prepare_directory(directory: &Path, staging_directory: &Path) -> Result<()> {
    let describe_failure = || format!("cannot write in {}", directory.display());
    fs::create_dir_all(directory).with_context(describe_failure)?;
    let result = staging::create_staged_file(directory)?.persist(staging_directory.join("probe"));
    result
        .map_err(|error| error.error)
        .with_context(describe_failure)?;
    Ok(())
}

/// Returns `path` relative to the canonical `directory`, with links among its parents resolved.
/// Fails if it leads outside `directory`.
fn resolve_within(directory: &Path, path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path)?;
    let mut parents = absolute.ancestors().skip(1);
    let resolved = parents.find_map(|parent| {
        let real_parent = fs::canonicalize(parent).ok()?;
        Some(real_parent.join(absolute.trim_prefix(parent)))
    });
    let relative = resolved
        .unwrap_or(absolute)
        .trim_prefix(directory)
        .to_owned();
    let mut components = relative.components();
    ensure!(
        components.all(|component| matches!(component, Component::Normal(_))),
        "{} is outside {}",
        path.display(),
        directory.display()
    );
    Ok(relative)
}

/// Finishes the committed transaction of `directory`, if there is one. Each step can be repeated.
fn replay_journal(directory: &Path) -> Result<()> {
    let journal = directory.join(JOURNAL_NAME);
    if !journal.symlink_metadata().is_ok_and(|entry| entry.is_dir()) {
        return Ok(());
    }
    let replay = || {
        let manifest_path = journal.join(MANIFEST_NAME);
        // Several readers may find the journal at once. The first to lock it removes the manifest.
        let _manifest_lock = files::open_file(&manifest_path).inspect(|file| _ = file.lock());
        if manifest_path.is_file() {
            let operations: Vec<Operation> = postcard::from_bytes(&fs::read(&manifest_path)?)?;
            for (index, operation) in operations.iter().enumerate() {
                // A journal may have come with an untrusted package.
                let path = directory.join(&operation.path);
                let path = directory.join(resolve_within(directory, &path)?);
                let result = if operation.is_removal {
                    fs::remove_file(&path)
                } else {
                    fs::rename(journal.join(index.to_string()), &path)
                };
                ignore_not_found(result).with_context(|| path.display().to_string())?;
            }
            fs::remove_file(manifest_path)?;
        }
        ignore_not_found(fs::remove_dir_all(&journal))?;
        anyhow::Ok(())
    };
    replay().with_context(|| format!("cannot apply the changes in {}", journal.display()))
}

/// Converts a `NotFound` error to `Ok(None)`.
fn ignore_not_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
