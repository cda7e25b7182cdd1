//! Luogu P3956: the minimum-cost route across a partly coloured chessboard.
//!
//! The route goes from the top left cell (the start) to the bottom right cell (the goal). A step
//! costs 1 if the colour changes, and 0 otherwise. "Magic" temporarily colours an uncoloured cell
//! at a cost of 2, and cannot be used on two consecutive steps.

mod board;
mod drawing;
mod generators;
mod grid;
#[cfg(test)]
mod oracle;
mod parser;
#[cfg(test)]
mod properties;
mod route;
mod shrinking;
mod solver;
mod svg;
mod validator;

use include_dir::{Dir, include_dir};

use super::interface::{Builtin, Drawing, Measurements, ValidationError};
use crate::base::random::SeededRng;
use crate::problem::{Bounds, ShrinkStrategy};
use parser::ParseMode;

/// The [`Builtin`] implementation of P3956.
pub struct ChessboardProblem;

static PROBLEM_DIRECTORY: Dir = include_dir!("$CARGO_MANIFEST_DIR/problems/p3956");

impl Builtin for ChessboardProblem {
    fn get_directory(&self) -> &'static Dir<'static> {
        &PROBLEM_DIRECTORY
    }

    fn generate_input(&self, recipe: &[String]) -> anyhow::Result<Vec<u8>> {
        generators::generate_input(recipe).map(String::into_bytes)
    }

    fn validate_input(
        &self,
        input: &[u8],
        bounds: &Bounds,
    ) -> Result<Measurements, ValidationError> {
        validator::validate_input(input, bounds)
    }

    fn solve_input(&self, input: &[u8]) -> Result<Vec<u8>, ValidationError> {
        let board = parser::parse_board(input, ParseMode::Lenient)?;
        Ok(format!("{}\n", solver::compute_answer(&board)).into_bytes())
    }

    fn generate_stress_recipe(&self, iteration: usize, rng: &mut SeededRng) -> String {
        generators::generate_stress_recipe(iteration, rng)
    }

    fn list_shrink_strategies(&self, input: &[u8]) -> Vec<ShrinkStrategy<'static>> {
        shrinking::list_shrink_strategies(input).unwrap_or_default()
    }

    fn draw_input(&self, input: &[u8]) -> Option<Box<dyn Drawing>> {
        let board = parser::parse_board(input, ParseMode::Lenient).ok()?;
        Some(Box::new(route::SolvedBoard::new(board)))
    }
}
