//! Extracts the files of the built-in problems, which are embedded in the binary, into the disk
//! cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use include_dir::{Dir, DirEntry, File};

use crate::builtin;
use crate::problem::SourceArchive;
use crate::program::DiskCache;

const BUILTIN_PREFIX: &str = "builtin:";

/// Returns the pseudo-path `builtin:NAME` if `name`, with or without that prefix and in any letter
/// case, is a built-in problem.
pub fn make_builtin_path(name: &Path) -> Option<PathBuf> {
    let name = name.to_str()?.to_lowercase();
    let name = name.trim_prefix(BUILTIN_PREFIX);
    builtin::find_by_name(name).map(|_| format!("{BUILTIN_PREFIX}{name}").into())
}

/// Returns the name and the embedded files of the problem if `path` is `builtin:NAME`.
pub fn find_builtin(path: &Path) -> Option<(&str, &'static Dir<'static>)> {
    let name = path.to_str()?.strip_prefix(BUILTIN_PREFIX)?;
    Some((name, builtin::find_by_name(name)?.get_directory()))
}

/// Extracts `embedded_directory` into the disk cache, unless it is already there. Returns the cache
/// directory, which remains valid until the [`SourceArchive`] is dropped. `path` is the pseudo-path
/// `builtin:NAME`, which messages display.
pub fn unpack_builtin(
    path: &Path,
    embedded_directory: &'static Dir,
) -> Result<(PathBuf, SourceArchive)> {
    let (files, cache) = (list_files(embedded_directory), DiskCache::new());
    let mut hasher = blake3::Hasher::new();
    for file in &files {
        hasher.update(file.path().as_os_str().as_encoded_bytes());
        hasher.update(file.contents());
    }
    let is_complete = |directory: &Path| {
        let mut files = files.iter();
        files.all(|file| {
            fs::read(directory.join(file.path())).is_ok_and(|contents| contents == file.contents())
        })
    };
    let populate = |directory: &Path| Ok(embedded_directory.extract(directory)?);
    let (directory, lock) = (cache.lock_directory_entry(hasher.finalize(), is_complete, populate))
        .with_context(|| format!("cannot unpack {}", path.display()))?;
    let archive = SourceArchive {
        path: path.into(),
        _cache_lock: Arc::new((lock, cache)),
    };
    Ok((directory, archive))
}

/// Returns the files in `directory` and its subdirectories.
fn list_files(directory: &'static Dir) -> Vec<&'static File<'static>> {
    let files = directory.entries().iter().flat_map(|entry| match entry {
        DirEntry::Dir(subdirectory) => list_files(subdirectory),
        DirEntry::File(file) => vec![file],
    });
    files.collect()
}
