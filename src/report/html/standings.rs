//! The HTML standings: the ranking table, followed by each contestant's test results.

use anyhow::Result;
use maud::{Html, html};

use super::components::{render_badge, render_page};
use crate::base::text;
use crate::contest::{ProblemScore, StandingsRow, SubmissionOutcome, SubmissionRecord, TestRecord};
use crate::judge::Verdict;
use crate::report::model::ReportSink;
use crate::report::standings::model::{
    StandingsReport, format_outcome, format_rank, format_score_cell, format_total,
};
use crate::report::style;

/// Streams the page to `sink`, one contestant at a time.
pub fn render_standings(report: &StandingsReport, sink: ReportSink) -> Result<()> {
    const DOCUMENT_END: &str = "</body></html>\n";
    let (contest, max_scores) = (report.standings.contest, report.compute_max_scores());
    let standings_rows = &report.standings.rows;
    let body = html! {
        table.standings {
            tr {
                th.figure { "Rank" } th { "Contestant" }
                @for problem in contest.list_problems() {
                    th.figure title=[problem.title.as_ref().map(text::escape_nonprintable)] {
                        (text::escape_nonprintable(&problem.name))
                    }
                }
                th.figure { "Total" }
            }
            @for (index, row) in standings_rows.iter().enumerate() {
                tr {
                    td.figure { (format_rank(row)) }
                    td { a href={ "#c" (index) "-0" } { (row.contestant.name) } }
                    @for (problem_index, problem_score) in row.scores.iter().enumerate() {
                        @let max_score = max_scores[problem_index];
                        td.figure.mark.(get_color_verdict(problem_score, max_score)) {
                            a href={ "#c" (index) "-" (problem_index) } {
                                (format_score_cell(problem_score, max_score))
                            }
                        }
                    }
                    td.figure { b { (format_total(row)) } }
                }
            }
        }
        @if !contest.skipped_files.is_empty() {
            h2 { "Skipped files" }
            @for skipped_file in &contest.skipped_files { p { (skipped_file.to_string()) } }
        }
        h2 { "Each contestant's tests" }
    };
    sink(
        render_page(
            &text::escape_nonprintable(&contest.title),
            &report.format_subtitle(),
            body,
        )
        .trim_end_matches(DOCUMENT_END),
    )?;
    for (index, row) in standings_rows.iter().enumerate() {
        sink(&render_contestant(report, index, row, &max_scores)?.into_string())?;
    }
    sink(DOCUMENT_END)
}

/// Returns the verdict whose CSS class gives `problem_score` its colour.
fn get_color_verdict(problem_score: &ProblemScore, max_score: f64) -> Verdict {
    match problem_score.outcome {
        SubmissionOutcome::Absent => Verdict::Skip,
        SubmissionOutcome::Unjudged => Verdict::Je,
        _ if problem_score.score >= max_score => Verdict::Ac,
        _ if problem_score.score > 0.0 => Verdict::Pc,
        _ => Verdict::Wa,
    }
}

/// Renders the collapsible results of the contestant in `row`, which is row `index` of the
/// standings.
fn render_contestant(
    report: &StandingsReport,
    index: usize,
    row: &StandingsRow,
    max_scores: &[f64],
) -> Result<Html> {
    let problems = &report.standings.contest.problems;
    Ok(html! {
        details {
            summary {
                b { (row.contestant.name) }
                " " span { "rank " (format_rank(row)) " · " (format_total(row)) }
            }
            @for (problem_index, problem_score) in row.scores.iter().enumerate() {
                // The anchor is inside `details`, so that a link to it expands the element.
                h3 id={ "c" (index) "-" (problem_index) } {
                    @let max_score = max_scores[problem_index];
                    @let color_verdict = get_color_verdict(problem_score, max_score);
                    b.badge.(problem_score.get_verdict().unwrap_or(color_verdict)) {
                        (format_outcome(problem_score))
                    }
                    " " (text::escape_nonprintable(&problems[problem_index].problem.name)) " "
                    @if problem_score.get_points().is_some() {
                        small { (style::format_score(problem_score.score, max_score)) }
                    }
                }
                @match report.load_record(row, problem_index)? {
                    Some(record) => (render_submission(&record)),
                    None => p { (text::escape_nonprintable(&problem_score.reason)) },
                }
            }
        }
    })
}

/// Renders the language, compiler, sandbox and worker of `record`, then its compile error or its
/// test results.
fn render_submission(record: &SubmissionRecord) -> Html {
    let provenance = &record.provenance;
    let mut properties = vec![
        record.language.clone(),
        provenance.compiler.clone(),
        format!("sandbox: {}", provenance.isolation),
    ];
    properties.extend(
        provenance
            .worker
            .iter()
            .map(|worker| format!("worker {worker}")),
    );
    properties.retain(|property| !property.is_empty());
    html! {
        p.facts { (text::escape_nonprintable(properties.join(" · "))) }
        @match &record.compile_error {
            Some(compiler_output) => pre { (text::escape_lines(compiler_output)) },
            None => table.tests { @for test in &record.tests { (render_test_row(test)) } },
        }
    }
}

fn render_test_row(test: &TestRecord) -> Html {
    let was_run = test.verdict != Verdict::Skip;
    let usage = test.get_usage().unwrap_or_default();
    html! {
        tr {
            td { (render_badge(test.verdict)) }
            td { (text::escape_nonprintable(&test.name)) }
            td { @if was_run { (style::format_time(usage.cpu_time)) } }
            td { @if was_run { (style::format_memory(usage.memory_bytes)) } }
            td {
                (text::escape_nonprintable(&test.message))
                @if test.close { " (close to the limit)" }
            }
        }
    }
}
