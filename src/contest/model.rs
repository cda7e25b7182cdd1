//! [`Contest`]: the problems, contestants and submissions in a contest directory.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::roster::{self, Contestant};
use super::source_lookup::{ContestLayout, SourceStatus};
use super::source_search::{SkippedFile, SourceSearch};
use super::unpacked_sources::UnpackedSources;
use crate::base::diagnostic::Diagnostic;
use crate::base::{encoding, files};
use crate::judge::PreparedProblem;
use crate::package::contest::{ContestProblem, ProblemSet, find_contest_subdirectory};
use crate::problem::{Problem, SourceSpec};
use crate::program::LanguageRegistry;

/// A contest whose submissions have been located, but not yet read or graded.
pub struct Contest {
    /// The configured title, or else the name of the contest's directory.
    pub title: String,
    /// The problems, in column order.
    pub problems: Vec<ContestProblem>,
    /// The contestants, sorted by name.
    pub contestants: Vec<Contestant>,
    /// The warnings from reading the problems, about files and settings that were ignored.
    pub warnings: Vec<Diagnostic>,
    /// The submitted files from which no source was taken, sorted by path.
    pub skipped_files: Vec<SkippedFile>,
    /// The number of `skipped_files` that are reports or documents.
    skipped_report_count: usize,
    /// The paths of the contestants' zips.
    pub zip_paths: Vec<PathBuf>,
    /// The temporary copies of the sources that were submitted in zips.
    unpacked_sources: UnpackedSources,
}

impl Contest {
    /// Finds the contestants in `directory`, and each one's source for each problem of
    /// `problem_set`. Fails if there are no contestants.
    pub fn open(
        directory: &Path,
        layout: ContestLayout,
        problem_set: ProblemSet,
        languages: &LanguageRegistry,
    ) -> Result<Self> {
        let source_directory = match layout {
            ContestLayout::Noip => find_contest_subdirectory(directory, "source")?,
            ContestLayout::OneProblem => directory.into(),
        };
        let mut search = SourceSearch::new(&problem_set.problems, layout, languages);
        let (contestants, skipped_report_count) =
            roster::read_contestants(&source_directory, &mut search)?;
        search.skipped_files.sort();
        Ok(Self {
            title: (problem_set.title).unwrap_or(encoding::decode_file_name(
                &files::canonicalize_path(directory)?,
            )),
            contestants,
            warnings: problem_set.warnings,
            skipped_files: search.skipped_files,
            skipped_report_count,
            zip_paths: search.zip_paths,
            unpacked_sources: search.unpacked_sources,
            problems: problem_set.problems,
        })
    }

    /// Calls `prepare` with each problem and the indices of its tests. Updates the contest's
    /// problems with the resulting test paths and limits, and returns the prepared problems in
    /// order. If `prepare` fails, that problem is left empty.
    pub fn prepare_problems(
        &mut self,
        prepare: impl Fn(Problem, Vec<usize>) -> Result<PreparedProblem>,
    ) -> Result<Vec<PreparedProblem>> {
        let prepared_problems = self.problems.iter_mut().map(|contest_problem| {
            let problem = std::mem::take(&mut contest_problem.problem);
            let prepared_problem = prepare(problem, contest_problem.test_indices.clone())?;
            contest_problem.problem = Problem::clone(&prepared_problem);
            Ok(prepared_problem)
        });
        prepared_problems.collect()
    }

    /// Returns the path by which reports name a source. For a source in a zip, that is the zip's
    /// path followed by the path inside it.
    pub fn get_display_path(&self, source_spec: &SourceSpec) -> String {
        encoding::decode_path(
            self.unpacked_sources
                .get_origin(&source_spec.path)
                .unwrap_or(&source_spec.path),
        )
    }

    /// Returns true if a skipped file is not a report or a document.
    pub fn may_have_skipped_submission(&self) -> bool {
        self.skipped_files.len() > self.skipped_report_count
    }

    /// Returns the [`Problem`] of each contest problem, in column order.
    pub fn list_problems(&self) -> Vec<&Problem> {
        self.problems
            .iter()
            .map(|contest_problem| &contest_problem.problem)
            .collect()
    }

    /// Iterates over the misnamed and unreadable sources, as `[contestant, problem, reason]`.
    pub fn iter_source_errors(&self) -> impl Iterator<Item = [&str; 3]> {
        self.contestants.iter().flat_map(|contestant| {
            let statuses = self.problems.iter().zip(&contestant.source_statuses);
            statuses.filter_map(|(contest_problem, status)| match status {
                SourceStatus::Misnamed(reason) | SourceStatus::Unreadable(reason) => {
                    Some([&*contestant.name, &contest_problem.problem.name, reason])
                }
                SourceStatus::Found(_) | SourceStatus::Absent => None,
            })
        })
    }
}
