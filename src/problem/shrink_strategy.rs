//! Strategies that simplify an input, for shrinking a counterexample.

use std::ops::Range;

/// An indexed sequence of candidate inputs, each a simplification of the same input.
pub struct ShrinkStrategy<'a> {
    /// The number of candidate indices.
    pub candidate_count: usize,
    /// Returns the candidate with the given index, or `None` if that simplification does not apply.
    pub make_candidate: Box<dyn Fn(usize) -> Option<Vec<u8>> + Sync + 'a>,
}

/// Iterates over the chunk lengths to try, longest first. They do not depend on the input, so a
/// strategy keeps its index in a list while the input shrinks.
pub fn iter_chunk_lengths() -> impl Iterator<Item = usize> {
    (0..24).rev().map(|bits| 1 << bits)
}

impl<'a> ShrinkStrategy<'a> {
    /// Creates a strategy that calls `make_candidate` with indices below `candidate_count`.
    pub fn new(
        candidate_count: usize,
        make_candidate: impl Fn(usize) -> Option<Vec<u8>> + Sync + 'a,
    ) -> Self {
        let make_candidate = Box::new(make_candidate);
        Self {
            candidate_count,
            make_candidate,
        }
    }

    /// Splits `item_count` items into chunks of `chunk_length`, and creates a strategy with
    /// `variant_count` candidates for each. `make_candidate` receives the chunk's range and the
    /// variant's index. There are no candidates if half of `chunk_length` already covers all items.
    pub fn from_chunks(
        item_count: usize,
        chunk_length: usize,
        variant_count: usize,
        make_candidate: impl Fn(Range<usize>, usize) -> Option<Vec<u8>> + Sync + 'a,
    ) -> Self {
        let chunk_count = if chunk_length < 2 * item_count {
            item_count.div_ceil(chunk_length)
        } else {
            0
        };
        Self::new(chunk_count * variant_count, move |index| {
            let start = index / variant_count * chunk_length;
            make_candidate(
                start..item_count.min(start + chunk_length),
                index % variant_count,
            )
        })
    }
}
