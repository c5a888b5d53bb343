"""What probing a step function and probing a loop have in common."""

import itertools
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from ..encoding import InvalidReturnError
from ..errors import find_missing_module
from .data import CUT_ROLES, STAGES, UNKNOWN_VALUES, Binding, Settings, UnsupportedError
from .evidence import Evidence
from .naming import REQUIRED, list_named_settings
from .randomness import RandomSource
from .signature import Parameter
from .target import Target

GENERATOR_CREATION = r"default_rng\(|RandomState\(|Random\(|seed\("

Result = TypeVar("Result")
# The values of some of a binding's fields.
Layout = dict[str, Any]


class LayoutMismatch(NamedTuple):
    """Evidence against a layout that runs. It never says whether the result is right."""

    # A wrong layout can run and read the wrong axis.
    ignores_input: bool = False
    # A stage that is off may skip the only code that needs the right layout.
    failed_settings_count: int = 0


def attempt(
    probe: Callable[..., Result], *arguments: Any, **keywords: Any
) -> Result | None:
    """Returns None if `probe` raises: a bug is for the checks to find and explain."""
    try:
        return probe(*arguments, **keywords)
    except Exception:  # noqa: BLE001 - The target may raise anything.
        return None


def combine_layouts(*alternatives: list[Layout]) -> list[Layout]:
    """Returns each combination of one layout from every list. The last list varies first."""
    return [
        {name: value for part in parts for name, value in part.items()}
        for parts in itertools.product(*alternatives)
    ]


def list_containers(binding: Binding, evidence: Evidence, annotation: str) -> list[str]:
    """Returns the containers to try, the most likely first."""
    containers = ["list", "numpy"]
    if evidence.matches(r"\b(np|numpy)\."):
        containers.reverse()
    if binding.library == "torch":
        uses_torch = evidence.matches(r"\b(torch|F|t)\.")
        containers.insert(0 if uses_torch else 2, "torch")
    hints = {"torch": "tensor", "numpy": "array", "list": "list"}
    return sorted(containers, key=lambda name: hints[name] not in annotation.lower())


def list_rng_layouts(target: Target, binding: Binding) -> list[Layout]:
    parameter = target.signature.find("rng")
    kinds = ["numpy_generator", "numpy_random_state", "python_random"]
    if parameter and "random.Random" in parameter.annotation.removesuffix("State"):
        kinds.reverse()
    if binding.library == "torch":
        kinds.insert(0, "torch_generator")
    return [{"rng_argument": kind} for kind in (kinds if parameter else kinds[:1])]


def select_layout(
    target: Target,
    binding: Binding,
    layouts: list[Layout],
    probe: Callable[[], LayoutMismatch],
) -> None:
    """Applies the first of `layouts` with the smallest mismatch."""
    errors: list[Exception] = []
    mismatches: dict[int, LayoutMismatch] = {}
    if target.unknown_parameters:
        values = [{"unknown_value": key} for key in ("placeholder", *UNKNOWN_VALUES)]
        layouts = combine_layouts(values, layouts)
    for index, layout in enumerate(layouts):
        vars(binding).update(layout)
        target.fill_unknown_parameters(binding.unknown_value)
        try:
            mismatches[index] = probe()
        except Exception as error:
            if find_missing_module(error) or isinstance(error, MemoryError):
                raise
            errors.append(error)
            continue
        if mismatches[index] == LayoutMismatch():
            return
    # A placeholder, and not a bug, may be why no layout fits.
    reject_unknown_parameters(target)
    if mismatches:
        vars(binding).update(layouts[min(mismatches, key=mismatches.__getitem__)])
        probe()
        return
    # The call that went furthest had the right arguments, so its error is the one to show.
    raise max(errors, key=measure_progress)


def reject_unknown_parameters(target: Target) -> None:
    for parameter in target.unknown_parameters:
        detail = f"The meaning of its parameter `{parameter.name}` is unknown."
        raise UnsupportedError("unknown-parameter", detail, "parameters")


