"""Reads what a target's docstring and source say about its parameters."""

import ast
import inspect
import itertools
import re
from collections.abc import Iterator
from typing import Any

from ..loader.usage import get_dotted_name
from ..roles import INPUT_KINDS, recognise_role
from .data import CUT_ROLES, NEUTRAL_SETTINGS, UnsupportedError
from .naming import MASK_VALUE_NAME, list_named_settings, recognise_name
from .signature import Parameter
from .syntax import (
    FunctionSource,
    depends_on,
    find_description,
    get_last_name,
    list_derived_names,
    unwrap_function,
    walk_in_evaluation_order,
)
from .target import Target

# The scale that a function or a keyword expects of its argument.
CONSUMERS = {
    "logits": r"\w*softmax\w*|exp|logsumexp|logits",
    "probs": r"log|log2|multinomial|cumsum|accumulate|choices|Categorical|pow|power|p|probs|weights",
}
DESCRIPTIONS = {
    "logits": r"logit|unnormali[sz]ed|(before|pre)[ -]softmax|raw scores",
    "log_probs": r"log[ _-]?prob",
    "probs": r"probabilit",
}
BATCH_SHAPE = r"[Bb]atch|[\[(](B|bsz?|\.\.\.), ?(V|vocab)"
RANDOM_CALL = r"multinomial|\bchoices?\(|\brand|\.sample\(|exponential|gumbel|uniform"


def recognise_scale(name: str) -> str | None:
    role = recognise_role(name)
    return role if role in INPUT_KINDS else None


def is_zero_mask(parameter: Parameter) -> bool:
    """Returns true if the parameter declares that a removed token gets the value 0."""
    return (
        bool(re.fullmatch(MASK_VALUE_NAME, parameter.name)) and parameter.default == 0
    )


def reads_attribute(code: str, parameter: Parameter) -> bool:
    return any(
        name == parameter.name or recognise_name(name) == parameter.role
        for name in re.findall(r"\bself\.(\w+)", code)
    )


