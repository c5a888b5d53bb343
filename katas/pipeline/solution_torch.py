"""The sampling pipeline, in PyTorch."""

import torch


def sample(
    logits: torch.Tensor, temperature: float, k: int, p: float, rng: torch.Generator
) -> int:
    """Apply the temperature, then top-k, then top-p, and draw a token.

    Top-p is measured on the renormalised top-k. `temperature = 0` is greedy, with the
    lowest index among equals. `k = 0` turns top-k off, and `p = 1` turns top-p off.
    """
    if temperature == 0:
        return int(logits.argmax())
    # The temperature never changes the order, so the logits themselves can be ranked.
    order = logits.argsort(descending=True)
    if k > 0:
        order = order[:k]
    # A softmax over the survivors alone is the renormalised top-k.
    ranked = torch.softmax(logits[order] / temperature, dim=0)
    size = count_prefix_tokens(ranked, p) if p < 1 else len(ranked)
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
