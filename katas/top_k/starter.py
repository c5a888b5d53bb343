"""Top-k sampling."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def top_k_sample(probs: Vector, k: int, rng: np.random.Generator) -> int:
    """Draw from the `k` most probable tokens, renormalised.

    Return the token's index in `probs`. `k` is at least 1, and may exceed the size of
    the vocabulary.
    """
    raise NotImplementedError
