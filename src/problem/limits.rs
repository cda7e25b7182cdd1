//! The resource limits of a submission on one test.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::units::{Size, Time};

/// The resources that a submission may use on one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// The maximum CPU time.
    pub time: Time,
    /// The maximum resident memory.
    pub memory: Size,
    /// The maximum output size.
    pub output: Size,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Time(Duration::from_secs(1)),
            memory: Size::from_mib(256),
            output: Size::from_mib(256),
        }
    }
}

/// The limits that one layer of settings specifies. `None` inherits the value of the layer below.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LimitOverrides {
    /// Overrides [`Limits::time`].
    pub time: Option<Time>,
    /// Overrides [`Limits::memory`].
    pub memory: Option<Size>,
    /// Overrides [`Limits::output`].
    pub output: Option<Size>,
}

impl Limits {
    /// Returns these limits with each value that `overrides` sets replaced.
    pub fn with_overrides(self, overrides: LimitOverrides) -> Self {
        Self {
            time: overrides.time.unwrap_or(self.time),
            memory: overrides.memory.unwrap_or(self.memory),
            output: overrides.output.unwrap_or(self.output),
        }
    }
}
