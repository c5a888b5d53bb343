"""Finds the conventions of temperature, top-k, top-p and min-p from the tokens that stay."""

import re
import traceback
from collections.abc import Callable

from .data import STAGES, Binding, Settings
from .evidence import Evidence
from .naming import list_named_settings
from .probing import attempt

# Returns the tokens that can come, given probabilities and settings.
SupportProbe = Callable[[list[float], Settings], set[int]]

# Every token that a probe keeps has a probability of at least 0.15.
DRAW_COUNT = 80
DISTINCT = [0.15, 0.3, 0.1, 0.25, 0.2]
TIED = [0.2, 0.4, 0.2, 0.2]
# Equal probabilities stay exact through a logarithm and a softmax, so a hit on them is exact.
UNIFORM = [0.25] * 4
DYADIC = [0.25, 0.5, 0.0625, 0.1875]
PEAKED = [0.1, 0.6, 0.07, 0.15, 0.08]
# Dividing the first logit by `LARGE_PENALTY` gives its token a probability above 0.1.
RARE_FIRST = [1e-9, 1 - 1e-9]
LARGE_PENALTY = 100.0
# Where validation may end the temperature's range, in descending order.
TEMPERATURE_LIMITS = (2.0, 1.0)
# Settings that keep one token of `DISTINCT`.
NARROW_SETTINGS = {"temperature": 0.01, "k": 1, "p": 0.1, "min_p": 0.99, "mass": 0.05}


