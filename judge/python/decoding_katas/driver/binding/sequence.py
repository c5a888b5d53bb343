"""Calls a decoding loop or a beam search with a stub model, and reads its result."""

import contextlib
import functools
import io
import re
from typing import Any, NamedTuple

import numpy as np

from ..encoding import InvalidReturnError, InvalidTokenError
from ..request import AutomatonModel
from .arrays import (
    build_container,
    compute_row_offsets,
    convert_record,
    convert_scale,
    convert_to_builtins,
    flatten,
)
from .data import Binding, Settings
from .randomness import RandomSource
from .stubs import (
    BOS_TOKEN,
    UNUSED_TOKEN,
    Cache,
    Fields,
    Stub,
    StubDraftModel,
    StubModel,
)
from .target import Target
from .tokenizer import TokenText, Vocabulary, format_tokens, parse_tokens

MAX_PROBE_MODEL_CALLS = 300
ACCOMPANYING_VALUES = {
    "attention_mask": 1,
    "token_types": 0,
    "source": UNUSED_TOKEN,
    "source_mask": True,
}
# The log-probability of a token that the judge adds to a model. Its probability has a logarithm.
ADDED_TOKEN_LOG_PROB = -700.0
TOKEN_KEYWORD = r"(decoder_)?input_ids|idx|tokens|x|inputs_embeds"


class EndlessLoopError(Exception):
    """A probe for a few tokens has called the model `MAX_PROBE_MODEL_CALLS` times."""


class Beam(NamedTuple):
    tokens: list[int]
    score: float | None


class ModelCall(NamedTuple):
    context: list[int]
    has_extra_arguments: bool


def read_tokens(value: Any, eos: int) -> list[int]:
    tokens = []
    for item in flatten(value):
        if isinstance(item, str):
            tokens += parse_tokens(item, eos)
        elif type(item) is int:
            tokens.append(item)
        else:
            raise InvalidTokenError(item)
    return [token for token in tokens if token != UNUSED_TOKEN]


def is_one_hot(array: Any) -> bool:
    return bool((array.max(axis=-1) == 1).all() and (array.sum(axis=-1) == 1).all())


def convert_model_input(value: Any, eos: int) -> Any:
    """Returns the argument of a model as an integer array, or None if it holds no tokens."""
    if isinstance(value, str) or (
        isinstance(value, list | tuple) and value and isinstance(value[0], str)
    ):
        return np.array(read_tokens(value, eos), np.int64)
    if not isinstance(value, int | list | tuple) and not hasattr(value, "tolist"):
        return None
    array = np.array(value.tolist() if hasattr(value, "tolist") else value)
    if array.size == 0:
        return array.astype(np.int64)
    if array.dtype.kind == "f" and array.shape[2:] == (1,):
        array = array[..., 0].astype(np.int64)
    elif array.dtype.kind == "f" and array.ndim == 3 and is_one_hot(array):
        array = array.argmax(axis=-1)
    # An encoder's input is made of unused tokens.
    return array if array.dtype.kind == "i" and array.flat[0] != UNUSED_TOKEN else None


def add_tokens(log_probs: Any, count: int) -> Any:
    return np.pad(log_probs, [(0, 0), (0, count)], constant_values=ADDED_TOKEN_LOG_PROB)


def is_token(value: Any) -> bool:
    return type(value) is int or (
        isinstance(value, str) and len(parse_tokens(value, 0)) == 1
    )


def is_score(value: Any) -> bool:
    return [type(item) for item in flatten(value)] == [float]


def read_beams(value: Any, eos: int) -> list[Beam]:
    """Reads a sequence, a scored sequence, a list of either, or two parallel lists."""
    if isinstance(value, dict):
        value = [item for item in value.values() if not isinstance(item, int)][:2]
    if isinstance(value, str) or (
        isinstance(value, list) and all(map(is_token, value))
    ):
        return [Beam(read_tokens(value, eos), None)]
    if not isinstance(value, list):
        raise InvalidReturnError(value, "a list of beams")
    # A beam may also hold the model's state, and whether it has finished.
    value = [item for item in value if not isinstance(item, Stub | bool | None)]
    for sequences, scores in (value[:2], value[1::-1]) if len(value) in (2, 3) else ():
        if is_score(scores) and not is_score(sequences):
            return [Beam(read_tokens(sequences, eos), flatten(scores)[0])]
        if (
            isinstance(scores, list)
            and flatten(scores)
            and all(map(is_score, flatten(scores)))
        ):
            beams = read_beams(sequences, eos)
            return [
                Beam(beam.tokens, score) for beam, score in zip(beams, flatten(scores))
            ]
    return [beam for item in value for beam in read_beams(item, eos)]


