//! Building a problem's programs in parallel before they are needed.

use std::collections::HashSet;

use super::provenance::get_source_spec;
use crate::judge::Judge;
use crate::problem::{Problem, ProgramSpec, Test};

/// Builds the solver, the generators that a recipe uses and, if `includes_validators`, the
/// validators in parallel. A failure is ignored here, and reported when that program is next
/// requested.
pub fn prebuild_programs(problem: &Problem, judge: &Judge, includes_validators: bool) {
    let authoring = &problem.authoring;
    let validators = authoring.validators.iter().filter(|_| includes_validators);
    let builds: Vec<_> = iter_used_generators(problem, &problem.tests)
        .chain(validators.map(|validator| &validator.program))
        .map(|program_spec| (program_spec, false))
        .chain(authoring.solver.iter().map(|solver| (solver, true)))
        .filter_map(|(program_spec, is_solver)| Some((get_source_spec(program_spec)?, is_solver)))
        .collect();
    judge.map_with_contexts(&builds, |_, &(source_spec, is_solver)| match is_solver {
        true => judge.compiler.build_solver(source_spec, problem),
        false => judge.compiler.build_problem_program(source_spec),
    });
}

/// Returns the generators that the recipes of `tests` use, ordered by name.
pub fn iter_used_generators<'a>(
    problem: &'a Problem,
    tests: impl IntoIterator<Item = &'a Test>,
) -> impl Iterator<Item = &'a ProgramSpec> {
    let recipes = tests.into_iter().filter_map(Test::get_recipe);
    let used_names: HashSet<_> = recipes.map(|recipe| &recipe.generator).collect();
    (problem.authoring.generators.iter())
        .filter(move |(name, _)| used_names.contains(name))
        .map(|(_, generator)| generator)
}
