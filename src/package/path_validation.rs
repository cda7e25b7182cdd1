//! Checks that the paths and symlinks in a package do not lead outside it.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::directory_listing::find_entry;
use crate::base::diagnostic::diagnostic;
use crate::base::{files, text};

const MAX_FILE_COUNT: usize = 2_000_000;

/// Converts backslashes in `raw_path` to slashes and resolves `.` and `..` lexically. Returns
/// `None` if the path is absolute, has a drive letter or leads above its starting directory.
pub fn normalize_relative_path(raw_path: &str) -> Option<PathBuf> {
    let raw_path = raw_path.replace('\\', "/");
    let has_drive = matches!(
        raw_path.as_bytes(),
        [b'A'..=b'Z' | b'a'..=b'z', b':', b'/', ..]
    );
    let mut path = PathBuf::new();
    for component in Path::new(&raw_path).components() {
        match component {
            Component::Normal(name) if !has_drive => path.push(name),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return None,
        }
    }
    Some(path)
}

/// Resolves `raw_path` from a package's settings against `directory`, ignoring letter case. The
/// file need not exist. Fails if the path or a symlink in it leads outside `directory`.
pub fn resolve_path(directory: &Path, raw_path: &str) -> Result<PathBuf> {
    let Some(relative_path) = normalize_relative_path(raw_path) else {
        bail!(
            diagnostic!(
                "the path `{}` leaves the package",
                text::escape_nonprintable(raw_path)
            )
            .with_help("put the file in the package, and give its path relative to the package")
        );
    };
    let path = relative_path
        .iter()
        .fold(directory.to_owned(), |path, name| {
            find_entry(&path, &name.to_string_lossy()).unwrap_or_else(|| path.join(name))
        });
    canonicalize_within(&fs::canonicalize(directory)?, &path)?;
    Ok(path)
}

/// Like [`resolve_path`], but also fails unless the result is an existing file.
pub fn resolve_existing_file(directory: &Path, raw_path: &str) -> Result<PathBuf> {
    let path = resolve_path(directory, raw_path)?;
    ensure!(
        path.is_file(),
        diagnostic!(
            "{} is missing",
            text::escape_nonprintable(path.as_os_str().as_encoded_bytes())
        )
        .with_help("add it, or correct its name")
    );
    Ok(path)
}

/// Returns the canonical form of `path`, or `None` if it cannot be resolved. Fails if it is outside
/// `canonical_root`.
fn canonicalize_within(canonical_root: &Path, path: &Path) -> Result<Option<PathBuf>> {
    let canonical_path = fs::canonicalize(path).ok();
    ensure!(
        canonical_path
            .as_ref()
            .is_none_or(|canonical_path| canonical_path.starts_with(canonical_root)),
        diagnostic!("{} is a link that leaves the package", path.display()).with_help(
            "replace it with a copy (`cp -rL`), or give -p the directory that contains its target"
        )
    );
    Ok(canonical_path)
}

/// Fails if a symlink under `directory` that `should_check` accepts leads outside `root`. Also
/// fails if `directory` is outside `root`, or has more than [`MAX_FILE_COUNT`] entries.
pub fn check_symlinks(
    root: &Path,
    directory: &Path,
    should_check: fn(&Path) -> bool,
) -> Result<()> {
    let root = fs::canonicalize(root).with_context(|| format!("cannot open {}", root.display()))?;
    let mut visited: HashSet<_> = canonicalize_within(&root, directory)?.into_iter().collect();
    let (mut pending, mut entry_count) = (vec![directory.to_owned()], 0);
    while let Some(next_directory) = pending.pop() {
        // No reader enters an ignored directory such as `.git`, except through a symlink.
        let walker = WalkDir::new(next_directory).min_depth(1).into_iter();
        let walker = walker.filter_entry(|entry| {
            !(entry.file_type().is_dir()
                && files::is_ignored_name(&files::get_file_name(entry.path())))
        });
        for entry in walker.flatten() {
            entry_count += 1;
            ensure!(
                entry_count <= MAX_FILE_COUNT,
                diagnostic!(
                    "{} has more than {MAX_FILE_COUNT} files",
                    directory.display()
                )
                .with_help("give -p the problem directory")
            );
            if entry.path_is_symlink()
                && should_check(entry.path())
                && let Some(canonical_path) = canonicalize_within(&root, entry.path())?
                && canonical_path.is_dir()
                && visited.insert(canonical_path)
            {
                pending.push(entry.into_path());
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::package::testing::create_empty_files;

    #[test]
    fn normalization_rejects_paths_that_leave_the_package() {
        for (raw_path, expected) in [
            ("a/./b", Some("a/b")),
            ("a\\b\\..\\c", Some("a/c")),
            ("a/..", Some("")),
            ("..", None),
            ("a/../../a", None),
            ("..\\a", None),
            ("/a", None),
            ("C:\\a", None),
        ] {
            assert_eq!(
                normalize_relative_path(raw_path),
                expected.map(PathBuf::from),
                "{raw_path}"
            );
        }
    }

    #[test]
    fn resolution_ignores_letter_case() {
        let directory = create_empty_files(&["Data/One.IN"]);
        let root = directory.path();
        assert_eq!(
            resolve_existing_file(root, "data\\one.in").unwrap(),
            root.join("Data/One.IN")
        );
        assert_eq!(
            resolve_path(root, "data/two.in").unwrap(),
            root.join("Data/two.in")
        );
        assert!(resolve_existing_file(root, "data/two.in").is_err());
    }

    #[test]
    fn only_symlinks_that_leave_the_package_are_rejected() {
        let directory = create_empty_files(&["package/1.in", "outside.in"]);
        let root = &directory.path().join("package");
        std::os::unix::fs::symlink("1.in", root.join("2.in")).unwrap();
        check_symlinks(root, root, |_| true).unwrap();
        std::os::unix::fs::symlink("../outside.in", root.join("3.in")).unwrap();
        assert!(check_symlinks(root, root, |_| true).is_err());
        assert!(resolve_path(root, "3.in").is_err());
        check_symlinks(root, root, |_| false).unwrap();
    }
}
