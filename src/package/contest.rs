//! Reads the problems of a contest from its `data/` directory or its Lemon `.cdf` file, and applies
//! the `[contest]` table of `grader.toml` to them.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

pub use super::archive::{ZipReader, is_archive};
use super::contest_settings::{ContestProblemSettings, IoMode};
use super::directory_listing::{self, find_entry};
use super::format::detect_format;
pub use super::problem_set::{ContestProblem, ProblemSet, SourceNesting};
use super::workspace::Workspace;
use super::{lemon, loader, test_discovery};
use crate::base::diagnostic::{DiagnosticResult, diagnostic};
use crate::base::encoding;
use crate::base::{files, text};
use crate::problem::LimitOverrides;

impl ProblemSet {
    /// Reads the single problem at `problem_path`, for the submissions in `directory`. Also returns
    /// the workspace whose settings were applied: `directory` if it has a `grader.toml`, and
    /// otherwise [`Workspace::find_nearest`].
    pub fn read_homework(directory: &Path, problem_path: &Path) -> Result<(Workspace, Self)> {
        let workspace = Workspace::open_at(directory)?.map_or_else(Workspace::find_nearest, Ok)?;
        let problem = workspace.open_problem(problem_path)?;
        let problem_set = Self {
            title: problem.title.clone(),
            problems: vec![ContestProblem::new(problem, SourceNesting::Either)?],
            warnings: Vec::new(),
        };
        let problem_set = problem_set.apply_settings(&workspace, &[])?;
        Ok((workspace, problem_set))
    }

    /// Reads all problems of the contest in `directory`, and applies the `[contest]` table of
    /// `workspace`. Fails if there is no problem, or if two have the same name in any letter case.
    pub fn read_contest(directory: &Path, workspace: &Workspace) -> Result<Self> {
        Self::read_selected(directory, workspace, &|_| true)
    }

    /// Like [`Self::read_contest`], but if there is no `.cdf` file, it opens only the entries of
    /// `data/` that `is_selected` accepts.
    pub fn read_selected(
        directory: &Path,
        workspace: &Workspace,
        is_selected: &dyn Fn(&Path) -> bool,
    ) -> Result<Self> {
        let mut omitted_names = Vec::new();
        let data_directory = find_contest_subdirectory(directory, "data")?;
        let cdf_files = list_cdf_files(directory);
        let problem_set = match &cdf_files[..] {
            [] => Self::from_data_directory(
                &data_directory,
                workspace,
                is_selected,
                &mut omitted_names,
            )?,
            [cdf_file] => lemon::read_contest(cdf_file, &data_directory, workspace)
                .map_diagnostic(loader::set_default_fault)?,
            [first, second, ..] => bail!(
                diagnostic!(
                    "both {} and {} describe the contest",
                    first.display(),
                    second.display()
                )
                .with_help("move one of them to another directory")
            ),
        };
        ensure!(
            !problem_set.problems.is_empty() || !omitted_names.is_empty(),
            diagnostic!(
                "{} has no problems",
                cdf_files.first().unwrap_or(&data_directory).display()
            )
            .with_help("give each a directory, such as data/chess/ with chess1.in and chess1.ans")
        );
        let mut seen_names = HashSet::new();
        if let Some(duplicate_name) = problem_set
            .iter_names()
            .find(|name| !seen_names.insert(name.to_lowercase()))
        {
            bail!(
                diagnostic!("two problems are called `{duplicate_name}`")
                    .with_help("rename or remove one of them")
            );
        }
        problem_set.apply_settings(workspace, &omitted_names)
    }

