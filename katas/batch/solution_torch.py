"""Top-p sampling for a batch, in PyTorch."""

import torch


def batch_sample(
    rows: torch.Tensor, ps: torch.Tensor, rng: torch.Generator
) -> list[int]:
    """Draw one token from each row by top-p sampling, with that row's own `p`.

    The rows are independent of each other.
    """
    ranked, order = rows.sort(dim=1, descending=True)
    # A token is cut when those before it already reach p, so the best always stays.
    is_excluded = ranked.cumsum(dim=1)[:, :-1] >= ps[:, None]
    ranked[:, 1:].masked_fill_(is_excluded, 0.0)
    # `multinomial` renormalises each row, and draws from the rows independently.
    ranks = torch.multinomial(ranked, 1, generator=rng)
    tokens: list[int] = order.gather(1, ranks).flatten().tolist()
    return tokens
