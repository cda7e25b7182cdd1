//! Terminal rendering of a solved board. The symbols alone carry all information, so it is readable
//! without colour.

use anstyle::{AnsiColor, Style};

use super::board::Colour;
use super::grid::{Cell, Grid};
use super::route::SolvedBoard;
use crate::builtin::interface::Drawing;

const DIM: Style = Style::new().dimmed();

impl Drawing for SolvedBoard {
    fn format_caption(&self) -> String {
        self.format_summary()
    }

    fn render_lines(&self, max_columns: usize, max_rows: usize) -> Option<Vec<String>> {
        let size = self.board.size();
        let max_cost = self
            .board
            .iter_cells()
            .filter_map(|cell| self.costs[cell])
            .max();
        let (label_width, cost_width) = (
            size.to_string().len(),
            max_cost.unwrap_or(0).to_string().len(),
        );
        // Widest first: a symbol, cost, arrow and space; a symbol and space; only a symbol.
        let cell_widths = [cost_width + 3, 2, 1].into_iter();
        let cell_width = cell_widths
            .filter(|_| size <= max_rows)
            .find(|cell_width| label_width + 2 + size * cell_width <= max_columns)?;
        let has_costs = cell_width > 2;
        let mut arrows = Grid::new_filled(size, "");
        for (&from, &to) in self.route.iter().zip(self.route.iter().skip(1)) {
            arrows[from] = get_arrow(from, to);
        }
        let mut lines = Vec::new();
        if has_costs {
            let column_labels: String = (1..=size)
                .map(|column| format!("{column:<cell_width$}"))
                .collect();
            lines.push(format!(
                "{DIM}{:label_width$}  {}{DIM:#}",
                "",
                column_labels.trim_end()
            ));
        }
        for row in 0..size {
            let mut line = format!("{DIM}{:>label_width$}{DIM:#}  ", row + 1);
            for cell in (0..size).map(|column| Cell::new(row, column)) {
                let (symbol, style) = self.get_symbol(cell);
                let text = match self.costs[cell].filter(|_| has_costs) {
                    Some(cost) => format!("{symbol}{cost}{}", arrows[cell]),
                    None => symbol.into(),
                };
                let padding = if cell.column + 1 < size {
                    cell_width - text.chars().count()
                } else {
                    0
                };
                line += &format!("{style}{text}{style:#}{:padding$}", "");
            }
            lines.push(line);
        }
        let legend = match self.route.is_empty() {
            true => "R red, Y yellow: in reach; r, y: out of reach",
            false => "R red, Y yellow, * magic: the path; r, y: off it",
        };
        let cost_legend = if has_costs {
            "; numbers: the cost so far"
        } else {
            ""
        };
        lines.push(format!("{DIM}{legend}{cost_legend}{DIM:#}"));
        Some(lines)
    }

    fn render_svg(&self) -> String {
        super::svg::render_svg(self)
    }
}

impl SolvedBoard {
    /// Returns the symbol and style of `cell`. A letter is upper case if the cell has a cost. An
    /// uncoloured cell is `*` if the route crosses it by magic.
    fn get_symbol(&self, cell: Cell) -> (char, Style) {
        let (symbol, colour) = match (self.board[cell], self.costs[cell]) {
            (Some(Colour::Red), _) => ('r', AnsiColor::Red),
            (Some(Colour::Yellow), _) => ('y', AnsiColor::Yellow),
            (None, Some(_)) => ('*', AnsiColor::Cyan),
            (None, None) => return ('·', DIM),
        };
        match self.costs[cell] {
            Some(_) => (symbol.to_ascii_uppercase(), colour.on_default().bold()),
            None => (symbol, colour.on_default()),
        }
    }
}

/// Returns the arrow for the step between the adjacent cells `from` and `to`.
fn get_arrow(from: Cell, to: Cell) -> &'static str {
    match to {
        _ if to.row > from.row => "↓",
        _ if to.row < from.row => "↑",
        _ if to.column > from.column => "→",
        _ => "←",
    }
}
