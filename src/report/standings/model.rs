//! The data that standings are rendered from, and the cell formatters that all formats share.

use anyhow::Result;

use crate::base::text;
use crate::base::units::format_decimal;
use crate::contest::{
    GradingCounts, ProblemScore, ResultStore, ScoreChange, Standings, StandingsRow,
    SubmissionOutcome, SubmissionRecord,
};
use crate::judge;
use crate::report::style;
use crate::sandbox::Isolation;

/// The results of `grader contest`, with the options for displaying them.
pub struct StandingsReport<'a> {
    /// The ranked scores.
    pub standings: &'a Standings<'a>,
    /// The store from which per-test results are loaded on demand.
    pub store: &'a ResultStore,
    /// The scores that differ from those of the previous report.
    pub score_changes: &'a [ScoreChange<'a>],
    /// The numbers of submissions that were judged and that were reused from the store.
    pub grading_counts: &'a GradingCounts,
    /// The sandbox mechanism of this machine.
    pub isolation: Isolation,
    /// If true, the table gives the reason for every lost point, not only for scores of zero.
    pub verbose: bool,
    /// The available width, in terminal columns.
    pub width: usize,
}

impl StandingsReport<'_> {
    /// Loads the stored result of `row` on problem `problem_index`; `None` if it was not judged.
    pub fn load_record(
        &self,
        row: &StandingsRow,
        problem_index: usize,
    ) -> Result<Option<SubmissionRecord>> {
        let problem = &self.standings.contest.problems[problem_index].problem.name;
        match row.scores[problem_index].outcome {
            SubmissionOutcome::Judged(_) => self.store.load_record(&row.contestant.name, problem),
            _ => Ok(None),
        }
    }

    /// Returns the maximum score of each problem, in contest order.
    pub fn compute_max_scores(&self) -> Vec<f64> {
        let contest_problems = self.standings.contest.problems.iter();
        contest_problems
            .map(|contest_problem| {
                judge::compute_max_score(&contest_problem.problem, &contest_problem.test_indices)
            })
            .collect()
    }

    /// Formats the contestant count, the problem count and the sandbox mechanism as one line.
    pub fn format_subtitle(&self) -> String {
        let contest = self.standings.contest;
        format!(
            "{} · {} · sandbox: {}",
            text::format_count(contest.contestants.len(), "contestant"),
            text::format_count(contest.problems.len(), "problem"),
            self.isolation
        )
    }

    /// Returns the problem names in contest order.
    pub fn iter_problem_names(&self) -> impl Iterator<Item = &str> {
        let contest_problems = self.standings.contest.problems.iter();
        contest_problems.map(|contest_problem| contest_problem.problem.name.as_str())
    }

    /// Returns the column headings. A leading `>` right-aligns the column.
    pub fn build_headings(&self) -> Vec<String> {
        let problems = self.iter_problem_names().map(|name| format!(">{name}"));
        [">Rank".into(), "Contestant".into()]
            .into_iter()
            .chain(problems)
            .chain([">Total".into()])
            .collect()
    }
}

/// Formats the rank of `row`, or `?` if it is unknown.
pub fn format_rank(row: &StandingsRow) -> String {
    row.rank.map_or("?".into(), |rank| rank.to_string())
}

/// Formats the total score of `row`, or `?` if it is unknown.
pub fn format_total(row: &StandingsRow) -> String {
    row.total
        .map_or("?".into(), |total| format_decimal(total, 2))
}

/// Formats the score, or `–` if nothing was submitted, or `JE` if the submission is unjudged.
pub fn format_score_cell(problem_score: &ProblemScore, max_score: f64) -> String {
    match problem_score.outcome {
        SubmissionOutcome::Absent => "–".into(),
        SubmissionOutcome::Unjudged => "JE".into(),
        _ => style::format_points(problem_score.score, max_score),
    }
}

/// Formats the verdict, or `absent` or `misnamed` if there is none.
pub fn format_outcome(problem_score: &ProblemScore) -> String {
    match problem_score.get_verdict() {
        Some(verdict) => verdict.to_string(),
        None if problem_score.outcome == SubmissionOutcome::Absent => "absent".into(),
        None => "misnamed".into(),
    }
}
