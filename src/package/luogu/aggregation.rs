//! Infers how subtasks are scored, which Luogu stores on its website and not in the package.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail};

use super::directives::DIRECTIVE_PREFIX;
use crate::base::diagnostic::diagnostic;
use crate::base::units::format_decimal;
use crate::problem::{Aggregate, DEFAULT_POINTS};

/// Returns the aggregate of the subtasks that have none in `declared`: the sum or the minimum,
/// whichever makes the total 100. `scores` has the points of the tests of each subtask id. Fails if
/// `declared` has an unknown id, or if the choice affects the total and cannot be inferred.
pub fn infer_aggregate(
    scores: &BTreeMap<u32, Vec<f64>>,
    declared: &HashMap<u32, Aggregate>,
) -> Result<Aggregate> {
    if let Some(id) = declared.keys().filter(|id| !scores.contains_key(id)).min() {
        bail!(
            diagnostic!("no test has `subtaskId: {id}`").with_help(format!(
                "correct or remove `{DIRECTIVE_PREFIX} subtask {id}`"
            ))
        );
    }
    let compute_score = |id: &u32, default: Aggregate| {
        let aggregate = declared.get(id).unwrap_or(&default);
        aggregate.combine_points(scores[id].iter().copied())
    };
    let [sum_total, min_total]: [f64; 2] = [Aggregate::Sum, Aggregate::Min]
        .map(|default| scores.keys().map(|id| compute_score(id, default)).sum());
    let is_default_total = |total: f64| (total - DEFAULT_POINTS).abs() < 1e-6;
    if is_default_total(min_total) && !is_default_total(sum_total) {
        return Ok(Aggregate::Min);
    }
    // Subtask 0 alone is a problem without subtasks. If any subtask has a directive, the others use
    // the sum.
    let is_sum = is_default_total(sum_total) || scores.keys().eq([&0]) || !declared.is_empty();
    if is_sum || sum_total == min_total {
        return Ok(Aggregate::Sum);
    }
    let comments: String = (scores.keys())
        .filter(|id| compute_score(id, Aggregate::Sum) != compute_score(id, Aggregate::Min))
        .map(|id| format!("\n{DIRECTIVE_PREFIX} subtask {id} min"))
        .collect();
    let [sum_total, min_total] = [sum_total, min_total].map(|total| format_decimal(total, 6));
    let error = diagnostic!(
        "cannot infer how subtasks are scored: the total is {sum_total} by sum and \
         {min_total} by minimum, not {DEFAULT_POINTS}"
    );
    let help = format!(
        "add these comments, each ending in sum, min or max as set on Luogu's \
         website:{comments}"
    );
    bail!(error.with_help(help))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inferred_aggregate_makes_the_total_100() {
        for (first, second, expected) in [
            ([20.0, 20.0], [30.0, 30.0], Some(Aggregate::Sum)),
            ([40.0, 40.0], [60.0, 60.0], Some(Aggregate::Min)),
            ([10.0, 10.0], [30.0, 30.0], None),
        ] {
            let scores = [(1, first.to_vec()), (2, second.to_vec())].into();
            assert_eq!(
                infer_aggregate(&scores, &HashMap::new()).ok(),
                expected,
                "{scores:?}"
            );
        }
    }
}
