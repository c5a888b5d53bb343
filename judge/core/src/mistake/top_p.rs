//! Mistakes in truncating a ranking at a cumulative probability p.

use std::cmp::Reverse;

use judge_driver::Value;

use super::Detection::Variants;
use super::Mutation::{Algorithm, Stages, TopP};
use super::relabelling::{CANDIDATE_LIMITS, define_hidden_cap};
use super::simulator::RankingOrder;
use super::stages::{
    compute_nucleus_size, count_prefix_while, encode_one_hot, renormalise_tokens, truncate_top_k,
    truncate_top_p,
};
use super::{
    Mistake, Mutation, Prediction, Simulation, Simulator, StageResult, WeightedTokens, vary,
};
use crate::input::Input;
use crate::math::{WeightedToken, find_argmax};

/// In a larger batch, it is unlikely that the total falls short of 1 in every row.
const MAX_GREEDY_ROW_COUNT: usize = 3;

pub(crate) fn define_drops_crossing() -> Mistake {
    Mistake {
        id: "nucleus-drops-crossing",
        title: "the token that crosses p is dropped",
        explanation: "The tokens before token {crossing} cover {short}, which is short of {p}. So \
            that token is needed too, although it takes the total to {covered}.",
        detection: Variants(vec![
            mutate_kept_count(|ranking, p| count_prefix_while(ranking, |sum| sum <= p).max(1)),
            mutate_kept_count(|ranking, p| count_prefix_while(ranking, |sum| sum < p).max(1)),
            mutate_kept_count(
                |ranking, p| match count_prefix_while(ranking, |sum| sum <= p) {
                    0 => ranking.len(),
                    count => count,
                },
            ),
        ]),
    }
}

fn define_full_mass_crash() -> Mistake {
    Mistake {
        id: "cut-rejects-one",
        title: "a threshold of 1 always crashes the call",
        explanation: "A threshold of {p} is allowed, and keeps every token. Look for a range check \
            that excludes it, or for a position past the last token.",
        detection: Variants(vec![Algorithm(Box::new(|input| {
            let threshold = input
                .get_mass_threshold()
                .filter(|_| input.row_count() == 1);
            Prediction::Crash.only_if(threshold.is_some_and(|threshold| threshold.value == 1.0))
        }))]),
    }
}

fn define_never_reached_crash() -> Mistake {
    Mistake {
        id: "nucleus-never-reached-crash",
        title: "the call can fail when the running total never reaches the threshold",
        explanation: "Rounding can leave the running total just below 1, so at p = {p} no \
                position reaches it. Then every token stays, but {failure}.",
        detection: Variants(vec![fail_at_full_mass(|_, _| Ok(Prediction::Crash))]),
    }
}

fn define_never_reached_greedy() -> Mistake {
    Mistake {
        id: "nucleus-never-reached-greedy",
        title: "a search that finds no cut keeps one token",
        explanation: "Rounding can leave the running total just below 1, so at p = {p} no \
                position reaches it. Then every token stays, but yours keeps only the first.",
        detection: Variants(vec![
            mutate_kept_count(|ranking, p| {
                let size = compute_nucleus_size(ranking, p);
                if size > ranking.len() { 1 } else { size }
            }),
            fail_at_full_mass(predict_greedy_draw),
        ]),
    }
}

/// Predicts either a failure or the correct result if a threshold is the whole mass. Which of them
/// it is depends on the solution's floating-point type and its order of operations.
fn fail_at_full_mass(predict_failure: Simulation) -> Mutation {
    Stages(Box::new(move |input, simulator| {
        let min_threshold = 1.0 - input.compute_tolerance().margin;
        let is_full = |threshold: &f64| (min_threshold..=1.0).contains(threshold);
        let is_affected =
            input
                .get_mass_threshold()
                .is_some_and(|threshold| match &input[threshold.name] {
                    Value::Vector(thresholds) => thresholds.iter().any(is_full),
                    _ => is_full(&threshold.value),
                });
        if !is_affected {
            return Ok(Prediction::Correct);
        }
        Ok(predict_failure(input, simulator)?.or_correct())
    }))
}

fn predict_greedy_draw(input: &Input, _: Simulator) -> StageResult<Prediction> {
    let encode_argmax = |values: &[f64]| encode_one_hot(values.len(), find_argmax(values));
    Ok(Prediction::Distribution(match &input.values[0] {
        // Rounding affects each row on its own, and `mutate_kept_count` predicts that.
        Value::Rows(rows) if rows.len() > MAX_GREEDY_ROW_COUNT => return Ok(Prediction::Unknown),
        Value::Rows(rows) => rows.iter().map(|row| encode_argmax(row)).collect(),
        values => vec![encode_argmax(values.vector())],
    }))
}

