//! Benchmark of the throughput of `stress`.

use std::time::Instant;

use crate::support::{Bench, compute_median, get_repository_path};

/// The time budget of each search.
const DURATION_SECONDS: f64 = 2.0;
/// The number of runs of the program in the baseline loop.
const SPAWN_COUNT: usize = 2000;

/// Measures the inputs judged per second, against a loop that only spawns the program.
pub fn benchmark_stress(bench: &Bench) {
    bench.compile_source("benches/programs/loop.c");
    bench.compile_source("problems/p3956/solutions/accepted/dijkstra.cpp");
    for test in 0..SPAWN_COUNT {
        bench.write_file(&format!("t/{test}.in"), "2 2\n1 1 0\n2 2 1\n");
    }
    let problem = get_repository_path("problems/p3956");
    for job_count in [1, 2] {
        let rounds = (1..=5).map(|seed| {
            let start_time = Instant::now();
            bench.run_command(&format!("./loop dijkstra t {SPAWN_COUNT} {job_count}"));
            let seconds_per_spawn = start_time.elapsed().as_secs_f64() / SPAWN_COUNT as f64;
            let command_line = format!(
                "grader stress dijkstra -j {job_count} --seed {seed} --for {DURATION_SECONDS}s"
            );
            let output = bench
                .build_command(&command_line)
                .arg("-p")
                .arg(&problem)
                .output();
            let report = String::from_utf8(output.unwrap().stdout).unwrap();
            let mut counts = report
                .split(' ')
                .map(|token| token.replace(',', "").parse());
            let input_count: f64 = counts.find_map(Result::ok).unwrap();
            (
                input_count / DURATION_SECONDS,
                DURATION_SECONDS / input_count / seconds_per_spawn,
            )
        });
        let (rates, ratios): (Vec<_>, Vec<_>) = rounds.unzip();
        let (rate, ratio) = (compute_median(&rates), compute_median(&ratios));
        println!(
            "  jobs: {job_count}, {rate:.0} inputs a second, {ratio:.2}x the bare loop's time"
        );
    }
}
