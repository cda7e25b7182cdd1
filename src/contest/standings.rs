//! [`Standings`]: totals, ranks, and the score changes since the previous report.

use std::cmp::Ordering;

use super::model::Contest;
use super::roster::Contestant;
use super::store::ScoreTable;
use crate::base::{files, text};
use crate::judge::{SubmissionResult, Verdict};
use crate::package::contest::ContestProblem;

/// One contestant's result on one problem.
#[derive(Clone)]
pub struct ProblemScore {
    /// Whether the submission was judged, and if not, why.
    pub outcome: SubmissionOutcome,
    /// The unrounded points; 0 unless the submission was judged.
    pub score: f64,
    /// A one-line description of the first failure; empty if there was none.
    pub reason: String,
}

/// What happened to one contestant's submission to one problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubmissionOutcome {
    /// The submission was judged with this verdict, and its results are in the store.
    Judged(Verdict),
    /// Nothing was submitted. Scores zero.
    Absent,
    /// The submission breaks the naming or packaging rules. Scores zero.
    Misnamed,
    /// The submission is not a program that the problem accepts. Scores zero.
    Refused,
    /// The grader failed, so the submission has no score.
    Unjudged,
}

/// One contestant's row in the standings.
pub struct StandingsRow<'a> {
    /// The contestant.
    pub contestant: &'a Contestant,
    /// The scores, by problem index.
    pub scores: Vec<ProblemScore>,
    /// The rank, starting at 1 and shared by equal totals; `None` if there is no `total`.
    pub rank: Option<usize>,
    /// The rounded sum of the scores; `None` if any submission is unjudged.
    pub total: Option<f64>,
}

/// The ranked results of a contest.
pub struct Standings<'a> {
    /// The contest that was graded.
    pub contest: &'a Contest,
    /// The rows by descending total, and then by name. Rows without a total come last.
    pub rows: Vec<StandingsRow<'a>>,
}

/// A score that differs from the one in the previous report.
pub struct ScoreChange<'a> {
    /// The contestant's name.
    pub contestant: &'a str,
    /// The problem's name.
    pub problem: &'a str,
    /// The points in the previous report.
    pub previous_score: f64,
    /// The points now.
    pub current_score: f64,
}

impl ProblemScore {
    /// Creates a score of zero points.
    pub(super) fn create_zero(outcome: SubmissionOutcome, reason: impl Into<String>) -> Self {
        Self {
            outcome,
            score: 0.0,
            reason: reason.into(),
        }
    }

    /// Summarizes `result`. A judge error on any test makes the whole submission unjudged.
    pub(super) fn from_result(result: &SubmissionResult) -> Self {
        let judge_error = result.tests.iter().find(|test| test.verdict == Verdict::Je);
        let failure = judge_error.or(result.find_first_failure());
        let reason = failure.map(|test| format!("{}: {}", test.name, test.message));
        let summarize_compile_error = || {
            let mut lines = result.message.lines();
            let error_line = lines.find(|line| {
                line.to_lowercase().contains("error")
                    || line.contains("undefined reference")
                    || line.starts_with("the compiler")
            });
            error_line
                .or(result.message.lines().next())
                .unwrap_or_default()
                .trim()
                .into()
        };
        let reason = reason.unwrap_or_else(summarize_compile_error);
        match judge_error {
            Some(_) => Self::create_zero(SubmissionOutcome::Unjudged, reason),
            None => Self {
                outcome: SubmissionOutcome::Judged(result.verdict),
                score: result.score,
                reason,
            },
        }
    }

    /// Returns the rounded points, or `None` if the submission is unjudged.
    pub fn get_points(&self) -> Option<f64> {
        (self.outcome != SubmissionOutcome::Unjudged).then_some(round_points(self.score))
    }

    /// Returns the verdict to display: `CE` if refused, `JE` if unjudged, `None` if there is no
    /// source.
    pub fn get_verdict(&self) -> Option<Verdict> {
        match self.outcome {
            SubmissionOutcome::Judged(verdict) => Some(verdict),
            SubmissionOutcome::Refused => Some(Verdict::Ce),
            SubmissionOutcome::Unjudged => Some(Verdict::Je),
            SubmissionOutcome::Absent | SubmissionOutcome::Misnamed => None,
        }
    }
}

