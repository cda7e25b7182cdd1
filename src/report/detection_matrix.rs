//! The display of `verify --matrix`, which shows the tests that each solution fails. Such
//! a test *detects* the solution.

use super::style::{self, BOLD, DIM, PLAIN, YELLOW, apply_style};
use super::table_layout::{TableCell, TextTable};
use crate::author::verify::{DetectedSolution, DetectionMatrix};
use crate::base::text;
use crate::judge::Verdict;

const SYMBOL_LEGEND: &str = "W T M O R P J: the verdict's initial   ·: passed   blank: not run";

/// The number of solution columns between two separating spaces.
const COLUMNS_PER_BLOCK: usize = 5;

/// The width below which test names are not truncated, however many columns there are.
const MIN_NAME_WIDTH: usize = 26;

/// The part of a [`DetectionMatrix`] that is displayed.
pub struct DetectionTable<'a> {
    /// The columns: the solutions that fail at least one test.
    pub solutions: Vec<DetectedSolution<'a>>,
    /// The rows: each test's name, with the indices in `solutions` of those that fail it.
    pub tests: Vec<(&'a str, Vec<usize>)>,
    omitted_test_count: usize,
}

impl<'a> DetectionTable<'a> {
    /// Omits the tests of `matrix` that detect no solution, unless `verbose` is set.
    pub fn new(matrix: DetectionMatrix<'a>, verbose: bool) -> Self {
        let DetectionMatrix {
            solutions,
            mut tests,
        } = matrix;
        let test_count = tests.len();
        tests.retain(|(_, solution_indices)| verbose || !solution_indices.is_empty());
        Self {
            omitted_test_count: test_count - tests.len(),
            solutions,
            tests,
        }
    }

    /// Returns a note that counts the omitted tests, or `None` if there are none.
    pub fn format_omission_note(&self) -> Option<String> {
        let omitted_tests = text::format_count(self.omitted_test_count, "more test");
        (self.omitted_test_count > 0)
            .then(|| format!("… {omitted_tests}, catching nothing; -v shows all"))
    }

    /// Renders the matrix for a terminal, split into sections that each fit in `width` columns.
    pub fn render(&self, width: usize) -> String {
        if self.solutions.is_empty() {
            return "  No test catches any solution.\n".into();
        }
        let mut sections = vec![self.render_solution_table(width)];
        let blocks_per_section =
            (width.saturating_sub(MIN_NAME_WIDTH + 4) / (COLUMNS_PER_BLOCK + 1)).max(1);
        let columns: Vec<_> = (0..self.solutions.len()).collect();
        sections.extend(
            columns
                .chunks(blocks_per_section * COLUMNS_PER_BLOCK)
                .map(|section| self.render_columns(section, width)),
        );
        let notes = self
            .format_omission_note()
            .into_iter()
            .chain([SYMBOL_LEGEND.into()]);
        sections.push(
            notes
                .map(|note| format!("  {}\n", apply_style(DIM, note)))
                .collect(),
        );
        sections.join("\n")
    }

    /// Renders the table that numbers the solutions and counts the tests that detect each one.
    fn render_solution_table(&self, width: usize) -> String {
        let mut table =
            TextTable::with_headings([">", "Solution", ">Caught by", "Detected only by"]);
        for (index, solution) in self.solutions.iter().enumerate() {
            let sole_test = solution.get_sole_detecting_test();
            let style = if sole_test.is_some() { YELLOW } else { PLAIN };
            table.add_row([
                TableCell::new(DIM, (index + 1).to_string()),
                TableCell::from_path(solution.name),
                TableCell::new(
                    style,
                    text::format_count(solution.detecting_tests.len(), "test"),
                ),
                TableCell::from_path(sole_test.unwrap_or_default()),
            ]);
        }
        table.render(width)
    }

    /// Renders one section of the matrix. `columns` are indices in `solutions`; each column is
    /// headed by the solution's number, written vertically.
    fn render_columns(&self, columns: &[usize], width: usize) -> String {
        let test_names = self
            .tests
            .iter()
            .map(|(name, _)| text::escape_nonprintable(name));
        let max_name_width = test_names
            .clone()
            .map(|name| text::get_display_width(&name))
            .max()
            .unwrap_or(0);
        let reserved_width = 3 + columns.len() + columns.len().div_ceil(COLUMNS_PER_BLOCK);
        let name_width =
            max_name_width.min(width.saturating_sub(reserved_width).max(MIN_NAME_WIDTH));
        let format_line = |name: &str, format_cell: &dyn Fn(usize) -> String| {
            let name = text::truncate_start(name, name_width);
            let padding = " ".repeat(name_width.saturating_sub(text::get_display_width(&name)));
            let format_block =
                |block: &[usize]| block.iter().map(|&column| format_cell(column)).collect();
            let blocks: Vec<String> = columns
                .chunks(COLUMNS_PER_BLOCK)
                .map(format_block)
                .collect();
            format!("  {name}{padding}  {}\n", blocks.join(" "))
        };
        let digit_count = self.solutions.len().to_string().len();
        let headings = (0..digit_count).map(|digit_index| {
            format_line("", &|column| {
                apply_style(
                    BOLD,
                    &format!("{:digit_count$}", column + 1)[digit_index..=digit_index],
                )
            })
        });
        let rows = test_names
            .zip(&self.tests)
            .map(|(display_name, (name, _))| {
                format_line(
                    &display_name,
                    &|column| match self.solutions[column].verdicts.get(name) {
                        None | Some(Verdict::Skip) => " ".into(),
                        Some(Verdict::Ac) => apply_style(DIM, "·"),
                        Some(&verdict) => apply_style(
                            style::get_verdict_style(verdict),
                            &verdict.to_string()[..1],
                        ),
                    },
                )
            });
        headings.chain(rows).collect()
    }
}
