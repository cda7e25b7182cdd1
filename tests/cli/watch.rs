//! Tests of `grader run --watch`.

use std::fs::{self, File};
use std::process::Child;

use crate::support::{TestDirectory, send_sigint, wait_until};

/// A running `grader run --watch`, which is killed on drop.
struct WatchProcess(Child);

impl Drop for WatchProcess {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Starts watching `sol.sh` on the problem `t`, with stdout and stderr written to the file `log`.
fn spawn_watch(directory: &TestDirectory, flags: &str) -> WatchProcess {
    let log = File::create(directory.get_path("log")).unwrap();
    let mut command = directory.build_command(&format!("run -p t sol.sh --watch {flags}"));
    let command = command.stdout(log.try_clone().unwrap()).stderr(log);
    WatchProcess(command.spawn().unwrap())
}

/// Replaces `sol.sh` with the script `body` by an atomic rename, as editors do on save.
fn replace_solution(directory: &TestDirectory, body: &str) {
    directory.write_script("temporary", body);
    fs::rename(
        directory.get_path("temporary"),
        directory.get_path("sol.sh"),
    )
    .unwrap();
}

/// Waits until `log` has exactly `report_number` reports, each of which is followed by the
/// "Watching" line, and returns the last.
fn wait_for_report(directory: &TestDirectory, report_number: usize) -> String {
    wait_until("the report is printed", || {
        directory.read_file("log").matches("Watching").count() == report_number
    });
    let log = directory.read_file("log");
    log.split("Watching").nth(report_number - 1).unwrap().into()
}

#[test]
fn watch_regrades_on_save_with_the_last_failure_first() {
    let directory = TestDirectory::new();
    directory
        .write_test("t/one", "1\n", "1\n")
        .write_test("t/two", "2\n", "2\n");
    directory.write_script("sol.sh", "echo 1");
    let mut watcher = spawn_watch(&directory, "");
    assert!(wait_for_report(&directory, 1).contains("1/2 passed"));
    replace_solution(&directory, "cat");
    let second_report = wait_for_report(&directory, 2);
    assert!(second_report.contains("2/2 passed"), "{second_report}");
    let (before_table, _) = second_report.split_once("Verdict").unwrap();
    assert!(before_table.contains("two: AC"), "{second_report}");
    send_sigint(&watcher.0);
    assert_eq!(watcher.0.wait().unwrap().code(), Some(0));
}

#[test]
fn watch_cancels_an_outdated_run() {
    let directory = TestDirectory::new();
    let marker_path = directory.get_path("started");
    directory.write_test("t/one", "1\n", "1\n");
    directory.write_script(
        "sol.sh",
        &format!("touch {}; sleep 30", marker_path.display()),
    );
    let _watcher = spawn_watch(&directory, "--time-limit 30s --no-sandbox");
    wait_until("the solution starts", || marker_path.exists());
    replace_solution(&directory, "cat");
    assert!(wait_for_report(&directory, 1).contains("1/1 passed"));
}

#[test]
fn watch_regrades_when_a_library_file_changes() {
    let directory = TestDirectory::new();
    directory
        .write_test("t/one", "", "1\n")
        .write_file("lib/value.sh", "echo 2");
    directory.write_script("sol.sh", ". \"$(dirname \"$0\")/lib/value.sh\"");
    let _watcher = spawn_watch(&directory, "");
    assert!(wait_for_report(&directory, 1).contains("found 2"));
    directory.write_file("value", "echo 1");
    fs::rename(
        directory.get_path("value"),
        directory.get_path("lib/value.sh"),
    )
    .unwrap();
    assert!(wait_for_report(&directory, 2).contains("1/1 passed"));
}

#[test]
fn watch_kills_an_outdated_compiler() {
    let directory = TestDirectory::new();
    // The watcher would treat a file that the script names in its own directory as a dependency.
    let pid_directory = TestDirectory::new();
    let pid_path = pid_directory.get_path("pid");
    directory.write_test("t/one", "1\n", "1\n").write_file(
        "grader.toml",
        "[languages.slow]\nextensions = [\"sh\"]\nsource = \"main.sh\"\n\
         compile = \"sh {source} compile\"\nrun = \"cat\"\n",
    );
    let slow_build = format!("echo $$ > {}; exec sleep 100", pid_path.display());
    directory.write_script("sol.sh", &slow_build);
    let _watcher = spawn_watch(&directory, "--lang slow --no-sandbox");
    wait_until("the compiler starts", || {
        fs::read_to_string(&pid_path).is_ok_and(|pid| pid.ends_with('\n'))
    });
    let process_path = format!("/proc/{}", pid_directory.read_file("pid").trim());
    assert!(fs::exists(&process_path).unwrap());
    replace_solution(&directory, "true");
    let report = wait_for_report(&directory, 1);
    assert!(
        report.contains("1/1 passed") && !report.contains("error"),
        "{report}"
    );
    assert!(!fs::exists(&process_path).unwrap());
}

#[test]
fn watch_rebuilds_a_changed_checker_and_continues_after_its_compile_error() {
    let directory = TestDirectory::new();
    directory
        .write_test("t/one", "1\n", "1\n")
        .write_script("sol.sh", "cat")
        .write_file("check.c", "int main() { return 1; }");
    let _watcher = spawn_watch(&directory, "--checker check.c");
    assert!(wait_for_report(&directory, 1).contains("0/1 passed"));
    for (report_number, checker, expected) in [
        (2, "int main() { return }", "check.c does not compile"),
        (3, "int main() { return 0; }", "1/1 passed"),
    ] {
        directory.write_file("temporary", checker);
        fs::rename(
            directory.get_path("temporary"),
            directory.get_path("check.c"),
        )
        .unwrap();
        let report = wait_for_report(&directory, report_number);
        assert!(report.contains(expected), "{report}");
    }
}

/// Sends SIGINT to `watcher`, and waits until it exits.
fn interrupt_watcher(watcher: &mut WatchProcess) {
    send_sigint(&watcher.0);
    wait_until("the watcher exits", || {
        watcher.0.try_wait().unwrap().is_some()
    });
}

#[test]
fn watch_can_be_interrupted_while_the_problem_is_locked() {
    let directory = TestDirectory::new();
    directory
        .write_file("t/problem.toml", "")
        .write_test("t/tests/one", "1\n", "1\n")
        .write_script("sol.sh", "cat");
    let mut watcher = spawn_watch(&directory, "");
    assert!(wait_for_report(&directory, 1).contains("1/1 passed"));
    let problem_lock = File::open(directory.get_path("t")).unwrap();
    wait_until("the problem is unlocked", || {
        problem_lock.try_lock().is_ok()
    });
    replace_solution(&directory, "cat -");
    wait_until("the watcher waits for the lock", || {
        directory
            .read_file("log")
            .contains("Waiting for another process")
    });
    interrupt_watcher(&mut watcher);
}

#[test]
fn failed_checker_build_kills_the_submission_compiler() {
    let directory = TestDirectory::new();
    // The watcher would treat a file that the script names in its own directory as a dependency.
    let pid_directory = TestDirectory::new();
    let pid_path = pid_directory.get_path("pid").display().to_string();
    directory
        .write_test("t/one", "1\n", "1\n")
        .write_script(
            "sol.sh/build",
            &format!("echo $$ > {pid_path}; exec sleep 100"),
        )
        .write_script(
            "checker/build",
            &format!("for _ in $(seq 300); do [ -s {pid_path} ] || sleep 0.1; done; exit 1"),
        );
    let _watcher = spawn_watch(&directory, "--checker checker --no-sandbox --jobs 2");
    assert!(wait_for_report(&directory, 1).contains("checker does not compile"));
    let process_path = format!("/proc/{}", pid_directory.read_file("pid").trim());
    wait_until("the compiler is killed", || {
        !fs::exists(&process_path).unwrap()
    });
}
