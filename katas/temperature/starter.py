"""Softmax with a temperature."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def softmax(logits: Vector, temperature: float) -> Vector:
    """Return the softmax of `logits / temperature`, without overflow."""
    raise NotImplementedError
