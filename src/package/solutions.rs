//! Finds a package's solutions, which are in directories named after their expected verdicts.

use std::path::{Path, PathBuf};

use super::directory_listing::list_entries;
use crate::base::files;
use crate::problem::{Solution, SourceSpec};

/// The extensions of headers, documents and build artifacts, which may be stored beside programs.
const NON_PROGRAM_EXTENSIONS: &[&str] = &[
    "h", "hpp", "md", "txt", "yaml", "yml", "pyc", "class", "o", "out",
];

/// Returns the files and subdirectories of `directory` that may be programs, in natural order.
pub fn list_programs(directory: &Path) -> Vec<PathBuf> {
    let mut paths = list_entries(directory);
    paths.retain(|path| !NON_PROGRAM_EXTENSIONS.contains(&files::get_extension(path).as_str()));
    paths
}

/// Returns a solution without expectations for each program in `directory` or in one of its direct
/// subdirectories. `root` is the root of the package.
pub fn find_solutions(root: &Path, directory: &Path) -> Vec<Solution> {
    let paths = list_programs(directory).into_iter();
    let paths = paths.flat_map(|path| {
        if path.is_dir() {
            list_programs(&path)
        } else {
            vec![path]
        }
    });
    let solutions = paths.map(|path| Solution {
        name: path
            .strip_prefix(directory)
            .unwrap_or(&path)
            .display()
            .to_string(),
        source_spec: SourceSpec::in_package(root, path),
        bounds_time_limit: true,
        lower_bound_scopes: None,
        expectations: Vec::new(),
    });
    solutions.collect()
}

/// Returns the lowercase name of the subdirectory that contains `solution`, or "" if there is none.
pub fn get_directory_name(solution: &Solution) -> String {
    let (directory, _) = solution.name.split_once('/').unwrap_or_default();
    directory.to_lowercase()
}
