//! The arguments of `contest --cluster` and of `grader worker`.

use std::path::PathBuf;

use clap::Args;

use crate::cli::options::MachineOptions;

/// The address of the NATS server and the credentials for it.
#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterOptions {
    /// URL of the cluster's NATS server, such as tls://judge.example:4222
    #[arg(long, value_name = "URL")]
    pub(super) cluster: Option<String>,
    /// File that contains the server's token; or set NATS_TOKEN to the token itself
    #[arg(
        long,
        value_name = "FILE",
        env = "NATS_TOKEN_FILE",
        hide_env_values = true
    )]
    pub(super) token_file: Option<PathBuf>,
    /// NATS credentials file
    #[arg(long, value_name = "FILE", env = "NATS_CREDS", hide_env_values = true)]
    pub(super) credentials: Option<PathBuf>,
    /// PEM certificate of the CA that signed the server's certificate; enables TLS
    #[arg(long, value_name = "FILE", env = "NATS_CA", hide_env_values = true)]
    pub(super) tls_ca: Option<PathBuf>,
    /// Allow a connection to a remote server without credentials or without TLS
    #[arg(long)]
    pub(super) allow_insecure: bool,
}

/// Judge submissions for contests that are run with --cluster
#[derive(Args)]
#[command(mut_arg("cluster", |flag| flag.required(true)))]
#[command(after_help = "Example:\n  \
    grader worker --cluster tls://judge.example:4222 --token-file token\n\n\
    After Ctrl-C, the worker finishes its current jobs and exits.")]
pub struct WorkerCommand {
    /// Name of this worker in the results [default: the hostname and the process id]
    #[arg(long)]
    pub(super) name: Option<String>,
    #[command(flatten)]
    pub(super) cluster: ClusterOptions,
    #[command(flatten)]
    pub(super) machine: MachineOptions,
}
