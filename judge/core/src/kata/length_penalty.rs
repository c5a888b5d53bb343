//! Beam search in which finished beams join a pool that is ranked with a length penalty.

use decoding_reference::{Beam, pooled_beam_search_steps};
use itertools::concat;
use judge_driver::Value;

use super::{Kata, beam};
use crate::answer::{Answer, ReturnType};
use crate::input::param::{EOS, MODEL, PROMPT, WIDTH};
use crate::input::{Input, Param};
use crate::mistake::Detection::Variants;
use crate::mistake::Mutation::{Arguments, Output, Search, Stages};
use crate::mistake::arguments::{BeamSearchArgs, DecodeArgs};
use crate::mistake::mutated_search::SearchMutation::{
    DropsLive, ExtendsPooled, PoolsLastStepTwice, RanksByLastStep, Selects, StopsWhenAnyFinishes,
    StopsWhenPoolIsFull, WidthChildrenEach,
};
use crate::mistake::mutated_search::Selection::{
    LeavesSlotsEmpty, NeverEvicts, Refills, SharesSlots,
};
use crate::mistake::mutated_search::{
    MutatedSearch, PoolAdmission, ScoreUpdate, StoppingBound, is_search_mutated,
    list_search_mutations, rescore_beams,
};
use crate::mistake::{
    Mistake, Mutation, Prediction, Simulator, StageResult, beam_search, decode, vary,
};

const ALPHA: Param = Param::number(
    "alpha",
    "0 to 2",
    |alpha| (0.0..=2.0).contains(&alpha),
    0.0..=2.0,
);

pub(super) static KATA: Kata = Kata {
    name: "length_penalty",
    function: "pooled_beam_search",
    params: &[MODEL, PROMPT, WIDTH, Param::max_new_tokens(1), EOS, ALPHA],
    validate_constraints: beam::validate_tie_count,
    return_type: ReturnType::Beams,
    oracle: beam::ORACLE,
    simulate: beam::simulate,
    define_mistakes: || {
        concat([
            list_own_mistakes(),
            beam_search::list_mistakes(),
            decode::list_mistakes(),
        ])
    },
    hooks: beam::HOOKS,
};

