//! The logic that the Luogu and Hydro exports share. Both formats have a flat list of subtasks,
//! whose scores are summed.

use std::collections::BTreeMap;

use anyhow::Result;

use super::format::ExportFormat;
use super::package_writer::PackageWriter;
use crate::base::files;
use crate::base::units::Size;
use crate::problem::{Aggregate, Problem, Scoring, SourceSpec, Test};

/// A group of tests in a format that has no nested groups.
pub struct FlatSubtask<'a> {
    /// The index of the group in the problem.
    pub group: usize,
    /// How the test scores are combined: `Sum`, `Min` or `Max`.
    pub aggregate: Aggregate,
    /// The tests, each with the points that it has in the exported package.
    pub tests: Vec<(&'a Test, f64)>,
}

/// Returns one subtask for each group that has a test in `test_indices`, and adds notes about
/// differences in behaviour to `writer`. Fails if the problem uses a feature that neither Luogu nor
/// Hydro supports.
pub fn flatten_groups<'a>(
    format: ExportFormat,
    problem: &'a Problem,
    test_indices: &[usize],
    writer: &mut PackageWriter,
) -> Result<Vec<FlatSubtask<'a>>> {
    let mut tests_by_group = BTreeMap::<_, Vec<_>>::new();
    for test in test_indices.iter().map(|&index| &problem.tests[index]) {
        tests_by_group.entry(test.group).or_default().push(test);
    }
    let options = || tests_by_group.values().flatten().map(|test| &test.options);
    let is_plain_sum = |scoring: Scoring| {
        scoring.aggregate == Aggregate::Sum && scoring.points.is_none() && !scoring.is_ignored
    };
    let mut parent_groups = problem.groups.iter().filter_map(|group| group.parent);
    let mut scorings = tests_by_group
        .keys()
        .map(|&group| problem.groups[group].scoring)
        .chain([problem.rules.scoring]);
    let unsupported_features = [
        (
            problem.rules.time_resolution.is_some(),
            "a time limit that is derived from the solutions",
        ),
        (problem.rules.checkers.len() > 1, "more than one checker"),
        (problem.rules.extra_passes > 0, "several passes"),
        (
            problem.rules.scoring.aggregate != Aggregate::Sum,
            "a total that is not a sum",
        ),
        (
            parent_groups.any(|parent| {
                !is_plain_sum(problem.groups[parent].scoring)
                    || !problem.groups[parent].requires.is_empty()
            }),
            "scoring rules for nested groups",
        ),
        (
            scorings.any(|scoring| {
                scoring.accepts_any
                    || scoring.stops_at_failure && scoring.aggregate == Aggregate::Sum
            }),
            "a sum that stops at a failure, or a group that one test can pass",
        ),
        (
            options().any(|test_options| test_options.reject_points != 0.0),
            "points for a failed test",
        ),
        (
            options().any(|test_options| {
                test_options
                    .comparison
                    .is_some_and(|comparison| comparison != problem.rules.comparison)
            }),
            "a comparison for individual tests",
        ),
        (
            options().any(|test_options| {
                !test_options.solution_arguments.is_empty()
                    || !test_options.checker_arguments.is_empty()
            }),
            "arguments for solutions or checkers",
        ),
    ];
    if let Some((_, feature)) = unsupported_features.iter().find(|(is_used, _)| *is_used) {
        return Err(format.create_unsupported_error(feature));
    }
    if let Some(file) = problem
        .rules
        .io
        .input_file
        .as_ref()
        .filter(|_| problem.rules.io.allows_streams)
    {
        writer.add_note(format!(
            "solutions must use the standard streams on {format}, not {file}"
        ));
    }
    let has_judge_program = problem.rules.iter_judge_programs().next().is_some();
    let subtasks = tests_by_group.into_iter().map(|(group, tests)| {
        let (name, scoring) = (&problem.groups[group].name, problem.groups[group].scoring);
        if has_judge_program && scoring.aggregate == Aggregate::AllOrNothing {
            writer.add_note(format!(
                "group {name} takes its lowest score on {format}, so a partial score is no longer 0"
            ));
        }
        create_subtask(group, scoring, tests)
    });
    Ok(subtasks.collect())
}

