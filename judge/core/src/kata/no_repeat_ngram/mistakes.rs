//! The known mistakes of `no_repeat_ngram`.

use itertools::Itertools;
use judge_driver::Value;

use super::{
    Arrangement, Banned, Comparison, Ending, NgramArgs, Retention, StrideAfterMatch, Windows,
};
use crate::answer::Answer;
use crate::input::param::HISTORY;
use crate::mistake::Detection::{FailsWhenever, Pattern, Variants};
use crate::mistake::Mutation::Arguments;
use crate::mistake::{Mistake, Mutation, vary, vary_each};

pub(super) fn list_mistakes() -> Vec<Mistake> {
    vec![
        Mistake {
            id: "ngram-misses-last-window",
            title: "the n-grams at the end of the history are missed",
            explanation: "One that overlaps the ending of {history} counts too, up to the one \
                that ends on its last token. The answer should be {expected}.",
            detection: vary_each([
                Windows(|args, start| start + args.n < args.history.len()),
                Windows(|args, start| start + args.n + 1 < args.history.len()),
                Windows(|args, start| start + 2 * args.n <= args.history.len() + 1),
                Windows(|args, start| start + 2 * args.n <= args.history.len() + 2),
                Windows(|args, start| start + 2 * args.n <= args.history.len()),
                Windows(|args, start| args.n == 1 || start + args.n < args.history.len()),
            ]),
        },
        Mistake {
            id: "ngram-size-one",
            title: "n = 1 bans nothing",
            explanation: "With n = 1 the context to match is empty, so every token of {history} \
                is banned.",
            detection: Variants(vec![ban_nothing_if(|args| args.n == 1)]),
        },
        Mistake {
            id: "ngram-wrong-size",
            title: "n tokens of context are matched, not n - 1",
            explanation: "The banned token is itself the last of the n = {n}. The answer should \
                be {expected}.",
            detection: Variants(vec![
                mutate_size(|n| n + 1),
                mutate_size(|n| if n == 1 { 1 } else { n + 1 }),
            ]),
        },
        Mistake {
            id: "ngram-one-follower",
            title: "only one token is banned",
            explanation: "The same n - 1 tokens can have had several followers in {history}, and \
                each would repeat an n-gram. The answer should be {expected}.",
            detection: vary_each([
                Retention(|_, tokens| Vec::from_iter(tokens.first().copied())),
                Retention(|_, tokens| Vec::from_iter(tokens.last().copied())),
                // Many solutions handle n = 1 correctly, in a separate branch.
                Retention(|n, tokens| {
                    if n == 1 {
                        tokens
                    } else {
                        Vec::from_iter(tokens.first().copied())
                    }
                }),
                Retention(|n, tokens| {
                    if n == 1 {
                        tokens
                    } else {
                        Vec::from_iter(tokens.last().copied())
                    }
                }),
            ]),
        },
        Mistake {
            id: "ngram-ignores-context",
            title: "the ending of the history is not compared",
            explanation: "Only an n-gram that starts with the last n - 1 tokens of {history} \
                bans a token. The answer should be {expected}.",
            detection: Variants(vec![
                vary(Comparison(|_, _| true)),
                vary(Ending(|args| &args.history[..args.n - 1])),
            ]),
        },
        Mistake {
            id: "ngram-skips-overlaps",
            title: "n-grams that overlap an earlier one are missed",
            explanation: "N-grams overlap, so one starts at every position of {history}. The \
                answer should be {expected}.",
            detection: Variants(vec![
                vary(Windows(|args, start| start % args.n == 0)),
                vary(Windows(|args, start| start % (args.n - 1).max(1) == 0)),
                vary(StrideAfterMatch(|n| n)),
                vary(StrideAfterMatch(|n| n - 1)),
            ]),
        },
        Mistake {
            id: "ngram-bans-first-token",
            title: "the first token of the matching n-gram is banned",
            explanation: "The token that would complete an n-gram is its last one. The answer \
                should be {expected}.",
            detection: Variants(vec![vary(Banned(|args, start| vec![args.history[start]]))]),
        },
        Mistake {
            detection: vary_each([
                Arrangement(|tokens| tokens),
                Arrangement(|tokens| tokens.into_iter().sorted().collect()),
                Arrangement(|tokens| tokens.into_iter().unique().collect()),
                Arrangement(|tokens| tokens.into_iter().dedup().sorted().collect()),
                Arrangement(|tokens| tokens.into_iter().sorted().rev().dedup().collect()),
            ]),
            ..define_unordered()
        },
        define_unordered(),
        Mistake {
            id: "ngram-misses-first-window",
            title: "the n-gram at the start of the history is missed",
            explanation: "The first n-gram of {history} starts at index 0. The answer should be \
                {expected}.",
            detection: vary_each([
                Windows(|_, start| start > 0),
                Windows(|args, start| start + 1 >= args.n),
                Windows(|args, start| start >= args.n),
            ]),
        },
        Mistake {
            id: "ngram-short-history",
            title: "a short history bans nothing, although it holds an n-gram",
            explanation: "A history of n tokens already holds one. With n = {n} and {history}, \
                the answer should be {expected}.",
            detection: Variants(vec![
                ban_nothing_if(|args| args.history.len() <= args.n),
                ban_nothing_if(|args| args.history.len() < 2 * args.n - 1),
                ban_nothing_if(|args| args.history.len() < 2 * args.n),
            ]),
        },
        Mistake {
            id: "ngram-wrong-ending",
            title: "the n-grams are compared with other tokens than the last n - 1",
            explanation: "The next token completes an n-gram that starts with the very end of \
                {history}. The answer should be {expected}.",
            detection: vary_each([Ending(|args| {
                &args.history[args.history.len() - args.n..args.history.len() - 1]
            })]),
        },
        Mistake {
            id: "ngram-partial-match",
            title: "an n-gram counts as a match although its tokens differ from the ending",
            explanation: "All n - 1 tokens have to be equal, one by one and in order. With n = \
                {n}, the answer should be {expected}.",
            detection: vary_each([
                Comparison(|prefix, ending| prefix.last() == ending.last()),
                Comparison(|prefix, ending| prefix.first() == ending.first()),
                Comparison(|prefix, ending| prefix.get(1..) == ending.get(1..)),
                Comparison(|prefix, ending| {
                    prefix.iter().rev().skip(1).eq(ending.iter().rev().skip(1))
                }),
                Comparison(|prefix, ending| {
                    prefix.is_empty() || prefix.iter().zip(ending).any(|(a, b)| a == b)
                }),
                Comparison(|prefix, ending| prefix.iter().sorted().eq(ending.iter().sorted())),
                Comparison(|prefix, ending| {
                    prefix
                        .iter()
                        .sorted()
                        .dedup()
                        .eq(ending.iter().sorted().dedup())
                }),
                Comparison(|prefix, ending| prefix.iter().rev().eq(ending)),
                Comparison(|prefix, ending| prefix.iter().join("") == ending.iter().join("")),
                Comparison(|prefix, ending| prefix != ending),
            ]),
        },
        Mistake {
            id: "ngram-bans-wrong-token",
            title: "a matching n-gram bans something other than its last token",
            explanation: "Only the token that followed the ending in {history} would complete it \
                again. The answer should be {expected}.",
            detection: vary_each([
                Banned(|args, start| {
                    vec![args.history[(start + args.n).saturating_sub(2).max(start)]]
                }),
                Banned(|args, start| Vec::from_iter(args.history.get(start + args.n).copied())),
                Banned(|args, start| Vec::from_iter(args.history.get(start + 1).copied())),
                Banned(|args, start| args.history[start..start + args.n].to_vec()),
                Banned(|args, start| vec![start + args.n - 1]),
                Banned(|_, start| vec![start]),
            ]),
        },
        Mistake {
            id: "ngram-needs-repeat",
            title: "a token is banned only if its n-gram occurs twice already",
            explanation: "One occurrence in {history} is enough, since the next token would make \
                the second. The answer should be {expected}.",
            detection: Variants(vec![vary(Retention(|_, tokens| {
                tokens.into_iter().duplicates().collect()
            }))]),
        },
        Mistake {
            id: "ngram-drops-token-zero",
            title: "token 0 is never banned",
            explanation: "It is a token like any other, so look for a test of truth or a default \
                of 0. The answer should be {expected}.",
            detection: Variants(vec![vary(Retention(|_, tokens| {
                tokens.into_iter().filter(|token| *token != 0).collect()
            }))]),
        },
        Mistake {
            id: "ngram-bans-nothing",
            title: "nothing is banned when n is above 1",
            explanation: "The ending has to equal the first n - 1 tokens of an n-gram, so check \
                that the two have the same length and type. The answer should be {expected}.",
            detection: Variants(vec![
                ban_nothing_if(|_| true),
                ban_nothing_if(|args| args.n > 1),
            ]),
        },
        Mistake {
            id: "ngram-history-below-n",
            title: "a history with fewer than n tokens is not handled",
            explanation: "It holds no n-gram, so nothing is banned. Here {failure}.",
            detection: FailsWhenever(Box::new(|input| {
                let args = NgramArgs::from_input(input);
                args.history.len() < args.n
            })),
        },
        Mistake {
            id: "ngram-history-below-n",
            title: "a history with fewer than n - 1 tokens is not handled",
            explanation: "It has no ending of that length and holds no n-gram, so nothing is \
                banned. Here {failure}.",
            detection: FailsWhenever(Box::new(|input| {
                let args = NgramArgs::from_input(input);
                args.history.len() + 1 < args.n
            })),
        },
    ]
}

/// The order of a hash set cannot be predicted, so this has a pattern.
fn define_unordered() -> Mistake {
    Mistake {
        id: "ngram-unordered",
        title: "the tokens come unsorted, or more than once",
        explanation: "Neither a scan nor a hash set gives the tokens in ascending order and \
                each once. The answer should be {expected}.",
        detection: Pattern(|_, result| {
            let Ok(Answer::Tokens(tokens)) = result else {
                return false;
            };
            !tokens.is_sorted_by(|a, b| a < b)
        }),
    }
}

fn mutate_size(mutate: fn(usize) -> usize) -> Mutation {
    Arguments(Box::new(move |input| {
        input.with_argument("n", Value::Count(mutate(NgramArgs::from_input(input).n)))
    }))
}

fn ban_nothing_if(predicate: fn(NgramArgs) -> bool) -> Mutation {
    Arguments(Box::new(move |input| {
        if predicate(NgramArgs::from_input(input)) {
            return input.with_argument(HISTORY.name, Value::Tokens(Vec::new()));
        }
        input.clone()
    }))
}
