//! Searching one contestant's directory and zips for the source of each problem.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use walkdir::WalkDir;

use super::source_lookup::{
    self, ContestLayout, SourceStatus, SubmittedFiles, format_display_path,
};
use super::unpacked_sources::UnpackedSources;
use super::zip_listing;
use crate::base::{encoding, files, text};
use crate::package::contest::{ContestProblem, ZipReader, is_archive};
use crate::program::{LanguageRegistry, MAX_SOURCE_SIZE, is_header};

/// The depth to which a contestant's directory is searched for a misplaced source.
const MAX_DEPTH: usize = 4;
/// The maximum number of files in a contestant's directory, and separately in all of their zips.
const MAX_FILE_COUNT: usize = 20_000;

/// A submitted file from which no source is taken, and the reason.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct SkippedFile {
    path: String,
    reason: String,
}

impl SkippedFile {
    /// Records that the file at `path` is skipped for `reason`.
    pub fn new(path: &Path, reason: &str) -> Self {
        Self {
            path: encoding::decode_path(path),
            reason: reason.into(),
        }
    }
}

impl fmt::Display for SkippedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} is skipped: {}",
            text::escape_nonprintable(&self.path),
            self.reason
        )
    }
}

/// Returns true if `path` has the extension `.zip`, in any letter case.
pub fn is_zip(path: &Path) -> bool {
    files::get_extension(path) == "zip"
}

/// The parameters of the search for sources, and the results that accumulate over all contestants.
pub struct SourceSearch<'a> {
    /// The problems to find sources for.
    pub problems: &'a [ContestProblem],
    /// The directory structure of the submissions.
    pub layout: ContestLayout,
    /// The languages whose extensions identify source files.
    pub languages: &'a LanguageRegistry,
    /// The files skipped so far.
    pub skipped_files: Vec<SkippedFile>,
    /// The zips opened so far.
    pub zip_paths: Vec<PathBuf>,
    /// The sources extracted from those zips.
    pub unpacked_sources: UnpackedSources,
}

/// The listing of one directory or zip.
struct FileTree<'a> {
    /// The path of the zip; `None` for a directory.
    zip: Option<PathBuf>,
    submitted_files: SubmittedFiles<'a>,
    /// Maps each path in `submitted_files` to its path on disk or in the zip.
    locations: BTreeMap<PathBuf, PathBuf>,
    /// True if a file qualified as the source for some problem.
    has_candidate: bool,
}

/// The listings of everything that one contestant submitted.
#[derive(Default)]
struct ContestantFiles<'a> {
    /// The contestant's directory, followed by the zips.
    trees: Vec<FileTree<'a>>,
    /// The status of a problem without a source, if an archive could not be searched.
    archive_error: Option<SourceStatus>,
}

impl FileTree<'_> {
    /// Prefixes `message` with the name of the zip, if this is one.
    fn add_context(&self, message: &str) -> String {
        match &self.zip {
            Some(zip) => format!(
                "{}: {message}",
                format_display_path(encoding::decode_file_name(zip).as_ref())
            ),
            None => message.into(),
        }
    }
}

impl<'a> SourceSearch<'a> {
    /// Creates a search that has no results yet.
    pub fn new(
        problems: &'a [ContestProblem],
        layout: ContestLayout,
        languages: &'a LanguageRegistry,
    ) -> Self {
        Self {
            problems,
            layout,
            languages,
            skipped_files: Vec::new(),
            zip_paths: Vec::new(),
            unpacked_sources: UnpackedSources::default(),
        }
    }

    /// Returns one contestant's source status for each problem. Searches `directory`, the zips in
    /// it, and `outer_zips`, which are beside it. Extracts each source that is in a zip, and
    /// records the archives that supply none in `skipped_files`.
    pub fn find_sources(
        &mut self,
        directory: Option<&Path>,
        outer_zips: Vec<PathBuf>,
    ) -> Vec<SourceStatus> {
        let mut locations = match directory.map(list_directory).transpose() {
            Ok(locations) => locations.unwrap_or_default(),
            Err(error) => {
                let reason = text::summarize_error(&error);
                return vec![SourceStatus::Unreadable(reason); self.problems.len()];
            }
        };
        let inner_archives: Vec<_> = locations
            .extract_if(.., |_, path| is_archive(path))
            .collect();
        let mut contestant_files = ContestantFiles::default();
        contestant_files
            .trees
            .push(self.create_tree(None, locations));
        for (relative_path, path) in inner_archives {
            self.add_archive(
                path,
                &relative_path.with_file_name(""),
                &mut contestant_files,
            );
        }
        for path in outer_zips {
            self.add_archive(path, Path::new(""), &mut contestant_files);
        }
        let problems = self.problems.iter();
        let statuses = problems
            .map(|contest_problem| self.find_source(contest_problem, &mut contestant_files))
            .collect();
        for tree in contestant_files
            .trees
            .iter()
            .filter(|tree| !tree.has_candidate)
        {
            let skip = |zip| SkippedFile::new(zip, "no source is taken from it");
            self.skipped_files.extend(tree.zip.as_deref().map(skip));
        }
        statuses
    }

