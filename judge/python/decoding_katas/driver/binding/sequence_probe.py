"""Probes a function that runs a model: a decoding loop or a beam search."""

import reprlib
from typing import Any

import numpy as np

from ..backend import Backend
from ..request import AutomatonModel
from .arrays import convert_scale
from .data import Binding, Settings, UnsupportedError
from .evidence import Evidence
from .naming import recognise_name
from .probing import (
    Layout,
    LayoutMismatch,
    attempt,
    combine_layouts,
    list_containers,
    list_probe_settings,
    list_rng_layouts,
    select_layout,
)
from .randomness import RandomSource
from .sequence import EndlessLoopError, ModelCall, SequenceFunction
from .target import Target

VOCABULARY_SIZE = 16
PROMPT = [1, 2, 3]
STEP_COUNT = 20
# The chain model's continuation of `PROMPT`. It visits every token.
CHAIN = [(PROMPT[-1] + 5 * step) % VOCABULARY_SIZE for step in range(1, STEP_COUNT + 1)]
LONG_PROMPT_LENGTH = 2000
MODEL_WRAPPERS = ("none", "tuple", "object", "triple")


def build_model(weights: Any, *, by_step: bool = False) -> AutomatonModel:
    """Returns a model whose row depends on the last token, or on the context's length."""
    rows = convert_scale(np.array(weights), "probs", "log_probs")
    return AutomatonModel(Backend(), rows, *((1, 0, 1) if by_step else (0, 1, 0)))


def build_chain_weights() -> Any:
    """After each token, the one that is 5 above it is almost certain."""
    noise = np.random.default_rng(0).uniform(1e-9, 2e-9, (VOCABULARY_SIZE,) * 2)
    return np.roll(np.eye(VOCABULARY_SIZE), 5, axis=1) + noise


