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
    # Multiplying out the ratio needs neither a division nor the `min`.
    if rng.random() * draft[proposed] < target[proposed]:
        return proposed
    # Acceptance gives each token min(target, draft). The residual is the remainder.
    residual = np.maximum(target - draft, 0.0)
    # Distributions that differ only by rounding can leave an all-zero residual.
    return draw_weighted(residual if residual.any() else target, rng)


def draw_weighted(weights: Vector, rng: np.random.Generator) -> int:
    """Draw an index with probability proportional to its weight."""
    cumulative = weights.cumsum()
    # Scaling by the total renormalises, and keeps the point below the last entry.
    point = rng.random() * cumulative[-1]
    # Searching from the right steps over weights of zero.
    return int(cumulative.searchsorted(point, side="right"))
