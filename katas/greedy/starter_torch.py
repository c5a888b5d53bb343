"""Greedy selection, in PyTorch."""

import torch


def greedy(logits: torch.Tensor) -> int:
    """Return the index of the largest logit, and the lowest index among equals."""
    raise NotImplementedError
