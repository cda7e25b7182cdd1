//! Property tests of the solver and the validator.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::board::{Chessboard, Colour};
use super::generators::format_input;
use super::grid::Cell;
use super::solver::{compute_answer, compute_min_cost};
use super::{ChessboardProblem, oracle};
use crate::base::random::SeededRng;
use crate::builtin::interface::Builtin;
use crate::problem::Bounds;

const CELL_VALUES: [Option<Colour>; 3] = [None, Some(Colour::Red), Some(Colour::Yellow)];

/// Returns a board of side length `size` whose cells have `values`, in row-major order.
fn build_board(size: usize, values: impl IntoIterator<Item = Option<Colour>>) -> Chessboard {
    let mut board = Chessboard::new_uncoloured(size);
    for (cell, value) in board.iter_cells().zip(values) {
        board[cell] = value;
    }
    board
}

/// Generates boards from sparse (the goal is usually unreachable) to dense (magic is rarely
/// needed).
fn generate_boards() -> impl Strategy<Value = Chessboard> {
    let colour = || (0..2_usize).prop_map(Colour::from_parity);
    (1..=9_usize, 0.25..0.9).prop_flat_map(move |(size, density)| {
        let other_cells = vec(
            proptest::option::weighted(density, colour()),
            size * size - 1,
        );
        (colour(), other_cells).prop_map(move |(start, other_cells)| {
            build_board(size, [Some(start)].into_iter().chain(other_cells))
        })
    })
}

#[test]
fn solver_equals_oracle_on_every_board_up_to_size_3() {
    for size in 1..=3 {
        let cell_count = (size * size) as u32;
        // The base-3 digits of `board_number` are indices into `CELL_VALUES`.
        for board_number in 0..3_usize.pow(cell_count) {
            let digits = (0..cell_count).map(|position| board_number / 3_usize.pow(position) % 3);
            let board = build_board(size, digits.map(|digit| CELL_VALUES[digit]));
            if board[Cell::START].is_some() {
                assert_eq!(
                    compute_min_cost(&board),
                    oracle::compute_min_cost(&board),
                    "{board:?}"
                );
            }
        }
    }
}

#[test]
fn samples_have_the_official_answers() {
    let first_sample = b"5 7\n1 1 0\n1 2 0\n2 2 1\n3 3 1\n3 4 0\n4 4 1\n5 5 0\n";
    let second_sample = b"5 5\n1 1 0\n1 2 0\n2 2 1\n3 3 1\n5 5 0\n";
    assert_eq!(
        ChessboardProblem.solve_input(first_sample),
        Ok(b"8\n".to_vec())
    );
    assert_eq!(
        ChessboardProblem.solve_input(second_sample),
        Ok(b"-1\n".to_vec())
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3956),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn solver_equals_oracle_on_random_boards(board in generate_boards()) {
        prop_assert_eq!(compute_min_cost(&board), oracle::compute_min_cost(&board));
    }

    #[test]
    fn answer_is_invariant_under_transposition_and_colour_swap(board in generate_boards()) {
        prop_assert_eq!(compute_answer(&board.to_transposed()), compute_answer(&board));
        prop_assert_eq!(compute_answer(&board.with_colours_swapped()), compute_answer(&board));
    }

    #[test]
    fn answer_is_invariant_under_line_order(board in generate_boards(), seed: u64) {
        let mut cells: Vec<_> = board.iter_coloured().collect();
        SeededRng::new(seed).shuffle(&mut cells);
        let output = ChessboardProblem.solve_input(format_input(board.size(), &cells).as_bytes());
        prop_assert_eq!(output, Ok(format!("{}\n", compute_answer(&board)).into_bytes()));
    }

    #[test]
    fn answer_is_odd_if_and_only_if_start_and_goal_colours_differ(board in generate_boards()) {
        let goal = board[board.get_goal()];
        if let (Some(_), Some(cost)) = (goal, compute_min_cost(&board)) {
            prop_assert_eq!(cost % 2 == 1, goal != board[Cell::START]);
        }
    }

    #[test]
    fn truncated_input_is_invalid_and_corrupted_input_is_invalid_or_solved(
        board in generate_boards(),
        byte_index: prop::sample::Index,
        byte in prop_oneof![any::<u8>(), prop::sample::select(b"0123456789 \n".to_vec())],
    ) {
        let cells: Vec<_> = board.iter_coloured().collect();
        let mut input = format_input(board.size(), &cells).into_bytes();
        let byte_index = byte_index.index(input.len());
        let truncated_input = &input[..byte_index];
        prop_assert!(ChessboardProblem.validate_input(truncated_input, &Bounds::new()).is_err());

        input[byte_index] = byte;
        let output = ChessboardProblem.solve_input(&input);
        if let Ok(measurements) = ChessboardProblem.validate_input(&input, &Bounds::new()) {
            prop_assert_eq!(output, Ok(format!("{}\n", measurements["answer"]).into_bytes()));
        }
    }
}
