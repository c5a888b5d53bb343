"""The repetition penalty."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def repetition_penalty(logits: Vector, history: list[int], penalty: float) -> Vector:
    """Return the logits with each distinct token of `history` penalised once.

    A negative logit is multiplied by `penalty`, and any other is divided by it.
    """
    penalised = logits.copy()
    # Reading from the original penalises a token once, however often it occurs.
    original = logits[history]
    # Dividing a negative logit would raise it, and so reward the repeat.
    penalised[history] = np.where(original < 0, original * penalty, original / penalty)
    return penalised
