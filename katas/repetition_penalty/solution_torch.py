"""The repetition penalty, in PyTorch."""

import torch


def repetition_penalty(
    logits: torch.Tensor, history: list[int], penalty: float
) -> torch.Tensor:
    """Return the logits with each distinct token of `history` penalised once.

    A negative logit is multiplied by `penalty`, and any other is divided by it.
    """
    penalised = logits.clone()
    # Reading from the original penalises a token once, however often it occurs.
    original = logits[history]
    # Dividing a negative logit would raise it, and so reward the repeat.
    penalised[history] = torch.where(
        original < 0, original * penalty, original / penalty
    )
    return penalised
