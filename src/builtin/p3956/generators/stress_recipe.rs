//! Random recipes within the official limits, for `grader stress`.

use crate::base::random::SeededRng;

/// The statement's limits on `m` and `n`.
const MAX_OFFICIAL_SIZE: usize = 100;
const MAX_OFFICIAL_CELL_COUNT: usize = 1000;

/// The size limit grows by 1 after this many iterations, until it exceeds [`MAX_SMALL_SIZE`].
const ITERATIONS_PER_SIZE: usize = 40;
/// The largest side length at which a counterexample is still easy to read.
const MAX_SMALL_SIZE: usize = 9;

/// Returns a random recipe. A low `iteration` gives a small board.
pub fn generate_stress_recipe(iteration: usize, rng: &mut SeededRng) -> String {
    let size_limit = 2 + iteration / ITERATIONS_PER_SIZE;
    let size = match rng.next_below(20) {
        _ if size_limit <= MAX_SMALL_SIZE => {
            1 + rng.next_below(size_limit).max(rng.next_below(size_limit))
        }
        0 => MAX_OFFICIAL_SIZE - rng.next_below(2) * rng.next_below(MAX_OFFICIAL_SIZE),
        1 | 2 => MAX_SMALL_SIZE + rng.next_below(25),
        _ => 3 + rng.next_below(MAX_SMALL_SIZE - 2),
    };
    let max_cell_count = MAX_OFFICIAL_CELL_COUNT.min(size * size);
    let cell_count = match rng.next_below(3) {
        0 if size > MAX_SMALL_SIZE => max_cell_count,
        _ => size + rng.next_below(max_cell_count - size + 1),
    };
    let size_parameters = format!("m={size} n={cell_count}");
    let height = rng.next_log_uniform(size);
    let mut recipe = match rng.next_below(if size > MAX_SMALL_SIZE { 7 } else { 3 }) {
        0 => format!("random m={size} n={}", 1 + rng.next_below(max_cell_count)),
        1 => format!("cluster {size_parameters}"),
        2 if size > MAX_SMALL_SIZE => format!("maze {size_parameters}"),
        2 => format!("random {size_parameters}"),
        3 => format!("hops {size_parameters}"),
        4 => format!("strip {size_parameters} height={height}"),
        _ => format!("wave {size_parameters} height={height}"),
    };
    recipe += &format!(" seed={}", rng.next_below(1_000_000_000));
    let modifier_choices: [&[&str]; 4] = [
        &["", "", "", "", "", " paint=red", " paint=checker"],
        &["", " transpose"],
        &["", " swap-colours"],
        &["", " order=shuffled", " order=reversed"],
    ];
    recipe.extend(
        modifier_choices
            .into_iter()
            .filter_map(|modifiers| rng.choose_item(modifiers)),
    );
    recipe
}
