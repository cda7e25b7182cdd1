//! Creates the program directory and the writable directories of a sandbox.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::sandbox::work_directory::WorkDirectory;

/// The names of the writable directories: the working directory, then one for each of
/// `TEMPORARY_PATHS`.
pub const WRITABLE_NAMES: [&str; 3] = ["work", "tmp", "shm"];

/// The directories of a sandbox.
pub struct SandboxDirectories {
    /// The path of the directory of installed files, which is read-only for programs.
    pub program_path: PathBuf,
    /// The paths of the writable directories, in the order of `WRITABLE_NAMES`.
    pub writable_paths: [PathBuf; 3],
    /// A handle on `program_path` through which the launcher can write.
    pub program_directory: WorkDirectory,
}

/// Creates a uniquely named directory in `parent_directory` that only its owner can access.
pub fn create_base_directory(parent_directory: &Path) -> Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let base_directory = fs::canonicalize(parent_directory)
        .and_then(|parent_directory| builder.prefix("grader-").tempdir_in(parent_directory))
        .with_context(|| {
            format!(
                "cannot create a directory in {}",
                parent_directory.display()
            )
        })?;
    Ok(base_directory.keep())
}

/// Creates the program directory and the writable directories in `base_directory`.
pub fn create_directories(base_directory: &Path) -> io::Result<SandboxDirectories> {
    let program_path = base_directory.join("program");
    let writable_paths = WRITABLE_NAMES.map(|name| base_directory.join(name));
    fs::create_dir(&program_path)?;
    writable_paths.iter().try_for_each(fs::create_dir)?;
    Ok(SandboxDirectories {
        program_directory: WorkDirectory::from_path(&program_path)?,
        program_path,
        writable_paths,
    })
}
