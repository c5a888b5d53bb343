"""Assigns a role to each parameter of a target, from its name and its hints."""

import re
from dataclasses import dataclass, field
from typing import Any

from ..roles import INPUT_KINDS
from .data import STAGES
from .naming import (
    CONTEXT_LENGTH,
    REQUIRED,
    get_auxiliary_value,
    get_descriptive_name,
    is_configuration,
    list_named_settings,
    recognise_name_part,
    recognise_whole_name,
)

VAGUE_LENGTH_NAME = r"max_(seq\w+|num|iter\w*|out\w*|words)|n"
SINGLE_TOKEN_NAME = r"((last|prev|cur|current|first)_)?(char|token)"
LOOKAHEAD_NAME = r"k|gamma|lookahead|\w*(draft|spec)\w*"
# The sizes that older libraries pass beside the arrays of one step.
STEP_SIZE_ROLES = {
    "batch_size": "row_count",
    "num_hypos": "row_count",
    "cur_len": "history_length",
}
# What these names mean in a loop that requires them, and has no other parameter for the role.
REQUIRED_SEQUENCE_ROLES = {
    "seed": "prompt",
    "sep": "eos",
    "special_tokens": "eos",
    "input_len": "prompt_length",
    "prompt_len": "prompt_length",
    "prompt_length": "prompt_length",
    "cur_len": "prompt_length",
}
SEQUENCE_ROLES = ("model", "max_new_tokens", "width", "eos", "start", "source")


@dataclass
class Parameter:
    name: str
    default: Any = REQUIRED
    annotation: str = ""
    is_in_constructor: bool = False
    is_global: bool = False
    hints: set[str] = field(default_factory=set)
    role: str | None = None

    @property
    def is_required(self) -> bool:
        return self.default is REQUIRED

    @property
    def is_flag(self) -> bool:
        return isinstance(self.default, bool) or "bool" in self.annotation

    @property
    def is_fraction(self) -> bool:
        return type(self.default) is float and 0.001 <= self.default < 1

    def is_number(self, types: tuple[type, ...]) -> bool:
        """Returns true if the default has one of `types`, or is None for an annotated number."""
        is_optional = self.default is None and re.search("int|float", self.annotation)
        return type(self.default) in types or bool(types and is_optional)


