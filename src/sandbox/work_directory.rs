//! Access to a sandbox's writable directory through its descriptor.
//!
//! Paths are opened one component at a time without following symbolic links, so nothing that a
//! program leaves in the directory can redirect the grader outside it.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use rustix::fs::{self, AtFlags, Dir, FileType, Mode, OFlags};
use rustix::io::Errno;

const DIRECTORY_FLAGS: OFlags = OFlags::DIRECTORY
    .union(OFlags::NOFOLLOW)
    .union(OFlags::CLOEXEC);

/// An open directory of a sandbox. The `name` parameters of its methods are relative paths.
pub struct WorkDirectory {
    root: OwnedFd,
    /// The disk usage of the files that the grader wrote, which is not charged to the program.
    added_bytes: u64,
    /// True if the grader has created any entry since the directory was last cleared.
    has_additions: bool,
}

impl WorkDirectory {
    /// Wraps the directory descriptor `root`.
    pub(super) fn new(root: OwnedFd) -> Self {
        Self {
            root,
            added_bytes: 0,
            has_additions: false,
        }
    }

    /// Opens the directory at `path`, which must not be a symbolic link.
    pub(super) fn from_path(path: &Path) -> io::Result<Self> {
        Ok(Self::new(fs::open(path, DIRECTORY_FLAGS, Mode::empty())?))
    }

    /// Returns the disk usage of the files written by the grader since the last clearing.
    pub(super) fn get_added_bytes(&self) -> u64 {
        self.added_bytes
    }

    /// Returns true if the grader has created any entry since the last clearing.
    pub(super) fn has_additions(&self) -> bool {
        self.has_additions
    }

    /// Returns the number of bytes available on the directory's file system.
    pub fn get_free_bytes(&self) -> io::Result<u64> {
        let statistics = fs::fstatvfs(&self.root)?;
        Ok(statistics.f_bavail.saturating_mul(statistics.f_frsize))
    }

    /// Writes `contents` to `name`, replacing any file or link, and creates its parent directories.
    pub fn write_file(&mut self, name: &str, contents: &mut impl Read) -> io::Result<()> {
        self.has_additions = true;
        let (directory, file_name) = self.open_parent(name, true)?;
        let directory = directory.as_ref().unwrap_or(&self.root);
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let create_file = || fs::openat(directory, file_name, flags, Mode::RWXU);
        let mut file = File::from(match create_file() {
            Err(Errno::EXIST) => {
                fs::unlinkat(directory, file_name, AtFlags::empty()).and_then(|()| create_file())
            }
            create_result => create_result,
        }?);
        self.added_bytes += io::copy(contents, &mut file)?.next_multiple_of(4096);
        Ok(())
    }

    /// Creates the symbolic link `name` to `target`. Fails if `name` exists or contains a `/`.
    pub fn create_link(&mut self, name: &str, target: &str) -> io::Result<()> {
        self.has_additions = true;
        match name.contains('/') {
            true => Err(io::ErrorKind::InvalidFilename.into()),
            false => Ok(fs::symlinkat(target, &self.root, name)?),
        }
    }

