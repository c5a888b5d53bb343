"""Locally typical sampling."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def typical_sample(probs: Vector, mass: float, rng: np.random.Generator) -> int:
    """Draw from the tokens whose surprise is nearest to the entropy.

    Order the tokens by the distance of `-ln p` from the entropy, nearest first, keep
    the shortest prefix of at least `mass`, and renormalise. Return the token's index in
    `probs`.
    """
    raise NotImplementedError
