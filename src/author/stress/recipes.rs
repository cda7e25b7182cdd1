//! Choosing the recipes of a stress test. They come from a built-in generator, or are variants of
//! the recipes of the problem's tests, with smaller numbers and a new seed. A pattern is a recipe
//! with [`SEED_PLACEHOLDER`] in place of its seed.

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::candidate::{
    RecipeCandidate, SEED_PLACEHOLDER, insert_seed_placeholder, parse_numeric_argument,
    reduce_arguments, substitute_seed,
};
use super::generation::GeneratorRunner;
use super::probe::InputProbe;
use crate::author::program_runner::get_builtin;
use crate::base::random::SeededRng;
use crate::builtin::Builtin;
use crate::problem::{Problem, ProgramSpec, Recipe};

/// The maximum magnitude of numeric arguments doubles after this many iterations.
const ITERATIONS_PER_DOUBLING: usize = 25;

/// The maximum number of shapes that are used. Recipes that differ only in numbers have one shape.
const MAX_RECIPE_SHAPES: usize = 32;

/// Recipes are planned in batches, so that earlier timeouts affect the plan in the same way on any
/// number of cores. Batches are small for this many iterations, while magnitudes are still growing.
const EARLY_ITERATION_COUNT: usize = 256;
const MIN_BATCH_SIZE: usize = 4;
const MAX_EARLY_BATCH_SIZE: usize = 32;
const LATE_BATCH_SIZE: usize = 512;

/// After the first timeout, new variants are tried only while the number of timeouts is within an
/// allowance: this many, plus one for every [`ITERATIONS_PER_TIMEOUT`] iterations.
const INITIAL_TIMEOUT_ALLOWANCE: usize = 5;
const ITERATIONS_PER_TIMEOUT: usize = 50;

/// The maximum length of [`RecipePlanner::terminating_variants`].
const MAX_TERMINATING_VARIANTS: usize = 10_000;

/// Produces the sequence of recipes for a search. The sequence is determined by the seed and by
/// which variants time out.
pub struct RecipePlanner {
    seed: u64,
    /// The name and implementation of the built-in generator, which supplies all recipes if there
    /// is one.
    builtin: Option<(String, &'static dyn Builtin)>,
    /// The original recipes, with [`SEED_PLACEHOLDER`] if their generator takes a seed.
    patterns: Vec<Recipe>,
    /// The number of recipes planned so far. Each iteration plans one.
    next_iteration: usize,
    /// The variants that earlier batches ran without a timeout, each with its original pattern.
    terminating_variants: IndexMap<Recipe, Recipe>,
    /// The variants that the last batch ran for the first time, each with its original pattern.
    new_variants: IndexMap<Recipe, Recipe>,
}

impl RecipePlanner {
    /// Collects the recipes of the tests that are not opt-in, and runs their generators on `probe`
    /// to find the seed argument of each. If there are no such recipes, each generator gets the
    /// seed as its only argument.
    pub fn new(problem: &Problem, seed: u64, probe: &mut InputProbe) -> Result<Self> {
        let (mut builtin, mut patterns) = (None, Vec::new());
        for (name, program_spec) in &problem.authoring.generators {
            if let ProgramSpec::Builtin(builtin_name) = program_spec {
                builtin = Some((name.clone(), get_builtin(builtin_name)?));
            }
        }
        let mut shapes: IndexMap<_, IndexSet<_>> = IndexMap::new();
        let default_tests = problem
            .tests
            .iter()
            .filter(|test| !problem.groups[test.group].is_opt_in);
        for recipe in default_tests
            .filter_map(|test| test.get_recipe())
            .filter(|_| builtin.is_none())
        {
            let arguments = recipe.arguments.iter();
            let shape: Vec<_> = arguments
                .map(|argument| {
                    parse_numeric_argument(argument).map_or(&**argument, |(prefix, _)| prefix)
                })
                .collect();
            shapes
                .entry((&recipe.generator, shape))
                .or_default()
                .insert(recipe);
        }
        for recipes in shapes.values().take(MAX_RECIPE_SHAPES) {
            let seed_index = find_seed_index(recipes[0], probe)?;
            patterns.extend(
                recipes
                    .iter()
                    .map(|recipe| insert_seed_placeholder(recipe, seed_index)),
            );
        }
        if patterns.is_empty() && builtin.is_none() {
            patterns.extend(problem.authoring.generators.keys().map(|name| Recipe {
                generator: name.clone(),
                arguments: vec![SEED_PLACEHOLDER.into()],
                output_files: Vec::new(),
            }));
        }
        Ok(Self {
            seed,
            builtin,
            patterns,
            next_iteration: 0,
            terminating_variants: IndexMap::new(),
            new_variants: IndexMap::new(),
        })
    }

