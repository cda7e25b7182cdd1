//! Benchmark of whether programs near the time limit keep their verdicts while every core is busy.

use serde_json::Value;

use crate::support::{Bench, compute_median};

const RUN_COUNT: usize = 200;

/// The label of each workload, and an input for `work.cpp` (round count and table size in MiB) that
/// takes about 0.2 seconds.
const WORKLOADS: [(&str, &str); 2] = [
    ("CPU-bound", "100000000 0"),
    ("memory-bound", "12000000 64"),
];

/// Counts the expected verdicts of programs that need 0.8 and 1.25 times the time limit.
pub fn benchmark_verdict_stability(bench: &Bench) {
    bench.compile_source("benches/programs/work.cpp");
    let get_cpu_ms = |test: &Value| test["cpu_ms"].as_f64().unwrap();
    for (workload, input) in WORKLOADS {
        for run_index in 0..RUN_COUNT {
            bench.write_file(&format!("suite/{run_index}.in"), input);
            bench.write_file(&format!("suite/{run_index}.ans"), "ok");
        }
        for (limit_ratio, expected_verdict) in [(0.8, "AC"), (1.25, "TLE")] {
            let baseline_tests =
                bench.grade_submission("-p suite work --jobs 1 --time-limit 10s --test 1?");
            let baseline_ms =
                compute_median(&baseline_tests.iter().map(get_cpu_ms).collect::<Vec<_>>());
            let tests = bench.grade_submission(&format!(
                "-p suite work --time-limit {:.0}ms",
                baseline_ms / limit_ratio
            ));
            let matching_count = tests
                .iter()
                .filter(|test| test["verdict"] == expected_verdict)
                .count();
            let close_count = tests.iter().filter(|test| test["close"] == true).count();
            println!(
                "  {workload}, {baseline_ms:.0} ms alone, at {limit_ratio}x the limit: \
                 {expected_verdict} in {matching_count} of {RUN_COUNT} runs, \
                 {close_count} marked close"
            );
        }
    }
}
