//! Benchmark of the grader's overhead on an interactive problem.

use crate::support::{Bench, get_repository_path};

/// Times 100,000 round trips, against two processes connected by plain pipes.
pub fn benchmark_round_trips(bench: &Bench) {
    bench.compile_source("benches/programs/pipes.c");
    let source = get_repository_path("tests/fixtures/interaction.c");
    bench.run_command(&format!(
        r#"gcc -O2 -DBEHAVIOR='"correct"' -o program '{}'"#,
        source.display()
    ));
    bench.write_file("t/1.in", "100000 0 0\n");
    let commands = [
        (
            "two bare processes on pipes",
            "./pipes program program t/1.in",
        ),
        (
            "grader",
            "grader run -p t program --interactor program --time-limit 20s",
        ),
    ];
    bench.compare_commands("100,000 round trips", 9, &commands);
}
