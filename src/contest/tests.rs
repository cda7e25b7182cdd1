//! Tests of the naming rules, ranking, result reuse and the result store.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Error, anyhow};

use super::model::Contest;
use super::record::TestRecord;
use super::source_lookup::{ContestLayout, SubmittedFiles};
use super::standings::{ProblemScore, Standings, SubmissionOutcome};
use super::store::{ResultStore, ScoreTable};
use super::submission::classify_error;
use crate::base::diagnostic::{FaultKind, diagnostic};
use crate::judge::Verdict;
use crate::package::contest::{ContestProblem, ProblemSet, SourceNesting};
use crate::problem::{Group, Problem, Test};
use crate::program::LanguageRegistry;

/// Creates a contest problem that has no tests.
fn create_problem(name: &str, nesting: SourceNesting) -> ContestProblem {
    ContestProblem {
        problem: Problem {
            name: name.into(),
            ..Problem::default()
        },
        test_indices: Vec::new(),
        nesting,
        ignores_file_name_case: false,
    }
}

fn create_language_registry() -> LanguageRegistry {
    LanguageRegistry::new(Default::default(), Path::new("")).unwrap()
}

/// Creates a contest with the problems `p` and `q`, in which nobody has submitted anything.
fn create_contest(contestant_names: &[&str]) -> Contest {
    let directory = tempfile::tempdir().unwrap();
    for name in contestant_names {
        fs::create_dir_all(directory.path().join("source").join(name)).unwrap();
    }
    let problem_set = ProblemSet {
        title: None,
        problems: ["p", "q"]
            .map(|name| create_problem(name, SourceNesting::Nested))
            .into(),
        warnings: Vec::new(),
    };
    Contest::open(
        directory.path(),
        ContestLayout::Noip,
        problem_set,
        &create_language_registry(),
    )
    .unwrap()
}

/// Ranks `contest` by `points`, in which `None` is an unjudged submission.
fn create_standings<'a>(contest: &'a Contest, points: &[[Option<f64>; 2]]) -> Standings<'a> {
    let create_score = |points: Option<f64>| ProblemScore {
        outcome: points.map_or(SubmissionOutcome::Unjudged, |_| {
            SubmissionOutcome::Judged(Verdict::Pc)
        }),
        score: points.unwrap_or_default(),
        reason: String::new(),
    };
    Standings::new(
        contest,
        points
            .iter()
            .map(|row| row.map(create_score).into())
            .collect(),
    )
}

fn parse_scores(json: &str) -> ScoreTable {
    serde_json::from_str(json).unwrap()
}

#[test]
fn only_a_submission_fault_scores_zero() {
    use SubmissionOutcome::{Refused, Unjudged};
    let create_error = |fault| Error::from(diagnostic!("failed").with_fault(fault));
    for (error, expected) in [
        (create_error(FaultKind::Submission), Refused),
        (create_error(FaultKind::Problem), Unjudged),
        (create_error(FaultKind::Host), Unjudged),
        (create_error(FaultKind::Transient), Unjudged),
        (anyhow!("unmarked"), Unjudged),
        (io::Error::other("unreadable").into(), Unjudged),
    ] {
        assert_eq!(classify_error(&error.context("cannot load")), expected);
    }
}

#[test]
fn equal_totals_share_a_rank_and_unjudged_rows_have_none() {
    let contest = create_contest(&["ann", "bob", "cy", "dee"]);
    let standings = create_standings(
        &contest,
        &[
            [Some(100.0), None],
            [Some(0.0), Some(0.0)],
            [Some(33.333_333), Some(66.666_666)],
            [Some(100.0), Some(0.0)],
        ],
    );
    let rows = standings.rows.iter();
    assert_eq!(
        Vec::from_iter(rows.map(|row| (&*row.contestant.name, row.rank, row.total))),
        [
            ("cy", Some(1), Some(100.0)),
            ("dee", Some(1), Some(100.0)),
            ("bob", Some(3), Some(0.0)),
            ("ann", None, None)
        ]
    );
}

