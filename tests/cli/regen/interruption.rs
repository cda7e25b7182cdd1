//! Tests that signals and concurrent commands never leave a suite partly updated, leave staged
//! files behind, or prune cache entries that are in use. A *staged* file is a temporary file that a
//! command renames to its destination when it is complete.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, Signal, kill_process};

use super::{ONE_CELL_INPUT, write_recipes};
use crate::support::{CommandOutput, TestDirectory, wait_until};

/// Writes `blocking.sh`, which creates the file `started`, waits up to 60 s for the file `resume`,
/// and then prints 0, the answer to `board 0`.
fn write_blocking_solution(directory: &TestDirectory) {
    let body = format!(
        "cd '{}'; touch started; i=0
        while [ ! -e resume ] && [ $i -lt 1200 ]; do sleep 0.05; i=$((i + 1)); done; echo 0",
        directory.get_path("").display()
    );
    directory.write_script("blocking.sh", &body);
}

/// Grades `blocking.sh`, without the sandbox so that it can access `started` and `resume`.
const BLOCKING_RUN_ARGUMENTS: &str = "run -j1 --no-sandbox --time-limit 2min blocking.sh";

/// Starts `command` with stdout and stderr piped.
fn spawn_piped(command: &mut Command) -> Child {
    let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

/// Waits for `child` to exit, and asserts exit code 0.
#[track_caller]
fn wait_for_success(child: Child) {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// Sends `signal` to `child` and waits for it to exit.
fn signal_and_wait(mut child: Child, signal: Signal) {
    kill_process(Pid::from_child(&child), signal).unwrap();
    child.wait().unwrap();
}

/// Returns the number of `.grader-*` temporary files and directories directly in `directory`.
fn count_staged_entries(directory: &TestDirectory) -> usize {
    let entries = fs::read_dir(directory.get_path("")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with(".grader-")).count()
}

/// Writes a `problem.toml` in which the tests `g/0`, `g/1` and so on all have `recipe`.
fn write_identical_recipes(directory: &TestDirectory, test_count: usize, recipe: &str) {
    let recipes = (0..test_count).map(|index| format!("{index} = '{recipe}'\n"));
    write_recipes(directory, &recipes.collect::<String>());
}

#[test]
fn suite_update_is_atomic_under_sigint_and_sigkill() {
    const TEST_COUNT: usize = 500;
    for signal in [Signal::INT, Signal::KILL] {
        let directory = TestDirectory::new();
        // Retry if `regen` exits before the first updated file is observed.
        wait_until("regen is signalled while it updates the suite", || {
            write_identical_recipes(&directory, TEST_COUNT, "board 0");
            directory.run_grader("regen").assert_exit_code(0);
            write_identical_recipes(&directory, TEST_COUNT, "board 01/.1");
            let mut command = directory.build_command("regen -j1");
            let mut regen_process = command.stdout(Stdio::null()).spawn().unwrap();
            while regen_process.try_wait().unwrap().is_none() {
                if directory.read_file("tests/g/0.in") != ONE_CELL_INPUT {
                    signal_and_wait(regen_process, signal);
                    return true;
                }
            }
            false
        });
        // Loading `tests` as a plain directory of tests takes the same lock as loading the problem.
        directory
            .run_grader("show -p tests g/0")
            .assert_exit_code(0);
        let read_test = |index| {
            ["in", "ans"]
                .map(|extension| directory.read_file(&format!("tests/g/{index}.{extension}")))
        };
        let tests: BTreeSet<_> = (0..TEST_COUNT).map(read_test).collect();
        assert_eq!(tests.len(), 1, "{tests:?}");
        assert_eq!(count_staged_entries(&directory), 0);
        directory.run_grader("regen --check").assert_exit_code(0);
    }
}

#[test]
fn regen_waits_for_a_command_that_is_reading_the_suite() {
    let directory = TestDirectory::new();
    write_blocking_solution(&directory);
    write_identical_recipes(&directory, 3, "board 0");
    directory.run_grader("regen").assert_exit_code(0);
    let run_process = spawn_piped(&mut directory.build_command(BLOCKING_RUN_ARGUMENTS));
    wait_until("the run starts", || directory.get_path("started").exists());

    write_identical_recipes(&directory, 3, "board 01/.1");
    let mut regen_process = spawn_piped(&mut directory.build_command("regen"));
    let mut first_line = String::new();
    let mut stderr = BufReader::new(regen_process.stderr.as_mut().unwrap());
    stderr.read_line(&mut first_line).unwrap();
    directory.write_file("resume", "");
    wait_for_success(run_process);
    wait_for_success(regen_process);
    assert!(first_line.starts_with("Waiting"), "{first_line}");
    assert_eq!(directory.read_file("tests/g/2.ans"), "1\n");
}

#[test]
fn files_staged_by_regen_are_removed_on_signal_or_by_next_command() {
    let directory = TestDirectory::new();
    let settings = "solver = 'solver.sh'\n[[groups]]\nname = 'g'
        tests = { a = { input = '0' }, b = { input = '50' } }";
    directory.write_file("problem.toml", settings);
    directory.write_script("solver.sh", "read seconds; sleep $seconds; echo 0");
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let regen_process = spawn_piped(&mut directory.build_command("regen -j1"));
        wait_until("a file is staged", || count_staged_entries(&directory) > 0);
        directory.run_grader("show g/a").assert_exit_code(2);
        assert!(
            count_staged_entries(&directory) > 0,
            "a file staged by a running process was removed"
        );
        signal_and_wait(regen_process, signal);
        if signal == Signal::KILL {
            directory.run_grader("show g/a").assert_exit_code(2);
        }
        assert_eq!(count_staged_entries(&directory), 0, "{signal:?}");
    }
}

#[test]
fn files_staged_by_export_are_removed_on_signal_or_by_next_write() {
    let directory = TestDirectory::new();
    directory
        .write_test("t/1", "1\n", "")
        .write_test("small/1", "1\n", "1\n");
    let answer = File::create(directory.get_path("t/1.ans")).unwrap();
    // A sparse 3 GiB answer keeps the export running until the signal arrives.
    answer.set_len(3 << 30).unwrap();
    let interrupt_export = |destination: &str| {
        for signal in [Signal::INT, Signal::KILL] {
            let arguments = format!("export -p t --to luogu -o {destination}");
            let export_process = spawn_piped(&mut directory.build_command(&arguments));
            wait_until("a file is staged", || count_staged_entries(&directory) > 0);
            signal_and_wait(export_process, signal);
            if signal == Signal::KILL {
                directory
                    .run_grader("show -p small 1 -o shown.txt")
                    .assert_exit_code(0);
            }
            assert_eq!(count_staged_entries(&directory), 0, "{signal:?}");
            assert!(!directory.get_path(destination).exists());
        }
    };
    interrupt_export("out.zip");
    interrupt_export("out");
}

/// The journal lists the pending changes of an interrupted `regen`, which the next command applies.
#[test]
fn journal_cannot_modify_files_outside_problem_directory() {
    let directory = TestDirectory::new();
    directory
        .write_test("p/1", "1\n", "1\n")
        .write_file("outside", "");
    let removals = vec![(std::ffi::OsString::from("../outside"), true)];
    let manifest = postcard::to_vec(&removals).unwrap();
    directory.write_file("p/.grader-journal/manifest", manifest);
    directory
        .run_grader("show -p p 1")
        .assert_error_contains(&["is outside"]);
    assert!(directory.get_path("outside").exists());
}

#[test]
fn cache_entries_are_pruned_only_when_unused() {
    let directory = TestDirectory::new();
    write_blocking_solution(&directory);
    let settings = "solver = 'builtin:p3956'\ngenerator = 'builtin:p3956'
        [[groups]]\nname = 'g'\nstored = false\ntests = { a = 'board 0', b = 'board 1' }";
    directory
        .write_file("problem.toml", settings)
        .run_grader("regen")
        .assert_exit_code(0);
    let create_command = |arguments: &str| {
        let mut command = directory.build_command(arguments);
        command.env("GRADER_CACHE_DIR", directory.get_path(".cache"));
        command
    };
    let list_entries = || {
        let entries = fs::read_dir(directory.get_path(".cache/entries")).unwrap();
        Vec::from_iter(entries.map(|entry| entry.unwrap().path()))
    };
    let run_process = spawn_piped(&mut create_command(BLOCKING_RUN_ARGUMENTS));
    wait_until("the run starts", || directory.get_path("started").exists());

    let (entries_in_use, hour) = (list_entries(), Duration::from_hours(1));
    assert!(!entries_in_use.is_empty());
    let prune_cache = |new_source: &str| {
        for path in list_entries() {
            let entry = File::open(path).unwrap();
            entry.set_modified(SystemTime::now() - hour).unwrap();
        }
        // A sparse file exceeds the cache size limit, so every older entry is eligible for pruning.
        let filler = File::create(directory.get_path(".cache/entries/filler")).unwrap();
        filler.set_len(2 << 30).unwrap();
        directory
            .write_test("other/1", "", "")
            .write_file("other.c", new_source);
        CommandOutput::from_command(&mut create_command("run -p other other.c"), b"")
            .assert_exit_code(0);
    };
    prune_cache("int main(void) { return 0; }");
    assert!(entries_in_use.iter().all(|path| path.exists()));
    directory.write_file("resume", "");
    wait_for_success(run_process);
    prune_cache("int main(void) {}");
    assert!(entries_in_use.iter().all(|path| !path.exists()));
}

#[test]
fn reader_reports_lock_wait_once() {
    let directory = TestDirectory::new();
    write_identical_recipes(&directory, 1, "board 0");
    directory.run_grader("regen").assert_exit_code(0);
    let locked_directory = File::open(directory.get_path("")).unwrap();
    locked_directory.lock().unwrap();
    let stderr_file = File::create(directory.get_path(".stderr")).unwrap();
    let mut command = directory.build_command("show g/0");
    let show_process = command
        .stdout(Stdio::null())
        .stderr(stderr_file)
        .spawn()
        .unwrap();
    wait_until("the wait is reported", || {
        directory.read_file(".stderr").contains("Waiting")
    });
    locked_directory.unlock().unwrap();
    wait_for_success(show_process);
    assert_eq!(directory.read_file(".stderr").lines().count(), 1);
}

#[test]
fn sigint_ignored_at_startup_stays_ignored() {
    let directory = TestDirectory::new();
    write_blocking_solution(&directory);
    let settings =
        "solver = 'blocking.sh'\n[[groups]]\nname = 'g'\ntests = { a = { input = '0' } }";
    directory.write_file("problem.toml", settings);
    let mut command = Command::new("sh");
    command
        .args(["-c", r#"trap '' INT; exec "$0" regen --no-sandbox"#])
        .arg(env!("CARGO_BIN_EXE_grader"))
        .current_dir(directory.get_path(""))
        .env("GRADER_CACHE_DIR", directory.get_path(".cache"));
    let regen_process = spawn_piped(&mut command);
    wait_until("the solver starts", || {
        directory.get_path("started").exists()
    });
    kill_process(Pid::from_child(&regen_process), Signal::INT).unwrap();
    directory.write_file("resume", "");
    wait_for_success(regen_process);
}
