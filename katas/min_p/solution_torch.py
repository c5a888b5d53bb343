"""Min-p sampling, in PyTorch."""

import torch


def min_p_sample(probs: torch.Tensor, min_p: float, rng: torch.Generator) -> int:
    """Draw from the tokens at least `min_p` times as probable as the best.

    Their probabilities are renormalised. Return the token's index in `probs`.
    `0 <= min_p <= 1`.
    """
    # A threshold needs no sort, and the best token always passes it.
    threshold = min_p * probs.max()
    # Zeroing the rest leaves every token at its own index.
    return draw_weighted(torch.where(probs >= threshold, probs, 0.0), rng)


def draw_weighted(weights: torch.Tensor, rng: torch.Generator) -> int:
    """Draw an index with probability proportional to its weight."""
    cumulative = weights.cumsum(dim=0)
    # Scaling the point by the total does the work of renormalising.
    point = torch.rand((), dtype=torch.float64, generator=rng) * cumulative[-1]
    # Unlike `multinomial`, this steps over a weight of zero even on a draw of exactly 0.
    return int(torch.searchsorted(cumulative, point, side="right"))
