//! Reports in GitHub Flavored Markdown.

use super::detection_matrix::DetectionTable;
use super::model::{RunReport, VerifyReport};
use super::result_summary::{self, format_peak_usage};
use super::style;
use super::verification::{self, FindingGroup, format_location};
use crate::author::verify::{DetectionMatrix, ProblemVerification};
use crate::base::text;
use crate::judge::{SubmissionResult, Verdict};

/// The number of failed tests, or lines of compiler output, listed per submission without `-v`.
const MAX_DETAIL_ROWS: usize = 20;

/// Escapes `text` so that it renders literally, provided that it does not start a line.
pub fn escape_markdown(text: &str) -> String {
    let text = text::escape_lines(text);
    let mut escaped = String::new();
    for (offset, character) in text.char_indices() {
        let (before, after) = (&text[..offset], &text[offset + character.len_utf8()..]);
        let is_syntax = match character {
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            // `:` and `www.` would start autolinks and emoji shortcodes.
            ':' => !after.is_empty() && !after.starts_with(' '),
            '.' => before.ends_with("www"),
            _ => r"\`*[]<>|&~#$@".contains(character),
        };
        escaped.extend(is_syntax.then_some('\\'));
        escaped.push(character);
    }
    escaped.replace('\n', "<br>")
}

/// Renders a table, escaping every cell. A heading that starts with `>` right-aligns its column.
pub fn render_table<Row: IntoIterator<Item: AsRef<str>>>(
    headings: impl IntoIterator<Item: AsRef<str>>,
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let header_cells =
        headings
            .into_iter()
            .map(|heading| match heading.as_ref().strip_prefix('>') {
                Some(right_aligned_heading) => {
                    (escape_markdown(right_aligned_heading), "--:".into())
                }
                None => (escape_markdown(heading.as_ref()), "---".into()),
            });
    let (headings, delimiters) = header_cells.unzip();
    let rows = rows.into_iter().map(|row| {
        row.into_iter()
            .map(|cell| escape_markdown(cell.as_ref()))
            .collect()
    });
    let format_row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    [headings, delimiters]
        .into_iter()
        .chain(rows)
        .map(format_row)
        .collect()
}

/// Returns the name of the first failed test, or an empty string if none failed.
fn get_first_failure_name(result: &SubmissionResult) -> String {
    result
        .find_first_failure()
        .map_or_default(|test| test.name.clone())
}

/// Renders a summary table, then the details of each failed submission (of all, if verbose).
pub fn render_run(report: &RunReport) -> String {
    let (name, limits) = (
        escape_markdown(&report.problem.name),
        report.problem.rules.limits,
    );
    let rows = report.submissions.iter().map(|result| {
        let [time, memory] = format_peak_usage(result.tests.iter());
        let score = style::format_score(result.score, result.max_score);
        let pass_count =
            result_summary::format_pass_count(&result.tests.iter().collect::<Vec<_>>());
        [
            result.path.clone(),
            result.verdict.to_string(),
            score,
            pass_count,
            time,
            memory,
        ]
    });
    let mut blocks = vec![
        format!("## {name}\n"),
        format!(
            "{}, {} · sandbox: {}\n",
            limits.time, limits.memory, report.isolation
        ),
        render_table(
            [
                "Submission",
                "Verdict",
                ">Score",
                ">Passed",
                ">CPU",
                ">Memory",
            ],
            rows,
        ),
    ];
    for result in report
        .submissions
        .iter()
        .filter(|result| report.verbose || result.verdict != Verdict::Ac)
    {
        blocks.push(format!("### {}\n", escape_markdown(&result.path)));
        blocks.extend(render_submission_details(result, report.verbose));
    }
    blocks.join("\n")
}

/// Returns the Markdown blocks that list the compiler output or the failed tests of `result`.
fn render_submission_details(result: &SubmissionResult, verbose: bool) -> Vec<String> {
    let max_rows = if verbose { usize::MAX } else { MAX_DETAIL_ROWS };
    let (body, total_count, noun) = if result.verdict == Verdict::Ce {
        let lines = result.message.lines();
        // Unlike a fenced code block, an indented one cannot be closed by its contents.
        let code_lines = lines
            .clone()
            .take(max_rows)
            .map(|line| format!("    {}\n", text::escape_lines(line)));
        (code_lines.collect(), lines.count(), "more line")
    } else {
        let tests = result
            .tests
            .iter()
            .filter(|test| verbose || test.verdict.is_failure());
        let rows = tests.clone().take(max_rows).map(|test| {
            let [time, memory] = format_peak_usage([test].into_iter());
            [
                test.name.clone(),
                test.verdict.to_string(),
                time,
                memory,
                test.message.clone(),
            ]
        });
        let headings = ["Test", "Verdict", ">CPU", ">Memory", "Message"];
        (render_table(headings, rows), tests.count(), "more failure")
    };
    let note = (total_count > max_rows).then(|| {
        format!(
            "… {}; -v shows all\n",
            text::format_count(total_count - max_rows, noun)
        )
    });
    [body].into_iter().chain(note).collect()
}

