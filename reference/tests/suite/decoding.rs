//! Seeded properties of the decoders, against exhaustive search and the worked solutions.

use decoding_reference::*;
use rand::RngExt;

use crate::solutions;
use crate::support::{assert_ranking, create_rng, to_log_probs, to_scored_sequences};

/// New tokens and their score, as the worked solutions return them.
type ScoredSequence = (Vec<usize>, f64);

const PROMPT: &[usize] = &[1, 0];

#[derive(Clone, Copy, Debug)]
struct SearchCase {
    seed: u64,
    vocabulary_size: usize,
    width: usize,
    max_new_tokens: usize,
    eos: Option<usize>,
    alpha: f64,
}

fn generate_cases(vocabulary_sizes: &[usize]) -> impl Iterator<Item = SearchCase> {
    let cases = (0..300).map(|seed| {
        let mut rng = create_rng(seed);
        let vocabulary_size = vocabulary_sizes[rng.random_range(..vocabulary_sizes.len())];
        SearchCase {
            seed,
            vocabulary_size,
            width: rng.random_range(1..6),
            max_new_tokens: rng.random_range(1..6),
            eos: rng
                .random_bool(0.8)
                .then(|| rng.random_range(..vocabulary_size)),
            alpha: rng.random_range(0.0..2.0),
        }
    });
    cases.inspect(|case| println!("{case:?}"))
}

impl SearchCase {
    /// Returns a model with negative scores that depend on the whole context, never tie, and may be `-inf`.
    fn build_model(self) -> impl Fn(&[usize]) -> Vec<f64> + Copy {
        move |context| {
            let hash =
                |hash: u64, &token: &usize| hash.wrapping_mul(1_009).wrapping_add(token as u64 + 1);
            let mut rng = create_rng(context.iter().fold(self.seed, hash));
            let weights =
                (0..self.vocabulary_size).map(|_| rng.random_range(-0.2..1.0_f64).max(0.0));
            let mut weights: Vec<f64> = weights.collect();
            weights[rng.random_range(..self.vocabulary_size)] += rng.random_range(0.01..0.5);
            to_log_probs(
                &weights
                    .iter()
                    .map(|weight| weight / 1.5)
                    .collect::<Vec<_>>(),
            )
        }
    }

    fn is_finished(self, tokens: &[usize]) -> bool {
        self.eos.is_some_and(|eos| tokens.ends_with(&[eos]))
    }

    /// Returns a finished sequence unchanged, or else its possible one-token extensions.
    fn list_successors(self, (tokens, score): &ScoredSequence) -> Vec<ScoredSequence> {
        if self.is_finished(tokens) {
            return vec![(tokens.clone(), *score)];
        }
        let log_probs = self.build_model()(&[PROMPT, tokens].concat())
            .into_iter()
            .enumerate();
        let possible = log_probs.filter(|(_, log_prob)| log_prob.is_finite());
        possible
            .map(|(token, log_prob)| ([tokens, &[token][..]].concat(), score + log_prob))
            .collect()
    }

    fn rank_candidates(self, beams: &[ScoredSequence]) -> Vec<ScoredSequence> {
        sort_by_score(
            beams
                .iter()
                .flat_map(|beam| self.list_successors(beam))
                .collect(),
        )
    }

    fn enumerate_sequences(self) -> Vec<ScoredSequence> {
        let mut beams = vec![(vec![], 0.0)];
        for _ in 0..self.max_new_tokens {
            beams = self.rank_candidates(&beams);
        }
        beams
    }

    fn apply_length_penalty(self, beams: Vec<ScoredSequence>) -> Vec<ScoredSequence> {
        let penalised = beams.into_iter().map(|(tokens, sum)| {
            let score = sum / (tokens.len() as f64).powf(self.alpha);
            (tokens, score)
        });
        sort_by_score(penalised.collect())
    }
}

fn sort_by_score(mut beams: Vec<ScoredSequence>) -> Vec<ScoredSequence> {
    beams.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    beams
}

#[test]
fn beam_search_at_full_width_matches_exhaustive_search() {
    for case @ SearchCase {
        max_new_tokens,
        eos,
        alpha,
        ..
    } in generate_cases(&[1, 2, 3])
    {
        let sequences = case.enumerate_sequences();
        let unpooled = beam_search(
            case.build_model(),
            PROMPT,
            sequences.len(),
            max_new_tokens,
            eos,
        );
        assert_ranking(&to_scored_sequences(unpooled.unwrap()), &sequences, 1e-12);
        let pooled = pooled_beam_search(
            case.build_model(),
            PROMPT,
            sequences.len(),
            max_new_tokens,
            eos,
            alpha,
        );
        assert_ranking(
            &to_scored_sequences(pooled.unwrap()),
            &case.apply_length_penalty(sequences),
            1e-12,
        );
    }
}

