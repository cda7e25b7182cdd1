//! Heuristics that infer the structure of an input of unknown format: counts, lists, test cases and
//! invariants. A count is an integer that gives the size of a later part of the input.

use std::collections::HashSet;
use std::ops::Range;

use bstr::{BString, ByteSlice};

/// A line with more tokens than this is not searched for counts.
const MAX_HEADER_TOKENS: usize = 6;

/// The number of lines above a list that are searched for its count, besides the first two lines.
const HEADER_SEARCH_LINES: usize = 3;

/// An input with fewer integers than this may be sorted or distinct by coincidence.
const MIN_SIGNIFICANT_NUMBERS: usize = 8;

/// An input that is split into lines of tokens at white space.
#[derive(Clone)]
pub struct TokenizedInput {
    /// The tokens of each line.
    pub lines: Vec<Vec<BString>>,
}

/// The index of a line and the index of a token on that line.
pub type TokenPosition = (usize, usize);

/// Properties of the original input that a shrunk input must keep if there is no validator.
pub struct InferredInvariants {
    /// The smallest integer of the input, or 1 if all are positive.
    min_value: i64,
    line_invariants: Vec<LineInvariant>,
}

/// A property of the integers on each line after the first.
#[derive(Clone, Copy)]
enum LineInvariant {
    /// The integers are in non-decreasing order.
    Sorted,
    /// The first `prefix_length` integers are all different.
    Distinct { prefix_length: usize },
    /// None of the first `prefix_length` integers exceeds token `bound_column` of the first line.
    Bounded {
        prefix_length: usize,
        bound_column: usize,
    },
}

/// Parses an integer in canonical form. A token such as `0110` or `+1` is treated as a string.
pub fn parse_integer(token: &[u8]) -> Option<i64> {
    let value: i64 = token.to_str().ok()?.parse().ok()?;
    (value.to_string().len() == token.len()).then_some(value)
}

impl TokenizedInput {
    /// Splits `input` into lines and tokens.
    pub fn parse(input: &[u8]) -> Self {
        let lines = input
            .lines()
            .map(|line| line.fields().map(BString::from).collect());
        Self {
            lines: lines.collect(),
        }
    }

    /// Returns the input with one space between tokens and a newline after each line.
    pub fn to_bytes(&self) -> Vec<u8> {
        let lines = self.lines.iter().map(|tokens| bstr::join(" ", tokens));
        lines
            .flat_map(|line| line.into_iter().chain(*b"\n"))
            .collect()
    }

    /// Returns the integer at a position, or `None` if there is no token or it is not an integer.
    pub fn get_integer(&self, (line, column): TokenPosition) -> Option<i64> {
        parse_integer(self.lines.get(line)?.get(column)?)
    }

    /// Replaces the token at a position, which must exist, with `value`.
    pub fn set_integer(&mut self, (line, column): TokenPosition, value: i64) {
        self.lines[line][column] = value.to_string().into();
    }

