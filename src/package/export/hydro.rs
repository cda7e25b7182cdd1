//! Exporting a problem as a Hydro package.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::format::ExportFormat::Hydro;
use super::package_writer::PackageWriter;
use super::subtasks::{self, FlatSubtask};
use crate::base::diagnostic::diagnostic;
use crate::base::files;
use crate::package::hydro::{LANGUAGES, PROTOCOLS};
use crate::package::{external, find_entry};
use crate::problem::*;

/// The default of the Hydro judge's `testcases_max` setting.
const MAX_TEST_COUNT: usize = 100;
/// The default of the Hydro judge's `total_time_limit` setting.
const MAX_TOTAL_TIME: Duration = Duration::from_mins(1);

/// Adds the Hydro package for the tests at `test_indices` to `writer`. Adds a note if they exceed
/// the Hydro judge's default limits on the test count or the total time.
pub fn export_problem(
    problem: &Problem,
    test_indices: &[usize],
    writer: &mut PackageWriter,
) -> Result<()> {
    let subtasks = subtasks::flatten_groups(Hydro, problem, test_indices, writer)?;
    let mut config = format_limits(problem.rules.limits);
    add_judge_program(problem, &mut config, writer)?;
    set_file_io(&problem.rules.io, &mut config)?;
    add_languages(problem, &mut config);
    add_extra_files(problem, &subtasks, &mut config, writer)?;
    let subtask_configs =
        (0..subtasks.len()).map(|index| add_subtask(problem, &subtasks, index, writer));
    config["subtasks"] = subtask_configs.collect::<Result<_>>()?;
    writer.add_yaml("testdata/config.yaml", &config)?;
    let title = problem.title.as_ref().unwrap_or(&problem.name);
    writer.add_yaml("problem.yaml", &json!({ "title": title }))?;
    if let Some(statement) = find_entry(&problem.root, "statement.md") {
        writer.copy_file("problem.md", &statement)?;
    }
    let time_limits = test_indices.iter().map(|&index| {
        problem
            .rules
            .get_test_limits(&problem.tests[index], "")
            .time
            .0
    });
    let (test_count, total_time) = (test_indices.len(), time_limits.sum::<Duration>());
    if test_count > MAX_TEST_COUNT || total_time > MAX_TOTAL_TIME {
        writer.add_note(format!(
            "Hydro's judge needs `testcases_max` of at least {test_count}, and \
             `total_time_limit` of at least {}",
            total_time.as_secs_f64().ceil()
        ));
    }
    Ok(())
}

/// Returns the `time` and `memory` keys, rounded up to milliseconds and MiB.
fn format_limits(limits: Limits) -> Value {
    json!({
        "time": format!("{}ms", limits.time.0.as_micros().div_ceil(1000)),
        "memory": format!("{}m", limits.memory.0.div_ceil(1 << 20)),
    })
}

/// Returns `points` as a YAML number. Hydro truncates a total to two decimal places, so a fraction
/// is rounded up to ten decimal places, to keep a total of 100 from becoming 99.99.
fn format_score(points: f64) -> Value {
    match (points - points.round()).abs() < 1e-9 {
        true => json!(points.round() as u64),
        false => json!((points * 1e10).ceil() / 1e10),
    }
}

/// Adds the test files of `subtasks[index]` to `writer`, and returns its entry in `config.yaml`.
/// Fails if it has no points and the total is under 100.
fn add_subtask(
    problem: &Problem,
    subtasks: &[FlatSubtask],
    index: usize,
    writer: &mut PackageWriter,
) -> Result<Value> {
    let aggregate_points = |subtask: &FlatSubtask| {
        let points = subtask.tests.iter().map(|&(_, points)| points);
        match subtask.aggregate {
            Aggregate::Min => ("min", points.fold(f64::MAX, f64::min)),
            Aggregate::Max => ("max", points.fold(0.0, f64::max)),
            _ => ("sum", points.sum()),
        }
    };
    let subtask = &subtasks[index];
    let (rule, points) = aggregate_points(subtask);
    // Hydro runs the cases of a zero-point subtask only if its type is `sum`.
    let rule = match problem.groups[subtask.group].scoring.is_ignored {
        true => "min",
        false if points == 0.0 => "sum",
        false => rule,
    };
    // Hydro gives a zero-point subtask the difference between 100 and the other subtasks' points.
    if points == 0.0
        && subtasks
            .iter()
            .map(|other| aggregate_points(other).1)
            .sum::<f64>()
            < DEFAULT_POINTS - 1e-6
    {
        return Err(
            Hydro.create_unsupported_error("a group of no points where the total is under 100")
        );
    }
    let mut cases = Vec::new();
    for &(test, test_points) in &subtask.tests {
        let is_safe = |c: char| c.is_alphanumeric() || "-_".contains(c);
        let stem = test.name.replace(|c| !is_safe(c), "_");
        let (input, output) = (format!("{stem}.in"), format!("{stem}.out"));
        writer.copy_file(format!("testdata/{input}"), &test.input)?;
        writer.copy_file(format!("testdata/{output}"), &test.answer)?;
        let mut case = match problem.rules.get_test_limits(test, "") {
            test_limits if test_limits == problem.rules.limits => json!({}),
            other => format_limits(other),
        };
        (case["input"], case["output"]) = (input.into(), output.into());
        if test_points > 0.0 && (rule == "sum" || test_points != points) {
            case["score"] = format_score(test_points);
        }
        cases.push(case);
    }
    let mut subtask_config =
        json!({ "id": index + 1, "type": rule, "score": format_score(points), "cases": cases });
    let requires = &problem.groups[subtask.group].requires;
    let is_required = |other: &FlatSubtask| {
        problem
            .iter_ancestors(other.group)
            .any(|group| requires.contains(&group))
    };
    let required = subtasks
        .iter()
        .zip(1_usize..)
        .filter(|(other, _)| is_required(other));
    if !requires.is_empty() {
        subtask_config["if"] = required.map(|(_, id)| id).collect();
    }
    Ok(subtask_config)
}

