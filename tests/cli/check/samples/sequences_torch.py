"""Sampled decoding loops. tests/cli/check/styles.rs says which are right."""

import torch


@torch.no_grad()
def generate(model, ids, max_new_tokens, temperature=1.0, top_p=1.0, eos_id=None):
    model.eval()
    for _ in range(max_new_tokens):
        logits = model(ids)[:, -1, :]
        probs, order = (logits / temperature).softmax(-1).sort(descending=True)
        probs[probs.cumsum(-1) - probs > top_p] = 0
        token = order.gather(-1, torch.multinomial(probs, 1))
        ids = torch.cat([ids, token], dim=1)
        if eos_id is not None and token.item() == eos_id:
            break
    return ids


def generate_unsorted(model, ids, max_new_tokens, temperature=1.0, top_p=1.0):
    for _ in range(max_new_tokens):
        logits = model(ids)[:, -1, :]
        probs, _ = (logits / temperature).softmax(-1).sort(descending=True)
        probs[probs.cumsum(-1) - probs > top_p] = 0
        ids = torch.cat([ids, torch.multinomial(probs, 1)], dim=1)
    return ids


def beam_search_single_precision(model, ids, width, max_new_tokens):
    scores = torch.zeros(1)
    for _ in range(max_new_tokens):
        logits = model(ids)[:, -1]
        totals = scores[:, None] + logits.log_softmax(-1)
        scores, indices = totals.flatten().topk(width)
        parents = indices // logits.shape[1]
        tokens = indices % logits.shape[1]
        ids = torch.cat([ids[parents], tokens[:, None]], 1)
    return ids, scores
