//! The result of a pass, which is one execution of a solution on a test.
//!
//! A test has one pass, unless its problem is multi-pass: an ICPC checker or interactor can then
//! supply the input of a further pass.

use super::results::Verdict;
use crate::check::Mismatch;
use crate::check::protocol::CheckerVerdict;
use crate::sandbox::RunResult;

/// The number of bytes of an input or an output that the details of a failure retain.
pub const MAX_EXCERPT_BYTES: u64 = 16 << 10;

/// The parameters that differ between the passes of a test.
#[derive(Clone, Copy)]
pub struct PassOptions {
    /// True for the first pass, before which the checker's work directory is reset.
    pub is_first: bool,
    /// If true, an interaction goes through the grader's buffers instead of direct pipes.
    pub is_relayed: bool,
}

/// The verdict on one pass, with the data that explains it.
pub struct PassVerdict {
    /// The verdict.
    pub verdict: Verdict,
    /// The points earned.
    pub score: f64,
    /// The reason for the verdict, not yet escaped.
    pub message: Vec<u8>,
    /// The first difference, if the built-in comparison rejected the output.
    pub mismatch: Option<Mismatch>,
    /// The start of the output, if a checker program judged it.
    pub output_excerpt: Vec<u8>,
    /// The input of the next pass, if the checker or the interactor requested one.
    pub next_pass_input: Option<Vec<u8>>,
}

impl PassVerdict {
    /// Creates a failing `verdict` that earns no points.
    pub fn from_failure(verdict: Verdict, message: String) -> Self {
        Self::from(CheckerVerdict {
            verdict,
            score: 0.0,
            message: message.into_bytes(),
        })
    }

    /// Returns the message if the verdict is a failure.
    pub fn get_failure_message(&self) -> Option<String> {
        (self.verdict.is_failure()).then(|| String::from_utf8_lossy(&self.message).into())
    }
}

impl From<CheckerVerdict> for PassVerdict {
    fn from(checker_verdict: CheckerVerdict) -> Self {
        Self {
            verdict: checker_verdict.verdict,
            score: checker_verdict.score,
            message: checker_verdict.message,
            mismatch: None,
            output_excerpt: Vec::new(),
            next_pass_input: None,
        }
    }
}

/// The measurements and the verdict of one pass.
pub struct PassResult {
    /// The solution's exit status, resource usage and streams.
    pub run_result: RunResult,
    /// The verdict on the pass.
    pub decision: PassVerdict,
    /// The recorded interaction; empty unless one was requested.
    pub transcript: Vec<u8>,
}

/// The output of a solver, or the reason why the solver failed.
pub type SolverOutput = Result<Vec<u8>, String>;
