//! Searching for a counterexample, and deciding whether a search that found none tested enough
//! inputs to pass.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use blake3::Hash;

use super::candidate::{RecipeCandidate, SEED_PLACEHOLDER};
use super::counterexample::Counterexample;
use super::probe::{InputProbe, StressStatistics};
use super::recipes::RecipePlanner;
use super::tester::StressTester;
use crate::base::diagnostic::{Diagnostic, FaultKind, diagnostic};
use crate::base::parallel::lock_mutex;
use crate::base::text;
use crate::base::units::Time;
use crate::problem::Recipe;

/// A search that tests fewer different inputs than this passes only if the generator can produce no
/// others.
const MIN_INPUT_COUNT: usize = 10;

/// A search that tests this many different inputs passes even if the generator ignores its seed.
const SUFFICIENT_INPUT_COUNT: usize = 100;

/// Fewer repeated generator outputs than this may be a coincidence.
const MIN_REPEAT_COUNT: usize = 10;

/// The maximum length of [`OutputHistory::last_hashes`].
const MAX_TRACKED_RECIPES: usize = 10_000;

/// How the generator's output for each pattern varied from one seed to the next.
#[derive(Default)]
struct OutputHistory {
    /// The hash of the last output of each pattern, which is a recipe without its seed.
    last_hashes: HashMap<Recipe, Hash>,
    /// The first recipe that was run, with its seed, and the hash of its output.
    first_run: Option<(Recipe, Hash)>,
    /// The number of outputs that equalled the previous output of their pattern.
    repeat_count: usize,
    /// The number of outputs that differed from the previous output of their pattern.
    change_count: usize,
    /// The number of successful generator runs.
    output_count: usize,
    /// The number of successful generator runs with no number reduced.
    unreduced_output_count: usize,
    /// The number of failed generator runs with no number reduced.
    unreduced_failure_count: usize,
}

impl OutputHistory {
    /// Records that the generator's output for `candidate` has `hash`.
    fn record_output(&mut self, candidate: &RecipeCandidate, hash: Hash) {
        self.output_count += 1;
        self.unreduced_output_count += usize::from(candidate.original.is_none());
        (self.first_run).get_or_insert_with(|| (candidate.recipe.clone(), hash));
        if self.last_hashes.len() < MAX_TRACKED_RECIPES {
            match self.last_hashes.insert(candidate.pattern.clone(), hash) {
                Some(previous) if previous == hash => self.repeat_count += 1,
                Some(_) => self.change_count += 1,
                None => {}
            }
        }
    }
}

/// The outcome of [`StressTester::find_counterexample`].
pub struct SearchResult {
    /// The counterexample and the recipe that generated it, if one was found.
    pub failure: Option<(Recipe, Counterexample)>,
    /// The number of different inputs on which the submission was run.
    pub run_count: usize,
    /// The wall-clock time of the search.
    pub elapsed: Duration,
    /// True if the search ended because the generators produced no new inputs.
    pub is_exhausted: bool,
    /// The number of inputs on which the solver failed and its first error, if it ever failed.
    pub solver_failures: Option<(usize, Diagnostic)>,
}

