//! Finds `NAME.in` files and pairs them with their `NAME.ans` or `NAME.out` answers.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use walkdir::WalkDir;

use super::directory_listing::DirectoryListing;
use crate::base::diagnostic::diagnostic;
use crate::base::files;
use crate::problem::InvalidInput;
use crate::sandbox::host;

/// The conventional names of a tests directory, in order of preference.
const TESTS_DIRECTORY_NAMES: &[&str] = &["tests", "test", "testdata", "data"];
const TEST_EXTENSIONS: [&str; 3] = ["in", "ans", "out"];
const MAX_DEPTH: usize = 16;
const MAX_FILE_COUNT: usize = 2_000_000;

/// The files of one test. At least one of the two is present.
pub struct TestFilePair {
    /// The path relative to the tests directory, without extension.
    pub name: String,
    /// The `.in` file.
    pub input: Option<PathBuf>,
    /// The `.ans` file, or else the `.out` file.
    pub answer: Option<PathBuf>,
}

/// Returns true if `path` has the extension of an input or an answer.
pub fn is_test_file(path: &Path) -> bool {
    TEST_EXTENSIONS.contains(&files::get_extension(path).as_str())
}

/// Returns true if `directory` directly contains an input and its answer.
pub fn contains_tests(directory: &Path) -> bool {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let (mut inputs, mut answers) = (HashSet::new(), HashSet::new());
    for path in entries.map(|entry| entry.path()) {
        match files::get_extension(&path).as_str() {
            "in" => inputs.insert(path.with_extension("")),
            "ans" | "out" => answers.insert(path.with_extension("")),
            _ => continue,
        };
    }
    !inputs.is_disjoint(&answers)
}

/// Returns the result of [`find_tests_subdirectory`], or else `root` itself.
pub fn find_tests_directory(root: &Path) -> PathBuf {
    find_tests_subdirectory(&DirectoryListing::new(root)).unwrap_or_else(|| root.into())
}

/// Returns the subdirectory of `root` that has a conventional name such as `tests`, unless `root`
/// directly contains tests.
pub fn find_tests_subdirectory(root: &DirectoryListing) -> Option<PathBuf> {
    let mut candidates = TESTS_DIRECTORY_NAMES
        .iter()
        .filter_map(|name| root.find_entry(name));
    let subdirectory = candidates.find(|subdirectory| subdirectory.is_dir())?;
    (!contains_tests(&root.directory)).then_some(subdirectory)
}

/// Returns a pair for each name under `directory` that has an input or an answer, in natural order.
/// Fails on duplicate files of one test, an unreadable directory, or a broken link that may be a
/// test.
pub fn find_pairs(directory: &Path) -> Result<Vec<TestFilePair>> {
    // Each array is indexed like `TEST_EXTENSIONS`.
    let mut files_by_name = HashMap::<String, [Option<PathBuf>; 3]>::new();
    let walker = WalkDir::new(directory)
        .min_depth(1)
        .follow_links(true)
        .into_iter();
    let walker =
        walker.filter_entry(|entry| !files::is_ignored_name(&entry.file_name().to_string_lossy()));
    for (entry_index, entry) in walker.enumerate() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                check_walk_error(&error, directory)?;
                continue;
            }
        };
        ensure!(
            entry_index < MAX_FILE_COUNT && entry.depth() <= MAX_DEPTH,
            diagnostic!(
                "{} has more than {MAX_FILE_COUNT} files or {MAX_DEPTH} levels",
                directory.display()
            )
            .with_help("give -p the tests directory")
        );
        let path = entry.path();
        let extension = files::get_extension(path);
        let extension_index = TEST_EXTENSIONS
            .iter()
            .position(|candidate| *candidate == extension);
        let Some(extension_index) = extension_index.filter(|_| !entry.file_type().is_dir()) else {
            continue;
        };
        let name = path.strip_prefix(directory)?.with_extension("");
        let paths_by_extension = files_by_name
            .entry(name.to_string_lossy().into_owned())
            .or_default();
        if let Some(duplicate) = paths_by_extension[extension_index].replace(path.into()) {
            let (duplicate, path) = (duplicate.display(), path.display());
            bail!(
                diagnostic!("{duplicate} and {path} are duplicate files of one test")
                    .with_help("remove one of them")
            );
        }
    }
    let uses_ans = files_by_name.values().any(|[_, ans, _]| ans.is_some());
    let pairs = files_by_name
        .into_iter()
        .filter_map(|(name, [input, ans, out])| {
            // An `.out` file without an input is not an answer if the suite uses `.ans` (it is a
            // program's output) or if it is an executable such as `a.out`.
            let answer = ans
                .or(out.filter(|out| input.is_some() || !(uses_ans || is_executable_binary(out))));
            (input.is_some() || answer.is_some()).then_some(TestFilePair {
                name,
                input,
                answer,
            })
        });
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_unstable_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
    Ok(pairs)
}

