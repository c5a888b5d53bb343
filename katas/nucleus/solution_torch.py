"""The nucleus of a distribution, in PyTorch."""

import torch


def nucleus(probs: torch.Tensor, p: float) -> list[tuple[int, float]]:
    """Return the fewest most probable tokens whose mass is at least `p`.

    Each comes as (index, renormalised probability), most probable first. Unless
    `0 < p <= 1`, raise `ValueError`.
    """
    # Stating what is valid refuses NaN too, since every comparison with NaN is false.
    if not 0 < p <= 1:
        raise ValueError(f"p must be above 0 and at most 1, not {p}")
    ranked, order = probs.sort(descending=True)
    size = count_prefix_tokens(ranked, p)
    # The last token usually takes the mass past p, so divide by the mass and not by p.
    kept_probs = ranked[:size] / ranked[:size].sum()
    return list(zip(order[:size].tolist(), kept_probs.tolist(), strict=True))


def count_prefix_tokens(ranked: torch.Tensor, p: float) -> int:
    """Count the leading probabilities that it takes to reach `p`."""
    crossing = int(torch.searchsorted(ranked.cumsum(dim=0), p, side="left"))
    # Rounding can leave the total just short of 1, and the search past the end.
    return min(crossing + 1, len(ranked))
