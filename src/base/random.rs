//! Random choices that are the same on every machine and in every release.
//!
//! Only ChaCha's raw stream is promised to be stable, so ranges and shuffles are built here.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// A random number generator whose output depends only on its seed.
pub struct SeededRng(ChaCha8Rng);

impl SeededRng {
    /// Creates a generator from `seed`.
    pub fn new(seed: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        Self(ChaCha8Rng::from_seed(key))
    }

    /// Returns a number in `0..limit`, with a bias of at most `limit` in 2^64.
    pub fn next_below(&mut self, limit: usize) -> usize {
        ((u128::from(self.0.next_u64()) * limit as u128) >> 64) as usize
    }

    /// Returns a number in `1..=max`, with each bit length equally likely.
    pub fn next_log_uniform(&mut self, max: usize) -> usize {
        let bits = self.next_below(max.max(1).ilog2() as usize + 1);
        let min = 1 << bits;
        min + self.next_below(min.min(max.saturating_sub(min) + 1))
    }

    /// Returns a random element of `items`, or `None` if it is empty.
    pub fn choose_item<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.next_below(items.len())).copied()
    }

    /// Permutes `items` uniformly.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.next_below(last + 1));
        }
    }
}
