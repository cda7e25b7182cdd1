//! The built-in comparisons of a program's output with the answer file, and the protocols of
//! external checkers and interactors.

mod excerpt;
mod fast_path;
mod grammar;
mod lemon;
mod lines;
mod mismatch;
mod numbers;
#[cfg(test)]
mod properties;
pub mod protocol;
#[cfg(test)]
mod reference;
mod stream;
mod testlib;
mod tokens;
mod whitespace;

use std::io::Read;

use anyhow::Result;

use crate::problem::Comparison;
pub use excerpt::Excerpt;
pub use mismatch::{Mismatch, MismatchView};
use stream::BufferedStream;

/// Compares `output` with `answer` in constant memory. Returns the first mismatch, or `None` if the
/// output is accepted. A UTF-8 byte-order mark is ignored, except by [`Comparison::Exact`].
///
/// Fails if a read fails, or if `comparison` is a testlib checker that cannot parse `answer`.
pub fn compare_output(
    comparison: Comparison,
    output: &mut dyn Read,
    answer: &mut dyn Read,
) -> Result<Option<Mismatch>> {
    let (output, answer) = (
        &mut BufferedStream::new(output),
        &mut BufferedStream::new(answer),
    );
    if comparison != Comparison::Exact {
        output.skip_byte_order_mark()?;
        answer.skip_byte_order_mark()?;
    }
    let difference = match comparison {
        Comparison::Lines => lines::compare_noip(output, answer)?,
        Comparison::HydroLines => lines::compare_hydro(output, answer)?,
        Comparison::StrictLines => lines::compare_strict(output, answer)?,
        Comparison::LemonLines => lemon::compare_lines(output, answer)?,
        Comparison::LemonTokens => lemon::compare_tokens(output, answer)?,
        Comparison::Exact => lines::compare_exact(output, answer)?,
        Comparison::Tokens(options) => {
            tokens::TokenComparer::from(options).compare_streams(output, answer)?
        }
        Comparison::Stock(checker) => return testlib::compare_testlib(checker, output, answer),
    };
    Ok(Mismatch::from_difference(difference, output, answer)?)
}
