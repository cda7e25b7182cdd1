//! [`BuildCache`], the in-memory state that the builds of one compiler share.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use blake3::Hash;

use super::bounded_map::BoundedMap;
use super::instance::Program;
use super::precompiled::PrecompiledHeaderCache;
use crate::base::diagnostic::{Diagnostic, FaultKind};
use crate::base::parallel::lock_mutex;
use crate::problem::SourceSpec;

/// The maximum number of memoized problem programs, excluding registered ones.
pub(super) const MAX_MEMOIZED_PROGRAMS: usize = 256;

/// The source of a problem program and, if it is built as a solver, the problem's root directory.
pub type ProblemProgramKey = (SourceSpec, Option<PathBuf>);

/// A built problem program, or its build error in a form that can be cloned for each caller.
type ProblemProgramResult = Result<Arc<Program>, Diagnostic>;

/// The memoized result for one key. The mutex is held during the build.
type ProblemProgramSlot = Mutex<Option<ProblemProgramResult>>;

/// The memoized problem programs, the locks of running builds, and the precompiled headers.
#[derive(Default)]
pub struct BuildCache {
    /// The state of the precompiled header for each compile command.
    pub precompiled_headers: PrecompiledHeaderCache,
    memoized_programs:
        BoundedMap<ProblemProgramKey, Arc<ProblemProgramSlot>, MAX_MEMOIZED_PROGRAMS>,
    /// The programs whose sources are not on disk. They cannot be rebuilt, so none is evicted.
    registered_programs: Mutex<HashMap<ProblemProgramKey, Arc<Program>>>,
    /// The cache keys of the builds that are running.
    locked_keys: Mutex<HashSet<Hash>>,
    /// Notified whenever a key is removed from `locked_keys`.
    key_unlocked: Condvar,
}

/// Excludes other threads from the build with one cache key until it is dropped.
pub struct BuildLock<'a> {
    build_cache: &'a BuildCache,
    key: Hash,
}

impl BuildCache {
    /// Returns the registered or memoized result for `key`, or else calls `build` while other
    /// callers with that key wait. A [`FaultKind::Host`] failure is not memoized, because it does
    /// not depend on the source and a retry may succeed.
    pub fn get_or_build_program(
        &self,
        key: ProblemProgramKey,
        build: impl FnOnce() -> ProblemProgramResult,
    ) -> ProblemProgramResult {
        if let Some(program) = lock_mutex(&self.registered_programs).get(&key) {
            return Ok(program.clone());
        }
        let slot = (self.memoized_programs.lock())
            .get_or_insert(key, Arc::default)
            .clone();
        let mut memoized_result = lock_mutex(&slot);
        if let Some(result) = &*memoized_result {
            return result.clone();
        }
        let result = build();
        if !matches!(&result, Err(error) if error.fault == Some(FaultKind::Host)) {
            *memoized_result = Some(result.clone());
        }
        result
    }

    /// Makes [`Self::get_or_build_program`] return `program` for `key` from now on.
    #[cfg(feature = "cluster")]
    pub fn register_program(&self, key: ProblemProgramKey, program: Arc<Program>) {
        lock_mutex(&self.registered_programs).insert(key, program);
    }

    /// Waits until no other thread is running the build with the cache key `key`, and locks it.
    pub fn lock_build(&self, key: Hash) -> BuildLock<'_> {
        let mut locked_keys = lock_mutex(&self.locked_keys);
        while !locked_keys.insert(key) {
            locked_keys =
                (self.key_unlocked.wait(locked_keys)).unwrap_or_else(PoisonError::into_inner);
        }
        BuildLock {
            build_cache: self,
            key,
        }
    }
}

impl Drop for BuildLock<'_> {
    fn drop(&mut self) {
        lock_mutex(&self.build_cache.locked_keys).remove(&self.key);
        self.build_cache.key_unlocked.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};
    use std::thread;

    use super::*;

    /// Requests the program `index` with a build that fails with `fault`. Returns true if that
    /// build was run.
    fn request_program(cache: &BuildCache, index: usize, fault: FaultKind) -> bool {
        let mut was_built = false;
        let key = (SourceSpec::from_path(index.to_string()), None);
        let result = cache.get_or_build_program(key, || {
            was_built = true;
            Err(Diagnostic::new("failed").with_fault(fault))
        });
        assert_eq!(result.err().unwrap().fault, Some(fault));
        was_built
    }

    #[test]
    fn host_failure_is_not_memoized() {
        let cache = BuildCache::default();
        assert!(request_program(&cache, 0, FaultKind::Host));
        assert!(request_program(&cache, 0, FaultKind::Problem));
        assert!(!request_program(&cache, 0, FaultKind::Problem));
    }

    #[test]
    fn least_recently_used_program_is_evicted() {
        let cache = BuildCache::default();
        for index in 0..=MAX_MEMOIZED_PROGRAMS {
            assert!(request_program(&cache, index, FaultKind::Problem));
        }
        assert!(!request_program(&cache, 1, FaultKind::Problem));
        assert!(request_program(&cache, 0, FaultKind::Problem));
    }

    #[test]
    fn build_lock_is_exclusive_and_removed_when_dropped() {
        let (cache, is_building) = (BuildCache::default(), AtomicBool::new(false));
        let _other_lock = cache.lock_build(blake3::hash(b"other"));
        thread::scope(|scope| {
            for _ in 0..16 {
                scope.spawn(|| {
                    let _lock = cache.lock_build(blake3::hash(b"key"));
                    assert!(!is_building.swap(true, Ordering::SeqCst));
                    thread::yield_now();
                    is_building.store(false, Ordering::SeqCst);
                });
            }
        });
        assert_eq!(lock_mutex(&cache.locked_keys).len(), 1);
    }
}
