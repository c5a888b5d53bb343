"""Finds the names that a piece of code binds, reads and modifies."""

import ast
import re

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
ImportNode = ast.Import | ast.ImportFrom
# A name and its attributes: `a.b[0].c` is ("a", "b", "c").
DottedName = tuple[str, ...]

IN_PLACE_FUNCTION = (
    r"setattr|shuffle|heap(ify|push|pop)|insort\w*|copyto|fill_diagonal|\w+[^_]_"
)
IN_PLACE_METHODS = {"pop", "popitem", "popleft", "setdefault"}
DYNAMIC_ACCESSORS = {"globals", "eval", "exec", "getattr"}


def get_dotted_name(node: ast.AST) -> DottedName:
    """Returns () if the expression does not start with a name."""
    if isinstance(node, ast.Name):
        return (node.id,)
    if isinstance(node, ast.Subscript):
        return get_dotted_name(node.value)
    if isinstance(node, ast.Attribute) and (owner := get_dotted_name(node.value)):
        return (*owner, node.attr)
    return ()


def get_imported_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def list_parameters(arguments: ast.arguments) -> list[ast.arg]:
    variadic = [
        argument for argument in (arguments.vararg, arguments.kwarg) if argument
    ]
    return arguments.posonlyargs + arguments.args + arguments.kwonlyargs + variadic


class Usage(ast.NodeVisitor):
    """The names that the code of one scope uses. Function bodies are in `functions`."""

    def __init__(self, nodes: list[ast.AST]) -> None:
        self.bound_names: set[str] = set()
        self.read_names: set[str] = set()
        self.global_names: set[str] = set()
        # The last two names of each `owner.attribute`. The owner is "" if it is unknown.
        self.attributes: set[tuple[str, str]] = set()
        self.strings: set[str] = set()
        # Objects with an item or attribute that is assigned.
        self.modified: set[DottedName] = set()
        # Methods that are called for their side effect.
        self.procedures: set[DottedName] = set()
        # Each callee, with the variables that it is passed.
        self.calls: list[tuple[DottedName, list[DottedName]]] = []
        self.imports: list[ImportNode] = []
        self.functions: list[FunctionNode] = []
        for node in nodes:
            self.visit(node)
        if self.read_names & DYNAMIC_ACCESSORS:
            words = set(re.findall(r"\w+", " ".join(self.strings)))
            self.attributes |= {
                (owner, word) for owner in self.read_names for word in words
            }
            if self.read_names & DYNAMIC_ACCESSORS != {"getattr"}:
                self.read_names |= words

    def merge_scope(self, inner: "Usage", local_names: set[str]) -> None:
        """Adds what a nested scope does to names other than `local_names`."""
        self.read_names |= inner.read_names - local_names
        self.attributes |= inner.attributes
        self.modified |= {name for name in inner.modified if name[0] not in local_names}
        self.procedures |= {
            name for name in inner.procedures if name[0] not in local_names
        }
        for callee, arguments in inner.calls:
            if callee[0] not in local_names:
                shared = [name for name in arguments if name[0] not in local_names]
                self.calls.append((callee, shared))
        self.imports += inner.imports
        self.functions += inner.functions

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Load):
            self.bound_names.add(node.id)
        if not isinstance(node.ctx, ast.Store):
            self.read_names.add(node.id)

    def visit_Constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, str):
            self.strings.add(node.value)

    def visit_Global(self, node: ast.Global) -> None:
        self.global_names.update(node.names)

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> None:
        if isinstance(node, ast.Attribute):
            owner = get_dotted_name(node.value) or ("",)
            self.attributes.add((owner[-1], node.attr))
        if not isinstance(node.ctx, ast.Load) and (name := get_dotted_name(node)):
            self.modified.add(name)
        self.generic_visit(node)

    visit_Subscript = visit_Attribute

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self.read_names.update(get_dotted_name(node.target)[:1])
        self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.visit(node.target)
            self.visit(node.value)

    def visit_Expr(self, node: ast.Expr) -> None:
        if (
            isinstance(node.value, ast.Call)
            and len(name := get_dotted_name(node.value.func)) > 1
        ):
            self.procedures.add(name)
        self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        if callee := get_dotted_name(node.func):
            values = node.args + [keyword.value for keyword in node.keywords]
            self.calls.append(
                (callee, list(filter(None, map(get_dotted_name, values))))
            )
            outputs = [
                keyword.value for keyword in node.keywords if keyword.arg == "out"
            ]
            if re.fullmatch(IN_PLACE_FUNCTION, callee[-1]):
                outputs += node.args[:1]
            self.modified.update(filter(None, map(get_dotted_name, outputs)))
            if callee[-1] in IN_PLACE_METHODS:
                self.procedures.add(callee)
        self.generic_visit(node)

    def visit_Import(self, node: ImportNode) -> None:
        self.imports.append(node)
        self.bound_names.update(map(get_imported_name, node.names))

    visit_ImportFrom = visit_Import

    def visit_MatchAs(
        self, node: ast.MatchAs | ast.MatchStar | ast.ExceptHandler
    ) -> None:
        if node.name:
            self.bound_names.add(node.name)
        self.generic_visit(node)

    visit_MatchStar = visit_ExceptHandler = visit_MatchAs

    def visit_ListComp(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    ) -> None:
        inner = Usage(list(ast.iter_child_nodes(node)))
        targets = Usage([generator.target for generator in node.generators]).bound_names
        self.merge_scope(inner, targets)
        self.bound_names |= inner.bound_names - targets
        # The first iterable is evaluated in the enclosing scope.
        self.visit(node.generators[0].iter)

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def visit_Lambda(self, node: FunctionNode) -> None:
        self.functions.append(node)
        for default in filter(None, node.args.defaults + node.args.kw_defaults):
            self.visit(default)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self.bound_names.add(node.name)
        self.visit_Lambda(node)
        self.visit_decorators(node.decorator_list)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self.bound_names.add(node.name)
        self.visit_decorators(node.decorator_list)
        # `dataclass` looks `ClassVar` and `InitVar` up by name.
        annotations = [
            field.annotation for field in node.body if isinstance(field, ast.AnnAssign)
        ]
        self.merge_scope(
            Usage([*node.bases, *node.keywords, *node.body, *annotations]), set()
        )

    def visit_decorators(self, decorators: list[ast.expr]) -> None:
        for decorator in decorators:
            self.visit(decorator)
            callee = decorator.func if isinstance(decorator, ast.Call) else decorator
            if name := get_dotted_name(callee):
                self.calls.append((name, []))
                if name[-1] == "register":
                    self.procedures.add(name)


class FunctionUsage(Usage):
    """What a call of a function, with its nested functions, does to global names."""

    def __init__(self, node: FunctionNode) -> None:
        super().__init__([])
        body = Usage(list(node.body) if isinstance(node.body, list) else [node.body])
        for nested_function in body.functions:
            body.merge_scope(FunctionUsage(nested_function), set())
        body.functions = []
        parameters = {parameter.arg for parameter in list_parameters(node.args)}
        self.merge_scope(body, (body.bound_names | parameters) - body.global_names)
        self.modified |= {(name,) for name in body.bound_names & body.global_names}
        changed_names = {name[0] for name in body.modified | body.procedures}
        self.modifies_parameter = bool(changed_names & parameters)
