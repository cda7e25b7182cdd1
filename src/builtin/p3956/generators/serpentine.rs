//! Generator families whose route runs down the board in lanes: horizontal bands of rows that are
//! traversed alternately to the right and to the left.
//!
//! Each family colours at most `n` cells and ends at the goal. Several are worst cases for SPFA,
//! the queue-based Bellman-Ford algorithm.

use anyhow::{Result, ensure};

use super::common::{self, ColourScheme};
use super::literal;
use super::recipe::RecipeParser;
use crate::base::random::SeededRng;
use crate::builtin::p3956::board::{Chessboard, Colour};
use crate::builtin::p3956::grid::Cell;

/// The minimum number of uncoloured rows that a jump cannot cross.
const LANE_GAP_ROWS: usize = 2;

/// Generates `hops m= n=`: every move needs magic and changes colour, which maximizes the answer.
pub fn generate_hops(recipe: &mut RecipeParser, rng: &mut SeededRng) -> Result<Chessboard> {
    let (size, max_cell_count) = common::take_size_and_cell_count(recipe)?;
    // Lanes of height 1 on a board of half the size, scaled by 2 so that steps become jumps.
    let cells = iter_lane_cells(size.div_ceil(2), 1, 1, |_, _| true);
    let cells = cells.map(|cell| Cell::new(2 * cell.row, 2 * cell.column));
    let cells = common::connect_to_goal(size, max_cell_count, cells);
    common::colour_cells(size, cells, ColourScheme::Alternate, recipe, rng)
}

/// Generates `strip m= n= height=`: solid lanes in random colours, or one dense block if `height`
/// is large.
///
/// Routes with fewer moves often cost more, so SPFA repeatedly relaxes all later cells.
pub fn generate_strip(recipe: &mut RecipeParser, rng: &mut SeededRng) -> Result<Chessboard> {
    let (size, max_cell_count) = common::take_size_and_cell_count(recipe)?;
    let height = recipe.take_required_number("height", 1..=size)?;
    let cells = common::connect_to_goal(
        size,
        max_cell_count,
        iter_lane_cells(size, height, LANE_GAP_ROWS, |_, _| true),
    );
    common::colour_cells(size, cells, ColourScheme::Random, recipe, rng)
}

/// Generates `wave m= n= height=`: a red square wave that costs 0 to follow, but takes fewer moves
/// to cross by magic.
///
/// SPFA finds the costly shortcuts first, and then relaxes every later cell once per shortcut.
pub fn generate_wave(recipe: &mut RecipeParser, rng: &mut SeededRng) -> Result<Chessboard> {
    let (size, max_cell_count) = common::take_size_and_cell_count(recipe)?;
    let height = recipe.take_required_number("height", 1..=size)?;
    let is_on_wave = |column_offset: usize, row_offset: usize| match column_offset % 4 {
        _ if column_offset == size - 1 => true,
        1 => row_offset == height - 1,
        3 => row_offset == 0,
        _ => true,
    };
    let cells = common::connect_to_goal(
        size,
        max_cell_count,
        iter_lane_cells(size, height, LANE_GAP_ROWS, is_on_wave),
    );
    common::colour_cells(size, cells, ColourScheme::Red, recipe, rng)
}

