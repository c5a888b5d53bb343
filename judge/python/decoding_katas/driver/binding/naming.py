"""Reads the meaning of a parameter, attribute or global variable from its name."""

import functools
import inspect
import re
from typing import Any

from ..roles import convert_to_snake_case, recognise_role

REQUIRED = inspect.Parameter.empty
# Longer than any prompt and its continuation.
CONTEXT_LENGTH = 4096
CONTEXT_LENGTH_NAME = (
    r"(max_)?(context|ctx|block|seq|sequence|window)_?(len|length|size|window)"
    r"|n_(ctx|positions)|max_(context|ctx|position_embeddings|positions?)|model_max_length"
    r"|max_(input|prompt|model|cache)_(len|length|tokens)"
    r"|(\w+_)?(window|last_n|lookback)|\w*penalty_(range|context_size)"
)
MASK_VALUE_NAME = r"(filter|mask|fill)_value"
CONFIGURATION_NAME = (
    r"(\w+_)?(config|cfg|conf|args|params|hparams|hp|options|opts?|settings)"
)
# The number of layers, of heads and so on. Only a cache's shape depends on it.
ARCHITECTURE_SIZE_NAME = (
    r"(n|num)_\w*(layer|head|embd|embed|hidden|block)s?"
    r"|d_(model|head|k)|(head|hidden|embed|embedding|emb)_(dim|size)"
)
# Parameters outside every kata, with the value that takes each out of the way.
AUXILIARY_VALUES = {
    CONTEXT_LENGTH_NAME: CONTEXT_LENGTH,
    ARCHITECTURE_SIZE_NAME: 2,
    r"(\w+_)?device(_type|_str)?|dev": "cpu",
    r"(do|use|should)_(sampl\w+|top_?[kp]|nucleus)|sample|stochastic": True,
    r"stop_(at|on)_(eos|eot|end)\w*": True,
    r"(use_|do_|is_)?(greedy|argmax|cuda|gpu)|deterministic|use_(kv_?)?cache": False,
    r"verbose|debug|(do_)?(plot|show|print|display|visuali[sz]e)(_\w+)?": False,
    r"(num|n)_samples?|num_return_sequences|min_(tokens?_)?(to_)?keep|min_tokens|batch_size": 1,
    r"num_beams|min_top_?k": 1,
    r"(freq|frequency|presence)_penalt(y|ies)": 0.0,
    r"(input|prompt|min|min_gen)_(len|length)|min_new_tokens": 0,
    r"dim|axis": -1,
}
# The roles that only existing code has. They take precedence over those of `recognise_role`.
BINDING_ROLE_PATTERNS = {
    "vocabulary_size": r"(\w+_)?(vocab|vocabulary)_(size|len)|([nd]|num)_vocab",
    "draft_model": r"(draft|small|approx|assistant)\w*_(model|net|lm|fn)|drafter|model_(q|draft)",
    "source_mask": r"(src|source|encoder|enc)_(\w+_)?mask",
    "source": r"(src|source)(_(ids|tokens|seq|tensor))?|encoder_input(_ids)?",
    "attention_mask": r"(attention|attn)_mask",
    "token_types": r"token_type_ids|segment_ids",
    "encode": r"encode(_fn|_func)?",
    "decode": r"decode(_fn|_func)?",
}
# Words that give a role to any name that contains them, as in `keep_topk`.
ROLE_WORDS = {
    "min_p": r"min_?ps?",
    "mass": r"typical",
    "k": r"top_?[kn]s?",
    "p": r"top_?ps?|ps|nucleus|cum(ulative)?_?(p|prob|probability|threshold)",
    "temperature": r"temps?|tempe?ratur[ae]?s?",
    "penalty": r"rep[a-z]*_pen(alty|alties)?",
    "n": r"n_?grams?",
    "width": r"beams?",
    "eos": r"eos|eot|end_?of_?text|(end|stop)_(tok|token|id|idx|symbol|word)s?",
    "start": r"bos|sos|start_(tok|token|id|idx|symbol)",
    "tokenizer": r"tokeni[sz]er|bpe|spm?",
    "history": r"(generated|prev|previous|past|seen)_([a-z]+_)?(tokens|ids|sequence|seq)",
    "max_new_tokens": (
        r"(max|maximum|num|number|n|total|predict|gen[a-z]*|target|output|sample|response)_"
        r"([a-z]+_)*(tokens?|toks|len|length|steps|words|chars|characters|generate)"
    ),
    "prompt": (
        r"prompts?|prefix|primer?|(start|starting|seed|initial|input|context)_"
        r"(text|str|string|seq|sequence|ids|tokens|words?|sentence|context|phrase)"
    ),
    "word_indices": r"((char|word)s?_?|(char|word|token|tok)s?_?(2|to_))(id|idx|index|indices|ix)|token_(index|indices)",
    "words": r"(id|idx|index|indices|ix|int)_?(2|to_)?(char|word|token|tok)s?|u?char(acter)?s|char_(array|list)",
}
# Words that make a name something else than its role word says, as in `temperature_decay`.
QUALIFIERS = (
    r"use|do|is|has|return|show|add|skip|include|ignore|enable|at|on|min|max|ratio|frac\w*"
    r"|percent\w*|decay|schedule|range|path|file|dir|name|mask|probs?|scores?|logits?|alpha"
    r"|inv|inverse|lens?|lengths?|groups?|pos|next|last|cur|current|pad|unk|draft|final|pow|exponent"
)
# The setting that a function's name promises.
NAMED_SETTINGS = {
    "k": r"top_?k",
    "p": r"top_?(k_?)?p(?![a-z])|nucleus",
    "min_p": r"(?<![a-z])min_?p(?![a-z])",
    "mass": r"typical",
    "temperature": r"temperature",
    "penalty": r"repetition|repeat_penalty",
    "n": r"n_?gram|banned_tokens",
}


