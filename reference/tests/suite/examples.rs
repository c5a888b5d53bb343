//! The worked examples that the lessons are written around.

use decoding_reference::*;

use crate::support::{
    assert_close, assert_ranking, assert_sample_frequencies, list_tokens, to_f32, to_log_probs,
    to_scored_sequences,
};

/// "The cat sat on the": mat, floor, sofa, bed, roof, and a tail that sums to 0.05.
fn build_cat_probs() -> Vec<f64> {
    [&[0.40, 0.25, 0.15, 0.10, 0.05][..], &[0.005; 10]].concat()
}

#[track_caller]
fn assert_entries(actual: Result<Distribution, Error>, expected: &[(usize, f64)]) {
    assert_ranking(actual.unwrap().entries(), expected, 1e-12);
}

fn build_bigram_model(table: &[[f64; 4]; 4]) -> impl Fn(&[usize]) -> Vec<f64> {
    |context| to_log_probs(&table[context[context.len() - 1]])
}

#[test]
fn top_k_keeps_a_fixed_count() {
    assert_entries(top_k(&[0.1, 0.05, 0.7, 0.15], 1), &[(2, 1.0)]);
    assert_entries(
        top_k(&[0.6, 0.3, 0.05, 0.03, 0.02], 2),
        &[(0, 2.0 / 3.0), (1, 1.0 / 3.0)],
    );
    assert_entries(
        top_k(&[0.15, 0.2, 0.5, 0.15], 2),
        &[(2, 5.0 / 7.0), (1, 2.0 / 7.0)],
    );
    assert_entries(
        top_k(&build_cat_probs(), 3),
        &[(0, 0.5), (1, 0.3125), (2, 0.1875)],
    );
}

#[test]
fn top_k_at_or_beyond_the_vocabulary_keeps_everything() {
    for k in [15, 16, usize::MAX] {
        assert_close(
            &top_k(&build_cat_probs(), k).unwrap().to_dense(15),
            &build_cat_probs(),
            1e-12,
        );
    }
}

#[test]
fn tie_at_the_cutoff_keeps_the_lowest_index() {
    let probs = [0.2, 0.2, 0.4, 0.2];
    assert_entries(top_k(&probs, 2), &[(2, 2.0 / 3.0), (0, 1.0 / 3.0)]);
    assert_entries(nucleus(&probs, 0.5), &[(2, 2.0 / 3.0), (0, 1.0 / 3.0)]);
}

#[test]
fn nucleus_includes_the_token_that_crosses_p() {
    let expected = [(0, 0.55 / 0.92), (1, 0.25 / 0.92), (2, 0.12 / 0.92)];
    assert_entries(nucleus(&[0.55, 0.25, 0.12, 0.08], 0.9), &expected);
}

#[test]
fn nucleus_ends_where_the_cumulative_sum_equals_p() {
    let expected = [
        (0, 4.0 / 9.0),
        (1, 5.0 / 18.0),
        (2, 1.0 / 6.0),
        (3, 1.0 / 9.0),
    ];
    assert_entries(nucleus(&build_cat_probs(), 0.9), &expected);
    assert_eq!(
        list_tokens(&nucleus(&to_f32(&build_cat_probs()), 0.9).unwrap()),
        [0, 1, 2, 3]
    );
    assert_eq!(
        nucleus(&[1.0 / 1024.0; 1024], 0.25)
            .unwrap()
            .entries()
            .len(),
        256
    );

    let two_levels = [[1.0 / 1024.0; 256], [3.0 / 1024.0; 256]].concat();
    assert_eq!(
        list_tokens(&nucleus(&two_levels, 0.75).unwrap()),
        Vec::from_iter(256..512)
    );
}

#[test]
fn nucleus_size_depends_on_the_distribution_unlike_top_k() {
    let peaked_probs = [0.93, 0.04, 0.02, 0.01];
    assert_eq!(list_tokens(&nucleus(&peaked_probs, 0.9).unwrap()), [0]);
    assert_eq!(list_tokens(&top_k(&peaked_probs, 3).unwrap()), [0, 1, 2]);

    let flat_probs = [
        &[0.11, 0.11, 0.1, 0.1, 0.1, 0.1, 0.09, 0.09][..],
        &[0.04; 5],
    ]
    .concat();
    assert_eq!(nucleus(&flat_probs, 0.9).unwrap().entries().len(), 11);
    assert_eq!(list_tokens(&top_k(&flat_probs, 3).unwrap()), [0, 1, 2]);
}

#[test]
fn p_near_zero_keeps_the_best_token() {
    assert_entries(nucleus(&[0.3, 0.5, 0.2], 1e-300), &[(1, 1.0)]);
}

#[test]
fn p_of_one_keeps_every_token_above_zero() {
    assert_eq!(
        list_tokens(&nucleus(&[0.7, 0.2, 0.1], 1.0).unwrap()),
        [0, 1, 2]
    );
    assert_eq!(nucleus(&[0.1; 10], 1.0).unwrap().entries().len(), 10);
    let saturating_probs = [1e-30, 0.0, 1.0];
    assert_eq!(
        list_tokens(&nucleus(&saturating_probs, 1.0).unwrap()),
        [2, 0]
    );
    assert_eq!(
        list_tokens(&typical(&saturating_probs, 1.0).unwrap()),
        [2, 0]
    );
}

