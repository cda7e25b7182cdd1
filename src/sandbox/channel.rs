//! One direction of an interaction: a pipe from a sending program to a receiving program.
//!
//! The grader keeps both ends open, so it controls when the receiver sees end of file and when the
//! sender gets a broken pipe.

use std::collections::VecDeque;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};

use rustix::event::PollFlags;

/// The maximum number of bytes in one read from the sender.
const CHUNK_BYTES: usize = 64 << 10;

/// A pipe between two programs, optionally relayed through a buffer in the grader.
pub struct PipeChannel {
    /// The grader's copy of the end that the sender writes to; `None` once closed.
    writer: Option<PipeWriter>,
    /// The grader's copy of the other end of that pipe; `None` once closed.
    reader: Option<PipeReader>,
    /// `None` if the receiver reads the sender's pipe directly.
    relay: Option<RelayBuffer>,
    /// If true, the grader reads and drops the sender's output.
    is_discarding: bool,
}

/// The bytes that the grader has read from the sender, and a second pipe to the receiver.
struct RelayBuffer {
    queue: VecDeque<u8>,
    writer: Option<PipeWriter>,
    reader: PipeReader,
}

impl PipeChannel {
    /// Creates a channel. If `is_relayed`, the grader buffers the data, so a full pipe does not
    /// block the sender.
    pub fn new(is_relayed: bool) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let relay = is_relayed.then(|| -> io::Result<_> {
            let (reader, writer) = io::pipe()?;
            rustix::io::ioctl_fionbio(&writer, true)?;
            Ok(RelayBuffer {
                queue: VecDeque::new(),
                writer: Some(writer),
                reader,
            })
        });
        Ok(Self {
            writer: Some(writer),
            reader: Some(reader),
            relay: relay.transpose()?,
            is_discarding: false,
        })
    }

    /// Returns the descriptor that the sender writes to. Fails if it has been closed.
    pub fn get_write_end(&self) -> io::Result<BorrowedFd<'_>> {
        let descriptor = self.writer.as_ref().map(AsFd::as_fd);
        descriptor.ok_or(io::ErrorKind::BrokenPipe.into())
    }

    /// Returns the descriptor that the receiver reads from. Fails if it has been closed.
    pub fn get_read_end(&self) -> io::Result<BorrowedFd<'_>> {
        let relay_reader = self.relay.as_ref().map(|relay| &relay.reader);
        let descriptor = relay_reader.or(self.reader.as_ref()).map(AsFd::as_fd);
        descriptor.ok_or(io::ErrorKind::BrokenPipe.into())
    }

    /// Closes the grader's write end, so that the receiver can reach end of file.
    pub fn close_write_end(&mut self) {
        self.writer = None;
    }

    /// Drops the queued bytes and all further output of the sender.
    pub fn start_discarding(&mut self) {
        self.is_discarding = true;
        self.relay = None;
    }

    /// Closes the grader's read end, so that the sender can get a broken pipe.
    pub fn close_read_end(&mut self) {
        self.reader = None;
    }

    /// Returns true if the receiver's pipe contains bytes that it has not read.
    pub fn has_unread_bytes(&self) -> bool {
        let unread_bytes = self.get_read_end().map(rustix::io::ioctl_fionread);
        matches!(unread_bytes, Ok(Ok(1..)))
    }

    /// Returns the number of bytes in the relay buffer.
    pub fn count_queued_bytes(&self) -> u64 {
        self.relay
            .as_ref()
            .map_or(0, |relay| relay.queue.len() as u64)
    }

    /// Returns the descriptors to poll for reading and for writing, each `None` if there is no such
    /// work. When either is ready, call [`Self::transfer_bytes`].
    pub fn get_poll_sources(&self) -> [Option<(BorrowedFd<'_>, PollFlags)>; 2] {
        let is_read_by_grader = self.is_discarding || self.relay.is_some();
        let reader = self.reader.as_ref().filter(|_| is_read_by_grader);
        let relay = self.relay.as_ref().filter(|relay| !relay.queue.is_empty());
        let writer = relay.and_then(|relay| relay.writer.as_ref());
        [
            reader.map(|reader| (reader.as_fd(), PollFlags::IN)),
            writer.map(|writer| (writer.as_fd(), PollFlags::OUT)),
        ]
    }

    /// Reads one chunk from the sender if `is_readable` and passes it to `on_read`, then writes as
    /// many queued bytes as the receiver's pipe accepts. Once the sender's output has ended and the
    /// queue is empty, closes the relay's write end.
    pub fn transfer_bytes(
        &mut self,
        is_readable: bool,
        on_read: impl FnOnce(&[u8]),
    ) -> io::Result<()> {
        if let Some(reader) = self.reader.as_mut().filter(|_| is_readable) {
            let mut chunk = [0; CHUNK_BYTES];
            let byte_count = reader.read(&mut chunk)?;
            on_read(&chunk[..byte_count]);
            if let Some(relay) = &mut self.relay {
                relay.queue.extend(&chunk[..byte_count]);
            }
            if byte_count == 0 {
                self.reader = None;
            }
        }
        let Some(relay) = &mut self.relay else {
            return Ok(());
        };
        if let Some(writer) = relay.writer.as_mut().filter(|_| !relay.queue.is_empty()) {
            match writer.write(relay.queue.as_slices().0) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                write_result => drop(relay.queue.drain(..write_result?)),
            }
        }
        if relay.queue.is_empty() && self.reader.is_none() {
            relay.writer = None;
        }
        Ok(())
    }
}
