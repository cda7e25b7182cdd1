//! The terminal tables that compare several submissions: a summary with one row per submission,
//! then their verdicts on each test.

use std::collections::HashSet;

use super::model::RunReport;
use super::result_summary;
use super::row_budget::RowBudget;
use super::style::{self, BOLD, DIM};
use super::table_layout::{TableCell, TextTable};
use crate::base::text;
use crate::judge::{SubmissionResult, Verdict};

/// The summary has a column per group only if there are at most this many groups.
const MAX_GROUP_COLUMNS: usize = 6;

/// The width reserved for the summary, excluding its group columns.
const SUMMARY_WIDTH: usize = 76;
/// The width reserved for each group column.
const GROUP_COLUMN_WIDTH: usize = 8;

/// Renders the summary and the per-test table, which is collapsed to fit `row_budget`.
pub fn render_matrix(report: &RunReport, row_budget: RowBudget) -> String {
    let Some(first_result) = report.submissions.first() else {
        return String::new();
    };
    let group_column_count = match first_result.groups.len() {
        group_count @ 2..=MAX_GROUP_COLUMNS
            if SUMMARY_WIDTH + group_count * GROUP_COLUMN_WIDTH <= report.width =>
        {
            group_count
        }
        _ => 0,
    };
    let groups = first_result
        .groups
        .iter()
        .take(group_column_count)
        .map(|group| format!(" {}", group.name));
    let headings = ["", "Submission", "Verdict", ">Score"]
        .map(String::from)
        .into_iter();
    let trailing_headings = [">CPU", ">Memory", "First failure"].map(String::from);
    let mut summary = TextTable::with_headings(headings.chain(groups).chain(trailing_headings));
    let prefix_length = get_common_directory_length(report.submissions);
    for (index, result) in report.submissions.iter().enumerate() {
        let mut row = vec![
            TableCell::new(DIM, (index + 1).to_string()),
            TableCell::from_path(&result.path[prefix_length..]),
            result.verdict.into(),
            TableCell::new(BOLD, style::format_score(result.score, result.max_score)),
        ];
        let groups = result_summary::group_test_results(result)
            .into_iter()
            .take(group_column_count);
        row.extend(groups.map(|(group, tests)| {
            TableCell::new(
                style::get_verdict_style(group.verdict),
                format!(" {}", result_summary::format_pass_count(&tests)),
            )
        }));
        if let Some((_, usage)) = result_summary::find_peak_usage(result.tests.iter()) {
            row.extend([
                style::format_time(usage.cpu_time).into(),
                style::format_memory(usage.memory_bytes).into(),
            ]);
            row.extend(
                result
                    .find_first_failure()
                    .map(|test| TableCell::from_path(&test.name)),
            );
        }
        summary.add_row(row);
    }
    let row_budget = RowBudget(row_budget.0.saturating_sub(report.submissions.len() + 2));
    summary.render(report.width) + &render_test_rows(report, first_result, row_budget)
}

/// Returns the byte length of the directory prefix that all paths share, including its final `/`.
fn get_common_directory_length(submissions: &[SubmissionResult]) -> usize {
    let first_path = submissions.first().map_or("", |result| &result.path);
    let mut directories = first_path
        .rmatch_indices('/')
        .map(|(offset, _)| &first_path[..=offset]);
    let is_common_prefix = |directory: &&str| {
        submissions
            .iter()
            .all(|result| result.path.starts_with(directory))
    };
    directories.find(is_common_prefix).map_or(0, str::len)
}

/// Renders one row per test and one column per submission. A collapsed table keeps only failed
/// tests. Returns an empty string if it has no rows, or is too wide and the report is not verbose.
fn render_test_rows(
    report: &RunReport,
    first_result: &SubmissionResult,
    row_budget: RowBudget,
) -> String {
    let iter_test_results = |test_index: usize| {
        report
            .submissions
            .iter()
            .map(move |result| &result.tests[test_index])
    };
    let mut test_indices: Vec<_> = (0..first_result.tests.len()).collect();
    let mut omitted_count = 0;
    if !report.verbose && !row_budget.fits_all_tests(test_indices.len(), 0) {
        test_indices.retain(|&test_index| {
            iter_test_results(test_index).any(|test| test.verdict.is_failure())
        });
        // Prioritize each submission's first failure, so that no submission uses all the rows.
        let first_failure_indices = report.submissions.iter().filter_map(|result| {
            result
                .tests
                .iter()
                .position(|test| test.verdict.is_failure())
        });
        let first_failure_indices: HashSet<_> = first_failure_indices.collect();
        test_indices.sort_by_key(|test_index| !first_failure_indices.contains(test_index));
        omitted_count = test_indices
            .len()
            .saturating_sub(row_budget.get_collapsed_row_count());
        test_indices.truncate(row_budget.get_collapsed_row_count());
        test_indices.sort_unstable();
    }
    if test_indices.is_empty() {
        return String::new();
    }
    let numbers = (1..=report.submissions.len()).map(|number| number.to_string());
    let mut table = TextTable::with_headings(["Test".into()].into_iter().chain(numbers));
    for test_index in test_indices {
        let name = text::truncate_start(&first_result.tests[test_index].name, 48);
        let verdicts = iter_test_results(test_index).map(|test| match test.verdict {
            Verdict::Skip => TableCell::new(DIM, "-"),
            verdict => verdict.into(),
        });
        table.add_row([TableCell::from_path(&name)].into_iter().chain(verdicts));
    }
    if omitted_count > 0 {
        table.add_note(format!(
            "… and {omitted_count} more with failures; -v shows all"
        ));
    }
    let table = table.render(report.width);
    match report.verbose
        || table
            .lines()
            .all(|line| style::measure_width(line) <= report.width)
    {
        true => format!("\n{table}"),
        // Wrapped rows are unreadable, and the summary already names each first failure.
        false => String::new(),
    }
}
