//! A beam search with any number of mutations in its main loop.

use std::cmp::Ordering;

use decoding_reference::Beam;
use itertools::Itertools;

use super::arguments::{BeamSearchArgs, DecodeArgs};
use super::{Mutation, Prediction, Simulator, StageResult};
use crate::answer::Answer;
use crate::input::Input;
use crate::math::{WeightedToken, rank_tokens};

/// The search sorts every candidate, so it makes no prediction for a larger input.
const MAX_ELEMENT_COUNT: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SearchMutation {
    /// Starts with `width` empty beams.
    DuplicateStart,
    StopsWhenBestFinishes,
    StopsWhenAnyFinishes,
    /// Stops once the pool holds `width` beams, if the bound allows it.
    StopsWhenPoolIsFull(StoppingBound),
    DropsFinished,
    /// Returns only the pool, unless it is empty and `has_fallback` is set.
    DropsLive {
        has_fallback: bool,
    },
    Selects(Selection),
    /// After the first step, extends each beam with its most probable token only.
    OneChildEach,
    /// Extends each beam with its `width` most probable tokens only.
    WidthChildrenEach,
    /// Ranks by the last token's log-probability. A finished beam's sort key is `finished_key`, or
    /// its score if that is `None`.
    RanksByLastStep {
        finished_key: Option<f64>,
    },
    RanksByMean,
    /// Keeps only the best candidate for each last token.
    OneCandidatePerToken,
    /// A beam that joins the pool also stays live.
    ExtendsPooled,
    /// A beam that ends in eos on the last step joins the pool twice.
    PoolsLastStepTwice,
}

/// Takes the arguments, a beam and the log-probability of a token. Returns the extension's score.
pub(crate) struct ScoreUpdate(pub fn(BeamSearchArgs, &Beam, WeightedToken) -> f64);

/// Orders the candidates of a step, of which the first ones survive.
pub(crate) struct CandidateOrder(pub fn(&Beam, &Beam) -> Ordering);

/// Takes a beam's extensions, most probable first, and the width. Retains those that compete.
pub(crate) struct ChildSelection(pub fn(&mut Vec<WeightedToken>, usize));

/// Takes the live beams. Returns the one whose context the model sees, for each of them.
pub(crate) struct SharedContext(pub fn(&[Beam]) -> Option<&Beam>);

/// Alters a finished beam at each step that carries it over.
pub(crate) struct CarryOver(pub fn(DecodeArgs, &mut Beam));

/// How a step's candidates are divided between the live beams and the pool.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Selection {
    /// There is no pool, as in `beam_search`.
    SharesSlots,
    /// Finished beams join a pool, and each one reduces the width permanently.
    NeverEvicts,
    /// Finished beams join a pool, and each one reduces the width for one step.
    LeavesSlotsEmpty,
    /// Finished beams join a pool, and `width` live beams continue.
    Refills(PoolAdmission),
}

/// Which finished candidates of a step join the pool.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PoolAdmission {
    RankBelowWidth,
    RankBelowTwiceWidth,
    UntilLiveBeamsFillWidth,
    All,
}

/// The score that a search takes for the best that a live beam can still reach.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StoppingBound {
    NegativeInfinity,
    ScoreAtPresentLength,
    UnpenalisedSum,
}

/// Returns the mean log-probability of a beam's tokens.
pub(crate) fn compute_mean_score(beam: &Beam) -> f64 {
    beam.score / beam.tokens.len().max(1) as f64
}

/// Replaces each score with `compute_score(beam)`, and sorts by descending score.
pub(crate) fn rescore_beams(beams: &mut [Beam], compute_score: impl Fn(&Beam) -> f64) {
    for beam in &mut *beams {
        beam.score = compute_score(beam);
    }
    beams.sort_by(|a, b| b.score.total_cmp(&a.score));
}

/// Runs the search with `mutation`, and then applies `postprocess` to the returned beams.
pub(crate) fn mutate_search_and_result(
    mutation: SearchMutation,
    postprocess: fn(&mut [Beam]),
) -> Mutation {
    Mutation::Stages(Box::new(move |input, simulator| {
        let mut mutations = list_search_mutations(simulator);
        mutations.push(mutation);
        let mut beams = MutatedSearch::run_steps(input, simulator, mutations)?.into_result();
        postprocess(&mut beams);
        Ok(Prediction::Answer(Answer::Beams(beams)))
    }))
}

/// Returns false if the reference's search can run in place of [`MutatedSearch`].
pub(crate) fn is_search_mutated(simulator: Simulator) -> bool {
    let mut mutations = simulator.mutations.iter();
    mutations.any(|mutation| matches!(mutation, Mutation::Search(_) | Mutation::Variation(_)))
}

