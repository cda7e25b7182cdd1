//! Steps that several generator families share: reading the size parameters, connecting a route to
//! the goal, and colouring cells.

use anyhow::{Result, ensure};

use super::recipe::RecipeParser;
use crate::base::random::SeededRng;
use crate::builtin::p3956::board::{Chessboard, Colour, MAX_BOARD_SIZE};
use crate::builtin::p3956::grid::Cell;

/// Consumes the parameter `m`, the side length of the board.
pub fn take_size(recipe: &mut RecipeParser) -> Result<usize> {
    recipe.take_required_number("m", 1..=MAX_BOARD_SIZE)
}

/// Consumes and returns `m` and `n`: the side length and the maximum number of coloured cells.
/// Fails if `n` cells cannot connect the start to the goal.
pub fn take_size_and_cell_count(recipe: &mut RecipeParser) -> Result<(usize, usize)> {
    let size = take_size(recipe)?;
    let max_cell_count = recipe.take_required_number("n", 1..=size * size)?;
    ensure!(
        max_cell_count >= size,
        "n must be at least {size} to reach the goal when m is {size}"
    );
    Ok((size, max_cell_count))
}

/// Returns a prefix of `cells`, followed by jumps down and right to the goal. The prefix ends
/// before the first cell that would make the total exceed `max_cell_count`.
pub fn connect_to_goal(
    size: usize,
    max_cell_count: usize,
    cells: impl Iterator<Item = Cell>,
) -> Vec<Cell> {
    let goal = Cell::new(size - 1, size - 1);
    let count_jumps_to_goal = |cell: Cell| cell.get_distance(goal).div_ceil(2);
    let mut route: Vec<_> = cells
        .enumerate()
        .take_while(|&(index, cell)| index + count_jumps_to_goal(cell) < max_cell_count)
        .map(|(_, cell)| cell)
        .collect();
    while let Some(&last) = route.last().filter(|&&last| last != goal) {
        let down = (goal.row - last.row).min(2);
        let right = (goal.column - last.column).min(2 - down);
        route.push(Cell::new(last.row + down, last.column + right));
    }
    route
}

/// The values of the `paint` parameter.
#[derive(Clone, Copy)]
pub enum ColourScheme {
    /// Every cell is red.
    Red,
    /// Each cell has a random colour.
    Random,
    /// The colour is the parity of `row + column`.
    Checker,
    /// The colours alternate in the order in which the family generated the cells.
    Alternate,
}

const COLOUR_SCHEMES: &[(&str, ColourScheme)] = &[
    ("red", ColourScheme::Red),
    ("random", ColourScheme::Random),
    ("checker", ColourScheme::Checker),
    ("alternate", ColourScheme::Alternate),
];

/// Consumes the `paint` parameter, and returns a board on which `cells` are coloured by that
/// scheme, or by `default_scheme` if the recipe has none.
pub fn colour_cells(
    size: usize,
    cells: impl IntoIterator<Item = Cell>,
    default_scheme: ColourScheme,
    recipe: &mut RecipeParser,
    rng: &mut SeededRng,
) -> Result<Chessboard> {
    let scheme = recipe
        .take_choice("paint", COLOUR_SCHEMES)?
        .unwrap_or(default_scheme);
    let coloured_cells = cells.into_iter().enumerate().map(|(index, cell)| {
        let parity = match scheme {
            ColourScheme::Red => 0,
            ColourScheme::Random => rng.next_below(2),
            ColourScheme::Checker => cell.row + cell.column,
            ColourScheme::Alternate => index,
        };
        (cell, Colour::from_parity(parity))
    });
    Ok(Chessboard::from_cells(size, coloured_cells))
}
