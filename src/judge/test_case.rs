//! [`TestCase`]: the data and the limits for running one program on one test.

use std::path::Path;
use std::time::Duration;

use super::test_data::TestData;
use crate::problem::{Limits, Problem, Test};
use crate::program::ProgramInstance;
use crate::sandbox::{ResourceLimits, SandboxCommand};

/// The maximum number of threads and processes that a submission may have at once.
const MAX_TASK_COUNT: usize = 128;

/// The wall-time limit is twice the CPU-time limit plus this.
const WALL_TIME_MARGIN: Duration = Duration::from_secs(1);

/// A test with its input, answer and limits resolved for one program.
#[derive(Clone, Copy)]
pub struct TestCase<'a> {
    /// The problem whose rules apply.
    pub problem: &'a Problem,
    /// The test that supplies the name, the points and the options.
    pub test: &'a Test,
    /// The input, which need not be the file of `test`.
    pub input: TestData<'a>,
    /// The expected output, which need not be the file of `test`.
    pub answer: TestData<'a>,
    /// The limits that determine the verdict.
    pub limits: Limits,
    /// The CPU time after which the program is killed. It may exceed the time limit, so that a run
    /// that is slightly too slow can be measured.
    pub cpu_timeout: Duration,
    /// The number of bytes of an interaction to record; 0 records none.
    pub max_transcript_bytes: usize,
    /// The input that the same sandbox will probably need next, which is read during this run.
    pub next_input: Option<&'a Path>,
}

impl<'a> TestCase<'a> {
    /// Creates the case for the files of `test`, with the limits for the language `language_id`.
    pub fn new(problem: &'a Problem, test: &'a Test, language_id: &str) -> Self {
        let limits = problem.rules.get_test_limits(test, language_id);
        let answer = match problem.needs_answers() || test.answer.is_file() {
            true => TestData::File(&test.answer),
            false => TestData::Bytes(b""),
        };
        Self {
            problem,
            test,
            input: TestData::File(&test.input),
            answer,
            limits,
            cpu_timeout: limits.time.0,
            max_transcript_bytes: 0,
            next_input: None,
        }
    }

    /// Returns the command that runs `solution` with this case's arguments and limits.
    pub(super) fn build_solution_command(&self, solution: &ProgramInstance) -> SandboxCommand {
        let limits = ResourceLimits {
            cpu_time: self.cpu_timeout,
            wall_time: self.limits.time.0 * 2 + WALL_TIME_MARGIN,
            memory_bytes: self.limits.memory.0,
            output_bytes: self.limits.output.0,
            disk_bytes: self.limits.output.0,
            max_tasks: MAX_TASK_COUNT,
        };
        solution.build_command(&self.test.options.solution_arguments, limits)
    }
}
