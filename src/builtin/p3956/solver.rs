//! The reference solution, linear in the number of coloured cells.
//!
//! Magic cannot be used on consecutive steps, so it is equivalent to a jump between two coloured
//! cells at distance 2. That gives twelve moves with costs from 0 to 3, which Dijkstra's algorithm
//! handles with a bucket queue.

use super::board::Chessboard;
use super::grid::{Cell, Grid, JUMPS, STEPS};

/// The cost of temporarily colouring an uncoloured cell.
pub const MAGIC_COST: u32 = 2;
const MAX_MOVE_COST: u32 = MAGIC_COST + 1;

/// Returns the expected output: the minimum cost, or -1 if the goal is unreachable.
pub fn compute_answer(board: &Chessboard) -> i64 {
    compute_min_cost(board).map_or(-1, i64::from)
}

/// Returns the minimum cost of reaching the goal, or `None` if it is unreachable.
pub fn compute_min_cost(board: &Chessboard) -> Option<u32> {
    let costs = compute_costs_from_start(board);
    let goal = board.get_goal();
    if board[goal].is_some() {
        return costs[goal];
    }
    let neighbours = board.iter_neighbours(goal, &STEPS);
    Some(neighbours.filter_map(|cell| costs[cell]).min()? + MAGIC_COST)
}

/// Returns the minimum cost of each reachable coloured cell, and `None` for the other cells.
pub fn compute_costs_from_start(board: &Chessboard) -> Grid<Option<u32>> {
    let mut costs = Grid::new_filled(board.size(), None);
    let mut queue = BucketQueue::default();
    costs[Cell::START] = Some(0);
    queue.push(0, Cell::START);
    while let Some((cost, from)) = queue.pop() {
        if costs[from] != Some(cost) {
            continue;
        }
        for (to, move_cost) in iter_moves(board, from) {
            let total_cost = cost + move_cost;
            if costs[to].is_none_or(|best_cost| total_cost < best_cost) {
                costs[to] = Some(total_cost);
                queue.push(total_cost, to);
            }
        }
    }
    costs
}

/// Iterates over the coloured cells one move from `from`, with the cost of each move.
///
/// A jump over a coloured cell is illegal, but is included because two steps never cost more.
pub fn iter_moves(board: &Chessboard, from: Cell) -> impl Iterator<Item = (Cell, u32)> {
    let steps = board.iter_neighbours(from, &STEPS).map(|to| (to, 0));
    let jumps = board
        .iter_neighbours(from, &JUMPS)
        .map(|to| (to, MAGIC_COST));
    steps
        .chain(jumps)
        .filter(|&(to, _)| board[to].is_some())
        .map(move |(to, magic_cost)| (to, magic_cost + u32::from(board[to] != board[from])))
}

/// A priority queue for costs that exceed the last popped cost by at most [`MAX_MOVE_COST`].
#[derive(Default)]
struct BucketQueue {
    buckets: [Vec<Cell>; MAX_MOVE_COST as usize + 1],
    /// The last popped cost.
    min_cost: u32,
}

impl BucketQueue {
    fn get_bucket(&mut self, cost: u32) -> &mut Vec<Cell> {
        &mut self.buckets[(cost % (MAX_MOVE_COST + 1)) as usize]
    }

    fn push(&mut self, cost: u32, cell: Cell) {
        self.get_bucket(cost).push(cell);
    }

    /// Removes and returns a cell with the lowest cost, preceded by that cost.
    fn pop(&mut self) -> Option<(u32, Cell)> {
        let (cost, cell) = (self.min_cost..=self.min_cost + MAX_MOVE_COST)
            .find_map(|cost| Some((cost, self.get_bucket(cost).pop()?)))?;
        self.min_cost = cost;
        Some((cost, cell))
    }
}
