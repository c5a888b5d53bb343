"""Locally typical sampling."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def typical_sample(probs: Vector, mass: float, rng: np.random.Generator) -> int:
    """Draw from the tokens whose surprise is nearest to the entropy.

    Order the tokens by the distance of `-ln p` from the entropy, nearest first, keep
    the shortest prefix of at least `mass`, and renormalise. Return the token's index in
    `probs`.
    """
    # Impossible tokens go first, because 0 * ln 0 is NaN.
    tokens = probs.nonzero()[0]
    possible = probs[tokens]
    surprise = -np.log(possible)
    entropy = (possible * surprise).sum()
    order = tokens[np.abs(surprise - entropy).argsort()]
    ranked = probs[order]
    size = count_prefix_tokens(ranked, mass)
    return int(order[draw_weighted(ranked[:size], rng)])


def count_prefix_tokens(ranked: Vector, mass: float) -> int:
    """Count the leading probabilities that it takes to reach `mass`."""
    crossing = int(ranked.cumsum().searchsorted(mass, side="left"))
    # Rounding can leave the total just short of 1, and the search past the end.
    return min(crossing + 1, len(ranked))


def draw_weighted(weights: Vector, rng: np.random.Generator) -> int:
    """Draw an index with probability proportional to its weight."""
    cumulative = weights.cumsum()
    # Scaling by the total renormalises, and keeps the point below the last entry.
    point = rng.random() * cumulative[-1]
    # Searching from the right steps over weights of zero.
    return int(cumulative.searchsorted(point, side="right"))
