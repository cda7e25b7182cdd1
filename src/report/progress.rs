//! The progress bar on stderr.

use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::author::stress::StressProgress;
use crate::base::units::Size;
use crate::base::{files, text};
use crate::judge::ProgressEvent;

const BAR_TEMPLATE: &str = "{spinner:.cyan} {bar:28.cyan/dim} {pos}/{len} {wide_msg}";

/// A progress bar or spinner. It is drawn only if stderr is a terminal, and cleared when dropped.
pub struct ProgressDisplay {
    bar: ProgressBar,
    failure_count: AtomicUsize,
}

impl ProgressDisplay {
    /// Creates a bar that counts test runs.
    pub fn new() -> Self {
        Self::from_template(BAR_TEMPLATE)
    }

    /// Creates a bar that also shows an estimate of the remaining time.
    pub fn with_time_estimate() -> Self {
        Self::from_template("{spinner:.cyan} {bar:28.cyan/dim} {pos}/{len} · {time_left}{wide_msg}")
    }

    /// Creates a spinner, for work whose total amount is unknown.
    pub fn with_spinner() -> Self {
        Self::from_template("{spinner:.cyan} {elapsed} {prefix}{wide_msg}")
    }

    /// Updates the spinner with the number of inputs tested or the size of the shrunk input.
    pub fn handle_stress_event(&self, event: StressProgress) {
        match event {
            _ if self.bar.is_hidden() => {}
            StressProgress::InputsTested(run_count) => {
                self.bar.set_message(text::format_count(run_count, "input"))
            }
            StressProgress::InputShrunk(size) => self
                .bar
                .set_prefix(format!("shrinking: {} · ", Size(size as u64))),
        }
    }

    /// Hides the bar while `print` writes to the terminal.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }

    fn from_template(template: &str) -> Self {
        let bar = ProgressBar::new(0).with_finish(ProgressFinish::AndClear);
        if let Ok(style) = ProgressStyle::with_template(template)
            && !bar.is_hidden()
        {
            let write_time_left = |state: &ProgressState, writer: &mut dyn Write| {
                if let Some(time_left) = estimate_time_left(state.elapsed(), state.fraction()) {
                    let _ = write!(writer, "{:#} left · ", HumanDuration(time_left));
                }
            };
            bar.set_style(
                style
                    .progress_chars("━╸─")
                    .with_key("time_left", write_time_left),
            );
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        let failure_count = AtomicUsize::new(0);
        Self { bar, failure_count }
    }

    /// Updates the bar's length, position and message from `event`.
    pub fn handle_event(&self, event: ProgressEvent) {
        if self.bar.is_hidden() {
            return;
        }
        let (run_count, activity) = match event {
            ProgressEvent::Planned(run_count) => return self.bar.inc_length(run_count as u64),
            ProgressEvent::Skipped(run_count) => return self.bar.inc(run_count as u64),
            ProgressEvent::Building(path) => {
                (0, format!("compiling {}", files::get_file_name(&path)))
            }
            ProgressEvent::Tested {
                path,
                test_name,
                verdict,
            } => {
                let new_failures = usize::from(verdict.is_failure());
                self.failure_count
                    .fetch_add(new_failures, Ordering::Relaxed);
                (
                    1,
                    format!("{} on {}", files::get_file_name(&path), test_name),
                )
            }
        };
        self.bar.inc(run_count);
        self.bar
            .set_message(match self.failure_count.load(Ordering::Relaxed) {
                0 => text::escape_nonprintable(activity),
                failure_count => format!(
                    "{failure_count} failed · {}",
                    text::escape_nonprintable(activity)
                ),
            });
    }
}

/// Estimates the remaining time from the average rate, since test runs complete in bursts between
/// compilations. Returns `None` until 10% of the work or 30 seconds have passed, because the work
/// starts with compilations only.
fn estimate_time_left(elapsed: Duration, completed_fraction: f32) -> Option<Duration> {
    if completed_fraction < 0.1 && elapsed < Duration::from_secs(30) {
        return None;
    }
    Duration::try_from_secs_f32(
        elapsed.as_secs_f32() * (1.0 - completed_fraction) / completed_fraction,
    )
    .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_left_is_estimated_only_after_enough_progress() {
        let estimate = |seconds, completed_fraction| {
            estimate_time_left(Duration::from_secs(seconds), completed_fraction)
        };
        assert_eq!(estimate(5, 0.01), None);
        assert_eq!(estimate(60, 0.0), None);
        assert_eq!(estimate(5, 0.25), Some(Duration::from_secs(15)));
        assert_eq!(estimate(60, 0.0625), Some(Duration::from_mins(15)));
        assert_eq!(estimate(60, 1.0), Some(Duration::ZERO));
    }
}
