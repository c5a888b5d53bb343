"""Converts a kata's setting to the form in which a target's parameter takes it."""

import functools
import re
import sys
from typing import Any

import numpy as np

from .data import STAGES, Binding, Settings
from .naming import is_plural_eos_name
from .signature import Parameter
from .tokenizer import EOS_TEXT


def convert_argument(parameter: Parameter, arguments: Settings) -> Any:
    value = arguments[parameter.role or ""]
    if parameter.role == "eos":
        return convert_eos(parameter, value, arguments["vocabulary_size"])
    if parameter.role in STAGES and takes_row_settings(
        parameter.name, parameter.annotation
    ):
        values = [value] * arguments.get("row_count", 1)
        is_tensor = "Tensor" in parameter.annotation or hasattr(
            arguments.get("values"), "detach"
        )
        return sys.modules["torch"].tensor(values) if is_tensor else np.array(values)
    return value


@functools.cache
def takes_row_settings(name: str, annotation: str) -> bool:
    """Returns true for a setting that is an array with a value for each row."""
    is_array = "Tensor" in annotation or name in (
        "ps",
        "top_ps",
        "top_ks",
        "temperatures",
    )
    return is_array and not re.search(r"\b(float|int)\b", annotation)


def convert_eos(parameter: Parameter, eos: Any, vocabulary_size: int) -> Any:
    """Without an `eos`, a parameter that may not be None gets a token that never comes."""
    annotated_types = set(re.findall(r"\b(?:str|int)\b", parameter.annotation))
    if isinstance(parameter.default, bytes):
        return EOS_TEXT.encode()
    if isinstance(parameter.default, str) or annotated_types == {"str"}:
        token: Any = EOS_TEXT
    elif eos is None and parameter.default is None:
        return None
    else:
        token = vocabulary_size if eos is None else eos
    is_collection = isinstance(parameter.default, list | tuple | set)
    if is_collection or is_plural_eos_name(parameter.name):
        return [token]
    return token


def convert_to_fraction(arguments: Settings, binding: Binding) -> float:
    """Returns the fraction of the vocabulary that the target's own rounding turns into k."""
    size = arguments["vocabulary_size"]
    margin = -0.25 if binding.rounds_fraction_up else 0.25
    kept_fraction = min(float((arguments["k"] or size) + margin) / size, 1.0)
    return 1 - kept_fraction if binding.takes_removed_fraction else kept_fraction
