//! The known mistakes of `batch`.

use itertools::{Itertools, concat};
use judge_driver::Value;

use super::{BatchArgs, simulate_rows};
use crate::math::{find_max, rank_tokens};
use crate::mistake::Detection::{FailsWhenever, Variants};
use crate::mistake::Mutation::{Algorithm, Arguments, Stages};
use crate::mistake::stages::{
    compute_nucleus_size, count_prefix_while, replace_weights, truncate_top_k, truncate_top_p,
};
use crate::mistake::{Mistake, Mutation, Prediction, WeightedTokens, sampling, top_p};

/// A sum down the columns takes time that is quadratic in the number of rows.
const MAX_SUMMED_ROW_COUNT: usize = 16;

pub(super) fn list_mistakes() -> Vec<Mistake> {
    concat([
        list_own_mistakes(),
        sampling::list_mistakes(),
        top_p::list_nucleus_mistakes(),
        top_p::list_prefix_mistakes(),
        sampling::list_post_truncation_mistakes(),
    ])
}

fn list_own_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "batch-settings-wrong-row",
            title: "a row is cut with another row's p",
            explanation: "Each row has its own entry in ps = {ps}, and the two have to stay \
                together. Here {failure}.",
            detection: Variants(vec![
                mutate_ps(|ps| ps.reverse()),
                mutate_ps(|ps| ps.fill(ps[0])),
                mutate_ps(|ps| ps.fill(ps[ps.len() - 1])),
                mutate_ps(|ps| ps.rotate_left(1)),
                mutate_ps(|ps| ps.rotate_right(1)),
                mutate_ps(|ps| ps.sort_by(f64::total_cmp)),
                mutate_ps(|ps| ps.sort_by(|a, b| b.total_cmp(a))),
            ]),
        },
        Mistake {
            id: "batch-shared-setting",
            title: "one p serves every row",
            explanation: "Each row has its own entry in ps = {ps}, and yours uses their minimum, \
                maximum or mean. Here {failure}.",
            detection: Variants(vec![
                mutate_ps(|ps| ps.fill(find_max(ps))),
                mutate_ps(|ps| ps.fill(ps.iter().copied().fold(1.0, f64::min))),
                mutate_ps(|ps| ps.fill(ps.iter().sum::<f64>() / ps.len() as f64)),
            ]),
        },
        Mistake {
            id: "batch-guard-on-first-row",
            title: "the first row is never cut, and another can be left with nothing",
            explanation: "Index 0 of a matrix is a whole row, so check the axis of a guard that \
                keeps the best token. Here {failure}.",
            detection: Variants(vec![
                guard_first_row(|ranking, p| {
                    let kept_count = count_prefix_while(&ranking, |sum| sum <= p);
                    truncate_top_k(ranking, kept_count)
                }),
                guard_first_row(truncate_top_p),
            ]),
        },
        Mistake {
            id: "batch-shared-order",
            title: "a row's tokens follow another row's ranking",
            explanation: "Each row ranks its tokens differently. Look for a sort order that the \
                rows share, or a list that one row leaves to the next. Here {failure}.",
            detection: Variants(vec![
                reuse_ranking(|rows| &rows[0]),
                reuse_ranking(|rows| &rows[rows.len() - 1]),
            ]),
        },
        Mistake {
            id: "batch-shared-draw",
            title: "equal rows always get the same token",
            explanation: "Each row needs a random number of its own, or a batch holds near \
                copies. Look for one number, or one seed, that serves them all. Here {failure}.",
            detection: Variants(vec![Algorithm(Box::new(
                |input| match BatchArgs::from_input(input) {
                    BatchArgs { rows: [_], .. } => Prediction::Correct,
                    BatchArgs { rows, ps } if rows[0] == rows[1] && ps[0] == ps[1] => {
                        Prediction::IdenticalRows
                    }
                    _ => Prediction::CorrelatedRows,
                },
            ))]),
        },
        Mistake {
            id: "batch-dependent-rows",
            title: "the rows are not drawn independently",
            explanation: "Each row on its own looks right, but each needs a random number that no \
                other row's depends on. Here {failure}.",
            detection: Variants(vec![Algorithm(Box::new(|input| {
                Prediction::CorrelatedRows.only_if(input.row_count() > 1)
            }))]),
        },
        Mistake {
            id: "batch-wrong-row",
            title: "a row's token is drawn from another row's probabilities",
            explanation: "Entry i of the answer belongs to row i. Look for a reversal along the \
                wrong axis, or an index that stays the same. Here {failure}.",
            detection: Variants(vec![
                select_rows(|_, _| 0, false),
                select_rows(|_, _| 0, true),
                select_rows(|_, count| count - 1, false),
                select_rows(|_, count| count - 1, true),
                select_rows(|index, count| count - 1 - index, false),
                select_rows(|index, count| count - 1 - index, true),
            ]),
        },
        Mistake {
            id: "batch-reverses-rows",
            title: "a row is ranked by another row's order, from the least probable token",
            explanation: "Reversing a matrix reverses its rows, unless you name the other axis. \
                Here {failure}.",
            detection: Variants(vec![Stages(Box::new(|input, simulator| {
                let rows = BatchArgs::from_input(input).rows;
                simulate_rows(input, simulator, |row_index, _, p| {
                    let mut ranking = rank_tokens(&rows[rows.len() - 1 - row_index]);
                    ranking.reverse();
                    simulator.truncate_top_p(replace_weights(ranking, &rows[row_index]), p)
                })
            }))]),
        },
        Mistake {
            id: "batch-shared-count",
            title: "every row keeps the same number of tokens",
            explanation: "Nuclei differ in size, so mask each row and do not slice the matrix. \
                Here {failure}.",
            detection: Variants(vec![
                share_kept_count(|counts| counts.iter().max()),
                share_kept_count(|counts| counts.iter().min()),
                share_kept_count(<[usize]>::first),
                share_kept_count(<[usize]>::last),
            ]),
        },
        Mistake {
            id: "batch-total-across-rows",
            title: "the rows after the first are cut too early",
            explanation: "Each row has a running total of its own, so check the axis of the sum \
                and where its variable is reset. Here {failure}.",
            detection: Variants(vec![
                Stages(Box::new(|input, simulator| {
                    simulate_rows(input, simulator, |row_index, ranking, p| {
                        simulator.truncate_top_p(ranking, if row_index == 0 { p } else { 0.0 })
                    })
                })),
                Stages(Box::new(|input, simulator| {
                    let rankings = BatchArgs::from_input(input)
                        .rows
                        .iter()
                        .map(|row| rank_tokens(row))
                        .collect_vec();
                    if rankings.len() > MAX_SUMMED_ROW_COUNT {
                        return Err(Prediction::Unknown);
                    }
                    simulate_rows(input, simulator, |row_index, ranking, p| {
                        let sum_column = |rank: usize| -> f64 {
                            rankings[..row_index]
                                .iter()
                                .map(|row| row[rank].weight)
                                .sum()
                        };
                        Ok(ranking
                            .into_iter()
                            .enumerate()
                            .filter(|(rank, _)| sum_column(*rank) < p)
                            .map(|(_, entry)| entry)
                            .collect())
                    })
                })),
            ]),
        },
        Mistake {
            id: "batch-needs-square",
            title: "a batch whose rows are not as many as its tokens is not handled",
            explanation: "A vector with one entry for each row lines up with the columns, unless \
                you make it a column itself. Here {failure}.",
            detection: FailsWhenever(Box::new(|input| {
                ![1, input.vocabulary_size()].contains(&input.row_count())
            })),
        },
    ]
}