    /// Removes the file `name`, if it exists. Fails if its parent directory does not exist.
    pub fn remove_file(&mut self, name: &str) -> io::Result<()> {
        let (directory, file_name) = self.open_parent(name, false)?;
        match fs::unlinkat(
            directory.as_ref().unwrap_or(&self.root),
            file_name,
            AtFlags::empty(),
        ) {
            Ok(()) | Err(Errno::NOENT) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Creates the directory `name` and its parents, unless they exist.
    pub fn create_directory(&mut self, name: &str) -> io::Result<()> {
        self.has_additions = true;
        self.open_parent(&format!("{name}/"), true).map(drop)
    }

    /// Opens the regular file `name` for reading, first changing its mode if its owner cannot read
    /// it. Fails with `InvalidData` if it is a symbolic link, a pipe or a directory.
    pub fn open_file(&self, name: &str) -> io::Result<File> {
        let (directory, file_name) = self.open_parent(name, false)?;
        let directory = directory.as_ref().unwrap_or(&self.root);
        let mode = fs::statat(directory, file_name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode;
        if FileType::from_raw_mode(mode) != FileType::RegularFile {
            let message = "not a regular file";
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        if !Mode::from_raw_mode(mode).contains(Mode::RUSR) {
            fs::chmodat(directory, file_name, Mode::RWXU, AtFlags::empty())?;
        }
        let flags = OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(fs::openat(directory, file_name, flags, Mode::empty())?.into())
    }

    /// Returns the parent directory of `name` (`None` for the root) and its last component. If
    /// `creates_missing`, creates the parents. Fails if `name` has a `..` component.
    fn open_parent<'a>(
        &self,
        name: &'a str,
        creates_missing: bool,
    ) -> io::Result<(Option<OwnedFd>, &'a str)> {
        if name.split('/').any(|component| component == "..") {
            return Err(io::Error::other(format!(
                "path {name} leads out of the working directory"
            )));
        }
        let (parent_path, file_name) = name.rsplit_once('/').unwrap_or(("", name));
        let mut directory = None;
        for component in parent_path
            .split('/')
            .filter(|component| !component.is_empty())
        {
            let parent = directory.as_ref().unwrap_or(&self.root);
            if creates_missing {
                // The `openat` below reports any failure that matters.
                let _ = fs::mkdirat(parent, component, Mode::RWXU);
            }
            directory = Some(fs::openat(
                parent,
                component,
                DIRECTORY_FLAGS,
                Mode::empty(),
            )?);
        }
        Ok((directory, file_name))
    }

    /// Returns the sorted names of the top-level entries, omitting those that are not UTF-8.
    pub fn list_names(&self) -> io::Result<Vec<String>> {
        let names = read_entry_names(&self.root)?.into_iter();
        let mut names: Vec<_> = names.flat_map(CString::into_string).collect();
        names.sort();
        Ok(names)
    }

    /// Returns the sorted paths of the regular files, omitting top-level entries that start with
    /// `.` and files more than `MAX_DEPTH` directories deep. Like [`Self::open_file`], it makes
    /// unreadable files readable.
    pub fn list_files(&self) -> io::Result<Vec<String>> {
        const MAX_DEPTH: usize = 32;
        let (mut files, mut pending) = (Vec::new(), self.list_names()?);
        while let Some(name) = pending.pop() {
            if name.starts_with('.') || name.matches('/').count() > MAX_DEPTH {
                continue;
            }
            if let Ok((Some(directory), _)) = self.open_parent(&format!("{name}/"), false) {
                let child_names = read_entry_names(&directory)?
                    .into_iter()
                    .flat_map(CString::into_string);
                pending.extend(child_names.map(|child_name| format!("{name}/{child_name}")));
            } else if self.open_file(&name).is_ok() {
                files.push(name);
            }
        }
        files.sort();
        Ok(files)
    }

    /// Removes all entries. Nested directories are renamed into the root instead of being entered,
    /// so their depth is unlimited.
    pub(super) fn clear(&mut self) -> io::Result<()> {
        self.clear_except(&[])
    }

    /// Returns the names of all top-level entries, unsorted.
    pub(super) fn list_raw_names(&self) -> io::Result<Vec<CString>> {
        read_entry_names(&self.root)
    }

    /// Like [`Self::clear`], but leaves the top-level entries in `retained_names`.
    pub(super) fn clear_except(&mut self, retained_names: &[CString]) -> io::Result<()> {
        (self.added_bytes, self.has_additions) = (0, false);
        let mut names = read_entry_names(&self.root)?;
        names.retain(|name| !retained_names.contains(name));
        while let Some(name) = names.pop() {
            if !unlink_or_make_writable(&self.root, &name)? {
                continue;
            }
            let subdirectory = fs::openat(&self.root, &name, DIRECTORY_FLAGS, Mode::empty())?;
            for child in read_entry_names(&subdirectory)? {
                if unlink_or_make_writable(&subdirectory, &child)? {
                    let new_name =
                        CString::new(format!("{:x}", super::host::generate_random_u64()?))?;
                    fs::renameat(&subdirectory, &child, &self.root, &new_name)?;
                    names.push(new_name);
                }
            }
            fs::unlinkat(&self.root, &name, AtFlags::REMOVEDIR)?;
        }
        Ok(())
    }
}

impl AsFd for WorkDirectory {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.root.as_fd()
    }
}

/// Returns the names in `directory`, unsorted and without `.` and `..`.
fn read_entry_names(directory: &OwnedFd) -> io::Result<Vec<CString>> {
    let mut names = Vec::new();
    for entry in Dir::read_from(directory)? {
        let name = entry?.file_name().to_owned();
        if !matches!(name.to_bytes(), b"." | b"..") {
            names.push(name);
        }
    }
    Ok(names)
}

/// Removes the file `name` and returns false. If it is a directory, makes it writable instead and
/// returns true.
fn unlink_or_make_writable(directory: &OwnedFd, name: &CString) -> io::Result<bool> {
    match fs::unlinkat(directory, name, AtFlags::empty()) {
        Err(Errno::ISDIR) => fs::chmodat(directory, name, Mode::RWXU, AtFlags::empty())?,
        unlink_result => return Ok(unlink_result.map(|()| false)?),
    }
    Ok(true)
}