#[test]
fn sum_below_p_keeps_every_token_above_zero() {
    assert_eq!(
        list_tokens(&nucleus(&[0.0, 0.333, 0.666], 0.9999).unwrap()),
        [2, 1]
    );
}

#[test]
fn categorical_draws_each_token_at_its_own_probability() {
    let probs = build_cat_probs();
    assert_close(&categorical(&probs).unwrap().to_dense(15), &probs, 1e-12);
    assert_sample_frequencies(&probs, |rng| categorical_sample(&probs, rng).unwrap());
    assert_sample_frequencies(&[0.95, 0.05], |rng| {
        usize::from(categorical_sample(&probs, rng).unwrap() >= 5)
    });
}

#[test]
fn greedy_returns_the_most_probable_token() {
    assert_eq!(greedy(&to_log_probs(&build_cat_probs())), Ok(0));
}

#[test]
fn temperature_sharpens_and_flattens() {
    let logits = [to_log_probs(&build_cat_probs()), vec![f64::NEG_INFINITY]].concat();
    let softmax_at = |temperature| softmax(&logits, temperature).unwrap();
    assert_close(&softmax_at(1.0)[..15], &build_cat_probs(), 1e-12);
    assert!(softmax_at(0.2)[0] > 0.9);
    assert!(softmax_at(1.5)[0] < 0.3 && softmax_at(1.5)[14] > 0.01);
    assert_eq!(softmax_at(1e-6), [&[1.0][..], &[0.0; 15]].concat());
    assert_close(
        &softmax_at(1e6),
        &[&[1.0 / 15.0; 15][..], &[0.0]].concat(),
        1e-6,
    );
}

#[test]
fn pipeline_reduces_to_the_simpler_samplers() {
    let logits = to_log_probs(&build_cat_probs());
    assert_eq!(
        list_tokens(&pipeline(&logits, 0.8, 50, 0.95).unwrap()),
        [0, 1, 2, 3, 4]
    );
    // At temperature 1 the cumulative sum equals 0.95, so rounding determines the size.
    assert!((5..=6).contains(&pipeline(&logits, 1.0, 50, 0.95).unwrap().entries().len()));
    assert_entries(pipeline(&logits, 1.0, 1, 0.95), &[(0, 1.0)]);
    assert_close(
        &pipeline(&logits, 1.0, 0, 1.0).unwrap().to_dense(15),
        &build_cat_probs(),
        1e-12,
    );
    assert_entries(pipeline(&[1.0, 3.0, 3.0], 0.0, 50, 0.95), &[(1, 1.0)]);
}

#[test]
fn typical_lists_the_nearest_to_the_entropy_first() {
    let probs = [0.5, 0.25, 0.125, 0.0, 0.125];
    assert_close(&[entropy(&probs).unwrap()], &[1.75 * 2.0_f64.ln()], 1e-12);
    assert_entries(typical(&probs, 0.7), &[(1, 1.0 / 3.0), (0, 2.0 / 3.0)]);
}

#[test]
fn min_p_keeps_a_token_on_the_threshold() {
    assert_entries(
        min_p(&[0.25, 0.5, 0.125, 0.125], 0.5),
        &[(1, 2.0 / 3.0), (0, 1.0 / 3.0)],
    );
}

#[test]
fn distribution_provides_inverse_cdf_and_probability_lookup() {
    let distribution = categorical(&[1.0, 0.0, 3.0]).unwrap();
    assert_eq!(
        [0.0, 0.74, 0.75, 1.0].map(|u| distribution.token_at(u)),
        [2, 2, 0, 0]
    );
    assert_eq!(
        [0, 1, 2, 9].map(|token| distribution.probability(token)),
        [0.25, 0.0, 0.75, 0.0]
    );
    assert_eq!(distribution.to_dense(2), [0.25, 0.0]);
}

/// After token 0, a more probable token has a less probable best continuation.
const GREEDY_SUBOPTIMAL_TABLE: [[f64; 4]; 4] = [
    [0.0, 0.4, 0.35, 0.25],
    [0.3, 0.25, 0.25, 0.2],
    [0.6, 0.2, 0.1, 0.1],
    [1.0, 0.0, 0.0, 0.0],
];

#[test]
fn greedy_decode_repeats_a_cycle_until_the_limit() {
    let decoded = greedy_decode(build_bigram_model(&GREEDY_SUBOPTIMAL_TABLE), &[0], 5, None);
    assert_eq!(decoded.unwrap(), [1, 0, 1, 0, 1]);
}

#[test]
fn wider_beam_improves_on_greedy_but_can_miss_the_optimum() {
    let search = |width| {
        to_scored_sequences(
            beam_search(
                build_bigram_model(&GREEDY_SUBOPTIMAL_TABLE),
                &[0],
                width,
                2,
                None,
            )
            .unwrap(),
        )
    };
    assert_ranking(&search(1), &[(vec![1, 0], 0.12_f64.ln())], 1e-12);
    assert_ranking(&search(2)[..1], &[(vec![2, 0], 0.21_f64.ln())], 1e-12);
    assert_ranking(&search(3)[..1], &[(vec![3, 0], 0.25_f64.ln())], 1e-12);
}
