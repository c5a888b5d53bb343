//! Mistakes in the decoding loop, which greedy decoding and both beam searches share.

use itertools::{Itertools, chain};
use judge_driver::Value;

use super::Detection::Variants;
use super::Mutation::{Arguments, Context, Output};
use super::arguments::DecodeArgs;
use super::numeric_types::{define_narrow_index, define_not_a_token};
use super::{Mistake, Mutation, Simulator, vary_each};
use crate::answer::Answer;

/// Bounds the context of a loop that appends all new tokens again at every step.
const MAX_REPEATED_PREFIX_COUNT: usize = 32;

/// Takes the new tokens, of which there is at least one. Returns true if decoding stops.
#[derive(Clone, Copy)]
pub(crate) struct StopRule(pub fn(DecodeArgs, &[usize]) -> bool);

impl StopRule {
    pub(crate) const AT_EOS: Self = Self(|args, tokens| args.ends_with_eos(tokens));

    pub(crate) fn from_simulator(simulator: Simulator) -> Self {
        simulator.get_variation().copied().unwrap_or(Self::AT_EOS)
    }
}

/// Lists the mistakes in when a loop of one sequence stops.
pub(crate) fn list_stop_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "decode-stops-late",
            title: "one more token follows eos",
            explanation: "Token {eos} is eos here, so test the token that was just chosen. Here \
                {failure}.",
            detection: vary_each([
                StopRule(|args, tokens| args.ends_with_eos(&tokens[..tokens.len() - 1])),
                StopRule(|args, tokens| {
                    args.ends_with_eos(&[args.prompt, &tokens[..tokens.len() - 1]].concat())
                }),
            ]),
        },
        Mistake {
            id: "decode-first-eos-ignored",
            title: "an eos at the first step does not end decoding",
            explanation: "Token {eos} ends the answer at any step. Here {failure}.",
            detection: vary_each([StopRule(|args, tokens| {
                tokens.len() > 1 && args.ends_with_eos(tokens)
            })]),
        },
        Mistake {
            id: "decode-stops-at-other-token",
            title: "decoding stops at a token that is not eos",
            explanation: "Only eos = {eos} or the limit of {max_new_tokens} ends it, even in a \
                cycle. Here {failure}.",
            detection: vary_each([
                StopRule(|args, tokens| !args.ends_with_eos(tokens)),
                StopRule(|args, tokens| args.eos.is_some() && !args.ends_with_eos(tokens)),
                StopRule(|args, tokens| args.eos.is_none() || args.ends_with_eos(tokens)),
                StopRule(|args, tokens| {
                    args.eos.is_some_and(|eos| tokens[tokens.len() - 1] >= eos)
                }),
                StopRule(|args, tokens| args.ends_with_eos(tokens) || tokens.ends_with(&[0])),
                StopRule(|args, tokens| args.ends_with_eos(tokens) || !tokens.iter().all_unique()),
                StopRule(|args, tokens| {
                    args.ends_with_eos(tokens)
                        || matches!(tokens, [.., previous, last] if previous == last)
                }),
                StopRule(|args, tokens| args.eos == Some(tokens.len() - 1)),
            ]),
        },
        Mistake {
            id: "decode-eos-required",
            title: "without an eos, nothing is decoded",
            explanation: "There is no eos here, so decoding runs for {max_new_tokens} steps. \
                Here {failure}.",
            detection: Variants(vec![skip_decoding_if(|args| args.eos.is_none())]),
        },
    ]
}

pub(crate) fn define_ignores_eos() -> Mistake {
    Mistake {
        id: "decode-ignores-eos",
        title: "decoding goes on after eos",
        explanation: "Token {eos} is eos here, and nothing may follow it in a sequence. Yours \
            carries on: {actual}.",
        detection: Variants(vec![mutate_eos(|_| None)]),
    }
}

