//! Hashes of everything that a test's result depends on, apart from the submission.
//!
//! Stored results contain these hashes, so any change to how they are computed causes a full
//! rejudge.

use std::path::PathBuf;

use anyhow::Result;

use crate::base::diagnostic::DiagnosticResult;
use crate::base::{files, parallel};
use crate::package::contest::ContestProblem;
use crate::problem::{Problem, Test};
use crate::program::{Compiler, attribute_to_problem, list_files};

/// The language-independent hash of each test that a contest problem uses, in the order of its
/// `test_indices`.
pub struct TestHashes(Vec<String>);

impl TestHashes {
    /// Hashes the tests of `contest_problem` on `job_count` threads.
    pub fn compute_all(
        contest_problem: &ContestProblem,
        compiler: &Compiler,
        job_count: usize,
    ) -> Result<Self> {
        let rules_hash = hash_judging_rules(&contest_problem.problem, compiler)
            .map_diagnostic(attribute_to_problem)?;
        let compute_hash = |_: &mut (), &index: &usize| {
            hash_test(
                &contest_problem.problem,
                &contest_problem.problem.tests[index],
                &rules_hash,
            )
        };
        let hashes = parallel::map_in_parallel(
            &contest_problem.test_indices,
            job_count,
            || (),
            compute_hash,
        );
        Ok(Self(hashes.into_iter().collect::<Result<_>>()?))
    }

    /// Returns the stored key of each test: its hash combined with its limits for `language_id`.
    pub fn compute_language_keys(
        &self,
        contest_problem: &ContestProblem,
        language_id: &str,
    ) -> Result<Vec<String>> {
        let keys = self
            .0
            .iter()
            .zip(&contest_problem.test_indices)
            .map(|(test_hash, &index)| {
                let limits = contest_problem
                    .problem
                    .rules
                    .get_test_limits(&contest_problem.problem.tests[index], language_id);
                let mut key = files::hash_value_hex(&(
                    test_hash,
                    limits.time.0,
                    limits.memory.0,
                    limits.output.0,
                ))?;
                key.truncate(32);
                Ok(key)
            });
        keys.collect()
    }
}

/// Hashes the settings that apply to all tests: checkers, interactor, I/O and score rounding.
fn hash_judging_rules(problem: &Problem, compiler: &Compiler) -> Result<String> {
    let (rules, io) = (&problem.rules, &problem.rules.io);
    let judge_programs = rules.iter_judge_programs().map(|judge_program| {
        let source = compiler.recognise_source(&judge_program.source_spec)?;
        Ok((
            compiler.compute_fingerprint(&source)?,
            judge_program.protocol,
        ))
    });
    let interactor = rules.task_type.get_interactor();
    files::hash_value_hex(&(
        judge_programs.collect::<Result<Vec<_>>>()?,
        interactor.map(|interactor| {
            (
                interactor.is_output_checked,
                interactor.blames_solution_first,
            )
        }),
        (
            rules.extra_passes,
            rules.checker_time_limit.map(|time| time.0),
        ),
        (
            &io.input_file,
            &io.output_file,
            io.allows_streams,
            io.missing_output_verdict,
        ),
        (rules.checker_memory_limit, rules.checker_output_limit),
        (
            problem.rules.floors_partial_scores,
            problem.rules.has_combined_output_limit,
        ),
    ))
}

/// Hashes the name, data and options of `test`, together with `rules_hash`.
fn hash_test(problem: &Problem, test: &Test, rules_hash: &str) -> Result<String> {
    let options = &test.options;
    let answer_hash = test
        .answer
        .is_file()
        .then(|| files::hash_file(&test.answer));
    // Only a checker or interactor can depend on a test's points. Without one they are omitted, so
    // that adding a test, which redistributes points, does not invalidate the others.
    let points = problem
        .rules
        .iter_judge_programs()
        .next()
        .map(|_| test.points);
    files::hash_value_hex(&(
        (rules_hash, &test.name, points, options.reject_points),
        (files::hash_file(&test.input)?, answer_hash.transpose()?),
        options.comparison.unwrap_or(problem.rules.comparison),
        (
            &options.solution_arguments,
            hash_files(&options.solution_files)?,
        ),
        (
            &options.checker_arguments,
            hash_files(&options.checker_files)?,
        ),
        (options.score_files, options.checker_index),
    ))
}

/// Returns the relative name and the hash of each file in or under `paths`.
fn hash_files(paths: &[PathBuf]) -> Result<Vec<(String, String)>> {
    let mut hashes = Vec::new();
    for path in paths {
        for (name, path) in list_files(path)? {
            hashes.push((name.to_string_lossy().into(), files::hash_file(&path)?));
        }
    }
    Ok(hashes)
}
