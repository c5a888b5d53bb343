"""Softmax with a temperature, in PyTorch."""

import torch


def softmax(logits: torch.Tensor, temperature: float) -> torch.Tensor:
    """Return the softmax of `logits / temperature`, without overflow."""
    # A common shift cancels in the ratio. Shifting by the maximum makes the largest
    # weight exactly 1, so nothing overflows and the total is never zero.
    weights = torch.exp((logits - logits.max()) / temperature)
    return weights / weights.sum()
