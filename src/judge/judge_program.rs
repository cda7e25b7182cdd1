//! The files, arguments, limits and result parsing that checkers and interactors have in common.

use std::io::Read;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};

use super::pass::{PassOptions, PassVerdict};
use super::results::Verdict;
use super::test_case::TestCase;
use crate::check::protocol::{self, CheckerOutput, TestScoring};
use crate::problem::{JudgeProgram, Protocol, ScoreFiles};
use crate::program::{Invocation, InvocationResult, ProgramInstance};
use crate::sandbox::{ResourceLimits, WorkDirectory};

/// The number of bytes that are read from a checker's standard output or from a feedback file.
pub const MAX_FEEDBACK_BYTES: u64 = 64 << 10;

/// If the problem sets no time limit for its checker, the limit is the larger of this duration and
/// `DEFAULT_TIME_FACTOR` times the test's limit.
const MIN_DEFAULT_TIME: Duration = Duration::from_secs(10);
const DEFAULT_TIME_FACTOR: u32 = 2;

/// The error of a checker or an interactor that was killed at one of its limits. It would probably
/// exceed the limit on later tests too.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct CheckerLimitError(String);

/// One call of a checker or an interactor for one test case.
pub struct JudgeProgramCall<'a> {
    /// `checker` or `interactor`, for error messages.
    pub role: &'static str,
    /// The program and its protocol.
    pub program: &'a JudgeProgram,
    /// The test case that it judges.
    pub case: &'a TestCase<'a>,
}

impl JudgeProgramCall<'_> {
    /// Writes the test's input and answer into the work directory of `instance`. The files that the
    /// program wrote in earlier passes of the test are retained.
    pub fn write_test_files(
        &self,
        instance: &mut ProgramInstance,
        pass: PassOptions,
    ) -> Result<()> {
        if pass.is_first {
            instance.reset_work_directory(&self.case.test.options.checker_files)?;
        }
        let directory = &mut instance.sandbox.work_directory;
        if pass.is_first {
            directory.write_file(
                protocol::ANSWER_FILE,
                &mut self.case.answer.open_normalized()?,
            )?;
        } else {
            directory.remove_file(protocol::INPUT_FILE)?;
            directory.remove_file(protocol::NEXT_PASS_FILE)?;
        }
        if self.program.protocol == Protocol::Icpc {
            directory.create_directory(protocol::FEEDBACK_DIRECTORY)?;
        }
        Ok(directory.write_file(
            protocol::INPUT_FILE,
            &mut self.case.input.open_normalized()?,
        )?)
    }

    /// Returns the protocol's arguments, followed by those that the test adds.
    pub fn build_arguments(&self) -> Vec<String> {
        let mut arguments = protocol::build_arguments(self.program.protocol, self.get_scoring());
        arguments.extend_from_slice(&self.case.test.options.checker_arguments);
        arguments
    }

    /// Returns the resource limits for one run of the program.
    pub fn get_limits(&self) -> ResourceLimits {
        let rules = &self.case.problem.rules;
        let default_time = MIN_DEFAULT_TIME.max(self.case.limits.time.0 * DEFAULT_TIME_FACTOR);
        let time_limit = rules.checker_time_limit.map_or(default_time, |time| time.0);
        let mut limits = Invocation::create_limits(time_limit);
        if let Some(memory) = rules.checker_memory_limit {
            limits.memory_bytes = memory.0;
        }
        if let Some(output) = rules.checker_output_limit {
            (limits.output_bytes, limits.disk_bytes) = (output.0, output.0);
        }
        limits
    }

    /// Reads the verdict from the program's `result` and from the files that it wrote in
    /// `directory`. Fails if the program crashed, exceeded a limit or violated its protocol.
    pub fn parse_result(
        &self,
        result: &InvocationResult,
        directory: &WorkDirectory,
    ) -> Result<PassVerdict> {
        let (role, protocol) = (self.role, self.program.protocol);
        if result.describe_exceeded_limit().is_some() {
            bail!(CheckerLimitError(format!(
                "the {role} {}",
                result.describe_failure()
            )));
        }
        let read_file = |name: &str, max_bytes: u64| {
            let (file, mut contents) = (directory.open_file(name).ok()?, Vec::new());
            file.take(max_bytes).read_to_end(&mut contents).ok()?;
            Some(contents)
        };
        let is_multi_pass = protocol == Protocol::Icpc && self.case.problem.rules.extra_passes > 0;
        let next_pass_input = is_multi_pass
            .then(|| read_file(protocol::NEXT_PASS_FILE, u64::MAX))
            .flatten();
        let output = CheckerOutput {
            exit: result.run_result.outcome.exit,
            stdout: &result.output,
            stderr: &result.run_result.stderr,
            read_file: &|name| read_file(name, MAX_FEEDBACK_BYTES),
        };
        let mut scoring = self.get_scoring();
        // Only the last pass determines the score.
        if next_pass_input.is_some() {
            scoring.score_files = ScoreFiles::Ignored;
        }
        let checker_verdict = protocol::parse_verdict(protocol, &output, scoring)
            .map_err(|violation| anyhow!("the {role} {violation}"))?;
        ensure!(
            next_pass_input.is_none() || checker_verdict.verdict == Verdict::Ac,
            "the {role} rejected the output, yet asked for another pass"
        );
        Ok(PassVerdict {
            next_pass_input,
            ..checker_verdict.into()
        })
    }

    fn get_scoring(&self) -> TestScoring {
        TestScoring {
            points: self.case.test.points,
            score_files: self.case.test.options.score_files,
        }
    }
}