pub(crate) fn define_eos_zero_falsy() -> Mistake {
    Mistake {
        id: "decode-eos-zero-falsy",
        title: "token 0 cannot be eos",
        explanation: "Here eos is 0, which is a token like any other, and yours treats it as \
                no eos at all. Ask whether eos is absent, not whether it is true.",
        detection: Variants(vec![mutate_eos(|eos| eos.filter(|token| *token != 0))]),
    }
}

pub(crate) fn define_large_eos_ignored() -> Mistake {
    Mistake {
        id: "decode-large-eos-ignored",
        title: "an eos above 256 is not recognised",
        explanation: "Here eos is {eos}. Compare tokens by value, since equal integers need \
                not be the same object.",
        detection: Variants(vec![mutate_eos(|eos| eos.filter(|token| *token <= 256))]),
    }
}

pub(crate) fn define_one_extra() -> Mistake {
    Mistake {
        id: "decode-one-extra",
        title: "one step too many is taken",
        explanation: "With max_new_tokens = {max_new_tokens}, no sequence may be longer than that. \
            Yours is {actual}.",
        detection: Variants(vec![
            mutate_max_new_tokens(|args| args.max_new_tokens + 1),
            mutate_max_new_tokens(|args| match args.max_new_tokens {
                0 => 0,
                limit => limit + 1,
            }),
        ]),
    }
}

pub(crate) fn define_drops_eos() -> Mistake {
    Mistake {
        id: "decode-drops-eos",
        title: "eos is left out of the answer",
        explanation: "The eos token, here {eos}, is the last token of a finished sequence. The \
            answer should be {expected}.",
        detection: Variants(vec![mutate_sequences(|args, tokens| {
            tokens.pop_if(|last| Some(*last) == args.eos);
        })]),
    }
}

pub(crate) fn define_includes_prompt() -> Mistake {
    Mistake {
        id: "decode-includes-prompt",
        title: "tokens of the prompt are returned too",
        explanation: "The model needs the prompt {prompt} in its context, but the answer holds \
            only the new tokens. It should be {expected}.",
        detection: Variants(vec![
            mutate_sequences(|args, tokens| {
                *tokens = [args.prompt, tokens].concat();
            }),
            mutate_sequences(|args, tokens| tokens.insert(0, args.prompt[args.prompt.len() - 1])),
            mutate_sequences(|args, tokens| *tokens = [&args.prompt[1..], tokens].concat()),
            // The slice `context[-count:]` is the whole context if `count` is 0.
            mutate_sequences(|args, tokens| {
                *tokens = [args.prompt, tokens].concat();
                if args.max_new_tokens > 0 {
                    tokens.drain(..tokens.len().saturating_sub(args.max_new_tokens));
                }
            }),
            mutate_sequences(|args, tokens| {
                *tokens = [args.prompt, tokens].concat();
                tokens.drain(..tokens.len().saturating_sub(args.max_new_tokens));
            }),
            mutate_sequences(|args, tokens| {
                if args.ends_with_eos(tokens) {
                    *tokens = [args.prompt, tokens].concat();
                }
            }),
            mutate_sequences(|args, tokens| {
                if !args.ends_with_eos(tokens) {
                    *tokens = [args.prompt, tokens].concat();
                }
            }),
        ]),
    }
}

pub(crate) fn define_prompt_eos_stops() -> Mistake {
    Mistake {
        id: "decode-prompt-eos-stops",
        title: "an eos in the prompt ends decoding",
        explanation: "The prompt {prompt} holds the eos token {eos}, as the earlier turns of a \
            chat do. Only a newly chosen eos finishes a sequence.",
        detection: Variants(vec![
            skip_decoding_if(|args| args.ends_with_eos(args.prompt)),
            skip_decoding_if(|args| args.eos.is_some_and(|eos| args.prompt.contains(&eos))),
            mutate_max_new_tokens(|args| {
                if args.eos.is_some_and(|eos| args.prompt.contains(&eos)) {
                    args.max_new_tokens.min(1)
                } else {
                    args.max_new_tokens
                }
            }),
        ]),
    }
}

