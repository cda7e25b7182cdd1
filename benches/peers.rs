//! Benchmarks against oj, BAPCtools and problemtools, which are installed in the scratch directory.

use std::fs;
use std::time::SystemTime;

use serde_json::json;

use crate::support::Bench;

const PIP_PACKAGES: &str =
    "online-judge-tools==11.5.1 bapctools==2026.10.0 problemtools==1.20260907";

/// A script that runs a tool with its temporary, configuration and cache files in the scratch
/// directory.
const WRAPPER_SCRIPT: &str = r#"#!/bin/sh
export TMPDIR="$PWD/tmp" XDG_CONFIG_HOME="$PWD/home" XDG_CACHE_HOME="$PWD/home" PATH="$PWD/peers/bin:$PATH"
exec "$@"
"#;

/// Installs the other tools, and times the same authoring and grading tasks in each.
pub fn benchmark_peers(bench: &Bench) {
    install_peers(bench);
    compare_authoring(bench);
    compare_grading(bench);
}

/// Installs [`PIP_PACKAGES`] in the virtual environment `peers`, and writes their configuration and
/// the wrapper script `peer`.
fn install_peers(bench: &Bench) {
    bench.run_command("python3 -m venv peers");
    bench.run_command(&format!("peers/bin/pip install {PIP_PACKAGES}"));
    bench.write_file("peer", WRAPPER_SCRIPT);
    bench.run_command("mkdir tmp");
    let bapctools_config = "ignore_warning: [No dedicated answer validators found.]\n";
    bench.write_file("home/bapctools/config.yaml", bapctools_config);
    // A recent cache entry for each package stops oj from checking for updates.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let version_entry = json!({"time": now, "version": "0.0.0"});
    let version_cache =
        json!({"online-judge-tools": version_entry, "online-judge-api-client": version_entry});
    bench.write_file(
        "home/online-judge-tools/pypi.json",
        version_cache.to_string(),
    );
}

/// Writes the `problem.yaml` and statement that make `problem` an ICPC package.
fn write_package_metadata(bench: &Bench, problem: &str) {
    let id = &blake3::hash(problem.as_bytes()).to_hex()[..12];
    let settings = format!(
        "problem_format_version: 2025-09\nname: Sum\nuuid: 00000000-0000-4000-8000-{id}\n\
         limits:\n  time_limit: 1\n"
    );
    bench.write_file(&format!("{problem}/problem.yaml"), settings);
    bench.write_file(
        &format!("{problem}/statement/problem.en.tex"),
        "\\problemname{Sum}\n",
    );
}

/// Times each tool, and a loop that only spawns the program, on 20 and on 1,000 tests.
fn compare_grading(bench: &Bench) {
    bench.compile_source("benches/programs/add.cpp");
    bench.compile_source("benches/programs/loop.c");
    for test_count in [20, 1000] {
        let (name, data_directory) = (
            format!("sum{test_count}"),
            format!("sum{test_count}/data/secret"),
        );
        let source = format!("{name}/submissions/accepted/add.cpp");
        bench.write_sum_tests(&data_directory, test_count);
        bench.write_file(&source, include_str!("programs/add.cpp"));
        write_package_metadata(bench, &name);
        // problemtools uses an older version name for the same format.
        bench.run_command(&format!("cp -r {name} draft{test_count}"));
        bench.run_command(&format!(
            "sed -i s/2025-09/2023-07-draft/ draft{test_count}/problem.yaml"
        ));
        let commands = [
            (
                "bare spawn loop",
                format!("./loop add {data_directory} {test_count} 1"),
            ),
            ("grader", format!("grader run -j 1 -p {name} {source}")),
            ("oj", format!("sh peer oj test -c ./add -d oj{test_count}")),
            (
                "BAPCtools",
                format!("sh peer bt run -G -B -j 1 --problem {name}"),
            ),
            (
                "problemtools, with its compile",
                format!("sh peer verifyproblem draft{test_count} -p submissions"),
            ),
        ];
        bench.write_sum_tests(&format!("oj{test_count}"), test_count);
        bench.run_command(&format!(
            "sh -c 'for a in oj{test_count}/*.ans; do mv $a ${{a%.ans}}.out; done'"
        ));
        bench.compare_commands(&format!("{test_count} tiny tests, one job"), 3, &commands);
    }
}

/// Writes the problem of `grader new`, with 100 generated tests, in the grader's format (`ours`)
/// and in that of BAPCtools (`theirs`).
fn write_authoring_problems(bench: &Bench) {
    bench.run_command("grader new ours");
    let read_file =
        |name: &str| fs::read_to_string(bench.get_path(&format!("ours/{name}"))).unwrap();
    let solver = "accepted/running_sum.cpp";
    let mut grader_settings = format!(
        "solver = \"solutions/{solver}\"\nvalidator = \"validator.cpp\"\n\
         [[groups]]\nname = \"secret\"\n[groups.tests]\n"
    );
    let mut bapctools_generators =
        format!("solution: /submissions/{solver}\ndata:\n  secret:\n    data:\n");
    for test in 1..=100 {
        let arguments = format!("{} -1000000000 1000000000 {test}", test * test);
        grader_settings += &format!("t{test:03} = \"random {arguments}\"\n");
        bapctools_generators += &format!("      t{test:03}: random.cpp {arguments}\n");
    }
    bench.write_file("ours/problem.toml", grader_settings);
    write_package_metadata(bench, "theirs");
    bench.write_file("theirs/generators/generators.yaml", bapctools_generators);
    bench.write_file(
        "theirs/generators/random.cpp",
        read_file("generators/random.cpp"),
    );
    let validator =
        read_file("validator.cpp").replace(r#"std::printf("n=%lld\n", n)"#, "return 42");
    bench.write_file("theirs/input_validators/validator.cpp", validator);
    for solution in [solver, "wrong_answer/overflows.cpp"] {
        let text = read_file(&format!("solutions/{solution}"));
        bench.write_file(&format!("theirs/submissions/{solution}"), text);
    }
}

/// Times `regen` and `verify` against their BAPCtools equivalents, with cold and warm caches.
fn compare_authoring(bench: &Bench) {
    write_authoring_problems(bench);
    let job_count = std::thread::available_parallelism().unwrap();
    for (grader_subcommand, bapctools_subcommand, generated_paths) in [
        (
            "regen",
            "generate",
            "ours/tests ours/tests.lock theirs/data",
        ),
        ("verify", "run", ""),
    ] {
        let commands = [
            format!("grader {grader_subcommand} -j {job_count} -p ours"),
            format!("sh peer bt {bapctools_subcommand} -B -j {job_count} --problem theirs"),
        ];
        let format_cold_command = |command_line: &str, problem_directory: &str, cache: &str| {
            let generated_paths = generated_paths
                .split(' ')
                .filter(|path| path.starts_with(problem_directory));
            let generated_paths = generated_paths.collect::<Vec<_>>().join(" ");
            format!("sh -c 'rm -rf {generated_paths} {cache}; \"$@\"' - {command_line}")
        };
        let labels = [
            format!("grader {grader_subcommand}"),
            format!("bt {bapctools_subcommand}"),
        ];
        let cold_commands = [
            format_cold_command(&commands[0], "ours", "cache"),
            format_cold_command(&commands[1], "theirs", "tmp/*"),
        ];
        for (title, [grader_command, bapctools_command]) in
            [("cold", &cold_commands), ("warm", &commands)]
        {
            let title = format!("100 generated tests, {title}");
            bench.compare_commands(
                &title,
                3,
                &[
                    (&labels[0], grader_command),
                    (&labels[1], bapctools_command),
                ],
            );
        }
    }
}
