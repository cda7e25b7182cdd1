//! The schema of the `[contest]` table of `grader.toml`.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::native::PathComponent;
use crate::base::units::{Size, Time};
use crate::problem::Problem;

/// The `[contest]` table of `grader.toml`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContestSettings {
    /// The title of the standings.
    pub title: Option<String>,
    /// How submissions read input and write output, in every problem that has no interactor.
    pub io: Option<IoMode>,
    /// The time limit multiplier for each language. It replaces each problem's multiplier.
    #[serde(default)]
    pub time_factors: BTreeMap<String, f64>,
    /// The memory limit multiplier for each language. It replaces each problem's multiplier.
    #[serde(default)]
    pub memory_factors: BTreeMap<String, f64>,
    /// The settings of individual problems, by problem name.
    #[serde(default)]
    pub problems: IndexMap<String, ContestProblemSettings>,
}

/// Settings that override those of one problem in a contest.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "TaskSettings")]
pub struct ContestProblemSettings {
    /// The CPU time limit for each test.
    pub time_limit: Option<Time>,
    /// The memory limit for each test.
    pub memory_limit: Option<Size>,
    /// The output limit for each test.
    pub output_limit: Option<Size>,
    /// How submissions to this problem read input and write output.
    pub io: Option<IoMode>,
    /// The name of the file that submissions read.
    pub input_file: Option<PathComponent>,
    /// The name of the file that submissions write.
    pub output_file: Option<PathComponent>,
}

/// How submissions read input and write output: `files` (by default PROBLEM.in and PROBLEM.out),
/// `standard` streams, or `either`.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Channel")]
pub enum IoMode {
    Files,
    Standard,
    Either,
}

impl IoMode {
    /// Sets the I/O settings of `problem`. Unless the mode is `Standard`, file names that the
    /// problem already has are retained.
    pub fn apply_to(self, problem: &mut Problem) {
        let io = &mut problem.rules.io;
        for (file, extension) in [(&mut io.input_file, "in"), (&mut io.output_file, "out")] {
            let name = file
                .take()
                .unwrap_or_else(|| format!("{}.{extension}", problem.name));
            *file = (self != Self::Standard).then_some(name);
        }
        io.allows_streams = self == Self::Either;
    }
}
