//! Tests of `grader contest`, and the helpers that create contests. In their problems, the answer
//! is twice the input. The *homework layout* is a directory of submissions to one problem, which
//! `-p` names.

mod appeals;
mod archives;
mod contestant_isolation;
mod layouts;
mod lemon;
mod lemon_compilers;
mod reports;
mod stored_results;

use serde_json::Value;

use crate::support::TestDirectory;

/// Returns a C program that reads a number from `{problem}.in` and writes twice that number to
/// `{problem}.out`. For inputs above `max_input` it writes 0, which is wrong.
pub fn create_file_io_source(problem: &str, max_input: u32) -> String {
    format!(
        "#include <stdio.h>\n\
         int main(void) {{ int n; freopen(\"{problem}.in\", \"r\", stdin); \
         freopen(\"{problem}.out\", \"w\", stdout); scanf(\"%d\", &n); \
         printf(\"%d\\n\", n <= {max_input} ? 2 * n : 0); }}\n"
    )
}

/// A C program that reads a number from stdin and prints twice that number.
pub const STDIO_SOURCE: &str = "#include <stdio.h>\n\
    int main(void) { int n = 0; scanf(\"%d\", &n); printf(\"%d\\n\", 2 * n); }\n";

/// Returns [`STDIO_SOURCE`] with its streams redirected to `{problem}.in` and `{problem}.out`
/// unless `ONLINE_JUDGE` is defined.
pub fn create_conditional_io_source(problem: &str) -> String {
    let redirection = format!(
        "\n#ifndef ONLINE_JUDGE\n\
         freopen(\"{problem}.in\", \"r\", stdin); freopen(\"{problem}.out\", \"w\", stdout);\n\
         #endif\nscanf"
    );
    STDIO_SOURCE.replace("scanf", &redirection)
}

impl TestDirectory {
    /// Adds `problem` to the contest `c`, with the inputs 1 to `test_count`.
    pub fn add_contest_problem(&self, problem: &str, test_count: u32) -> &Self {
        for number in 1..=test_count {
            self.write_test(
                &format!("c/data/{problem}/{problem}{number}"),
                format!("{number}\n"),
                format!("{}\n", 2 * number),
            );
        }
        self
    }

    /// Adds a file I/O submission to the contest `c` that passes the first `passed_count` tests.
    pub fn add_submission(&self, contestant: &str, problem: &str, passed_count: u32) -> &Self {
        self.write_file(
            &format!("c/source/{contestant}/{problem}/{problem}.c"),
            create_file_io_source(problem, passed_count),
        )
    }

    /// Runs `grader contest` with `arguments` and asserts exit code 0. Returns the CSV rows of the
    /// standings, without the header, joined by spaces. A row is the rank, the contestant, the
    /// score on each problem and the total.
    #[track_caller]
    pub fn run_standings(&self, arguments: &str) -> String {
        let output = self.run_grader(&format!("contest --format csv {arguments}"));
        output
            .assert_exit_code(0)
            .stdout
            .lines()
            .skip(1)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// Returns the result of `contestant` for the first problem in the JSON standings `report`.
#[track_caller]
pub fn find_submission<'a>(report: &'a Value, contestant: &str) -> &'a Value {
    let mut rows = report["standings"].as_array().unwrap().iter();
    &rows.find(|row| row["contestant"] == contestant).unwrap()["submissions"][0]
}