class StageProbe:
    def __init__(
        self, binding: Binding, evidence: Evidence, find_support: SupportProbe
    ) -> None:
        self.binding = binding
        self.evidence = evidence
        self.find_support = find_support

    def count_kept(self, probs: list[float], **settings: float) -> int:
        """Returns 0 if the target raises."""
        return len(attempt(self.find_support, probs, settings) or ())

    def is_rejected(self, **settings: float) -> bool:
        """Returns true if the target's own validation refuses `settings`."""
        try:
            self.find_support(DISTINCT, settings)
        except Exception as error:  # noqa: BLE001 - Any other error is a bug for the checks.
            line = traceback.extract_tb(error.__traceback__)[-1].line or ""
            return isinstance(error, ValueError | AssertionError) and bool(
                re.search(r"\b(raise|assert)\b", line)
            )
        return False

    def remove_unselected_stages(self, mode: str) -> None:
        """A mode such as `strategy="top_k"` may ignore the settings that it does not name."""
        algorithms = self.binding.algorithms
        for role, value in NARROW_SETTINGS.items():
            if STAGES[role] not in algorithms or role in list_named_settings(mode):
                continue
            if self.count_kept(DISTINCT, **{role: value}) == self.count_kept(DISTINCT):
                algorithms.remove(STAGES[role])
        if not algorithms:
            algorithms.append("categorical")

    def has_exclusive_cuts(self) -> bool:
        """Returns true if the target refuses k and p together, or is written to use only one."""
        if self.is_rejected(k=3, p=0.7):
            return True
        names = [self.binding.parameters[role].rpartition(".")[2] for role in "kp"]
        return self.evidence.has_exclusive_branches(*names) and (
            self.count_kept(DISTINCT, k=4, p=0.1) > 2
            or self.count_kept(DISTINCT, k=2, p=0.95) > 2
        )

    def remove_false_off_values(self) -> None:
        """A default of None may stand for another default, and not for a stage that is off."""
        off_values = self.binding.off_values
        roles = [role for role, value in off_values.items() if value is None]
        for role in roles:
            if self.count_kept(DISTINCT) == len(DISTINCT):
                return
            del off_values[role]
            if self.count_kept(DISTINCT) != len(DISTINCT):
                off_values[role] = None

    def record_conventions(self) -> None:
        self.remove_false_off_values()
        if self.evidence.target.mode and "algorithms" not in self.binding.overrides:
            self.remove_unselected_stages(self.evidence.target.mode)
        algorithms = self.binding.algorithms
        add_convention = self.binding.add_convention
        count_kept = self.count_kept
        if "top_k" in algorithms:
            self.record_zero_k()
            add_convention(
                "top-k-keeps-ties",
                count_kept(TIED, k=2) == 4 > count_kept(DISTINCT, k=2),
            )
            add_convention(
                "raises-at-large-k", count_kept(TIED, k=4) > count_kept(TIED, k=9) == 0
            )
        if "top_p" in algorithms:
            add_convention(
                "top-p-keeps-ties",
                count_kept(TIED, p=0.5) == 4 > count_kept(DISTINCT, p=0.5),
            )
            add_convention("top-p-strict", self.is_top_p_strict())
        if "min_p" in algorithms:
            counts = [count_kept(UNIFORM, min_p=value) for value in (0.99, 1.0)]
            add_convention("min-p-strict", counts[0] == 4 > counts[1])
        if "typical" in algorithms:
            add_convention("rejects-full-mass", self.is_rejected(mass=1.0))
        if "repetition_penalty" in algorithms:
            add_convention("penalty-from-one", self.compares("penalty", r"[<>]=? 1"))
        if "repetition_penalty" in self.binding.unchecked:
            attempt(self.probe_penalty_sign)
            if self.evidence.target.ignores_parameter("penalty"):
                name = self.binding.parameters["penalty"]
                self.binding.defect = f"It never reads `{name}`, so that has no effect."
        if "no_repeat_ngram" in algorithms:
            add_convention("ngram-from-two", self.compares("n", r"(<=|>) 1|(<|>=) 2"))
        if "temperature" in algorithms:
            self.record_zero_temperature()
            self.record_max_temperature()
            if self.binding.input == "probs":
                self.record_zero_probability()
        if "top_p" in algorithms:
            self.record_order()

    def probe_penalty_sign(self) -> None:
        """No kata observes this penalty, but in no variant may it make a token more probable."""
        unpenalised, penalised = (
            self.find_support(RARE_FIRST, {"history": [0], "penalty": penalty})
            for penalty in (1.0, LARGE_PENALTY)
        )
        if 0 in penalised - unpenalised:
            name = self.binding.parameters["penalty"]
            self.binding.defect = (
                "The repetition penalty rewards a token whose logit is negative. Token 0 is in "
                f"the history and has the probability {RARE_FIRST[0]:g}, but with {name} = "
                f"{LARGE_PENALTY:g} it is likely. Dividing raises a negative logit, so multiply "
                "it, and divide only the positive ones."
            )

    def compares(self, role: str, comparison: str) -> bool:
        """Returns true if the code compares the setting `role` as the pattern `comparison` does."""
        name = re.escape(self.binding.parameters[role].rpartition(".")[2])
        return self.evidence.matches(rf"\b{name} ({comparison})\b")

    def is_top_p_strict(self) -> bool:
        probs, total = UNIFORM, 0.5
        if self.binding.input == "probs" or self.count_kept(UNIFORM, p=0.49) != 2:
            probs, total = DYADIC, 0.75
        return [self.count_kept(probs, p=p) for p in (total - 0.01, total)] == [2, 3]

    def record_zero_k(self) -> None:
        """Code that tests for k = 0 may reach its other stages only with that value."""
        tests_for_zero = self.compares("k", "(>|<=|==|!=) 0")
        if tests_for_zero and self.count_kept(DISTINCT, k=0) == len(DISTINCT):
            self.binding.off_values.setdefault("k", 0)

    def record_zero_temperature(self) -> None:
        kept_count = self.count_kept(DISTINCT, temperature=0.0)
        self.binding.add_convention(
            "raises-at-zero-temperature", kept_count == 0 < self.count_kept(DISTINCT)
        )
        name = re.escape(self.binding.parameters["temperature"].rpartition(".")[2])
        if kept_count == 1 and self.evidence.matches(
            rf"\b({name}|temperature) [<>=!]=? (0|1e-)"
        ):
            self.binding.off_values["temperature"] = 0

    def record_max_temperature(self) -> None:
        if not self.is_rejected(temperature=5.0):
            return
        for limit in TEMPERATURE_LIMITS:
            if self.count_kept(DISTINCT, temperature=limit):
                self.binding.max_temperature = limit
                self.binding.add_convention("limits-temperature")
                return

    def record_zero_probability(self) -> None:
        """A temperature needs the logarithm of each probability, and 0 has none."""
        raises = self.count_kept([0.5, 0.0, 0.3, 0.2], temperature=0.9) == 0
        self.binding.add_convention("raises-at-zero-probability", raises)
        self.binding.add_convention(
            "epsilon-before-log",
            self.evidence.matches(r"log\(\w+ \+ (1e-\d+|(?i:\w*eps))"),
        )

    def record_order(self) -> None:
        """Compares the target with itself, so that a bug in one stage does not mislead."""
        algorithms = self.binding.algorithms
        late_stages = []
        if "top_k" in algorithms:
            separate_count = min(
                self.count_kept(DISTINCT, k=3), self.count_kept(DISTINCT, p=0.7)
            )
            combined_count = self.count_kept(DISTINCT, k=3, p=0.7)
            if separate_count > 0 and self.has_exclusive_cuts():
                self.binding.add_convention("exclusive-cuts")
            elif 0 < separate_count == combined_count:
                late_stages.append("top_k")
        if "temperature" in algorithms:
            kept_count = self.count_kept(PEAKED, p=0.7)
            if 0 < kept_count == self.count_kept(PEAKED, p=0.7, temperature=5.0):
                late_stages.append("temperature")
        if late_stages and "algorithms" not in self.binding.overrides:
            self.binding.add_convention("stage-order")
            for stage in late_stages:
                algorithms.remove(stage)
            index = algorithms.index("top_p") + 1
            algorithms[index:index] = late_stages
