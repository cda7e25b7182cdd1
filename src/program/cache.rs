//! [`DiskCache`]: files and directories that persist between runs, keyed by a hash of their inputs.
//!
//! A process that uses an entry takes a [`lease`] on it: a record of its key, which makes pruning
//! skip it. The user may still delete the cache at any time, so any entry may be absent.

mod lease;

use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use anyhow::{Context, Result};
use blake3::Hash;
use tempfile::TempDir;
use tracing::debug;
use walkdir::WalkDir;

pub use lease::release_cache_leases;

use crate::base::staging::{self, StagedDirectory};
use crate::base::units::Size;

/// The total size above which the least recently used entries are pruned.
const MAX_CACHE_SIZE: Size = Size::from_mib(1024);

/// A process prunes the cache after its first file entry, and again each time that it has written
/// this much since.
const PRUNE_INTERVAL_SIZE: Size = Size::from_mib(64);

/// A size-bounded cache in a directory that concurrent processes share.
pub struct DiskCache {
    directory: PathBuf,
    /// The temporary directory that receives new entries if `directory` is not writable.
    fallback_directory: OnceLock<std::io::Result<TempDir>>,
    /// The total size of the file entries written since one last triggered pruning.
    bytes_since_prune: AtomicU64,
}

impl DiskCache {
    /// Uses `GRADER_CACHE_DIR`, or else `grader` in the user's cache directory. Creates no files.
    pub fn new() -> Self {
        let configured_directory = std::env::var_os("GRADER_CACHE_DIR")
            .filter(|configured_directory| !configured_directory.is_empty());
        let get_default_directory = || {
            dirs::cache_dir()
                .unwrap_or_else(|| ".cache".into())
                .join("grader")
        };
        Self {
            directory: configured_directory.map_or_else(get_default_directory, PathBuf::from),
            fallback_directory: OnceLock::new(),
            bytes_since_prune: AtomicU64::new(PRUNE_INTERVAL_SIZE.0),
        }
    }

    /// Returns the cache's root directory, which may not exist yet.
    pub fn get_directory(&self) -> &Path {
        &self.directory
    }

    /// Returns the subdirectory that holds the entries. Pruning removes nothing outside it.
    fn get_entries_directory(&self) -> PathBuf {
        self.directory.join("entries")
    }

    /// Returns the subdirectory that holds each process's lease file, which lists the keys it uses.
    fn get_lease_directory(&self) -> PathBuf {
        self.directory.join("leases")
    }

    /// Leases the entry `key`, which protects it from pruning until this process exits or calls
    /// [`release_cache_leases`]. Returns its path, which may not exist.
    pub fn lease_entry_path(&self, key: Hash) -> PathBuf {
        lease::lease_entry(&self.get_lease_directory(), key);
        let name = key.to_hex();
        let fallback_directory = self
            .fallback_directory
            .get()
            .and_then(|result| result.as_ref().ok());
        let fallback_path =
            fallback_directory.map(|directory| directory.path().join(name.as_str()));
        (fallback_path.filter(|path| path.exists()))
            .unwrap_or_else(|| self.get_entries_directory().join(name.as_str()))
    }

    /// Leases and opens the entry `key`, and marks it as recently used. Returns `None` if it is
    /// absent or unreadable.
    pub fn open_entry(&self, key: Hash) -> Option<File> {
        let file = File::open(self.lease_entry_path(key)).ok()?;
        // The modification time records the last use. This fails harmlessly in a read-only cache.
        let _ = file.set_modified(SystemTime::now());
        Some(file)
    }

    /// Like [`Self::open_entry`], but returns the entry's contents.
    pub fn read_entry(&self, key: Hash) -> Option<Vec<u8>> {
        let mut contents = Vec::new();
        self.open_entry(key)?.read_to_end(&mut contents).ok()?;
        Some(contents)
    }

    /// Leases `key`, calls `write` with a temporary file, and renames that file to the entry `key`.
    /// A failed rename is ignored, so the entry may be absent after `Ok`. Then prunes the cache if
    /// [`PRUNE_INTERVAL_SIZE`] has been reached.
    pub fn write_entry<T>(&self, key: Hash, write: impl FnOnce(File) -> Result<T>) -> Result<T> {
        lease::lease_entry(&self.get_lease_directory(), key);
        let store = || {
            let staged = self.stage_entry(staging::create_staged_file)?;
            let value = write(staged.as_file().try_clone()?)?;
            let size = staged.as_file().metadata()?.len();
            // The rename fails if the cache was deleted in the meantime; the open file stays valid.
            let destination = staged.path().with_file_name(key.to_hex().as_str());
            let _ = staged.persist(destination);
            let previous_bytes = self.bytes_since_prune.fetch_add(size, Ordering::Relaxed);
            if previous_bytes + size >= PRUNE_INTERVAL_SIZE.0 {
                self.bytes_since_prune.store(0, Ordering::Relaxed);
                self.prune_entries();
            }
            anyhow::Ok(value)
        };
        store()
            .with_context(|| format!("cannot write to the cache in {}", self.directory.display()))
    }

