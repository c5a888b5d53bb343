"""Top-p sampling for a batch, in PyTorch."""

import torch


def batch_sample(
    rows: torch.Tensor, ps: torch.Tensor, rng: torch.Generator
) -> list[int]:
    """Draw one token from each row by top-p sampling, with that row's own `p`.

    The rows are independent of each other.
    """
    raise NotImplementedError
