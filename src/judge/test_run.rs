//! Running one program on one test case: selecting the runner for the task type, repeating passes,
//! and building the [`TestResult`].

use std::io::Read;

use anyhow::{Result, anyhow, bail};
use bstr::ByteSlice;

use super::batch::BatchRunner;
use super::checker::OutputChecker;
use super::heap_search::{self, HeapFit};
use super::interactor::InteractiveRunner;
use super::pass::{MAX_EXCERPT_BYTES, PassOptions, PassResult};
use super::remeasure::{self, TimeoutState, TimingGuard};
use super::results::{FailureDetails, ResourceUsage, TestResult, Verdict};
use super::run_context::RunContext;
use super::run_verdict;
use super::test_case::TestCase;
use super::test_data::TestData;
use crate::base::text;
use crate::problem::TaskType;
use crate::program::ProgramInstance;
use crate::sandbox::LimitKind;

/// The maximum display width of a test's message.
const MAX_MESSAGE_WIDTH: usize = 400;

/// The options for a test that has a single pass and no interaction.
const SINGLE_PASS: PassOptions = PassOptions {
    is_first: true,
    is_relayed: false,
};

/// Runs `solution` on `case` and judges it. A time near or above the limit is measured again with
/// `timing` held exclusively. `timeout_state` is shared by all runs of the same program.
pub fn run_timed_test(
    case: TestCase,
    solution: &mut ProgramInstance,
    context: &mut RunContext,
    timing: &mut TimingGuard,
    timeout_state: &TimeoutState,
) -> Result<TestResult> {
    remeasure::measure_test(timing, case.limits.time.0, timeout_state, |cpu_timeout| {
        let case = TestCase {
            cpu_timeout,
            ..case
        };
        run_test(&case, solution, context)
    })
}

/// Runs `solver` on `case` and returns the answer that it produces. Fails if the run fails.
pub fn produce_answer(
    case: &TestCase,
    solver: &mut ProgramInstance,
    context: &mut RunContext,
) -> Result<Vec<u8>> {
    let output = match &case.problem.rules.task_type {
        TaskType::Batch => BatchRunner { case }.run_solver(solver)?,
        TaskType::Interactive(interactor) => retry_with_relay(case, |is_relayed| {
            let pass = PassOptions {
                is_relayed,
                ..SINGLE_PASS
            };
            InteractiveRunner { case, interactor }.run_solver(solver, pass, context)
        })?,
    };
    output.map_err(|reason| anyhow!("{}: {reason}", solver.program.source.path.display()))
}

/// Judges `output` as an output for `case`. Returns the reason if it is not accepted.
pub fn check_output(
    case: &TestCase,
    mut output: &[u8],
    context: &mut RunContext,
) -> Result<Option<String>> {
    let checker = OutputChecker::new(case)?;
    let decision = checker.check_output(&mut output, None, SINGLE_PASS, context)?;
    Ok(decision.get_failure_message())
}

/// Runs `solution` on `case`, with other heap sizes too if the first exceeds the memory limit.
fn run_test(
    case: &TestCase,
    solution: &mut ProgramInstance,
    context: &mut RunContext,
) -> Result<TestResult> {
    let max_heap_mib = solution.get_max_heap_mib(case.limits.memory.0);
    let last_pass = heap_search::run_with_fitting_heap(max_heap_mib, |heap_mib| {
        solution.heap_mib = heap_mib;
        let last_pass = retry_with_relay(case, |is_relayed| {
            run_passes(case, solution, is_relayed, context)
        })?;
        let exceeded_limit = last_pass.run_result.outcome.exceeded_limit;
        let fit = match (exceeded_limit, last_pass.decision.verdict) {
            (Some(LimitKind::Memory), Verdict::Mle) => HeapFit::TooLarge,
            (_, Verdict::Ac | Verdict::Pc) => HeapFit::Suitable,
            _ => HeapFit::TooSmall,
        };
        Ok((last_pass, fit))
    })?;
    solution.heap_mib = None;
    run_verdict::require_attributable_verdict(
        last_pass.decision.verdict,
        &last_pass.run_result.outcome,
    )?;
    create_test_result(case, last_pass)
}

