//! [`StressTester`], which submits the attempts of a stress test to the scheduler. An *attempt*
//! generates and judges one input. The search and the shrinking are in sibling modules.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};

use super::config::{StressConfig, StressProgress};
use super::counterexample::Counterexample;
use super::probe::{InputProbe, StressState};
use crate::author::prebuild::prebuild_programs;
use crate::base::diagnostic::diagnostic;
use crate::judge::Judge;
use crate::problem::{Problem, ProgramSpec};

/// The number of attempts that are queued for each worker, so that none waits for the next.
const QUEUED_ATTEMPTS_PER_WORKER: usize = 2;

/// Searches for and shrinks the counterexamples of one submission.
pub struct StressTester<'a> {
    /// The problem that the submission is tested on.
    pub(super) problem: &'a Problem,
    /// The state that is shared with the scheduler's workers.
    pub(super) state: Arc<StressState>,
    /// The callback for progress events.
    pub(super) observer: &'a dyn Fn(StressProgress),
    judge: &'a Judge,
}

impl<'a> StressTester<'a> {
    /// Builds the problem's programs. Fails if the solver does not build.
    pub fn new(config: StressConfig<'a>) -> Result<Self> {
        let (problem, judge) = (config.problem, config.judge);
        prebuild_programs(problem, judge, true);
        // During the search, a build error of the solver would only cause inputs to be skipped.
        if let Some(ProgramSpec::Program(solver)) = &problem.authoring.solver {
            judge.compiler.build_solver(solver, problem)?;
        }
        Ok(Self {
            problem,
            state: Arc::new(StressState::new(&config)),
            observer: config.observer,
            judge,
        })
    }

    /// Runs the submission on `input`, and returns a counterexample if it fails.
    pub fn test_input(&self, input: Vec<u8>) -> Result<Option<Counterexample>> {
        self.run_with_probe(|probe| probe.test_input(input))
    }

    /// Calls `action` on a worker, and waits for its result.
    pub(super) fn run_with_probe<T: Send + 'static>(
        &self,
        action: impl FnOnce(&mut InputProbe) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (mut client, state) = (self.judge.create_client(), self.state.clone());
        client.submit_task(move |context, timing| {
            action(&mut InputProbe::new(&state, context, timing))
        })?;
        client.receive_only_result()
    }

    /// Runs the attempts that `create_attempt` returns for `indices` in parallel. Returns the
    /// lowest index whose attempt returns a value, with that value, so that the result does not
    /// depend on the number of workers. Stops early unless [`StressState::can_start_attempt`].
    pub(super) fn find_first_result<T: Send + 'static, F>(
        &self,
        indices: Range<usize>,
        mut create_attempt: impl FnMut(usize) -> Option<F>,
    ) -> Result<Option<(usize, T)>>
    where
        F: FnOnce(&mut InputProbe) -> Result<Option<T>> + Send + 'static,
    {
        // Attempts from this index on are skipped. Cancelling them would kill reusable sandboxes.
        let end_index = Arc::new(AtomicUsize::new(indices.end));
        let mut attempts = indices
            .take_while(|&index| {
                index < end_index.load(Ordering::Relaxed) && self.state.can_start_attempt()
            })
            .filter_map(|index| Some((index, create_attempt(index)?)))
            .fuse();
        let max_pending_count = QUEUED_ATTEMPTS_PER_WORKER * self.judge.get_job_count();
        let (mut client, mut outcomes) = (self.judge.create_client(), BTreeMap::new());
        loop {
            for (index, attempt) in attempts
                .by_ref()
                .take(max_pending_count - client.count_pending())
            {
                let (state, end_index) = (self.state.clone(), end_index.clone());
                client.submit_task(move |context, timing| {
                    if index >= end_index.load(Ordering::Relaxed) || !state.can_start_attempt() {
                        return Ok(None);
                    }
                    let outcome = attempt(&mut InputProbe::new(&state, context, timing));
                    if !matches!(outcome, Ok(None)) {
                        end_index.fetch_min(index, Ordering::Relaxed);
                    }
                    Ok(outcome?.map(|value| (index, value)))
                })?;
            }
            let Some((id, outcome)) = client.receive_result(&drop)? else {
                // Ids increase with the index.
                return outcomes.into_values().next().transpose();
            };
            outcomes.extend(outcome.transpose().map(|outcome| (id, outcome)));
            (self.observer)(StressProgress::InputsTested(
                self.state.get_statistics().run_count,
            ));
        }
    }
}

/// Fails if judging a new input needs an answer but the problem has no solver to generate it.
pub fn require_solver_if_needed(problem: &Problem) -> Result<()> {
    ensure!(
        !problem.needs_answers() || problem.authoring.solver.is_some(),
        diagnostic!("{} has no solver to generate the answers", problem.name)
            .with_help("specify one with `grader stress --reference PROGRAM`")
    );
    Ok(())
}

/// Returns the indices of the groups that are not opt-in. A group that has only samples is omitted,
/// unless all of the tests are samples.
pub fn list_default_groups(problem: &Problem) -> Vec<usize> {
    let default_tests = problem
        .tests
        .iter()
        .filter(|test| !problem.groups[test.group].is_opt_in);
    let has_secret_tests = default_tests.clone().any(|test| !test.is_sample);
    let groups = default_tests
        .filter(|test| !(has_secret_tests && test.is_sample))
        .map(|test| test.group);
    groups
        .collect::<indexmap::IndexSet<_>>()
        .into_iter()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::author::test_fixtures::create_problem;

    #[test]
    fn samples_are_a_default_group_only_without_other_tests() {
        let mut problem = create_problem(&[("sample", 1), ("main", 2), ("extra", 1)]);
        problem.tests[0].is_sample = true;
        problem.groups[2].is_opt_in = true;
        assert_eq!(list_default_groups(&problem), [1]);
        problem.groups[1].is_opt_in = true;
        assert_eq!(list_default_groups(&problem), [0]);
    }
}
