//! Tests of `--format html`.

use std::process::Command;

use crate::support::{CommandOutput, TestDirectory};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

/// Returns a directory with `page.html`, the report of a run that has HTML markup in a test name, a
/// program name, the program's output and a compiler message.
fn create_directory_with_markup_report() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_test(&format!("t/{MARKUP}"), MARKUP, "1\n")
        .write_script("<script>.sh", "cat; echo '</pre><script>x</script>' >&2")
        .write_file("bad.c", format!("#error {MARKUP}\n"));
    let output = directory.run_grader("run -p t '<script>.sh' bad.c --format html -o page.html");
    output.assert_exit_code(1);
    directory
}

#[test]
fn html_report_escapes_untrusted_text() {
    let page = create_directory_with_markup_report().read_file("page.html");
    assert!(
        !page.contains("<img") && !page.contains("<script"),
        "{page}"
    );
    assert!(page.contains("#error &lt;img"), "{page}");
}

#[test]
#[ignore = "needs Chromium"]
fn browser_dom_has_report_sections_and_no_injected_script() {
    let directory = create_directory_with_markup_report();
    let mut browser = Command::new("chromium");
    browser.args(["--headless", "--no-sandbox", "--dump-dom"]);
    browser.arg("--host-resolver-rules=MAP * ~NOTFOUND");
    browser.arg(format!(
        "--user-data-dir={}",
        directory.get_path("profile").display()
    ));
    let output = CommandOutput::from_command(browser.arg(directory.get_path("page.html")), b"");
    output
        .assert_exit_code(0)
        .assert_stdout_contains("<table class=\"matrix\">");
    output
        .assert_stdout_contains("<svg class=\"plot\"")
        .assert_stdout_contains("&lt;script&gt;x");
    assert!(!output.stdout.contains("<script"), "{output}");
}

#[test]
fn html_report_draws_input_of_failed_test_without_external_resources() {
    let directory = TestDirectory::new();
    directory
        .copy_from_repository("problems/p3956", "p")
        .write_script("sol.sh", "echo 0");
    let output = directory.run_grader("run -p p sol.sh -g small --format html");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("<figure><svg")
        .assert_stdout_contains("Difference");
    output
        .assert_output_excludes("src=")
        .assert_output_excludes("<link")
        .assert_output_excludes("url(http");
}

#[test]
fn verify_html_marks_met_and_unmet_expectations() {
    let directory = TestDirectory::new();
    directory
        .write_file("grader.toml", "")
        .run_grader("new s")
        .assert_exit_code(0);
    directory.write_script("problems/s/solutions/accepted/zero.sh", "echo 0");
    let output = directory.run_grader("verify s --format html");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("accepted/zero.sh")
        .assert_stdout_contains("✗");
    output
        .assert_stdout_contains("✓")
        .assert_stdout_contains("class=\"matrix\"");
}
