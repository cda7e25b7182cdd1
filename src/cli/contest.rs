//! `grader contest`: grades every contestant's submissions and reports the standings.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::cluster::{ClusterClient, ClusterOptions};
use super::options::{LimitOptions, MachineOptions, ReportOptions};
use super::output;
use super::status::CommandStatus;
use crate::author::{self, PrepareOptions, RequestedTests, TestPolicy};
use crate::base::diagnostic::diagnostic;
use crate::base::text;
use crate::contest::{
    self, ContestGrader, ContestLayout, ProblemSet, ResultStore, SourceStatus, SubmissionOutcome,
};
use crate::judge::ProgressEvent;
use crate::package::Workspace;
use crate::report::standings::{self, StandingsReport};
use crate::report::{ProgressDisplay, ReportFormat};

/// Grade a contest or a homework assignment, and print the standings
#[derive(Args)]
#[command(after_help = "Examples:\n  grader contest round1 --check\n  \
    grader contest round1 --format csv -o standings.csv\n  \
    grader contest homework -p p3956\n\n\
    Results are stored, so a second run judges only what has changed.")]
pub struct ContestCommand {
    /// Directory with data/PROBLEM/ and source/CONTESTANT/; with -p, one submission per contestant
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Grade only this problem: a name in the workspace, a directory or a zip
    #[arg(short, long)]
    problem: Option<PathBuf>,
    /// List misnamed sources and skipped files, without judging
    #[arg(long, conflicts_with = "rejudge")]
    check: bool,
    /// Ignore stored results and judge every submission again
    #[arg(long)]
    rejudge: bool,
    /// Directory for stored results [default: DIR/.grader]
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    report: ReportOptions,
    #[command(flatten)]
    machine: MachineOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

impl ContestCommand {
    /// Grades the contest and writes the standings; with `--check`, only validates file names.
    pub fn execute(self) -> Result<CommandStatus> {
        standings::validate_format(self.report.format)?;
        let (workspace, mut contest) = self.open_contest()?;
        contest.warnings.iter().for_each(output::print_warning);
        self.report.warn_on_extension_mismatch();
        let output_file = self.report.get_output_file();
        let results_directory = self
            .results
            .clone()
            .unwrap_or(self.directory.join(contest::RESULTS_DIRECTORY));
        let hidden_paths = [self.directory.clone(), results_directory.clone()];
        let source_statuses = contest
            .contestants
            .iter()
            .flat_map(|contestant| &contestant.source_statuses);
        let source_paths = source_statuses
            .filter_map(SourceStatus::get_source_spec)
            .map(|source_spec| source_spec.path.clone());
        let protected_paths: Vec<_> = (source_paths
            .chain(contest.zip_paths.clone())
            .chain([results_directory.clone()]))
        .collect();
        output::validate_output_file(output_file, &contest.list_problems(), &protected_paths)?;
        if self.check {
            let width = output::get_report_size(output_file).0;
            output::write_report(
                &standings::render_naming_check(&contest, self.report.format, width)?,
                output_file,
            )?;
            let has_no_naming_errors = contest.iter_source_errors().next().is_none()
                && !contest.may_have_skipped_submission();
            return Ok(if has_no_naming_errors {
                CommandStatus::Passed
            } else {
                CommandStatus::Failed
            });
        }

        for skipped_file in &contest.skipped_files {
            output::print_warning(skipped_file.to_string());
        }

        let cluster = ClusterClient::connect(&self.cluster)?;
        let mut store = ResultStore::open(&results_directory, || {
            output::print_note("Waiting for another run on this contest to finish.")
        })?;
        let overrides = self.limits.to_overrides();
        let judge = self.machine.create_judge(
            &workspace,
            &contest.list_problems(),
            &overrides,
            &hidden_paths,
        );
        let progress = ProgressDisplay::with_time_estimate();
        let observer = |event: ProgressEvent| progress.handle_event(event);
        let prepared_problems = contest.prepare_problems(|problem, test_indices| {
            let tests = RequestedTests::Indices(test_indices);
            let options = PrepareOptions {
                observer: &observer,
                ..PrepareOptions::new(&overrides, tests, TestPolicy::RefuseStale)
            };
            author::prepare_problem(problem, options, &judge)
        })?;
        if self.rejudge {
            store.begin_rejudge()?;
        }
        let grader = ContestGrader::new(&contest, prepared_problems, &judge, &store)?;
        let (standings, grading_counts) = match cluster {
            Some(cluster) => cluster.grade_contest(grader, &results_directory, &progress)?,
            None => grader.grade_all(&observer, |grader, pending| {
                grader.grade_locally(pending, &observer)
            })?,
        };
        drop(progress);

        let status = self.publish_report(&StandingsReport {
            standings: &standings,
            store: &store,
            score_changes: &standings.list_score_changes(store.get_reported_scores()),
            grading_counts: &grading_counts,
            isolation: judge.sandbox_factory.get_isolation()?,
            verbose: self.report.verbose,
            width: output::get_report_size(output_file).0,
        })?;
        let scores = standings.merge_scores(store.get_reported_scores());
        store.save_reported_scores(scores)?;
        Ok(status)
    }

    /// Loads the problems, warns about their ungrouped inputs, and finds each contestant's sources.
    fn open_contest(&self) -> Result<(Workspace, contest::Contest)> {
        let directory = &self.directory;
        ensure!(
            directory.is_dir(),
            diagnostic!("{} is not a directory", directory.display())
                .with_help("pass the directory that contains the contest")
        );
        let (workspace, layout, problem_set) = match &self.problem {
            None => {
                let workspace = Workspace::find_nearest_from(directory)?;
                let problem_set = ProblemSet::read_contest(directory, &workspace)?;
                (workspace, ContestLayout::Noip, problem_set)
            }
            Some(problem_name) => {
                let problem_path = Workspace::find_nearest()?.resolve_problem(problem_name)?;
                let (workspace, problem_set) = ProblemSet::read_homework(directory, &problem_path)?;
                (workspace, ContestLayout::OneProblem, problem_set)
            }
        };
        for contest_problem in &problem_set.problems {
            output::warn_on_ungrouped_inputs(
                &contest_problem.problem.load_diagnostics.ungrouped_inputs,
            );
        }
        let contest = contest::Contest::open(directory, layout, problem_set, &workspace.languages)?;
        Ok((workspace, contest))
    }

    /// Writes the standings and prints the summary to stderr. Returns `CouldNotJudge` if any
    /// submission is unjudged.
    fn publish_report(&self, report: &StandingsReport) -> Result<CommandStatus> {
        let (format, file) = (self.report.format, self.report.output.as_deref());
        output::stream_report(file, |sink| report.render(format, sink))?;
        if matches!(format, ReportFormat::Csv | ReportFormat::Markdown) {
            standings::render_not_run_reasons(report)
                .inspect(|reasons| output::print_note(reasons.trim_end()));
        }
        output::print_note(&standings::render_summary(report));
        let mut unjudged_scores = report
            .standings
            .iter_scores()
            .filter(|(.., problem_score)| problem_score.outcome == SubmissionOutcome::Unjudged);
        let Some((contestant, problem, problem_score)) = unjudged_scores.next() else {
            return Ok(CommandStatus::Passed);
        };
        let submissions = text::format_count(unjudged_scores.count() + 1, "submission");
        let summary = format!("{submissions} could not be judged, so the standings are not final");
        output::print_warning(
            diagnostic!(
                "{summary}\n  {contestant}, {problem}: {}",
                problem_score.reason
            )
            .with_help("fix the cause, and run the same command again"),
        );
        Ok(CommandStatus::CouldNotJudge)
    }
}
