//! [`ContestGrader`], which grades a contest incrementally: it runs only the tests that have no
//! valid stored result.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::{Context, Error, Result, ensure};
use tracing::debug;

use super::model::Contest;
use super::record::{RunProvenance, SubmissionRecord, TestRecord};
use super::source_lookup::SourceStatus;
use super::standings::{ProblemScore, Standings, SubmissionOutcome};
use super::store::ResultStore;
use super::submission::{
    ContestSubmission, PendingSubmission, classify_error, create_contest_options,
    create_contest_request, create_failure_score,
};
use super::test_hashes::TestHashes;
use crate::base::diagnostic::{FaultKind, diagnostic, get_fault_kind};
use crate::base::files;
use crate::base::parallel::{self, lock_mutex};
use crate::judge::{
    CachedResults, Judge, PreparedProblem, ProgressEvent, ProgressObserver, ResultCollector,
    SubmissionResult, Verdict,
};
use crate::package::contest::ContestProblem;
use crate::program::Source;
use crate::sandbox::Isolation;

/// The number of times that a submission is graded before its judge error is reported.
const MAX_ATTEMPT_COUNT: usize = 3;

/// The number of submissions that are queued for each worker thread. It bounds the memory of a
/// large contest, and lets submissions compile concurrently with a checker.
const QUEUED_SUBMISSIONS_PER_JOB: usize = 8;

/// Grades the submissions of a contest, and saves each result as soon as it is complete.
pub struct ContestGrader<'a> {
    /// The contest to grade.
    pub contest: &'a Contest,
    /// The judge that fingerprints submissions, and that runs them unless a cluster does.
    pub judge: &'a Judge,
    /// The prepared form of each of the contest's problems.
    prepared_problems: Vec<PreparedProblem>,
    store: &'a ResultStore,
    isolation: Isolation,
    /// The test hashes, by problem index.
    test_hashes: Vec<TestHashes>,
    /// The current scores, by contestant index and then by problem index.
    scores: Mutex<Vec<Vec<ProblemScore>>>,
}

/// The numbers of submissions that one command judged and reused.
#[derive(Default)]
pub struct GradingCounts {
    /// The number of submissions that had tests to run.
    pub judged_count: usize,
    /// The number of submissions that were scored entirely from stored results.
    pub reused_count: usize,
}

impl<'a> ContestGrader<'a> {
    /// Hashes the tests of every problem. `prepared_problems` is the result of
    /// [`Contest::prepare_problems`]. Each submission starts as unjudged.
    pub fn new(
        contest: &'a Contest,
        prepared_problems: Vec<PreparedProblem>,
        judge: &'a Judge,
        store: &'a ResultStore,
    ) -> Result<Self> {
        let test_hashes = contest.problems.iter().map(|contest_problem| {
            TestHashes::compute_all(contest_problem, &judge.compiler, judge.get_job_count())
        });
        let get_initial_score = |status: &SourceStatus| match status {
            SourceStatus::Found(_) => {
                ProblemScore::create_zero(SubmissionOutcome::Unjudged, "it has not been judged")
            }
            SourceStatus::Absent => {
                ProblemScore::create_zero(SubmissionOutcome::Absent, "nothing was handed in")
            }
            SourceStatus::Misnamed(reason) => {
                ProblemScore::create_zero(SubmissionOutcome::Misnamed, reason)
            }
            SourceStatus::Unreadable(cause) => {
                ProblemScore::create_zero(SubmissionOutcome::Unjudged, cause)
            }
        };
        let rows = contest.contestants.iter();
        let scores = rows.map(|row| row.source_statuses.iter().map(get_initial_score).collect());
        Ok(Self {
            isolation: judge.sandbox_factory.get_isolation()?,
            test_hashes: test_hashes.collect::<Result<_>>()?,
            scores: Mutex::new(scores.collect()),
            contest,
            judge,
            prepared_problems,
            store,
        })
    }

