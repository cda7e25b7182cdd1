//! The terminal report of `run`. Unless it is verbose, it is collapsed to fit on one screen.

use super::model::RunReport;
use super::result_summary::{
    find_peak_usage, format_pass_count, format_peak_usage, group_test_results,
};
use super::row_budget::RowBudget;
use super::style::{self, BOLD, DIM, PLAIN, YELLOW, apply_style};
use super::table_layout::{TableCell, TextTable};
use super::{failure, submission_matrix};
use crate::base::text;
use crate::judge::{GroupResult, SubmissionResult, TestResult, Verdict};

/// Renders the heading, the table of tests or of submissions, and the first failure's details.
pub fn render_run(report: &RunReport) -> String {
    let mut sections = vec![render_heading(report)];
    let failed_results = report
        .submissions
        .iter()
        .filter(|result| result.verdict.is_failure());
    let detailed_results = failed_results.take(if report.verbose { usize::MAX } else { 1 });
    sections.extend(detailed_results.map(|result| failure::render_failure(report, result)));
    if let [result] = report.submissions {
        sections.push(render_footer(result, report.width));
    }
    // Also reserve a blank line per section, the table's heading row and the next shell prompt.
    let reserved_rows =
        style::count_screen_rows(&sections.concat(), report.width) + sections.len() + 2;
    let row_budget = RowBudget(report.height.saturating_sub(reserved_rows));
    match report.submissions {
        [result] if result.verdict == Verdict::Ce => {}
        [result] => sections.insert(1, render_test_table(report, result, row_budget)),
        _ => sections.insert(1, submission_matrix::render_matrix(report, row_budget)),
    }
    sections.join("\n")
}

/// Renders the first line: the problem, the submission or their count, the limits and the sandbox.
/// A path that does not fit is reduced to its file name.
fn render_heading(report: &RunReport) -> String {
    let limits = report.problem.rules.limits;
    let limits_text = format!(
        "{}, {} · sandbox: {}",
        limits.time, limits.memory, report.isolation
    );
    let name = text::escape_nonprintable(&report.problem.name);
    let subject = match report.submissions {
        [result] => {
            let format_subject =
                |path: &str| text::escape_nonprintable(format!("{path} ({})", result.language));
            let full_subject = format_subject(&result.path);
            match text::get_display_width(&format!("{name} · {full_subject} · {limits_text}"))
                <= report.width
            {
                true => full_subject,
                false => format_subject(result.path.rsplit('/').next().unwrap_or_default()),
            }
        }
        results => text::format_count(results.len(), "submission"),
    };
    format!(
        "{} · {subject} {}\n",
        apply_style(BOLD, name),
        apply_style(DIM, format!("· {limits_text}"))
    )
}

fn is_failed_or_near_limit(test: &TestResult) -> bool {
    test.verdict.is_failure() || test.is_near_limit
}

/// Formats the name of `test` for a row below its group: indented, and without the group prefix.
fn format_test_name(test: &TestResult) -> String {
    let relative_name = test.name.strip_prefix(&format!("{}/", test.group));
    format!(
        "  {}",
        text::truncate_end(relative_name.unwrap_or(&test.name), 40)
    )
}

/// A group with all of its tests, and the subset of them that get a row.
struct GroupRows<'a> {
    group: &'a GroupResult,
    tests: Vec<&'a TestResult>,
    displayed_tests: Vec<&'a TestResult>,
}

/// Reduces `groups` to at most `max_rows` rows, keeping only failed and near-limit tests. Failed
/// groups take priority, and the test rows are distributed evenly among the groups.
fn collapse_groups(groups: &mut Vec<GroupRows>, max_rows: usize) {
    let has_notable_test = |group_rows: &GroupRows| {
        group_rows
            .tests
            .iter()
            .any(|test| is_failed_or_near_limit(test))
    };
    if groups.len() + usize::from(groups.iter().any(has_notable_test)) > max_rows {
        groups.sort_by_key(|group_rows| {
            (
                !group_rows.group.verdict.is_failure(),
                !has_notable_test(group_rows),
            )
        });
        groups.truncate(max_rows / 2);
    }
    for group_rows in groups.iter_mut() {
        group_rows
            .displayed_tests
            .retain(|test| is_failed_or_near_limit(test));
        group_rows
            .displayed_tests
            .sort_by_key(|test| !test.verdict.is_failure());
    }
    // Allocate round-robin: every group gets its first test row before any gets its second.
    let candidates = groups
        .iter()
        .enumerate()
        .flat_map(|(group_index, group_rows)| {
            (0..group_rows.displayed_tests.len().min(max_rows)).map(move |rank| (rank, group_index))
        });
    let mut candidates: Vec<_> = candidates.collect();
    candidates.sort_unstable();
    candidates.truncate(max_rows - groups.len());
    for (index, group_rows) in groups.iter_mut().enumerate() {
        let allocated_rows = candidates
            .iter()
            .filter(|&&(_, group_index)| group_index == index);
        group_rows.displayed_tests.truncate(allocated_rows.count());
    }
}

