//! Deriving the time limit from the running times of the solutions, for packages that set none.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail};

use super::test_generation::generate_missing_tests;
use crate::base::diagnostic::{FaultKind, diagnostic};
use crate::base::files;
use crate::base::units::Time;
use crate::judge::{GradeOptions, GradeRequest, Judge, PreparedProblem, ProgressObserver, Verdict};
use crate::package;
use crate::problem::{Problem, TestSelection};
use crate::program::{Compiler, FileStamp, Source, list_files};

/// The time limit under which the solutions are measured.
const MEASUREMENT_TIME_LIMIT: Time = Time(Duration::from_mins(1));

/// A solution, and the indices of the tests that it must finish within the time limit.
type TimedSolution = (Source, Vec<usize>);

/// Sets the time limit of a problem that has a `time_resolution` and no forced time limit, by
/// running the solutions that must finish in time. Generates the missing tests first, and always
/// clears `time_resolution`. The limit is unchanged if there is no such solution.
///
/// The measurement is cached until a test, a solution or a judging rule changes.
pub fn derive_time_limit(
    problem: &mut Problem,
    judge: &Judge,
    observer: ProgressObserver,
) -> Result<()> {
    let resolution = problem.rules.time_resolution.take();
    let Some(resolution) = resolution.filter(|_| problem.rules.forced_limits.time.is_none()) else {
        return Ok(());
    };
    let test_indices = TestSelection::default().select_tests(problem)?;
    let solution_results = problem.authoring.solutions.iter().filter_map(|solution| {
        let timed_indices = solution.select_timed_tests(problem, &test_indices);
        (!timed_indices.is_empty()).then(|| -> Result<_> {
            let source = judge.compiler.recognise_source(&solution.source_spec)?;
            Ok((source.apply_submission_rules(problem)?, timed_indices))
        })
    });
    let solution_results: Vec<_> = solution_results.collect();
    if solution_results.is_empty() {
        return Ok(());
    }
    // A solution whose source cannot be loaded is not measured.
    let solutions: Vec<_> = solution_results.into_iter().flatten().collect();
    generate_missing_tests(problem, &test_indices, judge)?;
    package::require_test_files(problem, &test_indices)?;

    let (cache, key) = (
        &judge.cache,
        compute_cache_key(problem, &solutions, &judge.compiler)?,
    );
    let cached_time = cache
        .read_entry(key)
        .and_then(|bytes| postcard::from_bytes(&bytes).ok());
    let max_cpu_time: Duration = match cached_time {
        Some(max_cpu_time) => max_cpu_time,
        None => {
            let max_cpu_time =
                measure_max_cpu_time(problem, test_indices, &solutions, judge, observer)?;
            cache.write_entry(key, |mut file| {
                Ok(file.write_all(&postcard::to_vec(&max_cpu_time)?)?)
            })?;
            max_cpu_time
        }
    };
    problem.rules.limits.time =
        compute_time_limit(max_cpu_time, problem.authoring.margins.accepted, resolution);
    Ok(())
}

/// Returns `max_cpu_time` × `margin`, rounded up to a positive multiple of `resolution`.
fn compute_time_limit(max_cpu_time: Duration, margin: f64, resolution: Time) -> Time {
    let step_count = max_cpu_time.mul_f64(margin).div_duration_f64(resolution.0);
    Time(resolution.0.mul_f64(step_count.ceil().max(1.0)))
}

