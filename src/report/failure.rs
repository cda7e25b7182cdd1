//! The terminal explanation of a failed submission: its compiler output, or the details of its
//! first failed test. Other reports reuse the excerpt formatters.

use bstr::ByteSlice;

use super::diff;
use super::model::RunReport;
use super::style::{self, BOLD, DIM, apply_style};
use crate::base::text;
use crate::base::units::Size;
use crate::builtin::{self, Builtin, Drawing};
use crate::judge::{FailureDetails, SubmissionResult, TestResult};

/// On a terminal with fewer rows than this, excerpts are half as long.
const MIN_FULL_DETAIL_HEIGHT: usize = 36;

/// The number of lines displayed of a test's input, output or stderr.
const MAX_EXCERPT_LINES: usize = 6;
/// The number of lines displayed of compiler output or of a sanitizer report.
const MAX_REPORT_LINES: usize = 30;

/// Substrings that identify the first line of a sanitizer report.
const SANITIZER_REPORT_MARKERS: &[&str] = &["ERROR: AddressSanitizer", ": runtime error: "];

/// The number of bytes at the start of a file that an excerpt is taken from.
pub const MAX_DISPLAY_BYTES: usize = 1 << 16;

/// The number of columns for a label such as `input` or `stderr`.
const LABEL_WIDTH: usize = 8;

/// Returns the number of columns for the text beside a label, on a terminal of `width` columns.
pub fn get_content_width(width: usize) -> usize {
    width.saturating_sub(LABEL_WIDTH + 3).clamp(40, 160)
}

/// Renders the first failed test of `result` and a command that reruns it, or the compiler output
/// if no test failed.
pub fn render_failure(report: &RunReport, result: &SubmissionResult) -> String {
    let path = text::escape_nonprintable(&result.path);
    let Some(test) = result.find_first_failure() else {
        let max_lines = if report.verbose {
            usize::MAX
        } else {
            MAX_REPORT_LINES
        };
        let lines: Vec<_> = result.message.lines().map(String::from).collect();
        let lines = truncate_lines(lines, max_lines, "… -v shows more").into_iter();
        let body: String = lines.map(|line| format!("  {line}\n")).collect();
        return format!(
            "{}\n{body}",
            apply_style(BOLD, format!("{path} does not compile"))
        );
    };
    let path_suffix = if report.submissions.len() > 1 {
        format!(" of {path}")
    } else {
        String::new()
    };
    let title = apply_style(
        BOLD,
        format!(
            "First failure{path_suffix}: {}",
            text::escape_nonprintable(&test.name)
        ),
    );
    let verdict = apply_style(style::get_verdict_style(test.verdict), test.verdict);
    let mut block = format!(
        "{title}\n{}",
        format_labelled_lines("verdict", vec![format!("{verdict} {}", test.message)])
    );
    if let Some(details) = &test.failure_details {
        let width = get_content_width(report.width);
        let is_short_screen = report.height < MIN_FULL_DETAIL_HEIGHT && !report.verbose;
        let max_lines = MAX_EXCERPT_LINES / if is_short_screen { 2 } else { 1 };
        block += &format_labelled_lines("input", format_input(details, width, max_lines));
        let picture = draw_input(builtin::find_for_problem(report.problem), details);
        let picture = picture.and_then(|picture| {
            picture.render_lines(width, if report.verbose { 20 } else { max_lines })
        });
        block += &format_labelled_lines("picture", picture.unwrap_or_default());
        if let Some(mismatch) = &details.mismatch {
            block += &format_labelled_lines(
                "diff",
                diff::render_diff(mismatch, width, max_lines / 3, ["expected", "found"]),
            );
        }
        block += &format_labelled_lines(
            "output",
            truncate_lines(to_display_lines(&details.output, width), max_lines, "…"),
        );
        block += &format_labelled_lines("stderr", format_stderr(&details.stderr, width, max_lines));
    }
    let flags = report.rerun_arguments.iter().map(String::as_str);
    let path = if result.path.starts_with('-') {
        format!("./{}", result.path)
    } else {
        result.path.clone()
    };
    let argv = [&report.program_name, "run", &path]
        .into_iter()
        .chain(flags);
    let command = text::format_shell_command(argv.chain(["--test", &test.name]));
    block + &format_labelled_lines("rerun", vec![command])
}

