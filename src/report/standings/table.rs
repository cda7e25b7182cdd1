//! The standings and the grading summary for a terminal.

use super::model::{StandingsReport, format_outcome, format_rank, format_score_cell, format_total};
use crate::base::text;
use crate::base::units::format_decimal;
use crate::contest::{ProblemScore, SubmissionOutcome};
use crate::judge::Verdict;
use crate::report::style::{self, BOLD, DIM, GREEN, PLAIN, RED, YELLOW, apply_style};
use crate::report::table_layout::{TableCell, TextTable};

/// Renders the ranking, then the reason for each zero score (for each lost point, if verbose).
pub fn render_table(report: &StandingsReport) -> String {
    let (mut table, max_scores) = (
        TextTable::with_headings(report.build_headings()),
        report.compute_max_scores(),
    );
    for row in &report.standings.rows {
        let score_cells = row
            .scores
            .iter()
            .zip(&max_scores)
            .map(|(problem_score, &max_score)| {
                let style = match problem_score.outcome {
                    SubmissionOutcome::Absent => DIM,
                    SubmissionOutcome::Unjudged => style::get_verdict_style(Verdict::Je),
                    _ if problem_score.score >= max_score => GREEN,
                    _ if problem_score.score > 0.0 => YELLOW,
                    _ => RED,
                };
                TableCell::new(style, format_score_cell(problem_score, max_score))
            });
        let leading_cells = [
            TableCell::new(DIM, format_rank(row)),
            TableCell::new(PLAIN, &row.contestant.name),
        ];
        table.add_row(
            leading_cells
                .into_iter()
                .chain(score_cells)
                .chain([TableCell::new(BOLD, format_total(row))]),
        );
    }
    let title = apply_style(
        BOLD,
        text::escape_nonprintable(&report.standings.contest.title),
    );
    let needs_reason = |problem_score: &ProblemScore| match problem_score.outcome {
        SubmissionOutcome::Absent | SubmissionOutcome::Judged(Verdict::Ac) => false,
        _ => problem_score.score <= 0.0 || report.verbose,
    };
    let reasons = render_reasons(report, needs_reason).map(|reasons| format!("\n{reasons}"));
    format!(
        "{title} · {}\n\n{}{}",
        report.format_subtitle(),
        table.render(report.width),
        reasons.unwrap_or_default()
    )
}

/// Renders the reason for each submission that was never run, to accompany a format that has no
/// column for reasons. Returns `None` if there are no such submissions.
pub fn render_not_run_reasons(report: &StandingsReport) -> Option<String> {
    render_reasons(report, |problem_score| {
        matches!(
            problem_score.outcome,
            SubmissionOutcome::Misnamed | SubmissionOutcome::Refused | SubmissionOutcome::Unjudged
        )
    })
}

/// Renders a table of the scores that `needs_reason` selects, or `None` if it selects none.
fn render_reasons(
    report: &StandingsReport,
    needs_reason: impl Fn(&ProblemScore) -> bool,
) -> Option<String> {
    let mut explained_scores = report
        .standings
        .iter_scores()
        .filter(|(.., problem_score)| needs_reason(problem_score))
        .peekable();
    explained_scores.peek()?;
    let mut table = TextTable::with_headings(["Contestant", "Problem", "Result", "Reason"]);
    for (contestant, problem, problem_score) in explained_scores {
        table.add_row([
            TableCell::new(PLAIN, contestant),
            TableCell::new(PLAIN, problem),
            TableCell::new(
                problem_score
                    .get_verdict()
                    .map_or(RED.bold(), style::get_verdict_style),
                format_outcome(problem_score),
            ),
            TableCell::new(PLAIN, &problem_score.reason),
        ]);
    }
    Some(table.render(report.width))
}

/// Renders the numbers of judged and reused submissions, and the scores that changed.
pub fn render_summary(report: &StandingsReport) -> String {
    let (judged_count, reused_count) = (
        text::format_count(report.grading_counts.judged_count, "submission"),
        report.grading_counts.reused_count,
    );
    let changes_heading = match report.score_changes.len() {
        0 if report.store.get_reported_scores().is_empty() => String::new(),
        0 => "No score moved.".into(),
        change_count => format!("{} moved:", text::format_count(change_count, "score")),
    };
    let mut table = TextTable::default();
    for score_change in report.score_changes {
        let change = format!(
            "{} → {}",
            format_decimal(score_change.previous_score, 2),
            format_decimal(score_change.current_score, 2)
        );
        let style = if score_change.current_score > score_change.previous_score {
            GREEN
        } else {
            RED
        };
        table.add_row([
            TableCell::new(PLAIN, score_change.contestant),
            TableCell::new(PLAIN, score_change.problem),
            TableCell::new(style, change),
        ]);
    }
    let summary = format!(
        "Judged {judged_count}; {reused_count} unchanged. {changes_heading}\n{}",
        table.render(report.width)
    );
    summary.trim_end().into()
}
