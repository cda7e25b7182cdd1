//! [`OutputChecker`], which judges an output by the built-in comparison or with checker programs.

use std::fs::File;
use std::io::{self, Read, Seek};

use anyhow::{Context, Result};

use super::judge_program::{JudgeProgramCall, MAX_FEEDBACK_BYTES};
use super::pass::{MAX_EXCERPT_BYTES, PassOptions, PassVerdict};
use super::results::Verdict;
use super::run_context::RunContext;
use super::test_case::TestCase;
use crate::check::protocol::{self, CheckerVerdict};
use crate::check::{self, Mismatch};
use crate::problem::{Comparison, Protocol};
use crate::program::{Invocation, ProgramInstance, Source};
use crate::sandbox;

/// Judges one output of a test case.
pub struct OutputChecker<'a> {
    case: &'a TestCase<'a>,
    method: CheckMethod<'a>,
}

enum CheckMethod<'a> {
    /// The built-in comparison, with the opened answer.
    Comparison(Comparison, Box<dyn Read + 'a>),
    /// The problem's checker programs.
    Programs,
}

impl<'a> OutputChecker<'a> {
    /// Creates the checker for `case`. For the built-in comparison this opens the answer, so a
    /// caller can do it while the solution is still running.
    pub fn new(case: &'a TestCase<'a>) -> Result<Self> {
        let rules = &case.problem.rules;
        let method = match case.test.options.comparison.unwrap_or(rules.comparison) {
            _ if !rules.checkers.is_empty() => CheckMethod::Programs,
            Comparison::Exact => {
                CheckMethod::Comparison(Comparison::Exact, case.answer.open_raw()?)
            }
            comparison => CheckMethod::Comparison(comparison, case.answer.open_normalized()?),
        };
        Ok(Self { case, method })
    }

    /// Returns false if the built-in comparison rejects an empty output. No checker program is run.
    pub fn may_accept_empty_output(mut self) -> Result<bool> {
        Ok(self.find_mismatch(&mut io::empty())?.is_none())
    }

    /// Judges `output`. `source` is the submission, which some protocols pass to the checker.
    pub fn check_output(
        mut self,
        mut output: &mut dyn Read,
        source: Option<&Source>,
        pass: PassOptions,
        context: &mut RunContext,
    ) -> Result<PassVerdict> {
        if let CheckMethod::Programs = self.method {
            let output = sandbox::create_sealed_input(&mut output);
            let output = output.context("cannot copy the output for the checker")?;
            return self.run_checkers(output, source, pass, context);
        }
        let Some(mismatch) = self.find_mismatch(output)? else {
            return Ok(self.accept_output());
        };
        let decision = PassVerdict::from_failure(Verdict::Wa, mismatch.format_message());
        Ok(PassVerdict {
            mismatch: Some(mismatch),
            ..decision
        })
    }

    /// Compares `output` with the answer. Returns `None` if checker programs judge it instead.
    fn find_mismatch(&mut self, output: &mut dyn Read) -> Result<Option<Mismatch>> {
        let CheckMethod::Comparison(comparison, answer) = &mut self.method else {
            return Ok(None);
        };
        check::compare_output(*comparison, output, answer)
            .with_context(|| format!("cannot compare with {}", self.case.test.answer.display()))
    }

    /// Returns AC with the full points of the test.
    fn accept_output(&self) -> PassVerdict {
        PassVerdict::from(CheckerVerdict {
            verdict: Verdict::Ac,
            score: self.case.test.points,
            message: Vec::new(),
        })
    }

    /// Runs the test's checkers in order until one gives WA, and returns the last verdict.
    fn run_checkers(
        &self,
        mut output: File,
        source: Option<&Source>,
        pass: PassOptions,
        context: &mut RunContext,
    ) -> Result<PassVerdict> {
        let (case, mut decision) = (self.case, self.accept_output());
        for (index, program) in case.problem.rules.checkers.iter().enumerate() {
            if (case.test.options.checker_index).is_some_and(|only_index| only_index != index) {
                continue;
            }
            let call = JudgeProgramCall {
                role: "checker",
                program,
                case,
            };
            decision = context.with_problem_program(&program.source_spec, |instance| {
                call.write_test_files(instance, pass)?;
                run_checker(&call, instance, &mut output, source)
            })?;
            if decision.verdict == Verdict::Wa {
                break;
            }
        }
        output.rewind()?;
        (output.take(MAX_EXCERPT_BYTES)).read_to_end(&mut decision.output_excerpt)?;
        Ok(decision)
    }
}

/// Runs one checker on `output`, which an ICPC checker gets on standard input and any other as a
/// file.
fn run_checker(
    call: &JudgeProgramCall,
    instance: &mut ProgramInstance,
    output: &mut File,
    source: Option<&Source>,
) -> Result<PassVerdict> {
    let directory = &mut instance.sandbox.work_directory;
    output.rewind()?;
    let stdin = match call.program.protocol {
        Protocol::Icpc => &*output,
        _ => {
            directory.write_file(protocol::OUTPUT_FILE, output)?;
            &sandbox::create_sealed_input(&mut io::empty())?
        }
    };
    if let Some(name) = protocol::get_source_file_name(call.program.protocol)
        && let Some(source) = source.filter(|source| source.is_file())
    {
        directory.write_file(name, &mut source.open()?)?;
    }
    let invocation = Invocation {
        arguments: &call.build_arguments(),
        input: stdin,
        limits: call.get_limits(),
        max_output_bytes: MAX_FEEDBACK_BYTES,
    };
    let result = invocation.run_on(instance)?;
    call.parse_result(&result, &instance.sandbox.work_directory)
}
