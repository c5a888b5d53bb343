//! The sampled decoding loop.

use decoding_reference::{Error, generate, greedy_decode};
use rand::RngExt;

use crate::solutions;
use crate::support::{assert_sample_frequencies, create_rng, to_log_probs};

/// The probabilities after each token. Token 3 is `eos`.
const BIGRAMS: [[f64; 4]; 4] = [
    [0.05, 0.6, 0.2, 0.15],
    [0.05, 0.1, 0.6, 0.25],
    [0.3, 0.06, 0.04, 0.6],
    [0.4, 0.3, 0.2, 0.1],
];

fn run_bigram_model(context: &[usize]) -> Vec<f64> {
    to_log_probs(&BIGRAMS[context[context.len() - 1]])
}

/// Returns logits that depend on every token of `context`.
fn run_hashed_model(context: &[usize]) -> Vec<f64> {
    let hash = |hash: u64, token: &usize| hash.wrapping_mul(31).wrapping_add(*token as u64 + 1);
    let mut rng = create_rng(context.iter().fold(0, hash));
    (0..9).map(|_| rng.random_range(-3.0..0.0)).collect()
}

#[test]
fn sequence_probability_is_the_product_of_the_truncated_steps() {
    let sequences: [&[usize]; 4] = [&[1, 2], &[1, 3], &[2, 3], &[2, 0]];
    let probs = [
        0.75 * 0.6 / 0.85,
        0.75 * 0.25 / 0.85,
        0.25 * 0.6 / 0.9,
        0.25 * 0.3 / 0.9,
    ];
    assert_sample_frequencies(&probs, |rng| {
        let tokens = generate(run_bigram_model, &[0], 2, Some(3), 1.0, 2, 1.0, rng).unwrap();
        sequences
            .iter()
            .position(|sequence| *sequence == tokens)
            .unwrap()
    });
}

#[test]
fn generate_matches_the_worked_solution_for_the_same_seed() {
    for seed in 0..300 {
        let mut rng = create_rng(seed);
        let prompt = [rng.random_range(0..9), rng.random_range(0..9)];
        let limit = rng.random_range(0..12);
        let eos = rng.random_bool(0.7).then(|| rng.random_range(0..9));
        let temperature = rng.random_range(0.2..3.0);
        let k = rng.random_range(0..12);
        let p = rng.random_range(0.2..1.0);
        let model = &run_hashed_model;
        let expected = solutions::generate::generate(
            model,
            &prompt,
            limit,
            eos,
            temperature,
            k,
            p,
            &mut rng.clone(),
        );
        let actual = generate(model, &prompt, limit, eos, temperature, k, p, &mut rng);
        assert_eq!(actual, Ok(expected), "seed {seed}");
    }
}

#[test]
fn temperature_zero_is_greedy_decoding() {
    for eos in [None, Some(0), Some(4)] {
        assert_eq!(
            generate(
                run_hashed_model,
                &[4, 0],
                30,
                eos,
                0.0,
                5,
                0.9,
                &mut create_rng(0)
            ),
            greedy_decode(run_hashed_model, &[4, 0], 30, eos)
        );
    }
}

#[test]
fn zero_steps_validate_the_settings_and_never_call_the_model() {
    let model = |_: &[usize]| -> Vec<f32> { panic!("the model was called") };
    let generate_with_p = |p| generate(model, &[0], 0, None, 1.0, 0, p, &mut create_rng(0));
    assert_eq!(generate_with_p(1.0), Ok(Vec::new()));
    assert!(matches!(
        generate_with_p(0.0),
        Err(Error::InvalidSetting { name: "p", .. })
    ));
}
