"""Min-p sampling, in PyTorch."""

import torch


def min_p_sample(probs: torch.Tensor, min_p: float, rng: torch.Generator) -> int:
    """Draw from the tokens at least `min_p` times as probable as the best.

    Their probabilities are renormalised. Return the token's index in `probs`.
    `0 <= min_p <= 1`.
    """
    raise NotImplementedError
