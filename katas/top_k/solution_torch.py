"""Top-k sampling, in PyTorch."""

import torch


def top_k_sample(probs: torch.Tensor, k: int, rng: torch.Generator) -> int:
    """Draw from the `k` most probable tokens, renormalised.

    Return the token's index in `probs`. `k` is at least 1, and may exceed the size of
    the vocabulary.
    """
    k = min(k, len(probs))
    # The draw needs the best k in no particular order, so selection will do: it is
    # O(V) where a sort is O(V log V). Cutting by count keeps exactly k among ties.
    weights, kept = probs.topk(k, sorted=False)
    return int(kept[draw_weighted(weights, rng)])


def draw_weighted(weights: torch.Tensor, rng: torch.Generator) -> int:
    """Draw an index with probability proportional to its weight."""
    cumulative = weights.cumsum(dim=0)
    # Scaling the point by the total does the work of renormalising.
    point = torch.rand((), dtype=torch.float64, generator=rng) * cumulative[-1]
    # Unlike `multinomial`, this steps over a weight of zero even on a draw of exactly 0.
    return int(torch.searchsorted(cumulative, point, side="right"))
