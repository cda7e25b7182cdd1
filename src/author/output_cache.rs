//! Running a problem's programs only on what they have not already been run on.
//!
//! The cache maps all that a run depends on to the hash of its result. The result itself is looked
//! for where it belongs, so that large tests are not stored twice.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use blake3::Hash;
use serde::Serialize;

use super::lock_file;
use super::program_runner::{MAX_TEST_FILE_BYTES, ProgramRunner};
use crate::base::files;
use crate::problem::{InputOrigin, ProgramSpec, Test};

/// A file that is made, and that can be told by its hash without making it again.
pub enum TestArtifact<'a> {
    Input,
    /// With the hash of the input.
    Answer(&'a str),
}

fn compute_key(parts: &impl Serialize) -> Result<Hash> {
    Ok(blake3::hash(&postcard::to_vec(parts)?))
}

/// Where the cache keeps a test's file that has this hash.
pub fn compute_content_key(hash: &str) -> Hash {
    blake3::hash(hash.as_bytes())
}

impl ProgramRunner<'_> {
    /// `None` where making it is as quick as remembering it.
    fn compute_artifact_key(&self, artifact: &TestArtifact, test: &Test) -> Result<Option<Hash>> {
        let (builder, problem) = (self.instances.builder, self.problem);
        let key = match (artifact, &test.origin) {
            (TestArtifact::Input, InputOrigin::Recipe(recipe)) => {
                let ProgramSpec::Program(source_spec) = self.get_generator(recipe)? else {
                    return Ok(None);
                };
                let generator =
                    builder.get_fingerprint(&*builder.build_problem_program(source_spec)?)?;
                compute_key(&(
                    "input",
                    generator.as_bytes(),
                    &recipe.arguments,
                    &recipe.output_files,
                ))
            }
            (TestArtifact::Answer(input_hash), _)
                if test.options.solution_files.is_empty()
                    && test.options.checker_files.is_empty() =>
            {
                let ProgramSpec::Program(source_spec) = self.get_solver()? else {
                    return Ok(None);
                };
                let mut fingerprints =
                    vec![builder.get_fingerprint(&*builder.build_solver(source_spec, problem)?)?];
                if let Some(interactor) = &problem.programs.interactor {
                    let interactor =
                        builder.build_problem_program(&interactor.program.source_spec)?;
                    fingerprints.push(builder.get_fingerprint(&interactor)?);
                }
                let run_settings = (
                    format!("{:?}", problem.io),
                    &test.options.solution_arguments,
                    &test.options.checker_arguments,
                );
                compute_key(&("answer", fingerprints, input_hash, run_settings))
            }
            _ => return Ok(None),
        };
        key.map(Some)
    }

    /// The hash that `product` had when it was last made in just the same way.
    pub fn get_cached_hash(&self, artifact: &TestArtifact, test: &Test) -> Result<Option<String>> {
        let key = self.compute_artifact_key(artifact, test)?;
        let hash = key.and_then(|key| self.instances.builder.cache.read_entry(key));
        Ok(hash.and_then(|hash| String::from_utf8(hash).ok()))
    }

    pub fn store_hash(&self, artifact: &TestArtifact, test: &Test, hash: &str) -> Result<()> {
        match self.compute_artifact_key(artifact, test)? {
            Some(key) => self
                .instances
                .builder
                .cache
                .write_entry(key, |mut file| Ok(file.write_all(hash.as_bytes())?)),
            None => Ok(()),
        }
    }

    /// The file at `path` if that is what `make` would give; and otherwise what it does give.
    pub fn load_or_generate(
        &mut self,
        artifact: &TestArtifact,
        test: &Test,
        path: &Path,
        generate: impl FnOnce(&mut Self) -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let existing_contents = self.get_cached_hash(artifact, test)?.and_then(|hash| {
            let existing_contents = files::read_normalized(path, MAX_TEST_FILE_BYTES).ok();
            let existing_contents = existing_contents.or_else(|| {
                self.instances
                    .builder
                    .cache
                    .read_entry(compute_content_key(&hash))
            })?;
            (lock_file::hash_contents(&existing_contents) == hash).then_some(existing_contents)
        });
        if let Some(existing_contents) = existing_contents {
            return Ok(existing_contents);
        }
        let contents = generate(self)?;
        self.store_hash(artifact, test, &lock_file::hash_contents(&contents))?;
        Ok(contents)
    }

    /// Fails unless an input, which has this hash, is valid or is known to be.
    pub fn require_valid_input(&mut self, input: &[u8], hash: &str, test: &Test) -> Result<()> {
        let (builder, mut validators) = (self.instances.builder, Vec::new());
        for validator in &self.problem.programs.validators {
            if let ProgramSpec::Program(source_spec) = &validator.program {
                let fingerprint =
                    builder.get_fingerprint(&*builder.build_problem_program(source_spec)?)?;
                let arguments = test.options.get_validator_arguments(&source_spec.path);
                validators.push((fingerprint, arguments));
            }
        }
        let is_cacheable = !validators.is_empty()
            && validators.len() == self.problem.programs.validators.len()
            && test.options.solution_files.is_empty();
        let bounds = &self.problem.groups[test.group].bounds;
        let key = compute_key(&("valid", validators, hash, bounds))?;
        if is_cacheable && builder.cache.open_entry(key).is_some() {
            return Ok(());
        }
        if let Err(cause) = self.validate_input(input, test)? {
            bail!(
                "the input is invalid: {cause}\nhelp: mend the test, its group's bounds, or the validator"
            );
        }
        match is_cacheable {
            true => builder.cache.write_entry(key, |_| Ok(())),
            false => Ok(()),
        }
    }
}
