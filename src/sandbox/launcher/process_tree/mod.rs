//! Tracks every thread and process of a run, from creation to exit, through ptrace events.

mod events;
mod state;
mod syscall_stops;

pub use state::ProcessTree;
