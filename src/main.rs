//! The `grader` binary, which runs either as a sandbox launcher or as the command line.

use std::process::ExitCode;

fn main() -> ExitCode {
    grader::sandbox::run_if_launcher();
    grader::sandbox::host::raise_soft_limits();
    ExitCode::from(grader::cli::main() as u8)
}
