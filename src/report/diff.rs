//! A short diff around the first mismatch, with non-printable characters escaped.

use std::time::Duration;

use bstr::ByteSlice;
use similar::{ChangeTag, TextDiff};

use super::style::{DIM, GREEN, PLAIN, RED, apply_style};
use crate::base::text;
use crate::check::{Excerpt, Mismatch, MismatchView};

/// The number of lines compared beyond those displayed. Without them, one missing line would make
/// the last displayed line appear to be inserted.
const LOOKAHEAD_LINES: usize = 2;

/// The number of bytes of a long line that are displayed before the mismatch.
const LEADING_CONTEXT_BYTES: usize = 24;

/// The time after which the diff algorithm returns an approximate result.
const DIFF_TIMEOUT: Duration = Duration::from_millis(200);

/// Renders `mismatch` with up to `context_lines` lines before and after it, in `width` columns.
/// `labels` name the expected side and the actual side.
pub fn render_diff(
    mismatch: &Mismatch,
    width: usize,
    context_lines: usize,
    labels: [&str; 2],
) -> Vec<String> {
    let Mismatch {
        expected, actual, ..
    } = mismatch;
    let (mismatch_line, view) = (mismatch.get_line_number(), mismatch.view());
    let is_token_view = matches!(view, MismatchView::Tokens | MismatchView::LongTokens);
    let digit_count = (mismatch_line.max(expected.line_number) + context_lines as u64)
        .to_string()
        .len();
    let label_width = labels[0].len().max(labels[1].len());
    let width = width.saturating_sub(digit_count + label_width + 4);
    let mut lines = Vec::new();
    // The labels are words, because `+` and `-` would be read as the signs of numbers.
    let mut push_line = |style, label: &str, line_number: u64, line: &str| {
        let label = apply_style(style, format!("{label:label_width$}"));
        let line_number = apply_style(DIM, format!("{line_number:>digit_count$} │"));
        lines.push(format!(
            "{label} {line_number} {}",
            apply_style(style, line)
        ));
    };

    // The text before the mismatch compared equal, so either side can supply the context.
    let context_excerpt = if expected.line_number == mismatch_line && !is_token_view {
        expected
    } else {
        actual
    };
    let preceding_lines = context_excerpt.text
        [..context_excerpt.offset - context_excerpt.split_current_line().0.len()]
        .lines();
    let preceding_lines: Vec<_> = preceding_lines.rev().take(context_lines).collect();
    for (distance, line) in preceding_lines.iter().enumerate().rev() {
        push_line(
            PLAIN,
            "",
            mismatch_line - 1 - distance as u64,
            &format_line(line, width),
        );
    }
    if is_token_view {
        // A token comparison ignores line breaks, so the lines cannot be aligned.
        for (style, label, excerpt) in [(GREEN, labels[0], expected), (RED, labels[1], actual)] {
            for line in render_lines_from_mismatch(excerpt, view, width, 1) {
                push_line(style, label, excerpt.line_number, &line);
            }
        }
        return lines;
    }
    let [expected_lines, actual_lines] =
        [expected, actual].map(|excerpt| match excerpt.line_number == mismatch_line {
            true => render_lines_from_mismatch(
                excerpt,
                view,
                width,
                1 + context_lines + LOOKAHEAD_LINES,
            ),
            false => Vec::new(),
        });
    let [expected_lines, actual_lines] = [&expected_lines, &actual_lines]
        .map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
    let diff = TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_slices(&expected_lines, &actual_lines);
    for change in diff.iter_all_changes() {
        let (style, label, index) = match change.tag() {
            ChangeTag::Equal => (PLAIN, "", change.old_index()),
            ChangeTag::Delete => (GREEN, labels[0], change.old_index()),
            ChangeTag::Insert => (RED, labels[1], change.new_index()),
        };
        if let Some(index) = index.filter(|&index| index <= context_lines) {
            push_line(style, label, mismatch_line + index as u64, change.value());
        }
    }
    lines
}

/// Renders up to `line_count` lines of `excerpt`, starting at the line of the mismatch. The start
/// of that line is truncated if the mismatch would otherwise be out of view.
fn render_lines_from_mismatch(
    excerpt: &Excerpt,
    view: MismatchView,
    width: usize,
    line_count: usize,
) -> Vec<String> {
    let (line_prefix, _) = excerpt.split_current_line();
    let retained_prefix = if line_prefix.len() > width / 2 {
        Excerpt::take_suffix(line_prefix, LEADING_CONTEXT_BYTES.min(width / 2))
    } else {
        line_prefix
    };
    let remaining_lines = excerpt.text[excerpt.offset - retained_prefix.len()..]
        .split_inclusive(|&byte| byte == b'\n');
    let lines = remaining_lines
        .take(line_count)
        .enumerate()
        .map(|(index, line)| {
            let line = match view {
                MismatchView::Bytes => line,
                _ => line.trim_suffix(b"\n"),
            };
            match index {
                0 if retained_prefix.len() < line_prefix.len() => {
                    format!("…{}", format_line(line, width.saturating_sub(1)))
                }
                0 => format_line(line, width),
                _ if view == MismatchView::Bytes => format_line(line, width),
                // Later lines were not compared. Trim the whitespace that the comparison ignores.
                _ => format_line(
                    line.trim_end_with(|character| character == ' ' || character == '\r'),
                    width,
                ),
            }
        });
    let mut lines: Vec<_> = lines.collect();
    while lines.len() > 1 && lines.last().is_some_and(String::is_empty) {
        lines.pop();
    }
    lines
}

/// Escapes `line`, replaces its leading and trailing spaces with `·`, and truncates it to `width`.
fn format_line(line: &[u8], width: usize) -> String {
    let body = line.trim_end_with(|character| character == '\r' || character == '\n');
    let (body, line_ending) = (
        text::escape_nonprintable(body),
        text::escape_nonprintable(&line[body.len()..]),
    );
    let trimmed_body = body.trim_matches(' ');
    let leading_spaces = body.len() - body.trim_start_matches(' ').len();
    let trailing_spaces = body.len() - leading_spaces - trimmed_body.len();
    let repeat_dot = |count| "·".repeat(count);
    text::truncate_end(
        &format!(
            "{}{trimmed_body}{}{line_ending}",
            repeat_dot(leading_spaces),
            repeat_dot(trailing_spaces)
        ),
        width,
    )
}
