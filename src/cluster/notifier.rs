//! The callback through which the coordinator and the worker report their status.

/// A callback that shows a status message to the user. Results are never reported through it.
pub type Notifier<'a> = &'a (dyn Fn(&str) + Sync);
