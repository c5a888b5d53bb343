//! Seeded properties of the one-token functions, mostly against the worked solutions.

use decoding_reference::*;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::solutions::{self, temperature::softmax as solution_softmax};
use crate::support::{
    ConstantRng, assert_close, assert_ranking, assert_sample_frequencies, create_rng,
    generate_logits, list_tokens, to_f32,
};

/// Runs `check` on `count` seeded logit vectors. The last seed printed is the one that failed.
fn for_each_logit_vector(count: u64, mut check: impl FnMut(&[f64], &mut ChaCha8Rng)) {
    for seed in 0..count {
        println!("seed {seed}");
        let mut rng = create_rng(seed);
        check(&generate_logits(&mut rng), &mut rng);
    }
}

struct Settings {
    temperature: f64,
    k: usize,
    p: f64,
}

/// Returns random settings, in which top-k and top-p are sometimes disabled.
fn generate_settings(rng: &mut ChaCha8Rng) -> Settings {
    let k = [0, 0, 1, 3, 50, 700][rng.random_range(..6_usize)];
    Settings {
        temperature: rng.random_range(0.6..3.0),
        k,
        p: rng.random_range(0.001..1.2_f64).min(1.0),
    }
}

/// Returns `logits` with all but the best `k` masked, by a stable sort.
fn mask_outside_top_k(logits: &[f64], k: usize) -> Vec<f64> {
    let mut order = Vec::from_iter(0..logits.len());
    order.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
    let mut masked = logits.to_vec();
    for &token in order.iter().skip(k) {
        masked[token] = f64::NEG_INFINITY;
    }
    masked
}

/// Returns 8 probabilities, one of them zero. None tie, so every correct
/// solution keeps the same ones.
fn generate_untied_probs(rng: &mut ChaCha8Rng) -> Vec<f64> {
    let mut logits: Vec<f64> = (0..8).map(|_| rng.random_range(0.0..3.0)).collect();
    logits[rng.random_range(1..8_usize)] = f64::NEG_INFINITY;
    solution_softmax(&logits, 1.0)
}

#[test]
fn greedy_and_softmax_match_in_both_precisions() {
    for_each_logit_vector(300, |logits, rng| {
        let expected_token = Ok(solutions::greedy::greedy(logits));
        assert_eq!(
            (greedy(logits), greedy(&to_f32(logits))),
            (expected_token, expected_token)
        );

        let temperature = 10_f64.powf(rng.random_range(-6.0..6.0));
        let expected = solution_softmax(logits, temperature);
        assert_close(&softmax(logits, temperature).unwrap(), &expected, 1e-11);
        let values_f32 = softmax(&to_f32(logits), temperature).unwrap();
        assert_close(
            &Vec::from_iter(values_f32.into_iter().map(f64::from)),
            &expected,
            1e-6,
        );
    });
}

#[test]
fn nucleus_matches_a_full_sort() {
    for_each_logit_vector(600, |logits, rng| {
        let p = 1.0 - rng.random::<f64>().powi(2).max(1e-6);
        // Rounded first, so that both precisions get the same numbers.
        let values_f32 = to_f32(&solution_softmax(logits, 1.0));
        let probs = Vec::from_iter(values_f32.iter().map(|&prob| f64::from(prob)));
        let expected = solutions::nucleus::nucleus(&probs, p).unwrap();
        assert_ranking(nucleus(&probs, p).unwrap().entries(), &expected, 1e-12);
        assert_ranking(nucleus(&values_f32, p).unwrap().entries(), &expected, 1e-12);
    });
}

#[test]
fn top_k_matches_a_full_sort() {
    for_each_logit_vector(600, |logits, rng| {
        let max_k = [5, 100, logits.len() + 1][rng.random_range(..3_usize)];
        let k = rng.random_range(1..=max_k);
        let actual = top_k(&solution_softmax(logits, 1.0), k).unwrap();
        let expected = solution_softmax(&mask_outside_top_k(logits, k), 1.0);
        assert_close(&actual.to_dense(logits.len()), &expected, 1e-12);
        assert_eq!(
            list_tokens(&actual).len(),
            expected.iter().filter(|&&prob| prob > 0.0).count()
        );
    });
}

#[test]
fn pipeline_matches_the_composition_of_its_stages() {
    for_each_logit_vector(600, |logits, rng| {
        let Settings { temperature, k, p } = generate_settings(rng);
        let p = p.min(0.999_99);
        let top = mask_outside_top_k(logits, if k == 0 { logits.len() } else { k });
        let expected =
            solutions::nucleus::nucleus(&solution_softmax(&top, temperature), p).unwrap();
        assert_ranking(
            pipeline(logits, temperature, k, p).unwrap().entries(),
            &expected,
            1e-12,
        );
    });
}

#[test]
fn sampling_matches_distribution_draw_for_the_same_seed() {
    for_each_logit_vector(300, |logits, rng| {
        let Settings { temperature, k, p } = generate_settings(rng);
        let values_f32 = to_f32(logits);
        let probs = solution_softmax(logits, temperature);
        let pipeline_distribution = pipeline(&values_f32, temperature, k, p).unwrap();
        let nucleus_distribution = nucleus(&probs, p).unwrap();
        for _ in 0..8 {
            let seed = rng.random();
            let drawn = sample(&values_f32, temperature, k, p, &mut create_rng(seed));
            assert_eq!(drawn, Ok(pipeline_distribution.draw(&mut create_rng(seed))));
            assert_eq!(
                top_p_sample(&probs, p, &mut create_rng(seed)),
                Ok(nucleus_distribution.draw(&mut create_rng(seed)))
            );
        }
    });
}

