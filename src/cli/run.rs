//! `grader run`: grades submissions against one problem.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use clap::Args;

use super::checking_options::CheckingOptions;
use super::options::{
    self, LanguageOptions, LimitOptions, MachineOptions, ProblemOption, ReportOptions,
};
use super::run_target::load_target;
use super::status::CommandStatus;
use super::watch::Watcher;
use super::{github_actions, output, stress};
use crate::author::{self, PrepareOptions, RequestedTests, TestPolicy};
use crate::base::diagnostic::diagnostic;
use crate::base::parallel::lock_mutex;
use crate::base::transaction;
use crate::judge::{
    GradeOptions, GradeRequest, Judge, PreparedProblem, SkipScope, SubmissionResult, Verdict,
};
use crate::problem::{Problem, ProblemOverrides, Test, TestSelection};
use crate::program::Source;
use crate::report::{self, ProgressDisplay, ReportFormat};

/// The maximum size of the transcript recorded for one test.
const MAX_TRANSCRIPT_BYTES_PER_TEST: usize = 16 << 20;
/// The maximum total size of the transcripts, divided evenly among the test runs.
const MAX_TRANSCRIPT_BYTES_TOTAL: usize = 128 << 20;

/// Grade source files or executables, and print the verdict table
#[derive(Args)]
#[command(after_help = "Examples:\n  grader run solution.cpp\n  \
    grader run -p tests/ --time-limit 500ms fast.rs slow.py")]
pub struct RunCommand {
    /// Source files, executables, or scripts with a #! line
    #[arg(required = true, value_name = "SUBMISSION")]
    submissions: Vec<PathBuf>,
    #[command(flatten)]
    problem: ProblemOption,
    /// Run only this group; may be repeated
    #[arg(short, long, value_name = "NAME")]
    group: Vec<String>,
    /// Run only the tests whose names match, such as 'small/corner-*'; may be repeated
    #[arg(short, long, value_name = "GLOB", allow_hyphen_values = true)]
    test: Vec<String>,
    /// Also run opt-in groups
    #[arg(long)]
    all: bool,
    /// Skip a submission's remaining tests after its first failure
    #[arg(long)]
    fail_fast: bool,
    /// Also run tests whose results cannot change the score or verdict
    #[arg(long, conflicts_with = "fail_fast")]
    no_skip: bool,
    /// Shrink the first failed test to a small input that fails in the same way
    #[arg(long)]
    shrink: bool,
    /// Regrade whenever a submission is saved, starting with the last failed test
    #[arg(long, conflicts_with = "shrink")]
    watch: bool,
    /// Write the data exchanged with the interactor to a file, or to standard output with -
    #[arg(long, value_name = "FILE")]
    transcript: Option<PathBuf>,
    #[command(flatten)]
    checking: CheckingOptions,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    language: LanguageOptions,
    #[command(flatten)]
    report: ReportOptions,
    #[command(flatten)]
    machine: MachineOptions,
}

impl RunCommand {
    /// Grades the submissions once, or after every change with `--watch`.
    pub fn execute(self) -> Result<CommandStatus> {
        let overrides = self.checking.add_to_overrides(self.limits.to_overrides())?;
        let (problem, judge) = self.load_problem(&overrides)?;
        match self.watch {
            true => self.watch_programs(problem, &overrides, &judge),
            false => self.grade_submissions(problem, &overrides, &judge, &mut None),
        }
    }

    /// Loads the problem, and creates a judge for it.
    fn load_problem(&self, overrides: &ProblemOverrides) -> Result<(Problem, Judge)> {
        let (workspace, problem) = load_target(&self.problem, &self.submissions)?;
        let judge =
            (self.machine).create_judge(&workspace, &[&problem], overrides, &self.submissions);
        Ok((problem, judge))
    }

    /// Grades the submissions, writes the report and any transcript, applies `--shrink`, and
    /// returns the most severe status. The test named `last_failed_test` is first run alone. That
    /// name is then replaced by the first test that fails now, unless a submission does not
    /// compile.
    fn grade_submissions(
        &self,
        problem: Problem,
        overrides: &ProblemOverrides,
        judge: &Judge,
        last_failed_test: &mut Option<String>,
    ) -> Result<CommandStatus> {
        let progress = ProgressDisplay::new();
        let (problem, requests) = self.create_requests(problem, overrides, judge, &progress)?;
        if let Some(test_name) = last_failed_test {
            rerun_test(test_name, &requests, judge, &progress)?;
        }
        let results = judge.grade_submissions(&requests, &|event| progress.handle_event(event))?;
        drop(progress);
        let failure = find_first_failure(&requests, &results);
        if results.iter().all(|result| result.verdict != Verdict::Ce) {
            *last_failed_test = failure.map(|(_, test)| test.name.clone());
        }
        if let Some(file) = &self.transcript {
            let max_bytes = self.build_grade_options(&problem).max_transcript_bytes;
            output::write_report(
                &report::transcript::render_transcripts(&results, max_bytes),
                Some(file),
            )?;
        }
        self.publish_report(&problem, &results, judge)?;
        if let Some((source, test)) = failure.filter(|_| self.shrink) {
            let shrink_report = stress::shrink_test(&problem, test, source, judge)?;
            match self.report.format == ReportFormat::Table
                || self.report.get_output_file().is_some()
            {
                true => output::print_text(&format!("\n{shrink_report}"))?,
                false => output::print_note(shrink_report.trim_end()),
            }
        }
        Ok(results
            .iter()
            .map(get_exit_status)
            .max()
            .unwrap_or(CommandStatus::Passed))
    }

