//! Snapshots of the reports of `contest`.

use std::path::Path;

use serde_json::json;

use super::fixtures::*;
use super::snapshot::*;
use crate::base::text;
use crate::contest::SubmissionOutcome::{Absent, Judged, Misnamed, Unjudged};
use crate::contest::*;
use crate::judge::TestResult;
use crate::judge::Verdict::{Ac, Ce, Pc};
use crate::package::contest::{ContestProblem, SourceNesting};
use crate::problem::SourceSpec;
use crate::program::LanguageRegistry;
use crate::report::ReportFormat::{Csv, Html, Json, Markdown, Table};
use crate::report::standings::{self, StandingsReport};
use crate::sandbox::Isolation;

const MISNAMED_REASON: &str = "found Max.cpp, expected max.cpp";

/// Returns a contest with the problems `sum` and `max`, four contestants and a skipped file.
fn create_contest() -> Contest {
    let create_found_status = |path: &str| {
        SourceStatus::Found(SourceSpec {
            path: path.into(),
            ..SourceSpec::default()
        })
    };
    let contestants = [
        (
            "007",
            [
                create_found_status("007/sum.cpp"),
                create_found_status("007/max.cpp"),
            ],
        ),
        (
            HOSTILE_NAME,
            [
                create_found_status("x/sum.cpp"),
                SourceStatus::Misnamed(MISNAMED_REASON.into()),
            ],
        ),
        (
            "小明",
            [create_found_status("小明/sum.cpp"), SourceStatus::Absent],
        ),
        (
            "zoe",
            [
                SourceStatus::Absent,
                SourceStatus::Unreadable("permission denied".into()),
            ],
        ),
    ];
    let problems = ["sum", "max"].map(|name| {
        let mut problem = create_problem();
        problem.name = name.into();
        ContestProblem {
            problem,
            test_indices: vec![0, 1],
            nesting: SourceNesting::Flat,
            ignores_file_name_case: false,
        }
    });
    let problem_set = ProblemSet {
        title: Some("Final <b>*round*</b>\x07".into()),
        problems: problems.into(),
        warnings: Vec::new(),
    };
    // A contest can only be opened from a directory. Its contestants are then overwritten.
    let directory = tempfile::tempdir().unwrap();
    for index in 0..contestants.len() {
        std::fs::create_dir_all(directory.path().join(format!("source/{index}"))).unwrap();
    }
    let languages = LanguageRegistry::new(Default::default(), Path::new("")).unwrap();
    let mut contest = Contest::open(
        directory.path(),
        ContestLayout::Noip,
        problem_set,
        &languages,
    )
    .unwrap();
    for (contestant, (name, statuses)) in contest.contestants.iter_mut().zip(contestants) {
        contestant.name = text::escape_nonprintable(name);
        contestant.source_statuses = statuses.into();
    }
    let skipped_path = Path::new("<u>\x07.zip");
    contest.skipped_files = vec![SkippedFile::new(skipped_path, "no source is taken from it")];
    contest
}

/// Returns the standings of [`create_contest`], which have a tie and a row without a total.
fn create_standings(contest: &Contest) -> Standings<'_> {
    let partial_reason = text::escape_nonprintable(format!("small/2: {HOSTILE_MESSAGE}"));
    let rows = [
        (
            Some(1),
            [
                (Judged(Ac), 20.0, ""),
                (Judged(Ce), 0.0, "error: expected `;`"),
            ],
        ),
        (
            Some(2),
            [
                (Judged(Pc), 15.0, &partial_reason),
                (Misnamed, 0.0, MISNAMED_REASON),
            ],
        ),
        (
            Some(2),
            [(Judged(Pc), 15.0, &partial_reason), (Absent, 0.0, "")],
        ),
        (
            None,
            [(Absent, 0.0, ""), (Unjudged, 0.0, "permission denied")],
        ),
    ];
    let rows = (contest.contestants.iter().zip(rows)).map(|(contestant, (rank, scores))| {
        let scores = scores.map(|(outcome, score, reason)| ProblemScore {
            outcome,
            score,
            reason: reason.into(),
        });
        StandingsRow {
            contestant,
            rank,
            total: rank.map(|_| scores.iter().map(|score| score.score).sum()),
            scores: scores.into(),
        }
    });
    Standings {
        contest,
        rows: rows.collect(),
    }
}

/// Saves a record in `store` for each judged submission in `standings`.
fn save_records(store: &ResultStore, standings: &Standings) {
    for (contestant, problem, score) in standings.iter_scores() {
        let Judged(verdict) = score.outcome else {
            continue;
        };
        let create_records = |last_test: TestResult| {
            let result = create_submission(
                "",
                vec![create_named_result("small/1", Ac, 1, ""), last_test],
            );
            TestRecord::from_submission_result(&result, vec![String::new(); 2]).collect()
        };
        let tests: Vec<_> = match verdict {
            Ce => Vec::new(),
            Ac => create_records(create_named_result("small/2", Ac, 2, "")),
            _ => create_records(create_named_result("small/2", verdict, 2, HOSTILE_MESSAGE)),
        };
        let record = json!({
            "contestant": contestant,
            "problem": problem,
            "program": "",
            "language": "C++17",
            "compiler": "g++ 15",
            "isolation": Isolation::Namespaces,
            "worker": (verdict == Ac).then_some("node-1"),
            "compile_error": (verdict == Ce).then(create_compiler_output),
            "tests": tests,
        });
        (store.save_record(&serde_json::from_value(record).unwrap())).unwrap();
    }
}

#[test]
fn standings_match_their_snapshots() {
    let (contest, directory) = (create_contest(), tempfile::tempdir().unwrap());
    let standings = create_standings(&contest);
    let store = ResultStore::open(directory.path(), || ()).unwrap();
    save_records(&store, &standings);
    let mut report = StandingsReport {
        standings: &standings,
        store: &store,
        score_changes: &[ScoreChange {
            contestant: "007",
            problem: "sum",
            previous_score: 12.5,
            current_score: 20.0,
        }],
        grading_counts: &GradingCounts {
            judged_count: 1,
            reused_count: 3,
        },
        isolation: Isolation::Namespaces,
        verbose: false,
        width: 100,
    };
    let render_report = |report: &StandingsReport, format| {
        let mut text = String::new();
        let mut sink = |chunk: &str| {
            text += chunk;
            Ok(())
        };
        report.render(format, &mut sink).unwrap();
        text
    };
    for format in [Table, Json, Markdown, Csv, Html] {
        assert_report_snapshot("standings", format, &render_report(&report, format));
    }
    let reasons = standings::render_not_run_reasons(&report).unwrap();
    assert_report_snapshot("standings_not_run", Table, &reasons);
    assert_report_snapshot(
        "standings_summary",
        Table,
        &standings::render_summary(&report),
    );
    report.verbose = true;
    assert_report_snapshot("standings_verbose", Table, &render_report(&report, Table));
}

#[test]
fn naming_check_matches_its_snapshots() {
    let contest = create_contest();
    for format in [Table, Json, Markdown, Csv] {
        let report = standings::render_naming_check(&contest, format, 100).unwrap();
        assert_report_snapshot("contest_check", format, &report);
    }
}