/// Rounds `points` to 4 decimal places, so that three thirds of 100 tie with 100. Adding 0.0
/// converts -0.0 to 0.0.
fn round_points(points: f64) -> f64 {
    (points * 1e4).round() / 1e4 + 0.0
}

impl<'a> Standings<'a> {
    /// Computes totals and ranks. `scores` is indexed by contestant and then by problem. In each
    /// `reason`, the source's path is replaced with its display path.
    pub(super) fn new(contest: &'a Contest, scores: Vec<Vec<ProblemScore>>) -> Self {
        let rows = contest
            .contestants
            .iter()
            .zip(scores)
            .map(|(contestant, mut scores)| {
                for (score, status) in scores.iter_mut().zip(&contestant.source_statuses) {
                    if let Some(source_spec) = status.get_source_spec() {
                        let path = text::escape_nonprintable(&*source_spec.path.to_string_lossy());
                        let display_path =
                            text::escape_nonprintable(contest.get_display_path(source_spec));
                        score.reason = score.reason.replace(&path, &display_path);
                    }
                }
                let total = scores
                    .iter()
                    .map(|score| score.get_points().and(Some(score.score)));
                let total = total.sum::<Option<f64>>().map(round_points);
                StandingsRow {
                    contestant,
                    scores,
                    rank: None,
                    total,
                }
            });
        let mut rows: Vec<_> = rows.collect();
        // The sort is stable, so ties stay in order of name.
        rows.sort_by(|a, b| b.total.partial_cmp(&a.total).unwrap_or(Ordering::Equal));
        let mut rank = 1;
        for tied_rows in rows.chunk_by_mut(|a, b| a.total == b.total) {
            for row in &mut *tied_rows {
                row.rank = row.total.and(Some(rank));
            }
            rank += tied_rows.len();
        }
        Self { contest, rows }
    }

    /// Iterates over `(contestant name, problem name, score)`, in row order.
    pub fn iter_scores(&self) -> impl Iterator<Item = (&'a str, &'a str, &ProblemScore)> {
        self.rows.iter().flat_map(|row| {
            let scores = self.contest.problems.iter().zip(&row.scores);
            scores.map(|(contest_problem, score)| {
                (&*row.contestant.name, &*contest_problem.problem.name, score)
            })
        })
    }

    /// Returns the scores that differ from `previous_scores`, except new and unjudged ones.
    pub fn list_score_changes(&self, previous_scores: &ScoreTable) -> Vec<ScoreChange<'a>> {
        let scores = self
            .iter_scores()
            .zip(self.iter_previous_scores(previous_scores));
        let changes = scores.filter_map(|((contestant, problem, score), previous_score)| {
            let (previous_score, current_score) = (previous_score?, score.get_points()?);
            (previous_score != current_score).then_some(ScoreChange {
                contestant,
                problem,
                previous_score,
                current_score,
            })
        });
        changes.collect()
    }

    /// Returns the score table to store. An unjudged submission keeps its value from
    /// `previous_scores`, so that a later run can compare with it.
    pub fn merge_scores(&self, previous_scores: &ScoreTable) -> ScoreTable {
        let mut score_table = ScoreTable::new();
        let scores = self
            .iter_scores()
            .zip(self.iter_previous_scores(previous_scores));
        for ((contestant, problem, score), previous_score) in scores {
            let contestant_scores = score_table.entry(contestant.into()).or_default();
            contestant_scores.extend(
                score
                    .get_points()
                    .or(previous_score)
                    .map(|points| (problem.into(), points)),
            );
        }
        score_table
    }

    /// Iterates over the value in `previous_scores` for each item of [`Self::iter_scores`].
    fn iter_previous_scores(
        &self,
        previous_scores: &ScoreTable,
    ) -> impl Iterator<Item = Option<f64>> {
        self.rows
            .iter()
            .flat_map(move |StandingsRow { contestant, .. }| {
                let row = previous_scores.get(&contestant.escaped_name);
                let row = row.or_else(|| previous_scores.get(&contestant.name));
                let contest_problems = self.contest.problems.iter();
                contest_problems.map(move |ContestProblem { problem, .. }| {
                    // Older results have a directory's name without GBK decoding.
                    let find_by_undecoded_name = || {
                        row?.get(&files::get_file_name(&problem.root))
                            .filter(|_| problem.root.to_str().is_none())
                    };
                    row?.get(&problem.name)
                        .or_else(find_by_undecoded_name)
                        .copied()
                })
            })
    }
}
