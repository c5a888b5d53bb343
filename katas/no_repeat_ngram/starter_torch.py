"""Blocking repeated n-grams, in PyTorch."""

import torch  # noqa: F401


def banned_tokens(history: list[int], n: int) -> list[int]:
    """Return the tokens that would complete an `n`-gram already in `history`.

    They come in ascending order, each once. `n` is at least 1.
    """
    raise NotImplementedError
