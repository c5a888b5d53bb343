"""Top-k sampling."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def top_k_sample(probs: Vector, k: int, rng: np.random.Generator) -> int:
    """Draw from the `k` most probable tokens, renormalised.

    Return the token's index in `probs`. `k` is at least 1, and may exceed the size of
    the vocabulary.
    """
    k = min(k, len(probs))
    # The draw needs the best k in no particular order, so selection will do: it is
    # O(V) where a sort is O(V log V). Cutting by count keeps exactly k among ties.
    kept = probs.argpartition(-k)[-k:]
    return int(kept[draw_weighted(probs[kept], rng)])


def draw_weighted(weights: Vector, rng: np.random.Generator) -> int:
    """Draw an index with probability proportional to its weight."""
    cumulative = weights.cumsum()
    # Scaling by the total renormalises, and keeps the point below the last entry.
    point = rng.random() * cumulative[-1]
    # Searching from the right steps over weights of zero.
    return int(cumulative.searchsorted(point, side="right"))
