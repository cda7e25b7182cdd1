//! The reports of `stress`: the search result and the shrunk counterexample.

use std::path::Path;
use std::time::Duration;

use super::diff;
use super::failure::{
    self, MAX_DISPLAY_BYTES, format_labelled_lines, to_display_lines, truncate_lines,
};
use super::style::{self, BOLD, DIM, GREEN, apply_style};
use crate::author::stress::{SearchResult, ShrinkResult};
use crate::base::text;
use crate::base::units::{Size, Time};
use crate::builtin;
use crate::problem::Problem;

/// The number of lines displayed of each file and of the drawing.
const MAX_LINES: usize = 24;

/// Formats `run_count` with its duration, as in `120 inputs in 1.5 s`.
fn format_run_count(run_count: usize, elapsed: Duration) -> String {
    format!(
        "{} in {}",
        text::format_count(run_count, "input"),
        Time::from_measurement(elapsed)
    )
}

/// Renders one line with the search's outcome, its duration and the `seed` that repeats it.
pub fn render_search_result(search_result: &SearchResult, seed: u64) -> String {
    let run_summary = format_run_count(search_result.run_count, search_result.elapsed);
    let Some((recipe, counterexample)) = &search_result.failure else {
        let suffix = if search_result.is_exhausted {
            " · the generator produces no other inputs"
        } else {
            ""
        };
        return format!(
            "{} on {run_summary} · seed {seed}{suffix}\n",
            apply_style(GREEN.bold(), "No failure")
        );
    };
    let verdict = apply_style(
        style::get_verdict_style(counterexample.result.verdict),
        counterexample.result.verdict,
    );
    let recipe = apply_style(
        DIM,
        text::escape_nonprintable(format!("· recipe: {recipe}")),
    );
    format!("{verdict} after {run_summary} · seed {seed} {recipe}\n")
}

/// Renders the shrunk counterexample, which was saved to `save_path`, in `width` columns.
pub fn render_counterexample(
    problem: &Problem,
    shrink_result: &ShrinkResult,
    save_path: &Path,
    width: usize,
) -> String {
    let (counterexample, width) = (
        &shrink_result.counterexample,
        failure::get_content_width(width),
    );
    let format_size = |input: &[u8]| {
        let line_count =
            text::format_count(input.split_inclusive(|&byte| byte == b'\n').count(), "line");
        format!("{line_count} ({})", Size(input.len() as u64))
    };
    let title = match counterexample.input == shrink_result.original_input {
        true => format!("Counterexample of {}", format_size(&counterexample.input)),
        false => format!(
            "Shrunk from {} to {}",
            format_size(&shrink_result.original_input),
            format_size(&counterexample.input)
        ),
    };
    let suffix = if shrink_result.is_finished {
        ""
    } else {
        " · stopped early"
    };
    let run_summary = apply_style(
        DIM,
        format!(
            "· tried {}{suffix}",
            format_run_count(shrink_result.run_count, shrink_result.elapsed)
        ),
    );
    let result = &counterexample.result;
    let verdict = apply_style(style::get_verdict_style(result.verdict), result.verdict);
    let format_lines = |bytes: &[u8]| {
        truncate_lines(
            to_display_lines(&bytes[..bytes.len().min(MAX_DISPLAY_BYTES)], width),
            MAX_LINES,
            "…",
        )
    };
    let drawing = builtin::find_for_problem(problem)
        .and_then(|builtin| builtin.draw_input(&counterexample.input));
    let details = result.failure_details.clone().unwrap_or_default();
    let diff = (details.mismatch.as_ref())
        .map(|mismatch| diff::render_diff(mismatch, width, 3, ["expected", "found"]));
    let sections = [
        ("verdict", vec![format!("{verdict} {}", result.message)]),
        ("input", format_lines(&counterexample.input)),
        (
            "picture",
            drawing
                .and_then(|drawing| drawing.render_lines(width, MAX_LINES))
                .unwrap_or_default(),
        ),
        diff.map_or_else(
            || ("expected", format_lines(&counterexample.answer)),
            |diff| ("diff", diff),
        ),
        ("output", format_lines(&details.output)),
        ("stderr", failure::format_stderr(&details.stderr, width, 6)),
        (
            "saved",
            vec![text::escape_nonprintable(
                save_path.as_os_str().as_encoded_bytes(),
            )],
        ),
    ];
    let sections = sections
        .map(|(label, lines)| format_labelled_lines(label, lines))
        .concat();
    format!("{} {run_summary}\n{sections}", apply_style(BOLD, title))
}
