//! [`Worker`], which executes jobs and keeps its sandboxes open between them.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::job::{Job, JobKind, JobOutcome, SharedRequest};
use crate::base::diagnostic::{Diagnostic, FaultKind, get_fault_kind};
use crate::judge::judge_program::CheckerLimitError;
use crate::judge::progress::ProgressEvent;
use crate::judge::remeasure::TimingGuard;
use crate::judge::results::TestResult;
use crate::judge::run_context::RunContext;
use crate::judge::test_case::TestCase;
use crate::judge::test_run;
use crate::program::{Program, ProgramInstance};
use crate::sandbox::ExecError;

/// The sandboxes of one worker thread.
pub struct Worker {
    /// If true, the next test's input is read during each run. That is useful only for the sole
    /// worker, since another would claim the next test first.
    prefetches_inputs: bool,
    /// The sandboxes of checkers and other problem programs; `None` if there are none.
    context: Option<RunContext>,
    /// The sandbox of the submission that ran last.
    solution: Option<ProgramInstance>,
}

impl Worker {
    /// Creates a worker that has no sandbox, for a scheduler with `worker_count` workers.
    pub fn new(worker_count: usize) -> Self {
        Self {
            prefetches_inputs: worker_count == 1,
            context: None,
            solution: None,
        }
    }

    /// Returns true if the worker has executed a job since [`Self::close_sandboxes`].
    pub fn may_have_sandboxes(&self) -> bool {
        self.context.is_some()
    }

    /// Closes all sandboxes, and releases the compiler of the last job.
    pub fn close_sandboxes(&mut self) {
        (self.context, self.solution) = (None, None);
    }

    /// Executes `job` while holding the shared timing lock `timing`.
    pub fn execute_job(&mut self, job: Job, mut timing: TimingGuard) -> JobOutcome {
        (self.context).take_if(|context| !context.has_same_services(&job.services));
        let context = (self.context).get_or_insert_with(|| job.services.clone_without_sandboxes());
        // The previous submission's sandbox is reused only for another test of the same program.
        self.solution.take_if(|solution| match &job.kind {
            JobKind::RunTest(_, program, _) => !Arc::ptr_eq(&solution.program, program),
            _ => true,
        });
        match job.kind {
            JobKind::BuildJudgeProgram(request, source_spec) => {
                request.report_progress(ProgressEvent::Building(source_spec.path.clone()));
                let result = context.compiler.build_problem_program(&source_spec);
                JobOutcome::JudgeProgramBuilt(result.map(drop).map_err(|error| (&error).into()))
            }
            JobKind::BuildSubmission(request) => {
                request.report_progress(ProgressEvent::Building(request.source.path.clone()));
                JobOutcome::SubmissionBuilt(context.compiler.build_program(&request.source))
            }
            JobKind::RunTest(request, program, position) => {
                let test_job = TestJob {
                    request: &request,
                    program,
                    position,
                    prefetches_input: self.prefetches_inputs,
                };
                let result = test_job.run(&mut self.solution, context, &mut timing);
                JobOutcome::TestFinished(position, result)
            }
            JobKind::Task(function) => {
                function(job.id, context, timing);
                JobOutcome::TaskFinished
            }
        }
    }
}

/// The run of one test of a grade request.
struct TestJob<'a> {
    request: &'a SharedRequest,
    program: Arc<Program>,
    position: usize,
    prefetches_input: bool,
}

impl TestJob<'_> {
    /// Runs the test in `solution`, which is opened if it is `None`. Fails only if no test of the
    /// submission can run; any other error gives this test JE.
    fn run(
        self,
        solution: &mut Option<ProgramInstance>,
        context: &mut RunContext,
        timing: &mut TimingGuard,
    ) -> Result<TestResult> {
        let (request, problem) = (self.request, &self.request.problem);
        let mut instance = match solution.take() {
            Some(instance) => instance,
            None => ProgramInstance::new(self.program, &context.sandbox_factory)?,
        };
        let next_index = problem.get_test_indices().get(self.position + 1);
        let next_index = next_index.filter(|_| self.prefetches_input);
        let test = problem.get_test(self.position);
        let case = TestCase {
            max_transcript_bytes: request.max_transcript_bytes,
            next_input: next_index.map(|&index| problem.tests[index].input.as_path()),
            ..TestCase::new(problem, test, &request.source.language.id)
        };
        let timeout_state = &request.timeout_state;
        // After an error the state of `instance` is unknown, so it is not reused.
        let result =
            match test_run::run_timed_test(case, &mut instance, context, timing, timeout_state) {
                Ok(result) => {
                    *solution = Some(instance);
                    result
                }
                Err(error) if is_start_failure(&error) => {
                    let diagnostic = Diagnostic::from(&error).with_fault(FaultKind::Submission);
                    let path = request.source.path.display();
                    return Err(diagnostic).context(format!("cannot start {path}"));
                }
                Err(error) => TestResult {
                    was_stopped: error.is::<CheckerLimitError>(),
                    ..TestResult::from_judge_error(problem, test, &error)
                },
            };
        request.report_progress(ProgressEvent::Tested {
            path: request.source.path.clone(),
            test_name: result.name.clone(),
            verdict: result.verdict,
        });
        Ok(result)
    }
}

/// Returns true if `error`, from running a test, means that the submission cannot be executed.
fn is_start_failure(error: &anyhow::Error) -> bool {
    error.is::<ExecError>() || get_fault_kind(error) == Some(FaultKind::Submission)
}