/// Formats the one-line result of the test that `--watch` reruns first.
pub fn format_rerun_result(test: &TestResult) -> String {
    let verdict = apply_style(style::get_verdict_style(test.verdict), test.verdict);
    format!(
        "Last failure, {}: {verdict} {}",
        text::escape_nonprintable(&test.name),
        test.message
    )
}

/// Returns a drawing of the test's input, or `None` if the problem cannot draw it or `details` has
/// only a prefix of it.
pub fn draw_input(
    builtin: Option<&dyn Builtin>,
    details: &FailureDetails,
) -> Option<Box<dyn Drawing>> {
    let is_input_complete = details.input.len() as u64 == details.input_size;
    builtin
        .filter(|_| is_input_complete)?
        .draw_input(&details.input)
}

/// Formats `lines` as an indented block, with `label` beside the first line. Returns an empty
/// string if there are no lines.
pub fn format_labelled_lines(label: &str, lines: Vec<String>) -> String {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    let lines = labels.zip(lines).map(|(label, line)| {
        format!(
            "  {} {line}\n",
            apply_style(DIM, format!("{label:LABEL_WIDTH$}"))
        )
    });
    lines.collect()
}

/// Keeps the first `max_lines` of `lines`, and appends `note` if any were removed.
pub fn truncate_lines(mut lines: Vec<String>, max_lines: usize, note: &str) -> Vec<String> {
    if lines.len() > max_lines {
        lines.truncate(max_lines);
        lines.push(apply_style(DIM, note));
    }
    lines
}

/// Splits `bytes` into escaped lines, each truncated to `width` columns.
pub fn to_display_lines(bytes: &[u8], width: usize) -> Vec<String> {
    let lines = text::escape_lines(bytes);
    lines
        .lines()
        .map(|line| text::truncate_end(line, width))
        .collect()
}

/// Returns the first `max_lines` lines of the test's input, followed by its total size. An input
/// that is at most a third longer than that is returned in full instead.
pub fn format_input(details: &FailureDetails, width: usize, max_lines: usize) -> Vec<String> {
    let mut lines = to_display_lines(&details.input, width);
    let is_input_complete = details.input.len() as u64 == details.input_size;
    if !is_input_complete || lines.len() > max_lines + max_lines / 3 {
        lines.truncate(max_lines);
        lines.push(apply_style(
            DIM,
            format!("… {} in all", Size(details.input_size)),
        ));
    } else if lines.is_empty() {
        lines.push(apply_style(DIM, "(empty)"));
    }
    lines
}

/// Returns the start of the sanitizer report in `stderr` if there is one, or else the last
/// `max_lines` lines.
pub fn format_stderr(stderr: &[u8], width: usize, max_lines: usize) -> Vec<String> {
    let mut lines = to_display_lines(stderr.trim(), width);
    let is_report_start = |line: &[u8]| {
        SANITIZER_REPORT_MARKERS
            .iter()
            .any(|marker| line.contains_str(marker))
    };
    match stderr.trim().lines().position(is_report_start) {
        Some(start_index) => {
            let report_lines = lines.into_iter().skip(start_index);
            let report_lines = report_lines.take_while(|line| !line.starts_with("Shadow bytes"));
            truncate_lines(
                report_lines.filter(|line| !line.is_empty()).collect(),
                MAX_REPORT_LINES,
                "…",
            )
        }
        None => lines.split_off(lines.len().saturating_sub(max_lines)),
    }
}
