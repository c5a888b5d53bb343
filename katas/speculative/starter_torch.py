"""Speculative sampling, in PyTorch."""

import torch


def speculative_sample(
    target: torch.Tensor, draft: torch.Tensor, proposed: int, rng: torch.Generator
) -> int:
    """Accept or replace a token that the draft model proposed.

    Return `proposed` with probability `min(1, target / draft)` at that token. Otherwise
    draw from the normalised positive part of `target - draft`.
    """
    raise NotImplementedError
