"""Blocking repeated n-grams, in PyTorch."""

import torch


def banned_tokens(history: list[int], n: int) -> list[int]:
    """Return the tokens that would complete an `n`-gram already in `history`.

    They come in ascending order, each once. `n` is at least 1.
    """
    if len(history) < n:
        return []
    tokens = torch.tensor(history)
    # Counted from the front, because for n = 1 `tokens[-0:]` would be everything.
    suffix = tokens[len(history) - n + 1 :]
    ngrams = tokens.unfold(dimension=0, size=n, step=1)
    matches = (ngrams[:, :-1] == suffix).all(dim=1)
    return sorted(set(ngrams[matches, -1].tolist()))