    /// Returns the next recipes to try. `generator_runner` must have run all of the previous batch.
    pub fn plan_batch(&mut self, generator_runner: &GeneratorRunner) -> Vec<RecipeCandidate> {
        let new_variants = self.new_variants.drain(..);
        (self.terminating_variants)
            .extend(new_variants.filter(|(variant, _)| !generator_runner.has_timed_out(variant)));
        self.terminating_variants.truncate(MAX_TERMINATING_VARIANTS);
        let first_iteration = self.next_iteration;
        self.next_iteration += match first_iteration {
            ..EARLY_ITERATION_COUNT => first_iteration.clamp(MIN_BATCH_SIZE, MAX_EARLY_BATCH_SIZE),
            _ => LATE_BATCH_SIZE,
        };
        let max_new_variants = match generator_runner.count_timeouts() {
            0 => usize::MAX,
            timeout_count => (INITIAL_TIMEOUT_ALLOWANCE
                + self.next_iteration / ITERATIONS_PER_TIMEOUT)
                .saturating_sub(timeout_count),
        };
        let iterations = first_iteration..self.next_iteration;
        (iterations
            .map(|iteration| self.plan_candidate(iteration, max_new_variants, generator_runner)))
        .collect()
    }

    /// Returns the recipe for `iteration`, and records an untried variant in `new_variants`. If
    /// that variant has timed out before, or the batch has `max_new_variants` already, it returns
    /// one of `terminating_variants` or an original recipe instead.
    fn plan_candidate(
        &mut self,
        iteration: usize,
        max_new_variants: usize,
        generator_runner: &GeneratorRunner,
    ) -> RecipeCandidate {
        let mut random = SeededRng::new(self.seed.rotate_left(32) ^ iteration as u64);
        if let Some((name, builtin)) = &self.builtin {
            let line = builtin.generate_stress_recipe(iteration, &mut random);
            let recipe = Recipe {
                generator: name.clone(),
                arguments: line.split(' ').map(String::from).collect(),
                output_files: Vec::new(),
            };
            let (pattern, original) = (recipe.clone(), None);
            return RecipeCandidate {
                pattern,
                recipe,
                original,
            };
        }
        let original = self.patterns.get(random.next_below(self.patterns.len()));
        let mut original = original.cloned().unwrap_or_default();
        // Large inputs are slow, so most recipes are small even late in the search. A quarter of
        // the later ones have no maximum magnitude.
        let max_magnitude = 2 << (iteration / ITERATIONS_PER_DOUBLING).min(8);
        let mut pattern = match random.next_below(8) {
            0 if iteration > 4 * ITERATIONS_PER_DOUBLING => original.clone(),
            1 if iteration > 4 * ITERATIONS_PER_DOUBLING => {
                reduce_arguments(&original, usize::MAX, &mut random)
            }
            _ => reduce_arguments(&original, max_magnitude, &mut random),
        };
        if pattern != original && !self.terminating_variants.contains_key(&pattern) {
            if self.new_variants.len() < max_new_variants
                && !generator_runner.has_timed_out(&pattern)
            {
                self.new_variants.insert(pattern.clone(), original.clone());
            } else {
                // A third of the indices are out of range, and select the original.
                let index = random.next_below(self.terminating_variants.len() * 3 / 2 + 1);
                let substitute = self.terminating_variants.get_index(index);
                let (variant, variant_original) = substitute.unwrap_or((&original, &original));
                (pattern, original) = (variant.clone(), variant_original.clone());
            }
        }
        RecipeCandidate {
            recipe: substitute_seed(&pattern, random.next_below(1_000_000_000)),
            original: (pattern != original).then(|| substitute_seed(&original, 1)),
            pattern,
        }
    }
}

/// Returns the index of the argument that seeds the generator; `None` if there is none or `recipe`
/// has a placeholder already.
///
/// An argument is the seed if it is named so, or if changing it gives a different, valid input of
/// similar size. An additional argument is tried first, since testlib hashes all arguments.
fn find_seed_index(recipe: &Recipe, probe: &mut InputProbe) -> Result<Option<usize>> {
    let arguments = &recipe.arguments;
    if arguments
        .iter()
        .any(|argument| argument.contains(SEED_PLACEHOLDER))
    {
        return Ok(None);
    }
    let numeric_indices =
        (0..arguments.len()).filter(|&index| parse_numeric_argument(&arguments[index]).is_some());
    let is_named_seed = |&index: &usize| {
        let prefix = parse_numeric_argument(&arguments[index])
            .map(|(prefix, _)| prefix)
            .filter(|prefix| !prefix.is_empty());
        prefix
            .or(arguments[..index].last().map(String::as_str))
            .is_some_and(|prefix| prefix.contains("seed"))
    };
    if let Some(named_index) = numeric_indices.clone().find(is_named_seed) {
        return Ok(Some(named_index));
    }
    let candidate_indices = std::iter::once(arguments.len()).chain(numeric_indices.rev());
    for index in candidate_indices {
        if probe.is_past_deadline() {
            break;
        }
        let pattern = insert_seed_placeholder(recipe, Some(index));
        let [Some(first_input), Some(second_input)] = [7, 20_011]
            .map(|seed| probe.generate_variant(&substitute_seed(&pattern, seed), recipe))
        else {
            continue;
        };
        let has_similar_size = second_input.len() < 4 * first_input.len() + 256;
        if first_input != second_input
            && has_similar_size
            && probe.find_template_test(&second_input)?.is_ok()
        {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::test_fixtures::parse_recipe;

    /// Returns the first `batch_count` batches for the pattern `gen 100000 {seed}`, with no
    /// timeouts.
    fn plan_batches(seed: u64, batch_count: usize) -> Vec<Vec<Recipe>> {
        let mut planner = RecipePlanner {
            seed,
            builtin: None,
            patterns: vec![parse_recipe("gen 100000 {seed}")],
            next_iteration: 0,
            terminating_variants: IndexMap::new(),
            new_variants: IndexMap::new(),
        };
        let batches = (0..batch_count).map(|_| planner.plan_batch(&GeneratorRunner::default()));
        Vec::from_iter(batches.map(|batch| {
            batch
                .into_iter()
                .map(|candidate| candidate.recipe)
                .collect()
        }))
    }

    #[test]
    fn seed_determines_the_recipes() {
        assert_eq!(plan_batches(1, 5), plan_batches(1, 5));
        assert_ne!(plan_batches(1, 5), plan_batches(2, 5));
    }

    #[test]
    fn batches_grow_until_the_early_iterations_end() {
        let sizes = Vec::from_iter(plan_batches(1, 12).iter().map(Vec::len));
        assert_eq!(sizes, [4, 4, 8, 16, 32, 32, 32, 32, 32, 32, 32, 512]);
    }

    #[test]
    fn recipes_start_small_and_later_reach_full_size() {
        let recipes = plan_batches(1, 12).concat();
        let sizes: Vec<u32> = (recipes.iter())
            .map(|recipe| recipe.arguments[0].parse().unwrap())
            .collect();
        // The maximum magnitude starts at 2, and doubles every 25 iterations.
        assert_eq!(sizes[..25].iter().max(), Some(&2));
        assert!(sizes[..100].iter().all(|size| (1..=16).contains(size)));
        assert_eq!(sizes.iter().max(), Some(&100_000));
    }
}
