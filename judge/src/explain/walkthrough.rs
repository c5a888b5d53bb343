//! Each kata's walkthrough: the stages of its algorithm, in order.

use decoding_reference::{min_p, nucleus, pipeline, top_k, typical};
use judge_core::answer::Answer;
use judge_core::input::Input;
use judge_core::kata::Kata;

use super::{Ranking, Step, UniformSamples, WalkthroughBuilder, WalkthroughResult};

type Walkthrough = fn(&mut WalkthroughBuilder, &Input) -> WalkthroughResult;

/// Returns at least one step. If the reference rejects `input`, the last step gives the reason.
pub(crate) fn build_steps(
    kata: &Kata,
    input: &Input,
    samples: UniformSamples,
    max_table_rows: usize,
) -> Vec<Step> {
    let walkthrough = find_walkthrough(kata.name).expect("every kata has a walkthrough");
    let mut builder = WalkthroughBuilder::new(input, samples, max_table_rows);
    if let Err(error) = walkthrough(&mut builder, input) {
        let description = format!("There is no answer for this input: {error}.");
        builder.add_step("Refuse", &description, Vec::new());
    }
    builder.into_steps()
}

fn find_walkthrough(kata_name: &str) -> Option<Walkthrough> {
    Some(match kata_name {
        "greedy" => explain_greedy,
        "temperature" => explain_temperature,
        "categorical" => explain_categorical,
        "top_k" => explain_top_k,
        "nucleus" => explain_nucleus,
        "top_p" => explain_top_p,
        "pipeline" => explain_pipeline,
        "greedy_decode" => |builder, _| builder.add_greedy_decode_step(),
        "beam_search" => |builder, _| builder.add_beam_search_steps(),
        "min_p" => explain_min_p,
        "typical" => explain_typical,
        "repetition_penalty" => explain_repetition_penalty,
        "no_repeat_ngram" => explain_no_repeat_ngram,
        "length_penalty" => |builder, _| builder.add_pooled_beam_search_steps(),
        "speculative" => explain_speculative,
        "batch" => explain_batch,
        "generate" => |builder, _| builder.add_generation_steps(),
        _ => return None,
    })
}

fn explain_greedy(builder: &mut WalkthroughBuilder, input: &Input) -> WalkthroughResult {
    builder.add_argmax_step(input["logits"].vector())
}

fn explain_temperature(builder: &mut WalkthroughBuilder, input: &Input) -> WalkthroughResult {
    builder.add_softmax_steps(input["logits"].vector(), input["temperature"].number())?;
    Ok(())
}

fn explain_categorical(builder: &mut WalkthroughBuilder, input: &Input) -> WalkthroughResult {
    builder.add_categorical_step(input["probs"].vector());
    Ok(())
}

fn explain_top_k(builder: &mut WalkthroughBuilder, input: &Input) -> WalkthroughResult {
    let probs = input["probs"].vector();
    let k = input["k"].count();
    let ranking = builder.add_sort_step(probs);
    let kept = builder.add_top_k_steps(&ranking, k, &top_k(probs, k)?);
    builder.add_truncated_sampling_step(&ranking, &kept);
    Ok(())
}

fn explain_nucleus(builder: &mut WalkthroughBuilder, input: &Input) -> WalkthroughResult {
    let probs = input["probs"].vector();
    let distribution = nucleus(probs, input["p"].number())?;
    let ranking = builder.add_sort_step(probs);
    let kept = builder.add_mass_truncation_steps(&ranking, "p", &distribution);
    builder.add_nucleus_summary_step(&ranking, &kept);
    let answer = Answer::Nucleus(distribution.entries().to_vec());
    builder.add_conclusion(&format!("The answer is {answer}."));
    Ok(())
}

fn explain_top_p(builder: &mut WalkthroughBuilder, input: &Input) -> WalkthroughResult {
    let probs = input["probs"].vector();
    let ranking = builder.add_sort_step(probs);
    let distribution = nucleus(probs, input["p"].number())?;
    let kept = builder.add_mass_truncation_steps(&ranking, "p", &distribution);
    builder.add_truncated_sampling_step(&ranking, &kept);
    Ok(())
}

fn explain_pipeline(builder: &mut WalkthroughBuilder, input: &Input) -> WalkthroughResult {
    let logits = input["logits"].vector();
    let temperature = input["temperature"].number();
    if temperature == 0.0 {
        let description = "This is greedy selection, so k and p play no part.";
        builder.add_step("Temperature 0", description, Vec::new());
        return builder.add_argmax_step(logits);
    }
    let k = input["k"].count();
    let probs = builder.add_softmax_steps(logits, temperature)?;
    let ranking = builder.add_sort_step(&probs);
    let top_k_distribution = pipeline(logits, temperature, k, 1.0)?;
    let top_k_ranking = builder.add_top_k_steps(&ranking, k, &top_k_distribution);
    let distribution = pipeline(logits, temperature, k, input["p"].number())?;
    let kept = builder.add_mass_truncation_steps(&top_k_ranking, "p", &distribution);
    builder.add_truncated_sampling_step(&ranking.with_cumulative_sums_of(top_k_ranking), &kept);
    Ok(())
}

fn explain_min_p(builder: &mut WalkthroughBuilder, input: &Input) -> WalkthroughResult {
    let probs = input["probs"].vector();
    let ratio = input["min_p"].number();
    let ranking = Ranking::in_descending_order(probs);
    let kept = builder.add_min_p_steps(&ranking, ratio, &min_p(probs, ratio)?);
    builder.add_truncated_sampling_step(&ranking, &kept);
    Ok(())
}

fn explain_typical(builder: &mut WalkthroughBuilder, input: &Input) -> WalkthroughResult {
    let probs = input["probs"].vector();
    let ranking = builder.add_typicality_sort_step(probs)?;
    let distribution = typical(probs, input["mass"].number())?;
    let kept = builder.add_mass_truncation_steps(&ranking, "mass", &distribution);
    builder.add_truncated_sampling_step(&ranking, &kept);
    Ok(())
}

fn explain_repetition_penalty(
    builder: &mut WalkthroughBuilder,
    input: &Input,
) -> WalkthroughResult {
    builder.add_repetition_penalty_steps(
        input["logits"].vector(),
        input["history"].tokens(),
        input["penalty"].number(),
    )
}

fn explain_no_repeat_ngram(builder: &mut WalkthroughBuilder, input: &Input) -> WalkthroughResult {
    builder.add_ngram_match_step(input["history"].tokens(), input["n"].count())
}

fn explain_speculative(builder: &mut WalkthroughBuilder, input: &Input) -> WalkthroughResult {
    builder.add_speculative_steps(
        input["target"].vector(),
        input["draft"].vector(),
        input["proposed"].count(),
    )
}

fn explain_batch(builder: &mut WalkthroughBuilder, input: &Input) -> WalkthroughResult {
    builder.add_batch_steps(input["rows"].rows(), input["ps"].vector())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kata_has_a_walkthrough() {
        for kata in judge_core::kata::ALL {
            assert!(find_walkthrough(kata.name).is_some(), "{}", kata.name);
        }
    }
}
