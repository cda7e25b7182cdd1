//! Running generators with timeouts. A variant is a recipe with changed arguments, on which the
//! generator may never terminate.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::deadline::Deadline;
use crate::author::program_runner::ProgramRunner;
use crate::base::parallel::lock_mutex;
use crate::problem::Recipe;

/// The timeout of a variant is its baseline time multiplied by this, plus [`TIMEOUT_MARGIN`].
const TIMEOUT_FACTOR: u32 = 3;
const TIMEOUT_MARGIN: Duration = Duration::from_millis(100);

/// The measurement from which the timeout of a variant is computed.
#[derive(Clone, Copy)]
pub enum TimingBaseline<'a> {
    /// The running time of this original recipe.
    Original(&'a Recipe),
    /// The generator's shortest running time so far, or else the time of this original recipe.
    Startup(&'a Recipe),
}

/// Runs generators, and stops those that take far longer on a variant than on its original.
#[derive(Default)]
pub struct GeneratorRunner {
    /// The running time of each original recipe that has served as a baseline.
    original_durations: Mutex<HashMap<Recipe, Duration>>,
    /// The shortest successful run of each generator, by generator name.
    min_durations: Mutex<HashMap<String, Duration>>,
    /// The `variant` argument of each call of [`Self::run_variant`] that timed out.
    timed_out_variants: Mutex<HashSet<Recipe>>,
    /// The deadline of the search or of shrinking, which also limits the timeouts.
    pub deadline: Deadline,
}

impl GeneratorRunner {
    /// Runs a recipe whose arguments are as the user wrote them. Only the deadline limits its time.
    pub fn run_original(&self, runner: &mut ProgramRunner, recipe: &Recipe) -> Result<Vec<u8>> {
        self.run_timed(runner, recipe, Duration::MAX).0
    }

    /// Runs `recipe`, which is `variant` with any seed filled in, with a timeout computed from
    /// `baseline`. Returns `None` if the generator fails or times out. A variant that times out is
    /// never run again.
    pub fn run_variant(
        &self,
        runner: &mut ProgramRunner,
        (variant, recipe): (&Recipe, &Recipe),
        baseline: TimingBaseline,
    ) -> Option<Vec<u8>> {
        if self.has_timed_out(variant) {
            return None;
        }
        let timeout = self.measure_baseline(runner, baseline) * TIMEOUT_FACTOR + TIMEOUT_MARGIN;
        let (input, duration) = self.run_timed(runner, recipe, timeout);
        if input.is_err() && duration >= self.deadline.limit_timeout(timeout) {
            lock_mutex(&self.timed_out_variants).insert(variant.clone());
        }
        input.ok()
    }

    /// Returns true if [`Self::run_variant`] has stopped `variant`.
    pub fn has_timed_out(&self, variant: &Recipe) -> bool {
        lock_mutex(&self.timed_out_variants).contains(variant)
    }

    /// Returns the number of different variants that have timed out.
    pub fn count_timeouts(&self) -> usize {
        lock_mutex(&self.timed_out_variants).len()
    }

    /// Returns the time of `baseline`, and runs its recipe if that has not been measured yet.
    fn measure_baseline(&self, runner: &mut ProgramRunner, baseline: TimingBaseline) -> Duration {
        let (TimingBaseline::Original(original) | TimingBaseline::Startup(original)) = baseline;
        let startup_duration = lock_mutex(&self.min_durations)
            .get(&original.generator)
            .copied();
        let startup_duration =
            startup_duration.filter(|_| matches!(baseline, TimingBaseline::Startup(_)));
        let measured_duration = startup_duration
            .or_else(|| lock_mutex(&self.original_durations).get(original).copied());
        measured_duration.unwrap_or_else(|| {
            let (_, duration) = self.run_timed(runner, original, Duration::MAX);
            lock_mutex(&self.original_durations).insert(original.clone(), duration);
            duration
        })
    }

    /// Runs `recipe`, and returns its output and its wall-clock time. A successful run updates
    /// `min_durations`.
    fn run_timed(
        &self,
        runner: &mut ProgramRunner,
        recipe: &Recipe,
        timeout: Duration,
    ) -> (Result<Vec<u8>>, Duration) {
        let start_time = Instant::now();
        let input = (self.deadline)
            .run_with_timeout(runner, timeout, |runner| runner.generate_input(recipe));
        let duration = start_time.elapsed();
        if input.is_ok() {
            let mut min_durations = lock_mutex(&self.min_durations);
            let min_duration = min_durations.entry(recipe.generator.clone());
            let min_duration = min_duration.or_insert(duration);
            *min_duration = duration.min(*min_duration);
        }
        (input, duration)
    }
}
