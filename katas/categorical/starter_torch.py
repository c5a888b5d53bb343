"""Sampling from a distribution, in PyTorch."""

import torch


def categorical_sample(probs: torch.Tensor, rng: torch.Generator) -> int:
    """Return index `i` with probability `probs[i]`."""
    raise NotImplementedError
