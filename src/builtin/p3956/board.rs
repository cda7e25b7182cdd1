//! The chessboard: a grid in which some cells have a colour.

use super::grid::{Cell, Grid};

/// The maximum side length: ten times the statement's limit, so that slow algorithms can time out.
pub const MAX_BOARD_SIZE: usize = 1000;

/// The colour of a cell. The discriminant is its code in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// Code 0.
    Red = 0,
    /// Code 1.
    Yellow = 1,
}

impl Colour {
    /// Returns red if `number` is even and yellow if it is odd, which matches the input's codes.
    pub fn from_parity(number: usize) -> Self {
        [Self::Red, Self::Yellow][number % 2]
    }

    /// Returns the other colour.
    pub fn to_opposite(self) -> Self {
        Self::from_parity(self as usize + 1)
    }
}

/// A grid of colours, in which `None` is an uncoloured cell.
pub type Chessboard = Grid<Option<Colour>>;

impl Chessboard {
    /// Creates a board of side length `size` that has no coloured cell.
    pub fn new_uncoloured(size: usize) -> Self {
        Self::new_filled(size, None)
    }

    /// Creates a board of side length `size` on which only `cells` are coloured.
    pub fn from_cells(size: usize, cells: impl IntoIterator<Item = (Cell, Colour)>) -> Self {
        let mut board = Self::new_uncoloured(size);
        for (cell, colour) in cells {
            board[cell] = Some(colour);
        }
        board
    }

    /// Iterates over the coloured cells in row-major order.
    pub fn iter_coloured(&self) -> impl Iterator<Item = (Cell, Colour)> {
        self.iter_cells()
            .filter_map(|cell| Some((cell, self[cell]?)))
    }

    /// Returns a copy with rows and columns exchanged.
    pub fn to_transposed(&self) -> Self {
        let cells = self.iter_coloured();
        Self::from_cells(
            self.size(),
            cells.map(|(cell, colour)| (cell.to_transposed(), colour)),
        )
    }

    /// Returns a copy with red and yellow exchanged.
    pub fn with_colours_swapped(&self) -> Self {
        let cells = self.iter_coloured();
        Self::from_cells(
            self.size(),
            cells.map(|(cell, colour)| (cell, colour.to_opposite())),
        )
    }
}
