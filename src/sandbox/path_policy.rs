//! The policy that decides which paths of the host a sandboxed program may read.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The paths that every program may read. `/usr` is not listed as a whole, because users keep their
/// own sources in `/usr/src` and `/usr/local/src`.
const SYSTEM_PATHS: &[&str] = &[
    "/bin",
    "/lib",
    "/lib64",
    "/usr/bin",
    "/usr/include",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/usr/local/bin",
    "/usr/local/include",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/libexec",
    "/nix/store",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/sys/devices/system/cpu",
];

/// The devices that every program may read and write.
pub(super) const DEVICE_PATHS: &[&str] = &["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"];

/// The paths at which each sandbox has a private, writable directory.
pub(super) const TEMPORARY_PATHS: [&str; 2] = ["/tmp", "/dev/shm"];

/// The kernel's limit on the number of symbolic links followed in one path.
const MAX_SYMLINK_DEPTH: usize = 40;

/// Returns true if `path` is under one of the system paths, which every program may read.
pub fn is_system_path(path: &Path) -> bool {
    SYSTEM_PATHS.iter().any(|root| path.starts_with(root))
}

/// The adjustments to a sandbox's default read access, which covers the system paths and the
/// sandbox's own directories.
#[derive(Clone, Debug, Default)]
pub struct PathPolicy {
    /// Additional files and directories that programs may read.
    pub readable_paths: Vec<PathBuf>,
    /// Paths that programs may not read, even if they are inside a readable directory.
    pub hidden_paths: Vec<PathBuf>,
}

/// The file type of a readable path.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum PathKind {
    /// A directory, including everything under it.
    Directory,
    /// A regular file.
    File,
    /// A symbolic link with this target.
    Symlink(OsString),
}

/// Canonical paths, none inside another, and the symbolic links that lead to them.
pub(super) type PathEntries = Vec<(OsString, PathKind)>;

impl PathPolicy {
    /// Returns all readable entries, including the system paths. Missing paths are omitted.
    pub(super) fn resolve_entries(&self) -> PathEntries {
        let mut resolved_paths = BTreeMap::new();
        let system_paths = SYSTEM_PATHS.iter().map(Path::new);
        for path in system_paths.chain(self.readable_paths.iter().map(PathBuf::as_path)) {
            resolve_path(path, &mut resolved_paths, MAX_SYMLINK_DEPTH);
        }
        let hidden_paths: Vec<_> = self
            .hidden_paths
            .iter()
            .flat_map(fs::canonicalize)
            .collect();
        let mut entries = PathEntries::new();
        let mut ancestor: Option<PathBuf> = None;
        for (path, kind) in resolved_paths {
            if !ancestor
                .as_ref()
                .is_some_and(|ancestor| path.starts_with(ancestor))
            {
                add_visible_entries(&path, kind, &hidden_paths, &mut entries);
                ancestor = Some(path);
            }
        }
        entries
    }
}

/// Returns the type of `path` without following a link; `None` for a missing or special file.
fn get_path_kind(path: &Path) -> Option<PathKind> {
    let kind = fs::symlink_metadata(path).ok()?.file_type();
    if kind.is_symlink() {
        Some(PathKind::Symlink(fs::read_link(path).ok()?.into()))
    } else if kind.is_dir() {
        Some(PathKind::Directory)
    } else {
        kind.is_file().then_some(PathKind::File)
    }
}

/// Adds the canonical form of `path`, and each symbolic link followed, to `resolved_paths`. Returns
/// `None` if `path` does not exist or needs more than `remaining_links` links.
fn resolve_path(
    path: &Path,
    resolved_paths: &mut BTreeMap<PathBuf, PathKind>,
    remaining_links: usize,
) -> Option<()> {
    let mut real_path = PathBuf::new();
    let mut components = path.components();
    while let Some(component) = components.next() {
        if component == Component::ParentDir {
            real_path.pop();
            continue;
        }
        real_path.push(component);
        if let PathKind::Symlink(target) = get_path_kind(&real_path)? {
            let target_path = real_path.parent()?.join(&target).join(components.as_path());
            resolved_paths.insert(real_path, PathKind::Symlink(target));
            return resolve_path(
                &target_path,
                resolved_paths,
                remaining_links.checked_sub(1)?,
            );
        }
    }
    let kind = get_path_kind(&real_path)?;
    resolved_paths.insert(real_path, kind);
    Some(())
}

/// Adds `path` to `entries`. If it contains one of `hidden_paths`, adds its other children instead,
/// recursively.
fn add_visible_entries(
    path: &Path,
    kind: PathKind,
    hidden_paths: &[PathBuf],
    entries: &mut PathEntries,
) {
    if hidden_paths.iter().any(|hidden_path| hidden_path == path) {
        return;
    }
    if !hidden_paths
        .iter()
        .any(|hidden_path| hidden_path.starts_with(path))
    {
        return entries.push((path.into(), kind));
    }
    for child in fs::read_dir(path).into_iter().flatten().flatten() {
        if let Some(kind) = get_path_kind(&child.path()) {
            add_visible_entries(&child.path(), kind, hidden_paths, entries);
        }
    }
}
