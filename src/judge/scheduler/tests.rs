//! Unit tests of the job queue and of the worker threads.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Barrier};

use anyhow::anyhow;

use super::job::{Completion, Job, JobKind, JobOutcome, RequestChannels, RequestId};
use super::queue::JobQueue;
use crate::base::diagnostic::Diagnostic;
use crate::judge::test_fixtures::*;
use crate::judge::{GradeOptions, GradeRequest, Judge, SubmissionResult, Verdict};
use crate::problem::{Group, JudgeProgram, Protocol, SourceSpec};
use crate::program::BuildResult;

/// A queue whose jobs the test completes itself.
struct QueueFixture {
    judge: Judge,
    queue: JobQueue,
}

impl QueueFixture {
    fn new() -> Self {
        let (judge, queue) = (create_judge(1), JobQueue::default());
        Self { judge, queue }
    }

    /// Adds a request with two tests, for a problem with the checker `checker_name`, if any.
    fn add_request(
        &mut self,
        checker_name: Option<&str>,
    ) -> (RequestId, Receiver<Completion<SubmissionResult>>) {
        let mut problem = create_problem(vec![Group::default()], &[0, 0]);
        problem
            .rules
            .checkers
            .extend(checker_name.map(|name| JudgeProgram {
                source_spec: SourceSpec::from_path(name),
                protocol: Protocol::DEFAULT,
            }));
        let source = create_source(&self.judge);
        let request = GradeRequest::new(select_all_tests(problem), source, GradeOptions::default());
        let ((results, receiver), (events, _)) = (mpsc::channel(), mpsc::channel());
        let (services, channels) = (
            Arc::new(self.judge.create_context()),
            RequestChannels { events, results },
        );
        (
            self.queue.add_request(request, services, channels),
            receiver,
        )
    }

    /// Claims every job that can start, for workers that have had no job yet.
    fn claim_all_jobs(&mut self) -> Vec<Job> {
        std::iter::from_fn(|| self.queue.claim_job(RequestId::default())).collect()
    }

    fn complete_job(&mut self, id: RequestId, outcome: JobOutcome) {
        for request in self.queue.complete_job(id, outcome) {
            request.send_result();
        }
    }

    /// Completes `job` with a successful build or an accepted test.
    fn complete_job_successfully(&mut self, job: &Job) {
        let outcome = match &job.kind {
            JobKind::BuildJudgeProgram(..) => JobOutcome::JudgeProgramBuilt(Ok(())),
            JobKind::BuildSubmission(request) => {
                JobOutcome::SubmissionBuilt(self.judge.compiler.build_program(&request.source))
            }
            JobKind::RunTest(request, _, position) => {
                let result = create_result(&request.problem, *position, Verdict::Ac, 1);
                JobOutcome::TestFinished(*position, Ok(result))
            }
            JobKind::Task(_) => JobOutcome::TaskFinished,
        };
        self.complete_job(job.id, outcome);
    }

    fn complete_remaining_jobs(&mut self) {
        while let Some(job) = self.queue.claim_job(RequestId::default()) {
            self.complete_job_successfully(&job);
        }
    }
}

fn describe_job(job: &Job) -> (RequestId, String) {
    let description = match &job.kind {
        JobKind::BuildJudgeProgram(_, source_spec) => {
            format!("build {}", source_spec.path.display())
        }
        JobKind::BuildSubmission(_) => "build".into(),
        JobKind::RunTest(_, _, position) => format!("test {position}"),
        JobKind::Task(_) => "task".into(),
    };
    (job.id, description)
}

/// Returns the verdict or the error message that `receiver` holds, or `None` if it is empty.
fn receive_verdict(receiver: &Receiver<Completion<SubmissionResult>>) -> Option<String> {
    let (_, result) = receiver.try_recv().ok()?;
    Some(result.map_or_else(
        |error| error.to_string(),
        |result| result.verdict.to_string(),
    ))
}

#[test]
fn claim_job_prefers_tests_of_the_previous_request_and_then_a_build() {
    let mut fixture = QueueFixture::new();
    let [(first_id, _), (second_id, _)] = [(); 2].map(|()| fixture.add_request(None));
    let build = fixture.queue.claim_job(RequestId::default()).unwrap();
    fixture.complete_job_successfully(&build);
    let jobs = [first_id, RequestId::default(), RequestId::default()]
        .map(|previous_id| describe_job(&fixture.queue.claim_job(previous_id).unwrap()));
    let expected = [
        (first_id, "test 0"),
        (second_id, "build"),
        (first_id, "test 1"),
    ];
    assert_eq!(
        jobs,
        expected.map(|(id, description)| (id, description.into()))
    );
}

