//! Shrinking a counterexample while it stays valid and causes the same failure.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::candidate::reduce_arguments;
use super::config::StressProgress;
use super::counterexample::{Counterexample, is_simpler};
use super::input_structure::TokenizedInput;
use super::probe::InputProbe;
use super::tester::StressTester;
use super::text_strategies;
use crate::base::random::SeededRng;
use crate::builtin;
use crate::problem::Recipe;

/// The number of reduced recipes that are tried without success before the text is edited instead.
const RECIPE_REDUCTION_ATTEMPTS: usize = 60;

/// No more reduced recipes are tried after this many have timed out.
const MAX_GENERATOR_TIMEOUTS: usize = 8;

/// The outcome of [`StressTester::shrink_counterexample`].
pub struct ShrinkResult {
    /// The smallest counterexample that was found.
    pub counterexample: Counterexample,
    /// The input before shrinking.
    pub original_input: Vec<u8>,
    /// The number of runs of the submission during shrinking.
    pub run_count: usize,
    /// The wall-clock time of shrinking.
    pub elapsed: Duration,
    /// False if shrinking was stopped by its deadline or by an interrupt.
    pub is_finished: bool,
}

impl StressTester<'_> {
    /// Shrinks `counterexample` for at most `time_budget`: first by reducing the numbers in its
    /// `recipe`, if it has one, and then by editing its text. A built-in problem uses only its own
    /// shrink strategies. `on_improvement` is called with the initial counterexample and with each
    /// simpler one.
    pub fn shrink_counterexample(
        &self,
        counterexample: Counterexample,
        recipe: Option<&Recipe>,
        time_budget: Duration,
        on_improvement: &dyn Fn(&Counterexample) -> Result<()>,
    ) -> Result<ShrinkResult> {
        let (state, start_time) = (&self.state, Instant::now());
        let initial_run_count = state.get_statistics().run_count;
        let original_input = counterexample.input.clone();
        let accept = |improved: Counterexample| {
            (self.observer)(StressProgress::InputShrunk(improved.input.len()));
            on_improvement(&improved).map(|()| Arc::new(improved))
        };
        let mut best = accept(counterexample)?;
        state.start_phase(time_budget);
        let builtin = builtin::find_for_problem(self.problem);
        let mut recipe = recipe.filter(|_| builtin.is_none()).cloned();
        let max_timeout_count = state.generator_runner.count_timeouts() + MAX_GENERATOR_TIMEOUTS;
        while let Some((reduced_recipe, improved)) =
            self.shrink_recipe(recipe.as_ref(), &best, max_timeout_count)?
        {
            (recipe, best) = (Some(reduced_recipe), accept(improved)?);
        }
        let invariants = self
            .problem
            .authoring
            .validators
            .is_empty()
            .then(|| TokenizedInput::parse(&best.input).infer_invariants());
        // After an improvement, shrinking resumes at the same strategy and candidate. The
        // strategies are repeated until a whole round gives no improvement.
        let (mut strategy_index, mut first_attempt, mut has_improved) = (0, 0, false);
        while !state.should_stop() {
            let tokenized_input = builtin
                .is_none()
                .then(|| TokenizedInput::parse(&best.input));
            let strategies = match &tokenized_input {
                Some(tokenized_input) => {
                    text_strategies::list_shrink_strategies(tokenized_input, invariants.as_ref())
                }
                None => builtin.map_or(Vec::new(), |builtin| {
                    builtin.list_shrink_strategies(&best.input)
                }),
            };
            let mut improvement = None;
            while let Some(strategy) = strategies
                .get(strategy_index)
                .filter(|_| improvement.is_none())
            {
                let create_attempt = |index| {
                    let input = (strategy.make_candidate)(index)
                        .filter(|input| is_simpler(input, &best.input))?;
                    let best = best.clone();
                    Some(move |probe: &mut InputProbe| find_improvement(probe, input, &best))
                };
                improvement = self
                    .find_first_result(first_attempt..strategy.candidate_count, create_attempt)?;
                if improvement.is_none() {
                    (strategy_index, first_attempt) = (strategy_index + 1, 0);
                }
            }
            match improvement {
                Some((index, improved)) => {
                    (best, first_attempt, has_improved) = (accept(improved)?, index, true)
                }
                None if has_improved => (strategy_index, has_improved) = (0, false),
                None => break,
            }
        }
        Ok(ShrinkResult {
            counterexample: Arc::unwrap_or_clone(best),
            original_input,
            run_count: state.get_statistics().run_count - initial_run_count,
            elapsed: start_time.elapsed(),
            is_finished: !state.should_stop(),
        })
    }

    /// Returns a reduced `recipe` whose input is a counterexample of less than half the size of
    /// `best`. Gives up once the total number of generator timeouts reaches `max_timeout_count`.
    fn shrink_recipe(
        &self,
        recipe: Option<&Recipe>,
        best: &Arc<Counterexample>,
        max_timeout_count: usize,
    ) -> Result<Option<(Recipe, Counterexample)>> {
        let Some(recipe) = recipe else {
            return Ok(None);
        };
        let create_attempt = |attempt_index| {
            let mut rng = SeededRng::new((best.input.len() + attempt_index) as u64);
            let reduced_recipe = reduce_arguments(recipe, usize::MAX, &mut rng);
            let (recipe, best) = (recipe.clone(), best.clone());
            Some(move |probe: &mut InputProbe| {
                if probe.shared.generator_runner.count_timeouts() >= max_timeout_count {
                    return Ok(None);
                }
                // Editing the text is a cheaper way to get a small reduction.
                let Some(input) = (probe.generate_variant(&reduced_recipe, &recipe))
                    .filter(|input| input.len() < best.input.len() / 2)
                else {
                    return Ok(None);
                };
                Ok(find_improvement(probe, input, &best)?
                    .map(|improved| (reduced_recipe, improved)))
            })
        };
        let improvement = self.find_first_result(0..RECIPE_REDUCTION_ATTEMPTS, create_attempt)?;
        Ok(improvement.map(|(_, improvement)| improvement))
    }
}

/// Runs the submission on `input`, and returns the counterexample if it improves on `best`.
fn find_improvement(
    probe: &mut InputProbe,
    input: Vec<u8>,
    best: &Counterexample,
) -> Result<Option<Counterexample>> {
    let failure = probe.test_input(input)?;
    Ok(failure.filter(|failure| best.is_improved_by(failure)))
}
