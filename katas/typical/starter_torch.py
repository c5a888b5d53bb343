"""Locally typical sampling, in PyTorch."""

import torch


def typical_sample(probs: torch.Tensor, mass: float, rng: torch.Generator) -> int:
    """Draw from the tokens whose surprise is nearest to the entropy.

    Order the tokens by the distance of `-ln p` from the entropy, nearest first, keep
    the shortest prefix of at least `mass`, and renormalise. Return the token's index in
    `probs`.
    """
    raise NotImplementedError