    /// Scores all submissions. One that stays unjudged is graded up to [`MAX_ATTEMPT_COUNT`] times
    /// in total.
    ///
    /// `grade_batch` runs the pending submissions. It must call [`Self::store_result`] or
    /// [`Self::record_failure`] for each one.
    pub fn grade_all(
        self,
        observer: ProgressObserver,
        mut grade_batch: impl FnMut(&Self, &[PendingSubmission<'a>]) -> Result<()>,
    ) -> Result<(Standings<'a>, GradingCounts)> {
        let mut counts = GradingCounts::default();
        for attempt in 0..MAX_ATTEMPT_COUNT {
            let submissions =
                self.list_submissions(|outcome| outcome == SubmissionOutcome::Unjudged);
            let plans = parallel::map_in_parallel(
                &submissions,
                self.judge.get_job_count(),
                || (),
                |(), &submission| self.reuse_record_or_mark_pending(submission),
            );
            let pending = plans.into_iter().filter_map(Result::transpose);
            let pending: Vec<_> = pending.collect::<Result<_>>()?;
            if attempt == 0 {
                counts.judged_count = pending.len();
                counts.reused_count = self
                    .list_submissions(|outcome| matches!(outcome, SubmissionOutcome::Judged(_)))
                    .len();
            }
            if pending.is_empty() {
                break;
            }
            observer(ProgressEvent::Planned(
                pending.iter().map(|pending| pending.run_count).sum(),
            ));
            grade_batch(&self, &pending)?;
        }
        let scores = std::mem::take(&mut *lock_mutex(&self.scores));
        Ok((Standings::new(self.contest, scores), counts))
    }

    /// Runs `pending` on this machine, and stores each result as it arrives. Fails if a checker
    /// does not build or a result cannot be stored.
    pub fn grade_locally(
        &self,
        pending: &[PendingSubmission],
        observer: ProgressObserver,
    ) -> Result<()> {
        let max_queued_count = QUEUED_SUBMISSIONS_PER_JOB * self.judge.get_job_count();
        let (mut client, mut queued) = (self.judge.create_client(), HashMap::new());
        let mut remaining = pending.iter();
        loop {
            while queued.len() < max_queued_count
                && let Some(pending) = remaining.next()
            {
                match self.load_source_and_cached_results(pending) {
                    Ok((source, cached_results)) => {
                        let problem = &self.prepared_problems[pending.submission.problem_index];
                        let request = create_contest_request(problem, source, cached_results);
                        queued.insert(client.submit_request(request)?, pending);
                    }
                    Err(error) => self.record_failure(pending, &error),
                }
            }
            let Some((id, result)) = client.receive_result(observer)? else {
                return Ok(());
            };
            if (result.as_ref())
                .is_err_and(|error| get_fault_kind(error) == Some(FaultKind::Problem))
            {
                return result.map(drop);
            }
            let pending = queued
                .remove(&id)
                .context("the scheduler returned an unknown request id")?;
            let provenance = RunProvenance {
                compiler: pending.compiler_version.clone(),
                isolation: self.isolation,
                worker: None,
            };
            self.store_result(pending, result, provenance)?;
        }
    }

    /// Returns the source of `pending`, and its stored test results that are still valid.
    pub fn load_source_and_cached_results(
        &self,
        pending: &PendingSubmission<'a>,
    ) -> Result<(Source, CachedResults)> {
        let stored_record = self.load_matching_record(pending.submission, &pending.program_hash)?;
        Ok((
            self.load_source(pending.submission)?,
            self.get_cached_results(pending, stored_record.as_ref())?,
        ))
    }

    /// Saves `result` and updates the score. An `Err` in `result` goes to [`Self::record_failure`];
    /// this function fails only if the record cannot be saved.
    pub fn store_result(
        &self,
        pending: &PendingSubmission,
        result: Result<SubmissionResult>,
        provenance: RunProvenance,
    ) -> Result<()> {
        match result {
            Ok(result) => {
                self.store
                    .save_record(&self.create_record(pending, &result, provenance)?)?;
                self.set_score(pending.submission, ProblemScore::from_result(&result));
            }
            Err(error) => self.record_failure(pending, &error),
        }
        Ok(())
    }

    /// Updates the score of a submission that could not be run because of `error`. Saves nothing.
    pub fn record_failure(&self, pending: &PendingSubmission, error: &Error) {
        // A failure to start is the contestant's fault only if the submission is itself an
        // executable.
        let outcome = match pending.submission.source_spec.language {
            None => classify_error(error),
            Some(_) => SubmissionOutcome::Unjudged,
        };
        self.set_score(pending.submission, create_failure_score(outcome, error));
    }

    /// Returns the submissions whose current outcome satisfies `predicate`.
    fn list_submissions(
        &self,
        predicate: impl Fn(SubmissionOutcome) -> bool,
    ) -> Vec<ContestSubmission<'a>> {
        let (scores, mut submissions) = (lock_mutex(&self.scores), Vec::new());
        for (contestant_index, row) in self.contest.contestants.iter().enumerate() {
            for (problem_index, status) in row.source_statuses.iter().enumerate() {
                if let SourceStatus::Found(source_spec) = status
                    && predicate(scores[contestant_index][problem_index].outcome)
                {
                    submissions.push(ContestSubmission {
                        contestant_index,
                        problem_index,
                        source_spec,
                    });
                }
            }
        }
        submissions
    }

    /// Returns `submission` as pending if it has tests to run. Otherwise returns `None` and sets
    /// its score, from the error that loading it caused or from its stored record, which is saved
    /// again if rescoring changed it.
    fn reuse_record_or_mark_pending(
        &self,
        submission: ContestSubmission<'a>,
    ) -> Result<Option<PendingSubmission<'a>>> {
        let (source, mut pending) = match self.identify_submission(submission) {
            Ok(identity) => identity,
            Err(error) => {
                self.set_score(
                    submission,
                    create_failure_score(classify_error(&error), &error),
                );
                return Ok(None);
            }
        };
        let stored_record = self.load_matching_record(submission, &pending.program_hash)?;
        let (contest_problem, cached_results) = (
            self.get_contest_problem(submission),
            self.get_cached_results(&pending, stored_record.as_ref())?,
        );
        debug!(
            contestant = self.contest.contestants[submission.contestant_index].name,
            problem = contest_problem.problem.name,
            has_stored_record = stored_record.is_some(),
            reused_test_count = cached_results.len(),
            "looked up stored results"
        );
        let problem = &self.prepared_problems[submission.problem_index];
        let collector = ResultCollector::new(problem, &create_contest_options(), cached_results);
        pending.run_count = collector.count_unclaimed_tests();
        let is_complete = |stored_record: &SubmissionRecord| {
            stored_record.compile_error.is_some() || collector.is_complete()
        };
        let Some(stored_record) = stored_record.filter(is_complete) else {
            return Ok(Some(pending));
        };
        let result = collector.into_submission_result(&source, stored_record.compile_error.clone());
        // Tests may have been removed, or their points changed.
        let record = self.create_record(&pending, &result, stored_record.provenance.clone())?;
        if record != stored_record {
            self.store.save_record(&record)?;
        }
        self.set_score(submission, ProblemScore::from_result(&result));
        Ok(None)
    }

