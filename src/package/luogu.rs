//! Reads Luogu packages: test files with `config.yml`, `checker.cpp` or `interactive_lib.cpp`.

mod aggregation;
mod directives;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use bstr::ByteSlice;
use indexmap::IndexMap;
use serde::Deserialize;

use super::directory_listing::{DirectoryListing, find_entry};
use super::{external, plain, test_discovery, yaml};
use crate::base::diagnostic::diagnostic;
use crate::base::text;
use crate::base::units::{Size, Time};
use crate::problem::{
    Aggregate, DEFAULT_POINTS, Group, Interactor, JudgeProgram, LimitOverrides, Overlay,
    PointsUnit, Problem, Protocol, SourceSpec, TaskType, Test, TestOptions,
};
use directives::parse_directives;
pub use directives::{AGGREGATES, DIRECTIVE_PREFIX};

/// The name of the file with each test's limits, score and subtask.
pub const CONFIG_FILE: &str = "config.yml";
/// The name of the testlib checker's or interactor's source.
pub const CHECKER_FILE: &str = "checker.cpp";
/// The name of the source that is compiled with each submission.
pub const LIBRARY_FILE: &str = "interactive_lib.cpp";

/// The entry for one test in `config.yml`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct LuoguTestSettings {
    /// The time limit in milliseconds.
    time_limit: Option<f64>,
    /// The memory limit in KiB.
    memory_limit: Option<f64>,
    score: Option<f64>,
    subtask_id: Option<u32>,
    #[serde(rename = "isPretest")]
    _is_pretest: Option<bool>,
}

/// Returns true if the tests of `root` are beside a checker, a library, or a `config.yml` whose
/// keys are test file names.
pub fn is_package_root(root: &DirectoryListing) -> bool {
    let tests_subdirectory =
        test_discovery::find_tests_subdirectory(root).map(DirectoryListing::new);
    let data_listing = tests_subdirectory.as_ref().unwrap_or(root);
    let is_luogu_config = |config_file: PathBuf| {
        let source = yaml::read_for_detection(&config_file)
            .unwrap_or_default()
            .to_lowercase();
        let mut keys = source
            .split(':')
            .map(|key| key.trim_end_matches(['"', '\'', ' ']));
        keys.any(|key| {
            [".in", ".out", ".ans"]
                .iter()
                .any(|extension| key.ends_with(extension))
        })
    };
    (data_listing.has_entry(CHECKER_FILE)
        || data_listing.has_entry(LIBRARY_FILE)
        || data_listing
            .find_entry(CONFIG_FILE)
            .is_some_and(is_luogu_config))
        && test_discovery::contains_tests(&data_listing.directory)
}

/// Populates `problem` from the Luogu package at `problem.root`.
pub fn read_package(problem: &mut Problem) -> Result<()> {
    let directory = test_discovery::find_tests_directory(&problem.root);
    problem.is_external = true;
    problem.settings_file = find_entry(&directory, CONFIG_FILE);
    problem.rules.limits.time = Time(std::time::Duration::from_secs(1));
    problem.rules.limits.memory = Size::from_mib(128);
    let path = problem.get_settings_path().to_owned();
    let source = problem.settings_file.as_deref().map(yaml::read_text);
    let source = source.transpose()?.unwrap_or_default();
    let settings_by_file = yaml::parse_text(&source, &path)?;
    add_tests(&directory, settings_by_file, &source, problem)
        .with_context(|| path.display().to_string())?;
    add_programs(&directory, problem)
}

/// Returns true if `name` has exactly one run of digits. Luogu ignores other test files.
fn has_single_digit_run(name: &str) -> bool {
    let runs = name.split(|c: char| !c.is_ascii_digit());
    runs.filter(|run| !run.is_empty()).count() == 1
}