/// Converts a group to a subtask with the same scores. An average becomes a sum of scaled points,
/// and all-or-nothing becomes a minimum in which each test has the group's points.
fn create_subtask(group: usize, scoring: Scoring, tests: Vec<&Test>) -> FlatSubtask<'_> {
    let sum: f64 = tests.iter().map(|test| test.points).sum();
    let aggregate = match scoring.aggregate {
        Aggregate::Average => Aggregate::Sum,
        Aggregate::AllOrNothing => Aggregate::Min,
        other => other,
    };
    let get_points = |test: &Test| match scoring.aggregate {
        _ if scoring.is_ignored => 0.0,
        Aggregate::AllOrNothing => scoring.points.unwrap_or(sum),
        Aggregate::Average => test.points / tests.len() as f64,
        _ => test.points,
    };
    FlatSubtask {
        group,
        aggregate,
        tests: tests.iter().map(|&test| (test, get_points(test))).collect(),
    }
}

/// Fails unless `source_spec` is a single file that uses no constants, and includes no header of
/// its package except `testlib.h`.
pub fn require_self_contained(format: ExportFormat, source_spec: &SourceSpec) -> Result<()> {
    let name = files::get_file_name(&source_spec.path);
    if source_spec.path.is_dir() || !source_spec.constants.is_empty() {
        return Err(format.create_unsupported_error(format_args!(
            "{name}, which is a directory or uses constants"
        )));
    }
    let source = files::read_normalized(&source_spec.path, Size::from_mib(16))?;
    for line in String::from_utf8_lossy(&source).lines() {
        let quoted_header = line
            .trim_start()
            .strip_prefix("#include")
            .and_then(|rest| rest.split('"').nth(1));
        if let Some(header) = quoted_header.filter(|&header| header != "testlib.h")
            && (source_spec.path.parent().into_iter().chain(
                source_spec
                    .include_directories
                    .iter()
                    .map(|directory| &**directory),
            ))
            .any(|directory| directory.join(header).exists())
        {
            return Err(format.create_unsupported_error(format_args!(
                "the header {header}, which {name} includes"
            )));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::package::export::test_fixtures::{create_problem, list_test_indices};

    fn flatten_problem(problem: &Problem) -> Result<Vec<FlatSubtask<'_>>> {
        let mut writer = PackageWriter::default();
        flatten_groups(
            ExportFormat::Luogu,
            problem,
            &list_test_indices(problem),
            &mut writer,
        )
    }

    #[test]
    fn each_aggregate_maps_to_an_equivalent_subtask() {
        for (aggregate, expected_aggregate, expected_points) in [
            (Aggregate::Sum, Aggregate::Sum, [10.0, 30.0]),
            (Aggregate::Min, Aggregate::Min, [10.0, 30.0]),
            (Aggregate::Max, Aggregate::Max, [10.0, 30.0]),
            (Aggregate::Average, Aggregate::Sum, [5.0, 15.0]),
            (Aggregate::AllOrNothing, Aggregate::Min, [40.0, 40.0]),
        ] {
            let problem = create_problem(&[(aggregate, &[10.0, 30.0])]);
            let subtask = &flatten_problem(&problem).unwrap()[0];
            let points = Vec::from_iter(subtask.tests.iter().map(|&(_, points)| points));
            assert_eq!(subtask.aggregate, expected_aggregate);
            assert_eq!(points, expected_points, "{aggregate:?}");
        }
    }

    #[test]
    fn group_settings_override_the_points_of_tests() {
        let mut problem =
            create_problem(&[(Aggregate::AllOrNothing, &[1.0]), (Aggregate::Sum, &[1.0])]);
        problem.groups[0].scoring.points = Some(70.0);
        problem.groups[1].scoring.is_ignored = true;
        let subtasks = flatten_problem(&problem).unwrap();
        assert_eq!(
            (subtasks[0].tests[0].1, subtasks[1].tests[0].1),
            (70.0, 0.0)
        );
    }

    #[test]
    fn unsupported_feature_is_named_in_the_error() {
        let assert_rejected = |feature: &str, edit: fn(&mut Problem)| {
            let mut problem = create_problem(&[(Aggregate::Min, &[]), (Aggregate::Sum, &[1.0])]);
            edit(&mut problem);
            let error = flatten_problem(&problem).err().unwrap().to_string();
            assert!(error.contains(feature), "{error}");
        };
        assert_rejected("several passes", |problem| problem.rules.extra_passes = 1);
        assert_rejected("not a sum", |problem| {
            problem.rules.scoring.aggregate = Aggregate::Max
        });
        assert_rejected("nested groups", |problem| {
            problem.groups[1].parent = Some(0)
        });
        assert_rejected("stops at a failure", |problem| {
            problem.groups[1].scoring.stops_at_failure = true
        });
    }
}
