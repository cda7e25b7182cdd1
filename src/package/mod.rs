//! Finds workspaces and problems, reads every package format into a
//! [`Problem`](crate::problem::Problem), and exports problems to other formats.

mod archive;
pub mod contest;
mod contest_settings;
mod directory_listing;
mod embedded;
pub mod export;
mod external;
mod format;
mod hydro;
mod icpc;
mod lemon;
mod loader;
mod luogu;
mod native;
mod path_validation;
mod plain;
mod polygon;
mod problem_set;
mod solutions;
mod test_discovery;
#[cfg(test)]
mod testing;
mod unsupported;
mod workspace;
mod yaml;

use directory_listing::find_entry;
pub use loader::{load_problem, require_test_files};
pub use native::{ProblemSettings, find_problem_settings};
pub use workspace::{Workspace, WorkspaceSettings};

/// The names of the grader's settings and lock files, which no report may overwrite.
pub const RESERVED_FILE_NAMES: &[&str] = &["grader.toml", "problem.toml", "tests.lock"];
