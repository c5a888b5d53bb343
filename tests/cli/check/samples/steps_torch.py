"""Functions for one decoding step. tests/cli/check/styles.rs says which are right."""

import torch
import torch.nn.functional as F


def filter_logits(logits, top_k=0, top_p=1.0, filter_value=-float("inf")):
    """logits: [batch, vocab]"""
    if top_k > 0:
        threshold = logits.topk(min(top_k, logits.size(-1))).values[:, -1:]
        logits = logits.masked_fill(logits < threshold, filter_value)
    if top_p < 1.0:
        ranked, order = logits.sort(descending=True)
        is_removed = ranked.softmax(-1).cumsum(-1) > top_p
        is_removed = F.pad(is_removed[:, :-1], (1, 0))
        logits = logits.masked_fill(
            is_removed.scatter(1, order, is_removed), filter_value
        )
    return logits


class Sampler:
    def __init__(self, temperature=1.0, top_k=0, top_p=1.0):
        self.temperature = temperature
        self.top_k = top_k
        self.top_p = top_p

    def sample(self, logits, generator=None):
        """logits: [batch, vocab]"""
        if self.temperature == 0:
            return logits.argmax(-1, keepdim=True)
        logits = filter_logits(logits / self.temperature, self.top_k, self.top_p)
        return torch.multinomial(logits.softmax(-1), 1, generator=generator)


def top_p_shared_mask(logits, top_p):
    """logits: [batch, vocab]"""
    ranked, order = logits.sort(descending=True)
    is_removed = ranked.softmax(-1).cumsum(-1) > top_p
    is_removed = F.pad(is_removed[:, :-1], (1, 0))
    logits[:, order[is_removed]] = -float("inf")
    return logits


def top_p_unshifted(logits, p):
    ranked, order = logits.sort(descending=True)
    is_removed = ranked.softmax(-1).cumsum(-1) > p
    is_removed[0] = False
    ranked[is_removed] = -float("inf")
    return order[torch.multinomial(ranked.softmax(-1), 1)].item()


def top_k_double_softmax(logits, k):
    values, indices = logits.softmax(-1).topk(min(k, len(logits)))
    return indices[torch.multinomial(values.softmax(-1), 1)].item()


def top_k_shifted(logits, k):
    """logits: [batch, vocab]"""
    values, indices = logits.topk(min(k, logits.size(-1)))
    probs = values.softmax(-1)
    if probs.size(-1) > 1:
        shift = 1e-4 * (probs[:, 1] > 1e-4)
        probs[:, 0] += shift
        probs[:, 1] -= shift
    return indices.gather(1, torch.distributions.Categorical(probs).sample()[:, None])
