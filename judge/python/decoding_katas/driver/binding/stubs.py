"""Stand-ins for the model and the configuration objects that a target receives."""

import inspect
import re
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from .arrays import compute_softmax
from .data import Settings
from .hints import Hints
from .naming import (
    CONTEXT_LENGTH,
    REQUIRED,
    get_auxiliary_value,
    is_configuration,
    is_plural_eos_name,
    recognise_name,
)

# Special tokens outside every vocabulary. Single precision represents them exactly.
BOS_TOKEN = 1_000_001
UNUSED_TOKEN = 1_000_002
# The methods that run the whole model, and the layers that follow its last block.
FORWARD_METHOD = r"forward|logit|prob|predict|step|decode|prefill|next|infer|backbone"
EMBEDDING_LAYER = r"wte|embed_tokens|(tok(en)?|word)_emb\w*|embed(ding)?"
HEAD_LAYER = r"(\w+_)?head|proj(ect\w*)?|generator|fc\w*|linear|unembed|to_logits|ln_f"
# The other names for the fields of a model's output.
FIELD_SYNONYMS = {
    "logits": r"\w+_logits|out(put)?s?|pred(iction)?s?|scores",
    "past_key_values": r"\w*(cache|past|present|mem)s?|states?|hidden",
}
INITIAL_STATE_METHOD = r"(init|initial|zero|begin)_?([Hh]idden|state)\w*"
UNCHANGING_METHOD = r"to|cpu|detach|clone|contiguous|eval|train|float|half"


def is_required_by_caller(name: str) -> bool:
    """In `__getattr__`, returns false if the code asks with `hasattr` or `getattr`."""
    code = inspect.currentframe().f_back.f_back.f_code  # type: ignore[union-attr]
    return name in code.co_names and name not in code.co_consts


def run_softmax(
    logits: Any, /, *, temperature: float = 1.0, dim: int = -1, axis: int = -1
) -> Any:
    """A model's own `softmax`. A second positional argument would be ambiguous, so it raises."""
    if hasattr(logits, "softmax"):
        return (logits / temperature).softmax(dim)
    scaled_logits = np.asarray(logits).swapaxes(axis, -1) / temperature
    return compute_softmax(scaled_logits).swapaxes(axis, -1)


class Environment:
    """The arguments of the current call by role, which stubs serve as attributes."""

    def __init__(self, constants: dict[str, Any], hints: Hints) -> None:
        self.constants = constants
        self.hints = hints
        self.arguments: Settings = {}
        # The attribute through which the target has read each role.
        self.attribute_paths: dict[str, str] = {}
        self.parameter_roles: set[str | None] = set()
        # A method has been taken for the model by its name alone.
        self.has_guessed_method = False
        self.has_run_model = False
        # Replaces CONTEXT_LENGTH in parameters and attributes.
        self.context_length = CONTEXT_LENGTH

    def apply_context_length(self, value: Any) -> Any:
        is_context_length = type(value) is int and value == CONTEXT_LENGTH
        return self.context_length if is_context_length else value

    def get_attribute(self, owner: str, name: str, is_required: bool) -> Any:
        """An unknown attribute is a placeholder, unless the code can do without it."""
        path = f"{owner}.{name}"
        if name in self.constants:
            return self.constants[name]
        if not name.startswith("__"):
            value = self.find_known_value(path, name.removeprefix("get_"))
            value = self.apply_context_length(value)
            if value is not REQUIRED:
                return (lambda: value) if name.startswith("get_") else value
            if is_required:
                return Placeholder(self, path)
        raise AttributeError(
            f"the judge's stand-in for `{owner}` has no `{name}`", name=name
        )

    def find_known_value(self, path: str, name: str) -> Any:
        """Returns REQUIRED if neither `name` nor its use says what it means."""
        torch = sys.modules.get("torch")
        if torch and name in ("device", "dtype"):
            return torch.device("cpu") if name == "device" else torch.float32
        role = recognise_name(name)
        hints = self.hints.list_hints(name)
        is_length = role == "max_new_tokens" or "max_new_tokens" in hints
        has_length = "max_new_tokens" in self.parameter_roles
        value = get_auxiliary_value(name)
        if role == "max_new_tokens" and name in self.hints.called_names:
            # As in `model.generate_next_token(...)`.
            return REQUIRED
        if is_length and not has_length and value in (REQUIRED, CONTEXT_LENGTH):
            role = role or "max_new_tokens"
        elif value is not REQUIRED and not (role == "width" and role in self.arguments):
            return value
        elif role == "max_new_tokens" or (role is None and "tail_size" in hints):
            return CONTEXT_LENGTH
        if is_configuration(name):
            return Configuration(self, path)
        if role == "rng" and name in self.hints.called_names:
            # The output layer of an encoder-decoder model is often named `generator`.
            return REQUIRED
        if role == "start" and "eos" in hints:
            # One token may both start and end a sequence.
            role = "eos"
        if role == "start" and "forward" in self.arguments:
            return BOS_TOKEN
        if role is None or role not in self.arguments:
            if role == "seed" or "nullable" in hints:
                return None
            is_token = re.search(r"_id$|^(pad|unk)\w*_(idx|index)$", name)
            return UNUSED_TOKEN if is_token else REQUIRED
        self.attribute_paths.setdefault(role, path)
        if role == "eos":
            return self.get_eos_attribute(name)
        return self.arguments[role]

    def get_eos_attribute(self, name: str) -> int | list[int]:
        return [self.get_eos()] if is_plural_eos_name(name) else self.get_eos()

    def get_eos(self) -> int:
        """Without an `eos`, returns a token that never comes."""
        eos = self.arguments.get("eos")
        return int(self.arguments["vocabulary_size"] if eos is None else eos)


