//! The search for the largest logit, which `greedy` and `greedy_decode` share.

use itertools::{chain, iproduct};

use super::{Detection, Simulator, vary_each};
use crate::math::find_max;

/// Factors by which solutions multiply a logit before they round it to an integer.
const INTEGER_KEY_SCALES: [f64; 5] = [1.0, 1e2, 1e3, 1e4, 1e6];
/// Differences up to which solutions take two logits for equal.
const TOLERANCES: [f64; 5] = [1e-6, 1e-8, 1e-9, 1e-12, f64::EPSILON];

/// Takes a logit and the largest one. Returns the value that is compared in the logit's place.
pub(crate) struct Key(Box<dyn Fn(f64, f64) -> f64 + Send + Sync>);

impl Key {
    pub(crate) fn new(compute_key: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Self {
        Self(Box::new(compute_key))
    }
}

/// The last of equal keys wins.
pub(crate) struct LastTieWins;

/// The running best before the first key, in place of `-inf`.
pub(crate) struct InitialBest(pub f64);

/// Returns `None` if no key beats the initial best.
pub(crate) fn select_token(simulator: Simulator, logits: &[f64]) -> Option<usize> {
    let max_logit = find_max(logits);
    let compute_key = simulator.get_variation::<Key>();
    let does_last_tie_win = simulator.get_variation::<LastTieWins>().is_some();
    let initial_best = simulator.get_variation().map(|InitialBest(value)| *value);
    let mut best_key = initial_best.unwrap_or(f64::NEG_INFINITY);
    let mut best_token = initial_best.is_none().then_some(0);
    for (token, &logit) in logits.iter().enumerate() {
        let key = compute_key.map_or(logit, |Key(compute_key)| compute_key(logit, max_logit));
        if key > best_key || does_last_tie_win && key == best_key {
            best_key = key;
            best_token = Some(token);
        }
    }
    best_token
}

/// The ways in which a rounding or a tolerance makes close logits equal.
pub(crate) fn merge_close_logits() -> Detection {
    let roundings = iproduct!(INTEGER_KEY_SCALES, [f64::trunc, f64::round_ties_even])
        .map(|(scale, round)| Key::new(move |logit, _| round(logit * scale)));
    let absolute =
        TOLERANCES.map(|tolerance| Key::new(move |logit, max| logit.min(max - tolerance)));
    // The defaults of `np.isclose` and of `math.isclose`.
    let relative = [(1e-8, 1e-5), (0.0, 1e-9)].map(|(tolerance, ratio)| {
        Key::new(move |logit, max| logit.min(max - tolerance - ratio * max.abs()))
    });
    vary_each(chain!(roundings, absolute, relative))
}
