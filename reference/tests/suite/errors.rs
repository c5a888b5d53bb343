//! Invalid input returns a typed error, and extreme valid input returns a result.

use decoding_reference::*;

use crate::support::{create_rng, list_tokens};

const UNIFORM: [f64; 2] = [0.5, 0.5];

fn predict_uniform(_: &[usize]) -> Vec<f64> {
    UNIFORM.map(f64::ln).to_vec()
}

/// Returns the error of each function that takes logits.
fn collect_logit_errors<F: Float>(logits: &[F]) -> Vec<Option<Error>> {
    let model = |_: &[usize]| logits.to_vec();
    vec![
        greedy(logits).err(),
        softmax(logits, 1.0).err(),
        repetition_penalty(logits, &[], 1.0).err(),
        pipeline(logits, 0.0, 0, 1.0).err(),
        pipeline(logits, 1.0, 1, 0.5).err(),
        sample(logits, 1.0, 0, 0.5, &mut create_rng(0)).err(),
        greedy_decode(model, &[0], 1, None).err(),
        generate(model, &[0], 1, None, 1.0, 0, 0.5, &mut create_rng(0)).err(),
        beam_search(model, &[0], 2, 1, None).err(),
        pooled_beam_search(model, &[0], 2, 1, None, 1.0).err(),
    ]
}

/// Returns the error of each function that requires `probs` to sum to 1.
fn collect_normalised_errors(probs: &[f64]) -> Vec<Option<Error>> {
    vec![
        nucleus(probs, 0.5).err(),
        top_p_sample(probs, 0.5, &mut create_rng(0)).err(),
        batch_sample(&[probs], &[0.5], &mut create_rng(0)).err(),
        entropy(probs).err(),
        typical(probs, 0.5).err(),
        speculative(probs, &UNIFORM, 0).err(),
        speculative(&UNIFORM, probs, 0).err(),
    ]
}

/// Returns the error of each function that accepts unnormalised weights.
fn collect_weight_errors(probs: &[f64]) -> Vec<Option<Error>> {
    vec![
        categorical(probs).err(),
        categorical_sample(probs, &mut create_rng(0)).err(),
        top_k(probs, 1).err(),
        min_p(probs, 0.5).err(),
    ]
}

fn collect_probability_errors(probs: &[f64]) -> Vec<Option<Error>> {
    [
        collect_normalised_errors(probs),
        collect_weight_errors(probs),
    ]
    .concat()
}

#[track_caller]
fn assert_all_errors(errors: Vec<Option<Error>>, expected: Error) {
    for error in errors {
        // Compared as text, because NaN does not equal itself.
        assert_eq!(format!("{error:?}"), format!("{:?}", Some(expected)));
    }
}

#[track_caller]
fn assert_invalid_setting<T>(result: Result<T, Error>, setting: &str) {
    assert!(matches!(result, Err(Error::InvalidSetting { name, .. }) if name == setting));
}

#[test]
fn empty_and_fully_masked_inputs_are_rejected() {
    assert_all_errors(collect_logit_errors::<f32>(&[]), Error::Empty);
    assert_all_errors(collect_probability_errors(&[]), Error::Empty);
    assert_all_errors(
        collect_logit_errors(&[f64::NEG_INFINITY; 100]),
        Error::NoPossibleToken,
    );
    assert_all_errors(
        collect_probability_errors(&[0.0; 100]),
        Error::NoPossibleToken,
    );
}

#[test]
fn invalid_value_is_reported_at_every_index() {
    const LENGTH: usize = 1_091;
    for token in 0..LENGTH {
        for value in [f64::NAN, f64::INFINITY] {
            let mut logits = [0.0; LENGTH];
            logits[token] = value as f32;
            assert_all_errors(
                collect_logit_errors(&logits),
                Error::InvalidLogit { token, value },
            );
        }
        for value in [f64::NAN, f64::INFINITY, -1e-9] {
            let mut probs = [1.0 / LENGTH as f64; LENGTH];
            probs[token] = value;
            assert_all_errors(
                collect_probability_errors(&probs),
                Error::InvalidProbability { token, value },
            );
        }
    }
}

