"""Sampling from a distribution."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def categorical_sample(probs: Vector, rng: np.random.Generator) -> int:
    """Return index `i` with probability `probs[i]`."""
    raise NotImplementedError