class Signature:
    def __init__(
        self, target: str, parameters: list[Parameter], overrides: dict[str, str]
    ) -> None:
        """`overrides` maps roles to parameter names."""
        self.name = get_descriptive_name(target)
        self.parameters = parameters
        self.recognise_names()
        self.apply_overrides(overrides)
        self.kind = self.infer_kind()
        if self.kind == "step":
            self.resolve_step_roles()
        else:
            self.resolve_sequence_roles()
        if "beam_search" in self.kind:
            self.fill_role("width", ("k", None))
        else:
            self.resolve_named_settings()
            self.remove_surplus_roles()
            self.resolve_hinted_settings()
        self.apply_overrides(overrides)

    def recognise_names(self) -> None:
        for parameter in self.parameters:
            parameter.role = recognise_whole_name(parameter.name)
            is_number = isinstance(parameter.default, int | float)
            is_setting = is_number or re.search("bias|processor", parameter.name)
            if parameter.is_flag or (is_setting and parameter.role in INPUT_KINDS):
                parameter.role = None
        for parameter in self.parameters:
            role = recognise_name_part(parameter.name)
            # A list of words and a dict from tokens to words often come together.
            is_taken = role != "words" and self.find(role or "")
            if role and not (parameter.role or parameter.is_flag or is_taken):
                parameter.role = role
            # A callback may be named after what it returns.
            if "model" in parameter.hints and parameter.is_required:
                if parameter.role == "draft":
                    parameter.role = "draft_model"
                elif parameter.role in ("target", *INPUT_KINDS):
                    parameter.role = "model"
        if not self.find("values", *INPUT_KINDS):
            self.apply_hint("model", is_required=True)

    def apply_overrides(self, overrides: dict[str, str]) -> None:
        roles_by_name = {name: role for role, name in overrides.items()}
        for parameter in self.parameters:
            if parameter.name in roles_by_name or parameter.role in overrides:
                parameter.role = roles_by_name.get(parameter.name)

    def apply_hint(self, role: str, hint: str = "", is_required: bool = False) -> None:
        """Gives an unassigned `role` to the only free parameter that has its hint, or `hint`."""
        free_values = [REQUIRED]
        if role == "max_new_tokens":
            free_values.append(CONTEXT_LENGTH)  # type: ignore[arg-type]
        candidates = [
            item
            for item in self.parameters
            if (hint or role) in item.hints
            and (item.is_required or not is_required)
            and not (item.role or item.is_flag or is_configuration(item.name))
            and "sample_count" not in item.hints
            and get_auxiliary_value(item.name) in free_values
        ]
        if len(candidates) == 1 and not self.find(role):
            candidates[0].role = role

    def find(self, *roles: str) -> Parameter | None:
        return next((item for item in self.parameters if item.role in roles), None)

    def infer_kind(self) -> str:
        has_values = self.find("values", *INPUT_KINDS)
        if "beam" in self.name:
            has_model = self.find("model", "prompt", "start")
            return (
                "beam_search" if has_model and not has_values else "table_beam_search"
            )
        if has_values and (has_values.is_required or not self.find("model")):
            return "step"
        model = self.find("model")
        # A step function may take a model for a feature that is off by default.
        if self.find("max_new_tokens") or (model and model.default is not None):
            return "loop"
        is_generator = re.search("generat|decod|complet", self.name)
        has_length = any("max_new_tokens" in item.hints for item in self.parameters)
        if is_generator and (self.find("prompt") or has_length):
            return "loop"
        # A method may take the prompt alone, and hold the model and the settings.
        takes_tokens = any(item.name == "input_ids" for item in self.parameters)
        has_scores = any(item.name == "scores" for item in self.parameters)
        is_sampler = "sampl" in self.name or "greedy" in self.name
        return "loop" if is_sampler and takes_tokens and not has_scores else "step"

    def resolve_values(self) -> None:
        """Gives the role `values` to the one parameter that takes the vector or table."""
        inputs = [
            item
            for item in self.parameters
            if not (item.is_in_constructor or item.is_global)
        ]
        required = [item for item in inputs if item.is_required]
        candidates = [item for item in inputs if item.role in ("values", *INPUT_KINDS)]
        candidates += [item for item in inputs if item.name == "scores"]
        candidates.sort(key=lambda item: (not item.is_required, inputs.index(item)))
        if "n" not in list_named_settings(self.name):
            candidates += [item for item in required if item.role is None]
            candidates += [item for item in inputs[:1] if item.default == []]
            candidates += [
                item
                for item in self.parameters
                if item.is_global and item.role in INPUT_KINDS
            ]
            candidates += [
                item
                for item in required[:1]
                if item.role in ("p", "prompt", "temperature")
            ]
        for parameter in self.parameters:
            if parameter.role in INPUT_KINDS:
                parameter.role = None
        if candidates:
            candidates[0].role = "values"

    def resolve_step_roles(self) -> None:
        if self.find("target") and self.find("draft"):
            self.fill_role("proposed", ("prompt", None))
            return
        self.resolve_values()
        takes_history = self.find("penalty", "n") or {"penalty", "n"} & set(
            list_named_settings(self.name)
        )
        lacks_history = takes_history and not self.find("history")
        for parameter in self.parameters:
            if parameter.role == "prompt" or (
                lacks_history and parameter.role == "words"
            ):
                parameter.role = "history"
            elif parameter.is_required and parameter.name in STEP_SIZE_ROLES:
                parameter.role = STEP_SIZE_ROLES[parameter.name]
            elif parameter.role in SEQUENCE_ROLES:
                parameter.role = None
        if takes_history:
            self.fill_role("history", (None,))

    def resolve_length(self) -> None:
        """Of several lengths, one counts the new tokens and the others bound the context."""
        lengths = [item for item in self.parameters if item.role == "max_new_tokens"]
        lengths.sort(
            key=lambda item: (
                "new" not in item.name,
                "max_new_tokens" not in item.hints,
                item.is_in_constructor,
            )
        )
        for parameter in lengths[1:]:
            if parameter.name != lengths[0].name:
                parameter.role = "context_length"
        # A `max_len` that only crops the context leaves the role to a parameter that has its use.
        for parameter in lengths[:1]:
            if parameter.hints & {"tail_size", "max_new_tokens"} == {"tail_size"}:
                parameter.role = "context_length"
        self.apply_hint("max_new_tokens")
        for parameter in self.parameters:
            is_vague = re.fullmatch(VAGUE_LENGTH_NAME, parameter.name.lower())
            if is_vague and not self.find("max_new_tokens"):
                parameter.role = "max_new_tokens"
            elif "tail_size" in parameter.hints and not parameter.role:
                parameter.role = "context_length"

    def resolve_sequence_roles(self) -> None:
        if self.kind == "table_beam_search":
            self.resolve_values()
            return
        for index, parameter in enumerate(self.parameters):
            if (
                index == 0
                and parameter.name in ("self", "generator")
                and parameter.is_required
            ):
                parameter.role = "model"
            elif parameter.name == "tokens":
                parameter.role = "prompt"
            elif parameter.is_required and parameter.name in REQUIRED_SEQUENCE_ROLES:
                role = REQUIRED_SEQUENCE_ROLES[parameter.name]
                parameter.role = parameter.role if self.find(role) else role
            elif (
                parameter.name == "num_return_sequences" and self.kind == "beam_search"
            ):
                parameter.role = "returned_count"
            elif parameter.role == "width" and self.kind == "loop":
                parameter.role = None
            elif (
                self.find("draft_model")
                and parameter.role in (None, "k", "max_new_tokens")
                and re.fullmatch(LOOKAHEAD_NAME, parameter.name.lower())
                and not parameter.is_flag
            ):
                parameter.role = "lookahead"
        self.resolve_length()
        # The stub stands for one model, so a reward model or a callback is unknown.
        models = [item for item in self.parameters if item.role == "model"]
        models.sort(key=lambda item: (item.name != "model", not item.is_required))
        for parameter in models[1:]:
            if parameter.name != "model":
                parameter.role = None
        self.apply_hint("tokenizer")
        self.apply_hint("eos")
        if not self.find("start", "source"):
            self.fill_role("prompt", ("history", None))
        prompt = self.find("prompt")
        if prompt and re.fullmatch(SINGLE_TOKEN_NAME, prompt.name):
            prompt.role = "start"
        start = self.find("start")
        # One token may both start and end a sequence.
        if start and "eos" in start.hints and not self.find("eos"):
            start.role = "eos"
        elif start and self.find("prompt") and not start.is_required:
            start.role = None

    def resolve_named_settings(self) -> None:
        """In `top_p(logits, thres)` or `min_p(probs, p)`, the function names the setting."""
        named_roles = list_named_settings(self.name)
        for parameter in self.parameters:
            if "mass" in named_roles and parameter.name == "tau":
                parameter.role = None
        replaceable = [other for other in ("p", "alpha") if other not in named_roles]
        for role in named_roles:
            self.fill_role(role, (*replaceable, None))
        if "k" in named_roles:
            for parameter in self.parameters:
                if parameter.is_fraction and not (parameter.role or self.find("k")):
                    parameter.role = "k"

    def remove_surplus_roles(self) -> None:
        """Only a beam search has an `alpha`, and `tau` beside `temperature` is another setting."""
        temperatures = [item for item in self.parameters if item.role == "temperature"]
        has_full_name = any("temp" in item.name.lower() for item in temperatures)
        for parameter in self.parameters:
            is_tau = (parameter.role, parameter.name) == ("temperature", "tau")
            if parameter.role == "alpha" or (has_full_name and is_tau):
                parameter.role = None

    def resolve_hinted_settings(self) -> None:
        for role in STAGES:
            if role != "p" or not self.find("mass"):
                self.apply_hint(role)
        if self.kind == "step":
            tail_role = "context_length" if self.find("history") else "k"
            self.apply_hint(tail_role, "tail_size")

    def fill_role(self, role: str, replaceable_roles: tuple[str | None, ...]) -> None:
        """Gives an unassigned `role` to the first parameter that could have it."""
        if self.find(role):
            return
        number_types: tuple[type, ...] = (int, float) if role in STAGES else ()
        if role in ("k", "n", "width"):
            number_types = (int,)
        parameters = sorted(self.parameters, key=lambda item: role not in item.hints)
        for replaceable_role in replaceable_roles:
            for parameter in parameters:
                is_candidate = (
                    parameter.role == replaceable_role
                    and (parameter.is_required or parameter.is_number(number_types))
                    and get_auxiliary_value(parameter.name) is REQUIRED
                    and not (parameter.is_flag or parameter.is_global)
                    and not re.search(
                        r"top_?p|config|cfg|args|params|filter_val|eps", parameter.name
                    )
                )
                if is_candidate:
                    parameter.role = role
                    return

    def list_stage_roles(self) -> list[str]:
        return [role for role in STAGES if self.find(role)]
