//! Reads a Polygon package's solutions, with the expectations that their tags define.

use anyhow::Result;

use super::programs::{get_language_id, read_source_spec};
use super::xml::XmlElement;
use crate::base::{files, text};
use crate::problem::Verdict::*;
use crate::problem::{
    Expectation, ExpectationRule, ExpectationScope, Problem, ProgramSpec, Solution, Verdict,
    Verdicts,
};

/// Each tag, with the failing verdicts that it permits and whether one of them is required.
const TAGS: &[(&str, &[Verdict], bool)] = &[
    ("main", &[], false),
    ("accepted", &[], false),
    ("rejected", Verdicts::FAILURES, true),
    ("wrong-answer", &[Wa, Pc], true),
    ("presentation-error", &[Wa], true),
    ("time-limit-exceeded", &[Tle], true),
    ("memory-limit-exceeded", &[Mle], true),
    ("time-limit-exceeded-or-accepted", &[Tle], false),
    (
        "time-limit-exceeded-or-memory-limit-exceeded",
        &[Tle, Mle],
        true,
    ),
];

/// Returns the `Permitted` rule of `tag` and its `Required` rule, if any. Returns `None` for a tag
/// that defines no expectation.
fn get_tag_rules(tag: &str) -> Option<(ExpectationRule, Option<ExpectationRule>)> {
    let &(_, failures, must_fail) = TAGS.iter().find(|(name, ..)| *name == tag)?;
    let permitted = ExpectationRule::Permitted(Verdicts([&[Ac], failures].concat()));
    Some((
        permitted,
        must_fail.then(|| ExpectationRule::Required(failures.into())),
    ))
}

/// Adds the solutions under `root` to `problem`; the one tagged `main` is also its solver. Those
/// that cannot be checked are recorded in `problem.load_diagnostics.unchecked_files` instead.
pub fn read_solutions(root: XmlElement, problem: &mut Problem) -> Result<()> {
    for solution in root.find_all("assets/solutions/solution") {
        let (tag, source_spec) = (
            solution.require_attribute("tag")?,
            read_source_spec(solution, problem)?,
        );
        if tag == "main" {
            problem.authoring.solver = Some(ProgramSpec::Program(source_spec.clone()));
        }
        let source_type = solution.require_child("source")?.get_attribute("type");
        let is_allowed = source_type.is_none_or(|source_type| {
            let allowed_ids = &problem.rules.languages;
            get_language_id(source_type).is_some_and(|id| {
                allowed_ids.is_empty() || allowed_ids.iter().any(|allowed_id| allowed_id == id)
            })
        });
        let reason = match get_tag_rules(tag) {
            Some(rules) if is_allowed => {
                problem.authoring.solutions.push(Solution {
                    name: files::get_file_name(&source_spec.path),
                    source_spec,
                    expectations: build_expectations(solution, rules, problem),
                    bounds_time_limit: true,
                    lower_bound_scopes: None,
                });
                continue;
            }
            Some(_) => format!(
                "solutions in {} cannot be run",
                source_type.unwrap_or_default()
            ),
            None => format!("its tag is `{tag}`"),
        };
        problem
            .load_diagnostics
            .unchecked_files
            .push((source_spec.path, text::escape_nonprintable(reason)));
    }
    Ok(())
}

/// Returns the expectations of `solution`, given the rules of its main tag. In a group that has an
/// extra tag, that tag's rules replace `permitted`.
fn build_expectations(
    solution: XmlElement,
    (permitted, required): (ExpectationRule, Option<ExpectationRule>),
    problem: &Problem,
) -> Vec<Expectation> {
    let (mut scoped_rules, mut tagged_groups) = (Vec::new(), Vec::new());
    for extra_tag in solution.find_all("extra-tags/extra-tag") {
        let Some(group) = extra_tag
            .get_attribute("group")
            .and_then(|name| problem.find_group(name).ok())
        else {
            continue;
        };
        tagged_groups.push(group);
        if let Some((permitted, required)) = extra_tag.get_attribute("tag").and_then(get_tag_rules)
        {
            let rules = [permitted].into_iter().chain(required);
            scoped_rules.extend(rules.map(|rule| (ExpectationScope::Group(group), rule)));
        }
    }
    let untagged_tests = (0..problem.tests.len())
        .filter(|&test| !tagged_groups.contains(&problem.tests[test].group));
    let untagged_scope = match tagged_groups.is_empty() {
        true => ExpectationScope::DefaultTests,
        false => {
            ExpectationScope::Tests(untagged_tests.collect(), "the groups without a tag".into())
        }
    };
    scoped_rules.push((untagged_scope, permitted));
    scoped_rules.extend(required.map(|rule| (ExpectationScope::DefaultTests, rule)));
    let scoped_rules = scoped_rules.into_iter();
    scoped_rules
        .map(|(scope, rule)| Expectation { scope, rule })
        .collect()
}
