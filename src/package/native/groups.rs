//! Reads the `[[groups]]` of `problem.toml` and their tests.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;

use super::schema::{GroupSettings, ScoringSettings, TestSettings};
use crate::base::diagnostic::{Diagnostic, diagnostic};
use crate::base::settings::SettingsFile;
use crate::base::{shell, text};
use crate::package::{plain, test_discovery};
use crate::problem::{
    Aggregate, AuthoringData, DEFAULT_POINTS, Group, InputOrigin, LimitOverrides, Problem, Recipe,
    Test, TestOptions,
};

/// The name of the directory that has a subdirectory of tests for each group.
pub const TESTS_DIRECTORY: &str = "tests";

/// Adds `groups` and their tests to `problem`, and assigns the tests' points. If no group has
/// `points`, the tests outside opt-in and sample groups share [`DEFAULT_POINTS`]. If there are only
/// such groups, all tests share them.
pub fn add_groups(
    file: &SettingsFile,
    groups: Vec<GroupSettings>,
    problem: &mut Problem,
) -> Result<()> {
    let points: Vec<_> = groups.iter().map(|group| group.points).collect();
    let templates = groups
        .into_iter()
        .map(|group| add_group(file, group, problem));
    let templates: Vec<_> = templates.collect::<Result<_>>()?;
    add_unlisted_tests(problem, &templates)?;
    let is_scored = |group: &Group, template: &Test| !group.is_opt_in && !template.is_sample;
    let is_scored: Vec<_> = (problem.groups.iter().zip(&templates))
        .map(|(group, template)| is_scored(group, template))
        .collect();
    if points.iter().all(Option::is_none) {
        let has_only_samples = !is_scored.contains(&true);
        problem.distribute_points(DEFAULT_POINTS, |test| {
            is_scored[test.group] || has_only_samples
        });
    }
    for tests in problem.tests.chunk_by_mut(|a, b| a.group == b.group) {
        let group = tests[0].group;
        let default_total = tests.iter().map(|test| test.points).sum();
        let total_points = points[group].map_or(default_total, |points| points.0);
        let points_per_test = match problem.groups[group].scoring.aggregate {
            Aggregate::Min => total_points,
            _ => total_points / tests.len() as f64,
        };
        tests
            .iter_mut()
            .for_each(|test| test.points = points_per_test);
    }
    Ok(())
}

/// Adds one group and its listed tests. Returns a template with the fields that its tests share.
fn add_group(file: &SettingsFile, settings: GroupSettings, problem: &mut Problem) -> Result<Test> {
    let group_name = &settings.name.get_ref().0;
    if problem.groups.iter().any(|group| group.name == *group_name) {
        return Err(file.create_error(settings.name.span(), "another group has this name"));
    }
    let mut group = Group {
        name: group_name.clone(),
        is_opt_in: settings.opt_in,
        is_on_demand: settings.stored == Some(false),
        ..Group::default()
    };
    group.scoring.aggregate = match settings.scoring {
        ScoringSettings::Sum => Aggregate::Sum,
        ScoringSettings::Min => Aggregate::Min,
        ScoringSettings::AllOrNothing => Aggregate::AllOrNothing,
    };
    for required in settings.requires {
        let index = (problem.find_group(required.get_ref())).map_err(|error| {
            let mut diagnostic = Diagnostic::from(&error);
            diagnostic
                .message
                .insert_str(0, "a group requires only groups above it: ");
            file.create_error(required.span(), diagnostic)
        })?;
        group.requires.push(index);
    }
    for (quantity, range) in settings.bounds {
        let (min, max) = *range.get_ref();
        if min > max {
            return Err(file.create_error(range.span(), "a bound is written [min, max]"));
        }
        group.bounds.insert(quantity, min..=max);
    }
    let template = Test {
        group: problem.groups.len(),
        is_sample: settings.sample,
        options: Arc::new(TestOptions {
            limits: LimitOverrides {
                time: settings.time_limit,
                memory: settings.memory_limit,
                output: None,
            },
            validator_arguments: vec!["--group".into(), group_name.clone()],
            ..TestOptions::default()
        }),
        ..Test::default()
    };
    let directory = problem.root.join(TESTS_DIRECTORY);
    for (test_name, entry) in settings.tests {
        let (name, entry) = (format!("{group_name}/{}", test_name.get_ref().0), entry.0);
        let mut test = Test {
            input: directory.join(format!("{name}.in")),
            answer: directory.join(format!("{name}.ans")),
            is_sample: template.is_sample || entry.sample,
            name,
            ..template.clone()
        };
        if entry.time_limit.is_some() || entry.memory_limit.is_some() {
            let limits = &mut Arc::make_mut(&mut test.options).limits;
            limits.time = entry.time_limit.or(limits.time);
            limits.memory = entry.memory_limit.or(limits.memory);
        }
        test.origin = parse_origin(entry, &problem.authoring)
            .map_err(|cause| file.create_error(test_name.span(), cause))?;
        problem.tests.push(test);
    }
    problem.groups.push(group);
    Ok(template)
}

