//! The report formats, and the data that the reports of `run` and `verify` are rendered from.

use anyhow::Result;

use crate::author::verify::ProblemVerification;
use crate::judge::SubmissionResult;
use crate::problem::Problem;
use crate::sandbox::Isolation;

/// A callback that writes the next chunk of a streamed report.
pub type ReportSink<'a> = &'a mut dyn FnMut(&str) -> Result<()>;

/// A value of `--format`. Doc comments on the variants would switch `--help` to its long layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ReportFormat {
    Table,
    Json,
    Junit,
    Markdown,
    Csv,
    Html,
}

/// The results of `grader run`, with the options for displaying them.
pub struct RunReport<'a> {
    /// The problem that the submissions were graded against.
    pub problem: &'a Problem,
    /// The sandbox mechanism that the programs ran under.
    pub isolation: Isolation,
    /// One result per submission. All of them list the same tests in the same order.
    pub submissions: &'a [SubmissionResult],
    /// The grader's `argv[0]`, which starts the suggested rerun command.
    pub program_name: String,
    /// The arguments that repeat this run, excluding the submissions and the test selection.
    pub rerun_arguments: Vec<String>,
    /// If true, passing tests are listed too, and every failed submission is explained.
    pub verbose: bool,
    /// The available width, in terminal columns.
    pub width: usize,
    /// The available height, in terminal rows.
    pub height: usize,
}

/// The results of `grader verify`, with the options for displaying them.
pub struct VerifyReport<'a> {
    /// One result per problem.
    pub verifications: &'a [ProblemVerification],
    /// The sandbox mechanism that the programs ran under.
    pub isolation: Isolation,
    /// If true, warnings count as failures.
    pub strict: bool,
    /// If true, every solution ran on every test, and the detection matrix is shown.
    pub show_matrix: bool,
    /// If true, no finding and no row of the detection matrix is omitted.
    pub verbose: bool,
    /// The available width, in terminal columns.
    pub width: usize,
}
