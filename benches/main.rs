//! `cargo bench` runs every benchmark, and `cargo bench -- NAME` those whose names contain NAME.

mod authoring;
#[cfg(feature = "cluster")]
mod cluster;
mod comparers;
mod contest;
mod grading;
mod interaction;
mod peers;
mod stress;
mod support;
mod verdict_stability;

use support::Bench;

/// A benchmark's name and function.
type Benchmark = (&'static str, fn(&Bench));

const BENCHMARKS: &[Benchmark] = &[
    ("tiny-tests", grading::benchmark_tiny_tests),
    ("large-output", grading::benchmark_large_output),
    ("large-input", grading::benchmark_large_input),
    ("edit", grading::benchmark_edit_cycle),
    ("other-ways", grading::benchmark_run_variants),
    ("many-tests", grading::benchmark_many_tests),
    ("peers", peers::benchmark_peers),
    ("comparers", comparers::benchmark_comparers),
    ("interaction", interaction::benchmark_round_trips),
    ("steadiness", verdict_stability::benchmark_verdict_stability),
    ("stress", stress::benchmark_stress),
    ("verify", authoring::benchmark_verify),
    ("regen", authoring::benchmark_regen),
    ("contest-distinct", contest::benchmark_distinct_sources),
    ("contest-repeated", contest::benchmark_repeated_sources),
    #[cfg(feature = "cluster")]
    ("cluster", cluster::benchmark_cluster),
];

fn main() {
    let filters: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    for (name, benchmark) in BENCHMARKS {
        if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
            println!("\n== {name}");
            benchmark(&Bench::new());
        }
    }
}