pub(crate) fn list_search_mutations(simulator: Simulator) -> Vec<SearchMutation> {
    let mut mutations = Vec::new();
    for mutation in simulator.mutations {
        if let Mutation::Search(mutation) = mutation {
            mutations.push(*mutation);
        }
    }
    mutations
}

struct Candidate {
    beam: Beam,
    sort_key: f64,
}

pub(crate) struct MutatedSearch<'a> {
    args: BeamSearchArgs<'a>,
    simulator: Simulator<'a>,
    mutations: Vec<SearchMutation>,
    selection: Selection,
    beams: Vec<Beam>,
    pool: Vec<Beam>,
}

impl<'a> MutatedSearch<'a> {
    pub(crate) fn run_steps(
        input: &'a Input,
        simulator: Simulator<'a>,
        mutations: Vec<SearchMutation>,
    ) -> StageResult<Self> {
        if input.estimate_element_count() > MAX_ELEMENT_COUNT {
            return Err(Prediction::Unknown);
        }
        let args = BeamSearchArgs::from_input(input);
        let mut selection = match args.alpha {
            Some(_) => Selection::Refills(PoolAdmission::RankBelowWidth),
            None => Selection::SharesSlots,
        };
        let mut initial_count = 1;
        for mutation in &mutations {
            match mutation {
                SearchMutation::Selects(mutated) => selection = *mutated,
                SearchMutation::DuplicateStart => initial_count = args.width,
                _ => {}
            }
        }
        let mut search = Self {
            args,
            simulator,
            mutations,
            selection,
            beams: vec![Beam::default(); initial_count],
            pool: Vec::new(),
        };
        for step in 0..args.decode.max_new_tokens {
            if search.should_stop() {
                break;
            }
            let mut candidates = search.list_candidates(step);
            match simulator.get_variation() {
                Some(CandidateOrder(compare)) => {
                    candidates.sort_by(|a, b| compare(&a.beam, &b.beam));
                }
                None => candidates.sort_by(|a, b| b.sort_key.total_cmp(&a.sort_key)),
            }
            if search
                .mutations
                .contains(&SearchMutation::OneCandidatePerToken)
            {
                let get_last_token = |candidate: &Candidate| candidate.beam.tokens.last().copied();
                candidates = candidates.into_iter().unique_by(get_last_token).collect();
            }
            search.select_candidates(candidates);
        }
        Ok(search)
    }

    fn is_finished(&self, beam: &Beam) -> bool {
        self.args.decode.ends_with_eos(&beam.tokens)
    }

    fn is_extended(&self, beam: &Beam) -> bool {
        !self.is_finished(beam) || self.mutations.contains(&SearchMutation::ExtendsPooled)
    }

    fn compute_penalised_score(&self, beam: &Beam) -> f64 {
        self.args
            .apply_length_penalty(beam.score, beam.tokens.len())
    }

    /// A search that stops at a full pool discards its live beams.
    fn should_stop(&mut self) -> bool {
        if self.beams.iter().all(|beam| !self.is_extended(beam)) {
            return true;
        }
        for mutation in &self.mutations {
            match mutation {
                SearchMutation::StopsWhenBestFinishes if self.is_finished(&self.beams[0]) => {
                    return true;
                }
                SearchMutation::StopsWhenAnyFinishes
                    if !self.pool.is_empty()
                        || self.beams.iter().any(|beam| self.is_finished(beam)) =>
                {
                    return true;
                }
                SearchMutation::StopsWhenPoolIsFull(bound) if self.is_pool_final(*bound) => {
                    self.beams.clear();
                    return true;
                }
                _ => {}
            }
        }
        false
    }

    /// Returns true if `width` pooled beams reach the `bound` of the best live beam.
    fn is_pool_final(&self, bound: StoppingBound) -> bool {
        let best_live_score = match bound {
            StoppingBound::NegativeInfinity => f64::NEG_INFINITY,
            StoppingBound::ScoreAtPresentLength => self.compute_penalised_score(&self.beams[0]),
            StoppingBound::UnpenalisedSum => self.beams[0].score,
        };
        let scores = self
            .pool
            .iter()
            .map(|beam| self.compute_penalised_score(beam));
        scores.filter(|score| *score >= best_live_score).count() >= self.args.width
    }

