//! [`InteractiveRunner`], which runs a solution with an interactor and attributes any failure.

use std::io::{self, Read};

use anyhow::Result;

use super::checker::OutputChecker;
use super::judge_program::JudgeProgramCall;
use super::pass::{PassOptions, PassResult, PassVerdict, SolverOutput};
use super::results::Verdict;
use super::run_context::RunContext;
use super::run_verdict;
use super::test_case::TestCase;
use crate::check::protocol;
use crate::problem::Interactor;
use crate::program::{InvocationResult, ProgramInstance};
use crate::sandbox::{self, InteractionOptions, Participant};

const DEADLOCK_MESSAGE: &str =
    "it and the interactor were each waiting for the other; flush the output after every message";

/// Runs a test case of a `TaskType::Interactive` problem.
///
/// Each method returns `None` if the programs were connected directly and blocked on full pipes.
/// The caller then repeats the test with [`PassOptions::is_relayed`].
pub struct InteractiveRunner<'a> {
    /// The test case to run.
    pub case: &'a TestCase<'a>,
    /// The problem's interactor.
    pub interactor: &'a Interactor,
}

/// How an interactor ended, relative to the solution.
#[derive(Clone, Copy)]
struct InteractorExit {
    /// True if it exited before the solution closed its output.
    is_before_eof: bool,
    /// True if its exit status means that it accepts the solution.
    is_accepting: bool,
    /// True if the grader killed it after the solution had failed.
    was_killed: bool,
}

impl InteractiveRunner<'_> {
    /// Runs `solution` once. If the problem has a checker too, it judges the interactor's output.
    pub fn run_pass(
        &self,
        solution: &mut ProgramInstance,
        pass: PassOptions,
        context: &mut RunContext,
    ) -> Result<Option<PassResult>> {
        let Some((mut result, mut output)) = self.run_interaction(solution, pass, context)? else {
            return Ok(None);
        };
        if self.interactor.is_output_checked && result.decision.verdict == Verdict::Ac {
            let (checker, source) = (OutputChecker::new(self.case)?, &solution.program.source);
            result.decision = checker.check_output(&mut output, Some(source), pass, context)?;
        }
        Ok(Some(result))
    }

    /// Runs `solver` once, and returns the contents of the interactor's output file.
    pub fn run_solver(
        &self,
        solver: &mut ProgramInstance,
        pass: PassOptions,
        context: &mut RunContext,
    ) -> Result<Option<SolverOutput>> {
        let Some((result, mut output)) = self.run_interaction(solver, pass, context)? else {
            return Ok(None);
        };
        let mut answer = Vec::new();
        output.read_to_end(&mut answer)?;
        let failure = result.decision.get_failure_message();
        Ok(Some(failure.map_or(Ok(answer), Err)))
    }

    /// Runs `solution` and the interactor together. Also returns the interactor's output file,
    /// which is empty if it wrote none.
    fn run_interaction(
        &self,
        solution: &mut ProgramInstance,
        pass: PassOptions,
        context: &mut RunContext,
    ) -> Result<Option<(PassResult, Box<dyn Read>)>> {
        let (case, program) = (self.case, &self.interactor.program);
        let call = JudgeProgramCall {
            role: "interactor",
            program,
            case,
        };
        context.with_problem_program(&program.source_spec, |instance| {
            solution.reset_work_directory(&case.test.options.solution_files)?;
            call.write_test_files(instance, pass)?;
            let limits = call.get_limits();
            let options = InteractionOptions {
                is_relayed: pass.is_relayed,
                max_transcript_bytes: case.max_transcript_bytes,
                is_accepting_exit: &|exit| protocol::is_accepting_exit(program.protocol, exit),
                continues_after_rejection: self.interactor.blames_solution_first,
            };
            let solution_side = Participant {
                command: case.build_solution_command(solution),
                sandbox: &mut solution.sandbox,
            };
            let interactor_side = Participant {
                command: instance.build_command(&call.build_arguments(), limits),
                sandbox: &mut instance.sandbox,
            };
            let Some(interaction) =
                sandbox::run_interaction(solution_side, interactor_side, &options)?
            else {
                return Ok(None);
            };

            let mut run_result = interaction.solution;
            run_result.stderr = solution.rewrite_stderr(&run_result.stderr);
            let source = &solution.program.source;
            let solution_failure = run_verdict::classify_run(&run_result, &case.limits, source)?;
            let solution_failure = solution_failure.map(|(verdict, mut message)| {
                if interaction.is_deadlocked {
                    message = DEADLOCK_MESSAGE.into();
                }
                PassVerdict::from_failure(verdict, message)
            });
            let exit = InteractorExit {
                is_before_eof: interaction.interactor_exited_before_eof,
                is_accepting: (options.is_accepting_exit)(interaction.interactor.outcome.exit),
                was_killed: interaction.interactor_was_killed,
            };
            let result =
                InvocationResult::new(instance, Vec::new(), interaction.interactor, limits);
            let directory = &instance.sandbox.work_directory;
            let decision = select_verdict(
                solution_failure,
                call.parse_result(&result, directory),
                exit,
                self.interactor.blames_solution_first,
            )?;
            let output: Box<dyn Read> = match directory.open_file(protocol::OUTPUT_FILE) {
                Ok(file) => Box::new(file),
                Err(_) => Box::new(io::empty()),
            };
            let pass_result = PassResult {
                run_result,
                decision,
                transcript: interaction.transcript,
            };
            Ok(Some((pass_result, output)))
        })
    }
}