#[test]
fn decoders_match_the_worked_solutions() {
    for case @ SearchCase {
        width,
        max_new_tokens,
        eos,
        alpha,
        ..
    } in generate_cases(&[2, 3, 6, 1_000])
    {
        let model = case.build_model();

        let expected = solutions::greedy_decode::greedy_decode(&model, PROMPT, max_new_tokens, eos);
        assert_eq!(
            greedy_decode(model, PROMPT, max_new_tokens, eos).unwrap(),
            expected
        );
        assert_eq!(
            beam_search(model, PROMPT, 1, max_new_tokens, eos).unwrap()[0].tokens,
            expected
        );

        let expected =
            solutions::beam_search::beam_search(&model, PROMPT, width, max_new_tokens, eos);
        let actual = beam_search(model, PROMPT, width, max_new_tokens, eos);
        assert_ranking(&to_scored_sequences(actual.unwrap()), &expected, 1e-12);

        let expected = solutions::length_penalty::pooled_beam_search(
            &model,
            PROMPT,
            width,
            max_new_tokens,
            eos,
            alpha,
        );
        let actual = pooled_beam_search(model, PROMPT, width, max_new_tokens, eos, alpha);
        assert_ranking(&to_scored_sequences(actual.unwrap()), &expected, 1e-12);
    }
}

#[test]
fn zero_max_new_tokens_returns_the_empty_sequence() {
    let model = |_: &[usize]| vec![0.0_f32];
    assert_eq!(greedy_decode(model, PROMPT, 0, None), Ok(vec![]));
    assert_eq!(
        to_scored_sequences(beam_search(model, PROMPT, 3, 0, None).unwrap()),
        [(vec![], 0.0)]
    );
    assert_eq!(beam_search_steps(model, PROMPT, 3, 0, None), Ok(vec![]));
}

#[test]
fn tied_beams_rank_by_parent_and_then_by_token() {
    let beams = beam_search(|_| vec![-1.0; 2], PROMPT, 3, 2, None).unwrap();
    assert_eq!(
        Vec::from_iter(beams.into_iter().map(|beam| beam.tokens)),
        [[0, 0], [0, 1], [1, 0]]
    );
}

#[test]
fn steps_list_kept_and_pruned_candidates_in_rank_order() {
    for case @ SearchCase {
        width,
        max_new_tokens,
        eos,
        ..
    } in generate_cases(&[2, 6, 20])
    {
        let mut beams = vec![(vec![], 0.0)];
        for step in
            beam_search_steps(case.build_model(), PROMPT, width, max_new_tokens, eos).unwrap()
        {
            let mut candidates = case.rank_candidates(&beams).into_iter();
            beams = to_scored_sequences(step.kept);
            assert_eq!(beams, Vec::from_iter(candidates.by_ref().take(width)));
            assert_eq!(
                to_scored_sequences(step.pruned),
                Vec::from_iter(candidates.take(width + 2))
            );
            assert_eq!(step.pooled, []);
        }
        assert_eq!(
            to_scored_sequences(
                beam_search(case.build_model(), PROMPT, width, max_new_tokens, eos).unwrap()
            ),
            beams
        );
    }
}

#[test]
fn pooled_steps_account_for_the_result_and_the_pruned_beams() {
    for case @ SearchCase {
        width,
        max_new_tokens,
        eos,
        alpha,
        ..
    } in generate_cases(&[2, 6, 20])
    {
        let model = case.build_model();
        let mut active_beams = vec![(vec![], 0.0)];
        let mut pool = Vec::new();
        for step in
            pooled_beam_search_steps(model, PROMPT, width, max_new_tokens, eos, alpha).unwrap()
        {
            let mut expected_pruned = case.rank_candidates(&active_beams);
            expected_pruned.retain(|(tokens, _)| {
                step.kept
                    .iter()
                    .chain(&step.pooled)
                    .all(|beam| beam.tokens != *tokens)
            });
            expected_pruned.truncate(width + 2);
            assert_eq!(to_scored_sequences(step.pruned), expected_pruned);
            active_beams = to_scored_sequences(step.kept);
            pool.extend(to_scored_sequences(step.pooled));
        }
        assert_eq!(active_beams, []);
        let result = pooled_beam_search(model, PROMPT, width, max_new_tokens, eos, alpha).unwrap();
        assert_eq!(
            to_scored_sequences(result),
            Vec::from_iter(sort_by_score(pool).into_iter().take(width))
        );
    }
}
