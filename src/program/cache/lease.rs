//! Leases, which record the cache entries that running processes use, so that pruning skips them.
//!
//! Each process appends the key of an entry to its lease file before it uses the entry. The lease
//! file is a staged file, so it expires when its process exits or is killed.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use blake3::Hash;
use tempfile::NamedTempFile;

use crate::base::parallel::lock_mutex;
use crate::base::staging;

/// This process's leases, by lease directory. They are global because the entry paths that a
/// `DiskCache` returns may outlive it.
static LEASES: Mutex<BTreeMap<PathBuf, Lease>> = Mutex::new(BTreeMap::new());

/// This process's lease in one cache.
#[derive(Default)]
struct Lease {
    /// The keys of the leased entries.
    keys: HashSet<Hash>,
    /// The open lease directory, for locking, and the lease file; `None` if the cache is not
    /// writable.
    files: Option<(File, NamedTempFile)>,
}

impl Lease {
    /// Creates an empty lease, with a lease file in `directory` if that is writable.
    fn create(directory: &Path) -> Self {
        let create_files = || {
            fs::create_dir_all(directory).ok()?;
            let file = staging::create_staged_file(directory).ok()?;
            Some((File::open(directory).ok()?, file))
        };
        Self {
            files: create_files(),
            ..Self::default()
        }
    }
}

/// Protects the entry `key` from pruning until this process exits or calls
/// [`release_cache_leases`]. `directory` holds the lease files. If it is not writable, only this
/// process's pruning skips the entry.
pub fn lease_entry(directory: &Path, key: Hash) {
    let mut leases = lock_mutex(&LEASES);
    let lease = leases.entry(directory.into());
    let lease = lease.or_insert_with(|| Lease::create(directory));
    if lease.keys.insert(key)
        && let Some((directory_lock, file)) = &mut lease.files
    {
        // Waits for any process that has already read the leases to finish pruning.
        let _ = directory_lock.lock_shared();
        let _ = file.write_all(key.as_bytes());
        let _ = directory_lock.unlock();
    }
}

/// Ends this process's leases, so that their entries can be pruned. A long-lived process calls this
/// when it no longer needs any entry path that it has obtained.
pub fn release_cache_leases() {
    lock_mutex(&LEASES).clear();
}

/// Calls `prune` with the keys that any running process has leased, and removes expired lease files
/// from `directory`. New leases block until it returns.
pub fn with_leased_keys(directory: &Path, prune: impl FnOnce(&HashSet<Hash>)) {
    let leases = lock_mutex(&LEASES);
    let mut keys = (leases.get(directory)).map_or_default(|lease| lease.keys.clone());
    let _directory_lock = File::open(directory).inspect(|file| _ = file.lock());
    for path in staging::remove_abandoned_entries(directory) {
        let contents = fs::read(path).unwrap_or_default();
        let (chunks, _) = contents.as_chunks();
        keys.extend(chunks.iter().copied().map(Hash::from_bytes));
    }
    prune(&keys);
}
