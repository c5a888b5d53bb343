"""Top-p (nucleus) sampling."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def top_p_sample(probs: Vector, p: float, rng: np.random.Generator) -> int:
    """Draw from the fewest most probable tokens whose mass is at least `p`.

    Their probabilities are renormalised. Return the token's index in `probs`.
    `0 < p <= 1`.
    """
    order = (-probs).argsort()
    ranked = probs[order]
    size = count_prefix_tokens(ranked, p)
    # The draw gives a position in the ranking, and `order` turns it into a token.
    return int(order[draw_weighted(ranked[:size], rng)])


def count_prefix_tokens(ranked: Vector, p: float) -> int:
    """Count the leading probabilities that it takes to reach `p`."""
    crossing = int(ranked.cumsum().searchsorted(p, side="left"))
    # Rounding can leave the total just short of 1, and the search past the end.
    return min(crossing + 1, len(ranked))


def draw_weighted(weights: Vector, rng: np.random.Generator) -> int:
    """Draw an index with probability proportional to its weight."""
    cumulative = weights.cumsum()
    # Scaling by the total renormalises, and keeps the point below the last entry.
    point = rng.random() * cumulative[-1]
    # Searching from the right steps over weights of zero.
    return int(cumulative.searchsorted(point, side="right"))
