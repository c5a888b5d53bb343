"""Calls a target with arguments given by role."""

import builtins
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..loader.importer import find_load_error
from ..loader.portability import MODEL_STUB_NAME, TOKENIZER_STUB_NAME
from .arguments import convert_argument, convert_to_fraction
from .arrays import flatten
from .data import UNKNOWN_VALUES, Binding, Settings, UnsupportedError
from .factory import list_step_parameters
from .naming import (
    CONTEXT_LENGTH,
    MASK_VALUE_NAME,
    REQUIRED,
    get_auxiliary_value,
    is_configuration,
)
from .parameters import read_hints, read_parameters
from .signature import Parameter, Signature
from .stubs import UNUSED_TOKEN, Configuration, Environment, Placeholder, StubModel
from .syntax import FunctionSource
from .timer import CallTimer
from .tokenizer import StubTokenizer, parse_tokens

MODE_PARAMETER = r"(\w+_)?(strategy|method|mode|type|algorithm)|sampling|decoding"
SAMPLING_FLAG = (
    r"((do|use|is|with|enable)_)?(random|random_)?(sample|sampling|multinomial)?"
)
STATE_NAME = r"h|hidden(_state)?"
PADDING_NAME = r"pad(ding)?(_token)?_(id|idx|index)"
# The number of tokens that a speculative loop drafts in each round.
LOOKAHEAD = 2


def loads_pretrained_model(owner: Any) -> bool:
    """Returns true if the constructor would download what the stubs stand for."""
    code = getattr(owner.__init__, "__code__", None)
    return code is not None and "from_pretrained" in code.co_names


def get_method_name(root: Any, target: str) -> str:
    """Returns "" if the target is a function."""
    owner_name, _, name = target.partition(".")
    if name.startswith("__") and not name.endswith("__"):
        return f"_{owner_name.lstrip('_')}{name}"
    if name or inspect.isroutine(root) or hasattr(root, "func"):
        return name
    return "forward" if hasattr(root, "forward") else "__call__"


