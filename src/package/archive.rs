//! Validates zip files, extracts them into the disk cache, and reads single entries from them.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use zip::{CompressionMethod, ZipArchive};

use super::path_validation;
use crate::base::diagnostic::{Diagnostic, diagnostic};
use crate::base::encoding;
use crate::base::units::Size;
use crate::base::{files, parallel, text};
use crate::problem::SourceArchive;
use crate::program::DiskCache;
use crate::sandbox::host;

const MAX_UNPACKED_SIZE: Size = Size::from_mib(4096);
const MAX_ENTRY_COUNT: usize = 200_000;
/// The maximum number of components in the path of an entry.
const MAX_DEPTH: usize = 32;
const MAX_LINK_TARGET_BYTES: u64 = 4096;
const WRITE_BUFFER_BYTES: usize = 256 << 10;

type BufferedZip = ZipArchive<BufReader<File>>;

/// The validated metadata of one entry of a zip.
struct ZipEntry {
    /// The index of the entry in the zip's central directory.
    index: usize,
    /// The normalized path, relative to the root of the zip.
    path: PathBuf,
    kind: ZipEntryKind,
    /// The uncompressed size that the zip declares.
    size_bytes: u64,
    /// The CRC-32 that the zip declares.
    checksum: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum ZipEntryKind {
    Directory,
    File { is_executable: bool },
    Symlink,
}

/// Extracts the zip at `path` into the disk cache, unless it is already there. Returns the cache
/// directory, which remains valid until the [`SourceArchive`] is dropped.
pub fn unpack_zip(path: &Path) -> Result<(PathBuf, SourceArchive)> {
    let entries = list_entries(&mut open_zip(path)?).with_context(|| path.display().to_string())?;
    let cache = DiskCache::new();
    let is_complete =
        |directory: &Path| entries.iter().all(|entry| entry.is_extracted_in(directory));
    let populate = |directory: &Path| extract_entries(path, &entries, directory);
    let (directory, lock) =
        (cache.lock_directory_entry(compute_cache_key(path, &entries)?, is_complete, populate))
            .with_context(|| format!("cannot unpack {}", path.display()))?;
    let archive = SourceArchive {
        path: path.into(),
        _cache_lock: Arc::new((lock, cache)),
    };
    Ok((directory, archive))
}

fn open_zip(path: &Path) -> Result<BufferedZip> {
    ZipArchive::new(BufReader::new(files::open_file(path)?)).map_err(|cause| {
        anyhow!(
            diagnostic!(
                "{} is neither a problem directory nor a readable zip ({cause})",
                path.display()
            )
            .with_help("give -p the directory or the zip that holds the problem")
        )
    })
}

/// Returns true if `path` has the extension of an archive or of a compressed file.
pub fn is_archive(path: &Path) -> bool {
    const EXTENSIONS: &[&str] = &[
        "zip", "zipx", "rar", "7z", "tar", "gz", "tgz", "bz2", "xz", "zst",
    ];
    EXTENSIONS.contains(&files::get_extension(path).as_str())
}

/// An open zip from which single files are read, within the limits that apply to a package.
pub struct ZipReader {
    zip: BufferedZip,
    entries: Vec<ZipEntry>,
}

impl ZipReader {
    /// Reads and validates the list of entries.
    pub fn new(file: File) -> Result<Self> {
        let mut zip = ZipArchive::new(BufReader::new(file))?;
        let entries = list_entries(&mut zip)?;
        Ok(Self { zip, entries })
    }

    /// Returns the path of each entry that is not a directory.
    pub fn list_files(&self) -> impl Iterator<Item = &Path> {
        let entries = self
            .entries
            .iter()
            .filter(|entry| entry.kind != ZipEntryKind::Directory);
        entries.map(|entry| entry.path.as_path())
    }

