//! The details section of one program: its compiler output, or its failed tests.

use maud::{Html, html};

use super::components::{SubmissionRow, render_badge};
use crate::base::text;
use crate::builtin::Builtin;
use crate::judge::{FailureDetails, TestResult, Verdict};
use crate::report::{diff, failure, style};

const EXCERPT_WIDTH: usize = 110;
const MAX_EXCERPT_LINES: usize = 12;

/// The maximum number of rows in the table of failed tests that have no [`FailureDetails`].
const MAX_LISTED_FAILURES: usize = 100;

/// Returns the element id of the failure details of `test` in `row`.
pub fn format_anchor(row: &SubmissionRow, test: &TestResult) -> String {
    format!(
        "{}-{}",
        row.id,
        &blake3::hash(test.name.as_bytes()).to_hex()[..10]
    )
}

/// Renders the details section of `row`. If `expands_first_failure` is set, the first failure is expanded.
pub fn render_details(
    row: &SubmissionRow,
    builtin: Option<&dyn Builtin>,
    expands_first_failure: bool,
) -> Html {
    let result = row.result;
    let failures = result.tests.iter().filter(|test| test.verdict.is_failure());
    let (detailed_failures, other_failures): (Vec<_>, Vec<_>) =
        failures.partition(|test| test.failure_details.is_some());
    html! {
        section id=(row.id) {
            h3 { (render_badge(result.verdict)) " " (row.name) }
            @if result.verdict == Verdict::Ce {
                pre { (text::escape_lines(&result.message)) }
            } @else if detailed_failures.is_empty() && other_failures.is_empty() {
                p.facts { "No test failed." }
            }
            @for (index, test) in detailed_failures.iter().enumerate() {
                details open[expands_first_failure && index == 0] {
                    summary {
                        (render_badge(test.verdict)) " "
                        b { (text::escape_nonprintable(&test.name)) } " "
                        span { (test.message) }
                    }
                    // The anchor is inside `details`, so that a link to it expands the element.
                    div.evidence id=(format_anchor(row, test)) {
                        @if let Some(failure_details) = &test.failure_details {
                            (render_failure_details(test, failure_details, builtin))
                        }
                    }
                }
            }
            @if !other_failures.is_empty() {
                details {
                    summary { (text::format_count(other_failures.len(), "more failure")) }
                    table {
                        @for test in other_failures.iter().take(MAX_LISTED_FAILURES) {
                            tr {
                                td { (render_badge(test.verdict)) }
                                td { (text::escape_nonprintable(&test.name)) }
                                td { (test.message) }
                            }
                        }
                    }
                    @if other_failures.len() > MAX_LISTED_FAILURES {
                        p.facts { "… and " (other_failures.len() - MAX_LISTED_FAILURES) " more" }
                    }
                }
            }
        }
    }
}

/// Renders the input, diff, output and stderr of a failed test, and its drawing if there is one.
fn render_failure_details(
    test: &TestResult,
    failure_details: &FailureDetails,
    builtin: Option<&dyn Builtin>,
) -> Html {
    let mismatch = failure_details.mismatch.as_ref();
    let sections = [
        (
            "Input",
            failure::format_input(failure_details, EXCERPT_WIDTH, MAX_EXCERPT_LINES),
        ),
        (
            "Difference",
            mismatch.map_or(Vec::new(), |mismatch| {
                diff::render_diff(mismatch, EXCERPT_WIDTH, 3, ["expected", "found"])
            }),
        ),
        (
            "Output",
            failure::truncate_lines(
                failure::to_display_lines(&failure_details.output, EXCERPT_WIDTH),
                MAX_EXCERPT_LINES,
                "…",
            ),
        ),
        (
            "Standard error",
            failure::format_stderr(&failure_details.stderr, EXCERPT_WIDTH, MAX_EXCERPT_LINES),
        ),
    ];
    html! {
        div {
            @for (label, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
                h4 { (label) }
                pre {
                    @for line in lines.iter().map(|line| style::strip_styles(line)) {
                        @let side = ["expected", "found"].into_iter()
                            .find(|side| *label == "Difference" && line.starts_with(side));
                        span class=[side] { (line) "\n" }
                    }
                }
            }
            @let usage = test.get_usage_or_zero();
            p.facts {
                (style::format_time(usage.cpu_time)) " · "
                (style::format_memory(usage.memory_bytes))
            }
        }
        @if let Some(drawing) = failure::draw_input(builtin, failure_details) {
            figure {
                (Html::from_already_escaped(drawing.render_svg()))
                figcaption { (drawing.format_caption()) }
            }
        }
    }
}
