//! Renders results in each report format. This layer makes no judging decisions.

pub mod annotations;
pub mod csv;
mod detection_matrix;
mod diff;
mod failure;
mod html;
mod json;
mod junit;
mod markdown;
mod model;
mod progress;
pub mod regen_changes;
mod result_summary;
mod row_budget;
pub mod show;
pub mod standings;
pub mod stress;
pub mod style;
mod submission_matrix;
mod table_layout;
#[cfg(test)]
mod tests;
pub mod transcript;
mod verdict_table;
mod verification;

use anyhow::Result;

use annotations::Annotation;
pub use failure::format_rerun_result;
pub use json::JsonRunReport;
pub use model::{ReportFormat, ReportSink, RunReport, VerifyReport};
pub use progress::ProgressDisplay;
pub use table_layout::{TableCell, TextTable};

impl ReportFormat {
    /// Returns the number of failed tests per submission whose details this format shows.
    pub fn get_detailed_failure_limit(self) -> usize {
        if self == Self::Html {
            html::MAX_DETAILED_FAILURES
        } else {
            1
        }
    }
}

impl RunReport<'_> {
    /// Renders the report in `format`.
    pub fn render(&self, format: ReportFormat) -> Result<String> {
        match format {
            ReportFormat::Table => Ok(verdict_table::render_run(self)),
            ReportFormat::Json => json::render_run(self),
            ReportFormat::Junit => junit::render_run(self),
            ReportFormat::Markdown => Ok(markdown::render_run(self)),
            ReportFormat::Csv => csv::render_run(self),
            ReportFormat::Html => Ok(html::render_run(self)),
        }
    }

    /// Returns the annotations and the Markdown job summary for GitHub Actions.
    pub fn render_for_github_actions(&self) -> (Vec<Annotation<'_>>, String) {
        (annotations::annotate_run(self), markdown::render_run(self))
    }
}

impl VerifyReport<'_> {
    /// Renders the report in `format`.
    pub fn render(&self, format: ReportFormat) -> Result<String> {
        match format {
            ReportFormat::Table => Ok(verification::render_verify_report(self)),
            ReportFormat::Json => json::render_verify_report(self),
            ReportFormat::Junit => junit::render_verify_report(self),
            ReportFormat::Markdown => Ok(markdown::render_verify_report(self)),
            ReportFormat::Csv => csv::render_verify_report(self),
            ReportFormat::Html => Ok(html::render_verify_report(self)),
        }
    }

    /// Returns the annotations and the Markdown job summary for GitHub Actions.
    pub fn render_for_github_actions(&self) -> (Vec<Annotation<'_>>, String) {
        (
            annotations::annotate_verify(self),
            markdown::render_verify_report(self),
        )
    }
}
