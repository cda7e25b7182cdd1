//! Listing the contestants in a submissions directory, and the sources that each one submitted.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::source_lookup::{self, ContestLayout, SourceStatus};
use super::source_search::{SkippedFile, SourceSearch, is_zip};
use crate::base::diagnostic::diagnostic;
use crate::base::{encoding, files, text};
use crate::package;
use crate::package::contest::ContestProblem;
use crate::program::LanguageRegistry;

/// The extensions of reports and office documents, which cannot be submissions.
const REPORT_EXTENSIONS: &[&str] = &[
    "csv", "tsv", "html", "htm", "json", "xml", "md", "pdf", "xls", "xlsx", "ods", "doc", "docx",
    "odt",
];

/// A contestant and the status of their submissions.
pub struct Contestant {
    /// The decoded name, escaped for display. It is unique in the contest.
    pub name: String,
    /// The name with non-UTF-8 bytes escaped instead of decoded. Results from older versions of the
    /// grader are stored under it.
    pub escaped_name: String,
    /// The status of the contestant's source, by problem index.
    pub source_statuses: Vec<SourceStatus>,
}

impl Contestant {
    /// Creates a contestant who is named after the last component of `path`.
    fn new(path: &Path, source_statuses: Vec<SourceStatus>) -> Self {
        Self {
            name: get_display_name(path),
            escaped_name: text::escape_nonprintable(
                path.file_name().unwrap_or_default().as_encoded_bytes(),
            ),
            source_statuses,
        }
    }
}

/// Returns the contestants in `directory`, sorted by name, and the number of skipped files that are
/// reports or documents. Skipped files, zips and extracted sources are recorded in `search`. Fails
/// if there are no contestants, or if two have the same name.
pub fn read_contestants(
    directory: &Path,
    search: &mut SourceSearch,
) -> Result<(Vec<Contestant>, usize)> {
    let entries = list_entries(directory, search.problems)?;
    let (directories, files): (Vec<_>, Vec<_>) = entries.iter().partition(|path| path.is_dir());
    let (zips, files): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| is_zip(path));
    // `NAME/` and `NAME.zip` belong to the same contestant.
    let mut zips_by_owner = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
    zips_by_owner.extend(
        directories
            .into_iter()
            .map(|path| (path.clone(), Vec::new())),
    );
    for zip in zips {
        (zips_by_owner.entry(zip.with_extension("")).or_default()).push(zip.clone());
    }
    let (mut top_level_submissions, mut unrecognised_files) = (Vec::new(), Vec::new());
    match search.layout {
        ContestLayout::Noip => unrecognised_files = files,
        ContestLayout::OneProblem => {
            top_level_submissions =
                find_top_level_submissions(&files, search.languages, &mut unrecognised_files)
        }
    }
    let is_report = |path: &Path| REPORT_EXTENSIONS.contains(&files::get_extension(path).as_str());
    let report_count = unrecognised_files
        .iter()
        .filter(|path| is_report(path))
        .count();
    for path in unrecognised_files {
        let reason = match search.layout {
            _ if package::contest::is_archive(path) => "it is not a zip",
            ContestLayout::Noip => "it is in no contestant's directory",
            ContestLayout::OneProblem => "it is not a source in a known language",
        };
        search.skipped_files.push(SkippedFile::new(path, reason));
    }

    let mut stem_counts = HashMap::<_, usize>::new();
    let stems = top_level_submissions
        .iter()
        .map(|(path, _)| strip_extensions(path));
    for stem in stems.chain(zips_by_owner.keys().cloned()) {
        *stem_counts.entry(stem).or_default() += 1;
    }
    let mut contestants = Vec::new();
    for (owner, zips) in zips_by_owner {
        // A directory that is not among the entries is a problem, or has an ignored name.
        let directory =
            (entries.binary_search(&owner).is_ok() && owner.is_dir()).then_some(&*owner);
        contestants.push(Contestant::new(
            &owner,
            search.find_sources(directory, zips),
        ));
    }
    for (path, status) in top_level_submissions {
        let stem = strip_extensions(path);
        let path = if stem_counts[&stem] == 1 { &stem } else { path };
        contestants.push(Contestant::new(path, vec![status]));
    }
    let help = match search.layout {
        ContestLayout::Noip => {
            "give each contestant a directory or a zip, as in source/alice/chess/chess.cpp"
        }
        ContestLayout::OneProblem => {
            "add a source, such as alice.cpp, a directory or a zip for each contestant"
        }
    };
    let skipped_lines: String =
        (search.skipped_files.iter().map(|file| format!("\n{file}"))).collect();
    ensure!(
        !contestants.is_empty(),
        diagnostic!("{} has no contestants{skipped_lines}", directory.display()).with_help(help)
    );
    sort_by_unique_name(&mut contestants)?;
    Ok((contestants, report_count))
}

