//! Reads the tests and groups of a Polygon testset.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexSet;

use super::command;
use super::xml::XmlElement;
use crate::base::diagnostic::diagnostic;
use crate::package::external;
use crate::problem::{
    Aggregate, DEFAULT_POINTS, Group, InputOrigin, PointsUnit, Problem, Recipe, Test, TestOptions,
};

/// The name of the group of the tests that have no `group` attribute.
const DEFAULT_GROUP_NAME: &str = "tests";

/// Adds the limits, tests and groups of `testset` to `problem`. Each test's options extend
/// `shared_options`. Validators get `--testset` and `--group` arguments, as do the checker and
/// interactor if `judge_programs_read_group`. `unit` is the unit of the checker's points.
pub fn read_testset(
    testset: XmlElement,
    shared_options: &TestOptions,
    judge_programs_read_group: bool,
    unit: PointsUnit,
    problem: &mut Problem,
) -> Result<()> {
    let (time, memory) = (
        testset.require_child("time-limit")?,
        testset.require_child("memory-limit")?,
    );
    problem.rules.limits.time =
        (format!("{}ms", time.get_text()).parse()).map_err(|cause| time.make_error(cause))?;
    problem.rules.limits.memory =
        (format!("{}B", memory.get_text()).parse()).map_err(|cause| memory.make_error(cause))?;
    let input_pattern = testset.require_child("input-path-pattern")?;
    let answer_pattern = testset.find_first("answer-path-pattern");
    let test_elements = testset.find_all("tests/test");
    if let Some(count) = testset.find_first("test-count")
        && count.get_text().parse() != Ok(test_elements.len())
    {
        let cause =
            diagnostic!("{} tests are listed", test_elements.len()).with_help("correct the count");
        return Err(count.make_error(cause));
    }
    let mut groups = IndexSet::new();
    for (test, number) in test_elements.into_iter().zip(1..) {
        let mut arguments = vec![
            "--testset".into(),
            testset.get_attribute("name").unwrap_or("tests").into(),
        ];
        if let Some(group) = test.get_attribute("group") {
            arguments.extend(["--group".into(), group.into()]);
        }
        let input = expand_path_pattern(input_pattern, number)?;
        problem.tests.push(Test {
            name: format!("{number:02}"),
            group: groups
                .insert_full(test.get_attribute("group").unwrap_or(DEFAULT_GROUP_NAME))
                .0,
            points: read_points(test)?,
            is_sample: test.get_attribute("sample") == Some("true"),
            origin: read_origin(test, number, input.is_file(), problem)?,
            answer: match answer_pattern {
                Some(answer_pattern) => expand_path_pattern(answer_pattern, number)?,
                None => input.with_extension("a"),
            },
            input,
            options: Arc::new(TestOptions {
                checker_arguments: if judge_programs_read_group {
                    arguments.clone()
                } else {
                    Vec::new()
                },
                validator_arguments: arguments,
                ..shared_options.clone()
            }),
        });
    }
    add_groups(testset, &groups, unit, problem)
}

/// Substitutes `number` into the text of `pattern`, such as `tests/%02d`, and resolves the path in
/// the package.
pub fn expand_path_pattern(pattern: XmlElement, number: usize) -> Result<PathBuf> {
    let expanded = pattern
        .get_text()
        .split_once('%')
        .and_then(|(prefix, rest)| {
            let (width, suffix) = rest.split_once('d')?;
            let width = usize::from(format!("0{width}").parse::<u8>().ok()?);
            Some(format!("{prefix}{number:0width$}{suffix}"))
        });
    let make_error = || {
        pattern.make_error(
            diagnostic!("the pattern has no number").with_help("write one such as tests/%02d"),
        )
    };
    pattern.resolve_path(&expanded.ok_or_else(make_error)?)
}

/// Returns the `points` attribute of `element`, or 0 if it is absent.
fn read_points(element: XmlElement) -> Result<f64> {
    external::validate_points(element.get_number("points")?.unwrap_or(0.0))
        .map_err(|cause| element.make_error(&cause))
}

