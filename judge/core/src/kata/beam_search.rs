//! Beam search in which finished and live beams compete for the same `width` slots.

use decoding_reference::Beam;
use itertools::concat;

use super::{Kata, beam};
use crate::answer::ReturnType;
use crate::input::Param;
use crate::input::param::{EOS, MODEL, PROMPT, WIDTH};
use crate::mistake::Detection::Variants;
use crate::mistake::Mutation::Search;
use crate::mistake::arguments::DecodeArgs;
use crate::mistake::beam_search::mutate_beams;
use crate::mistake::mutated_search::{
    CarryOver, PoolAdmission, SearchMutation, Selection, compute_mean_score,
    mutate_search_and_result, rescore_beams,
};
use crate::mistake::{Mistake, Mutation, beam_search, decode, vary_each};

pub(super) static KATA: Kata = Kata {
    name: "beam_search",
    function: "beam_search",
    params: &[MODEL, PROMPT, WIDTH, Param::max_new_tokens(0), EOS],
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
    use SearchMutation::*;
    use Selection::{NeverEvicts, Refills};

    vec![
        Mistake {
            id: "beam-stops-when-best-finishes",
            title: "the search stops once the best beam is finished",
            explanation: "The best beam is settled then, but the others still have steps left. The \
                answer should be {expected}.",
            detection: Variants(vec![Search(StopsWhenBestFinishes)]),
        },
        Mistake {
            id: "beam-stops-when-any-finishes",
            title: "the search stops at the first finished beam",
            explanation: "A beam that reaches eos waits while the others go on. The answer should \
                be {expected}.",
            detection: Variants(vec![Search(StopsWhenAnyFinishes)]),
        },
        Mistake {
            id: "beam-drops-finished",
            title: "finished beams are not carried into the next step",
            explanation: "A finished beam is not extended, but it still competes, as it is, for \
                one of the {width} places. The answer should be {expected}.",
            detection: Variants(vec![Search(DropsFinished)]),
        },
        Mistake {
            id: "beam-finished-never-evicted",
            title: "a finished beam can never be pushed out",
            explanation: "A finished beam competes for the {width} places like any other, and \
                better candidates replace it. The answer should be {expected}.",
            detection: Variants(vec![Search(Selects(NeverEvicts))]),
        },
        Mistake {
            id: "beam-finished-frees-slot",
            title: "finished beams are set aside, and live ones take their slots",
            explanation: "The length_penalty kata does that. Here finished and live beams share \
                the same {width} places, which gives {expected}.",
            detection: Variants(vec![
                Search(Selects(Refills(PoolAdmission::RankBelowWidth))),
                Search(Selects(Refills(PoolAdmission::UntilLiveBeamsFillWidth))),
                Search(Selects(Refills(PoolAdmission::All))),
                Search(Selects(Selection::LeavesSlotsEmpty)),
            ]),
        },
        Mistake {
            id: "beam-ranks-by-last-step",
            title: "candidates are ranked by their newest token alone",
            explanation: "A beam is as likely as all of its tokens together, so the ranking needs \
                the sum. The answer should be {expected}.",
            detection: Variants(concat([None, Some(0.0)].map(|finished_key| {
                let mutation = RanksByLastStep { finished_key };
                vec![
                    Search(mutation),
                    mutate_search_and_result(mutation, sort_by_score),
                ]
            }))),
        },
        Mistake {
            id: "beam-only-finished-returned",
            title: "unfinished beams are left out of the answer",
            explanation: "After {max_new_tokens} steps the search returns its beams as they are, \
                with eos or without. The answer should be {expected}.",
            detection: Variants(vec![
                drop_unfinished_if(|_, _| true),
                drop_unfinished_if(|args, beams| {
                    beams.iter().any(|beam| args.ends_with_eos(&beam.tokens))
                }),
                drop_unfinished_if(|args, _| args.eos.is_some()),
            ]),
        },
        Mistake {
            id: "beam-length-normalised",
            title: "scores are divided by the length",
            explanation: "Here a score is the plain sum of log-probabilities, so the answer is \
                {expected}. Dividing by the length is the length_penalty kata.",
            detection: Variants(vec![
                mutate_beams(|_, beams| rescore_by_mean(beams)),
                Search(RanksByMean),
                mutate_search_and_result(RanksByMean, rescore_by_mean),
            ]),
        },
        Mistake {
            id: "beam-alters-finished",
            title: "a finished beam changes while it waits",
            explanation: "It competes as it is, with its tokens and its score frozen. The answer \
                should be {expected}.",
            detection: vary_each([
                CarryOver(|args, beam| beam.tokens.extend(args.eos)),
                CarryOver(|args, beam| {
                    if let Some(eos) = args.eos {
                        beam.score += args.get_log_probs(&beam.tokens)[eos];
                        beam.tokens.push(eos);
                    }
                }),
                CarryOver(|_, beam| beam.score = 0.0),
            ]),
        },
    ]
}

fn sort_by_score(beams: &mut [Beam]) {
    rescore_beams(beams, |beam| beam.score);
}

fn rescore_by_mean(beams: &mut [Beam]) {
    rescore_beams(beams, compute_mean_score);
}

fn drop_unfinished_if(predicate: fn(DecodeArgs, &[Beam]) -> bool) -> Mutation {
    mutate_beams(move |args, beams| {
        if predicate(args, beams) {
            beams.retain(|beam| args.ends_with_eos(&beam.tokens));
        }
    })
}
