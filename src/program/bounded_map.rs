//! [`BoundedMap`], the container of the compiler's in-memory caches.

use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard};

use lru::LruCache;

use crate::base::parallel::lock_mutex;

/// A map behind a mutex that evicts its least recently used entry to stay within `CAPACITY`.
pub struct BoundedMap<K, V, const CAPACITY: usize>(Mutex<LruCache<K, V>>);

impl<K: Hash + Eq, V, const CAPACITY: usize> Default for BoundedMap<K, V, CAPACITY> {
    fn default() -> Self {
        let capacity = const { NonZeroUsize::new(CAPACITY).expect("CAPACITY must be positive") };
        Self(Mutex::new(LruCache::sparse(capacity)))
    }
}

impl<K, V, const CAPACITY: usize> BoundedMap<K, V, CAPACITY> {
    /// Locks the map and returns its entries.
    pub fn lock(&self) -> MutexGuard<'_, LruCache<K, V>> {
        lock_mutex(&self.0)
    }
}
