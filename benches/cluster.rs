//! Benchmarks of the NATS server and the coordinator, with all processes on this machine.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::contest;
use crate::support::Bench;

/// A background process that is killed when dropped.
struct Daemon(Child);

impl Daemon {
    fn start(bench: &Bench, command_line: &str) -> Self {
        let mut command = bench.build_command(command_line);
        Self(
            command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    /// Returns the user and system CPU time of the process.
    fn read_cpu_seconds(&self) -> f64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0.id())).unwrap();
        // `utime` and `stime` are fields 14 and 15.
        let ticks = stat
            .split(' ')
            .skip(13)
            .take(2)
            .map(|ticks| ticks.parse::<f64>().unwrap());
        ticks.sum::<f64>() / rustix::param::clock_ticks_per_second() as f64
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Compares a cluster with a local contest, then measures its throughput on empty jobs.
pub fn benchmark_cluster(bench: &Bench) {
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let port = address.port();
    let server = Daemon::start(
        bench,
        &format!("nats-server -js -sd store -a 127.0.0.1 -p {port}"),
    );
    while TcpStream::connect(address).is_err() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let cluster_flag = format!("--cluster nats://{address}");
    let _workers = ["one", "two"].map(|cache| {
        let command_line = format!(
            "sh -c 'GRADER_CACHE_DIR={cache} exec \"$@\"' - grader worker -j 1 {cluster_flag}"
        );
        Daemon::start(bench, &command_line)
    });

    // Appending a unique comment to each source makes it miss every cache.
    let edit_prefix =
        "sh -c 'for f in edited/source/*/*/*; do echo //$$ >> $f; done; exec \"$@\"' - ";
    for (directory, contestant_count, variant_count, command_prefix, title) in [
        (
            "edited",
            10,
            10,
            edit_prefix,
            "40 submissions to compile, 20 tiny tests each",
        ),
        (
            "built",
            50,
            3,
            "",
            "200 submissions that are built already, 20 tiny tests each",
        ),
    ] {
        contest::write_contest(bench, directory, contestant_count, variant_count);
        let command_line = format!("{command_prefix}grader contest {directory} --rejudge");
        let commands = [
            ("one machine, two jobs", format!("{command_line} -j 2")),
            (
                "two workers, one job each",
                format!("{command_line} {cluster_flag}"),
            ),
        ];
        bench.compare_commands(title, 3, &commands);
    }

    const JOB_COUNT: usize = 5000;
    bench.write_file("empty/1.in", "");
    bench.write_file("empty/1.ans", "");
    bench.write_file(
        "submissions/grader.toml",
        "[languages.none]\nextensions = [\"no\"]\nrun = \"true\"\n",
    );
    for index in 0..JOB_COUNT {
        // Zero padding makes each distinct source 2,000 bytes long.
        bench.write_file(&format!("submissions/{index}.no"), format!("{index:02000}"));
    }
    let (start_time, initial_server_seconds) = (Instant::now(), server.read_cpu_seconds());
    let coordinator = Daemon::start(
        bench,
        &format!("grader contest submissions -p empty {cluster_flag}"),
    );
    // `NOWAIT` leaves the coordinator unreaped, so that its CPU time can still be read.
    let wait_options =
        rustix::process::WaitIdOptions::EXITED | rustix::process::WaitIdOptions::NOWAIT;
    let id = rustix::process::WaitId::Pid(rustix::process::Pid::from_child(&coordinator.0));
    let status = rustix::process::waitid(id, wait_options).unwrap().unwrap();
    assert_eq!(status.exit_status(), Some(0));
    println!("{JOB_COUNT} distinct jobs of one empty test, in jobs a second");
    for (label, seconds) in [
        ("end to end", start_time.elapsed().as_secs_f64()),
        (
            "for each CPU second of the coordinator",
            coordinator.read_cpu_seconds(),
        ),
        (
            "for each CPU second of the server",
            server.read_cpu_seconds() - initial_server_seconds,
        ),
    ] {
        println!("  {label:<44} {:>9.0}", JOB_COUNT as f64 / seconds);
    }
}
