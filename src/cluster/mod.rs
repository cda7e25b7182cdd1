//! Distributed judging of a contest. A [`Coordinator`] publishes jobs and [`ClusterWorker`]s grade
//! them; NATS JetStream provides the queues, redelivery and file transfer.

mod config;
mod connection;
mod contest_streams;
mod coordinator;
mod dispatcher;
mod heartbeat_monitor;
mod messages;
mod notifier;
mod object_store;
mod problem_manifest;
mod queue;
mod worker;
mod worker_session;

pub use config::ConnectionConfig;
pub use connection::Connection;
pub use coordinator::Coordinator;
pub use worker::ClusterWorker;
