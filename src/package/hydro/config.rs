//! The schema of Hydro's `config.yaml`, and a parser for the older `config.ini`. As in Hydro,
//! unknown keys are ignored.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use anyhow::Result;
use serde::{Deserialize, Deserializer};

use crate::base::diagnostic::diagnostic;
use crate::base::units::{self, Size, Time};
use crate::package::yaml;
use crate::problem::LimitOverrides;

/// The keys that distinguish Hydro's config from an unrelated file with the same name.
pub const DISTINCTIVE_KEYS: &[&str] = &[
    "type",
    "time",
    "memory",
    "filename",
    "checker_type",
    "checker",
    "interactor",
    "subtasks",
    "cases",
    "user_extra_files",
    "time_limit_rate",
    "memory_limit_rate",
    "langs",
    "validator",
    "multi_pass",
    "redirect",
    "judge_extra_files",
    "noOutputFile",
];

/// The contents of `config.yaml`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HydroConfig {
    /// The problem type; only `default` and `interactive` are supported.
    #[serde(rename = "type")]
    pub problem_type: Option<String>,
    /// The default time limit.
    pub time: Option<HydroTimeLimit>,
    /// The default memory limit.
    pub memory: Option<HydroMemoryLimit>,
    /// The stem of the `.in` and `.out` files, if the problem uses file I/O.
    pub filename: Option<String>,
    /// `default`, `strict`, or the protocol of `checker`.
    pub checker_type: Option<String>,
    /// The checker's source, or the name of a testlib checker.
    pub checker: Option<HydroSource>,
    /// The interactor's source.
    pub interactor: Option<HydroSource>,
    /// The input validator's source.
    pub validator: Option<HydroSource>,
    /// The files that are copied beside a submission.
    pub user_extra_files: Option<Vec<String>>,
    /// The files that are copied beside the checker or interactor.
    pub judge_extra_files: Option<Vec<String>>,
    /// The time limit multiplier for each Hydro language name.
    pub time_limit_rate: Option<BTreeMap<String, f64>>,
    /// The memory limit multiplier for each Hydro language name.
    pub memory_limit_rate: Option<BTreeMap<String, f64>>,
    /// The allowed Hydro language names.
    pub langs: Option<Vec<String>>,
    /// The maximum number of times that a submission is run on one test.
    pub multi_pass: Option<usize>,
    /// Another problem whose tests this one uses. This is not supported.
    pub redirect: Option<String>,
    /// If true, inputs that are found by name need no answer file.
    #[serde(rename = "noOutputFile")]
    pub has_no_output_file: bool,
    /// The subtasks.
    pub subtasks: Option<Vec<HydroSubtask>>,
    /// The cases of a problem without subtasks. If it is not empty, `subtasks` is ignored.
    pub cases: Option<Vec<HydroCase>>,
}

/// The source file of a problem program.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a file's name, or `file` and `lang`")]
pub enum HydroSource {
    /// A file name alone.
    File(String),
    /// A file name with a Hydro language name, which may be `auto`.
    WithLanguage { file: String, lang: Option<String> },
}

/// One entry of `subtasks`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HydroSubtask {
    /// The id. The default is the position in the list, starting at 1.
    pub id: Option<u64>,
    /// The points. If it is absent or 0, the subtask gets a share of the unassigned points.
    pub score: Option<f64>,
    /// How the cases' scores are combined. The default is `min`.
    #[serde(rename = "type")]
    pub subtask_type: Option<SubtaskType>,
    /// The ids of the subtasks that must pass before this one is judged.
    #[serde(rename = "if")]
    pub required_ids: Option<Vec<u64>>,
    /// The time limit of the subtask's cases.
    pub time: Option<HydroTimeLimit>,
    /// The memory limit of the subtask's cases.
    pub memory: Option<HydroMemoryLimit>,
    /// The cases. If no subtask has any, they are discovered by file name.
    pub cases: Option<Vec<HydroCase>>,
}

/// How the scores of a subtask's cases are combined.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SubtaskType {
    /// The lowest score.
    Min,
    /// The highest score.
    Max,
    /// The sum of the scores.
    Sum,
}

/// One test.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HydroCase {
    /// The sort key, which is used only if every case of the subtask has one.
    pub id: Option<u64>,
    /// The name of the input file; `None` means an empty file.
    pub input: Option<String>,
    /// The name of the answer file; `None` means an empty file.
    pub output: Option<String>,
    /// The points. If it is absent or 0, it is derived from the subtask's points.
    pub score: Option<f64>,
    /// The time limit of this case.
    pub time: Option<HydroTimeLimit>,
    /// The memory limit of this case.
    pub memory: Option<HydroMemoryLimit>,
}

