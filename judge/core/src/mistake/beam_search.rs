//! Mistakes that both beam searches share.

use std::cmp::Ordering;
use std::sync::Arc;

use decoding_reference::{Beam, beam_search};
use itertools::Itertools;
use judge_driver::Value;

use super::Detection::{Pattern, Symptom, Variants};
use super::Mutation::{Algorithm, Arguments, Output, Search};
use super::arguments::{BeamSearchArgs, DecodeArgs};
use super::mutated_search::SearchMutation::{DuplicateStart, OneCandidatePerToken, OneChildEach};
use super::mutated_search::{CandidateOrder, ChildSelection, ScoreUpdate, SharedContext};
use super::symptoms::Symptom::WrongAnswer;
use super::{Mistake, Mutation, Prediction, Simulator, decode, vary, vary_each};
use crate::answer::{Answer, is_close};
use crate::input::Input;
use crate::solution::CallError;

/// Replaces a log-probability of `-inf`, so that the reference search keeps the extension.
pub(crate) const IMPOSSIBLE_LOG_PROB: f64 = -1e30;

/// Below this log-probability, the probability is a subnormal `f64` and loses precision.
const SUBNORMAL_LOG_PROB: f64 = -708.0;
/// Below this log-probability, the probability underflows to 0.
const UNDERFLOW_LOG_PROB: f64 = -746.0;

