"""Greedy selection."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def greedy(logits: Vector) -> int:
    """Return the index of the largest logit, and the lowest index among equals."""
    # Softmax keeps the order, so it is not needed. `argmax` takes the first maximum.
    return int(logits.argmax())
