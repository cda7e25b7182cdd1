//! Exporting tests and groups to `data/`. Names are numbered so that their lexicographic order is
//! the suite order.

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::names::format_numbered_name;
use super::programs::{self, OutputValidatorKind};
use super::scoring::{compute_group_score, have_equal_points, require_supported_scoring};
use super::sources;
use crate::package::export::format::ExportFormat::Icpc;
use crate::package::export::package_writer::PackageWriter;
use crate::problem::{Aggregate, DEFAULT_POINTS, Problem, ProgramSpec, ScoreFiles, Test};

type YamlMapping = Map<String, Value>;

/// The assignment of a problem's tests to directories under `data/`.
pub struct DataLayout<'a> {
    /// True if the problem's type is `scoring`, and false if it is `pass-fail`.
    pub is_scoring: bool,
    directories: Vec<DataDirectory<'a>>,
}

/// One test group of the exported package.
struct DataDirectory<'a> {
    /// The path relative to `data/`.
    name: String,
    /// The scoring keys of the directory's `test_group.yaml`.
    scoring: YamlMapping,
    tests: Vec<&'a Test>,
}

impl<'a> DataDirectory<'a> {
    fn new(name: impl Into<String>, tests: Vec<&'a Test>) -> Self {
        Self {
            name: name.into(),
            scoring: YamlMapping::new(),
            tests,
        }
    }

    /// Sets `max_score` to `points`, rounded, and `score_aggregation`. Also sets `score_mode` if
    /// the last test has absolute or relative scores.
    fn with_max_score(mut self, points: f64, aggregation: &str) -> Self {
        (self.scoring).insert("max_score".into(), json!(points.round() as u64));
        (self.scoring).insert("score_aggregation".into(), json!(aggregation));
        let score_mode = match self.tests.last().map(|test| test.options.score_files) {
            Some(ScoreFiles::Absolute) => "absolute",
            Some(ScoreFiles::Relative) => "relative",
            _ => return self,
        };
        (self.scoring).insert("score_mode".into(), json!(score_mode));
        self
    }
}

