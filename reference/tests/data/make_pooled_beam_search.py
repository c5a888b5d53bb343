"""Write pooled_beam_search.json: what transformers' beam search does with an eos.

Needs torch and transformers. The models are the tables in transformers.json.
"""

import itertools
import json
import math
import random
from pathlib import Path
from typing import Any, TypedDict

import torch
from transformers import GPT2Config, GPT2LMHeadModel, LogitsProcessorList

DATA_DIRECTORY = Path(__file__).parent
SEED = 1
ALPHAS = (0.0, 0.6, 1.0, 2.0)
WIDTHS = (2, 3, 5)
# generate pads its output with beams that score -1e9 before the length penalty.
PADDING_SCORE_THRESHOLD = -1e6


class TableModel(TypedDict):
    """A model whose next token depends on the last `context` tokens."""

    name: str
    vocab: int
    context: int
    weights: list[list[int]]


def generate_beams(
    table: TableModel,
    prompt: list[int],
    width: int,
    max_new_tokens: int,
    eos: int,
    alpha: float,
) -> list[dict[str, object]]:
    """Run beam search on a tiny network whose scores are replaced by the table's."""
    vocab = table["vocab"]
    weights = torch.tensor(table["weights"], dtype=torch.float64)
    log_probs = (weights / weights.sum(dim=1, keepdim=True)).log().float()

    def look_up_scores(tokens: torch.Tensor, _scores: torch.Tensor) -> torch.Tensor:
        previous_token = tokens[:, -2] if table["context"] == 2 else 0
        # Without this, equal weights would tie, and so would reordered paths.
        tie_breaker = torch.arange(vocab) * math.sqrt(tokens.shape[1]) / 100
        return log_probs[previous_token * vocab + tokens[:, -1]] - tie_breaker

    config = GPT2Config(
        vocab_size=vocab, n_embd=4, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0
    )
    # Any: the library's annotations do not admit its own models to `generate`.
    network: Any = GPT2LMHeadModel
    output = network(config).generate(
        torch.tensor([prompt]),
        attention_mask=torch.ones(1, len(prompt), dtype=torch.long),
        logits_processor=LogitsProcessorList([look_up_scores]),
        do_sample=False,
        num_beams=width,
        num_return_sequences=width,
        max_new_tokens=max_new_tokens,
        eos_token_id=eos,
        pad_token_id=eos,
        length_penalty=alpha,
        early_stopping="never",
        return_dict_in_generate=True,
        output_scores=True,
    )
    rows = output.sequences[:, len(prompt) :].tolist()
    return [
        {"tokens": strip_padding(tokens, eos), "score": round(score, 7)}
        for tokens, score in zip(rows, output.sequences_scores.tolist(), strict=True)
        if score > PADDING_SCORE_THRESHOLD
    ]


def strip_padding(tokens: list[int], eos: int) -> list[int]:
    """Drop everything after the first eos."""
    return tokens[: tokens.index(eos) + 1] if eos in tokens else tokens


def main() -> None:
    """Write one case for each model, width and alpha."""
    rng = random.Random(SEED)
    tables: list[TableModel] = json.loads(
        (DATA_DIRECTORY / "transformers.json").read_text()
    )["models"]
    cases = []
    for table, width, alpha in itertools.product(tables, WIDTHS, ALPHAS):
        prompt = rng.choices(range(table["vocab"]), k=rng.randint(2, 4))
        max_new_tokens = rng.randint(1, 8)
        eos = rng.randrange(table["vocab"])
        case = {
            "model": table["name"],
            "prompt": prompt,
            "width": width,
            "max_new_tokens": max_new_tokens,
            "eos": eos,
            "alpha": alpha,
            "beams": generate_beams(table, prompt, width, max_new_tokens, eos, alpha),
        }
        cases.append(json.dumps(case, separators=(",", ":")))
    (DATA_DIRECTORY / "pooled_beam_search.json").write_text(
        "[\n" + ",\n".join(cases) + "\n]\n"
    )


if __name__ == "__main__":
    main()