@functools.cache
def get_auxiliary_value(name: str) -> Any:
    """Returns REQUIRED if `name` is not an auxiliary parameter."""
    for pattern, value in AUXILIARY_VALUES.items():
        if re.fullmatch(pattern, convert_to_snake_case(name)):
            return value
    return REQUIRED


def is_configuration(name: str) -> bool:
    return re.fullmatch(CONFIGURATION_NAME, convert_to_snake_case(name)) is not None


@functools.cache
def recognise_whole_name(name: str) -> str | None:
    for role, pattern in BINDING_ROLE_PATTERNS.items():
        if re.fullmatch(pattern, convert_to_snake_case(name)):
            return role
    return recognise_role(name)


@functools.cache
def recognise_name_part(name: str) -> str | None:
    """Returns the role that some words of `name` have, unless another word qualifies them."""
    if get_auxiliary_value(name) is not REQUIRED or is_configuration(name):
        return None
    words = convert_to_snake_case(name)
    for role, pattern in ROLE_WORDS.items():
        if match := re.search(rf"(^|_)({pattern})(_|$)", words):
            other_words = f"{words[: match.start()]}_{words[match.end() :]}".split("_")
            if not any(re.fullmatch(QUALIFIERS, word) for word in other_words):
                return role
    return None


def recognise_name(name: str) -> str | None:
    return recognise_whole_name(name) or recognise_name_part(name)


def list_named_settings(name: str) -> list[str]:
    return [
        role for role, pattern in NAMED_SETTINGS.items() if re.search(pattern, name)
    ]


def get_descriptive_name(target: str) -> str:
    """Returns the function's name in snake case, with its class's if it says too little."""
    owner, _, name = map(convert_to_snake_case, target.rpartition("."))
    if not owner or re.search(
        "|".join([*NAMED_SETTINGS.values(), "greedy|beam"]), name
    ):
        return name
    return f"{owner}_{name}"


def is_plural_eos_name(name: str) -> bool:
    """Returns whether the `eos` called `name`, such as `stop_ids`, takes a list of tokens."""
    return name.endswith(("ids", "tokens", "words"))
