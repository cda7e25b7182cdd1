//! Content-addressed storage of a contest's tests and sources in the JetStream object store.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use async_nats::jetstream::object_store::{Config, ObjectStore};
use blake3::Hash;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::connection::{Connection, await_with_timeout, build_transient_error};
use crate::base::files;
use crate::base::parallel::lock_mutex;
use crate::base::units::Size;

/// The maximum size of a file, which is transferred as a stream.
pub const MAX_FILE_SIZE: Size = Size::from_mib(4096);

/// The maximum size of a value that is read into memory: a source, a manifest or a result.
pub const MAX_VALUE_SIZE: Size = Size::from_mib(256);

/// A queue message: the value itself, or its hash in the object store if it is too large.
#[derive(Serialize, Deserialize)]
enum MessageEnvelope<T> {
    Inline(T),
    Stored(Hash),
}

/// An object store bucket in which each object's name is its BLAKE3 hash.
pub struct ContentStore<'a> {
    connection: &'a Connection,
    store: ObjectStore,
    /// Whether each object is known to be on the server. Each has a lock, because a second upload
    /// would abort downloads of the first.
    upload_states: Mutex<HashMap<Hash, Arc<Mutex<bool>>>>,
}

impl<'a> ContentStore<'a> {
    /// Creates the bucket `name`. If it already exists, it keeps its objects.
    pub fn create(connection: &'a Connection, name: &str) -> Result<Self> {
        let config = Config {
            bucket: name.into(),
            ..Config::default()
        };
        connection.run_request(connection.jetstream.create_object_store(config))?;
        Self::open(connection, name)
    }

    /// Opens the existing bucket `name`.
    pub fn open(connection: &'a Connection, name: &str) -> Result<Self> {
        let store = connection.run_request(connection.jetstream.get_object_store(name))?;
        Ok(Self {
            connection,
            store,
            upload_states: Mutex::default(),
        })
    }

    /// Serializes and uploads `value`, and returns its hash. Fails above [`MAX_VALUE_SIZE`].
    pub fn put_value(&self, value: &impl Serialize) -> Result<Hash> {
        let bytes = postcard::to_vec(value)?;
        ensure!(
            bytes.len() as u64 <= MAX_VALUE_SIZE.0,
            "the serialized value is larger than the cluster's limit of {MAX_VALUE_SIZE}"
        );
        let hash = blake3::hash(&bytes);
        self.upload_once(hash, &bytes[..])?;
        Ok(hash)
    }

    /// Uploads the file at `path`, whose contents have `hash`. Fails above [`MAX_FILE_SIZE`].
    pub fn put_file(&self, hash: Hash, path: &Path) -> Result<()> {
        let (file, display_path) = (files::open_file(path)?, path.display());
        ensure!(
            file.metadata()?.len() <= MAX_FILE_SIZE.0,
            "{display_path} is larger than the cluster's limit of {MAX_FILE_SIZE}"
        );
        self.upload_once(hash, tokio::fs::File::from_std(file))
    }

    /// Uploads `contents` under `hash`, unless the server already has that object. Blocks while
    /// another thread is uploading it.
    fn upload_once(&self, hash: Hash, mut contents: impl AsyncRead + Unpin) -> Result<()> {
        let upload_state = lock_mutex(&self.upload_states)
            .entry(hash)
            .or_default()
            .clone();
        let (mut is_uploaded, name) = (lock_mutex(&upload_state), hash.to_hex());
        if !*is_uploaded && self.connection.run_request(self.store.info(name)).is_err() {
            // The client applies a timeout to each chunk, so the whole upload needs none.
            let upload = self.store.put(name.as_str(), &mut contents);
            self.connection
                .runtime
                .block_on(upload)
                .map_err(build_transient_error)?;
        }
        *is_uploaded = true;
        Ok(())
    }

    /// Copies the object `hash` to `writer`. Fails if it exceeds `max_size` or does not match
    /// `hash`; the caller must then discard what was written.
    pub fn download_object(
        &self,
        hash: Hash,
        max_size: Size,
        mut writer: impl Write,
    ) -> Result<()> {
        let mut hasher = blake3::Hasher::new();
        self.connection.runtime.block_on(async {
            let mut object = await_with_timeout(self.store.get(hash.to_hex())).await?;
            let mut chunk = vec![0; object.info.size.clamp(1, 256 << 10)];
            while let read_length @ 1.. = await_with_timeout(object.read(&mut chunk)).await? {
                hasher.update(&chunk[..read_length]);
                ensure!(
                    hasher.count() <= max_size.0,
                    "object {hash} is larger than the limit of {max_size}"
                );
                writer.write_all(&chunk[..read_length])?;
            }
            Ok(())
        })?;
        ensure!(
            hasher.finalize() == hash,
            "object {hash} on the server does not match its hash"
        );
        Ok(())
    }

    /// Downloads and deserializes the object `hash`.
    pub fn get_value<T: DeserializeOwned>(&self, hash: Hash) -> Result<T> {
        let mut bytes = Vec::new();
        self.download_object(hash, MAX_VALUE_SIZE, &mut bytes)?;
        decode_message(&bytes)
    }

    /// Serializes `value` as a queue message. If that exceeds half of the server's maximum payload,
    /// it uploads `value` and the message contains only its hash.
    pub fn encode_envelope<T: Serialize>(&self, value: &T) -> Result<Vec<u8>> {
        let inline_message = postcard::to_vec(&MessageEnvelope::Inline(value))?;
        if inline_message.len() <= self.connection.client.max_payload() / 2 {
            return Ok(inline_message);
        }
        Ok(postcard::to_vec(&MessageEnvelope::<T>::Stored(
            self.put_value(value)?,
        ))?)
    }

    /// Returns the value in a `message` from [`Self::encode_envelope`], downloading it if
    /// necessary.
    pub fn decode_envelope<T: DeserializeOwned>(&self, message: &[u8]) -> Result<T> {
        match decode_message(message)? {
            MessageEnvelope::Inline(value) => Ok(value),
            MessageEnvelope::Stored(hash) => self.get_value(hash),
        }
    }
}

/// Deserializes `bytes` from postcard.
pub fn decode_message<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).context("cannot deserialize a cluster message")
}
