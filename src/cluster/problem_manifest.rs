//! The form in which a problem is sent to workers, with all paths relative to a directory that the
//! worker creates.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use blake3::Hash;
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::package::contest::ContestProblem;
use crate::problem::{Problem, SourceSpec};
use crate::program::serialized_source::SerializedSource;
use crate::program::{Compiler, list_files};

/// A problem's settings, the sources of its checker and interactor, and the hashes of its files.
#[derive(Serialize, Deserialize)]
pub struct ProblemManifest {
    /// The problem, with only the tests that the contest uses.
    problem: Problem,
    /// The sources of the checker and the interactor, in the order of `iter_judge_programs`.
    judge_programs: Vec<SerializedSource>,
    /// The hash of each file, by its relative path.
    pub file_hashes: BTreeMap<PathBuf, Hash>,
}

/// The hash of each file of a manifest, with its path on the coordinator.
pub type LocalFiles = Vec<(Hash, PathBuf)>;

impl ProblemManifest {
    /// Returns the manifest of `contest_problem`, and the files to upload with it. Builds the
    /// checker and the interactor, and fails if one does not compile.
    pub fn from_contest_problem(
        contest_problem: &ContestProblem,
        compiler: &Compiler,
    ) -> Result<(Self, LocalFiles)> {
        let mut problem = contest_problem.problem.clone();
        problem.tests = contest_problem
            .test_indices
            .iter()
            .map(|&test_index| problem.tests[test_index].clone())
            .collect();
        for test in &mut problem.tests {
            // Only files are transferred, so an empty directory would not exist on the worker.
            let options = Arc::make_mut(&mut test.options);
            for paths in [&mut options.solution_files, &mut options.checker_files] {
                paths.retain(|path| !list_files(path).is_ok_and(|files| files.is_empty()));
            }
        }
        let (mut file_hashes, mut local_files) = (BTreeMap::new(), LocalFiles::new());
        let mut mapped_paths = BTreeMap::new();
        map_paths(&mut problem, |path| {
            if let Some(mapped_path) = mapped_paths.get(path) {
                return Ok(PathBuf::clone(mapped_path));
            }
            // Each path gets a numbered directory, so that files keep their names without
            // colliding.
            let directory = PathBuf::from(mapped_paths.len().to_string());
            let entries = path.exists().then(|| list_files(path)).transpose()?;
            let mut mapped_path = directory.clone();
            for (name, local_path) in entries.unwrap_or_default() {
                let (hash, name) = (
                    files::hash_file(&local_path)?.parse()?,
                    directory.join(&*name.to_string_lossy()),
                );
                if local_path == path {
                    mapped_path.clone_from(&name);
                }
                file_hashes.insert(name, hash);
                local_files.push((hash, local_path));
            }
            mapped_paths.insert(path.to_owned(), mapped_path.clone());
            Ok(mapped_path)
        })?;
        let judge_programs = problem.rules.iter_judge_programs().map(|judge_program| {
            // Build it now, so that a compile error stops the contest as it does without a cluster.
            compiler.serialize_source(
                &compiler
                    .build_problem_program(&judge_program.source_spec)?
                    .source,
            )
        });
        let judge_programs = judge_programs.collect::<Result<_>>()?;
        Ok((
            Self {
                problem,
                judge_programs,
                file_hashes,
            },
            local_files,
        ))
    }