pub(crate) fn list_mistakes() -> Vec<Mistake> {
    vec![
        decode::define_ignores_eos().with_id("beam-extends-finished"),
        decode::define_eos_zero_falsy().with_id("beam-eos-zero-falsy"),
        decode::define_one_extra().with_id("beam-one-extra-step"),
        decode::define_drops_eos().with_id("beam-drops-eos"),
        decode::define_includes_prompt().with_id("beam-includes-prompt"),
        decode::define_prompt_eos_stops().with_id("beam-prompt-eos-finished"),
        decode::define_forgets_prompt().with_id("beam-forgets-prompt"),
        decode::define_large_eos_ignored(),
        Mistake {
            id: "beam-duplicate-start",
            title: "copies of one sequence fill the width",
            explanation: "That is what starting from {width} empty beams gives, and one is \
                enough to start from. Yours is {actual}.",
            detection: Variants(vec![Search(DuplicateStart)]),
        },
        Mistake {
            id: "beam-one-child-each",
            title: "each beam is extended by its own best token only",
            explanation: "That is {width} greedy decodes side by side, and in a beam search one \
                strong beam may supply several of the survivors. The answer should be {expected}.",
            detection: Variants(vec![Search(OneChildEach)]),
        },
        Mistake {
            id: "beam-empty-is-finished",
            title: "without an eos, no step is taken",
            explanation: "Look for a test that takes the empty beam, which has no last token, \
                for finished. The answer should be {expected}.",
            detection: Variants(vec![decode::skip_decoding_if(|args| args.eos.is_none())]),
        },
        Mistake {
            id: "beam-width-clamped",
            title: "the width is limited to the vocabulary",
            explanation: "One beam has at most {vocabulary} extensions, but several beams have \
                more between them. With a width of {width}, the answer should be {expected}.",
            detection: Variants(vec![Arguments(Box::new(|input| {
                let width = BeamSearchArgs::from_input(input).width;
                input.with_argument("width", Value::Count(width.min(input.vocabulary_size())))
            }))]),
        },
        Mistake {
            id: "beam-worst-first",
            title: "the beams come worst first",
            explanation: "Scores are negative, and the best is the one nearest to 0. The answer \
                should be {expected}.",
            detection: Variants(vec![mutate_beams(|_, beams| beams.reverse())]),
        },
        Mistake {
            id: "beam-returns-probability",
            title: "the score is a probability",
            explanation: "A score stays a logarithm, so it is never above 0. Here {failure}.",
            detection: Variants(vec![mutate_scores(f64::exp)]),
        },
        Mistake {
            id: "beam-returns-cost",
            title: "the score is negated",
            explanation: "A score is a sum of log-probabilities, so one that was negated for \
                ranking has to be turned back. Here {failure}.",
            detection: Variants(vec![mutate_scores(|score| -score)]),
        },
        Mistake {
            id: "beam-returns-one",
            title: "only the best beam is returned",
            explanation: "The answer holds up to {width} beams, best first. It should be \
                {expected}.",
            detection: Variants(vec![mutate_beams(|_, beams| beams.truncate(1))]),
        },
        Mistake {
            id: "beam-sums-probabilities",
            title: "probabilities are added, not log-probabilities",
            explanation: "The probability of a sequence is a product, and only its logarithm is a \
                sum. Here {failure}.",
            detection: Variants(vec![
                mutate_log_probs(|log_prob| {
                    if log_prob.is_infinite() {
                        log_prob
                    } else {
                        log_prob.exp()
                    }
                }),
                mutate_log_probs(f64::exp),
            ]),
        },
        Mistake {
            id: "beam-keeps-impossible",
            title: "extensions of probability 0 are kept",
            explanation: "A score of -inf means that the sequence cannot happen, so there may be \
                fewer than {width} beams. The answer should be {expected}.",
            detection: Variants(vec![mutate_log_probs(|log_prob| {
                log_prob.max(IMPOSSIBLE_LOG_PROB)
            })]),
        },
        Mistake {
            id: "beam-width-over-vocab",
            title: "a width that reaches the size of the vocabulary makes the call fail",
            explanation: "Here the width is {width} and the vocabulary has the size \
                {vocabulary}. A beam then offers every token, and there may be fewer beams than \
                the width.",
            detection: Variants(vec![
                crash_if(|width, vocabulary_size| width > vocabulary_size),
                crash_if(|width, vocabulary_size| width >= vocabulary_size),
            ]),
        },
        Mistake {
            id: "beam-product-underflow",
            title: "very low scores are not handled",
            explanation: "A product of probabilities below about 1e-308 becomes 0, and every \
                beam then looks alike. Sums of logarithms have no such floor, and here \
                {failure}.",
            detection: Variants(vec![Algorithm(Box::new(predict_underflow))]),
        },
        Mistake {
            id: "beam-shared-list",
            title: "beams come out the same and too long",
            explanation: "Appending to a beam's list changes it for every sibling, so each \
                extension needs a list of its own. Yours is {actual}.",
            detection: Pattern(has_aliased_beams),
        },
        Mistake {
            id: "beam-score-not-accumulated",
            title: "a beam's score is that of its newest token alone",
            explanation: "A beam is as likely as all of its tokens together, so its score is \
                their sum. Here {failure}.",
            detection: Variants(vec![vary(ScoreUpdate(|_, _, extension| extension.weight))]),
        },
        Mistake {
            id: "beam-wrong-update",
            title: "a token's log-probability is not simply added to the score",
            explanation: "The empty beam has the score 0, and each token adds its \
                log-probability, eos included. Here {failure}.",
            detection: vary_each([
                ScoreUpdate(|_, parent, extension| {
                    parent.score + extension.weight + f64::from(parent.tokens.is_empty())
                }),
                ScoreUpdate(|_, parent, extension| parent.score * extension.weight),
                ScoreUpdate(|_, parent, extension| {
                    if parent.tokens.is_empty() {
                        extension.weight
                    } else {
                        parent.score * extension.weight
                    }
                }),
                ScoreUpdate(|_, parent, extension| parent.score - extension.weight),
                ScoreUpdate(|_, parent, extension| 2.0 * parent.score + extension.weight),
                ScoreUpdate(|_, parent, extension| {
                    (parent.score + extension.weight) / (parent.tokens.len() + 1) as f64
                }),
                ScoreUpdate(|args, parent, extension| {
                    if Some(extension.token) == args.decode.eos {
                        parent.score
                    } else {
                        parent.score + extension.weight
                    }
                }),
            ]),
        },
        Mistake {
            id: "beam-keeps-worst",
            title: "the candidates with the lowest scores survive",
            explanation: "Scores are negative, and the best is the one nearest to 0. The answer \
                should be {expected}.",
            detection: Variants(vec![
                vary(CandidateOrder(|a, b| a.score.total_cmp(&b.score))),
                vary(ChildSelection(|extensions, width| {
                    extensions.drain(..extensions.len().saturating_sub(width));
                })),
            ]),
        },
        Mistake {
            id: "beam-ignores-scores",
            title: "candidates survive by their tokens or their position, not by their scores",
            explanation: "All candidates of a step compete in one ranking by score. The answer \
                should be {expected}.",
            detection: Variants(vec![
                vary(CandidateOrder(|a, b| b.tokens.cmp(&a.tokens))),
                vary(CandidateOrder(|a, b| a.tokens.cmp(&b.tokens))),
                vary(CandidateOrder(|_, _| Ordering::Equal)),
                vary(ChildSelection(|extensions, width| {
                    extensions.retain(|extension| extension.token < width);
                })),
            ]),
        },
        Mistake {
            id: "beam-too-few-children",
            title: "a beam offers too few of its tokens",
            explanation: "All {width} survivors can come from one parent. The answer should be \
                {expected}.",
            detection: vary_each([
                ChildSelection(|extensions, _| extensions.truncate(1)),
                ChildSelection(|extensions, _| extensions.truncate(2)),
                ChildSelection(|extensions, width| extensions.truncate((width - 1).max(1))),
            ]),
        },
        Mistake {
            id: "beam-shared-context",
            title: "one beam's context serves every beam",
            explanation: "Each beam needs its own call of the model, on the prompt and its own \
                tokens. Here {failure}.",
            detection: vary_each([
                SharedContext(<[Beam]>::first),
                SharedContext(<[Beam]>::last),
            ]),
        },
        Mistake {
            id: "beam-one-per-token",
            title: "only one candidate survives for each last token",
            explanation: "Two beams that end in the same token are different sequences, and both \
                may stay. The answer should be {expected}.",
            detection: Variants(vec![Search(OneCandidatePerToken)]),
        },
        Mistake {
            id: "beam-too-many",
            title: "more beams than the width are returned",
            explanation: "Only the best {width} stay. Here {failure}.",
            detection: Symptom(WrongAnswer(|input, answer| {
                get_beams(answer).len() > BeamSearchArgs::from_input(input).width
            })),
        },
        Mistake {
            id: "beam-too-long",
            title: "a beam has more tokens than the limit allows",
            explanation: "A beam holds new tokens only, and at most {max_new_tokens} of them. \
                Yours is {actual}.",
            detection: Symptom(WrongAnswer(|input, answer| {
                let limit = DecodeArgs::from_input(input).max_new_tokens;
                get_beams(answer)
                    .iter()
                    .any(|beam| beam.tokens.len() > limit)
            })),
        },
        Mistake {
            id: "beam-duplicates",
            title: "the same sequence is returned more than once",
            explanation: "Each candidate competes once. Yours is {actual}.",
            detection: Symptom(WrongAnswer(|_, answer| {
                !get_beams(answer)
                    .iter()
                    .map(|beam| &beam.tokens)
                    .all_unique()
            })),
        },
        Mistake {
            id: "beam-wrong-scores",
            title: "a beam's score is not that of its own tokens",
            explanation: "Check what is added to it, and that tokens and scores stay paired. The \
                answer should be {expected}.",
            detection: Symptom(WrongAnswer(has_wrong_score)),
        },
        Mistake {
            id: "beam-unsorted",
            title: "the beams do not come best first",
            explanation: "They are returned in descending order of score. The answer should be \
                {expected}.",
            detection: Symptom(WrongAnswer(|_, answer| {
                get_beams(answer).array_windows().any(|[first, second]| {
                    first.score < second.score && !is_close(first.score, second.score)
                })
            })),
        },
        Mistake {
            id: "beam-too-short",
            title: "a beam without eos ends before the limit",
            explanation: "Only a finished beam stays as it is, and every other is replaced by \
                its extensions at each of the {max_new_tokens} steps. Yours is {actual}.",
            detection: Symptom(WrongAnswer(|input, answer| {
                let args = DecodeArgs::from_input(input);
                get_beams(answer).iter().any(|beam| {
                    beam.tokens.len() < args.max_new_tokens && !args.ends_with_eos(&beam.tokens)
                })
            })),
        },
    ]
}

