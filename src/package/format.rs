//! The table of package formats, and detection of the format of a directory.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::directory_listing::{self, DirectoryListing};
use super::{hydro, icpc, luogu, native, polygon, test_discovery, unsupported};
use crate::problem::Problem;

/// The detector and the reader of one package format.
pub struct PackageFormat {
    /// The name of the module that implements the format.
    pub module_name: &'static str,
    /// Returns true if a directory is the root of such a package. It is called on arbitrary
    /// directories, so it must be fast.
    is_package_root: fn(&DirectoryListing) -> bool,
    /// Populates a problem that has only its name, root and default limits.
    pub read_package: fn(&mut Problem) -> Result<()>,
}

impl PackageFormat {
    /// Returns false for the formats that are detected only to be rejected.
    pub fn is_supported(&self) -> bool {
        self.module_name != "unsupported"
    }
}

/// Expands to a slice with the [`PackageFormat`] of each module.
macro_rules! formats {
    ($($module:ident),* $(,)?) => {
        &[$(PackageFormat {
            module_name: stringify!($module),
            is_package_root: $module::is_package_root,
            read_package: $module::read_package,
        }),*]
    };
}

/// The formats in detection order. A directory that matches none is a plain directory of tests.
const FORMATS: &[PackageFormat] = formats![
    native,      // problem.toml
    icpc,        // problem.yaml and data/
    polygon,     // problem.xml
    hydro,       // testdata/, or config.yaml
    unsupported, // info.toml, task.yaml, data.yml and others
    luogu,       // config.yml or checker.cpp, beside the tests
];

/// Returns the first format whose package root is `directory`, or `None` if there is none.
pub fn detect_format(directory: &Path) -> Option<&'static PackageFormat> {
    let listing = DirectoryListing::new(directory);
    FORMATS
        .iter()
        .find(|format| (format.is_package_root)(&listing))
}

/// Descends from `root` through wrapper directories, which have no format, no test files and
/// exactly one subdirectory. It follows no symlink. Returns the directory at which it stops, and
/// that directory's format.
pub fn find_package_root(root: &Path) -> (PathBuf, Option<&'static PackageFormat>) {
    let mut directory = root.to_owned();
    loop {
        let format = detect_format(&directory);
        if format.is_some()
            || directory_listing::iter_entries(&directory)
                .any(|path| test_discovery::is_test_file(&path))
        {
            return (directory, format);
        }
        let mut subdirectories =
            directory_listing::iter_entries(&directory).filter(|path| path.is_dir());
        match (subdirectories.next(), subdirectories.next()) {
            (Some(subdirectory), None) if !subdirectory.is_symlink() => directory = subdirectory,
            _ => return (directory, None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::package::testing::create_empty_files;

    #[test]
    fn format_is_detected_from_the_directory_layout() {
        let cases: [(&[&str], _); 7] = [
            (&["problem.toml", "problem.xml"], Some("native")),
            (&["problem.yaml", "data/secret/1.in"], Some("icpc")),
            (&["problem.xml"], Some("polygon")),
            (&["problem.yaml", "testdata/1.in"], Some("hydro")),
            (
                &["task.yaml", "checker.cpp", "1.in", "1.out"],
                Some("unsupported"),
            ),
            (&["checker.cpp", "1.in", "1.out"], Some("luogu")),
            // The file is empty, so it has none of the keys that identify a Hydro config.
            (&["config.yaml", "1.in", "1.out"], None),
        ];
        for (paths, expected) in cases {
            let directory = create_empty_files(paths);
            assert_eq!(
                detect_format(directory.path()).map(|format| format.module_name),
                expected,
                "{paths:?}"
            );
        }
    }

    #[test]
    fn package_root_is_found_inside_wrapper_directories() {
        let directory = create_empty_files(&["README", "a/b/problem.xml", "a/b/tests/01"]);
        assert_eq!(
            find_package_root(directory.path()).0,
            directory.path().join("a/b")
        );
    }
}