pub(crate) fn define_forgets_prompt() -> Mistake {
    Mistake {
        id: "decode-forgets-prompt",
        title: "the model does not see the whole prompt at every step",
        explanation: "At every step the model has to see the prompt {prompt} followed by the new \
            tokens. Without it, {failure}.",
        detection: Variants(vec![
            Context(Box::new(|prompt, generated| match generated {
                [] => prompt.to_vec(),
                _ => generated.to_vec(),
            })),
            Context(Box::new(|_, generated| generated.to_vec())),
            Context(Box::new(|prompt, generated| {
                [&prompt[prompt.len() - 1..], generated].concat()
            })),
            Context(Box::new(|prompt, generated| {
                [&prompt[..1], generated].concat()
            })),
        ]),
    }
}

/// Lists the mistakes that have the same id in every decoding kata.
pub(crate) fn list_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "decode-absent-eos-is-zero",
            title: "an absent eos is taken for token 0",
            explanation: "There is no eos here, so only the limit of {max_new_tokens} ends a \
                sequence. Yours treats token 0 as the end.",
            detection: Variants(vec![mutate_eos(|eos| eos.or(Some(0)))]),
        },
        Mistake {
            id: "decode-zero-budget",
            title: "a limit of 0 does not give an empty sequence",
            explanation: "With max_new_tokens = 0 the model should not be asked at all, so check \
                the limit before each step. Here {failure}.",
            detection: Variants(vec![mutate_max_new_tokens(|args| {
                args.max_new_tokens.max(1)
            })]),
        },
        Mistake {
            id: "decode-limit-counts-prompt",
            title: "the limit counts the prompt",
            explanation: "max_new_tokens = {max_new_tokens} counts new tokens only, however long \
                the prompt is. Here {failure}.",
            detection: Variants(vec![mutate_max_new_tokens(|args| {
                args.max_new_tokens.saturating_sub(args.prompt.len())
            })]),
        },
        Mistake {
            id: "decode-stale-context",
            title: "the model never sees the new tokens",
            explanation: "Every step asks about the prompt {prompt} alone, and so gets the same \
                probabilities. Here {failure}.",
            detection: Variants(vec![Context(Box::new(|prompt, _| prompt.to_vec()))]),
        },
        Mistake {
            id: "decode-last-token-only",
            title: "the model is shown only the latest token",
            explanation: "This model keeps no cache, so each call needs the prompt and all the new \
                tokens. Here {failure}.",
            detection: Variants(vec![
                Context(Box::new(|prompt, generated| match generated.last() {
                    Some(last) => vec![*last],
                    None => prompt.to_vec(),
                })),
                Context(Box::new(|prompt, generated| {
                    Vec::from_iter(generated.last().or(prompt.last()).copied())
                })),
            ]),
        },
        Mistake {
            id: "decode-wrong-context",
            title: "the model does not see the prompt followed by each new token once",
            explanation: "At every step the context is {prompt} and then the new tokens, in \
                order. Here {failure}.",
            detection: Variants(vec![
                Context(Box::new(|prompt, generated| [generated, prompt].concat())),
                Context(Box::new(|prompt, generated| {
                    chain(prompt, generated).rev().copied().collect()
                })),
                Context(Box::new(|prompt, generated| {
                    chain(generated.iter().rev(), prompt).copied().collect()
                })),
                Context(Box::new(|prompt, generated| {
                    chain(prompt, generated.last()).copied().collect()
                })),
                Context(Box::new(|prompt, generated| {
                    [prompt, &generated[..generated.len().saturating_sub(1)]].concat()
                })),
                Context(Box::new(|prompt, generated| {
                    [prompt, generated].concat().split_off(generated.len())
                })),
                Context(Box::new(|prompt, generated| {
                    [prompt, prompt, generated].concat()
                })),
                Context(Box::new(|prompt, generated| {
                    [prompt, generated, generated].concat()
                })),
                Context(Box::new(|prompt, generated| {
                    let prefixes = (1..=generated.len().min(MAX_REPEATED_PREFIX_COUNT))
                        .flat_map(|length| &generated[..length]);
                    chain(prompt, prefixes).copied().collect()
                })),
            ]),
        },
        Mistake {
            id: "decode-loses-token",
            title: "a chosen token is missing from the answer",
            explanation: "Every new token belongs to the answer, so check where your slice \
                starts and ends. Here {failure}.",
            detection: Variants(vec![
                mutate_sequences(|_, tokens| {
                    tokens.drain(..tokens.len().min(1));
                }),
                mutate_sequences(|_, tokens| {
                    tokens.pop();
                }),
                mutate_sequences(|args, tokens| {
                    tokens.drain(..tokens.len().min(args.prompt.len()));
                }),
                mutate_sequences(|_, tokens| {
                    tokens.drain(..tokens.len().saturating_sub(1));
                }),
                mutate_sequences(|args, tokens| {
                    tokens.retain(|token| !args.prompt.contains(token));
                }),
            ]),
        },
        Mistake {
            id: "decode-adds-eos",
            title: "the answer holds an eos that the model did not choose",
            explanation: "Token {eos} ends an answer once, and only if it was chosen. Here \
                {failure}.",
            detection: Variants(vec![
                mutate_sequences(|args, tokens| {
                    if !args.ends_with_eos(tokens) {
                        tokens.extend(args.eos);
                    }
                }),
                mutate_sequences(|args, tokens| {
                    if args.ends_with_eos(tokens) {
                        tokens.extend(args.eos);
                    }
                }),
                mutate_sequences(|args, tokens| {
                    if let Some(eos) = args.eos {
                        tokens.resize(args.max_new_tokens, eos);
                    }
                }),
            ]),
        },
        Mistake {
            id: "decode-reversed",
            title: "the new tokens come in reverse order",
            explanation: "The first token that was chosen comes first. Here {failure}.",
            detection: Variants(vec![mutate_sequences(|_, tokens| tokens.reverse())]),
        },
        Mistake {
            id: "decode-stops-at-zero",
            title: "token 0 ends a sequence, whatever eos is",
            explanation: "Token 0 is a token like any other, and here eos = {eos}. So {failure}.",
            detection: Variants(vec![mutate_eos(|_| Some(0))]),
        },
        define_narrow_index(),
        define_not_a_token(),
    ]
}

