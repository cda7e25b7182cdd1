//! Generator families whose cells spread over the whole board. `m` is the side length, and `n` the
//! number of coloured cells. Colours are random unless the `paint` parameter is given.

use anyhow::{Context, Result};

use super::common::{self, ColourScheme};
use super::recipe::RecipeParser;
use crate::base::random::SeededRng;
use crate::builtin::p3956::board::Chessboard;
use crate::builtin::p3956::grid::{Cell, Grid};

/// The number of mazes that [`generate_maze`] tries before it fails.
const MAX_MAZE_ATTEMPTS: usize = 50;

/// Generates `full m=`: every cell is coloured.
pub fn generate_full(recipe: &mut RecipeParser, rng: &mut SeededRng) -> Result<Chessboard> {
    let size = common::take_size(recipe)?;
    common::colour_cells(
        size,
        Chessboard::new_uncoloured(size).iter_cells(),
        ColourScheme::Random,
        recipe,
        rng,
    )
}

/// Generates `random m= n=`: the start and `n - 1` random cells. On a sparse board the goal is
/// rarely reachable.
pub fn generate_random(recipe: &mut RecipeParser, rng: &mut SeededRng) -> Result<Chessboard> {
    let size = common::take_size(recipe)?;
    let cell_count = recipe.take_required_number("n", 1..=size * size)?;
    let mut cells: Vec<_> = Chessboard::new_uncoloured(size).iter_cells().collect();
    rng.shuffle(&mut cells[1..]);
    cells.truncate(cell_count);
    common::colour_cells(size, cells, ColourScheme::Random, recipe, rng)
}

/// Generates `cluster m= n=`: a route to the goal, extended to `n` cells with random cells one move
/// away, so that there are many alternative routes.
pub fn generate_cluster(recipe: &mut RecipeParser, rng: &mut SeededRng) -> Result<Chessboard> {
    let (size, max_cell_count) = common::take_size_and_cell_count(recipe)?;
    let mut cells = generate_monotone_route(size, rng);
    let mut is_visited = Grid::new_filled(size, false);
    for &cell in &cells {
        is_visited[cell] = true;
    }
    let mut frontier = Vec::new();
    let mut expanded_count = 0;
    while cells.len() < max_cell_count {
        for &cell in &cells[expanded_count..] {
            let neighbours = is_visited.iter_move_targets(cell);
            frontier.extend(
                neighbours
                    .filter(|&neighbour| !std::mem::replace(&mut is_visited[neighbour], true)),
            );
        }
        expanded_count = cells.len();
        cells.push(frontier.swap_remove(rng.next_below(frontier.len())));
    }
    common::colour_cells(size, cells, ColourScheme::Random, recipe, rng)
}

/// Returns the `size` cells that a random walk down and right visits on every second step.
fn generate_monotone_route(size: usize, rng: &mut SeededRng) -> Vec<Cell> {
    let mut steps = [(0, 1), (1, 0)].repeat(size - 1);
    rng.shuffle(&mut steps);
    let mut position = Cell::START;
    let mut route = vec![position];
    for pair in steps.chunks(2) {
        for (down, right) in pair {
            position = Cell::new(position.row + down, position.column + right);
        }
        route.push(position);
    }
    route
}

/// Generates `maze m= n=`: a single route to the goal without shortcuts, and dead ends up to a
/// total of `n` cells. Fails if it finds no route of at most `n` cells.
pub fn generate_maze(recipe: &mut RecipeParser, rng: &mut SeededRng) -> Result<Chessboard> {
    let (size, max_cell_count) = common::take_size_and_cell_count(recipe)?;
    let cells = (0..MAX_MAZE_ATTEMPTS)
        .find_map(|_| carve_maze(size, max_cell_count, rng))
        .with_context(|| {
            format!("found no maze whose route fits in {max_cell_count} cells; increase n")
        })?;
    common::colour_cells(size, cells, ColourScheme::Random, recipe, rng)
}

/// Carves a maze by depth-first search. It adds only cells that are one move from exactly one
/// carved cell, so no cycle forms. Returns `None` if the search misses the goal, or if the route
/// has more than `max_cell_count` cells.
fn carve_maze(size: usize, max_cell_count: usize, rng: &mut SeededRng) -> Option<Vec<Cell>> {
    const CARVED_WEIGHT: u8 = 2;
    // The number of carved cells one move from each cell, plus `CARVED_WEIGHT` if it is carved.
    let mut neighbour_counts = Grid::new_filled(size, 0_u8);
    let goal = neighbour_counts.get_goal();
    let (mut route, mut dead_ends) = (Vec::new(), Vec::new());
    let mut next = Some(Cell::START);
    while next != Some(goal) {
        if let Some(cell) = next {
            route.push(cell);
            neighbour_counts[cell] += CARVED_WEIGHT;
            for neighbour in neighbour_counts.iter_move_targets(cell) {
                neighbour_counts[neighbour] += 1;
            }
        } else {
            dead_ends.extend(route.pop());
        }
        let neighbours = neighbour_counts.iter_move_targets(*route.last()?);
        let candidates: Vec<_> = neighbours
            .filter(|&neighbour| neighbour_counts[neighbour] == 1)
            .collect();
        next = if candidates.contains(&goal) {
            Some(goal)
        } else {
            rng.choose_item(&candidates)
        };
    }
    route.push(goal);
    // Backtracking pops a dead end from its tip, so the reverse order keeps it connected.
    let remaining_count = max_cell_count.checked_sub(route.len())?;
    route.extend(dead_ends.into_iter().rev().take(remaining_count));
    Some(route)
}
