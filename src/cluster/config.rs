//! The address, credentials and TLS settings for the NATS server.

use std::net::IpAddr;
use std::path::Path;

use anyhow::{Result, ensure};
use async_nats::{ConnectOptions, ServerAddr};

use crate::base::diagnostic::diagnostic;
use crate::base::files;
use crate::base::units::Size;

/// The environment variable that supplies the token if there is no token file.
const TOKEN_VARIABLE: &str = "NATS_TOKEN";

/// The connection settings from the command line.
pub struct ConnectionConfig<'a> {
    /// The server's URL (`--cluster`).
    pub url: &'a str,
    /// A file that contains an authentication token (`--token-file`).
    pub token_file: Option<&'a Path>,
    /// A NATS credentials file (`--credentials`).
    pub credentials_file: Option<&'a Path>,
    /// The CA certificate that the server must chain to, in PEM format (`--tls-ca`).
    pub ca_file: Option<&'a Path>,
    /// If true, a non-loopback server may be used without credentials or TLS (`--allow-insecure`).
    pub allows_insecure: bool,
}

impl ConnectionConfig<'_> {
    /// Parses `url`. Error messages never include it, since it may contain a password.
    pub(super) fn parse_address(&self) -> Result<ServerAddr> {
        ensure!(
            !self.url.contains('@'),
            diagnostic!(
                "--cluster has credentials in it, which every user of this machine can see"
            )
            .with_help(format!(
                "pass --token-file or --credentials, or set {TOKEN_VARIABLE}"
            ))
        );
        let address = self.url.parse::<ServerAddr>().ok();
        let address =
            address.filter(|address| !address.is_websocket() && !address.host().is_empty());
        Ok(address.ok_or_else(|| {
            diagnostic!("--cluster is not a NATS server address")
                .with_help("write nats://HOST:4222, or tls://HOST:4222")
        })?)
    }

    /// Reads the credentials and returns the client options. Fails if `address` is not a loopback
    /// address and lacks credentials or TLS, unless `allows_insecure` is set.
    pub(super) fn build_connect_options(&self, address: &ServerAddr) -> Result<ConnectOptions> {
        let token = self.token_file.map(read_secret).transpose()?;
        let token = token.or(std::env::var(TOKEN_VARIABLE).ok());
        let token = token.filter(|token| !token.is_empty());
        let has_credentials = token.is_some() || self.credentials_file.is_some();
        let has_tls = address.tls_required() || self.ca_file.is_some();
        let host = address.host();
        let is_loopback = host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|host: IpAddr| host.is_loopback());
        ensure!(
            is_loopback || has_credentials && has_tls || self.allows_insecure,
            diagnostic!("{host} is not a loopback address, so it needs both credentials and TLS")
                .with_help(
                    "pass --token-file or --credentials, and write tls:// or pass --tls-ca; \
                     on a network that you trust, pass --allow-insecure"
                )
        );
        let mut options = ConnectOptions::new().name("grader").require_tls(has_tls);
        if !has_tls {
            // Otherwise the server could redirect the client to an address that was not checked.
            options = options.ignore_discovered_servers();
        }
        if let Some(token) = token {
            options = options.token(token);
        }
        if let Some(path) = self.credentials_file {
            options = options
                .credentials(&(read_secret(path)? + "\n"))
                .map_err(|_| {
                    diagnostic!("{} is not a NATS credentials file", path.display())
                        .with_help("for a token, pass --token-file")
                })?;
        }
        if let Some(path) = self.ca_file {
            files::open_file(path)?;
            options = options.add_root_certificates(path.into());
        }
        Ok(options)
    }
}

/// Returns the contents of the file at `path` without surrounding whitespace.
fn read_secret(path: &Path) -> Result<String> {
    let text = files::read_normalized(path, Size::from_mib(1))?;
    Ok(String::from_utf8_lossy(&text).trim().into())
}
