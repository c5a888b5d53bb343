"""Speculative sampling, in PyTorch."""

import torch


def speculative_sample(
    target: torch.Tensor, draft: torch.Tensor, proposed: int, rng: torch.Generator
) -> int:
    """Accept or replace a token that the draft model proposed.

    Return `proposed` with probability `min(1, target / draft)` at that token. Otherwise
    draw from the normalised positive part of `target - draft`.
    """
    uniform = torch.rand((), dtype=torch.float64, generator=rng)
    # Multiplying out the ratio needs neither a division nor the `min`.
    if uniform * draft[proposed] < target[proposed]:
        return proposed
    # Acceptance gives each token min(target, draft). The residual is the remainder.
    residual = (target - draft).clamp(min=0.0)
    # Distributions that differ only by rounding can leave an all-zero residual.
    return draw_weighted(residual if residual.any() else target, rng)


def draw_weighted(weights: torch.Tensor, rng: torch.Generator) -> int:
    """Draw an index with probability proportional to its weight."""
    # `multinomial` renormalises the weights itself.
    return int(torch.multinomial(weights, 1, generator=rng))
