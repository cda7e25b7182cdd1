//! Utilities for property tests.

use std::io::{self, Read};
use std::iter::Cycle;
use std::slice;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Returns a configuration that generates the same cases on every run.
pub fn create_seeded_config() -> ProptestConfig {
    ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(3956),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Returns a strategy for the read sizes of a [`ShortReader`].
pub fn generate_read_sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(prop_oneof![1..4_usize, 1..50_usize], 1..5)
}

/// A reader that returns only a few bytes from each call, as a pipe may.
pub struct ShortReader<'a> {
    remaining: &'a [u8],
    sizes: Cycle<slice::Iter<'a, usize>>,
}

impl<'a> ShortReader<'a> {
    /// Creates a reader of `remaining` whose reads are limited by `sizes`, repeated cyclically.
    pub fn new(remaining: &'a [u8], sizes: &'a [usize]) -> Self {
        let sizes = sizes.iter().cycle();
        Self { remaining, sizes }
    }
}

impl Read for ShortReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = buffer.len().min(*self.sizes.next().unwrap());
        self.remaining.read(&mut buffer[..size])
    }
}
