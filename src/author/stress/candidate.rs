//! A recipe that a stress test runs, and the edits that derive it from a test's recipe.

use super::generation::TimingBaseline;
use crate::base::random::SeededRng;
use crate::problem::Recipe;

/// The text in a recipe's arguments that is replaced with the seed.
pub const SEED_PLACEHOLDER: &str = "{seed}";

/// If no argument's magnitude exceeds this, a generator's running time is mostly its startup time.
const MAX_TINY_NUMBER: u64 = 32;

/// A recipe that the search will run.
pub struct RecipeCandidate {
    /// The recipe with [`SEED_PLACEHOLDER`] in place of the seed, if its generator takes one.
    pub pattern: Recipe,
    /// The pattern with its seed substituted.
    pub recipe: Recipe,
    /// The recipe that this one was reduced from; `None` if no number was reduced.
    pub original: Option<Recipe>,
}

impl RecipeCandidate {
    /// Returns the baseline for the generator's timeout, or `None` if no number was reduced.
    pub fn get_baseline(&self) -> Option<TimingBaseline<'_>> {
        let original = self.original.as_ref()?;
        let mut numbers = self
            .pattern
            .arguments
            .iter()
            .filter_map(|argument| parse_numeric_argument(argument));
        Some(
            match numbers.all(|(_, number)| number.unsigned_abs() <= MAX_TINY_NUMBER) {
                true => TimingBaseline::Startup(original),
                false => TimingBaseline::Original(original),
            },
        )
    }
}

/// Splits an argument such as `12`, `n=12` or `-n=12` into its prefix and its number.
pub fn parse_numeric_argument(argument: &str) -> Option<(&str, i64)> {
    let (prefix, number) = argument.split_at(
        argument
            .rfind('=')
            .map_or(0, |equals_index| equals_index + 1),
    );
    Some((prefix, number.parse().ok()?))
}

/// Returns `recipe` with [`SEED_PLACEHOLDER`] in place of the number at `seed_index`. An index past
/// the last argument appends the placeholder, and `None` changes nothing.
pub fn insert_seed_placeholder(recipe: &Recipe, seed_index: Option<usize>) -> Recipe {
    let mut recipe = recipe.clone();
    match seed_index.map(|seed_index| recipe.arguments.get_mut(seed_index)) {
        Some(Some(argument)) => {
            *argument = format!(
                "{}{SEED_PLACEHOLDER}",
                parse_numeric_argument(argument).map_or_default(|(prefix, _)| prefix)
            )
        }
        Some(None) => recipe.arguments.push(SEED_PLACEHOLDER.into()),
        None => {}
    }
    recipe
}

/// Returns `pattern` with `seed` in place of each [`SEED_PLACEHOLDER`].
pub fn substitute_seed(pattern: &Recipe, seed: usize) -> Recipe {
    let arguments = pattern.arguments.iter();
    Recipe {
        arguments: arguments
            .map(|argument| argument.replace(SEED_PLACEHOLDER, &seed.to_string()))
            .collect(),
        ..pattern.clone()
    }
}

/// Returns `recipe` with smaller random numbers of the same sign. A number whose magnitude exceeds
/// `max_magnitude` is always replaced, and any other with probability 1/2.
pub fn reduce_arguments(recipe: &Recipe, max_magnitude: usize, random: &mut SeededRng) -> Recipe {
    let mut recipe = recipe.clone();
    for argument in &mut recipe.arguments {
        if let Some((prefix, number)) = parse_numeric_argument(argument) {
            let magnitude = number.unsigned_abs() as usize;
            if magnitude > max_magnitude || random.next_below(2) == 0 {
                *argument = format!(
                    "{prefix}{}",
                    number.signum() * random.next_log_uniform(magnitude.min(max_magnitude)) as i64
                );
            }
        }
    }
    recipe
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::test_fixtures::parse_recipe;

    #[test]
    fn numeric_argument_is_split_after_its_last_equals_sign() {
        for (argument, expected) in [
            ("12", Some(("", 12))),
            ("-5", Some(("", -5))),
            ("-n=12", Some(("-n=", 12))),
            ("a=b=3", Some(("a=b=", 3))),
            ("1.5", None),
            ("n=", None),
            ("{seed}", None),
        ] {
            assert_eq!(parse_numeric_argument(argument), expected);
        }
    }

    #[test]
    fn seed_replaces_a_number_or_is_appended() {
        for (seed_index, expected) in [
            (None, "gen 5 seed=1"),
            (Some(0), "gen 77 seed=1"),
            (Some(1), "gen 5 seed=77"),
            (Some(2), "gen 5 seed=1 77"),
        ] {
            let pattern = insert_seed_placeholder(&parse_recipe("gen 5 seed=1"), seed_index);
            assert_eq!(substitute_seed(&pattern, 77), parse_recipe(expected));
        }
    }

    #[test]
    fn reduced_arguments_are_within_the_maximum_and_keep_their_sign_and_prefix() {
        let recipe = parse_recipe("gen n=1000 -1000 3 0 tree {seed}");
        for seed in 0..200 {
            let arguments = reduce_arguments(&recipe, 8, &mut SeededRng::new(seed)).arguments;
            for (argument, (prefix, range)) in
                arguments
                    .iter()
                    .zip([("n=", 1..=8), ("", -8..=-1), ("", 1..=3)])
            {
                let number = argument.strip_prefix(prefix).unwrap().parse().unwrap();
                assert!(range.contains(&number), "{arguments:?}");
            }
            assert_eq!(arguments[3..], ["0", "tree", "{seed}"]);
        }
    }

    #[test]
    fn only_tiny_variants_use_the_startup_baseline() {
        let uses_startup = |line, original: Option<&str>| {
            let candidate = RecipeCandidate {
                pattern: parse_recipe(line),
                recipe: parse_recipe(line),
                original: original.map(parse_recipe),
            };
            (candidate.get_baseline())
                .map(|baseline| matches!(baseline, TimingBaseline::Startup(_)))
        };
        assert_eq!(uses_startup("gen 32", Some("gen 99")), Some(true));
        assert_eq!(uses_startup("gen 1 -33", Some("gen 9 -99")), Some(false));
        assert_eq!(uses_startup("gen 1", None), None);
    }
}
