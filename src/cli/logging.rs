//! The debug log, which is written to standard error only if `GRADER_LOG` is set.

use std::io::{self, Write};

use anyhow::Result;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use super::output;
use crate::base::diagnostic::diagnostic;
use crate::base::text;

/// The environment variable that holds the log filter, such as `debug` or `grader::judge=debug`.
const FILTER_VARIABLE: &str = "GRADER_LOG";

/// Writes each log event as one escaped line, since events quote untrusted names and messages.
struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        output::print_note(&text::escape_nonprintable(event.trim_ascii_end()));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Starts logging if `GRADER_LOG` is set and not empty. Fails if its value is not a valid filter.
pub fn initialize_logging() -> Result<()> {
    let Some(filter) = std::env::var_os(FILTER_VARIABLE).filter(|filter| !filter.is_empty()) else {
        return Ok(());
    };
    let targets: Targets = filter.to_string_lossy().parse().map_err(|error| {
        diagnostic!("invalid {FILTER_VARIABLE} value {filter:?}: {error}")
            .with_help("set it to `debug`, or to a filter such as `grader::judge=debug`")
    })?;
    let layer = tracing_subscriber::fmt::layer()
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_writer(|| LogWriter);
    let subscriber = tracing_subscriber::registry().with(layer).with(targets);
    Ok(tracing::subscriber::set_global_default(subscriber)?)
}
