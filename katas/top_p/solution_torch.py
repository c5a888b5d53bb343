"""Top-p (nucleus) sampling, in PyTorch."""

import torch


def top_p_sample(probs: torch.Tensor, p: float, rng: torch.Generator) -> int:
    """Draw from the fewest most probable tokens whose mass is at least `p`.

    Their probabilities are renormalised. Return the token's index in `probs`.
    `0 < p <= 1`.
    """
    ranked, order = probs.sort(descending=True)
    size = count_prefix_tokens(ranked, p)
    # The draw gives a position in the ranking, and `order` turns it into a token.
    return int(order[draw_weighted(ranked[:size], rng)])


def count_prefix_tokens(ranked: torch.Tensor, p: float) -> int:
    """Count the leading probabilities that it takes to reach `p`."""
    crossing = int(torch.searchsorted(ranked.cumsum(dim=0), p, side="left"))
    # Rounding can leave the total just short of 1, and the search past the end.
    return min(crossing + 1, len(ranked))


def draw_weighted(weights: torch.Tensor, rng: torch.Generator) -> int:
    """Draw an index with probability proportional to its weight."""
    # `multinomial` renormalises the weights itself.
    return int(torch.multinomial(weights, 1, generator=rng))