class Evidence:
    def __init__(self, target: Target) -> None:
        self.target = target
        documented = [target.function]
        if target.needs_instance:
            documented += [getattr(target.owner, "__init__", None), target.owner]
        self.docstring = "\n".join(inspect.getdoc(item) or "" for item in documented)
        # The target and the user's functions that it reaches.
        self.sources = [target.source]
        for source in self.sources:
            for node in ast.walk(source.tree):
                helper = self.find_helper(source, node)
                if helper and all(
                    helper is not known.function for known in self.sources
                ):
                    self.sources.append(FunctionSource(helper))
        self.code = "\n".join(ast.unparse(source.tree) for source in self.sources)

    def find_helper(self, source: FunctionSource, node: ast.AST) -> Any:
        name = get_dotted_name(node.func) if isinstance(node, ast.Call) else ()
        if ".".join(name) == self.target.model_function:
            return None
        if len(name) == 1:
            helper = getattr(source.function, "__globals__", {}).get(name[0])
        elif len(name) == 2 and name[0] in (
            "self",
            "cls",
            getattr(self.target.owner, "__name__", ""),
        ):
            helper = (
                None
                if hasattr(self.target.owner, "forward") and name[1] == "forward"
                else getattr(self.target.owner, name[1], None)
            )
        else:
            return None
        if not inspect.isroutine(helper):
            return None
        helper = unwrap_function(helper)
        library = (helper.__module__ or "").partition(".")[0]
        return (
            None if library in ("torch", "numpy", "scipy", "random", "math") else helper
        )

    def matches(self, pattern: str) -> bool:
        return re.search(pattern, self.code) is not None

    def trace_scale(
        self, source: FunctionSource, names: set[str], depth: int = 0
    ) -> str | None:
        """Returns the scale that the first telling use of the values of `names` expects."""
        derived = list_derived_names(source.tree, names)
        for node in walk_in_evaluation_order(source.tree):
            if not isinstance(node, ast.Call) or not depends_on(node, derived):
                continue
            consumers = [
                item.arg or "" for item in node.keywords if depends_on(item, derived)
            ]
            consumers.append(get_last_name(node.func))
            for consumer in consumers:
                for scale, pattern in CONSUMERS.items():
                    if re.fullmatch(pattern, consumer):
                        return scale
            if depth < 3 and (helper := self.find_helper(source, node)):
                parameters = [
                    name
                    for name in inspect.signature(helper).parameters
                    if name != "self"
                ]
                passed = [
                    name
                    for name, value in zip(parameters, node.args)
                    if depends_on(value, derived)
                ]
                scale_of_helper = self.trace_scale(
                    FunctionSource(helper), set(passed), depth + 1
                )
                if scale_of_helper:
                    return scale_of_helper
        return None

    def get_description(self, name: str) -> str:
        return find_description(self.docstring, name)

    def find_documented_scale(self, name: str) -> str | None:
        for scale, pattern in DESCRIPTIONS.items():
            if re.search(pattern, self.get_description(name).lower()):
                return scale
        return None

    def infer_input_scale(self, name: str) -> str | None:
        """The name and docstring outrank the code, which may forget or repeat a softmax."""
        claims = {recognise_scale(name), self.find_documented_scale(name)} - {None}
        if any(map(is_zero_mask, self.target.signature.parameters)):
            claims.add("probs")
        if len(claims) == 1:
            return claims.pop()
        traced_scale = self.trace_scale(self.sources[0], {name})
        if claims == {"logits", "log_probs"}:
            return recognise_scale(name)
        if claims:
            return traced_scale if traced_scale in claims else None
        if traced_scale is None and self.matches(r"(?i)\binf\b|/=? (self\.)?temp"):
            return "logits"
        # Code that adds values up or raises them to a power, with no `exp`, takes weights.
        if traced_scale is None and self.matches(r"\+=|\bsum\(|\*\*"):
            return None if self.matches("exp|softmax|log") else "probs"
        return traced_scale

    def infer_model_scale(self, name: str) -> str | None:
        """Returns the scale of what the model or callback `name` returns."""
        name = name.removeprefix("self.")
        if scale := recognise_scale(re.sub(r"_(fn|func|function)$", "", name)):
            return scale
        # A model's description may mention the probabilities that its logits stand for.
        if self.find_documented_scale(name) == "logits":
            return "logits"
        models = {name} if name != "self" else {"self", "model", "forward"}
        for source in self.sources:
            if scale := self.read_output_scale(source, models):
                return scale
            models = {name, "model", "forward"} - {"self"}
        return self.find_documented_scale(name)

    def read_output_scale(self, source: FunctionSource, models: set[str]) -> str | None:
        """Names outrank the code, which may forget a softmax, but `probs` is used loosely."""
        traced_scale = self.trace_scale(source, models)
        for node in walk_in_evaluation_order(source.tree):
            if isinstance(node, ast.Attribute) and node.attr == "logits":
                return "logits"
            if not isinstance(node, ast.Assign):
                continue
            value = node.value
            while isinstance(value, ast.Subscript):
                value = value.value
            if not isinstance(value, ast.Call) or self.find_helper(source, value):
                continue
            callee = get_dotted_name(value.func)
            if not models.intersection(callee) or "encode" in callee[-1]:
                continue
            variable = re.findall(r"\w+", ast.unparse(node.targets[0]))[0]
            scale = recognise_scale(callee[-1]) or recognise_scale(variable)
            if scale:
                return (traced_scale or scale) if scale == "probs" else scale
        if traced_scale:
            return traced_scale
        return self.find_derived_scale(source, models)

    def find_derived_scale(
        self, source: FunctionSource, models: set[str]
    ) -> str | None:
        """Returns the scale in the name of the first variable that holds a model's output."""
        derived = list_derived_names(source.tree, models) - models
        for node in walk_in_evaluation_order(source.tree):
            is_derived = isinstance(node, ast.Name) and node.id in derived
            if is_derived and (scale := recognise_scale(get_last_name(node))):
                # Beam searches often call a sum of log-probabilities `prob`.
                return scale if scale != "probs" or self.matches(r" \*=? ") else None
        return None

    def belongs_to_other_methods(self, parameter: Parameter) -> bool:
        """Returns true for a constructor's setting that a helper method leaves to another method."""
        method_name = self.target.method_name
        if not parameter.is_in_constructor or method_name in ("__call__", "forward"):
            return False
        other_code = "\n".join(
            ast.unparse(FunctionSource(method).tree)
            for name, method in inspect.getmembers(
                self.target.owner, inspect.isfunction
            )
            if name not in ("__init__", "__repr__", "__str__", method_name)
        )
        is_helper = (
            list_named_settings(method_name) or f"self.{method_name}(" in other_code
        )
        return (
            bool(is_helper)
            and reads_attribute(other_code, parameter)
            and not reads_attribute(self.code, parameter)
        )

    def claims_batch(self) -> bool:
        """Code for one vector often runs on a matrix, so only a stated shape counts."""
        values = self.target.signature.find("values")
        if not values:
            return False
        text = f"{self.target.signature.name} {values.annotation} {self.get_description(values.name)}"
        return bool(re.search(BATCH_SHAPE, text))

    def mentions_batch(self) -> bool:
        """Returns true if a name, a comment or the docstring speaks of a batch."""
        return self.claims_batch() or bool(
            re.search(rf"{BATCH_SHAPE}|\bB, \w+ =", self.sources[0].text)
        )

    def has_exclusive_branches(self, first_name: str, second_name: str) -> bool:
        """Returns true if a branch on one setting keeps the other's branch from running."""
        for source in self.sources:
            for node in ast.walk(source.tree):
                if not isinstance(node, ast.If):
                    continue
                for name, other in itertools.permutations([first_name, second_name]):
                    if not depends_on(node.test, {name}):
                        continue
                    if any(depends_on(item, {other}) for item in node.body):
                        continue
                    if isinstance(node.body[-1], ast.Return) or any(
                        depends_on(item, {other}) for item in node.orelse
                    ):
                        return True
        return False

    def claims_single_row(self) -> bool:
        return bool(
            re.search(
                r"[\[(]1, ?(V|vocab)|batch[ _]?size ?(of |==? ?|is )?1\b",
                self.sources[0].text,
            )
        )

    def list_constant_settings(self) -> Iterator[tuple[str, Any]]:
        """Yields each setting that the code takes from a literal or a global variable."""
        for source in self.sources:
            namespace = getattr(source.function, "__globals__", {})
            code = getattr(source.function, "__code__", None)
            for name in code.co_names if code else ():
                yield name, namespace.get(name)
            if source is not self.sources[0] and code:
                for parameter in inspect.signature(source.function).parameters.values():
                    yield parameter.name, parameter.default
            for node in ast.walk(source.tree):
                if isinstance(node, ast.keyword) and isinstance(
                    node.value, ast.Constant
                ):
                    yield node.arg or "", node.value.value
                elif isinstance(node, ast.Assign) and isinstance(
                    node.value, ast.Constant
                ):
                    yield ast.unparse(node.targets[0]), node.value.value
                elif (
                    isinstance(node, ast.Call)
                    and getattr(node.func, "attr", "") == "topk"
                ):
                    for argument in node.args[:2]:
                        yield "top_k", getattr(argument, "value", None)

    def reject_constant_settings(self, roles: set[str]) -> None:
        """A setting that the judge cannot change would look like a wrong distribution."""
        for name, value in self.list_constant_settings():
            role = recognise_role(name)
            if (
                role not in ("temperature", *CUT_ROLES)
                or role in roles
                or name in ("t", "T")
            ):
                continue
            if (
                type(value) in (int, float)
                and value > 0
                and value != NEUTRAL_SETTINGS.get(role, 1)
            ):
                raise UnsupportedError(
                    "fixed-setting",
                    f"`{name}` is fixed at {value}, and is not a parameter.",
                )
