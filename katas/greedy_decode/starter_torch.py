"""Greedy decoding, in PyTorch."""

from collections.abc import Callable

import torch

# Gives the next token's log-probabilities for the prompt and the tokens so far.
Model = Callable[[list[int]], torch.Tensor]


def greedy_decode(
    model: Model, prompt: list[int], max_new_tokens: int, eos: int | None
) -> list[int]:
    """Extend `prompt` with the most probable token, step by step.

    The lowest index wins among equals. Stop after `eos` or at `max_new_tokens`. Return
    the new tokens only, `eos` included.
    """
    raise NotImplementedError
