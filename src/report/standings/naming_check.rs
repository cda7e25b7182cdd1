//! The report of `contest --check`: misnamed sources and skipped files.

use anyhow::{Result, bail};
use serde_json::json;

use crate::base::diagnostic::diagnostic;
use crate::base::text;
use crate::contest::{Contest, SourceStatus};
use crate::report::csv::{self, CsvField};
use crate::report::model::ReportFormat;
use crate::report::style::PLAIN;
use crate::report::table_layout::{TableCell, TextTable};
use crate::report::{json, markdown};

const HEADINGS: [&str; 3] = ["Contestant", "Problem", "Reason"];

/// Renders the naming errors and skipped files of `contest`. Fails if `format` is HTML or JUnit.
pub fn render_naming_check(
    contest: &Contest,
    format: ReportFormat,
    width: usize,
) -> Result<String> {
    let skip_reasons: Vec<_> = contest
        .skipped_files
        .iter()
        .map(ToString::to_string)
        .collect();
    let naming_errors = contest.iter_source_errors();
    let skipped_rows = skip_reasons.iter().map(|reason| ["", "", reason]);
    match format {
        ReportFormat::Table => Ok(render_table(contest, width)),
        ReportFormat::Markdown => Ok(markdown::render_table(
            HEADINGS,
            naming_errors.chain(skipped_rows),
        )),
        ReportFormat::Csv => {
            let rows = naming_errors
                .chain(skipped_rows)
                .map(|naming_error| naming_error.map(CsvField::from_name).into());
            csv::format_csv(&["contestant", "problem", "reason"], rows)
        }
        ReportFormat::Json => {
            let entries = naming_errors.map(|[contestant, problem, reason]| {
                json!({"contestant": contestant, "problem": problem, "reason": reason})
            });
            json::to_json_line(&json!({
                "schema": json::SCHEMA_VERSION,
                "faults": entries.collect::<Vec<_>>(),
                "skipped": contest.skipped_files,
            }))
        }
        ReportFormat::Html | ReportFormat::Junit => {
            bail!(
                diagnostic!("--check does not support --format html or junit")
                    .with_help("choose table, csv, json or markdown")
            )
        }
    }
}

/// Renders the naming errors, the skipped files and a line of totals for a terminal.
fn render_table(contest: &Contest, width: usize) -> String {
    let mut table = TextTable::with_headings(HEADINGS);
    for naming_error in contest.iter_source_errors() {
        table.add_row(naming_error.map(|text| TableCell::new(PLAIN, text)));
    }
    let iter_source_statuses = || {
        contest
            .contestants
            .iter()
            .flat_map(|contestant| &contestant.source_statuses)
    };
    let source_count = iter_source_statuses()
        .filter_map(SourceStatus::get_source_spec)
        .count();
    let absent_count = iter_source_statuses()
        .filter(|source_status| matches!(source_status, SourceStatus::Absent))
        .count();
    let error_count = contest.iter_source_errors().count();
    // Skipped files are plain lines, since a table would truncate a long path.
    let mut skipped_lines: String =
        (contest.skipped_files.iter().map(|file| format!("{file}\n"))).collect();
    let mut skipped_suffix = String::new();
    if !contest.skipped_files.is_empty() {
        skipped_lines.push('\n');
        skipped_suffix = format!(
            " · {}",
            text::format_count(contest.skipped_files.len(), "skipped file")
        );
    }
    format!(
        "{}{skipped_lines}{} · {} found · {absent_count} not submitted · {}{skipped_suffix}\n",
        if error_count > 0 {
            table.render(width) + "\n"
        } else {
            String::new()
        },
        text::format_count(contest.contestants.len(), "contestant"),
        text::format_count(source_count, "source"),
        text::format_count(error_count, "naming problem"),
    )
}
