"""Min-p sampling."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def min_p_sample(probs: Vector, min_p: float, rng: np.random.Generator) -> int:
    """Draw from the tokens at least `min_p` times as probable as the best.

    Their probabilities are renormalised. Return the token's index in `probs`.
    `0 <= min_p <= 1`.
    """
    # A threshold needs no sort, and the best token always passes it.
    threshold = min_p * probs.max()
    # Zeroing the rest leaves every token at its own index.
    return draw_weighted(np.where(probs >= threshold, probs, 0.0), rng)


def draw_weighted(weights: Vector, rng: np.random.Generator) -> int:
    """Draw an index with probability proportional to its weight."""
    cumulative = weights.cumsum()
    # Scaling by the total renormalises, and keeps the point below the last entry.
    point = rng.random() * cumulative[-1]
    # Searching from the right steps over weights of zero.
    return int(cumulative.searchsorted(point, side="right"))
