//! Problems, sources and results for the unit tests of the judge. Nothing here runs a program.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::client::CancellationFlag;
use super::grading::Judge;
use super::prepared_problem::PreparedProblem;
use super::results::{ResourceUsage, TestResult, Verdict};
use super::scheduler::Scheduler;
use crate::problem::{Group, Problem, SourceSpec, Test};
use crate::program::{Compiler, DiskCache, FileInventory, LanguageRegistry, Source};
use crate::sandbox::SandboxFactory;

/// Returns a judge with `worker_count` workers.
pub fn create_judge(worker_count: usize) -> Judge {
    let (sandbox_factory, cache) = (
        Arc::new(SandboxFactory::new(false)),
        Arc::new(DiskCache::new()),
    );
    let compiler = Compiler::new(
        sandbox_factory.clone(),
        cache.clone(),
        LanguageRegistry::new(Default::default(), Path::new("/")).unwrap(),
        FileInventory::default(),
    );
    Judge {
        compiler: Arc::new(compiler),
        cache,
        sandbox_factory,
        scheduler: Arc::new(Scheduler::new(worker_count)),
        cancellation: CancellationFlag::default(),
    }
}

/// Returns a source that needs no compiler: the test executable itself.
pub fn create_source(judge: &Judge) -> Source {
    let source_spec = SourceSpec::from_path(get_test_executable_path());
    judge.compiler.recognise_source(&source_spec).unwrap()
}

fn get_test_executable_path() -> PathBuf {
    std::env::current_exe().unwrap()
}

/// Returns a problem with `groups`, and with one test of 10 points for each of `test_groups`.
pub fn create_problem(groups: Vec<Group>, test_groups: &[usize]) -> Problem {
    let path = get_test_executable_path();
    let tests = test_groups.iter().enumerate().map(|(index, &group)| Test {
        name: index.to_string(),
        group,
        points: 10.0,
        input: path.clone(),
        answer: path.clone(),
        ..Test::default()
    });
    Problem {
        groups,
        tests: tests.collect(),
        ..Problem::default()
    }
}

/// Selects all tests of `problem`.
pub fn select_all_tests(problem: Problem) -> PreparedProblem {
    let test_indices = (0..problem.tests.len()).collect();
    PreparedProblem::new(problem, test_indices).unwrap()
}

/// Returns a result of the test at `position` that earns 10 points for AC, 4 for PC and otherwise
/// none, and that took `cpu_ms`.
pub fn create_result(
    problem: &PreparedProblem,
    position: usize,
    verdict: Verdict,
    cpu_ms: u64,
) -> TestResult {
    TestResult {
        score: match verdict {
            Verdict::Ac => 10.0,
            Verdict::Pc => 4.0,
            _ => 0.0,
        },
        usage: Some(ResourceUsage {
            cpu_time: Duration::from_millis(cpu_ms),
            ..ResourceUsage::default()
        }),
        ..TestResult::without_run(problem, problem.get_test(position), verdict, String::new())
    }
}
