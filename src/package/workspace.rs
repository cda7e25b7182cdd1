//! The workspace: a directory with an optional `grader.toml`, and the lookup of problems in it.

use std::num::NonZeroUsize;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::contest_settings::ContestSettings;
use super::directory_listing::{self, DirectoryListing};
use super::format::{detect_format, find_package_root};
use super::{embedded, loader, native, test_discovery};
use crate::base::diagnostic::diagnostic;
use crate::base::settings::SettingsFile;
use crate::base::units::{Size, Time};
use crate::base::{files, text, transaction};
use crate::builtin;
use crate::problem::{DEFAULT_POINTS, Group, JudgingRules, LimitOverrides, Limits, Problem, Test};
use crate::program::{LanguageRegistry, LanguageSettings};

const SETTINGS_FILE: &str = "grader.toml";
const DEFAULT_PROBLEMS_DIRECTORY: &str = "problems";

/// The contents of `grader.toml`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceSettings {
    /// The name or path of the problem to use when `-p` is not given.
    default_problem: Option<PathBuf>,
    /// The directory that contains the workspace's problems. Default: `problems`.
    problems: Option<PathBuf>,
    /// The CPU time limit for each test, unless the problem sets one.
    time_limit: Option<Time>,
    /// The memory limit for each test, unless the problem sets one.
    memory_limit: Option<Size>,
    /// The output limit for each test, unless the problem sets one.
    output_limit: Option<Size>,
    /// The number of programs that run in parallel.
    jobs: Option<NonZeroUsize>,
    /// The directories in which a problem's programs find headers such as `testlib.h`.
    #[serde(default)]
    include: Vec<PathBuf>,
    /// New languages and changes to the built-in ones, by language id.
    #[serde(default)]
    languages: IndexMap<String, LanguageSettings>,
    /// The rules for `grader contest`.
    #[serde(default)]
    contest: ContestSettings,
}

/// The settings from `grader.toml`, with defaults applied and paths resolved.
pub struct Workspace {
    /// The directory of `grader.toml`. It is the empty path for the current directory.
    root: PathBuf,
    problems_directory: PathBuf,
    default_problem: Option<PathBuf>,
    /// The limits for problems that set none.
    pub(super) default_limits: Limits,
    /// The `[contest]` table.
    pub(super) contest_settings: ContestSettings,
    /// The configured number of programs that run in parallel.
    pub jobs: Option<NonZeroUsize>,
    /// The directories in which problem programs find headers such as `testlib.h`.
    pub include_directories: Vec<PathBuf>,
    /// The built-in languages, with the `[languages]` table applied.
    pub languages: LanguageRegistry,
}

/// Returns the current directory (as the empty path) and its ancestors. The paths are relative, so
/// that messages stay short.
fn iter_current_ancestors() -> impl Iterator<Item = PathBuf> {
    let depth = std::env::current_dir().map_or(1, |current_directory| {
        current_directory.components().count()
    });
    (0..depth).map(|level_count| std::iter::repeat_n("..", level_count).collect())
}

/// Returns `.` for the empty path, which can be joined but not opened.
fn replace_empty_with_dot(directory: PathBuf) -> PathBuf {
    if directory.is_empty() {
        ".".into()
    } else {
        directory
    }
}

/// Returns true if the current directory has a tests directory that is not part of `ancestor`'s.
fn has_separate_tests(ancestor: &Path) -> bool {
    let find_tests_directory = |root: &Path| {
        test_discovery::find_tests_subdirectory(&DirectoryListing::new(root))
            .and_then(|path| files::canonicalize_path(&path).ok())
    };
    find_tests_directory(Path::new(".")).is_some_and(|tests_directory| {
        test_discovery::contains_tests(&tests_directory)
            && !find_tests_directory(ancestor).is_some_and(|path| tests_directory.starts_with(path))
    })
}

impl Workspace {
    /// Opens the nearest ancestor of the current directory that has a `grader.toml`, or else the
    /// current directory with default settings.
    pub fn find_nearest() -> Result<Self> {
        Self::from_root(
            iter_current_ancestors().find(|directory| directory.join(SETTINGS_FILE).exists()),
        )
    }

    /// Opens `directory` as a workspace. Returns `None` if it has no `grader.toml`.
    pub fn open_at(directory: &Path) -> Result<Option<Self>> {
        let has_settings = directory.join(SETTINGS_FILE).exists();
        has_settings
            .then(|| Self::from_root(Some(directory.into())))
            .transpose()
    }

    /// Like [`Self::find_nearest`], but the search starts at `directory`.
    pub fn find_nearest_from(directory: &Path) -> Result<Self> {
        let canonical_path = files::canonicalize_path(directory)?;
        let root = canonical_path
            .ancestors()
            .find(|directory| directory.join(SETTINGS_FILE).exists());
        Self::from_root(root.map(PathBuf::from))
    }