impl StressTester<'_> {
    /// Tests generated inputs until the submission fails or `time_budget` ends. The same `seed`
    /// gives the same inputs in the same order on any number of cores. Returns an error if there is
    /// no counterexample and too few inputs were tested for a pass.
    pub fn find_counterexample(&self, seed: u64, time_budget: Duration) -> Result<SearchResult> {
        if self.problem.authoring.generators.is_empty() {
            let help =
                "specify one with `generator = …` in problem.toml, or with --generator PROGRAM";
            let error = diagnostic!("{} has no generator", self.problem.name).with_help(help);
            bail!(error.with_fault(FaultKind::Problem));
        }
        let (state, start_time) = (&self.state, Instant::now());
        // Finding the seed arguments gets at most half of the time budget.
        state.start_phase(time_budget / 2);
        let mut planner = self
            .run_with_probe(move |probe| RecipePlanner::new(probe.runner.problem, seed, probe))?;
        state.start_phase(time_budget.saturating_sub(start_time.elapsed()));
        let (history, mut failure) = (Arc::<Mutex<_>>::default(), None);
        while failure.is_none() && state.can_start_attempt() {
            let batch: Arc<[_]> = planner.plan_batch(&state.generator_runner).into();
            let create_attempt = |index: usize| {
                let (batch, history) = (batch.clone(), history.clone());
                Some(move |probe: &mut InputProbe| {
                    generate_and_test_input(probe, &batch[index], &history)
                })
            };
            failure = (self.find_first_result(0..batch.len(), create_attempt)?)
                .map(|(index, counterexample)| (batch[index].recipe.clone(), counterexample));
        }
        let (statistics, elapsed) = (state.get_statistics(), start_time.elapsed());
        if failure.is_none() {
            self.require_sufficient_coverage(&statistics, &lock_mutex(&history), elapsed)?;
        }
        Ok(SearchResult {
            failure,
            run_count: statistics.run_count,
            elapsed,
            is_exhausted: statistics.is_exhausted(),
            solver_failures: statistics.solver_failures,
        })
    }

    /// Fails if a search that found no counterexample in `elapsed` tested too few different inputs,
    /// or if its generator ignores the seed.
    fn require_sufficient_coverage(
        &self,
        statistics: &StressStatistics,
        history: &OutputHistory,
        elapsed: Duration,
    ) -> Result<()> {
        let solver_error = statistics.solver_failures.as_ref().map(|(_, cause)| cause);
        let cause = match solver_error.or(statistics.first_input_error.as_ref()) {
            _ if self.state.interrupt.was_received() => diagnostic!("the search was interrupted"),
            Some(cause) => cause.clone(),
            None => diagnostic!("the time ran out"),
        };
        if statistics.run_count == 0 {
            bail!(create_coverage_error(
                "no input could be judged".into(),
                cause
            ));
        }
        let input_count_text = text::format_count(statistics.run_count, "different input");
        if statistics.run_count < SUFFICIENT_INPUT_COUNT && self.ignores_seed(history, elapsed)? {
            bail!(
                diagnostic!(
                    "the generator ignores its seed, so the search tried only {input_count_text}"
                )
                .with_help("seed it from its arguments, never from the clock or a constant")
                .with_fault(FaultKind::Problem)
            );
        }
        // A tiny input space is covered once the generator only repeats itself.
        let is_covered = statistics.run_count > 1
            && history.unreduced_output_count > 1
            && history.output_count >= MIN_REPEAT_COUNT + 3 * statistics.run_count
            && statistics.rejected_count + history.unreduced_failure_count < MIN_INPUT_COUNT;
        if statistics.run_count < MIN_INPUT_COUNT && !is_covered {
            let elapsed = Time::from_measurement(elapsed);
            let summary =
                format!("only {input_count_text} could be judged in {elapsed}, too few for a pass");
            bail!(create_coverage_error(summary, cause));
        }
        Ok(())
    }

    /// Returns true if `history` shows that the generator's output does not depend on its seed. If
    /// the search ran for at least a second, it may rerun the first recipe to detect a clock-based
    /// seed.
    fn ignores_seed(&self, history: &OutputHistory, elapsed: Duration) -> Result<bool> {
        let Some((first_recipe, first_hash)) = &history.first_run else {
            return Ok(false);
        };
        if history.repeat_count < MIN_REPEAT_COUNT.max(4 * history.change_count) {
            return Ok(false);
        }
        if history.change_count == 0 {
            // A recipe that takes no seed may still have been tried on all of its arguments.
            let mut arguments = history
                .last_hashes
                .keys()
                .flat_map(|recipe| &recipe.arguments);
            return Ok(history.last_hashes.values().all(|hash| hash == first_hash)
                || arguments.any(|argument| argument.contains(SEED_PLACEHOLDER)));
        }
        // The output changes rarely. If the first recipe no longer reproduces its output, the
        // generator is seeded from the clock.
        let recipe = first_recipe.clone();
        let rerun = move |probe: &mut InputProbe| {
            Ok((probe.shared.generator_runner).run_original(&mut probe.runner, &recipe))
        };
        Ok(elapsed >= Duration::from_secs(1)
            && (self.run_with_probe(rerun)?).is_ok_and(|input| blake3::hash(&input) != *first_hash))
    }
}

/// Returns `cause` with `summary` as its outermost context, and with general advice after its help.
fn create_coverage_error(summary: String, mut cause: Diagnostic) -> Diagnostic {
    const HELP: &str = "run the generator, the validator and the reference manually, \
                        or allow more time with --for";
    cause.context.insert(0, summary);
    match cause.help.take() {
        Some(help) => cause.with_help(format!("{help}; otherwise {HELP}")),
        None => cause.with_help(HELP),
    }
}

/// Generates the input of `candidate`, records it in `history`, and tests the submission on it.
fn generate_and_test_input(
    probe: &mut InputProbe,
    candidate: &RecipeCandidate,
    history: &Mutex<OutputHistory>,
) -> Result<Option<Counterexample>> {
    let Some(input) = probe.generate_input(candidate) else {
        lock_mutex(history).unreduced_failure_count += usize::from(candidate.original.is_none());
        return Ok(None);
    };
    lock_mutex(history).record_output(candidate, blake3::hash(&input));
    probe.test_input(input)
}