/// Adds the checker or interactor to `config` and `writer`, or the comparison if there is neither.
/// Fails if Hydro cannot run the program with the same results.
fn add_judge_program(
    problem: &Problem,
    config: &mut Value,
    writer: &mut PackageWriter,
) -> Result<()> {
    let rules = &problem.rules;
    let Some(judge_program) = rules.iter_judge_programs().last() else {
        return add_comparison(rules.comparison, config, writer);
    };
    let protocol = match judge_program.protocol {
        Protocol::Testlib(unit) => {
            if matches!(unit, PointsUnit::Points | PointsUnit::Percent) {
                writer.add_note(
                    "Hydro reads the amount in `quitp` as a share of the test, or a percentage",
                );
            }
            Protocol::Testlib(PointsUnit::ShareOrPercent)
        }
        other => other,
    };
    let Some(&(kind, _)) = PROTOCOLS
        .iter()
        .find(|(_, candidate)| *candidate == protocol)
    else {
        return Err(Hydro.create_unsupported_error("a checker of the CMS or oj protocol"));
    };
    let requires_score_file = |test: &Test| {
        use ScoreFiles::*;
        matches!(
            test.options.score_files,
            Absolute | Relative | Unbounded | Overriding
        )
    };
    if protocol == Protocol::Icpc && problem.tests.iter().any(requires_score_file) {
        return Err(Hydro.create_unsupported_error("a score file for an accepted output"));
    }
    subtasks::require_self_contained(Hydro, &judge_program.source_spec)?;
    let role = match &rules.task_type {
        TaskType::Batch => {
            config["checker_type"] = kind.into();
            "checker"
        }
        TaskType::Interactive(interactor) if kind == "testlib" && !interactor.is_output_checked => {
            config["type"] = "interactive".into();
            "interactor"
        }
        TaskType::Interactive(_) => {
            return Err(Hydro.create_unsupported_error(
                "an interactor that is not testlib's, or whose output is checked afterwards",
            ));
        }
    };
    // `ShareOrPercent` is Hydro's own protocol, so such a program already prints its verdict.
    if kind == "testlib" && judge_program.protocol != protocol {
        require_verdict_message(role, &judge_program.source_spec)?;
    }
    if !problem.rules.floors_partial_scores && protocol != Protocol::Icpc {
        writer.add_note("Hydro rounds a test's partial score down to whole points");
    }
    let name = format!(
        "{role}.{}",
        files::get_extension(&judge_program.source_spec.path)
    );
    writer.copy_file(format!("testdata/{name}"), &judge_program.source_spec.path)?;
    config[role] = name.into();
    Ok(())
}

/// Fails unless `source_spec` includes `testlib.h` or prints `ok ` to standard error. Hydro reads
/// that message as the verdict, so a program that only sets its exit status rejects every output.
fn require_verdict_message(role: &str, source_spec: &SourceSpec) -> Result<()> {
    const HELP: &str = "Hydro reads testlib's message; include testlib.h, or print \
                        \"ok correct\" to standard error on acceptance";
    let source = external::read_source(&source_spec.path)?;
    let prints_message = String::from_utf8_lossy(&source).lines().any(|line| {
        let contains_any = |patterns: &[&str]| patterns.iter().any(|text| line.contains(text));
        let directive = line.trim_start().strip_prefix('#').unwrap_or_default();
        directive.trim_start().starts_with("include") && directive.contains("testlib.h")
            || contains_any(&["\"ok ", "'ok "])
                && contains_any(&["stderr", "cerr", ">&2", ".err", "eprint"])
    });
    ensure!(
        prints_message,
        diagnostic!(
            "the Hydro format cannot express the {role} {}, which reports its verdict only by \
             exit status",
            files::get_file_name(&source_spec.path)
        )
        .with_help(HELP)
    );
    Ok(())
}

