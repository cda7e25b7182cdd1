//! Boards that the recipe spells out as a drawing: `0` is red, `1` is yellow, `.` is uncoloured,
//! and `/` separates rows.

use anyhow::{Result, bail, ensure};

use super::recipe::RecipeParser;
use crate::base::random::SeededRng;
use crate::builtin::p3956::board::{Chessboard, Colour, MAX_BOARD_SIZE};

/// Generates `board DRAWING`: exactly the board in the drawing.
pub fn generate_board(recipe: &mut RecipeParser, _: &mut SeededRng) -> Result<Chessboard> {
    parse_square_drawing(recipe.take_positional())
}

/// Parses `drawing`, which must be square.
pub fn parse_square_drawing(drawing: &str) -> Result<Chessboard> {
    let rows = parse_rows(drawing)?;
    let (size, width) = (rows.len(), rows[0].len());
    ensure!(
        width == size,
        "the drawing must be square, but its height is {size} and its width {width}"
    );
    let mut board = Chessboard::new_uncoloured(size);
    for cell in board.iter_cells() {
        board[cell] = rows[cell.row][cell.column];
    }
    Ok(board)
}

/// Parses `drawing` into rows. Fails unless it is a rectangle of at least one cell and at most
/// [`MAX_BOARD_SIZE`] rows.
pub fn parse_rows(drawing: &str) -> Result<Vec<Vec<Option<Colour>>>> {
    let rows: Vec<Vec<_>> = drawing
        .split('/')
        .map(|row_text| row_text.chars().map(parse_cell).collect())
        .collect::<Result<_>>()?;
    let width = rows[0].len();
    ensure!(width > 0, "expected a drawing such as 0./.1");
    ensure!(
        rows.len() <= MAX_BOARD_SIZE,
        "a drawing has at most {MAX_BOARD_SIZE} rows"
    );
    if let Some(row) = rows.iter().position(|row| row.len() != width) {
        bail!("row {} of the drawing is not as wide as row 1", row + 1);
    }
    Ok(rows)
}

fn parse_cell(symbol: char) -> Result<Option<Colour>> {
    match symbol {
        '0' => Ok(Some(Colour::Red)),
        '1' => Ok(Some(Colour::Yellow)),
        '.' => Ok(None),
        _ => bail!("expected 0, 1 or . in the drawing, found {symbol:?}"),
    }
}