/// Lists the mistakes in finding the end of a prefix, whatever the order of the ranking.
pub(crate) fn list_prefix_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "nucleus-keeps-ties",
            title: "every token tied with the last one is kept",
            explanation: "Here {kept} already cover {covered}, enough to reach {p}. A cut that is \
                turned into a threshold lets all the equal tokens back in.",
            detection: Variants(vec![mutate_kept_count(|ranking, p| {
                let size = compute_nucleus_size(ranking, p).min(ranking.len());
                let is_tied = |entry: &&WeightedToken| entry.weight == ranking[size - 1].weight;
                size + ranking[size..].iter().take_while(is_tied).count()
            })]),
        },
        Mistake {
            id: "nucleus-empty",
            title: "the token that crosses p is dropped, even when it is the first",
            explanation: "The tokens before token {crossing} cover {short}, which is short of \
                {p}, so that token is needed too. When the first token alone passes the \
                threshold, nothing is left.",
            detection: Variants(vec![
                mutate_kept_count(|ranking, p| count_prefix_while(ranking, |sum| sum <= p)),
                mutate_kept_count(|ranking, p| count_prefix_while(ranking, |sum| sum < p)),
            ]),
        },
        Mistake {
            id: "nucleus-one-extra",
            title: "one token too many is kept",
            explanation: "With token {crossing} the total is {covered}, which already reaches {p}. \
                Yours keeps the next one as well, so look for a position that is moved on twice.",
            detection: Variants(vec![
                mutate_kept_count(|ranking, p| compute_nucleus_size(ranking, p) + 1),
                mutate_kept_count(|ranking, p| count_prefix_while(ranking, |sum| sum <= p) + 2),
            ]),
        },
        Mistake {
            id: "nucleus-strictly-greater",
            title: "the total has to exceed p, not just reach it",
            explanation: "With token {crossing} the total is exactly {covered}, and \"at least \
                {p}\" is met. Yours goes on to take one more token.",
            detection: Variants(vec![mutate_kept_count(|ranking, p| {
                count_prefix_while(ranking, |sum| sum <= p) + 1
            })]),
        },
        define_full_mass_crash(),
        define_never_reached_crash(),
        define_never_reached_greedy(),
        Mistake {
            id: "cut-twice",
            title: "the cut is applied twice",
            explanation: "One cut at {p} keeps {kept}. Yours keeps what a second cut leaves of \
                them, after they are renormalised.",
            detection: Variants(vec![TopP(Box::new(|ranking, p| {
                Ok(truncate_top_p(
                    renormalise_tokens(truncate_top_p(ranking, p)),
                    p,
                ))
            }))]),
        },
        Mistake {
            id: "cut-ignored",
            title: "p has no effect",
            explanation: "Nothing is cut, although {kept} would cover {covered} and the threshold \
                is {p}. Here {failure}.",
            detection: Variants(vec![mutate_kept_count(|ranking, _| ranking.len())]),
        },
        Mistake {
            id: "top-p-u-scaled-by-p",
            title: "the token that crosses the threshold gets only part of its probability",
            explanation: "The kept tokens cover {covered}, which is more than {p}, and token \
                {crossing} stays with its full weight. Look for a draw that is scaled by the \
                threshold, not by the kept mass.",
            detection: Variants(vec![TopP(Box::new(|ranking, p| {
                Ok(clip_to_mass(ranking, p))
            }))]),
        },
        Mistake {
            id: "cut-totals-in-other-order",
            title: "the running total is taken in another order than the ranking",
            explanation: "The total has to add up the tokens in the order in which they are \
                kept, from token {best} on. Here {kept} should stay, and {failure}.",
            detection: Variants(vec![
                count_in_order(|ranking| ranking.sort_by_key(|entry| entry.token)),
                count_in_order(|ranking| ranking.sort_by(|a, b| a.weight.total_cmp(&b.weight))),
                count_in_order(|ranking| ranking.sort_by(|a, b| b.weight.total_cmp(&a.weight))),
            ]),
        },
        Mistake {
            id: "cut-share-of-tokens",
            title: "the threshold is taken as a share of the tokens, not of the mass",
            explanation: "Here {kept} of {vocabulary} cover {covered}, which is what {p} asks \
                for.",
            detection: Variants(
                [f64::ceil, f64::floor, f64::round]
                    .map(|round| {
                        mutate_kept_count(move |ranking, p| {
                            (round(p * ranking.len() as f64) as usize).max(1)
                        })
                    })
                    .into(),
            ),
        },
        Mistake {
            id: "nucleus-drops-ties",
            title: "tokens tied at the cut are all dropped",
            explanation: "A threshold cannot split equal probabilities, and here {kept} should \
                stay to reach {p}.",
            detection: Variants(vec![mutate_kept_count(|ranking, p| {
                match ranking.get(compute_nucleus_size(ranking, p)) {
                    Some(first_cut) => ranking
                        .iter()
                        .take_while(|entry| entry.weight != first_cut.weight)
                        .count(),
                    None => ranking.len(),
                }
            })]),
        },
        Mistake {
            id: "cut-skips-large-tokens",
            title: "a token that would pass the threshold is skipped, and later ones are kept",
            explanation: "The kept tokens are a prefix of the ranking, which ends with token \
                {crossing}. Here {failure}.",
            detection: Variants(vec![TopP(Box::new(|mut ranking, p| {
                let mut total = 0.0;
                ranking.retain(|entry| {
                    let is_kept = total == 0.0 || total + entry.weight <= p;
                    if is_kept {
                        total += entry.weight;
                    }
                    is_kept
                });
                Ok(ranking)
            }))]),
        },
        Mistake {
            id: "cut-inverted",
            title: "the tokens from the crossing one on are kept, not those up to it",
            explanation: "The kept set begins with token {best}, so check the direction of your \
                comparison. Here {failure}.",
            detection: Variants(vec![TopP(Box::new(|mut ranking, p| {
                let size = compute_nucleus_size(&ranking, p).min(ranking.len());
                Ok(ranking.split_off(size - 1))
            }))]),
        },
    ]
}

