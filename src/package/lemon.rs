//! Reads the contest file of Lemon, a desktop judge, in its JSON form: `NAME.cdf`.

mod compilers;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::external::{self, make_unsupported_error};
use super::native::PathComponent;
use super::path_validation;
use super::problem_set::{ContestProblem, ProblemSet, SourceNesting};
use super::workspace::Workspace;
use crate::base::diagnostic::diagnostic;
use crate::base::encoding;
use crate::base::units::Size;
use crate::base::{files, text};
use crate::problem::*;

/// The limit is high because the file also contains Lemon's results for every contestant and test.
const MAX_FILE_SIZE: Size = Size::from_mib(256);

/// Marks an entry of `inputFiles` as the number of a required test case, instead of a path.
const DEPENDENCY_SUFFIX: &str = "_lemon_SUbtaskDEPENDENCE_fLAg";

/// The top-level object of a `.cdf` file.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct LemonContest {
    version: Option<String>,
    contest_title: Option<String>,
    tasks: Vec<LemonTask>,
    /// Lemon's stored results, which are ignored.
    #[serde(rename = "contestants")]
    _contestants: Option<IgnoredAny>,
}

/// One problem of a `.cdf` file.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
struct LemonTask {
    problem_title: String,
    /// The stem of the contestants' sources, which becomes the problem's name.
    source_file_name: String,
    /// If true, a source is in a subdirectory of the contestant's directory.
    sub_folder_check: bool,
    input_file_name: String,
    output_file_name: String,
    /// If true, submissions read standard input instead of `input_file_name`.
    standard_input_check: bool,
    /// If true, submissions write standard output instead of `output_file_name`.
    standard_output_check: bool,
    /// 0 for a batch task and 2 for a function task. The other types are not supported.
    task_type: u32,
    comparison_mode: Option<u32>,
    /// The number of decimal places to which `comparison_mode` 3 compares numbers.
    real_precision: Option<u8>,
    /// The path of the checker.
    special_judge: String,
    /// The path of the source that a function task compiles with each submission.
    grader: String,
    /// The path of a function task's header. It is not an interactor in the grader's sense.
    interactor: String,
    /// The name by which submissions include that header.
    interactor_name: String,
    compiler_configuration: BTreeMap<String, String>,
    test_cases: Vec<LemonTestCase>,
    // Lemon uses the remaining keys only in unsupported task types and comparison modes.
    #[serde(rename = "diffArguments")]
    _diff_arguments: IgnoredAny,
    #[serde(rename = "answerFileExtension")]
    _answer_file_extension: IgnoredAny,
    #[serde(rename = "sourceFilesPath")]
    _source_files_path: IgnoredAny,
    #[serde(rename = "sourceFilesName")]
    _source_files_name: IgnoredAny,
    #[serde(rename = "graderFilesPath")]
    _grader_files_path: IgnoredAny,
    #[serde(rename = "graderFilesName")]
    _grader_files_name: IgnoredAny,
}

/// A Lemon test case, which is a group of one or more tests that is scored by its minimum.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct LemonTestCase {
    full_score: Option<f64>,
    /// The time limit in milliseconds.
    time_limit: Option<f64>,
    /// The memory limit in MiB.
    memory_limit: Option<f64>,
    input_files: Vec<String>,
    output_files: Vec<String>,
}

/// Reads the `.cdf` file at `file`, whose paths are relative to `data_directory`.
pub fn read_contest(
    file: &Path,
    data_directory: &Path,
    workspace: &Workspace,
) -> Result<ProblemSet> {
    const HELP: &str = "open the contest in a current LemonLime, and save it";
    let display_path = file.display();
    let bytes = files::read_normalized(file, MAX_FILE_SIZE)?;
    ensure!(
        bytes.trim_ascii_start().starts_with(b"{"),
        diagnostic!("{display_path} is not JSON; Lemon's old binary form is not supported")
            .with_help(HELP)
    );
    let contest: LemonContest = serde_json::from_str(&encoding::decode_utf8(file, bytes)?)
        .map_err(|cause| anyhow!(diagnostic!("{display_path}: {cause}").with_help(HELP)))?;
    if let Some(version) = contest.version.filter(|version| version != "1.0") {
        let version = text::escape_nonprintable(version);
        bail!(make_unsupported_error(format!(
            "{display_path}: version `{version}`"
        )));
    }
    let problems = contest.tasks.iter().map(|task| {
        let result = task.to_contest_problem(file, data_directory, workspace);
        result.with_context(|| format!("{display_path}: task `{}`", task.problem_title))
    });
    Ok(ProblemSet {
        problems: problems.collect::<Result<_>>()?,
        title: contest.contest_title.filter(|title| !title.is_empty()),
        warnings: Vec::new(),
    })
}