    /// Returns the position of every token on `lines`.
    pub fn iter_positions(
        &self,
        lines: Range<usize>,
    ) -> impl Iterator<Item = TokenPosition> + use<'_> {
        lines.flat_map(|line| (0..self.lines[line].len()).map(move |column| (line, column)))
    }

    /// Returns the position and value of each non-negative integer above `line` that may be the
    /// count of something that starts on `line`, the nearest line first.
    pub fn find_count_candidates(&self, line: usize) -> Vec<(TokenPosition, usize)> {
        let first_near_line = line.saturating_sub(HEADER_SEARCH_LINES);
        let lines = (first_near_line..line)
            .rev()
            .chain(0..first_near_line.min(2));
        let lines = lines.filter(|&line| self.lines[line].len() <= MAX_HEADER_TOKENS);
        let positions = lines.flat_map(|line| self.iter_positions(line..line + 1));
        positions
            .filter_map(|position| Some((position, self.get_integer(position)?.try_into().ok()?)))
            .collect()
    }

    /// Returns each list with the position of its count. A list is a range of lines that have
    /// equally many tokens. Its count is its length, or its length plus one for the edges of a
    /// tree.
    pub fn find_counted_lists(&self) -> Vec<(TokenPosition, Range<usize>)> {
        let get_width = |line: usize| self.lines.get(line).map(Vec::len);
        // For each line, the number of consecutive lines from it that have its token count.
        let mut run_lengths = vec![1; self.lines.len()];
        for line in (1..self.lines.len())
            .rev()
            .filter(|&line| get_width(line - 1) == get_width(line))
        {
            run_lengths[line - 1] = run_lengths[line] + 1;
        }
        let (mut lists, mut start) = (Vec::new(), 1);
        while let Some(&run_length) = run_lengths.get(start) {
            let candidates = self.find_count_candidates(start);
            let filter_candidates = |predicate: &dyn Fn(TokenPosition, usize) -> bool| {
                let best_candidates = candidates
                    .iter()
                    .filter(|&&(position, count)| predicate(position, count));
                Some(Vec::from_iter(best_candidates.copied()))
                    .filter(|best_candidates| !best_candidates.is_empty())
            };
            let is_tree = |node_count: usize| {
                let is_node = |column| {
                    self.get_integer((start, column))
                        .is_some_and(|node| node <= node_count as i64)
                };
                node_count == run_length + 1
                    && get_width(start) <= Some(3)
                    && is_node(0)
                    && is_node(1)
            };
            let best_candidates = filter_candidates(&|_, count| count == run_length)
                .or_else(|| filter_candidates(&|_, count| is_tree(count)))
                .or_else(|| {
                    filter_candidates(&|(line, _), count| {
                        line + 1 == start && (2..run_length).contains(&count)
                    })
                })
                .unwrap_or_default();
            // Equal integers on one line are equally likely to be the count, so all are returned.
            let best_match = best_candidates
                .first()
                .map(|&((line, _), count)| (line, count));
            let length = best_match.map_or(1, |(_, count)| count.min(run_length));
            let best_candidates = best_candidates
                .iter()
                .filter(|&&((line, _), count)| Some((line, count)) == best_match);
            lists.extend(best_candidates.map(|&(position, _)| (position, start..start + length)));
            start += length;
        }
        lists
    }

    /// If the first line is the number of test cases, returns the first line of each case, followed
    /// by the number of lines in the input.
    pub fn find_case_boundaries(&self) -> Option<Vec<usize>> {
        let line_count = self.lines.len();
        let count = usize::try_from(self.get_integer((0, 0))?).ok()?;
        if self.lines[0].len() != 1 || !(1..line_count).contains(&count) {
            return None;
        }
        // A case has a fixed number of lines, plus the values of up to two tokens of its first
        // line.
        let size_column_choices = [&[][..], &[0], &[1], &[2], &[0, 1]].into_iter();
        let mut layouts = size_column_choices.flat_map(|size_columns| {
            (0..=4).map(move |fixed_line_count| (size_columns, fixed_line_count))
        });
        layouts.find_map(|(size_columns, fixed_line_count)| {
            let find_next_start = |&start: &usize| {
                let mut sizes = size_columns
                    .iter()
                    .map(|&column| usize::try_from(self.get_integer((start, column))?).ok());
                let end =
                    sizes.try_fold(start + fixed_line_count, |end, size| end.checked_add(size?));
                end.filter(|&end| start < end && end <= line_count)
            };
            let starts: Vec<_> = std::iter::successors(Some(1), find_next_start).collect();
            (starts.len() == count + 1 && starts.last() == Some(&line_count)).then_some(starts)
        })
    }

    /// Returns the positions of the integers that may count the tokens on `line`, or the characters
    /// of its only token. The most likely is first.
    pub fn find_item_count_positions(&self, line: usize) -> Vec<TokenPosition> {
        let (tokens, candidates) = (&self.lines[line], self.find_count_candidates(line));
        let length = if let [only_token] = &tokens[..] {
            only_token.len()
        } else {
            tokens.len()
        };
        let filter_candidates = |count_offset| {
            candidates
                .iter()
                .filter(move |&&(_, count)| count == length + count_offset)
        };
        let leading_count = (self.get_integer((line, 0)) == Some(length as i64 - 1)
            && tokens.len() > 1)
            .then_some((line, 0));
        filter_candidates(0)
            .chain(filter_candidates(1))
            .map(|&(position, _)| position)
            .chain(leading_count)
            .collect()
    }

    /// Returns the position of every integer that appears to be a count.
    pub fn find_count_positions(&self) -> HashSet<TokenPosition> {
        let lists = self
            .find_counted_lists()
            .into_iter()
            .map(|(position, _)| position);
        let token_counts = (0..self.lines.len()).flat_map(|line| {
            let counts = self.find_item_count_positions(line).into_iter();
            // A single token may also be a list whose count is 1.
            let unit_counts = self
                .find_count_candidates(line)
                .into_iter()
                .filter(move |&(_, count)| count == 1 && self.lines[line].len() == 1);
            counts
                .take(1)
                .chain(unit_counts.map(|(position, _)| position))
        });
        lists
            .chain(token_counts)
            .chain(self.find_case_boundaries().map(|_| (0, 0)))
            .collect()
    }

    /// Returns the integers on `lines` in order, without the other tokens.
    fn list_integers(&self, lines: Range<usize>) -> Vec<i64> {
        self.iter_positions(lines)
            .filter_map(|position| self.get_integer(position))
            .collect()
    }

    /// Returns true if `invariant` holds for every line after the first.
    fn satisfies_invariant(&self, invariant: LineInvariant) -> bool {
        (1..self.lines.len()).all(|line| {
            let numbers = self.list_integers(line..line + 1);
            let get_prefix = |count: usize| &numbers[..numbers.len().min(count)];
            match invariant {
                LineInvariant::Sorted => numbers.is_sorted(),
                LineInvariant::Distinct { prefix_length } => {
                    HashSet::<&i64>::from_iter(get_prefix(prefix_length)).len()
                        == get_prefix(prefix_length).len()
                }
                LineInvariant::Bounded {
                    prefix_length,
                    bound_column,
                } => get_prefix(prefix_length)
                    .iter()
                    .all(|&number| self.get_integer((0, bound_column)) >= Some(number)),
            }
        })
    }

    /// Returns the invariants that this input satisfies and that are unlikely to be a coincidence.
    pub fn infer_invariants(&self) -> InferredInvariants {
        let (numbers, mut line_invariants) = (self.list_integers(0..self.lines.len()), Vec::new());
        // The first two numbers of a line are often the ends of an edge or a range.
        for prefix_length in [2, usize::MAX] {
            line_invariants.extend(
                (numbers.len() >= MIN_SIGNIFICANT_NUMBERS)
                    .then_some(LineInvariant::Distinct { prefix_length }),
            );
            // Only the tightest bound is kept, since it implies the others.
            let bounds = (0..MAX_HEADER_TOKENS).filter(|&bound_column| {
                self.satisfies_invariant(LineInvariant::Bounded {
                    prefix_length,
                    bound_column,
                })
            });
            let tightest_bound =
                bounds.min_by_key(|&bound_column| self.get_integer((0, bound_column)));
            line_invariants.extend(tightest_bound.map(|bound_column| LineInvariant::Bounded {
                prefix_length,
                bound_column,
            }));
        }
        line_invariants
            .extend((numbers.len() >= MIN_SIGNIFICANT_NUMBERS).then_some(LineInvariant::Sorted));
        line_invariants.retain(|&invariant| self.satisfies_invariant(invariant));
        let min_value = numbers.into_iter().min().unwrap_or(1).min(1);
        InferredInvariants {
            min_value,
            line_invariants,
        }
    }
}

impl InferredInvariants {
    /// Returns true if `input` satisfies all of the invariants.
    pub fn are_satisfied_by(&self, input: &TokenizedInput) -> bool {
        let numbers = input.list_integers(0..input.lines.len());
        numbers.iter().all(|&number| number >= self.min_value)
            && self
                .line_invariants
                .iter()
                .all(|&invariant| input.satisfies_invariant(invariant))
    }
}

#[cfg(test)]
mod tests;
