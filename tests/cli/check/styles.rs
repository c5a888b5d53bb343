//! Right and wrong functions in varied styles. Each test judges the function of its own name.

use serde_json::{Value, json};

use super::{copy_sample, run_check};

enum Expected {
    /// A pass with exactly these conventions.
    Pass(&'static [&'static str]),
    /// A pass with a note that contains this text.
    Note(&'static str),
    Mistake(&'static str),
    /// A failure with this verdict, whether or not a mistake is named.
    Verdict(&'static str),
}

#[track_caller]
fn assert_result(module: &str, name: &str, expected: Expected) {
    let file_name = format!("{module}.py");
    let target = format!("{file_name}:{name}");
    let args = [&*target, "--large-call-seconds=3"];
    let results = run_check(&copy_sample(&file_name), &args, module.ends_with("torch"));
    let [result] = &results[..] else {
        panic!("{results:#?}");
    };
    let assert_field = |field, value: Value| assert_eq!(result[field], value, "{result:#}");
    match expected {
        Expected::Pass(conventions) => {
            assert_field("verdict", json!("pass"));
            assert_field("conventions", json!(conventions));
        }
        Expected::Note(text) => {
            assert_field("verdict", json!("pass"));
            assert!(result["notes"].to_string().contains(text), "{result:#}");
        }
        Expected::Mistake(id) => assert_field("mistake", json!(id)),
        Expected::Verdict(verdict) => assert_field("verdict", json!(verdict)),
    }
}

#[test]
fn each_mode_gets_a_verdict() {
    let args = ["steps_numpy.py:truncate_by_strategy"];
    let results = run_check(&copy_sample("steps_numpy.py"), &args, false);
    let outcomes: Vec<Value> = results
        .iter()
        .map(|result| json!([result["algorithms"], result["verdict"], result["mistake"]]))
        .collect();
    let expected = [
        json!([["top_k"], "pass", null]),
        json!([["top_p"], "fail", "nucleus-drops-crossing"]),
    ];
    assert_eq!(outcomes, expected);
}

/// Defines a module of tests for `samples/MODULE.py`. `test as "Name"` judges the target `Name`.
macro_rules! define_tests {
    ($module:ident: $($(#[$attribute:meta])? $test:ident $(as $name:literal)? => $expected:expr,)*) => {
        mod $module {
            use super::Expected::*;

            $(
                #[test]
                $(#[$attribute])?
                fn $test() {
                    let name = [$($name,)? stringify!($test)][0];
                    super::assert_result(stringify!($module), name, $expected);
                }
            )*
        }
    };
}

define_tests! { steps_numpy:
    top_p_strict => Pass(&["top-p-strict"]),
    softmax_extended_precision => Verdict("fail"),
    top_k_misspelled_keyword => Verdict("crash"),
    top_p_weights => Pass(&["unnormalised-weights"]),
    top_p_indices => Pass(&[]),
    top_p_rounded => Pass(&["rounded-output"]),
    top_k_ties => Pass(&["top-k-keeps-ties"]),
    top_k_in_place => Pass(&["in-place", "finite-mask"]),
    list_banned_tokens => Pass(&["ngram-from-two"]),
    min_p_class as "MinPFilter" => Pass(&[]),
    #[ignore = "slow"]
    top_k_partition => Pass(&["raises-at-large-k"]),
    #[ignore = "slow"]
    top_k_word => Pass(&[]),
    #[ignore = "slow"]
    top_p_fresh_generator => Note("cannot seed"),
    #[ignore = "slow"]
    sample_positive_temperature => Pass(&["raises-at-zero-temperature"]),
    #[ignore = "slow"]
    sample_late_temperature => Pass(&["raises-at-zero-temperature", "stage-order"]),
    #[ignore = "slow"]
    top_k_quadratic => Note("slow on large inputs"),
    top_p_without_crossing => Mistake("nucleus-drops-crossing"),
    top_k_one_more => Mistake("top-k-one-extra"),
    top_k_stateful => Mistake("keeps-state"),
    temperature_overflow => Mistake("softmax-no-shift"),
    top_k_zero_mask => Verdict("fail"),
    #[ignore = "slow"]
    sample_top_k_unshifted => Mistake("softmax-no-shift"),
    #[ignore = "slow"]
    top_k_one_fewer => Mistake("top-k-one-short"),
    #[ignore = "slow"]
    top_p_constant_seed => Mistake("draw-reseeds"),
    #[ignore = "slow"]
    top_p_argmax_cutoff => Mistake("nucleus-never-reached-greedy"),
    #[ignore = "slow"]
    sample_ignoring_temperature => Mistake("temperature-ignored"),
    #[ignore = "slow"]
    top_p_endless_at_one => Verdict("timeout"),
    #[ignore = "slow"]
    top_k_endless => Verdict("timeout"),
}

define_tests! { steps_torch:
    #[ignore = "installs torch"]
    filter_logits => Pass(&["top-k-keeps-ties", "top-p-strict"]),
    #[ignore = "installs torch"]
    batched_method as "Sampler.sample" => Pass(&["top-k-keeps-ties", "top-p-strict"]),
    #[ignore = "installs torch"]
    top_p_shared_mask => Verdict("fail"),
    #[ignore = "installs torch"]
    top_p_unshifted => Mistake("nucleus-drops-crossing"),
    #[ignore = "installs torch"]
    top_k_double_softmax => Mistake("pipeline-softmax-after-top-k"),
    #[ignore = "installs torch"]
    top_k_shifted => Verdict("fail"),
}

define_tests! { sequences_numpy:
    greedy_decode => Pass(&["includes-prompt", "omits-eos"]),
    greedy_decode_truthy_eos => Mistake("decode-eos-zero-falsy"),
    greedy_decode_overwriting => Verdict("fail"),
    #[ignore = "slow"]
    beam_search_table => Pass(&["negated-scores", "raises-at-zero-probability"]),
    #[ignore = "slow"]
    beam_search_pooled => Pass(&["includes-prompt", "best-beam-only", "no-scores", "pools-finished-beams"]),
    beam_search_multiplying_costs => Mistake("beam-multiplies-log-probs"),
    beam_search_summing_probs => Mistake("beam-sums-probabilities"),
    beam_search_summing_logits => Mistake("beam-sums-logits"),
}

define_tests! { sequences_torch:
    #[ignore = "installs torch"]
    generate => Pass(&["includes-prompt", "top-p-strict", "raises-at-zero-temperature"]),
    #[ignore = "installs torch"]
    beam_search_single_precision => Pass(&["includes-prompt"]),
    #[ignore = "installs torch"]
    generate_unsorted => Mistake("top-p-returns-rank"),
}
