//! Validation of an input against the statement's exact format and a group's bounds.

use super::parser::{ParseMode, build_board_error, parse_board};
use super::solver;
use crate::builtin::interface::{Measurements, ValidationError};
use crate::problem::Bounds;

/// Returns the measurements `m`, `n` and `answer` of `input`. Fails if it is malformed, if a
/// measurement is outside `bounds`, or if `bounds` names an unknown one.
pub fn validate_input(input: &[u8], bounds: &Bounds) -> Result<Measurements, ValidationError> {
    let board = parse_board(input, ParseMode::Strict)?;
    let measurements = Measurements::from([
        ("m".into(), board.size() as i64),
        ("n".into(), board.iter_coloured().count() as i64),
        ("answer".into(), solver::compute_answer(&board)),
    ]);
    for (name, range) in bounds {
        let value = measurements.get(name).ok_or_else(|| {
            build_board_error(format!("unknown bound `{name}`; expected m, n or answer"))
        })?;
        if !range.contains(value) {
            let (min, max) = (range.start(), range.end());
            return Err(build_board_error(format!(
                "{name} is {value}, but the group allows {min} to {max}"
            )));
        }
    }
    Ok(measurements)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A 2×2 board with a red start and a yellow goal. One jump solves it, at a cost of 2 + 1.
    const INPUT: &[u8] = b"2 2\n2 2 1\n1 1 0\n";

    #[test]
    fn bounds_are_inclusive_and_measurements_are_returned() {
        let expected =
            [("m", 2), ("n", 2), ("answer", 3)].map(|(name, value)| (name.into(), value));
        let expected = Measurements::from(expected);
        let bounds = expected
            .iter()
            .map(|(name, &value)| (name.clone(), value..=value));
        assert_eq!(validate_input(INPUT, &bounds.collect()), Ok(expected));
    }

    #[test]
    fn error_names_the_violated_or_unknown_bound() {
        for (name, range, reason) in [
            ("m", 3..=5, "m is 2, but the group allows 3 to 5"),
            ("n", 1..=1, "n is 2, but the group allows 1 to 1"),
            (
                "answer",
                -1..=2,
                "answer is 3, but the group allows -1 to 2",
            ),
            ("k", 1..=9, "unknown bound `k`; expected m, n or answer"),
        ] {
            let bounds = Bounds::from([(name.into(), range)]);
            assert_eq!(
                validate_input(INPUT, &bounds),
                Err(build_board_error(reason.into()))
            );
        }
    }
}
