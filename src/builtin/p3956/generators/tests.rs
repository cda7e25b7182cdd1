//! Unit tests of the generator families and modifiers.

use std::collections::VecDeque;

use super::super::grid::Grid;
use super::super::parser::{ParseMode, parse_board};
use super::super::solver::iter_moves;
use super::super::validator::validate_input;
use super::*;
use crate::builtin::interface::Measurements;
use crate::problem::Bounds;

/// Returns the input that `recipe` generates.
fn run_recipe(recipe: &str) -> Result<String> {
    generate_input(
        &recipe
            .split_whitespace()
            .map(String::from)
            .collect::<Vec<_>>(),
    )
}

/// Returns `m`, `n` and `answer` of the input that `recipe` generates, which must be valid.
fn measure_recipe(recipe: &str) -> Measurements {
    let input = run_recipe(recipe).unwrap_or_else(|error| panic!("{recipe}: {error}"));
    validate_input(input.as_bytes(), &Bounds::new()).unwrap()
}

/// Returns the number of times that SPFA dequeues a cell. Dijkstra's algorithm expands each once.
fn count_spfa_expansions(board: &Chessboard) -> usize {
    let mut costs = Grid::new_filled(board.size(), u32::MAX);
    costs[Cell::START] = 0;
    let mut queue = VecDeque::from([Cell::START]);
    let mut expansion_count = 0;
    while let Some(from) = queue.pop_front() {
        expansion_count += 1;
        for (to, move_cost) in iter_moves(board, from) {
            if costs[from] + move_cost < costs[to] {
                costs[to] = costs[from] + move_cost;
                if !queue.contains(&to) {
                    queue.push_back(to);
                }
            }
        }
    }
    expansion_count
}

#[test]
fn output_of_each_family_matches_its_recorded_hash() {
    let recipes = [
        ("board 01/.1", "2cf2996313f74c2d"),
        ("full m=9 seed=1", "a9e0ebb20794f9d0"),
        (
            "random m=20 n=200 seed=3 order=shuffled",
            "af411857b8e774d9",
        ),
        (
            "cluster m=20 n=100 seed=18446744073709551615",
            "5736c4277f4fcf89",
        ),
        ("maze m=20 n=200 seed=5", "8c81a3b665895404"),
        ("hops m=20 n=40", "46d9ae23861f9742"),
        ("strip m=20 n=150 height=3 seed=7", "598b8cff873e0bfb"),
        ("wave m=20 n=150 height=3", "d956ee0e52a6925d"),
        ("tiles 01./.10 m=20 n=150", "b2f006485e30e8c5"),
        ("ballast m=20 n=250", "9cd7b0aa1abe8603"),
    ];
    assert_eq!(recipes.len(), FAMILIES.len());
    for (recipe, expected_hash) in recipes {
        let actual_hash = blake3::hash(run_recipe(recipe).unwrap().as_bytes()).to_hex();
        assert_eq!(&actual_hash[..16], expected_hash, "{recipe}");
    }
}

#[test]
fn modifiers_change_the_board_and_the_cell_order() {
    for (recipe, expected) in [
        ("board 01/0.", "2 3\n1 1 0\n1 2 1\n2 1 0\n"),
        ("board 01/0. transpose", "2 3\n1 1 0\n1 2 0\n2 1 1\n"),
        ("board 01/0. swap-colours", "2 3\n1 1 1\n1 2 0\n2 1 1\n"),
        ("board 01/0. order=columns", "2 3\n1 1 0\n2 1 0\n1 2 1\n"),
        ("board 01/0. order=reversed", "2 3\n2 1 0\n1 2 1\n1 1 0\n"),
        ("board 0../.0./..0 corner=.1/..", "3 2\n1 1 0\n2 3 1\n"),
        (
            "full m=2 paint=checker corner=.",
            "2 3\n1 1 0\n1 2 1\n2 1 1\n",
        ),
        (
            "full m=3 paint=red moat=3",
            "3 4\n1 1 0\n1 2 0\n2 1 0\n3 3 0\n",
        ),
    ] {
        assert_eq!(run_recipe(recipe).unwrap(), expected, "{recipe}");
    }
}

