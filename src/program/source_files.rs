//! [`FileSet`], a program's files in memory, and the functions that read them from disk.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::base::diagnostic::{Diagnostic, FaultKind, diagnostic};
use crate::base::units::Size;
use crate::base::{encoding, files, text};

/// The extensions of statements, images and archives, which programs rarely read.
pub const DOCUMENT_EXTENSIONS: &[&str] = &[
    "md", "tex", "pdf", "html", "png", "jpg", "jpeg", "svg", "zip",
];

/// The maximum size of one source file. All files of a program may total twice as much.
pub const MAX_SOURCE_SIZE: Size = Size::from_mib(16);

/// The maximum number of files in a program, and of entries under a listed directory.
const MAX_FILE_COUNT: usize = 1000;

/// A set of files in memory.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct FileSet {
    /// The contents of each file, by relative path.
    pub texts: BTreeMap<String, Vec<u8>>,
}

impl FileSet {
    /// Iterates over the relative paths, in sorted order.
    pub fn iter_names(&self) -> impl Iterator<Item = &String> {
        self.texts.keys()
    }

    /// Returns the contents of the file called `name`, or an empty slice if there is none.
    pub fn get_text(&self, name: &str) -> &[u8] {
        self.texts.get(name).map_or(&[], Vec::as_slice)
    }

    /// Adds or replaces a file. Fails if the set then has too many files or bytes.
    pub fn insert(&mut self, name: &Path, text: Vec<u8>) -> Result<()> {
        self.texts.insert(name.to_string_lossy().into(), text);
        let total_bytes: usize = self.texts.values().map(Vec::len).sum();
        ensure!(
            self.texts.len() <= MAX_FILE_COUNT && total_bytes as u64 <= 2 * MAX_SOURCE_SIZE.0,
            diagnostic!(
                "the program has more than {MAX_FILE_COUNT} files, or more than {} in total",
                Size(2 * MAX_SOURCE_SIZE.0)
            )
            .with_fault(FaultKind::Submission)
        );
        Ok(())
    }

    /// Replaces each relative path with the result of `get_new_name`.
    pub fn rename_all(&mut self, get_new_name: impl Fn(&Path) -> PathBuf) {
        let texts = std::mem::take(&mut self.texts).into_iter();
        let texts =
            texts.map(|(name, text)| (get_new_name(name.as_ref()).to_string_lossy().into(), text));
        self.texts = texts.collect();
    }

    /// Replaces each `{{name}}` that `constants` defines. Fails if a file grows past
    /// [`MAX_SOURCE_SIZE`].
    pub fn substitute_constants(&mut self, constants: &BTreeMap<String, String>) -> Result<()> {
        for (name, text) in self.texts.iter_mut().filter(|_| !constants.is_empty()) {
            let max_size = MAX_SOURCE_SIZE.max(Size(text.len() as u64));
            *text = text::substitute_constants(text, constants, max_size.0).ok_or_else(|| {
                diagnostic!("with its constants, {name} is larger than the limit of {max_size}")
                    .with_fault(FaultKind::Submission)
            })?;
        }
        Ok(())
    }
}

/// Reads a source file, without a byte-order mark and with Unix line endings. Fails with
/// [`FaultKind::Submission`] if it exceeds [`MAX_SOURCE_SIZE`].
pub fn read_source(path: &Path) -> Result<Vec<u8>> {
    let (mut text, display_path) = (Vec::new(), path.display());
    let mut reader = files::open_normalized(path)?.take(MAX_SOURCE_SIZE.0 + 1);
    (reader.read_to_end(&mut text)).with_context(|| format!("cannot read {display_path}"))?;
    ensure!(
        text.len() as u64 <= MAX_SOURCE_SIZE.0,
        diagnostic!("{display_path} is larger than the limit of {MAX_SOURCE_SIZE}")
            .with_fault(FaultKind::Submission)
    );
    Ok(text)
}

/// Returns a compile error if the file at `path` is in UTF-16, which no judge's compiler reads.
pub fn find_encoding_error(path: &Path) -> Result<Option<String>> {
    let mut head = Vec::new();
    files::open_file(path)?
        .take(encoding::MAX_BOM_BYTES as u64)
        .read_to_end(&mut head)?;
    Ok(encoding::find_utf16_encoding(&head).map(|encoding| {
        let name = text::escape_nonprintable(files::get_file_name(path));
        format!(
            "{name}: error: the source is encoded in {encoding}, which compilers do not read; \
             save it as UTF-8"
        )
    }))
}

/// Returns the relative name and the path of each file under the directory `path`, following links
/// and skipping ignored names. If `path` is not a directory, returns its file name and itself.
/// Fails on a link loop or more than [`MAX_FILE_COUNT`] entries.
pub fn list_files(path: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    walk_files(path, None)
}

/// Like [`list_files`], for a program: too many files or a link loop is the submission's fault.
pub fn list_source_files(path: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    walk_files(path, Some(FaultKind::Submission))
}

/// Implements [`list_files`]. `fault` is the fault kind of every error other than an I/O error.
fn walk_files(path: &Path, fault: Option<FaultKind>) -> Result<Vec<(PathBuf, PathBuf)>> {
    let create_error = |message| Diagnostic {
        message,
        fault,
        ..Diagnostic::default()
    };
    if !path.is_dir() {
        return Ok(vec![(files::get_file_name(path).into(), path.into())]);
    }
    let walk = WalkDir::new(path).follow_links(true).min_depth(1);
    let walk = walk.sort_by_file_name().into_iter();
    let walk =
        walk.filter_entry(|entry| !files::is_ignored_name(&entry.file_name().to_string_lossy()));
    let mut file_paths = Vec::new();
    for (entry_index, entry) in walk.enumerate() {
        let entry = match entry {
            Err(error) if error.loop_ancestor().is_some() => bail!(create_error(error.to_string())),
            entry => entry?,
        };
        ensure!(
            entry_index < MAX_FILE_COUNT,
            create_error(format!(
                "{} is a directory of more than {MAX_FILE_COUNT} files",
                path.display()
            ))
        );
        if entry.file_type().is_file() {
            file_paths.push((entry.path().strip_prefix(path)?.into(), entry.into_path()));
        }
    }
    Ok(file_paths)
}
