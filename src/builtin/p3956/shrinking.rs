//! Shrink strategies for a board. They preserve the order of its cells, on which a bug may depend,
//! except for one that sorts them.
//!
//! A band is a range of consecutive rows or columns.

use std::ops::Range;
use std::sync::Arc;

use super::board::Colour;
use super::generators::format_input;
use super::grid::{Cell, JUMPS, STEPS};
use crate::problem::{ShrinkStrategy, iter_chunk_lengths};

/// Up to this many bands, every band of rows is removed together with every band of columns.
const MAX_EXHAUSTIVE_BAND_COUNT: usize = 16;

/// Up to this many cells, every combination of moving one cell and removing another is tried.
const MAX_EXHAUSTIVE_CELL_COUNT: usize = 24;
const MOVES_PER_CELL: usize = STEPS.len() + JUMPS.len();

type ColouredCell = (Cell, Colour);

/// A board as its side length and its coloured cells in input order.
struct CellList {
    size: usize,
    cells: Vec<ColouredCell>,
}

/// Returns the strategies for `input` in the order in which to try them, or `None` if it cannot be
/// parsed.
pub fn list_shrink_strategies(input: &[u8]) -> Option<Vec<ShrinkStrategy<'static>>> {
    let cell_list = Arc::new(CellList::parse(input)?);
    let (size, cell_count) = (cell_list.size, cell_list.cells.len());
    let mut strategies = Vec::new();
    let build_cell_strategy = |length, edit: fn(ColouredCell) -> Option<ColouredCell>| {
        let cell_list = cell_list.clone();
        ShrinkStrategy::from_chunks(cell_count, length, 1, move |index_range, _| {
            cell_list.edit_cells(index_range, edit)
        })
    };
    let build_board_strategy = |candidate_count, build_candidate: fn(&CellList, usize) -> _| {
        let cell_list = cell_list.clone();
        ShrinkStrategy::new(candidate_count, move |index| {
            build_candidate(&cell_list, index)
        })
    };
    // In order: crop the board, normalize it, remove bands and cells, make cells red, translate the
    // board, and move single cells.
    strategies.push(build_board_strategy(size, |list, new_size| {
        list.remove_bands(new_size..list.size, new_size..list.size)
    }));
    strategies.push(build_board_strategy(3, CellList::apply_normalization));
    for length in iter_chunk_lengths() {
        let (band_count, cell_list) = (size.div_ceil(length), cell_list.clone());
        let column_band_count = if band_count <= MAX_EXHAUSTIVE_BAND_COUNT {
            band_count
        } else {
            1
        };
        strategies.push(ShrinkStrategy::from_chunks(
            size,
            length,
            column_band_count,
            move |rows, band_offset| {
                let start = ((rows.start / length + band_offset) % band_count * length)
                    .min(size - rows.len());
                cell_list.remove_bands(rows.clone(), start..start + rows.len())
            },
        ));
        strategies.push(build_cell_strategy(length, |_| None));
    }
    strategies.extend(
        iter_chunk_lengths()
            .map(|length| build_cell_strategy(length, |(cell, _)| Some((cell, Colour::Red)))),
    );
    strategies.push(build_board_strategy(
        cell_count,
        CellList::translate_to_start,
    ));
    if size <= MAX_EXHAUSTIVE_BAND_COUNT && cell_count <= MAX_EXHAUSTIVE_CELL_COUNT {
        strategies.push(build_board_strategy(
            cell_count * (cell_count + 1) * MOVES_PER_CELL,
            CellList::move_cell,
        ));
    }
    Some(strategies)
}

impl CellList {
    /// Parses the numbers of `input` without validating the board. Returns `None` if a token is not
    /// a number, the header is missing or a coordinate is 0.
    fn parse(input: &[u8]) -> Option<Self> {
        let tokens = str::from_utf8(input).ok()?.split_ascii_whitespace();
        let numbers: Vec<usize> = tokens
            .map(|token| token.parse().ok())
            .collect::<Option<_>>()?;
        let (&[size, _], cell_fields) = numbers.split_first_chunk()?;
        let cells = cell_fields
            .as_chunks()
            .0
            .iter()
            .map(|&[row, column, colour]| {
                Some((
                    Cell::new(row.checked_sub(1)?, column.checked_sub(1)?),
                    Colour::from_parity(colour),
                ))
            });
        let cells = cells.collect::<Option<_>>()?;
        Some(Self { size, cells })
    }

