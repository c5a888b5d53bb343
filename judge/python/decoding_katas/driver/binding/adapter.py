"""Presents a bound target as the function of one kata."""

import math
import operator
from typing import Any

import numpy as np

from ..calls import Solution
from ..padding import RowPadding
from ..sources import SourceFile
from .arrays import CASE_ROW_INDEX, convert_scale, embed_in_batch, flatten
from .data import Binding, Settings
from .loading import load_root
from .randomness import RandomSource
from .sequence import Beam, SequenceFunction, compute_log_probability
from .step import StepFunction
from .target import Target

# The scale of each kata parameter that holds the vector.
VECTOR_SCALES = {
    "logits": "logits",
    "probs": "probs",
    "rows": "probs",
    "target": "probs",
}
# A softmax in single precision often sums to this. torch accumulates in double precision, so its
# running total of probabilities that were only rounded ends at 1.
SHORT_TOTAL = 1 - 2**-23


class Adapter:
    def __init__(
        self, target: Target, binding: Binding, request: dict[str, Any]
    ) -> None:
        self.binding = binding
        self.check = request["check"]
        row_count = self.check["row_count"]
        self.row_index = CASE_ROW_INDEX if row_count > 1 else 0
        self.padding = RowPadding(row_count - 1, leading_count=self.row_index)
        self.parameters: list[str] = request["parameters"]
        self.random_source = RandomSource(binding)
        self.step = StepFunction(target, binding, self.random_source)
        self.sequence = SequenceFunction(target, binding, self.random_source)
        # The call loop repeats the same argument objects, which are converted once.
        self.arguments: tuple[Any, ...] = ()
        self.settings: Settings = {}
        self.rows: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if not self.arguments or any(map(operator.is_not, arguments, self.arguments)):
            self.convert_arguments(dict(zip(self.parameters, arguments)))
            self.arguments = arguments
        if self.binding.kind == "step":
            return self.run_step()
        model = self.settings["model"]
        prompt = self.settings["prompt"]
        if self.binding.kind == "loop":
            return self.sequence.generate_tokens(model, prompt, self.settings)
        beams = self.sequence.search_beams(model, prompt, self.settings)
        scored_beams = [(beam.tokens, self.convert_score(beam)) for beam in beams]
        return [(tokens, score) for tokens, score in scored_beams if score != -math.inf]

    def convert_arguments(self, arguments: Settings) -> None:
        settings = {
            name: value
            for name, value in arguments.items()
            if name not in self.check["fixed"]
        }
        if "model" in settings:
            self.rows = settings["model"].rows
        elif self.check["kata"] == "no_repeat_ngram":
            vocabulary_size = max(settings["history"], default=0) + 2
            self.rows = np.zeros((self.check["row_count"], vocabulary_size))
        else:
            name = self.parameters[0]
            self.rows = self.build_rows(settings.pop(name), VECTOR_SCALES[name])
        if "ps" in settings:
            settings["p"] = float(settings.pop("ps")[0])
        if "draft" in settings:
            settings["draft"] = convert_scale(
                settings["draft"], "probs", self.binding.input
            )
        is_full_mass = 1.0 in (settings.get("p"), settings.get("mass"))
        if is_full_mass and self.receives_single_precision_probs():
            self.rows = self.rows * SHORT_TOTAL
        if settings.get("k") == 0:
            del settings["k"]
        if "k" in settings and "raises-at-large-k" in self.binding.conventions:
            settings["k"] = min(settings["k"], self.rows.shape[1])
        self.settings = settings
        if self.binding.kind == "step":
            self.step.retain_inputs(self.rows, settings)

    def receives_single_precision_probs(self) -> bool:
        binding = self.binding
        is_vector = binding.kind == "step" and self.parameters[0] != "logits"
        return is_vector and (binding.input, binding.dtype) == ("probs", "float32")

    def build_rows(self, values: Any, scale: str) -> Any:
        convert = convert_scale if self.check["row_count"] == 1 else embed_in_batch
        return convert(np.atleast_2d(values), scale, self.binding.input)

    def run_step(self) -> Any:
        kata = self.check["kata"]
        index = self.row_index
        if kata == "no_repeat_ngram" and "values" not in self.binding.parameters:
            return sorted(set(flatten(self.step.call(self.rows, self.settings))))
        if self.binding.result in ("token", "word"):
            tokens = self.step.draw_tokens(self.rows, self.settings)
            return tokens if kata == "batch" else tokens[index]
        if kata == "no_repeat_ngram":
            return np.flatnonzero(
                self.step.compute_values(self.rows, self.settings)[index] < 0
            )
        if kata == "repetition_penalty":
            return self.step.compute_values(self.rows, self.settings)[index]
        return self.step.compute_distribution(self.rows, self.settings)[index]

    def convert_score(self, beam: Beam) -> float:
        """Returns the beam's score as a summed log-probability."""
        conventions = self.binding.conventions
        if beam.score is None or "mean-scores" in conventions:
            return compute_log_probability(
                self.settings["model"], self.settings["prompt"], beam.tokens
            )
        if "probability-scores" in conventions:
            return math.log(beam.score) if beam.score > 0 else -math.inf
        return -beam.score if "negated-scores" in conventions else beam.score


def load_bound_solution(files: list[SourceFile], request: dict[str, Any]) -> Solution:
    binding = Binding(**request["binding"])
    target = Target(load_root(files, request.get("module"), binding), binding)
    adapter = Adapter(target, binding, request)
    return Solution(
        adapter,
        adapter.random_source,
        request["returns"],
        request["takes_rng"],
        padding=adapter.padding,
    )