/// Generates `tiles DRAWING m= n=`: the drawing, repeated along each lane. The cells that connect
/// the lanes are red.
///
/// The goal is reachable only if each copy of the drawing connects to the next.
pub fn generate_tiles(recipe: &mut RecipeParser, _: &mut SeededRng) -> Result<Chessboard> {
    let tile = literal::parse_rows(recipe.take_positional())?;
    let (size, max_cell_count) = common::take_size_and_cell_count(recipe)?;
    let height = tile.len();
    ensure!(height <= size, "the tile is taller than the board");
    let get_tile_colour = |column_offset: usize, row_offset: usize| {
        tile.get(row_offset)
            .and_then(|row| row[column_offset % row.len()])
    };
    let includes_cell = |column_offset, row_offset| {
        column_offset == 0
            || column_offset == size - 1
            || get_tile_colour(column_offset, row_offset).is_some()
    };
    let cells = common::connect_to_goal(
        size,
        max_cell_count,
        iter_lane_cells(size, height, LANE_GAP_ROWS, includes_cell),
    );
    let coloured_cells = cells.into_iter().map(|cell| {
        let (lane_index, row_offset) = (
            cell.row / (height + LANE_GAP_ROWS),
            cell.row % (height + LANE_GAP_ROWS),
        );
        let colour = get_tile_colour(mirror_odd_lane(size, lane_index, cell.column), row_offset);
        (cell, colour.unwrap_or(Colour::Red))
    });
    Ok(Chessboard::from_cells(size, coloured_cells))
}

/// Generates `ballast m= n=`: a red route of cost 0, with a row of cells one jump away on each side
/// of each lane.
///
/// Those cells stay in SPFA's queue with a cost above its average, so the Large Label Last (LLL)
/// heuristic rotates all of them every few steps. Half of them form a second route, which the first
/// joins at its end and which leads back up the board.
pub fn generate_ballast(recipe: &mut RecipeParser, rng: &mut SeededRng) -> Result<Chessboard> {
    const PERIOD_ROWS: usize = 11;
    let (size, max_cell_count) = common::take_size_and_cell_count(recipe)?;
    // Each period has six full rows. The last period has four, and the route to the goal needs one.
    let period_count = (max_cell_count / size).saturating_sub(5) / 6;
    let last_row = PERIOD_ROWS * period_count.min(size.saturating_sub(7) / PERIOD_ROWS) + 6;
    let includes_cell = |&Cell { row, column }: &Cell| {
        let right_distance = size - 1 - column;
        match row % PERIOD_ROWS {
            _ if row == 0 || row == last_row => true,
            0 | 6 => column != 1,
            1 | 5 => right_distance == 0 || (column == 0 && row > 1),
            2 | 4 => right_distance != 1,
            3 => right_distance == 0 || right_distance == 2,
            8 | 9 => column != 1 && column != 3,
            _ => column == 0 || column == 2,
        }
    };
    let all_cells = Chessboard::new_uncoloured(size).iter_cells();
    let cells = all_cells
        .take_while(|cell| cell.row <= last_row)
        .filter(includes_cell);
    let cells = common::connect_to_goal(size, max_cell_count, cells);
    common::colour_cells(size, cells, ColourScheme::Red, recipe, rng)
}

/// Converts a `column_offset` from the start of a lane to a column, or the reverse. Odd lanes run
/// from right to left.
fn mirror_odd_lane(size: usize, lane_index: usize, column_offset: usize) -> usize {
    if lane_index.is_multiple_of(2) {
        column_offset
    } else {
        size - 1 - column_offset
    }
}

/// Iterates over the cells of lanes of `height` rows, each connected to the next across `gap_rows`
/// rows.
///
/// `includes_cell(column_offset, row_offset)` selects cells by their position within the lane.
fn iter_lane_cells(
    size: usize,
    height: usize,
    gap_rows: usize,
    includes_cell: impl Fn(usize, usize) -> bool + Copy,
) -> impl Iterator<Item = Cell> {
    let top_rows = (0..=size - height).step_by(height + gap_rows);
    top_rows.enumerate().flat_map(move |(lane_index, top_row)| {
        let to_column = move |column_offset| mirror_odd_lane(size, lane_index, column_offset);
        let connector_cells = (top_row.saturating_sub(gap_rows)..top_row)
            .map(move |row| Cell::new(row, to_column(0)));
        let lane_cells = (0..size).flat_map(move |column_offset| {
            let row_offsets =
                (0..height).filter(move |&row_offset| includes_cell(column_offset, row_offset));
            row_offsets
                .map(move |row_offset| Cell::new(top_row + row_offset, to_column(column_offset)))
        });
        connector_cells.chain(lane_cells)
    })
}
