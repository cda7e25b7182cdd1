//! General utilities that do not depend on any grading concept.

pub mod diagnostic;
pub mod encoding;
pub mod files;
pub mod interrupt;
pub mod parallel;
pub mod random;
pub mod settings;
pub mod shell;
pub mod staging;
#[cfg(test)]
pub mod testing;
pub mod text;
pub mod transaction;
pub mod units;
