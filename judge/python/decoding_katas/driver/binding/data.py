"""A binding as plain data."""

from dataclasses import dataclass, field
from typing import Any

# The algorithm that each setting selects, in the usual order of application.
STAGES = {
    "penalty": "repetition_penalty",
    "n": "no_repeat_ngram",
    "temperature": "temperature",
    "k": "top_k",
    "p": "top_p",
    "min_p": "min_p",
    "mass": "typical",
}
CUT_ROLES = ("k", "p", "min_p", "mass")
# Settings that change nothing. For `k` it is the vocabulary size.
NEUTRAL_SETTINGS = {
    "penalty": 1.0,
    "n": 0,
    "temperature": 1.0,
    "p": 1.0,
    "min_p": 0.0,
    "mass": 1.0,
    "alpha": 0.0,
}

# What to try, after a placeholder, for a required parameter without a role.
UNKNOWN_VALUES = {"none": None, "one": 1, "zero": 0}

# Values by role.
Settings = dict[str, Any]


class UnsupportedError(Exception):
    """The target cannot be bound. `override` names the override that would settle it."""

    def __init__(self, reason: str, detail: str, override: str | None = None) -> None:
        super().__init__(detail)
        self.reason = reason
        self.override = override
        # The constants that select each algorithm of the target.
        self.variants: list[dict[str, str]] = []


@dataclass
class Binding:
    target: str
    library: str
    overrides: dict[str, Any]
    # step, loop, beam_search or table_beam_search.
    kind: str = "step"
    # The value of a parameter such as `strategy`, which selects the algorithm.
    mode: str = ""
    # In the order of application.
    algorithms: list[str] = field(default_factory=list)
    # Algorithms that the target has a setting for, but whose effect no check observes.
    unchecked: list[str] = field(default_factory=list)
    # The user's name for each role.
    parameters: dict[str, str] = field(default_factory=dict)
    # The global variables that the judge sets in place of parameters.
    global_names: list[str] = field(default_factory=list)
    # The constructor raises, so the instance is a stub.
    skips_constructor: bool = False
    # The function, or `self.` and the method, that the stub model replaces.
    model_function: str | None = None
    # The key in `UNKNOWN_VALUES` of the value for each required parameter without a role.
    unknown_value: str = "placeholder"
    # The scale of the values, or of the model's output: logits, probs or log_probs.
    input: str = "logits"
    # The layout of the values, or of the prompt.
    container: str = "list"
    rank: int = 1
    dtype: str = "float64"
    is_batched: bool = False
    # A table has a column, and not a row, for each step.
    is_transposed: bool = False
    history_container: str = "list"
    history_rank: int = 1
    # Where the draws come from, and what the target's `rng` parameter receives.
    rng: str = "none"
    rng_argument: str = "numpy_generator"
    result: str = "token"
    # The target returns None, and its result is the argument that it modified.
    result_is_argument: bool = False
    # The keys of the result within a returned tuple or dict.
    result_keys: list[Any] = field(default_factory=list)
    # logits or probs for numbers; keep or remove for the meaning of True in a mask.
    result_scale: str = "probs"
    # The stub model's output: its container, its wrapper (none, tuple, triple or object), and
    # whether it has a row for each position.
    model_container: str = "numpy"
    model_wrapper: str = "none"
    model_has_positions: bool = False
    # The model's output is [B, V, T], as torch's cross-entropy takes it.
    model_has_positions_last: bool = False
    # The model's output has a batch axis even if its input has none.
    model_adds_batch: bool = False
    # The target passes the model the whole context beside a cache.
    repeats_cached_tokens: bool = False
    pads_with_eos: bool = False
    # The vocabulary has one more token, which never comes, for code that indexes by a special one.
    has_spare_token: bool = False
    # A token at which the target stops although no parameter names it. -1 is the last token.
    stop_token: int | None = None
    # The number of start tokens that the target adds before the prompt: in the model's input, in
    # its result, and in its count of the length.
    context_start_count: int = 0
    result_start_count: int = 0
    length_start_count: int = 0
    # The model's first input is the start token alone, and each later one is the last token.
    gives_last_token_after_start: bool = False
    # How a k that is a fraction of the vocabulary becomes a count.
    takes_removed_fraction: bool = False
    rounds_fraction_up: bool = False
    # The target's own validation refuses a higher temperature.
    max_temperature: float | None = None
    off_values: Settings = field(default_factory=dict)
    conventions: list[str] = field(default_factory=list)
    decimals: int | None = None
    context_limit: int | None = None
    # Describes a bug that a probe has shown on an input outside the checks' domain.
    defect: str | None = None
    checks: list[dict[str, Any]] = field(default_factory=list)

    def add_convention(self, convention: str, is_present: bool = True) -> None:
        if is_present and convention not in self.conventions:
            self.conventions.append(convention)

    def list_choices(self, name: str, candidates: list[Any]) -> list[Any]:
        """Returns the values to probe for the field `name`: its override, or `candidates`."""
        return [self.overrides[name]] if name in self.overrides else candidates

    def complete_settings(self, settings: Settings, vocabulary_size: int) -> Settings:
        """Returns `settings` with every other stage turned off."""
        neutral = {
            "k": vocabulary_size,
            **NEUTRAL_SETTINGS,
            **self.off_values,
            "temperature": 1.0,
        }
        return {**neutral, **settings, "vocabulary_size": vocabulary_size}