/// Returns the cache key of the maximum CPU time. It covers the programs, the test files, and the
/// settings that affect verdicts.
fn compute_cache_key(
    problem: &Problem,
    solutions: &[TimedSolution],
    compiler: &Compiler,
) -> Result<blake3::Hash> {
    let mut paths = Vec::new();
    for test in &problem.tests {
        paths.extend([test.input.clone(), test.answer.clone()]);
        for path in test
            .options
            .solution_files
            .iter()
            .chain(&test.options.checker_files)
        {
            paths.extend(list_files(path)?.into_iter().map(|(_, path)| path));
        }
    }
    let stamps = paths.iter().map(|path| {
        Ok(FileStamp::from_path(
            &std::path::absolute(path)?.to_string_lossy(),
        ))
    });
    let stamps: Vec<_> = stamps.collect::<Result<_>>()?;
    let mut programs = Vec::new();
    for (source, timed_indices) in solutions {
        programs.push((
            compiler.compute_fingerprint(source)?,
            timed_indices.as_slice(),
        ));
    }
    for judge_program in problem.rules.iter_judge_programs() {
        programs.push((
            compiler
                .compute_fingerprint(&compiler.recognise_source(&judge_program.source_spec)?)?,
            &[],
        ));
    }
    let options: Vec<_> = (problem.tests.iter())
        .map(|test| {
            let options = &test.options;
            (
                options.comparison,
                options.checker_index,
                &options.solution_arguments,
                &options.checker_arguments,
            )
        })
        .collect();
    files::hash_value(&("slowest", stamps, programs, &problem.rules, options))
}

/// Runs `solutions`, and returns the CPU time of the slowest test that does not time out. Fails if
/// there is a judge error, or if no test passes.
fn measure_max_cpu_time(
    problem: &Problem,
    test_indices: Vec<usize>,
    solutions: &[TimedSolution],
    judge: &Judge,
    observer: ProgressObserver,
) -> Result<Duration> {
    let mut problem = problem.clone();
    problem.rules.forced_limits.time = Some(MEASUREMENT_TIME_LIMIT);
    let problem = PreparedProblem::new(problem, test_indices)?;
    let options = GradeOptions {
        runs_all_tests: true,
        ..GradeOptions::default()
    };
    let requests = solutions.iter().map(|(source, timed_indices)| {
        let problem = problem.filter_tests(|index| timed_indices.binary_search(&index).is_ok());
        GradeRequest::new(problem, source.clone(), options.clone())
    });
    let submission_results = judge.grade_submissions(&requests.collect::<Vec<_>>(), observer)?;
    let test_results = submission_results
        .iter()
        .flat_map(|submission_result| &submission_result.tests);
    // Failed runs are measured too, but only if a passing run shows that this host can judge the
    // problem.
    let has_passed =
        (test_results.clone()).any(|result| matches!(result.verdict, Verdict::Ac | Verdict::Pc));
    if let Some(result) = test_results
        .clone()
        .find(|result| result.verdict == Verdict::Je)
    {
        bail!(
            diagnostic!(
                "cannot derive the time limit of {}: {}",
                problem.name,
                result.message
            )
            .with_help("fix that error, or pass --time-limit")
        );
    }
    let completed_results =
        test_results.filter(|result| has_passed && result.verdict != Verdict::Tle);
    let max_cpu_time = completed_results
        .filter_map(|result| Some(result.usage?.cpu_time))
        .max();
    max_cpu_time.ok_or_else(|| {
        diagnostic!(
            "{} takes its time limit from its accepted solutions, and none of them passes a test \
             here",
            problem.name
        )
        .with_help("pass --time-limit; `grader verify --time-limit 10s` shows what is wrong")
        .with_fault(FaultKind::Problem)
        .into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn time_limit_is_cpu_time_times_margin_rounded_up_to_the_resolution() {
        for (cpu_ms, margin, resolution_ms, expected_ms) in [
            (0, 2.0, 1000, 1000),
            (500, 2.0, 1000, 1000),
            (501, 2.0, 1000, 2000),
            (260, 5.0, 250, 1500),
        ] {
            let [cpu_time, resolution, expected] =
                [cpu_ms, resolution_ms, expected_ms].map(Duration::from_millis);
            assert_eq!(
                compute_time_limit(cpu_time, margin, Time(resolution)).0,
                expected
            );
        }
    }
}