impl LemonTask {
    /// Converts this task of the `.cdf` file `file`. Fails if it uses an unsupported feature, or
    /// names a file that is not in `data_directory`.
    fn to_contest_problem(
        &self,
        file: &Path,
        data_directory: &Path,
        workspace: &Workspace,
    ) -> Result<ContestProblem> {
        let validate_name = |key: &str, name: &String| {
            let result = PathComponent::try_from(name.clone());
            result
                .map(|name| name.0)
                .map_err(|cause| anyhow!("{key} is `{name}`: {cause}"))
        };
        let mut problem = Problem {
            name: validate_name("sourceFileName", &self.source_file_name)?,
            title: Some(self.problem_title.clone()),
            root: data_directory.into(),
            settings_file: Some(file.into()),
            is_external: true,
            rules: JudgingRules {
                floors_partial_scores: true,
                limits: workspace.default_limits,
                ..JudgingRules::default()
            },
            ..Problem::default()
        };
        if !self.standard_input_check {
            problem.rules.io.input_file =
                Some(validate_name("inputFileName", &self.input_file_name)?);
        }
        if !self.standard_output_check {
            problem.rules.io.output_file =
                Some(validate_name("outputFileName", &self.output_file_name)?);
        }
        match self.task_type {
            0 => {}
            1 => bail!(make_unsupported_error("an answers-only task")),
            2 => self.add_grader_overlay(data_directory, &mut problem)?,
            3 | 4 => bail!(make_unsupported_error("a communication task")),
            task_type => bail!(make_unsupported_error(format!("taskType {task_type}"))),
        }
        self.set_comparison_or_checker(data_directory, &mut problem.rules)?;
        let mut name_counts = HashMap::new();
        for (index, case) in self.test_cases.iter().enumerate() {
            let result = case.add_to_problem(&mut problem, &mut name_counts);
            result.with_context(|| format!("test case {}", index + 1))?;
        }
        ensure!(
            !problem.tests.is_empty(),
            diagnostic!("it has no test cases").with_help("add some, or remove the task")
        );
        external::validate_group_dependencies(&problem.groups)?;
        external::hoist_common_limits(&mut problem);
        let languages = &workspace.languages;
        compilers::apply_configuration(&self.compiler_configuration, languages, &mut problem)?;
        let nesting = if self.sub_folder_check {
            SourceNesting::Nested
        } else {
            SourceNesting::Flat
        };
        Ok(ContestProblem {
            ignores_file_name_case: true,
            ..ContestProblem::new(problem, nesting)?
        })
    }

    /// Adds the header and the grader source with which each submission is compiled. Restricts the
    /// problem to C++.
    fn add_grader_overlay(&self, data_directory: &Path, problem: &mut Problem) -> Result<()> {
        let header = path_validation::resolve_existing_file(data_directory, &self.interactor)?;
        ensure!(
            files::get_file_name(&header) == self.interactor_name,
            diagnostic!(
                "the header {} is included as `{}`",
                header.display(),
                self.interactor_name
            )
            .with_help("give the file that name")
        );
        // Lemon compiles the grader as C++ under a reserved name; here it keeps its file name.
        let grader = path_validation::resolve_existing_file(data_directory, &self.grader)?;
        ensure!(
            ["cpp", "cc", "cxx"].contains(&files::get_extension(&grader).as_str())
                && grader.file_stem() != Some(problem.name.as_ref()),
            diagnostic!(
                "the grader {} has the name of the contestants' source, or no C++ extension",
                grader.display()
            )
            .with_help("rename it to grader.cpp")
        );
        problem.rules.languages = vec!["cpp".into()];
        problem.rules.overlays.push(Overlay {
            paths: vec![header, grader],
            ..Overlay::default()
        });
        Ok(())
    }

