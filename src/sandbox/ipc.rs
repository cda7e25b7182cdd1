//! The messages between the grader and a launcher, and the Unix socket that carries them.

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, Weak};

use rustix::io::retry_on_intr;
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::error::ExecError;
use super::path_policy::PathEntries;
use super::spec::{FileRange, Isolation, RunOutcome, SandboxCommand, StatusSample};

/// The size of the receive buffer: at least the kernel's default maximum for one message.
const MAX_MESSAGE_BYTES: usize = 256 << 10;

/// The first message to a launcher, which configures the sandbox.
#[derive(Serialize, Deserialize)]
pub struct LauncherSetup {
    /// The isolation to set up.
    pub isolation: Isolation,
    /// The host paths that programs may read.
    pub path_entries: PathEntries,
    /// The parent of the sandbox's directories, unless `isolation` is `Namespaces`.
    pub temporary_directory: OsString,
}

/// A message from the grader to a launcher that has been set up.
#[derive(Serialize, Deserialize)]
pub enum LauncherRequest {
    /// Copies a range of the attached file into the program directory. Only a failure has a reply.
    Install(FileRange),
    /// Starts a run. The three standard streams are attached.
    Run(SandboxCommand),
    /// Kills the current run, if it has not ended already.
    Stop,
    /// Requests a [`StatusSample`] of the current run. There is no reply if the run has ended.
    SampleStatus,
}

/// A message from a launcher to the grader.
#[derive(Debug, Serialize, Deserialize)]
pub enum LauncherReply {
    /// The first reply to the setup. The descriptors of the writable directories are attached, the
    /// working directory first.
    Directories {
        /// The path of the program directory inside the sandbox.
        program_path: String,
        /// The path of the working directory inside the sandbox.
        work_path: String,
    },
    /// The setup is complete, and the launcher accepts requests.
    Ready,
    /// The reply to [`LauncherRequest::SampleStatus`].
    StatusSample(StatusSample),
    /// The run has ended.
    Ended(RunOutcome),
    /// The program could not be executed. The launcher remains usable.
    ExecFailed(ExecError),
    /// The launcher failed with this error message, and exits.
    Failed(String),
}

/// One end of a `SOCK_SEQPACKET` socket pair that carries postcard messages and descriptors.
pub struct IpcSocket {
    socket: Arc<OwnedFd>,
    buffer: Vec<u8>,
}

impl IpcSocket {
    /// Wraps a connected `socket`.
    pub fn new(socket: OwnedFd) -> Self {
        let buffer = vec![0; MAX_MESSAGE_BYTES];
        Self {
            socket: Arc::new(socket),
            buffer,
        }
    }

    /// Creates a socket pair. Returns the local end, and the descriptor to pass to the peer.
    pub fn create_pair() -> io::Result<(Self, OwnedFd)> {
        let (socket_type, flags) = (SocketType::SEQPACKET, SocketFlags::CLOEXEC);
        let (local_end, remote_end) =
            net::socketpair(AddressFamily::UNIX, socket_type, flags, None)?;
        Ok((Self::new(local_end), remote_end))
    }

    /// Sends `message` with the descriptors `files` attached, of which there are at most three.
    pub fn send(&self, message: &impl Serialize, files: &[BorrowedFd]) -> io::Result<()> {
        let bytes = postcard::to_vec(message).map_err(io::Error::other)?;
        if files.is_empty() {
            // The launcher's seccomp filter denies `sendmsg`.
            retry_on_intr(|| net::send(self, &bytes, SendFlags::NOSIGNAL))?;
            return Ok(());
        }
        let mut control_buffer = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut ancillary = SendAncillaryBuffer::new(&mut control_buffer);
        ancillary.push(SendAncillaryMessage::ScmRights(files));
        let bytes = [IoSlice::new(&bytes)];
        retry_on_intr(|| net::sendmsg(self, &bytes, &mut ancillary, SendFlags::NOSIGNAL))?;
        Ok(())
    }

    /// Waits for the next message and its descriptors. Returns `None` at end of file.
    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<Option<(T, Vec<OwnedFd>)>> {
        let mut control_buffer = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut ancillary = RecvAncillaryBuffer::new(&mut control_buffer);
        let mut bytes = [IoSliceMut::new(&mut self.buffer)];
        let flags = RecvFlags::CMSG_CLOEXEC;
        let byte_count = loop {
            match net::recvmsg(&self.socket, &mut bytes, &mut ancillary, flags) {
                // `ECONNRESET` means that the peer exited with messages unread. The messages that
                // it sent before can still be received.
                Err(rustix::io::Errno::INTR | rustix::io::Errno::CONNRESET) => {}
                result => break result?.bytes,
            }
        };
        if byte_count == 0 {
            return Ok(None);
        }
        let mut files = Vec::new();
        for message in ancillary.drain() {
            if let RecvAncillaryMessage::ScmRights(descriptors) = message {
                files.extend(descriptors);
            }
        }
        let message = postcard::from_bytes(&self.buffer[..byte_count]).map_err(io::Error::other)?;
        Ok(Some((message, files)))
    }

    /// Returns a weak reference to the descriptor, with which another thread can shut it down.
    pub fn downgrade_socket(&self) -> Weak<OwnedFd> {
        Arc::downgrade(&self.socket)
    }

    /// Shuts the connection down in both directions, so that the peer sees end of file.
    pub fn shut_down(&self) {
        // A failure means that the peer has already disconnected.
        let _ = net::shutdown(self, net::Shutdown::Both);
    }
}

impl AsFd for IpcSocket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
