//! Checkers and interactors, and the protocols by which they report verdicts and scores.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::source_spec::SourceSpec;
use crate::base::text;

/// A checker or an interactor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JudgeProgram {
    /// The location of its source. It is not serialized; a worker receives the source separately.
    #[serde(skip)]
    pub source_spec: SourceSpec,
    /// How it is invoked, and how it reports its result.
    pub protocol: Protocol,
}

/// The arguments that a checker or interactor takes, and the way in which it reports its result.
/// Stored hashes depend on the order of the variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Protocol {
    /// testlib's protocol, with the unit of the partial score that its `quitp` function reports.
    Testlib(PointsUnit),
    /// The output validator protocol of the ICPC package format, also called Kattis.
    Icpc,
    /// The checker protocol of CMS.
    Cms,
    /// The checker protocol of Lemon.
    Lemon,
    /// The checker protocol of online-judge-tools.
    Oj,
    /// The checker protocol of HUSTOJ.
    Hustoj,
    /// The checker protocol of QDUOJ.
    Qduoj,
    /// The checker protocol of SYZOJ.
    Syzoj,
}

impl Protocol {
    /// The name of each protocol in settings and flags. The first is the default.
    const NAMES: &[(&str, Self)] = &[
        ("testlib", Self::Testlib(PointsUnit::Share)),
        ("testlib-points", Self::Testlib(PointsUnit::Points)),
        ("icpc", Self::Icpc),
        ("kattis", Self::Icpc),
        ("cms", Self::Cms),
        ("lemon", Self::Lemon),
        ("oj", Self::Oj),
        ("hustoj", Self::Hustoj),
        ("qduoj", Self::Qduoj),
        ("syzoj", Self::Syzoj),
    ];

    /// The protocol of a program that specifies none: testlib's, with scores as fractions.
    pub const DEFAULT: Self = Self::NAMES[0].1;

    /// Returns the name used in settings and flags. A testlib variant without a name of its own is
    /// called `testlib`.
    pub fn as_str(self) -> &'static str {
        let row = Self::NAMES.iter().find(|(_, candidate)| *candidate == self);
        row.map_or("testlib", |(name, _)| name)
    }
}

impl FromStr for Protocol {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let row = Self::NAMES
            .iter()
            .find(|(candidate, _)| candidate.eq_ignore_ascii_case(name));
        let help =
            || text::suggest_alternative(name, Self::NAMES.iter().map(|(candidate, _)| *candidate));
        (row.map(|(_, protocol)| *protocol)).ok_or_else(|| format!("unknown protocol; {}", help()))
    }
}

/// The unit of the partial score that testlib's `quitp` reports, which differs between judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PointsUnit {
    /// A fraction of the test's points.
    Share,
    /// A fraction, or a percentage if it exceeds 1. This also selects Hydro's parsing of the
    /// message.
    ShareOrPercent,
    /// An absolute number of points.
    Points,
    /// A percentage of the test's points.
    Percent,
}

/// How the `score.txt` and `score_multiplier.txt` of an ICPC checker or interactor are interpreted
/// for one test. Stored hashes depend on the order of the variants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScoreFiles {
    /// Either file may award a part of the test's points.
    #[default]
    Bounded,
    /// `score.txt` is required, and has no upper bound.
    Unbounded,
    /// `score.txt`, if present, replaces the test's points, as in the legacy ICPC format.
    Overriding,
    /// Writing either file is an error.
    Forbidden,
    /// Both files are ignored.
    Ignored,
    /// `score.txt` is required, and is at most the test's points.
    Absolute,
    /// `score_multiplier.txt` is required.
    Relative,
    /// `score.txt` applies only to a rejected output, as on Hydro.
    OnRejection,
}
