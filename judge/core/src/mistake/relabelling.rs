//! Mistakes in mapping the result of a truncation back to token indices.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::Detection::Variants;
use super::Mutation::Relabel;
use super::numeric_types::{NARROW_INDEX_MODULI, define_narrow_index};
use super::stages::truncate_top_k;
use super::symptoms::define_wrong_tokens;
use super::{Mistake, Mutation, WeightedTokens};
use crate::math::{WeightedToken, enumerate_weights, rank_tokens};

/// Fixed numbers of candidates to which solutions limit their search.
pub(super) const CANDIDATE_LIMITS: [usize; 24] = [
    20, 32, 40, 50, 64, 100, 128, 200, 256, 500, 512, 1000, 1024, 2000, 2048, 4096, 8192, 10_000,
    16_384, 20_000, 32_768, 50_000, 65_536, 100_000,
];

/// Numbers of tokens that solutions keep whatever the cut.
const MIN_KEPT_COUNTS: [usize; 5] = [2, 3, 4, 5, 10];
/// Probabilities below which solutions discard a token.
const MIN_PROBABILITIES: [f64; 5] = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6];

pub(super) fn define_hidden_cap() -> Mistake {
    let variants =
        CANDIDATE_LIMITS.map(|limit| Relabel(Box::new(move |_, kept| truncate_top_k(kept, limit))));
    Mistake {
        id: "top-p-hidden-cap",
        title: "only a fixed number of the best tokens is considered",
        explanation: "This input keeps {kept} of its {vocabulary}, and no fixed number is \
                enough when the distribution is flat. Here {failure}.",
        detection: Variants(variants.into()),
    }
}

pub(crate) fn define_returns_rank() -> Mistake {
    Mistake {
        id: "top-p-returns-rank",
        title: "a position in a sorted or filtered list is returned, not the token's index",
        explanation: "Sorting and filtering move tokens, so each position has to be turned \
                back into the index that it came from. Here {failure}.",
        detection: Variants(vec![
            Relabel(Box::new(|_, kept| label_by_position(&kept))),
            Relabel(Box::new(|_, mut kept| {
                kept.sort_by_key(|entry| entry.token);
                label_by_position(&kept)
            })),
            map_tokens(|position| position.kept_count - 1 - position.rank),
            map_tokens(|position| position.ranking.len() - 1 - position.rank),
            Relabel(Box::new(|probs, mut kept| {
                let zero_tokens = probs.iter().positions(|prob| *prob == 0.0).collect_vec();
                for entry in &mut kept {
                    entry.token -= zero_tokens.partition_point(|token| *token < entry.token);
                }
                kept
            })),
        ]),
    }
}

pub(super) fn define_mask_not_unsorted() -> Mistake {
    Mistake {
        id: "top-p-mask-not-unsorted",
        title: "the right number of tokens is kept, but from the front of the vocabulary",
        explanation: "A count or a mask that is made in sorted order has to be carried back \
                through the sort. Here the best token is {best}, and {failure}.",
        detection: Variants(vec![Relabel(Box::new(|probs, kept| {
            enumerate_weights(probs.iter().copied().take(kept.len()))
        }))]),
    }
}

