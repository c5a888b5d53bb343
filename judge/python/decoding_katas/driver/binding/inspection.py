"""Answers an INSPECT request: lists the targets, or binds one."""

import ast
import copy
import dataclasses
import importlib.util
import re
import sys
from collections.abc import Iterator
from typing import Any

from ..encoding import InvalidReturnError
from ..errors import find_missing_module, format_exception
from ..loader.modules import Project
from ..roles import INPUT_KINDS, ROLE_PATTERNS
from ..sources import SourceFile
from .beam_search_probe import BeamSearchProbe
from .checks import list_checks
from .data import STAGES, Binding, UnsupportedError
from .evidence import Evidence
from .hints import Hints
from .library_misuse import is_library_misuse
from .listing import list_targets
from .loading import load_root
from .loop_probe import LoopProbe
from .naming import (
    BINDING_ROLE_PATTERNS,
    get_descriptive_name,
    list_named_settings,
)
from .probing import attempt
from .signature import Parameter
from .step_probe import StepProbe
from .syntax import depends_on, get_last_name
from .target import MODE_PARAMETER, Target
from .timer import CallTimeoutError, CallTimer
from .tokenizer import EOS_TEXT

# Defaults with which a function says that a stage is off.
OFF_DEFAULTS = {
    "k": (None, 0, -1),
    "p": (None, 0, -1),
    "min_p": (None,),
    "mass": (None,),
    "n": (None,),
    "penalty": (None,),
}
DEFAULT_CALL_SECONDS = 10
# The reasons for which an adapter would not be judged either.
REASONS_WITHOUT_ADAPTER = (
    "not-found",
    "load-failed",
    "missing-module",
    "not-implemented",
    "never-returns",
    "always-raises",
    "invalid-override",
)
OVERRIDE_ROLES = [
    "values",
    *BINDING_ROLE_PATTERNS,
    *(role for role in ROLE_PATTERNS if role not in INPUT_KINDS),
]
STAGE_NAME = r"softmax|top_?[kp]|nucleus|temperature|filter|penal|sampl"
REMOVED_FRACTION = r"\(1(\.0)? - [\w.]+\) \*|\* \(1(\.0)? - [\w.]+\)"
PLAIN_MODE = r"greedy|argmax|sampl|random|multinomial|temp|beam"
# Algorithms that no kata covers, although their signatures resemble those that one does.
OTHER_ALGORITHM = (
    r"(^|_)(eta|epsilon|top_?[ah]|tail_free|tfs|mirostat|contrastive|xtc|diverse|stochastic_beam"
    r"|freq|frequency|presence|dynamic|adaptive)(_|$)"
)
OVERRIDE_VALUES: dict[str, list[Any]] = {
    "input": ["logits", "probs", "log_probs"],
    "container": ["list", "dict", "pairs", "numpy", "torch", "text"],
    "rank": [1, 2, 3],
    "dtype": ["float32", "float64"],
    "result": ["token", "word", "logits", "probs", "mask", "indices", "pairs"],
    "algorithms": [
        *STAGES.values(),
        "greedy",
        "categorical",
        "speculative",
        "beam_search",
    ],
}
ADAPTER_SIGNATURES = {
    "beam": (
        "beam_search",
        "log_probs_fn, prompt, width, max_new_tokens, eos",
        "a list of (tokens, score)",
    ),
    "generat|decod": (
        "generate",
        "model, prompt, max_new_tokens, eos, temperature, top_p",
        "the new tokens",
    ),
    "": (
        "sample",
        "logits, temperature, top_k, top_p",
        "a token, or the filtered logits",
    ),
}


class DeferredLoadError(Exception):
    """A call needed the result of a top-level statement that raised `cause`."""

    def __init__(self, cause: BaseException) -> None:
        self.cause = cause


def inspect_request(
    files: list[SourceFile], request: dict[str, Any], library: str
) -> dict[str, Any]:
    name = request.get("target")
    if name is None or request.get("list"):
        if not files:
            # A torch driver can also call NumPy code.
            library = "torch" if importlib.util.find_spec("torch") else "numpy"
            target = {"target": name, "line": 0, "cell": None, "library": library}
            return {"targets": [target]}
        return {"targets": list_targets(Project(files), name)}
    binding = Binding(name, library, request.get("overrides") or {})
    failure_reason = "load-failed"
    try:
        root = load_root(files, request.get("module"), binding)
        failure_reason = "call-failed"
        timer = CallTimer(request.get("call_seconds", DEFAULT_CALL_SECONDS))
        binding = bind_root(root, binding, timer)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - The target may raise anything.
        unsupported = convert_error(error, files, failure_reason)
        module_name = request.get("module") or find_module_name(files[0])
        has_adapter = unsupported.reason not in REASONS_WITHOUT_ADAPTER
        return {
            "unsupported": {
                "reason": unsupported.reason,
                "detail": str(unsupported),
                "override": unsupported.override,
                "variants": unsupported.variants,
                "adapter": render_adapter(module_name, name) if has_adapter else None,
            }
        }
    return {"binding": dataclasses.asdict(binding)}