class SequenceProbe:
    """Finds the layout, and the conventions on the prompt, the length and `eos`."""

    def __init__(self, target: Target, binding: Binding, evidence: Evidence) -> None:
        self.target = target
        self.binding = binding
        self.evidence = evidence
        self.function = SequenceFunction(target, binding, RandomSource(binding))
        self.chain_model = build_model(build_chain_weights())
        # Settings with which the target runs.
        self.settings: Settings = {}
        self.model_calls: list[ModelCall] = []
        self.has_run_endlessly = False
        # The errors that came before any call of the model, by the layout of the arguments.
        self.early_errors: dict[tuple[Any, ...], Exception] = {}

    def list_settings(self) -> list[Settings]:
        return list_probe_settings(self.target)

    def read_best_tokens(
        self, model: AutomatonModel, prompt: list[int], settings: Settings
    ) -> list[int]:
        return self.function.generate_tokens(model, prompt, settings)

    def generate(
        self, model: AutomatonModel, prompt: list[int], **settings: Any
    ) -> list[int]:
        self.function.model_calls = self.model_calls = []
        return self.read_best_tokens(model, prompt, self.settings | settings)

    def list_layouts(self) -> list[Layout]:
        binding = self.binding
        prompt = self.target.signature.find("prompt")
        containers = list_containers(
            binding, self.evidence, prompt.annotation if prompt else ""
        )
        prompts: list[Layout] = [
            {"container": container, "rank": rank}
            for container in binding.list_choices("container", containers)
            for rank in binding.list_choices(
                "rank", [2, 1] if container == "torch" else [1, 2]
            )
        ]
        if not prompt:
            prompts = [{"container": "list", "rank": 1}]
            if self.target.signature.find("start"):
                prompts.append({"container": "words", "rank": 1})
        elif "container" not in binding.overrides:
            texts = [{"container": "text", "rank": rank} for rank in (1, 2)]
            is_text = (
                "str" in prompt.annotation
                or isinstance(prompt.default, str)
                or self.target.signature.find("tokenizer", "word_indices", "encode")
            )
            prompts = texts + prompts if is_text else prompts + texts
            if self.evidence.matches(rf"\b{prompt.name}(\[.|\.)input_ids"):
                prompts.insert(0, {"container": "encoding", "rank": 2})
        model_containers = [
            *list_containers(binding, self.evidence, ""),
            "dict",
            "pairs",
        ]
        if self.evidence.matches(r"\.data\b"):
            model_containers.append("scalars")
        if self.has_word_tokens():
            prompts = [{"container": "words", "rank": 1}, *prompts]
        outputs = [
            {
                "model_container": container,
                "dtype": binding.overrides.get(
                    "dtype", "float32" if container == "torch" else "float64"
                ),
            }
            for container in model_containers
        ]
        has_positions = self.evidence.matches(r"\[[^\]]*-1\]|, -1,")
        plain_shape = {
            "model_has_positions": has_positions,
            "model_adds_batch": False,
            "model_has_positions_last": False,
        }
        shapes = [plain_shape, plain_shape | {"model_has_positions": not has_positions}]
        if self.evidence.matches(r"\[(0|:), -1|\[0\]"):
            shapes.append(plain_shape | {"model_adds_batch": True})
        if self.evidence.matches(r", :, -1\]"):
            shapes.append(plain_shape | {"model_has_positions_last": True})
        indexes_special_token = self.evidence.matches(r"(?i)\[[^\]]*(eos|end_|unk)")
        return combine_layouts(
            [
                {"has_spare_token": flag}
                for flag in sorted({False, indexes_special_token})
            ],
            list_rng_layouts(self.target, binding),
            shapes,
            prompts,
            outputs,
            [{"model_wrapper": wrapper} for wrapper in MODEL_WRAPPERS],
        )

    def has_word_tokens(self) -> bool:
        """Returns true if the tokens are strings, as in `end_token="</s>"` with no tokenizer."""
        signature = self.target.signature
        if signature.find("tokenizer", "word_indices", "encode"):
            return False
        return any(
            item.role in ("eos", "start")
            and (isinstance(item.default, str) or "str" in item.annotation)
            for item in signature.parameters
        )

    def select_model_layout(self) -> None:
        try:
            select_layout(
                self.target, self.binding, self.list_layouts(), self.run_chain
            )
        except Exception:
            name = self.binding.parameters.get("max_new_tokens")
            if self.has_run_endlessly and self.target.ignores_parameter(
                "max_new_tokens"
            ):
                detail = f"It never reads `{name}`, so it runs for ever unless the model stops it."
                raise UnsupportedError("never-returns", detail) from None
            raise

    def count_start_tokens(self, prompt: list[int]) -> int:
        """Returns how many tokens the model's first input has before `prompt`."""
        contexts = [call.context for call in self.model_calls]
        # A recurrent model may receive the prompt one token at a time.
        first_inputs = [context[-1:] for context in contexts[: len(prompt)]]
        if prompt and first_inputs == [[token] for token in prompt]:
            return 0
        if contexts and contexts[0] in (prompt, prompt[-1:], prompt[:-1]):
            return 0
        if contexts and contexts[0][1:] == prompt:
            return 1
        raise UnsupportedError(
            "call-failed", "It does not give the prompt to the judge's model."
        )

    def run_chain(self) -> LayoutMismatch:
        """The first tokens must be those that the model makes almost certain."""
        binding = self.binding
        key = (
            binding.container,
            binding.rank,
            binding.rng_argument,
            binding.unknown_value,
            binding.has_spare_token,
        )
        if key in self.early_errors:
            raise self.early_errors[key]
        errors: list[Exception] = []
        has_called_model = False
        for settings in self.list_settings():
            self.settings = settings
            self.function.model = None
            binding.context_start_count = binding.result_start_count = 0
            binding.gives_last_token_after_start = False
            binding.result_keys = []
            try:
                tokens = self.generate(
                    self.chain_model, PROMPT, max_new_tokens=STEP_COUNT
                )
            except Exception as error:  # noqa: BLE001 - Raised below unless other settings run.
                self.has_run_endlessly |= isinstance(error, EndlessLoopError)
                has_called_model |= bool(self.model_calls)
                errors.append(error)
                continue
            prompt = self.function.get_visible_prompt(PROMPT)
            if self.count_start_tokens(prompt):
                start_token = self.model_calls[0].context[0]
                binding.context_start_count = 1
                binding.gives_last_token_after_start = all(
                    len(call.context) == 1 for call in self.model_calls
                )
                tokens = self.generate(
                    self.chain_model, PROMPT, max_new_tokens=STEP_COUNT
                )
                if tokens[:1] == [start_token] and tokens[:2] != CHAIN[:2]:
                    binding.result_start_count = 1
                    del tokens[0]
            new_tokens = (
                tokens[len(prompt) :] if tokens[: len(prompt)] == prompt else tokens
            )
            is_valid = new_tokens and all(
                0 <= token < VOCABULARY_SIZE for token in tokens
            )
            if not is_valid:
                raise UnsupportedError(
                    "unknown-result",
                    f"Its result was read as the tokens {reprlib.repr(tokens)}.",
                )
            ignores_input = new_tokens[:2] not in (CHAIN[:1], CHAIN[:2])
            # Code that accepts several shapes may squeeze a prompt of one token in some of them.
            short_result = attempt(
                self.generate, self.chain_model, PROMPT[-1:], max_new_tokens=STEP_COUNT
            )
            return LayoutMismatch(ignores_input, len(errors) + (short_result is None))
        if not has_called_model:
            self.early_errors[key] = errors[0]
        raise errors[0]

    def probe_sequence_conventions(self) -> None:
        binding = self.binding
        prompt = self.function.get_visible_prompt(PROMPT)
        tokens = self.generate(self.chain_model, PROMPT, max_new_tokens=STEP_COUNT)
        binding.repeats_cached_tokens = any(
            call.context[: 2 * len(PROMPT)] == 2 * PROMPT for call in self.model_calls
        )
        self.probe_context()
        binding.add_convention("adds-start-token", binding.context_start_count > 0)
        for role, path in self.target.environment.attribute_paths.items():
            binding.parameters.setdefault(role, path)
        if prompt and tokens[: len(prompt)] == prompt:
            binding.add_convention("includes-prompt")
            tokens = tokens[len(prompt) :]
        self.reject_misreading(tokens)
        name = binding.parameters.get("max_new_tokens")
        if name is None and len(tokens) == 1:
            binding.add_convention("single-step")
            self.probe_context_limit()
            return
        if name is None:
            raise UnsupportedError(
                "unknown-parameter",
                "No parameter is known for `max_new_tokens`.",
                "parameters",
            )
        stops_early = len(tokens) <= VOCABULARY_SIZE and tokens == CHAIN[: len(tokens)]
        if (
            stops_early
            and not self.target.ignores_parameter("max_new_tokens")
            and not self.counts_prompt(tokens)
        ):
            tokens = self.find_stop_token(len(tokens))
        if "new" not in name.lower() and self.counts_prompt(tokens):
            binding.add_convention("length-includes-prompt")
            missing_count = STEP_COUNT - len(prompt) - len(tokens)
            binding.length_start_count = max(missing_count, 0)
        binding.add_convention("speculative-loop", "draft_model" in binding.parameters)
        tokens = (
            attempt(
                self.generate, self.chain_model, PROMPT, max_new_tokens=6, eos=CHAIN[3]
            )
            or []
        )
        if len(tokens) > 4 and set(tokens[3:]) == {CHAIN[3]}:
            binding.pads_with_eos = True
            del tokens[4:]
        binding.add_convention("omits-eos", tokens == CHAIN[:3])
        if tokens in (CHAIN[:3], CHAIN[:4]) or self.claims_to_stop_at_eos():
            source = "tokenizer" if binding.stop_token is None else "eos"
            binding.parameters.setdefault("eos", source)
        self.probe_context_limit()

    def claims_to_stop_at_eos(self) -> bool:
        """Returns true if the loop has a `break` on a comparison with the tokenizer's `eos`."""
        return any(
            "eos" in hints
            and recognise_name(name) == "eos"
            and self.evidence.matches(rf"tokenizer\.{name}\b")
            for name, hints in self.target.hints.uses.items()
        )

    def find_stop_token(self, token_count: int) -> list[int]:
        """The chain has ended after `token_count` tokens. Returns it without that stop."""
        binding = self.binding
        # The result may include the stop token or omit it.
        for stop_token in [*CHAIN[max(token_count - 1, 0) : token_count + 1], -1]:
            binding.stop_token = stop_token
            self.function.model = None
            tokens = attempt(
                self.generate, self.chain_model, PROMPT, max_new_tokens=STEP_COUNT
            )
            if tokens and len(tokens) >= VOCABULARY_SIZE > token_count:
                binding.add_convention("fixed-stop-token")
                return tokens
        binding.stop_token = self.function.model = None
        if token_count == 1:
            # No loop is meant to ignore its length and return one token, so the checks judge it.
            return CHAIN[:1]
        detail = f"It stops after {token_count} of {STEP_COUNT} tokens, and no parameter says why."
        raise UnsupportedError("fixed-setting", detail)

    def counts_prompt(self, new_tokens: list[int]) -> bool:
        """`new_tokens` are the result of a call for `STEP_COUNT` tokens after `PROMPT`."""
        binding = self.binding
        if "draft_model" in binding.parameters:
            # The last round may overshoot, so only a long prompt shows it.
            prompt = PROMPT * 4
            tokens = self.generate(self.chain_model, prompt, max_new_tokens=STEP_COUNT)
            return len(tokens) < STEP_COUNT
        prompt_length = len(self.function.get_visible_prompt(PROMPT))
        counts = {prompt_length, prompt_length + binding.context_start_count} - {0}
        return STEP_COUNT - len(new_tokens) in counts

    def probe_context_limit(self) -> None:
        binding = self.binding
        long_prompt = [0] * LONG_PROMPT_LENGTH
        attempt(self.generate, self.chain_model, long_prompt, max_new_tokens=1)
        if (
            "prompt" in binding.parameters
            and self.model_calls
            and 1 < len(self.model_calls[0].context) < LONG_PROMPT_LENGTH
        ):
            binding.context_limit = len(self.model_calls[0].context)

    def probe_context(self) -> None:
        first, *later = self.model_calls
        is_stepwise = self.binding.gives_last_token_after_start
        if not later or (
            len(later[-1].context) > len(first.context) and not is_stepwise
        ):
            return
        if self.binding.context_start_count and not is_stepwise:
            detail = (
                "It adds a start token, and then passes the model only the last token."
            )
            raise UnsupportedError("call-failed", detail)
        has_state = self.target.environment.has_guessed_method or any(
            call.has_extra_arguments for call in later
        )
        if has_state and len(later[-1].context) > 1:
            raise UnsupportedError(
                "call-failed",
                "It passes the model a second sequence, which the judge's model lacks.",
            )
        # A model that reads only the last token needs no state, so any cache suits it.
        self.binding.add_convention("own-cache", has_state)
        self.binding.add_convention(
            "last-token-only", not has_state and len(first.context) <= 1
        )

    def reject_misreading(self, new_tokens: list[int]) -> None:
        """Where the judge has guessed how the model is used, a wrong chain may be its own fault."""
        binding = self.binding
        has_guessed = (
            self.target.environment.has_guessed_method
            or binding.context_start_count
            or "own-cache" in binding.conventions
            or "prints-result" in binding.conventions
            or "source" in binding.parameters
        )
        is_chain = new_tokens[:STEP_COUNT] == CHAIN[: len(new_tokens)]
        has_other_items = len(new_tokens) >= 2 * STEP_COUNT and not is_chain
        if has_other_items or (has_guessed and not is_chain):
            raise UnsupportedError(
                "unknown-result",
                f"For a model that gives {CHAIN}, its result was read as {new_tokens[:STEP_COUNT]}.",
            )

    def infer_model_scale(self) -> str | None:
        name = self.binding.parameters.get("model", "self")
        return self.binding.overrides.get("input") or self.evidence.infer_model_scale(
            name
        )
