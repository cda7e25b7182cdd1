//! Copies a program's files into the sandbox's read-only program directory.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::path::{Component, Path};

use super::bpf::BypassToken;
use crate::sandbox::spec::FileRange;

/// Copies the bytes `file_range` of `bundle`, which holds a program's files back to back, to the
/// new executable file `directory/file_range.name`, creating its parents. The copy stops early if
/// `bundle` ends. Fails if the file exists, or if the name is absolute or has a `.` or `..`
/// component. `token` exempts the calls that create files from the launcher's own seccomp filter.
pub fn install_file(
    directory: BorrowedFd,
    bundle: OwnedFd,
    file_range: &FileRange,
    token: BypassToken,
) -> io::Result<()> {
    let mut components = Path::new(&file_range.name).components();
    if !components.all(|component| matches!(component, Component::Normal(_))) {
        let message = format!(
            "path {} leads out of the program directory",
            file_range.name
        );
        return Err(io::Error::other(message));
    }
    let invoke_path_syscall =
        |number, path: &str, third_argument: usize, fourth_argument: usize| {
            let path = CString::new(path)?;
            let arguments = [
                directory.as_raw_fd() as usize,
                path.as_ptr() as usize,
                third_argument,
                fourth_argument,
            ];
            // SAFETY: the only pointer is to a live C string.
            unsafe { token.invoke_syscall(number, arguments) }
        };
    for (end, _) in file_range.name.match_indices('/') {
        // The `openat` below reports any failure that matters.
        let _ = invoke_path_syscall(libc::SYS_mkdirat, &file_range.name[..end], 0o700, 0);
    }
    let flags = libc::O_WRONLY | libc::O_CREAT | libc::O_EXCL | libc::O_CLOEXEC;
    let descriptor =
        invoke_path_syscall(libc::SYS_openat, &file_range.name, flags as usize, 0o700)?;
    // SAFETY: the descriptor is new, and has no other owner.
    let file = unsafe { File::from_raw_fd(descriptor as i32) };
    // An explicit offset preserves the file position of `bundle`, which other launchers share.
    let (mut offset, end) = (
        file_range.offset,
        file_range.offset.saturating_add(file_range.size_bytes),
    );
    while offset < end {
        let remaining_bytes = (end - offset) as usize;
        if rustix::fs::sendfile(&file, &bundle, Some(&mut offset), remaining_bytes)? == 0 {
            break;
        }
    }
    Ok(())
}
