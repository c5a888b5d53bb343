"""Finds the global variables that the judge sets as if they were parameters."""

import ast

from ..loader.modules import Module, Statement
from ..loader.slicing import analyse_function
from ..loader.usage import FunctionNode
from ..roles import INPUT_KINDS
from .hints import Hints
from .naming import CONTEXT_LENGTH, get_auxiliary_value, recognise_name
from .signature import Parameter, Signature

SETTING_ROLES = ("temperature", "k", "p", "min_p")
TOKEN_ROLES = ("eos", "start")
# Their values come from a checkpoint or a data set, and must agree with the stub model.
VOCABULARY_ROLES = ("words", "word_indices", "vocabulary_size")
DATA_ROLES = (*TOKEN_ROLES, *VOCABULARY_ROLES, "max_new_tokens")
MODEL_ROLES = ("model", "draft_model", "tokenizer", *VOCABULARY_ROLES)


def list_read_names(module: Module, function: FunctionNode) -> list[str]:
    """Returns the global names that `function` reads, also through its module's functions."""
    names = sorted(analyse_function(function).read_names)
    for name in names:
        binder = module.last_bindings.get(name)
        if binder and not isinstance(binder.node, ast.ClassDef):
            for helper in binder.usage.functions:
                names += sorted(analyse_function(helper).read_names - set(names))
    return names


def get_literal_type(binder: Statement) -> type | None:
    value = getattr(binder.node, "value", None)
    return type(value.value) if isinstance(value, ast.Constant) else None


def is_imported_value(name: str, role: str | None, binder: Statement) -> bool:
    """Any other imported name may be a function or a class."""
    return isinstance(binder.node, ast.ImportFrom) and (
        role in DATA_ROLES or name in ("model", "tokenizer") or name.isupper()
    )


def is_supplied(
    name: str, role: str, binder: Statement | None, kind: str, hints: set[str]
) -> bool:
    if role in SETTING_ROLES:
        # A short name such as `p` may hold anything.
        is_full_name = name.lower() in ("temperature", "top_k", "top_p", "min_p")
        return not binder or is_full_name or get_literal_type(binder) in (int, float)
    if kind not in ("loop", "beam_search"):
        return role in ("tokenizer", "words", "vocabulary_size", *INPUT_KINDS)
    if role in TOKEN_ROLES:
        return binder is None or get_literal_type(binder) is not str
    if role == "width":
        return kind == "beam_search"
    return role in MODEL_ROLES or (role == "max_new_tokens" and role in hints)


def list_global_parameters(
    module: Module, function: FunctionNode, signature: Signature, hints: Hints
) -> list[Parameter]:
    parameters = []
    has_wildcard = any(statement.is_wildcard for statement in module.statements)
    values = signature.find("values")
    # With no better candidate, a signature takes its first setting for the values.
    has_values = values and recognise_name(values.name) not in SETTING_ROLES
    for name in list_read_names(module, function):
        binder = module.last_bindings.get(name)
        role = recognise_name(name)
        name_hints = hints.list_hints(name)
        if get_auxiliary_value(name) == CONTEXT_LENGTH:
            # A loop with no length of its own runs until the context is full.
            role = role or "max_new_tokens"
        is_code = binder and (binder.usage.imports or binder.usage.functions)
        if binder and is_code and not is_imported_value(name, role, binder):
            continue
        may_be_imported = binder is None and has_wildcard and name != role
        is_taken = has_values if role in INPUT_KINDS else signature.find(role or "")
        if not role or may_be_imported or is_taken:
            continue
        if is_supplied(name, role, binder, signature.kind, name_hints):
            parameters.append(Parameter(name, is_global=True, hints=name_hints))
    return parameters
