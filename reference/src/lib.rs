//! The algorithms by which a language model picks its next token, exact and
//! fast, for `f32` and `f64`.
//!
//! # In an inference loop
//!
//! A [`Sampler`] applies temperature, top-k and top-p to raw logits, and keeps
//! its buffers from one token to the next.
//!
//! ```
//! use decoding_reference::Sampler;
//! use rand::SeedableRng;
//!
//! let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(7);
//! let mut sampler = Sampler::new(0.8, 2, 0.95)?;
//! let token = sampler.sample(&[2.0_f32, -1.0, 1.5, 0.0], &mut rng)?;
//! assert!(token == 0 || token == 2);
//! # Ok::<(), decoding_reference::Error>(())
//! ```
//!
//! # Exact distributions
//!
//! Every sampling function has a counterpart that returns the [`Distribution`] it draws
//! from: [`top_p_sample`] has [`nucleus`], [`sample`] has [`pipeline`], and so on.
//!
//! ```
//! let kept = decoding_reference::nucleus(&[0.125, 0.5, 0.25, 0.125], 0.7)?;
//! assert_eq!(kept.entries(), [(1, 2.0 / 3.0), (2, 1.0 / 3.0)]);
//! assert_eq!(kept.token_at(0.9), 2);
//! # Ok::<(), decoding_reference::Error>(())
//! ```
//!
//! # Whole sequences
//!
//! [`greedy_decode`], [`generate`], [`beam_search`] and [`pooled_beam_search`] call a
//! model: any closure from the tokens so far to the next token's log-probabilities.
//!
//! ```
//! use decoding_reference::{beam_search, greedy_decode};
//!
//! let next = [[0.0, 0.6, 0.4], [0.4, 0.3, 0.3], [0.0, 0.1, 0.9]];
//! let model = |tokens: &[usize]| next[tokens[tokens.len() - 1]].map(f64::ln).to_vec();
//! assert_eq!(greedy_decode(model, &[0], 2, None)?, [1, 0]);
//! assert_eq!(beam_search(model, &[0], 2, 2, None)?[0].tokens, [2, 2]);
//! # Ok::<(), decoding_reference::Error>(())
//! ```
//!
//! # Conventions
//!
//! - Among equal values the lowest index ranks first.
//! - A logit of `-inf` and a probability of zero mark a token that is never chosen.
//! - Bad input is an [`Error`], never a panic.

#![forbid(unsafe_code)]
#![warn(missing_docs, unreachable_pub)]

mod beam;
mod decode;
mod distribution;
mod error;
mod exp;
mod float;
mod greedy;
mod history;
mod prefix;
mod sampler;
mod scan;
mod select;
mod softmax;
mod speculative;
mod truncation;
mod typical;
mod validate;
mod weighted_select;

pub use beam::{
    Beam, Step, beam_search, beam_search_steps, pooled_beam_search, pooled_beam_search_steps,
};
pub use decode::{generate, greedy_decode};
pub use distribution::Distribution;
pub use error::Error;
pub use float::Float;
pub use greedy::greedy;
pub use history::{banned_tokens, repetition_penalty};
pub use sampler::{Sampler, pipeline, sample};
pub use softmax::softmax;
pub use speculative::{speculative, speculative_sample};
pub use truncation::{
    batch_sample, categorical, categorical_sample, min_p, min_p_sample, nucleus, top_k,
    top_k_sample, top_p_sample,
};
pub use typical::{entropy, typical, typical_sample};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExample;
