//! Case-insensitive lookup and listing of directory entries.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::files;

/// Looks up names in one directory. It reads the directory at most once, because a directory may
/// contain 200,000 files.
pub struct DirectoryListing {
    /// The path of the directory.
    pub directory: PathBuf,
    /// The names of all entries, which are read when a lookup first finds no exact match.
    names: OnceCell<Vec<OsString>>,
}

impl DirectoryListing {
    /// Creates a listing without reading `directory` yet.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: directory.into(),
            names: OnceCell::new(),
        }
    }

    /// Returns the path of the entry `name`, or else of one that differs only in ASCII letter case.
    pub fn find_entry(&self, name: &str) -> Option<PathBuf> {
        let exact_path = self.directory.join(name);
        if exact_path.exists() {
            return Some(exact_path);
        }
        let names = self.names.get_or_init(|| {
            let entries = fs::read_dir(&self.directory)
                .into_iter()
                .flatten()
                .flatten();
            entries.map(|entry| entry.file_name()).collect()
        });
        let entry_name = names
            .iter()
            .find(|candidate| candidate.eq_ignore_ascii_case(name))?;
        Some(self.directory.join(entry_name))
    }

    /// Returns true if [`Self::find_entry`] finds `name`.
    pub fn has_entry(&self, name: &str) -> bool {
        self.find_entry(name).is_some()
    }
}

/// Looks up a single `name` in `directory`, as [`DirectoryListing::find_entry`] does.
pub fn find_entry(directory: &Path, name: &str) -> Option<PathBuf> {
    DirectoryListing::new(directory).find_entry(name)
}

/// Returns the entries of `directory` in arbitrary order, except those that
/// [`files::is_ignored_name`] matches. A missing or unreadable directory has no entries.
pub fn iter_entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path());
    paths.filter(|path| !files::is_ignored_name(&files::get_file_name(path)))
}

/// Like [`iter_entries`], but sorted in natural order (`2` before `10`).
pub fn list_entries(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = iter_entries(directory).collect();
    alphanumeric_sort::sort_path_slice(&mut paths);
    paths
}
