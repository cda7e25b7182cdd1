//! Listing a contestant's zip, with the paths that its files would have in a contestant's
//! directory.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::source_lookup::find_language_id;
use crate::base::files;
use crate::package::contest::{ContestProblem, SourceNesting, ZipReader};
use crate::program::LanguageRegistry;

/// `NAME_MAX` on Linux.
const MAX_FILE_NAME_BYTES: usize = 255;

/// Lists the zip `file`. Maps each entry's path, with the prefix from [`find_wrapper_directory`]
/// removed, to its path in the zip. Omits ignored names, and fails if a file name is invalid on
/// Linux.
///
/// `parent` is the zip's directory, relative to the contestant's: `chess/chess.zip` may contain
/// `chess.cpp`.
pub fn list_entries(
    file: File,
    parent: &Path,
    contest_problems: &[ContestProblem],
    languages: &LanguageRegistry,
) -> Result<BTreeMap<PathBuf, PathBuf>> {
    let zip = ZipReader::new(file)?;
    let is_ignored = |name: &OsStr| files::is_ignored_name(&name.to_string_lossy());
    let mut entries = Vec::new();
    for path in zip.list_files().filter(|path| !path.iter().any(is_ignored)) {
        let name = files::get_file_name(path);
        ensure!(
            name.len() <= MAX_FILE_NAME_BYTES && !name.contains('\0'),
            "a file name contains a NUL byte, or has more than {MAX_FILE_NAME_BYTES} bytes"
        );
        entries.push((parent.join(path), path.to_owned()));
    }
    let paths = entries.iter().map(|(path, _)| path.as_path());
    let sources: Vec<_> = paths
        .filter(|path| find_language_id(path, languages).is_some())
        .collect();
    let wrapper = find_wrapper_directory(&sources, contest_problems).to_owned();
    let (inner_entries, outer_entries): (Vec<_>, Vec<_>) = entries
        .into_iter()
        .partition(|(path, _)| path.starts_with(&wrapper));
    let unwrapped_entries = inner_entries
        .into_iter()
        .map(|(path, entry)| (path.iter().skip(wrapper.iter().count()).collect(), entry));
    Ok(outer_entries.into_iter().chain(unwrapped_entries).collect())
}

/// Returns the deepest directory that contains all `sources` and is not a problem's source
/// directory.
fn find_wrapper_directory<'a>(
    sources: &[&'a Path],
    contest_problems: &[ContestProblem],
) -> &'a Path {
    let is_problem_directory = |directory: &Path| {
        let name = directory.file_name().unwrap_or_default();
        let is_named = |contest_problem: &ContestProblem| {
            contest_problem.nesting != SourceNesting::Flat
                && name.eq_ignore_ascii_case(&contest_problem.problem.name)
        };
        contest_problems.iter().any(is_named)
            && sources.iter().any(|path| path.parent() == Some(directory))
    };
    let ancestors = sources
        .iter()
        .take(1)
        .flat_map(|path| path.ancestors().skip(1));
    let mut common_ancestors =
        ancestors.filter(|directory| sources.iter().all(|path| path.starts_with(directory)));
    let wrapper = common_ancestors.find(|directory| !is_problem_directory(directory));
    wrapper.unwrap_or(Path::new(""))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::Problem;

    #[test]
    fn wrapper_excludes_the_directory_of_a_nested_problem() {
        for (sources, nesting, expected) in [
            ("day1/ann/add/add.c", SourceNesting::Nested, "day1/ann"),
            ("day1/ann/add/add.c", SourceNesting::Flat, "day1/ann/add"),
            ("add/add/add.c", SourceNesting::Nested, "add"),
            ("ann/add/add.c ann/mul/mul.c", SourceNesting::Flat, "ann"),
            ("a/add.c b/add.c", SourceNesting::Flat, ""),
            ("", SourceNesting::Nested, ""),
        ] {
            let contest_problem = ContestProblem {
                problem: Problem {
                    name: "add".into(),
                    ..Problem::default()
                },
                test_indices: Vec::new(),
                nesting,
                ignores_file_name_case: false,
            };
            let paths: Vec<_> = sources.split_whitespace().map(Path::new).collect();
            assert_eq!(
                find_wrapper_directory(&paths, &[contest_problem]),
                Path::new(expected),
                "{sources}"
            );
        }
    }
}
