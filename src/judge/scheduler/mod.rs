//! The [`Scheduler`]: one pool of worker threads for the builds and timed runs of a process.

mod job;
mod pool;
mod queue;
#[cfg(test)]
mod tests;
mod worker;

pub use job::{Completion, RequestChannels, RequestId};
pub use pool::Scheduler;