    /// Loads the source of `submission` and computes [`PendingSubmission::program_hash`]. The
    /// returned `run_count` is 0.
    fn identify_submission(
        &self,
        submission: ContestSubmission<'a>,
    ) -> Result<(Source, PendingSubmission<'a>)> {
        let source = self.load_source(submission)?;
        let compiler = &self.judge.compiler;
        let fingerprint = compiler.compute_fingerprint(&source)?;
        let toolchain = compiler.identify_toolchain(&source.language)?;
        let is_isolated = self.isolation != Isolation::None;
        let pending = PendingSubmission {
            submission,
            program_hash: files::hash_value_hex(&(
                fingerprint,
                is_isolated,
                self.store.get_round(),
            ))?,
            language_id: source.language.id.clone(),
            compiler_version: toolchain.version,
            run_count: 0,
        };
        Ok((source, pending))
    }

    /// Recognises the source of `submission`, and applies its problem's submission rules.
    fn load_source(&self, submission: ContestSubmission) -> Result<Source> {
        let source = self
            .judge
            .compiler
            .recognise_source(submission.source_spec)?;
        ensure!(
            !(source.is_native && submission.source_spec.language.is_some()),
            diagnostic!(
                "{} is an executable, not a source",
                submission.source_spec.path.display()
            )
            .with_fault(FaultKind::Submission)
        );
        source.apply_submission_rules(&self.get_contest_problem(submission).problem)
    }

    fn get_contest_problem(&self, submission: ContestSubmission) -> &'a ContestProblem {
        &self.contest.problems[submission.problem_index]
    }

    /// Returns the stored record of `submission`, if it was made for `program_hash`.
    fn load_matching_record(
        &self,
        submission: ContestSubmission,
        program_hash: &str,
    ) -> Result<Option<SubmissionRecord>> {
        let contestant = &self.contest.contestants[submission.contestant_index].name;
        let record = self.store.load_record(
            contestant,
            &self.get_contest_problem(submission).problem.name,
        )?;
        Ok(record.filter(|record| record.program == program_hash))
    }

    /// Returns the test results in `stored_record` that are still valid, because the key of the
    /// test (see [`TestHashes`]) is unchanged.
    fn get_cached_results(
        &self,
        pending: &PendingSubmission,
        stored_record: Option<&SubmissionRecord>,
    ) -> Result<CachedResults> {
        let (Some(stored_record), contest_problem) =
            (stored_record, self.get_contest_problem(pending.submission))
        else {
            return Ok(CachedResults::new());
        };
        let keys = self.test_hashes[pending.submission.problem_index]
            .compute_language_keys(contest_problem, &pending.language_id)?;
        Ok(TestRecord::to_cached_results(
            &stored_record.tests,
            contest_problem,
            &keys,
        ))
    }

    /// Converts `result` to its stored form. Tests with a judge error are omitted, so they run
    /// again.
    fn create_record(
        &self,
        pending: &PendingSubmission,
        result: &SubmissionResult,
        provenance: RunProvenance,
    ) -> Result<SubmissionRecord> {
        let (submission, contest_problem) = (
            pending.submission,
            self.get_contest_problem(pending.submission),
        );
        let keys = self.test_hashes[submission.problem_index]
            .compute_language_keys(contest_problem, &pending.language_id)?;
        let tests = TestRecord::from_submission_result(result, keys);
        Ok(SubmissionRecord {
            contestant: self.contest.contestants[submission.contestant_index]
                .name
                .clone(),
            problem: contest_problem.problem.name.clone(),
            program: pending.program_hash.clone(),
            language: result.language.clone(),
            provenance,
            compile_error: (result.verdict == Verdict::Ce).then(|| result.message.clone()),
            tests: tests.filter(|test| test.verdict != Verdict::Je).collect(),
        })
    }

    fn set_score(&self, submission: ContestSubmission, score: ProblemScore) {
        lock_mutex(&self.scores)[submission.contestant_index][submission.problem_index] = score;
    }
}