/// Calls `attempt` with the value of [`PassOptions::is_relayed`], and again with `true` if it
/// returns `None`. The first value is true only if `case` records a transcript, since direct pipes
/// are faster. Fails if both calls return `None`.
fn retry_with_relay<T>(
    case: &TestCase,
    mut attempt: impl FnMut(bool) -> Result<Option<T>>,
) -> Result<T> {
    for is_relayed in [case.max_transcript_bytes > 0, true] {
        if let Some(value) = attempt(is_relayed)? {
            return Ok(value);
        }
    }
    bail!("the interaction is deadlocked")
}

/// Runs every pass of `case`. Returns the last, with the maximum resource usage of any pass and
/// all transcripts, or `None` if an interaction must be repeated through the relay.
fn run_passes(
    case: &TestCase,
    solution: &mut ProgramInstance,
    is_relayed: bool,
    context: &mut RunContext,
) -> Result<Option<PassResult>> {
    let rules = &case.problem.rules;
    let mut previous_pass: Option<PassResult> = None;
    for _ in 0..=rules.extra_passes {
        let pass_input =
            (previous_pass.as_ref()).and_then(|pass| pass.decision.next_pass_input.as_deref());
        let case = &TestCase {
            input: pass_input.map_or(case.input, TestData::Bytes),
            ..*case
        };
        let options = PassOptions {
            is_first: previous_pass.is_none(),
            is_relayed,
        };
        let pass = match &rules.task_type {
            TaskType::Batch => Some(BatchRunner { case }.run_pass(solution, options, context)?),
            TaskType::Interactive(interactor) => {
                InteractiveRunner { case, interactor }.run_pass(solution, options, context)?
            }
        };
        let Some(mut pass) = pass else {
            return Ok(None);
        };
        if let Some(previous_pass) = previous_pass {
            let (total, previous) = (
                &mut pass.run_result.outcome,
                previous_pass.run_result.outcome,
            );
            total.cpu_time = total.cpu_time.max(previous.cpu_time);
            total.wall_time = total.wall_time.max(previous.wall_time);
            total.peak_memory_bytes = total.peak_memory_bytes.max(previous.peak_memory_bytes);
            pass.transcript = [&previous_pass.transcript[..], b"---\n", &pass.transcript].concat();
        }
        if pass.decision.next_pass_input.is_none() {
            return Ok(Some(pass));
        }
        previous_pass = Some(pass);
    }
    let max_pass_count = rules.extra_passes + 1;
    bail!("the checker asked for more passes than the {max_pass_count} allowed")
}

/// Converts the last pass of `case` to its result. A failure includes its [`FailureDetails`].
fn create_test_result(case: &TestCase, last_pass: PassResult) -> Result<TestResult> {
    let (outcome, decision) = (last_pass.run_result.outcome, last_pass.decision);
    let mut failure_details = None;
    if decision.verdict.is_failure() {
        let mut input = Vec::new();
        (case.input.open_normalized()?.take(MAX_EXCERPT_BYTES)).read_to_end(&mut input)?;
        let input_size = match input.len() as u64 {
            MAX_EXCERPT_BYTES => case.input.get_size()?,
            length => length,
        };
        failure_details = Some(Box::new(FailureDetails {
            input,
            input_size,
            mismatch: decision.mismatch,
            output: decision.output_excerpt,
            stderr: last_pass.run_result.stderr,
        }));
    }
    let lines = (decision.message.lines()).filter(|line| !line.trim().is_empty());
    let message = text::escape_nonprintable(bstr::join("; ", lines.take(MAX_MESSAGE_WIDTH)));
    let message = text::truncate_end(&message, MAX_MESSAGE_WIDTH);
    Ok(TestResult {
        score: match decision.verdict {
            Verdict::Pc => case.problem.rules.round_partial_score(decision.score),
            Verdict::Ac => decision.score,
            _ => decision.score.max(case.test.options.reject_points),
        },
        usage: Some(ResourceUsage {
            cpu_time: outcome.cpu_time,
            wall_time: outcome.wall_time,
            memory_bytes: outcome.peak_memory_bytes,
        }),
        time_limit: case.limits.time.0,
        was_stopped: matches!(
            outcome.exceeded_limit,
            Some(LimitKind::CpuTime | LimitKind::WallTime)
        ),
        failure_details,
        transcript: last_pass.transcript,
        ..TestResult::without_run(case.problem, case.test, decision.verdict, message)
    })
}
