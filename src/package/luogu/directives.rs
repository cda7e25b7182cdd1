//! Parses the `# grader:` comments in `config.yml`, which record scoring rules that Luogu stores
//! only on its website.

use std::collections::HashMap;

use anyhow::Result;

use crate::base::diagnostic::diagnostic;
use crate::problem::Aggregate;

/// The start of a comment that is a directive.
pub const DIRECTIVE_PREFIX: &str = "# grader:";

/// The aggregates by their names in a `subtask` directive.
pub const AGGREGATES: &[(&str, Aggregate)] = &[
    ("sum", Aggregate::Sum),
    ("min", Aggregate::Min),
    ("max", Aggregate::Max),
];

/// The directives of one `config.yml`.
#[derive(Default)]
pub struct ScoringDirectives {
    /// The factor by which the scores were multiplied to make them integers.
    pub scale: Option<u32>,
    /// The declared aggregate for each subtask id.
    pub aggregates: HashMap<u32, Aggregate>,
}

/// Parses the `scale N` and `subtask N sum|min|max` directives in `source`. Fails on any other
/// directive.
pub fn parse_directives(source: &str) -> Result<ScoringDirectives> {
    let mut directives = ScoringDirectives::default();
    for line in source
        .lines()
        .filter_map(|line| line.strip_prefix(DIRECTIVE_PREFIX))
    {
        let parsed = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["scale", scale] => (scale.parse().ok().filter(|&scale| scale > 0))
                .map(|scale| directives.scale = Some(scale)),
            ["subtask", id, aggregate_name] => (id.parse().ok())
                .zip(AGGREGATES.iter().find(|(name, _)| *name == aggregate_name))
                .map(|(id, &(_, aggregate))| directives.aggregates.extend([(id, aggregate)])),
            _ => None,
        };
        parsed.ok_or_else(|| {
            diagnostic!("cannot read `{DIRECTIVE_PREFIX}{line}`")
                .with_help("write `scale N`, or `subtask N` and sum, min or max")
        })?;
    }
    Ok(directives)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_are_parsed_and_invalid_ones_rejected() {
        let directives =
            parse_directives("# comment\n# grader: scale 3\n# grader: subtask 2 max\n").unwrap();
        assert_eq!(directives.scale, Some(3));
        assert_eq!(directives.aggregates, [(2, Aggregate::Max)].into());
        for source in [
            "# grader: scale 0",
            "# grader: subtask 1 average",
            "# grader:",
        ] {
            assert!(parse_directives(source).is_err(), "{source}");
        }
    }
}
