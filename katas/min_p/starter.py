"""Min-p sampling."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def min_p_sample(probs: Vector, min_p: float, rng: np.random.Generator) -> int:
    """Draw from the tokens at least `min_p` times as probable as the best.

    Their probabilities are renormalised. Return the token's index in `probs`.
    `0 <= min_p <= 1`.
    """
    raise NotImplementedError
