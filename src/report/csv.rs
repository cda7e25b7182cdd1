//! CSV reports, escaped so that a spreadsheet opens them without altering or evaluating a field.

use anyhow::Result;

use super::json::to_milliseconds;
use super::model::{RunReport, VerifyReport};
use crate::base::text;
use crate::judge::{SubmissionResult, TestResult};

/// Marks the file as UTF-8. Without it, Excel decodes the file in the system code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// An escaped CSV field. Only text is escaped, so a negative number stays numeric.
#[derive(Clone)]
pub struct CsvField(String);

impl CsvField {
    /// Creates a one-line text field. Text that a spreadsheet would evaluate as a formula gets a
    /// leading apostrophe.
    pub fn from_text(text: impl ToString) -> Self {
        const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
        let text = text::escape_nonprintable(text.to_string());
        match text.trim_start().starts_with(FORMULA_STARTS) {
            true => Self(format!("'{text}")),
            false => Self(text),
        }
    }

    /// Creates a text field that also gets the apostrophe if a spreadsheet would convert `name` to
    /// a number, a date or a boolean.
    pub fn from_name(name: &str) -> Self {
        const DATE_TOKENS: &str = "am pm jan feb mar apr may jun jul aug sep sept oct nov dec \
            january february march april june july august september october november december";
        let lowercase_name = name.to_lowercase();
        let tokens = lowercase_name
            .split(|character: char| character.is_numeric() || " .,:/-+%$¥()".contains(character));
        let mut tokens = tokens.filter(|token| !token.is_empty());
        let has_digits = name.contains(char::is_numeric);
        let is_reinterpreted = match lowercase_name.trim() {
            "true" | "false" => true,
            // A spreadsheet displays a small integer in canonical form unchanged.
            _ if name
                .parse::<u32>()
                .is_ok_and(|number| number.to_string() == name) =>
            {
                false
            }
            _ => {
                let is_exponent =
                    |token: &str| token == "e" && lowercase_name.starts_with(char::is_numeric);
                has_digits
                    && tokens.all(|token| {
                        is_exponent(token)
                            || DATE_TOKENS.split(' ').any(|date_token| date_token == token)
                    })
            }
        };
        match Self::from_text(name) {
            Self(text) if is_reinterpreted && !text.starts_with('\'') => Self(format!("'{text}")),
            field => field,
        }
    }

    /// Creates a numeric field.
    pub fn from_number(number: f64) -> Self {
        Self(number.to_string())
    }
}

/// Formats `headings` and `rows` as an RFC 4180 file with a byte-order mark.
pub fn format_csv(
    headings: &[&str],
    rows: impl IntoIterator<Item = Vec<CsvField>>,
) -> Result<String> {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::from(BYTE_ORDER_MARK));
    let headings = headings.iter().map(CsvField::from_text).collect();
    for row in std::iter::once(headings).chain(rows) {
        writer.write_record(row.iter().map(|field| &field.0))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// Renders one row per submission and test.
pub fn render_run(report: &RunReport) -> Result<String> {
    let submissions = report.submissions.iter();
    render_test_rows(submissions.map(|result| (&report.problem.name, &result.path, result)))
}

/// Renders one row per finding or, with `show_matrix`, one row per solution and test.
pub fn render_verify_report(report: &VerifyReport) -> Result<String> {
    let verifications = report.verifications.iter();
    if report.show_matrix {
        return render_test_rows(verifications.flat_map(|verification| {
            let solution_runs = verification.solution_runs.iter();
            solution_runs.map(|solution_run| {
                (
                    &verification.problem_name,
                    &solution_run.solution_name,
                    &solution_run.result,
                )
            })
        }));
    }
    let rows = verifications.flat_map(|verification| {
        verification.findings.iter().map(|finding| {
            vec![
                CsvField::from_text(&verification.problem_name),
                CsvField::from_text(finding.severity),
                CsvField::from_text(finding.check.name),
                CsvField::from_text(finding.file.display()),
                (finding.line).map_or(CsvField::from_text(""), |line| {
                    CsvField::from_number(line as f64)
                }),
                CsvField::from_text(&finding.message),
                CsvField::from_text(finding.check.help),
            ]
        })
    });
    let headings = [
        "problem", "severity", "check", "file", "line", "message", "remedy",
    ];
    format_csv(&headings, rows)
}

/// Renders one row for each test of each `(problem name, submission name, result)`.
fn render_test_rows<'a>(
    submissions: impl Iterator<Item = (&'a String, &'a String, &'a SubmissionResult)>,
) -> Result<String> {
    let rows = submissions.flat_map(|(problem, submission, result)| {
        result.tests.iter().map(move |test: &TestResult| {
            vec![
                CsvField::from_text(problem),
                CsvField::from_text(submission),
                CsvField::from_text(result.verdict),
                CsvField::from_number(result.score),
                CsvField::from_text(&test.name),
                CsvField::from_text(&test.group),
                CsvField::from_text(test.verdict),
                CsvField::from_number(to_milliseconds(test.get_usage_or_zero().cpu_time)),
                CsvField::from_number(to_milliseconds(test.get_usage_or_zero().wall_time)),
                CsvField::from_number((test.get_usage_or_zero().memory_bytes >> 10) as f64),
                CsvField::from_text(&test.message),
            ]
        })
    });
    let headings = [
        "problem",
        "submission",
        "submission_verdict",
        "submission_score",
        "test",
        "group",
        "verdict",
        "cpu_ms",
        "wall_ms",
        "memory_kib",
        "message",
    ];
    format_csv(&headings, rows)
}
