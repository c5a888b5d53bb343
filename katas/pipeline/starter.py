"""The sampling pipeline."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def sample(
    logits: Vector, temperature: float, k: int, p: float, rng: np.random.Generator
) -> int:
    """Apply the temperature, then top-k, then top-p, and draw a token.

    Top-p is measured on the renormalised top-k. `temperature = 0` is greedy, with the
    lowest index among equals. `k = 0` turns top-k off, and `p = 1` turns top-p off.
    """
    raise NotImplementedError
