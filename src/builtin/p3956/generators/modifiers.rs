//! Recipe parameters that every family accepts. They are applied in the order of this file,
//! regardless of their order in the recipe.

use anyhow::{Result, ensure};

use super::literal;
use super::recipe::RecipeParser;
use crate::base::random::SeededRng;
use crate::builtin::p3956::board::{Chessboard, Colour};
use crate::builtin::p3956::grid::Cell;

/// Applies the parameters `corner`, `moat`, `transpose` and `swap-colours` to `board`. Fails if the
/// start ends up uncoloured.
pub fn apply_modifiers(mut board: Chessboard, recipe: &mut RecipeParser) -> Result<Chessboard> {
    if let Some(drawing) = recipe.take_value("corner")? {
        overwrite_corner(&mut board, &literal::parse_square_drawing(drawing)?)?;
    }
    let goal_distance = Cell::START.get_distance(board.get_goal());
    if let Some(distance) = recipe.take_number("moat", 0..=goal_distance)? {
        clear_diagonals(&mut board, distance);
    }
    if recipe.take_flag("transpose")? {
        board = board.to_transposed();
    }
    if recipe.take_flag("swap-colours")? {
        board = board.with_colours_swapped();
    }
    ensure!(
        board[Cell::START].is_some(),
        "the recipe leaves cell (1,1) uncoloured"
    );
    Ok(board)
}

/// Implements `corner=DRAWING`: overwrites the bottom right of `board` with `corner`. This may
/// change the number of coloured cells.
fn overwrite_corner(board: &mut Chessboard, corner: &Chessboard) -> Result<()> {
    ensure!(
        corner.size() <= board.size(),
        "the corner is larger than the board"
    );
    let offset = board.size() - corner.size();
    for cell in corner.iter_cells() {
        board[Cell::new(offset + cell.row, offset + cell.column)] = corner[cell];
    }
    Ok(())
}

/// Implements `moat=K`: clears the cells at `distance - 1` and `distance` steps from the start,
/// which makes the goal unreachable.
fn clear_diagonals(board: &mut Chessboard, distance: usize) {
    for cell in board.iter_cells() {
        if (distance.saturating_sub(1)..=distance).contains(&Cell::START.get_distance(cell)) {
            board[cell] = None;
        }
    }
}

/// The order in which the input lists the coloured cells.
#[derive(Clone, Copy)]
enum CellOrder {
    Rows,
    Columns,
    Reversed,
    Shuffled,
}

const CELL_ORDERS: &[(&str, CellOrder)] = &[
    ("rows", CellOrder::Rows),
    ("columns", CellOrder::Columns),
    ("reversed", CellOrder::Reversed),
    ("shuffled", CellOrder::Shuffled),
];

/// Consumes the `order` parameter, and returns the coloured cells in that order; row-major by
/// default.
pub fn list_cells(
    board: &Chessboard,
    recipe: &mut RecipeParser,
    rng: &mut SeededRng,
) -> Result<Vec<(Cell, Colour)>> {
    let mut cells: Vec<_> = board.iter_coloured().collect();
    match recipe
        .take_choice("order", CELL_ORDERS)?
        .unwrap_or(CellOrder::Rows)
    {
        CellOrder::Rows => {}
        CellOrder::Columns => cells.sort_by_key(|&(cell, _)| cell.to_transposed()),
        CellOrder::Reversed => cells.reverse(),
        CellOrder::Shuffled => rng.shuffle(&mut cells),
    }
    Ok(cells)
}
