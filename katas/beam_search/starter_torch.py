"""Beam search, in PyTorch."""

from collections.abc import Callable

import torch

# Gives the next token's log-probabilities for the prompt and the tokens so far.
Model = Callable[[list[int]], torch.Tensor]


def beam_search(
    model: Model, prompt: list[int], width: int, max_new_tokens: int, eos: int | None
) -> list[tuple[list[int], float]]:
    """Keep the `width` best continuations of `prompt` at every step.

    A beam's score is its summed log-probability. The candidates are every finished beam
    (its last new token is `eos`) as it is, and every one-token extension of finite
    score of the others. Stop when all are finished or after `max_new_tokens` steps.
    Return (new tokens, score), best first.
    """
    raise NotImplementedError