/// Lists the mistakes that are specific to a ranking in descending order of probability.
pub(crate) fn list_nucleus_mistakes() -> Vec<Mistake> {
    vec![
        define_drops_crossing(),
        Mistake {
            id: "nucleus-per-token-threshold",
            title: "each probability is compared with a threshold, and not their running total",
            explanation: "p is a budget for the running total, not a bar for each token to clear. \
                Here {kept} cover {covered}, which is what p = {p} asks for.",
            detection: Variants(vec![
                compare_each_token(|count| count.max(1)),
                compare_each_token(|count| count),
                compare_each_token(|count| if count == 0 { usize::MAX } else { count }),
                compare_each_token(|count| if count == 0 { usize::MAX } else { 1 }),
                mutate_kept_count(|ranking, p| {
                    ranking
                        .iter()
                        .filter(|entry| entry.weight >= 1.0 - p)
                        .count()
                        .max(1)
                }),
                mutate_kept_count(|ranking, p| {
                    ranking
                        .iter()
                        .filter(|entry| entry.weight >= p * ranking[0].weight)
                        .count()
                }),
            ]),
        },
        Mistake {
            id: "nucleus-ascending",
            title: "the tokens are taken from the least probable one up",
            explanation: "The nucleus begins with the best token, here {best}, and grows \
                downward. Check the direction of your sort. Here {failure}.",
            detection: Variants(vec![vary(RankingOrder(<[WeightedToken]>::reverse))]),
        },
        Mistake {
            id: "nucleus-unsorted",
            title: "the tokens are taken by index, not by probability",
            explanation: "The nucleus has to begin with the best token, here {best}. Look for a \
                missing sort, or one by the wrong key. Here {failure}.",
            detection: Variants(vec![
                vary(RankingOrder(|ranking| {
                    ranking.sort_by_key(|entry| entry.token);
                })),
                vary(RankingOrder(|ranking| {
                    ranking.sort_by_key(|entry| Reverse(entry.token));
                })),
            ]),
        },
        Mistake {
            id: "nucleus-prefilter",
            title: "small probabilities are lost although the nucleus needs them",
            explanation: "A shortcut that drops them before the sort assumes that the rest still \
                reach p. With p = {p} and {vocabulary} tokens they do not.",
            detection: Variants(vec![TopP(Box::new(|mut ranking, p| {
                let threshold = (1.0 - p) / (ranking.len().max(2) - 1) as f64;
                ranking.retain(|entry| entry.weight >= threshold);
                Ok(truncate_top_p(ranking, p))
            }))]),
        },
        Mistake {
            detection: Variants(CANDIDATE_LIMITS.map(limit_candidates).into()),
            ..define_hidden_cap()
        },
    ]
}

/// Keeps the first `compute_count(ranking, p)` tokens.
fn mutate_kept_count(
    compute_count: impl Fn(&[WeightedToken], f64) -> usize + Send + Sync + 'static,
) -> Mutation {
    TopP(Box::new(move |ranking, p| {
        let kept_count = compute_count(&ranking, p);
        Ok(truncate_top_k(ranking, kept_count))
    }))
}

/// `compute_kept_count` takes the number of tokens whose own probability is at least `p`.
fn compare_each_token(compute_kept_count: fn(usize) -> usize) -> Mutation {
    mutate_kept_count(move |ranking, p| {
        compute_kept_count(ranking.iter().filter(|entry| entry.weight >= p).count())
    })
}

/// Renormalises the first `limit` tokens, and applies top-p to them.
fn limit_candidates(limit: usize) -> Mutation {
    TopP(Box::new(move |ranking, p| {
        let candidates = renormalise_tokens(truncate_top_k(ranking, limit));
        Ok(truncate_top_p(candidates, p))
    }))
}

/// Keeps as many tokens as the cut does after `reorder`.
fn count_in_order(reorder: fn(&mut [WeightedToken])) -> Mutation {
    mutate_kept_count(move |ranking, p| {
        let mut reordered = ranking.to_vec();
        reorder(&mut reordered);
        compute_nucleus_size(&reordered, p)
    })
}

/// Lowers the weight of the crossing token, so that the kept weights sum to `mass`.
fn clip_to_mass(ranking: WeightedTokens, mass: f64) -> WeightedTokens {
    let mut kept = truncate_top_p(ranking, mass);
    let mut remaining_mass = mass;
    for entry in &mut kept {
        entry.weight = entry.weight.min(remaining_mass);
        remaining_mass -= entry.weight;
    }
    kept
}
