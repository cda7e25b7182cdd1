//! Reads the ICPC/Kattis package format: legacy, 2025-09 and its drafts, with DOMjudge's
//! extensions.

mod arguments;
mod comparison_flags;
mod data;
mod domjudge;
mod main_file;
mod package;
mod programs;
mod schema;
mod scoring;
mod string_list;
mod submissions;

use std::time::Duration;

use anyhow::Result;

use super::directory_listing::{DirectoryListing, find_entry};
use super::yaml;
use crate::base::units::{Size, Time};
use crate::problem::{Problem, TimeMargins};
use package::IcpcPackage;
use schema::{IcpcMetadata, ProblemTitle};

/// Returns true if `root` has the layout of an ICPC package, with or without a `problem.yaml`.
pub fn is_package_root(root: &DirectoryListing) -> bool {
    let has_entry = |name: &str| root.has_entry(name);
    let has_package_directories =
        || ["submissions", "statement", "problem_statement"].map(has_entry) != [false; 3];
    match has_entry("problem.yaml") {
        // Hydro packages also have a `problem.yaml`, beside `testdata/`.
        true => !has_entry("testdata") && (has_entry("data") || has_package_directories()),
        false => {
            root.find_entry("data")
                .is_some_and(|data_directory| find_entry(&data_directory, "secret").is_some())
                && (has_package_directories()
                    || has_entry(domjudge::INI_FILE)
                    || has_entry(domjudge::TIME_LIMIT_FILE))
        }
    }
}

/// Populates `problem` from the ICPC package at `problem.root`.
pub fn read_package(problem: &mut Problem) -> Result<()> {
    problem.is_external = true;
    problem.settings_file = find_entry(&problem.root, "problem.yaml");
    let metadata: Option<IcpcMetadata> =
        (problem.settings_file.as_deref().map(yaml::read_file)).transpose()?;
    let metadata = metadata.unwrap_or_default();
    let package = IcpcPackage::new(&metadata, problem)?;
    problem.title = metadata
        .name
        .as_ref()
        .and_then(ProblemTitle::get_preferred_title);
    programs::read_programs(&package, &metadata, problem)?;
    let fixed_time_limit = domjudge::read_settings(metadata.get_limits().time_limit, problem)?;
    set_limits(&package, &metadata, fixed_time_limit, problem);
    let scoring_model = data::read_tests(&package, &metadata, problem)?;
    submissions::read_submissions(&package, scoring_model, problem)
}

/// Sets the limits and time margins of `problem`. If `fixed_time_limit` is `None`, it sets
/// `time_resolution` instead, so that the limit is later derived from the solutions.
fn set_limits(
    package: &IcpcPackage,
    metadata: &IcpcMetadata,
    fixed_time_limit: Option<Time>,
    problem: &mut Problem,
) {
    let limits = metadata.get_limits();
    problem.rules.limits.memory = limits.memory.unwrap_or(Size::from_mib(2048));
    problem.rules.limits.output = limits.output.unwrap_or(Size::from_mib(8));
    problem.rules.source_limit = limits.code.map(|kib| Size(u64::from(kib) << 10));
    let default_validation_time = Time(Duration::from_mins(1));
    problem.rules.checker_time_limit =
        Some(limits.validation_time.unwrap_or(default_validation_time));
    problem.rules.checker_memory_limit = limits.validation_memory;
    problem.rules.checker_output_limit = limits.validation_output;
    problem.rules.has_combined_output_limit = !package.is_legacy;
    match fixed_time_limit {
        Some(time) => problem.rules.limits.time = time,
        None => {
            let default_resolution = Time(Duration::from_secs(1));
            problem.rules.time_resolution =
                Some(limits.time_resolution.unwrap_or(default_resolution));
        }
    }
    let (default_accepted, default_too_slow) = match package.is_legacy {
        true => (5.0, 2.0),
        false => (2.0, 1.5),
    };
    let factors = limits.time_multipliers.unwrap_or_default();
    problem.authoring.margins = TimeMargins {
        accepted: (factors.ac_to_time_limit.or(limits.time_multiplier))
            .map_or(default_accepted, |factor| factor.0),
        too_slow: (factors.time_limit_to_tle.or(limits.time_safety_margin))
            .map_or(default_too_slow, |factor| factor.0),
    };
}
