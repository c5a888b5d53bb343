"""The repetition penalty, in PyTorch."""

import torch


def repetition_penalty(
    logits: torch.Tensor, history: list[int], penalty: float
) -> torch.Tensor:
    """Return the logits with each distinct token of `history` penalised once.

    A negative logit is multiplied by `penalty`, and any other is divided by it.
    """
    raise NotImplementedError
