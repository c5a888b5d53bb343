"""Completes the binding of a beam search."""

import inspect
import linecache
import re

import numpy as np

from ..request import AutomatonModel
from .data import Settings, UnsupportedError
from .probing import (
    Layout,
    LayoutMismatch,
    attempt,
    list_containers,
    reject_unknown_settings,
    select_layout,
)
from .sequence import Beam, compute_log_probability
from .sequence_probe import (
    CHAIN,
    PROMPT,
    SequenceProbe,
    build_chain_weights,
    build_model,
)


class BeamSearchProbe(SequenceProbe):
    def list_settings(self) -> list[Settings]:
        return [{"width": 2}]

    def read_best_tokens(
        self, model: AutomatonModel, prompt: list[int], settings: Settings
    ) -> list[int]:
        return self.function.search_beams(model, prompt, settings)[0].tokens

    def complete_binding(self) -> None:
        binding = self.binding
        binding.algorithms = ["beam_search"]
        is_table = binding.kind == "table_beam_search"
        name = binding.parameters.get("values", "")
        scale = (
            (binding.overrides.get("input") or self.evidence.infer_input_scale(name))
            if is_table
            else self.infer_model_scale()
        )
        if not scale and self.adds_scores():
            scale = "log_probs"
            binding.add_convention("assumes-log-probs")
        if not scale:
            detail = "Nothing says whether it searches logits, probabilities or log-probabilities."
            raise UnsupportedError("unknown-input", detail, "input")
        binding.input = scale
        if is_table:
            select_layout(
                self.target, binding, self.list_table_layouts(), self.run_table
            )
        else:
            self.select_model_layout()
            self.probe_sequence_conventions()
        if "width" not in binding.parameters:
            raise UnsupportedError(
                "unknown-parameter", "No parameter is known for `width`.", "parameters"
            )
        self.probe_scores()
        if scale == "probs":
            model = build_model([[0.5, 0.0, 0.3, 0.2]])
            tokens = attempt(self.generate, model, PROMPT, width=2, max_new_tokens=5)
            binding.add_convention("raises-at-zero-probability", tokens is None)
        if "eos" in binding.parameters and not is_table:
            attempt(self.probe_finished_beams)
            attempt(self.probe_last_step)

    def adds_scores(self) -> bool:
        """Returns true if it adds up unnamed values that nothing suggests are logits."""
        evidence = self.evidence
        module_source = "".join(
            linecache.getlines(inspect.getfile(self.target.source.function))
        )
        may_be_logits = evidence.matches(r"torch\.|\.topk\(") and not re.search(
            r"(?i)log_?softmax|nll|log.?prob", module_source
        )
        return evidence.matches(r"(?i)score\w* \+|\] \+ \w*score") and not may_be_logits

    def list_table_layouts(self) -> list[Layout]:
        binding = self.binding
        values = self.target.signature.find("values")
        containers = list_containers(
            binding, self.evidence, values.annotation if values else ""
        )
        return [
            {
                "container": container,
                "rank": rank,
                "is_transposed": is_transposed,
                "dtype": "float32" if container == "torch" else "float64",
            }
            for is_transposed in (False, True)
            for container in binding.list_choices("container", containers)
            for rank in binding.list_choices("rank", [2, 3])
        ]

    def run_table(self) -> LayoutMismatch:
        self.function.model = None
        tokens = self.generate(
            build_model(build_chain_weights(), by_step=True),
            PROMPT,
            width=2,
            max_new_tokens=5,
        )
        if len(tokens) != 5:
            raise UnsupportedError(
                "unknown-result",
                f"For a table of 5 rows, its result was read as {tokens}.",
            )
        return LayoutMismatch()

    def probe_scores(self) -> None:
        binding = self.binding
        model = build_model(
            np.random.default_rng(0).uniform(0.1, 1, (8, 8)) ** 3, by_step=True
        )

        def search_beams() -> list[Beam]:
            self.function.model_calls = []
            settings = {"width": 3, "max_new_tokens": 4}
            return self.function.search_beams(model, PROMPT, settings)

        # A default may be a length penalty, which the conventions below recognise.
        reject_unknown_settings(
            self.target,
            self.function.random_source,
            search_beams,
            self.target.unknown_parameters,
        )
        beams = search_beams()
        binding.add_convention("best-beam-only", len(beams) == 1)
        if beams[0].score is None:
            binding.result = "tokens" if len(beams) == 1 else "sequences"
            binding.add_convention("no-scores")
            return
        binding.result = "beams"
        scores = np.array([beam.score for beam in beams])
        sums = np.array(
            [compute_log_probability(model, PROMPT, beam.tokens) for beam in beams]
        )
        for decimals in range(1, 7):
            if np.allclose(scores, scores.round(decimals), rtol=1e-13, atol=0):
                binding.decimals = decimals
                binding.add_convention("rounded-output")
                break
        tolerance = 4 * 10.0 ** -(binding.decimals or 5)
        lengths = (4, 5, 4 + len(PROMPT))
        forms = {
            "negated-scores": [-sums],
            "probability-scores": [np.exp(sums)],
            "mean-scores": [sums / length for length in lengths],
        }
        for convention, candidates in forms.items():
            binding.add_convention(
                convention,
                any(
                    np.allclose(scores, expected, atol=tolerance)
                    for expected in candidates
                ),
            )
        # Even wrong costs are read as costs, so that a failure shows more than their sign.
        binding.add_convention(
            "negated-scores",
            0 < scores[0] < scores[-1]
            and "probability-scores" not in binding.conventions,
        )
        if len(beams) > 1 and 0 < scores[0] / sums[0] < 0.99:
            binding.add_convention(
                "mean-scores", np.allclose(scores / sums, scores[0] / sums[0])
            )

    def probe_finished_beams(self) -> None:
        binding = self.binding
        eos = 0

        # Stopping at once has the best sum in both models, but the best mean only at 0.9999.
        weights = build_chain_weights()
        best_tokens = []
        for eos_weight in (1e4, 1.05):
            weights[PROMPT[-1], eos] = eos_weight
            model = build_model(weights)
            best_tokens.append(self.generate(model, PROMPT, max_new_tokens=6, eos=eos))
        binding.add_convention(
            "normalises-length", best_tokens[0] == [eos] != best_tokens[1]
        )
        # While a finished beam holds one of two slots, each step extends only one beam.
        extended = {tuple(call.context) for call in self.model_calls}
        binding.add_convention(
            "pools-finished-beams", len(extended) > len(set(map(len, extended)))
        )
        if "alpha" in binding.parameters:
            binding.unchecked.append("length_penalty")

    def probe_last_step(self) -> None:
        """Compares the target with itself: the best beam must not depend on a spare step."""
        eos = 0
        best_tokens = [CHAIN[0], eos]

        def finds_best_beam(second_token: int, step_count: int) -> bool:
            weights = build_chain_weights()
            weights[PROMPT[-1], second_token] = 0.3 / 0.7
            weights[CHAIN[0], eos] = 0.9 / 0.1
            settings = {"width": 2, "max_new_tokens": step_count, "eos": eos}
            self.function.model_calls = []
            beams = self.function.search_beams(build_model(weights), PROMPT, settings)
            return any(beam.tokens == best_tokens for beam in beams)

        if (
            not finds_best_beam(second_token=eos, step_count=2)
            and finds_best_beam(second_token=eos, step_count=3)
            and finds_best_beam(second_token=eos + 1, step_count=2)
        ):
            self.binding.defect = (
                "A beam that ends in eos at the last step is lost if another finished earlier. "
                f"With width 2, 2 steps and eos = {eos}, the beam {[eos]} has probability 0.3 and "
                f"{best_tokens} has 0.63, but the result lacks {best_tokens} unless there is a "
                "third step. After the loop, compare the remaining beams with the finished ones."
            )