    fn list_candidates(&self, step: usize) -> Vec<Candidate> {
        let model = self.simulator.wrap_model(self.args.decode);
        let mut candidates = Vec::new();
        for parent in &self.beams {
            if !self.is_extended(parent) {
                let mut beam = parent.clone();
                if let Some(CarryOver(alter_beam)) = self.simulator.get_variation() {
                    alter_beam(self.args.decode, &mut beam);
                }
                if !self.mutations.contains(&SearchMutation::DropsFinished) {
                    candidates.push(self.build_candidate(beam, None));
                }
                continue;
            }
            let shared_beam = self
                .simulator
                .get_variation()
                .and_then(|SharedContext(select_beam)| select_beam(&self.beams));
            let context = [
                self.args.decode.prompt,
                &shared_beam.unwrap_or(parent).tokens,
            ]
            .concat();
            let mut extensions = rank_tokens(&model(&context));
            if self.mutations.contains(&SearchMutation::OneChildEach) && step > 0 {
                extensions.truncate(1);
            }
            if self.mutations.contains(&SearchMutation::WidthChildrenEach) {
                extensions.truncate(self.args.width);
            }
            if let Some(ChildSelection(select_children)) = self.simulator.get_variation() {
                select_children(&mut extensions, self.args.width);
            }
            extensions.retain(|extension| extension.weight.is_finite());
            let score_update = self.simulator.get_variation();
            for extension in extensions {
                let child = Beam {
                    tokens: [&parent.tokens[..], &[extension.token]].concat(),
                    score: match score_update {
                        Some(ScoreUpdate(compute_score)) => {
                            compute_score(self.args, parent, extension)
                        }
                        None => parent.score + extension.weight,
                    },
                };
                candidates.push(self.build_candidate(child, Some(extension.weight)));
            }
        }
        candidates
    }

    /// `step_log_prob` is `None` for a beam that finished in an earlier step.
    fn build_candidate(&self, beam: Beam, step_log_prob: Option<f64>) -> Candidate {
        let mut sort_key = beam.score;
        for mutation in &self.mutations {
            match mutation {
                SearchMutation::RanksByLastStep { finished_key } => {
                    sort_key = step_log_prob.or(*finished_key).unwrap_or(beam.score);
                }
                SearchMutation::RanksByMean => sort_key = compute_mean_score(&beam),
                _ => {}
            }
        }
        Candidate { beam, sort_key }
    }

    /// `candidates` must be in descending order of sort key.
    fn select_candidates(&mut self, candidates: Vec<Candidate>) {
        use Selection::{LeavesSlotsEmpty, NeverEvicts, Refills, SharesSlots};

        let width = self.args.width;
        let initial_pool_size = self.pool.len();
        self.beams.clear();
        let extends_pooled = self.mutations.contains(&SearchMutation::ExtendsPooled);
        for (rank, Candidate { beam, .. }) in candidates.into_iter().enumerate() {
            let is_finished = self.is_finished(&beam);
            if is_finished && extends_pooled && self.beams.len() < width {
                self.beams.push(beam.clone());
            }
            let is_selected = match self.selection {
                Refills(PoolAdmission::All) if is_finished => true,
                Refills(PoolAdmission::RankBelowWidth) if is_finished => rank < width,
                Refills(PoolAdmission::RankBelowTwiceWidth) if is_finished => rank < 2 * width,
                Refills(_) => self.beams.len() < width,
                NeverEvicts => rank + initial_pool_size < width,
                SharesSlots | LeavesSlotsEmpty => rank < width,
            };
            if !is_selected {
                continue;
            }
            if is_finished && self.selection != SharesSlots {
                self.pool.push(beam);
            } else {
                self.beams.push(beam);
            }
        }
    }

    /// Returns the live beams and the pool, with their unpenalised scores.
    pub(crate) fn into_unranked_beams(mut self) -> Vec<Beam> {
        for mutation in &self.mutations {
            if let SearchMutation::DropsLive { has_fallback } = mutation
                && !(*has_fallback && self.pool.is_empty())
            {
                self.beams.clear();
            }
        }
        let decode = self.args.decode;
        if self.mutations.contains(&SearchMutation::ExtendsPooled) {
            self.beams
                .retain(|beam| !decode.ends_with_eos(&beam.tokens));
        }
        if self.mutations.contains(&SearchMutation::PoolsLastStepTwice) {
            let last_beams = self
                .pool
                .iter()
                .filter(|beam| beam.tokens.len() == decode.max_new_tokens);
            self.beams.extend(last_beams.cloned());
        }
        self.beams.extend(self.pool);
        self.beams
    }

    /// Applies the length penalty, if there is one, and merges the pool into the beams.
    pub(crate) fn into_result(self) -> Vec<Beam> {
        let args = self.args;
        let is_ranked = self.pool.is_empty() && args.alpha.is_none();
        let mut beams = self.into_unranked_beams();
        if !is_ranked {
            rescore_beams(&mut beams, |beam| {
                args.apply_length_penalty(beam.score, beam.tokens.len())
            });
            beams.truncate(args.width);
        }
        beams
    }
}
