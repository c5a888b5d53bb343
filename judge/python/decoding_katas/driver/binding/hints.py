"""Reads what a variable means from how a function uses and documents it.

A hint is a role, or one of `tail_size` (in `x[-size:]`), `sample_count` (the number of draws),
`factor` (multiplied or divided) and `nullable` (compared with None). A role counts only for a
variable whose name says nothing.
"""

import ast
import collections
import re
from collections.abc import Iterator

from ..roles import INPUT_KINDS, convert_to_snake_case
from .data import STAGES
from .naming import REQUIRED, list_named_settings, recognise_whole_name
from .syntax import (
    depends_on,
    find_description,
    get_last_name,
    list_bindings,
    list_derived_names,
)

DOCUMENTED_ROLES = {
    "max_new_tokens": r"(number of|how many) .*(tokens|words|characters|steps) .*generat",
    "temperature": r"[:-] (the )?(sampling |softmax )?temperature",
    "p": r"cumulative probability|nucleus (size|threshold)",
    "k": r"number of (top|most (likely|probable)|highest)",
    "eos": r"end.of.(sequence|text|sentence)",
    "width": r"beam (width|size)|number of beams",
}
METHOD_ROLES = {
    "model": r"eval|forward|predict|parameters",
    "tokenizer": r"encode|decode|token_to_id",
}