fn list_own_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "length-counts-prompt",
            title: "the length includes the prompt",
            explanation: "The sum covers the new tokens only, so the length must too, whatever the \
                prompt {prompt} holds. Here {failure}.",
            detection: Variants(vec![mutate_length(|args, tokens| {
                tokens.len() + args.prompt.len()
            })]),
        },
        Mistake {
            id: "length-shared-step",
            title: "every beam is divided by the same length",
            explanation: "A beam that ended early is shorter, and one common divisor never \
                changes the ranking. The answer should be {expected}.",
            detection: Variants(vec![
                mutate_length(|args, _| args.max_new_tokens),
                rescore_pool(|args, beam| args.apply_length_penalty(beam.score, args.width)),
            ]),
        },
        Mistake {
            id: "length-ignores-alpha",
            title: "alpha has no effect",
            explanation: "The sum is divided by the length raised to the power alpha, which is \
                {alpha} here. The answer should be {expected}.",
            detection: Variants(vec![mutate_alpha(|_| 0.0), mutate_alpha(|_| 1.0)]),
        },
        Mistake {
            id: "length-whole-alpha",
            title: "alpha is cut to a whole number",
            explanation: "An integer power loses the fraction of alpha = {alpha}. The answer \
                should be {expected}.",
            detection: Variants(vec![mutate_alpha(f64::floor)]),
        },
        Mistake {
            id: "length-omits-eos",
            title: "the length leaves out eos",
            explanation: "The log-probability of eos is part of the sum, so eos is part of the \
                length. The answer should be {expected}.",
            detection: Variants(vec![mutate_length(|args, tokens| {
                let non_eos_tokens = tokens.iter().filter(|token| Some(**token) != args.eos);
                non_eos_tokens.count().max(1)
            })]),
        },
        Mistake {
            id: "length-cuts-before-penalty",
            title: "the pool is cut before the penalty is applied",
            explanation: "Plain sums favour short beams, so a long one is gone before the penalty \
                can lift it. The answer should be {expected}.",
            detection: Variants(vec![Stages(Box::new(predict_truncation_before_penalty))]),
        },
        Mistake {
            id: "length-pools-any-eos",
            title: "an eos outside the best width joins the pool",
            explanation: "Only a candidate among the step's best {width} may join the pool, and \
                any other that ends in eos is dropped. The answer should be {expected}.",
            detection: Variants(vec![
                Search(Selects(Refills(PoolAdmission::RankBelowTwiceWidth))),
                Search(Selects(Refills(PoolAdmission::UntilLiveBeamsFillWidth))),
                Search(Selects(Refills(PoolAdmission::All))),
            ]),
        },
        Mistake {
            id: "length-stops-early",
            title: "the search stops while a live beam can still win",
            explanation: "A live beam's sum can only fall, but with alpha = {alpha} its score can \
                still rise as it grows. A full pool does not end the search, and the answer should \
                be {expected}.",
            detection: Variants(vec![
                Search(StopsWhenPoolIsFull(StoppingBound::ScoreAtPresentLength)),
                Search(StopsWhenPoolIsFull(StoppingBound::UnpenalisedSum)),
                Search(StopsWhenPoolIsFull(StoppingBound::NegativeInfinity)),
            ]),
        },
        Mistake {
            id: "length-no-refill",
            title: "the next best candidate does not always get a finished beam's slot",
            explanation: "A beam that ends in eos joins the pool, and the next candidate moves up, \
                so that {width} stay live. That can take one token more than the width from a \
                single beam. The answer should be {expected}.",
            detection: Variants(vec![
                Search(Selects(LeavesSlotsEmpty)),
                Search(Selects(NeverEvicts)),
                Search(Selects(SharesSlots)),
                Search(WidthChildrenEach),
            ]),
        },
        Mistake {
            id: "length-drops-unfinished",
            title: "beams without eos never join the pool",
            explanation: "On the last step all of the best {width} join it, with eos or without. \
                The answer should be {expected}.",
            detection: Variants(vec![
                Search(DropsLive {
                    has_fallback: false,
                }),
                Search(DropsLive { has_fallback: true }),
            ]),
        },
        Mistake {
            id: "length-off-by-one",
            title: "the length is off by one",
            explanation: "The length is the number of new tokens, eos included. Here {failure}.",
            detection: Variants(vec![
                mutate_length(|_, tokens| tokens.len() + 1),
                mutate_length(|_, tokens| tokens.len().max(2) - 1),
                mutate_length(|args, tokens| {
                    (tokens.len() + usize::from(!args.ends_with_eos(tokens))).max(1)
                }),
            ]),
        },
        Mistake {
            id: "length-multiplies",
            title: "the sum is multiplied by the penalty",
            explanation: "A sum of logarithms is negative, so only dividing it favours a longer \
                beam. Here {failure}.",
            detection: Variants(vec![mutate_score(|sum, length, alpha| {
                sum * length.powf(alpha)
            })]),
        },
        Mistake {
            id: "length-times-alpha",
            title: "the sum is not divided by the length to the power alpha",
            explanation: "The divisor is the length raised to the power alpha = {alpha}. Here \
                {failure}.",
            detection: Variants(vec![
                mutate_score(|sum, length, alpha| sum / (length * alpha)),
                mutate_score(|sum, length, alpha| sum / length * alpha),
                mutate_score(|sum, length, alpha| sum / alpha.powf(length)),
                mutate_score(|sum, length, alpha| -(-sum / length).powf(alpha)),
                mutate_score(|sum, length, alpha| -(-sum).powf(alpha) / length),
                mutate_score(|sum, length, alpha| sum / (length + alpha)),
                mutate_score(|sum, length, alpha| sum / (1.0 + length * alpha)),
                mutate_score(|sum, length, alpha| sum - length * alpha),
                mutate_score(|sum, length, alpha| sum + length * alpha),
                mutate_score(|sum, length, alpha| sum - length.powf(alpha)),
                mutate_score(|sum, length, alpha| sum / length.powf(alpha.round())),
            ]),
        },
        Mistake {
            id: "length-smoothed",
            title: "the penalty uses (5 + length) / 6 in place of the length",
            explanation: "Here the divisor is the length itself, raised to the power alpha = \
                {alpha}. The answer should be {expected}.",
            detection: Variants(vec![mutate_score(|sum, length, alpha| {
                sum / ((5.0 + length) / 6.0).powf(alpha)
            })]),
        },
        Mistake {
            id: "length-returns-sum",
            title: "the returned score is the sum without the penalty",
            explanation: "The penalised score both ranks a beam and is returned with it. Here \
                {failure}.",
            detection: Variants(vec![Output(Box::new(remove_penalty))]),
        },
        Mistake {
            id: "length-penalises-some",
            title: "only some of the pooled beams are penalised",
            explanation: "Every beam of the pool is divided by its own length, with eos or \
                without. The answer should be {expected}.",
            detection: Variants(vec![
                penalise_if(|args, tokens| args.ends_with_eos(tokens)),
                penalise_if(|args, tokens| !args.ends_with_eos(tokens)),
                penalise_if(|args, tokens| tokens.len() < args.max_new_tokens),
                penalise_if(|args, tokens| tokens.len() == args.max_new_tokens),
            ]),
        },
        Mistake {
            id: "length-penalises-again",
            title: "the penalty is applied more than once",
            explanation: "A live beam carries its plain sum, and is divided once, when it joins \
                the pool. Here {failure}.",
            detection: Variants(vec![
                mutate_score(|sum, length, alpha| sum / length.powf(2.0 * alpha)),
                vary(ScoreUpdate(|args, parent, extension| {
                    args.apply_length_penalty(parent.score, parent.tokens.len().max(1))
                        + extension.weight
                })),
            ]),
        },
        Mistake {
            id: "length-ranks-by-sum",
            title: "the pool is ranked by its plain sums",
            explanation: "The penalised score decides the order. The answer should be \
                {expected}.",
            detection: Variants(vec![Stages(Box::new(|input, simulator| {
                let args = BeamSearchArgs::from_input(input);
                let mut beams = list_best_sums(input, simulator)?;
                for beam in &mut beams {
                    beam.score = args.apply_length_penalty(beam.score, beam.tokens.len());
                }
                Ok(Prediction::Answer(Answer::Beams(beams)))
            }))]),
        },
        Mistake {
            id: "length-extends-pooled",
            title: "a beam that joins the pool is also extended",
            explanation: "Only candidates that do not end in eos become live beams. The answer \
                should be {expected}.",
            detection: Variants(vec![Search(ExtendsPooled)]),
        },
        Mistake {
            id: "length-pools-twice",
            title: "a beam that ends in eos on the last step is returned twice",
            explanation: "On the last step each of the best {width} joins the pool once. The \
                answer should be {expected}.",
            detection: Variants(vec![Search(PoolsLastStepTwice)]),
        },
        Mistake {
            id: "beam-stops-when-any-finishes",
            title: "the search stops at the first finished beam",
            explanation: "A beam that reaches eos joins the pool while the others go on. The \
                answer should be {expected}.",
            detection: Variants(vec![Search(StopsWhenAnyFinishes)]),
        },
        Mistake {
            id: "beam-ranks-by-last-step",
            title: "candidates are ranked by their newest token alone",
            explanation: "A beam is as likely as all of its tokens together, so the ranking \
                needs the sum. The answer should be {expected}.",
            detection: Variants(vec![Search(RanksByLastStep { finished_key: None })]),
        },
    ]
}

