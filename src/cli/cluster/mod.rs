//! The `--cluster` flags and `grader worker`. A build without the `cluster` feature still parses
//! them, so that it can explain how to enable the feature.

#[cfg(not(feature = "cluster"))]
mod disabled;
#[cfg(feature = "cluster")]
mod enabled;
mod options;

#[cfg(not(feature = "cluster"))]
pub use disabled::ClusterClient;
#[cfg(feature = "cluster")]
pub use enabled::ClusterClient;
pub use options::{ClusterOptions, WorkerCommand};
