//! The report of `show`: one test's recipe, input, answer and drawing.

use super::failure::{
    self, MAX_DISPLAY_BYTES, format_labelled_lines, to_display_lines, truncate_lines,
};
use super::style::{BOLD, DIM, apply_style};
use crate::base::text;
use crate::base::units::Size;
use crate::builtin::Drawing;

/// The number of lines displayed of the input and of the answer without `-v`.
const MAX_LINES: usize = 30;

/// The contents of one test, for display on a terminal.
pub struct TestReport<'a> {
    /// The test's name, or the path of an input file that is not a test.
    pub name: &'a str,
    /// The recipe that generates the input, if it is generated.
    pub recipe: Option<String>,
    /// The contents of the input file.
    pub input: &'a [u8],
    /// The expected output, if it is stored or the solver can compute it.
    pub answer: Option<&'a [u8]>,
    /// The drawing of the input, if the problem can draw it.
    pub drawing: Option<Box<dyn Drawing>>,
}

impl TestReport<'_> {
    /// Renders the test in `width` columns. If `verbose` is set, the files are not truncated.
    pub fn render(&self, width: usize, verbose: bool) -> String {
        let format_lines = |bytes: &[u8]| match verbose {
            true => to_display_lines(bytes, usize::MAX),
            false => {
                let note = format!("… {} in all; -v shows all", Size(bytes.len() as u64));
                truncate_lines(
                    to_display_lines(
                        &bytes[..bytes.len().min(MAX_DISPLAY_BYTES)],
                        failure::get_content_width(width),
                    ),
                    MAX_LINES,
                    &note,
                )
            }
        };
        let mut report = format!(
            "{}\n",
            apply_style(BOLD, text::escape_nonprintable(self.name))
        );
        report += &format_labelled_lines(
            "recipe",
            Vec::from_iter(self.recipe.iter().map(text::escape_nonprintable)),
        );
        report += &format_labelled_lines("input", format_lines(self.input));
        report += &format_labelled_lines("answer", self.answer.map_or_default(format_lines));
        if let Some(drawing) = &self.drawing {
            let format_too_wide_note = || {
                vec![apply_style(
                    DIM,
                    "The drawing is wider than the terminal; --svg supports any size.",
                )]
            };
            let lines = drawing
                .render_lines(width.saturating_sub(2), usize::MAX)
                .unwrap_or_else(format_too_wide_note);
            report += &format!("\n{}\n", drawing.format_caption());
            report.extend(lines.iter().map(|line| format!("  {line}\n")));
        }
        report
    }
}
