//! Benchmarks of `verify` and `regen` on the problem in `problems/p3956`.

use std::fs;

use toml::{Table, Value};
use walkdir::WalkDir;

use crate::support::{Bench, get_repository_path};

/// The subdirectory of `solutions/` whose solutions are expected to time out by default.
const TLE_DIRECTORY: &str = "time_limit_exceeded/";

/// Copies P3956 to the directory `name`, and applies `edit` to its `problem.toml`.
fn copy_problem(bench: &Bench, name: &str, edit: impl FnOnce(&mut Table)) {
    let root = get_repository_path("problems/p3956");
    let entries = WalkDir::new(&root).into_iter().map(Result::unwrap);
    for file in entries.filter(|entry| entry.file_type().is_file()) {
        let relative_path = file.path().strip_prefix(&root).unwrap().display();
        bench.write_file(
            &format!("{name}/{relative_path}"),
            fs::read(file.path()).unwrap(),
        );
    }
    let settings = fs::read_to_string(root.join("problem.toml")).unwrap();
    let mut settings = settings.parse().unwrap();
    edit(&mut settings);
    bench.write_file(&format!("{name}/problem.toml"), settings.to_string());
}

/// Returns true if the expected `verdicts` from `problem.toml` include `TLE`.
fn allows_timeout(verdicts: &Value) -> bool {
    verdicts.as_str().is_some_and(|text| text.contains("TLE"))
}

/// Removes each per-group expectation for which `should_remove(group, verdicts)` is true.
fn remove_expectations(settings: &mut Table, should_remove: impl Fn(&str, &Value) -> bool) {
    let solutions = settings.get_mut("solutions").and_then(Value::as_table_mut);
    for (_, solution) in solutions.into_iter().flatten() {
        if let Some(groups) = solution.get_mut("groups").and_then(Value::as_table_mut) {
            groups.retain(|group, verdicts| !should_remove(group, verdicts));
        }
    }
}

/// Times `verify` with and without the runs that are expected to time out.
pub fn benchmark_verify(bench: &Bench) {
    copy_problem(bench, "complete", |_| {});
    copy_problem(bench, "no-timeouts", |settings| {
        remove_expectations(settings, |_, verdicts| allows_timeout(verdicts));
        let solutions = settings.get_mut("solutions").and_then(Value::as_table_mut);
        let Some(solutions) = solutions else { return };
        solutions.retain(|name, solution| {
            let is_slow =
                (solution.get("verdict")).map_or(name.starts_with(TLE_DIRECTORY), allows_timeout);
            if is_slow {
                fs::remove_file(bench.get_path(&format!("no-timeouts/solutions/{name}"))).unwrap();
            }
            !is_slow
        });
    });
    let tle_directory = bench.get_path(&format!("no-timeouts/solutions/{TLE_DIRECTORY}"));
    if tle_directory.exists() {
        fs::remove_dir_all(tle_directory).unwrap();
    }
    let commands = [
        (
            "without the runs that must time out",
            "grader verify no-timeouts",
        ),
        ("everything", "grader verify complete"),
    ];
    bench.compare_commands("verify p3956, with warm builds", 5, &commands);
}

/// Times `regen` when the tests are up to date and when they are missing.
pub fn benchmark_regen(bench: &Bench) {
    copy_problem(bench, "complete", |_| {});
    copy_problem(bench, "default", |settings| {
        let groups = settings["groups"].as_array_mut().unwrap();
        groups.retain(|group| group.get("opt_in") != Some(&Value::Boolean(true)));
        settings.remove("solutions");
    });
    let from_scratch =
        r#"sh -c 'rm -r default/tests default/tests.lock && "$0" regen -p default' grader"#;
    let commands = [
        ("the default suite, up to date", "grader regen -p default"),
        ("the default suite, deleted and regenerated", from_scratch),
        (
            "with the opt-in groups, up to date",
            "grader regen -p complete",
        ),
    ];
    bench.compare_commands("regen p3956", 11, &commands);
}
