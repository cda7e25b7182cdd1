//! The naming rules for a contestant's source, and the messages for a file that breaks them.

use std::path::{Path, PathBuf};

use crate::base::{encoding, files, text};
use crate::package::contest::{ContestProblem, SourceNesting};
use crate::problem::SourceSpec;
use crate::program::LanguageRegistry;

/// The text that follows the file name in the message for a file such as `chess.cpp.txt`.
pub const EXTRA_EXTENSION_MESSAGE: &str = "has an extra extension, which Windows hides";

/// The message for one kind of naming error, and the predicate that detects it.
type NamingRule<'a> = (&'static str, &'a dyn Fn(&Path) -> bool);

/// The directory structure of a contest's submissions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ContestLayout {
    /// A directory or zip for each contestant under `source/`, with files named after the problems.
    Noip,
    /// A file, directory or zip for each contestant, with any file names. There is only one
    /// problem.
    OneProblem,
}

/// The result of searching for one contestant's source for one problem.
#[derive(Clone)]
pub enum SourceStatus {
    /// The source was found.
    Found(SourceSpec),
    /// The contestant submitted nothing for the problem.
    Absent,
    /// The submission breaks the naming or packaging rules, for the given reason. It scores zero.
    Misnamed(String),
    /// The submission could not be read, for the given reason. It is left unjudged.
    Unreadable(String),
}

impl SourceStatus {
    /// Returns the source, if one was found.
    pub fn get_source_spec(&self) -> Option<&SourceSpec> {
        match self {
            Self::Found(source_spec) => Some(source_spec),
            _ => None,
        }
    }
}

/// The files in one contestant's directory or zip.
pub struct SubmittedFiles<'a> {
    /// The decoded relative paths, sorted.
    pub files: Vec<PathBuf>,
    /// The languages whose extensions identify source files.
    pub languages: &'a LanguageRegistry,
}

/// Returns the id of the language that the extension of `path` belongs to, in any letter case.
pub fn find_language_id<'a>(path: &Path, languages: &'a LanguageRegistry) -> Option<&'a String> {
    let language = languages.find_by_extension(path.extension()?.to_str()?)?;
    Some(&language.id)
}

/// Like [`create_source_status`], for a file that shares its directory with other contestants'
/// files, and therefore may not include local files.
pub fn create_top_level_source(path: &Path, languages: &LanguageRegistry) -> SourceStatus {
    match create_source_status(
        path,
        &format_display_path(encoding::decode_file_name(path).as_ref()),
        languages,
    ) {
        SourceStatus::Found(source_spec) => SourceStatus::Found(SourceSpec {
            disallow_local_includes: true,
            ..source_spec
        }),
        other => other,
    }
}

/// Returns the status of the source at `path`, which messages call `display_path`. A symbolic link
/// is rejected, since it could point to another contestant's source, or disclose any file through
/// compiler messages.
pub fn create_source_status(
    path: &Path,
    display_path: &str,
    languages: &LanguageRegistry,
) -> SourceStatus {
    if path.is_symlink() {
        return SourceStatus::Misnamed(format!("{display_path} is a link, not a file"));
    }
    SourceStatus::Found(SourceSpec {
        language: find_language_id(path, languages).cloned(),
        ..SourceSpec::from_path(path)
    })
}

/// Escapes `path`, and truncates it to its last 80 columns.
pub fn format_display_path(path: &Path) -> String {
    text::truncate_start(
        &text::escape_nonprintable(path.as_os_str().as_encoded_bytes()),
        80,
    )
}

