//! Checking that each program of a problem compiles, whether or not a test or a solution runs it.

use std::collections::HashSet;
use std::fs;

use anyhow::Result;
use bstr::ByteSlice;
use indexmap::IndexSet;

use super::findings::{GENERATOR_FAILED, SOLVER_FAILED, UNCHECKED, VerifyFinding};
use crate::author::prebuild::iter_used_generators;
use crate::author::provenance::{self, get_source_spec};
use crate::base::files;
use crate::judge::Judge;
use crate::problem::{Problem, SourceSpec};
use crate::program::BuildResult;

/// Returns findings for the generators and the solver that do not build, unless another check
/// builds them. Fails if a validator, a checker or the interactor does not build, since other
/// checks need them.
pub fn check_programs(problem: &Problem, judge: &Judge) -> Result<Vec<VerifyFinding>> {
    let (authoring, compiler) = (&problem.authoring, &judge.compiler);
    let validators = authoring
        .validators
        .iter()
        .filter_map(|validator| get_source_spec(&validator.program));
    for source_spec in validators.chain(
        problem
            .rules
            .iter_judge_programs()
            .map(|judge_program| &judge_program.source_spec),
    ) {
        compiler.build_problem_program(source_spec)?;
    }

    let mut findings = Vec::new();
    // The solver of an external package is one of its solutions, and is checked with those.
    if let Some(source_spec) = authoring.solver.as_ref().and_then(get_source_spec)
        && !problem.is_external
        && !problem.generates_answers()
        && let Err(error) = compiler.build_solver(source_spec, problem)
    {
        findings.push(SOLVER_FAILED.create_finding_from_error(&source_spec.path, &error));
    }
    for source_spec in list_unused_generators(problem) {
        let Err(error) = compiler.build_problem_program(source_spec) else {
            continue;
        };
        let build = (compiler.recognise_source(source_spec))
            .and_then(|source| compiler.build_program(&source));
        let check = match build {
            _ if is_library(problem, source_spec) => continue,
            Ok(BuildResult::CompileError(_)) => GENERATOR_FAILED,
            _ if problem.is_external => UNCHECKED,
            // The generators directory may hold data files too.
            _ => continue,
        };
        findings.push(check.create_finding_from_error(&source_spec.path, &error));
    }
    Ok(findings)
}

/// Returns the sources of the generators that no test's recipe uses.
fn list_unused_generators(problem: &Problem) -> IndexSet<&SourceSpec> {
    let used_generators = iter_used_generators(problem, &problem.tests);
    let used_generators: HashSet<_> = used_generators.filter_map(get_source_spec).collect();
    let source_specs = problem
        .authoring
        .generators
        .values()
        .filter_map(get_source_spec);
    source_specs
        .filter(|source_spec| !used_generators.contains(source_spec))
        .collect()
}

/// Returns true if another source of `problem` appears to include or import `source_spec`, by a
/// text search. Such a file need not compile by itself.
fn is_library(problem: &Problem, source_spec: &SourceSpec) -> bool {
    let (name, stem) = (
        files::get_file_name(&source_spec.path),
        source_spec.path.with_extension(""),
    );
    let references = [
        format!("{name}\""),
        format!("{name}/"),
        format!("mod {};", files::get_file_name(&stem)),
    ];
    let mut sources = provenance::list_sources(problem, &[]).into_values();
    sources.any(|path| {
        !path.starts_with(&source_spec.path)
            && fs::read(path).is_ok_and(|text| {
                references
                    .iter()
                    .any(|reference| text.contains_str(reference))
            })
    })
}
