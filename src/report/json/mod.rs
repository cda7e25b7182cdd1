//! The JSON reports of `run` and `verify`.

mod encoding;
mod run;
mod verify;

pub use encoding::{SCHEMA_VERSION, to_json_line, to_milliseconds};
pub use run::{JsonRunReport, render_run};
pub use verify::render_verify_report;
