"""Greedy selection, in PyTorch."""

import torch


def greedy(logits: torch.Tensor) -> int:
    """Return the index of the largest logit, and the lowest index among equals."""
    # Softmax keeps the order, so it is not needed. `argmax` takes the first maximum.
    return int(logits.argmax())
