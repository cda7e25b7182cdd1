//! Problems whose solver, validator and generators are compiled into the grader.

mod interface;
mod p3956;

use crate::problem::{Problem, ProgramSpec};
pub use interface::{Builtin, Drawing, Measurements, ValidationError};

/// Every built-in problem, with the name that `problem.toml` uses for it.
pub const BUILTINS: &[(&str, &dyn Builtin)] = &[("p3956", &p3956::ChessboardProblem)];

/// The problem that `grader solve` uses outside any workspace.
pub const DEFAULT_PROBLEM: &str = "builtin:p3956";

/// Returns the built-in problem called `name`, if there is one.
pub fn find_by_name(name: &str) -> Option<&'static dyn Builtin> {
    BUILTINS
        .iter()
        .find_map(|&(builtin_name, builtin)| (builtin_name == name).then_some(builtin))
}

/// Returns the first built-in that `problem` uses as a validator, generator or solver, if any.
pub fn find_for_problem(problem: &Problem) -> Option<&'static dyn Builtin> {
    let authoring = &problem.authoring;
    let validators = authoring
        .validators
        .iter()
        .map(|validator| &validator.program);
    let mut program_specs = validators
        .chain(authoring.generators.values())
        .chain(&authoring.solver);
    program_specs.find_map(|program_spec| match program_spec {
        ProgramSpec::Builtin(name) => find_by_name(name),
        ProgramSpec::Program(_) => None,
    })
}
