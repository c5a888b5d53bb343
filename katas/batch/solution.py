"""Top-p sampling for a batch."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]


def batch_sample(rows: Matrix, ps: Vector, rng: np.random.Generator) -> list[int]:
    """Draw one token from each row by top-p sampling, with that row's own `p`.

    The rows are independent of each other.
    """
    row_indices = np.arange(len(rows))
    order = (-rows).argsort(axis=1)
    cumulative = rows[row_indices[:, None], order].cumsum(axis=1)
    # Counting the totals below p finds the token that crosses it. The last column is
    # left out because rounding can leave even that total short of 1.
    crossing = (cumulative[:, :-1] < ps[:, None]).sum(axis=1)
    # One uniform for each row keeps the rows independent. Scaling it by the mass of
    # the nucleus renormalises, and keeps the point out of the tail.
    points = rng.random(len(rows)) * cumulative[row_indices, crossing]
    ranks = (cumulative <= points[:, None]).sum(axis=1)
    tokens: list[int] = order[row_indices, ranks].tolist()
    return tokens
