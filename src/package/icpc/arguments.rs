//! Assigns a test's arguments to the input and output validators.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};

use super::string_list::ValidatorArguments;
use crate::base::diagnostic::{Diagnostic, diagnostic};
use crate::base::{files, text};
use crate::problem::{Problem, ProgramSpec, TestOptions};

/// Returns the index of the program in `paths` that has this `name`, with or without extension.
/// Fails if there is none.
fn find_validator_index(name: &str, paths: &[&Path]) -> Result<usize, Diagnostic> {
    let names: Vec<_> = paths
        .iter()
        .map(|path| files::get_file_name(path))
        .collect();
    let has_stem = |path: &&Path| files::get_file_name(&path.with_extension("")) == name;
    let index = names.iter().position(|file_name| file_name == name);
    index.or(paths.iter().position(has_stem)).ok_or_else(|| {
        let help = text::suggest_alternative(name, names.iter().map(String::as_str));
        diagnostic!(
            "there is no validator `{}`",
            text::escape_nonprintable(name)
        )
        .with_help(help)
    })
}

/// Sets the input validators' arguments in `options`, followed by `options.solution_arguments`.
/// Judging needs no input validator, so an unknown validator name in `settings_file` is only
/// recorded in `problem.load_diagnostics.unchecked_files`, for `verify` to report.
pub fn set_input_arguments(
    arguments: Option<ValidatorArguments>,
    settings_file: &Path,
    problem: &mut Problem,
    options: &mut TestOptions,
) {
    let validators = problem.authoring.validators.iter();
    let paths = validators.filter_map(|validator| match &validator.program {
        ProgramSpec::Program(source_spec) => Some(source_spec.path.as_path()),
        ProgramSpec::Builtin(_) => None,
    });
    let paths: Vec<_> = paths.collect();
    match arguments {
        Some(ValidatorArguments::ForAll(arguments)) => options.validator_arguments = arguments,
        Some(ValidatorArguments::ByName(entries)) if !paths.is_empty() => {
            // An entry may also name a script that is not run.
            let scripts = problem
                .load_diagnostics
                .unchecked_files
                .iter()
                .map(|(path, _)| path.as_path());
            let scripts = scripts.filter(|path| super::programs::is_validation_script(path));
            let candidates: Vec<_> = paths.iter().copied().chain(scripts).collect();
            let mut arguments_by_path = BTreeMap::new();
            let mut unchecked = Vec::new();
            for (name, arguments) in entries {
                match find_validator_index(&name, &candidates) {
                    Ok(index) => {
                        _ = arguments_by_path.insert(candidates[index].to_owned(), arguments.0)
                    }
                    Err(error) => {
                        let reason =
                            format!("{}; {}", error.message, error.help.unwrap_or_default());
                        unchecked.push((settings_file.to_owned(), reason));
                    }
                }
            }
            unchecked.retain(|entry| !problem.load_diagnostics.unchecked_files.contains(entry));
            problem.load_diagnostics.unchecked_files.extend(unchecked);
            match paths[..] {
                [only_path] => {
                    options.validator_arguments =
                        arguments_by_path.remove(only_path).unwrap_or_default()
                }
                _ => options.arguments_by_validator = arguments_by_path,
            }
        }
        _ => {}
    }
    (options.validator_arguments).extend_from_slice(&options.solution_arguments);
}

/// Appends `arguments` to those of the output validator in `options`.
/// [`ValidatorArguments::ByName`] also selects the validator if the problem has several, and must
/// have at most one entry.
pub fn add_output_arguments(
    arguments: Option<ValidatorArguments>,
    problem: &Problem,
    options: &mut TestOptions,
) -> Result<()> {
    let entries = match arguments {
        None => return Ok(()),
        Some(ValidatorArguments::ForAll(arguments)) => {
            options.checker_arguments.extend(arguments);
            return Ok(());
        }
        Some(ValidatorArguments::ByName(entries)) => entries,
    };
    ensure!(
        entries.len() <= 1,
        diagnostic!("the arguments name several output validators")
            .with_help("write `{name: NAME, flags: FLAGS}`")
    );
    let paths: Vec<_> = (problem
        .rules
        .iter_judge_programs()
        .map(|judge_program| judge_program.source_spec.path.as_path()))
    .collect();
    for (name, arguments) in entries {
        if paths.len() > 1 {
            options.checker_index = Some(find_validator_index(&name, &paths)?);
        }
        options.checker_arguments.extend(arguments.0);
    }
    Ok(())
}