/// Lists the mistakes that have the same id in every kata.
pub(crate) fn list_mistakes() -> Vec<Mistake> {
    vec![
        define_hidden_cap(),
        Mistake {
            id: "top-k-argsort-as-rank",
            title: "the sorting order is taken for each token's rank",
            explanation: "An argsort says which token is at each rank, not which rank each token \
                has. Here the best token is {best}, and {failure}.",
            detection: Variants(vec![Relabel(Box::new(select_by_argsort))]),
        },
        Mistake {
            id: "top-k-index-by-value",
            title: "tokens of equal probability all come out as one of them",
            explanation: "Looking a token up by its probability cannot tell equals apart, so \
                carry the indices along. Here {failure}.",
            detection: Variants(vec![
                Relabel(Box::new(|_, mut kept| {
                    for rank in 1..kept.len() {
                        if kept[rank].weight == kept[rank - 1].weight {
                            kept[rank].token = kept[rank - 1].token;
                        }
                    }
                    kept
                })),
                Relabel(Box::new(|probs, mut kept| {
                    let last_tokens: HashMap<u64, usize> =
                        probs.iter().map(|prob| prob.to_bits()).zip(0..).collect();
                    for entry in &mut kept {
                        entry.token = last_tokens[&probs[entry.token].to_bits()];
                    }
                    kept
                })),
            ]),
        },
        Mistake {
            detection: Variants(NARROW_INDEX_MODULI.map(wrap_token_indices).into()),
            ..define_narrow_index()
        },
        Mistake {
            id: "index-off-by-one",
            title: "every token index is one too high",
            explanation: "Tokens count from 0, so the best one here is {best}. With your indices, \
                {failure}.",
            detection: Variants(vec![Relabel(Box::new(|_, mut kept| {
                for entry in &mut kept {
                    entry.token += 1;
                }
                kept
            }))]),
        },
        Mistake {
            id: "drops-small-probabilities",
            title: "tokens below a fixed probability are dropped",
            explanation: "However small a kept probability is, its token has to come that often. \
                Here {failure}.",
            detection: Variants(MIN_PROBABILITIES.map(drop_below).into()),
        },
        Mistake {
            detection: Variants(vec![
                map_tokens(|position| position.ranking[position.token].token),
                map_tokens(|position| position.ranks[position.rank]),
                map_tokens(|position| position.ranking.len() - 1 - position.token),
                map_tokens(|position| {
                    position.ranking[position.ranking.len() - 1 - position.rank].token
                }),
            ]),
            ..define_wrong_tokens()
        },
        Mistake {
            id: "weights-mismatched",
            title: "the kept tokens get the probabilities of other tokens",
            explanation: "The tokens and their weights are in different orders, so reorder both \
                with the same indices. Here {failure}.",
            detection: Variants(vec![
                replace_kept_weights(|_, kept| {
                    kept.iter().rev().map(|entry| entry.weight).collect()
                }),
                replace_kept_weights(|_, kept| {
                    kept.iter()
                        .sorted_by_key(|entry| entry.token)
                        .map(|entry| entry.weight)
                        .collect()
                }),
                replace_kept_weights(|probs, _| probs.to_vec()),
                replace_kept_weights(|probs, kept| {
                    let ranking = rank_tokens(probs);
                    kept.iter()
                        .map(|entry| ranking[entry.token].weight)
                        .collect()
                }),
                Relabel(Box::new(|_, mut kept| {
                    let tokens = kept.iter().map(|entry| entry.token).sorted().collect_vec();
                    for (entry, token) in kept.iter_mut().zip(tokens) {
                        entry.token = token;
                    }
                    kept
                })),
            ]),
        },
    ]
}