    /// Returns the names of the problems, in order.
    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.problems
            .iter()
            .map(|contest_problem| contest_problem.problem.name.as_str())
    }

    /// Opens each selected subdirectory or zip of `data_directory` as a problem, and appends the
    /// names of the unselected entries to `omitted_names`. A problem that has no package format
    /// gets [`IoMode::Files`].
    fn from_data_directory(
        data_directory: &Path,
        workspace: &Workspace,
        is_selected: &dyn Fn(&Path) -> bool,
        omitted_names: &mut Vec<String>,
    ) -> Result<Self> {
        let (mut problems, mut warnings) = (Vec::new(), Vec::new());
        for path in directory_listing::list_entries(data_directory) {
            let (display_path, is_zip) = (
                path.display(),
                path.is_file() && files::get_extension(&path) == "zip",
            );
            ensure!(
                path.is_dir() || !test_discovery::is_test_file(&path),
                diagnostic!("{display_path} is not in a problem directory")
                    .with_help("move each problem's tests into data/PROBLEM/")
            );
            ensure!(
                path.exists(),
                diagnostic!("{display_path} is a broken link")
                    .with_help("restore its target, or remove it")
            );
            let path_without_extension = if is_zip {
                path.with_extension("")
            } else {
                path.clone()
            };
            if is_zip && path_without_extension.is_dir() {
                warnings.push(diagnostic!(
                    "{display_path} is skipped: a directory has the same name"
                ));
            } else if !is_zip && path.is_file() && is_archive(&path) {
                warnings.push(diagnostic!(
                    "{display_path} is skipped: it is not a zip; unpack it if it is a problem"
                ));
            } else if !is_selected(&path) {
                omitted_names.push(encoding::decode_file_name(&path_without_extension));
            } else if is_zip || path.is_dir() {
                let mut problem = workspace.open_problem(&path)?;
                problem.name = encoding::decode_file_name(&path_without_extension);
                if detect_format(&problem.root).is_none() {
                    IoMode::Files.apply_to(&mut problem);
                }
                problems.push(ContestProblem::new(problem, SourceNesting::Either)?);
            }
        }
        Ok(Self {
            title: None,
            problems,
            warnings,
        })
    }

    /// Applies the `[contest]` table. Fails if it configures a problem that is neither in this set
    /// nor in `omitted_names`.
    fn apply_settings(mut self, workspace: &Workspace, omitted_names: &[String]) -> Result<Self> {
        let settings = &workspace.contest_settings;
        let time_factors = parse_factors("time_factors", &settings.time_factors, workspace)?;
        let memory_factors = parse_factors("memory_factors", &settings.memory_factors, workspace)?;
        if let Some(unknown_name) = (settings.problems.keys())
            .find(|key| !omitted_names.contains(key) && !self.iter_names().any(|name| name == *key))
        {
            let help = text::suggest_alternative(unknown_name, self.iter_names());
            let error = diagnostic!(
                "grader.toml has [contest.problems.{unknown_name}], and there is no such \
                 problem"
            );
            bail!(error.with_help(help));
        }
        self.title = settings.title.clone().or(self.title);
        let default_settings = ContestProblemSettings::default();
        for ContestProblem { problem, .. } in &mut self.problems {
            let problem_settings = settings
                .problems
                .get(&problem.name)
                .unwrap_or(&default_settings);
            problem.rules.force_limits(LimitOverrides {
                time: problem_settings.time_limit,
                memory: problem_settings.memory_limit,
                output: problem_settings.output_limit,
            });
            problem.rules.time_factors.extend(time_factors.clone());
            problem.rules.memory_factors.extend(memory_factors.clone());
            if problem.rules.task_type.get_interactor().is_some() {
                continue;
            }
            let io_mode = problem_settings.io.or(settings.io);
            if let Some(io_mode) = io_mode {
                io_mode.apply_to(problem);
            }
            let io = &mut problem.rules.io;
            for (file, configured_name) in [
                (&mut io.input_file, &problem_settings.input_file),
                (&mut io.output_file, &problem_settings.output_file),
            ] {
                *file = configured_name
                    .as_ref()
                    .map(|name| name.0.clone())
                    .or(file.take());
            }
            // As in NOIP (China's provincial olympiad), `ONLINE_JUDGE` is undefined if the contest,
            // rather than a package, requires file I/O.
            let is_plain =
                problem.settings_file.is_none() && detect_format(&problem.root).is_none();
            let requires_files = io.input_file.is_some() && !io.allows_streams;
            if requires_files && (io_mode.is_some() || is_plain) {
                problem.rules.compiler_rules.omits_online_judge = true;
            }
        }
        Ok(self)
    }
}

/// Validates the table `[contest.KEY]`, and returns its factors by language id.
fn parse_factors(
    key: &str,
    factors: &BTreeMap<String, f64>,
    workspace: &Workspace,
) -> Result<Vec<(String, f64)>> {
    let parse_factor = |(name, &factor): (&String, &f64)| {
        ensure!(
            (1.0..=100.0).contains(&factor),
            diagnostic!("`{name}` is {factor}").with_help("give a factor from 1 to 100")
        );
        Ok((workspace.languages.find_by_name(name)?.id, factor))
    };
    let result: Result<_> = factors.iter().map(parse_factor).collect();
    result.with_context(|| format!("grader.toml: [contest.{key}]"))
}

/// Returns the Lemon contest files in `directory`.
pub fn list_cdf_files(directory: &Path) -> Vec<PathBuf> {
    let mut paths = directory_listing::list_entries(directory);
    paths.retain(|path| files::get_extension(path) == "cdf");
    paths
}

/// Returns the subdirectory `name` (`data` or `source`) of a contest, ignoring letter case. Fails
/// if there is none.
pub fn find_contest_subdirectory(directory: &Path, name: &str) -> Result<PathBuf> {
    let path = find_entry(directory, name).filter(|path| path.is_dir());
    Ok(path.ok_or_else(|| {
        let error = diagnostic!("{} has no directory `{name}`", directory.display());
        let help = "a contest has data/PROBLEM/ and source/CONTESTANT/; for a directory of \
                    submissions to one problem, pass -p";
        error.with_help(help)
    })?)
}
