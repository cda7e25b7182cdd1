//! Fixtures for the unit tests of the package readers.

use std::fs;

use tempfile::TempDir;

/// Creates a temporary directory with an empty file at each of the relative `paths`.
pub fn create_empty_files(paths: &[&str]) -> TempDir {
    let directory = TempDir::new().unwrap();
    for relative_path in paths {
        let path = directory.path().join(relative_path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    directory
}
