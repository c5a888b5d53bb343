//! The known mistakes of `generate`: its own, and those of the loop and of `pipeline`.

use itertools::concat;
use judge_driver::Value;

use super::compute_step_probs;
use crate::input::Input;
use crate::kata::pipeline::{self, K, P, TEMPERATURE};
use crate::math::find_argmax;
use crate::mistake::Detection::{Pattern, Variants};
use crate::mistake::Mutation::{Algorithm, Arguments, Step};
use crate::mistake::arguments::DecodeArgs;
use crate::mistake::decode::StopRule;
use crate::mistake::sequences::enumerate_sequences;
use crate::mistake::stages::{compute_stable_softmax, encode_one_hot};
use crate::mistake::{Mistake, Mutation, Prediction, decode, vary};

/// The name of each setting, with the value that turns it off.
const NEUTRAL_SETTINGS: [(&str, Value); 3] = [
    (TEMPERATURE.name, Value::Number(1.0)),
    (K.name, Value::Count(0)),
    (P.name, Value::Number(1.0)),
];

pub(super) fn list_mistakes() -> Vec<Mistake> {
    concat([
        list_loop_mistakes(),
        decode::list_mistakes(),
        pipeline::KATA
            .get_specific_mistakes()
            .iter()
            .filter_map(repeat_at_every_step)
            .collect(),
        list_own_mistakes(),
        decode::list_stop_mistakes(),
    ])
}

/// Lists the mistakes of `greedy_decode`. An explanation that quotes the answer is replaced.
fn list_loop_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            explanation: "Token {eos} is eos here, and nothing may follow it in a sequence. Yours \
                carries on, so {failure}.",
            ..decode::define_ignores_eos()
        },
        decode::define_eos_zero_falsy(),
        Mistake {
            explanation: "With max_new_tokens = {max_new_tokens}, no sequence may be longer than \
                that. Here {failure}.",
            ..decode::define_one_extra()
        },
        Mistake {
            explanation: "The eos token, here {eos}, is the last token of a finished sequence. \
                Without it, {failure}.",
            ..decode::define_drops_eos()
        },
        Mistake {
            explanation: "The model needs the prompt {prompt} in its context, but the answer holds \
                only the new tokens. Here {failure}.",
            ..decode::define_includes_prompt()
        },
        decode::define_prompt_eos_stops(),
        decode::define_forgets_prompt(),
    ]
}

fn list_own_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "generate-shared-draw",
            title: "the steps are not drawn independently",
            explanation: "The steps move together, so {failure}. Look for a number that is drawn \
                before the loop, or a generator that is seeded or copied inside it.",
            detection: Variants(vec![Algorithm(Box::new(predict_shared_draw))]),
        },
        Mistake {
            id: "generate-first-step-only",
            title: "a setting applies to the first step only",
            explanation: "Every step gets new log-probabilities, and temperature {temperature}, \
                k = {k} and p = {p} apply to each of them. Here {failure}.",
            detection: Variants(vec![
                disable_after_first_step(&[TEMPERATURE.name]),
                disable_after_first_step(&[K.name]),
                disable_after_first_step(&[P.name]),
                disable_after_first_step(&[K.name, P.name]),
                disable_after_first_step(&[TEMPERATURE.name, K.name, P.name]),
            ]),
        },
        Mistake {
            id: "generate-feeds-back-argmax",
            title: "the model sees the most probable token, not the one that was drawn",
            explanation: "The token that goes into the answer has to go into the context too, or \
                the next step continues another text. Here {failure}.",
            detection: Variants(vec![Algorithm(Box::new(predict_greedy_context))]),
        },
        Mistake {
            id: "generate-greedy-ignores-eos",
            title: "at temperature 0, decoding goes on after eos",
            explanation: "Token {eos} ends a sequence however it was chosen. Here {failure}.",
            detection: Variants(vec![Arguments(Box::new(|input| {
                if input[TEMPERATURE.name].number() == 0.0 {
                    return input.with_argument("eos", Value::Optional(None));
                }
                input.clone()
            }))]),
        },
        Mistake {
            id: "generate-greedy-one-token",
            title: "at temperature 0, decoding stops after one token",
            explanation: "Temperature 0 changes how a token is chosen, and the loop goes on as \
                before. Here {failure}.",
            detection: Variants(vec![Arguments(Box::new(|input| {
                let limit = DecodeArgs::from_input(input).max_new_tokens;
                if input[TEMPERATURE.name].number() == 0.0 {
                    return input.with_argument("max_new_tokens", Value::Count(limit.min(1)));
                }
                input.clone()
            }))]),
        },
        Mistake {
            id: "generate-stops-on-argmax",
            title: "decoding stops when eos is the most probable token, not when it is drawn",
            explanation: "Only a drawn token {eos} ends a sequence. Here {failure}.",
            detection: Variants(vec![vary(StopRule(|args, tokens| {
                args.eos.is_some()
                    && find_argmax(args.get_log_probs(&tokens[..tokens.len() - 1])) == args.eos
            }))]),
        },
        Mistake {
            id: "generate-settings-drift",
            title: "a setting changes from one step to the next",
            explanation: "Temperature {temperature}, k = {k} and p = {p} stay the same \
                throughout, so look for a variable that the loop overwrites. Here {failure}.",
            detection: Variants(vec![
                update_settings(|settings, _, probs| {
                    settings.with_argument(
                        K.name,
                        Value::Count(probs.iter().filter(|prob| **prob > 0.0).count()),
                    )
                }),
                update_settings(|settings, initial, _| {
                    let temperature =
                        settings[TEMPERATURE.name].number() * initial[TEMPERATURE.name].number();
                    settings.with_argument(
                        TEMPERATURE.name,
                        Value::Number(if temperature == 0.0 {
                            0.0
                        } else {
                            temperature.clamp(1e-6, 1e6)
                        }),
                    )
                }),
                update_settings(|settings, _, _| {
                    settings.with_argument(TEMPERATURE.name, Value::Number(0.0))
                }),
            ]),
        },
        Mistake {
            id: "generate-stale-cut",
            title: "the tokens that the first step keeps serve every step",
            explanation: "Every step gets a new row, so the ranking and both cuts are made \
                again. Here {failure}.",
            detection: Variants(vec![Algorithm(Box::new(predict_stale_cut))]),
        },
        Mistake {
            id: "generate-spares-eos",
            title: "eos stays although the cuts remove it",
            explanation: "Token {eos} is cut like any other, and then only the limit ends the \
                loop. Here {failure}.",
            detection: Variants(vec![Algorithm(Box::new(predict_spared_eos))]),
        },
    ]
}