/// A time limit, in milliseconds if it has no unit. Zero (`None`) inherits the enclosing limit.
#[derive(Clone, Copy)]
pub struct HydroTimeLimit(Option<Time>);

/// A memory limit. Zero (`None`) inherits the enclosing limit.
#[derive(Clone, Copy)]
pub struct HydroMemoryLimit(Option<Size>);

/// Returns the time and memory limits of `inherited`, replaced by `time` and `memory` where those
/// are set.
pub fn override_limits(
    inherited: LimitOverrides,
    time: Option<HydroTimeLimit>,
    memory: Option<HydroMemoryLimit>,
) -> LimitOverrides {
    LimitOverrides {
        time: time.and_then(|time| time.0).or(inherited.time),
        memory: memory.and_then(|memory| memory.0).or(inherited.memory),
        output: None,
    }
}

impl FromStr for HydroTimeLimit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let time = match text.trim() {
            "" | "0" => return Ok(Self(None)),
            number if number.parse::<u64>().is_ok() => format!("{number}ms").parse(),
            milliseconds if milliseconds.ends_with(['m', 'M']) => {
                format!("{milliseconds}s").parse()
            }
            other => other.parse(),
        };
        time.map(|time| Self(Some(time)))
    }
}

impl FromStr for HydroMemoryLimit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim() {
            "" | "0" => Ok(Self(None)),
            size => size.parse().map(|size| Self(Some(size))),
        }
    }
}

impl<'de> Deserialize<'de> for HydroTimeLimit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        units::deserialize_from_str(deserializer)
    }
}

impl<'de> Deserialize<'de> for HydroMemoryLimit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        units::deserialize_from_str(deserializer)
    }
}

impl HydroSource {
    /// Returns the file name and the language, unless that is `auto`. Returns `None` for an empty
    /// file name, which Hydro's editor writes when there is no program.
    pub fn get_file_and_language(&self) -> Option<(&str, Option<&str>)> {
        let (file, language) = match self {
            Self::File(file) => (file, None),
            Self::WithLanguage { file, lang } => (file, lang.as_deref()),
        };
        (!file.is_empty()).then_some((file, language.filter(|&name| name != "auto")))
    }
}

/// Reads a `config.ini`: the number of tests, then one line `INPUT|OUTPUT|SECONDS|SCORE|KIB` for
/// each. Each test becomes a subtask.
pub fn read_ini(path: &Path) -> Result<HydroConfig> {
    let source = yaml::read_text(path)?;
    let mut lines = source.lines();
    let make_line_error = |line_number: usize| {
        diagnostic!("cannot read this line")
            .with_location(path, line_number)
            .with_help(
                "write the number of tests, and then INPUT|OUTPUT|SECONDS|SCORE|KIB for each",
            )
    };
    let test_count = lines
        .next()
        .and_then(|line| line.trim().parse::<usize>().ok());
    let subtasks = (0..test_count.ok_or_else(|| make_line_error(1))?).map(|index| {
        lines
            .next()
            .and_then(parse_ini_subtask)
            .ok_or_else(|| make_line_error(index + 2))
    });
    Ok(HydroConfig {
        subtasks: Some(subtasks.collect::<Result<_, _>>()?),
        ..HydroConfig::default()
    })
}

/// Parses one test line of `config.ini`. Returns `None` if `INPUT`, `OUTPUT` or a valid `SECONDS`
/// is missing; an invalid `SCORE` or `KIB` is left unset.
fn parse_ini_subtask(line: &str) -> Option<HydroSubtask> {
    let mut fields = line.split('|').map(str::trim);
    let case = HydroCase {
        input: Some(fields.next()?.into()),
        output: Some(fields.next()?.into()),
        ..HydroCase::default()
    };
    Some(HydroSubtask {
        cases: Some(vec![case]),
        time: Some(format!("{}s", fields.next()?).parse().ok()?),
        score: fields.next().and_then(|score| score.parse().ok()),
        memory: fields
            .next()
            .and_then(|size| format!("{size}k").parse().ok()),
        ..HydroSubtask::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_limit_defaults_to_milliseconds_and_zero_is_unset() {
        for (text, expected_ms) in [
            ("1500", Some(1500)),
            ("200m", Some(200)),
            ("2s", Some(2000)),
            ("0", None),
        ] {
            let limit: HydroTimeLimit = text.parse().unwrap();
            assert_eq!(
                limit.0.map(|time| time.0.as_millis()),
                expected_ms,
                "{text}"
            );
        }
    }
}
