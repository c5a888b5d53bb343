"""Sampling from a distribution."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def categorical_sample(probs: Vector, rng: np.random.Generator) -> int:
    """Return index `i` with probability `probs[i]`."""
    # Each token owns an interval of the running total as long as its probability.
    cumulative = probs.cumsum()
    # Rounding can leave the total short of 1, so scale the point to stay below it.
    point = rng.random() * cumulative[-1]
    # Searching from the right steps over probabilities of zero.
    return int(cumulative.searchsorted(point, side="right"))
