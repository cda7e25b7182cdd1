//! The terminal report of `verify`, and the formatters of findings that other formats share.

use super::detection_matrix::DetectionTable;
use super::model::VerifyReport;
use super::result_summary;
use super::style::{BOLD, DIM, GREEN, RED, YELLOW, apply_style};
use super::table_layout::{TableCell, TextTable};
use crate::author::verify::findings::{Severity, VerifyCheck, VerifyFinding};
use crate::author::verify::{
    DetectionMatrix, ProblemVerification, SlowestTest, SolutionRun, TimeLimitAnalysis,
    count_findings,
};
use crate::base::text;
use crate::base::units::Time;

/// The number of findings displayed per check and severity without `-v`.
const MAX_FINDINGS_PER_CHECK: usize = 10;

/// Renders each problem's solutions, time limit analysis and findings, then the finding totals.
pub fn render_verify_report(report: &VerifyReport) -> String {
    let mut sections = Vec::new();
    for verification in report.verifications {
        let name = apply_style(BOLD, text::escape_nonprintable(&verification.problem_name));
        let subtitle = format!(
            "· {} · sandbox: {}",
            text::format_count(verification.test_count, "test"),
            report.isolation
        );
        sections.push(format!("{name} {}\n", apply_style(DIM, subtitle)));
        if !verification.solution_runs.is_empty() {
            sections.push(render_solution_table(
                &verification.solution_runs,
                report.width,
            ));
        }
        if report.show_matrix && !verification.solution_runs.is_empty() {
            let matrix = DetectionMatrix::from_solution_runs(&verification.solution_runs);
            sections.push(DetectionTable::new(matrix, report.verbose).render(report.width));
        }
        if let Some(analysis) = &verification.time_limit_analysis {
            let lines = format_time_limit_analysis(analysis).into_iter();
            sections.push(
                lines
                    .map(|line| format!("  {}\n", text::escape_nonprintable(line)))
                    .collect(),
            );
        }
        sections.extend(
            FindingGroup::group_findings(&verification.findings, report.verbose)
                .iter()
                .map(render_finding_group),
        );
    }
    sections.push(format!("{}\n", format_finding_totals(report.verifications)));
    sections.join("\n")
}

fn render_solution_table(solution_runs: &[SolutionRun], width: usize) -> String {
    let mut table =
        TextTable::with_headings(["", "Solution", "Expected", "Got", ">CPU", "First failure"]);
    for solution_run in solution_runs {
        let [time, _] = result_summary::format_peak_usage(solution_run.result.tests.iter());
        let failed_test_name = solution_run
            .result
            .find_first_failure()
            .map(|test| test.name.clone());
        table.add_row([
            if solution_run.meets_expectations {
                TableCell::new(GREEN, "✓")
            } else {
                TableCell::new(RED, "✗")
            },
            TableCell::from_path(&solution_run.solution_name),
            TableCell::new(
                DIM,
                text::truncate_end(&solution_run.expectation_summary, 36),
            ),
            solution_run.result.verdict.into(),
            time.into(),
            failed_test_name.unwrap_or_default().into(),
        ]);
    }
    table.render(width)
}

/// Returns a line with the range of time limits that meet both margins, followed by a line with the
/// calculation of each known bound.
pub fn format_time_limit_analysis(analysis: &TimeLimitAnalysis) -> Vec<String> {
    let (min_limit, max_limit) = (analysis.get_min_time_limit(), analysis.get_max_time_limit());
    let limit = Time(analysis.time_limit);
    let range = match (
        min_limit.map(Time::from_measurement),
        max_limit.map(Time::from_measurement),
    ) {
        (Some(min_limit), Some(max_limit)) if min_limit > max_limit => {
            "no limit meets both margins".into()
        }
        (Some(min_limit), Some(max_limit)) => {
            format!("any limit from {min_limit} to {max_limit} meets the margins")
        }
        (Some(min_limit), None) => format!("any limit of at least {min_limit} meets the margins"),
        (None, max_limit) => format!(
            "any limit of at most {} meets the margins",
            max_limit.unwrap_or(limit)
        ),
    };
    let format_bound = |measurement: &SlowestTest, operator, factor, bound, description| {
        let (time, bound) = (
            Time::from_measurement(measurement.cpu_time),
            Time::from_measurement(bound),
        );
        let killed_suffix = if measurement.was_stopped {
            ", stopped"
        } else {
            ""
        };
        format!(
            "  {time} {operator} {factor} = {bound}  ({description}: {} on {}{killed_suffix})",
            measurement.solution_name, measurement.test_name
        )
    };
    let lower_bound = analysis.slowest_accepted.as_ref().zip(min_limit);
    let lower_bound = lower_bound.map(|(slowest_accepted, min_limit)| {
        format_bound(
            slowest_accepted,
            '×',
            analysis.margins.accepted,
            min_limit,
            "slowest AC",
        )
    });
    let upper_bound = analysis.fastest_too_slow.as_ref().zip(max_limit);
    let upper_bound = upper_bound.map(|(fastest_too_slow, max_limit)| {
        format_bound(
            fastest_too_slow,
            '÷',
            analysis.margins.too_slow,
            max_limit,
            "quickest TLE",
        )
    });
    [format!("The time limit is {limit}; {range}:")]
        .into_iter()
        .chain(lower_bound)
        .chain(upper_bound)
        .collect()
}

