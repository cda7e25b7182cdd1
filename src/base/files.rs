//! Reading files with normalized encoding and line endings, hashing them, and writing them
//! atomically.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::encoding::decode_stream;
use super::staging;
pub use super::staging::create_staged_file;
use super::units::Size;

/// Opens a regular file for reading. Fails for any other type, since opening a named pipe would
/// block.
pub fn open_file(path: &Path) -> Result<File> {
    let describe_failure = || format!("cannot read {}", path.display());
    let file_type = fs::metadata(path)
        .with_context(describe_failure)?
        .file_type();
    ensure!(
        !file_type.is_dir(),
        "{} is a directory, not a file",
        path.display()
    );
    ensure!(
        file_type.is_file(),
        "{} is not a regular file",
        path.display()
    );
    File::open(path).with_context(describe_failure)
}

/// The number of bytes at the start of a file that are searched for a NUL, which marks it as
/// binary.
const PROBE_BYTES: u64 = 64 << 10;

/// Opens a file through [`decode_stream`] and, unless it is binary, converts its line endings to
/// LF.
pub fn open_normalized(path: &Path) -> Result<Box<dyn Read + Send>> {
    let mut reader = decode_stream(open_file(path)?);
    let mut head = Vec::with_capacity(1 << 10);
    let result = reader.by_ref().take(PROBE_BYTES).read_to_end(&mut head);
    result.with_context(|| format!("cannot read {}", path.display()))?;
    let is_binary = head.contains(&0);
    let is_cr_only = has_cr_line_endings(&head);
    // A file shorter than `PROBE_BYTES` is already read, and needs no buffer or further read.
    let (buffer_size, remaining_limit) = match head.len() as u64 {
        PROBE_BYTES => (PROBE_BYTES as usize, u64::MAX),
        _ => (0, 0),
    };
    let contents = io::Cursor::new(head)
        .chain(BufReader::with_capacity(buffer_size, reader).take(remaining_limit));
    Ok(match is_binary {
        true => Box::new(contents),
        false if is_cr_only => Box::new(CrToLfReader(CrlfToLfReader(contents))),
        false => Box::new(CrlfToLfReader(contents)),
    })
}

/// Returns true if `head`, the start of a file, has no LF and at least two CRs. If `head` is the
/// whole file, it must also end in CR.
fn has_cr_line_endings(head: &[u8]) -> bool {
    memchr::memchr(b'\n', head).is_none()
        && memchr::memchr_iter(b'\r', head).nth(1).is_some()
        && (head.ends_with(b"\r") || head.len() as u64 == PROBE_BYTES)
}

/// A reader that replaces each CR with LF.
struct CrToLfReader<R>(R);

impl<R: Read> Read for CrToLfReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.0.read(buffer)?;
        for byte in buffer[..size].iter_mut().filter(|byte| **byte == b'\r') {
            *byte = b'\n';
        }
        Ok(size)
    }
}

/// A reader that removes each CR that precedes an LF.
struct CrlfToLfReader<R>(R);

impl<R: BufRead> Read for CrlfToLfReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let size = self.0.read(buffer)?;
            let Some(first_cr) = memchr::memchr(b'\r', &buffer[..size]) else {
                return Ok(size);
            };
            let next_buffer_byte = self.0.fill_buf()?.first().copied();
            let mut output_length = first_cr;
            for index in first_cr..size {
                let next_byte = buffer[..size].get(index + 1).copied().or(next_buffer_byte);
                buffer[output_length] = buffer[index];
                output_length += usize::from(buffer[index] != b'\r' || next_byte != Some(b'\n'));
            }
            if output_length > 0 {
                return Ok(output_length);
            }
        }
    }
}

/// Reads a whole file through [`open_normalized`]. Fails if it is larger than `max_size`.
pub fn read_normalized(path: &Path, max_size: Size) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let result = open_normalized(path)?
        .take(max_size.0 + 1)
        .read_to_end(&mut bytes);
    result.with_context(|| format!("cannot read {}", path.display()))?;
    if bytes.len() as u64 > max_size.0 {
        bail!("{} is larger than the limit of {max_size}", path.display());
    }
    Ok(bytes)
}