/// Returns the origin of a test's input: its recipe, its inline text or a stored file.
fn parse_origin(test: TestSettings, authoring: &AuthoringData) -> Result<InputOrigin, Diagnostic> {
    match (test.recipe, test.input) {
        (Some(_), Some(_)) => Err("a test has a `recipe` or an `input`, not both".into()),
        (Some(line), _) => parse_recipe(&line, authoring).map(InputOrigin::Recipe),
        (_, Some(text)) if text.ends_with('\n') || text.is_empty() => Ok(InputOrigin::Text(text)),
        (_, Some(text)) => Ok(InputOrigin::Text(text + "\n")),
        (None, None) => Ok(InputOrigin::ListedFile),
    }
}

/// Parses the recipe `line`. Its first token selects the generator if it names one; otherwise every
/// token is an argument of the default generator, whose name is "".
fn parse_recipe(line: &str, authoring: &AuthoringData) -> Result<Recipe, Diagnostic> {
    let mut arguments = shell::split_arguments(line)?;
    let first_argument = arguments.first().cloned().unwrap_or_default();
    let generator = match authoring.generators.contains_key(&first_argument) {
        true if !arguments.is_empty() => arguments.remove(0),
        _ if authoring.generators.contains_key("") => String::new(),
        _ if authoring.generators.is_empty() => {
            let help = "name one with `generator = …` at the top, or put it in generators/";
            return Err(diagnostic!("a recipe needs a generator").with_help(help));
        }
        _ => {
            let help = text::suggest_alternative(
                &first_argument,
                authoring.generators.keys().map(String::as_str),
            );
            return Err(diagnostic!("there is no generator `{first_argument}`").with_help(help));
        }
    };
    Ok(Recipe {
        generator,
        arguments,
        output_files: Vec::new(),
    })
}

/// Adds the inputs in each group's directory that `problem.toml` does not list, after the group's
/// listed tests. `templates` is indexed like `problem.groups`. Files that belong to no group or no
/// test are recorded in `problem.load_diagnostics`.
fn add_unlisted_tests(problem: &mut Problem, templates: &[Test]) -> Result<()> {
    let directory = problem.root.join(TESTS_DIRECTORY);
    if !directory.exists() {
        return Ok(());
    }
    let listed_names: HashSet<_> = problem.tests.iter().map(|test| test.name.clone()).collect();
    let pairs = test_discovery::find_pairs(&directory)?.into_iter();
    for pair in pairs.filter(|pair| !listed_names.contains(&pair.name)) {
        if pair.input.is_none() {
            problem.load_diagnostics.unmatched_files.extend(pair.answer);
            continue;
        }
        let (directory_name, _) = pair.name.split_once('/').unwrap_or_default();
        match (problem.groups.iter()).position(|group| group.name == directory_name) {
            Some(group) => problem.tests.push(Test {
                is_sample: templates[group].is_sample,
                options: templates[group].options.clone(),
                ..plain::make_test(pair, group)?
            }),
            None => problem
                .load_diagnostics
                .ungrouped_inputs
                .push(pair.input.unwrap_or_default()),
        }
    }
    problem.tests.sort_by_key(|test| test.group);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::ProgramSpec;

    #[test]
    fn recipe_selects_a_named_generator_or_else_the_default() {
        let mut authoring = AuthoringData::default();
        let generator = ProgramSpec::Builtin("p3956".into());
        authoring
            .generators
            .insert("tree".into(), generator.clone());
        assert_eq!(
            parse_recipe("graph 5", &authoring).unwrap_err().message,
            "there is no generator `graph`"
        );
        authoring.generators.insert(String::new(), generator);
        for (line, name, arguments) in [
            ("tree 5 'a b'", "tree", ["5", "a b"]),
            ("graph 5", "", ["graph", "5"]),
        ] {
            let recipe = parse_recipe(line, &authoring).unwrap();
            assert_eq!(recipe.generator, name);
            assert_eq!(recipe.arguments, arguments);
        }
    }
}
