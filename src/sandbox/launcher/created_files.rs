//! `O_PATH` handles on the files that a run has created. They give the size of a file that is
//! deleted and closed but still mapped, such as a POSIX semaphore.

use std::fs::File;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

use rustix::process::{Resource, getrlimit};

use crate::sandbox::spec::MAX_FILE_COUNT;

/// An `O_PATH` descriptor, which keeps a created file measurable after it is deleted.
struct CreatedFileHandle {
    file: File,
    inode: u64,
    /// False if the last disk measurement did not count the file.
    was_in_use: bool,
}

/// The handles on the files that one run has created.
#[derive(Default)]
pub struct CreatedFiles(Vec<CreatedFileHandle>);

impl CreatedFiles {
    /// Opens a handle on the file that `task_id` has open as `descriptor`. Does nothing if the file
    /// has one or cannot be opened, or if the limit on handles has been reached.
    pub fn record_file(&mut self, task_id: i32, descriptor: i64) {
        let max_descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        if self.0.len() as u64 >= MAX_FILE_COUNT.min(max_descriptors / 2) {
            return;
        }
        let mut options = File::options();
        let options = options.read(true).custom_flags(libc::O_PATH);
        if let Ok(file) = options.open(format!("/proc/{task_id}/fd/{descriptor}"))
            && let Ok(metadata) = file.metadata()
            && self.get_size(metadata.ino()).is_none()
        {
            self.0.push(CreatedFileHandle {
                file,
                inode: metadata.ino(),
                was_in_use: true,
            });
        }
    }

    /// Returns the disk usage in bytes of the file `inode`, or `None` if there is no handle on it.
    pub fn get_size(&self, inode: u64) -> Option<u64> {
        let handle = self.0.iter().find(|handle| handle.inode == inode)?;
        Some(handle.file.metadata().ok()?.blocks() * 512)
    }

    /// Closes each handle for whose inode `is_in_use` is false in two consecutive calls. A single
    /// measurement can miss a file that is being deleted.
    pub fn release_unused(&mut self, is_in_use: impl Fn(u64) -> bool) {
        self.0.retain_mut(|handle| {
            std::mem::replace(&mut handle.was_in_use, is_in_use(handle.inode)) || handle.was_in_use
        });
    }
}
