//! Benchmarks of `run`, compared with baselines that do the same work without the grader.

use crate::support::{Bench, get_repository_path};

/// Measures the overhead per test, against a loop that only spawns the program.
pub fn benchmark_tiny_tests(bench: &Bench) {
    for source in [
        "benches/programs/add.cpp",
        "benches/programs/loop.c",
        "tests/fixtures/host.c",
    ] {
        bench.compile_source(source);
    }
    for (test_count, round_count) in [(1000, 7), (20, 41)] {
        bench.write_sum_tests(&test_count.to_string(), test_count);
        let run_prefix = format!("grader run -p {test_count} add -j");
        let commands = [
            (
                "bare spawn loop, one job",
                &*format!("./loop add {test_count} {test_count} 1"),
            ),
            ("grader, one job", &format!("{run_prefix} 1")),
            (
                "grader, one job, no user namespaces",
                &format!("./host no-namespaces -- {run_prefix} 1"),
            ),
            (
                "bare spawn loop, two jobs",
                &format!("./loop add {test_count} {test_count} 2"),
            ),
            ("grader, two jobs", &format!("{run_prefix} 2")),
        ];
        bench.compare_commands(&format!("{test_count} tiny tests"), round_count, &commands);
    }
}

/// Measures the time and memory of suites with up to 100,000 tests.
pub fn benchmark_many_tests(bench: &Bench) {
    bench.compile_source("benches/programs/add.cpp");
    for test_count in [10_000, 100_000] {
        bench.write_sum_tests(&test_count.to_string(), test_count);
        let command_line = format!("grader run -p {test_count} add --format json");
        bench.measure_time_and_memory(&format!("{test_count} tests"), &command_line);
    }
}

/// Times compiling and grading an edited source, against compiling alone.
pub fn benchmark_edit_cycle(bench: &Bench) {
    let solution = get_repository_path("problems/p3956/solutions/accepted/dijkstra.cpp");
    let solution = std::fs::read_to_string(solution).unwrap();
    bench.write_file("a.cpp", format!("#include <bits/stdc++.h>\n{solution}"));
    let problem = get_repository_path("problems/p3956");
    let run_suffix = format!("\"$0\" run -p \"$1\" a.cpp' grader {problem:?}");
    let commands = [
        ("g++ -O2 alone", "g++ -O2 a.cpp".into()),
        (
            "grader, the first run ever",
            format!("sh -c 'rm -rf new; GRADER_CACHE_DIR=new {run_suffix}"),
        ),
        (
            "grader, after an edit",
            format!("sh -c 'echo // >> a.cpp; {run_suffix}"),
        ),
    ];
    bench.compare_commands("a bits/stdc++.h source on P3956", 7, &commands);
}

/// Times runs with a checker, file I/O, a zip, each report format, Python and Java.
pub fn benchmark_run_variants(bench: &Bench) {
    for source in ["benches/programs/add.cpp", "benches/programs/loop.c"] {
        bench.compile_source(source);
    }
    for directory in ["plain", "checked", "files"] {
        bench.write_sum_tests(directory, 500);
    }
    bench.write_file("checked/problem.toml", "checker = \"check.c\"\n");
    bench.write_file("checked/check.c", "int main(void) { return 0; }\n");
    let file_io_settings = "input_file = \"a.in\"\noutput_file = \"a.out\"\n";
    bench.write_file("files/problem.toml", file_io_settings);
    bench.write_file(
        "files.cpp",
        include_str!("programs/add.cpp").replace(
            "long a",
            r#"freopen("a.in", "r", stdin); freopen("a.out", "w", stdout); long a"#,
        ),
    );
    bench.run_command("python3 -m zipfile -c plain.zip plain");
    let format_run_command = |arguments: &str| format!("grader run -j 1 -p {arguments}");
    let mut commands = vec![
        ("bare spawn loop", "./loop add plain 500 1".into()),
        ("a table", format_run_command("plain add")),
        ("with a checker program", format_run_command("checked add")),
        ("through files", format_run_command("files files.cpp")),
        ("from a zip", format_run_command("plain.zip add")),
    ];
    for format in ["json", "junit", "markdown", "csv", "html"] {
        commands.push((
            format,
            format_run_command(&format!("plain add --format {format}")),
        ));
    }
    bench.compare_commands("500 tiny tests", 5, &commands);

    bench.write_sum_tests("few", 20);
    bench.write_file("add.py", "print(sum(map(int, input().split())))\n");
    bench.write_file(
        "Add.java",
        "class Add { public static void main(String[] x) { \
         var in = new java.util.Scanner(System.in); \
         System.out.println(in.nextLong() + in.nextLong()); } }",
    );
    bench.run_command("javac Add.java");
    // The baseline runs the interpreter directly, because a version manager's shim is slow.
    let python_assignment = r#"run=$(python3 -c "import sys; print(sys.executable)")\ add.py"#;
    for (source, run_assignment) in [
        ("add.py", python_assignment),
        ("Add.java", r"run=java\ Add"),
    ] {
        let baseline =
            format!("sh -c '{run_assignment}; for t in few/*.in; do $run < $t || exit; done'");
        let commands = [
            ("a shell loop", baseline),
            ("grader", format_run_command(&format!("few {source}"))),
        ];
        bench.compare_commands(&format!("{source} on 20 tests"), 5, &commands);
    }
}

/// Times one test with 50 MB of output.
pub fn benchmark_large_output(bench: &Bench) {
    bench.compile_source("benches/programs/count.cpp");
    for directory in ["large", "wrong", "line"] {
        bench.write_file(&format!("{directory}/0.in"), "50\n");
    }
    bench.run_command("sh -c './count < large/0.in > large/0.ans'");
    bench.run_command(r#"sh -c 'sed "\$s/.*/0/" large/0.ans > wrong/0.ans'"#);
    bench.run_command(r#"sh -c 'tr "\n" " " < wrong/0.ans > line/0.ans'"#);
    bench.write_file(
        "line.cpp",
        include_str!("programs/count.cpp").replace(r"'\n'", "' '"),
    );
    bench.run_command("python3 -m zipfile -c large.zip large");
    let run_prefix = "grader run --time-limit 10s -p";
    let cold_zip_command = format!(
        "sh -c 'rm -rf new; GRADER_CACHE_DIR=new \"$0\" \"$@\"' {run_prefix} large.zip count"
    );
    let commands = [
        (
            "the program piped into cmp",
            "sh -c './count < large/0.in | cmp - large/0.ans'".into(),
        ),
        ("grader", format!("{run_prefix} large count")),
        (
            "grader, wrong on the last line",
            format!("! {run_prefix} wrong count"),
        ),
        (
            "grader, wrong at the end of one line",
            format!("! {run_prefix} line line.cpp"),
        ),
        (
            "grader, from a zip",
            format!("{run_prefix} large.zip count"),
        ),
        ("grader, from a zip that is new to it", cold_zip_command),
    ];
    bench.compare_commands("50 MB of output", 9, &commands);
    bench.measure_time_and_memory("grader", &commands[1].1);
}

/// Times one test with 50 MB of input.
pub fn benchmark_large_input(bench: &Bench) {
    bench.compile_source("benches/programs/lines.c");
    bench.write_file("large/0.in", "123456789\n".repeat(5_000_000));
    bench.write_file("large/0.ans", "5000000\n");
    let commands = [
        ("the program alone", "sh -c './lines < large/0.in'"),
        ("grader", "grader run -p large lines"),
    ];
    bench.compare_commands("50 MB of input", 9, &commands);
}