    /// Leases the directory entry `key`. Returns its path, and a lock that prevents its pruning
    /// while the lock is open. If the entry is absent or fails `is_valid`, `populate` fills a new
    /// directory that replaces it, and the cache is pruned.
    pub fn lock_directory_entry(
        &self,
        key: Hash,
        is_valid: impl Fn(&Path) -> bool,
        populate: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<(PathBuf, File)> {
        let try_lock_entry = || {
            let lock = self.open_entry(key)?;
            lock.lock_shared().ok()?;
            let path = self.lease_entry_path(key);
            is_valid(&path).then_some((path, lock))
        };
        if let Some(locked_entry) = try_lock_entry() {
            return Ok(locked_entry);
        }
        let staged = self.stage_entry(stage_directory_in)?;
        // The lock is on the inode, so it survives the rename.
        let lock = File::open(staged.path())?;
        lock.lock_shared()?;
        populate(staged.path())?;
        let path = staged.path().with_file_name(key.to_hex().as_str());
        if fs::rename(staged.path(), &path).is_err() {
            // Another process created the entry first, or the existing entry is invalid.
            if let Some(locked_entry) = try_lock_entry() {
                return Ok(locked_entry);
            }
            remove_directory_atomically(&path);
            if let Err(error) = fs::rename(staged.path(), &path) {
                return try_lock_entry().ok_or(error.into());
            }
        }
        self.prune_entries();
        Ok((path, lock))
    }

    /// Calls `create` to make a temporary entry in the cache or, if that fails, in the fallback
    /// directory.
    fn stage_entry<T>(&self, create: fn(&Path) -> Result<T>) -> Result<T> {
        let entries = self.get_entries_directory();
        let result = fs::create_dir_all(&entries).map_err(Into::into);
        result.and_then(|()| create(&entries)).or_else(|error| {
            let fallback_directory = self.fallback_directory.get_or_init(tempfile::tempdir);
            create(fallback_directory.as_ref().map_err(|_| error)?.path())
        })
    }

    /// Retains the most recently used entries that together fit in [`MAX_CACHE_SIZE`], and removes
    /// all older ones that are neither leased nor locked. I/O errors are ignored.
    fn prune_entries(&self) {
        let entries = fs::read_dir(self.get_entries_directory())
            .into_iter()
            .flatten()
            .flatten();
        let entries = entries.filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            let size = match metadata.is_dir() {
                true => compute_directory_size(&entry.path()),
                false => metadata.len(),
            };
            Some((metadata.modified().ok()?, size, entry.path()))
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_unstable();
        let mut total_bytes = 0;
        let excess_paths = entries.into_iter().rev().filter_map(|(_, size, path)| {
            total_bytes += size;
            (total_bytes > MAX_CACHE_SIZE.0).then_some(path)
        });
        let excess_paths: Vec<_> = excess_paths.collect();
        debug!(
            total_bytes,
            excess_count = excess_paths.len(),
            "measured the cache"
        );
        if excess_paths.is_empty() {
            return;
        }
        lease::with_leased_keys(&self.get_lease_directory(), |leased_keys| {
            for path in excess_paths {
                let key = Hash::from_hex(path.file_name().unwrap_or_default().as_encoded_bytes());
                if key.is_ok_and(|key| leased_keys.contains(&key)) {
                    continue;
                }
                // Entries that are being written, and directory entries that are in use, are
                // locked.
                let file = File::open(&path).map(|file| (file.try_lock(), file));
                if matches!(file, Ok((Err(TryLockError::WouldBlock), _))) {
                    continue;
                }
                debug!(path = %path.display(), "pruning a cache entry");
                if fs::remove_file(&path).is_err() {
                    remove_directory_atomically(&path);
                }
            }
        });
    }
}

/// Creates a temporary subdirectory of `directory` that is removed on drop.
fn stage_directory_in(directory: &Path) -> Result<StagedDirectory> {
    StagedDirectory::create_in(directory, 0o700)
}

/// Renames `directory` before deleting it, so that no process sees it partly deleted. I/O errors
/// are ignored.
fn remove_directory_atomically(directory: &Path) {
    if let Some(Ok(trash_directory)) = directory.parent().map(stage_directory_in) {
        let _ = fs::rename(directory, trash_directory.path());
    }
}

/// Returns the sum of the sizes in bytes of `directory` and of every readable entry under it.
fn compute_directory_size(directory: &Path) -> u64 {
    let entries = WalkDir::new(directory).into_iter().flatten();
    entries
        .filter_map(|entry| Some(entry.metadata().ok()?.len()))
        .sum()
}
