//! [`InputProbe`], which generates, validates, solves and judges inputs on a scheduler's worker.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use indexmap::IndexMap;

use super::candidate::RecipeCandidate;
use super::config::StressConfig;
use super::counterexample::Counterexample;
use super::deadline::MAX_PROGRAM_TIMEOUT;
use super::generation::{GeneratorRunner, TimingBaseline};
use crate::author::program_runner::ProgramRunner;
use crate::base::diagnostic::{Diagnostic, diagnostic};
use crate::base::interrupt::InterruptFlag;
use crate::base::parallel::lock_mutex;
use crate::builtin::ValidationError;
use crate::judge::{
    self, PreparedProblem, RunContext, TestCase, TestData, TimeoutState, TimingGuard,
};
use crate::problem::{Recipe, Test};
use crate::program::Program;

/// The search ends after this many consecutive recipes that produce no new, usable input.
const MAX_IDLE_ATTEMPTS: usize = 2000;

/// The maximum number of input hashes that are retained, which bounds the memory of a long search.
const MAX_DISCARDED_INPUTS: usize = 2_000_000;

/// The counters of a stress test, summed over all workers.
#[derive(Clone, Default)]
pub struct StressStatistics {
    /// The number of inputs on which the submission was run.
    pub run_count: usize,
    /// The first generator failure or validation error.
    pub first_input_error: Option<Diagnostic>,
    /// The number of inputs on which the solver failed, and its first error; `None` if it never
    /// failed.
    pub solver_failures: Option<(usize, Diagnostic)>,
    /// The number of different inputs that were invalid, or on which the solver failed.
    pub rejected_count: usize,
    /// The number of recipes that have been tried since the submission was last run.
    idle_attempt_count: usize,
}

/// The state of a stress test, which all of its tasks share.
pub struct StressState {
    problem: PreparedProblem,
    program: Arc<Program>,
    /// The index of each group's template test, whose limits and arguments apply to new inputs. The
    /// groups are in reverse order.
    template_indices: Vec<usize>,
    /// The runner of generators, which also holds the deadline of the current phase.
    pub generator_runner: GeneratorRunner,
    /// The flag that stops the search or the shrinking early.
    pub interrupt: InterruptFlag,
    timeout_state: TimeoutState,
    /// The hashes of the inputs that are invalid, have no answer, or that the submission passes.
    discarded_inputs: Mutex<HashSet<blake3::Hash>>,
    statistics: Mutex<StressStatistics>,
}

/// Generates, validates, solves and judges inputs within one scheduler task.
pub struct InputProbe<'a> {
    /// The runner that uses the worker's sandboxes.
    pub runner: ProgramRunner<'a>,
    /// The state of the stress test.
    pub shared: &'a StressState,
    timing: TimingGuard<'a>,
}

impl StressStatistics {
    /// Returns true if the last [`MAX_IDLE_ATTEMPTS`] recipes produced no new, usable input.
    pub fn is_exhausted(&self) -> bool {
        self.idle_attempt_count >= MAX_IDLE_ATTEMPTS
    }
}

impl StressState {
    /// Creates the state of a stress test that has tested no input.
    pub fn new(config: &StressConfig) -> Self {
        let tests = config.problem.tests.iter().enumerate();
        let template_indices: IndexMap<_, _> = tests
            .filter(|(_, test)| config.groups.contains(&test.group))
            .map(|(index, test)| (test.group, index))
            .collect();
        Self {
            problem: config.problem.clone(),
            program: config.program.clone(),
            template_indices: template_indices.into_values().rev().collect(),
            generator_runner: GeneratorRunner::default(),
            interrupt: config.interrupt.clone(),
            timeout_state: TimeoutState::new(None),
            discarded_inputs: Mutex::default(),
            statistics: Mutex::default(),
        }
    }

    /// Sets the deadline to `time_budget` from now, and resets the count of idle attempts.
    pub fn start_phase(&self, time_budget: Duration) {
        self.generator_runner.deadline.reset(time_budget);
        lock_mutex(&self.statistics).idle_attempt_count = 0;
    }

    /// Returns true if the deadline has passed or an interrupt signal has been received.
    pub fn should_stop(&self) -> bool {
        self.interrupt.was_received() || self.generator_runner.deadline.has_passed()
    }

    /// Returns false if [`Self::should_stop`] is true or the search is exhausted.
    pub fn can_start_attempt(&self) -> bool {
        !self.should_stop() && !lock_mutex(&self.statistics).is_exhausted()
    }

    /// Returns a copy of the current counters.
    pub fn get_statistics(&self) -> StressStatistics {
        lock_mutex(&self.statistics).clone()
    }
}

impl<'a> InputProbe<'a> {
    /// Creates a probe that runs programs in a worker's `context`, under its `timing` lock.
    pub fn new(
        shared: &'a StressState,
        context: &'a mut RunContext,
        timing: TimingGuard<'a>,
    ) -> Self {
        let runner = ProgramRunner {
            timeout: MAX_PROGRAM_TIMEOUT,
            ..ProgramRunner::new(&shared.problem, context)
        };
        Self {
            runner,
            shared,
            timing,
        }
    }