/// Returns the generator recipe of `test` if it has a `cmd` and its input file is missing.
/// Otherwise returns [`InputOrigin::ListedFile`]. `number` is the 1-based position of the test.
fn read_origin(
    test: XmlElement,
    number: usize,
    has_input_file: bool,
    problem: &Problem,
) -> Result<InputOrigin> {
    let Some(command) = test.get_attribute("cmd").filter(|_| !has_input_file) else {
        return Ok(InputOrigin::ListedFile);
    };
    let argv = command::split_command(command).map_err(|cause| test.make_error(cause))?;
    let mut argv = argv.into_iter();
    let generator = argv.next().unwrap_or_default();
    if !problem.authoring.generators.contains_key(&generator) {
        return Err(test.make_error(
            diagnostic!("the package has no generator `{generator}`")
                .with_help("download the full package, which has every test"),
        ));
    }
    let files = match test.get_attribute("from-file") {
        Some(file) if file.contains(['/', '\\']) => {
            return Err(test.make_unsupported_error("a path in `from-file`"));
        }
        Some(file) => vec![file.into(), format!("0{file}"), format!("00{file}")],
        None => ["", "0", "00"]
            .map(|padding| format!("{padding}{number}"))
            .into(),
    };
    Ok(InputOrigin::Recipe(Recipe {
        generator,
        arguments: argv.collect(),
        output_files: files,
    }))
}

/// Adds a group for each of `names`, with its points policy and dependencies. If the testset has no
/// points, its tests share [`DEFAULT_POINTS`].
fn add_groups(
    testset: XmlElement,
    names: &IndexSet<&str>,
    unit: PointsUnit,
    problem: &mut Problem,
) -> Result<()> {
    let declared_groups = testset.find_all("groups/group").into_iter();
    let declared_groups: HashMap<_, _> = declared_groups
        .map(|group| (group.get_attribute("name"), group))
        .collect();
    let mut group_totals = vec![0.0; names.len()];
    for test in &problem.tests {
        group_totals[test.group] += test.points;
    }
    for (index, &name) in names.iter().enumerate() {
        let mut group = Group {
            name: name.into(),
            ..Group::default()
        };
        if let Some(&settings) = declared_groups.get(&Some(name)) {
            if group_totals[index] == 0.0 {
                group_totals[index] = read_points(settings)?;
                problem.distribute_points(group_totals[index], |test| test.group == index);
            }
            match settings.get_attribute("points-policy") {
                None | Some("each-test") => {}
                Some("complete-group") => {
                    let declared_points =
                        Some(read_points(settings)?).filter(|&points| points > 0.0);
                    group_totals[index] = declared_points.unwrap_or(group_totals[index]);
                    group.scoring.aggregate = match unit {
                        PointsUnit::Percent => Aggregate::Min,
                        _ => Aggregate::AllOrNothing,
                    };
                    group.scoring.points = Some(group_totals[index]);
                }
                Some(other) => {
                    return Err(settings
                        .make_unsupported_error(format_args!("the points policy `{other}`")));
                }
            }
            // A dependency on a group without tests is always satisfied.
            let required = settings.find_all("dependencies/dependency").into_iter();
            let required =
                required.filter_map(|other| names.get_index_of(other.get_attribute("group")?));
            group.requires = required.filter(|&other| other != index).collect();
        }
        problem.groups.push(group);
    }
    for test in &mut problem.tests {
        // Each test of a `Min` group is worth the group's total, so that the lowest percentage
        // determines the score.
        if problem.groups[test.group].scoring.aggregate == Aggregate::Min {
            test.points = group_totals[test.group];
        }
    }
    if group_totals.iter().all(|&total| total == 0.0) {
        problem.distribute_points(DEFAULT_POINTS, |_| true);
        for group in &mut problem.groups {
            group.scoring = Default::default();
        }
    }
    external::validate_group_dependencies(&problem.groups)
        .map_err(|cause| testset.make_error(&cause))
}
