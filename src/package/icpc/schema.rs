//! The schema of the ICPC format's YAML files, in all versions. Fields that start with `_` are
//! accepted but do not affect verdicts. In this format, a *grader* is the program that combines the
//! results of a group.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::string_list::{StringList, ValidatorArguments};
use crate::base::units::{Size, Time};

/// An optional key that may have any value.
type IgnoredValue = Option<IgnoredAny>;

/// The contents of `problem.yaml`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IcpcMetadata {
    /// The format version; `None` means legacy.
    pub problem_format_version: Option<FormatVersion>,
    /// The type keywords, such as `scoring` and `interactive`.
    #[serde(rename = "type")]
    pub problem_type: Option<StringList>,
    /// The title of the problem.
    pub name: Option<ProblemTitle>,
    /// The legacy validation keywords, such as `custom` and `score`.
    pub validation: Option<StringList>,
    /// The output validator's arguments. DOMjudge also accepts the key `validator_args`.
    #[serde(alias = "validator_args")]
    pub validator_flags: Option<ValidatorArguments>,
    /// The allowed language codes, or `all`.
    pub languages: Option<StringList>,
    /// The libraries that submissions may use. A non-empty list is not supported.
    pub libraries: Option<StringList>,
    limits: Option<IcpcLimits>,
    #[serde(alias = "scoring")]
    grading: Option<ProblemGrading>,
    constants: Option<BTreeMap<String, ConstantValue>>,
    #[serde(rename = "uuid")]
    _uuid: IgnoredValue,
    #[serde(rename = "version")]
    _version: IgnoredValue,
    #[serde(rename = "author")]
    _author: IgnoredValue,
    #[serde(rename = "credits")]
    _credits: IgnoredValue,
    #[serde(rename = "source")]
    _source: IgnoredValue,
    #[serde(rename = "source_url")]
    _source_url: IgnoredValue,
    #[serde(rename = "license")]
    _license: IgnoredValue,
    #[serde(rename = "rights_owner")]
    _rights_owner: IgnoredValue,
    #[serde(rename = "embargo_until", alias = "embargo-until")]
    _embargo_until: IgnoredValue,
    #[serde(rename = "keywords")]
    _keywords: IgnoredValue,
    #[serde(rename = "allow_file_writing")]
    _allow_file_writing: IgnoredValue,
}

/// The value of `problem_format_version`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum FormatVersion {
    /// The original format.
    #[serde(rename = "legacy", alias = "legacy-icpc")]
    Legacy,
    /// Version 2025-09.
    #[serde(rename = "2025-09", alias = "2025-09-draft", alias = "draft")]
    V2025_09,
    /// The 2023-07 draft.
    #[serde(rename = "2023-07-draft", alias = "2023-07")]
    V2023_07,
}

/// The value of `name`.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum ProblemTitle {
    /// One title for all languages.
    Single(String),
    /// A title for each language code.
    ByLanguage(BTreeMap<String, String>),
    /// Any other value, which is ignored.
    Other(IgnoredAny),
}

/// The `limits` map of `problem.yaml`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IcpcLimits {
    /// The time limit. If it is `None`, the limit is derived from the solutions.
    pub time_limit: Option<Time>,
    /// The unit to which a derived time limit is rounded up.
    pub time_resolution: Option<Time>,
    /// The margins between the time limit and the solutions' times.
    pub time_multipliers: Option<TimeMultipliers>,
    /// The legacy name of `ac_to_time_limit`.
    pub time_multiplier: Option<TimeMultiplier>,
    /// The legacy name of `time_limit_to_tle`.
    pub time_safety_margin: Option<TimeMultiplier>,
    /// The memory limit of a submission.
    pub memory: Option<Size>,
    /// The output limit of a submission.
    pub output: Option<Size>,
    /// The maximum number of passes in a multi-pass problem.
    pub validation_passes: Option<u8>,
    /// The time limit of the output validator.
    pub validation_time: Option<Time>,
    /// The memory limit of the output validator.
    pub validation_memory: Option<Size>,
    /// The output limit of the output validator.
    pub validation_output: Option<Size>,
    /// The maximum size of a submission's source, in KiB.
    pub code: Option<u32>,
    /// The two compilation limits are parsed but not applied: the grader uses its own.
    #[serde(rename = "compilation_time")]
    _compilation_time: Option<Time>,
    #[serde(rename = "compilation_memory")]
    _compilation_memory: Option<Size>,
}

