//! Greedy selection: the argmax.

use crate::scan::Scan;
use crate::validate::validate_logits;
use crate::{Error, Float};

/// The index of the largest logit; the lowest index among equals.
pub fn greedy<F: Float>(logits: &[F]) -> Result<usize, Error> {
    let block = validate_logits(logits)?;
    let offset = Scan::new(&logits[block.start..]).find_index(block.value, 0);
    Ok(block.start + offset.expect("the block contains its maximum"))
}
