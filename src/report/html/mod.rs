//! HTML reports: self-contained pages without scripts. `maud` escapes every interpolated value.

mod components;
mod details;
mod standings;
mod test_matrix;
mod time_plot;

use maud::{Html, html};

use super::model::{RunReport, VerifyReport};
use super::verification::{self, FindingGroup};
use super::{result_summary, style};
use crate::author::verify::ProblemVerification;
use crate::base::text;
use crate::builtin::{self, Builtin};
use components::{SubmissionRow, render_badge, render_page, render_score};
pub use standings::render_standings;

/// The number of failed tests per submission whose details the page shows.
pub const MAX_DETAILED_FAILURES: usize = 12;

/// Renders the page for `grader run`.
pub fn render_run(report: &RunReport) -> String {
    let rows = report
        .submissions
        .iter()
        .enumerate()
        .map(|(index, result)| SubmissionRow {
            id: format!("s{index}"),
            name: text::escape_nonprintable(&result.path),
            result,
        });
    let (rows, problem): (Vec<_>, _) = (rows.collect(), report.problem);
    let title = text::escape_nonprintable(problem.title.as_ref().unwrap_or(&problem.name));
    let test_count =
        text::format_count(rows.first().map_or(0, |row| row.result.tests.len()), "test");
    let (time_limit, memory_limit) = (problem.rules.limits.time, problem.rules.limits.memory);
    let subtitle = format!(
        "{} · {test_count} · {time_limit}, {memory_limit} · sandbox: {}",
        text::escape_nonprintable(&problem.name),
        report.isolation
    );
    let body = html! {
        div.cards { @for row in &rows { (render_card(row)) } }
        (render_result_sections(&rows, builtin::find_for_problem(problem), true))
    };
    render_page(&title, &subtitle, body)
}

/// Renders the page for `grader verify`.
pub fn render_verify_report(report: &VerifyReport) -> String {
    let subtitle = format!(
        "{} · sandbox: {}",
        style::strip_styles(&verification::format_finding_totals(report.verifications)),
        report.isolation
    );
    let body = html! {
        @for (index, verification) in report.verifications.iter().enumerate() {
            (render_verification(index, verification, report.verbose))
        }
    };
    render_page("Verification", &subtitle, body)
}

/// Renders one problem's findings and solutions. `problem_index` makes its element ids unique.
fn render_verification(
    problem_index: usize,
    verification: &ProblemVerification,
    verbose: bool,
) -> Html {
    let rows = verification
        .solution_runs
        .iter()
        .enumerate()
        .map(|(index, solution_run)| {
            let group = solution_run
                .opt_in_group
                .as_ref()
                .map(|group| format!(" on {group}"));
            SubmissionRow {
                id: format!("p{problem_index}s{index}"),
                name: text::escape_nonprintable(
                    solution_run.solution_name.clone() + &group.unwrap_or_default(),
                ),
                result: &solution_run.result,
            }
        });
    let rows: Vec<_> = rows.collect();
    html! {
        h2.problem {
            (text::escape_nonprintable(&verification.problem_name)) " "
            small { (text::format_count(verification.test_count, "test")) }
        }
        @for finding_group in FindingGroup::group_findings(&verification.findings, verbose) {
            div.finding.(finding_group.severity) {
                b { (finding_group.severity) "[" (finding_group.check.name) "]" }
                @for finding in &finding_group.displayed_findings {
                    pre {
                        (text::escape_nonprintable(verification::format_location(finding))) ": "
                        (text::escape_lines(&finding.message))
                    }
                }
                p {
                    @if let Some(note) = finding_group.format_omission_note() { (note) br; }
                    "help: " (finding_group.check.help)
                }
            }
        }
        @if !rows.is_empty() {
            table {
                tr { th {} th { "Solution" } th { "Expected" } th { "Got" } th.figure { "Score" } }
                @for (row, solution_run) in rows.iter().zip(&verification.solution_runs) {
                    tr {
                        @if solution_run.meets_expectations { td.holds { "✓" } }
                        @else { td.breaks { "✗" } }
                        td { a href={ "#" (row.id) } { (row.name) } }
                        td { (text::escape_nonprintable(&solution_run.expectation_summary)) }
                        td { (render_badge(row.result.verdict)) }
                        @let result = row.result;
                        td.figure {
                            (render_score(result.score, result.max_score, result.tests.iter()))
                        }
                    }
                }
            }
            @if let Some(analysis) = &verification.time_limit_analysis {
                @let lines = verification::format_time_limit_analysis(analysis);
                pre { (text::escape_lines(lines.join("\n"))) }
            }
            (render_result_sections(&rows, verification.builtin, false))
        }
    }
}

/// Renders the test matrix, the time plot and the details of `rows`. If `expands_first_failure` is set, each
/// row's first failure is expanded.
fn render_result_sections(
    rows: &[SubmissionRow],
    builtin: Option<&dyn Builtin>,
    expands_first_failure: bool,
) -> Html {
    html! {
        h2 { "Tests" }
        (test_matrix::render_matrix(rows))
        h2 { "Time" }
        (time_plot::render_plot(rows))
        h2 { "In detail" }
        @for row in rows { (details::render_details(row, builtin, expands_first_failure)) }
    }
}

/// Renders the summary card of one submission, which links to its details.
fn render_card(row: &SubmissionRow) -> Html {
    let result = row.result;
    let pass_count = result_summary::format_pass_count(&Vec::from_iter(&result.tests));
    html! {
        a.card href={ "#" (row.id) } {
            span.name { (row.name) " " small { (text::escape_nonprintable(&result.language)) } }
            span.score {
                (render_badge(result.verdict)) " "
                (style::format_score(result.score, result.max_score))
            }
            small {
                (pass_count) " passed"
                @if let Some((_, usage)) = result_summary::find_peak_usage(result.tests.iter()) {
                    " · slowest " (style::format_time(usage.cpu_time)) " · peak "
                    (style::format_memory(usage.memory_bytes))
                }
            }
        }
    }
}
