"""The nucleus of a distribution."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def nucleus(probs: Vector, p: float) -> list[tuple[int, float]]:
    """Return the fewest most probable tokens whose mass is at least `p`.

    Each comes as (index, renormalised probability), most probable first. Unless
    `0 < p <= 1`, raise `ValueError`.
    """
    raise NotImplementedError
