//! Finding the contest and the problem that a source was submitted to, from the source's path, so
//! that `grader run` can apply the contest's rules. Such a source is an *entry* for that problem.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};

use super::store::{RESULTS_DIRECTORY, has_scores};
use crate::base::diagnostic::diagnostic;
use crate::base::{encoding, files};
use crate::package::Workspace;
use crate::package::contest::{
    ContestProblem, ProblemSet, find_contest_subdirectory, list_cdf_files,
};
use crate::problem::Problem;

/// The contest problem that some sources were submitted to.
pub struct ContestProblemMatch {
    /// The contest's directory.
    pub directory: PathBuf,
    /// The workspace that applies to the contest's directory.
    pub workspace: Workspace,
    /// The problem, with the contest's rules applied.
    pub problem: Problem,
}

/// The value of the `-p` option.
#[derive(Clone, Copy)]
struct ProblemSelector<'a> {
    /// The argument as given; `None` if the option is absent.
    argument: Option<&'a Path>,
    /// The canonical path that `argument` names in the current workspace, if that exists.
    real_path: Option<&'a Path>,
}

/// Returns the contest problem that all `sources` are entries for, or `None` if none of them is an
/// entry. Fails if they belong to different problems.
///
/// `problem_option` is the value of `-p`, and `current_workspace` is that of the current directory.
pub fn find_contest_problem(
    sources: &[PathBuf],
    problem_option: Option<&Path>,
    current_workspace: &Workspace,
) -> Result<Option<ContestProblemMatch>> {
    let real_path = problem_option.and_then(|path| {
        files::canonicalize_path(&current_workspace.resolve_problem(path).ok()?).ok()
    });
    let selector = ProblemSelector {
        argument: problem_option,
        real_path: real_path.as_deref(),
    };
    let contest_directory = sources.iter().find_map(|path| find_contest_directory(path));
    let named_contest = real_path.clone().filter(|path| is_contest_directory(path));
    match named_contest.or(contest_directory) {
        Some(directory) => find_problem_in_contest(directory, sources, selector),
        None => find_homework_problem(sources, problem_option, current_workspace),
    }
}

/// Returns true if `directory` has the subdirectories `source` and `data`.
fn is_contest_directory(directory: &Path) -> bool {
    ["source", "data"]
        .iter()
        .all(|name| find_contest_subdirectory(directory, name).is_ok())
}

/// Returns the canonical path of the contest that has `source` under `source/CONTESTANT/`.
fn find_contest_directory(source: &Path) -> Option<PathBuf> {
    // The canonical path is outside the contest if `source/` or the contestant's directory is a
    // link, so the absolute path is tried as well.
    let has_no_parent_component =
        |path: &PathBuf| !path.components().any(|part| part == Component::ParentDir);
    let absolute_path = std::path::absolute(source)
        .ok()
        .filter(has_no_parent_component);
    let paths = [files::canonicalize_path(source).ok(), absolute_path];
    let ancestors = paths
        .iter()
        .flatten()
        .flat_map(|path| path.ancestors().skip(2));
    let source_directories =
        ancestors.filter(|path| files::get_file_name(path).eq_ignore_ascii_case("source"));
    let mut directories = source_directories.filter_map(Path::parent);
    files::canonicalize_path(directories.find(|directory| is_contest_directory(directory))?).ok()
}

/// Returns the problem names that the path `source` suggests, as `[file stem, directory name]`.
fn get_problem_names(source: &Path) -> [String; 2] {
    let path = files::canonicalize_path(source).unwrap_or(source.into());
    [path.with_extension(""), path.with_file_name("")].map(|path| encoding::decode_file_name(&path))
}

/// Implements [`find_contest_problem`] for the contest in `directory`.
fn find_problem_in_contest(
    directory: PathBuf,
    sources: &[PathBuf],
    selector: ProblemSelector,
) -> Result<Option<ContestProblemMatch>> {
    let is_in_data = selector.is_in_data(&directory)?;
    // A `.cdf` file is a Lemon contest's settings file.
    let has_cdf = !list_cdf_files(&directory).is_empty();
    // Unrelated directories may also be called `source` and `data`, and are not read.
    if !(is_in_data || has_cdf || has_named_problem(&directory, sources, selector)?) {
        return Ok(None);
    }
    // A problem that `-p` selects in `data/` does not depend on the others being valid.
    let is_selected = |entry: &Path| match selector.real_path {
        Some(path) if is_in_data => {
            files::canonicalize_path(entry).is_ok_and(|entry| path.starts_with(entry))
        }
        _ => true,
    };
    let read_contest = || -> Result<_> {
        let workspace = Workspace::find_nearest_from(&directory)?;
        Ok((
            ProblemSet::read_selected(&directory, &workspace, &is_selected)?,
            workspace,
        ))
    };
    let is_outside_contest = |path: &Path| !is_in_data && !path.starts_with(&directory);
    let (mut problem_set, workspace) = match read_contest() {
        // A problem elsewhere does not depend on this contest being valid.
        Err(_) if selector.real_path.is_some_and(is_outside_contest) => return Ok(None),
        result => result?,
    };
    let selected_indices = selector.select_problems(&problem_set.problems, &directory);
    let find_index = |source: &PathBuf| {
        let mut names = get_problem_names(source).into_iter();
        let named_index = names.find_map(|name| {
            let is_named = |&index: &usize| {
                name.eq_ignore_ascii_case(&problem_set.problems[index].problem.name)
            };
            selected_indices.iter().copied().find(is_named)
        });
        let is_entry = find_contest_directory(source).as_ref() == Some(&directory);
        match selected_indices[..] {
            [index] if is_entry && selector.argument.is_some() => Some(index),
            _ => named_index.filter(|_| is_entry || selector.real_path == Some(&directory)),
        }
    };
    let indices: Vec<_> = sources.iter().map(find_index).collect();
    Ok(
        require_common_value(sources, &indices)?.map(|index| ContestProblemMatch {
            problem: problem_set.problems.swap_remove(index).problem,
            directory,
            workspace,
        }),
    )
}

