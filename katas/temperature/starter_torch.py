"""Softmax with a temperature, in PyTorch."""

import torch


def softmax(logits: torch.Tensor, temperature: float) -> torch.Tensor:
    """Return the softmax of `logits / temperature`, without overflow."""
    raise NotImplementedError
