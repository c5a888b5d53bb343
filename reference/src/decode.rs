//! The decoding loop, with greedy selection or with a sampler.

use rand::Rng;

use crate::{Error, Float, Sampler, greedy};

/// Applies [`greedy`] step by step, and returns the new tokens.
///
/// `model` gets the prompt followed by the tokens chosen so far. Decoding stops
/// after a new `eos`, which is included, or at `max_new_tokens`.
pub fn greedy_decode<F: Float>(
    mut model: impl FnMut(&[usize]) -> Vec<F>,
    prompt: &[usize],
    max_new_tokens: usize,
    eos: Option<usize>,
) -> Result<Vec<usize>, Error> {
    extend_prompt(prompt, max_new_tokens, eos, |context| {
        greedy(&model(context))
    })
}

/// Like [`greedy_decode`], but draws each token with a [`Sampler`] that has these settings.
///
/// The settings are validated even if `max_new_tokens` is 0.
///
/// ```
/// use rand::SeedableRng;
///
/// let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(7);
/// let model = |_: &[usize]| vec![2.0_f32, -1.0, 1.5, 0.0];
/// let tokens = decoding_reference::generate(model, &[3], 20, Some(2), 0.8, 2, 0.95, &mut rng)?;
/// assert!(tokens.iter().all(|token| [0, 2].contains(token)));
/// assert_eq!(tokens.last(), Some(&2));
/// # Ok::<(), decoding_reference::Error>(())
/// ```
#[expect(clippy::too_many_arguments, reason = "this is the kata's signature")]
pub fn generate<F: Float>(
    mut model: impl FnMut(&[usize]) -> Vec<F>,
    prompt: &[usize],
    max_new_tokens: usize,
    eos: Option<usize>,
    temperature: f64,
    k: usize,
    p: f64,
    rng: &mut (impl Rng + ?Sized),
) -> Result<Vec<usize>, Error> {
    let mut sampler = Sampler::new(temperature, k, p)?;
    extend_prompt(prompt, max_new_tokens, eos, |context| {
        sampler.sample(&model(context), rng)
    })
}

/// Returns the new tokens. `select_token` takes the prompt followed by the tokens so far.
fn extend_prompt(
    prompt: &[usize],
    max_new_tokens: usize,
    eos: Option<usize>,
    mut select_token: impl FnMut(&[usize]) -> Result<usize, Error>,
) -> Result<Vec<usize>, Error> {
    let mut context = prompt.to_vec();
    for _ in 0..max_new_tokens {
        let token = select_token(&context)?;
        context.push(token);
        if Some(token) == eos {
            break;
        }
    }
    Ok(context.split_off(prompt.len()))
}
