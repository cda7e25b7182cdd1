//! [`JudgingRules`], the settings of a problem that determine a submission's result.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use super::compiler_rules::CompilerRules;
use super::judge_program::JudgeProgram;
use super::limits::{LimitOverrides, Limits};
use super::scoring::Scoring;
use super::source_spec::Overlay;
use super::suite::Test;
use super::task_type::TaskType;
use super::verdict::Verdict;
use crate::base::units::{Size, Time};

/// How submissions are built, run, checked and scored. It is serialized for cluster workers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JudgingRules {
    /// The limits of every test that does not override them.
    pub limits: Limits,
    /// Limits from the command line or a contest, which override those of individual tests too.
    pub forced_limits: LimitOverrides,
    /// If set, the time limit has yet to be derived: it is the slowest accepted run times
    /// [`TimeMargins::accepted`](super::TimeMargins::accepted), rounded up to a multiple of this
    /// value.
    pub time_resolution: Option<Time>,
    /// The multiplier of the time limit, by language id.
    pub time_factors: BTreeMap<String, f64>,
    /// The multiplier of the memory limit, by language id.
    pub memory_factors: BTreeMap<String, f64>,
    /// The ids of the languages that submissions may use. If empty, all are allowed.
    pub languages: Vec<String>,
    /// Changes to the compile commands of submissions.
    pub compiler_rules: CompilerRules,
    /// If true, a submission from outside the package is a contest entry, which may include headers
    /// but no other modules.
    pub is_contest_problem: bool,
    /// If true, the output limit applies to the sum of standard output and standard error.
    pub has_combined_output_limit: bool,
    /// The maximum total size of a submission's files, excluding overlays.
    pub source_limit: Option<Size>,
    /// The files that are added to each submission. They are not serialized, since a worker
    /// receives them as part of the submission.
    #[serde(skip)]
    pub overlays: Vec<Overlay>,
    /// Where a submission reads its input and writes its output.
    pub io: IoSettings,
    /// How the results of the top-level groups are combined into the submission's result.
    pub scoring: Scoring,
    /// If true, partial scores are rounded down to whole points.
    pub floors_partial_scores: bool,
    /// How a submission is run on a test.
    pub task_type: TaskType,
    /// The built-in comparison, which is used only if `checkers` is empty.
    pub comparison: Comparison,
    /// The checkers. An output must satisfy all of them, and the last one determines the score.
    pub checkers: Vec<JudgeProgram>,
    /// The maximum number of passes after the first that an ICPC checker or interactor may request.
    pub extra_passes: usize,
    /// The time limit for one run of a checker or the interactor, if the problem sets one.
    pub checker_time_limit: Option<Time>,
    /// The memory limit of a checker or the interactor, if the problem sets one.
    pub checker_memory_limit: Option<Size>,
    /// The limit on each output stream and on the written files of a checker or the interactor.
    pub checker_output_limit: Option<Size>,
}

/// Where a submission reads its input and writes its output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IoSettings {
    /// The name of the input file in the work directory; `None` for standard input.
    pub input_file: Option<String>,
    /// The name of the output file in the work directory; `None` for standard output.
    pub output_file: Option<String>,
    /// If true, a submission may use the standard streams instead of those files.
    pub allows_streams: bool,
    /// The verdict if the output file is not created; `None` means WA.
    pub missing_output_verdict: Option<Verdict>,
}

impl JudgingRules {
    /// Returns the partial score `points`, rounded down if `floors_partial_scores` is set.
    pub fn round_partial_score(&self, points: f64) -> f64 {
        if self.floors_partial_scores {
            (points + 1e-9).floor()
        } else {
            points
        }
    }

    /// Applies `overrides` to the problem's limits, with priority over those of individual tests.
    pub fn force_limits(&mut self, overrides: LimitOverrides) {
        let previous = self.forced_limits;
        self.forced_limits = LimitOverrides {
            time: overrides.time.or(previous.time),
            memory: overrides.memory.or(previous.memory),
            output: overrides.output.or(previous.output),
        };
        self.limits = self.limits.with_overrides(overrides);
    }

    /// Returns the limits on `test`, multiplied by the factors for `language_id`. Each factor is
    /// clamped to the range 0.01 to 100.
    pub fn get_test_limits(&self, test: &Test, language_id: &str) -> Limits {
        let limits = self
            .limits
            .with_overrides(test.options.limits)
            .with_overrides(self.forced_limits);
        let get_factor = |factors: &BTreeMap<String, f64>| {
            // `clamp` is not used, because it would propagate a NaN.
            factors
                .get(language_id)
                .map_or(1.0, |factor| f64::min(factor.max(0.01), 100.0))
        };
        Limits {
            time: Time(limits.time.0.mul_f64(get_factor(&self.time_factors))),
            memory: Size((limits.memory.0 as f64 * get_factor(&self.memory_factors)) as u64),
            ..limits
        }
    }

    /// Iterates over the checkers, followed by the interactor if there is one.
    pub fn iter_judge_programs(&self) -> impl Iterator<Item = &JudgeProgram> {
        let interactor = self.task_type.get_interactor();
        self.checkers
            .iter()
            .chain(interactor.map(|interactor| &interactor.program))
    }

    /// Like [`Self::iter_judge_programs`], but yields mutable references.
    #[cfg(feature = "cluster")]
    pub fn iter_judge_programs_mut(&mut self) -> impl Iterator<Item = &mut JudgeProgram> {
        let interactor = match &mut self.task_type {
            TaskType::Batch => None,
            TaskType::Interactive(interactor) => Some(&mut interactor.program),
        };
        self.checkers.iter_mut().chain(interactor)
    }
}