    /// Formats those `cells` that are inside a board of side length `size`. If the start is not
    /// among them, it is added with its original colour. Returns `None` if `size` is 0.
    fn format_candidate(
        &self,
        size: usize,
        cells: impl Iterator<Item = ColouredCell>,
    ) -> Option<Vec<u8>> {
        let mut cells: Vec<_> = cells
            .filter(|(cell, _)| cell.row.max(cell.column) < size)
            .collect();
        let find_start =
            |cells: &[ColouredCell]| cells.iter().copied().find(|(cell, _)| *cell == Cell::START);
        if find_start(&cells).is_none() {
            cells.insert(0, find_start(&self.cells)?);
        }
        (size > 0).then(|| format_input(size, &cells).into_bytes())
    }

    /// Returns a candidate in which `edit` has replaced or removed each cell in `index_range`.
    fn edit_cells(
        &self,
        index_range: Range<usize>,
        edit: impl Fn(ColouredCell) -> Option<ColouredCell>,
    ) -> Option<Vec<u8>> {
        let cells = self.cells.iter().enumerate();
        let cells = cells.filter_map(|(index, &cell)| {
            if index_range.contains(&index) {
                edit(cell)
            } else {
                Some(cell)
            }
        });
        self.format_candidate(self.size, cells)
    }

    /// Returns a candidate without `rows` and `columns`, which must have equal lengths.
    fn remove_bands(&self, rows: Range<usize>, columns: Range<usize>) -> Option<Vec<u8>> {
        let shift_coordinate = |coordinate: usize, removed_range: &Range<usize>| match coordinate
            < removed_range.start
        {
            true => Some(coordinate),
            false => (coordinate >= removed_range.end).then(|| coordinate - removed_range.len()),
        };
        let cells = self.cells.iter().filter_map(|&(cell, colour)| {
            Some((
                Cell::new(
                    shift_coordinate(cell.row, &rows)?,
                    shift_coordinate(cell.column, &columns)?,
                ),
                colour,
            ))
        });
        self.format_candidate(self.size - rows.len(), cells)
    }

    /// Returns a candidate that is translated so that the cell at `index` becomes the start.
    fn translate_to_start(&self, index: usize) -> Option<Vec<u8>> {
        let (start, _) = self.cells.get(index)?;
        let cells = self.cells.iter().filter_map(|&(cell, colour)| {
            Some((
                Cell::new(
                    cell.row.checked_sub(start.row)?,
                    cell.column.checked_sub(start.column)?,
                ),
                colour,
            ))
        });
        self.format_candidate(self.size - start.row.min(start.column), cells)
    }

    /// Returns a candidate in which one cell has made one move, and at most one cell near it is
    /// removed. `index` encodes the move and both cells. A move alone may enable a later removal.
    /// Returns `None` if the move leaves the top or left edge, or if the removed cell is not one
    /// move away.
    fn move_cell(&self, index: usize) -> Option<Vec<u8>> {
        let (cell_count, mut cells) = (self.cells.len(), self.cells.clone());
        let (moved_index, removed_index) = (
            index / MOVES_PER_CELL % cell_count,
            index / MOVES_PER_CELL / cell_count,
        );
        let &(down, right) = STEPS.iter().chain(&JUMPS).nth(index % MOVES_PER_CELL)?;
        let from = cells[moved_index].0;
        cells[moved_index].0 = Cell::new(
            from.row.checked_add_signed(down)?,
            from.column.checked_add_signed(right)?,
        );
        if removed_index < cell_count
            && !(1..=2).contains(&cells.remove(removed_index).0.get_distance(from))
        {
            return None;
        }
        self.format_candidate(self.size, cells.into_iter())
    }

    /// Returns a candidate with the cells sorted (`variant_index` 0), the colours swapped (1), or
    /// the board transposed (2).
    fn apply_normalization(&self, variant_index: usize) -> Option<Vec<u8>> {
        let mut cells = self.cells.clone();
        match variant_index {
            0 => cells.sort_by_key(|&(cell, _)| cell),
            1 => cells
                .iter_mut()
                .for_each(|(_, colour)| *colour = colour.to_opposite()),
            _ => cells
                .iter_mut()
                .for_each(|(cell, _)| *cell = cell.to_transposed()),
        }
        self.format_candidate(self.size, cells.into_iter())
    }
}
