//! Choosing the heap size of a garbage-collected runtime.
//!
//! A collector lets garbage fill its heap. With a deep stack beside it, the process can then pass
//! the memory limit although its live data and stack fit. Such a run is repeated with other heap
//! sizes, so that the verdict does not depend on when the collector happens to run.

use anyhow::Result;

/// Bisection stops when the heap size is known to within 1/32 of the largest.
const MAX_RETRIES: usize = 5;

/// The smallest heap to try, since a runtime may fail to start with less.
const MIN_HEAP_MIB: u64 = 8;

/// What the result of one run shows about the heap size that it used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HeapFit {
    /// The run passed.
    Suitable,
    /// The process exceeded the memory limit.
    TooLarge,
    /// The run failed in another way. A small heap can cause any failure, since a program may catch
    /// the out-of-memory error.
    TooSmall,
}

/// Returns the result of the first run with a suitable heap size, or else that of the first run.
///
/// `run` gets a heap size in MiB, or `None` for the default, which is `max_heap_mib`. That is
/// `None` for a language whose heap the grader does not size.
pub fn run_with_fitting_heap<T>(
    max_heap_mib: Option<u64>,
    mut run: impl FnMut(Option<u64>) -> Result<(T, HeapFit)>,
) -> Result<T> {
    let (first_result, fit) = run(None)?;
    let Some(mut high) = max_heap_mib.filter(|_| fit == HeapFit::TooLarge) else {
        return Ok(first_result);
    };
    let mut low = 0;
    for _ in 0..MAX_RETRIES {
        let heap_mib = u64::midpoint(low, high);
        if heap_mib < MIN_HEAP_MIB {
            break;
        }
        match run(Some(heap_mib))? {
            (result, HeapFit::Suitable) => return Ok(result),
            (_, HeapFit::TooLarge) => high = heap_mib,
            (_, HeapFit::TooSmall) => low = heap_mib,
        }
    }
    Ok(first_result)
}