/// Renders each problem's findings, solutions and detection matrix, then the finding totals.
pub fn render_verify_report(report: &VerifyReport) -> String {
    let mut blocks = Vec::new();
    for verification in report.verifications {
        let test_count = text::format_count(verification.test_count, "test");
        blocks.push(format!(
            "## {}\n",
            escape_markdown(&verification.problem_name)
        ));
        blocks.push(format!("{test_count} · sandbox: {}\n", report.isolation));
        blocks.extend(
            FindingGroup::group_findings(&verification.findings, report.verbose)
                .iter()
                .flat_map(render_finding_group),
        );
        if !verification.solution_runs.is_empty() {
            blocks.extend(render_solutions(verification));
        }
        if report.show_matrix && !verification.solution_runs.is_empty() {
            let matrix = DetectionMatrix::from_solution_runs(&verification.solution_runs);
            blocks.extend(render_detection_matrix(&DetectionTable::new(
                matrix,
                report.verbose,
            )));
        }
    }
    let totals = verification::format_finding_totals(report.verifications);
    blocks.push(format!("**{}**\n", style::strip_styles(&totals)));
    blocks.join("\n")
}

fn render_finding_group(finding_group: &FindingGroup) -> Vec<String> {
    let rows = finding_group
        .displayed_findings
        .iter()
        .map(|finding| [format_location(finding), finding.message.clone()]);
    let mut blocks = vec![
        format!(
            "### {}: {}\n",
            finding_group.severity, finding_group.check.name
        ),
        render_table(["File", "Finding"], rows),
    ];
    blocks.extend(finding_group.format_omission_note().map(|note| note + "\n"));
    blocks.push(format!("Help: {}.\n", finding_group.check.help));
    blocks
}

/// Returns the Markdown blocks for the table of solutions and for the time limit analysis.
fn render_solutions(verification: &ProblemVerification) -> Vec<String> {
    let rows = verification.solution_runs.iter().map(|solution_run| {
        let [time, _] = format_peak_usage(solution_run.result.tests.iter());
        [
            if solution_run.meets_expectations {
                "✓"
            } else {
                "✗"
            }
            .into(),
            solution_run.solution_name.clone(),
            solution_run.expectation_summary.clone(),
            solution_run.result.verdict.to_string(),
            time,
            get_first_failure_name(&solution_run.result),
        ]
    });
    let mut blocks = vec![
        "### Solutions\n".into(),
        render_table(
            ["", "Solution", "Expected", "Got", ">CPU", "First failure"],
            rows,
        ),
    ];
    let analysis_lines = verification
        .time_limit_analysis
        .iter()
        .flat_map(verification::format_time_limit_analysis);
    let lines = analysis_lines.enumerate().map(|(index, line)| {
        format!(
            "{}{}\n",
            if index > 0 { "- " } else { "" },
            escape_markdown(line.trim_start())
        )
    });
    blocks.extend(
        verification
            .time_limit_analysis
            .is_some()
            .then(|| lines.collect()),
    );
    blocks
}

/// Returns the Markdown blocks for `matrix`. A page is too narrow for one column per solution, so
/// each test lists the numbers of the solutions that it detects.
fn render_detection_matrix(matrix: &DetectionTable) -> Vec<String> {
    let format_number = |index: usize| (index + 1).to_string();
    let solutions = matrix
        .solutions
        .iter()
        .enumerate()
        .map(|(index, solution)| {
            [
                format_number(index),
                solution.name.into(),
                text::format_count(solution.detecting_tests.len(), "test"),
                solution
                    .get_sole_detecting_test()
                    .unwrap_or_default()
                    .into(),
            ]
        });
    let tests = matrix.tests.iter().map(|(name, solution_indices)| {
        let numbers: Vec<_> = solution_indices
            .iter()
            .copied()
            .map(format_number)
            .collect();
        [name.to_string(), numbers.join(", ")]
    });
    let mut blocks = vec![
        "### Which tests catch which solutions\n".into(),
        render_table(
            [">", "Solution", ">Caught by", "Detected only by"],
            solutions,
        ),
        render_table(["Test", "Catches"], tests),
    ];
    blocks.extend(matrix.format_omission_note().map(|note| note + "\n"));
    blocks
}