class SequenceFunction:
    def __init__(
        self, target: Target, binding: Binding, random_source: RandomSource
    ) -> None:
        self.target = target
        self.binding = binding
        self.random_source = random_source
        environment = target.environment
        self.vocabulary = Vocabulary(environment)
        self.stubs = {
            "model": StubModel(environment, "model"),
            "draft_model": StubDraftModel(environment, "draft_model"),
            "tokenizer": target.tokenizer,
            "words": self.vocabulary,
            "word_indices": self.vocabulary,
            "forward": functools.partial(self.run_model, False),
            "draft_forward": functools.partial(self.run_model, True),
        }
        self.model: AutomatonModel | None = None
        self.rows: Any = None
        self.draft_rows: Any = None
        self.case_eos: int | None = None
        # The token at which the target is to stop, in the target's numbering.
        self.eos = 0
        # The two tokens that the target and the kata number the other way round, if any.
        self.swapped_tokens: dict[int, int] = {}
        # The part of the prompt that the target has no parameter for.
        self.hidden_prompt: list[int] = []
        # A second prompt for a batch, of the same length as the first.
        self.second_prompt: list[int] | None = None
        # A list while probing.
        self.model_calls: list[ModelCall] | None = None

    def run_model(self, is_draft: bool, /, *arguments: Any, **keywords: Any) -> Any:
        assert self.model is not None
        binding = self.binding
        self.target.environment.has_run_model = True
        names = [name for name in keywords if "mask" not in name]
        names.sort(key=lambda name: not re.fullmatch(TOKEN_KEYWORD, name))
        extras = [*arguments, *(keywords[name] for name in names)]
        for index, value in enumerate(extras):
            if (tokens := convert_model_input(value, self.eos)) is not None:
                del extras[index]
                break
        else:
            raise TypeError("the judge's model was called without tokens")
        contexts = tokens.reshape(len(tokens) if tokens.ndim == 2 else 1, -1).tolist()
        length = len(contexts[0])
        for extra in () if binding.repeats_cached_tokens else extras:
            if isinstance(extra, Cache) and extra.contexts:
                contexts = [old + new for old, new in zip(extra.contexts, contexts)]
                # An LSTM's two states hold the same contexts.
                break
        skipped_count = binding.context_start_count
        is_start = contexts[0] in ([BOS_TOKEN], [self.eos])
        if binding.gives_last_token_after_start and not is_start:
            skipped_count = 0
        visible_contexts = [context[skipped_count:] for context in contexts]
        if self.swapped_tokens:
            visible_contexts = list(map(self.swap_tokens, visible_contexts))
        if self.model_calls is not None:
            has_extras = any(not isinstance(item, bool | None) for item in extras)
            self.record_call(ModelCall(visible_contexts[0], has_extras))
        states = np.array(
            [
                self.model.list_states(self.hidden_prompt + context)
                for context in visible_contexts
            ]
        )
        if binding.model_has_positions:
            states = states[:, -length:].reshape(tokens.shape)
        else:
            states = states[:, -1].reshape(tokens.shape[:-1])
        if binding.model_adds_batch and tokens.ndim < 2:
            states = states[None]
        rows = self.draft_rows if is_draft else self.rows
        keys = list(self.vocabulary) if binding.container == "words" else None
        values = rows[states]
        if binding.model_has_positions_last and values.ndim == 3:
            values = values.swapaxes(1, 2)
        output = build_container(values, binding.model_container, keys)
        if binding.model_wrapper == "none":
            return output
        cache = Cache(self.target.environment, contexts)
        if binding.model_wrapper == "object":
            return Fields(logits=output, past_key_values=cache)
        return (
            (output, cache)
            if binding.model_wrapper == "tuple"
            else (output, cache, cache)
        )

    def swap_tokens(self, tokens: list[int]) -> list[int]:
        """Converts between the kata's numbering and the target's, in either direction."""
        return [self.swapped_tokens.get(token, token) for token in tokens]

    def record_call(self, call: ModelCall) -> None:
        assert self.model_calls is not None
        self.model_calls.append(call)
        if len(self.model_calls) > MAX_PROBE_MODEL_CALLS:
            raise EndlessLoopError(
                f"the loop called the model over {MAX_PROBE_MODEL_CALLS} times"
            )

    def build_prompt(self, prompt: list[int]) -> Any:
        binding = self.binding
        if binding.container == "words":
            return [format_tokens([token], self.eos) for token in prompt]
        if binding.container == "text":
            text = format_tokens(prompt)
            has_vocabulary = binding.parameters.keys() & {"words", "word_indices"}
            if has_vocabulary or "split" in self.target.hints.called_names:
                text = TokenText(text)
            return text if binding.rank == 1 else [text]
        rows = [prompt, self.second_prompt] if self.second_prompt else [prompt]
        array = np.array(prompt if binding.rank == 1 else rows, np.int64)
        if binding.container == "encoding":
            tokens = build_container(array, "torch")
            return Fields(input_ids=tokens, attention_mask=tokens * 0 + 1)
        return build_container(array, binding.container)

    def build_inputs(self, prompt: list[int]) -> Settings:
        """Returns the arguments that hold `prompt`, or that accompany it."""
        binding = self.binding
        inputs: Settings = {"start": prompt[-1]}
        if "prompt" in binding.parameters:
            inputs = {"prompt": self.build_prompt(prompt), "start": BOS_TOKEN}
        inputs["prompt_length"] = len(prompt)
        if binding.container == "words":
            inputs["start"] = format_tokens([inputs["start"]], self.eos)
        for role, value in ACCOMPANYING_VALUES.items():
            if role in binding.parameters:
                array = np.full((1, len(prompt)), value)
                inputs[role] = build_container(array, binding.library)
        return inputs

    def move_eos_to_stop_token(self, log_probs: Any, stop_token: int) -> Any:
        """Returns `log_probs` with the case's `eos`, or else an added token, at `stop_token`."""
        size = log_probs.shape[1]
        has_eos_parameter = self.target.signature.find("eos")
        source = size if self.case_eos is None or has_eos_parameter else self.case_eos
        added_count = max(size, source + 1, stop_token + 1) - size
        log_probs = add_tokens(log_probs, added_count)
        tokens = list(range(size + added_count))
        self.swapped_tokens = {source: tokens[stop_token], tokens[stop_token]: source}
        return log_probs[:, self.swap_tokens(tokens)]

    def load_model(self, model: AutomatonModel, settings: Settings) -> None:
        binding = self.binding
        self.model = model
        self.case_eos = settings.get("eos")
        self.swapped_tokens = {}
        log_probs = model.rows
        if binding.stop_token is not None:
            log_probs = self.move_eos_to_stop_token(log_probs, binding.stop_token)
        if binding.has_spare_token:
            log_probs = add_tokens(log_probs, 1)
        rows = convert_scale(log_probs, "log_probs", binding.input)
        if binding.input == "logits" and "width" in settings:
            rows = rows + compute_row_offsets(len(rows))
        self.rows = rows.astype(binding.dtype)
        if "draft_model" in binding.parameters:
            # The draft agrees often enough for both acceptance and rejection to matter.
            probs = np.exp(log_probs)
            draft = (probs + np.roll(probs, 1, axis=1)) / 2
            rows = convert_scale(draft, "probs", binding.input)
            self.draft_rows = rows.astype(binding.dtype)

    def get_visible_prompt(self, prompt: list[int]) -> list[int]:
        if "prompt" in self.binding.parameters:
            return prompt
        return prompt[-1:] if "start" in self.binding.parameters else []

    def call(self, model: AutomatonModel, prompt: list[int], settings: Settings) -> Any:
        binding = self.binding
        eos = settings.get("eos")
        if model is not self.model or eos != self.case_eos:
            self.load_model(model, settings)
        if eos is not None:
            [eos] = self.swap_tokens([eos])
        spare_token = self.rows.shape[1] - 1 if binding.has_spare_token else None
        eos = spare_token if eos is None else eos
        visible_prompt = self.get_visible_prompt(prompt)
        self.hidden_prompt = prompt[: len(prompt) - len(visible_prompt)]
        arguments = binding.complete_settings(
            {**settings, "eos": eos, "spare_token": spare_token}, self.rows.shape[1]
        )
        arguments |= self.random_source.draw_arguments() | self.stubs
        if "width" in settings:
            arguments["returned_count"] = settings["width"]
        self.eos = self.rows.shape[1] if eos is None else eos
        arguments |= self.build_inputs(self.swap_tokens(prompt))
        if "length-includes-prompt" in binding.conventions:
            extra_count = len(visible_prompt) + binding.length_start_count
            arguments["max_new_tokens"] += extra_count
        if binding.kind == "table_beam_search":
            states = model.list_states(prompt + [0] * (settings["max_new_tokens"] - 1))
            table = self.rows[states[len(prompt) :]]
            table = table.T if binding.is_transposed else table
            arguments["values"] = build_container(
                table[None] if binding.rank == 3 else table, binding.container
            )
        if "prints-result" not in binding.conventions:
            result = self.target.call(arguments)
            # The result for a batch of one prompt may be a list of one record.
            if isinstance(result, list) and len(result) == 1 and binding.kind == "loop":
                record = convert_record(result[0])
                result = record if isinstance(record, dict) else result
            return convert_record(result)
        with contextlib.redirect_stdout(io.StringIO()) as output:
            self.target.call(arguments)
        # The last line comes first, since the number of earlier lines may vary.
        return tuple(reversed(output.getvalue().split("\n")))

    def extract_new_tokens(
        self, tokens: list[int], prompt: list[int], settings: Settings
    ) -> list[int]:
        """Undoes the conventions on the numbering, on the prompt and on `eos`."""
        conventions = self.binding.conventions
        tokens = self.swap_tokens(tokens[self.binding.result_start_count :])
        if "includes-prompt" in conventions:
            tokens = tokens[len(self.get_visible_prompt(prompt)) :]
        if "speculative-loop" in conventions:
            tokens = tokens[: settings["max_new_tokens"]]
        eos = settings.get("eos")
        # A rectangular result may pad a finished sequence with `eos`.
        is_padded = self.binding.pads_with_eos or self.binding.kind != "loop"
        while is_padded and tokens[-2:] == [eos, eos]:
            tokens.pop()
        has_stopped = eos is not None and len(tokens) < settings["max_new_tokens"]
        if "omits-eos" in conventions and has_stopped and eos not in tokens:
            return [*tokens, settings["eos"]]
        return tokens

    def generate_tokens(
        self, model: AutomatonModel, prompt: list[int], settings: Settings
    ) -> list[int]:
        result = self.call(model, prompt, settings)
        for key in self.binding.result_keys:
            result = result[key]
        tokens = read_tokens(result, self.eos)
        return self.extract_new_tokens(tokens, prompt, settings)

    def search_beams(
        self, model: AutomatonModel, prompt: list[int], settings: Settings
    ) -> list[Beam]:
        """Returns the new tokens of each beam, with the score as the target gave it."""
        result = convert_to_builtins(self.call(model, prompt, settings))
        beams = []
        for beam in read_beams(result, self.eos):
            tokens = self.extract_new_tokens(beam.tokens, prompt, settings)
            beams.append(Beam(tokens, beam.score))
        return beams


def compute_log_probability(
    model: AutomatonModel, prompt: list[int], tokens: list[int]
) -> float:
    if not all(0 <= token < model.rows.shape[1] for token in tokens):
        raise InvalidReturnError(tokens, "a list of tokens within the vocabulary")
    states = model.list_states(prompt + tokens)[len(prompt) : -1]
    return float(model.rows[states, tokens].sum())
