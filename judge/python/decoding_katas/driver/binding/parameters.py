"""Reads the parameters of a live function, with the hints on each."""

import ast
import inspect
from collections.abc import Callable
from typing import Any

from .data import STAGES
from .hints import Hints
from .signature import Parameter, Signature
from .syntax import FunctionSource, get_last_name, unwrap_function

MAX_HELPER_DEPTH = 2


def read_parameters(
    function: Callable[..., Any], hints: Hints, is_in_constructor: bool
) -> list[Parameter]:
    """Also lists the keys that `function` reads from its `**kwargs`."""
    parameters = []
    for item in inspect.signature(unwrap_function(function)).parameters.values():
        if item.kind is item.VAR_KEYWORD and not is_in_constructor:
            parameters += [Parameter(*pair) for pair in hints.keys[item.name].items()]
        elif item.kind not in (item.VAR_POSITIONAL, item.VAR_KEYWORD):
            annotation = str(item.annotation)
            parameters.append(
                Parameter(item.name, item.default, annotation, is_in_constructor)
            )
    for parameter in parameters:
        parameter.hints = hints.list_hints(parameter.name)
    return parameters


def read_hints(source: FunctionSource, owner: Any, depth: int = 0) -> Hints:
    """A value that becomes the setting of a helper, or of a method of `owner`, has that role."""
    hints = Hints(source.tree, inspect.getdoc(source.function) or "")
    namespace = getattr(source.function, "__globals__", {})
    for call in hints.calls if depth < MAX_HELPER_DEPTH else ():
        name = get_last_name(call.func)
        helper = namespace.get(name) if isinstance(call.func, ast.Name) else None
        if ast.unparse(call.func) == f"self.{name}":
            helper = getattr(owner, name, None)
        if not inspect.isfunction(helper):
            continue
        helper_hints = read_hints(FunctionSource(helper), owner, depth + 1)
        parameters = read_parameters(helper, helper_hints, False)
        parameters = [item for item in parameters if item.name != "self"]
        # The constructor assigns the roles.
        Signature(name, parameters, {})
        arguments = {item.name: value for item, value in zip(parameters, call.args)}
        arguments |= {item.arg or "": item.value for item in call.keywords}
        for parameter in parameters:
            if parameter.role in STAGES and parameter.name in arguments:
                hints.add_hint(arguments[parameter.name], parameter.role)
    return hints
