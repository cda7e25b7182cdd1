//! The measurements that the supervisor accumulates on each tick: its periodic check of a run.

use std::time::Duration;

use super::process_tree::ProcessTree;
use super::procfs;
use super::resource_usage::{self, DescriptorUsage};

/// A longer gap between ticks means that the machine was paused, and is not charged as wall time.
const MAX_TICK_GAP: Duration = Duration::from_millis(500);

/// The accumulated measurements of one run.
#[derive(Default)]
pub struct RunMeasurements {
    /// The number of ticks so far.
    pub tick_count: u32,
    /// The run's duration at the last tick.
    last_tick_time: Duration,
    /// The wall time not charged to the program, because the machine was paused or the supervisor
    /// was busy.
    pub excluded_time: Duration,
    /// The supervisor's total runnable time at the last tick.
    supervisor_runnable_time: Option<Duration>,
    /// True once the root process has been seen to have called `exec`.
    has_executed: bool,
    /// The highest sampled memory usage, including pipe and socket buffers.
    pub peak_memory_bytes: u64,
    /// The highest sampled stack size.
    pub peak_stack_bytes: u64,
    /// The result of the last descriptor scan.
    pub descriptor_usage: DescriptorUsage,
}

impl RunMeasurements {
    /// Adds the delays since the last tick to `excluded_time`, and clears `tree.has_new_events`.
    /// `wall_time` is the run's duration so far.
    pub fn update_excluded_time(&mut self, tree: &mut ProcessTree, wall_time: Duration) {
        let gap = wall_time.saturating_sub(std::mem::replace(&mut self.last_tick_time, wall_time));
        let supervisor_runnable_time = procfs::read_runnable_time(std::process::id() as i32);
        let previous_time = self
            .supervisor_runnable_time
            .replace(supervisor_runnable_time);
        // A program that only sleeps has no events, so the supervisor cannot have delayed it.
        let has_waited = std::mem::take(&mut tree.has_new_events);
        self.excluded_time += match previous_time {
            _ if gap > MAX_TICK_GAP => gap,
            Some(previous_time) if has_waited => {
                supervisor_runnable_time.saturating_sub(previous_time)
            }
            _ => Duration::ZERO,
        };
    }

    /// Updates the peak memory and stack size, once the root process has called `exec`.
    /// `limit_bytes` is the run's memory limit. If `scans_descriptors`, also updates
    /// `descriptor_usage`.
    pub fn sample_memory(&mut self, tree: &ProcessTree, limit_bytes: u64, scans_descriptors: bool) {
        self.has_executed = self.has_executed || tree.has_executed();
        if !self.has_executed {
            return;
        }
        if scans_descriptors {
            self.descriptor_usage = resource_usage::measure_descriptors(tree);
        }
        let memory_usage = resource_usage::measure_memory(
            tree,
            limit_bytes.saturating_sub(self.descriptor_usage.buffer_bytes),
        );
        let total_bytes = memory_usage
            .total_bytes
            .saturating_add(self.descriptor_usage.buffer_bytes);
        self.peak_memory_bytes = self.peak_memory_bytes.max(total_bytes);
        self.peak_stack_bytes = self.peak_stack_bytes.max(memory_usage.stack_bytes);
    }
}
