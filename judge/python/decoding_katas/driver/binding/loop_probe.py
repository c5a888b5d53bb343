"""Completes the binding of a decoding loop."""

from ..request import AutomatonModel
from .arrays import flatten
from .conventions import DISTINCT, DRAW_COUNT, StageProbe
from .data import Settings
from .evidence import RANDOM_CALL
from .naming import CONTEXT_LENGTH
from .probing import (
    GENERATOR_CREATION,
    attempt,
    identify_rng,
    record_stages,
    reject_unknown_settings,
)
from .sequence import read_tokens
from .sequence_probe import CHAIN, PROMPT, SequenceProbe, build_model

SHORT_CONTEXT_LENGTH = 8
BATCH_STEP_COUNT = 6
# These tokens of `CHAIN` are distinct, so a result that stops early is never a suffix of them.
CROPPED_STEP_COUNT = 15


class LoopProbe(SequenceProbe):
    def complete_binding(self) -> None:
        binding = self.binding
        binding.input = self.infer_model_scale() or "logits"
        self.select_model_layout()
        self.probe_sequence_conventions()
        varies = identify_rng(
            self.evidence,
            self.function.random_source,
            lambda: self.draw_tokens(DISTINCT, self.settings),
        )
        record_stages(self.target, binding, self.evidence)
        reject_unknown_settings(
            self.target,
            self.function.random_source,
            lambda: self.draw_tokens(DISTINCT, {}),
        )
        pipeline_stages = ("temperature", "top_k", "top_p")
        binding.unchecked += [
            name for name in binding.algorithms if name not in pipeline_stages
        ]
        binding.algorithms = [
            name for name in binding.algorithms if name in pipeline_stages
        ]
        # A constant seed hides the draws, but a branch that is never taken makes none.
        may_draw = binding.rng != "none" or self.evidence.matches(GENERATOR_CREATION)
        is_random = varies or (
            may_draw
            and self.evidence.matches(RANDOM_CALL)
            and "greedy" not in self.target.signature.name
        )
        if "greedy" in binding.overrides.get("algorithms", []) or not is_random:
            binding.unchecked += binding.algorithms
            binding.algorithms = ["greedy"]
        binding.algorithms = binding.algorithms or ["categorical"]
        StageProbe(
            binding,
            self.evidence,
            lambda probs, settings: set(self.draw_tokens(probs, settings)),
        ).record_conventions()
        if not {"single-step", "speculative-loop"} & set(binding.conventions):
            self.probe_cropping()
            if self.takes_prompt_matrix():
                self.probe_batch()

    def takes_prompt_matrix(self) -> bool:
        binding = self.binding
        is_matrix = binding.container in ("torch", "numpy") and binding.rank == 2
        is_plain = binding.stop_token is None and not binding.result_start_count
        return is_matrix and is_plain and "prompt" in binding.parameters

    def generate_rows(
        self, prompts: list[list[int]], eos: int | None
    ) -> list[list[int]]:
        """Returns the new tokens of each of two rows."""
        function = self.function
        function.model_calls = []
        function.second_prompt = prompts[1]
        settings = self.settings | {"max_new_tokens": BATCH_STEP_COUNT, "eos": eos}
        try:
            result = function.call(self.chain_model, prompts[0], settings)
        finally:
            function.second_prompt = None
        for key in self.binding.result_keys:
            result = result[key]
        first_row, second_row = result
        return [
            function.extract_new_tokens(
                read_tokens(row, function.eos), PROMPT, settings
            )
            for row in (first_row, second_row)
        ]

    def probe_batch(self) -> None:
        """Compares the target with itself: a row must not depend on the other row."""
        binding = self.binding
        # The second row runs ahead of the first, and reaches `eos` before it.
        prompts = [PROMPT, [*PROMPT[:-1], CHAIN[1]]]
        eos = CHAIN[3] if "eos" in binding.parameters else None
        load_error = self.target.load_error
        rows = attempt(self.generate_rows, prompts, eos)
        self.target.load_error = load_error
        if rows is None:
            binding.add_convention("single-row", self.evidence.mentions_batch())
            return
        for prompt, row in zip(prompts, rows):
            alone = self.generate(
                self.chain_model, prompt, max_new_tokens=BATCH_STEP_COUNT, eos=eos
            )
            # A result that omits `eos` may fill its position with anything.
            expected = (
                alone[: alone.index(eos)] if eos is not None and eos in alone else alone
            )
            if row[: len(expected)] == expected:
                is_padding = len(set(row[len(expected) :]) - {eos}) <= 1
                binding.add_convention("continues-finished-rows", not is_padding)
            elif self.evidence.mentions_batch():
                binding.defect = binding.defect or (
                    f"A row's tokens depend on the other rows of the batch. With eos = {eos}, "
                    f"the prompt {prompt} gives {alone} alone, but {row} in the batch {prompts}. "
                    "Keep a finished flag for each row, and stop when all are set."
                )
            else:
                binding.add_convention("single-row")

    def probe_cropping(self) -> None:
        """Past the context length a loop may stop or raise, but may not lose its first tokens."""
        environment = self.target.environment
        load_error = self.target.load_error
        environment.context_length = SHORT_CONTEXT_LENGTH
        tokens = attempt(
            self.generate, self.chain_model, PROMPT, max_new_tokens=CROPPED_STEP_COUNT
        )
        environment.context_length = CONTEXT_LENGTH
        # No check reaches the code that only this probe runs.
        self.target.load_error = load_error
        expected = CHAIN[:CROPPED_STEP_COUNT]
        # The model's last input and one more token.
        max_kept_count = SHORT_CONTEXT_LENGTH + 1
        if (
            tokens
            and len(tokens) <= max_kept_count
            and tokens == expected[-len(tokens) :]
        ):
            self.binding.defect = (
                "Generated tokens are lost once the sequence exceeds the context length. With a "
                f"context length of {SHORT_CONTEXT_LENGTH} and a prompt of {len(PROMPT)} tokens, "
                f"it generated {expected}, but its result has only {tokens} as new tokens. Crop "
                "a copy for the model's input, and keep the whole sequence for the result."
            )

    def read_best_tokens(
        self, model: AutomatonModel, prompt: list[int], settings: Settings
    ) -> list[int]:
        """Also finds where the tokens are in a tuple or dict."""
        result = self.function.call(model, prompt, settings)
        if result is None and "print" in self.target.hints.called_names:
            self.binding.add_convention("prints-result")
            self.function.model_calls = self.model_calls = []
            result = self.function.call(model, prompt, settings)
        if isinstance(result, tuple | dict) and not self.binding.result_keys:
            keys = result if isinstance(result, dict) else range(len(result))
            sequences = {
                key: attempt(read_tokens, result[key], 0) or [] for key in keys
            }
            [first_token] = self.function.swap_tokens(CHAIN[:1])
            # A record may also hold the prompt, a mask or a count.
            candidates = [key for key in keys if first_token in sequences[key]]
            candidates.sort(key=lambda key: len(sequences[key]) == 1)
            self.binding.result_keys = candidates[:1]
        for key in self.binding.result_keys:
            result = result[key]
        self.binding.result = (
            "text"
            if any(isinstance(item, str) for item in flatten(result))
            else "tokens"
        )
        tokens = read_tokens(result, self.function.eos)
        return self.function.extract_new_tokens(tokens, prompt, settings)

    def draw_tokens(self, probs: list[float], settings: Settings) -> list[int]:
        self.function.model_calls = []
        model = build_model([probs])
        settings = settings | {"max_new_tokens": DRAW_COUNT}
        call_count = DRAW_COUNT if "single-step" in self.binding.conventions else 1
        return flatten(
            [
                self.function.generate_tokens(model, [0], settings)
                for _ in range(call_count)
            ]
        )