/// Returns the BLAKE3 hash of a file's contents, in hexadecimal.
pub fn hash_file(path: &Path) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    let result = hasher.update_reader(open_file(path)?);
    let hash = result
        .with_context(|| format!("cannot read {}", path.display()))?
        .finalize();
    Ok(hash.to_string())
}

/// Returns the hash of `value` in postcard's encoding, which is stable, so the hash may be stored.
pub fn hash_value(value: &impl Serialize) -> Result<blake3::Hash> {
    Ok(blake3::hash(&postcard::to_vec(value)?))
}

/// Returns the result of [`hash_value`] in hexadecimal.
pub fn hash_value_hex(value: &impl Serialize) -> Result<String> {
    Ok(hash_value(value)?.to_string())
}

/// The common prefix of the names of staged files and transaction journals.
pub const TEMPORARY_PREFIX: &str = ".grader-";

/// Creates or replaces the file at `path` with one rename, following links and retaining its
/// permissions. A device, a pipe or an open descriptor is appended to instead. Also calls
/// [`staging::remove_entries_on_signal`].
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    write_atomically_with(path, |file| Ok(file.write_all(contents)?))
}

/// Like [`write_atomically`], with the contents streamed by `write_contents`.
pub fn write_atomically_with(
    path: &Path,
    write_contents: impl FnOnce(&mut File) -> Result<()>,
) -> Result<()> {
    let write = || -> Result<()> {
        let existing_metadata = fs::metadata(path).ok();
        // These paths resolve to a regular file if the shell redirected the descriptor to one.
        let descriptor_paths = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
        if existing_metadata
            .as_ref()
            .is_some_and(|file| !file.is_file())
            || descriptor_paths.iter().any(|name| path.starts_with(name))
        {
            return write_contents(&mut File::options().append(true).open(path)?);
        }
        let real_path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        staging::remove_entries_on_signal();
        let mut staged_file = create_staged_file(real_path.parent().unwrap_or(&real_path))?;
        if let Some(existing_metadata) = existing_metadata {
            staged_file
                .as_file()
                .set_permissions(existing_metadata.permissions())?;
        }
        write_contents(staged_file.as_file_mut())?;
        staged_file.as_file().sync_data()?;
        staged_file
            .persist(real_path)
            .map_err(|failure| failure.error)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Returns the absolute form of `path`, with links resolved. The empty path means the current
/// directory. Fails if `path` does not exist.
pub fn canonicalize_path(path: &Path) -> Result<PathBuf> {
    let real_path = fs::canonicalize(Path::new(".").join(path));
    real_path.with_context(|| format!("cannot open {}", path.display()))
}

/// Returns the extension of `path` in lower case, or an empty string if it has none.
pub fn get_extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

/// Returns the last component of `path`, with invalid UTF-8 replaced.
pub fn get_file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or(path.as_os_str());
    name.to_string_lossy().into_owned()
}

/// Returns true if `name` is hidden, or is a by-product of an editor, an archiver or a file
/// manager.
pub fn is_ignored_name(name: &str) -> bool {
    name.starts_with('.')
        || name.ends_with('~')
        || ["__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"].contains(&name)
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::{ShortReader, create_seeded_config, generate_read_sizes};

    proptest! {
        #![proptest_config(create_seeded_config())]

        #[test]
        fn only_cr_before_lf_is_removed(
            text in "[a\r\n]{0,40}",
            source_sizes in generate_read_sizes(),
            buffer_size in 1..9_usize,
        ) {
            let source = ShortReader::new(text.as_bytes(), &source_sizes);
            let mut reader = CrlfToLfReader(BufReader::with_capacity(5, source));
            let (mut normalized, mut buffer) = (Vec::new(), vec![0; buffer_size]);
            while let size @ 1.. = reader.read(&mut buffer)? {
                normalized.extend(&buffer[..size]);
            }
            prop_assert_eq!(normalized.as_bstr(), text.replace("\r\n", "\n"));
        }
    }
}
