//! Shrink strategies for an input of unknown format. They remove lines, tokens and characters,
//! update the counts to match, and reduce integers.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::input_structure::{InferredInvariants, TokenPosition, TokenizedInput};
use crate::problem::{ShrinkStrategy, iter_chunk_lengths};

/// The number of choices of which count to update after a removal.
const COUNT_CHOICE_COUNT: usize = 3;

/// Tokens and characters are removed from only this many lines, since later lines are usually
/// similar.
const MAX_EDITED_LINES: usize = 100;

/// The maximum number of different integers that are relabeled.
const MAX_RELABELED_VALUES: usize = 64;

/// Returns the strategies for `input`, in the order in which they are tried. The number and order
/// of strategies do not depend on `input`.
///
/// `invariants` is given if the problem has no validator. Then the riskier edits are omitted, and
/// every candidate satisfies `invariants`.
pub fn list_shrink_strategies<'a>(
    input: &'a TokenizedInput,
    invariants: Option<&'a InferredInvariants>,
) -> Vec<ShrinkStrategy<'a>> {
    let serialize = move |edited: Option<TokenizedInput>| {
        let edited = edited.filter(|edited| {
            invariants.is_none_or(|invariants| invariants.are_satisfied_by(edited))
        });
        edited.map(|edited| edited.to_bytes())
    };
    let has_validator = invariants.is_none();
    let (line_count, case_boundaries, lists) = (
        input.lines.len(),
        input.find_case_boundaries().map(Arc::new),
        input.find_counted_lists(),
    );
    let mut strategies = Vec::new();
    for chunk_length in iter_chunk_lengths() {
        // Remove whole test cases.
        let starts = case_boundaries.clone().unwrap_or_default();
        strategies.push(ShrinkStrategy::from_chunks(
            starts.len().saturating_sub(1),
            chunk_length,
            1,
            move |chunk, _| {
                serialize(input.remove_lines(
                    starts[chunk.start]..starts[chunk.end],
                    Some(((0, 0), chunk.len())),
                ))
            },
        ));
        // Remove lines of a list. The number of test cases is not the count of a list.
        let lists = lists
            .iter()
            .filter(|(count, _)| case_boundaries.is_none() || *count != (0, 0));
        strategies.push(chain_strategies(lists.cloned().map(|(count, lines)| {
            ShrinkStrategy::from_chunks(lines.len(), chunk_length, 2, move |chunk, variant| {
                let removed_lines = lines.start + chunk.start..lines.start + chunk.end;
                let edited = input.remove_lines(removed_lines, Some((count, chunk.len())));
                serialize(edited.and_then(|edited| {
                    edited.compress_values(lines.start..lines.end - chunk.len(), variant)
                }))
            })
        })));
        // Remove tokens or characters. The variant encodes the count choice (`variant / 4`),
        // whether to compress values (bit 1), and whether to edit the whole block (bit 0).
        strategies.push(chain_strategies((0..line_count.min(MAX_EDITED_LINES)).map(
            |line| {
                ShrinkStrategy::from_chunks(
                    input.count_items(line),
                    chunk_length,
                    4 * COUNT_CHOICE_COUNT,
                    move |chunk, variant| {
                        let edited = input.remove_items(
                            line,
                            chunk,
                            (variant / 4, variant % 2 == 1),
                            has_validator,
                        )?;
                        serialize(edited.compress_values(line..line + 1, variant / 2 % 2))
                    },
                )
            },
        )));
        // Remove arbitrary lines, and optionally decrease one of the first tokens to match.
        strategies.push(ShrinkStrategy::from_chunks(
            if has_validator { line_count } else { 0 },
            chunk_length,
            1 + COUNT_CHOICE_COUNT,
            move |chunk, variant| {
                let count = match variant {
                    0 => None,
                    _ => Some((
                        input
                            .iter_positions(0..chunk.start.min(2))
                            .nth(variant - 1)?,
                        chunk.len(),
                    )),
                };
                serialize(input.remove_lines(chunk, count))
            },
        ));
    }
    let counts = input.find_count_positions();
    let is_editable = |position: &TokenPosition| {
        input.get_integer(*position).is_some() && (has_validator || !counts.contains(position))
    };
    let editable_positions: Arc<[TokenPosition]> = input
        .iter_positions(0..line_count)
        .filter(is_editable)
        .collect();
    // Compress the values of all lines after the first.
    strategies.push(ShrinkStrategy::new(1, move |_| {
        serialize(
            input
                .clone()
                .compress_values(line_count.min(1)..line_count, 1)
                .filter(|_| has_validator),
        )
    }));
    // Reduce integers towards zero.
    for chunk_length in iter_chunk_lengths() {
        let editable_positions = editable_positions.clone();
        let variant_count = if chunk_length == 1 {
            2 + i64::BITS as usize
        } else {
            3
        };
        strategies.push(ShrinkStrategy::from_chunks(
            editable_positions.len(),
            chunk_length,
            variant_count,
            move |chunk, variant| {
                serialize(input.reduce_values(&editable_positions[chunk], variant))
            },
        ));
    }
    // Relabel a value everywhere at once, since it may identify something such as a graph node.
    let labels = BTreeSet::from_iter(
        editable_positions
            .iter()
            .filter_map(|&position| input.get_integer(position)),
    );
    let unused_label = (1..)
        .find(|label| !labels.contains(label))
        .unwrap_or_default();
    let labels = Vec::from_iter(
        labels
            .range(unused_label..)
            .copied()
            .take(MAX_RELABELED_VALUES),
    );
    strategies.push(ShrinkStrategy::new(labels.len(), move |index| {
        let mut edited = input.clone();
        let occurrences = editable_positions
            .iter()
            .filter(|&&position| input.get_integer(position) == Some(labels[index]));
        occurrences.for_each(|&position| edited.set_integer(position, unused_label));
        serialize(Some(edited))
    }));
    strategies
}

