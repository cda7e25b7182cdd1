//! SVG rendering of a solved board of any size. One user unit is one cell, and all cells of one
//! style share a `path` element.

use maud::html;

use super::board::Colour;
use super::grid::Cell;
use super::route::SolvedBoard;

const RED_FILL: &str = "#e5484d";
const YELLOW_FILL: &str = "#f5c518";
const FOREGROUND_COLOUR: &str = "#1c2430";
const MAGIC_FILL: &str = "#7c5cdb";

/// The maximum side length at which cells are labelled with their costs.
const MAX_LABELLED_SIZE: usize = 24;
/// The maximum side length at which grid lines are drawn.
const MAX_GRID_LINE_SIZE: usize = 120;

/// Returns an SVG element that shows the board and its route, or dims its unreachable cells.
pub fn render_svg(solved_board: &SolvedBoard) -> String {
    let (board, size) = (&solved_board.board, solved_board.board.size());
    let format_cell_path = |includes_cell: &dyn Fn(Cell) -> bool| -> String {
        let cells = board.iter_cells().filter(|&cell| includes_cell(cell));
        cells
            .map(|cell| format!("M{} {}h1v1h-1z", cell.column, cell.row))
            .collect()
    };
    let is_unreachable = |cell| solved_board.route.is_empty() && solved_board.costs[cell].is_none();
    let format_colour_path = |colour, is_dimmed| {
        format_cell_path(&|cell| board[cell] == Some(colour) && is_unreachable(cell) == is_dimmed)
    };
    let is_magic_cell = |cell: Cell| board[cell].is_none() && solved_board.costs[cell].is_some();
    let grid_lines: String = (0..=size)
        .map(|offset| format!("M{offset} 0v{size}M0 {offset}h{size}"))
        .collect();
    let points = solved_board
        .route
        .iter()
        .map(|cell| format!("{}.5,{}.5 ", cell.column, cell.row));
    let size_pixels = (size * 48).min(720).max(size * 3);
    let costs = board
        .iter_cells()
        .filter_map(|cell| Some((cell, solved_board.costs[cell]?)));
    let markup = html! {
        svg xmlns="http://www.w3.org/2000/svg" role="img" width=(size_pixels) height=(size_pixels)
            viewBox={ "0 0 " (size) " " (size) } font-family="sans-serif" font-size=".34"
            text-anchor="middle" {
            title { (solved_board.format_summary()) }
            rect width=(size) height=(size) fill="#fff" {}
            @for (colour, fill) in [(Colour::Red, RED_FILL), (Colour::Yellow, YELLOW_FILL)] {
                @for (is_dimmed, opacity) in [(false, "1"), (true, ".3")] {
                    path fill=(fill) opacity=(opacity) d=(format_colour_path(colour, is_dimmed)) {}
                }
            }
            path fill=(MAGIC_FILL) opacity=".55" d=(format_cell_path(&is_magic_cell)) {}
            @if size <= MAX_GRID_LINE_SIZE {
                path d=(grid_lines) stroke="#c9ced6" stroke-width=".03" {}
            }
            polyline points=(points.collect::<String>()) fill="none" stroke=(FOREGROUND_COLOUR)
                stroke-linejoin="round"
                stroke-width=(if size <= MAX_LABELLED_SIZE { ".08" } else { ".25" }) {}
            @if size <= MAX_LABELLED_SIZE {
                @for (Cell { row, column }, cost) in costs {
                    circle cx={ (column) ".5" } cy={ (row) ".5" } r=".32" fill="#fff"
                        stroke=(FOREGROUND_COLOUR) stroke-width=".04" {}
                    text x={ (column) ".5" } y={ (row) ".62" } fill=(FOREGROUND_COLOUR) { (cost) }
                }
            }
        }
    };
    markup.into_string()
}