/// Converts a mistake of `pipeline` to the same mistake in a loop, unless it describes one draw.
fn repeat_at_every_step(mistake: &'static Mistake) -> Option<Mistake> {
    let detection = match mistake.detection {
        Variants(_) => Variants(mistake.variants().iter().map(Step).collect()),
        Pattern(pattern) => Pattern(pattern),
        _ => return None,
    };
    Some(Mistake {
        detection,
        ..*mistake
    })
}

/// With one row in the model, every way of drawing repeats the first token. With several, the
/// sequences depend on how the solution maps its random numbers to a token.
fn predict_shared_draw(input: &Input) -> Prediction {
    let args = DecodeArgs::from_input(input);
    if args.max_new_tokens <= 1 || input[TEMPERATURE.name].number() == 0.0 {
        return Prediction::Correct;
    }
    let [log_probs] = &args.model.rows[..] else {
        return Prediction::UnspecifiedFailure.or_correct();
    };
    enumerate_sequences(args, |generated| match generated.first() {
        Some(&token) => Ok(encode_one_hot(log_probs.len(), Some(token))),
        None => Ok(compute_step_probs(input, log_probs)),
    })
}

fn disable_after_first_step(names: &'static [&str]) -> Mutation {
    Algorithm(Box::new(move |input| {
        let mut later_input = input.clone();
        for (name, value) in NEUTRAL_SETTINGS {
            if names.contains(&name) {
                later_input = later_input.with_argument(name, value);
            }
        }
        let args = DecodeArgs::from_input(input);
        enumerate_sequences(args, |generated| {
            let settings = if generated.is_empty() {
                input
            } else {
                &later_input
            };
            Ok(compute_step_probs(settings, args.get_log_probs(generated)))
        })
    }))
}

fn predict_greedy_context(input: &Input) -> Prediction {
    let args = DecodeArgs::from_input(input);
    enumerate_sequences(args, |generated| {
        let mut greedy_tokens = Vec::new();
        for _ in generated {
            greedy_tokens.extend(find_argmax(args.get_log_probs(&greedy_tokens)));
        }
        Ok(compute_step_probs(
            input,
            args.get_log_probs(&greedy_tokens),
        ))
    })
}

/// `update` takes a step's settings, the initial ones and the step's probabilities. It returns the
/// settings of the next step.
fn update_settings(update: fn(&Input, &Input, &[f64]) -> Input) -> Mutation {
    Algorithm(Box::new(move |input| {
        let args = DecodeArgs::from_input(input);
        enumerate_sequences(args, |generated| {
            let mut settings = input.clone();
            for length in 0..generated.len() {
                let probs = compute_step_probs(&settings, args.get_log_probs(&generated[..length]));
                settings = update(&settings, input, &probs);
            }
            Ok(compute_step_probs(&settings, args.get_log_probs(generated)))
        })
    }))
}

/// Predicts a loop that draws, at each step, from the tokens for which `is_kept(token, probs)` is
/// true. `probs` is the correct distribution of that step.
fn predict_with_kept_set(input: &Input, is_kept: impl Fn(usize, &[f64]) -> bool) -> Prediction {
    let temperature = input[TEMPERATURE.name].number();
    if temperature == 0.0 {
        return Prediction::Correct;
    }
    let args = DecodeArgs::from_input(input);
    enumerate_sequences(args, |generated| {
        let mut log_probs = args.get_log_probs(generated).to_vec();
        let probs = compute_step_probs(input, &log_probs);
        for (token, log_prob) in log_probs.iter_mut().enumerate() {
            if !is_kept(token, &probs) {
                *log_prob = f64::NEG_INFINITY;
            }
        }
        if !log_probs.iter().any(|log_prob| log_prob.is_finite()) {
            return Err(Prediction::UnspecifiedFailure);
        }
        Ok(compute_stable_softmax(&log_probs, temperature))
    })
}

fn predict_stale_cut(input: &Input) -> Prediction {
    let first_probs = compute_step_probs(input, DecodeArgs::from_input(input).get_log_probs(&[]));
    predict_with_kept_set(input, |token, _| first_probs[token] > 0.0)
}

fn predict_spared_eos(input: &Input) -> Prediction {
    let eos = DecodeArgs::from_input(input).eos;
    predict_with_kept_set(input, |token, probs| {
        probs[token] > 0.0 || Some(token) == eos
    })
}