/// Formats the location of `finding` as `FILE` or `FILE:LINE`.
pub fn format_location(finding: &VerifyFinding) -> String {
    let line = finding.line.map_or_default(|line| format!(":{line}"));
    format!("{}{line}", finding.file.display())
}

/// The findings with the same check and severity, whose help text is displayed once.
pub struct FindingGroup<'a> {
    /// The severity of every finding in the group.
    pub severity: Severity,
    /// The check that produced the findings.
    pub check: &'static VerifyCheck,
    /// The findings to display, in their original order.
    pub displayed_findings: Vec<&'a VerifyFinding>,
    omitted_count: usize,
}

impl<'a> FindingGroup<'a> {
    /// Groups `findings` in order of first appearance. Unless `verbose` is set, each group displays
    /// at most [`MAX_FINDINGS_PER_CHECK`] of them.
    pub fn group_findings(findings: &'a [VerifyFinding], verbose: bool) -> Vec<Self> {
        let mut groups = indexmap::IndexMap::new();
        for finding in findings {
            let VerifyFinding {
                severity, check, ..
            } = *finding;
            let group = groups.entry((severity, check.name)).or_insert(Self {
                severity,
                check,
                displayed_findings: Vec::new(),
                omitted_count: 0,
            });
            match verbose || group.displayed_findings.len() < MAX_FINDINGS_PER_CHECK {
                true => group.displayed_findings.push(finding),
                false => group.omitted_count += 1,
            }
        }
        groups.into_values().collect()
    }

    /// Returns a note that counts the omitted findings, or `None` if there are none.
    pub fn format_omission_note(&self) -> Option<String> {
        (self.omitted_count > 0).then(|| format!("… and {} more; -v shows all", self.omitted_count))
    }
}

fn render_finding_group(group: &FindingGroup) -> String {
    let style = match group.severity {
        Severity::Error => RED,
        Severity::Warning => YELLOW,
    };
    let label = apply_style(
        style.bold(),
        format!("{}[{}]", group.severity, group.check.name),
    );
    let lines = group.displayed_findings.iter().map(|finding| {
        let message = text::escape_lines(&finding.message).replace('\n', "\n    ");
        format!(
            "{label} {}: {message}\n",
            text::escape_nonprintable(format_location(finding))
        )
    });
    let note = group
        .format_omission_note()
        .map(|note| format!("  {}\n", apply_style(DIM, note)));
    let help = format!("  {} {}\n", apply_style(BOLD, "help:"), group.check.help);
    lines.chain(note).chain([help]).collect()
}

/// Formats the styled totals over all `verifications`, such as `1 error, 0 warnings`.
pub fn format_finding_totals(verifications: &[ProblemVerification]) -> String {
    let (error_count, warning_count) = (
        count_findings(verifications, Severity::Error),
        count_findings(verifications, Severity::Warning),
    );
    let style = match (error_count, warning_count) {
        (0, 0) => GREEN,
        (0, _) => YELLOW,
        _ => RED,
    };
    apply_style(
        style.bold(),
        format!(
            "{}, {}",
            text::format_count(error_count, "error"),
            text::format_count(warning_count, "warning")
        ),
    )
}
