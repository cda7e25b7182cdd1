//! Tools for problem setters: generating, verifying, stress-testing and scaffolding a problem.

mod lock_file;
mod output_cache;
mod prebuild;
mod prepare;
mod program_runner;
mod provenance;
mod regen;
pub mod scaffold;
mod staleness;
pub mod stress;
#[cfg(test)]
pub mod test_fixtures;
mod test_generation;
mod time_limit;
pub mod verify;

pub use prepare::{PrepareOptions, RequestedTests, TestPolicy, prepare_problem, prepare_tests};
pub use program_runner::{MAX_TEST_FILE_BYTES, ProgramRunner};
pub use regen::{FileChange, FileChangeKind, RegenOptions, RegenPlan};
