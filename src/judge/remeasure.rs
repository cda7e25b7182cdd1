//! Measuring a run again when its CPU time is near or above the time limit.
//!
//! Concurrent programs slow each other through shared caches and memory bandwidth, and never speed
//! each other up. Such a run is therefore repeated while all other jobs are paused, and the shorter
//! time counts. This also applies with a single job, since other processes have the same effect.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use anyhow::Result;

use super::results::{TestResult, Verdict};
use crate::base::interrupt::SuspensionDetector;

/// The multiple of the time limit at which a run is killed while other jobs may be running.
const SHARED_TIMEOUT_FACTOR: f64 = 1.5;

/// The multiple of the time limit at which a run is killed while all other jobs are paused.
const EXCLUSIVE_TIMEOUT_FACTOR: f64 = 1.2;

/// The CPU times, as multiples of the time limit, for which [`TestResult::is_near_limit`] is set.
const NEAR_LIMIT_RATIOS: RangeInclusive<f64> = 0.9..=1.2;

/// Records whether an exclusive run has confirmed that one program exceeds the time limit.
///
/// Until then even a run that was killed is repeated, since another job may have slowed it.
pub struct TimeoutState {
    is_confirmed: AtomicBool,
    /// The program is never killed before this multiple of the time limit.
    min_timeout_factor: f64,
}

impl TimeoutState {
    /// Creates the state for one program. With a `timeout_factor`, the program is expected to be
    /// slow, and a run that is killed is not repeated.
    pub fn new(timeout_factor: Option<f64>) -> Self {
        Self {
            is_confirmed: AtomicBool::new(timeout_factor.is_some()),
            min_timeout_factor: timeout_factor.unwrap_or(0.0),
        }
    }
}

/// The lock that every job of a scheduler holds shared, and a repeated measurement exclusively.
#[derive(Default)]
pub struct TimingLock(RwLock<()>);

impl TimingLock {
    /// Waits until no exclusive measurement is in progress, and takes a shared lock.
    pub fn lock_shared(&self) -> TimingGuard<'_> {
        TimingGuard {
            lock: self,
            shared_guard: Some(self.0.read().unwrap_or_else(PoisonError::into_inner)),
        }
    }
}

/// A shared lock on a [`TimingLock`], which can be exchanged temporarily for the exclusive lock.
pub struct TimingGuard<'a> {
    lock: &'a TimingLock,
    /// `None` only during [`Self::run_exclusively`].
    shared_guard: Option<RwLockReadGuard<'a, ()>>,
}

impl TimingGuard<'_> {
    /// Waits for all other jobs to end or pause, and calls `action` while none can start.
    fn run_exclusively<T>(&mut self, action: impl FnOnce() -> T) -> T {
        self.shared_guard = None;
        let exclusive_guard = (self.lock.0.write()).unwrap_or_else(PoisonError::into_inner);
        let value = action();
        drop(exclusive_guard);
        *self = self.lock.lock_shared();
        value
    }
}

/// Measures one test whose CPU-time limit is `time_limit`, and repeats it with `timing` held
/// exclusively if its time is near or above that. `run_test` runs the test once, and kills it after
/// the CPU time that it is passed.
pub fn measure_test(
    timing: &mut TimingGuard,
    time_limit: Duration,
    state: &TimeoutState,
    mut run_test: impl FnMut(Duration) -> Result<TestResult>,
) -> Result<TestResult> {
    let get_cpu_time = |result: &TestResult| result.get_usage_or_zero().cpu_time;
    let get_ratio = |result: &TestResult| get_cpu_time(result).div_duration_f64(time_limit);
    let mut run_with_factor = |timeout_factor: f64| loop {
        let detector = SuspensionDetector::new();
        let result = run_test(time_limit.mul_f64(timeout_factor.max(state.min_timeout_factor)))?;
        // A relayed interaction blocks while the grader is suspended, which is no timeout.
        let is_idle_timeout = result.was_stopped && get_cpu_time(&result) < time_limit;
        if !(is_idle_timeout && detector.was_suspended()) {
            return anyhow::Ok(result);
        }
    };
    let mut result = run_with_factor(SHARED_TIMEOUT_FACTOR)?;
    let first_ratio = get_ratio(&result);
    let needs_remeasurement = || {
        let is_known_timeout =
            first_ratio >= SHARED_TIMEOUT_FACTOR && state.is_confirmed.load(Ordering::Relaxed);
        first_ratio >= *NEAR_LIMIT_RATIOS.start() && !is_known_timeout
    };
    let mut is_near_limit = NEAR_LIMIT_RATIOS.contains(&first_ratio);
    if needs_remeasurement() {
        timing.run_exclusively(|| {
            // Another job may have confirmed the timeout while this one waited for the lock.
            if !needs_remeasurement() {
                return anyhow::Ok(());
            }
            let second_result = run_with_factor(EXCLUSIVE_TIMEOUT_FACTOR)?;
            let second_ratio = get_ratio(&second_result);
            if second_ratio >= EXCLUSIVE_TIMEOUT_FACTOR {
                state.is_confirmed.store(true, Ordering::Relaxed);
            }
            is_near_limit |= second_ratio <= *NEAR_LIMIT_RATIOS.end();
            // Any other failure is final, or a nondeterministic program would get two chances.
            if matches!(result.verdict, Verdict::Ac | Verdict::Tle) && second_ratio < first_ratio {
                result = second_result;
            }
            Ok(())
        })?;
    }
    Ok(TestResult {
        is_near_limit,
        ..result
    })
}
