"""Reads the source of a live function, and follows values through it."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from ..loader.usage import get_dotted_name


def unwrap_function(function: Any) -> Any:
    """Looks through decorators, also those that omit `functools.wraps`."""
    function = inspect.unwrap(function)
    if inspect.isfunction(function) and function.__code__.co_flags & inspect.CO_VARARGS:
        enclosed = inspect.getclosurevars(function).nonlocals.values()
        if len(wrapped := list(filter(inspect.isfunction, enclosed))) == 1:
            return unwrap_function(wrapped[0])
    return function


class FunctionSource:
    def __init__(self, function: Any) -> None:
        self.function = unwrap_function(function)
        try:
            self.text = inspect.getsource(self.function)
            self.tree = ast.parse("if 1:\n" + textwrap.indent(self.text, " "))
        except (OSError, TypeError, SyntaxError):
            # A built-in, a partial application or a lambda within a statement: no evidence.
            self.text = ""
            self.tree = ast.parse("")
        for node in ast.walk(self.tree):
            if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
                node.body[0] = ast.Pass()


def get_last_name(node: ast.AST) -> str:
    """Returns `b` for `b` and for `f().b`, and "" for any other expression."""
    return getattr(node, "attr", getattr(node, "id", ""))


def walk_in_evaluation_order(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield from walk_in_evaluation_order(child)
    yield node


def depends_on(node: ast.AST, names: set[str]) -> bool:
    """Returns true if `node` uses the values of `names`, and not just their shapes."""
    last_name = (
        get_dotted_name(node.func if isinstance(node, ast.Call) else node) or ("",)
    )[-1]
    if re.fullmatch(r"len|shape|size|device|dtype|\w+_like", last_name):
        return False
    if last_name in names and isinstance(node, ast.Name | ast.Attribute):
        return True
    return any(depends_on(child, names) for child in ast.iter_child_nodes(node))


def list_bindings(tree: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Yields the target and the value of each assignment, loop and `append`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign):
            yield node.targets[0], node.value
        elif isinstance(node, ast.AnnAssign) and node.value:
            yield node.target, node.value
        elif isinstance(node, ast.For | ast.comprehension):
            yield node.target, node.iter
        elif (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and node.func.attr == "append"
            and len(node.args) == 1
            and isinstance(node.args[0], ast.Name)
        ):
            yield node.func.value, node.args[0]


def list_derived_names(tree: ast.AST, names: set[str]) -> set[str]:
    bindings = list(list_bindings(tree))
    derived = set(names)
    previous_count = 0
    while previous_count < len(derived):
        previous_count = len(derived)
        for target, value in bindings:
            if depends_on(value, derived):
                derived.update(re.findall(r"\w+", ast.unparse(target)))
    return derived


def find_description(docstring: str, name: str) -> str:
    """Returns the docstring's line about the parameter `name`."""
    pattern = rf"^\W*(?:param )?{name}\b\W*[:(-].*"
    line = re.search(pattern, docstring, re.MULTILINE)
    return line[0].partition(name)[2] if line else ""