/// Chooses between the failure of the solution's process and the interactor's verdict or error.
///
/// An interactor that rejects and exits first often causes the solution to crash or to wait, so its
/// verdict then takes precedence. See [`Interactor::blames_solution_first`] for Hydro's variant.
fn select_verdict(
    solution_failure: Option<PassVerdict>,
    interactor_result: Result<PassVerdict>,
    exit: InteractorExit,
    blames_solution_first: bool,
) -> Result<PassVerdict> {
    let Some(failure) = solution_failure else {
        return interactor_result;
    };
    let has_rejected_first = exit.is_before_eof
        && match &interactor_result {
            Ok(decision) if blames_solution_first => {
                decision.verdict != Verdict::Ac && failure.verdict != Verdict::Mle
            }
            _ => !exit.is_accepting,
        };
    match interactor_result {
        _ if has_rejected_first => interactor_result,
        Err(_) if !blames_solution_first && !exit.was_killed => interactor_result,
        _ => Ok(failure),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::Verdict::{Ac, Je, Mle, Re, Wa};

    #[test]
    fn first_failure_of_an_interaction_determines_the_verdict() {
        // JE stands for an error of the interactor.
        for (solution, interactor, is_before_eof, was_killed, is_hydro, expected) in [
            (None, Wa, false, false, false, Wa),
            (None, Je, false, false, false, Je),
            (Some(Re), Wa, true, false, false, Wa),
            (Some(Re), Wa, false, false, false, Re),
            (Some(Re), Ac, true, false, false, Re),
            (Some(Re), Je, false, false, false, Je),
            (Some(Re), Je, false, true, false, Re),
            (Some(Mle), Wa, true, false, false, Wa),
            (Some(Mle), Wa, true, false, true, Mle),
            (Some(Re), Wa, true, false, true, Wa),
            (Some(Re), Je, false, false, true, Re),
        ] {
            let create_verdict = |verdict| PassVerdict::from_failure(verdict, String::new());
            let interactor_result = match interactor {
                Je => Err(anyhow::anyhow!("crashed")),
                verdict => Ok(create_verdict(verdict)),
            };
            let exit = InteractorExit {
                is_before_eof,
                is_accepting: interactor == Ac,
                was_killed,
            };
            let failure = solution.map(create_verdict);
            let actual = select_verdict(failure, interactor_result, exit, is_hydro);
            assert_eq!(
                actual.map_or(Je, |decision| decision.verdict),
                expected,
                "{solution:?}, {interactor}, {is_before_eof}, {was_killed}, {is_hydro}"
            );
        }
    }
}
