//! Benchmarks of `contest`, with 50 to 5,000 contestants.

use crate::support::Bench;

const PROBLEMS: [&str; 4] = ["add", "bag", "cut", "dig"];
const TEST_COUNT: usize = 20;

/// A script that compiles one source and runs it on its problem's tests, with no limits or sandbox.
const BASELINE_SCRIPT: &str = r#"
problem=$(basename "$1" .cpp) data=$PWD/$2/data work=$(mktemp -d)
g++ -O2 -std=gnu++17 -o "$work/main" "$1" && cd "$work"
for input in "$data/$problem"/*.in; do
    ln -sf "$input" "$problem.in" && ./main && cmp "$problem.out" "${input%.in}.ans"
done
rm -r "$work"
"#;

/// Returns a C++ solution that sums its input. Each `variant` has a different source text.
fn generate_source(problem: &str, variant: usize) -> String {
    format!(
        "#include <bits/stdc++.h>\nusing namespace std;\nint main() {{\n\
         freopen(\"{problem}.in\", \"r\", stdin); freopen(\"{problem}.out\", \"w\", stdout);\n\
         vector<long long> all; long long x, sum = 0;\n\
         while (cin >> x) all.push_back(x + {variant});\n\
         sort(all.begin(), all.end());\n\
         for (auto each : all) sum += each - {variant};\n\
         cout << sum << endl;\n}}\n"
    )
}

/// Writes a contest to `directory`, with `variant_count` distinct sources for each problem.
pub fn write_contest(
    bench: &Bench,
    directory: &str,
    contestant_count: usize,
    variant_count: usize,
) {
    for problem in PROBLEMS {
        bench.write_sum_tests(&format!("{directory}/data/{problem}"), TEST_COUNT);
        for contestant in 0..contestant_count {
            let path = format!("{directory}/source/s{contestant}/{problem}/{problem}.cpp");
            bench.write_file(&path, generate_source(problem, contestant % variant_count));
        }
    }
}

/// Times a contest in which every source must be compiled, against a shell script.
pub fn benchmark_distinct_sources(bench: &Bench) {
    write_contest(bench, "class", 50, 50);
    bench.write_file("baseline.sh", BASELINE_SCRIPT);
    let baseline = "sh -c 'find class -name *.cpp | xargs -P $(nproc) -I @ sh baseline.sh @ class'";
    let commands = [
        ("g++ and a run loop, under xargs -P", baseline),
        ("grader, with an empty cache", "grader contest class"),
    ];
    bench.compare_commands_once("50 contestants, 4 problems, 20 tests", &commands);
}

/// Measures the time and memory of large contests whose sources are already compiled.
pub fn benchmark_repeated_sources(bench: &Bench) {
    write_contest(bench, "warm-up", 3, 3);
    bench.run_command("grader contest warm-up");
    for contestant_count in [500, 5000] {
        write_contest(bench, &contestant_count.to_string(), contestant_count, 3);
        println!("{contestant_count} contestants, 4 problems, 20 tests");
        for (label, format) in [
            ("first run", "table"),
            ("unchanged", "table"),
            ("unchanged, as JSON", "json"),
            ("unchanged, as HTML", "html"),
        ] {
            bench.measure_time_and_memory(
                label,
                &format!("grader contest {contestant_count} --format {format}"),
            );
        }
    }
}