/// Returns one strategy that has the candidates of all `strategies`, in order.
fn chain_strategies<'a>(
    strategies: impl Iterator<Item = ShrinkStrategy<'a>>,
) -> ShrinkStrategy<'a> {
    let (mut count, mut starts) = (0, Vec::new());
    for strategy in strategies.filter(|strategy| strategy.candidate_count > 0) {
        count += strategy.candidate_count;
        starts.push((count - strategy.candidate_count, strategy));
    }
    ShrinkStrategy::new(count, move |index| {
        let (start, strategy) =
            starts[..starts.partition_point(|&(start, _)| start <= index)].last()?;
        (strategy.make_candidate)(index - start)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::stress::counterexample::is_simpler;

    /// Returns every input that the shrink strategies produce from `text`, in order.
    fn list_candidates(text: &str, invariants: Option<&InferredInvariants>) -> Vec<String> {
        let input = TokenizedInput::parse(text.as_bytes());
        let mut candidates = Vec::new();
        for strategy in list_shrink_strategies(&input, invariants) {
            let inputs = (0..strategy.candidate_count).filter_map(&strategy.make_candidate);
            candidates.extend(inputs.map(|input| String::from_utf8(input).unwrap()));
        }
        candidates
    }

    /// Shrinks `text` as if there were no validator: repeatedly takes the first simpler candidate
    /// that `is_failing` accepts, until there is none.
    fn shrink_text(text: &str, is_failing: impl Fn(&str) -> bool) -> String {
        let invariants = TokenizedInput::parse(text.as_bytes()).infer_invariants();
        let find_improvement = |best: &String| {
            let mut candidates = list_candidates(best, Some(&invariants)).into_iter();
            candidates
                .find(|input| is_simpler(input.as_bytes(), best.as_bytes()) && is_failing(input))
        };
        std::iter::successors(Some(text.into()), find_improvement)
            .last()
            .unwrap()
    }

    #[test]
    fn array_shrinks_to_the_failing_elements() {
        let is_failing = |text: &str| {
            let mut values = text.split_whitespace().skip(1);
            values.clone().any(|value| value == "777") && values.any(|value| value == "555")
        };
        assert_eq!(
            shrink_text("6\n40 777 12 90 555 31\n", is_failing),
            "2\n777 555\n"
        );
    }

    #[test]
    fn test_cases_shrink_to_the_failing_one() {
        let is_failing = |text: &str| text.contains("bug");
        assert_eq!(
            shrink_text("3\nfirst\ndebugger\nlast one\n", is_failing),
            "1\nbug\n"
        );
    }

    #[test]
    fn counts_may_mismatch_only_with_a_validator() {
        let text = "5\n40 17 12 90 55\n";
        let is_consistent = |candidate: &String| {
            let tokens = Vec::from_iter(candidate.split_whitespace());
            tokens.first() == Some(&&*tokens.len().saturating_sub(1).to_string())
        };
        let invariants = TokenizedInput::parse(text.as_bytes()).infer_invariants();
        let candidates = list_candidates(text, Some(&invariants));
        assert!(candidates.contains(&"4\n40 12 90 55\n".into()));
        assert_eq!(
            candidates
                .iter()
                .find(|candidate| !is_consistent(candidate)),
            None
        );
        assert!(!list_candidates(text, None).iter().all(is_consistent));
    }

    #[test]
    fn number_of_strategies_does_not_depend_on_the_input() {
        let count_strategies = |text: &str| {
            list_shrink_strategies(&TokenizedInput::parse(text.as_bytes()), None).len()
        };
        assert_eq!(count_strategies(""), count_strategies("2\n1\na\n2\nb\nc\n"));
    }
}