/// The `time_multipliers` map of `limits`.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimeMultipliers {
    /// The minimum ratio of the time limit to the slowest accepted run.
    pub ac_to_time_limit: Option<TimeMultiplier>,
    /// The minimum ratio of a too-slow solution's time to the time limit.
    pub time_limit_to_tle: Option<TimeMultiplier>,
}

/// A time ratio from 1 to 1000.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub struct TimeMultiplier(pub f64);

/// The legacy `grading` map of `problem.yaml`. Its `on_reject`, `accept_score`, `reject_score` and
/// `range` keys are obsolete, but as in problemtools they override `testdata.yaml`.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProblemGrading {
    /// Whether a higher or a lower score is better.
    pub objective: Option<ScoreObjective>,
    /// Overrides [`DataSettings::on_reject`].
    pub on_reject: Option<OnReject>,
    /// Overrides [`DataSettings::accept_score`].
    pub accept_score: Option<TestScore>,
    /// Overrides [`DataSettings::reject_score`].
    pub reject_score: Option<TestScore>,
    /// Overrides [`DataSettings::range`].
    pub range: Option<ScoreRange>,
    #[serde(rename = "show_test_data_groups")]
    _show_test_data_groups: IgnoredValue,
}

/// The value of `objective`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScoreObjective {
    /// A higher score is better.
    Max,
    /// A lower score is better. This is not supported.
    Min,
}

/// The value of an entry of `constants`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, a string, or a map of those")]
enum ConstantValue {
    Integer(i64),
    Float(f64),
    Text(String),
    /// Several forms of one constant, each available as `NAME.VARIANT`.
    Variants(BTreeMap<String, ConstantValue>),
}

/// The contents of `testdata.yaml`, `test_group.yaml` or a test's `NAME.yaml`.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataSettings {
    /// The command-line arguments of the submission.
    pub args: Option<StringList>,
    /// The arguments of the input validators.
    #[serde(alias = "input_validator_flags")]
    pub input_validator_args: Option<ValidatorArguments>,
    /// The arguments of the output validator.
    #[serde(alias = "output_validator_flags")]
    pub output_validator_args: Option<ValidatorArguments>,

    /// Legacy: whether judging of the group continues after a rejected test.
    pub on_reject: Option<OnReject>,
    /// Legacy: the grader that combines the group's results.
    pub grading: Option<GraderKind>,
    /// Legacy: the flags of the default grader, such as `min` and `first_error`.
    pub grader_flags: Option<StringList>,
    /// Legacy: the score of an accepted test. The default is 1.
    pub accept_score: Option<TestScore>,
    /// Legacy: the score of a rejected test. The default is 0.
    pub reject_score: Option<TestScore>,
    /// Legacy: the range of the group's possible scores.
    pub range: Option<ScoreRange>,

    /// The maximum score of the group.
    pub max_score: Option<MaxScore>,
    /// How the scores within the group are combined.
    pub score_aggregation: Option<ScoreAggregation>,
    /// The names of the groups that must be accepted before this one is judged.
    pub require_pass: Option<StringList>,
    /// The drafts' form of `max_score`, `score_aggregation` and `require_pass`.
    pub scoring: Option<DraftScoring>,
    /// How the score that the output validator reports is interpreted.
    pub score_mode: Option<ScoreMode>,

    /// The score of static validation. Any value is rejected as unsupported.
    #[serde(alias = "static_validation")]
    pub static_validation_score: IgnoredValue,
    #[serde(rename = "static_validator_args")]
    _static_validator_args: IgnoredValue,
    #[serde(rename = "input_visualizer_args")]
    _input_visualizer_args: IgnoredValue,
    #[serde(rename = "output_visualizer_args")]
    _output_visualizer_args: IgnoredValue,
    #[serde(rename = "answer_validator_args")]
    _answer_validator_args: IgnoredValue,
    #[serde(rename = "full_feedback")]
    _full_feedback: IgnoredValue,
    #[serde(rename = "hint")]
    _hint: IgnoredValue,
    #[serde(rename = "description")]
    _description: IgnoredValue,
}

