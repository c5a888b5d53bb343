"""Calls a bound function outside the judge, for the code that `judge check --snippet` prints."""

import importlib
import json
from typing import Any

import numpy as np

from .backend import Backend
from .binding.adapter import Adapter
from .binding.data import Binding
from .binding.target import Target
from .request import AutomatonModel


class EchoingTarget(Target):
    """Prints the arguments and the result of its first call, as the function itself has them."""

    has_printed = False

    def run_function(self, keywords: dict[str, Any]) -> Any:
        if self.has_printed:
            return super().run_function(keywords)
        self.has_printed = True
        for name, value in (self.constructor_arguments | keywords).items():
            print(f"argument  {name} = {value!r}")
        result = super().run_function(keywords)
        print(f"returned  {result!r}")
        return result


class BoundFunction:
    """`root` is the function, or the class of a method. `request_json` is part of a LOAD request."""

    def __init__(self, root: Any, request_json: str) -> None:
        request = json.loads(request_json)
        binding = Binding(**request["binding"])
        importlib.import_module(binding.library)
        self.adapter = Adapter(EchoingTarget(root, binding), binding, request)

    def __call__(self, *arguments: Any, seed: int = 0, word: int | None = None) -> Any:
        """Takes and returns the kata's values. `word` replaces the first random word."""
        random_source = self.adapter.random_source
        if word is None:
            random_source.create_generator(seed)
        else:
            next(random_source.force_words(seed, [word]))
        return self.adapter(*arguments)


def create_model(rows: Any, memory: int, weight: int, step: int) -> AutomatonModel:
    """Each token moves the state to `(state * memory + token * weight + step) % len(rows)`."""
    return AutomatonModel(Backend(), np.asarray(rows), memory, weight, step)
