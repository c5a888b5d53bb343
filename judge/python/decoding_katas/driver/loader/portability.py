"""Rewrites a statement so that it runs without a GPU, a compiler, a download or an unused dependency."""

import ast
import copy
import re
from collections.abc import Collection

from .usage import get_dotted_name

ACCELERATOR = r"(cuda|mps)(:\d+)?"
COMPILERS = (("torch", "compile"), ("torch", "jit", "script"))
TOKENIZER_STUB_NAME = "_judge_tokenizer"
MODEL_STUB_NAME = "_judge_model"
# The calls that download, and the built-in variable that replaces each.
STUB_NAMES = {
    r".*Tokenizer\w*\.from_pretrained|tiktoken\.(get_encoding|encoding_for_model)": TOKENIZER_STUB_NAME,
    r".*(LM|GPT)\w*\.from_pretrained": MODEL_STUB_NAME,
}


class PortabilityTransformer(ast.NodeTransformer):
    def __init__(self, unavailable_names: Collection[str]) -> None:
        self.unavailable_names = unavailable_names
        self.function_name: str | None = None

    def is_needed(self, node: ast.expr) -> bool:
        """`node` is a decorator or a base class."""
        name = get_dotted_name(node.func if isinstance(node, ast.Call) else node)
        if name in COMPILERS:
            return False
        return not name or name[0] not in self.unavailable_names

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.ClassDef) -> ast.AST:
        node.decorator_list = list(filter(self.is_needed, node.decorator_list))
        outer_name = self.function_name
        self.function_name = node.name if isinstance(node, ast.FunctionDef) else None
        self.generic_visit(node)
        self.function_name = outer_name
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        node.bases = list(filter(self.is_needed, node.bases))
        return self.visit_FunctionDef(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """`device == "cuda"` must stay false."""
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str) and re.fullmatch(ACCELERATOR, node.value):
            node.value = "cpu"
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        callee = ".".join(get_dotted_name(node.func))
        for pattern, stub_name in STUB_NAMES.items():
            # A constructor that downloads is skipped as a whole.
            if self.function_name not in (None, "__init__") and re.fullmatch(
                pattern, callee
            ):
                return ast.copy_location(ast.Name(stub_name, ast.Load()), node)
        if get_dotted_name(node.func) in COMPILERS and node.args:
            return self.generic_visit(node.args[0])
        if isinstance(node.func, ast.Attribute) and node.func.attr == "cuda":
            node.func.attr = "cpu"
            node.args = []
            node.keywords = []
        return self.generic_visit(node)


def make_portable(node: ast.stmt, unavailable_names: Collection[str]) -> ast.stmt:
    """Drops the base classes and decorators that start with one of `unavailable_names`."""
    portable_node = copy.deepcopy(node)
    PortabilityTransformer(unavailable_names).visit(portable_node)
    return portable_node
