//! Loads a problem from a directory, a zip or a built-in package.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use walkdir::{DirEntry, WalkDir};

use super::format::{detect_format, find_package_root};
use super::{archive, embedded, path_validation, plain, test_discovery};
use crate::base::diagnostic::{Diagnostic, DiagnosticResult, FaultKind, diagnostic};
use crate::base::files;
use crate::problem::{JudgingRules, Limits, Problem};

/// Loads the problem at `path`, which is a directory, a zip or `builtin:NAME`. `default_limits`
/// apply where the package sets none. Errors default to [`FaultKind::Problem`].
pub fn load_problem(path: &Path, default_limits: Limits) -> Result<Problem> {
    read_directory_or_archive(path, default_limits).map_diagnostic(set_default_fault)
}

/// Attributes a load error to the problem, unless its origin has already set a fault kind.
pub(super) fn set_default_fault(mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.fault.get_or_insert(FaultKind::Problem);
    diagnostic
}

fn read_directory_or_archive(path: &Path, default_limits: Limits) -> Result<Problem> {
    let make_empty_problem = |name, root| Problem {
        name,
        root,
        rules: JudgingRules {
            limits: default_limits,
            ..JudgingRules::default()
        },
        ..Problem::default()
    };
    let (name, (directory, archive)) = match embedded::find_builtin(path) {
        Some((name, files)) => (name.into(), embedded::unpack_builtin(path, files)?),
        None => match files::canonicalize_path(path)? {
            canonical_path if canonical_path.is_dir() => {
                return read_problem(make_empty_problem(
                    files::get_file_name(&canonical_path),
                    path.into(),
                ));
            }
            _ => (
                files::get_file_name(&path.with_extension("")),
                archive::unpack_zip(path)?,
            ),
        },
    };
    let unpacked_problem = Problem {
        archive: Some(archive),
        ..make_empty_problem(name, directory.clone())
    };
    // The user knows the path of the zip, not its directory in the cache.
    read_problem(unpacked_problem)
        .map_diagnostic(|diagnostic| replace_path(diagnostic, &directory, path))
}

/// Replaces every occurrence of `old_path` in `diagnostic` with `new_path`.
fn replace_path(mut diagnostic: Diagnostic, old_path: &Path, new_path: &Path) -> Diagnostic {
    let (old_text, new_text) = (old_path.to_string_lossy(), new_path.to_string_lossy());
    let texts = (diagnostic.context.iter_mut())
        .chain([&mut diagnostic.message])
        .chain(&mut diagnostic.help);
    for text in texts {
        *text = text.replace(&*old_text, &new_text);
    }
    if let Some(location) = &mut diagnostic.location
        && let Ok(relative_path) = location.path.strip_prefix(old_path)
    {
        location.path = new_path.join(relative_path);
    }
    diagnostic
}

/// Detects the format at `problem.root` and populates `problem`, whose root may become a
/// subdirectory (see [`find_package_root`]). Fails if it has no tests, or a symlink that leads
/// outside it.
fn read_problem(mut problem: Problem) -> Result<Problem> {
    let (package_root, format) = find_package_root(&problem.root);
    if format.is_some() || problem.archive.is_some() {
        problem.root = package_root;
    }
    let path = problem.root.clone();
    let format_name = format.map_or("plain", |format| format.module_name);
    tracing::debug!(root = %path.display(), format = format_name, "detected package format");
    match format {
        Some(format) => {
            path_validation::check_symlinks(&path, &path, |_| true)?;
            (format.read_package)(&mut problem)?;
        }
        None => read_plain_directory(&mut problem)?,
    }
    if problem.tests.is_empty() {
        bail!(
            diagnostic!("{} has no tests", path.display())
                .with_help("a test is a file NAME.in beside its answer, NAME.ans or NAME.out")
        );
    }
    Ok(problem)
}

/// Populates `problem` from a directory that matches no package format. Fails if a subdirectory
/// within two levels of its tests directory is a package.
fn read_plain_directory(problem: &mut Problem) -> Result<()> {
    let directory = test_discovery::find_tests_directory(&problem.root);
    let should_check = |link: &Path| {
        !files::is_ignored_name(&files::get_file_name(link))
            && (link.is_dir() || test_discovery::is_test_file(link))
    };
    path_validation::check_symlinks(&problem.root, &directory, should_check)?;
    // Reading several packages as one problem would drop their limits and checkers.
    let subdirectories = WalkDir::new(&directory).min_depth(1).max_depth(2);
    let subdirectories = (subdirectories.into_iter())
        .filter_entry(|entry| {
            entry.file_type().is_dir()
                && !files::is_ignored_name(&files::get_file_name(entry.path()))
        })
        .flatten();
    let subdirectories = subdirectories.map(DirEntry::into_path);
    if let Some(package) = subdirectories
        .filter(|subdirectory| detect_format(subdirectory).is_some())
        .min()
    {
        bail!(
            diagnostic!(
                "{} is not one problem: {} is a separate package",
                problem.root.display(),
                package.display()
            )
            .with_help("give -p one problem's directory or zip")
        );
    }
    plain::add_tests(&directory, problem)
}

/// Fails unless each test in `test_indices` has its input file and, if the problem needs answers,
/// its answer file.
pub fn require_test_files(problem: &Problem, test_indices: &[usize]) -> Result<()> {
    for test in test_indices.iter().map(|&index| &problem.tests[index]) {
        let help = match problem.authoring.solver {
            Some(_) => "run `grader regen` to make it",
            None => {
                "add it as NAME.ans or NAME.out, or write it with `grader regen --solver PROGRAM`"
            }
        };
        let answer = problem.needs_answers().then_some(("answer", &test.answer));
        for (file_kind, path) in [("input", &test.input)].into_iter().chain(answer) {
            let (name, display_path) = (&test.name, path.display());
            ensure!(
                path.is_file(),
                diagnostic!("test {name} has no {file_kind}: {display_path} is missing")
                    .with_help(help)
                    .with_fault(FaultKind::Problem)
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::package::testing::create_empty_files;

    #[test]
    fn load_failure_is_a_problem_fault_with_help() {
        let directory = create_empty_files(&["1.ans"]);
        let error =
            Diagnostic::from(&load_problem(directory.path(), Limits::default()).unwrap_err());
        assert_eq!(error.fault, Some(FaultKind::Problem));
        assert_eq!(error.help.unwrap(), "add 1.in beside it, or remove it");
    }

    #[test]
    fn cache_path_is_replaced_in_context_location_message_and_help() {
        let mut original = diagnostic!("/cache/1.in is missing")
            .with_location("/cache/problem.xml", 3)
            .with_help("add /cache/1.in");
        original.context.push("/cache".into());
        let replaced = replace_path(original, "/cache".as_ref(), "a.zip".as_ref());
        assert_eq!(
            replaced.to_string(),
            "a.zip: a.zip/problem.xml:3: a.zip/1.in is missing"
        );
        assert_eq!(replaced.help.unwrap(), "add a.zip/1.in");
    }
}