/// Returns a note that counts the failed tests and the groups without a row, if there are any.
fn format_omission_note(result: &SubmissionResult, groups: &[GroupRows]) -> Option<String> {
    let displayed_tests = groups
        .iter()
        .flat_map(|group_rows| &group_rows.displayed_tests);
    let is_failure = |test: &&TestResult| test.verdict.is_failure();
    let omitted_failures = result.tests.iter().filter(is_failure).count()
        - displayed_tests.copied().filter(is_failure).count();
    let counts = [
        (omitted_failures, "more failure"),
        (result.groups.len() - groups.len(), "more group"),
    ];
    let counts = counts.into_iter().filter(|&(count, _)| count > 0);
    let counts: Vec<_> = counts
        .map(|(count, noun)| text::format_count(count, noun))
        .collect();
    (!counts.is_empty()).then(|| format!("… {}; -v shows all", counts.join(" and ")))
}

/// Renders a row for each group of `result`, followed by rows for its tests.
fn render_test_table(
    report: &RunReport,
    result: &SubmissionResult,
    row_budget: RowBudget,
) -> String {
    let mut table = TextTable::with_headings(["Test", "Verdict", ">CPU", ">Memory", ""]);
    let groups = group_test_results(result)
        .into_iter()
        .map(|(group, tests)| GroupRows {
            group,
            displayed_tests: tests.clone(),
            tests,
        });
    let mut groups: Vec<_> = groups.collect();
    if !report.verbose && !row_budget.fits_all_tests(result.tests.len(), groups.len()) {
        collapse_groups(&mut groups, row_budget.get_collapsed_row_count());
    }
    for GroupRows {
        group,
        tests,
        displayed_tests,
    } in &groups
    {
        let points = style::format_score(group.score, group.max_score);
        let summary = match (tests.is_empty(), group.max_score == 0.0) {
            (true, _) => format!("{points} points"),
            (false, true) => format!("{} passed", format_pass_count(tests)),
            (false, false) => format!("{} passed, {points} points", format_pass_count(tests)),
        };
        let name = TableCell::new(BOLD, text::truncate_end(&group.name, 40));
        table.add_row(build_table_row(
            name,
            group.verdict,
            tests,
            TableCell::new(DIM, summary),
        ));
        for test in displayed_tests {
            let reason = match (test.is_near_limit, test.message.as_str()) {
                (true, "") => TableCell::new(YELLOW, "close to the time limit"),
                (true, message) => TableCell::new(PLAIN, format!("{message} (close)")),
                (false, message) => TableCell::new(PLAIN, message),
            };
            table.add_row(build_table_row(
                format_test_name(test).into(),
                test.verdict,
                &[test],
                reason,
            ));
        }
    }
    if let Some(note) = format_omission_note(result, &groups) {
        table.add_note(note);
    }
    table.render(report.width)
}

/// Builds the row of a test or a group, with the peak time and memory of `tests`.
fn build_table_row(
    name: TableCell,
    verdict: Verdict,
    tests: &[&TestResult],
    reason: TableCell,
) -> [TableCell; 5] {
    let [time, memory] = format_peak_usage(tests.iter().copied());
    [name, verdict.into(), time.into(), memory.into(), reason]
}

/// Renders the last line: the verdict, score, pass count, slowest test and peak memory.
fn render_footer(result: &SubmissionResult, width: usize) -> String {
    let verdict = apply_style(style::get_verdict_style(result.verdict), result.verdict);
    let score = apply_style(BOLD, style::format_score(result.score, result.max_score));
    let mut footer = format!("{verdict} {score}");
    if let Some((slowest, usage)) = find_peak_usage(result.tests.iter()) {
        let tests: Vec<_> = result.tests.iter().collect();
        let (time, name) = (
            style::format_time(usage.cpu_time),
            text::escape_nonprintable(&slowest.name),
        );
        let (pass_count, memory) = (
            format_pass_count(&tests),
            style::format_memory(usage.memory_bytes),
        );
        let format_statistics = |name: &str| {
            format!(" · {pass_count} passed · slowest {time} ({name}) · peak {memory}")
        };
        let name_width = width.saturating_sub(style::measure_width(
            &(footer.clone() + &format_statistics("")),
        ));
        footer += &format_statistics(&text::truncate_start(&name, name_width.max(12)));
    }
    footer + "\n"
}
