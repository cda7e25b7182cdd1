//! Signal handling: SIGINT and SIGTERM for commands that must clean up or finish first, and SIGCONT
//! to detect that the process was suspended during a measurement.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, Once, mpsc};
use std::time::{Duration, Instant};

use anyhow::Result;
use signal_hook::consts::{SIGCONT, SIGINT, SIGTERM};
use signal_hook::flag;
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::parallel::lock_mutex;

/// True once an [`InterruptFlag`] has taken over the termination signals.
static HAS_INTERRUPT_FLAG: AtomicBool = AtomicBool::new(false);

/// Held by the termination handler until the process ends, and by work that it must wait for.
static TERMINATION_LOCK: Mutex<()> = Mutex::new(());

/// SIGINT and SIGTERM, except any that was ignored at start-up, as a shell arranges for SIGINT in
/// a background command. It is first read before either has a handler.
static TERMINATION_SIGNALS: LazyLock<Vec<i32>> = LazyLock::new(|| {
    let status = std::fs::read("/proc/self/status").unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
    let is_handled = |signal: &i32| mask.unwrap_or(0) & (1 << (signal - 1)) == 0;
    [SIGINT, SIGTERM].into_iter().filter(is_handled).collect()
});

/// Makes SIGINT and SIGTERM call `handler` before they end the process, unless an
/// [`InterruptFlag`] catches them. Only the first call has an effect.
pub fn set_termination_handler(handler: fn()) {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let (ready_sender, ready_receiver) = mpsc::channel::<()>();
        // The thread registers the signals, so that they keep their default if it cannot start.
        let _ = std::thread::Builder::new().spawn(move || {
            let Ok(mut signals) = Signals::new(&*TERMINATION_SIGNALS) else {
                return;
            };
            drop(ready_sender);
            if let Some(signal) = signals
                .forever()
                .find(|_| !HAS_INTERRUPT_FLAG.load(Ordering::Relaxed))
            {
                let _termination_lock = lock_mutex(&TERMINATION_LOCK);
                handler();
                let _ = emulate_default_handler(signal);
            }
        });
        let _ = ready_receiver.recv();
    });
}

/// Runs `action`, which the termination handler does not interrupt. Calls must not be nested.
pub fn defer_termination<T>(action: impl FnOnce() -> T) -> T {
    let _termination_lock = lock_mutex(&TERMINATION_LOCK);
    action()
}

/// A flag that records whether SIGINT or SIGTERM was received.
#[derive(Clone)]
pub struct InterruptFlag(Arc<AtomicBool>);

impl InterruptFlag {
    /// Installs handlers with which the first signal only sets the flag, and a second ends the
    /// process.
    pub fn catch_signals() -> Result<Self> {
        let was_received = Arc::new(AtomicBool::new(false));
        for &signal in &*TERMINATION_SIGNALS {
            flag::register_conditional_default(signal, was_received.clone())?;
            flag::register(signal, was_received.clone())?;
        }
        HAS_INTERRUPT_FLAG.store(true, Ordering::Relaxed);
        Ok(Self(was_received))
    }

    /// Returns true once a signal has been received.
    pub fn was_received(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Set by SIGCONT, each time that this process resumes after a suspension.
static WAS_RESUMED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let resumed = Arc::default();
    // It fails only for a signal that cannot be caught.
    let _ = flag::register(SIGCONT, Arc::clone(&resumed));
    resumed
});

/// The time at which `WAS_RESUMED` was last found set.
static LAST_RESUME_TIME: Mutex<Option<Instant>> = Mutex::new(None);

/// Detects whether the process has been suspended, as by Ctrl-Z, since the detector was created.
pub struct SuspensionDetector(Instant);

impl SuspensionDetector {
    /// Starts detecting now.
    pub fn new() -> Self {
        update_last_resume_time();
        Self(Instant::now())
    }

    /// Returns true if the process has resumed since [`Self::new`]. Blocks for 20 ms.
    pub fn was_suspended(&self) -> bool {
        // SIGCONT's handler may not have run yet, if another thread received the signal.
        std::thread::sleep(Duration::from_millis(20));
        update_last_resume_time().is_some_and(|resumed| resumed > self.0)
    }
}

/// Clears `WAS_RESUMED` and, if it was set, stores the current time in `LAST_RESUME_TIME`. Returns
/// the stored time. The first call installs the SIGCONT handler.
fn update_last_resume_time() -> Option<Instant> {
    let mut last_resume_time = lock_mutex(&LAST_RESUME_TIME);
    if WAS_RESUMED.swap(false, Ordering::Relaxed) {
        *last_resume_time = Some(Instant::now());
    }
    *last_resume_time
}
