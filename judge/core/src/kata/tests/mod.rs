//! Tests of the katas through the interface that the engine uses.

mod comparison;
mod hooks;
mod manifests;
mod mistakes;
mod sequence_outcomes;
mod stage_order;

use super::{Kata, Oracle, SequenceOutcomes, lookup};
use crate::input::Input;
use crate::mistake::Prediction;
use crate::stats::ExpectedDistribution;

fn get_kata(name: &str) -> &'static Kata {
    lookup(name).unwrap()
}

/// `arguments` is the inside of an inline TOML table.
fn parse_arguments(arguments: &str) -> toml::Table {
    let table: toml::Value = format!("{{ {arguments} }}").parse().unwrap();
    table.try_into().unwrap()
}

fn parse_input(kata: &Kata, arguments: &str) -> Input {
    kata.parse_input(&parse_arguments(arguments)).unwrap()
}

/// Returns one distribution for each row, or none for a deterministic kata.
fn compute_expected_distributions(kata: &Kata, input: &Input) -> Vec<ExpectedDistribution> {
    match kata.oracle {
        Oracle::Deterministic { .. } => Vec::new(),
        Oracle::Stochastic {
            expected_distributions,
            ..
        } => expected_distributions(input),
        Oracle::Sequential { expected_step, .. } => {
            vec![SequenceOutcomes::new(input, expected_step).compute_expected_distribution()]
        }
    }
}

/// Returns the distance of a sampler's unmutated simulation from its oracle, in the first row.
fn measure_simulation_error(kata: &Kata, input: &Input) -> f64 {
    let probs = match (&kata.oracle, kata.predict_unmutated(input)) {
        (Oracle::Sequential { expected_step, .. }, Prediction::Sequences(sequences)) => {
            SequenceOutcomes::new(input, *expected_step).compute_outcome_probs(&sequences)
        }
        (_, Prediction::Distribution(mut rows)) => rows.remove(0),
        (_, prediction) => panic!("{kata:?}: unexpected {prediction:?}"),
    };
    compute_expected_distributions(kata, input)[0].compute_distance(&probs)
}
