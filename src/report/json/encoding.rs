//! The schema version and the value encodings that all JSON reports share.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

/// The value of the `schema` key. Adding a key keeps the version; changing one increments it.
pub const SCHEMA_VERSION: u32 = 1;

/// Serializes `document` as one line. `##[` is written with a Unicode escape, which parses to the
/// same string but is not a workflow command in a CI log.
pub fn to_json_line(document: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(document)?.replace("##[", r"##\u005b") + "\n")
}

/// Converts `duration` to milliseconds, truncated to microsecond precision.
pub fn to_milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
