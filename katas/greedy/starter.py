"""Greedy selection."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def greedy(logits: Vector) -> int:
    """Return the index of the largest logit, and the lowest index among equals."""
    raise NotImplementedError
