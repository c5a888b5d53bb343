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
    context = list(prompt)  # A copy, because the prompt belongs to the caller.
    for _ in range(max_new_tokens):
        # Log-probabilities are logits. Each step takes a new random number from `rng`.
        token = sample(model(context), temperature, k, p, rng)
        context.append(token)
        # Only a new token can stop decoding, and no token equals an absent `eos`.
        if token == eos:
            break
    return context[len(prompt) :]


def sample(
    logits: Vector, temperature: float, k: int, p: float, rng: np.random.Generator
) -> int:
    """Apply the temperature, then top-k, then top-p, and draw a token."""
    if temperature == 0:
        return int(logits.argmax())
    # The temperature never changes the order, so the logits themselves can be ranked.
    order = (-logits).argsort()
    if k > 0:
        order = order[:k]
    # A softmax over the survivors alone is the renormalised top-k.
    ranked = softmax(logits[order], temperature)
    size = count_prefix_tokens(ranked, p) if p < 1 else len(ranked)
    return int(order[draw_weighted(ranked[:size], rng)])


def softmax(ranked: Vector, temperature: float) -> Vector:
    """Turn logits, largest first, into probabilities."""
    # Shifting by the maximum cancels in the ratio, and prevents overflow.
    probs: Vector = np.exp((ranked - ranked[0]) / temperature)
    probs /= probs.sum()
    return probs


def count_prefix_tokens(ranked: Vector, p: float) -> int:
    """Count the leading probabilities that it takes to reach `p`."""
    crossing = int(ranked.cumsum().searchsorted(p, side="left"))
    # Rounding can leave the total just short of 1, and the search past the end.
    return min(crossing + 1, len(ranked))


def draw_weighted(weights: Vector, rng: np.random.Generator) -> int:
    """Draw an index with probability proportional to its weight."""
    cumulative = weights.cumsum()
    # Scaling by the total renormalises, and keeps the point below the last entry.
    point = rng.random() * cumulative[-1]
    # Searching from the right steps over weights of zero.
    return int(cumulative.searchsorted(point, side="right"))
