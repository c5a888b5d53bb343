"""Beam search with a length penalty."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
# Gives the next token's log-probabilities for the prompt and the tokens so far.
Model = Callable[[list[int]], Vector]
Beam = tuple[list[int], float]


def pooled_beam_search(
    model: Model,
    prompt: list[int],
    width: int,
    max_new_tokens: int,
    eos: int | None,
    alpha: float,
) -> list[Beam]:
    """Run a beam search that sets finished beams aside in a pool.

    Each step, rank every finite one-token extension of the live beams by summed
    log-probability. Of the best `width`, those that end in `eos` join the pool; on the
    last step all of them do. The best `width` that do not end in `eos` stay live. A
    pooled beam scores its sum / (new tokens, `eos` included)^`alpha`. Return the pool's
    best `width` as (new tokens, score), best first.
    """
    live: list[Beam] = [([], 0.0)]
    pool: list[Beam] = []
    for step in range(1, max_new_tokens + 1):
        # (sum, tokens so far, token to add): only the survivors are copied.
        candidates: list[tuple[float, list[int], int]] = []
        for tokens, total in live:
            # One extra, because a beam's `eos` extension does not stay live.
            for token, log_prob in select_top_tokens(model(prompt + tokens), width + 1):
                candidates.append((total + log_prob, tokens, token))
        # All have the same length, so the penalty could not change this order.
        candidates.sort(key=lambda candidate: -candidate[0])
        for total, tokens, token in candidates[:width]:
            if token == eos or step == max_new_tokens:
                pool.append(([*tokens, token], total / step**alpha))
        unfinished = [candidate for candidate in candidates if candidate[2] != eos]
        live = [
            ([*tokens, token], total) for total, tokens, token in unfinished[:width]
        ]
    pool.sort(key=lambda beam: -beam[1])
    return pool[:width]


def select_top_tokens(log_probs: Vector, count: int) -> list[tuple[int, float]]:
    """Return up to `count` of the most probable tokens, leaving out impossible ones."""
    count = min(count, len(log_probs))
    best = log_probs.argpartition(-count)[-count:]
    pairs = zip(best.tolist(), log_probs[best].tolist(), strict=True)
    return [(token, log_prob) for token, log_prob in pairs if log_prob > -math.inf]
