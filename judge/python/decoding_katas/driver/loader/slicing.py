"""Selects the top-level statements that a target depends on: a backward program slice."""

import ast
import functools
import re
from collections.abc import Sequence

from .modules import Module, Project, Statement, Variable
from .usage import FunctionNode, FunctionUsage, ImportNode, Usage, get_imported_name

# Library functions that change how later calls behave. The process has no GPU to select.
LIBRARY_SETTER = (
    r"(?!.*(cuda|device|tensor_type|threads)).*\.(set\w*|\w*seed|\w*filter\w*)"
)
# Methods that Python or torch calls without naming them.
IMPLICIT_METHOD = r"__\w+__|forward|<lambda>"

analyse_function = functools.cache(FunctionUsage)


class ProgramSlice:
    """The statements that `name`, or its method `method_name`, needs in each module."""

    def __init__(
        self,
        project: Project,
        name: str,
        method_name: str | None,
        supplied_names: Sequence[str] = (),
    ) -> None:
        """The caller sets the entry module's `supplied_names`, so their statements do not run."""
        self.project = project
        self.supplied_names = supplied_names
        self.target = Variable(project.entry, name)
        self.selected: dict[Module, set[Statement]] = {}
        # The index of the earliest statement whose value of each variable is read.
        self.first_indices: dict[Variable, int] = {}
        self.unbound: set[Variable] = set()
        self.libraries: set[str] = set()
        self.attributes = {(name, method_name or "__call__")}
        # The modules that are imported as objects, by the name that refers to them.
        self.module_objects: set[tuple[str, Module]] = set()
        self.pending_methods: list[FunctionNode] = []
        self.visited: set[tuple[Variable, int | None]] = set()
        self.functions: set[FunctionNode] = set()

        self.require_name(project.entry, name, None)
        self.follow_attributes()
        # A top-level call of these is a demonstration, even if it fills a cache.
        self.target_functions = set(self.functions)
        while self.select_modifying_statements():
            self.follow_attributes()

    def require_name(self, module: Module, name: str, end: int | None) -> None:
        """Selects what gives `name` its value before statement `end`, or finally if None."""
        variable = Variable(module, name)
        is_supplied = module is self.project.entry and name in self.supplied_names
        if is_supplied or (variable, end) in self.visited:
            return
        self.visited.add((variable, end))
        self.selected.setdefault(module, set())
        is_bound = False
        for statement in module.list_binders(name, end):
            is_bound |= name in statement.usage.bound_names
            earliest = self.first_indices.get(variable, statement.index)
            self.first_indices[variable] = min(earliest, statement.index)
            self.select_statement(module, statement, end)
            for node in statement.usage.imports:
                source = module.get_import_source(node, node.names[0])
                if node.names[0].name == "*" and source in self.project.modules:
                    self.require_name(self.project.modules[source], name, None)
        if not is_bound:
            self.first_indices[variable] = 0
            self.unbound.add(variable)

    def select_statement(
        self, module: Module, statement: Statement, end: int | None
    ) -> None:
        """`end` is the statement that may call the functions which `statement` defines."""
        self.selected[module].add(statement)
        self.require_usage(module, statement.usage, statement.index)
        is_target_class = isinstance(statement.node, ast.ClassDef) and (
            self.target == (module, statement.node.name)
        )
        for function in statement.usage.functions:
            if is_target_class and end is None:
                self.pending_methods.append(function)
            else:
                self.require_function(module, function, end)

    def require_function(
        self, module: Module, function: FunctionNode, end: int | None
    ) -> None:
        self.functions.add(function)
        self.require_usage(module, analyse_function(function), end)
        # The function may also outlive the statement that reads it.
        self.require_usage(module, analyse_function(function), None)

    def require_usage(self, module: Module, usage: Usage, end: int | None) -> None:
        self.attributes |= usage.attributes
        for name in usage.read_names:
            self.require_name(module, name, end)
        for node in usage.imports:
            for alias in node.names:
                self.require_import(module, node, alias)

    def require_import(
        self, module: Module, node: ImportNode, alias: ast.alias
    ) -> None:
        modules = self.project.modules
        source = module.get_import_source(node, alias)
        if source not in modules:
            self.libraries.add(source.partition(".")[0])
        elif isinstance(node, ast.Import):
            self.module_objects.add(
                (alias.asname or source.rpartition(".")[2], modules[source])
            )
            while source := source.rpartition(".")[0]:
                self.module_objects.add((source.rpartition(".")[2], modules[source]))
        else:
            self.require_name(modules[source], alias.name, None)
            if submodule := modules.get(f"{source}.{alias.name}"):
                self.module_objects.add((get_imported_name(alias), submodule))

    def follow_attributes(self) -> None:
        """Requires the module members and target methods that selected code may name."""
        previous_state = None
        while previous_state != (state := (len(self.visited), len(self.attributes))):
            previous_state = state
            for module_name, module in list(self.module_objects):
                for owner, name in list(self.attributes):
                    if owner == module_name:
                        self.require_name(module, name, None)
            attribute_names = {name for _, name in self.attributes}
            for method in list(self.pending_methods):
                name = getattr(method, "name", "<lambda>")
                if name in attribute_names or re.fullmatch(IMPLICIT_METHOD, name):
                    self.require_function(self.project.entry, method, None)

    def select_modifying_statements(self) -> bool:
        """Selects statements that modify a required object. Returns true if there was one."""
        found = False
        for module, selected in list(self.selected.items()):
            for statement in module.statements:
                if statement not in selected and self.has_required_effect(
                    module, statement
                ):
                    self.select_statement(module, statement, None)
                    found = True
        return found

    def has_required_effect(self, module: Module, statement: Statement) -> bool:
        if is_library_setting(module, statement):
            return any(
                Variable(module, name) in self.first_indices
                for name in statement.usage.read_names
            )
        for variable in self.list_effects(module, statement.usage, set()):
            first_index = self.first_indices.get(variable)
            if first_index is not None and (
                variable.module is not module or first_index <= statement.index
            ):
                return True
        return False

    def list_effects(
        self, module: Module, usage: Usage, visited: set[FunctionNode]
    ) -> set[Variable]:
        """Returns the variables whose objects the code, or a function it calls, modifies."""
        list_origins = self.project.list_origins
        effects = {
            origin for name in usage.modified for origin in list_origins(module, name)
        }
        for name in usage.procedures:
            origins = list_origins(module, name)
            if self.may_modify_owner(origins[-1], name[-1]):
                effects.update(origins)
        for callee, arguments in usage.calls:
            origin = list_origins(module, callee)[-1]
            for function in list_callee_functions(origin, callee[-1]):
                callee_usage = analyse_function(function)
                if callee_usage.modifies_parameter and origin != self.target:
                    for argument in arguments:
                        effects.update(list_origins(module, argument))
                if function not in visited and not self.is_demonstration(
                    origin, function
                ):
                    visited.add(function)
                    effects |= self.list_effects(origin.module, callee_usage, visited)
        return effects

    def may_modify_owner(self, owner: Variable, method_name: str) -> bool:
        statement = owner.module.last_bindings.get(owner.name)
        # Neither `np.save(...)` nor `utils.plot(...)` modifies the name that it starts with.
        if statement is None or statement.usage.imports:
            return False
        if isinstance(statement.node, ast.ClassDef):
            methods = list_callee_functions(owner, method_name)
            return any(
                analyse_function(method).modifies_parameter for method in methods
            )
        return (
            not isinstance(statement.node, ast.FunctionDef) or method_name == "register"
        )

    def is_demonstration(self, origin: Variable, function: FunctionNode) -> bool:
        return origin == self.target and function in self.target_functions


def list_callee_functions(origin: Variable, last_name: str) -> list[FunctionNode]:
    """Returns the user's functions that a call of `origin`, or of its method, starts in."""
    statement = origin.module.last_bindings.get(origin.name)
    if statement is None:
        return []
    if not isinstance(statement.node, ast.ClassDef):
        return statement.usage.functions
    method_name = "__init__" if last_name == origin.name else last_name
    functions = statement.usage.functions
    return [node for node in functions if getattr(node, "name", None) == method_name]


def is_library_setting(module: Module, statement: Statement) -> bool:
    """Returns true for a statement such as `np.seterr(all="raise")`."""
    if not isinstance(statement.node, ast.Expr) or not statement.usage.procedures:
        return False
    if not re.fullmatch(LIBRARY_SETTER, ".".join(min(statement.usage.procedures))):
        return False
    binders = [module.last_bindings.get(name) for name in statement.usage.read_names]
    return all(binder and is_constant_or_import(binder) for binder in binders)


def is_constant_or_import(statement: Statement) -> bool:
    return bool(statement.usage.imports) or not statement.usage.read_names
