//! Functions that are shared by the readers of other judges' package formats.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Error, Result, anyhow, ensure};

use crate::base::diagnostic::diagnostic;
use crate::base::encoding;
use crate::base::files;
use crate::base::units::Size;
use crate::problem::{Group, Problem};

/// Exceeds the group count of any real problem, and bounds the time spent resolving dependencies.
const MAX_GROUP_COUNT: usize = 10_000;

/// Returns the error for a `feature` that affects verdicts and that the grader does not implement.
pub fn make_unsupported_error(feature: impl Display) -> Error {
    anyhow!(
        diagnostic!("{feature} is not supported")
            .with_help("verdicts depend on it, so use the judge that this package was made for")
    )
}

/// Reads the source file of a problem program. Fails if it is larger than 16 MiB.
pub fn read_source(path: &Path) -> Result<Vec<u8>> {
    files::read_normalized(path, Size::from_mib(16))
}

/// Converts the contents of the YAML or ini file at `path` to text. Fails unless they are UTF-8
/// outside comments, which start with one of `comment_markers`.
pub fn decode_settings(path: &Path, bytes: &[u8], comment_markers: &[u8]) -> Result<String> {
    let lines = bytes
        .split(|&byte| byte == b'\n')
        .map(|line| match str::from_utf8(line) {
            Ok(_) => line,
            Err(_) => strip_comment(line, comment_markers),
        });
    Ok(encoding::decode_utf8(
        path,
        lines.collect::<Vec<_>>().join(&b'\n'),
    )?)
}

/// Returns `line` up to the first unquoted marker that starts the line or follows whitespace.
fn strip_comment<'a>(line: &'a [u8], comment_markers: &[u8]) -> &'a [u8] {
    let mut open_quote = None;
    for (index, &byte) in line.iter().enumerate() {
        let starts_token = line[..index].last().is_none_or(u8::is_ascii_whitespace);
        match open_quote {
            None if starts_token && comment_markers.contains(&byte) => return &line[..index],
            None if matches!(byte, b'"' | b'\'') => open_quote = Some(byte),
            Some(quote) if quote == byte => open_quote = None,
            _ => {}
        }
    }
    line
}

/// Returns `points` if it is a valid score for a test or a group: from 0 to 1e9.
pub fn validate_points(points: f64) -> Result<f64> {
    ensure!(
        (0.0..=1e9).contains(&points),
        diagnostic!("{points} is not a valid number of points")
            .with_help("give a number from 0 to 1000000000")
    );
    Ok(points)
}

/// Fails if there are too many `groups`, or if their `requires` lists form a cycle.
pub fn validate_group_dependencies(groups: &[Group]) -> Result<()> {
    ensure!(
        groups.len() <= MAX_GROUP_COUNT,
        diagnostic!("there are more than the limit of {MAX_GROUP_COUNT} groups")
            .with_help("merge some groups")
    );
    let mut is_resolved = vec![false; groups.len()];
    while let Some(first_unresolved) = is_resolved.iter().position(|is_resolved| !is_resolved) {
        let mut has_progress = false;
        for (index, group) in groups.iter().enumerate().skip(first_unresolved) {
            if !is_resolved[index] && group.requires.iter().all(|&required| is_resolved[required]) {
                (is_resolved[index], has_progress) = (true, true);
            }
        }
        ensure!(
            has_progress,
            diagnostic!(
                "the dependencies of group {} form a cycle",
                groups[first_unresolved].name
            )
            .with_help("remove one of them")
        );
    }
    Ok(())
}

/// If all tests have the same time limit, makes it the problem's, which reports display. Does the
/// same for the memory limit.
pub fn hoist_common_limits(problem: &mut Problem) {
    let defaults = problem.rules.limits;
    let iter_test_limits =
        || (problem.tests.iter()).map(|test| defaults.with_overrides(test.options.limits));
    let Some(first_limits) = iter_test_limits().next() else {
        return;
    };
    if iter_test_limits().all(|limits| limits.time == first_limits.time) {
        problem.rules.limits.time = first_limits.time;
    }
    if iter_test_limits().all(|limits| limits.memory == first_limits.memory) {
        problem.rules.limits.memory = first_limits.memory;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comment_starts_at_an_unquoted_marker_after_whitespace() {
        for (line, expected) in [
            ("# a", ""),
            ("a: b # c", "a: b "),
            ("a: b#c", "a: b#c"),
            ("a: 'b # c' # d", "a: 'b # c' "),
        ] {
            assert_eq!(
                strip_comment(line.as_bytes(), b"#"),
                expected.as_bytes(),
                "{line}"
            );
        }
    }

    #[test]
    fn only_cyclic_dependencies_are_rejected() {
        let cases: [(&[&[usize]], _); 4] = [
            (&[&[], &[0], &[0, 1]], true),
            (&[&[1], &[2], &[]], true),
            (&[&[0]], false),
            (&[&[], &[2], &[1]], false),
        ];
        for (dependencies, is_valid) in cases {
            let make_group = |requires: &&[usize]| Group {
                requires: requires.to_vec(),
                ..Group::default()
            };
            let groups: Vec<_> = dependencies.iter().map(make_group).collect();
            assert_eq!(
                validate_group_dependencies(&groups).is_ok(),
                is_valid,
                "{dependencies:?}"
            );
        }
    }
}
