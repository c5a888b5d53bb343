"""Softmax with a temperature."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def softmax(logits: Vector, temperature: float) -> Vector:
    """Return the softmax of `logits / temperature`, without overflow."""
    # A common shift cancels in the ratio. Shifting by the maximum makes the largest
    # weight exactly 1, so nothing overflows and the total is never zero.
    weights: Vector = np.exp((logits - logits.max()) / temperature)
    weights /= weights.sum()
    return weights