#[test]
fn shared_checker_is_built_once_and_its_failure_affects_only_its_requests() {
    let mut fixture = QueueFixture::new();
    let receivers =
        [Some("checker"), Some("checker"), None].map(|name| fixture.add_request(name).1);
    let jobs = fixture.claim_all_jobs();
    let descriptions: Vec<_> = jobs.iter().map(|job| describe_job(job).1).collect();
    assert_eq!(descriptions, ["build checker", "build", "build", "build"]);
    let compile_error = BuildResult::CompileError(String::new());
    fixture.complete_job(jobs[1].id, JobOutcome::SubmissionBuilt(Ok(compile_error)));
    jobs[2..]
        .iter()
        .for_each(|job| fixture.complete_job_successfully(job));
    fixture.complete_remaining_jobs();
    assert_eq!(
        receivers.each_ref().map(receive_verdict),
        [None, None, Some("AC".into())]
    );
    let error = Diagnostic::new("broken");
    fixture.complete_job(jobs[0].id, JobOutcome::JudgeProgramBuilt(Err(error)));
    for receiver in &receivers[..2] {
        assert_eq!(receive_verdict(receiver).as_deref(), Some("broken"));
    }
}

#[test]
fn error_from_a_test_job_fails_only_its_request_and_is_sent_once() {
    let mut fixture = QueueFixture::new();
    let [(first_id, first), (_, second)] = [(); 2].map(|()| fixture.add_request(None));
    for job in fixture.claim_all_jobs() {
        fixture.complete_job_successfully(&job);
    }
    let tests = fixture.claim_all_jobs();
    fixture.complete_job(
        first_id,
        JobOutcome::TestFinished(0, Err(anyhow!("cannot start"))),
    );
    tests[1..]
        .iter()
        .for_each(|job| fixture.complete_job_successfully(job));
    let verdicts = [&first, &second, &first].map(receive_verdict);
    assert_eq!(
        verdicts,
        [Some("cannot start".into()), Some("AC".into()), None]
    );
}

#[test]
fn checker_build_is_cancelled_with_its_last_request() {
    let mut fixture = QueueFixture::new();
    let [(first_id, first), (second_id, second)] =
        [(); 2].map(|()| fixture.add_request(Some("checker")));
    let jobs = fixture.claim_all_jobs();
    assert_eq!(fixture.queue.cancel_request(first_id), [first_id]);
    assert_eq!(
        fixture.queue.cancel_request(second_id),
        [jobs[0].id, second_id]
    );
    jobs.iter()
        .for_each(|job| fixture.complete_job_successfully(job));
    assert!(fixture.claim_all_jobs().is_empty());
    assert_eq!([&first, &second].map(receive_verdict), [None, None]);
}

#[test]
fn tasks_run_concurrently_and_return_their_ids() {
    let (judge, barrier) = (create_judge(3), Arc::new(Barrier::new(3)));
    let mut client = judge.create_client();
    let mut expected = Vec::new();
    for value in 0..3 {
        let barrier = barrier.clone();
        let id = client.submit_task(move |_, _| {
            barrier.wait();
            Ok(value)
        });
        expected.push((id.unwrap(), value));
    }
    let completions = std::iter::from_fn(|| client.receive_result(&drop).unwrap());
    let mut actual: Vec<_> = completions
        .map(|(id, value)| (id, value.unwrap()))
        .collect();
    actual.sort_unstable();
    assert_eq!(actual, expected);
}

#[test]
fn dropped_client_cancels_its_queued_tasks_only() {
    let judge = create_judge(1);
    let (release_sender, release_receiver) = mpsc::channel::<()>();
    let (name_sender, name_receiver) = mpsc::channel();
    let (mut client, mut dropped_client) = (judge.create_client(), judge.create_client());
    client
        .submit_task(move |_, _| Ok(release_receiver.recv()?))
        .unwrap();
    for (client, name) in [
        (&mut dropped_client, "cancelled"),
        (&mut client, "retained"),
    ] {
        let name_sender = name_sender.clone();
        client
            .submit_task(move |_, _| Ok(name_sender.send(name)?))
            .unwrap();
    }
    drop(dropped_client);
    release_sender.send(()).unwrap();
    while client.receive_result(&drop).unwrap().is_some() {}
    assert_eq!(name_receiver.try_iter().collect::<Vec<_>>(), ["retained"]);
}

#[test]
fn result_of_a_cancelled_task_is_not_received() {
    let judge = create_judge(1);
    let mut client = judge.create_client();
    let ids = [1, 2].map(|value| client.submit_task(move |_, _| Ok(value)).unwrap());
    client.cancel_request(ids[0]);
    assert_eq!(client.count_pending(), 1);
    assert_eq!(client.receive_only_result().unwrap(), 2);
}

#[test]
fn receive_result_fails_after_cancellation() {
    let judge = create_judge(1);
    let (release_sender, release_receiver) = mpsc::channel::<()>();
    let mut client = judge.create_client();
    client
        .submit_task(move |_, _| Ok(release_receiver.recv()?))
        .unwrap();
    judge.cancellation.request_cancellation();
    let error = client.receive_only_result().unwrap_err();
    assert_eq!(error.to_string(), "grading was cancelled");
    drop(release_sender);
}