#[test]
fn connected_families_reach_the_goal_with_at_most_n_cells() {
    for size in 1..=9 {
        let mut families = ["cluster", "hops", "ballast"].map(String::from).to_vec();
        for height in 1..=size {
            families.extend(["strip", "wave"].map(|name| format!("{name} height={height}")));
        }
        for family in families {
            for max_cell_count in size..=size * size {
                let recipe = format!("{family} m={size} n={max_cell_count} seed={max_cell_count}");
                let measurements = measure_recipe(&recipe);
                assert!(
                    measurements["n"] <= max_cell_count && measurements["answer"] >= 0,
                    "{recipe}"
                );
            }
        }
    }
}

#[test]
fn maze_goal_is_reachable_unless_moat_is_set() {
    for size in 2..=20 {
        let maze = format!("maze m={size} n={} seed={size}", size * size);
        assert!(measure_recipe(&maze)["answer"] >= 0, "{maze}");
        assert_eq!(
            measure_recipe(&format!("{maze} moat={size}"))["answer"],
            -1,
            "{maze}"
        );
    }
}

#[test]
fn hops_costs_three_per_cell_after_the_start() {
    // Each jump costs 2 for magic and 1 for the change of colour.
    assert_eq!(measure_recipe("hops m=100 n=1000")["answer"], 3 * 999);
    assert_eq!(measure_recipe("hops m=1000 n=100000")["answer"], 3 * 99_999);
}

#[test]
fn tiles_repeat_along_each_lane_and_are_mirrored_in_odd_lanes() {
    let expected = run_recipe("board 1.010/....0/....0/010.1/.0.00");
    assert_eq!(run_recipe("tiles 1.0 m=5 n=25").unwrap(), expected.unwrap());
}

#[test]
fn wave_has_a_zero_cost_route() {
    assert_eq!(measure_recipe("wave m=13 n=169 height=3")["answer"], 0);
}

#[test]
fn ballast_adds_rows_one_jump_from_the_zero_cost_route() {
    let rows = [
        "00000000", ".......0", "000000.0", ".....0.0", "000000.0", "0......0", "00000000",
        ".......0",
    ];
    let expected = run_recipe(&format!("board {}", rows.join("/")));
    assert_eq!(run_recipe("ballast m=8 n=64").unwrap(), expected.unwrap());
}

#[test]
fn wave_of_height_2_makes_spfa_expand_cells_many_times() {
    let input = run_recipe("wave m=97 n=1000 height=2").unwrap();
    let expansion_count =
        count_spfa_expansions(&parse_board(input.as_bytes(), ParseMode::Strict).unwrap());
    // That is more than 80 expansions for each of the at most 1000 cells.
    assert!(expansion_count > 80_000, "{expansion_count}");
}

#[test]
fn invalid_recipe_reports_the_cause() {
    for (recipe, expected_prefix) in [
        ("", "unknown family ``; expected one of board, full,"),
        ("rnadom m=5", "unknown family `rnadom`"),
        (
            "full m=5 n=3",
            "unknown parameter `n`; expected one of seed, m,",
        ),
        (
            "full m=5 order=up",
            "unknown order `up`; expected one of rows,",
        ),
        ("full", "the parameter m is missing"),
        ("full m=5 m=6", "m is given twice"),
        ("full m=1001", "expected m from 1 to 1000, found `1001`"),
        ("full m=2 transpose=no", "transpose takes no value"),
        (
            "full m=1 corner=00/00",
            "the corner is larger than the board",
        ),
        ("full m=3 moat=1", "the recipe leaves cell (1,1) uncoloured"),
        ("random m=2 n=5", "expected n from 1 to 4, found `5`"),
        ("hops m=9 n=8", "n must be at least 9"),
        (
            "maze m=30 n=30",
            "found no maze whose route fits in 30 cells",
        ),
        ("board", "expected a drawing"),
        ("board 0./.", "row 2 of the drawing is not as wide"),
        ("board 0../...", "the drawing must be square"),
        ("tiles 0/0/0 m=2 n=4", "the tile is taller than the board"),
        (
            "board 0x/..",
            "expected 0, 1 or . in the drawing, found 'x'",
        ),
    ] {
        let message = run_recipe(recipe).unwrap_err().to_string();
        assert!(message.starts_with(expected_prefix), "{recipe}: {message}");
    }
}
