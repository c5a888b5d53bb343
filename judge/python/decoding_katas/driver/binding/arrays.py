"""Converts between the katas' arrays and the containers and scales of a target."""

import dataclasses
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from .scalar import Scalar

# The largest logit made from probabilities. Logits of both signs that are not normalised
# expose a missing softmax and a mask value of 0.
MAX_LOGIT = 2.0
# Must equal `ROW_OFFSET_STEP` in the judge's `mistake/existing_code.rs`.
ROW_OFFSET_STEP = 0.618034
# Reversing the rows of a batch moves the case's row, which is neither the first nor the last.
BATCH_ROW_COUNT = 4
CASE_ROW_INDEX = 1


def compute_softmax(logits: Any) -> Any:
    with np.errstate(all="ignore"):
        weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return weights / weights.sum(axis=-1, keepdims=True)


def convert_scale(values: Any, source: str, target: str) -> Any:
    """Converts rows between logits, probs and log_probs."""
    if source == target:
        return values
    with np.errstate(all="ignore"):
        logits = np.log(values) if source == "probs" else values
        if target == "probs":
            return compute_softmax(logits)
        logits = logits - logits.max(axis=-1, keepdims=True)
        if target == "logits":
            return logits + MAX_LOGIT
        return logits - np.log(np.exp(logits).sum(axis=-1, keepdims=True))


def compute_row_offsets(row_count: int) -> Any:
    """Returns a column of distinct offsets from -2 * MAX_LOGIT to 0 for a model's logits.

    If every row had the same maximum, a search that sums raw logits would equal greedy decoding.
    """
    return -2 * MAX_LOGIT * (np.arange(row_count)[:, None] * ROW_OFFSET_STEP % 1)


def embed_in_batch(values: Any, source: str, target: str) -> Any:
    """Returns `BATCH_ROW_COUNT` rows on the scale `target`, with `values` at `CASE_ROW_INDEX`.

    The other rows differ in their order, their entropy and their largest value.
    """
    log_probs = convert_scale(values, source, "log_probs")
    others = np.concatenate(
        [
            log_probs[:, ::-1] * 2,
            np.roll(log_probs, 1) / 2,
            np.roll(log_probs, -1) * 1.5,
        ]
    )
    others = convert_scale(
        convert_scale(others, "logits", "log_probs"), "log_probs", target
    )
    case_row = convert_scale(values, source, target)
    return np.concatenate([others[:CASE_ROW_INDEX], case_row, others[CASE_ROW_INDEX:]])


def list_words(vocabulary_size: int) -> list[str]:
    return [f"w{token}" for token in range(vocabulary_size)]


def build_container(array: Any, container: str, keys: Any = None) -> Any:
    """Returns a copy of `array`. `keys` name the entries of a dict or of pairs."""
    if container == "torch":
        return sys.modules["torch"].from_numpy(array.copy())
    if container == "numpy":
        return array.copy()
    if container == "list":
        return array.tolist()
    if container == "scalars":
        return list(map(Scalar, array.tolist()))
    pairs = zip(keys or range(len(array)), array.tolist())
    return dict(pairs) if container == "dict" else list(pairs)


def convert_record(value: Any) -> Any:
    """Returns the fields of a dataclass or a namespace as a dict, and any other value as it is."""
    if dataclasses.is_dataclass(value) or isinstance(value, types.SimpleNamespace):
        return {
            name: getattr(value, name)
            for name in getattr(value, "__dataclass_fields__", None) or vars(value)
        }
    return value


def convert_to_builtins(value: Any) -> Any:
    """Replaces arrays, tensors, tuples, sets and iterators with lists, at every depth."""
    if hasattr(value, "tolist"):
        return value.tolist()
    value = convert_record(value)
    if isinstance(value, dict):
        return {
            convert_to_builtins(key): convert_to_builtins(item)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple | set | range | Iterator):
        return [convert_to_builtins(item) for item in value]
    return value


def flatten(value: Any) -> list[Any]:
    """Returns the scalars of any nesting of containers."""
    if hasattr(value, "reshape"):
        return list((value if value.ndim == 1 else value.reshape(-1)).tolist())
    if isinstance(value, list | tuple | set | range | Iterator):
        return [scalar for item in value for scalar in flatten(item)]
    return [value]
