//! Square grids, cell coordinates and the offsets of moves.

use std::ops::{Index, IndexMut};

/// A row offset and a column offset.
pub type CellOffset = (isize, isize);

/// The offsets of the four adjacent cells.
pub const STEPS: [CellOffset; 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];

/// The offsets of the eight cells at Manhattan distance 2. A jump to one is two steps, across a
/// cell that magic colours. A move is a step or a jump.
#[rustfmt::skip]
pub const JUMPS: [CellOffset; 8] = [
    (0, 2), (2, 0), (0, -2), (-2, 0),
    (1, 1), (1, -1), (-1, 1), (-1, -1),
];

/// The coordinates of a cell. They start at 0, whereas the statement's start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    /// The row index, from the top.
    pub row: usize,
    /// The column index, from the left.
    pub column: usize,
}

impl Cell {
    /// The top left cell, where every route starts.
    pub const START: Self = Self::new(0, 0);

    /// Creates the cell at `row` and `column`.
    pub const fn new(row: usize, column: usize) -> Self {
        Self { row, column }
    }

    /// Returns the cell with the row and column exchanged.
    pub fn to_transposed(self) -> Self {
        Self::new(self.column, self.row)
    }

    /// Returns the Manhattan distance to `other`.
    pub fn get_distance(self, other: Self) -> usize {
        self.row.abs_diff(other.row) + self.column.abs_diff(other.column)
    }
}

/// A square array with one value per cell. Its side length is at least 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid<T> {
    size: usize,
    values: Vec<T>,
}

impl<T: Clone> Grid<T> {
    /// Creates a grid of side length `size` with `value` in every cell.
    pub fn new_filled(size: usize, value: T) -> Self {
        let values = vec![value; size * size];
        Self { size, values }
    }
}

impl<T> Grid<T> {
    /// Returns the side length.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Returns the bottom right cell, where every route ends.
    pub fn get_goal(&self) -> Cell {
        Cell::new(self.size - 1, self.size - 1)
    }

    /// Iterates over all cells in row-major order.
    pub fn iter_cells(&self) -> impl Iterator<Item = Cell> + use<T> {
        let size = self.size;
        (0..size).flat_map(move |row| (0..size).map(move |column| Cell::new(row, column)))
    }

    /// Iterates over the cells at `offsets` from `from`, omitting those outside the grid.
    pub fn iter_neighbours(
        &self,
        from: Cell,
        offsets: &'static [CellOffset],
    ) -> impl Iterator<Item = Cell> + use<T> {
        let size = self.size;
        let add_offset = move |coordinate: usize, offset| {
            coordinate
                .checked_add_signed(offset)
                .filter(|&target| target < size)
        };
        offsets.iter().filter_map(move |&(down, right)| {
            Some(Cell::new(
                add_offset(from.row, down)?,
                add_offset(from.column, right)?,
            ))
        })
    }

    /// Iterates over the cells that are one step or one jump from `from`.
    pub fn iter_move_targets(&self, from: Cell) -> impl Iterator<Item = Cell> + use<T> {
        self.iter_neighbours(from, &STEPS)
            .chain(self.iter_neighbours(from, &JUMPS))
    }
}

impl<T> Index<Cell> for Grid<T> {
    type Output = T;

    fn index(&self, cell: Cell) -> &T {
        &self.values[cell.row * self.size + cell.column]
    }
}

impl<T> IndexMut<Cell> for Grid<T> {
    fn index_mut(&mut self, cell: Cell) -> &mut T {
        &mut self.values[cell.row * self.size + cell.column]
    }
}
