"""Stand-ins for a tokenizer and a vocabulary. They write token 7 as "[7]"."""

import functools
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from .arrays import flatten
from .naming import recognise_name
from .stubs import (
    BOS_TOKEN,
    UNUSED_TOKEN,
    Environment,
    Fields,
    Placeholder,
    Stub,
    is_required_by_caller,
)

EOS_TEXT = "<|endoftext|>"
START_TEXT = r"(?i)bos|sos|start|begin|cls|<s>"
UNUSED_TEXT = r"(?i)pad|unk|mask"
LOOKUP_NAME = (
    r"\w*(_to_|2)(id|idx|index|int|token|piece|word|char)s?|(inv|inverse|reversed?)_vocab"
    r"|vocab_(inv|inverse|reversed?)|encoder|decoder|stoi|itos|encode_s\w+|lookup_token|\w*chars"
)


def format_tokens(tokens: list[int], eos: int | None = None) -> str:
    return "".join(EOS_TEXT if token == eos else f"[{token}]" for token in tokens)


def parse_tokens(text: str, eos: int) -> list[int]:
    pieces = re.findall(rf"\[(\d+)\]|{re.escape(EOS_TEXT)}", text)
    return [int(piece) if piece else eos for piece in pieces]


class TokenText(str):
    """A prompt for a character-level or word-level loop: each character or word is a token."""

    def split(self, *_arguments: Any, **_keywords: Any) -> list[str]:
        return re.findall(r"\[\d+\]", self)

    def __iter__(self) -> Iterator[str]:
        return iter(self.split())

    def __len__(self) -> int:
        return len(self.split())

    def __getitem__(self, key: Any) -> "TokenText":
        return TokenText("".join(self.split()[key]))

    def lower(self, *_arguments: Any) -> "TokenText":
        return self

    strip = lower


class Encoding(list[int]):
    """A list of tokens, which is also the result of the `tokenizers` package."""

    @property
    def ids(self) -> list[int]:
        return list(self)


class Vocabulary(Mapping[Any, Any]):
    """Maps tokens to words and words to tokens, by index or by call."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    def __getitem__(self, key: Any) -> Any:
        eos = self._environment.get_eos()
        if isinstance(key, list):
            return [self[item] for item in key]
        if not isinstance(key, str | bytes):
            return format_tokens([int(key)], eos)
        text = key.decode() if isinstance(key, bytes) else key
        if tokens := parse_tokens(text, eos):
            return tokens[0]
        if re.search(START_TEXT, text):
            return BOS_TOKEN
        if re.search(UNUSED_TEXT, text):
            return self._environment.arguments.get("spare_token") or UNUSED_TOKEN
        return eos

    __call__ = index = __getitem__

    def __len__(self) -> int:
        return int(self._environment.arguments["vocabulary_size"])

    def __iter__(self) -> Iterator[str]:
        return (self[token] for token in range(len(self)))

    def __getattr__(self, name: str) -> "Vocabulary":
        if not re.fullmatch(LOOKUP_NAME, name):
            raise AttributeError(name)
        return self


class StubTokenizer(Stub):
    """Text without tokens is the name of a special token, by default of `eos`."""

    eos_token = EOS_TEXT

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment, "tokenizer")
        self._vocabulary = Vocabulary(environment)

    def encode(
        self,
        text: str,
        *_arguments: Any,
        return_tensors: str | None = None,
        **_options: Any,
    ) -> Any:
        eos = self._environment.get_eos()
        tokens = parse_tokens(text, eos) or [self._vocabulary[text]]
        if return_tensors:
            return sys.modules["torch"].tensor([tokens])
        return Encoding(tokens)

    encode_ordinary = encode_as_ids = EncodeAsIds = encode

    def tokenize(self, text: str, **_options: Any) -> list[str]:
        return TokenText(text).split()

    def __call__(self, text: str | list[str], **options: Any) -> Fields:
        tokens = self.encode(text if isinstance(text, str) else text[0], **options)
        mask = [1] * len(tokens) if isinstance(tokens, list) else tokens * 0 + 1
        return Fields(input_ids=tokens, attention_mask=mask)

    def decode(self, tokens: Any, *_arguments: Any, **_options: Any) -> str:
        eos = self._environment.get_eos()
        return "".join(
            token if isinstance(token, str) else format_tokens([token], eos)
            for token in flatten(tokens)
        )

    decode_ids = DecodeIds = convert_tokens_to_string = decode

    def batch_decode(self, rows: Any, **_options: Any) -> list[str]:
        return [self.decode(row) for row in rows]

    def __len__(self) -> int:
        return len(self._vocabulary)

    @property
    def size(self) -> int:
        return len(self)

    @property
    def special_tokens(self) -> list[str]:
        return [EOS_TEXT]

    @property
    def vocab(self) -> dict[int, bytes]:
        return {token: self.decode([token]).encode() for token in range(len(self) + 1)}

    def _convert(self, unknown: Placeholder, *arguments: Any, **options: Any) -> Any:
        """Stands for an unknown method, which encodes text and decodes tokens."""
        items = flatten(arguments[:1])
        if items and all(type(item) is int for item in items):
            return self.decode(items)
        is_text = arguments and isinstance(arguments[0], str)
        return self.encode(*arguments, **options) if is_text else unknown

    def __getattr__(self, name: str) -> Any:
        is_method = name in self._environment.hints.called_names
        if re.fullmatch(LOOKUP_NAME, name, re.IGNORECASE):
            return self._vocabulary
        if recognise_name(name.removeprefix("get_")) == "eos":
            value: Any = self._environment.get_eos_attribute(name)
        else:
            value = self._environment.get_attribute(
                self._path, name, is_required_by_caller(name)
            )
        if is_method and isinstance(value, Placeholder):
            return functools.partial(self._convert, value)
        # SentencePiece has `eos_id()` where others have `eos_id`.
        return (lambda: value) if is_method and not callable(value) else value
