//! Reads the checker, interactor, validator and extra files of a Hydro package.

use std::path::Path;

use anyhow::{Result, bail};

use super::config::{HydroConfig, HydroSource};
use super::languages::get_language_id;
use crate::base::diagnostic::diagnostic;
use crate::base::{files, text};
use crate::package::external::{self, make_unsupported_error};
use crate::package::path_validation;
use crate::problem::*;

/// The checker protocol for each value of `checker_type`.
pub const PROTOCOLS: &[(&str, Protocol)] = &[
    ("testlib", Protocol::Testlib(PointsUnit::ShareOrPercent)),
    ("lemon", Protocol::Lemon),
    ("kattis", Protocol::Icpc),
    ("hustoj", Protocol::Hustoj),
    ("qduoj", Protocol::Qduoj),
    ("syzoj", Protocol::Syzoj),
];

/// The variables in the environment of a checker or an interactor on Hydro.
const ENVIRONMENT_VARIABLES: &[&str] = &[
    "HYDRO_CONTEST",
    "HYDRO_DOMAIN",
    "HYDRO_LANG",
    "HYDRO_MEMORY_USAGE",
    "HYDRO_RECORD",
    "HYDRO_TESTCASE",
    "HYDRO_TIME_USAGE",
    "HYDRO_USER",
];

/// Sets the validator, the pass count, and the comparison, checker or interactor of `problem`. The
/// file names in `config` are relative to `directory`. Fails if `config` uses an unsupported
/// feature.
pub fn add_programs(directory: &Path, config: &HydroConfig, problem: &mut Problem) -> Result<()> {
    let (root, rules) = (&problem.root, &mut problem.rules);
    let make_source_spec = |(file, dialect): (&str, Option<&str>)| {
        let standard = dialect.and_then(|name| name.strip_prefix("cc.cc")?.get(..2));
        anyhow::Ok(SourceSpec {
            language: (standard.map(|standard| format!("c++{standard}")))
                .or(dialect.map(|name| get_language_id(name).into())),
            include_directories: vec![directory.into()],
            ..SourceSpec::in_package(
                root,
                path_validation::resolve_existing_file(directory, file)?,
            )
        })
    };
    if let Some(validator) = config
        .validator
        .as_ref()
        .and_then(HydroSource::get_file_and_language)
    {
        let program = ProgramSpec::Program(make_source_spec(validator)?);
        problem.authoring.validators.push(Validator {
            program,
            valid_exit_codes: &[0],
        });
    }
    if config.redirect.is_some() {
        return Err(make_unsupported_error(
            "`redirect`, which takes another problem's data,",
        ));
    }
    let checker_type = config.checker_type.as_deref().unwrap_or_default();
    match (
        config.problem_type.as_deref().unwrap_or("default"),
        checker_type,
    ) {
        ("interactive", _) => {
            let file_and_language = config
                .interactor
                .as_ref()
                .and_then(HydroSource::get_file_and_language);
            let source_spec = make_source_spec(file_and_language.ok_or_else(|| {
                diagnostic!("there is no `interactor`").with_help("name its file")
            })?)?;
            let protocol = Protocol::Testlib(PointsUnit::ShareOrPercent);
            rules.task_type = TaskType::Interactive(Interactor {
                program: JudgeProgram {
                    source_spec,
                    protocol,
                },
                is_output_checked: false,
                blames_solution_first: true,
            });
        }
        ("default", "" | "default") => rules.comparison = Comparison::HydroLines,
        ("default", "strict") => rules.comparison = Comparison::StrictLines,
        ("default", _) => {
            let Some(&(_, protocol)) = PROTOCOLS.iter().find(|(name, _)| *name == checker_type)
            else {
                let help = text::suggest_alternative(
                    checker_type,
                    PROTOCOLS.iter().map(|(name, _)| *name),
                );
                bail!(diagnostic!("unknown checker_type `{checker_type}`").with_help(help));
            };
            let file_and_language = config
                .checker
                .as_ref()
                .and_then(HydroSource::get_file_and_language);
            let file_and_language = file_and_language
                .ok_or_else(|| diagnostic!("there is no `checker`").with_help("name its file"))?;
            match (
                file_and_language.0.contains('.'),
                StockChecker::from_name(file_and_language.0),
            ) {
                (false, Some(builtin_checker)) => {
                    rules.comparison = Comparison::Stock(builtin_checker)
                }
                (false, None) if !directory.join(file_and_language.0).is_file() => {
                    let name = file_and_language.0;
                    bail!(
                        diagnostic!("testlib's checker `{name}` is not built in")
                            .with_help(format!("add {name}.cpp, and set `checker` to that file"))
                    )
                }
                _ => rules.checkers.push(JudgeProgram {
                    source_spec: make_source_spec(file_and_language)?,
                    protocol,
                }),
            }
        }
        (other, _) => return Err(make_unsupported_error(format_args!("`type: {other}`"))),
    }
    match config.multi_pass.unwrap_or(0) {
        0 | 1 => {}
        pass_count @ 2..=20 if has_kattis_checker(rules) => rules.extra_passes = pass_count - 1,
        _ => {
            return Err(make_unsupported_error(
                "`multi_pass`, above 20 or without a kattis checker,",
            ));
        }
    }
    Ok(())
}

