//! The solutions that a problem includes, and their expected results.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::source_spec::SourceSpec;
use super::verdict::{Verdict, Verdicts};

/// A correct or deliberately wrong solution that is part of a problem package.
#[derive(Clone, Debug)]
pub struct Solution {
    /// Its path relative to the solutions directory.
    pub name: String,
    /// The location of its source.
    pub source_spec: SourceSpec,
    /// The conditions that its results must satisfy.
    pub expectations: Vec<Expectation>,
    /// If true, its running time constrains the time limit: from below on tests where it must not
    /// time out, and from above on tests where it must.
    pub bounds_time_limit: bool,
    /// If set, only the tests in these scopes give a lower bound for the time limit.
    pub lower_bound_scopes: Option<Vec<ExpectationScope>>,
}

/// A condition on a solution's results for a set of tests.
#[derive(Clone, Debug)]
pub struct Expectation {
    /// The tests that the condition applies to.
    pub scope: ExpectationScope,
    /// The condition.
    pub rule: ExpectationRule,
}

/// The set of tests that an expectation applies to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExpectationScope {
    /// Every test that is not opt-in.
    DefaultTests,
    /// The tests of the group with this index, including those of its subgroups.
    Group(usize),
    /// The tests with these sorted indices, and the package's name for the set.
    Tests(Vec<usize>, String),
}

/// A condition on the results of the tests in a scope.
#[derive(Clone, Debug)]
pub enum ExpectationRule {
    /// The verdict of the scope as a whole is one of these.
    Verdict(Verdicts),
    /// Every test has one of these verdicts.
    Permitted(Verdicts),
    /// At least one test has one of these verdicts.
    Required(Verdicts),
    /// The message of at least one test contains this text.
    Message(String),
    /// The score of the scope is in this range.
    Score(RangeInclusive<f64>),
}

/// The required ratios between the solutions' running times and the time limit.
#[derive(Clone, Copy, Debug)]
pub struct TimeMargins {
    /// The minimum ratio of the time limit to the slowest accepted run.
    pub accepted: f64,
    /// The minimum ratio of the running time to the time limit, for a solution that must time out.
    pub too_slow: f64,
}

impl Default for TimeMargins {
    fn default() -> Self {
        Self {
            accepted: 2.0,
            too_slow: 1.5,
        }
    }
}

/// An input that validation must reject.
#[derive(Clone, Debug)]
pub struct InvalidInput {
    /// The name under which it is reported.
    pub name: String,
    /// The input file or, if `text` is set, the settings file that defines the input.
    pub file: PathBuf,
    /// The input, if it is written inline in the settings.
    pub text: Option<String>,
}

impl ExpectationRule {
    /// Returns true if this rule cannot be satisfied without `verdict`. For AC, that means that the
    /// rule allows only AC and PC; for a failure, that at least one test must have it.
    pub fn requires_verdict(&self, verdict: Verdict) -> bool {
        match self {
            Self::Verdict(verdicts) if verdict == Verdict::Ac => {
                verdicts.contains(verdict) && verdicts.are_all_ac_or_pc()
            }
            Self::Verdict(verdicts) => verdicts.is_only(verdict),
            Self::Required(verdicts) => verdict != Verdict::Ac && verdicts.is_only(verdict),
            Self::Permitted(verdicts) => verdict == Verdict::Ac && verdicts.are_all_ac_or_pc(),
            Self::Message(_) | Self::Score(_) => false,
        }
    }

    /// Returns true if this rule allows no test to time out.
    pub fn forbids_timeouts(&self) -> bool {
        match self {
            Self::Permitted(verdicts) => !verdicts.contains(Verdict::Tle),
            _ => self.requires_verdict(Verdict::Ac),
        }
    }
}
