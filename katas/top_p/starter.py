"""Top-p (nucleus) sampling."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def top_p_sample(probs: Vector, p: float, rng: np.random.Generator) -> int:
    """Draw from the fewest most probable tokens whose mass is at least `p`.

    Their probabilities are renormalised. Return the token's index in `probs`.
    `0 < p <= 1`.
    """
    raise NotImplementedError
