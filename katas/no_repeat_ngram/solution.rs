/// Returns the tokens that would complete an `n`-gram already in `history`.
///
/// They come in ascending order, each once. `n` is at least 1.
pub fn banned_tokens(history: &[usize], n: usize) -> Vec<usize> {
    // An n-gram is about to repeat when the history ends with all but its last token.
    // A history shorter than n has no windows, and for n = 1 every window matches.
    let mut banned: Vec<usize> = history
        .windows(n)
        .filter(|ngram| history.ends_with(&ngram[..n - 1]))
        .map(|ngram| ngram[n - 1])
        .collect();
    banned.sort_unstable();
    banned.dedup();
    banned
}
