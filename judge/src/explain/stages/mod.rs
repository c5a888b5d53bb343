//! The methods of [`WalkthroughBuilder`](super::WalkthroughBuilder) that add steps.
//!
//! Every answer that a stage shows is computed by the reference crate.

mod generation;
mod history;
mod logits;
mod sampling;
mod search;
mod tree;
mod truncation;

/// Later rows of a batch have no step and no control.
pub(super) const MAX_BATCH_ROWS: usize = 6;