    /// Reads the `grader.toml` in `root`, or uses the default settings if `root` is `None`.
    fn from_root(root: Option<PathBuf>) -> Result<Self> {
        let path = root.clone().unwrap_or_default().join(SETTINGS_FILE);
        match root {
            Some(_) => tracing::debug!(settings_file = %path.display(), "found workspace"),
            None => tracing::debug!("found no {SETTINGS_FILE}; using the default settings"),
        }
        let settings: WorkspaceSettings = match root {
            Some(_) => SettingsFile::read(&path)?.parse()?,
            None => WorkspaceSettings::default(),
        };
        let root = root.unwrap_or_default();
        let languages = LanguageRegistry::new(settings.languages, &root);
        let languages = languages.with_context(|| path.display().to_string())?;
        Ok(Self {
            problems_directory: root.join(
                settings
                    .problems
                    .unwrap_or(DEFAULT_PROBLEMS_DIRECTORY.into()),
            ),
            include_directories: settings
                .include
                .iter()
                .map(|directory| root.join(directory))
                .collect(),
            root,
            default_problem: settings.default_problem,
            default_limits: Limits::default().with_overrides(LimitOverrides {
                time: settings.time_limit,
                memory: settings.memory_limit,
                output: settings.output_limit,
            }),
            jobs: settings.jobs,
            contest_settings: settings.contest,
            languages,
        })
    }

    /// Returns the subdirectories and zips in the problems directory, in natural order.
    pub fn list_problems(&self) -> Vec<PathBuf> {
        let mut paths = directory_listing::list_entries(&self.problems_directory);
        paths.retain(|path| path.is_dir() || files::get_extension(path) == "zip");
        paths
    }

    /// Returns the path of each problem in `names`. If `names` is empty, returns the problem that
    /// contains the current directory, or else all problems, or else the default problem.
    pub fn resolve_problems(&self, names: &[PathBuf]) -> Result<Vec<PathBuf>> {
        if !names.is_empty() {
            return names
                .iter()
                .map(|name| self.resolve_problem(name))
                .collect();
        }
        let (enclosing_problem, all_problems) =
            (self.find_enclosing_problem(), self.list_problems());
        match enclosing_problem.is_none() && !all_problems.is_empty() {
            true => Ok(all_problems),
            false => Ok(vec![self.require_default_problem()?]),
        }
    }

    /// Loads the problem at `path`. For a directory, it takes a read lock that prevents `regen`
    /// from changing the tests until this process exits or calls [`transaction::release_locks`].
    pub fn open_problem(&self, path: &Path) -> Result<Problem> {
        if path.is_dir() {
            transaction::lock_for_reading(&Self::find_suite_directory(path)?)?;
        }
        loader::load_problem(path, self.default_limits)
    }

    /// Returns the directory that readers and writers of the suite at `path` lock (see
    /// [`transaction`]). It is the same whether `path` is a problem, a directory that wraps it, or
    /// its tests directory.
    pub fn find_suite_directory(path: &Path) -> Result<PathBuf> {
        let canonical_path = files::canonicalize_path(path)?;
        let enclosing_problem = canonical_path.ancestors().find(|directory| {
            canonical_path.starts_with(directory.join(native::TESTS_DIRECTORY))
                && native::find_problem_settings(directory).is_some()
        });
        Ok(match (find_package_root(path), enclosing_problem) {
            ((root, Some(_)), _) => root,
            (_, Some(root)) => root.into(),
            _ => test_discovery::find_tests_directory(path),
        })
    }

    /// Opens the problem that `name_or_path` (the value of `-p`) identifies, or the default problem
    /// if it is `None`. It takes the read lock of [`Self::open_problem`].
    pub fn load_problem(&self, name_or_path: Option<&Path>) -> Result<Problem> {
        let path = match name_or_path {
            Some(name_or_path) => self.resolve_problem(name_or_path)?,
            None => self.require_default_problem()?,
        };
        self.open_problem(&path)
    }

    /// Returns a problem with the workspace's limits and one test without files, which command-line
    /// flags then complete.
    pub fn make_empty_problem(&self) -> Problem {
        let (name, points) = ("this problem".into(), DEFAULT_POINTS);
        Problem {
            name,
            rules: JudgingRules {
                limits: self.default_limits,
                ..JudgingRules::default()
            },
            groups: vec![Group::default()],
            tests: vec![Test {
                points,
                ..Test::default()
            }],
            ..Problem::default()
        }
    }

