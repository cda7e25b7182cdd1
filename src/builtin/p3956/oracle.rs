//! A slow, literal implementation of the statement, against which tests check the solver.

use std::collections::{BTreeMap, VecDeque};

use super::board::{Chessboard, Colour};
use super::grid::Cell;

/// Returns the minimum cost of reaching the goal, or `None` if it is unreachable. It relaxes every
/// legal step until no cost decreases.
pub fn compute_min_cost(board: &Chessboard) -> Option<u32> {
    // A search state is a cell and its current colour, which may come from magic.
    let mut min_costs = BTreeMap::new();
    let mut queue = VecDeque::from([(Cell::START, board[Cell::START]?, 0)]);
    while let Some((from, current_colour, cost)) = queue.pop_front() {
        let min_cost = min_costs
            .entry((from, current_colour as u8))
            .or_insert(u32::MAX);
        if cost >= *min_cost {
            continue;
        }
        *min_cost = cost;
        for to in board.iter_cells().filter(|&to| from.get_distance(to) == 1) {
            for colour in [Colour::Red, Colour::Yellow] {
                let magic_cost = match board[to] {
                    Some(cell_colour) if cell_colour == colour => 0,
                    None if board[from].is_some() => 2,
                    _ => continue,
                };
                queue.push_back((
                    to,
                    colour,
                    cost + magic_cost + u32::from(colour != current_colour),
                ));
            }
        }
    }
    min_costs.retain(|&(cell, _), _| cell == board.get_goal());
    min_costs.into_values().min()
}
