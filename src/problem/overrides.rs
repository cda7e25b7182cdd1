//! [`ProblemOverrides`]: the changes that command line flags make to a problem's judging rules.

use std::path::Path;
use std::sync::Arc;

use super::comparison::Comparison;
use super::judge_program::JudgeProgram;
use super::limits::LimitOverrides;
use super::model::Problem;
use super::task_type::{Interactor, TaskType};

/// Replacements for parts of a problem's rules. The default replaces nothing.
#[derive(Clone, Default)]
pub struct ProblemOverrides {
    /// The limits that replace those of the problem and of its tests.
    pub limits: LimitOverrides,
    /// The comparison that replaces the problem's comparison or checkers.
    pub comparison: Option<Comparison>,
    /// The absolute error to allow in numbers. It also replaces the problem's checkers.
    pub absolute_tolerance: Option<f64>,
    /// The relative error to allow in numbers. It also replaces the problem's checkers.
    pub relative_tolerance: Option<f64>,
    /// The checker that replaces the problem's, unless a comparison or a tolerance is set.
    pub checker: Option<JudgeProgram>,
    /// The interactor that makes the problem interactive, or replaces its interactor.
    pub interactor: Option<Interactor>,
}

impl ProblemOverrides {
    /// Changes `problem` according to each field that is set.
    pub fn apply_to_problem(&self, problem: &mut Problem) {
        let rules = &mut problem.rules;
        rules.force_limits(self.limits);
        let (absolute, relative) = (self.absolute_tolerance, self.relative_tolerance);
        if self.comparison.is_some() || absolute.or(relative).is_some() {
            let override_comparison = |current: Comparison| {
                (self.comparison.unwrap_or(current)).with_tolerances(absolute, relative)
            };
            rules.checkers.clear();
            rules.comparison = override_comparison(rules.comparison);
            for test in &mut problem.tests {
                if let Some(comparison) = test.options.comparison {
                    Arc::make_mut(&mut test.options).comparison =
                        Some(override_comparison(comparison));
                }
            }
        } else if let Some(checker) = &self.checker {
            rules.checkers = vec![checker.clone()];
        }
        if let Some(interactor) = &self.interactor {
            rules.task_type = TaskType::Interactive(interactor.clone());
        }
    }

    /// Iterates over the paths of the replacement checker and interactor.
    pub fn iter_program_paths(&self) -> impl Iterator<Item = &Path> {
        let interactor = self.interactor.iter().map(|interactor| &interactor.program);
        (self.checker.iter().chain(interactor)).map(|program| program.source_spec.path.as_path())
    }
}
