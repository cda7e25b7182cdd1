//! The edits from which the shrink strategies for an input of unknown format are composed. A count
//! is an integer that gives the size of a later part of the input, and a block is a run of lines
//! that have equally many tokens and items.

use std::collections::BTreeSet;
use std::ops::Range;

use super::input_structure::{TokenPosition, TokenizedInput, parse_integer};

impl TokenizedInput {
    /// Returns the number of items on `line`: its tokens, or the characters of its only token. An
    /// integer that is alone on the first line is one item.
    pub fn count_items(&self, line: usize) -> usize {
        match &self.lines[line][..] {
            [only_token] if line > 0 || parse_integer(only_token).is_none() => only_token.len(),
            tokens => tokens.len(),
        }
    }

    /// Subtracts `amount` from the integer at `position`. Returns `None` if there is no integer or
    /// the result would be negative.
    fn decrease_count(&mut self, position: TokenPosition, amount: usize) -> Option<()> {
        let value = self
            .get_integer(position)?
            .checked_sub(amount as i64)
            .filter(|&value| value >= 0)?;
        self.set_integer(position, value);
        Some(())
    }

    /// Returns a copy without `lines`. `count` is the position of a count and the amount to
    /// subtract from it; the result is `None` if that is impossible.
    pub fn remove_lines(
        &self,
        lines: Range<usize>,
        count: Option<(TokenPosition, usize)>,
    ) -> Option<Self> {
        let mut edited = self.clone();
        if let Some((position, amount)) = count {
            edited.decrease_count(position, amount)?;
        }
        edited.lines.drain(lines);
        Some(edited)
    }

    /// Returns a copy without the `items` of `line`, or `None` if the edit does not apply. Without
    /// a validator, it is also `None` if the edit would probably make the input invalid.
    ///
    /// If `edits_block`, the rest of the block that starts at `line` is edited too. `count_choice`
    /// selects the count to decrease: 0 is the most likely one, 1 is the next, and 2 treats the
    /// block as a square matrix, from which the same rows are removed too.
    pub fn remove_items(
        &self,
        line: usize,
        items: Range<usize>,
        (count_choice, edits_block): (usize, bool),
        has_validator: bool,
    ) -> Option<Self> {
        let (counts, item_count, width) = (
            self.find_item_count_positions(line),
            self.count_items(line),
            self.lines[line].len(),
        );
        let has_same_shape = |other: &usize| {
            self.count_items(*other) == item_count && self.lines[*other].len() == width
        };
        let block_length = (line..self.lines.len()).take_while(has_same_shape).count();
        let is_inside_block = line > 1 && has_same_shape(&(line - 1));
        let is_string = width == 1 && parse_integer(&self.lines[line][0]).is_none();
        // The format probably requires consecutive lines of equal length to stay equal.
        let is_risky = (block_length > 1 && !edits_block)
            || is_inside_block
            || (counts.is_empty() && !is_string);
        if items.len() == item_count
            || (edits_block && (block_length == 1 || is_inside_block))
            || (is_risky && !has_validator)
        {
            return None;
        }
        let mut edited = self.clone();
        let (updated_count, is_square) = match count_choice {
            _ if counts.is_empty() => (count_choice == 0).then_some((None, false))?,
            2 => (
                counts.first(),
                (edits_block && block_length == item_count).then_some(true)?,
            ),
            _ => (Some(counts.get(count_choice)?), false),
        };
        // A count that also counts lines cannot be decreased without removing lines.
        let counts_lines = |count: &TokenPosition| {
            self.find_counted_lists()
                .iter()
                .any(|(position, lines)| position == count && lines.contains(&line))
        };
        if !has_validator && !is_square && updated_count.is_some_and(counts_lines) {
            return None;
        }
        if let Some(&count) = updated_count {
            edited
                .decrease_count(count, items.len())
                .filter(|()| count.0 != line || items.start > 0)?;
        }
        for tokens in &mut edited.lines[line..line + if edits_block { block_length } else { 1 }] {
            match &mut tokens[..] {
                [only_token] => drop(only_token.drain(items.clone())),
                _ => drop(tokens.drain(items.clone())),
            }
        }
        if is_square {
            edited.lines.drain(line + items.start..line + items.end);
        }
        Some(edited)
    }

