//! [`BatchRunner`], which runs a solution that gets its whole input from standard input or a file.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::checker::OutputChecker;
use super::pass::{PassOptions, PassResult, PassVerdict, SolverOutput};
use super::results::Verdict;
use super::run_context::RunContext;
use super::run_verdict;
use super::test_case::TestCase;
use super::test_data::TestData;
use crate::base::text;
use crate::program::ProgramInstance;
use crate::sandbox::{self, LimitKind, RunResult, RunStreams, WorkDirectory};

/// A larger input is not read ahead, because copying it could slow the program that is running.
const MAX_PREFETCHED_BYTES: u64 = 64 << 10;

/// The file that holds the solution's output, or the reason why there is none.
type OutputFile = Result<File, String>;

/// Runs a test case of a `TaskType::Batch` problem.
pub struct BatchRunner<'a> {
    /// The test case to run.
    pub case: &'a TestCase<'a>,
}

impl BatchRunner<'_> {
    /// Runs `solution` once and judges its output.
    pub fn run_pass(
        &self,
        solution: &mut ProgramInstance,
        pass: PassOptions,
        context: &mut RunContext,
    ) -> Result<PassResult> {
        let (run_result, output, checker) =
            self.run_solution(solution, || OutputChecker::new(self.case))?;
        let source = &solution.program.source;
        let failure = run_verdict::classify_run(&run_result, &self.case.limits, source)?;
        let decision = match (failure, output) {
            // A solution that does not use the files reads no input, which may be why it failed.
            (Some((verdict @ (Verdict::Re | Verdict::Tle), message)), Err(reason)) => {
                PassVerdict::from_failure(verdict, format!("{message}; {reason}"))
            }
            (Some((verdict, message)), _) => PassVerdict::from_failure(verdict, message),
            (None, Ok(mut output)) => {
                checker?.check_output(&mut output, Some(source), pass, context)?
            }
            (None, Err(reason)) => {
                let verdict = self.case.problem.rules.io.missing_output_verdict;
                PassVerdict::from_failure(verdict.unwrap_or(Verdict::Wa), reason)
            }
        };
        Ok(PassResult {
            run_result,
            decision,
            transcript: Vec::new(),
        })
    }

    /// Runs `solver` once and returns its whole output. The reason for a failure ends with the last
    /// line of standard error.
    pub fn run_solver(&self, solver: &mut ProgramInstance) -> Result<SolverOutput> {
        let (run_result, output, ()) = self.run_solution(solver, || ())?;
        let source = &solver.program.source;
        let failure = run_verdict::classify_run(&run_result, &self.case.limits, source)?;
        match (failure, output) {
            (Some((_, reason)), _) | (None, Err(reason)) => {
                let last_line = run_result.stderr.trim().lines().next_back();
                let last_line = text::escape_nonprintable(last_line.unwrap_or_default());
                let reason = format!("{reason}\n{}", text::truncate_end(&last_line, 200));
                Ok(Err(reason.trim_end().into()))
            }
            (None, Ok(mut output)) => {
                let mut answer = Vec::new();
                output.read_to_end(&mut answer)?;
                Ok(Ok(answer))
            }
        }
    }

    /// Runs `solution` once, and calls `while_running` between its start and its exit. Returns the
    /// run's result, its output and the value of `while_running`.
    fn run_solution<T>(
        &self,
        solution: &mut ProgramInstance,
        while_running: impl FnOnce() -> T,
    ) -> Result<(RunResult, OutputFile, T)> {
        let case = self.case;
        let command = case.build_solution_command(solution);
        solution.reset_work_directory(&case.test.options.solution_files)?;
        let stdin = match (solution.prefetched_input.take(), case.input) {
            (Some((path, input)), TestData::File(input_path)) if path == input_path => input,
            _ => self.copy_input(&mut solution.sandbox.work_directory)?,
        };
        let streams = RunStreams {
            stdin: stdin.as_fd(),
            merges_stderr: false,
        };
        let active_run = solution.sandbox.start_run(command, streams)?;
        drop(stdin);
        let value = while_running();
        solution.prefetched_input = self.prefetch_next_input();
        let mut run_result = active_run.wait_for_result()?;
        run_result.stderr = solution.rewrite_stderr(&run_result.stderr);
        if case.problem.rules.has_combined_output_limit
            && run_result.stdout_bytes + run_result.stderr_bytes > case.limits.output.0
        {
            (run_result.outcome.exceeded_limit).get_or_insert(LimitKind::Output);
        }
        let output = self.select_output(&solution.sandbox.work_directory, &mut run_result)?;
        Ok((run_result, output, value))
    }

    /// Returns the path and a sealed copy of the next input, if that is small. An error is ignored,
    /// since the next test reports it.
    fn prefetch_next_input(&self) -> Option<(PathBuf, File)> {
        let reads_stdin = self.case.problem.rules.io.input_file.is_none();
        let path = self.case.next_input.filter(|_| reads_stdin)?;
        (path.metadata().ok()?.len() <= MAX_PREFETCHED_BYTES).then_some(())?;
        let mut input = TestData::File(path).open_normalized().ok()?;
        Some((path.into(), sandbox::create_sealed_input(&mut input).ok()?))
    }

    /// Writes the input file to `directory` if the problem has one, and returns the standard input.
    fn copy_input(&self, directory: &mut WorkDirectory) -> Result<File> {
        let settings = &self.case.problem.rules.io;
        let mut input = self.case.input.open_normalized()?;
        let mut copy = || {
            let Some(name) = &settings.input_file else {
                return sandbox::create_sealed_input(&mut input);
            };
            directory.write_file(name, &mut input)?;
            match settings.allows_streams {
                true => directory.open_file(name),
                false => sandbox::create_sealed_input(&mut io::empty()),
            }
        };
        copy().with_context(|| format!("cannot copy {}", self.case.test.input.display()))
    }

    /// Returns the problem's output file. Standard output is used instead if the problem has no
    /// output file, or if it allows streams and the file is empty or missing. Sets the exceeded
    /// limit in `run_result` if the file is too large.
    fn select_output(
        &self,
        directory: &WorkDirectory,
        run_result: &mut RunResult,
    ) -> Result<OutputFile> {
        let settings = &self.case.problem.rules.io;
        let stdout = run_result.stdout.try_clone()?;
        let Some(name) = &settings.output_file else {
            return Ok(Ok(stdout));
        };
        let allowed_stdout = settings.allows_streams.then_some(stdout);
        let file = match directory.open_file(name) {
            Ok(file) => file,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let wrote_stdout = run_result.stdout_bytes > 0;
                return self.handle_missing_file(directory, name, allowed_stdout, wrote_stdout);
            }
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                let name = text::escape_nonprintable(name);
                return Ok(Err(format!("{name} is not a regular file")));
            }
            Err(error) => return Err(error).context("cannot read the output file"),
        };
        match (file.metadata()?.len(), allowed_stdout) {
            (0, Some(stdout)) => Ok(Ok(stdout)),
            // A sparse file can be longer than the sandbox's disk limit.
            (size, _) if size > self.case.limits.output.0 => {
                (run_result.outcome.exceeded_limit).get_or_insert(LimitKind::Output);
                Ok(Err("the output file is too large".into()))
            }
            _ => Ok(Ok(file)),
        }
    }

    /// Handles a solution that did not create the output file `name`. Returns `allowed_stdout` if
    /// that may be the intended output, and otherwise the most likely reason for the missing file.
    fn handle_missing_file(
        &self,
        directory: &WorkDirectory,
        name: &str,
        allowed_stdout: Option<File>,
        wrote_stdout: bool,
    ) -> Result<OutputFile> {
        let may_be_provided = |file_name: &String| {
            Some(file_name) == self.case.problem.rules.io.input_file.as_ref()
                || !self.case.test.options.solution_files.is_empty()
        };
        let mut file_names = directory.list_names()?.into_iter();
        let misnamed_file = file_names.find(|file_name| !may_be_provided(file_name));
        let name = text::escape_nonprintable(name);
        Ok(match (misnamed_file, allowed_stdout) {
            (None, Some(stdout)) => Ok(stdout),
            (_, Some(stdout))
                if wrote_stdout || OutputChecker::new(self.case)?.may_accept_empty_output()? =>
            {
                Ok(stdout)
            }
            (Some(actual_name), _) => {
                let actual_name = text::truncate_end(&text::escape_nonprintable(actual_name), 40);
                Err(format!("wrote {actual_name}, not {name}"))
            }
            (None, None) if wrote_stdout => Err(format!("printed to the screen, not to {name}")),
            (None, None) => Err(format!("did not write {name}")),
        })
    }
}