    /// Regrades whenever the fingerprint of a submission, checker or interactor changes. Each
    /// grading loads the problem again, and shares the scheduler of `judge`.
    fn watch_programs(
        &self,
        mut problem: Problem,
        overrides: &ProblemOverrides,
        judge: &Judge,
    ) -> Result<CommandStatus> {
        overrides.apply_to_problem(&mut problem);
        // This copy of the problem supplies no tests, so it must not block `regen`.
        transaction::release_locks();
        let (compiler, last_failed_test) = (&judge.compiler, Mutex::new(None));
        let compute_fingerprints = || {
            compiler.invalidate_host_file_hashes();
            let submissions = (self.submissions.iter())
                .map(|path| self.language.load_source(path, &problem, compiler));
            let judge_programs = (problem.rules.iter_judge_programs())
                .map(|judge_program| compiler.recognise_source(&judge_program.source_spec));
            // Errors are ignored here, since the grading reports an unreadable source.
            (submissions.chain(judge_programs))
                .filter_map(|source| compiler.compute_fingerprint(&source.ok()?).ok())
                .collect()
        };
        let grade = |cancellation| {
            let (problem, mut new_judge) = self.load_problem(overrides)?;
            new_judge.cancellation = cancellation;
            // The number of jobs differs only if grader.toml has been edited.
            if new_judge.get_job_count() == judge.get_job_count() {
                new_judge.scheduler = judge.scheduler.clone();
            }
            self.grade_submissions(
                problem,
                overrides,
                &new_judge,
                &mut lock_mutex(&last_failed_test),
            )
        };
        let watcher = Watcher {
            program_paths: &self.list_program_paths(),
            compute_fingerprints: &compute_fingerprints,
            grade: &grade,
        };
        watcher.run()
    }

    /// Validates the flags, prepares `problem`, and returns it with a request for each submission.
    fn create_requests(
        &self,
        problem: Problem,
        overrides: &ProblemOverrides,
        judge: &Judge,
        progress: &ProgressDisplay,
    ) -> Result<(PreparedProblem, Vec<GradeRequest>)> {
        // Preparing can take long, so a mistyped path is reported first.
        let transcript_file = output::resolve_output_file(self.transcript.as_deref());
        for file in [self.report.get_output_file(), transcript_file] {
            output::validate_output_file(file, &[&problem], &self.list_program_paths())?;
        }
        let sources = (self.submissions.iter())
            .map(|path| self.language.load_source(path, &problem, &judge.compiler));
        let sources: Vec<_> = sources.collect::<Result<_>>()?;
        let print_warning = |warning| {
            // A generator that was killed by a cancellation makes its test appear stale.
            if !judge.cancellation.is_cancelled() {
                progress.suspend(|| output::print_warning(warning));
            }
        };
        let options = PrepareOptions {
            overrides,
            tests: RequestedTests::Matching(&TestSelection {
                groups: self.group.clone(),
                patterns: self.test.clone(),
                includes_opt_in: self.all,
            }),
            test_policy: TestPolicy::WarnIfStale(&print_warning),
            observer: &|event| progress.handle_event(event),
            validate: &|problem| progress.suspend(|| self.validate_flags(problem)),
        };
        let problem = author::prepare_problem(problem, options, judge)?;
        let options = self.build_grade_options(&problem);
        let requests = (sources.into_iter())
            .map(|source| GradeRequest::new(problem.clone(), source, options.clone()))
            .collect();
        Ok((problem, requests))
    }

    /// Fails if `problem` does not support `--transcript` or `--shrink`, and prints the warnings
    /// about the report's file name and about ignored inputs.
    fn validate_flags(&self, problem: &Problem) -> Result<()> {
        ensure!(
            self.transcript.is_none() || problem.rules.task_type.get_interactor().is_some(),
            diagnostic!(
                "{} is not interactive, so it has no transcript",
                problem.name
            )
            .with_help("remove --transcript")
        );
        if self.shrink {
            author::stress::require_solver_if_needed(problem)?;
        }
        self.report.warn_on_extension_mismatch();
        output::warn_on_ungrouped_inputs(&problem.load_diagnostics.ungrouped_inputs);
        Ok(())
    }

