//! Converts the return values of libc calls to `io::Result`.

use std::io;

/// Converts the `result` of a libc call: -1 becomes the error in `errno`.
pub fn check_errno(result: libc::c_long) -> io::Result<libc::c_long> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}