/// The `scoring` map of a test group in the draft versions.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DraftScoring {
    /// The drafts' name for [`DataSettings::max_score`].
    pub score: Option<MaxScore>,
    /// The drafts' name for [`DataSettings::score_aggregation`].
    pub aggregation: Option<ScoreAggregation>,
    /// The drafts' location of [`DataSettings::require_pass`].
    #[serde(alias = "require-pass")]
    pub require_pass: Option<StringList>,
}

/// The value of `on_reject`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnReject {
    /// Skip the remaining tests of the group.
    #[serde(alias = "first_error")]
    Break,
    /// Run the remaining tests of the group.
    #[serde(alias = "grade", alias = "worst_error")]
    Continue,
}

/// The value of a test group's `grading`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GraderKind {
    /// The format's default grader, which `grader_flags` configures.
    Default,
    /// A program in the package. This is not supported.
    Custom,
}

/// The value of `score_aggregation`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScoreAggregation {
    /// The maximum score if every test is accepted, and otherwise 0.
    PassFail,
    /// The sum of the scores.
    Sum,
    /// The minimum of the scores.
    Min,
}

/// The value of `score_mode`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScoreMode {
    /// The validator reports no score.
    None,
    /// The validator reports points.
    Absolute,
    /// The validator reports a fraction of the test's maximum score.
    Relative,
}

/// The value of `accept_score` or `reject_score`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct TestScore(pub f64);

/// The value of `max_score`; `None` means `unbounded`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct MaxScore(pub Option<f64>);

/// The upper bound of a `range`; `None` if it is infinite.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct ScoreRange(pub Option<f64>);

impl IcpcMetadata {
    /// Returns the `limits` map, which is empty if it is absent.
    pub fn get_limits(&self) -> IcpcLimits {
        self.limits.unwrap_or_default()
    }

    /// Returns the `grading` map, which is empty if it is absent.
    pub fn get_grading(&self) -> ProblemGrading {
        self.grading.clone().unwrap_or_default()
    }

    /// Returns the text of each constant by its placeholder name, `NAME.VARIANT`. A scalar is the
    /// variant `value`, which is also available as `NAME`.
    pub fn flatten_constants(&self) -> BTreeMap<String, String> {
        let mut flattened = BTreeMap::new();
        for (name, constant) in self.constants.iter().flatten() {
            let variants = match constant {
                ConstantValue::Variants(variants) => variants
                    .iter()
                    .map(|(key, value)| (&**key, value))
                    .collect(),
                scalar => vec![("value", scalar)],
            };
            for (variant, value) in variants {
                let text = match value {
                    ConstantValue::Integer(number) => number.to_string(),
                    ConstantValue::Float(number) => format!("{number:?}"),
                    ConstantValue::Text(text) => text.clone(),
                    ConstantValue::Variants(_) => continue,
                };
                flattened.extend((variant == "value").then(|| (name.clone(), text.clone())));
                flattened.insert(format!("{name}.{variant}"), text);
            }
        }
        flattened
    }
}

impl ProblemTitle {
    /// Returns the English title, or else the title in any language.
    pub fn get_preferred_title(&self) -> Option<String> {
        match self {
            Self::Single(name) => Some(name.clone()),
            Self::ByLanguage(names) => names.get("en").or(names.values().next()).cloned(),
            Self::Other(_) => None,
        }
    }
}

impl TryFrom<f64> for TimeMultiplier {
    type Error = &'static str;

    fn try_from(factor: f64) -> Result<Self, Self::Error> {
        let is_in_range = (1.0..=1000.0).contains(&factor);
        (is_in_range.then_some(Self(factor))).ok_or("a time factor must be between 1 and 1000")
    }
}

impl TryFrom<String> for TestScore {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim().parse() {
            Ok(score @ -1e15..=1e15) => Ok(Self(score)),
            _ => Err("expected a score, such as 25 or 0.5"),
        }
    }
}

impl TryFrom<String> for MaxScore {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim().parse() {
            Ok(score @ 0.0..=1e15) => Ok(Self(Some(score))),
            _ if text == "unbounded" => Ok(Self(None)),
            _ => Err("expected a score that is not negative, or `unbounded`"),
        }
    }
}

impl TryFrom<String> for ScoreRange {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bounds: Vec<_> = text.split_whitespace().map(str::parse::<f64>).collect();
        match bounds[..] {
            [Ok(min), Ok(max)] if min <= max => Ok(Self(max.is_finite().then_some(max))),
            _ => Err("expected the minimum and the maximum score, such as `0 100`"),
        }
    }
}
