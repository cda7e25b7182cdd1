//! [`ResultStore`]: contest results on disk. Each submission has one JSON file, which is replaced
//! atomically, so a crash corrupts none.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::record::SubmissionRecord;
use crate::base::diagnostic::{DiagnosticResult, diagnostic};
use crate::base::files;

/// The value of the `format` key in every file of the store.
const FORMAT_VERSION: u32 = 1;
const STATE_FILE_NAME: &str = "contest.json";

/// The default directory of the store, in the contest's directory.
pub const RESULTS_DIRECTORY: &str = ".grader";

/// Points by contestant name, and then by problem name.
pub type ScoreTable = BTreeMap<String, BTreeMap<String, f64>>;

/// The contents of [`STATE_FILE_NAME`].
#[derive(Default, Serialize, Deserialize)]
struct StoreState {
    /// The number of rejudges so far. A record is valid only in the round in which it was made.
    round: u64,
    /// True if a rejudge has started and not finished.
    is_rejudging: bool,
    /// The scores in the last report.
    scores: ScoreTable,
}

/// A JSON object with the keys of `contents` and a `format` key.
#[derive(Serialize)]
struct VersionedDocument<T> {
    format: u32,
    #[serde(flatten)]
    contents: T,
}

/// The `format` key of a file, which is read before the rest.
#[derive(Deserialize)]
struct VersionHeader {
    format: u32,
}

/// An open result store, which this process has locked exclusively.
pub struct ResultStore {
    directory: PathBuf,
    state: StoreState,
    /// The kernel releases this lock when the process exits or is killed.
    _lock: File,
}

impl ResultStore {
    /// Opens or creates the store in `directory`. If another process has locked it, calls `on_wait`
    /// and blocks until it is released. Deletes leftover temporary files, and fails if the store
    /// has another format version.
    pub fn open(directory: &Path, on_wait: impl FnOnce()) -> Result<Self> {
        let acquire_lock = || -> Result<File> {
            fs::create_dir_all(directory.join("results"))?;
            let lock = File::options()
                .create(true)
                .append(true)
                .open(directory.join("lock"))?;
            if let Err(TryLockError::WouldBlock) = lock.try_lock() {
                on_wait();
            }
            lock.lock()?;
            Ok(lock)
        };
        let lock = acquire_lock()
            .with_context(|| format!("cannot store results in {}", directory.display()))
            .with_help("name another directory with --results")?;
        // Removes the temporary files of a process that was killed while writing.
        for entry in [directory.into(), directory.join("results")]
            .iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten()
        {
            if files::get_file_name(&entry.path()).starts_with(files::TEMPORARY_PREFIX) {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(Self {
            state: read_versioned_file(&directory.join(STATE_FILE_NAME))?.unwrap_or_default(),
            directory: directory.into(),
            _lock: lock,
        })
    }

    /// Returns the number of rejudges so far, which is part of each record's program hash.
    pub fn get_round(&self) -> u64 {
        self.state.round
    }

    /// Returns the scores in the last report.
    pub fn get_reported_scores(&self) -> &ScoreTable {
        &self.state.scores
    }

    /// Invalidates all records by incrementing the round (see [`Self::get_round`]), unless an
    /// unfinished rejudge already did.
    pub fn begin_rejudge(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.state.is_rejudging, true) {
            self.state.round = self.state.round.wrapping_add(1);
        }
        write_versioned_file(&self.directory.join(STATE_FILE_NAME), &self.state)
    }

    /// Saves `scores` as the last reported ones, and marks any rejudge as finished.
    pub fn save_reported_scores(&mut self, scores: ScoreTable) -> Result<()> {
        if scores == self.state.scores && !self.state.is_rejudging {
            return Ok(());
        }
        (self.state.scores, self.state.is_rejudging) = (scores, false);
        write_versioned_file(&self.directory.join(STATE_FILE_NAME), &self.state)
    }

    /// Returns the record of `contestant` for `problem`, or `None` if it is absent or corrupt.
    /// Fails if it is unreadable or has another format version.
    pub fn load_record(&self, contestant: &str, problem: &str) -> Result<Option<SubmissionRecord>> {
        read_versioned_file(&self.get_record_path(contestant, problem)?)
    }

    /// Writes `record`, replacing any earlier one for the same contestant and problem.
    pub fn save_record(&self, record: &SubmissionRecord) -> Result<()> {
        write_versioned_file(
            &self.get_record_path(&record.contestant, &record.problem)?,
            record,
        )
    }

    /// Returns the path of a record. A hash in the file name distinguishes names that are equal
    /// after truncation, or on a case-insensitive file system.
    fn get_record_path(&self, contestant: &str, problem: &str) -> Result<PathBuf> {
        let hash = files::hash_value_hex(&(contestant, problem))?;
        let sanitize_name = |name: &str| -> String {
            let characters = name.chars().take(24);
            characters
                .map(|c| if c.is_alphanumeric() { c } else { '_' })
                .collect()
        };
        let name = format!(
            "{}-{}-{}.json",
            sanitize_name(contestant),
            sanitize_name(problem),
            &hash[..16]
        );
        Ok(self.directory.join("results").join(name))
    }
}

/// Returns true if the default store of `contest_directory` has scores for the problem `name`.
pub(super) fn has_scores(contest_directory: &Path, name: &str) -> bool {
    let state = read_versioned_file::<StoreState>(
        &contest_directory
            .join(RESULTS_DIRECTORY)
            .join(STATE_FILE_NAME),
    );
    let scores = state.ok().flatten().unwrap_or_default().scores;
    scores.values().any(|row| row.contains_key(name))
}

/// Reads a file of the store. Returns `None` if it is absent or corrupt, which only causes a
/// rejudge. Fails if it has another format version.
fn read_versioned_file<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        result => result.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let Ok(VersionHeader { format }) = serde_json::from_slice(&bytes) else {
        return Ok(None);
    };
    ensure!(
        format == FORMAT_VERSION,
        diagnostic!(
            "{} is in format {format}, and this grader knows only {FORMAT_VERSION}",
            path.display()
        )
        .with_help("use a newer grader")
    );
    Ok(serde_json::from_slice(&bytes).ok())
}

/// Atomically writes `contents` to `path` as JSON, with the format version.
fn write_versioned_file(path: &Path, contents: &impl Serialize) -> Result<()> {
    let text = serde_json::to_vec(&VersionedDocument {
        format: FORMAT_VERSION,
        contents,
    })?;
    files::write_atomically(path, &text)
        .with_help("the results so far are kept; fix the error, and run the same command again")
}
