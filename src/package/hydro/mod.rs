//! Reads Hydro packages: a `testdata/` directory with its `config.yaml`, or that directory's
//! contents alone.

mod case_discovery;
mod config;
mod languages;
mod programs;
mod subtasks;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::directory_listing::{DirectoryListing, find_entry};
use super::yaml;
use crate::base::diagnostic::diagnostic;
use crate::base::files;
use crate::base::units::{Size, Time};
use crate::problem::*;
use config::{HydroConfig, HydroSubtask};
pub use languages::LANGUAGES;
use languages::add_languages;
pub use programs::PROTOCOLS;
use programs::{
    add_extra_files, add_programs, has_kattis_checker, reject_hydro_environment_variables,
};

/// The part of Hydro's `problem.yaml` that is used.
#[derive(Deserialize)]
struct HydroMetadata {
    title: Option<String>,
}

const DATA_DIRECTORY: &str = "testdata";

fn find_config_file(directory: &DirectoryListing) -> Option<PathBuf> {
    let names = ["config.yaml", "config.yml", "config.ini"];
    names
        .into_iter()
        .find_map(|name| directory.find_entry(name))
}

/// Returns true if `root` has a Hydro config and tests, or has `problem.yaml` and `testdata/` and
/// is not in another judge's format.
pub fn is_package_root(root: &DirectoryListing) -> bool {
    let data_subdirectory = root.find_entry(DATA_DIRECTORY).map(DirectoryListing::new);
    if let Some(data_listing) = &data_subdirectory
        && root.has_entry("problem.yaml")
    {
        // Without a Hydro config, another judge's settings file describes the tests.
        return !root.has_entry("data")
            && (find_config_file(data_listing).is_some()
                || !super::unsupported::is_package_root(root));
    }
    let data_listing = data_subdirectory.as_ref().unwrap_or(root);
    let Some(config_file) = find_config_file(data_listing) else {
        return false;
    };
    let source = yaml::read_for_detection(&config_file).unwrap_or_default();
    let keys = yaml::scan_keys(&source);
    let is_hydro_config = match files::get_extension(&config_file) == "ini" {
        true => source.starts_with(|c: char| c.is_ascii_digit()) && source.contains('|'),
        false => keys
            .iter()
            .any(|key| config::DISTINCTIVE_KEYS.contains(key)),
    };
    let lists_tests = keys.contains(&"cases") && keys.contains(&"input") || source.contains(".in|");
    let has_tests = || {
        let (subtasks, unpaired_inputs) =
            case_discovery::discover_subtasks(&data_listing.directory, Vec::new(), true);
        !subtasks.is_empty() || !unpaired_inputs.is_empty()
    };
    is_hydro_config && (lists_tests || has_tests())
}

/// Populates `problem` from the Hydro package at `problem.root`.
pub fn read_package(problem: &mut Problem) -> Result<()> {
    let directory = find_entry(&problem.root, DATA_DIRECTORY).unwrap_or(problem.root.clone());
    if let Some(metadata_file) = find_entry(&problem.root, "problem.yaml") {
        problem.title = yaml::read_file::<HydroMetadata>(&metadata_file)?.title;
    }
    problem.is_external = true;
    problem.settings_file = find_config_file(&DirectoryListing::new(&directory));
    let config = match &problem.settings_file {
        Some(path) if files::get_extension(path) == "ini" => config::read_ini(path)?,
        Some(path) => yaml::read_file(path)?,
        None => HydroConfig::default(),
    };
    apply_config(&directory, config, problem)
        .with_context(|| problem.get_settings_path().display().to_string())
}

/// Populates `problem` from `config`, whose file names are relative to `directory`.
fn apply_config(directory: &Path, config: HydroConfig, problem: &mut Problem) -> Result<()> {
    problem.rules.limits.time = Time(Duration::from_secs(1));
    problem.rules.limits.memory = Size::from_mib(256);
    let limits = config::override_limits(LimitOverrides::default(), config.time, config.memory);
    problem.rules.limits = problem.rules.limits.with_overrides(limits);
    add_programs(directory, &config, problem)?;
    reject_hydro_environment_variables(&problem.rules)?;
    // Hydro rounds partial scores down, except those from a Kattis checker.
    problem.rules.floors_partial_scores = !has_kattis_checker(&problem.rules);
    add_languages(&config, problem);
    let shared_options = add_extra_files(directory, &config, problem)?;
    let is_batch = problem.rules.task_type.get_interactor().is_none();
    if let Some(name) = config.filename.filter(|name| is_batch && !name.is_empty()) {
        ensure!(
            !name.contains(['/', '\\', '\0']),
            diagnostic!("`filename` is a path").with_help("give only a file name, without `.in`")
        );
        problem.rules.io = IoSettings {
            input_file: Some(format!("{name}.in")),
            output_file: Some(format!("{name}.out")),
            allows_streams: false,
            missing_output_verdict: Some(Verdict::Re),
        };
    }
    let mut subtasks = config.subtasks.unwrap_or_default();
    if config.cases.as_ref().is_some_and(|cases| !cases.is_empty()) {
        subtasks = vec![HydroSubtask {
            subtask_type: Some(config::SubtaskType::Sum),
            cases: config.cases,
            ..HydroSubtask::default()
        }];
    }
    if (subtasks.iter()).all(|subtask| subtask.cases.as_ref().is_none_or(Vec::is_empty)) {
        let unpaired_inputs;
        (subtasks, unpaired_inputs) =
            case_discovery::discover_subtasks(directory, subtasks, !config.has_no_output_file);
        problem
            .load_diagnostics
            .ungrouped_inputs
            .extend(unpaired_inputs.iter().map(|name| directory.join(name)));
    }
    subtasks::add_subtasks(directory, subtasks, &shared_options, problem)
}