    /// Unless `variant` is 0, replaces the integers on `lines` with their ranks, as a permutation
    /// or a tree requires. Ranks start at 0 if that value occurs, and otherwise at 1. Returns
    /// `None` if there is no integer to replace, or a negative one.
    pub fn compress_values(mut self, lines: Range<usize>, variant: usize) -> Option<Self> {
        if variant == 0 {
            return Some(self);
        }
        let positions = self.iter_positions(lines.start..lines.end.min(self.lines.len()));
        let positions: Vec<_> = positions
            .filter_map(|position| Some((position, self.get_integer(position)?)))
            .collect();
        let values = Vec::from_iter(BTreeSet::from_iter(
            positions.iter().map(|&(_, value)| value),
        ));
        let min_value = *values.first().filter(|&&min_value| min_value >= 0)?.min(&1);
        for (position, value) in positions {
            self.set_integer(
                position,
                min_value + values.partition_point(|&other| other < value) as i64,
            );
        }
        Some(self)
    }

    /// Returns a copy with the integers at `positions` moved towards zero, or `None` if none
    /// changes. `variant` 0 sets them to 0, 1 to their sign, 2 subtracts a half, 3 a quarter, and
    /// so on.
    pub fn reduce_values(&self, positions: &[TokenPosition], variant: usize) -> Option<Self> {
        let reduce = |value: i64| match variant {
            0 => 0,
            1 => value.signum(),
            _ => value - value / 2_i64.saturating_pow(variant as u32 - 1),
        };
        let changes = positions
            .iter()
            .filter_map(|&position| Some((position, self.get_integer(position)?)));
        let mut changes = changes
            .filter(|&(_, value)| reduce(value) != value)
            .peekable();
        changes.peek()?;
        let mut edited = self.clone();
        changes.for_each(|(position, value)| edited.set_integer(position, reduce(value)));
        Some(edited)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    /// Returns the text that `edit` produces from `text`, or `None` if it does not apply.
    fn apply_edit(
        text: &str,
        edit: impl FnOnce(TokenizedInput) -> Option<TokenizedInput>,
    ) -> Option<String> {
        let edited = edit(TokenizedInput::parse(text.as_bytes()))?;
        Some(String::from_utf8(edited.to_bytes()).unwrap())
    }

    #[test]
    fn removing_items_updates_their_count_and_keeps_the_shape_of_a_block() {
        // Item 1 of line 1 is removed. `choices` is `(count_choice, edits_block)`.
        for (text, choices, expected) in [
            ("3\n7 8 9\n", (0, false), Some("2\n7 9\n")),
            ("3\nabc\n", (0, false), Some("2\nac\n")),
            ("2 3\nabc\ndef\n", (0, true), Some("2 2\nac\ndf\n")),
            ("3\nabc\ndef\nghi\n", (2, true), Some("2\nac\ngi\n")),
            // Without a validator, a rectangle stays rectangular and a square stays square.
            ("2 3\nabc\ndef\n", (0, false), None),
            ("3\nabc\ndef\nghi\n", (0, true), None),
        ] {
            let edited = apply_edit(text, |input| input.remove_items(1, 1..2, choices, false));
            assert_eq!(edited.as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn removing_lines_decreases_the_count_unless_it_would_be_negative() {
        let remove_line =
            |text| apply_edit(text, |input| input.remove_lines(1..2, Some(((0, 0), 1))));
        assert_eq!(remove_line("2\na\nb\n").as_deref(), Some("1\nb\n"));
        assert_eq!(remove_line("0\na\n"), None);
    }

    #[test]
    fn compressed_values_are_their_ranks() {
        for (text, expected) in [
            ("9 4 9 20", Some("2 1 2 3\n")),
            ("9 0 x", Some("1 0 x\n")),
            ("9 -1", None),
        ] {
            assert_eq!(
                apply_edit(text, |input| input.compress_values(0..1, 1)).as_deref(),
                expected
            );
        }
    }

    #[test]
    fn values_are_reduced_towards_zero() {
        for (variant, expected) in [
            (0, Some("0 0\n")),
            (1, Some("1 -1\n")),
            (2, Some("50 -4\n")),
            (3, Some("75 -6\n")),
            // The divisor exceeds both magnitudes, so nothing changes.
            (65, None),
        ] {
            let edited = apply_edit("100 -8", |input| {
                input.reduce_values(&[(0, 0), (0, 1)], variant)
            });
            assert_eq!(edited.as_deref(), expected);
        }
    }
}
