"""Blocking repeated n-grams."""


def banned_tokens(history: list[int], n: int) -> list[int]:
    """Return the tokens that would complete an `n`-gram already in `history`.

    They come in ascending order, each once. `n` is at least 1.
    """
    # Counted from the front, because for n = 1 `history[-0:]` would be everything.
    suffix = history[len(history) - n + 1 :]
    banned = set()
    # A history shorter than n holds no n-gram, and makes this range empty.
    for start in range(len(history) - n + 1):
        if history[start : start + n - 1] == suffix:
            banned.add(history[start + n - 1])
    return sorted(banned)
