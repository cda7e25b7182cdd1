//! [`SandboxCanceller`], with which one thread kills the sandboxes that others have opened.

use std::cell::RefCell;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, Weak};

use anyhow::{Result, ensure};
use rustix::net::Shutdown;

use crate::base::parallel::lock_mutex;

thread_local! {
    /// The canceller with which this thread registers the sandboxes that it opens.
    static THREAD_CANCELLER: RefCell<Option<SandboxCanceller>> = const { RefCell::new(None) };
}

/// A handle to all sandboxes of the threads that it is attached to, including those of compilers.
/// Clones share the state.
#[derive(Clone, Default)]
pub struct SandboxCanceller(Arc<Mutex<CancellerState>>);

#[derive(Default)]
struct CancellerState {
    /// The grader's end of the connection to each launcher, the process that starts a sandbox's
    /// programs.
    sockets: Vec<Weak<OwnedFd>>,
    is_cancelled: bool,
}

impl SandboxCanceller {
    /// Makes this canceller apply to every sandbox that the current thread opens from now on.
    pub fn attach_to_current_thread(&self) {
        THREAD_CANCELLER.set(Some(self.clone()));
    }

    /// Kills the threads' sandboxes, so that every operation on them fails. Opening another fails
    /// too, until [`Self::reset_cancellation`].
    pub fn kill_sandboxes(&self) {
        let mut state = lock_mutex(&self.0);
        state.is_cancelled = true;
        for socket in state
            .sockets
            .drain(..)
            .filter_map(|socket| socket.upgrade())
        {
            // At end of file a launcher kills its run and exits.
            let _ = rustix::net::shutdown(&socket, Shutdown::Both);
        }
    }

    /// Returns true if the sandboxes have been killed since the last [`Self::reset_cancellation`].
    pub fn is_cancelled(&self) -> bool {
        lock_mutex(&self.0).is_cancelled
    }

    /// Allows the threads to open sandboxes again. Returns true if they had been killed.
    pub fn reset_cancellation(&self) -> bool {
        std::mem::take(&mut lock_mutex(&self.0).is_cancelled)
    }
}

/// Registers a new launcher's `socket` with the current thread's canceller, if it has one. Fails if
/// the thread's sandboxes have been killed.
pub(super) fn register_socket(socket: Weak<OwnedFd>) -> Result<()> {
    let Some(canceller) = THREAD_CANCELLER.with_borrow(Clone::clone) else {
        return Ok(());
    };
    let mut state = lock_mutex(&canceller.0);
    ensure!(!state.is_cancelled, "the run was cancelled");
    state.sockets.retain(|socket| socket.strong_count() > 0);
    state.sockets.push(socket);
    Ok(())
}