/// Adds the tests in `directory` and a group for each subtask id. `source` is the text of
/// `config.yml`. Tests without a score share the remainder of [`DEFAULT_POINTS`].
fn add_tests(
    directory: &Path,
    settings_by_file: IndexMap<String, Option<LuoguTestSettings>>,
    source: &str,
    problem: &mut Problem,
) -> Result<()> {
    let directives = parse_directives(source)?;
    let is_configured = !settings_by_file.is_empty();
    let has_subtask_ids = settings_by_file
        .values()
        .flatten()
        .any(|settings| settings.subtask_id.is_some());
    let mut settings_by_stem = IndexMap::<_, LuoguTestSettings>::new();
    for (file, file_settings) in settings_by_file {
        // The key may be the name of either the input or the answer.
        let stem = file.rsplit_once('.').map_or(&*file, |(stem, _)| stem);
        let (merged, file_settings) = (
            settings_by_stem.entry(stem.to_lowercase()).or_default(),
            file_settings.unwrap_or_default(),
        );
        merged.time_limit = file_settings.time_limit.or(merged.time_limit);
        merged.memory_limit = file_settings.memory_limit.or(merged.memory_limit);
        merged.score = file_settings.score.or(merged.score);
        merged.subtask_id = file_settings.subtask_id.or(merged.subtask_id);
    }
    let mut subtasks = BTreeMap::<u32, Vec<(Test, Option<f64>)>>::new();
    for pair in test_discovery::find_pairs(directory)? {
        let settings = settings_by_stem.swap_remove(&pair.name.to_lowercase());
        if is_configured && settings.is_none() && !has_single_digit_run(&pair.name) {
            problem.load_diagnostics.ungrouped_inputs.extend(pair.input);
            continue;
        }
        let settings = settings.unwrap_or_default();
        let mut test = plain::make_test(pair, 0)?;
        test.options = Arc::new(TestOptions {
            limits: settings
                .parse_limits()
                .map_err(|cause| anyhow!("{}: {cause}", test.name))?,
            ..TestOptions::default()
        });
        let score = settings.score.map(external::validate_points).transpose()?;
        let score = score.map(|score| score / f64::from(directives.scale.unwrap_or(1)));
        let subtask = subtasks.entry(settings.subtask_id.unwrap_or(0));
        subtask.or_default().push((test, score));
    }
    if let Some(missing_stem) = settings_by_stem.keys().next() {
        bail!(
            diagnostic!(
                "there is no test `{}`",
                text::escape_nonprintable(missing_stem)
            )
            .with_help("add its files, or remove its entry")
        );
    }
    let scores = || subtasks.values().flatten().map(|(_, score)| *score);
    let remaining_points = (DEFAULT_POINTS - scores().flatten().sum::<f64>()).max(0.0);
    let default_points = remaining_points / scores().filter(Option::is_none).count().max(1) as f64;
    let scores = subtasks.iter().map(|(&id, tests)| {
        let scores = tests
            .iter()
            .map(|(_, score)| score.unwrap_or(default_points));
        (id, scores.collect())
    });
    let default_aggregate = match has_subtask_ids {
        true => aggregation::infer_aggregate(&scores.collect(), &directives.aggregates)?,
        false => Aggregate::Sum,
    };
    for (id, tests) in subtasks {
        let group = problem.groups.len();
        problem
            .tests
            .extend(tests.into_iter().map(|(test, score)| Test {
                group,
                points: score.unwrap_or(default_points),
                ..test
            }));
        let mut group = Group {
            name: format!("subtask{id}"),
            ..Group::default()
        };
        group.scoring.aggregate = *directives.aggregates.get(&id).unwrap_or(&default_aggregate);
        problem.groups.push(group);
    }
    external::hoist_common_limits(problem);
    Ok(())
}

impl LuoguTestSettings {
    fn parse_limits(&self) -> Result<LimitOverrides, String> {
        let time = self.time_limit.map(|time| format!("{time}ms").parse());
        let memory = self.memory_limit.map(|size| format!("{size}KiB").parse());
        Ok(LimitOverrides {
            time: time.transpose()?,
            memory: memory.transpose()?,
            output: None,
        })
    }
}

/// Adds [`LIBRARY_FILE`], unless it is blank, as an overlay that restricts the problem to C++. Adds
/// [`CHECKER_FILE`] as the checker or the interactor.
fn add_programs(directory: &Path, problem: &mut Problem) -> Result<()> {
    let library = find_entry(directory, LIBRARY_FILE);
    if let Some(library) = &library
        && !external::read_source(library)?.trim().is_empty()
    {
        problem.rules.languages = vec!["cpp".into()];
        problem.rules.overlays.push(Overlay {
            language: Some("cpp".into()),
            paths: vec![library.clone()],
            ..Overlay::default()
        });
    }
    let Some(checker) = find_entry(directory, CHECKER_FILE) else {
        return Ok(());
    };
    // Luogu marks interactive problems only on its website, so infer it from the testlib
    // registration call.
    let source = external::read_source(&checker)?;
    let is_checker_only =
        source.contains_str("registerTestlibCmd") && !source.contains_str("registerInteraction");
    let judge_program = JudgeProgram {
        source_spec: SourceSpec {
            language: Some("c++14".into()),
            ..SourceSpec::in_package(&problem.root, checker)
        },
        protocol: Protocol::Testlib(PointsUnit::Share),
    };
    match library.is_some() && !is_checker_only {
        true => {
            problem.rules.task_type = TaskType::Interactive(Interactor {
                program: judge_program,
                is_output_checked: false,
                blames_solution_first: false,
            });
        }
        false => problem.rules.checkers.push(judge_program),
    }
    Ok(())
}