/// Selects the built-in Hydro checker that is equivalent to `comparison`, and adds a note about any
/// difference. Fails if there is none.
fn add_comparison(
    comparison: Comparison,
    config: &mut Value,
    writer: &mut PackageWriter,
) -> Result<()> {
    let testlib_checker = match comparison.to_string() {
        name if matches!(comparison, Comparison::Stock(_)) => name,
        name => match name.as_str() {
            "tokens" => "wcmp".into(),
            "line-tokens" => "lcmp".into(),
            "hydro-lines" => return Ok(()),
            "lines" => {
                writer.add_note(
                    "Hydro also ignores tabs at the ends of lines, but not spaces on a last blank \
                     line",
                );
                return Ok(());
            }
            "strict-lines" => {
                config["checker_type"] = "strict".into();
                return Ok(());
            }
            _ => {
                return Err(Hydro.create_unsupported_error(format_args!(
                    "the comparison `{name}` without a checker"
                )));
            }
        },
    };
    (config["checker_type"], config["checker"]) = ("testlib".into(), testlib_checker.into());
    Ok(())
}

/// Sets `filename` if the problem requires file I/O. Fails unless the files are `NAME.in` and
/// `NAME.out`, the only form that Hydro supports.
fn set_file_io(io: &IoSettings, config: &mut Value) -> Result<()> {
    if io.allows_streams || io.input_file.is_none() && io.output_file.is_none() {
        return Ok(());
    }
    let stem = io
        .input_file
        .as_deref()
        .and_then(|name| name.strip_suffix(".in"));
    let stem = stem.filter(|stem| io.output_file == Some(format!("{stem}.out")));
    config["filename"] = stem
        .ok_or_else(|| Hydro.create_unsupported_error("files that are not NAME.in and NAME.out"))?
        .into();
    Ok(())
}

/// Adds the allowed languages and their time and memory factors to `config`.
fn add_languages(problem: &Problem, config: &mut Value) {
    let get_hydro_names = |id: &String| {
        let id = id.clone();
        (LANGUAGES.iter())
            .filter_map(move |&(name, language_id)| (language_id == id).then_some(name))
    };
    let get_rates = |factors: &BTreeMap<String, f64>| -> BTreeMap<_, _> {
        (factors.iter())
            .flat_map(|(id, &factor)| get_hydro_names(id).map(move |name| (name, factor)))
            .collect()
    };
    let mut time_rates = get_rates(&problem.rules.time_factors);
    // Hydro doubles Java's time limit by default.
    time_rates.entry("java").or_insert(1.0);
    config["time_limit_rate"] = json!(time_rates);
    if !problem.rules.memory_factors.is_empty() {
        config["memory_limit_rate"] = json!(get_rates(&problem.rules.memory_factors));
    }
    if !problem.rules.languages.is_empty() {
        config["langs"] = problem
            .rules
            .languages
            .iter()
            .flat_map(get_hydro_names)
            .collect();
    }
}

/// Adds the extra files for submissions, including overlays, and those for the checker. Fails if
/// they differ between tests, or if an overlay file is not a header or a Python module.
fn add_extra_files(
    problem: &Problem,
    subtasks: &[FlatSubtask],
    config: &mut Value,
    writer: &mut PackageWriter,
) -> Result<()> {
    let tests = subtasks.iter().flat_map(|subtask| &subtask.tests);
    let mut file_lists: Vec<_> = tests
        .map(|(test, _)| (&test.options.solution_files, &test.options.checker_files))
        .collect();
    file_lists.dedup();
    let [(user_files, judge_files)] = file_lists[..] else {
        return Err(Hydro.create_unsupported_error("extra files for individual tests"));
    };
    let iter_overlay_paths = || {
        problem
            .rules
            .overlays
            .iter()
            .flat_map(|overlay| &overlay.paths)
    };
    if !iter_overlay_paths()
        .all(|path| ["h", "hh", "hpp", "py"].contains(&files::get_extension(path).as_str()))
    {
        return Err(Hydro.create_unsupported_error("a grader that is linked with solutions"));
    }
    let user_files: BTreeSet<&PathBuf> = user_files.iter().chain(iter_overlay_paths()).collect();
    let judge_files: BTreeSet<_> = judge_files.iter().collect();
    for path in user_files.union(&judge_files) {
        writer.copy_file(format!("testdata/{}", files::get_file_name(path)), path)?;
    }
    for (key, paths) in [
        ("user_extra_files", user_files),
        ("judge_extra_files", judge_files),
    ] {
        if !paths.is_empty() {
            config[key] = paths
                .into_iter()
                .map(|path| files::get_file_name(path))
                .collect();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