    /// Sets the comparison or the checker that `comparisonMode` selects.
    fn set_comparison_or_checker(
        &self,
        data_directory: &Path,
        rules: &mut JudgingRules,
    ) -> Result<()> {
        let make_checkers = |protocol| -> Result<_> {
            let source_spec = SourceSpec::in_package(
                data_directory,
                path_validation::resolve_existing_file(data_directory, &self.special_judge)?,
            );
            Ok(vec![JudgeProgram {
                source_spec,
                protocol,
            }])
        };
        match self.comparison_mode.unwrap_or(1) {
            0 => rules.comparison = Comparison::LemonLines,
            1 => rules.comparison = Comparison::LemonTokens,
            2 => bail!(make_unsupported_error("comparing with an external diff")),
            3 => {
                let tolerance = Some(1.0 / 10_f64.powi(self.real_precision.unwrap_or(3).into()));
                rules.comparison = Comparison::default().with_tolerances(tolerance, tolerance);
            }
            4 => rules.checkers = make_checkers(Protocol::Lemon)?,
            5 => rules.checkers = make_checkers(Protocol::Testlib(PointsUnit::Share))?,
            mode => bail!(make_unsupported_error(format!("comparisonMode {mode}"))),
        }
        Ok(())
    }
}

impl LemonTestCase {
    /// Adds this test case to `problem` as a group. `name_counts` counts the tests with each file
    /// stem, to keep their names unique when groups share a file.
    fn add_to_problem(
        &self,
        problem: &mut Problem,
        name_counts: &mut HashMap<String, usize>,
    ) -> Result<()> {
        let index = problem.groups.len();
        let mut group = Group {
            name: (index + 1).to_string(),
            ..Group::default()
        };
        group.scoring.aggregate = Aggregate::Min;
        let mut inputs = Vec::new();
        for raw_path in &self.input_files {
            let Some(number) = raw_path.strip_suffix(DEPENDENCY_SUFFIX) else {
                inputs.push(raw_path);
                continue;
            };
            let required_number = number
                .parse()
                .ok()
                .filter(|number| (1..=index).contains(number));
            let required_number = required_number
                .with_context(|| format!("it depends on case {number}, which is not before it"))?;
            // A dependency limits the group's fraction of its points to that of the other group.
            // Without a checker there is no partial credit, so that is equivalent to `requires`.
            match problem.rules.checkers.is_empty() {
                true => group.requires.push(required_number - 1),
                false => group.capped_by.push(required_number - 1),
            }
        }
        ensure!(
            !inputs.is_empty() && inputs.len() == self.output_files.len(),
            diagnostic!(
                "it has {} inputFiles and {} outputFiles",
                inputs.len(),
                self.output_files.len()
            )
            .with_help("give it at least one input, and an output for each")
        );
        let options = Arc::new(TestOptions {
            limits: self.parse_limits().map_err(|cause| anyhow!(cause))?,
            ..TestOptions::default()
        });
        for (input, answer) in inputs.into_iter().zip(&self.output_files) {
            let input = path_validation::resolve_existing_file(&problem.root, input)?;
            let stem = files::get_file_name(&input.with_extension(""));
            let name_count = name_counts.entry(stem.clone()).or_default();
            *name_count += 1;
            problem.tests.push(Test {
                name: if *name_count == 1 {
                    stem
                } else {
                    format!("{stem} ({name_count})")
                },
                group: index,
                points: external::validate_points(self.full_score.unwrap_or(10.0))?,
                answer: path_validation::resolve_existing_file(&problem.root, answer)?,
                input,
                options: options.clone(),
                ..Test::default()
            });
        }
        problem.groups.push(group);
        Ok(())
    }

    /// Returns the time and memory limits, which default to 1000 ms and 512 MiB.
    fn parse_limits(&self) -> Result<LimitOverrides, String> {
        Ok(LimitOverrides {
            time: Some(format!("{}ms", self.time_limit.unwrap_or(1000.0)).parse()?),
            memory: Some(format!("{}MiB", self.memory_limit.unwrap_or(512.0)).parse()?),
            output: None,
        })
    }
}
