"""Top-k sampling, in PyTorch."""

import torch


def top_k_sample(probs: torch.Tensor, k: int, rng: torch.Generator) -> int:
    """Draw from the `k` most probable tokens, renormalised.

    Return the token's index in `probs`. `k` is at least 1, and may exceed the size of
    the vocabulary.
    """
    raise NotImplementedError