    /// Returns the template test of the first group for which `input` is valid, or else the first
    /// validation error. Groups that have the same validation rules are tried only once.
    pub fn find_template_test(
        &mut self,
        input: &[u8],
    ) -> Result<Result<&'a Test, ValidationError>> {
        let (problem, template_indices) = (self.runner.problem, &self.shared.template_indices);
        let get_validation_rules = |test_index: usize| {
            let test = &problem.tests[test_index];
            (
                &problem.groups[test.group].bounds,
                &test.options.validator_arguments,
                &test.options.arguments_by_validator,
            )
        };
        let mut first_violation = None;
        for (position, &test_index) in template_indices.iter().enumerate() {
            let (template_test, rules) =
                (&problem.tests[test_index], get_validation_rules(test_index));
            let mut earlier_indices = template_indices[..position].iter();
            if earlier_indices.all(|&earlier_index| get_validation_rules(earlier_index) != rules) {
                match self.runner.validate_input(input, template_test)? {
                    Ok(_) => return Ok(Ok(template_test)),
                    Err(invalid) => first_violation = first_violation.or(Some(invalid)),
                }
            }
        }
        first_violation
            .map(Err)
            .context("the problem has no tests to take limits from")
    }

    /// Returns true once the search or the shrinking has no time left.
    pub fn is_past_deadline(&self) -> bool {
        self.shared.generator_runner.deadline.has_passed()
    }

    /// Runs `recipe`, a variant of `original`. Returns `None` if the generator fails or times out.
    pub fn generate_variant(&mut self, recipe: &Recipe, original: &Recipe) -> Option<Vec<u8>> {
        let generator_runner = &self.shared.generator_runner;
        generator_runner.run_variant(
            &mut self.runner,
            (recipe, recipe),
            TimingBaseline::Original(original),
        )
    }

    /// Returns the input of `candidate`, or `None` if the generator fails or times out. Counts one
    /// idle attempt, and records the error if an unmodified recipe fails.
    pub fn generate_input(&mut self, candidate: &RecipeCandidate) -> Option<Vec<u8>> {
        let (shared, pattern, recipe) = (&self.shared, &candidate.pattern, &candidate.recipe);
        lock_mutex(&shared.statistics).idle_attempt_count += 1;
        if let Some(baseline) = candidate.get_baseline() {
            return (shared.generator_runner).run_variant(
                &mut self.runner,
                (pattern, recipe),
                baseline,
            );
        }
        let input = shared
            .generator_runner
            .run_original(&mut self.runner, recipe);
        let record_error = |error: anyhow::Error| {
            _ = (lock_mutex(&shared.statistics).first_input_error)
                .get_or_insert_with(|| Diagnostic::from(&error))
        };
        input.map_err(record_error).ok()
    }

    /// Runs the submission on `input`, unless it was discarded earlier. Returns a counterexample if
    /// the submission fails.
    pub fn test_input(&mut self, input: Vec<u8>) -> Result<Option<Counterexample>> {
        let hash = blake3::hash(&input);
        if lock_mutex(&self.shared.discarded_inputs).contains(&hash) {
            return Ok(None);
        }
        self.judge_input(input, hash)
    }

    /// Records that the input with this `hash` is not a counterexample, unless
    /// [`MAX_DISCARDED_INPUTS`] are recorded. Returns the amount to add to a counter: 0 if `hash`
    /// was found to be a duplicate, and otherwise 1.
    fn mark_discarded(&self, hash: blake3::Hash) -> usize {
        let mut discarded_inputs = lock_mutex(&self.shared.discarded_inputs);
        usize::from(discarded_inputs.len() >= MAX_DISCARDED_INPUTS || discarded_inputs.insert(hash))
    }

    /// Validates `input`, generates its answer, runs the submission on it and updates the
    /// statistics. Returns `None` if `input` is invalid, the solver fails or the submission passes.
    fn judge_input(
        &mut self,
        input: Vec<u8>,
        hash: blake3::Hash,
    ) -> Result<Option<Counterexample>> {
        let (problem, shared) = (self.runner.problem, self.shared);
        let template_test = match self.find_template_test(&input)? {
            Ok(template_test) => template_test,
            Err(invalid) => {
                let mut statistics = lock_mutex(&shared.statistics);
                statistics.rejected_count += self.mark_discarded(hash);
                statistics.first_input_error.get_or_insert_with(|| {
                    diagnostic!("the validator rejects the input: {invalid}")
                });
                return Ok(None);
            }
        };
        let deadline = &shared.generator_runner.deadline;
        let solve = |runner: &mut ProgramRunner| runner.run_solver(&input, template_test);
        let solver_output = (problem.generates_answers())
            .then(|| deadline.run_with_timeout(&mut self.runner, Duration::MAX, solve));
        let answer = match solver_output.transpose() {
            Ok(answer) => answer.unwrap_or_default(),
            // The deadline may have shortened the solver's timeout, so this is not counted as a
            // failure.
            Err(_) if deadline.has_passed() && lock_mutex(&shared.statistics).run_count > 0 => {
                return Ok(None);
            }
            Err(error) => {
                let mut statistics = lock_mutex(&shared.statistics);
                statistics.rejected_count += self.mark_discarded(hash);
                statistics
                    .solver_failures
                    .get_or_insert_with(|| (0, Diagnostic::from(&error)))
                    .0 += 1;
                return Ok(None);
            }
        };
        let case = TestCase {
            input: TestData::Bytes(&input),
            answer: TestData::Bytes(&answer),
            ..TestCase::new(problem, template_test, &shared.program.source.language.id)
        };
        let result =
            (self.runner.context).with_instance(&shared.program, |solution, context| {
                judge::run_timed_test(
                    case,
                    solution,
                    context,
                    &mut self.timing,
                    &shared.timeout_state,
                )
            })?;
        let mut statistics = lock_mutex(&shared.statistics);
        statistics.idle_attempt_count = 0;
        statistics.run_count += match result.verdict.is_failure() {
            true => 1,
            false => self.mark_discarded(hash),
        };
        let group = template_test.group;
        Ok(result.verdict.is_failure().then_some(Counterexample {
            input,
            answer,
            result,
            group,
        }))
    }
}
