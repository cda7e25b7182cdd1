//! The parameters and the progress events of a stress test.

use std::sync::Arc;

use crate::base::interrupt::InterruptFlag;
use crate::judge::{Judge, PreparedProblem};
use crate::program::Program;

/// The parameters of a stress test.
pub struct StressConfig<'a> {
    /// The problem that supplies the generators, validators, solver and checker.
    pub problem: &'a PreparedProblem,
    /// The indices of the groups; an input is used only if it is valid for one of them.
    pub groups: &'a [usize],
    /// The compiled submission under test.
    pub program: Arc<Program>,
    /// The judge whose scheduler runs the programs.
    pub judge: &'a Judge,
    /// The flag that stops the search or shrinking early.
    pub interrupt: &'a InterruptFlag,
    /// The callback for progress events.
    pub observer: &'a dyn Fn(StressProgress),
}

/// A progress event of a search or of shrinking.
#[derive(Clone, Copy)]
pub enum StressProgress {
    /// The submission has been run on this many inputs.
    InputsTested(usize),
    /// The counterexample has been reduced to this many bytes.
    InputShrunk(usize),
}
