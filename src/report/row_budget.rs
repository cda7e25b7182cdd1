//! The rule for how many rows a table of tests may use on a terminal.

/// A table with more tests than this is always collapsed, which omits the rows of passing tests.
const MAX_FULLY_LISTED_TESTS: usize = 20;

/// The minimum number of rows below the headings of a collapsed table, however short the terminal.
const MIN_COLLAPSED_ROWS: usize = 4;
/// The maximum number of rows below the headings of a collapsed table.
const MAX_COLLAPSED_ROWS: usize = 14;

/// The number of terminal rows that remain for a table after the rest of the report.
#[derive(Clone, Copy)]
pub struct RowBudget(pub usize);

impl RowBudget {
    /// Returns true if every test and every group can have a row, so the table is not collapsed.
    pub fn fits_all_tests(self, test_count: usize, group_count: usize) -> bool {
        test_count <= MAX_FULLY_LISTED_TESTS
            && test_count + group_count <= self.0.max(MIN_COLLAPSED_ROWS)
    }

    /// Returns the number of rows in a collapsed table, excluding the note on omitted rows.
    pub fn get_collapsed_row_count(self) -> usize {
        self.0.clamp(MIN_COLLAPSED_ROWS, MAX_COLLAPSED_ROWS) - 1
    }
}
