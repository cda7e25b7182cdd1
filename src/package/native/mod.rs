//! Reads the grader's native package format: `problem.toml` and the files under `tests/`.

mod expectations;
mod groups;
mod programs;
mod schema;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::directory_listing::{DirectoryListing, find_entry};
use super::{plain, test_discovery};
use crate::base::settings::SettingsFile;
use crate::problem::{InvalidInput, IoSettings, LimitOverrides, Overlay, Problem, TimeMargins};
pub use groups::TESTS_DIRECTORY;
use schema::LimitFactor;
pub use schema::{PathComponent, ProblemSettings};

const SETTINGS_FILE: &str = "problem.toml";

/// Returns the path of the `problem.toml` in `directory`, ignoring letter case.
pub fn find_problem_settings(directory: &Path) -> Option<PathBuf> {
    find_entry(directory, SETTINGS_FILE)
}

/// Returns true if `root` has a `problem.toml`.
pub fn is_package_root(root: &DirectoryListing) -> bool {
    root.has_entry(SETTINGS_FILE)
}

/// Populates `problem` from the native package at `problem.root`.
pub fn read_package(problem: &mut Problem) -> Result<()> {
    let path = &find_problem_settings(&problem.root).unwrap_or_default();
    let file = SettingsFile::read(path)?;
    let settings: ProblemSettings = file.parse()?;
    let reader = programs::ProgramReader {
        file: &file,
        root: &problem.root,
    };
    problem.authoring = reader.read_authoring_programs(&settings)?;
    reader.set_checking_rules(&settings, &mut problem.rules)?;
    for name in &settings.submission_files {
        problem.rules.overlays.push(Overlay {
            paths: vec![reader.resolve_path(name.get_ref(), name.span())?],
            ..Overlay::default()
        });
    }
    if let Some(name) = settings.name {
        problem.name = name;
    }
    problem.title = settings.title;
    problem.rules.limits = problem.rules.limits.with_overrides(LimitOverrides {
        time: settings.time_limit,
        memory: settings.memory_limit,
        output: settings.output_limit,
    });
    problem.rules.io = IoSettings {
        input_file: settings.input_file.map(|name| name.0),
        output_file: settings.output_file.map(|name| name.0),
        allows_streams: settings.standard_streams,
        missing_output_verdict: None,
    };
    let convert_factors = |factors_by_language: BTreeMap<String, LimitFactor>| {
        (factors_by_language
            .into_iter()
            .map(|(language, factor)| (language.to_lowercase(), factor.0)))
        .collect()
    };
    problem.rules.time_factors = convert_factors(settings.time_factors);
    problem.rules.memory_factors = convert_factors(settings.memory_factors);
    problem.settings_file = Some(path.into());
    problem.authoring.margins = TimeMargins {
        accepted: settings
            .margins
            .accepted
            .map_or(problem.authoring.margins.accepted, |factor| factor.0),
        too_slow: settings
            .margins
            .too_slow
            .map_or(problem.authoring.margins.too_slow, |factor| factor.0),
    };
    let inline_inputs = settings
        .invalid_inputs
        .into_iter()
        .map(|(name, text)| InvalidInput {
            name,
            file: path.into(),
            text: Some(text),
        });
    problem.authoring.invalid_inputs = inline_inputs
        .chain(test_discovery::list_invalid_inputs(
            &problem.root.join("invalid_inputs"),
        ))
        .collect();
    match settings.groups.is_empty() {
        true => plain::add_tests(
            &test_discovery::find_tests_directory(&problem.root),
            problem,
        )?,
        false => groups::add_groups(&file, settings.groups, problem)?,
    }
    problem.authoring.solutions = expectations::read_solutions(&file, settings.solutions, problem)?;
    Ok(())
}
