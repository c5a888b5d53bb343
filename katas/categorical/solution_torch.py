"""Sampling from a distribution, in PyTorch."""

import torch


def categorical_sample(probs: torch.Tensor, rng: torch.Generator) -> int:
    """Return index `i` with probability `probs[i]`."""
    # Each token owns an interval of the running total as long as its probability.
    cumulative = probs.cumsum(dim=0)
    # Rounding can leave the total short of 1, so scale the point to stay below it.
    point = torch.rand((), dtype=torch.float64, generator=rng) * cumulative[-1]
    # Searching from the right steps over probabilities of zero.
    return int(torch.searchsorted(cumulative, point, side="right"))