def convert_error(
    error: BaseException, files: list[SourceFile], reason: str
) -> UnsupportedError:
    if isinstance(error, UnsupportedError):
        return error
    if module_name := find_missing_module(error):
        return UnsupportedError(
            "missing-module",
            f"It needs the module `{module_name}`, which is neither installed in "
            f"{sys.executable} nor a file beside it. Install it there, or set JUDGE_PYTHON to "
            "an interpreter that has it.",
        )
    if isinstance(error, DeferredLoadError):
        return convert_error(error.cause, files, "load-failed")
    if isinstance(error, CallTimeoutError):
        detail = (
            f"A call on a few tokens never returns.\n{format_exception(error, files)}"
        )
        return UnsupportedError("never-returns", detail)
    if isinstance(error, InvalidReturnError):
        return UnsupportedError("unknown-result", f"It {error}.")
    if reason == "call-failed" and is_library_misuse(error, files):
        reason = "always-raises"
    # torch raises it too, for an operation on the wrong dtype.
    if isinstance(error, NotImplementedError) and "implemented for" not in str(error):
        reason = "not-implemented"
    introduction = {
        "load-failed": "Loading it failed.",
        "call-failed": "It raised for every form of arguments that the judge tried.",
        "always-raises": "Every call raised. This line uses a name that its library or function does not have.",
        "not-implemented": "It is not written yet.",
    }[reason]
    return UnsupportedError(reason, f"{introduction}\n{format_exception(error, files)}")


def validate_overrides(target: Target, binding: Binding) -> None:
    for name, allowed in OVERRIDE_VALUES.items():
        value = binding.overrides.get(name, [])
        for item in value if isinstance(value, list) else [value]:
            if item not in allowed:
                detail = f"`{item}` is not one of {', '.join(map(str, allowed))}."
                raise UnsupportedError("invalid-override", detail, name)
    names = [parameter.name for parameter in target.signature.parameters]
    for role, name in binding.overrides.get("parameters", {}).items():
        if role not in OVERRIDE_ROLES:
            detail = (
                f"`{role}` is not a role. The roles are {', '.join(OVERRIDE_ROLES)}."
            )
            raise UnsupportedError("invalid-override", detail, "parameters")
        if name not in names:
            raise UnsupportedError(
                "invalid-override", f"It has no parameter `{name}`.", "parameters"
            )


def recognise_text_eos(target: Target, binding: Binding, evidence: Evidence) -> None:
    """An `eos` that the code encodes is the token's text, and the tokenizer has its index."""
    eos = target.signature.find("eos")
    if eos and evidence.matches(rf"\b{eos.name}\.encode\(|encode\({eos.name}\b"):
        target.environment.constants.setdefault(eos.name, EOS_TEXT)
        target.constants[eos.name] = target.environment.constants[eos.name]
        binding.parameters["eos"] = eos.name
        binding.overrides["constants"] = target.environment.constants


def reject_open_mode(parameter: Parameter, evidence: Evidence) -> None:
    """A parameter such as `strategy` selects one of several algorithms, each with a verdict."""
    compared_strings = [
        string
        for source in evidence.sources
        for string in Hints(source.tree, "").compared_strings[parameter.name]
    ]
    if parameter.is_in_constructor and not compared_strings:
        return
    if isinstance(parameter.default, str):
        compared_strings.insert(0, parameter.default)
    modes = [
        mode
        for mode in dict.fromkeys(compared_strings)
        if list_named_settings(mode.lower().replace("-", "_"))
        or re.search(PLAIN_MODE, mode.lower())
    ]
    if modes:
        detail = f"Its parameter `{parameter.name}` selects the algorithm."
        error = UnsupportedError("unknown-parameter", detail, "constants")
        error.variants = [{parameter.name: mode} for mode in modes]
        raise error


