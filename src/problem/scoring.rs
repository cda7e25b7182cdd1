//! The rules that combine the results of a group's members, which are tests or subgroups.

use serde::{Deserialize, Serialize};

/// How the score and the verdict of a group are computed from those of its members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scoring {
    /// How the members' scores are combined.
    pub aggregate: Aggregate,
    /// The maximum score. If `None`, it is the aggregate of the members' points.
    pub points: Option<f64>,
    /// How the members' verdicts are combined.
    pub verdict: VerdictRule,
    /// If true, the group is accepted if any member is.
    pub accepts_any: bool,
    /// If true, members after the first one that is neither accepted nor skipped are ignored.
    pub stops_at_failure: bool,
    /// If true, the group affects neither the score nor the verdict of its parent.
    pub is_ignored: bool,
    /// If true, the group scores 0 unless it is accepted.
    pub zeroes_if_rejected: bool,
}

/// The function that combines the scores of a group's members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aggregate {
    /// The sum of the scores.
    #[default]
    Sum,
    /// The lowest score.
    Min,
    /// The highest score.
    Max,
    /// The arithmetic mean of the scores.
    Average,
    /// The group's points if every member is accepted, and otherwise 0.
    AllOrNothing,
}

/// The rule that selects a group's verdict from those of its members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum VerdictRule {
    /// The verdict of the first failing member.
    #[default]
    First,
    /// The most severe of the members' verdicts. From most to least severe: JE, RE, MLE, TLE, OLE,
    /// WA.
    Worst,
    /// The group is accepted regardless of its members' verdicts.
    AlwaysAccept,
    /// Like `Worst`, in the order of the Hydro online judge: JE, RE, OLE, MLE, TLE, WA, PC. With
    /// [`Aggregate::Min`], members after the first failure that scores 0 are ignored.
    WorstInHydroOrder,
}

impl Aggregate {
    /// Combines the `points` of a group's members. `AllOrNothing` gives their sum. If `points` is
    /// empty, `Average`, `Min` and `Max` give a value that is not finite.
    pub fn combine_points(self, points: impl ExactSizeIterator<Item = f64>) -> f64 {
        let count = points.len() as f64;
        match self {
            Self::Sum | Self::AllOrNothing => points.sum(),
            Self::Average => points.sum::<f64>() / count,
            Self::Min => points.fold(f64::INFINITY, f64::min),
            Self::Max => points.fold(f64::NEG_INFINITY, f64::max),
        }
    }
}