    /// Returns the contents of the entry at `path`. Fails if it is missing, is not a regular file,
    /// or exceeds `max_size`.
    pub fn read_file(&mut self, path: &Path, max_size: Size) -> Result<Vec<u8>> {
        let mut entries = self.entries.iter();
        let entry =
            entries.find(|entry| entry.path == path && entry.kind != ZipEntryKind::Directory);
        let entry = entry.context("there is no such entry")?;
        ensure!(
            entry.kind != ZipEntryKind::Symlink,
            "it is a link, not a file"
        );
        ensure!(
            entry.size_bytes <= max_size.0,
            "it is larger than the limit of {max_size}"
        );
        let mut contents = Vec::new();
        entry.copy_to(&mut self.zip, &mut contents)?;
        Ok(contents)
    }
}

/// Hashes both the file's metadata and the entries' checksums: checksums can be forged, and
/// timestamps can be too coarse to show a change.
fn compute_cache_key(path: &Path, entries: &[ZipEntry]) -> Result<blake3::Hash> {
    let metadata = fs::metadata(path)?;
    let file_identity = (
        metadata.dev(),
        metadata.ino(),
        metadata.len(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    );
    let mut hasher = blake3::Hasher::new();
    hasher.update(format!("zip {file_identity:?}").as_bytes());
    for entry in entries {
        hasher.update(entry.path.as_os_str().as_encoded_bytes());
        hasher.update(&entry.checksum.to_le_bytes());
    }
    Ok(hasher.finalize())
}

/// Returns the entries of `zip` after validating their count, paths, sizes and compression methods.
/// It omits macOS metadata and decompresses nothing.
fn list_entries(zip: &mut BufferedZip) -> Result<Vec<ZipEntry>> {
    ensure!(
        zip.len() <= MAX_ENTRY_COUNT,
        diagnostic!("it has more than the limit of {MAX_ENTRY_COUNT} entries")
            .with_help("unpack it yourself, if you trust it")
    );
    ensure!(
        !zip.has_duplicate_names(),
        diagnostic!("two of its entries have the same name").with_help("create the zip again")
    );
    let (mut entries, mut total_bytes) = (Vec::new(), 0_u64);
    for index in 0..zip.len() {
        let entry = zip.by_index_data(index)?;
        let name = encoding::decode_name(entry.name_raw());
        let display_name = text::truncate_end(&text::escape_nonprintable(&*name), 200);
        let Some(path) = path_validation::normalize_relative_path(&name) else {
            bail!(
                diagnostic!("the entry `{display_name}` leaves the package")
                    .with_help("zip the problem directory itself")
            );
        };
        if path.is_empty() || path.iter().any(|component| component == "__MACOSX") {
            continue;
        }
        total_bytes = total_bytes.saturating_add(entry.size());
        ensure!(
            total_bytes <= MAX_UNPACKED_SIZE.0 && path.iter().count() <= MAX_DEPTH,
            diagnostic!(
                "it unpacks to more than the limit of {MAX_UNPACKED_SIZE}, or of {MAX_DEPTH} levels"
            )
            .with_help("unpack it yourself, if you trust it")
        );
        let supported_methods = [CompressionMethod::STORE, CompressionMethod::DEFLATE];
        ensure!(
            !entry.encrypted() && supported_methods.contains(&entry.compression()),
            diagnostic!(
                "`{display_name}` is encrypted, or compressed by a method other than deflate"
            )
            .with_help("unpack it yourself, and give -p the directory")
        );
        let kind = match entry.unix_mode().unwrap_or(0) {
            _ if name.ends_with(['/', '\\']) => ZipEntryKind::Directory,
            _ if entry.is_symlink() => ZipEntryKind::Symlink,
            mode => ZipEntryKind::File {
                is_executable: mode & 0o111 != 0,
            },
        };
        entries.push(ZipEntry {
            index,
            path,
            kind,
            size_bytes: entry.size(),
            checksum: entry.crc32(),
        });
    }
    Ok(entries)
}

/// Extracts `entries` from the zip at `path` into `directory`, in parallel.
fn extract_entries(path: &Path, entries: &[ZipEntry], directory: &Path) -> Result<()> {
    // Directories are created first and symlinks last, so that nothing is written through a
    // symlink.
    for entry in entries {
        let relative_directory = match entry.kind {
            ZipEntryKind::Directory => &entry.path,
            _ => entry.path.parent().unwrap_or(Path::new("")),
        };
        fs::create_dir_all(directory.join(relative_directory))?;
    }
    let entries = entries
        .iter()
        .filter(|entry| entry.kind != ZipEntryKind::Directory);
    let (symlinks, files): (Vec<_>, Vec<_>) =
        entries.partition(|entry| entry.kind == ZipEntryKind::Symlink);
    for batch in [files, symlinks] {
        let extract_entry = |zip: &mut Result<BufferedZip>, entry: &&ZipEntry| {
            let zip = zip.as_mut().map_err(|error| Diagnostic::from(&*error))?;
            let display_name =
                || text::escape_nonprintable(entry.path.as_os_str().as_encoded_bytes());
            entry.extract_to(zip, directory).with_context(display_name)
        };
        let results = parallel::map_in_parallel(
            &batch,
            host::count_physical_cores().min(8),
            || open_zip(path),
            extract_entry,
        );
        results.into_iter().collect::<Result<()>>()?;
    }
    Ok(())
}

impl ZipEntry {
    /// Returns true if the entry exists in `directory` and, if it is a file, has the declared size.
    fn is_extracted_in(&self, directory: &Path) -> bool {
        fs::symlink_metadata(directory.join(&self.path))
            .is_ok_and(|metadata| !metadata.is_file() || metadata.len() == self.size_bytes)
    }

    /// Creates this file or symlink in `directory`. Fails if a symlink's target is outside the zip.
    fn extract_to(&self, zip: &mut BufferedZip, directory: &Path) -> Result<()> {
        let path = directory.join(&self.path);
        let ZipEntryKind::File { is_executable } = self.kind else {
            let mut target = Vec::new();
            (zip.by_index(self.index)?.take(MAX_LINK_TARGET_BYTES)).read_to_end(&mut target)?;
            let target = encoding::decode_name(&target).into_owned();
            let resolved_target = self.path.with_file_name("").join(&target);
            ensure!(
                path_validation::normalize_relative_path(&resolved_target.to_string_lossy())
                    .is_some(),
                diagnostic!("it is a link that leaves the package")
                    .with_help("replace the link with a copy of its target")
            );
            return Ok(symlink(target, path)?);
        };
        let mut options = File::options();
        let options = options.write(true).create_new(true);
        let file = options.mode(if is_executable { 0o700 } else { 0o600 });
        let mut file = BufWriter::with_capacity(WRITE_BUFFER_BYTES, file.open(path)?);
        self.copy_to(zip, &mut file)?;
        Ok(file.flush()?)
    }

    /// Decompresses the entry into `destination`, verifying its size and checksum.
    fn copy_to(&self, zip: &mut BufferedZip, destination: &mut impl Write) -> Result<()> {
        // Reading one extra byte detects an understated size, and reaches the end of the entry,
        // where the checksum is verified.
        let mut contents = zip.by_index(self.index)?.take(self.size_bytes + 1);
        let size_bytes = io::copy(&mut contents, destination)?;
        ensure!(
            size_bytes == self.size_bytes,
            diagnostic!("its size differs from the size that the zip declares")
                .with_help("the zip is damaged; download or create it again")
        );
        Ok(())
    }
}
