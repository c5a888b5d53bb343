"""The sampled decoding loop."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
# Gives the next token's log-probabilities for the prompt and the tokens so far.
Model = Callable[[list[int]], Vector]


def generate(
    model: Model,
    prompt: list[int],
    max_new_tokens: int,
    eos: int | None,
    temperature: float,
    k: int,
    p: float,
    rng: np.random.Generator,
) -> list[int]:
    """Extend `prompt` with sampled tokens: temperature, top-k and top-p at each step.

    `temperature = 0` is greedy, `k = 0` turns top-k off, and `p = 1` turns top-p off.
    Stop after `eos` or at `max_new_tokens`. Return the new tokens only, `eos` included.
    """
    raise NotImplementedError