#[test]
fn unnormalised_weights_are_rejected_only_by_functions_of_probabilities() {
    assert_all_errors(
        collect_normalised_errors(&[3.0, 1.0]),
        Error::NotNormalised { total: 4.0 },
    );
    assert_eq!(collect_weight_errors(&[3.0, 1.0]), [None; 4]);
    assert_all_errors(
        collect_weight_errors(&[f64::MAX; 2]),
        Error::NotNormalised {
            total: f64::INFINITY,
        },
    );
}

#[test]
fn out_of_range_setting_is_reported_by_name() {
    for value in [0.0, -0.1, 1.1, f64::NAN] {
        assert_invalid_setting(nucleus(&UNIFORM, value), "p");
        assert_invalid_setting(Sampler::<f32>::new(0.0, 0, value), "p");
        assert_invalid_setting(typical(&UNIFORM, value), "mass");
    }
    for value in [-0.1, f64::INFINITY, f64::NAN] {
        assert_invalid_setting(softmax(&UNIFORM, value), "temperature");
        assert_invalid_setting(pipeline(&UNIFORM, value, 0, 1.0), "temperature");
        assert_invalid_setting(min_p(&UNIFORM, value), "min_p");
        assert_invalid_setting(repetition_penalty(&UNIFORM, &[], value), "penalty");
    }
    assert_invalid_setting(softmax(&UNIFORM, 0.0), "temperature");
    assert_invalid_setting(top_k(&UNIFORM, 0), "k");
    assert_invalid_setting(banned_tokens(&[1], 0), "n");
    assert_invalid_setting(beam_search(predict_uniform, &[0], 0, 1, None), "width");
    assert_invalid_setting(
        pooled_beam_search(predict_uniform, &[0], 1, 0, None, 1.0),
        "max_new_tokens",
    );
    assert_invalid_setting(
        pooled_beam_search(predict_uniform, &[0], 1, 1, None, f64::NAN),
        "alpha",
    );
}

#[test]
fn inconsistent_arguments_are_rejected() {
    let unknown = Some(Error::UnknownToken {
        token: 2,
        vocabulary: 2,
    });
    assert_eq!(repetition_penalty(&UNIFORM, &[0, 2], 2.0).err(), unknown);
    assert_eq!(speculative(&UNIFORM, &UNIFORM, 2).err(), unknown);
    assert_eq!(
        speculative(&UNIFORM, &[1.0, 0.0], 1),
        Err(Error::ImpossibleProposal { token: 1 })
    );
    let mismatch = Some(Error::LengthMismatch {
        first: 2,
        second: 1,
    });
    assert_eq!(speculative(&UNIFORM, &[1.0], 0).err(), mismatch);
    assert_eq!(
        batch_sample(&[UNIFORM, UNIFORM], &[0.5], &mut create_rng(0)).err(),
        mismatch
    );
}

#[test]
fn error_message_states_the_valid_range() {
    let message = nucleus(&UNIFORM, 1.5).unwrap_err().to_string();
    assert_eq!(message, "p must be above 0 and at most 1, not 1.5");
}

#[test]
fn extreme_valid_inputs_are_accepted() {
    let logits = [0.0_f32, f32::NEG_INFINITY, 1.0];
    assert_eq!(softmax(&logits, 1e-300).unwrap(), [0.0, 0.0, 1.0]);
    assert_eq!(softmax(&logits, 1e300).unwrap(), [0.5, 0.0, 0.5]);
    assert_eq!(softmax(&[f32::MIN, f32::MAX], 1.0).unwrap(), [0.0, 1.0]);
    assert_eq!(
        categorical_sample(&[0.0, f64::from_bits(1)], &mut create_rng(0)),
        Ok(1)
    );
    assert_eq!(
        list_tokens(&speculative(&[0.0, 0.999], &[0.001, 0.999], 0).unwrap()),
        [1]
    );
    assert_eq!(banned_tokens(&[1, 1], usize::MAX), Ok(vec![]));
    assert_eq!(
        beam_search(predict_uniform, &[], usize::MAX, 3, None)
            .unwrap()
            .len(),
        8
    );
}