/// Applies `mutate` to the correct list of beams.
pub(crate) fn mutate_beams(
    mutate: impl Fn(DecodeArgs, &mut Vec<Beam>) + Send + Sync + 'static,
) -> Mutation {
    Output(Box::new(move |input, answer| {
        if let Answer::Beams(beams) = answer {
            mutate(DecodeArgs::from_input(input), beams);
        }
    }))
}

fn mutate_scores(mutate: fn(f64) -> f64) -> Mutation {
    mutate_beams(move |_, beams| {
        for beam in beams {
            beam.score = mutate(beam.score);
        }
    })
}

fn mutate_log_probs(mutate: fn(f64) -> f64) -> Mutation {
    Arguments(Box::new(move |input| {
        let mut model = DecodeArgs::from_input(input).model.clone();
        for log_prob in model.rows.iter_mut().flatten() {
            *log_prob = mutate(*log_prob);
        }
        input.with_argument("model", Value::Model(Arc::new(model)))
    }))
}

/// Crashes in the first step if `predicate(width, vocabulary_size)` is true.
fn crash_if(predicate: fn(usize, usize) -> bool) -> Mutation {
    Algorithm(Box::new(move |input| {
        let args = BeamSearchArgs::from_input(input);
        let takes_step = args.decode.max_new_tokens > 0;
        Prediction::Crash.only_if(takes_step && predicate(args.width, input.vocabulary_size()))
    }))
}

