//! Tests of stored contest results: resuming after an interruption, and rejudging after a change.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::Value;

use super::{STDIO_SOURCE, find_submission};
use crate::support::{CommandOutput, TestDirectory, join_verdicts, suspend_during, wait_until};

/// Runs the contest `c` with JSON output, and asserts exit code 0 and that stderr contains
/// `expected_summary`.
#[track_caller]
fn run_and_assert_summary(
    directory: &TestDirectory,
    flags: &str,
    expected_summary: &str,
) -> CommandOutput {
    let output = directory.run_grader(&format!("contest c --format json {flags}"));
    assert!(
        output.assert_exit_code(0).stderr.contains(expected_summary),
        "no {expected_summary:?} in {}",
        output.stderr
    );
    output
}

/// Returns the paths in `c/.grader/results`, or an empty list if that directory does not exist.
fn list_result_files(directory: &TestDirectory) -> Vec<std::path::PathBuf> {
    let entries = fs::read_dir(directory.get_path("c/.grader/results"))
        .into_iter()
        .flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// Adds the problems `add` and `bag`, of 8 tests each, and contestants `s0`, `s1` and so on.
/// Contestant `i` passes the first `i % 4 + 2` tests of `add` and the first `i % 3 * 4` of `bag`.
fn populate_contest(directory: &TestDirectory, contestant_count: u32) {
    directory
        .add_contest_problem("add", 8)
        .add_contest_problem("bag", 8);
    for index in 0..contestant_count {
        directory
            .add_submission(&format!("s{index}"), "add", index % 4 + 2)
            .add_submission(&format!("s{index}"), "bag", index % 3 * 4);
    }
}

#[test]
fn sigkill_at_random_times_does_not_change_standings() {
    let directory = TestDirectory::new();
    // A complete run stores 80 results. Each kill comes within an eighth of its duration.
    populate_contest(&directory, 40);
    directory.run_standings("c --results warm-up");
    let start = Instant::now();
    let expected_standings = directory.run_standings("c --results elsewhere");
    let full_duration = start.elapsed();
    let mut rng = ChaCha8Rng::seed_from_u64(7);
    let (mut kill_count, mut partial_store_count) = (0, 0);
    while kill_count < 20 || partial_store_count == 0 {
        let mut child = directory
            .build_command("contest c")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(
            full_duration * (rng.next_u32() % 1000) / 8000 + Duration::from_millis(1),
        );
        child.kill().unwrap();
        if child.wait().unwrap().success() {
            assert_eq!(directory.run_standings("c"), expected_standings);
            fs::remove_dir_all(directory.get_path("c/.grader")).unwrap();
        } else {
            kill_count += 1;
            partial_store_count +=
                usize::from((1..80).contains(&list_result_files(&directory).len()));
        }
    }
    let stored_count = list_result_files(&directory)
        .iter()
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        })
        .count();
    run_and_assert_summary(&directory, "", &format!("; {stored_count} unchanged"));
    assert_eq!(directory.run_standings("c"), expected_standings);
    assert_eq!(list_result_files(&directory).len(), 80);
}

#[test]
fn only_results_affected_by_change_are_rejudged() {
    let directory = TestDirectory::new();
    populate_contest(&directory, 3);
    let get_tests = |output: &CommandOutput| -> Vec<Value> {
        find_submission(&output.parse_json(), "s1")["tests"]
            .as_array()
            .unwrap()
            .clone()
    };
    let first_output =
        run_and_assert_summary(&directory, "", "Judged 6 submissions; 0 unchanged.\n");
    directory
        .add_contest_problem("add", 8)
        .add_submission("s0", "add", 2);
    assert_eq!(
        run_and_assert_summary(
            &directory,
            "",
            "Judged 0 submissions; 6 unchanged. No score moved."
        )
        .stdout,
        first_output.stdout
    );

    directory.add_submission("s0", "add", 8);
    let output = run_and_assert_summary(
        &directory,
        "",
        "Judged 1 submission; 5 unchanged. 1 score moved:\n  s0  add  25 → 100",
    );
    assert_eq!(output.parse_json()["moved"][0]["after"], 100.0);

    directory.write_file("c/data/add/add8.ans", "0\n");
    let output = run_and_assert_summary(
        &directory,
        "",
        "Judged 3 submissions; 3 unchanged. 3 scores moved",
    );
    assert_eq!(
        get_tests(&output)[..7],
        get_tests(&first_output)[..7],
        "unchanged tests must keep their stored timings"
    );
    assert_eq!(get_tests(&output)[7]["verdict"], "AC");

    // Of the five remaining tests, `s1` fails only test 4.
    for file in [
        "add7.in", "add7.ans", "add6.in", "add6.ans", "add5.in", "add5.ans",
    ] {
        fs::remove_file(directory.get_path(&format!("c/data/add/{file}"))).unwrap();
    }
    assert_eq!(
        find_submission(
            &run_and_assert_summary(&directory, "", "Judged 0 submissions").parse_json(),
            "s1"
        )["score"],
        80.0
    );

    directory.write_file("c/grader.toml", "[contest.problems.bag]\ntime_limit = 2\n");
    run_and_assert_summary(
        &directory,
        "",
        "Judged 3 submissions; 3 unchanged. No score moved",
    );
    directory.write_file(
        "c/grader.toml",
        directory.read_file("c/grader.toml") + "[languages.cpp]\nstandard = \"14\"\n",
    );
    run_and_assert_summary(&directory, "", "Judged 0 submissions");
    run_and_assert_summary(&directory, "--rejudge", "Judged 6 submissions; 0 unchanged");
    fs::remove_dir_all(directory.get_path("c/source/s0/bag")).unwrap();
    fs::remove_dir_all(directory.get_path("c/source/s1/bag")).unwrap();
    run_and_assert_summary(
        &directory,
        "",
        "Judged 0 submissions; 4 unchanged. 1 score moved:\n  s1  bag  50 → 0",
    );
}

