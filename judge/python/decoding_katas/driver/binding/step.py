"""Calls a function that handles one decoding step, and reads its result."""

import re
from typing import Any, NamedTuple

import numpy as np

from ..encoding import InvalidReturnError, InvalidTokenError
from .arrays import (
    build_container,
    compute_softmax,
    convert_record,
    convert_scale,
    convert_to_builtins,
    flatten,
    list_words,
)
from .data import Binding, Settings
from .randomness import RandomSource
from .target import Target

INTEGER_TYPES = (int, np.integer)


def parse_token(value: Any) -> int:
    if isinstance(value, str) and re.fullmatch(r"w\d+|\[\d+\]", value):
        return int(value.strip("w[]"))
    if type(value) is not int:
        raise InvalidTokenError(value)
    return value


def split_pairs(result: Any) -> tuple[list[int], list[float]]:
    """Reads tokens and their values from a dict, a list of pairs or two parallel lists."""
    items = convert_to_builtins(result)
    if isinstance(items, dict):
        items = list(items.items())
    if isinstance(items, list) and not items:
        return [], []
    if isinstance(items, list) and all(
        isinstance(item, list | tuple) for item in items
    ):
        rows = [flatten(item) for item in items]
        for columns in (rows, list(zip(*rows))):
            for tokens, values in (columns, columns[::-1]) if len(columns) == 2 else ():
                are_tokens = all(type(token) in (int, str) for token in tokens)
                are_values = any(type(value) is float for value in values)
                if are_tokens and are_values and len(tokens) == len(values):
                    return list(map(parse_token, tokens)), list(values)
    raise InvalidReturnError(result, "a list of tokens with their values")


class PreparedInputs(NamedTuple):
    rows: Any
    settings: Settings
    # `rows` in the target's shape and dtype.
    array: Any
    # `settings` with every other stage turned off.
    arguments: Settings


class StepFunction:
    """`rows` is always a [B, V] array on the target's own scale."""

    def __init__(
        self, target: Target, binding: Binding, random_source: RandomSource
    ) -> None:
        self.target = target
        self.binding = binding
        self.random_source = random_source
        self.words: list[str] = []
        # The vector that the last call received, and may have modified.
        self.last_values: Any = None
        self.retained_inputs: PreparedInputs | None = None

    def convert_rows(self, rows: Any) -> Any:
        shape = [rows.shape[1:], rows.shape, (len(rows), 1, -1)][self.binding.rank - 1]
        return rows.astype(self.binding.dtype, copy=False).reshape(shape)

    def build_values(self, rows: Any) -> Any:
        return build_container(
            self.convert_rows(rows), self.binding.container, self.words
        )

    def prepare_inputs(self, rows: Any, settings: Settings) -> PreparedInputs:
        binding = self.binding
        vocabulary_size = rows.shape[1]
        uses_words = "words" in binding.parameters or binding.container in (
            "dict",
            "pairs",
        )
        if uses_words and len(self.words) != vocabulary_size:
            self.words = list_words(vocabulary_size)
        arguments = binding.complete_settings(settings, vocabulary_size)
        arguments["row_count"] = len(rows)
        return PreparedInputs(rows, settings, self.convert_rows(rows), arguments)

    def retain_inputs(self, rows: Any, settings: Settings) -> None:
        """Prepares once for many calls with these objects. The binding must be complete."""
        self.retained_inputs = self.prepare_inputs(rows, settings)

    def call(self, rows: Any, settings: Settings) -> Any:
        """Returns the result, or the argument if the target works in place."""
        binding = self.binding
        inputs = self.retained_inputs
        if inputs is None or inputs.rows is not rows or inputs.settings is not settings:
            inputs = self.prepare_inputs(rows, settings)
        arguments = inputs.arguments
        arguments |= self.random_source.draw_arguments()
        self.last_values = build_container(inputs.array, binding.container, self.words)
        arguments["values"] = self.last_values
        arguments["words"] = self.words.copy()
        if binding.history_container == "none":
            arguments.pop("history", None)
        elif "history" in binding.parameters:
            history = np.array(settings.get("history", [0]), np.int64)
            arguments["history_length"] = len(history)
            if binding.history_rank > 1:
                history = np.tile(history, (len(rows), 1, 1)[: binding.history_rank])
            arguments["history"] = build_container(history, binding.history_container)
            if binding.container in ("dict", "pairs"):
                arguments["history"] = [self.words[token] for token in history]
        if "draft" in settings:
            arguments["target"] = arguments["values"]
            arguments["draft"] = self.build_values(settings["draft"][None])
        result = self.target.call(arguments)
        if result is None and binding.result_is_argument:
            return self.last_values
        if not binding.result_keys:
            return result
        result = convert_record(result)
        selected = [result[key] for key in binding.result_keys]
        return selected[0] if len(selected) == 1 else selected

    def draw_tokens(self, rows: Any, settings: Settings) -> list[int]:
        result = self.call(rows, settings)
        if (
            isinstance(result, INTEGER_TYPES)
            and type(result) is not bool
            and len(rows) == 1
        ):
            return [int(result)]
        tokens = flatten(result)
        if len(tokens) != len(rows):
            raise InvalidReturnError(result, "one token for each row")
        return list(map(parse_token, tokens))

    def compute_values(self, rows: Any, settings: Settings) -> Any:
        """Returns a filter's result as a dense array on the scale `result_scale`."""
        result = self.call(rows, settings)
        if self.binding.result in ("logits", "probs", "mask"):
            array = np.array(flatten(result))
            if array.size != rows.size or array.dtype.kind not in "fib":
                raise InvalidReturnError(result, "a number for each token")
            return array.astype(np.float64).reshape(rows.shape)
        values: list[float]
        if self.binding.result == "pairs":
            tokens, values = split_pairs(result)
        else:
            tokens = list(map(parse_token, flatten(result)))
            values = [1.0] * len(tokens)
        if len(tokens) % len(rows) or not all(
            0 <= token < rows.shape[1] for token in tokens
        ):
            raise InvalidReturnError(result, "a list of kept tokens")
        dense = np.full(
            rows.shape, -np.inf if self.binding.result_scale == "logits" else 0.0
        )
        indices = np.array(tokens, np.int64).reshape(len(rows), -1)
        np.put_along_axis(dense, indices, np.reshape(values, indices.shape), axis=1)
        return dense

    def compute_distribution(self, rows: Any, settings: Settings) -> Any:
        values = self.compute_values(rows, settings)
        scale = self.binding.result_scale
        if "unscaled-result" in self.binding.conventions:
            values = values / (settings.get("temperature") or 1.0)
        if scale == "logits":
            return compute_softmax(values)
        if scale in ("keep", "remove"):
            # The result says only which tokens stay, and they keep their proportions.
            logits = convert_scale(rows, self.binding.input, "logits")
            logits = logits / (settings.get("temperature") or 1.0)
            return compute_softmax(
                np.where((values != 0) == (scale == "keep"), logits, -np.inf)
            )
        values[values == -np.inf] = 0
        if "unnormalised-weights" not in self.binding.conventions:
            return values
        with np.errstate(all="ignore"):
            return values / values.sum(axis=1, keepdims=True)
