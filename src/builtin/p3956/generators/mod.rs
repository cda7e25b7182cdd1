//! Input generation from recipes. A recipe is a generator family and its parameters, such as
//! `random m=20 n=200 seed=3`.
//!
//! The family generates a board, to which the modifiers that all families share are then applied.

mod area;
mod common;
mod literal;
mod modifiers;
mod recipe;
mod serpentine;
mod stress_recipe;
#[cfg(test)]
mod tests;

use anyhow::Result;

use super::board::{Chessboard, Colour};
use super::grid::Cell;
use crate::base::random::SeededRng;
use recipe::{RecipeParser, look_up_choice};
pub use stress_recipe::generate_stress_recipe;

/// A function that consumes a family's parameters from the recipe and generates its board.
type FamilyGenerator = fn(&mut RecipeParser, &mut SeededRng) -> Result<Chessboard>;

const FAMILIES: &[(&str, FamilyGenerator)] = &[
    ("board", literal::generate_board),
    ("full", area::generate_full),
    ("random", area::generate_random),
    ("cluster", area::generate_cluster),
    ("maze", area::generate_maze),
    ("hops", serpentine::generate_hops),
    ("strip", serpentine::generate_strip),
    ("wave", serpentine::generate_wave),
    ("tiles", serpentine::generate_tiles),
    ("ballast", serpentine::generate_ballast),
];

/// Returns the input text for the recipe in `tokens`. Fails if the recipe is invalid.
pub fn generate_input(tokens: &[String]) -> Result<String> {
    let mut recipe = RecipeParser::new(tokens);
    let generate_family = look_up_choice("family", recipe.take_positional(), FAMILIES)?;
    let mut rng = SeededRng::new(recipe.take_number("seed", 0..=u64::MAX)?.unwrap_or(0));
    let board = generate_family(&mut recipe, &mut rng)?;
    let board = modifiers::apply_modifiers(board, &mut recipe)?;
    let cells = modifiers::list_cells(&board, &mut recipe, &mut rng)?;
    recipe.finish()?;
    Ok(format_input(board.size(), &cells))
}

/// Formats a board of side length `size` as an input that lists `cells` in the given order.
pub fn format_input(size: usize, cells: &[(Cell, Colour)]) -> String {
    let mut text = format!("{size} {}\n", cells.len());
    for &(cell, colour) in cells {
        text += &format!("{} {} {}\n", cell.row + 1, cell.column + 1, colour as u8);
    }
    text
}
