//! The model of a problem, into which every package format is read.
//!
//! A [`Problem`] consists of its groups and tests, the [`JudgingRules`] that apply to submissions,
//! and the [`AuthoringData`] from which its tests are generated and verified.

mod authoring;
mod comparison;
mod compiler_rules;
mod judge_program;
mod limits;
mod model;
mod overrides;
mod rules;
mod scoring;
mod selection;
mod shrink_strategy;
mod solution;
mod source_spec;
mod suite;
mod task_type;
mod verdict;

pub use authoring::{AuthoringData, ProgramSpec, Validator};
pub use comparison::*;
pub use compiler_rules::*;
pub use judge_program::{JudgeProgram, PointsUnit, Protocol, ScoreFiles};
pub use limits::{LimitOverrides, Limits};
pub use model::{DEFAULT_POINTS, Problem, SourceArchive};
pub use overrides::ProblemOverrides;
pub use rules::{IoSettings, JudgingRules};
pub use scoring::{Aggregate, Scoring, VerdictRule};
pub use selection::TestSelection;
pub use shrink_strategy::{ShrinkStrategy, iter_chunk_lengths};
pub use solution::{
    Expectation, ExpectationRule, ExpectationScope, InvalidInput, Solution, TimeMargins,
};
pub use source_spec::{Overlay, SourceSpec};
pub use suite::{Bounds, Group, InputOrigin, Recipe, Test, TestOptions};
pub use task_type::{Interactor, TaskType};
pub use verdict::{Verdict, Verdicts};
