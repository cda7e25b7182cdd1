//! The JSON standings: one document that includes every test result.

use anyhow::Result;
use serde::Serialize;

use super::model::StandingsReport;
use crate::contest::{
    Contest, SkippedFile, StandingsRow, SubmissionOutcome, SubmissionRecord, TestRecord,
};
use crate::judge::Verdict;
use crate::report::json::{SCHEMA_VERSION, to_json_line, to_milliseconds};
use crate::report::model::ReportSink;
use crate::sandbox::Isolation;

/// The root object.
#[derive(Serialize)]
struct JsonStandings<'a> {
    #[serde(rename = "schema")]
    schema_version: u32,
    contest: &'a str,
    problems: Vec<JsonContestProblem<'a>>,
    #[serde(rename = "moved")]
    score_changes: Vec<JsonScoreChange<'a>>,
    #[serde(rename = "skipped")]
    skipped_files: &'a [SkippedFile],
    /// A placeholder for the rows, which are streamed into its brackets. It must be the last field.
    standings: [(); 0],
}

#[derive(Serialize)]
struct JsonContestProblem<'a> {
    name: &'a str,
    max_score: f64,
    time_limit_ms: f64,
    memory_limit_kib: u64,
}

/// A score that differs from that of the previous report.
#[derive(Serialize)]
struct JsonScoreChange<'a> {
    contestant: &'a str,
    problem: &'a str,
    #[serde(rename = "before")]
    previous_score: f64,
    #[serde(rename = "after")]
    current_score: f64,
}

/// One contestant's row. `rank` and `total` are null while any submission is unjudged.
#[derive(Serialize)]
struct JsonStandingsRow<'a> {
    rank: Option<usize>,
    contestant: &'a str,
    total: Option<f64>,
    submissions: Vec<JsonContestSubmission<'a>>,
}

/// One contestant's result on one problem. The fields from `language` on are null or empty unless
/// the submission was judged.
#[derive(Serialize)]
struct JsonContestSubmission<'a> {
    problem: &'a str,
    status: &'static str,
    path: Option<String>,
    verdict: Option<Verdict>,
    score: Option<f64>,
    message: &'a str,
    language: Option<&'a str>,
    compiler: Option<&'a str>,
    isolation: Option<Isolation>,
    worker: Option<&'a str>,
    tests: Vec<JsonContestTest<'a>>,
}

#[derive(Serialize)]
struct JsonContestTest<'a> {
    name: &'a str,
    verdict: Verdict,
    score: f64,
    cpu_ms: f64,
    wall_ms: f64,
    memory_kib: u64,
    message: &'a str,
    #[serde(rename = "close")]
    is_near_limit: bool,
}

/// Streams the document to `sink`, one contestant at a time.
pub fn render_json(report: &StandingsReport, sink: ReportSink) -> Result<()> {
    const DOCUMENT_END: &str = "]}\n";
    let contest = report.standings.contest;
    let problems = contest
        .list_problems()
        .into_iter()
        .zip(report.compute_max_scores());
    let problems = problems.map(|(problem, max_score)| JsonContestProblem {
        name: &problem.name,
        max_score,
        time_limit_ms: to_milliseconds(problem.rules.limits.time.0),
        memory_limit_kib: problem.rules.limits.memory.0 >> 10,
    });
    let score_changes = report.score_changes.iter().map(|change| JsonScoreChange {
        contestant: change.contestant,
        problem: change.problem,
        previous_score: change.previous_score,
        current_score: change.current_score,
    });
    let document = JsonStandings {
        schema_version: SCHEMA_VERSION,
        contest: &contest.title,
        problems: problems.collect(),
        score_changes: score_changes.collect(),
        skipped_files: &contest.skipped_files,
        standings: [],
    };
    sink(to_json_line(&document)?.trim_end_matches(DOCUMENT_END))?;
    for (index, row) in report.standings.rows.iter().enumerate() {
        let records =
            (0..contest.problems.len()).map(|problem_index| report.load_record(row, problem_index));
        let records: Vec<_> = records.collect::<Result<_>>()?;
        let submissions = report.iter_problem_names().zip(&records).enumerate();
        let submissions = submissions.map(|(problem_index, (problem, record))| {
            convert_submission(contest, row, problem_index, problem, record.as_ref())
        });
        let json_row = JsonStandingsRow {
            rank: row.rank,
            contestant: &row.contestant.name,
            total: row.total,
            submissions: submissions.collect(),
        };
        sink(&format!(
            "{}{}",
            if index > 0 { "," } else { "" },
            to_json_line(&json_row)?
        ))?;
    }
    sink(DOCUMENT_END)
}

/// Converts the submission of `row` to problem `problem_index`. `record` is its stored result, if
/// it was judged.
fn convert_submission<'a>(
    contest: &Contest,
    row: &'a StandingsRow,
    problem_index: usize,
    problem: &'a str,
    record: Option<&'a SubmissionRecord>,
) -> JsonContestSubmission<'a> {
    let (problem_score, provenance) = (
        &row.scores[problem_index],
        record.map(|record| &record.provenance),
    );
    JsonContestSubmission {
        problem,
        status: match problem_score.outcome {
            SubmissionOutcome::Judged(_) => "judged",
            SubmissionOutcome::Absent => "absent",
            SubmissionOutcome::Misnamed => "misnamed",
            SubmissionOutcome::Refused => "refused",
            SubmissionOutcome::Unjudged => "unjudged",
        },
        path: (row.contestant.source_statuses[problem_index].get_source_spec())
            .map(|source_spec| contest.get_display_path(source_spec)),
        verdict: problem_score.get_verdict(),
        score: problem_score.get_points(),
        message: record
            .and_then(|record| record.compile_error.as_ref())
            .unwrap_or(&problem_score.reason),
        language: record.map(|record| &*record.language),
        compiler: provenance.map(|provenance| &*provenance.compiler),
        isolation: provenance.map(|provenance| provenance.isolation),
        worker: provenance.and_then(|provenance| provenance.worker.as_deref()),
        tests: record
            .iter()
            .flat_map(|record| &record.tests)
            .map(convert_test)
            .collect(),
    }
}

fn convert_test(record: &TestRecord) -> JsonContestTest<'_> {
    let usage = record.get_usage().unwrap_or_default();
    JsonContestTest {
        name: &record.name,
        verdict: record.verdict,
        score: record.score,
        cpu_ms: to_milliseconds(usage.cpu_time),
        wall_ms: to_milliseconds(usage.wall_time),
        memory_kib: record.memory_kib,
        message: &record.message,
        is_near_limit: record.close,
    }
}
