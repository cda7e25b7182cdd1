//! Converts Hydro's subtasks and cases to groups and tests.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::config::{self, HydroSubtask, SubtaskType};
use crate::base::diagnostic::diagnostic;
use crate::package::{external, path_validation};
use crate::problem::{
    Aggregate, DEFAULT_POINTS, Group, LimitOverrides, Problem, Test, TestOptions, VerdictRule,
};
use crate::program::DiskCache;

/// Adds a group for each of `subtasks` to `problem`. File names are relative to `directory`, and
/// each test's options are `shared_options` with its limits added.
pub fn add_subtasks(
    directory: &Path,
    mut subtasks: Vec<HydroSubtask>,
    shared_options: &TestOptions,
    problem: &mut Problem,
) -> Result<()> {
    if subtasks.iter().all(|subtask| subtask.id.is_some()) {
        subtasks.sort_by_key(|subtask| subtask.id);
    }
    let scores = fill_unset_scores(DEFAULT_POINTS, subtasks.iter().map(|subtask| subtask.score))?;
    let (mut indices_by_id, mut test_names) = (HashMap::new(), HashSet::new());
    for (index, subtask) in subtasks.iter().enumerate() {
        let id = subtask.id.unwrap_or(index as u64 + 1);
        ensure!(
            indices_by_id.insert(id, index).is_none(),
            diagnostic!("two subtasks have the id {id}")
                .with_help("give each subtask a unique `id`")
        );
    }
    for (index, (subtask, score)) in subtasks.into_iter().zip(scores).enumerate() {
        let required = subtask.required_ids.iter().flatten();
        let required = required.filter_map(|id| indices_by_id.get(id).copied());
        let mut group = Group {
            name: format!("subtask{}", subtask.id.unwrap_or(index as u64 + 1)),
            requires: required
                .filter(|&required_index| required_index != index)
                .collect(),
            ..Group::default()
        };
        let mut cases = subtask.cases.unwrap_or_default();
        ensure!(
            !cases.is_empty(),
            diagnostic!("{} has no cases", group.name).with_help("list some, or remove it")
        );
        if cases.iter().all(|case| case.id.is_some()) {
            cases.sort_by_key(|case| case.id);
        }
        let case_scores = cases.iter().map(|case| case.score);
        let mut points = fill_unset_scores(score, case_scores.clone())?;
        let full_scores = case_scores.map(|case_score| {
            case_score
                .filter(|&case_score| case_score > 0.0)
                .unwrap_or(score)
        });
        group.scoring.verdict = VerdictRule::WorstInHydroOrder;
        let subtask_type = subtask.subtask_type.unwrap_or(SubtaskType::Min);
        // Hydro cancels the cases of such a subtask, because they cannot change its score.
        group.scoring.is_ignored = score == 0.0 && subtask_type != SubtaskType::Sum;
        match subtask_type {
            SubtaskType::Sum => {}
            SubtaskType::Min => {
                group.scoring.aggregate = Aggregate::Min;
                points = full_scores
                    .map(|case_score| case_score.min(score))
                    .collect();
            }
            SubtaskType::Max => {
                (group.scoring.aggregate, points) = (Aggregate::Max, full_scores.collect())
            }
        }
        let limits =
            config::override_limits(LimitOverrides::default(), subtask.time, subtask.memory);
        for (case, points) in cases.into_iter().zip(points) {
            let stem = case.input.as_deref().unwrap_or("empty");
            let stem = Path::new(stem).with_extension("").display().to_string();
            // Several cases may use the same input file, but test names must be unique.
            let name = match test_names.insert(stem.clone()) {
                true => stem,
                false => format!("{stem}#{}", problem.tests.len() + 1),
            };
            problem.tests.push(Test {
                name,
                group: index,
                points,
                input: resolve_case_file(directory, case.input.as_deref())?,
                answer: resolve_case_file(directory, case.output.as_deref())?,
                options: Arc::new(TestOptions {
                    limits: config::override_limits(limits, case.time, case.memory),
                    ..shared_options.clone()
                }),
                ..Test::default()
            });
        }
        problem.groups.push(group);
    }
    problem.rules.scoring.verdict = VerdictRule::WorstInHydroOrder;
    external::hoist_common_limits(problem);
    external::validate_group_dependencies(&problem.groups)?;
    replace_ignored_dependencies(&mut problem.groups);
    Ok(())
}

/// Replaces each dependency on an ignored group (one with `scoring.is_ignored`) by the dependencies
/// of that group, transitively.
fn replace_ignored_dependencies(groups: &mut [Group]) {
    for index in 0..groups.len() {
        let (mut pending, mut visited) = (groups[index].requires.clone(), BTreeSet::new());
        while let Some(required) = pending.pop() {
            if visited.insert(required) && groups[required].scoring.is_ignored {
                pending.extend(&groups[required].requires);
            }
        }
        visited.retain(|&required| !groups[required].scoring.is_ignored);
        groups[index].requires = visited.into_iter().collect();
    }
}

/// Returns `scores` with the remainder of `total` divided among those that are missing or zero.
/// Each gets an integer, and the last ones get one extra point if the division is not exact. Fails
/// if a score is out of range.
fn fill_unset_scores(total: f64, scores: impl Iterator<Item = Option<f64>>) -> Result<Vec<f64>> {
    let scores = scores.map(|score| external::validate_points(score.unwrap_or(0.0)));
    let mut scores = scores.collect::<Result<Vec<_>>>()?;
    let remaining_points = (total - scores.iter().sum::<f64>()).max(0.0);
    let unset_scores: Vec<_> = scores.iter_mut().filter(|score| **score == 0.0).collect();
    let unset_count = unset_scores.len() as f64;
    for (index, score) in unset_scores.into_iter().enumerate() {
        *score = (remaining_points / unset_count).floor()
            + f64::from(index as f64 >= unset_count - remaining_points % unset_count);
    }
    Ok(scores)
}

/// Returns the path of the case file `name` in `directory`. If `name` is absent, empty or
/// `/dev/null`, returns an empty file in the disk cache, which it creates if necessary.
fn resolve_case_file(directory: &Path, name: Option<&str>) -> Result<PathBuf> {
    let Some(name) = name.filter(|name| !["", "/dev/null"].contains(name)) else {
        let (cache, key) = (DiskCache::new(), blake3::hash(b"an empty file"));
        if cache.open_entry(key).is_none() {
            cache.write_entry(key, |_| Ok(()))?;
        }
        return Ok(cache.lease_entry_path(key));
    };
    // Hydro stores files without their directories, which old configs still include in names.
    let path = path_validation::resolve_path(directory, name)?;
    match name.split_once('/') {
        Some((_, file_name)) if !path.exists() => {
            path_validation::resolve_existing_file(directory, file_name)
        }
        _ => Ok(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unset_scores_share_the_remainder_and_the_last_get_extra_points() {
        for (scores, expected) in [
            ([None; 3], [33.0, 33.0, 34.0]),
            ([Some(0.0), Some(25.0), None], [37.0, 25.0, 38.0]),
            ([Some(120.0), None, None], [120.0, 0.0, 0.0]),
        ] {
            assert_eq!(
                fill_unset_scores(100.0, scores.into_iter()).unwrap(),
                expected
            );
        }
    }

    #[test]
    fn dependency_on_an_ignored_group_becomes_its_dependencies() {
        let mut groups = vec![Group::default(); 3];
        groups[1].scoring.is_ignored = true;
        (groups[1].requires, groups[2].requires) = (vec![0], vec![1]);
        replace_ignored_dependencies(&mut groups);
        assert_eq!(groups[2].requires, [0]);
    }
}