#[test]
fn extreme_rng_words_sample_kept_tokens() {
    for_each_logit_vector(600, |logits, rng| {
        let Settings { temperature, k, p } = generate_settings(rng);
        let kept = list_tokens(&pipeline(logits, temperature, k, p).unwrap());
        let sample_with_word =
            |word| sample(logits, temperature, k, p, &mut ConstantRng(word)).unwrap();
        assert_eq!(sample_with_word(0), kept[0]);
        assert!(kept.contains(&sample_with_word(u64::MAX)));
    });
}

#[test]
fn reused_sampler_matches_a_new_sampler() {
    for (k, p) in [(0, 0.9), (50, 0.95)] {
        let mut reused = Sampler::new(0.8, k, p).unwrap();
        for_each_logit_vector(100, |logits, rng| {
            assert!(reused.sample(&[logits, &[f64::NAN]].concat(), rng).is_err());
            let expected = sample(logits, 0.8, k, p, &mut rng.clone());
            assert_eq!(reused.sample(logits, rng), expected);
        });
    }
}

#[test]
fn samplers_and_worked_solutions_follow_the_exact_distributions() {
    macro_rules! check_sampler {
        ($exact:ident, $kata:ident::$draw:ident($($argument:expr),*)) => {
            let exact = $exact($($argument),*).unwrap().to_dense(8);
            assert_sample_frequencies(&exact, |rng| $draw($($argument,)* rng).unwrap());
            assert_sample_frequencies(&exact, |rng| solutions::$kata::$draw($($argument,)* rng));
        };
    }
    for seed in 0..8 {
        let rng = &mut create_rng(seed);
        let probs = generate_untied_probs(rng);
        let draft = generate_untied_probs(rng);
        let k = rng.random_range(1..9);
        let p = rng.random_range(0.1..1.0);
        check_sampler!(categorical, categorical::categorical_sample(&probs));
        check_sampler!(top_k, top_k::top_k_sample(&probs, k));
        check_sampler!(nucleus, top_p::top_p_sample(&probs, p));
        check_sampler!(pipeline, pipeline::sample(&probs, 0.2, k, p));
        check_sampler!(min_p, min_p::min_p_sample(&probs, p));
        check_sampler!(typical, typical::typical_sample(&probs, p));
        check_sampler!(
            speculative,
            speculative::speculative_sample(&probs, &draft, 0)
        );
    }
}

#[test]
fn typical_matches_a_full_sort() {
    for_each_logit_vector(200, |logits, rng| {
        let probs = solution_softmax(logits, 1.0);
        let mass = rng.random_range(0.01..0.999);
        let entropy = entropy(&probs).unwrap();
        let distance = |token: &usize| (-probs[*token].ln() - entropy).abs();
        let mut order = Vec::from_iter(0..probs.len());
        order.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let mut total = 0.0;
        order.retain(|&token| {
            let is_kept = total < mass;
            total += probs[token];
            is_kept
        });
        assert_eq!(list_tokens(&typical(&probs, mass).unwrap()), order);
    });
}

#[test]
fn batch_rows_are_independent_and_have_their_own_p() {
    let rows = [vec![0.5, 0.3, 0.2], vec![0.2, 0.3, 0.5]];
    let ps = [0.7, 1.0];
    let joint = Vec::from_iter(
        [0.625, 0.375]
            .iter()
            .flat_map(|a| rows[1].iter().map(move |b| a * b)),
    );
    let to_joint_index = |pair: Vec<usize>| pair[0] * 3 + pair[1];
    assert_sample_frequencies(&joint, |rng| {
        to_joint_index(batch_sample(&rows, &ps, rng).unwrap())
    });
    assert_sample_frequencies(&joint, |rng| {
        to_joint_index(solutions::batch::batch_sample(&rows, &ps, rng))
    });
}

#[test]
fn speculative_marginal_equals_the_target() {
    for seed in 0..50 {
        let rng = &mut create_rng(seed);
        let target = generate_untied_probs(rng);
        let draft = generate_untied_probs(rng);
        let mut average = vec![0.0; target.len()];
        for &(proposed, draft_prob) in categorical(&draft).unwrap().entries() {
            for &(token, prob) in speculative(&target, &draft, proposed).unwrap().entries() {
                average[token] += draft_prob * prob;
            }
        }
        assert_close(&average, &target, 1e-12);
    }
}

#[test]
fn repetition_processors_match_the_worked_solutions() {
    for_each_logit_vector(200, |logits, rng| {
        let length = rng.random_range(0..30);
        let history = Vec::from_iter((0..length).map(|_| rng.random_range(..logits.len().min(4))));
        let penalty = rng.random_range(0.1..10.0);
        let n = rng.random_range(1..5);
        let expected = solutions::repetition_penalty::repetition_penalty(logits, &history, penalty);
        assert_close(
            &repetition_penalty(logits, &history, penalty).unwrap(),
            &expected,
            1e-12,
        );
        let expected = solutions::no_repeat_ngram::banned_tokens(&history, n);
        assert_eq!(banned_tokens(&history, n), Ok(expected));
    });
}

#[test]
fn uniform_on_a_cdf_boundary_selects_the_later_token() {
    let one_half = 1 << 63;
    assert_eq!(
        categorical_sample(&[0.5, 0.5], &mut ConstantRng(one_half)),
        Ok(1)
    );
}
