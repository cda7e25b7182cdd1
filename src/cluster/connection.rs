//! A blocking wrapper around the asynchronous NATS client.

use std::fmt::Display;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::Result;
use async_nats::connection::State;
use async_nats::{Client, ConnectError, ConnectErrorKind, jetstream};
use futures_util::{StreamExt, TryStreamExt};
use tokio::runtime::{self, Runtime};

use super::config::ConnectionConfig;
use crate::base::diagnostic::{Diagnostic, FaultKind, diagnostic, get_fault_kind};

/// The timeout of a single request to the server.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);

/// The interval between pings, short enough to detect a dead connection within a minute.
const PING_INTERVAL: Duration = Duration::from_secs(10);

/// Returns an error of kind [`FaultKind::Transient`] whose message is `cause`.
pub fn build_transient_error(cause: impl Display) -> anyhow::Error {
    diagnostic!("{cause}")
        .with_fault(FaultKind::Transient)
        .into()
}

/// Returns true if `error` is a failure of the server or the network, so that a retry may succeed.
pub fn is_transient(error: &anyhow::Error) -> bool {
    get_fault_kind(error) == Some(FaultKind::Transient)
}

/// Awaits `request` for at most [`REQUEST_TIMEOUT`]. A failure or a timeout is a transient error.
pub async fn await_with_timeout<T, E: Display>(
    request: impl IntoFuture<Output = Result<T, E>>,
) -> Result<T> {
    let result = tokio::time::timeout(REQUEST_TIMEOUT, request).await;
    result
        .map_err(|_| {
            build_transient_error(format!(
                "the server did not respond within {REQUEST_TIMEOUT:?}"
            ))
        })?
        .map_err(build_transient_error)
}

/// A connection to a NATS server. It reconnects automatically after an outage.
pub struct Connection {
    /// The server's `host:port`, for messages.
    pub server_address: String,
    /// The core NATS client.
    pub(super) client: Client,
    /// The JetStream API of `client`.
    pub(super) jetstream: jetstream::Context,
    /// The runtime that drives `client`.
    pub(super) runtime: Runtime,
}

impl Connection {
    /// Connects to the server in `config`. Fails if JetStream is not enabled for the account.
    pub fn connect(config: &ConnectionConfig) -> Result<Self> {
        let address = config.parse_address()?;
        let options = config
            .build_connect_options(&address)?
            .ping_interval(PING_INTERVAL);
        let server_address = format!("{}:{}", address.host(), address.port());
        let mut builder = runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build()?;
        let client = runtime
            .block_on(options.connect(address))
            .map_err(|error| describe_connect_error(&server_address, &error))?;
        let jetstream = runtime.block_on(async { jetstream::new(client.clone()) });
        let connection = Self {
            server_address,
            client,
            jetstream,
            runtime,
        };
        connection.list_stream_names().map_err(|cause| {
            let server_address = &connection.server_address;
            diagnostic!("{server_address} has no JetStream for this account: {cause}")
                .with_help("start it with `nats-server -js`")
        })?;
        Ok(connection)
    }

    /// Returns the names of all JetStream streams of the account.
    pub(super) fn list_stream_names(&self) -> Result<Vec<String>> {
        self.run_request(async { self.jetstream.stream_names().try_collect().await })
    }

    /// Returns false while the client is disconnected or reconnecting.
    pub(super) fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// Blocks until `request` completes or times out, and fails immediately while disconnected.
    /// Every error is transient.
    pub(super) fn run_request<T, E: Display>(
        &self,
        request: impl IntoFuture<Output = Result<T, E>>,
    ) -> Result<T> {
        if !self.is_connected() {
            return Err(build_transient_error("the connection is lost"));
        }
        self.runtime.block_on(await_with_timeout(request))
    }

    /// Publishes `message` to the current subscribers of `subject`. The server does not store it.
    pub(super) fn publish_message(&self, subject: &str, message: Vec<u8>) -> Result<()> {
        self.run_request(self.client.publish(subject.to_owned(), message.into()))
    }

    /// Returns a channel of the messages published on `subject` from now on. Messages are dropped
    /// while the channel is full.
    pub(super) fn subscribe_to(&self, subject: &str) -> Result<Receiver<Vec<u8>>> {
        let mut subscriber = self.run_request(self.client.subscribe(subject.to_owned()))?;
        let (sender, receiver) = mpsc::sync_channel(4096);
        self.runtime.spawn(async move {
            while let Some(message) = subscriber.next().await {
                let _ = sender.try_send(message.payload.into());
            }
        });
        Ok(receiver)
    }
}

/// Converts `error`, from connecting to `server_address`, to a diagnostic with help for its cause.
fn describe_connect_error(server_address: &str, error: &ConnectError) -> Diagnostic {
    let help = match error.kind() {
        ConnectErrorKind::AuthorizationViolation | ConnectErrorKind::Authentication => {
            return diagnostic!("{server_address} refuses these credentials")
                .with_help("check --token-file, NATS_TOKEN or --credentials");
        }
        _ if error.to_string().to_lowercase().contains("certificate") => {
            "pass the server's CA certificate with --tls-ca, and use the host name in its \
             certificate"
        }
        ConnectErrorKind::Tls => "check that the server has TLS enabled",
        _ => "check the address, and that `nats-server -js` is running there",
    };
    diagnostic!("cannot connect to {server_address}: {error}").with_help(help)
}
