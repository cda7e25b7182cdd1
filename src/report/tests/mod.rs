//! Snapshot tests of the reports, rendered from fixed results.
//!
//! The expected output is in `snapshots/`. After an intended change, run
//! `INSTA_UPDATE=always cargo test --lib report::tests` and review the diff.

mod authoring;
mod contest;
mod fixtures;
mod run;
mod snapshot;
mod verify;
