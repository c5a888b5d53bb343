"""The nucleus of a distribution, in PyTorch."""

import torch


def nucleus(probs: torch.Tensor, p: float) -> list[tuple[int, float]]:
    """Return the fewest most probable tokens whose mass is at least `p`.

    Each comes as (index, renormalised probability), most probable first. Unless
    `0 < p <= 1`, raise `ValueError`.
    """
    raise NotImplementedError
