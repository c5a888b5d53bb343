/// Returns the fewest most probable tokens whose mass is at least `p`.
///
/// Each comes as (index, renormalised probability), most probable first. Unless
/// `0 < p <= 1`, returns an error.
pub fn nucleus(probs: &[f64], p: f64) -> Result<Vec<(usize, f64)>, String> {
    // Stating what is valid refuses NaN too, since every comparison with NaN is false.
    if !(p > 0.0 && p <= 1.0) {
        return Err(format!("p must be above 0 and at most 1, not {p}"));
    }
    let mut ranked: Vec<(usize, f64)> = probs.iter().copied().enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.truncate(count_prefix_tokens(&ranked, p));
    // The last token usually takes the mass past p, so divide by the mass and not by p.
    let mass: f64 = ranked.iter().map(|&(_, prob)| prob).sum();
    for (_, prob) in &mut ranked {
        *prob /= mass;
    }
    Ok(ranked)
}

/// Counts the leading tokens that it takes for their probabilities to reach `p`.
fn count_prefix_tokens(ranked: &[(usize, f64)], p: f64) -> usize {
    let mut covered = 0.0;
    for (rank, &(_, prob)) in ranked.iter().enumerate() {
        covered += prob;
        if covered >= p {
            return rank + 1;
        }
    }
    // Rounding can leave the total just short of 1.
    ranked.len()
}
