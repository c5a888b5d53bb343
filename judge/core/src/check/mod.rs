//! The checks that decide whether a solution is right. They return data, which `failure_detail`
//! formats.

pub(crate) mod budget;
mod case;
pub(crate) mod case_result;
pub(crate) mod case_runner;
mod determinism;
pub(crate) mod distribution;
pub(crate) mod domain;
pub(crate) mod inconclusive;
mod parameter_range;
pub mod plan;
pub(crate) mod result;
pub(crate) mod rng_boundaries;
pub(crate) mod scheduler;
mod slow_calls;

pub use case::{Case, Expectation};
pub use case_runner::SamplingCounters;
pub use plan::parse_examples;

use std::sync::Arc;

use crate::input::Input;
use crate::input::narrowing::Narrowing;

/// The factor by which `--thorough` multiplies every sample size.
pub const THOROUGH_SAMPLE_FACTOR: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    pub seed: u64,
    /// Whether an error on the generator's smallest or largest word is a failure or only a note.
    pub strict: bool,
    pub thorough: bool,
    pub examples_only: bool,
    pub extra_cases: Vec<ExtraCase>,
    /// Uses one core, for a caller that judges many files at once. The report is the same.
    pub single_threaded: bool,
    /// Also runs the cases that follow a check's first failure, if named mistakes explain all other
    /// results. Only `Report::is_fully_explained` depends on them.
    pub verifies_explanation: bool,
    /// Keeps the full sample sizes after a failure, because a group that passes may earn points.
    pub is_graded: bool,
    /// Set by `Evaluator::for_binding`. `None` selects the kata's own contract.
    pub narrowing: Option<Arc<Narrowing>>,
}

impl CheckOptions {
    /// The number of processes among which the checks are divided. It is fixed, so that a
    /// solution that keeps state gets the same report on any machine.
    pub fn process_count(&self) -> usize {
        if self.thorough { 8 } else { 2 }
    }
}

/// A validated case from an assignment file, which is added to the boundaries group.
#[derive(Clone, Debug)]
pub struct ExtraCase {
    pub name: String,
    pub input: Input,
    pub hidden: bool,
}

/// Takes the estimated cost of the finished checks, and that of all checks.
pub type ProgressCallback<'a> = &'a (dyn Fn(u64, u64) + Sync);
