"""Beam search with a length penalty."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
# Gives the next token's log-probabilities for the prompt and the tokens so far.
Model = Callable[[list[int]], Vector]


def pooled_beam_search(
    model: Model,
    prompt: list[int],
    width: int,
    max_new_tokens: int,
    eos: int | None,
    alpha: float,
) -> list[tuple[list[int], float]]:
    """Run a beam search that sets finished beams aside in a pool.

    Each step, rank every finite one-token extension of the live beams by summed
    log-probability. Of the best `width`, those that end in `eos` join the pool; on the
    last step all of them do. The best `width` that do not end in `eos` stay live. A
    pooled beam scores its sum / (new tokens, `eos` included)^`alpha`. Return the pool's
    best `width` as (new tokens, score), best first.
    """
    raise NotImplementedError