    /// Fails if a path could lead outside the problem directory, or if an index or a count is out
    /// of range. No value is changed; `self` is mutable only for [`map_paths`].
    pub fn validate(&mut self) -> Result<()> {
        let validate_path = |path: &Path| {
            let is_contained = path
                .components()
                .all(|component| matches!(component, Component::Normal(_)));
            ensure!(
                is_contained,
                "path {} is outside the problem directory",
                path.display()
            );
            Ok(path.to_owned())
        };
        self.file_hashes
            .keys()
            .try_for_each(|path| validate_path(path).map(drop))?;
        map_paths(&mut self.problem, validate_path)?;
        let Problem {
            groups,
            tests,
            rules,
            ..
        } = &self.problem;
        let group_count = groups.len();
        for (index, group) in groups.iter().enumerate() {
            if let Some(parent_index) = group.parent {
                ensure!(
                    parent_index < index,
                    "group {index} does not follow its parent, group {parent_index}"
                );
            }
            for &required_index in &group.requires {
                ensure!(
                    required_index < group_count,
                    "group {index} requires group {required_index}, but group_count is \
                     {group_count}"
                );
            }
        }
        for test in tests {
            let (name, index) = (&test.name, test.group);
            ensure!(
                index < group_count,
                "test {name} has group index {index}, but group_count is {group_count}"
            );
        }
        let (program_count, source_count) = (
            rules.iter_judge_programs().count(),
            self.judge_programs.len(),
        );
        ensure!(
            program_count == source_count,
            "the judge program count is {program_count}, but the source count is {source_count}"
        );
        ensure!(
            rules.extra_passes < usize::MAX,
            "extra_passes must be less than {}",
            usize::MAX
        );
        Ok(())
    }

    /// Returns the problem with its paths resolved against `directory`, and registers its judge
    /// programs with `compiler`. The manifest must have passed [`Self::validate`].
    pub fn into_problem(mut self, directory: &Path, compiler: &Compiler) -> Result<Problem> {
        map_paths(&mut self.problem, |path| Ok(directory.join(path)))?;
        let judge_programs = self
            .problem
            .rules
            .iter_judge_programs_mut()
            .zip(self.judge_programs);
        for (index, (judge_program, serialized_source)) in judge_programs.enumerate() {
            judge_program.source_spec =
                SourceSpec::from_path(directory.join(format!("judge-program-{index}")));
            compiler.register_problem_program(
                &judge_program.source_spec,
                &compiler.deserialize_source(serialized_source)?,
            )?;
        }
        Ok(self.problem)
    }
}

/// Replaces every file path that judging reads from `problem` with the result of `map_path`.
fn map_paths(
    problem: &mut Problem,
    mut map_path: impl FnMut(&Path) -> Result<PathBuf>,
) -> Result<()> {
    for test in &mut problem.tests {
        let options = Arc::make_mut(&mut test.options);
        let path_lists = [&mut options.solution_files, &mut options.checker_files];
        for path in path_lists
            .into_iter()
            .flatten()
            .chain([&mut test.input, &mut test.answer])
        {
            *path = map_path(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::{Group, Test};

    #[test]
    fn validation_rejects_paths_outside_the_directory_and_invalid_indices() {
        let is_valid = |modify: fn(&mut ProblemManifest)| {
            let problem = Problem {
                groups: vec![Group::default()],
                tests: vec![Test::default()],
                ..Problem::default()
            };
            let (judge_programs, file_hashes) = Default::default();
            let mut manifest = ProblemManifest {
                problem,
                judge_programs,
                file_hashes,
            };
            modify(&mut manifest);
            manifest.validate().is_ok()
        };
        assert!(is_valid(
            |manifest| manifest.problem.tests[0].input = "0/1.in".into()
        ));
        assert!(!is_valid(
            |manifest| manifest.problem.tests[0].input = "/a".into()
        ));
        assert!(!is_valid(
            |manifest| manifest.problem.tests[0].answer = "0/../../a".into()
        ));
        assert!(!is_valid(|manifest| Arc::make_mut(
            &mut manifest.problem.tests[0].options
        )
        .solution_files
        .push("/".into())));
        assert!(!is_valid(|manifest| manifest
            .file_hashes
            .extend([("../a".into(), blake3::hash(b""))])));
        assert!(!is_valid(|manifest| manifest.problem.tests[0].group = 1));
        assert!(!is_valid(
            |manifest| manifest.problem.groups[0].parent = Some(0)
        ));
        assert!(!is_valid(|manifest| manifest.problem.groups[0]
            .requires
            .push(1)));
    }
}
