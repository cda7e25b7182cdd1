//! Tests and test groups.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use super::judge_program::ScoreFiles;
use super::limits::LimitOverrides;
use super::scoring::Scoring;

/// The allowed range of each quantity that a validator measures in an input, by name, such as `n`.
pub type Bounds = BTreeMap<String, RangeInclusive<i64>>;

/// A set of tests and subgroups that is scored as a unit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Group {
    /// The name, which is unique in the problem.
    pub name: String,
    /// The index of the enclosing group, which is lower than this group's index.
    pub parent: Option<usize>,
    /// How its result is computed from those of its members.
    pub scoring: Scoring,
    /// The indices of its prerequisite groups. It scores 0 unless all tests pass in those groups
    /// and, transitively, in their prerequisites.
    pub requires: Vec<usize>,
    /// The indices of earlier groups. The fraction of its points that it earns is at most the
    /// fraction that each of them earns, and so on transitively.
    pub capped_by: Vec<usize>,
    /// If true, the group is run only when it is selected explicitly.
    pub is_opt_in: bool,
    /// If true, its generated tests are created on first use instead of being stored in the
    /// package.
    pub is_on_demand: bool,
    /// The ranges that the validators' measurements of its inputs must be in.
    pub bounds: Bounds,
}

/// One input, with its answer and its points.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Test {
    /// Its path relative to the tests directory, without extension. It is unique in the problem.
    pub name: String,
    /// The index of its group.
    pub group: usize,
    /// Its score if accepted. In a group that takes the minimum, this equals the group's points.
    pub points: f64,
    /// If true, the test appears in the problem statement.
    pub is_sample: bool,
    /// The path of the input file.
    pub input: PathBuf,
    /// The path of the answer file.
    pub answer: PathBuf,
    /// How the input is obtained.
    #[serde(skip)]
    pub origin: InputOrigin,
    /// Its less common settings, which tests may share.
    pub options: Arc<TestOptions>,
}

/// The settings of a test that usually have their default values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestOptions {
    /// Overrides the problem's limits.
    pub limits: LimitOverrides,
    /// Overrides the problem's comparison.
    pub comparison: Option<Comparison>,
    /// The command line arguments of the submission.
    pub solution_arguments: Vec<String>,
    /// The arguments of checkers and the interactor, after those that their protocol defines.
    pub checker_arguments: Vec<String>,
    /// The index of the only checker to run. If `None`, every checker runs.
    pub checker_index: Option<usize>,
    /// The arguments of every input validator.
    pub validator_arguments: Vec<String>,
    /// The arguments that precede `validator_arguments`, by the validator's path.
    #[serde(skip)]
    pub arguments_by_validator: BTreeMap<PathBuf, Vec<String>>,
    /// Files to copy to the submission's work directory. For a directory, its contents are copied.
    pub solution_files: Vec<PathBuf>,
    /// Like `solution_files`, for the work directories of checkers and the interactor.
    pub checker_files: Vec<PathBuf>,
    /// How the score files of an ICPC checker or interactor are interpreted.
    pub score_files: ScoreFiles,
    /// The score of the test if it fails.
    pub reject_points: f64,
}

/// How a test's input is obtained.
#[derive(Clone, Debug, Default)]
pub enum InputOrigin {
    /// A file that was found in the tests directory.
    #[default]
    Discovered,
    /// A file that the problem's settings list.
    ListedFile,
    /// The output of a generator.
    Recipe(Recipe),
    /// Inline text in the problem's settings.
    Text(String),
}

/// A generator invocation that produces one input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// The name of one of the problem's generators; empty for the default generator.
    pub generator: String,
    /// The generator's command line arguments.
    pub arguments: Vec<String>,
    /// The names of the files that it may write the input to. If it creates none of them, its
    /// standard output is used.
    pub output_files: Vec<String>,
}

impl TestOptions {
    /// Returns all arguments of the input validator at `validator_path`.
    pub fn get_validator_arguments(&self, validator_path: &Path) -> Vec<String> {
        let specific_arguments = self.arguments_by_validator.get(validator_path);
        let arguments = specific_arguments.into_iter().flatten();
        (arguments.chain(&self.validator_arguments).cloned()).collect()
    }
}

impl Test {
    /// Returns the recipe that generates the input, if there is one.
    pub fn get_recipe(&self) -> Option<&Recipe> {
        match &self.origin {
            InputOrigin::Recipe(recipe) => Some(recipe),
            _ => None,
        }
    }

    /// Returns true if the input file is produced from a recipe or from inline text.
    pub fn is_generated(&self) -> bool {
        matches!(self.origin, InputOrigin::Recipe(_) | InputOrigin::Text(_))
    }
}

impl std::fmt::Display for Recipe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let generator = Some(&self.generator).filter(|name| !name.is_empty());
        let argv = generator.into_iter().chain(&self.arguments);
        f.write_str(&crate::base::text::format_shell_command(
            argv.map(String::as_str),
        ))
    }
}
