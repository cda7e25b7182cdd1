//! Exporting a problem as an ICPC package. The current version of the format is written, since the
//! legacy version cannot give partial points to a rejected submission.

mod data;
mod names;
mod programs;
mod scoring;
mod sources;
mod submissions;

use anyhow::Result;
use serde_json::{Value, json};

use super::format::ExportFormat::Icpc;
use super::package_writer::PackageWriter;
use crate::base::files;
use crate::base::units::Size;
use crate::package::find_entry;
use crate::problem::{Limits, Problem, ScoreFiles, TaskType, Test};
use names::{derive_uuid, get_language_code};

/// The earlier name of version 2025-09, and the only name that problemtools, the format's reference
/// implementation, accepts.
const FORMAT_VERSION: &str = "2023-07-draft";

/// Adds the ICPC package for the tests at `test_indices` to `writer`.
pub fn export_problem(
    problem: &Problem,
    test_indices: &[usize],
    writer: &mut PackageWriter,
) -> Result<()> {
    let tests: Vec<_> = test_indices
        .iter()
        .map(|&index| &problem.tests[index])
        .collect();
    require_supported_features(problem, &tests)?;
    let layout = data::DataLayout::from_tests(problem, &tests)?;
    let validator_kind = programs::add_output_validator(problem, &tests, writer)?;
    programs::add_input_validators(problem, writer)?;
    programs::add_includes(problem, writer)?;
    layout.add_tests(problem, validator_kind, writer)?;
    submissions::add_submissions(problem, layout.is_scoring, writer)?;
    add_statement(problem, writer)?;

    let mut types = vec![if layout.is_scoring {
        "scoring"
    } else {
        "pass-fail"
    }];
    match problem.rules.task_type {
        TaskType::Batch => {}
        TaskType::Interactive(_) => types.push("interactive"),
    }
    types.extend((problem.rules.extra_passes > 0).then_some("multi-pass"));
    let title = problem.title.as_ref().unwrap_or(&problem.name);
    let mut metadata = json!({
        "problem_format_version": FORMAT_VERSION,
        "type": types,
        "name": title,
        "uuid": derive_uuid(&format!("{}\n{title}", problem.name)),
        "limits": format_limits(problem, &tests)?,
    });
    if !problem.rules.languages.is_empty() {
        let codes = problem
            .rules
            .languages
            .iter()
            .filter_map(|id| get_language_code(id));
        metadata["languages"] = codes.collect();
    }
    writer.add_yaml("problem.yaml", &metadata)
}

/// Fails if the problem uses I/O, limit or checker settings that the format lacks.
fn require_supported_features(problem: &Problem, tests: &[&Test]) -> Result<()> {
    let uses_files =
        problem.rules.io.input_file.is_some() || problem.rules.io.output_file.is_some();
    let mut factors =
        (problem.rules.time_factors.values()).chain(problem.rules.memory_factors.values());
    let any_test = |predicate: fn(&Test) -> bool| tests.iter().any(|test| predicate(test));
    let unsupported_features = [
        (
            uses_files && !problem.rules.io.allows_streams,
            "input or output through files alone",
        ),
        (
            factors.any(|&factor| factor != 1.0),
            "limits that depend on the language",
        ),
        (
            any_test(|test| !test.options.checker_files.is_empty()),
            "extra files for the checker",
        ),
        (
            any_test(|test| test.options.reject_points != 0.0)
                || programs::can_export_partial_scores(problem)
                    && any_test(|test| test.options.score_files == ScoreFiles::OnRejection),
            "points for a failed test",
        ),
    ];
    match unsupported_features
        .into_iter()
        .find(|(is_used, _)| *is_used)
    {
        Some((_, feature)) => Err(Icpc.create_unsupported_error(feature)),
        None => Ok(()),
    }
}

/// Returns the `limits` mapping of `problem.yaml`. Fails unless all `tests` have the same limits,
/// and the memory and output limits are whole numbers of MiB.
fn format_limits(problem: &Problem, tests: &[&Test]) -> Result<Value> {
    let mut test_limits = tests
        .iter()
        .map(|test| problem.rules.get_test_limits(test, ""));
    let limits: Limits = test_limits.next().unwrap_or(problem.rules.limits);
    if test_limits.any(|other| other != limits) {
        return Err(Icpc.create_unsupported_error("limits that differ from test to test"));
    }
    let to_mib = |size: Size| match size.0 % Size::from_mib(1).0 {
        0 => Ok(size.0 >> 20),
        _ => Err(Icpc.create_unsupported_error(format!(
            "a limit of {size}, which is not a whole number of MiB"
        ))),
    };
    let mut settings = json!({
        "memory": to_mib(limits.memory)?,
        "output": to_mib(limits.output)?,
        "time_multipliers": {
            "ac_to_time_limit": problem.authoring.margins.accepted,
            "time_limit_to_tle": problem.authoring.margins.too_slow,
        },
    });
    let seconds = limits.time.0.as_secs_f64();
    match problem.rules.time_resolution {
        Some(resolution) => settings["time_resolution"] = resolution.0.as_secs_f64().into(),
        None => settings["time_limit"] = seconds.into(),
    }
    // A fixed limit must be a multiple of the resolution.
    if problem.rules.time_resolution.is_none() && seconds.fract() != 0.0 {
        settings["time_resolution"] = seconds.into();
    }
    if let Some(size) = problem.rules.source_limit {
        settings["code"] = size.0.div_ceil(1024).into();
    }
    if let Some(time) = problem.rules.checker_time_limit {
        settings["validation_time"] = (time.0.as_secs_f64().ceil() as u64).into();
    }
    for (key, size) in [
        ("validation_memory", problem.rules.checker_memory_limit),
        ("validation_output", problem.rules.checker_output_limit),
    ] {
        if let Some(size) = size {
            settings[key] = to_mib(size)?.into();
        }
    }
    if problem.rules.extra_passes > 0 {
        settings["validation_passes"] = (problem.rules.extra_passes + 1).into();
    }
    Ok(settings)
}

/// Adds `statement.md`, without its title, as the English statement. Adds a note if there is none,
/// or if the problem has I/O file names.
fn add_statement(problem: &Problem, writer: &mut PackageWriter) -> Result<()> {
    if problem.rules.io.input_file.is_some() || problem.rules.io.output_file.is_some() {
        writer.add_note(
            "ICPC judges offer only the standard streams: the statement should not name files",
        );
    }
    let Some(path) = find_entry(&problem.root, "statement.md") else {
        writer.add_note("the export has no statement: add statement/problem.en.md");
        return Ok(());
    };
    let bytes = files::read_normalized(&path, Size::from_mib(8))?;
    let text = String::from_utf8_lossy(&bytes);
    // The judge displays the title above the statement.
    let body = text
        .strip_prefix("# ")
        .and_then(|rest| rest.split_once('\n'));
    let body = body.map_or(&*text, |(_, body)| body.trim_start());
    writer.add_file("statement/problem.en.md", body)
}