def list_operands(node: ast.AST) -> list[str]:
    """Returns the names in an expression of sums, `min`, `max` and `int`."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return list_operands(node.left) + list_operands(node.right)
    if isinstance(node, ast.Call) and get_last_name(node.func) in ("min", "max", "int"):
        return [name for argument in node.args for name in list_operands(argument)]
    return [get_last_name(node)]


def has_scale_name(node: ast.AST) -> bool:
    return any(
        recognise_whole_name(name.id) in INPUT_KINDS
        for name in ast.walk(node)
        if isinstance(name, ast.Name)
    )


class Hints(ast.NodeVisitor):
    """The hints for each variable of a function. An attribute counts by its last name."""

    def __init__(self, tree: ast.AST, docstring: str) -> None:
        self.docstring = docstring
        self.uses: dict[str, set[str]] = collections.defaultdict(set)
        # The strings with which each variable is compared.
        self.compared_strings: dict[str, list[str]] = collections.defaultdict(list)
        # The default of each key that is read from `**kwargs` or another dict, by its name.
        self.keys: dict[str, dict[str, object]] = collections.defaultdict(dict)
        self.read_names: set[str] = set()
        self.called_names: set[str] = set()
        self.calls: list[ast.Call] = []
        self.bindings = list(list_bindings(tree))
        self.has_loop = any(
            isinstance(node, ast.For | ast.While) for node in ast.walk(tree)
        )
        self.has_sort = "sort" in ast.unparse(tree)
        self.totals = list_derived_names(tree, {"cumsum", "accumulate"})
        for node in ast.walk(tree):
            if isinstance(node, ast.AugAssign) and "prob" in ast.unparse(node.value):
                self.totals.add(get_last_name(node.target))
        self.visit(tree)

    def list_hints(self, name: str) -> set[str]:
        description = find_description(self.docstring, name).lower()
        return self.uses[name] | {
            role
            for role, pattern in DOCUMENTED_ROLES.items()
            if re.search(pattern, description)
        }

    def list_model_calls(self) -> Iterator[ast.Call]:
        """Yields each call of a function or of an own method whose result is named as logits or
        probabilities, although none of its arguments is."""
        for target, value in self.bindings:
            calls = [node for node in ast.walk(value) if isinstance(node, ast.Call)]
            for call in calls if has_scale_name(target) else ():
                is_own = re.fullmatch(r"(self\.)?\w+", ast.unparse(call.func))
                arguments = [*call.args, *call.keywords]
                if is_own and not any(map(has_scale_name, arguments)):
                    yield call

    def add_hint(self, node: ast.AST, hint: str) -> None:
        self.uses[get_last_name(node)].add(hint)

    def add_hint_to_operands(self, node: ast.AST, hint: str) -> None:
        """Also follows one assignment back, as in `end = len(prompt) + count`."""
        names = list_operands(node)
        for target, value in self.bindings:
            if get_last_name(target) in filter(None, names):
                names = names + list_operands(value)
        for name in names:
            self.uses[name].add(hint)

    def visit_Name(self, node: ast.Name) -> None:
        self.read_names.add(node.id)

    def visit_Call(self, node: ast.Call) -> None:
        callee = get_last_name(node.func)
        self.called_names.add(callee)
        self.calls.append(node)
        if isinstance(node.func, ast.Name):
            self.add_hint(node.func, "model")
        elif isinstance(node.func, ast.Attribute):
            self.visit_method_call(node.func, node.args)
        for keyword in node.keywords:
            role = recognise_whole_name(keyword.arg or "")
            if keyword.arg in ("num_samples", "size"):
                self.add_hint(keyword.value, "sample_count")
            elif role in STAGES and keyword.arg != "p":
                self.add_hint(keyword.value, role)
        named_settings = list_named_settings(convert_to_snake_case(callee))
        if callee in ("range", "trange"):
            for argument in node.args[:2]:
                self.add_hint_to_operands(argument, "max_new_tokens")
        elif callee == "topk" and node.args:
            self.add_hint_to_operands(node.args[:2][-1], "k")
        elif callee == "multinomial" and node.args:
            self.add_hint(node.args[:2][-1], "sample_count")
        elif len(node.args) == 2 and len(named_settings) == 1:
            self.add_hint(node.args[1], named_settings[0])
        elif callee == "searchsorted" and len(node.args) > 1 and self.has_sort:
            self.add_hint(node.args[1], "p")
        self.generic_visit(node)

    def visit_method_call(self, method: ast.Attribute, values: list[ast.expr]) -> None:
        for role, pattern in METHOD_ROLES.items():
            if re.fullmatch(pattern, method.attr):
                self.add_hint(method.value, role)
        key = getattr(values[0], "value", None) if values else None
        if method.attr in ("get", "pop") and isinstance(key, str):
            default = values[1] if len(values) > 1 else ast.Constant(None)
            self.keys[get_last_name(method.value)][key] = (
                default.value if isinstance(default, ast.Constant) else REQUIRED
            )

    def visit_While(self, node: ast.While) -> None:
        for test in ast.walk(node.test):
            if isinstance(test, ast.Compare) and isinstance(
                test.ops[0], ast.Lt | ast.LtE | ast.NotEq
            ):
                limit = test.comparators[0]
                if recognise_whole_name(get_last_name(limit)) != "eos":
                    self.add_hint_to_operands(limit, "max_new_tokens")
        self.generic_visit(node)

    def visit_If(self, node: ast.If) -> None:
        if isinstance(node.body[-1], ast.Break):
            for test in ast.walk(node.test):
                if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq):
                    is_length = re.search(r"len\(|size|shape", ast.unparse(test.left))
                    hint = "max_new_tokens" if is_length else "eos"
                    self.add_hint(test.comparators[0], hint)
        self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> None:
        right = node.comparators[0]
        if isinstance(node.ops[0], ast.Is | ast.IsNot):
            self.add_hint(node.left, "nullable")
        elif isinstance(node.ops[0], ast.Eq | ast.NotEq | ast.In):
            self.add_compared_strings(node.left, right)
        elif self.has_sort and depends_on(node.left, self.totals):
            self.add_hint(right, "p")
        self.generic_visit(node)

    def visit_Match(self, node: ast.Match) -> None:
        for case in node.cases:
            self.add_compared_strings(node.subject, case.pattern)
        self.generic_visit(node)

    def add_compared_strings(self, variable: ast.AST, values: ast.AST) -> None:
        strings = self.compared_strings[get_last_name(variable)]
        for node in ast.walk(values):
            value = node.value if isinstance(node, ast.Constant) else None
            if isinstance(value, str) and value not in strings:
                strings.append(value)

    def visit_BinOp(self, node: ast.BinOp) -> None:
        if not isinstance(node.op, ast.Add | ast.Sub):
            self.add_hint(node.left, "factor")
            self.add_hint(node.right, "factor")
        if isinstance(node.op, ast.Div) and "logit" in ast.unparse(node.left):
            self.add_hint(node.right, "temperature")
        self.generic_visit(node)

    def visit_Slice(self, node: ast.Slice) -> None:
        if isinstance(node.lower, ast.UnaryOp) and node.upper is None:
            self.add_hint(node.lower.operand, "tail_size")
        elif node.lower is None and node.upper and self.has_sort:
            self.add_hint(node.upper, "k")
        self.generic_visit(node)
