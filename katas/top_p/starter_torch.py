"""Top-p (nucleus) sampling, in PyTorch."""

import torch


def top_p_sample(probs: torch.Tensor, p: float, rng: torch.Generator) -> int:
    """Draw from the fewest most probable tokens whose mass is at least `p`.

    Their probabilities are renormalised. Return the token's index in `probs`.
    `0 < p <= 1`.
    """
    raise NotImplementedError