/// Returns true if a checker uses the ICPC protocol, which Hydro calls `kattis`.
pub fn has_kattis_checker(rules: &JudgingRules) -> bool {
    (rules.checkers.iter()).any(|checker| checker.protocol == Protocol::Icpc)
}

/// Fails if a checker or the interactor names one of the environment variables that Hydro sets.
pub fn reject_hydro_environment_variables(rules: &JudgingRules) -> Result<()> {
    for judge_program in rules.iter_judge_programs() {
        let source = external::read_source(&judge_program.source_spec.path)?;
        let mut identifiers = source.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
        if let Some(variable) = identifiers.find(|name| {
            ENVIRONMENT_VARIABLES
                .iter()
                .any(|hydro_variable| hydro_variable.as_bytes() == *name)
        }) {
            let (variable, name) = (
                text::escape_nonprintable(variable),
                files::get_file_name(&judge_program.source_spec.path),
            );
            return Err(make_unsupported_error(format_args!(
                "the environment variable {variable}, which {name} reads,"
            )));
        }
    }
    Ok(())
}

/// Adds the headers and Python modules in `user_extra_files` as an overlay. Returns the options
/// that all tests share, which list the extra files. Fails if `user_extra_files` has a shell script
/// or a C or C++ source.
pub fn add_extra_files(
    directory: &Path,
    config: &HydroConfig,
    problem: &mut Problem,
) -> Result<TestOptions> {
    let resolve_files = |names: &Option<Vec<String>>| {
        let names = names.iter().flatten();
        names
            .map(|name| path_validation::resolve_existing_file(directory, name))
            .collect::<Result<Vec<_>>>()
    };
    let files = resolve_files(&config.user_extra_files)?;
    let mut overlay_paths = Vec::new();
    for path in &files {
        match files::get_extension(path).as_str() {
            // A script replaces Hydro's build commands, and a C or C++ source can be linked only by
            // such a script.
            "sh" | "c" | "cc" | "cpp" | "cxx" => {
                let name = files::get_file_name(path);
                return Err(make_unsupported_error(format_args!(
                    "a custom build ({name} in `user_extra_files`)"
                )));
            }
            "h" | "hh" | "hpp" | "py" => overlay_paths.push(path.clone()),
            _ => {}
        }
    }
    if !overlay_paths.is_empty() {
        problem.rules.overlays.push(Overlay {
            paths: overlay_paths,
            ..Overlay::default()
        });
    }
    Ok(TestOptions {
        solution_files: files,
        checker_files: resolve_files(&config.judge_extra_files)?,
        score_files: ScoreFiles::OnRejection,
        ..TestOptions::default()
    })
}
