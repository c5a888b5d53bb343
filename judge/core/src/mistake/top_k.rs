//! Mistakes in keeping the k most probable tokens.

use super::Detection::Variants;
use super::Mutation::TopK;
use super::stages::{truncate_top_k, truncate_top_k_with_ties};
use super::{Mistake, Mutation, Prediction, WeightedTokens};

pub(crate) fn list_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "top-k-one-extra",
            title: "k + 1 tokens are kept",
            explanation: "With k = {k}, {failure}. Positions count from 0, so the token at \
                position k is the first one to go.",
            detection: Variants(vec![
                mutate_kept_count(|k, _| k + 1),
                TopK(Box::new(|ranking, k| {
                    Ok(truncate_top_k_with_ties(ranking, k + 1))
                })),
                TopK(Box::new(|ranking, k| {
                    if k >= ranking.len() {
                        return Err(Prediction::Crash.or_correct());
                    }
                    Ok(truncate_top_k_with_ties(ranking, k + 1))
                })),
            ]),
        },
        Mistake {
            id: "top-k-one-short",
            title: "only k - 1 tokens are kept",
            explanation: "With k = {k}, {failure}. The k-th best token is itself one of the best \
                k.",
            detection: Variants(vec![
                mutate_kept_count(|k, _| k - 1),
                mutate_kept_count(|k, _| (k - 1).max(1)),
                mutate_kept_count(|k, vocabulary_size| k.min(vocabulary_size) - 1),
                TopK(Box::new(|ranking, k| {
                    if k >= ranking.len() {
                        return Ok(ranking);
                    }
                    Ok(keep_weights_above_rank(ranking, k - 1))
                })),
                TopK(Box::new(|ranking, k| {
                    let last_rank = k.min(ranking.len()) - 1;
                    Ok(keep_weights_above_rank(ranking, last_rank))
                })),
            ]),
        },
        Mistake {
            id: "top-k-keeps-ties",
            title: "more than k tokens stay when some are tied",
            explanation: "With k = {k}, exactly that many stay, whichever win the tie, but here \
                {failure}.",
            detection: Variants(vec![
                TopK(Box::new(|ranking, k| {
                    Ok(truncate_top_k_with_ties(ranking, k))
                })),
                TopK(Box::new(|ranking, k| {
                    let ties = ranking.chunk_by(|a, b| a.weight == b.weight);
                    Ok(ties.take(k).flatten().copied().collect())
                })),
            ]),
        },
        Mistake {
            id: "top-k-drops-ties",
            title: "tokens tied at the cut are all dropped",
            explanation: "A threshold cannot split equal probabilities, so fewer than k = {k} \
                tokens are left. Here {failure}.",
            detection: Variants(vec![TopK(Box::new(|ranking, k| {
                Ok(keep_weights_above_rank(ranking, k))
            }))]),
        },
        Mistake {
            id: "top-k-over-vocab",
            title: "a k that reaches the size of the vocabulary makes the call fail",
            explanation: "Here k = {k} and the vocabulary has the size {vocabulary}, so every \
                token should stay.",
            detection: Variants(vec![
                crash_if(|k, vocabulary_size| k > vocabulary_size),
                crash_if(|k, vocabulary_size| k >= vocabulary_size),
                crash_if(|k, vocabulary_size| k == vocabulary_size),
            ]),
        },
        Mistake {
            id: "top-k-keeps-smallest",
            title: "the k least probable tokens are kept",
            explanation: "Check the direction of the ranking, and which end of it you take. With \
                k = {k}, {failure}.",
            detection: Variants(vec![TopK(Box::new(|ranking, k| {
                Ok(ranking.into_iter().rev().take(k).collect())
            }))]),
        },
        Mistake {
            id: "top-k-unsorted",
            title: "the first k tokens are kept, not the best k",
            explanation: "The probabilities come in vocabulary order, and here the best is token \
                {best}. With k = {k}, {failure}.",
            detection: Variants(vec![TopK(Box::new(|mut ranking, k| {
                ranking.retain(|entry| entry.token < k);
                Ok(ranking)
            }))]),
        },
        Mistake {
            id: "cut-ignored",
            title: "k has no effect",
            explanation: "The draws follow the uncut distribution, although k = {k}. Here \
                {failure}.",
            detection: Variants(vec![mutate_kept_count(|_, vocabulary_size| {
                vocabulary_size
            })]),
        },
        Mistake {
            id: "top-k-never-all",
            title: "the least probable token is cut even when k covers the vocabulary",
            explanation: "With k = {k} and {vocabulary} tokens, all of them stay. Here \
                {failure}.",
            detection: Variants(vec![
                mutate_kept_count(|k, vocabulary_size| k.min(vocabulary_size - 1)),
                mutate_kept_count(|k, vocabulary_size| k.min(vocabulary_size - 1).max(1)),
            ]),
        },
        Mistake {
            id: "top-k-counts-from-bottom",
            title: "k is counted from the least probable token",
            explanation: "The number that stay then depends on the size of the vocabulary. With \
                k = {k} and {vocabulary} tokens, {failure}.",
            detection: Variants(vec![
                mutate_kept_count(|k, vocabulary_size| vocabulary_size.saturating_sub(k)),
                mutate_kept_count(|k, vocabulary_size| vocabulary_size.saturating_sub(k) + 1),
                mutate_kept_count(|k, vocabulary_size| {
                    if k < vocabulary_size {
                        vocabulary_size - k
                    } else {
                        k
                    }
                }),
                mutate_kept_count(|k, vocabulary_size| {
                    if k < vocabulary_size {
                        vocabulary_size - k + 1
                    } else {
                        k
                    }
                }),
            ]),
        },
        Mistake {
            id: "top-k-merges-ties",
            title: "only one of several equally probable tokens can stay",
            explanation: "A set or a map that is keyed by probability loses the others. With k = \
                {k}, {failure}.",
            detection: Variants(vec![TopK(Box::new(|mut ranking, k| {
                ranking.dedup_by_key(|entry| entry.weight);
                Ok(truncate_top_k(ranking, k))
            }))]),
        },
        Mistake {
            id: "top-k-wrong-tokens",
            title: "the kept tokens are not the k most probable",
            explanation: "Check which list the cut is taken from, and where it starts. With k = \
                {k}, {failure}.",
            detection: Variants(vec![
                TopK(Box::new(|ranking, k| {
                    Ok(ranking.into_iter().skip(1).take(k).collect())
                })),
                TopK(Box::new(|mut ranking, k| {
                    let first_token = ranking.len().saturating_sub(k);
                    ranking.retain(|entry| entry.token >= first_token);
                    Ok(ranking)
                })),
                TopK(Box::new(|mut ranking, k| {
                    let boundary_token = k.min(ranking.len()) - 1;
                    let boundary = ranking.iter().find(|entry| entry.token == boundary_token);
                    let threshold = boundary.map_or(0.0, |entry| entry.weight);
                    ranking.retain(|entry| entry.weight >= threshold);
                    Ok(ranking)
                })),
            ]),
        },
    ]
}

/// Keeps the first `compute_count(k, vocabulary_size)` tokens.
fn mutate_kept_count(compute_count: fn(usize, usize) -> usize) -> Mutation {
    TopK(Box::new(move |ranking, k| {
        let kept_count = compute_count(k, ranking.len());
        Ok(truncate_top_k(ranking, kept_count))
    }))
}

/// Crashes if `predicate(k, vocabulary_size)` is true, and is correct otherwise.
fn crash_if(predicate: fn(usize, usize) -> bool) -> Mutation {
    TopK(Box::new(move |ranking, k| {
        if predicate(k, ranking.len()) {
            return Err(Prediction::Crash);
        }
        Ok(truncate_top_k(ranking, k))
    }))
}

/// Keeps the tokens whose weight exceeds the weight at `rank`, or all if `rank` is out of bounds.
fn keep_weights_above_rank(mut ranking: WeightedTokens, rank: usize) -> WeightedTokens {
    if let Some(&boundary) = ranking.get(rank) {
        ranking.retain(|entry| entry.weight > boundary.weight);
    }
    ranking
}