fn mutate_alpha(mutate: fn(f64) -> f64) -> Mutation {
    Arguments(Box::new(move |input| {
        let alpha = mutate(input[ALPHA.name].number());
        input.with_argument(ALPHA.name, Value::Number(alpha))
    }))
}

/// Penalises each pooled beam with `compute_length(args, tokens)` as its length.
fn mutate_length(compute_length: fn(DecodeArgs, &[usize]) -> usize) -> Mutation {
    rescore_pool(move |args, beam| {
        args.apply_length_penalty(beam.score, compute_length(args.decode, &beam.tokens))
    })
}

/// Scores each pooled beam with `compute_score(sum, length, alpha)`.
fn mutate_score(compute_score: fn(f64, f64, f64) -> f64) -> Mutation {
    rescore_pool(move |args, beam| {
        compute_score(
            beam.score,
            beam.tokens.len() as f64,
            args.alpha.unwrap_or(0.0),
        )
    })
}

fn rescore_pool(
    compute_score: impl Fn(BeamSearchArgs, &Beam) -> f64 + Send + Sync + 'static,
) -> Mutation {
    Stages(Box::new(move |input, simulator| {
        let args = BeamSearchArgs::from_input(input);
        let mut beams = list_pooled_beams(input, simulator)?;
        rescore_beams(&mut beams, |beam| compute_score(args, beam));
        beams.truncate(args.width);
        Ok(Prediction::Answer(Answer::Beams(beams)))
    }))
}

