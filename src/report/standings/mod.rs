//! The reports of `contest`. The JSON and HTML formats are streamed, since they may contain a
//! million test results.

mod json;
pub(super) mod model;
mod naming_check;
mod table;

use anyhow::{Result, bail};

use super::csv::{self, CsvField};
use super::model::{ReportFormat, ReportSink};
use super::{html, markdown};
use crate::base::diagnostic::diagnostic;
pub use model::StandingsReport;
use model::{format_rank, format_score_cell, format_total};
pub use naming_check::render_naming_check;
pub use table::{render_not_run_reasons, render_summary};

/// Fails if standings cannot be rendered in `format`. Call it before judging starts.
pub fn validate_format(format: ReportFormat) -> Result<()> {
    if format == ReportFormat::Junit {
        bail!(
            diagnostic!("standings do not support --format junit")
                .with_help("choose table, csv, json, html or markdown")
        );
    }
    Ok(())
}

impl StandingsReport<'_> {
    /// Renders the standings in `format` and writes them to `sink`.
    pub fn render(&self, format: ReportFormat, sink: ReportSink) -> Result<()> {
        match format {
            ReportFormat::Table => sink(&table::render_table(self)),
            ReportFormat::Json => json::render_json(self, sink),
            ReportFormat::Html => html::render_standings(self, sink),
            ReportFormat::Csv => sink(&self.render_csv()?),
            ReportFormat::Markdown => sink(&self.render_markdown()),
            ReportFormat::Junit => validate_format(format),
        }
    }

    fn render_csv(&self) -> Result<String> {
        let headings = ["rank", "contestant"]
            .into_iter()
            .chain(self.iter_problem_names())
            .chain(["total"]);
        let rows = self.standings.rows.iter().map(|row| {
            let format_number = |number: Option<f64>, placeholder| {
                number.map_or(CsvField::from_text(placeholder), CsvField::from_number)
            };
            let score_cells = row
                .scores
                .iter()
                .map(|problem_score| format_number(problem_score.get_points(), "JE"));
            let leading_cells = [
                format_number(row.rank.map(|rank| rank as f64), ""),
                CsvField::from_name(&row.contestant.name),
            ];
            leading_cells
                .into_iter()
                .chain(score_cells)
                .chain([format_number(row.total, "")])
                .collect()
        });
        csv::format_csv(&headings.collect::<Vec<_>>(), rows)
    }

    fn render_markdown(&self) -> String {
        let max_scores = self.compute_max_scores();
        let rows = self.standings.rows.iter().map(|row| {
            let score_cells = row
                .scores
                .iter()
                .zip(&max_scores)
                .map(|(problem_score, &max_score)| format_score_cell(problem_score, max_score));
            let leading_cells = [format_rank(row), row.contestant.name.clone()];
            leading_cells
                .into_iter()
                .chain(score_cells)
                .chain([format_total(row)])
                .collect::<Vec<_>>()
        });
        let title = markdown::escape_markdown(&self.standings.contest.title);
        format!(
            "## {title}\n\n{}",
            markdown::render_table(self.build_headings(), rows)
        )
    }
}
