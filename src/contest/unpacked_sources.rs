//! [`UnpackedSources`]: temporary copies of the sources that were submitted in zips.

use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::program::DiskCache;

/// The extracted sources of one command. They share one cache entry, so they need one file
/// descriptor. The entry is removed on drop, or pruned later if the process is killed.
#[derive(Default)]
pub struct UnpackedSources {
    /// The directory of the copies; `None` until the first source is added.
    entry: Option<UnpackDirectory>,
    /// Maps the path of each copy to the zip's path, followed by the path inside the zip.
    origins: HashMap<PathBuf, PathBuf>,
}

/// A locked directory entry of the cache, which is removed on drop.
struct UnpackDirectory {
    directory: PathBuf,
    _lock: File,
    /// Owns the temporary directory that replaces a read-only cache.
    _cache: DiskCache,
}

impl UnpackedSources {
    /// Writes `contents` to a new directory under the file name of `origin`, and returns the path.
    /// `origin` is the zip's path, followed by the source's path inside the zip.
    pub fn add_source(&mut self, origin: PathBuf, contents: &[u8]) -> Result<PathBuf> {
        let entry = match &mut self.entry {
            Some(entry) => entry,
            slot => slot.insert(UnpackDirectory::create()?),
        };
        let directory = entry.directory.join(self.origins.len().to_string());
        let path = directory.join(origin.file_name().unwrap_or_default());
        fs::create_dir_all(&directory)
            .and_then(|()| fs::write(&path, contents))
            .with_context(|| format!("cannot write {}", path.display()))?;
        self.origins.insert(path.clone(), origin);
        Ok(path)
    }

    /// Returns the `origin` of the copy at `path`.
    pub fn get_origin(&self, path: &Path) -> Option<&PathBuf> {
        self.origins.get(path)
    }
}

impl UnpackDirectory {
    /// Creates an empty directory under a random cache key.
    fn create() -> Result<Self> {
        let cache = DiskCache::new();
        let key = blake3::hash(&RandomState::new().hash_one(()).to_le_bytes());
        let (directory, _lock) = cache.lock_directory_entry(key, |_| false, |_| Ok(()))?;
        Ok(Self {
            directory,
            _lock,
            _cache: cache,
        })
    }
}

impl Drop for UnpackDirectory {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.directory);
    }
}