/// Returns true if the `data/` of `directory` has a problem whose name is the argument of `-p`, or
/// one that [`get_problem_names`] returns for one of `sources`. Letter case is ignored.
fn has_named_problem(
    directory: &Path,
    sources: &[PathBuf],
    selector: ProblemSelector,
) -> Result<bool> {
    let source_names = sources.iter().flat_map(|source| get_problem_names(source));
    let argument_name = selector
        .argument
        .map(|argument| argument.to_string_lossy().into_owned());
    let names: Vec<_> = source_names.chain(argument_name).collect();
    let mut entries = fs::read_dir(find_contest_subdirectory(directory, "data")?)?.flatten();
    Ok(entries.any(|entry| {
        let name = encoding::decode_file_name(&entry.path());
        let name = name.strip_suffix(".zip").unwrap_or(&name);
        names
            .iter()
            .any(|candidate| candidate.eq_ignore_ascii_case(name))
    }))
}

impl ProblemSelector<'_> {
    /// Returns true if `-p` names an entry of the contest's `data/`, or a path inside one.
    fn is_in_data(self, contest_directory: &Path) -> Result<bool> {
        let Some(path) = self.real_path else {
            return Ok(false);
        };
        let entries = fs::read_dir(find_contest_subdirectory(contest_directory, "data")?)
            .into_iter()
            .flatten()
            .flatten();
        let mut real_entries =
            entries.filter_map(|entry| files::canonicalize_path(&entry.path()).ok());
        Ok(real_entries.any(|entry| path.starts_with(entry)))
    }

    /// Returns the index of the problem that `-p` names, or else the indices of those whose files
    /// are under its path. Returns all indices if `-p` is absent or is the contest's directory.
    fn select_problems(
        self,
        contest_problems: &[ContestProblem],
        contest_directory: &Path,
    ) -> Vec<usize> {
        let is_named = |contest_problem: &ContestProblem| {
            (self.argument).is_some_and(|argument| {
                argument
                    .as_os_str()
                    .eq_ignore_ascii_case(&contest_problem.problem.name)
            })
        };
        if let Some(index) = contest_problems.iter().position(is_named) {
            return vec![index];
        }
        let is_selected = |&index: &usize| match (self.argument, self.real_path) {
            (None, _) => true,
            (_, None) => false,
            (_, Some(selected_path)) if contest_directory.starts_with(selected_path) => {
                selected_path == contest_directory
            }
            (_, Some(selected_path)) => {
                let problem = &contest_problems[index].problem;
                let zip = problem.archive.iter().map(|archive| &archive.path);
                let inputs = problem.tests.iter().map(|test| &test.input);
                let mut paths = zip.chain([&problem.root]).chain(inputs);
                paths.any(|path| {
                    files::canonicalize_path(path).is_ok_and(|path| path.starts_with(selected_path))
                })
            }
        };
        (0..contest_problems.len()).filter(is_selected).collect()
    }
}

/// Implements [`find_contest_problem`] for a directory that `contest -p` graded. Such a directory
/// has no fixed layout, so it is identified by its stored scores.
fn find_homework_problem(
    sources: &[PathBuf],
    problem_option: Option<&Path>,
    current_workspace: &Workspace,
) -> Result<Option<ContestProblemMatch>> {
    let find_directory = |source: &PathBuf| {
        let path = files::canonicalize_path(source).ok()?;
        let directory = (path.ancestors()).find(|path| path.join(RESULTS_DIRECTORY).is_dir());
        directory.map(PathBuf::from)
    };
    let directories: Vec<_> = sources.iter().map(find_directory).collect();
    let Some(directory) = directories.iter().flatten().next() else {
        return Ok(None);
    };
    let problem = current_workspace.load_problem(problem_option)?;
    // A problem inside the directory is not a contestant, so its solutions are not entries.
    let is_solution = |source: &PathBuf| -> Result<bool> {
        let root = files::canonicalize_path(&problem.root)?;
        Ok(!directory.starts_with(&root) && files::canonicalize_path(source)?.starts_with(&root))
    };
    if !has_scores(directory, &problem.name)
        || is_contest_directory(directory)
        || is_solution(&sources[0])?
    {
        return Ok(None);
    }
    require_common_value(sources, &directories)?;
    let problem_path = match problem_option {
        Some(argument) => current_workspace.resolve_problem(argument)?,
        None => current_workspace
            .find_default_problem()?
            .unwrap_or_default(),
    };
    let (workspace, problem_set) = ProblemSet::read_homework(directory, &problem_path)?;
    Ok(problem_set
        .problems
        .into_iter()
        .next()
        .map(|contest_problem| ContestProblemMatch {
            directory: directory.clone(),
            workspace,
            problem: contest_problem.problem,
        }))
}

/// Returns the common element of `values`, which has one for each of `sources`. Fails if they
/// differ, since one run applies one set of rules.
fn require_common_value<T: Clone + PartialEq>(
    sources: &[PathBuf],
    values: &[Option<T>],
) -> Result<Option<T>> {
    for (source, value) in sources.iter().zip(values) {
        ensure!(
            *value == values[0],
            diagnostic!(
                "{} and {} are not entries for the same problem of a contest, so their rules \
                 differ",
                encoding::decode_path(&sources[0]),
                encoding::decode_path(source)
            )
            .with_help("grade them in separate runs")
        );
    }
    Ok(values.first().cloned().flatten())
}
