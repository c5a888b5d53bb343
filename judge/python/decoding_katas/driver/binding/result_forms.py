"""Classifies the result of a step function by its value."""

import reprlib
from typing import Any

import numpy as np

from .arrays import convert_to_builtins, flatten
from .data import UnsupportedError
from .probing import Layout, attempt
from .step import parse_token, split_pairs

# The probe's log-probabilities. They are negative, so a result's sign shows its scale.
PROBE_PROBS = np.exp([-2.3, -1.1, -3.4, -1.4, -2.9, -1.8, -3.9])
PROBE_PROBS /= PROBE_PROBS.sum()
BEST_TOKENS = [1, 3]


def classify_scale(values: list[float]) -> str:
    """A bug may have masked the best tokens, and a weight may be masked with -inf."""
    finite_values = [value for value in values if abs(value) < 1e4]
    return (
        "probs"
        if finite_values and min(finite_values) >= 0 < max(finite_values)
        else "logits"
    )


def classify_value(value: Any) -> Layout | None:
    if pairs := attempt(split_pairs, value):
        return {"result": "pairs", "result_scale": classify_scale(pairs[1])}
    items = flatten(value)
    types = set(map(type, items))
    if len(items) == len(PROBE_PROBS) and types <= {bool, int, float}:
        if types == {bool} or (set(items) <= {0, 1} and sum(items) > 1):
            return {
                "result": "mask",
                "result_scale": "keep" if items[BEST_TOKENS[0]] else "remove",
            }
        if float in types:
            scale = classify_scale(items)
            return {"result": scale, "result_scale": scale}
    if not items or any(attempt(parse_token, item) is None for item in items):
        return None
    if len(items) > 1:
        return {"result": "indices", "result_scale": "keep"}
    return {"result": "word" if types == {str} else "token"}


def classify_results(results: list[Any]) -> Layout:
    """Returns the result fields of a binding, given the results of repeated calls."""
    first = results[0]
    is_record = isinstance(first, tuple) or (
        isinstance(first, dict) and not attempt(split_pairs, first)
    )
    if is_record:
        keys = list(first if isinstance(first, dict) else range(len(first)))
        forms = {key: classify_value(first[key]) or {"result": None} for key in keys}
        tokens = [key for key in keys if forms[key]["result"] in ("token", "word")]
        # An integer that never varies is a count, such as the size of the nucleus.
        for key in tokens:
            if len({repr(convert_to_builtins(result[key])) for result in results}) > 1:
                return {**forms[key], "result_keys": [key]}
        pairs = attempt(split_pairs, [first[key] for key in keys[:2]])
        is_dense = (
            pairs
            and len(pairs[1]) == len(PROBE_PROBS)
            and np.argmax(pairs[1]) == BEST_TOKENS[0]
            and pairs[0][1] != 1
        )
        if pairs and len(pairs[0]) > 1 and not is_dense:
            return {
                "result": "pairs",
                "result_scale": classify_scale(pairs[1]),
                "result_keys": keys[:2],
            }
        vectors = [
            key
            for key in keys
            if forms[key]["result"] in ("logits", "probs", "indices", "pairs")
        ]
        if len(vectors) == 1 or (
            vectors and forms[vectors[0]]["result"] != forms[vectors[1]]["result"]
        ):
            return {**forms[vectors[0]], "result_keys": vectors[:1]}
        if tokens and not vectors:
            return {**forms[tokens[0]], "result_keys": tokens[:1]}
    elif form := classify_value(first):
        return form
    raise UnsupportedError(
        "unknown-result",
        f"It returned {reprlib.repr(convert_to_builtins(first))} for {len(PROBE_PROBS)} tokens, "
        "which is neither a token nor a filtered distribution.",
    )