    /// Creates the listing of `locations`, which are in `zip`, or in a directory if that is `None`.
    fn create_tree(
        &self,
        zip: Option<PathBuf>,
        locations: BTreeMap<PathBuf, PathBuf>,
    ) -> FileTree<'a> {
        FileTree {
            zip,
            submitted_files: SubmittedFiles {
                files: locations.keys().cloned().collect(),
                languages: self.languages,
            },
            locations,
            has_candidate: false,
        }
    }

    /// Adds the listing of the archive at `path` to `contestant_files`, or skips the archive.
    /// `parent` is its directory, relative to the contestant's.
    fn add_archive(
        &mut self,
        path: PathBuf,
        parent: &Path,
        contestant_files: &mut ContestantFiles<'a>,
    ) {
        if !is_zip(&path) {
            return self.skip_archive(
                &path,
                "it is not a zip",
                SourceStatus::Misnamed,
                contestant_files,
            );
        }
        if path.is_symlink() || !path.is_file() {
            let reason = "it is not a regular file";
            return self.skip_archive(&path, reason, SourceStatus::Misnamed, contestant_files);
        }
        let file = match files::open_file(&path) {
            Ok(file) => file,
            Err(error) => {
                return self.skip_archive(
                    &path,
                    &text::summarize_error(&error),
                    SourceStatus::Unreadable,
                    contestant_files,
                );
            }
        };
        self.zip_paths.push(path.clone());
        let listing = zip_listing::list_entries(file, parent, self.problems, self.languages);
        let listing = listing.and_then(|locations| {
            let previous_counts = contestant_files
                .trees
                .iter()
                .skip(1)
                .map(|tree| tree.locations.len());
            ensure!(
                previous_counts.sum::<usize>() + locations.len() <= MAX_FILE_COUNT,
                "it exceeds the limit of {MAX_FILE_COUNT} files"
            );
            Ok(locations)
        });
        match listing {
            Ok(mut locations) => {
                for (_, entry) in locations.extract_if(.., |_, entry| is_archive(entry)) {
                    let reason = "it is an archive inside a zip";
                    self.skip_archive(
                        &path.join(entry),
                        reason,
                        SourceStatus::Misnamed,
                        contestant_files,
                    );
                }
                contestant_files
                    .trees
                    .push(self.create_tree(Some(path), locations));
            }
            Err(error) => self.skip_archive(
                &path,
                &text::summarize_error(&error),
                SourceStatus::Misnamed,
                contestant_files,
            ),
        }
    }

    /// Records the archive at `path` as skipped, and sets `archive_error` with `create_status`. The
    /// first error is retained, except that `Unreadable` replaces an earlier one.
    fn skip_archive(
        &mut self,
        path: &Path,
        reason: &str,
        create_status: fn(String) -> SourceStatus,
        contestant_files: &mut ContestantFiles,
    ) {
        self.skipped_files.push(SkippedFile::new(path, reason));
        let name = format_display_path(encoding::decode_file_name(path).as_ref());
        let status = create_status(format!("{name} is skipped: {reason}"));
        if contestant_files.archive_error.is_none() || matches!(status, SourceStatus::Unreadable(_))
        {
            contestant_files.archive_error = Some(status);
        }
    }

    /// Returns the status of the contestant's source for `contest_problem`, and extracts the source
    /// if it is in a zip. Sets `has_candidate` on each searched tree that has a qualifying file.
    fn find_source(
        &mut self,
        contest_problem: &ContestProblem,
        contestant_files: &mut ContestantFiles,
    ) -> SourceStatus {
        let mut candidates = Vec::new();
        for (index, tree) in contestant_files.trees.iter_mut().enumerate() {
            let paths = tree
                .submitted_files
                .find_candidates(contest_problem, self.layout);
            tree.has_candidate |= !paths.is_empty();
            candidates.extend(paths.into_iter().map(|path| (index, path.to_owned())));
            // A source in the directory takes precedence over the zips.
            if tree.zip.is_none() && !candidates.is_empty() {
                break;
            }
        }
        let trees = &contestant_files.trees;
        let describe = |(index, path): &(usize, PathBuf)| {
            trees[*index].add_context(&format_display_path(path))
        };
        match &candidates[..] {
            [(index, path)] => self.extract_source(&trees[*index], path),
            [first, second, ..] => SourceStatus::Misnamed(format!(
                "two candidate sources: {} and {}",
                describe(first),
                describe(second)
            )),
            [] => {
                let find_naming_error = |tree: &FileTree| {
                    Some(
                        tree.add_context(
                            &tree
                                .submitted_files
                                .describe_naming_error(contest_problem, self.problems)?,
                        ),
                    )
                };
                match (
                    &contestant_files.archive_error,
                    trees.iter().find_map(find_naming_error),
                ) {
                    (Some(status @ SourceStatus::Unreadable(_)), _) | (Some(status), None) => {
                        status.clone()
                    }
                    (_, Some(naming_error)) => SourceStatus::Misnamed(naming_error),
                    (None, None) => SourceStatus::Absent,
                }
            }
        }
    }

    /// Returns the status of the source at `path` in `tree`, and extracts it if it is in a zip.
    fn extract_source(&mut self, tree: &FileTree, path: &Path) -> SourceStatus {
        let (location, name) = (
            &tree.locations[path],
            tree.add_context(&format_display_path(path)),
        );
        let Some(zip) = &tree.zip else {
            return source_lookup::create_source_status(location, &name, self.languages);
        };
        let mut unpack = || -> Result<SourceStatus> {
            let mut reader = ZipReader::new(files::open_file(zip)?)?;
            Ok(match reader.read_file(location, MAX_SOURCE_SIZE) {
                Ok(contents) => {
                    let copy_path = self
                        .unpacked_sources
                        .add_source(zip.join(location), &contents)?;
                    unpack_headers(&mut reader, tree, location, &copy_path)?;
                    source_lookup::create_source_status(&copy_path, &name, self.languages)
                }
                Err(error) => {
                    SourceStatus::Misnamed(format!("{name}: {}", text::summarize_error(&error)))
                }
            })
        };
        unpack().unwrap_or_else(|error| SourceStatus::Unreadable(text::summarize_error(&error)))
    }
}

