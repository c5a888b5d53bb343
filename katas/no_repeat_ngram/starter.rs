/// Returns the tokens that would complete an `n`-gram already in `history`.
///
/// They come in ascending order, each once. `n` is at least 1.
#[allow(unused_variables)]
pub fn banned_tokens(history: &[usize], n: usize) -> Vec<usize> {
    todo!()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bans_what_followed_last_time() {
        assert_eq!(banned_tokens(&[0, 1, 2, 0], 2), [1]);
    }
}