fn mutate_ps(mutate: fn(&mut [f64])) -> Mutation {
    Arguments(Box::new(move |input| {
        let mut ps = BatchArgs::from_input(input).ps.to_vec();
        mutate(&mut ps);
        input.with_argument("ps", Value::Vector(ps.into()))
    }))
}

/// Keeps all of row 0. Another row is empty if its first token exceeds `p`, and is otherwise
/// passed to `truncate`.
fn guard_first_row(truncate: fn(WeightedTokens, f64) -> WeightedTokens) -> Mutation {
    Stages(Box::new(move |input, simulator| {
        simulate_rows(input, simulator, |row_index, ranking, p| {
            if row_index == 0 {
                return Ok(ranking);
            }
            if ranking[0].weight > p {
                return Ok(Vec::new());
            }
            Ok(truncate(ranking, p))
        })
    }))
}

/// Maps the ranks of every row to tokens with the ranking of `select_row(rows)`.
fn reuse_ranking(select_row: fn(&[Vec<f64>]) -> &[f64]) -> Mutation {
    Stages(Box::new(move |input, simulator| {
        let shared_ranking = rank_tokens(select_row(BatchArgs::from_input(input).rows));
        simulate_rows(input, simulator, |_, ranking, p| {
            let mut kept = simulator.truncate_top_p(ranking, p)?;
            for (entry, shared_entry) in kept.iter_mut().zip(&shared_ranking) {
                entry.token = shared_entry.token;
            }
            Ok(kept)
        })
    }))
}

/// Replaces each row with the row `select(index, row_count)`, and its `p` too if `moves_p` is set.
fn select_rows(select: fn(usize, usize) -> usize, moves_p: bool) -> Mutation {
    Arguments(Box::new(move |input| {
        let BatchArgs { rows, ps } = BatchArgs::from_input(input);
        let indices = (0..rows.len()).map(|index| select(index, rows.len()));
        let selected_rows = indices.clone().map(|index| rows[index].clone()).collect();
        let input = input.with_argument("rows", Value::Rows(selected_rows));
        if !moves_p {
            return input;
        }
        input.with_argument(
            "ps",
            Value::Vector(indices.map(|index| ps[index]).collect()),
        )
    }))
}

/// Keeps `select(nucleus_sizes)` tokens in every row.
fn share_kept_count(select: fn(&[usize]) -> Option<&usize>) -> Mutation {
    Stages(Box::new(move |input, simulator| {
        let BatchArgs { rows, ps } = BatchArgs::from_input(input);
        let sizes = rows
            .iter()
            .zip(ps)
            .map(|(row, p)| compute_nucleus_size(&rank_tokens(row), *p))
            .collect_vec();
        let kept_count = *select(&sizes).expect("a batch has a row");
        simulate_rows(input, simulator, |_, ranking, _| {
            Ok(truncate_top_k(ranking, kept_count))
        })
    }))
}
