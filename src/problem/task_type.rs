//! [`TaskType`], which selects how a submission is run on a test.

use serde::{Deserialize, Serialize};

use super::judge_program::{JudgeProgram, Protocol};
use crate::base::diagnostic::{Diagnostic, diagnostic};

/// How a submission receives its input and delivers its output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum TaskType {
    /// The submission reads a fixed input and writes an output, which is then checked.
    #[default]
    Batch,
    /// The submission communicates with an interactor through its standard streams.
    Interactive(Interactor),
}

/// The program that a submission communicates with in an interactive task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interactor {
    /// The interactor's source and protocol, which is testlib's or ICPC's.
    pub program: JudgeProgram,
    /// If true, the interactor's output file is checked after the interaction, as on Polygon.
    pub is_output_checked: bool,
    /// If true, Hydro's rules apply. The solution keeps running after a rejection, and its failure
    /// takes priority over a crash of the interactor that follows the end of its output. A
    /// rejection before that takes priority over all its failures except MLE.
    pub blames_solution_first: bool,
}

impl TaskType {
    /// Returns the interactor, or `None` if the task is not interactive.
    pub fn get_interactor(&self) -> Option<&Interactor> {
        match self {
            Self::Batch => None,
            Self::Interactive(interactor) => Some(interactor),
        }
    }
}

impl Interactor {
    /// Creates an interactor. Fails unless the protocol of `program` is testlib's, or is ICPC's and
    /// `is_output_checked` is false.
    pub fn new(program: JudgeProgram, is_output_checked: bool) -> Result<Self, Diagnostic> {
        match program.protocol {
            Protocol::Icpc if is_output_checked => {
                Err(diagnostic!("an ICPC interactor is its own checker"))
            }
            Protocol::Icpc | Protocol::Testlib(_) => Ok(Self {
                program,
                is_output_checked,
                blames_solution_first: false,
            }),
            _ => Err(diagnostic!("an interactor's protocol is testlib or icpc")),
        }
    }
}