#[test]
fn changed_compiler_causes_rejudge_and_missing_compiler_gives_no_score() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 1)
        .add_submission("ann", "add", 1);
    directory.write_file(
        "c/source/bo/add.cpp",
        super::create_file_io_source("add", 1),
    );
    let compiler = directory.get_path("tools/bin/cc");
    let settings = format!(
        "[languages.c]\ncompile = \"{} -o {{binary}} {{source}}\"\n",
        compiler.display()
    );
    directory.write_file("c/grader.toml", settings);
    let output = directory.run_grader("contest c --format csv");
    output
        .assert_exit_code(2)
        .assert_stdout_contains("1,bo,100,100\r\n,ann,JE,\r\n");
    assert!(output.stderr.contains("is not installed"), "{output}");
    directory.write_script("tools/bin/cc", r#"exec gcc "$@""#);
    run_and_assert_summary(
        &directory,
        "",
        "Judged 1 submission; 1 unchanged. No score moved",
    );
    directory.write_script("tools/bin/cc", r#"exec gcc -Dprintf=wrong "$@""#);
    run_and_assert_summary(
        &directory,
        "",
        "Judged 1 submission; 1 unchanged. 1 score moved:\n  ann  add  100 → 0",
    );
    run_and_assert_summary(&directory, "", "Judged 0 submissions");
}

#[test]
fn judge_error_is_never_stored() {
    let directory = TestDirectory::new();
    directory
        .add_contest_problem("add", 2)
        .write_file("c/source/ann/add.c", STDIO_SOURCE);
    directory.write_file("c/data/add/problem.toml", "checker = \"check\"\n");
    directory.write_script("c/data/add/check", r#"[ "$(cat "$1")" = 1 ] || exit 99"#);
    for _ in 0..2 {
        let output = directory.run_grader("contest c --format json");
        assert!(
            output
                .assert_exit_code(2)
                .stderr
                .contains("Judged 1 submission"),
            "{output}"
        );
        assert_eq!(
            find_submission(&output.parse_json(), "ann")["score"],
            Value::Null
        );
        let stored_json = fs::read(&list_result_files(&directory)[0]).unwrap();
        assert_eq!(
            join_verdicts(&serde_json::from_slice(&stored_json).unwrap()),
            "AC"
        );
    }
    directory.write_script("c/data/add/check", "exit 0");
    assert_eq!(directory.run_standings("c"), "1,ann,100,100");
}

#[test]
fn killed_rejudge_resumes_with_remaining_submissions() {
    let directory = TestDirectory::new();
    directory
        .write_test("tests/1", "", "")
        .write_script("c/a", "true")
        .write_script("c/b", "sleep 1");
    run_and_assert_summary(&directory, "-p tests", "Judged 2 submissions");
    let original_contents: Vec<_> = list_result_files(&directory)
        .iter()
        .map(|path| fs::read(path).unwrap())
        .collect();
    let mut child = directory
        .build_command("contest c -p tests -j 1 --rejudge")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let is_new = |path: &std::path::PathBuf| {
        path.extension().is_some() && !original_contents.contains(&fs::read(path).unwrap())
    };
    wait_until("a new result is stored", || {
        list_result_files(&directory).iter().any(is_new)
    });
    child.kill().unwrap();
    child.wait().unwrap();
    run_and_assert_summary(
        &directory,
        "-p tests --rejudge",
        "Judged 1 submission; 1 unchanged",
    );
    run_and_assert_summary(&directory, "-p tests --rejudge", "Judged 2 submissions");
}

#[test]
fn concurrent_runs_on_one_directory_are_serialized() {
    let directory = TestDirectory::new();
    populate_contest(&directory, 6);
    let run_contest = || directory.run_grader("contest c --format csv");
    let outputs = std::thread::scope(|scope| {
        [(); 3]
            .map(|()| scope.spawn(run_contest))
            .map(|thread| thread.join().unwrap())
    });
    let grading_outputs = outputs.iter().filter(|output| {
        output
            .assert_exit_code(0)
            .stderr
            .contains("Judged 12 submissions")
    });
    assert_eq!(grading_outputs.count(), 1);
    assert!(
        outputs
            .iter()
            .all(|output| output.stdout == outputs[0].stdout)
    );
}

#[test]
fn corrupt_result_is_rejudged_and_newer_format_is_rejected() {
    let directory = TestDirectory::new();
    populate_contest(&directory, 1);
    let standings = directory.run_standings("c");
    let result_path = &list_result_files(&directory)[0];
    fs::write(result_path, &fs::read(result_path).unwrap()[..200]).unwrap();
    run_and_assert_summary(&directory, "", "Judged 1 submission; 1 unchanged");
    assert_eq!(directory.run_standings("c"), standings);
    fs::write(result_path, r#"{"format": 2}"#).unwrap();
    directory
        .run_grader("contest c")
        .assert_error_contains(&["format 2", "newer grader"]);
}

#[test]
#[ignore = "needs user namespaces, to mount a small disk"]
fn contest_resumes_after_full_disk() {
    let directory = TestDirectory::new();
    populate_contest(&directory, 6);
    let expected = directory.run_standings("c --results elsewhere");
    let script = "mkdir c/.grader && mount -t tmpfs -o size=32k small c/.grader \
        && ! \"$0\" contest c && mount -o remount,size=1m c/.grader \
        && \"$0\" contest c --format csv";
    let mut command = std::process::Command::new("unshare");
    command.args([
        "--user",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        script,
        env!("CARGO_BIN_EXE_grader"),
    ]);
    command.current_dir(directory.get_path("")).env(
        "GRADER_CACHE_DIR",
        directory.host.get_cache_directory(&directory.get_path("")),
    );
    let output = CommandOutput::from_command(&mut command, b"");
    output
        .assert_exit_code(0)
        .assert_stdout_contains(&expected.replace(' ', "\r\n"));
    assert!(
        output.stderr.contains("No space left") && !output.stderr.contains("; 0 unchanged"),
        "{output}"
    );
}

#[test]
fn suspending_grader_does_not_change_scores() {
    let directory = TestDirectory::new();
    let answer: String = (1..=500_000).map(|number| format!("{number}\n")).collect();
    directory.write_test("tests/1", "", answer);
    directory
        .write_script("c/a", "true")
        .write_script("c/b", "sleep 0.5; seq 500000");
    let mut command =
        directory.build_command("contest c -p tests -j 1 --time-limit 500ms --format csv");
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    wait_until("the first result is stored", || {
        !list_result_files(&directory).is_empty()
    });
    std::thread::sleep(Duration::from_millis(200));
    suspend_during(&child, || std::thread::sleep(Duration::from_secs(3)));
    let standings = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(standings.contains("1,b,100,100"), "{standings}");
}

#[test]
fn results_stored_by_first_release_are_loaded_and_rejudged() {
    let directory = TestDirectory::new();
    directory.copy_from_repository("tests/fixtures/stored-contest", "c");
    // Simulate a bug of the first release, which could store a wrong score for an unchanged source.
    let state = directory.read_file("c/results/contest.json");
    directory.write_file("c/results/contest.json", state.replace("100.0", "0.0"));
    let expected_summary = "Judged 2 submissions; 0 unchanged. 1 score moved:\n  ann  add  0 → 100";
    let report =
        run_and_assert_summary(&directory, "--results c/results", expected_summary).parse_json();
    assert_eq!(find_submission(&report, "bo")["score"], 50.0);
    run_and_assert_summary(
        &directory,
        "--results c/results",
        "Judged 0 submissions; 2 unchanged",
    );
}
