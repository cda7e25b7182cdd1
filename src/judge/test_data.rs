//! [`TestData`]: a test's input or answer, on disk or in memory.

use std::io::{self, Read};
use std::path::Path;

use anyhow::Result;

use crate::base::files;

/// The source of a test's input or answer.
#[derive(Clone, Copy)]
pub enum TestData<'a> {
    /// The contents of the file at this path.
    File(&'a Path),
    /// These bytes, which are never normalized.
    Bytes(&'a [u8]),
}

impl<'a> TestData<'a> {
    /// Opens the data. A file's line endings are converted to LF, and its byte-order mark removed.
    pub fn open_normalized(self) -> Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::File(path) => files::open_normalized(path)?,
            Self::Bytes(bytes) => Box::new(bytes),
        })
    }

    /// Opens the data without changing any byte.
    pub fn open_raw(self) -> Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::File(path) => Box::new(files::open_file(path)?),
            Self::Bytes(bytes) => Box::new(bytes),
        })
    }

    /// Returns the size in bytes, before any normalization.
    pub fn get_size(self) -> io::Result<u64> {
        match self {
            Self::File(path) => Ok(path.metadata()?.len()),
            Self::Bytes(bytes) => Ok(bytes.len() as u64),
        }
    }
}
