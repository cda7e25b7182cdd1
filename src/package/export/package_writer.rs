//! Collecting the files of an exported package, and writing them atomically as a directory or zip.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::base::diagnostic::diagnostic;
use crate::base::files;
use crate::base::staging::StagedDirectory;

/// The files of an exported package. Nothing is written until [`Self::write_to`] is called.
///
/// Adding a file fails if its name is in use, is absolute, or has a `..` component.
#[derive(Default)]
pub struct PackageWriter {
    /// The contents of each file, by relative path in the package.
    files: BTreeMap<String, FileContent>,
    /// Messages for the user about what was omitted and what has to be configured manually.
    pub notes: Vec<String>,
}

/// The source of an exported file's contents.
enum FileContent {
    Bytes(Vec<u8>),
    /// The text of an executable file.
    Script(String),
    /// A file on disk, which is read when the package is written.
    NormalizedFile(PathBuf),
}

impl FileContent {
    fn open(&self) -> Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::Bytes(bytes) => Box::new(bytes.as_slice()),
            Self::Script(text) => Box::new(text.as_bytes()),
            Self::NormalizedFile(path) => files::open_normalized(path)?,
        })
    }

    /// Returns the Unix permissions of the file.
    fn get_mode(&self) -> u32 {
        match self {
            Self::Script(_) => 0o755,
            _ => 0o644,
        }
    }
}

impl PackageWriter {
    /// Adds a file that contains `bytes`.
    pub fn add_file(&mut self, name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Result<()> {
        self.insert_file(name.into(), FileContent::Bytes(bytes.into()))
    }

    /// Adds an executable file that contains `text`.
    pub fn add_script(&mut self, name: impl Into<String>, text: impl Into<String>) -> Result<()> {
        self.insert_file(name.into(), FileContent::Script(text.into()))
    }

    /// Adds a file that contains `value` as YAML.
    pub fn add_yaml(&mut self, name: impl Into<String>, value: &impl Serialize) -> Result<()> {
        self.add_file(name, serde_saphyr::to_string(value)?)
    }

    /// Adds a copy of the file at `source_path`, with LF line ends and no byte-order mark. The file
    /// is not read until [`Self::write_to`].
    pub fn copy_file(&mut self, name: impl Into<String>, source_path: &Path) -> Result<()> {
        self.insert_file(name.into(), FileContent::NormalizedFile(source_path.into()))
    }

    /// Appends `note` to [`Self::notes`].
    pub fn add_note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    fn insert_file(&mut self, name: String, content: FileContent) -> Result<()> {
        let mut components = Path::new(&name).components();
        ensure!(
            components.all(|component| matches!(component, Component::Normal(_))),
            diagnostic!("`{name}` would be outside the export").with_help("rename it")
        );
        ensure!(
            !self.files.contains_key(&name),
            diagnostic!("two files would be exported as {name}").with_help("rename one of them")
        );
        self.files.insert(name, content);
        Ok(())
    }

    /// Writes the package to `path`: as a zip if its extension is `zip`, and otherwise as a
    /// directory. Creates missing parent directories. Fails if `path` exists, unless an empty
    /// directory is replaced by a directory.
    pub fn write_to(&self, path: &Path) -> Result<()> {
        let write = || {
            let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let parent_directory = path.parent().unwrap_or(&path);
            fs::create_dir_all(parent_directory)?;
            match files::get_extension(&path) == "zip" {
                true => self.write_zip(parent_directory, &path),
                false => self.write_directory(parent_directory, &path),
            }
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Writes a temporary zip in `parent_directory`, and renames it to `path`.
    fn write_zip(&self, parent_directory: &Path, path: &Path) -> Result<()> {
        let staged_file = files::create_staged_file(parent_directory)?;
        let mut zip = ZipWriter::new(BufWriter::new(staged_file.as_file()));
        for (name, content) in &self.files {
            let options = SimpleFileOptions::default().unix_permissions(content.get_mode());
            zip.start_file(name, options)?;
            io::copy(&mut content.open()?, &mut zip)?;
        }
        let buffered_writer = zip.finish()?.into_inner();
        buffered_writer
            .map_err(|error| error.into_error())?
            .sync_data()?;
        (staged_file.persist_noclobber(path)).map_err(|failure| failure.error)?;
        Ok(())
    }

    /// Writes a temporary directory in `parent_directory`, and renames it to `path`.
    fn write_directory(&self, parent_directory: &Path, path: &Path) -> Result<()> {
        let staged_directory = StagedDirectory::create_in(parent_directory, 0o777)?;
        for (name, content) in &self.files {
            let path = staged_directory.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            let mut options = File::options();
            let options = options
                .write(true)
                .create_new(true)
                .mode(content.get_mode());
            io::copy(&mut content.open()?, &mut options.open(path)?)?;
        }
        // `rename` replaces an empty directory, and fails if anything else is at `path`.
        fs::rename(staged_directory.path(), path)?;
        Ok(())
    }
}

/// Fails if `path` exists and is not an empty directory.
pub fn require_unused_path(path: &Path) -> Result<()> {
    let is_empty = fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
    ensure!(
        is_empty || fs::symlink_metadata(path).is_err(),
        diagnostic!("{} already exists", path.display())
            .with_help("remove it, or give -o another path")
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn duplicate_names_and_names_outside_the_package_are_rejected() {
        let mut writer = PackageWriter::default();
        writer.add_file("data/1.in", "").unwrap();
        for (name, expected) in [
            ("data/1.in", "two files"),
            ("data/../../a", "outside"),
            ("/a", "outside"),
        ] {
            let error = writer.add_file(name, "").unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn failed_write_leaves_no_files() {
        let directory = tempfile::tempdir().unwrap();
        let mut writer = PackageWriter::default();
        writer.add_file("a", "1").unwrap();
        writer
            .copy_file("b", &directory.path().join("missing"))
            .unwrap();
        for name in ["package", "package.zip"] {
            assert!(writer.write_to(&directory.path().join(name)).is_err());
            assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
        }
    }
}
