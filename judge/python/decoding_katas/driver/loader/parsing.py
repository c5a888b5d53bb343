"""Parses scripts, notebook cells and Colab exports into top-level statements."""

import ast
import copy
import re
from collections.abc import Iterator

from ..sources import Cell

# `%magic`, `!command`, `name = !command`, `name?`, and magics typed without their `%`.
IPYTHON_LINE = r"\s*(([\w, ]+=\s*)?[%!]|\?|[\w.]+\?+\s*$|(pip|conda|cd|ls|apt|wget) )"
# Cell magics whose body runs in the notebook's namespace.
TRANSPARENT_CELL_MAGIC = r"%%(time|capture|prun)\b"
COLAB_MARKER = "# Commented out IPython magic to ensure Python compatibility."


def restore_colab_cells(lines: list[str]) -> None:
    """Uncomments the body of each `%%time` cell, which Colab's export comments out."""
    is_in_body = False
    for index, line in enumerate(lines):
        if is_in_body and line.startswith("#"):
            lines[index] = line.removeprefix("#").removeprefix(" ")
        else:
            follows_marker = index > 0 and lines[index - 1] == COLAB_MARKER
            is_in_body = follows_marker and bool(
                re.match(TRANSPARENT_CELL_MAGIC, line[2:])
            )


def remove_ipython_line(lines: list[str], index: int) -> None:
    indentation = lines[index].removesuffix(lines[index].lstrip())
    end = index
    while lines[end].endswith("\\") and end + 1 < len(lines):
        end += 1
    lines[index : end + 1] = [indentation + "pass"] + [""] * (end - index)


def parse_cell(cell: Cell) -> list[ast.stmt]:
    """Parses `cell` without its IPython syntax. Line numbers do not change."""
    lines = cell.source.split("\n")
    first_line = next((line for line in lines if line.strip()), "")
    if cell.number is None:
        restore_colab_cells(lines)
    elif first_line.startswith("%%") and not re.match(
        TRANSPARENT_CELL_MAGIC, first_line
    ):
        return []
    else:
        # IPython removes the first line's indentation from the whole cell.
        indentation = first_line.removesuffix(first_line.lstrip())
        lines = [line.removeprefix(indentation) for line in lines]
    while True:
        try:
            return ast.parse("\n".join(lines), cell.filename).body
        except SyntaxError as error:
            # Only a line that the parser rejects is removed, so strings stay intact.
            index = min(error.lineno or 1, len(lines)) - 1
            if not re.match(IPYTHON_LINE, lines[index]):
                raise
            remove_ipython_line(lines, index)


def split_statements(nodes: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yields one import for each imported name, and drops the `__main__` block."""
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                single_import = copy.copy(node)
                single_import.names = [alias]
                yield single_import
        elif isinstance(node, ast.If) and is_main_guard(node.test):
            yield from split_statements(node.orelse)
        else:
            yield node


def is_main_guard(test: ast.expr) -> bool:
    return ast.unparse(test) in ("__name__ == '__main__'", "'__main__' == __name__")


def guess_defined_names(cell: Cell) -> set[str]:
    """Returns the names that a cell with a syntax error appears to define."""
    pattern = r"^(?:(?:def|class) +(\w+)|(\w+) *=(?!=))"
    matches = re.findall(pattern, cell.source, re.MULTILINE)
    return {definition or variable for definition, variable in matches}
