"""Beam search."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
# Gives the next token's log-probabilities for the prompt and the tokens so far.
Model = Callable[[list[int]], Vector]
Beam = tuple[list[int], float]


def beam_search(
    model: Model, prompt: list[int], width: int, max_new_tokens: int, eos: int | None
) -> list[Beam]:
    """Keep the `width` best continuations of `prompt` at every step.

    A beam's score is its summed log-probability. The candidates are every finished beam
    (its last new token is `eos`) as it is, and every one-token extension of finite
    score of the others. Stop when all are finished or after `max_new_tokens` steps.
    Return (new tokens, score), best first.
    """
    beams: list[Beam] = [([], 0.0)]
    for _ in range(max_new_tokens):
        if all(is_finished(tokens, eos) for tokens, _ in beams):
            break
        # (score, tokens so far, tokens to add): only the survivors are copied.
        candidates: list[tuple[float, list[int], list[int]]] = []
        for tokens, score in beams:
            if is_finished(tokens, eos):
                # A finished beam competes as it is, so it can still be pushed out.
                candidates.append((score, tokens, []))
                continue
            # At most `width` extensions of one beam can be kept.
            for token, log_prob in select_top_tokens(model(prompt + tokens), width):
                candidates.append((score + log_prob, tokens, [token]))
        candidates.sort(key=lambda candidate: -candidate[0])
        beams = [(tokens + added, score) for score, tokens, added in candidates[:width]]
    return beams


def is_finished(tokens: list[int], eos: int | None) -> bool:
    """Tell whether the last new token is `eos`."""
    return len(tokens) > 0 and tokens[-1] == eos


def select_top_tokens(log_probs: Vector, count: int) -> list[tuple[int, float]]:
    """Return up to `count` of the most probable tokens, leaving out impossible ones."""
    count = min(count, len(log_probs))
    best = log_probs.argpartition(-count)[-count:]
    pairs = zip(best.tolist(), log_probs[best].tolist(), strict=True)
    return [(token, log_prob) for token, log_prob in pairs if log_prob > -math.inf]
