//! Tests of connecting to the NATS server: tokens, credentials files, TLS and connection errors.

use std::process::Command;

use super::{NatsServer, TestDirectory};
use crate::support::CommandOutput;

const TOKEN: &str = "s3cr3t-t0ken";

/// Creates the problem `tests`, the contest `c` with one submission, and the file `token`, which
/// contains [`TOKEN`] with a byte-order mark and CRLF.
fn create_small_contest() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_test("tests/1", "", "")
        .write_script("c/a", "true");
    directory.write_file("token", format!("\u{feff}{TOKEN}\r\n"));
    directory
}

#[test]
#[ignore = "needs nats-server"]
fn token_is_read_from_file_or_environment_and_never_printed() {
    let directory = create_small_contest();
    let server = NatsServer::with_config(&format!(
        "jetstream {{}}\nauthorization {{ token: {TOKEN:?} }}"
    ));
    let cluster_flag = server.format_cluster_flag();
    for subcommand in ["worker", "contest c -p tests"] {
        let mut unauthorized_command =
            directory.build_command(&format!("{subcommand} {cluster_flag}"));
        CommandOutput::from_command(&mut unauthorized_command, b"")
            .assert_error_contains(&["refuses these credentials"]);
        let output =
            CommandOutput::from_command(unauthorized_command.env("NATS_TOKEN", "mistaken"), b"");
        output
            .assert_error_contains(&["refuses these credentials"])
            .assert_output_excludes("mistaken");
        let output =
            directory.run_grader(&format!("{subcommand} {cluster_flag} --credentials token"));
        output
            .assert_error_contains(&["not a NATS credentials file"])
            .assert_output_excludes(TOKEN);
        let output = directory.run_grader(&format!(
            "{subcommand} {}",
            cluster_flag.replace("//", &format!("//{TOKEN}@"))
        ));
        output
            .assert_error_contains(&["--token-file"])
            .assert_output_excludes(TOKEN);
    }
    let worker = server.spawn_worker(&format!(
        "--token-file {}",
        directory.get_path("token").display()
    ));
    let mut authorized_command =
        directory.build_command(&format!("contest c -p tests {cluster_flag}"));
    CommandOutput::from_command(authorized_command.env("NATS_TOKEN", TOKEN), b"")
        .assert_exit_code(0)
        .assert_output_excludes(TOKEN);
    assert!(!worker.read_stderr().contains(TOKEN));
}

#[test]
#[ignore = "needs nats-server"]
fn unreachable_server_and_missing_jetstream_are_reported() {
    let (directory, mut server) = (create_small_contest(), NatsServer::with_config(""));
    let arguments = format!("contest c -p tests {}", server.format_cluster_flag());
    directory
        .run_grader(&arguments)
        .assert_error_contains(&["no JetStream", "nats-server -js"]);
    server.process = None;
    directory
        .run_grader(&arguments)
        .assert_error_contains(&[&format!("cannot connect to 127.0.0.1:{}", server.port)]);
}

#[test]
#[ignore = "needs nats-server"]
fn non_loopback_address_requires_credentials_and_tls() {
    let directory = create_small_contest();
    let openssl_arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -keyout key.pem -out cert.pem -days 1 -subj /CN=test \
        -addext basicConstraints=critical,CA:FALSE \
        -addext subjectAltName=IP:0.0.0.0,IP:127.0.0.1";
    let mut openssl = Command::new("openssl");
    CommandOutput::from_command(
        openssl
            .args(openssl_arguments.split(' '))
            .current_dir(directory.get_path("")),
        b"",
    )
    .assert_exit_code(0);
    let [cert_path, key_path, token_path] =
        ["cert.pem", "key.pem", "token"].map(|name| directory.get_path(name));
    let server = NatsServer::with_config(&format!(
        "jetstream {{}}\nauthorization {{ token: {TOKEN:?} }}\n\
         tls {{ cert_file: {cert_path:?}, key_file: {key_path:?} }}"
    ));
    // 0.0.0.0 reaches the server started above, but the grader does not classify it as loopback.
    let run_contest = |server: &NatsServer, flags: &str| {
        directory.run_grader(&format!(
            "contest c -p tests --cluster nats://0.0.0.0:{} {flags}",
            server.port
        ))
    };
    for flags in ["", "--token-file token", "--tls-ca cert.pem"] {
        run_contest(&server, flags)
            .assert_error_contains(&["both credentials and TLS", "--allow-insecure"]);
    }
    run_contest(&server, "--token-file token --allow-insecure")
        .assert_error_contains(&["--tls-ca"]);
    let _worker = server.spawn_worker(&format!(
        "--token-file {token_path:?} --tls-ca {cert_path:?}"
    ));
    run_contest(&server, "--token-file token --tls-ca cert.pem")
        .assert_exit_code(0)
        .assert_stdout_contains("100");

    let plaintext_server = NatsServer::new();
    run_contest(&plaintext_server, "--token-file token --tls-ca cert.pem")
        .assert_error_contains(&["TLS"]);
    run_contest(&plaintext_server, "--allow-insecure").assert_exit_code(0);
}

#[test]
#[ignore = "needs nats-server"]
fn credentials_file_authenticates_to_server_with_accounts() {
    let (directory, server) = (
        create_small_contest(),
        NatsServer::with_config(include_str!("../../fixtures/nats/operator.conf")),
    );
    let credentials = include_str!("../../fixtures/nats/user.creds")
        .trim_end()
        .replace('\n', "\r\n");
    let credentials_path = directory
        .write_file("user.creds", credentials)
        .get_path("user.creds");
    let arguments = format!("contest c -p tests {}", server.format_cluster_flag());
    directory
        .run_grader(&arguments)
        .assert_error_contains(&["refuses these credentials"]);
    let _worker = server.spawn_worker(&format!("--credentials {credentials_path:?}"));
    CommandOutput::from_command(
        directory
            .build_command(&arguments)
            .env("NATS_CREDS", credentials_path),
        b"",
    )
    .assert_exit_code(0)
    .assert_stdout_contains("100");
}