def measure_progress(error: Exception) -> tuple[bool, list[int]]:
    """Returns whether the call returned, and the lines that it reached, outermost first."""
    lines = [
        line
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals["__name__"].startswith(("decoding_katas", "torch"))
    ]
    return isinstance(error, InvalidReturnError | UnsupportedError), lines[:1]


def identify_rng(
    evidence: Evidence, random_source: RandomSource, draw: Callable[[], list[Any]]
) -> bool:
    """Sets the binding's `rng`. Returns true if the results of `draw` vary."""
    binding = random_source.binding
    initial_states = random_source.create_generator(1).read_states()
    results = draw()
    states = random_source.read_states()
    sources = [name for name in states if states[name] != initial_states[name]]
    random_source.create_generator(1)
    # With a seeded source and no generator of its own, a difference is state between calls.
    if draw() != results and (not sources or evidence.matches(GENERATOR_CREATION)):
        sources = ["private"]
    binding.rng = sources[0] if sources else "none"
    return any(result != results[0] for result in results)


def record_stages(target: Target, binding: Binding, evidence: Evidence) -> list[str]:
    """Lists the stages that have a parameter or an attribute. Returns their roles."""
    for role, path in target.environment.attribute_paths.items():
        binding.parameters.setdefault(role, path)
    roles = [role for role in STAGES if role in binding.parameters]
    if "algorithms" in binding.overrides:
        roles_by_algorithm = {STAGES[role]: role for role in roles}
        requested = [
            name for name in binding.overrides["algorithms"] if name in STAGES.values()
        ]
        for algorithm in requested:
            if algorithm not in roles_by_algorithm:
                raise UnsupportedError(
                    "unknown-parameter",
                    f"No parameter is known for {algorithm}.",
                    "parameters",
                )
        roles = [roles_by_algorithm[algorithm] for algorithm in requested]
    else:
        evidence.reject_constant_settings(set(roles))
        for role in list_named_settings(target.signature.name):
            if role not in roles:
                detail = f"The name says {STAGES[role]}, but no parameter is known for `{role}`."
                raise UnsupportedError("unknown-parameter", detail, "parameters")
    binding.algorithms = [STAGES[role] for role in roles]
    return roles


def list_other_values(target: Target, parameter: Parameter) -> list[float]:
    """Returns values that would show the effect of a number whose meaning is unknown."""
    value = target.constants[parameter.name]
    if parameter in target.unknown_parameters:
        return [0.3, 3] if type(value) is int else []
    default = parameter.default
    if parameter.role or value is not REQUIRED or type(default) not in (int, float):
        return []
    if default == 1 or not 1e-4 < default < 1e4:
        return []
    return [1] if type(default) is int else [0.3 if default < 0.1 else default / 4]


def reject_unknown_settings(
    target: Target,
    random_source: RandomSource,
    observe: Callable[[], Any],
    parameters: list[Parameter] | None = None,
) -> None:
    """A number that changes the results, and that the judge does not set, would look like a bug."""
    for parameter in target.signature.parameters if parameters is None else parameters:
        for other_value in list_other_values(target, parameter):
            observations = []
            for value in (other_value, target.constants[parameter.name]):
                target.constants[parameter.name] = value
                random_source.create_generator(1)
                observations.append(attempt(observe))
            # A position or a size may have only one valid value.
            is_invalid = parameter.is_required and observations[0] is None
            if observations[0] != observations[1] and not is_invalid:
                detail = f"Its parameter `{parameter.name}` changes the result in an unknown way."
                raise UnsupportedError("unknown-parameter", detail, "parameters")


def list_probe_settings(target: Target) -> list[Settings]:
    """Returns settings to try: a bug may make the target raise for some of them."""
    cuts = {"k": 4, "p": 0.8, "min_p": 0.2, "mass": 0.8}
    roles = [role for role in CUT_ROLES if target.signature.find(role)]
    return [cuts, *({role: cuts[role]} for role in roles if len(roles) > 1), {}]