impl<'a> DataLayout<'a> {
    /// Assigns `tests` to directories. Fails if the format cannot express the problem's scoring. A
    /// sample is always in `sample`, and may also be under `secret`.
    pub fn from_tests(problem: &Problem, tests: &[&'a Test]) -> Result<Self> {
        let mut groups = IndexMap::<usize, Vec<&Test>>::new();
        for test in tests {
            groups.entry(test.group).or_default().push(test);
        }
        require_supported_scoring(problem, &groups)?;
        let is_scoring = problem.rules.scoring.aggregate != Aggregate::AllOrNothing;
        let has_secret_tests = tests.iter().any(|test| !test.is_sample);
        let samples = tests.iter().copied().filter(|test| test.is_sample);
        let sample = DataDirectory::new("sample", samples.collect());
        // A sample that has points, or that another group requires, must also be a secret test.
        groups.retain(|&group, tests| {
            let is_unscored_sample =
                |test: &&Test| test.is_sample && (!is_scoring || test.points == 0.0);
            let is_required = problem
                .groups
                .iter()
                .any(|other_group| other_group.requires.contains(&group));
            !has_secret_tests || is_required || !tests.iter().all(is_unscored_sample)
        });
        let mut directories = match is_scoring {
            true => plan_scored_directories(problem, &groups)?,
            false => vec![DataDirectory::new(
                "secret",
                groups.into_values().flatten().collect(),
            )],
        };
        let points = problem
            .rules
            .scoring
            .points
            .filter(|&points| points != DEFAULT_POINTS);
        if let (false, Some(points)) = (is_scoring, points) {
            return Err(
                Icpc.create_unsupported_error(format!("a pass-fail problem worth {points} points"))
            );
        }
        directories.extend((!sample.tests.is_empty()).then_some(sample));
        Ok(Self {
            is_scoring,
            directories,
        })
    }

    /// Adds the test files and their settings. Arguments that all tests of a directory share are
    /// written to its `test_group.yaml`, and others to a YAML file for each test.
    pub fn add_tests(
        &self,
        problem: &Problem,
        validator: OutputValidatorKind,
        writer: &mut PackageWriter,
    ) -> Result<()> {
        let mut flags = Vec::new();
        for directory in &self.directories {
            let settings_by_test = directory.tests.iter();
            let settings_by_test =
                settings_by_test.map(|test| build_argument_settings(problem, test, validator));
            let settings_by_test = settings_by_test.collect::<Result<Vec<_>>>()?;
            flags.extend(
                settings_by_test
                    .iter()
                    .map(|test_settings| test_settings.get("output_validator_args").cloned()),
            );
            let mut group_settings = directory.scoring.clone();
            let is_uniform = settings_by_test.array_windows().all(|[a, b]| a == b);
            group_settings.extend(
                settings_by_test
                    .first()
                    .filter(|_| is_uniform)
                    .cloned()
                    .unwrap_or_default(),
            );
            if !group_settings.is_empty() {
                writer.add_yaml(
                    format!("data/{}/test_group.yaml", directory.name),
                    &group_settings,
                )?;
            }
            for (index, (test, test_settings)) in
                directory.tests.iter().zip(settings_by_test).enumerate()
            {
                let base_name = test.name.rsplit('/').next().unwrap_or_default();
                let stem = format!(
                    "data/{}/{}",
                    directory.name,
                    format_numbered_name(index, directory.tests.len(), base_name)
                );
                writer.copy_file(format!("{stem}.in"), &test.input)?;
                writer.copy_file(format!("{stem}.ans"), &test.answer)?;
                if !is_uniform && !test_settings.is_empty() {
                    writer.add_yaml(format!("{stem}.yaml"), &test_settings)?;
                }
                for path in &test.options.solution_files {
                    sources::copy_files(&format!("{stem}.files"), path, writer)?;
                }
            }
        }
        // problemtools, the format's reference implementation, ignores test_group.yaml, so flags
        // that all tests share are repeated in the legacy testdata.yaml.
        flags.dedup();
        if let [Some(Value::Array(flags))] = &flags[..] {
            let flags: Vec<_> = flags.iter().filter_map(Value::as_str).collect();
            let settings = json!({ "output_validator_flags": flags.join(" ") });
            writer.add_yaml("data/testdata.yaml", &settings)?;
        }
        Ok(())
    }
}

/// Returns true if `points` is a non-negative integer, apart from floating-point error.
fn is_non_negative_integer(points: f64) -> bool {
    points >= 0.0 && (points - points.round()).abs() < 1e-6
}

/// Returns `secret` and its subdirectories for a problem of type `scoring`. `groups` has the tests
/// by group index. Fails if the format cannot express their scores or dependencies.
fn plan_scored_directories<'a>(
    problem: &Problem,
    groups: &IndexMap<usize, Vec<&'a Test>>,
) -> Result<Vec<DataDirectory<'a>>> {
    let all_tests: Vec<_> = groups.values().flatten().copied().collect();
    if all_tests.iter().any(|test| {
        matches!(
            test.options.score_files,
            ScoreFiles::Unbounded | ScoreFiles::Overriding
        )
    }) {
        return Err(Icpc.create_unsupported_error("unbounded scores together with bounded scores"));
    }
    let group_scores = groups
        .iter()
        .map(|(&group, tests)| compute_group_score(problem, group, tests));
    let group_scores = group_scores.collect::<Result<Vec<_>>>()?;
    let total: f64 = group_scores.iter().map(|(points, _)| points).sum();
    let mut indices = groups.keys();
    let is_plain_sum = group_scores
        .iter()
        .all(|&(_, aggregation)| aggregation == "sum")
        && indices.all(|&group| problem.groups[group].requires.is_empty())
        && have_equal_points(&all_tests)
        && (all_tests.array_windows()).all(|[a, b]| a.options.score_files == b.options.score_files);
    // A group's score must be an integer, but ungrouped tests can share a total in any fractions.
    if is_plain_sum
        && is_non_negative_integer(total)
        && !group_scores
            .iter()
            .all(|&(points, _)| is_non_negative_integer(points))
    {
        return Ok(vec![
            DataDirectory::new("secret", all_tests).with_max_score(total, "sum"),
        ]);
    }
    let format_directory_name = |index: usize, group: usize| {
        let group_name = &problem.groups[group].name;
        let group_name = group_name.trim_prefix("secret/");
        format!(
            "secret/{}",
            format_numbered_name(index, groups.len(), group_name)
        )
    };
    let mut directories =
        vec![DataDirectory::new("secret", Vec::new()).with_max_score(total, "sum")];
    for (index, ((&group, tests), &(points, aggregation))) in
        groups.iter().zip(&group_scores).enumerate()
    {
        let group_spec = &problem.groups[group];
        if !is_non_negative_integer(points) {
            return Err(Icpc.create_unsupported_error(format!(
                "a fraction of a point in group {}",
                group_spec.name
            )));
        }
        let required = group_spec.requires.iter().map(|&required_group| {
            match groups.get_index_of(&required_group) {
                Some(earlier) if earlier < index && group_scores[earlier].1 == "pass-fail" => {
                    Ok(format_directory_name(earlier, required_group))
                }
                _ => Err(Icpc.create_unsupported_error(format!(
                    "that group {} needs {}, which is not an earlier all-or-nothing group",
                    group_spec.name, problem.groups[required_group].name
                ))),
            }
        });
        let required = required.collect::<Result<Vec<_>>>()?;
        let mut directory = DataDirectory::new(format_directory_name(index, group), tests.clone())
            .with_max_score(points, aggregation);
        if !required.is_empty() {
            directory
                .scoring
                .insert("require_pass".into(), json!(required));
        }
        directories.push(directory);
    }
    Ok(directories)
}

