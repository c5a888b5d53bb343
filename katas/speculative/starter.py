"""Speculative sampling."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def speculative_sample(
    target: Vector, draft: Vector, proposed: int, rng: np.random.Generator
) -> int:
    """Accept or replace a token that the draft model proposed.

    Return `proposed` with probability `min(1, target / draft)` at that token. Otherwise
    draw from the normalised positive part of `target - draft`.
    """
    raise NotImplementedError