#[test]
fn unjudged_submission_keeps_its_previous_score_and_is_not_a_change() {
    let contest = create_contest(&["ann", "bob"]);
    let standings = create_standings(&contest, &[[Some(70.0), None], [Some(10.0), Some(20.0)]]);
    let previous_scores = parse_scores(r#"{"ann": {"p": 50, "q": 40}, "bob": {"p": 10}}"#);
    let changes = standings.list_score_changes(&previous_scores).into_iter();
    let changes = changes.map(|change| {
        (
            change.contestant,
            change.problem,
            change.previous_score,
            change.current_score,
        )
    });
    assert_eq!(Vec::from_iter(changes), [("ann", "p", 50.0, 70.0)]);
    assert_eq!(
        standings.merge_scores(&previous_scores),
        parse_scores(r#"{"ann": {"p": 70, "q": 40}, "bob": {"p": 10, "q": 20}}"#)
    );
}

#[test]
fn misnamed_file_is_described_with_its_expected_path() {
    let languages = create_language_registry();
    let problems = ["add", "mul"].map(|name| create_problem(name, SourceNesting::Nested));
    for (file, expected_cause, expected_extension) in [
        ("add/Add.c", Some("has the wrong letter case"), "c"),
        (
            "add/add.py.txt",
            Some("has an extra extension, which Windows hides"),
            "py",
        ),
        ("add.c", Some("is in the wrong directory"), "c"),
        ("add/main.c", Some("is misnamed"), "c"),
        ("add/add.exe", Some("is not a source"), "cpp"),
        ("t1/t1.c", Some("is named for no problem"), "c"),
        ("add/add.in", None, ""),
        ("mul/mul.c", None, ""),
    ] {
        let submitted_files = SubmittedFiles {
            files: vec![file.into()],
            languages: &languages,
        };
        assert!(
            submitted_files
                .find_candidates(&problems[0], ContestLayout::Noip)
                .is_empty(),
            "{file}"
        );
        assert_eq!(
            submitted_files.describe_naming_error(&problems[0], &problems),
            expected_cause
                .map(|cause| format!("{file} {cause}; expected add/add.{expected_extension}"))
        );
    }
}

#[test]
fn candidates_follow_nesting_and_prefer_enabled_languages() {
    let languages = create_language_registry();
    let submitted_files = SubmittedFiles {
        files: ["add.c", "add.pas", "add/add.pas"]
            .map(PathBuf::from)
            .into(),
        languages: &languages,
    };
    for (nesting, expected) in [
        (SourceNesting::Flat, "add.c"),
        (SourceNesting::Either, "add.c"),
        (SourceNesting::Nested, "add/add.pas"),
    ] {
        let mut contest_problem = create_problem("add", nesting);
        contest_problem
            .problem
            .rules
            .compiler_rules
            .disabled_languages = ["pascal".into()].into();
        assert_eq!(
            submitted_files.find_candidates(&contest_problem, ContestLayout::Noip),
            [Path::new(expected)]
        );
    }
}

#[test]
fn stored_result_is_reused_by_key_with_the_current_points() {
    let mut contest_problem = create_problem("add", SourceNesting::Flat);
    contest_problem.problem.groups = vec![Group::default()];
    contest_problem.problem.tests = vec![
        Test {
            points: 25.0,
            ..Test::default()
        };
        5
    ];
    contest_problem.test_indices = vec![1, 2, 3, 4];
    let records = [
        ("a", Verdict::Ac, 10.0),
        ("b", Verdict::Skip, 0.0),
        ("c", Verdict::Wa, 0.0),
        ("removed", Verdict::Ac, 10.0),
    ];
    let records = records.map(|(key, verdict, score)| TestRecord {
        name: key.into(),
        key: key.into(),
        verdict,
        score,
        cpu_us: 0,
        wall_us: 0,
        memory_kib: 0,
        message: String::new(),
        close: false,
    });
    // `added` has no record and `b` was skipped, so only positions 0 and 3 are reused.
    let keys = ["c", "added", "b", "a"].map(String::from);
    let results = TestRecord::to_cached_results(&records, &contest_problem, &keys).into_iter();
    assert_eq!(
        Vec::from_iter(results.map(|(position, result)| (position, result.verdict, result.score))),
        [(0, Verdict::Wa, 0.0), (3, Verdict::Ac, 25.0)]
    );
}

#[test]
fn interrupted_rejudge_resumes_in_the_same_round() {
    let directory = tempfile::tempdir().unwrap();
    let begin_rejudge = || {
        let mut store = ResultStore::open(directory.path(), || ()).unwrap();
        store.begin_rejudge().unwrap();
        store
    };
    assert_eq!(begin_rejudge().get_round(), 1);
    assert_eq!(begin_rejudge().get_round(), 1);
    begin_rejudge()
        .save_reported_scores(ScoreTable::new())
        .unwrap();
    assert_eq!(begin_rejudge().get_round(), 2);
}

#[test]
fn store_ignores_a_corrupt_file_and_rejects_another_format() {
    let directory = tempfile::tempdir().unwrap();
    for (contents, expected_round) in [
        (
            r#"{"format": 1, "round": 7, "is_rejudging": false, "scores": {}}"#,
            Some(7),
        ),
        (r#"{"format": 1, "round": 7, "is_rej"#, Some(0)),
        (r#"{"format": 2}"#, None),
    ] {
        fs::write(directory.path().join("contest.json"), contents).unwrap();
        let store = ResultStore::open(directory.path(), || ()).ok();
        assert_eq!(
            store.map(|store| store.get_round()),
            expected_round,
            "{contents}"
        );
    }
}
