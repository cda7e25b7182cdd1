//! Reconstruction of a minimum-cost route, which the drawings show to explain the answer.

use std::collections::VecDeque;

use super::board::Chessboard;
use super::grid::{Cell, Grid, STEPS};
use super::solver::{self, MAGIC_COST};

/// A board with a minimum-cost route or, if the goal is unreachable, with its reachable cells.
pub struct SolvedBoard {
    /// The input board.
    pub board: Chessboard,
    /// Every visited cell from the start to the goal; empty if the goal is unreachable.
    pub route: Vec<Cell>,
    /// The cumulative cost at each cell of `route`. If `route` is empty, the minimum cost of each
    /// reachable cell.
    pub costs: Grid<Option<u32>>,
}

impl SolvedBoard {
    /// Solves `board` and reconstructs its route.
    pub fn new(board: Chessboard) -> Self {
        let min_costs = solver::compute_costs_from_start(&board);
        let Some(route) = find_min_cost_route(&board, &min_costs) else {
            let (route, costs) = (Vec::new(), min_costs);
            return Self {
                board,
                route,
                costs,
            };
        };
        let (mut costs, mut cost) = (Grid::new_filled(board.size(), None), 0);
        for &cell in &route {
            cost = min_costs[cell].unwrap_or(cost + MAGIC_COST);
            costs[cell] = Some(cost);
        }
        Self {
            board,
            route,
            costs,
        }
    }

    /// Returns one line with the board's size and the cost of the route, or the reachable cell
    /// count.
    pub fn format_summary(&self) -> String {
        let (size, cell_count) = (self.board.size(), self.board.iter_coloured().count());
        let format_count = crate::base::text::format_count;
        let board_text = format!(
            "{size}×{size}, {}",
            format_count(cell_count, "coloured cell")
        );
        match self.costs[self.board.get_goal()] {
            Some(cost) => {
                let magic_cells = self
                    .route
                    .iter()
                    .filter(|&&cell| self.board[cell].is_none());
                let steps_text = format_count(self.route.len() - 1, "step");
                format!(
                    "{board_text}: costs {cost} in {steps_text}, {} by magic",
                    magic_cells.count()
                )
            }
            None => {
                let reachable_cells = self
                    .board
                    .iter_cells()
                    .filter(|&cell| self.costs[cell].is_some());
                format!(
                    "{board_text}: no path; {} in reach",
                    reachable_cells.count()
                )
            }
        }
    }
}

/// Returns a minimum-cost route with the fewest moves, including the cells that magic colours.
/// Returns `None` if the goal is unreachable.
fn find_min_cost_route(board: &Chessboard, min_costs: &Grid<Option<u32>>) -> Option<Vec<Cell>> {
    let goal = board.get_goal();
    let last_coloured = match board[goal] {
        Some(_) => goal,
        None => (board.iter_neighbours(goal, &STEPS))
            .filter(|&cell| min_costs[cell].is_some())
            .min_by_key(|&cell| min_costs[cell])?,
    };
    min_costs[last_coloured]?;
    let find_magic_cell = |from: Cell, to: Cell| {
        (board.iter_neighbours(from, &STEPS))
            .find(|&cell| cell.get_distance(to) == 1 && board[cell].is_none())
    };
    let mut predecessors = Grid::new_filled(board.size(), None);
    let mut queue = VecDeque::from([Cell::START]);
    while let Some(from) = queue.pop_front() {
        for (to, move_cost) in solver::iter_moves(board, from) {
            let is_legal = from.get_distance(to) == 1 || find_magic_cell(from, to).is_some();
            let is_optimal = min_costs[from].map(|cost| cost + move_cost) == min_costs[to];
            if is_legal && is_optimal && to != Cell::START && predecessors[to].is_none() {
                predecessors[to] = Some(from);
                queue.push_back(to);
            }
        }
    }
    let mut route = Vec::from_iter((last_coloured != goal).then_some(goal));
    for cell in std::iter::successors(Some(last_coloured), |&cell| predecessors[cell]) {
        route.push(cell);
        route.extend(predecessors[cell].and_then(|from| find_magic_cell(from, cell)));
    }
    route.reverse();
    Some(route)
}

#[cfg(test)]
mod tests {
    use super::super::{generators, parser};
    use super::*;
    use crate::base::random::SeededRng;

    #[test]
    fn route_is_legal_and_its_cost_equals_the_answer() {
        let mut rng = SeededRng::new(1);
        for iteration in 0..1500 {
            let recipe =
                shlex::split(&generators::generate_stress_recipe(iteration, &mut rng)).unwrap();
            // A `maze` recipe fails if no route fits in its `n` cells.
            let Ok(input) = generators::generate_input(&recipe) else {
                continue;
            };
            let solved_board = SolvedBoard::new(
                parser::parse_board(input.as_bytes(), parser::ParseMode::Strict).unwrap(),
            );
            let (board, mut cost) = (&solved_board.board, 0);
            let mut colour = board[Cell::START];
            for &[from, to] in solved_board.route.array_windows() {
                assert!(
                    from.get_distance(to) == 1 && board[from].or(board[to]).is_some(),
                    "{input}"
                );
                cost += board[to].map_or(MAGIC_COST, |cell_colour| {
                    u32::from(Some(cell_colour) != colour)
                });
                colour = board[to].or(colour);
                assert_eq!(solved_board.costs[to], Some(cost), "{input}");
            }
            assert_eq!(
                solved_board.route.last().map(|_| cost),
                solver::compute_min_cost(board),
                "{input}"
            );
        }
    }
}
