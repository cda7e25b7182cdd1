//! Reads an ICPC package's validators, its allowed languages and the files that it adds to
//! submissions.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::package::{IcpcPackage, make_unsupported_feature_error};
use super::schema::IcpcMetadata;
use crate::base::diagnostic::diagnostic;
use crate::base::files;
use crate::package::{directory_listing::list_entries, solutions::list_programs};
use crate::problem::{
    Interactor, JudgeProgram, Overlay, Problem, ProgramSpec, Protocol, TaskType, Validator,
};

/// Sets the validators, checkers, interactor, pass count, languages and overlays of `problem`.
/// Fails if the package has static validators, which inspect a submission's source.
pub fn read_programs(
    package: &IcpcPackage,
    metadata: &IcpcMetadata,
    problem: &mut Problem,
) -> Result<()> {
    for name in ["static_validator", "static_validators"] {
        if let Some(directory) = package
            .find_entry(name)
            .filter(|path| !list_entries(path).is_empty())
        {
            return Err(make_unsupported_feature_error(
                &directory,
                "static validators",
            ));
        }
    }
    add_input_validators(package, problem);
    add_output_validators(package, problem)?;
    if package.is_multi_pass {
        let pass_count = metadata.get_limits().validation_passes.unwrap_or(2);
        problem.rules.extra_passes = pass_count.saturating_sub(1).into();
    }
    let language_codes = metadata.languages.clone().unwrap_or_default().0;
    if !language_codes
        .iter()
        .any(|language_code| language_code == "all")
    {
        problem.rules.languages = language_codes
            .iter()
            .flat_map(|language_code| get_language_ids(language_code))
            .collect();
    }
    let include_entries = package
        .find_entry("include")
        .map(|directory| list_entries(&directory));
    for directory in include_entries
        .into_iter()
        .flatten()
        .filter(|path| path.is_dir())
    {
        let languages = match files::get_file_name(&directory).to_lowercase().as_str() {
            "default" => vec![None],
            language_code => get_language_ids(language_code)
                .into_iter()
                .map(Some)
                .collect(),
        };
        let overlays = languages.into_iter().map(|language| Overlay {
            language,
            paths: vec![directory.clone()],
            constants: package.constants.clone(),
        });
        problem.rules.overlays.extend(overlays);
    }
    Ok(())
}

/// Returns the grader's language ids for an ICPC `language_code`.
fn get_language_ids(language_code: &str) -> Vec<String> {
    match language_code {
        "python3" => vec!["python".into(), "pypy".into()],
        other => vec![other.into()],
    }
}

/// Returns the programs in `directory`. With a `build` or `run` script, it is itself one program.
fn list_validators(directory: &Path) -> Vec<PathBuf> {
    let has_script = |name| directory.join(name).is_file();
    match has_script("build") || has_script("run") {
        true => vec![directory.into()],
        false => list_programs(directory),
    }
}

/// Returns true for a script in Checktestdata or VIVA, two input validation languages that the
/// grader does not run.
pub fn is_validation_script(path: &Path) -> bool {
    ["ctd", "viva"].contains(&files::get_extension(path).as_str())
}

/// Adds the input validators to `problem`. Validation scripts and answer validators, which are not
/// run, are recorded in `problem.load_diagnostics.unchecked_files`.
fn add_input_validators(package: &IcpcPackage, problem: &mut Problem) {
    let directories = ["input_format_validators", "input_validators"];
    let directories = directories
        .into_iter()
        .filter_map(|name| package.find_entry(name));
    for path in directories.flat_map(|directory| list_validators(&directory)) {
        let reason = "Checktestdata and VIVA scripts are not run";
        match is_validation_script(&path) {
            true => problem
                .load_diagnostics
                .unchecked_files
                .push((path, reason.into())),
            false => problem.authoring.validators.push(Validator {
                program: ProgramSpec::Program(package.make_source_spec(path)),
                valid_exit_codes: &[42],
            }),
        }
    }
    let answer_validators = package.find_entry("answer_validators");
    (problem.load_diagnostics.unchecked_files)
        .extend(answer_validators.map(|path| (path, "they are not run".into())));
}

/// Adds the output validators as the checkers or the interactor. Fails if their presence or number
/// contradicts the problem type.
fn add_output_validators(package: &IcpcPackage, problem: &mut Problem) -> Result<()> {
    let validator_paths = find_output_validators(package);
    let file = problem.get_settings_path().display();
    let needs_validator =
        package.has_custom_validation || package.is_interactive || package.is_multi_pass;
    match validator_paths.first() {
        None => ensure!(
            !needs_validator,
            diagnostic!(
                "{file}: this kind of problem needs an output validator, and the package has none"
            )
            .with_help(format!(
                "put it in {}/",
                match package.is_legacy {
                    true => "output_validators",
                    false => "output_validator",
                }
            ))
        ),
        // problemtools also rejects this: either using or ignoring the validator could give wrong
        // verdicts.
        Some(unused_path) if package.is_legacy && !needs_validator => bail!(
            diagnostic!(
                "{file}: validation is `default`, but there is an output validator, {}",
                unused_path.display()
            )
            .with_help("add `validation: custom` to problem.yaml, or remove the validator")
        ),
        Some(_) => {}
    }
    if validator_paths.len() > 1 && (package.is_interactive || package.is_multi_pass) {
        let feature = "several output validators in an interactive or multi-pass problem";
        return Err(make_unsupported_feature_error(
            problem.get_settings_path(),
            feature,
        ));
    }
    let mut judge_programs = validator_paths.into_iter().map(|path| JudgeProgram {
        source_spec: package.make_source_spec(path),
        protocol: Protocol::Icpc,
    });
    match package.is_interactive {
        true => {
            if let Some(program) = judge_programs.next() {
                problem.rules.task_type = TaskType::Interactive(Interactor {
                    program,
                    is_output_checked: false,
                    blames_solution_first: false,
                });
            }
        }
        false => problem.rules.checkers = judge_programs.collect(),
    }
    Ok(())
}

/// Returns the single program in `output_validator/`, or else the programs in the legacy
/// `output_validators/`.
fn find_output_validators(package: &IcpcPackage) -> Vec<PathBuf> {
    let Some(directory) = package.find_entry("output_validator") else {
        let directory = package.find_entry("output_validators");
        return directory.map_or_default(|directory| list_validators(&directory));
    };
    match &list_programs(&directory)[..] {
        [] => Vec::new(),
        // In the drafts, the program is a subdirectory.
        [subdirectory] if subdirectory.is_dir() => vec![subdirectory.clone()],
        _ => vec![directory],
    }
}