fn remove_penalty(input: &Input, answer: &mut Answer) {
    let args = BeamSearchArgs::from_input(input);
    if let Answer::Beams(beams) = answer {
        for beam in beams {
            beam.score /= args.apply_length_penalty(1.0, beam.tokens.len());
        }
    }
}

fn predict_truncation_before_penalty(
    input: &Input,
    simulator: Simulator,
) -> StageResult<Prediction> {
    let args = BeamSearchArgs::from_input(input);
    let mut beams = list_best_sums(input, simulator)?;
    rescore_beams(&mut beams, |beam| {
        args.apply_length_penalty(beam.score, beam.tokens.len())
    });
    Ok(Prediction::Answer(Answer::Beams(beams)))
}

fn penalise_if(predicate: fn(DecodeArgs, &[usize]) -> bool) -> Mutation {
    rescore_pool(move |args, beam| {
        if predicate(args.decode, &beam.tokens) {
            return args.apply_length_penalty(beam.score, beam.tokens.len());
        }
        beam.score
    })
}

/// Lists the `width` pooled beams with the highest unpenalised scores.
fn list_best_sums(input: &Input, simulator: Simulator) -> StageResult<Vec<Beam>> {
    let mut beams = list_pooled_beams(input, simulator)?;
    rescore_beams(&mut beams, |beam| beam.score);
    beams.truncate(BeamSearchArgs::from_input(input).width);
    Ok(beams)
}

/// Lists every beam that joins the pool in any step, with its unpenalised score.
fn list_pooled_beams(input: &Input, simulator: Simulator) -> StageResult<Vec<Beam>> {
    if is_search_mutated(simulator) {
        let mutations = list_search_mutations(simulator);
        return Ok(MutatedSearch::run_steps(input, simulator, mutations)?.into_unranked_beams());
    }
    let BeamSearchArgs { decode, width, .. } = BeamSearchArgs::from_input(input);
    let model = simulator.wrap_model(decode);
    let steps = pooled_beam_search_steps(
        model,
        decode.prompt,
        width,
        decode.max_new_tokens,
        decode.eos,
        0.0,
    )
    .map_err(|_| Prediction::UnspecifiedFailure)?;
    Ok(steps.into_iter().flat_map(|step| step.pooled).collect())
}
