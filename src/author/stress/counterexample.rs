//! A failing input, and the rule for when another failing input may replace it.

use crate::judge::{TestResult, Verdict};

/// An input on which the submission fails.
#[derive(Clone)]
pub struct Counterexample {
    /// The contents of the input.
    pub input: Vec<u8>,
    /// The solver's output for the input; empty if the problem generates no answers.
    pub answer: Vec<u8>,
    /// The submission's result on the input.
    pub result: TestResult,
    /// The index of the group for which the input is valid, and under whose limits it was run.
    pub group: usize,
}

impl Counterexample {
    /// Returns true if `other` has a simpler input and the same kind of failure.
    pub(super) fn is_improved_by(&self, other: &Self) -> bool {
        let (old_result, new_result) = (&self.result, &other.result);
        let remove_digits = |message: &str| message.replace(|c: char| c.is_ascii_digit(), "");
        let has_same_message =
            || remove_digits(&old_result.message) == remove_digits(&new_result.message);
        is_simpler(&other.input, &self.input)
            && old_result.verdict == new_result.verdict
            // A run that finished just over the time limit might not fail again.
            && (new_result.was_stopped || !old_result.was_stopped)
            && (old_result.verdict != Verdict::Re || has_same_message())
    }
}

/// Returns true if `input` is shorter than `other_input`, or equally long and lexicographically
/// smaller. This order guarantees that shrinking terminates.
pub fn is_simpler(input: &[u8], other_input: &[u8]) -> bool {
    (input.len(), input) < (other_input.len(), other_input)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::test_fixtures::create_test_result;

    fn create_counterexample(input: &str, verdict: Verdict, message: &str) -> Counterexample {
        let mut result = create_test_result(verdict, 1);
        result.message = message.into();
        Counterexample {
            input: input.into(),
            answer: Vec::new(),
            result,
            group: 0,
        }
    }

    #[test]
    fn improvement_is_simpler_and_fails_in_the_same_way() {
        let current = create_counterexample("55", Verdict::Re, "assertion on line 10");
        for (input, verdict, message, expected) in [
            ("9", Verdict::Re, "assertion on line 7", true),
            ("54", Verdict::Re, "assertion on line 10", true),
            ("55", Verdict::Re, "assertion on line 10", false),
            ("100", Verdict::Re, "assertion on line 10", false),
            ("9", Verdict::Re, "SIGSEGV", false),
            ("9", Verdict::Wa, "assertion on line 10", false),
        ] {
            let other = create_counterexample(input, verdict, message);
            assert_eq!(
                current.is_improved_by(&other),
                expected,
                "{input} {verdict} {message}"
            );
        }
    }

    #[test]
    fn stopped_run_is_improved_only_by_a_stopped_run() {
        let [mut current, mut other] =
            ["55", "9"].map(|input| create_counterexample(input, Verdict::Tle, ""));
        current.result.was_stopped = true;
        assert!(!current.is_improved_by(&other));
        other.result.was_stopped = true;
        assert!(current.is_improved_by(&other));
    }
}
