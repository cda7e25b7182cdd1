//! A JetStream work queue: a stream that retains each message until it is acknowledged.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::stream::{self, DiscardPolicy, RetentionPolicy};
use async_nats::jetstream::{AckKind, Message};
use futures_util::TryStreamExt;
use tokio::task::JoinHandle;
use tracing::debug;

use super::connection::Connection;

/// The name of the queue's single durable consumer, which all clients share.
const CONSUMER_NAME: &str = "all";

/// JetStream redelivers a message that gets no ack or progress ack within this timeout.
const ACK_TIMEOUT: Duration = Duration::from_secs(10);
/// The interval between progress acks, which tell the server that a message is still being
/// processed.
const PROGRESS_ACK_INTERVAL: Duration = Duration::from_secs(2);

/// The limit on unacknowledged messages and on waiting pull requests. The server's defaults, 1,000
/// and 512, would limit the size of the cluster.
const MAX_OUTSTANDING_COUNT: i64 = 100_000;

/// A handle to a work queue on the server.
pub struct WorkQueue<'a> {
    connection: &'a Connection,
    name: String,
    consumer: PullConsumer,
}

/// A received message. Until it is dropped, a background task sends progress acks, which prevent
/// redelivery.
pub struct Delivery<'a> {
    connection: &'a Connection,
    message: Arc<Message>,
    progress_task: JoinHandle<()>,
}

impl<'a> WorkQueue<'a> {
    /// Creates the queue `name`; if it already exists, it keeps its messages. Each message is
    /// delivered at most `max_deliveries` times, or without limit if that is `None`.
    pub fn create(
        connection: &'a Connection,
        name: &str,
        description: &str,
        max_deliveries: Option<i64>,
    ) -> Result<Self> {
        let stream_config = stream::Config {
            name: name.into(),
            description: Some(description.into()),
            subjects: vec![format!("grader.{name}.*")],
            retention: RetentionPolicy::WorkQueue,
            // When the server is full, the default policy would silently discard the oldest
            // message.
            discard: DiscardPolicy::New,
            ..Default::default()
        };
        connection.run_request(connection.jetstream.create_or_update_stream(stream_config))?;
        let consumer_config = pull::Config {
            durable_name: Some(CONSUMER_NAME.into()),
            ack_wait: ACK_TIMEOUT,
            max_deliver: max_deliveries.unwrap_or(-1),
            max_ack_pending: MAX_OUTSTANDING_COUNT,
            max_waiting: MAX_OUTSTANDING_COUNT,
            ..Default::default()
        };
        let consumer = connection.run_request(
            connection
                .jetstream
                .create_consumer_on_stream(consumer_config, name),
        )?;
        Ok(Self {
            connection,
            name: name.into(),
            consumer,
        })
    }

    /// Opens the existing queue `name`.
    pub fn open(connection: &'a Connection, name: &str) -> Result<Self> {
        let consumer = connection.run_request(
            connection
                .jetstream
                .get_consumer_from_stream(CONSUMER_NAME, name),
        )?;
        Ok(Self {
            connection,
            name: name.into(),
            consumer,
        })
    }

    /// Returns the NATS subject of this queue's messages that are published under `key`.
    fn format_subject(&self, key: &str) -> String {
        format!("grader.{}.{key}", self.name)
    }

    /// Publishes `message` under `key`, and returns once the server has stored it.
    pub fn publish_message(&self, key: &str, message: Vec<u8>) -> Result<()> {
        let (connection, subject) = (self.connection, self.format_subject(key));
        let publish_request = connection
            .jetstream
            .publish(subject.clone(), message.into());
        connection.run_request(async { publish_request.await?.await })?;
        debug!(%subject, "message published");
        Ok(())
    }

    /// Returns up to `max_count` messages that are available now, without waiting.
    pub fn fetch_available(&self, max_count: usize) -> Result<Vec<Delivery<'a>>> {
        self.collect_deliveries(
            self.consumer
                .fetch()
                .max_messages(max_count)
                .expires(Duration::ZERO)
                .messages(),
        )
    }

    /// Returns the next message, or an empty list if none arrives within `timeout`.
    pub fn wait_for_message(&self, timeout: Duration) -> Result<Vec<Delivery<'a>>> {
        self.collect_deliveries(
            self.consumer
                .batch()
                .max_messages(1)
                .expires(timeout)
                .messages(),
        )
    }

    /// Blocks until the pull `request` completes, and returns its messages.
    fn collect_deliveries(
        &self,
        request: impl Future<Output = Result<pull::Batch, pull::BatchError>>,
    ) -> Result<Vec<Delivery<'a>>> {
        let messages: Vec<_> = self
            .connection
            .run_request(async { request.await?.try_collect().await })?;
        Ok(messages
            .into_iter()
            .map(|message| Delivery::new(self.connection, message))
            .collect())
    }

    /// Returns true if no message is waiting for delivery or for an ack.
    pub fn is_idle(&self) -> Result<bool> {
        let info = self.connection.run_request(self.consumer.get_info())?;
        Ok(info.num_pending == 0 && info.num_ack_pending == 0)
    }

    /// Deletes the messages published under `key`, which may be `*`. Returns true if there were
    /// any.
    pub fn purge_messages(&self, key: &str) -> Result<bool> {
        let stream = self
            .connection
            .run_request(self.connection.jetstream.get_stream_no_info(&self.name))?;
        Ok(self
            .connection
            .run_request(stream.purge().filter(self.format_subject(key)))?
            .purged
            > 0)
    }
}

impl<'a> Delivery<'a> {
    /// Wraps `message`, and starts the task that sends its progress acks.
    fn new(connection: &'a Connection, message: Message) -> Self {
        let message = Arc::new(message);
        let task_message = message.clone();
        let progress_task = connection.runtime.spawn(async move {
            loop {
                tokio::time::sleep(PROGRESS_ACK_INTERVAL).await;
                let _ = task_message.ack_with(AckKind::Progress).await;
            }
        });
        let delivery = Self {
            connection,
            message,
            progress_task,
        };
        let subject = &delivery.message.subject;
        match delivery.get_delivery_count() {
            1 => debug!(%subject, "message taken"),
            delivery_count => debug!(%subject, delivery_count, "message redelivered"),
        }
        delivery
    }

    /// Returns the message body.
    pub fn payload(&self) -> &[u8] {
        &self.message.payload
    }

    /// Returns how many times the message has been delivered, including this time.
    pub fn get_delivery_count(&self) -> i64 {
        self.message.info().map_or(1, |info| info.delivered)
    }

    /// Acknowledges the message, which removes it from the queue.
    pub fn ack(&self) {
        self.send_ack(AckKind::Ack);
    }

    /// Negatively acknowledges the message, so that the server redelivers it immediately.
    pub fn nak(&self) {
        self.send_ack(AckKind::Nak(None));
    }

    /// Sends `ack_kind`. A failure is only logged, since it merely causes a redelivery.
    fn send_ack(&self, ack_kind: AckKind) {
        let subject = &self.message.subject;
        match self.connection.run_request(self.message.ack_with(ack_kind)) {
            Ok(()) => debug!(%subject, ?ack_kind, "message acknowledged"),
            Err(error) => debug!(%subject, ?ack_kind, %error, "acknowledgement failed"),
        }
    }
}

impl Drop for Delivery<'_> {
    fn drop(&mut self) {
        self.progress_task.abort();
    }
}