/// Fails if the entry that caused `error` could be a test file or a directory of tests.
fn check_walk_error(error: &walkdir::Error, directory: &Path) -> Result<()> {
    let path = error.path().unwrap_or(directory);
    // The only other error is a symlink to an ancestor, whose entries are listed anyway.
    let Some(cause) = error.io_error() else {
        return Ok(());
    };
    if error.depth() > 0 && files::is_ignored_name(&files::get_file_name(path)) {
        return Ok(());
    }
    if !path.is_symlink() || path.exists() {
        bail!("cannot list {}: {cause}", path.display());
    }
    // A broken symlink without an extension may have pointed to a directory of tests.
    let extension = files::get_extension(path);
    ensure!(
        !extension.is_empty() && !TEST_EXTENSIONS.contains(&extension.as_str()),
        diagnostic!("{} is a broken link", path.display())
            .with_help("restore its target, or remove it")
    );
    Ok(())
}

/// Returns true if the file at `path` starts with the header of an executable for any platform.
fn is_executable_binary(path: &Path) -> bool {
    let mut header = Vec::new();
    let is_readable =
        files::open_file(path).is_ok_and(|file| file.take(64).read_to_end(&mut header).is_ok());
    is_readable
        && (host::has_elf_magic(&header)
            || host::describe_unsupported_executable(&header).is_some())
}

/// Returns the `.in` files in `directory` as inputs that the validator must reject.
pub fn list_invalid_inputs(directory: &Path) -> impl Iterator<Item = InvalidInput> + use<> {
    let inputs = super::directory_listing::list_entries(directory).into_iter();
    inputs
        .filter(|file| files::get_extension(file) == "in")
        .map(|file| InvalidInput {
            name: files::get_file_name(&file),
            file,
            text: None,
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::package::testing::create_empty_files;

    /// Returns `NAME:INPUT_EXTENSION:ANSWER_EXTENSION` for each pair among `paths`.
    fn describe_pairs(paths: &[&str]) -> Vec<String> {
        let directory = create_empty_files(paths);
        let describe_pair = |pair: TestFilePair| {
            let [input, answer] = [pair.input, pair.answer]
                .map(|path| files::get_extension(&path.unwrap_or_default()));
            format!("{}:{input}:{answer}", pair.name)
        };
        find_pairs(directory.path())
            .unwrap()
            .into_iter()
            .map(describe_pair)
            .collect()
    }

    #[test]
    fn pairs_are_sorted_naturally_prefer_ans_and_omit_other_files() {
        let paths = [
            "10.in",
            "10.OUT",
            "2.in",
            "2.ans",
            "2.out",
            "large/1.in",
            ".hidden.in",
            "notes.txt",
        ];
        assert_eq!(
            describe_pairs(&paths),
            ["2:in:ans", "10:in:out", "large/1:in:"]
        );
    }

    #[test]
    fn out_file_without_input_is_an_answer_only_if_there_is_no_ans_file() {
        assert_eq!(
            describe_pairs(&["1.in", "1.out", "2.out"]),
            ["1:in:out", "2::out"]
        );
        assert_eq!(describe_pairs(&["1.in", "1.ans", "2.out"]), ["1:in:ans"]);
    }

    #[test]
    fn extensions_that_differ_only_in_case_are_duplicates() {
        let directory = create_empty_files(&["1.in", "1.IN"]);
        let error = find_pairs(directory.path()).err().unwrap();
        assert!(error.to_string().contains("duplicate files"), "{error}");
    }

    #[test]
    fn tests_subdirectory_is_used_unless_the_root_has_a_complete_test() {
        for (paths, expected) in [
            (["1.in", "2.ans", "Data/1.in"], "Data"),
            (["1.in", "1.ans", "data/1.in"], ""),
            (["data/1.in", "tests/1.in", "a"], "tests"),
        ] {
            let directory = create_empty_files(&paths);
            assert_eq!(
                find_tests_directory(directory.path()),
                directory.path().join(expected),
                "{paths:?}"
            );
        }
    }
}
