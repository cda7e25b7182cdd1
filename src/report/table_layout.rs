//! Layout of text in aligned terminal columns.

use anstyle::Style;

use super::style::{self, DIM, PLAIN};
use crate::base::text;
use crate::judge::Verdict;

const COLUMN_GAP: &str = "  ";

/// Columns are not truncated below this width.
const MIN_COLUMN_WIDTH: usize = 16;

/// The escaped text and the style of one cell of a [`TextTable`].
#[derive(Clone, Default)]
pub struct TableCell {
    text: String,
    style: Style,
    truncates_start: bool,
}

impl TableCell {
    /// Creates a cell whose end is truncated if it does not fit.
    pub fn new(style: Style, text: impl AsRef<str>) -> Self {
        let text = text::escape_nonprintable(text.as_ref());
        Self {
            text,
            style,
            truncates_start: false,
        }
    }

    /// Creates a cell for a path or a test name, whose start is truncated if it does not fit.
    pub fn from_path(path: &str) -> Self {
        Self {
            truncates_start: true,
            ..Self::new(PLAIN, path)
        }
    }
}

impl From<String> for TableCell {
    fn from(text: String) -> Self {
        Self::new(PLAIN, text)
    }
}

impl From<Verdict> for TableCell {
    fn from(verdict: Verdict) -> Self {
        Self::new(style::get_verdict_style(verdict), verdict.to_string())
    }
}

enum TableRow {
    Cells(Vec<TableCell>),
    /// A line that spans all columns and does not affect their widths.
    Note(String),
}

/// A table for a terminal. The default value has no headings.
#[derive(Default)]
pub struct TextTable {
    right_aligned: Vec<bool>,
    rows: Vec<TableRow>,
}

impl TextTable {
    /// Creates a table with a heading row. A heading that starts with `>` right-aligns its column.
    pub fn with_headings<S: AsRef<str>>(headings: impl IntoIterator<Item = S>) -> Self {
        let mut table = Self::default();
        let cells = headings.into_iter().map(|heading| {
            let right_aligned_heading = heading.as_ref().strip_prefix('>');
            table.right_aligned.push(right_aligned_heading.is_some());
            TableCell::new(DIM, right_aligned_heading.unwrap_or(heading.as_ref()))
        });
        let cells = TableRow::Cells(cells.collect());
        table.rows.push(cells);
        table
    }

    /// Appends a row, which may have fewer cells than there are columns.
    pub fn add_row(&mut self, cells: impl IntoIterator<Item = TableCell>) {
        self.rows.push(TableRow::Cells(cells.into_iter().collect()));
    }

    /// Appends a dimmed line that spans all columns. `note` is not escaped or truncated.
    pub fn add_note(&mut self, note: String) {
        self.rows.push(TableRow::Note(note));
    }

    /// Renders the table, truncating the widest columns to fit in `width` where possible.
    pub fn render(&self, width: usize) -> String {
        let mut column_widths = Vec::new();
        for row in &self.rows {
            let TableRow::Cells(cells) = row else {
                continue;
            };
            column_widths.resize(column_widths.len().max(cells.len()), 0);
            for (width, cell) in column_widths.iter_mut().zip(cells) {
                *width = text::get_display_width(&cell.text).max(*width);
            }
        }
        let total_width: usize = column_widths
            .iter()
            .map(|width| COLUMN_GAP.len() + width)
            .sum();
        for _ in width..total_width {
            match column_widths.iter_mut().max() {
                Some(largest_width) if *largest_width > MIN_COLUMN_WIDTH => *largest_width -= 1,
                _ => break,
            }
        }
        let lines = self.rows.iter().map(|row| match row {
            TableRow::Cells(cells) => self.render_row(cells, &column_widths),
            TableRow::Note(note) => format!("{COLUMN_GAP}{}\n", style::apply_style(DIM, note)),
        });
        lines.collect()
    }

    fn render_row(&self, cells: &[TableCell], column_widths: &[usize]) -> String {
        let mut line = String::new();
        for (column, (cell, &width)) in cells.iter().zip(column_widths).enumerate() {
            let text = match cell.truncates_start {
                true => text::truncate_start(&cell.text, width),
                false => text::truncate_end(&cell.text, width),
            };
            let padding = " ".repeat(width.saturating_sub(text::get_display_width(&text)));
            let text = if text.is_empty() {
                text
            } else {
                style::apply_style(cell.style, text)
            };
            line += &match self.right_aligned.get(column) {
                Some(true) => format!("{COLUMN_GAP}{padding}{text}"),
                _ => format!("{COLUMN_GAP}{text}{padding}"),
            };
        }
        format!("{}\n", line.trim_end())
    }
}
