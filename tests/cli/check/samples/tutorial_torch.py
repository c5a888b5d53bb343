import torch
import torch.nn.functional as F


def top_k_sampling(logits, k):
    values, indices = torch.topk(logits, k)
    choice = torch.multinomial(F.softmax(values, dim=-1), 1)
    return indices[choice]


def top_p_sampling(logits, p):
    probs, order = torch.sort(F.softmax(logits, dim=-1), descending=True)
    is_outside = torch.cumsum(probs, dim=-1) - probs >= p
    probs[is_outside] = 0
    return order[torch.multinomial(probs / probs.sum(), 1)]


print(top_k_sampling(torch.randn(10), int(input("k? "))))
