"""Completes the binding of a function that handles one decoding step."""

import re
from typing import Any

import numpy as np

from .arguments import takes_row_settings
from .arrays import (
    convert_record,
    convert_scale,
    convert_to_builtins,
    embed_in_batch,
    flatten,
)
from .conventions import DRAW_COUNT, StageProbe
from .data import CUT_ROLES, STAGES, Binding, Settings, UnsupportedError
from .evidence import RANDOM_CALL, Evidence
from .probing import (
    Layout,
    LayoutMismatch,
    attempt,
    combine_layouts,
    identify_rng,
    list_containers,
    list_probe_settings,
    list_rng_layouts,
    record_stages,
    reject_unknown_settings,
    select_layout,
)
from .randomness import RandomSource
from .result_forms import BEST_TOKENS, PROBE_PROBS, classify_results
from .step import StepFunction
from .target import Target

REPEAT_COUNT = 24
FIRST_ATTEMPT_COUNT = 2
MAX_DECIMALS = 6
WIDE_CUTS = {"k": 6, "p": 0.95, "min_p": 0.01, "mass": 0.95}
# In each row of the probe's batch, every token that these keep is likely.
NARROW_CUTS = {"k": 2, "p": 0.4, "min_p": 0.6, "mass": 0.4}
PROBE_HISTORY = [3, 1, 3]


