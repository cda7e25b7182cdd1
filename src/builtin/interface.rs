//! The traits that a built-in problem implements, and the types in their signatures.

use std::collections::BTreeMap;
use std::fmt;

use include_dir::Dir;

use crate::base::random::SeededRng;
use crate::problem::{Bounds, ShrinkStrategy};

/// The value of each named quantity of one input, such as `n`.
pub type Measurements = BTreeMap<String, i64>;

/// The reason why an input is invalid.
#[derive(Debug, PartialEq, Eq)]
pub struct ValidationError {
    /// The line number, starting at 1; 0 if it is unknown.
    pub line: usize,
    /// The constraint that the input violates.
    pub reason: String,
}

impl fmt::Display for ValidationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.reason),
            line => write!(f, "line {line}: {}", self.reason),
        }
    }
}

impl std::error::Error for ValidationError {}

/// The generator, validator, solver and visualizer of a problem that is compiled into the grader.
pub trait Builtin: Sync {
    /// Returns the embedded copy of the problem's directory under `problems/`, so that an installed
    /// grader needs no checkout.
    fn get_directory(&self) -> &'static Dir<'static>;

    /// Generates one input from the tokens of `recipe`. The bytes are the same on every platform.
    /// Fails if the recipe is invalid.
    fn generate_input(&self, recipe: &[String]) -> anyhow::Result<Vec<u8>>;

    /// Checks the exact format of `input`, the statement's constraints and a group's `bounds`.
    fn validate_input(
        &self,
        input: &[u8],
        bounds: &Bounds,
    ) -> Result<Measurements, ValidationError>;

    /// Returns the expected output for `input`, tolerating any whitespace and a byte-order mark.
    fn solve_input(&self, input: &[u8]) -> Result<Vec<u8>, ValidationError>;

    /// Returns a random recipe for `grader stress`. A low `iteration` gives a small input.
    fn generate_stress_recipe(&self, iteration: usize, rng: &mut SeededRng) -> String;

    /// Returns strategies that propose simpler variants of the valid `input`, to shrink a
    /// counterexample. The variants may be invalid.
    fn list_shrink_strategies(&self, input: &[u8]) -> Vec<ShrinkStrategy<'static>>;

    /// Returns a visualization of `input`, or `None` if it cannot be parsed.
    fn draw_input(&self, input: &[u8]) -> Option<Box<dyn Drawing>>;
}

/// A visualization of an input and of the solution that gives its answer.
pub trait Drawing {
    /// Returns a one-line summary of the input and its answer.
    fn format_caption(&self) -> String;

    /// Returns ANSI-styled lines and a legend, or `None` if the drawing does not fit in
    /// `max_columns` and `max_rows`.
    fn render_lines(&self, max_columns: usize, max_rows: usize) -> Option<Vec<String>>;

    /// Returns the drawing as an SVG element.
    fn render_svg(&self) -> String;
}