    /// Converts the flags to the [`GradeOptions`] for the selected tests of `problem`.
    fn build_grade_options(&self, problem: &PreparedProblem) -> GradeOptions {
        let mut options = GradeOptions {
            runs_all_tests: self.no_skip,
            max_failure_details: self.report.format.get_detailed_failure_limit(),
            ..GradeOptions::default()
        };
        if self.transcript.is_some() {
            let run_count = self.submissions.len() * problem.get_test_indices().len();
            options.max_transcript_bytes =
                (MAX_TRANSCRIPT_BYTES_TOTAL / run_count).clamp(1, MAX_TRANSCRIPT_BYTES_PER_TEST);
        }
        if self.fail_fast {
            options.skip_rule = Some(Arc::new(|result| match result.verdict.is_failure() {
                true => SkipScope::Remaining,
                false => SkipScope::Nothing,
            }));
        }
        options
    }

    /// Writes the report and, in GitHub Actions, its annotations and job summary.
    fn publish_report(
        &self,
        problem: &Problem,
        results: &[SubmissionResult],
        judge: &Judge,
    ) -> Result<()> {
        let (width, height) = output::get_report_size(self.report.get_output_file());
        let report = report::RunReport {
            problem,
            isolation: judge.sandbox_factory.get_isolation()?,
            submissions: results,
            program_name: get_program_name(),
            rerun_arguments: self.build_rerun_arguments(),
            verbose: self.report.verbose,
            width,
            height,
        };
        output::write_report(
            &report.render(self.report.format)?,
            self.report.get_output_file(),
        )?;
        github_actions::publish_report(|| report.render_for_github_actions());
        Ok(())
    }

    /// Returns the paths of the checker, interactor and submissions given on the command line.
    fn list_program_paths(&self) -> Vec<PathBuf> {
        self.checking
            .iter_program_paths()
            .chain(self.submissions.clone())
            .collect()
    }

    /// Returns the arguments that repeat this run, excluding the submissions and test selection.
    fn build_rerun_arguments(&self) -> Vec<String> {
        let problem = self.problem.problem.as_ref();
        let mut arguments = options::format_flag_arguments([(
            "-p",
            problem.map(|path| path.display().to_string()),
        )]);
        arguments.extend(self.limits.to_arguments());
        arguments.extend(self.checking.to_arguments());
        arguments.extend(self.language.to_arguments());
        arguments.extend(self.machine.no_sandbox.then(|| "--no-sandbox".into()));
        arguments
    }
}

/// Runs only the test `test_name` for each of `requests`, and prints the results immediately.
fn rerun_test(
    test_name: &str,
    requests: &[GradeRequest],
    judge: &Judge,
    progress: &ProgressDisplay,
) -> Result<()> {
    let single_test_requests = requests.iter().map(|request| GradeRequest {
        problem: (request.problem)
            .filter_tests(|index| request.problem.tests[index].name == test_name),
        ..request.clone()
    });
    let single_test_requests: Vec<_> = single_test_requests.collect();
    let results =
        judge.grade_submissions(&single_test_requests, &|event| progress.handle_event(event))?;
    let tests = results.iter().flat_map(|result| &result.tests);
    for test in tests.filter(|test| test.verdict != Verdict::Skip) {
        progress.suspend(|| output::print_note(&report::format_rerun_result(test)));
    }
    Ok(())
}

/// Returns the first source that failed a test, with its first failed test. A source is ignored if
/// that test has JE.
fn find_first_failure<'a>(
    requests: &'a [GradeRequest],
    results: &[SubmissionResult],
) -> Option<(&'a Source, &'a Test)> {
    requests.iter().zip(results).find_map(|(request, result)| {
        let failed_test = result
            .find_first_failure()
            .filter(|test| test.verdict != Verdict::Je)?;
        let mut tests = request.problem.tests.iter();
        Some((
            &*request.source,
            tests.find(|test| test.name == failed_test.name)?,
        ))
    })
}

/// Returns `argv[0]` for the rerun command, since after `cargo run` there is no `grader` in `PATH`.
fn get_program_name() -> String {
    let name = std::env::args_os().next();
    name.map_or("grader".into(), |name| name.to_string_lossy().into_owned())
}

/// Returns `CouldNotJudge` if any test has JE, and otherwise whether `result` is accepted.
fn get_exit_status(result: &SubmissionResult) -> CommandStatus {
    if result.tests.iter().any(|test| test.verdict == Verdict::Je) {
        CommandStatus::CouldNotJudge
    } else if result.verdict == Verdict::Ac {
        CommandStatus::Passed
    } else {
        CommandStatus::Failed
    }
}
