//! Exporting a problem as a Luogu package: numbered test files and `config.yml` in one directory.

use std::fmt::Write;

use anyhow::Result;

use super::format::ExportFormat::Luogu;
use super::package_writer::PackageWriter;
use super::subtasks::{self, FlatSubtask};
use crate::base::{files, text};
use crate::package::luogu::{
    AGGREGATES, CHECKER_FILE, CONFIG_FILE, DIRECTIVE_PREFIX, LIBRARY_FILE,
};
use crate::problem::{Aggregate, Comparison, PointsUnit, Problem, Protocol, TaskType};

/// The largest factor by which points are multiplied to make them integers.
const MAX_SCORE_SCALE: u32 = 10_000;
/// Luogu's limit on the unpacked size of a package.
const MAX_PACKAGE_BYTES: u64 = 100 << 20;

/// Adds the Luogu package for the tests at `test_indices` to `writer`. Settings that exist only on
/// Luogu's website become notes.
pub fn export_problem(
    problem: &Problem,
    test_indices: &[usize],
    writer: &mut PackageWriter,
) -> Result<()> {
    let subtasks = subtasks::flatten_groups(Luogu, problem, test_indices, writer)?;
    let tests = || subtasks.iter().flat_map(|subtask| &subtask.tests);
    let uses_files =
        problem.rules.io.input_file.is_some() || problem.rules.io.output_file.is_some();
    let factors = problem
        .rules
        .time_factors
        .values()
        .chain(problem.rules.memory_factors.values());
    if uses_files && !problem.rules.io.allows_streams {
        return Err(Luogu.create_unsupported_error("input and output in named files"));
    }
    if subtasks
        .iter()
        .any(|subtask| !problem.groups[subtask.group].requires.is_empty())
    {
        return Err(Luogu.create_unsupported_error("groups that depend on others"));
    }
    if tests().any(|(test, _)| {
        !test.options.solution_files.is_empty() || !test.options.checker_files.is_empty()
    }) {
        return Err(Luogu.create_unsupported_error("extra files for solutions or checkers"));
    }
    if factors.count() > 0 {
        writer.add_note("Luogu gives every language the same limits");
    }
    add_programs(problem, writer)?;
    let paths = tests().flat_map(|(test, _)| [&test.input, &test.answer]);
    if paths
        .filter_map(|path| Some(path.metadata().ok()?.len()))
        .sum::<u64>()
        > MAX_PACKAGE_BYTES
    {
        writer.add_note("the tests are larger than the 100 MB that Luogu lets users upload");
    }
    let config = add_tests(problem, &subtasks, writer)?;
    writer.add_file(CONFIG_FILE, config)
}

/// Adds the test files to `writer`, and returns the text of `config.yml`.
fn add_tests(
    problem: &Problem,
    subtasks: &[FlatSubtask],
    writer: &mut PackageWriter,
) -> Result<String> {
    let mut config = String::new();
    let scale = compute_score_scale(subtasks, writer);
    if scale > 1 {
        writeln!(config, "{DIRECTIVE_PREFIX} scale {scale}")?;
    }
    // Luogu allows only one sequence of digits in a file name, so the tests are renumbered.
    let mut test_number = 0;
    for (subtask, id) in subtasks.iter().zip(0..) {
        for (rule, _) in AGGREGATES
            .iter()
            .filter(|(_, rule)| *rule == subtask.aggregate)
        {
            writeln!(config, "{DIRECTIVE_PREFIX} subtask {id} {rule}")?;
            if subtask.aggregate != Aggregate::Sum {
                writer.add_note(format!(
                    "on Luogu's website, set subtask {id} to take the {rule}"
                ));
            }
        }
        for &(test, points) in &subtask.tests {
            test_number += 1;
            writer.copy_file(format!("{test_number}.in"), &test.input)?;
            writer.copy_file(format!("{test_number}.out"), &test.answer)?;
            let limits = problem.rules.get_test_limits(test, "");
            writeln!(
                config,
                "{test_number}.in: # {}",
                text::escape_nonprintable(&test.name)
            )?;
            writeln!(
                config,
                "  timeLimit: {}",
                limits.time.0.as_micros().div_ceil(1000)
            )?;
            writeln!(config, "  memoryLimit: {}", limits.memory.0.div_ceil(1024))?;
            writeln!(config, "  score: {}", (points * f64::from(scale)).round())?;
            writeln!(config, "  subtaskId: {id}")?;
        }
    }
    Ok(config)
}

