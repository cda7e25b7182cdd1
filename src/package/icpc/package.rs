//! The validated settings that the readers of the parts of an ICPC package share.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};

use super::schema::{DataSettings, FormatVersion, IcpcMetadata, ScoreObjective};
use super::string_list::ValidatorArguments;
use crate::base::diagnostic::diagnostic;
use crate::base::text;
use crate::package::directory_listing::find_entry;
use crate::package::yaml;
use crate::problem::{Problem, SourceSpec};

const PROBLEM_TYPES: [&str; 6] = [
    "pass-fail",
    "scoring",
    "interactive",
    "multi-pass",
    "file-output",
    "submit-answer",
];

/// The values from `problem.yaml` that determine how the rest of the package is read.
pub struct IcpcPackage {
    /// The root directory of the package.
    pub root: PathBuf,
    /// True if the format version is `legacy` or is not set.
    pub is_legacy: bool,
    /// True if the format version is 2025-09, whose rules are stricter than those of the 2023-07
    /// draft.
    pub is_2025_09: bool,
    /// True if the type is `scoring` rather than `pass-fail`.
    pub is_scoring: bool,
    /// True if the output validator is an interactor.
    pub is_interactive: bool,
    /// True if a submission may be run several times on one test.
    pub is_multi_pass: bool,
    /// True for the legacy setting `validation: custom`.
    pub has_custom_validation: bool,
    /// True if the output validator may write `score.txt`.
    pub has_custom_scores: bool,
    /// The output validator's arguments for every test.
    pub validator_flags: Option<ValidatorArguments>,
    /// The values of the `{{NAME}}` placeholders, by name.
    pub constants: BTreeMap<String, String>,
}

/// The effective settings of a test group, or of `data/` itself.
#[derive(Clone)]
pub struct GroupConfig {
    /// The nearest file that contributed to `settings`, for error messages.
    pub settings_path: PathBuf,
    /// The settings, including inherited keys.
    pub settings: DataSettings,
}

impl IcpcPackage {
    /// Validates `metadata`. Fails if it declares an unknown or unsupported feature. `problem`
    /// supplies only the root and the path of the settings file.
    pub fn new(metadata: &IcpcMetadata, problem: &Problem) -> Result<Self> {
        let file = problem.get_settings_path();
        let types = metadata.problem_type.clone().unwrap_or_default().0;
        let validation = metadata.validation.clone().unwrap_or_default().0;
        validate_values(file, "type", &types, &PROBLEM_TYPES)?;
        let known_values = ["default", "custom", "interactive", "score", "multi-pass"];
        validate_values(file, "validation", &validation, &known_values)?;
        let is_declared = |value: &str| {
            types
                .iter()
                .chain(&validation)
                .any(|declared| declared == value)
        };
        if is_declared("pass-fail") && is_declared("scoring") {
            bail!(
                diagnostic!("{}: the type is both pass-fail and scoring", file.display())
                    .with_help("keep one")
            );
        }
        if let Some(problem_type) = ["submit-answer", "file-output"]
            .into_iter()
            .find(|problem_type| is_declared(problem_type))
        {
            return Err(make_unsupported_feature_error(
                file,
                format_args!("{problem_type} problems"),
            ));
        }
        if metadata
            .libraries
            .as_ref()
            .is_some_and(|names| !names.0.is_empty())
        {
            return Err(make_unsupported_feature_error(file, "`libraries`"));
        }
        if is_declared("scoring") && metadata.get_grading().objective == Some(ScoreObjective::Min) {
            return Err(make_unsupported_feature_error(file, "`objective: min`"));
        }
        let is_legacy = matches!(
            metadata.problem_format_version,
            None | Some(FormatVersion::Legacy)
        );
        Ok(Self {
            root: problem.root.clone(),
            is_legacy,
            is_2025_09: metadata.problem_format_version == Some(FormatVersion::V2025_09),
            is_scoring: is_declared("scoring"),
            is_interactive: is_declared("interactive"),
            is_multi_pass: is_declared("multi-pass"),
            has_custom_validation: is_declared("custom"),
            has_custom_scores: is_declared("score") || (is_declared("scoring") && !is_legacy),
            validator_flags: metadata.validator_flags.clone(),
            constants: metadata.flatten_constants(),
        })
    }

    /// Returns the entry `name` of the package root, ignoring letter case.
    pub fn find_entry(&self, name: &str) -> Option<PathBuf> {
        find_entry(&self.root, name)
    }

    /// Replaces the `{{NAME}}` placeholders in `source`, the text of the YAML file `file`.
    pub fn substitute_constants(&self, source: &str, file: &Path) -> Result<String> {
        let max_size = yaml::MAX_FILE_SIZE;
        let substituted =
            text::substitute_constants(source.as_bytes(), &self.constants, max_size.0);
        let substituted = substituted.with_context(|| {
            let file = file.display();
            format!("with its constants, {file} is larger than the limit of {max_size}")
        })?;
        Ok(String::from_utf8(substituted)?)
    }

    /// Returns the specification of the program at `path`, with the package's constants.
    pub fn make_source_spec(&self, path: PathBuf) -> SourceSpec {
        SourceSpec {
            constants: self.constants.clone(),
            ..SourceSpec::in_package(&self.root, path)
        }
    }
}

/// Fails if one of the `values` of `key` in `file` is not in `known_values`.
fn validate_values(file: &Path, key: &str, values: &[String], known_values: &[&str]) -> Result<()> {
    for value in values {
        ensure!(
            known_values.contains(&value.as_str()),
            diagnostic!("{}: unknown value `{value}` in `{key}`", file.display()).with_help(
                text::suggest_alternative(value, known_values.iter().copied())
            )
        );
    }
    Ok(())
}

/// Returns the error for a `feature` in `file` that affects verdicts or scores and that the grader
/// does not implement.
pub fn make_unsupported_feature_error(file: &Path, feature: impl Display) -> Error {
    anyhow!(
        diagnostic!("{}: the grader does not support {feature}", file.display()).with_help(
            "verdicts or scores depend on it; use the judge that this package was made for"
        )
    )
}