def record_parameters(target: Target, binding: Binding, evidence: Evidence) -> None:
    for parameter in target.signature.parameters:
        if parameter.name in target.environment.constants:
            continue
        if re.fullmatch(MODE_PARAMETER, parameter.name):
            reject_open_mode(parameter, evidence)
        if parameter.role in STAGES and evidence.belongs_to_other_methods(parameter):
            binding.unchecked.append(STAGES[parameter.role])
        elif parameter.role:
            binding.parameters.setdefault(parameter.role, parameter.name)
            if parameter.role == "k" and parameter.is_fraction:
                binding.add_convention("k-as-fraction")
                binding.takes_removed_fraction = evidence.matches(REMOVED_FRACTION)
                binding.rounds_fraction_up = evidence.matches(r"ceil\(")
            is_selected = parameter.role in list_named_settings(target.mode)
            off_defaults = () if is_selected else OFF_DEFAULTS.get(parameter.role, ())
            if parameter.default in off_defaults:
                binding.off_values.setdefault(parameter.role, parameter.default)


def list_fallbacks(target: Target, binding: Binding) -> Iterator[dict[str, Any]]:
    """Yields the fields with which to bind `target` again, with more of it replaced by stubs."""
    if target.uses_constructor and target.bound_function is None:
        # The constructor may need a checkpoint, while the method needs only its attributes.
        yield {"skips_constructor": True}
    # A function that has reached the stub model has failed for a reason of its own.
    if binding.model_function or target.environment.has_run_model:
        return
    if not target.hints.has_loop:
        return
    parameters = target.signature.parameters
    settings = {item.name for item in parameters if item.role in (*STAGES, "width")}
    namespace = getattr(target.source.function, "__globals__", {})
    for call in target.hints.list_model_calls():
        name = ast.unparse(call.func)
        is_own = name in namespace or hasattr(target.owner, get_last_name(call.func))
        is_stage = re.search(STAGE_NAME, name) or depends_on(call, settings)
        if is_own and not is_stage:
            # The model may be a function of the user's that needs its weights.
            yield {"model_function": name}
            return


def bind_root(root: Any, initial_binding: Binding, timer: CallTimer) -> Binding:
    binding = copy.deepcopy(initial_binding)
    target = Target(root, binding, timer)
    try:
        bind_target(target, binding)
    except Exception as error:
        if isinstance(error, UnsupportedError) and error.variants:
            raise
        for fields in list_fallbacks(target, binding):
            stub_binding = dataclasses.replace(initial_binding, **fields)
            if stub_result := attempt(bind_root, root, stub_binding, timer):
                return stub_result
        if target.load_error:
            raise DeferredLoadError(target.load_error) from None
        raise
    if target.load_error:
        raise DeferredLoadError(target.load_error)
    return binding


def bind_target(target: Target, binding: Binding) -> None:
    binding.kind = target.signature.kind
    validate_overrides(target, binding)
    other = re.search(OTHER_ALGORITHM, target.signature.name)
    if other and "algorithms" not in binding.overrides:
        detail = f"Its name says `{other[2]}`, and no kata covers that algorithm."
        raise UnsupportedError("unknown-algorithm", detail, "algorithms")
    evidence = Evidence(target)
    if binding.model_function:
        binding.parameters["model"] = binding.model_function
        binding.add_convention("replaced-model")
    recognise_text_eos(target, binding, evidence)
    record_parameters(target, binding, evidence)
    if binding.kind == "step":
        StepProbe(target, binding, evidence).complete_binding()
    elif binding.kind == "loop":
        LoopProbe(target, binding, evidence).complete_binding()
    else:
        BeamSearchProbe(target, binding, evidence).complete_binding()
    binding.checks = list_checks(binding)
    if not binding.checks:
        raise UnsupportedError(
            "unknown-algorithm", "Its result does not show the effect of its settings."
        )


def find_module_name(file: SourceFile) -> str | None:
    """Returns None for a notebook, or a file whose name cannot be imported."""
    stem = re.split(r"[/\\]", file.path)[-1].removesuffix(".py")
    return file.module or (stem if stem.isidentifier() else None)


def render_adapter(module_name: str | None, target: str) -> str:
    """Returns a file whose function binds by its names and calls `target`."""
    name = get_descriptive_name(target)
    function, parameters, result = next(
        value
        for pattern, value in ADAPTER_SIGNATURES.items()
        if re.search(pattern, name)
    )
    root = target.partition(".")[0]
    import_line = f"from {module_name} import {root}\n\n\n" if module_name else ""
    return (
        f"{import_line}"
        f"# Remove the settings that {target} does not have.\n"
        f"def {function}_adapter({parameters}):\n"
        f"    return {target}(...)  # Return {result}.\n"
    )