fn mutate_eos(mutate: fn(Option<usize>) -> Option<usize>) -> Mutation {
    Arguments(Box::new(move |input| {
        let eos = mutate(DecodeArgs::from_input(input).eos);
        input.with_argument("eos", Value::Optional(eos))
    }))
}

fn mutate_max_new_tokens(
    compute_limit: impl Fn(DecodeArgs) -> usize + Send + Sync + 'static,
) -> Mutation {
    Arguments(Box::new(move |input| {
        let limit = compute_limit(DecodeArgs::from_input(input));
        input.with_argument("max_new_tokens", Value::Count(limit))
    }))
}

/// Generates no token if `predicate` is true, and is correct otherwise.
pub(super) fn skip_decoding_if(predicate: fn(DecodeArgs) -> bool) -> Mutation {
    mutate_max_new_tokens(move |args| {
        if predicate(args) {
            0
        } else {
            args.max_new_tokens
        }
    })
}

/// Applies `mutate` to the returned sequence, or to the tokens of each returned beam.
fn mutate_sequences(mutate: fn(DecodeArgs, &mut Vec<usize>)) -> Mutation {
    Output(Box::new(move |input, answer| {
        let args = DecodeArgs::from_input(input);
        match answer {
            Answer::Tokens(tokens) => mutate(args, tokens),
            Answer::Beams(beams) => {
                for beam in beams {
                    mutate(args, &mut beam.tokens);
                }
            }
            _ => {}
        }
    }))
}