impl SubmittedFiles<'_> {
    /// Returns the files that qualify as the source for `contest_problem`: those at an expected
    /// path, or else, in the `OneProblem` layout, all sources. A source in a disabled language is
    /// returned only if there is no other.
    pub fn find_candidates(
        &self,
        contest_problem: &ContestProblem,
        layout: ContestLayout,
    ) -> Vec<&Path> {
        let mut candidates =
            self.filter_files(|file| self.is_at_expected_path(file, contest_problem));
        if candidates.is_empty() && layout == ContestLayout::OneProblem {
            candidates = self.filter_files(|file| self.is_source(file));
        }
        let disabled_languages = &contest_problem
            .problem
            .rules
            .compiler_rules
            .disabled_languages;
        let is_enabled = |file: &&Path| {
            find_language_id(file, self.languages)
                .is_some_and(|id| !disabled_languages.contains(id))
        };
        if candidates.iter().any(is_enabled) {
            candidates.retain(is_enabled);
        }
        candidates
    }

    fn filter_files(&self, predicate: impl Fn(&Path) -> bool) -> Vec<&Path> {
        let files = self.files.iter().map(PathBuf::as_path);
        files.filter(|file| predicate(file)).collect()
    }

    /// Returns true if `file` has the extension of a known language, in any letter case.
    fn is_source(&self, file: &Path) -> bool {
        find_language_id(file, self.languages).is_some()
    }

    /// Returns true if `file` is a source whose path follows the naming rules of `contest_problem`.
    fn is_at_expected_path(&self, file: &Path, contest_problem: &ContestProblem) -> bool {
        if contest_problem.ignores_file_name_case {
            let stem = file.file_stem().unwrap_or_default();
            let name = &contest_problem.problem.name;
            return self.is_source(file)
                && stem.eq_ignore_ascii_case(name)
                && list_expected_stems(contest_problem).contains(&file.with_file_name(name));
        }
        let mut extensions = self
            .languages
            .get_all()
            .iter()
            .flat_map(|language| &language.extensions);
        extensions.any(|extension| {
            file.extension()
                .is_some_and(|file_extension| file_extension == extension.as_str())
        }) && list_expected_stems(contest_problem).contains(&file.with_extension(""))
    }

    /// Describes the most likely reason why no file qualifies as the source for `contest_problem`.
    /// Returns `None` if no file appears to be intended for it.
    pub fn describe_naming_error(
        &self,
        contest_problem: &ContestProblem,
        all_problems: &[ContestProblem],
    ) -> Option<String> {
        let to_lowercase = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
        let name = contest_problem.problem.name.to_lowercase();
        let has_problem_name = |file: &Path| {
            let file_name = files::get_file_name(file).to_lowercase();
            file_name
                .strip_prefix(&name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let mentions_problem = |file: &Path, contest_problem: &ContestProblem| {
            let name = contest_problem.problem.name.to_lowercase();
            to_lowercase(&file.with_extension(""))
                .iter()
                .any(|part| *part == *name)
        };
        let has_extra_extension =
            |file: &Path| has_problem_name(file) && self.is_source(&file.with_extension(""));
        let belongs_to_problem = |file: &Path| {
            mentions_problem(file, contest_problem)
                && !all_problems.iter().any(|other| {
                    other.problem.name != contest_problem.problem.name
                        && self.is_at_expected_path(file, other)
                })
        };
        let mentions_no_problem = |file: &Path| {
            !all_problems.iter().any(|contest_problem| {
                mentions_problem(file, contest_problem)
                    || mentions_problem(&file.with_extension(""), contest_problem)
            })
        };
        let is_sample =
            |file: &Path| ["in", "out", "ans"].contains(&files::get_extension(file).as_str());
        let lowercase_stems: Vec<_> = list_expected_stems(contest_problem)
            .iter()
            .map(|stem| to_lowercase(stem))
            .collect();
        let is_source = |file: &Path| self.is_source(file);
        let rules: [NamingRule; 6] = [
            ("has the wrong letter case", &|file| {
                is_source(file) && lowercase_stems.contains(&to_lowercase(&file.with_extension("")))
            }),
            (EXTRA_EXTENSION_MESSAGE, &has_extra_extension),
            ("is in the wrong directory", &|file| {
                is_source(file)
                    && has_problem_name(file)
                    && mentions_problem(files::get_file_name(file).as_ref(), contest_problem)
            }),
            ("is misnamed", &|file| {
                is_source(file) && belongs_to_problem(file)
            }),
            ("is not a source", &|file| {
                has_problem_name(file) && !is_sample(file)
            }),
            ("is named for no problem", &|file| {
                is_source(file) && mentions_no_problem(file)
            }),
        ];
        rules.into_iter().find_map(|(cause, matches_rule)| {
            let file = self.files.iter().find(|file| matches_rule(file))?;
            let expected_path = format_display_path(&self.get_expected_path(file, contest_problem));
            Some(format!(
                "{} {cause}; expected {expected_path}",
                format_display_path(file)
            ))
        })
    }

    /// Returns the path that the misnamed `file` should have had.
    fn get_expected_path(&self, file: &Path, contest_problem: &ContestProblem) -> PathBuf {
        let mut sources = [file.with_extension(""), file.into()].into_iter();
        let source = sources.find(|source| self.is_source(source));
        let expected_stems = list_expected_stems(contest_problem);
        let stem = match file.components().count() {
            1 => expected_stems.last(),
            _ => expected_stems.first(),
        };
        let extension = source.map_or("cpp".into(), |source| files::get_extension(&source));
        format!(
            "{}.{extension}",
            stem.cloned().unwrap_or_default().display()
        )
        .into()
    }
}

/// Returns the allowed paths of a source for `contest_problem`, without an extension: `NAME/NAME`,
/// `NAME`, or both in that order.
fn list_expected_stems(contest_problem: &ContestProblem) -> Vec<PathBuf> {
    let flat_stem = PathBuf::from(&contest_problem.problem.name);
    match contest_problem.nesting {
        SourceNesting::Nested => vec![flat_stem.join(&flat_stem)],
        SourceNesting::Flat => vec![flat_stem],
        SourceNesting::Either => vec![flat_stem.join(&flat_stem), flat_stem],
    }
}
