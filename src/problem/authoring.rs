//! [`AuthoringData`], the parts of a problem that generate and verify its tests.

use std::collections::BTreeMap;

use super::solution::{InvalidInput, Solution, TimeMargins};
use super::source_spec::SourceSpec;

/// The programs and expectations that a problem setter uses. Judging a submission needs none of
/// them.
#[derive(Clone, Debug, Default)]
pub struct AuthoringData {
    /// The reference solution, which produces the answers.
    pub solver: Option<ProgramSpec>,
    /// The generators, by the name that recipes use. The default generator has the empty name.
    pub generators: BTreeMap<String, ProgramSpec>,
    /// The input validators. An input must satisfy all of them.
    pub validators: Vec<Validator>,
    /// The solutions whose results `verify` checks.
    pub solutions: Vec<Solution>,
    /// The inputs that validation must reject.
    pub invalid_inputs: Vec<InvalidInput>,
    /// The required ratios between the solutions' running times and the time limit.
    pub margins: TimeMargins,
}

/// The implementation of a solver, generator or validator.
#[derive(Clone, Debug)]
pub enum ProgramSpec {
    /// A program that is compiled into the grader, by name.
    Builtin(String),
    /// A source or an executable.
    Program(SourceSpec),
}

/// A program that checks whether an input is valid.
#[derive(Clone, Debug)]
pub struct Validator {
    /// The validator's implementation.
    pub program: ProgramSpec,
    /// The exit codes with which it accepts an input.
    pub valid_exit_codes: &'static [i32],
}

impl AuthoringData {
    /// Returns true if the solver or any generator is not a built-in.
    pub fn has_custom_solver_or_generator(&self) -> bool {
        let mut programs = self.generators.values().chain(&self.solver);
        programs.any(|program| matches!(program, ProgramSpec::Program(_)))
    }
}
