//! [`BuildInputs`]: the files and values from which a program is built.
//!
//! These types are hashed into fingerprints with postcard, so adding or reordering a field
//! invalidates stored contest results.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::source_files::FileSet;
use super::template::PlaceholderValues;

/// The file name in the sandbox of a compiled program, or of the copy of an executable.
pub const BINARY_NAME: &str = "main";

/// All files and placeholder values that a program is built from and runs with.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct BuildInputs {
    /// The files in the compiler's work directory.
    pub files: FileSet,
    /// The names in `files` that could shadow the standard library, and so are provided only if the
    /// program does not compile without them.
    pub optional_names: BTreeSet<String>,
    /// The names that the language's commands refer to.
    pub names: SandboxFileNames,
    /// The placeholder values that depend on the source, such as `{main_class}`.
    pub values: PlaceholderValues,
    /// The files that are needed only at run time.
    pub runtime: RuntimeFiles,
    /// The compile error, if the source is rejected without running the compiler.
    pub compile_error: Option<String>,
}

/// The names of a program's source files in the sandbox.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SandboxFileNames {
    /// The entry point: the file to compile or interpret.
    pub main: String,
    /// The other sources that are passed to the compiler with `main`.
    pub linked: Vec<String>,
    /// The name of the copy of the submitted file; `None` if a directory was submitted.
    pub primary: Option<String>,
}

/// The data files and modules that a problem program can read at run time.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RuntimeFiles {
    /// The files, by path relative to the problem's root.
    pub files: FileSet,
    /// The directory, relative to the problem's root, in which the compiler's output is installed.
    pub build_directory: String,
    /// Maps each file or link to create in the work directory before a run to the file or directory
    /// that it mirrors, relative to the problem's root.
    pub work_entries: BTreeMap<String, String>,
}
