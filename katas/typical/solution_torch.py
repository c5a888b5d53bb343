"""Locally typical sampling, in PyTorch."""

import torch


def typical_sample(probs: torch.Tensor, mass: float, rng: torch.Generator) -> int:
    """Draw from the tokens whose surprise is nearest to the entropy.

    Order the tokens by the distance of `-ln p` from the entropy, nearest first, keep
    the shortest prefix of at least `mass`, and renormalise. Return the token's index in
    `probs`.
    """
    # Impossible tokens go first, because 0 * ln 0 is NaN.
    tokens = probs.nonzero().flatten()
    possible = probs[tokens]
    surprise = -torch.log(possible)
    entropy = (possible * surprise).sum()
    order = tokens[torch.abs(surprise - entropy).argsort()]
    ranked = probs[order]
    size = count_prefix_tokens(ranked, mass)
    return int(order[draw_weighted(ranked[:size], rng)])


def count_prefix_tokens(ranked: torch.Tensor, mass: float) -> int:
    """Count the leading probabilities that it takes to reach `mass`."""
    crossing = int(torch.searchsorted(ranked.cumsum(dim=0), mass, side="left"))
    # Rounding can leave the total just short of 1, and the search past the end.
    return min(crossing + 1, len(ranked))


def draw_weighted(weights: torch.Tensor, rng: torch.Generator) -> int:
    """Draw an index with probability proportional to its weight."""
    # `multinomial` renormalises the weights itself.
    return int(torch.multinomial(weights, 1, generator=rng))
