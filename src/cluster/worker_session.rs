//! A worker's state for one contest: downloading the inputs of a job, and grading it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use blake3::Hash;
use serde::de::DeserializeOwned;

use super::connection::Connection;
use super::contest_streams::{ContestAnnouncement, ContestStreams};
use super::messages::{ContestManifest, GradeJob, PROTOCOL_VERSION};
use super::object_store::{self, MAX_FILE_SIZE, MAX_VALUE_SIZE};
use super::problem_manifest::ProblemManifest;
use crate::base::parallel::lock_mutex;
use crate::base::units::Size;
use crate::base::{files, text};
use crate::contest;
use crate::judge::{CachedResults, Judge, PreparedProblem, SubmissionResult};
use crate::program::Source;

/// A worker's connection to one contest.
pub struct WorkerSession<'a> {
    /// The contest's title, escaped for display.
    pub title: String,
    /// The contest's queues and object store.
    pub streams: ContestStreams<'a>,
    /// The judge that grades this contest's jobs.
    pub judge: Judge,
    /// The downloaded problems, by manifest hash.
    problems: Mutex<HashMap<Hash, Arc<DownloadedProblem>>>,
}

/// A problem whose files are in the worker's cache.
pub struct DownloadedProblem {
    /// The problem, with paths into `directory`.
    pub problem: PreparedProblem,
    directory: PathBuf,
    /// Prevents the cache from pruning `directory`.
    _cache_lock: File,
}

impl<'a> WorkerSession<'a> {
    /// Opens the contest in `announcement`. Fails if this worker's version or toolchains differ
    /// from the coordinator's.
    pub fn open(
        connection: &'a Connection,
        announcement: &ContestAnnouncement,
        judge: Judge,
    ) -> Result<Self> {
        let version = &announcement.version;
        ensure!(
            version == PROTOCOL_VERSION,
            "its version is {PROTOCOL_VERSION}, and the coordinator's is {version}"
        );
        let streams = ContestStreams::open(connection, &announcement.contest_id)?;
        let manifest: ContestManifest =
            streams.object_store.get_value(announcement.manifest_hash)?;
        manifest
            .toolchain_requirements
            .iter()
            .try_for_each(|requirement| judge.compiler.check_toolchain_requirement(requirement))?;
        Ok(Self {
            title: text::escape_nonprintable(manifest.title),
            streams,
            judge,
            problems: Mutex::default(),
        })
    }

    /// Returns the problem and the source of `job`, downloading whatever is not cached.
    pub fn fetch_job_inputs(&self, job: &GradeJob) -> Result<(Arc<DownloadedProblem>, Source)> {
        let source = self
            .judge
            .compiler
            .deserialize_source(self.fetch_value(job.source_hash)?)?;
        // The lock is held during the download, so that other jobs wait instead of repeating it.
        let mut problems = lock_mutex(&self.problems);
        // The cache may have been deleted.
        if let Some(downloaded) = problems
            .get(&job.problem_hash)
            .filter(|downloaded| downloaded.directory.exists())
        {
            return Ok((downloaded.clone(), source));
        }
        let downloaded = Arc::new(self.download_problem(job.problem_hash)?);
        problems.insert(job.problem_hash, downloaded.clone());
        Ok((downloaded, source))
    }

    /// Grades `source` on `problem` through the worker's scheduler, reusing `cached_results`. Fails
    /// if a cached result's position is out of range.
    pub fn grade_source(
        &self,
        problem: &PreparedProblem,
        source: Source,
        cached_results: CachedResults,
    ) -> Result<SubmissionResult> {
        let test_count = problem.get_test_indices().len();
        ensure!(
            cached_results.keys().all(|&position| position < test_count),
            "invalid job: a cached result has a test index that is not below test_count \
             {test_count}"
        );
        let mut client = self.judge.create_client();
        client.submit_request(contest::create_contest_request(
            problem,
            source,
            cached_results,
        ))?;
        client.receive_only_result()
    }

    /// Downloads and validates the manifest `hash`, and assembles its files in a cache directory.
    fn download_problem(&self, hash: Hash) -> Result<DownloadedProblem> {
        let mut manifest: ProblemManifest = self.fetch_value(hash)?;
        manifest.validate().context("invalid problem manifest")?;
        let is_intact = |directory: &Path| {
            let mut files = manifest.file_hashes.iter();
            files.all(|(name, &hash)| has_hash(&directory.join(name), hash))
        };
        let populate_directory = |directory: &Path| {
            for (name, &hash) in &manifest.file_hashes {
                let (cached_path, destination) = (
                    self.fetch_object(hash, MAX_FILE_SIZE)?,
                    directory.join(name),
                );
                fs::create_dir_all(destination.parent().unwrap_or(directory))?;
                // Fall back to a copy, since file systems limit the number of hard links to a file.
                fs::hard_link(&cached_path, &destination)
                    .or_else(|_| fs::copy(&cached_path, &destination).map(drop))?;
            }
            Ok(())
        };
        let (directory, _cache_lock) = self.judge.cache.lock_directory_entry(
            derive_cache_key("problem", hash),
            is_intact,
            populate_directory,
        )?;
        let problem = manifest.into_problem(&directory, &self.judge.compiler)?;
        let test_indices = (0..problem.tests.len()).collect();
        Ok(DownloadedProblem {
            problem: PreparedProblem::new(problem, test_indices)?,
            directory,
            _cache_lock,
        })
    }

    /// Deserializes the object `hash`, downloading it if it is not cached.
    fn fetch_value<T: DeserializeOwned>(&self, hash: Hash) -> Result<T> {
        object_store::decode_message(&fs::read(self.fetch_object(hash, MAX_VALUE_SIZE)?)?)
    }

    /// Returns the cache path of the object `hash`, downloading it if it is missing or corrupt.
    fn fetch_object(&self, hash: Hash, max_size: Size) -> Result<PathBuf> {
        let (cache, key) = (&self.judge.cache, derive_cache_key("object", hash));
        if cache.open_entry(key).is_none() || !has_hash(&cache.lease_entry_path(key), hash) {
            cache.write_entry(key, |file| {
                Ok(self
                    .streams
                    .object_store
                    .download_object(hash, max_size, file))
            })??;
        }
        Ok(cache.lease_entry_path(key))
    }
}

/// Derives the cache key of an object. `hash` comes from an untrusted job, so using it directly
/// would let a job address any other cache entry.
fn derive_cache_key(kind: &str, hash: Hash) -> Hash {
    Hash::from(blake3::derive_key(kind, hash.as_bytes()))
}

/// Returns true if the file at `path` is readable and its contents have `hash`.
fn has_hash(path: &Path, hash: Hash) -> bool {
    files::hash_file(path).is_ok_and(|actual_hash| actual_hash == hash.to_hex().as_str())
}