    /// Returns the path at which to create the problem `name`. In a workspace, a name with a single
    /// component is placed in the problems directory.
    pub fn get_new_problem_path(&self, name: &Path) -> PathBuf {
        let is_workspace =
            self.problems_directory.is_dir() || self.root.join(SETTINGS_FILE).exists();
        match name.components().collect::<Vec<_>>()[..] {
            [Component::Normal(name)] if is_workspace => self.problems_directory.join(name),
            _ => name.into(),
        }
    }

    /// Returns the directory, zip or built-in problem that `name_or_path` (the value of `-p`)
    /// identifies.
    pub fn resolve_problem(&self, name_or_path: &Path) -> Result<PathBuf> {
        self.resolve_problem_from(name_or_path, Path::new(""))
    }

    /// Resolves `name_or_path` as the first that applies: a package or zip relative to
    /// `base_directory`, a problem in the workspace, any other existing path, a built-in problem.
    fn resolve_problem_from(&self, name_or_path: &Path, base_directory: &Path) -> Result<PathBuf> {
        let problems = self.list_problems();
        let mut candidates = problems.iter();
        let matches_name = |name: &Path| {
            name_or_path
                .as_os_str()
                .eq_ignore_ascii_case(files::get_file_name(name))
        };
        let workspace_match = candidates.find(|candidate| {
            matches_name(candidate)
                || candidate.is_file() && matches_name(&candidate.with_extension(""))
        });
        let path = base_directory.join(name_or_path);
        if let Some(workspace_match) = workspace_match.filter(|_| {
            !(path.is_file() && files::get_extension(&path) == "zip")
                && detect_format(&path).is_none()
        }) {
            return Ok(workspace_match.clone());
        }
        if path.exists() {
            return Ok(path);
        }
        if let Some(builtin_path) = embedded::make_builtin_path(name_or_path) {
            return Ok(builtin_path);
        }
        let names: Vec<_> = problems
            .iter()
            .map(|candidate| files::get_file_name(candidate))
            .collect();
        let help = match names.is_empty() {
            true => {
                let builtin_names: Vec<_> =
                    builtin::BUILTINS.iter().map(|(name, _)| *name).collect();
                format!("check the path; built in: {}", builtin_names.join(", "))
            }
            false => text::suggest_alternative(
                &name_or_path.to_string_lossy(),
                names.iter().map(String::as_str),
            ),
        };
        bail!(
            diagnostic!(
                "there is no problem or directory `{}`",
                name_or_path.display()
            )
            .with_help(help)
        )
    }

    /// Returns the root of the package that contains the current directory.
    fn find_enclosing_problem(&self) -> Option<PathBuf> {
        // If a package has its tests directly in its root, tests in a subdirectory belong to
        // another problem.
        let is_unrelated_flat_package = |directory: &Path| {
            directory != "."
                && native::find_problem_settings(directory).is_none()
                && test_discovery::contains_tests(directory)
                && test_discovery::contains_tests(&test_discovery::find_tests_directory(Path::new(
                    ".",
                )))
        };
        iter_current_ancestors()
            .map(replace_empty_with_dot)
            .find(|directory| {
                detect_format(directory).is_some_and(|format| {
                    !is_unrelated_flat_package(directory)
                        && (format.is_supported() || !has_separate_tests(directory))
                })
            })
    }

    /// Returns the problem to use without `-p`, as the first that applies: the enclosing package,
    /// the current directory if it has tests, `default_problem`, the workspace's only problem. In
    /// the workspace root, `default_problem` takes precedence over the directory's tests.
    pub fn find_default_problem(&self) -> Result<Option<PathBuf>> {
        let enclosing_problem = self.find_enclosing_problem();
        let current_directory = Path::new(".");
        let prefers_default_problem = self.default_problem.is_some() && self.root.is_empty();
        if enclosing_problem.is_some() {
            return Ok(enclosing_problem);
        }
        if !prefers_default_problem
            && test_discovery::contains_tests(&test_discovery::find_tests_directory(
                current_directory,
            ))
        {
            return Ok(Some(current_directory.into()));
        }
        if let Some(default_problem) = &self.default_problem {
            let result = self.resolve_problem_from(default_problem, &self.root);
            return result.map(Some).context("default_problem in grader.toml");
        }
        let mut problems = self.list_problems();
        Ok(problems.pop().filter(|_| problems.is_empty()))
    }

    /// Like [`Self::find_default_problem`], but fails if there is none.
    fn require_default_problem(&self) -> Result<PathBuf> {
        let help = "pass -p with a problem's name, such as p3956, or with a directory of \
                    NAME.in and NAME.ans files";
        Ok(self.find_default_problem()?.ok_or_else(|| {
            diagnostic!("no problem was named, and this directory is not in one").with_help(help)
        })?)
    }
}
