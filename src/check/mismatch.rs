//! The first difference between an output and its answer, and the one-line message that reports it.

use std::io;

use serde::{Deserialize, Serialize};

use super::excerpt::{Excerpt, MAX_SHORT_LINE_BYTES, QuoteExtent};
use super::grammar::TokenGrammar;
use super::stream::BufferedStream;
use crate::base::diagnostic::{FaultKind, diagnostic};

/// The first difference between an output and its answer, with the surrounding text of both.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mismatch {
    /// The answer around the difference.
    pub expected: Excerpt,
    /// The output around the difference.
    pub actual: Excerpt,
    /// How to describe the difference.
    pub(super) difference: Difference,
}

/// A comparer's description of a difference. The streams' positions give its location.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Difference {
    view: MismatchView,
    /// If set, replaces the default "expected …, found …" text.
    message: Option<String>,
    /// If set, is appended to the message in parentheses.
    note: Option<String>,
}

/// How a report displays a mismatch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum MismatchView {
    /// As lines, without trailing whitespace.
    Lines,
    /// As lines, including trailing whitespace and line endings.
    Bytes,
    /// As the tokens that start at the two positions, which may be on different lines.
    Tokens,
    /// Like `Tokens`, but each position is inside its token or at its end.
    LongTokens,
}

impl From<MismatchView> for Difference {
    fn from(view: MismatchView) -> Self {
        Self {
            view,
            message: None,
            note: None,
        }
    }
}

impl Difference {
    /// Creates a difference that is reported as `message` instead of the default text.
    pub fn with_message(view: MismatchView, message: String) -> Self {
        Self {
            message: Some(message),
            ..view.into()
        }
    }

    /// Creates a difference whose default text is followed by `note`.
    pub fn with_note(view: MismatchView, note: String) -> Self {
        Self {
            note: Some(note),
            ..view.into()
        }
    }
}

impl Mismatch {
    /// Combines `difference` with excerpts at the current positions of `output` and `answer`.
    /// Returns `None` if `difference` is `None`.
    pub(super) fn from_difference(
        difference: Option<Difference>,
        output: &mut BufferedStream,
        answer: &mut BufferedStream,
    ) -> io::Result<Option<Self>> {
        let Some(difference) = difference else {
            return Ok(None);
        };
        Ok(Some(Self {
            expected: answer.read_excerpt()?,
            actual: output.read_excerpt()?,
            difference,
        }))
    }

    /// Returns how a report should display this mismatch.
    pub fn view(&self) -> MismatchView {
        self.difference.view
    }

    /// Returns the number of the output line that differs. In a comparison by lines this is the
    /// larger of the two line numbers, since a stream with a smaller one has already ended.
    pub fn get_line_number(&self) -> u64 {
        match self.view() {
            MismatchView::Tokens | MismatchView::LongTokens => self.actual.line_number,
            _ => self.expected.line_number.max(self.actual.line_number),
        }
    }

    /// Returns a one-line description, such as `line 1: expected -1, found 4`.
    pub fn format_message(&self) -> String {
        let excerpts = [&self.expected, &self.actual];
        let [expected, actual] = match self.view() {
            MismatchView::Lines => self.describe_lines(),
            MismatchView::Bytes => excerpts.map(Excerpt::describe_bytes),
            MismatchView::Tokens => excerpts.map(|excerpt| excerpt.describe_token(false)),
            MismatchView::LongTokens => excerpts.map(|excerpt| excerpt.describe_token(true)),
        };
        let description = match &self.difference.message {
            Some(message) => message.clone(),
            None if expected != actual => format!("expected {expected}, found {actual}"),
            None if self.view() == MismatchView::Lines => {
                format!("the spacing before {actual} differs")
            }
            None => format!("{actual} differs in a part too long to show"),
        };
        match &self.difference.note {
            Some(note) => format!("line {}: {description} ({note})", self.get_line_number()),
            None => format!("line {}: {description}", self.get_line_number()),
        }
    }

    /// Returns the expected and the actual text of the message for [`MismatchView::Lines`].
    fn describe_lines(&self) -> [String; 2] {
        let (excerpts, line_number) = ([&self.expected, &self.actual], self.get_line_number());
        let is_short = |excerpt: &&Excerpt| {
            excerpt.line_number < line_number || excerpt.get_line_length() <= MAX_SHORT_LINE_BYTES
        };
        let extent = if excerpts.iter().all(is_short) {
            QuoteExtent::Line
        } else if excerpts
            .iter()
            .any(|excerpt| excerpt.diverges_inside_token())
        {
            QuoteExtent::CurrentToken
        } else {
            QuoteExtent::NextToken
        };
        excerpts.map(|excerpt| match excerpt.line_number < line_number {
            true => excerpt.describe_missing_text(extent),
            false => excerpt.describe_extent(extent),
        })
    }
}

/// Returns the error for an `answer` whose token at the current position violates `grammar`.
pub fn build_malformed_answer_error(
    answer: &mut BufferedStream,
    grammar: TokenGrammar,
) -> anyhow::Error {
    let excerpt = match answer.read_excerpt() {
        Ok(excerpt) => excerpt,
        Err(error) => return error.into(),
    };
    let (line_number, expected) = (excerpt.line_number, grammar.describe_token());
    let token = excerpt.format_token(true).unwrap_or("nothing".into());
    diagnostic!("line {line_number} of the answer: expected {expected}, found {token}")
        .with_help("correct the answer, or choose another comparison")
        .with_fault(FaultKind::Problem)
        .into()
}
