//! ANSI styles, and the formats of times, memory sizes and scores. The output stream strips the
//! styles when colour is disabled.

use std::fmt::Display;
use std::time::Duration;

use anstyle::{AnsiColor, Style};

use crate::base::text;
use crate::base::units::format_decimal;
use crate::judge::Verdict;

/// The terminal's default style.
pub const PLAIN: Style = Style::new();
/// The style of titles and totals.
pub const BOLD: Style = Style::new().bold();
/// The style of headings, labels and notes.
pub const DIM: Style = Style::new().dimmed();
/// The colour of success and of expected text.
pub const GREEN: Style = AnsiColor::Green.on_default();
/// The colour of errors and of actual text that differs.
pub const RED: Style = AnsiColor::Red.on_default();
/// The colour of warnings, partial scores and exceeded limits.
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

/// Wraps `text` in the ANSI escape sequences that set and reset `style`.
pub fn apply_style(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Removes the ANSI escape sequences from `styled_text`.
pub fn strip_styles(styled_text: &str) -> String {
    anstream::adapter::strip_str(styled_text).to_string()
}

/// Returns the number of terminal columns that `line` occupies, ignoring its escape sequences.
pub fn measure_width(line: &str) -> usize {
    anstream::adapter::strip_str(line)
        .map(text::get_display_width)
        .sum()
}

/// Returns the number of rows that styled `text` occupies when it wraps at `width` columns.
pub fn count_screen_rows(text: &str, width: usize) -> usize {
    let count_line_rows = |line| measure_width(line).div_ceil(width.max(1)).max(1);
    text.lines().map(count_line_rows).sum()
}

/// Returns the style in which `verdict` is displayed.
pub fn get_verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Ac => GREEN.bold(),
        Verdict::Wa | Verdict::Ce => RED.bold(),
        Verdict::Pc | Verdict::Tle | Verdict::Mle | Verdict::Ole => YELLOW.bold(),
        Verdict::Re => AnsiColor::Magenta.on_default().bold(),
        Verdict::Je => AnsiColor::Cyan.on_default().bold(),
        Verdict::Skip => DIM,
    }
}

/// Formats `time` in milliseconds, with one decimal place below 10 ms.
pub fn format_time(time: Duration) -> String {
    match time.as_secs_f64() * 1000.0 {
        milliseconds @ ..9.95 => format!("{milliseconds:.1} ms"),
        milliseconds => format!("{milliseconds:.0} ms"),
    }
}

/// Formats `bytes` in MiB, with one decimal place.
pub fn format_memory(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

/// Formats `score` over `max_score`, such as `97.5/100`.
pub fn format_score(score: f64, max_score: f64) -> String {
    format!(
        "{}/{}",
        format_points(score, max_score),
        format_decimal(max_score, 2)
    )
}

/// Formats `score` with up to two decimal places. A score below `max_score` is never rounded up to
/// it.
pub fn format_points(score: f64, max_score: f64) -> String {
    let display_score = if score < max_score {
        score.min(max_score - 0.01).max(0.0)
    } else {
        score
    };
    format_decimal(display_score, 2)
}
