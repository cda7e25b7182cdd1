//! The checks that `verify` runs, and the findings that they produce. Check names are stable, since
//! scripts and CI depend on them.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::base::diagnostic::Diagnostic;

/// Whether a finding makes `verify` fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The finding makes `verify` fail.
    Error,
    /// The finding makes `verify` fail only with `--strict`.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// A kind of defect that `verify` detects.
#[derive(Debug, PartialEq, Eq)]
pub struct VerifyCheck {
    /// The stable identifier in reports, such as `stale-file`.
    pub name: &'static str,
    /// The default severity of the check's findings.
    pub severity: Severity,
    /// The advice that is displayed with the check's findings.
    pub help: &'static str,
}

/// Defines a constant for each check, and the list [`CHECKS`].
macro_rules! checks {
    ($($constant:ident $name:literal $severity:ident $help:literal;)*) => {
        $(
            #[doc = concat!("The `", $name, "` check.")]
            pub const $constant: &VerifyCheck = &VerifyCheck {
                name: $name,
                severity: Severity::$severity,
                help: $help,
            };
        )*
        /// All checks, in the order in which they are documented.
        pub const CHECKS: &[&VerifyCheck] = &[$($constant),*];
    };
}

checks! {
    BROKEN_PROBLEM "broken-problem" Error
        "fix the reported error, and verify again";
    GENERATOR_FAILED "generator-failed" Error
        "fix the recipe or the generator";
    SOLVER_FAILED "solver-failed" Error
        "fix the solver";
    UNREPEATABLE_GENERATOR "unrepeatable-generator" Error
        "seed it from its arguments alone, never from the clock";
    UNREPEATABLE_SOLVER "unrepeatable-solver" Error
        "make its output depend on the input alone";
    MISSING_FILE "missing-file" Error
        "run `grader regen`, or add the file";
    STALE_FILE "stale-file" Error
        "run `grader regen`, and commit what it changes";
    INVALID_INPUT "invalid-input" Error
        "fix the test, or move it to a group that allows it";
    BAD_INPUT_ACCEPTED "bad-input-accepted" Error
        "make the validator check the rule that this input breaks";
    BOUND_NOT_REACHED "bound-not-reached" Error
        "add a test that reaches it, or tighten the bound";
    DUPLICATE_TEST "duplicate-test" Error
        "remove one, or check that the generator uses its seed";
    ORPHANED_FILE "orphaned-file" Error
        "remove it, or make it part of a test in a group's directory";
    UNTIDY_FILE "untidy-file" Warning
        "save it as UTF-8 with LF line ends, no trailing spaces and a final newline";
    NO_VALIDATOR "no-validator" Warning
        "add a validator, so that a test cannot break the statement unnoticed";
    NO_ACCEPTED_SOLUTION "no-accepted-solution" Warning
        "add a correct solution under accepted/";
    NO_EXPECTATION "no-expectation" Error
        "move it to a directory such as accepted/ or wrong_answer/, \
         or give its verdict under [solutions]";
    UNEXPECTED_VERDICT "unexpected-verdict" Error
        "fix the solution or its expectation, or add a test that catches it";
    UNEXPECTED_SCORE "unexpected-score" Error
        "fix the solution, its expected score, or the tests";
    TIME_MARGIN "time-margin" Warning
        "choose a limit in the range shown, or make the tests separate the solutions further";
    UNCHECKED "unchecked" Warning
        "check it with the package's own tools, or install what it needs";
    CANNOT_JUDGE "cannot-judge" Error
        "fix the reported error, which kept the solution from being judged";
}

/// One defect that `verify` found.
#[derive(Clone, Debug)]
pub struct VerifyFinding {
    /// The check that found the defect.
    pub check: &'static VerifyCheck,
    /// The severity, which may differ from the check's default.
    pub severity: Severity,
    /// The file that has the defect.
    pub file: PathBuf,
    /// The line number in `file`, starting at 1, if it is known.
    pub line: Option<usize>,
    /// The description of the defect. It may have several lines and unescaped control characters.
    pub message: String,
}

impl VerifyCheck {
    /// Returns true if a finding of this check means that other checks could not run.
    pub(super) fn is_blocking(&self) -> bool {
        [BROKEN_PROBLEM, CANNOT_JUDGE].contains(&self)
    }

    /// Creates a finding in `file` with this check's default severity and no line number.
    pub fn create_finding(
        &'static self,
        file: impl Into<PathBuf>,
        message: impl Into<String>,
    ) -> VerifyFinding {
        VerifyFinding {
            check: self,
            severity: self.severity,
            file: file.into(),
            line: None,
            message: message.into(),
        }
    }

    /// Creates a finding in `file` whose message is `error`, followed by its help text.
    pub fn create_finding_from_error(
        &'static self,
        file: impl Into<PathBuf>,
        error: impl Into<Diagnostic>,
    ) -> VerifyFinding {
        self.create_finding(file, error.into().render_with_help())
    }
}

impl VerifyFinding {
    /// Sets the severity to error if `is_error`, and otherwise to warning.
    pub fn with_error_severity_if(mut self, is_error: bool) -> Self {
        self.severity = if is_error {
            Severity::Error
        } else {
            Severity::Warning
        };
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn finding_from_an_error_includes_its_context_and_help() {
        let error = anyhow::Error::from(Diagnostic::new("no compiler").with_help("install gcc"));
        let finding = SOLVER_FAILED.create_finding_from_error("a.c", &error.context("a.c"));
        let (description, advice) = finding.message.split_once('\n').unwrap();
        assert_eq!(description, "a.c: no compiler");
        assert!(advice.ends_with(": install gcc"), "{advice}");
    }
}
