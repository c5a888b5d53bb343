"""Top-p sampling for a batch."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]


def batch_sample(rows: Matrix, ps: Vector, rng: np.random.Generator) -> list[int]:
    """Draw one token from each row by top-p sampling, with that row's own `p`.

    The rows are independent of each other.
    """
    raise NotImplementedError