class Stub:
    """Answers any attribute. `path` names it in messages."""

    def __init__(self, environment: Environment, path: str) -> None:
        self._environment = environment
        self._path = path

    def __getattr__(self, name: str) -> Any:
        return self._environment.get_attribute(
            self._path, name, is_required_by_caller(name)
        )

    def __deepcopy__(self, _memo: Any) -> "Stub":
        return self


class Placeholder(Stub):
    """An unknown value. It is false and can be passed on, but arithmetic on it raises, so that
    it never changes a distribution."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        name = self._path.rpartition(".")[2]
        if name == "size":
            return self.shape[0] if arguments else self.shape
        if re.fullmatch(INITIAL_STATE_METHOD, name):
            return Cache(self._environment, [])
        forward = self._environment.arguments.get("forward")
        if forward and name == "softmax":
            return run_softmax(*arguments, **keywords)
        if forward and re.fullmatch(EMBEDDING_LAYER, name) and len(arguments) == 1:
            self._environment.has_guessed_method = True
            # A token's embedding has one feature, which is its index.
            return arguments[0][..., None] * 1.0
        if forward and re.fullmatch(HEAD_LAYER, name) and len(arguments) == 1:
            self._environment.has_guessed_method = True
            return arguments[0]
        if forward and re.search(FORWARD_METHOD, name) and (arguments or keywords):
            self._environment.has_guessed_method = True
            return forward(*arguments, **keywords)
        return self

    @property
    def shape(self) -> tuple[int, ...]:
        """Code reads the shape of a weight or a buffer to find the longest context."""
        return self._environment.context_length, self._environment.context_length

    def items(self) -> Iterator[Any]:
        return iter(())

    def __bool__(self) -> bool:
        return False

    def __getitem__(self, key: Any) -> "Placeholder":
        return self

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __repr__(self) -> str:
        return f"<the judge's stand-in for `{self._path}`>"


class Configuration(Stub):
    """An object or dict of settings, such as `config.top_p` or `params["top_k"]`."""

    def __call__(self) -> "Configuration":
        return self

    def __getitem__(self, name: str) -> Any:
        return self._environment.get_attribute(self._path, name, True)

    def __contains__(self, name: str) -> bool:
        return hasattr(self, name)

    def get(self, name: str, default: Any = None) -> Any:
        return getattr(self, name, default)


class Cache(Placeholder):
    """A key-value cache or a hidden state, which holds the contexts so far."""

    def __init__(self, environment: Environment, contexts: list[list[int]]) -> None:
        super().__init__(environment, "cache")
        # None once the target has reordered, cropped or read the cache.
        self.contexts: list[list[int]] | None = contexts

    def __getattr__(self, name: str) -> Any:
        if re.fullmatch(UNCHANGING_METHOD, name):
            return lambda *_arguments, **_keywords: self
        is_required = is_required_by_caller(name)
        if is_required:
            self.contexts = None
        return self._environment.get_attribute(self._path, name, is_required)

    @property
    def shape(self) -> tuple[int, ...]:
        """Batch, head, position and feature."""
        return 1, 1, 1, 1

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, key: Any) -> Placeholder:
        self.contexts = None
        return self

    def __iter__(self) -> Iterator[Any]:
        """An LSTM's state is a pair, and so are the keys and values of a layer."""
        self.contexts = None
        return iter((self, self))


class Fields(dict[str, Any]):
    """Answers by attribute, key and position, as the outputs of transformers do."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __missing__(self, key: int | str) -> Any:
        if isinstance(key, int):
            return list(self.values())[key]
        for name, pattern in FIELD_SYNONYMS.items():
            if name in self and re.fullmatch(pattern, key):
                return self[name]
        raise KeyError(key)

    def to(self, *_arguments: Any) -> "Fields":
        return self


class StubModel(Stub):
    """What a loop calls on a model. The target's own class may be the other base."""

    _forward_role = "forward"

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._environment.arguments[self._forward_role](*arguments, **keywords)

    forward = predict = __call__

    def __setattr__(self, name: str, value: Any) -> None:
        """`torch.nn.Module` would look for the registries that its constructor creates."""
        vars(self)[name] = value

    def eval(self, *_arguments: Any, **_keywords: Any) -> Any:
        return self

    train = to = cpu = float = half = eval
    training = False

    def parameters(self) -> Iterator[Any]:
        return iter([sys.modules["torch"].zeros(1)])


class StubDraftModel(StubModel):
    _forward_role = "draft_forward"
