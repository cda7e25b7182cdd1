//! Runs a process tree in isolation under resource limits, and reports its measurements.
//!
//! A [`Sandbox`] is the grader's client for a launcher: a small process, started by executing this
//! binary again, that sets up isolation once and then starts and supervises each run. All code that
//! is specific to the operating system is in this module.

#![allow(unsafe_code)]

mod active_run;
mod canceller;
mod channel;
mod client;
mod error;
pub mod host;
mod interaction;
mod ipc;
mod launcher;
mod launcher_client;
mod participant;
mod path_policy;
mod spec;
mod work_directory;

pub use active_run::{ActiveRun, RunResult, RunStreams, create_sealed_input};
pub use canceller::SandboxCanceller;
pub use client::{Sandbox, SandboxFactory};
pub use error::ExecError;
pub use interaction::{InteractionOptions, run_interaction};
pub use launcher::run_if_launcher;
pub use participant::Participant;
pub use path_policy::{PathPolicy, is_system_path};
pub use spec::{
    DeniedFacility, Exit, FileRange, Isolation, LimitKind, MAX_FILE_COUNT, ResourceLimits,
    RunOutcome, SandboxCommand,
};
pub use work_directory::WorkDirectory;