fn predict_underflow(input: &Input) -> Prediction {
    let BeamSearchArgs { decode, width, .. } = BeamSearchArgs::from_input(input);
    let model = Simulator::UNMUTATED.wrap_model(decode);
    let beams = beam_search(
        model,
        decode.prompt,
        width,
        decode.max_new_tokens,
        decode.eos,
    )
    .unwrap_or_default();
    let min_score = beams.iter().map(|beam| beam.score).fold(0.0, f64::min);
    if min_score < UNDERFLOW_LOG_PROB {
        return Prediction::UnspecifiedFailure;
    }
    Prediction::UnspecifiedFailure
        .or_correct()
        .only_if(min_score < SUBNORMAL_LOG_PROB)
}

/// Returns true if two adjacent beams have the same tokens, and more than `max_new_tokens` of them.
fn has_aliased_beams(input: &Input, result: Result<&Answer, &CallError>) -> bool {
    let Ok(Answer::Beams(beams)) = result else {
        return false;
    };
    let max_new_tokens = DecodeArgs::from_input(input).max_new_tokens;
    beams
        .array_windows()
        .any(|[first, second]| first.tokens == second.tokens && first.tokens.len() > max_new_tokens)
}

fn get_beams(answer: &Answer) -> &[Beam] {
    match answer {
        Answer::Beams(beams) => beams,
        _ => &[],
    }
}

/// Returns true if the score of a beam differs from what the model gives its tokens.
fn has_wrong_score(input: &Input, answer: &Answer) -> bool {
    let args = BeamSearchArgs::from_input(input);
    // An existing function may return its scores in another form.
    input.narrowing.is_none()
        && get_beams(answer).iter().any(|beam| {
            let mut sum = 0.0;
            for (index, token) in beam.tokens.iter().enumerate() {
                sum += args
                    .decode
                    .get_log_probs(&beam.tokens[..index])
                    .get(*token)
                    .unwrap_or(&f64::NAN);
            }
            !is_close(
                args.apply_length_penalty(sum, beam.tokens.len().max(1)),
                beam.score,
            )
        })
}
