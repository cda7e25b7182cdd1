//! Scoped threads for work that borrows its data, and mutex locking.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

/// Locks `mutex`, ignoring poisoning: a panic aborts the process.
pub fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `action` once on each of up to `thread_count` threads, including this one, and waits for
/// all of them.
pub fn run_on_threads(thread_count: usize, action: impl Fn() + Sync) {
    thread::scope(|scope| {
        for _ in 1..thread_count {
            // If a thread cannot be started, the others do its share.
            let _ = thread::Builder::new().spawn_scoped(scope, &action);
        }
        action();
    });
}

/// Applies `action` to each of `items` on up to `thread_count` threads, and returns the results in
/// order. Each thread calls `create_state` once and passes that state to its calls of `action`.
pub fn map_in_parallel<T: Sync, S, R: Send>(
    items: &[T],
    thread_count: usize,
    create_state: impl Fn() -> S + Sync,
    action: impl Fn(&mut S, &T) -> R + Sync,
) -> Vec<R> {
    let next_index = AtomicUsize::new(0);
    let results = Mutex::new(Vec::with_capacity(items.len()));
    run_on_threads(thread_count.min(items.len()), || {
        let mut state = create_state();
        loop {
            let index = next_index.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            let result = action(&mut state, item);
            lock_mutex(&results).push((index, result));
        }
    });
    let mut results = std::mem::take(&mut *lock_mutex(&results));
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