/// Lists the mistakes that alter the kept set of any cut.
pub(crate) fn list_kept_set_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "cut-minimum-count",
            title: "a minimum number of tokens always stays",
            explanation: "The cut alone decides how many tokens stay, and here that is {kept}. \
                Yours adds the next best ones.",
            detection: Variants(MIN_KEPT_COUNTS.map(keep_at_least).into()),
        },
        Mistake {
            id: "cut-inverted",
            title: "the tokens that should be cut are the ones that stay",
            explanation: "A mask can mean keep or remove, so check which yours is. Here token \
                {best} should stay, and {failure}.",
            detection: Variants(vec![Relabel(Box::new(|probs, kept| {
                let mut removed = enumerate_weights(probs.iter().copied());
                let kept_tokens: HashSet<usize> = kept.iter().map(|entry| entry.token).collect();
                removed.retain(|entry| !kept_tokens.contains(&entry.token));
                removed
            }))]),
        },
        Mistake {
            id: "cut-drops-best",
            title: "the first token of the ranking is cut",
            explanation: "Token {best} comes first, and always stays. Look for a slice that \
                starts at 1, or a shifted mask whose first entry is not reset.",
            detection: Variants(vec![
                Relabel(Box::new(|_, kept| kept.into_iter().skip(1).collect())),
                Relabel(Box::new(|_, mut kept| {
                    if kept.len() > 1 {
                        kept.remove(0);
                    }
                    kept
                })),
            ]),
        },
        Mistake {
            id: "cut-keeps-only-last",
            title: "only the last token of the kept set stays",
            explanation: "Token {crossing} ends the kept set, and every token before it stays \
                too. Here {failure}.",
            detection: Variants(vec![Relabel(Box::new(|_, mut kept| {
                kept.pop().into_iter().collect()
            }))]),
        },
        Mistake {
            id: "cut-masks-with-zero",
            title: "removed tokens act as if their log-probability were 0",
            explanation: "A logarithm of 0 stands for a probability of 1, and only -inf removes \
                a token. Here {failure}.",
            detection: Variants(vec![Relabel(Box::new(|probs, kept| {
                let mut weights = vec![1.0; probs.len()];
                for entry in kept {
                    weights[entry.token] = entry.weight;
                }
                enumerate_weights(weights)
            }))]),
        },
    ]
}

/// Where one kept token stands.
struct Position<'a> {
    token: usize,
    /// Its index among the kept tokens.
    rank: usize,
    kept_count: usize,
    /// The whole vocabulary, by descending probability.
    ranking: &'a [WeightedToken],
    /// Each token's index in `ranking`.
    ranks: &'a [usize],
}

/// Gives each kept weight to the token that `map` returns.
fn map_tokens(map: fn(Position) -> usize) -> Mutation {
    Relabel(Box::new(move |probs, mut kept| {
        let ranking = rank_tokens(probs);
        let mut ranks = vec![0; probs.len()];
        for (rank, entry) in ranking.iter().enumerate() {
            ranks[entry.token] = rank;
        }
        let kept_count = kept.len();
        for (rank, entry) in kept.iter_mut().enumerate() {
            entry.token = map(Position {
                token: entry.token,
                rank,
                kept_count,
                ranking: &ranking,
                ranks: &ranks,
            });
        }
        kept
    }))
}

/// Gives the kept tokens, in their order, the weights that `list_weights(probs, kept)` returns.
fn replace_kept_weights(list_weights: fn(&[f64], &[WeightedToken]) -> Vec<f64>) -> Mutation {
    Relabel(Box::new(move |probs, mut kept| {
        let weights = list_weights(probs, &kept);
        for (entry, weight) in kept.iter_mut().zip(weights) {
            entry.weight = weight;
        }
        kept
    }))
}

fn keep_at_least(min_count: usize) -> Mutation {
    Relabel(Box::new(move |probs, kept| {
        if kept.len() >= min_count {
            return kept;
        }
        truncate_top_k(rank_tokens(probs), min_count)
    }))
}

fn drop_below(min_probability: f64) -> Mutation {
    Relabel(Box::new(move |probs, mut kept| {
        kept.retain(|entry| probs[entry.token] >= min_probability);
        kept
    }))
}

fn label_by_position(kept: &[WeightedToken]) -> WeightedTokens {
    enumerate_weights(kept.iter().map(|entry| entry.weight))
}

/// Keeps each token for which `argsort[token]`, in place of its rank, is below the kept count.
fn select_by_argsort(probs: &[f64], kept: WeightedTokens) -> WeightedTokens {
    let argsort = rank_tokens(probs);
    let mut selected = enumerate_weights(probs.iter().copied());
    selected.retain(|entry| argsort[entry.token].token < kept.len());
    selected
}

fn wrap_token_indices(modulus: usize) -> Mutation {
    Relabel(Box::new(move |_, mut kept| {
        for entry in &mut kept {
            entry.token %= modulus;
        }
        kept
    }))
}
