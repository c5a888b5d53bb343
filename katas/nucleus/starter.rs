/// Returns the fewest most probable tokens whose mass is at least `p`.
///
/// Each comes as (index, renormalised probability), most probable first. Unless
/// `0 < p <= 1`, returns an error.
#[allow(unused_variables)]
pub fn nucleus(probs: &[f64], p: f64) -> Result<Vec<(usize, f64)>, String> {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_tokens_cover_nine_tenths() {
        let kept = nucleus(&[0.55, 0.25, 0.12, 0.08], 0.9).unwrap();
        assert_eq!(kept.len(), 3);
        assert_eq!(kept[0].0, 0);
        assert!((kept[0].1 - 0.598).abs() < 1e-3);
    }
}
