//! Predicts the result of a solution that makes several mistakes at once.

use std::borrow::Cow;
use std::convert::identity;
use std::mem::discriminant;

use itertools::Itertools;

use super::{Mutation, Prediction, Simulation, Simulator};
use crate::answer::Answer;
use crate::input::Input;

/// Predicted probabilities that differ by less than this differ only by rounding.
const PROBABILITY_TOLERANCE: f64 = 1e-9;

/// Alters the arguments, runs the mutated stages, and then alters the answer.
pub(crate) fn predict_with_mutations(
    mutations: &[&Mutation],
    simulation: Simulation,
    input: &Input,
) -> Prediction {
    for [first, second] in (0..mutations.len()).array_combinations() {
        if replace_same_stage(mutations[first], mutations[second]) {
            return predict_with_conflict(mutations, [first, second], simulation, input);
        }
    }
    let mut arguments = Cow::Borrowed(input);
    for mutation in mutations {
        if let Mutation::Arguments(mutate_input) = mutation {
            arguments = Cow::Owned(mutate_input(&arguments));
        }
    }
    let mut prediction = run_stages(mutations, simulation, input, &arguments);
    for mutation in mutations {
        if let Mutation::Output(mutate_answer) = mutation {
            mutate_answers(&mut prediction, |answer| mutate_answer(&arguments, answer));
        }
    }
    prediction
}

/// `arguments` is `input` after the mutations of the arguments.
fn run_stages(
    mutations: &[&Mutation],
    simulation: Simulation,
    input: &Input,
    arguments: &Input,
) -> Prediction {
    let simulator = Simulator::new(mutations);
    let mut needs_simulation = false;
    for mutation in mutations {
        let prediction = match mutation {
            Mutation::Algorithm(predict) => predict(arguments),
            Mutation::Stages(simulate) => simulate(arguments, simulator).unwrap_or_else(identity),
            Mutation::Arguments(_) => {
                needs_simulation |= arguments.values != input.values;
                continue;
            }
            _ => {
                needs_simulation = true;
                continue;
            }
        };
        // An altered setting could extend an optional failure to every input, and so fit any fault.
        if matches!(prediction, Prediction::Maybe(_)) && arguments.values != input.values {
            return Prediction::Conflicting;
        }
        if prediction != Prediction::Correct {
            return prediction;
        }
    }
    if !needs_simulation {
        return Prediction::Correct;
    }
    simulation(arguments, simulator).unwrap_or_else(identity)
}

fn mutate_answers(prediction: &mut Prediction, mutate: impl Fn(&mut Answer)) {
    match prediction {
        Prediction::Answer(answer) => mutate(answer),
        Prediction::Sequences(sequences) => {
            for sequence in sequences {
                sequence.mutate_as_answer(&mutate);
            }
        }
        _ => {}
    }
}

pub(crate) fn replace_same_stage(first: &Mutation, second: &Mutation) -> bool {
    use Mutation::{Algorithm, Arguments, Output, Search, Stages, Step, Variation};

    match (first, second) {
        (Arguments(_) | Output(_) | Search(_) | Step(_), _) => false,
        (Algorithm(_) | Stages(_), Algorithm(_) | Stages(_)) => true,
        (Variation(first), Variation(second)) => (**first).type_id() == (**second).type_id(),
        _ => discriminant(first) == discriminant(second),
    }
}

/// Two mutations of one stage cannot both run. If only one of them affects `input`, it determines
/// the result. If both do, it is unknown.
fn predict_with_conflict(
    mutations: &[&Mutation],
    [first, second]: [usize; 2],
    simulation: Simulation,
    input: &Input,
) -> Prediction {
    let predict_without = |removed_indices: &[usize]| {
        let indices = (0..mutations.len()).filter(|index| !removed_indices.contains(index));
        let remaining = indices.map(|index| mutations[index]).collect_vec();
        match predict_with_mutations(&remaining, simulation, input) {
            Prediction::Correct => simulation(input, Simulator::UNMUTATED).unwrap_or_else(identity),
            prediction => prediction,
        }
    };
    let with_neither = predict_without(&[first, second]);
    let with_first = predict_without(&[second]);
    let with_second = predict_without(&[first]);
    if are_equivalent(&with_first, &with_neither) {
        with_second
    } else if are_equivalent(&with_second, &with_neither) {
        with_first
    } else {
        Prediction::Conflicting
    }
}

fn are_equivalent(left: &Prediction, right: &Prediction) -> bool {
    match (left, right) {
        (Prediction::Answer(left), Prediction::Answer(right)) => left.is_close_to(right),
        (Prediction::Distribution(left), Prediction::Distribution(right)) => {
            let mut pairs = left.iter().flatten().zip(right.iter().flatten());
            pairs.all(|(a, b)| (a - b).abs() < PROBABILITY_TOLERANCE)
        }
        _ => left == right,
    }
}
