//! The location of a program's source, and the files that are built with it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The path of a program, and the options that determine how it is read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceSpec {
    /// A file, a directory of sources, or a directory with `build` and `run` scripts.
    pub path: PathBuf,
    /// A language name as for `--lang`. If `None`, the language is detected.
    pub language: Option<String>,
    /// The main file of a program that has several files.
    pub entry_point: Option<String>,
    /// The root of the package that the program is part of, from which it may include or import
    /// files.
    pub package_root: Option<PathBuf>,
    /// If true, the program cannot include other files from its directory, which belong to other
    /// contestants.
    pub disallow_local_includes: bool,
    /// Additional directories to search for a header such as `testlib.h`.
    pub include_directories: Vec<PathBuf>,
    /// The values that replace `{{name}}` in its files, by name.
    pub constants: BTreeMap<String, String>,
}

impl SourceSpec {
    /// Creates a spec for the program at `path`, with default options.
    pub fn from_path(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            ..Self::default()
        }
    }

    /// Creates a spec for the program at `path`, which is part of the package at `root`.
    pub fn in_package(root: &Path, path: impl Into<PathBuf>) -> Self {
        Self {
            package_root: Some(root.into()),
            ..Self::from_path(path)
        }
    }
}

/// Files that are added to a submission before it is compiled. The sources among them are linked
/// with it.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    /// The id of the language that it applies to. If `None`, it applies to every language that has
    /// no specific overlay.
    pub language: Option<String>,
    /// The files to add, and directories whose contents are added.
    pub paths: Vec<PathBuf>,
    /// The values that replace `{{name}}` in those files, by name.
    pub constants: BTreeMap<String, String>,
}
