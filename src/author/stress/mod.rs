//! Stress testing: finding an input on which a submission fails, and shrinking that input.

mod add_test;
mod candidate;
mod config;
mod counterexample;
mod deadline;
mod generation;
mod input_edits;
mod input_structure;
mod probe;
mod recipes;
mod search;
mod shrink;
mod tester;
mod text_strategies;

pub use add_test::{add_test, require_writable_suite};
pub use candidate::SEED_PLACEHOLDER;
pub use config::{StressConfig, StressProgress};
pub use counterexample::Counterexample;
pub use search::SearchResult;
pub use shrink::ShrinkResult;
pub use tester::{StressTester, list_default_groups, require_solver_if_needed};