class Target:
    """A function, or a method together with the constructor of its class."""

    def __init__(
        self, root: Any, binding: Binding, timer: CallTimer | None = None
    ) -> None:
        """Without a `timer`, the judge limits the time of each call."""
        self.timer = timer
        self.binding = binding
        self.model_function = binding.model_function or ""
        self.method_name = get_method_name(root, binding.target)
        self.owner = root if self.method_name else None
        self.function: Any = (
            getattr(root, self.method_name, None) if self.method_name else root
        )
        if not callable(self.function):
            raise UnsupportedError(
                "not-found", f"There is no function `{binding.target}`."
            )
        self.source = FunctionSource(self.function)
        self.hints = read_hints(self.source, self.owner)
        constants = binding.overrides.get("constants", {})
        self.environment = Environment(constants, self.hints)
        self.tokenizer = StubTokenizer(self.environment)
        # The algorithm that a constant such as `strategy="top_p"` selects, or "".
        self.mode = binding.mode = "_".join(
            re.sub(r"\W", "_", value.lower())
            for name, value in constants.items()
            if isinstance(value, str) and re.fullmatch(MODE_PARAMETER, name)
        )
        self.needs_instance = inspect.isclass(root) and inspect.isfunction(
            inspect.getattr_static(root, self.method_name, None)
        )
        # A model's constructor would build a network, so a stub takes its place.
        self.is_model = (
            self.needs_instance
            and hasattr(root, "forward")
            and self.method_name != "forward"
        )
        self.uses_constructor = (
            self.needs_instance
            and not self.is_model
            and not binding.skips_constructor
            and "." not in self.model_function
            and not loads_pretrained_model(root)
        )
        # A factory's own parameters are treated as those of a constructor.
        self.is_factory = not self.method_name and bool(
            list_step_parameters(self.source.tree)
        )
        self.signature = self.read_signature(binding)
        if any(item.is_in_constructor for item in self.list_unknown_parameters()):
            self.uses_constructor = False
            self.signature = self.read_signature(binding)
        self.environment.parameter_roles = {
            item.role for item in self.signature.parameters
        }
        self.constants = {
            item.name: self.get_constant(item) for item in self.signature.parameters
        }
        self.unknown_parameters = self.list_unknown_parameters()
        self.fill_unknown_parameters(binding.unknown_value)
        model = StubModel(self.environment, "model")
        vars(builtins).update(
            {MODEL_STUB_NAME: model, TOKENIZER_STUB_NAME: self.tokenizer}
        )
        if self.model_function.isidentifier():
            self.source.function.__globals__[self.model_function] = model
        # None until the constructor has returned.
        self.bound_function: Callable[..., Any] | None = (
            None if self.needs_instance or self.is_factory else self.function
        )
        self.constructor_arguments: dict[str, Any] = {}
        # The failure of a top-level statement whose result a call has needed.
        self.load_error: BaseException | None = None

    def read_signature(self, binding: Binding) -> Signature:
        parameters = read_parameters(self.function, self.hints, self.is_factory)
        parameters = parameters[int(self.needs_instance) :]
        if self.is_factory:
            parameters += list_step_parameters(self.source.tree)
        parameters += [
            Parameter(name, is_global=True, hints=self.hints.list_hints(name))
            for name in binding.global_names
        ]
        if self.uses_constructor:
            owner: Any = self.owner
            parameters += read_parameters(owner.__init__, self.hints, True)[1:]
        name = f"{binding.target}_{self.mode}" if self.mode else binding.target
        if self.model_function and all(item.name != "model" for item in parameters):
            parameters.append(Parameter("model", is_global=True))
        return Signature(name, parameters, binding.overrides.get("parameters", {}))

    def fill_unknown_parameters(self, key: str) -> None:
        for parameter in self.unknown_parameters:
            placeholder = Placeholder(self.environment, parameter.name)
            value = UNKNOWN_VALUES.get(key, placeholder)
            # A number in place of noise or of a weight would run, and change the algorithm.
            is_data = "factor" in parameter.hints or re.search(
                "tensor|array|list", parameter.annotation.lower()
            )
            is_unsafe = is_data and value is not None
            self.constants[parameter.name] = placeholder if is_unsafe else value

    def get_constant(self, parameter: Parameter) -> Any:
        """Returns the value for a parameter without a role, or REQUIRED to pass none."""
        if parameter.name in self.environment.constants:
            return self.environment.constants[parameter.name]
        values_by_role = {
            "context_length": CONTEXT_LENGTH,
            "lookahead": LOOKAHEAD,
            "tokenizer": self.tokenizer,
            "encode": self.tokenizer.encode,
            "decode": self.tokenizer.decode,
        }
        if parameter.role in values_by_role:
            return values_by_role[parameter.role]
        if is_configuration(parameter.name):
            return Configuration(self.environment, parameter.name)
        if re.fullmatch(PADDING_NAME, parameter.name.lower()):
            return UNUSED_TOKEN
        value = get_auxiliary_value(parameter.name)
        if "sample_count" in parameter.hints and not parameter.role:
            return 1
        if parameter.is_flag and re.fullmatch(SAMPLING_FLAG, parameter.name):
            return True
        if (
            re.fullmatch(STATE_NAME, parameter.name)
            and "nullable" not in parameter.hints
        ):
            return Placeholder(self.environment, parameter.name)
        if not parameter.is_required:
            return REQUIRED if parameter.name in ("dim", "axis") else value
        if value is not REQUIRED:
            return value
        if re.fullmatch(MASK_VALUE_NAME, parameter.name):
            return float("-inf")
        if parameter.is_flag:
            return False
        return None if "nullable" in parameter.hints else REQUIRED

    def list_unknown_parameters(self) -> list[Parameter]:
        return [
            item
            for item in self.signature.parameters
            if item.is_required
            and not item.role
            and self.get_constant(item) is REQUIRED
        ]

    def ignores_parameter(self, role: str) -> bool:
        """Returns true if the function's own parameter for `role` is never read."""
        parameter = self.signature.find(role)
        return bool(
            parameter
            and not (parameter.is_in_constructor or parameter.is_global)
            and self.source.text
            and not {parameter.name, "locals"} & self.hints.read_names
            and not any(parameter.name in keys for keys in self.hints.keys.values())
        )

    def call(self, arguments: Settings) -> Any:
        """Returns the result. That of a generator is the list of its items."""
        self.environment.arguments = arguments
        keywords: dict[str, Any] = {}
        constructor_arguments: dict[str, Any] = {}
        for parameter in self.signature.parameters:
            value = self.environment.apply_context_length(
                self.constants[parameter.name]
            )
            if (
                parameter.role in arguments
                and parameter.name not in self.environment.constants
            ):
                value = convert_argument(parameter, arguments)
                if parameter.role == "k" and parameter.is_fraction:
                    value = convert_to_fraction(arguments, self.binding)
            if value is REQUIRED:
                continue
            if parameter.is_global:
                self.source.function.__globals__[parameter.name] = value
            elif parameter.is_in_constructor:
                constructor_arguments[parameter.name] = value
            else:
                keywords[parameter.name] = value
        # The instance lives as long as its settings, so that state between calls shows.
        if (
            self.bound_function is None
            or constructor_arguments != self.constructor_arguments
        ):
            self.bound_function = self.create_function(constructor_arguments)
            self.constructor_arguments = constructor_arguments
        try:
            if self.timer:
                return self.timer.run_call(self.run_function, {"keywords": keywords})
            return self.run_function(keywords)
        except (NameError, AttributeError) as error:
            self.load_error = find_load_error(error) or self.load_error
            raise

    def run_function(self, keywords: dict[str, Any]) -> Any:
        assert self.bound_function is not None
        result = self.bound_function(**keywords)
        if not isinstance(result, Iterator):
            return result
        return list(result) if self.signature.kind != "loop" else collect_items(result)

    def create_function(self, constructor_arguments: dict[str, Any]) -> Any:
        if self.is_factory:
            return self.function(**constructor_arguments)
        return getattr(self.create_instance(constructor_arguments), self.method_name)

    def create_instance(self, constructor_arguments: dict[str, Any]) -> Any:
        owner: Any = self.owner
        if self.uses_constructor:
            if inspect.isabstract(owner):
                owner.__abstractmethods__ = frozenset()
            return owner(**constructor_arguments)
        members = {"_environment": self.environment, "_path": "self"}
        if not self.is_model:
            members[self.method_name] = self.function
        if "." in self.model_function:
            members[self.model_function.removeprefix("self.")] = StubModel.__call__
        stub_class: Any = type(owner.__name__, (StubModel, owner), members)
        stub_class.__abstractmethods__ = frozenset()
        return object.__new__(stub_class)


def collect_items(items: Iterator[Any]) -> list[Any]:
    """A stream may yield each new token, or all the tokens so far."""
    values = []
    for item in items:
        # The token comes first, before its probability or other details.
        value = item[0] if isinstance(item, tuple) else item
        values.append(value.copy() if isinstance(value, list) else value)
    sizes = [
        len(parse_tokens(item, 0) if isinstance(item, str) else flatten(item))
        for item in values
    ]
    is_cumulative = len(sizes) > 1 and sizes[0] > 0 and sizes == sorted(set(sizes))
    return values[-1:] if is_cumulative else values
