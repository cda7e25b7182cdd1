//! The deadline of a search or of shrinking, which also limits each run of a generator or solver.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::author::program_runner::ProgramRunner;
use crate::base::parallel::lock_mutex;

/// The maximum timeout for one run of a generator, a validator or the solver.
pub const MAX_PROGRAM_TIMEOUT: Duration = Duration::from_secs(5);

/// The deadline never lowers the timeout of a generator or the solver below this.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

/// A deadline that all threads share. It never passes until it is set by [`Self::reset`].
#[derive(Default)]
pub struct Deadline(Mutex<Option<Instant>>);

impl Deadline {
    /// Sets the deadline to `duration` from now.
    pub fn reset(&self, duration: Duration) {
        *lock_mutex(&self.0) = Instant::now().checked_add(duration);
    }

    /// Returns true once no time is left.
    pub fn has_passed(&self) -> bool {
        self.get_remaining_time().is_zero()
    }

    /// Returns the time until the deadline, or [`Duration::MAX`] if it is not set.
    fn get_remaining_time(&self) -> Duration {
        lock_mutex(&self.0).map_or(Duration::MAX, |end| {
            end.saturating_duration_since(Instant::now())
        })
    }

    /// Returns `timeout`, lowered to the remaining time. The remaining time is first clamped
    /// between [`GRACE_PERIOD`] and [`MAX_PROGRAM_TIMEOUT`].
    pub fn limit_timeout(&self, timeout: Duration) -> Duration {
        let remaining_time = self.get_remaining_time();
        timeout.min(remaining_time.clamp(GRACE_PERIOD, MAX_PROGRAM_TIMEOUT))
    }

    /// Calls `run` with the timeout of `runner` set to [`Self::limit_timeout`] of `timeout`.
    pub fn run_with_timeout<T>(
        &self,
        runner: &mut ProgramRunner,
        timeout: Duration,
        run: impl FnOnce(&mut ProgramRunner) -> T,
    ) -> T {
        let previous_timeout = std::mem::replace(&mut runner.timeout, self.limit_timeout(timeout));
        let result = run(runner);
        runner.timeout = previous_timeout;
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn timeout_is_clamped_between_the_grace_period_and_the_maximum() {
        let deadline = Deadline::default();
        assert!(!deadline.has_passed());
        assert_eq!(deadline.limit_timeout(Duration::MAX), MAX_PROGRAM_TIMEOUT);
        deadline.reset(Duration::ZERO);
        assert!(deadline.has_passed());
        assert_eq!(deadline.limit_timeout(Duration::MAX), GRACE_PERIOD);
        assert_eq!(deadline.limit_timeout(GRACE_PERIOD / 2), GRACE_PERIOD / 2);
    }
}
