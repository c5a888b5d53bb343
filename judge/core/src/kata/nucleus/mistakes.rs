//! The known mistakes of `nucleus`.

use itertools::{Itertools, concat};

use super::{Renormalisation, TopPArgs};
use crate::answer::Answer;
use crate::input::param::is_fraction;
use crate::math::normalise_weights;
use crate::mistake::Detection::{Symptom, Variants};
use crate::mistake::Mutation::{Algorithm, Output};
use crate::mistake::symptoms::Symptom::WrongAnswer;
use crate::mistake::{
    Mistake, Mutation, Prediction, numeric_types, relabelling, symptoms, top_p, vary, vary_each,
};

pub(super) fn list_mistakes() -> Vec<Mistake> {
    concat([
        list_own_mistakes(),
        top_p::list_nucleus_mistakes(),
        top_p::list_prefix_mistakes(),
        relabelling::list_mistakes(),
        relabelling::list_kept_set_mistakes(),
        vec![
            relabelling::define_returns_rank().with_id("nucleus-returns-rank"),
            numeric_types::define_narrows_input(),
            numeric_types::define_not_a_token(),
            symptoms::define_wrong_sum(),
        ],
    ])
}

fn list_own_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "nucleus-wrong-refusal",
            title: "an invalid p gets the wrong kind of error",
            explanation: "p = {p} has to be refused in the way that the task states, but \
                {failure}.",
            detection: Variants(vec![Algorithm(Box::new(|input| {
                Prediction::Crash.only_if(!is_fraction(TopPArgs::from_input(input).p))
            }))]),
        },
        Mistake {
            id: "nucleus-accepts-nan",
            title: "a p of NaN is not refused",
            explanation: "Every comparison with NaN is false, so p = {p} is neither too small \
                nor too large. Test that p is inside the range, not that it is outside.",
            detection: Variants(vec![mutate_validation(|p| is_fraction(p) || p.is_nan())]),
        },
        Mistake {
            id: "nucleus-accepts-zero",
            title: "p = 0 is not refused",
            explanation: "With p = 0 the shortest prefix would hold no tokens, so the range is 0 \
                < p <= 1. Here {failure}.",
            detection: Variants(vec![
                mutate_validation(|p| (0.0..=1.0).contains(&p)),
                mutate_validation(|p| (0.0..=1.0).contains(&p) || p.is_nan()),
            ]),
        },
        Mistake {
            id: "nucleus-rejects-one",
            title: "p = 1 always fails",
            explanation: "p = {p} is allowed, and keeps every token. Check the upper bound of your \
                range.",
            detection: Variants(vec![mutate_validation(|p| p > 0.0 && p < 1.0)]),
        },
        Mistake {
            id: "nucleus-no-validation",
            title: "an invalid p is not refused",
            explanation: "p is a share of the mass, so p = {p} has no nucleus. Refuse anything \
                outside 0 < p <= 1.",
            detection: Variants(vec![
                mutate_validation(|_| true),
                mutate_validation(|p| p > 0.0),
                mutate_validation(|p| p <= 1.0),
                mutate_validation(|p| !p.is_nan()),
                mutate_validation(|p| p > 0.0 || p.is_nan()),
                mutate_validation(|p| p <= 1.0 || p.is_nan()),
                mutate_validation(|p| p >= 0.0),
            ]),
        },
        Mistake {
            id: "nucleus-no-renormalise",
            title: "the kept probabilities are not renormalised",
            explanation: "The kept tokens cover {covered} of the mass, and the answer has to sum \
                to 1. Here {failure}.",
            detection: Variants(vec![vary(Renormalisation(|token| token.weight))]),
        },
        Mistake {
            id: "nucleus-divides-by-p",
            title: "the kept probabilities are divided by p",
            explanation: "The crossing token overshoots, so the kept mass is {covered} and not \
                {p}. Only dividing by what was really kept makes the sum 1.",
            detection: Variants(vec![vary(Renormalisation(|token| token.weight / token.p))]),
        },
        Mistake {
            id: "nucleus-index-order",
            title: "the nucleus comes in vocabulary order",
            explanation: "The most probable token, {best}, has to \
                come first. The answer should be {expected}.",
            detection: Variants(vec![mutate_entries(|_, entries| {
                entries.sort_by_key(|(token, _)| *token);
            })]),
        },
        Mistake {
            id: "nucleus-reversed",
            title: "the nucleus comes with its least probable token first",
            explanation: "The most probable token, {best}, has to come first. The answer should \
                be {expected}.",
            detection: Variants(vec![mutate_entries(|_, entries| entries.reverse())]),
        },
        Mistake {
            id: "nucleus-wrong-divisor",
            title: "the kept probabilities are divided by something other than their sum",
            explanation: "Each is divided by the whole kept mass, {covered}, which is known only \
                once the cut is found. Here {failure}.",
            detection: vary_each([
                Renormalisation(|token| token.weight / token.running_total),
                Renormalisation(|token| token.weight / (token.kept_mass - token.last_weight)),
                Renormalisation(|token| token.weight / token.kept_count),
                Renormalisation(|token| token.weight / token.first_weight),
                Renormalisation(|token| token.weight / token.last_weight),
                Renormalisation(|token| token.weight * token.kept_mass),
                Renormalisation(|token| token.weight / (token.kept_mass * token.kept_mass)),
            ]),
        },
        Mistake {
            id: "nucleus-returns-totals",
            title: "running totals are returned, not probabilities",
            explanation: "Each pair holds that token's own share of the kept mass. Here \
                {failure}.",
            detection: vary_each([
                Renormalisation(|token| token.running_total / token.kept_mass),
                Renormalisation(|token| token.running_total),
            ]),
        },
        Mistake {
            id: "nucleus-changes-ratios",
            title: "renormalising changes the ratios of the kept probabilities",
            explanation: "The removed mass is shared in proportion, so each is divided by \
                {covered}. A softmax or an equal share flattens them. Here {failure}.",
            detection: Variants(vec![
                vary(Renormalisation(|token| token.kept_count.recip())),
                vary(Renormalisation(|token| {
                    token.weight + (1.0 - token.kept_mass) / token.kept_count
                })),
                mutate_entries(|probs, entries| {
                    let weights = entries
                        .iter()
                        .map(|(token, _)| probs.get(*token).map_or(0.0, |prob| prob.exp()))
                        .collect_vec();
                    for ((_, prob), softmax_prob) in
                        entries.iter_mut().zip(normalise_weights(&weights))
                    {
                        *prob = softmax_prob;
                    }
                }),
            ]),
        },
        Mistake {
            id: "nucleus-not-descending",
            title: "the nucleus is not in descending order of probability",
            explanation: "The most probable token, {best}, has to come first. The answer should \
                be {expected}.",
            detection: Symptom(WrongAnswer(
                |_, answer| matches!(answer, Answer::Nucleus(entries) if entries.array_windows().any(|[(_, a), (_, b)]| a < b)),
            )),
        },
    ]
}

/// Accepts the values of `p` for which `is_accepted` is true, and rejects the others.
fn mutate_validation(is_accepted: fn(f64) -> bool) -> Mutation {
    Algorithm(Box::new(move |input| {
        let p = TopPArgs::from_input(input).p;
        Prediction::UnspecifiedFailure.only_if(is_accepted(p) != is_fraction(p))
    }))
}

/// `mutate` takes the input's probabilities and the correct answer.
fn mutate_entries(mutate: fn(&[f64], &mut [(usize, f64)])) -> Mutation {
    Output(Box::new(move |input, answer| {
        if let Answer::Nucleus(entries) = answer {
            mutate(TopPArgs::from_input(input).probs, entries);
        }
    }))
}
