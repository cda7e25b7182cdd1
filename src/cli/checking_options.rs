//! The flags that select the comparison, checker and interactor.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ArgGroup, Args};

use super::options::format_flag_arguments;
use crate::problem::{
    Comparison, Interactor, JudgeProgram, ProblemOverrides, Protocol, SourceSpec, StockChecker,
    Tolerance,
};

/// The flags that override how a problem's outputs are checked.
#[derive(Args)]
#[command(next_help_heading = "Checking", group = ArgGroup::new("judge_program").multiple(true))]
pub struct CheckingOptions {
    /// Comparison: lines, tokens, tokens-ignore-case, exact, or a testlib checker such as wcmp
    #[arg(long, value_name = "RULE", conflicts_with = "checker")]
    compare: Option<Comparison>,
    /// Accept numbers within this absolute or relative error, such as 1e-6
    #[arg(long, value_name = "ERROR", conflicts_with = "checker")]
    tolerance: Option<Tolerance>,
    /// Accept numbers within this absolute error
    #[arg(long, value_name = "ERROR", conflicts_with = "checker")]
    absolute_tolerance: Option<Tolerance>,
    /// Accept numbers within this error, relative to the expected value
    #[arg(long, value_name = "ERROR", conflicts_with = "checker")]
    relative_tolerance: Option<Tolerance>,
    /// Check each output with this program
    #[arg(long, value_name = "PROGRAM", group = "judge_program")]
    checker: Option<PathBuf>,
    /// Connect the submission's standard input and output to this program
    #[arg(long, value_name = "PROGRAM", group = "judge_program")]
    interactor: Option<PathBuf>,
    /// Calling convention of the checker and interactor: testlib, testlib-points, icpc, cms, lemon,
    /// oj, hustoj, qduoj or syzoj [default: testlib]
    #[arg(long, value_name = "NAME", requires = "judge_program")]
    protocol: Option<Protocol>,
}

/// Returns the source spec of a problem program that a flag names. The program may use the other
/// files in its directory.
pub fn create_program_source_spec(path: &Path) -> SourceSpec {
    SourceSpec::in_package(path.parent().unwrap_or(path), path)
}

impl CheckingOptions {
    /// Returns `overrides` with the comparison, checker and interactor that these flags select. A
    /// `--checker` that is not a file but names a testlib checker selects that built-in comparison.
    pub fn add_to_overrides(&self, overrides: ProblemOverrides) -> Result<ProblemOverrides> {
        let [absolute, relative] =
            [self.absolute_tolerance, self.relative_tolerance].map(|specific_tolerance| {
                specific_tolerance
                    .or(self.tolerance)
                    .map(|tolerance| tolerance.0)
            });
        let checker = self.checker.as_deref();
        let testlib_checker = checker
            .filter(|path| !path.exists())
            .and_then(|name| StockChecker::from_name(name.to_str()?));
        let comparison = self.compare.or(testlib_checker.map(Comparison::Stock));
        let create_judge_program = |path| JudgeProgram {
            source_spec: create_program_source_spec(path),
            protocol: self.protocol.unwrap_or(Protocol::DEFAULT),
        };
        let interactor = (self.interactor.as_deref())
            .map(|path| Interactor::new(create_judge_program(path), checker.is_some()));
        Ok(ProblemOverrides {
            comparison,
            absolute_tolerance: absolute,
            relative_tolerance: relative,
            checker: checker.map(create_judge_program),
            interactor: interactor.transpose()?,
            ..overrides
        })
    }

    /// Returns the paths given to `--checker` and `--interactor`.
    pub fn iter_program_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.checker.iter().chain(&self.interactor).cloned()
    }

    /// Returns the command line arguments that reproduce these options.
    pub fn to_arguments(&self) -> Vec<String> {
        let format_tolerance =
            |tolerance: Option<Tolerance>| tolerance.map(|tolerance| tolerance.to_string());
        let format_path =
            |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        format_flag_arguments([
            (
                "--compare",
                self.compare.map(|comparison| comparison.to_string()),
            ),
            ("--tolerance", format_tolerance(self.tolerance)),
            (
                "--absolute-tolerance",
                format_tolerance(self.absolute_tolerance),
            ),
            (
                "--relative-tolerance",
                format_tolerance(self.relative_tolerance),
            ),
            ("--checker", format_path(&self.checker)),
            ("--interactor", format_path(&self.interactor)),
            (
                "--protocol",
                self.protocol.map(|protocol| protocol.as_str().into()),
            ),
        ])
    }
}