/// Returns the YAML keys that hold the arguments of the submission and the validators for `test`.
fn build_argument_settings(
    problem: &Problem,
    test: &Test,
    validator: OutputValidatorKind,
) -> Result<YamlMapping> {
    let options = &test.options;
    let bounds = problem.groups[test.group].bounds.iter();
    let bounds = bounds.map(|(name, range)| format!("{name}={}..{}", range.start(), range.end()));
    // The format appends the submission's arguments to those of the input validators, so they are
    // not repeated.
    let validator_arguments = &options.validator_arguments;
    let validator_arguments = validator_arguments
        .strip_suffix(&options.solution_arguments[..])
        .unwrap_or(validator_arguments);
    let bounds = bounds.filter(|_| programs::has_builtin_validator(problem));
    let lists = [
        ("args", options.solution_arguments.clone()),
        (
            "input_validator_args",
            validator_arguments.iter().cloned().chain(bounds).collect(),
        ),
        (
            "output_validator_args",
            validator.get_arguments(problem, test)?,
        ),
    ];
    let non_empty_lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
    let mut settings: YamlMapping = non_empty_lists
        .map(|(key, list)| (key.into(), json!(list)))
        .collect();
    for (number, validator) in (1..).zip(&problem.authoring.validators) {
        if let ProgramSpec::Program(source_spec) = &validator.program
            && let Some(arguments) = options.arguments_by_validator.get(&source_spec.path)
            && sources::ProgramSources::collect_files(source_spec)?
                .get_commands()
                .is_ok()
        {
            let by_name = settings.entry("input_validator_args").or_insert(json!({}));
            by_name[programs::format_validator_name(number, &source_spec.path)] = json!(arguments);
        }
    }
    Ok(settings)
}

#[cfg(test)]
mod tests;