class StepProbe:
    def __init__(self, target: Target, binding: Binding, evidence: Evidence) -> None:
        self.target = target
        self.binding = binding
        self.evidence = evidence
        self.function = StepFunction(target, binding, RandomSource(binding))
        self.rows: Any = None
        # Settings with which the target runs.
        self.settings: Settings = {}

    @property
    def is_sampler(self) -> bool:
        return self.binding.result in ("token", "word")

    def complete_binding(self) -> None:
        binding = self.binding
        binding.input = binding.overrides.get("input") or self.infer_scale()
        probs = PROBE_PROBS[None]
        self.rows = probs if binding.input == "probs" else np.log(probs)
        select_layout(self.target, binding, self.list_layouts(), self.classify_result)
        binding.add_convention("in-place", self.modifies_argument())
        varies = identify_rng(
            self.evidence, self.function.random_source, self.repeat_call
        )
        self.identify_algorithms(varies)
        reject_unknown_settings(
            self.target, self.function.random_source, self.observe_results
        )
        if "values" in binding.parameters:
            is_global = binding.parameters["values"] in binding.global_names
            binding.add_convention("global-values", is_global)
            self.probe_batch()
            if binding.result_scale in ("logits", "probs") and not self.is_sampler:
                attempt(self.probe_numbers)
        StageProbe(binding, self.evidence, self.find_support).record_conventions()

    def infer_scale(self) -> str:
        parameters = self.binding.parameters
        if "draft" in parameters:
            return self.evidence.infer_input_scale(parameters["target"]) or "probs"
        if "values" not in parameters:
            return "logits"
        if scale := self.evidence.infer_input_scale(parameters["values"]):
            return scale
        uses_mass = self.target.signature.find("p", "min_p", "mass", "temperature")
        if uses_mass or self.evidence.matches(RANDOM_CALL):
            detail = f"Nothing says whether `{parameters['values']}` holds logits or probabilities."
            raise UnsupportedError("unknown-input", detail, "input")
        # Only the order of the values matters.
        return "logits"

    def list_layouts(self) -> list[Layout]:
        binding = self.binding
        values = self.target.signature.find("values", "target")
        containers = list_containers(
            binding, self.evidence, values.annotation if values else ""
        )
        takes_batch = self.evidence.claims_batch() or any(
            item.role in STAGES
            and item.name.endswith("s")
            and takes_row_settings(item.name, item.annotation)
            for item in self.target.signature.parameters
        )
        layouts: list[Layout] = []
        for container in binding.list_choices(
            "container", [*containers, "dict", "pairs"]
        ):
            dtype = binding.overrides.get(
                "dtype", "float32" if container == "torch" else "float64"
            )
            ranks = [1] if container in ("dict", "pairs") else [1, 2, 3]
            if takes_batch and container in ("torch", "numpy"):
                ranks = [2, 1, 3]
            for rank in binding.list_choices("rank", ranks):
                layouts.append({"container": container, "rank": rank, "dtype": dtype})
        if values and "dict" in values.annotation.lower():
            layouts.sort(key=lambda layout: layout["container"] != "dict")
        layouts = combine_layouts(layouts, list_rng_layouts(self.target, binding))
        with_history = [
            layout | history_layout
            for layout in layouts
            for history_layout in self.list_history_layouts(layout)
        ]
        history = self.target.signature.find("history")
        if not history or history.is_required:
            return with_history
        return with_history + combine_layouts(layouts, [{"history_container": "none"}])

    def list_history_layouts(self, layout: Layout) -> list[Layout]:
        history = self.target.signature.find("history")
        if not history:
            return [{}]
        as_list = {"history_container": "list", "history_rank": 1}
        if layout["container"] not in ("torch", "numpy"):
            return [as_list]
        ranks = dict.fromkeys([min(layout["rank"], 2), 1, 2, layout["rank"]])
        layouts = [
            {"history_container": layout["container"], "history_rank": rank}
            for rank in ranks
        ]
        # A loop over a tensor often runs without the meaning that it has for a list.
        is_array = (
            re.search("tensor|array", history.annotation.lower())
            or history.name == "input_ids"
        )
        return (
            [*layouts, as_list]
            if is_array and "list" not in history.annotation.lower()
            else [as_list, *layouts]
        )

    def classify_result(self) -> LayoutMismatch:
        """Sets the binding's result fields. A sampler must be able to draw the best token."""
        binding = self.binding
        extras: Settings = {"history": PROBE_HISTORY, "penalty": 1.5}
        if "draft" in binding.parameters:
            extras = {"draft": self.rows[0][::-1].copy(), "proposed": 5}
        if (
            "values" not in binding.parameters
            or "n" in binding.parameters
            and len(self.target.signature.list_stage_roles()) == 1
        ):
            extras["n"] = 2
        errors: list[Exception] = []
        for settings in list_probe_settings(self.target):
            self.settings = settings | extras
            binding.result_keys = []
            binding.result_is_argument = False
            self.function.random_source.create_generator(0)
            results: list[Any] = []
            error_count = len(errors)
            # A bug may make a sampler raise for some draws only.
            while len(results) < REPEAT_COUNT and len(errors) - error_count < (
                REPEAT_COUNT if results else FIRST_ATTEMPT_COUNT
            ):
                try:
                    result = self.function.call(self.rows, self.settings)
                    results.append(convert_record(result))
                except Exception as error:  # noqa: BLE001 - Raised below unless other calls return.
                    errors.append(error)
            if not results:
                continue
            if results[0] is None and self.modifies_argument():
                binding.result_is_argument = True
                results = [self.function.last_values]
            vars(binding).update(classify_results(results))
            if "result" in binding.overrides:
                binding.result = binding.overrides["result"]
                if binding.result in ("logits", "probs"):
                    binding.result_scale = binding.result
                elif binding.result == "indices":
                    binding.result_scale = "keep"
            ignores_input = (
                self.is_sampler
                and "values" in binding.parameters
                and [BEST_TOKENS[0]] not in self.repeat_call()
            )
            if binding.result == "indices" and "values" in binding.parameters:
                # Code for a table of rows may run on a vector, and treat each number as a row.
                tokens = flatten(results[0])
                ignores_input = len(tokens) == self.rows.size and set(tokens) == {0}
            return LayoutMismatch(ignores_input, len(errors))
        raise errors[0]

    def modifies_argument(self) -> bool:
        original = self.function.build_values(self.rows)
        return bool(
            convert_to_builtins(self.function.last_values)
            != convert_to_builtins(original)
        )

    def observe_results(self) -> list[Any]:
        """Returns results for which the known cuts hide as little as possible."""
        settings = self.settings | {
            role: value for role, value in WIDE_CUTS.items() if role in self.settings
        }
        return [
            convert_to_builtins(self.function.call(self.rows, settings))
            for _ in range(REPEAT_COUNT)
        ]

    def repeat_call(self) -> list[Any]:
        if not self.is_sampler:
            return [None]
        return [
            attempt(self.function.draw_tokens, self.rows, self.settings)
            for _ in range(REPEAT_COUNT)
        ]

    def identify_algorithms(self, varies: bool) -> None:
        binding = self.binding
        name = self.target.signature.name
        if "draft" in binding.parameters:
            binding.algorithms = ["speculative"]
            return
        roles = record_stages(self.target, binding, self.evidence)
        requested = binding.overrides.get("algorithms", [])
        is_random = varies or self.evidence.matches(RANDOM_CALL)
        if "values" not in binding.parameters and roles == ["n"]:
            binding.result = "indices"
        elif self.is_sampler and (
            "greedy" in requested
            or (
                not requested
                and re.search("greedy|argmax", name)
                and not (varies and roles)
            )
        ):
            binding.algorithms = ["greedy"]
        elif self.is_sampler and not (is_random or requested or "sampl" in name):
            detail = "It returns the same integer in every call, which may be a count or a token."
            raise UnsupportedError("unknown-algorithm", detail, "algorithms")
        elif self.is_sampler:
            self.leave_unchecked("repetition_penalty", "no_repeat_ngram")
            binding.algorithms = binding.algorithms or ["categorical"]
        elif not roles and "softmax" in name:
            binding.algorithms = ["temperature"]
        elif "n" in roles and (len(roles) > 1 or binding.result != "logits"):
            self.leave_unchecked("no_repeat_ngram")
        if "repetition_penalty" in binding.algorithms:
            self.probe_penalty()
        if not binding.algorithms:
            detail = "No parameter is known as a temperature, k, p or other setting to check."
            raise UnsupportedError("unknown-algorithm", detail, "parameters")

    def leave_unchecked(self, *algorithms: str) -> None:
        for algorithm in algorithms:
            if algorithm in self.binding.algorithms:
                self.binding.algorithms.remove(algorithm)
                self.binding.unchecked.append(algorithm)

    def probe_penalty(self) -> None:
        """The kata's penalty scales logits. One that is subtracted is another algorithm."""
        binding = self.binding
        has_history = (
            "history" in binding.parameters and binding.history_container != "none"
        )
        if not has_history or {binding.input, binding.result_scale} != {"logits"}:
            self.leave_unchecked("repetition_penalty")
            return
        values = attempt(
            self.function.compute_values, self.rows, {"history": PROBE_HISTORY}
        )
        if values is not None and not np.allclose(values, self.rows):
            if np.allclose(values - np.round(values - self.rows), self.rows):
                raise UnsupportedError(
                    "unknown-algorithm",
                    "It subtracts its penalty from the logits, and no kata does.",
                )
            self.leave_unchecked("repetition_penalty")

    def probe_batch(self) -> None:
        binding = self.binding
        if binding.rank == 1:
            return
        rows = embed_in_batch(self.rows, binding.input, binding.input)
        read = (
            self.function.draw_tokens
            if self.is_sampler
            else self.function.compute_values
        )
        is_dense = binding.result not in ("indices", "pairs")
        binding.is_batched = (
            is_dense
            and attempt(read, rows, self.settings) is not None
            and not self.evidence.claims_single_row()
            and (
                self.evidence.mentions_batch()
                or bool(attempt(self.has_independent_rows, rows))
            )
        )
        binding.add_convention("single-row", is_dense and not binding.is_batched)

    def has_independent_rows(self, rows: Any) -> bool:
        """Compares the target with itself: code for one row may run on several and mix them."""
        if not self.is_sampler:
            compute = self.function.compute_distribution
            separate = [compute(row[None], self.settings)[0] for row in rows]
            together = compute(rows, self.settings)
            return bool(np.allclose(separate, together, atol=1e-4, equal_nan=True))
        if not any(role in self.binding.parameters for role in CUT_ROLES):
            return True
        settings = self.settings | {
            role: value for role, value in NARROW_CUTS.items() if role in self.settings
        }
        separate = [self.list_supports(row[None], settings)[0] for row in rows]
        return separate == self.list_supports(rows, settings)

    def list_supports(self, rows: Any, settings: Settings) -> list[set[int]]:
        draws = [self.function.draw_tokens(rows, settings) for _ in range(DRAW_COUNT)]
        return [set(tokens) for tokens in zip(*draws)]

    def probe_numbers(self) -> None:
        binding = self.binding
        cut_settings = {
            role: self.settings[role] for role in CUT_ROLES if role in self.settings
        }
        values = self.function.compute_values(self.rows, cut_settings)[0]
        kept = values[np.isfinite(values) & (values != 0) & (values > -1e4)]
        for decimals in range(1, MAX_DECIMALS + 1):
            if len(kept) > 1 and np.allclose(
                kept,
                kept.round(decimals),
                rtol=1e-7 if binding.dtype == "float32" else 1e-13,
                atol=0,
            ):
                binding.decimals = decimals
                binding.add_convention("rounded-output")
                break
        if binding.result_scale == "logits":
            binding.add_convention("unscaled-result", self.scales_only_its_cut())
            binding.add_convention(
                "finite-mask", bool((np.isfinite(values) & (values <= -1e4)).any())
            )
            return
        # Probabilities that were only masked are weights. Any other wrong sum is a bug.
        tolerance = 10.0 ** -(binding.decimals or 5)
        are_masked = np.allclose(kept, PROBE_PROBS[values > 0], atol=tolerance) and len(
            kept
        ) < len(values)
        binding.add_convention("unnormalised-weights", are_masked)

    def scales_only_its_cut(self) -> bool:
        """Returns true if the temperature moves the nucleus, and the kept logits stay as given."""
        if not {"temperature", "top_p"} <= set(self.binding.algorithms):
            return False
        cold, hot = (
            self.function.compute_values(self.rows, {"p": 0.6, "temperature": value})
            for value in (0.2, 1.0)
        )
        is_cold_kept, is_hot_kept = cold > -1e4, hot > -1e4
        return bool(
            is_cold_kept.sum() < is_hot_kept.sum()
            and np.allclose(cold[is_cold_kept], self.rows[is_cold_kept])
        )

    def find_support(self, probs: list[float], settings: Settings) -> set[int]:
        rows = convert_scale(np.array([probs]), "probs", self.binding.input)
        if self.is_sampler:
            return self.list_supports(rows, settings)[0]
        return set(
            np.flatnonzero(
                self.function.compute_distribution(rows, settings) > 1e-6
            ).tolist()
        )
