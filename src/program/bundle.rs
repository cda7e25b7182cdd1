//! [`Bundle`]: the files of a built program, concatenated into one file. An open bundle stays
//! readable even if the cache is deleted.
//!
//! On disk, the files' contents are followed by the postcard-encoded [`BundleIndex`], the index's
//! length as a little-endian `u64`, and the BLAKE3 hash of all preceding bytes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::FileExt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::toolchain::FileStamp;
use crate::sandbox::{self, FileRange};

/// The size of the index length and the hash at the end of a bundle.
const TRAILER_BYTES: u64 = 8 + blake3::OUT_LEN as u64;

/// The table of contents of a bundle.
#[derive(Default, Serialize, Deserialize)]
pub struct BundleIndex {
    /// The name and byte range of each part, which is one of the concatenated files.
    pub parts: Vec<FileRange>,
    /// The system files that the compiler read. A change to any of them invalidates the bundle.
    pub dependencies: Vec<FileStamp>,
}

/// An open file that contains a program's files, and its index.
pub struct Bundle {
    /// The concatenated contents.
    pub file: File,
    /// The position of each part in `file`.
    pub index: BundleIndex,
}

impl Bundle {
    /// Creates a bundle with no parts, backed by `file`.
    pub fn new(file: File) -> Self {
        let index = BundleIndex::default();
        Self { file, index }
    }

    /// Creates a bundle whose only part, called `name`, is all of `file`.
    pub fn from_file(name: &str, file: File) -> io::Result<Self> {
        let (name, offset, size_bytes) = (name.into(), 0, file.metadata()?.len());
        let mut bundle = Self::new(file);
        bundle.index.parts.push(FileRange {
            name,
            offset,
            size_bytes,
        });
        Ok(bundle)
    }

    /// Creates a bundle in a sealed in-memory file from `texts`, which maps names to contents.
    pub fn from_memory(texts: &BTreeMap<String, Vec<u8>>) -> io::Result<Self> {
        let concatenated: Vec<u8> = texts.values().flatten().copied().collect();
        let mut bundle = Self::new(sandbox::create_sealed_input(&mut &*concatenated)?);
        let mut offset = 0;
        for (name, text) in texts {
            let (name, size_bytes) = (name.clone(), text.len() as u64);
            bundle.index.parts.push(FileRange {
                name,
                offset,
                size_bytes,
            });
            offset += size_bytes;
        }
        Ok(bundle)
    }

    /// Returns the contents of the part called `name`, or `None` if there is no such part.
    pub fn read_part(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let Some(part) = self.index.parts.iter().find(|part| part.name == name) else {
            return Ok(None);
        };
        let mut contents = vec![0; part.size_bytes as usize];
        self.file.read_exact_at(&mut contents, part.offset)?;
        Ok(Some(contents))
    }

    /// Appends `contents` as a part called `name`.
    pub fn add_part(&mut self, name: &str, contents: &mut impl Read) -> io::Result<()> {
        let (name, offset) = (name.into(), self.file.stream_position()?);
        let size_bytes = io::copy(contents, &mut self.file)?;
        self.index.parts.push(FileRange {
            name,
            offset,
            size_bytes,
        });
        Ok(())
    }

    /// Appends the index, its length and the hash, which [`Self::open`] requires.
    pub fn write_trailer(&mut self) -> Result<()> {
        let index = postcard::to_vec(&self.index)?;
        self.file.write_all(&index)?;
        self.file.write_all(&(index.len() as u64).to_le_bytes())?;
        self.file.rewind()?;
        let hash = blake3::Hasher::new().update_reader(&self.file)?.finalize();
        Ok(self.file.write_all(hash.as_bytes())?)
    }

    /// Reads the index of a stored bundle. Returns `None` if the file is corrupt or a dependency
    /// has changed.
    pub fn open(file: File) -> Option<Self> {
        let body_bytes = file.metadata().ok()?.len().checked_sub(TRAILER_BYTES)?;
        let mut trailer = [0; TRAILER_BYTES as usize];
        file.read_exact_at(&mut trailer, body_bytes).ok()?;
        let (index_bytes, hash) = trailer.split_first_chunk()?;
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader((&file).take(body_bytes + 8)).ok()?;
        (hasher.finalize() == *hash).then_some(())?;
        let index_bytes = u64::from_le_bytes(*index_bytes);
        let offset = body_bytes.checked_sub(index_bytes)?;
        let mut index = vec![0; index_bytes as usize];
        file.read_exact_at(&mut index, offset).ok()?;
        let index: BundleIndex = postcard::from_bytes(&index).ok()?;
        (index.dependencies.iter().all(FileStamp::is_current)).then_some(Self { file, index })
    }
}
