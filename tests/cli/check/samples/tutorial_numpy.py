import matplotlib.pyplot as plt
import numpy as np


def nucleus(tokens, probabilities, p):
    ranked = sorted(zip(tokens, probabilities), key=lambda pair: -pair[1])
    kept = []
    total = 0.0
    for token, probability in ranked:
        kept.append((token, probability))
        total += probability
        if total >= p:
            break
    return [(token, probability / total) for token, probability in kept]


def top_p_sample(probs, p):
    order = np.argsort(probs)[::-1]
    totals = np.cumsum(probs[order])
    cutoff = np.searchsorted(totals, p)
    weights = probs[order[: cutoff + 1]] / totals[cutoff]
    return np.random.choice(order[: cutoff + 1], p=weights)


plt.hist([top_p_sample(np.array([0.5, 0.3, 0.2]), 0.8) for _ in range(1000)])
plt.show()