/// Extracts the headers in and under the directory of the zip entry `source`, beside `copy_path`.
/// Stops without an error at a corrupt header, or at the limit on their count or total size.
fn unpack_headers(
    reader: &mut ZipReader,
    tree: &FileTree,
    source: &Path,
    copy_path: &Path,
) -> Result<()> {
    const MAX_HEADER_COUNT: usize = 1000;
    let (directory, mut remaining_size) = (source.with_file_name(""), MAX_SOURCE_SIZE);
    let headers = (tree.locations.values()).filter(|entry| is_header(&files::get_file_name(entry)));
    let headers = headers.filter_map(|entry| Some((entry, entry.strip_prefix(&directory).ok()?)));
    for (entry, name) in headers.take(MAX_HEADER_COUNT) {
        // If a header is corrupt or exceeds the limit, the compiler reports it as missing when it
        // is needed.
        let Ok(contents) = reader.read_file(entry, remaining_size) else {
            break;
        };
        remaining_size.0 -= contents.len() as u64;
        let path = copy_path.with_file_name(name);
        let write_result =
            fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, contents));
        // Only a full disk is an error. Other failures come from invalid names in the zip.
        if let Err(error) = write_result
            && error.kind() == ErrorKind::StorageFull
        {
            return Err(error.into());
        }
    }
    Ok(())
}

/// Returns the path of each file under `directory`, by its decoded relative path. Omits ignored
/// names and anything deeper than [`MAX_DEPTH`]. Fails above [`MAX_FILE_COUNT`] entries.
fn list_directory(directory: &Path) -> Result<BTreeMap<PathBuf, PathBuf>> {
    let walk = WalkDir::new(directory).min_depth(1).max_depth(MAX_DEPTH);
    let walk = walk.sort_by_file_name().into_iter();
    let walk =
        walk.filter_entry(|entry| !files::is_ignored_name(&files::get_file_name(entry.path())));
    let mut locations = BTreeMap::new();
    for (index, entry) in walk.enumerate() {
        ensure!(
            index < MAX_FILE_COUNT,
            "the directory has more than {MAX_FILE_COUNT} files; remove those that are not sources"
        );
        let entry = match entry {
            // A valid source is never inside a directory at this depth.
            Err(error) if error.depth() > 1 => continue,
            entry => entry
                .with_context(|| format!("cannot list {}", encoding::decode_path(directory)))?,
        };
        if !entry.file_type().is_dir() {
            let relative_path = encoding::decode_path(entry.path().strip_prefix(directory)?);
            locations.insert(relative_path.into(), entry.into_path());
        }
    }
    Ok(locations)
}
