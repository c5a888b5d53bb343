//! The known mistakes of `typical`.

use std::f64::consts::{LN_2, LN_10};

use itertools::concat;
use statrs::statistics::Statistics;

use super::{Distance, Entropy, TypicalArgs, rank_by_distance};
use crate::math::{WeightedToken, find_argmax};
use crate::mistake::Detection::Variants;
use crate::mistake::Mutation::{Algorithm, Relabel, Stages};
use crate::mistake::stages::{compute_nucleus_size, replace_weights, truncate_top_k};
use crate::mistake::{Mistake, Mutation, Prediction, sampling, top_p, vary, vary_each};

pub(super) fn list_mistakes() -> Vec<Mistake> {
    let mut mistakes = concat([
        sampling::list_mistakes(),
        list_own_mistakes(),
        top_p::list_prefix_mistakes(),
        sampling::list_post_truncation_mistakes(),
    ]);
    // The shared titles call the threshold `p`.
    for mistake in &mut mistakes {
        mistake.title = match mistake.id {
            "typical-drops-crossing" => "the token that crosses mass is dropped",
            "nucleus-empty" => "the token that crosses mass is dropped, even when it is the first",
            "nucleus-strictly-greater" => "the total has to exceed mass, not just reach it",
            "cut-ignored" => "mass has no effect",
            _ => mistake.title,
        };
    }
    mistakes
}

fn list_own_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "typical-no-abs",
            title: "the tokens are ranked by probability, not by their distance from the entropy",
            explanation: "That is plain top-p, which a missing absolute value gives, and so does \
                a wrong sign of the entropy or the surprise. Here the order should begin with \
                token {best}.",
            detection: Variants(vec![mutate_distance(|surprisal, entropy| {
                surprisal - entropy
            })]),
        },
        Mistake {
            id: "typical-mixed-bases",
            title: "the entropy and the surprise use different logarithms",
            explanation: "Logarithms of two bases differ by a constant factor, so the distance \
                between them means nothing. Here the order should begin with token {best}.",
            detection: Variants(vec![
                mutate_distance(|surprisal, entropy| (surprisal - entropy * LN_2).abs()),
                mutate_distance(|surprisal, entropy| (surprisal - entropy * LN_2.recip()).abs()),
                mutate_distance(|surprisal, entropy| (surprisal - entropy * LN_10).abs()),
                mutate_distance(|surprisal, entropy| (surprisal - entropy / LN_10).abs()),
            ]),
        },
        Mistake {
            id: "typical-unweighted-entropy",
            title: "the entropy is a plain average",
            explanation: "The entropy weighs each token's surprise by its probability, or rare \
                tokens would dominate it. Here the order should begin with token {best}.",
            detection: Variants(vec![vary(Entropy(|probs| {
                probs.iter().map(|prob| -prob.ln()).mean()
            }))]),
        },
        Mistake {
            id: "typical-farthest-first",
            title: "the tokens farthest from the entropy come first",
            explanation: "The typical tokens are the nearest ones. Here the order should begin \
                with token {best}.",
            detection: Variants(vec![mutate_distance(|surprisal, entropy| {
                -(surprisal - entropy).abs()
            })]),
        },
        Mistake {
            id: "typical-probability-distance",
            title: "the distance is not measured from the token's surprise",
            explanation: "The entropy is compared with -ln p. Here the order should begin with \
                token {best}.",
            detection: Variants(vec![
                mutate_distance(|surprisal, entropy| ((-surprisal).exp() - entropy).abs()),
                mutate_distance(|surprisal, entropy| ((-surprisal).exp() - (-entropy).exp()).abs()),
                mutate_distance(|surprisal, entropy| {
                    ((-surprisal).exp() * surprisal.min(f64::MAX) - entropy).abs()
                }),
            ]),
        },
        Mistake {
            id: "typical-entropy-nan",
            title: "a token of probability 0 is not handled",
            explanation: "This input has a zero, and {failure}. Check that it adds nothing to \
                the entropy, since 0 times ln 0 is NaN, and that removing it moves no index.",
            detection: Variants(vec![Algorithm(Box::new(|input| {
                let has_zero = TypicalArgs::from_input(input).probs.contains(&0.0);
                Prediction::UnspecifiedFailure
                    .or_correct()
                    .only_if(has_zero)
            }))]),
        },
        Mistake {
            id: "typical-rarest-first",
            title: "the least probable tokens come first",
            explanation: "The order is by the absolute distance of the surprise from the \
                entropy. Check that absolute value, and that the entropy is a weighted mean. \
                Here the order should begin with token {best}.",
            detection: Variants(vec![mutate_distance(|surprisal, entropy| {
                entropy - surprisal
            })]),
        },
        Mistake {
            id: "typical-wrong-entropy",
            title: "the distances are measured from something other than the entropy",
            explanation: "The entropy is the sum of each probability times its surprise. Here \
                the order should begin with token {best}.",
            detection: vary_each([
                Entropy(|probs| probs.iter().map(|prob| -prob * prob.ln()).mean()),
                Entropy(|probs| (probs.len() as f64).ln()),
                Entropy(|probs| {
                    probs
                        .iter()
                        .map(|prob| -prob * prob.ln())
                        .sum::<f64>()
                        .exp()
                }),
                Entropy(|probs| probs.iter().map(|prob| -prob.ln()).sum()),
            ]),
        },
        Mistake {
            id: "typical-cuts-by-distance",
            title: "mass is not compared with the running total of the probabilities",
            explanation: "The distances only order the tokens. Here {kept} cover {covered}, \
                which is what mass = {mass} asks for.",
            detection: Variants(vec![
                mutate_kept_count(compute_nucleus_size),
                mutate_kept_count(|ranking, mass| {
                    ranking
                        .iter()
                        .filter(|entry| entry.weight <= mass)
                        .count()
                        .max(1)
                }),
            ]),
        },
        Mistake {
            id: "typical-keeps-best",
            title: "the most probable token always stays",
            explanation: "Typical sampling may cut it, when its surprise is too far below the \
                entropy. Here {failure}.",
            detection: Variants(vec![Relabel(Box::new(|probs, mut kept| {
                if let Some(token) = find_argmax(probs)
                    && kept.iter().all(|entry| entry.token != token)
                {
                    kept.push(WeightedToken {
                        token,
                        weight: probs[token],
                    });
                }
                kept
            }))]),
        },
        top_p::define_drops_crossing().with_id("typical-drops-crossing"),
    ]
}

fn mutate_distance(compute_distance: fn(f64, f64) -> f64) -> Mutation {
    vary(Distance(compute_distance))
}

/// `compute_count` takes the ranking with distances as weights, and `mass`.
fn mutate_kept_count(compute_count: fn(&[WeightedToken], f64) -> usize) -> Mutation {
    Stages(Box::new(move |input, simulator| {
        let TypicalArgs { probs, mass } = TypicalArgs::from_input(input);
        let ranking = rank_by_distance(probs, simulator);
        let kept_count = compute_count(&ranking, mass);
        simulator.predict_draw(
            probs,
            replace_weights(truncate_top_k(ranking, kept_count), probs),
        )
    }))
}
