//! A decoding loop that selects the most probable token at each step.

use decoding_reference::greedy_decode;
use itertools::concat;

use super::compare::compare_exactly;
use super::{Hooks, Kata, Oracle, allow_any_arguments, expect_valid};
use crate::answer::{Answer, ReturnType};
use crate::input::param::{EOS, MODEL, PROMPT};
use crate::input::{Input, Param};
use crate::math::WeightedToken;
use crate::mistake::Detection::Variants;
use crate::mistake::argmax::{InitialBest, Key, LastTieWins, merge_close_logits, select_token};
use crate::mistake::arguments::DecodeArgs;
use crate::mistake::decode::StopRule;
use crate::mistake::{Mistake, Prediction, Simulator, StageResult, decode, vary, vary_each};

pub(super) static KATA: Kata = Kata {
    name: "greedy_decode",
    function: "greedy_decode",
    params: &[MODEL, PROMPT, Param::max_new_tokens(0), EOS],
    validate_constraints: allow_any_arguments,
    return_type: ReturnType::Tokens,
    oracle: Oracle::Deterministic {
        reference: run_reference,
        compare: compare_exactly,
    },
    simulate,
    define_mistakes: list_mistakes,
    hooks: Hooks {
        is_ambiguous: has_tie_prone_model,
        ..Hooks::DEFAULT
    },
};

/// Returns true unless the model's output depends on the whole context. Other models repeat a few
/// rows, so a mistaken search soon encounters a tie.
pub(super) fn has_tie_prone_model(input: &Input) -> bool {
    let model = DecodeArgs::from_input(input).model;
    model.memory * model.weight == 0
}

fn run_reference(input: &Input) -> Answer {
    let args = DecodeArgs::from_input(input);
    let model = Simulator::UNMUTATED.wrap_model(args);
    Answer::Tokens(expect_valid(greedy_decode(
        model,
        args.prompt,
        args.max_new_tokens,
        args.eos,
    )))
}

/// The best log-probability and its token carry over from one step to the next.
struct KeepsRunningBest;

/// Alters a step's log-probabilities. It also takes the arguments and the new tokens.
struct StepFilter(fn(&mut [f64], DecodeArgs, &[usize]));

fn simulate(input: &Input, simulator: Simulator) -> StageResult<Prediction> {
    let args = DecodeArgs::from_input(input);
    let model = simulator.wrap_model(args);
    let StopRule(should_stop) = StopRule::from_simulator(simulator);
    let keeps_running_best = simulator.get_variation::<KeepsRunningBest>().is_some();
    let mut tokens = Vec::new();
    let mut best = WeightedToken {
        token: 0,
        weight: f64::NEG_INFINITY,
    };
    for _ in 0..args.max_new_tokens {
        let mut log_probs = model(&[args.prompt, &tokens].concat());
        if let Some(StepFilter(filter)) = simulator.get_variation() {
            filter(&mut log_probs, args, &tokens);
        }
        let token = select_token(simulator, &log_probs).unwrap_or(0);
        if !keeps_running_best || log_probs[token] > best.weight {
            best = WeightedToken {
                token,
                weight: log_probs[token],
            };
        }
        tokens.push(best.token);
        if should_stop(args, &tokens) {
            break;
        }
    }
    Ok(Prediction::Answer(Answer::Tokens(tokens)))
}

fn list_mistakes() -> Vec<Mistake> {
    let own_mistakes = vec![
        decode::define_ignores_eos(),
        decode::define_eos_zero_falsy(),
        decode::define_one_extra(),
        decode::define_drops_eos(),
        decode::define_includes_prompt(),
        decode::define_prompt_eos_stops(),
        decode::define_forgets_prompt(),
        decode::define_large_eos_ignored(),
        Mistake {
            id: "greedy-last-tie",
            title: "the last of equally likely tokens wins",
            explanation: "At each step the lowest index wins a tie, and a scan that replaces its \
                best on a tie keeps the highest. Here {failure}.",
            detection: Variants(vec![vary(LastTieWins)]),
        },
        Mistake {
            id: "greedy-argmin",
            title: "the least likely token wins",
            explanation: "Log-probabilities are negative, and the best is the one nearest to 0. \
                Here {failure}.",
            detection: Variants(vec![vary(Key::new(|log_prob, _| -log_prob))]),
        },
        Mistake {
            id: "greedy-zero-start",
            title: "token 0 wins at every step",
            explanation: "Log-probabilities are never above 0, so look for a running best that \
                starts at 0, or an index that is not updated. Here {failure}.",
            detection: Variants(vec![vary(InitialBest(0.0))]),
        },
        Mistake {
            id: "greedy-finite-start",
            title: "a log-probability below some fixed value never wins",
            explanation: "Only -inf is below every possible token, so look at where the running \
                best starts. Here {failure}.",
            detection: Variants(vec![vary(InitialBest(-1.0))]),
        },
        Mistake {
            id: "greedy-integer-key",
            title: "log-probabilities that are close count as equal",
            explanation: "The smallest difference counts, and floats can be compared as they \
                are. Here {failure}.",
            detection: merge_close_logits(),
        },
        Mistake {
            id: "decode-stale-best",
            title: "a token wins only if it beats the best of the earlier steps",
            explanation: "Each step has new log-probabilities, so the search for the best has to \
                start again. Here {failure}.",
            detection: Variants(vec![vary(KeepsRunningBest)]),
        },
        Mistake {
            id: "decode-excludes-tokens",
            title: "some tokens are passed over although they are the most probable",
            explanation: "Greedy decoding takes the best token even if it is eos or a repeat. \
                Here {failure}.",
            detection: vary_each([
                StepFilter(|log_probs, args, _| exclude_tokens(log_probs, args.eos.as_slice())),
                StepFilter(|log_probs, _, tokens| exclude_tokens(log_probs, tokens)),
                StepFilter(|log_probs, _, _| exclude_tokens(log_probs, &[0])),
                StepFilter(|log_probs, _, _| exclude_tokens(log_probs, &[log_probs.len() - 1])),
            ]),
        },
    ];
    concat([
        own_mistakes,
        decode::list_mistakes(),
        decode::list_stop_mistakes(),
    ])
}

fn exclude_tokens(log_probs: &mut [f64], tokens: &[usize]) {
    for token in tokens {
        log_probs[*token] = f64::NEG_INFINITY;
    }
}