/// Sorts `contestants` by name. Those whose decoded names are equal get their escaped names
/// instead. Fails if two names are still equal.
fn sort_by_unique_name(contestants: &mut [Contestant]) -> Result<()> {
    contestants.sort_by(|a, b| a.name.cmp(&b.name));
    for duplicates in
        (contestants.chunk_by_mut(|a, b| a.name == b.name)).filter(|group| group.len() > 1)
    {
        for contestant in duplicates {
            contestant.name.clone_from(&contestant.escaped_name);
        }
    }
    contestants.sort_by(|a, b| a.name.cmp(&b.name));
    for [previous, next] in contestants.array_windows() {
        ensure!(
            previous.name != next.name,
            diagnostic!("two contestants are called {}", next.name).with_help("rename one of them")
        );
    }
    Ok(())
}

/// Returns the last component of `path`, decoded and escaped.
fn get_display_name(path: &Path) -> String {
    text::escape_nonprintable(encoding::decode_file_name(path))
}

/// Returns `path` without its extension, or without both extensions of a name such as `a.cpp.txt`.
fn strip_extensions(path: &Path) -> PathBuf {
    let stem = path.with_extension("");
    match files::get_extension(path) == "txt" {
        true => stem.with_extension(""),
        false => stem,
    }
}

/// Returns the sorted entries of `directory`, except ignored names, settings files and the
/// problems.
fn list_entries(directory: &Path, contest_problems: &[ContestProblem]) -> Result<Vec<PathBuf>> {
    let problems = contest_problems
        .iter()
        .map(|contest_problem| &contest_problem.problem);
    let problem_paths = problems.map(|problem| {
        problem
            .archive
            .as_ref()
            .map_or(&problem.root, |zip| &zip.path)
    });
    let problem_paths: Vec<_> = problem_paths.flat_map(fs::canonicalize).collect();
    let real_directory = files::canonicalize_path(directory)?;
    let mut paths = Vec::new();
    for entry in
        fs::read_dir(directory).with_context(|| format!("cannot list {}", directory.display()))?
    {
        let entry = entry?;
        let (name, real_path) = (
            files::get_file_name(&entry.path()),
            real_directory.join(entry.file_name()),
        );
        let is_problem = problem_paths
            .iter()
            .any(|problem_path| problem_path.starts_with(&real_path));
        if !(is_problem
            || files::is_ignored_name(&name)
            || package::RESERVED_FILE_NAMES.contains(&&*name))
        {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// Returns each of `files` that is a contestant's whole submission, with its status: a source, an
/// executable, or a misnamed source such as `a.cpp.txt`. Appends the others to
/// `unrecognised_files`.
fn find_top_level_submissions<'a>(
    files: &[&'a PathBuf],
    languages: &LanguageRegistry,
    unrecognised_files: &mut Vec<&'a PathBuf>,
) -> Vec<(&'a PathBuf, SourceStatus)> {
    let is_source = |path: &Path| source_lookup::find_language_id(path, languages).is_some();
    let sources = files.iter().filter(|path| is_source(path));
    let source_stems: HashSet<_> = sources.map(|path| path.with_extension("")).collect();
    let mut submissions = Vec::new();
    for &path in files {
        // On some file systems every file is executable, so the extension is checked too.
        let is_executable = || {
            let has_execute_bit = path
                .metadata()
                .is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0);
            has_execute_bit
                && ["", "sh"].contains(&files::get_extension(path).as_str())
                && !source_stems.contains(path)
        };
        if is_source(path) || is_executable() {
            submissions.push((
                path,
                source_lookup::create_top_level_source(path, languages),
            ));
        } else if is_source(&path.with_extension("")) && files::get_extension(path) == "txt" {
            submissions.push((
                path,
                SourceStatus::Misnamed(format!(
                    "{} {}",
                    get_display_name(path),
                    source_lookup::EXTRA_EXTENSION_MESSAGE
                )),
            ));
        } else {
            unrecognised_files.push(path);
        }
    }
    submissions
}
