"""Greedy decoding."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
# Gives the next token's log-probabilities for the prompt and the tokens so far.
Model = Callable[[list[int]], Vector]


def greedy_decode(
    model: Model, prompt: list[int], max_new_tokens: int, eos: int | None
) -> list[int]:
    """Extend `prompt` with the most probable token, step by step.

    The lowest index wins among equals. Stop after `eos` or at `max_new_tokens`. Return
    the new tokens only, `eos` included.
    """
    raise NotImplementedError
