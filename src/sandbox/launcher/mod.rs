//! The launcher: the process that sets up isolation once, then starts and supervises each run.
//!
//! It forks into two processes. The child serves requests, as PID 1 if it has a PID namespace. The
//! parent waits for the child and then removes the sandbox's directories.

mod bpf;
mod created_files;
mod directories;
mod errno;
mod host_limits;
mod install;
mod landlock;
mod namespaces;
mod process_tree;
mod procfs;
mod ptrace;
mod redirect;
mod resource_usage;
mod run_measurements;
mod seccomp_policy;
mod spawn;
mod supervisor;
mod syscall_handler;

use std::fs;
use std::io;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::path::Path;
use std::process;

use anyhow::{Context, Result, bail};
use rustix::fs::Mode;
use rustix::process::{Pid, Resource, WaitOptions};

use super::error::ExecError;
use super::ipc::{IpcSocket, LauncherReply, LauncherRequest, LauncherSetup};
use super::spec::Isolation;
use super::work_directory::WorkDirectory;
use directories::{SandboxDirectories, create_base_directory, create_directories};
use errno::check_errno;
use supervisor::Supervisor;

/// The `argv[0]` that makes this binary run as a launcher.
pub(super) const PROCESS_NAME: &str = "grader-launcher";

/// Runs the launcher and exits if `argv[0]` is the launcher's name; otherwise returns at once.
pub fn run_if_launcher() {
    if std::env::args_os()
        .next()
        .is_none_or(|name| name != PROCESS_NAME)
    {
        return;
    }
    // SAFETY: the grader passes its socket as standard input, and nothing else here uses that.
    let mut socket = IpcSocket::new(unsafe { OwnedFd::from_raw_fd(0) });
    if let Err(error) = run_launcher(&mut socket) {
        let _ = socket.send(&LauncherReply::Failed(format!("{error:#}")), &[]);
    }
    process::exit(0)
}

/// Receives the setup, forks, and serves requests in the child. The parent waits for the child, and
/// then removes any directories that the sandbox has on the host.
fn run_launcher(socket: &mut IpcSocket) -> Result<()> {
    let Some((setup, _)) = socket.receive::<LauncherSetup>()? else {
        return Ok(());
    };
    reset_process_state(setup.isolation)?;
    let base_directory = match setup.isolation {
        Isolation::Namespaces => namespaces::enter_namespaces().map(|()| None)?,
        _ => Some(create_base_directory(Path::new(
            &setup.temporary_directory,
        ))?),
    };
    // SAFETY: this process has one thread, so its copy is consistent.
    let fork_result = check_errno(unsafe { libc::fork() }.into()).context("cannot fork");
    if let Ok(0) = fork_result {
        let directories = match &base_directory {
            Some(base_directory) => create_directories(base_directory)?,
            None => namespaces::set_up_root(&setup.path_entries)?,
        };
        return serve_requests(socket, &setup, directories);
    }
    let wait_result = fork_result.and_then(|child_pid| {
        let child_pid = Pid::from_raw(child_pid as i32);
        Ok(rustix::process::waitpid(child_pid, WaitOptions::empty())?)
    });
    if let Some(base_directory) = base_directory {
        WorkDirectory::from_path(&base_directory)?.clear()?;
        fs::remove_dir(base_directory)?;
    }
    wait_result.map(drop)
}

/// Resets the session, umask, descriptors and signal handlers inherited from the grader, and
/// disables address randomization and core dumps for all runs.
fn reset_process_state(isolation: Isolation) -> Result<()> {
    // In a new session, Ctrl-C reaches only the grader. The launcher then sees end of file and
    // cleans up.
    rustix::process::setsid()?;
    rustix::process::umask(Mode::WGRP | Mode::WOTH);
    // SAFETY: no descriptor above the standard ones has an owner in this process yet.
    let close_result = check_errno(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) });
    if isolation != Isolation::None {
        close_result.context("cannot close inherited descriptors")?;
    }
    for signal in 1..=libc::SIGRTMAX() {
        // SAFETY: the default disposition runs no signal handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    // SAFETY: takes no pointer. Fixed addresses make runs reproducible; a host may deny the call.
    unsafe { libc::personality(libc::ADDR_NO_RANDOMIZE as _) };
    // A limit of 1, unlike 0, also stops the kernel from piping core dumps to the host's handler.
    Ok(rustix::process::setrlimit(
        Resource::Core,
        spawn::make_fixed_limit(Resource::Core, 1),
    )?)
}

/// Sends the directories to the grader, completes the setup, and handles requests until end of
/// file.
fn serve_requests(
    socket: &mut IpcSocket,
    setup: &LauncherSetup,
    directories: SandboxDirectories,
) -> Result<()> {
    let work_path = &directories.writable_paths[0];
    std::env::set_current_dir(work_path)?;
    let reply = LauncherReply::Directories {
        program_path: directories.program_path.display().to_string(),
        work_path: work_path.display().to_string(),
    };
    let writable_directories = directories
        .writable_paths
        .iter()
        .map(|path| WorkDirectory::from_path(path));
    let writable_directories: Vec<_> = writable_directories.collect::<io::Result<_>>()?;
    socket.send(
        &reply,
        &Vec::from_iter(writable_directories.iter().map(AsFd::as_fd)),
    )?;
    drop(writable_directories);
    let mut supervisor = Supervisor::new(setup, &directories)?;
    supervisor.probe_host(socket)?;
    socket.send(&LauncherReply::Ready, &[])?;
    while let Some((request, mut descriptors)) = socket.receive()? {
        match request {
            LauncherRequest::Install(file_range) => {
                // Writing in this single-threaded process, where no concurrent fork can inherit the
                // descriptor, prevents `ETXTBSY`.
                let bundle = descriptors
                    .pop()
                    .context("the Install request has no descriptor attached")?;
                install::install_file(
                    directories.program_directory.as_fd(),
                    bundle,
                    &file_range,
                    supervisor.token,
                )
                .context("cannot copy the program into the sandbox")?;
            }
            LauncherRequest::Run(command) => {
                let Ok(streams) = descriptors.try_into() else {
                    bail!("the Run request must have three stream descriptors attached");
                };
                let reply = match supervisor.run_command(&command, streams, socket) {
                    Ok(outcome) => LauncherReply::Ended(outcome),
                    Err(error) => LauncherReply::ExecFailed(error.downcast::<ExecError>()?),
                };
                socket.send(&reply, &[])?;
            }
            LauncherRequest::Stop | LauncherRequest::SampleStatus => {}
        }
    }
    Ok(())
}
