"""The names that people give to each parameter of a decoding function."""

import functools
import re

# Each role is named as the katas name it. The first pattern that matches a name decides.
ROLE_PATTERNS = {
    "temperature": r"(sampling_|softmax_)?temp(erature)?(_val(ue)?)?|t|tau",
    "k": r"(sampling_|filter_)?(top_?)?k(_val(ue)?|_tokens)?",
    "min_p": r"min_?p(_val(ue)?|_threshold)?|p_base",
    "mass": r"mass|typical(_p|_mass)?",
    "p": r"(sampling_|filter_)?(top_?p|p|nucleus(_p|_prob)?)(_val(ue)?|_thres(h|hold)?|_sampling)?",
    "penalty": r"((rep|repeat|repetition)_)?penalty",
    "n": r"(no_repeat_)?n_?gram(_size)?",
    "alpha": r"alpha|len(gth)?_(penalty|alpha)(_alpha)?",
    "width": r"(beam_?)?width|beam(_?size|_k)?|(num|n)_beams",
    "max_new_tokens": (
        r"(max|maximum|num|n)_?(num_|of_)?(new_|gen_|generated?_|output_|decode_|returned_)?"
        r"(tokens?|len|length|steps)(_generated|_to_generate|_length|_len|_num|_count)?"
        r"|max_new|max_gen|steps|length|(gen|generation|output)_(len|length|tokens)"
        r"|(new_)?tokens_(limit|to_generate)|new_tokens"
    ),
    "eos": (
        r"(eos|eot|end|stop|end_?of_?text|end_of_(sequence|sentence))"
        r"(_token|_tok|_symbol)?(_id|_idx|_index)?s?"
    ),
    "start": r"(start|bos|sos)(_token|_symbol)?(_id|_idx|_index)?",
    "prompt": (
        r"(prompt|prefix|context|input|initial|start|seed)_(tokens|ids|token_ids|text|seq|sequence|str|string|tensor)"
        r"|prompts?|prefix|context|idx|ids|token_ids|inputs?|text|seq|sequence"
    ),
    "history": (
        r"(generated|prev|previous|past|seen|output|recent)(_tokens?|_token_ids|_ids)?"
        r"|(token_)?history"
    ),
    "model": r"(\w+_)?(model|lm|llm|gpt|net|network|transformer)|\w+_(fn|func|function)|get_\w+",
    "tokenizer": r"(\w+_)?tokeni[sz]er|tok|enc",
    "rng": r"rng|generator|gen|random_state|prng|rand_gen|random_generator",
    "seed": r"(random_|rng_)?seed",
    "uniform": r"u|coin|uniform|rand(om)?_(val|value|num|number|u|draw)",
    "target": r"target(_probs?|_dist|_distribution)?|p_target",
    "draft": r"draft(_probs?|_dist|_distribution)?|[pq]_draft",
    "proposed": r"(proposed|draft|drafted|proposal)(_token)?(_id)?",
    "log_probs": r"(\w+_)?(log_?prob(s|abilities|ability)?|lprobs|log_?ps?)",
    "logits": r"(\w+_)?logits?(_\w+)?",
    "probs": r"(\w+_)?(prob(s|as?|abilities|ability)?|dist(ribution)?)(_\w+)?|weights|pmf",
    "word_indices": r"stoi|(char|ch|word|token)s?_?(2|to_)(id|idx|index|ix|int)s?",
    "words": r"tokens|words|vocab(ulary)?(_list)?|candidates|labels|alphabet|items|itos|i[dx]+_?(2|to_)\w+",
}
INPUT_KINDS = ("logits", "probs", "log_probs")


def convert_to_snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name)
    return words.lower().strip("_")


@functools.cache
def recognise_role(name: str) -> str | None:
    normalised_name = convert_to_snake_case(name)
    for role, pattern in ROLE_PATTERNS.items():
        if re.fullmatch(pattern, normalised_name):
            return role
    return None
