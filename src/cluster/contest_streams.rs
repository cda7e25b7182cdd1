//! The JetStream streams and NATS subjects of one contest, and how workers discover them.

use std::sync::mpsc::Receiver;

use anyhow::Result;
use blake3::Hash;
use futures_util::TryStreamExt;

use super::connection::Connection;
use super::messages::{ContestManifest, Heartbeat, PROTOCOL_VERSION};
use super::object_store::ContentStore;
use super::queue::WorkQueue;

/// The maximum number of deliveries of a job. A job that fails on all of them is a judge error.
pub const MAX_DELIVERIES: i64 = 4;

const JOB_STREAM_PREFIX: &str = "grader-jobs-";
const RESULT_STREAM_PREFIX: &str = "grader-results-";
const BUCKET_PREFIX: &str = "grader-";

/// A message on this subject makes workers refresh their list of contests immediately.
const CONTEST_CHANGE_SUBJECT: &str = "grader.call";

/// The queues and the object store of one contest.
pub struct ContestStreams<'a> {
    /// Jobs, from the coordinator to the workers.
    pub jobs: WorkQueue<'a>,
    /// Results, from the workers to the coordinator.
    pub results: WorkQueue<'a>,
    /// Tests, sources, manifests and oversized messages.
    pub object_store: ContentStore<'a>,
}

/// A running contest, as the name and description of its job stream advertise it to workers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ContestAnnouncement {
    /// The suffix of the contest's stream names.
    pub contest_id: String,
    /// The coordinator's [`PROTOCOL_VERSION`].
    pub version: String,
    /// The hash of the [`ContestManifest`] in the contest's object store.
    pub manifest_hash: Hash,
}

impl<'a> ContestStreams<'a> {
    /// Creates the streams of `contest_id`, uploads `manifest` and notifies the workers. Streams
    /// that already exist keep their contents.
    pub fn create(
        connection: &'a Connection,
        contest_id: &str,
        manifest: &ContestManifest,
    ) -> Result<Self> {
        let object_store =
            ContentStore::create(connection, &format!("{BUCKET_PREFIX}{contest_id}"))?;
        let description = format!("{PROTOCOL_VERSION} {}", object_store.put_value(manifest)?);
        let results = WorkQueue::create(
            connection,
            &format!("{RESULT_STREAM_PREFIX}{contest_id}"),
            PROTOCOL_VERSION,
            None,
        )?;
        let jobs = WorkQueue::create(
            connection,
            &format!("{JOB_STREAM_PREFIX}{contest_id}"),
            &description,
            Some(MAX_DELIVERIES),
        )?;
        connection.publish_message(CONTEST_CHANGE_SUBJECT, Vec::new())?;
        Ok(Self {
            jobs,
            results,
            object_store,
        })
    }

    /// Opens the existing streams of `contest_id`.
    pub fn open(connection: &'a Connection, contest_id: &str) -> Result<Self> {
        Ok(Self {
            jobs: WorkQueue::open(connection, &format!("{JOB_STREAM_PREFIX}{contest_id}"))?,
            results: WorkQueue::open(connection, &format!("{RESULT_STREAM_PREFIX}{contest_id}"))?,
            object_store: ContentStore::open(connection, &format!("{BUCKET_PREFIX}{contest_id}"))?,
        })
    }
}

/// Deletes those streams of `contest_id` that exist, including its object store.
pub fn delete_streams(connection: &Connection, contest_id: &str) -> Result<()> {
    let existing_names = connection.list_stream_names()?;
    // JetStream implements an object store as a stream named `OBJ_<bucket>`.
    let stream_names = [
        JOB_STREAM_PREFIX,
        RESULT_STREAM_PREFIX,
        &format!("OBJ_{BUCKET_PREFIX}"),
    ]
    .map(|prefix| format!("{prefix}{contest_id}"));
    for name in stream_names
        .iter()
        .filter(|name| existing_names.contains(name))
    {
        connection.run_request(connection.jetstream.delete_stream(name))?;
        // A fetch from a deleted queue blocks for seconds, so make the workers drop it now.
        connection.publish_message(CONTEST_CHANGE_SUBJECT, Vec::new())?;
    }
    Ok(())
}

/// Returns the announcement of every contest that has a job stream on the server.
pub fn list_announcements(connection: &Connection) -> Result<Vec<ContestAnnouncement>> {
    let streams: Vec<_> =
        connection.run_request(async { connection.jetstream.streams().try_collect().await })?;
    let announcements = streams.iter().filter_map(|stream| {
        let (version, manifest_hash) = stream.config.description.as_ref()?.split_once(' ')?;
        Some(ContestAnnouncement {
            contest_id: stream.config.name.strip_prefix(JOB_STREAM_PREFIX)?.into(),
            version: version.into(),
            manifest_hash: manifest_hash.parse().ok()?,
        })
    });
    Ok(announcements.collect())
}

/// Returns a channel that receives a message when a contest's streams are created or deleted.
pub fn subscribe_to_contest_changes(connection: &Connection) -> Result<Receiver<Vec<u8>>> {
    connection.subscribe_to(CONTEST_CHANGE_SUBJECT)
}

fn format_heartbeat_subject(contest_id: &str) -> String {
    format!("grader.present.{contest_id}")
}

/// Sends `heartbeat` to the coordinator of `contest_id`.
pub fn publish_heartbeat(
    connection: &Connection,
    contest_id: &str,
    heartbeat: &Heartbeat,
) -> Result<()> {
    connection.publish_message(
        &format_heartbeat_subject(contest_id),
        postcard::to_vec(heartbeat)?,
    )
}

/// Returns a channel of the serialized [`Heartbeat`]s that workers send for `contest_id`.
pub fn subscribe_to_heartbeats(
    connection: &Connection,
    contest_id: &str,
) -> Result<Receiver<Vec<u8>>> {
    connection.subscribe_to(&format_heartbeat_subject(contest_id))
}
