"""Loads a target, and finds the names that the judge has to supply for it."""

import builtins
import importlib
import sys
from typing import Any

from ..loader.importer import load_target
from ..loader.modules import Project
from ..sources import SourceFile
from .data import Binding
from .global_variables import DATA_ROLES
from .listing import slice_target
from .naming import REQUIRED, get_auxiliary_value, is_configuration, recognise_name

# Names that a snippet often uses without importing them.
CONVENTIONAL_IMPORTS = {
    "np": "numpy",
    "torch": "torch",
    "nn": "torch.nn",
    "F": "torch.nn.functional",
    "math": "math",
    "random": "random",
    "heapq": "heapq",
}


def load_root(
    files: list[SourceFile], module_name: str | None, binding: Binding
) -> Any:
    """Returns the function, class or object that the target's name starts with."""
    name = binding.target.partition(".")[0]
    if module_name:
        return getattr(importlib.import_module(module_name), name, None)
    program = slice_target(Project(files), binding.target)
    entry = program.project.entry
    defaults = {
        variable.name: importlib.import_module(CONVENTIONAL_IMPORTS[variable.name])
        for variable in program.unbound
        if variable.name in CONVENTIONAL_IMPORTS
        and variable.module is entry
        and variable.name not in entry.last_bindings
    }
    has_wildcard = any(statement.is_wildcard for statement in entry.statements)
    binding.add_convention("missing-import", bool(defaults) and not has_wildcard)
    root = load_target(program, defaults, is_tolerant=True)
    # A main block, or a statement that failed, would have defined these.
    is_live = entry.file is not None and bool(entry.file.pickle)
    missing_names = [
        variable.name
        for variable in program.first_indices
        if variable.module is entry
        and not is_live
        and variable.name not in program.supplied_names
        and variable.name not in vars(sys.modules[entry.name])
        and variable.name not in dir(builtins)
        and (
            is_configuration(variable.name)
            or get_auxiliary_value(variable.name) is not REQUIRED
            or recognise_name(variable.name) in DATA_ROLES
        )
    ]
    binding.global_names = [*program.supplied_names, *sorted(missing_names)]
    binding.add_convention(
        "undefined-global",
        not (has_wildcard or is_live)
        and any(not entry.assigns(name) for name in binding.global_names),
    )
    return root