/// Returns the smallest factor that makes every test's points an integer, or [`MAX_SCORE_SCALE`] if
/// there is none. Rounding the points instead would change rankings. Adds a note if the factor is
/// above 1.
fn compute_score_scale(subtasks: &[FlatSubtask], writer: &mut PackageWriter) -> u32 {
    let tests = subtasks.iter().flat_map(|subtask| &subtask.tests);
    let mut points: Vec<_> = tests.map(|&(_, points)| points).collect();
    points.dedup();
    let is_integer = |number: f64| (number - number.round()).abs() < 1e-7;
    let exact_scale = (1..=MAX_SCORE_SCALE).find(|&scale| {
        points
            .iter()
            .all(|points| is_integer(points * f64::from(scale)))
    });
    let scale = exact_scale.unwrap_or(MAX_SCORE_SCALE);
    if scale > 1 {
        let rounding = exact_scale.map_or(" and rounded", |_| "");
        writer.add_note(format!(
            "Luogu's points are integers, so all are multiplied by {scale}{rounding}"
        ));
    }
    scale
}

/// Adds the checker or interactor, and the library that is linked with submissions. Fails if Luogu
/// cannot run them or, if there is no judge program, lacks the comparison.
fn add_programs(problem: &Problem, writer: &mut PackageWriter) -> Result<()> {
    let rules = &problem.rules;
    let overlay_paths: Vec<_> = problem
        .rules
        .overlays
        .iter()
        .flat_map(|overlay| &overlay.paths)
        .collect();
    let is_cpp = |path| ["cpp", "cc", "cxx"].contains(&files::get_extension(path).as_str());
    match (&overlay_paths[..], &rules.task_type) {
        ([], TaskType::Batch) => {}
        ([], TaskType::Interactive(_)) => writer.add_file(LIBRARY_FILE, "")?,
        ([library], TaskType::Batch | TaskType::Interactive(_))
            if is_cpp(library) && rules.checkers.is_empty() =>
        {
            writer.copy_file(LIBRARY_FILE, library)?
        }
        ([_, ..], _) => {
            return Err(Luogu.create_unsupported_error(
                "a grader that is more than one C++ file, or has a checker",
            ));
        }
    }
    if rules
        .task_type
        .get_interactor()
        .is_some_and(|interactor| interactor.is_output_checked)
    {
        return Err(
            Luogu.create_unsupported_error("an interactor whose output is checked afterwards")
        );
    }
    if rules.task_type.get_interactor().is_some() || !overlay_paths.is_empty() {
        writer.add_note("on Luogu's website, tag the problem as interactive");
    }
    let Some(judge_program) = rules.iter_judge_programs().last() else {
        return match rules.comparison {
            Comparison::Lines => Ok(()),
            Comparison::HydroLines => {
                writer.add_note("Luogu does not ignore tabs at the ends of lines");
                Ok(())
            }
            other => Err(Luogu.create_unsupported_error(format_args!(
                "the comparison `{other}` without a checker"
            ))),
        };
    };
    let (Protocol::Testlib(unit), true) = (
        judge_program.protocol,
        is_cpp(&judge_program.source_spec.path),
    ) else {
        return Err(Luogu
            .create_unsupported_error("a checker or an interactor that is not testlib's, in C++"));
    };
    if unit != PointsUnit::Share {
        writer.add_note("Luogu reads the amount in `quitp` as a share of the test, from 0 to 1");
    }
    subtasks::require_self_contained(Luogu, &judge_program.source_spec)?;
    writer.add_note("on Luogu's website, tag the problem as Special Judge");
    writer.copy_file(CHECKER_FILE, &judge_program.source_spec.path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::package::export::test_fixtures::{create_problem, list_test_indices};

    /// Returns the text of `config.yml` for all tests of `problem`.
    fn format_config(problem: &Problem) -> String {
        let (test_indices, mut writer) = (list_test_indices(problem), PackageWriter::default());
        let subtasks =
            subtasks::flatten_groups(Luogu, problem, &test_indices, &mut writer).unwrap();
        add_tests(problem, &subtasks, &mut writer).unwrap()
    }

    #[test]
    fn points_are_scaled_by_the_smallest_factor_that_makes_them_integers() {
        for (points, expected_scores) in [
            ([40.0, 60.0], ["40", "60"]),
            ([2.5, 0.2], ["25", "2"]),
            ([100.0 / 3.0, 0.5], ["200", "3"]),
            // No factor is exact, so these are multiplied by 10000 and rounded.
            ([1.0, 1.0 / 10_007.0], ["10000", "1"]),
        ] {
            let config = format_config(&create_problem(&[(Aggregate::Sum, &points)]));
            let scores = config
                .lines()
                .filter_map(|line| line.strip_prefix("  score: "));
            assert_eq!(Vec::from_iter(scores), expected_scores);
        }
    }

    #[test]
    fn tests_are_numbered_across_subtasks() {
        let config = format_config(&create_problem(&[
            (Aggregate::Sum, &[1.0]),
            (Aggregate::Min, &[1.0]),
        ]));
        let lines =
            (config.lines()).filter(|line| line.contains(".in") || line.contains("subtaskId"));
        assert_eq!(
            Vec::from_iter(lines),
            [
                "1.in: # g1/1",
                "  subtaskId: 0",
                "2.in: # g2/1",
                "  subtaskId: 1"
            ]
        );
    }
}
