"""The sampling pipeline, in PyTorch."""

import torch


def sample(
    logits: torch.Tensor, temperature: float, k: int, p: float, rng: torch.Generator
) -> int:
    """Apply the temperature, then top-k, then top-p, and draw a token.

    Top-p is measured on the renormalised top-k. `temperature = 0` is greedy, with the
    lowest index among equals. `k = 0` turns top-k off, and `p = 1` turns top-p off.
    """
    raise NotImplementedError
