"""The user's modules as lists of statements, and the resolution of names between them."""

import ast
import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..sources import Cell, SourceFile
from .parsing import guess_defined_names, parse_cell, split_statements
from .usage import DottedName, ImportNode, Usage, get_dotted_name

DEFINITION_TYPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Statement:
    """A top-level statement, or a whole notebook cell that has a syntax error."""

    def __init__(
        self, cell: Cell, index: int, node: ast.stmt, error: SyntaxError | None = None
    ) -> None:
        self.cell = cell
        self.index = index
        self.node = node
        self.error = error
        self.usage = Usage([node])
        if error:
            self.usage.bound_names = guess_defined_names(cell)
        # `from m import *`, `exec(...)` and `globals()[...] = ...` may bind any name.
        is_dynamic = bool(self.usage.read_names & {"exec", "globals"})
        self.is_wildcard = is_dynamic or "*" in self.usage.bound_names

    def always_binds(self, name: str) -> bool:
        """Returns true if earlier statements do not affect `name` after this one."""
        if isinstance(self.node, ast.Import):
            # `import a.b` adds to an earlier `import a.c`.
            alias = self.node.names[0]
            return name == (alias.asname or alias.name)
        simple_types = (*DEFINITION_TYPES, ast.Assign, ast.AnnAssign, ast.ImportFrom)
        return isinstance(self.node, simple_types) and name in self.usage.bound_names


class Module:
    def __init__(self, name: str, file: SourceFile | None) -> None:
        """`file` is None for a namespace package."""
        self.name = name
        self.file = file
        self.is_package = file is None or file.path.endswith("__init__.py")

    @functools.cached_property
    def statements(self) -> list[Statement]:
        statements: list[Statement] = []
        for cell in self.file.cells if self.file else []:
            try:
                for node in split_statements(parse_cell(cell)):
                    statements.append(Statement(cell, len(statements), node))
            except SyntaxError as error:
                if cell.number is None:
                    raise
                statements.append(Statement(cell, len(statements), ast.Pass(), error))
        return statements

    @functools.cached_property
    def last_bindings(self) -> dict[str, Statement]:
        return {
            name: statement
            for statement in self.statements
            for name in sorted(statement.usage.bound_names)
        }

    def assigns(self, name: str) -> bool:
        """Also looks in function bodies and in the `__main__` block."""
        assignment = rf"^[\w, \t]*\b{name}\b[\w, ]*(:[^=\n]+)?=(?!=)"
        pattern = rf"(?m){assignment}|\b(global|as|for) [\w, ]*\b{name}\b"
        cells = self.file.cells if self.file else []
        return name in self.last_bindings or any(
            re.search(pattern, cell.source) for cell in cells
        )

    def list_binders(self, name: str, end: int | None) -> Iterator[Statement]:
        """Yields the statements that may give `name` its value before index `end`."""
        for statement in reversed(self.statements[:end]):
            if statement.is_wildcard or name in statement.usage.bound_names:
                yield statement
                if statement.always_binds(name):
                    return

    def get_import_source(self, node: ImportNode, alias: ast.alias) -> str:
        """Returns the absolute name of the module that an import reads."""
        if isinstance(node, ast.Import):
            return alias.name
        parts = self.name.split(".") + ["__init__"] * self.is_package
        package = parts[: -node.level] if node.level else []
        return ".".join(filter(None, [*package, node.module]))


class Variable(NamedTuple):
    module: Module
    name: str


class Project:
    """The files of one request, by module name."""

    # Dataclasses look their module up in `sys.modules`, and this name shadows no library.
    DEFAULT_ENTRY_NAME = "judged_solution"

    def __init__(self, files: list[SourceFile]) -> None:
        self.modules: dict[str, Module] = {}
        for file in files:
            name = file.module or self.DEFAULT_ENTRY_NAME
            self.modules.setdefault(name, Module(name, file))
        self.entry = next(iter(self.modules.values()))
        for name in list(self.modules):
            while name := name.rpartition(".")[0]:
                self.modules.setdefault(name, Module(name, None))

    def list_origins(self, module: Module, name: DottedName) -> list[Variable]:
        """Follows imports and `a = b`: returns each variable that may hold the object."""
        origins: list[Variable] = []
        while name and (variable := Variable(module, name[0])) not in origins:
            origins.append(variable)
            statement = module.last_bindings.get(name[0])
            node = statement.node if statement else None
            if isinstance(node, ast.Assign):
                source = get_dotted_name(node.value)
                name = source and (*source, *name[1:])
            elif isinstance(node, ImportNode):
                alias = node.names[0]
                path = module.get_import_source(node, alias).split(".")
                if isinstance(node, ast.ImportFrom):
                    path.append(alias.name)
                elif not alias.asname:
                    path = path[:1]
                path += name[1:]
                for length in range(len(path) - 1, 0, -1):
                    if source_module := self.modules.get(".".join(path[:length])):
                        module = source_module
                        name = tuple(path[length:])
                        break
        return origins
