"""Each implementation binds as stated, and its adapter passes or fails as its code deserves."""

import textwrap

import numpy as np
import pytest
from decoding_katas.driver.protocol import Tag
from oracle import inspect_target, list_failed_katas, load_check
from support import Model, build_files

NUMPY_HEADER = """
import math, random
import numpy as np
def softmax(x):
    weights = np.exp(x - np.max(x, axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
def cut(probs, p):
    order = np.argsort(-probs)
    kept = order[: np.searchsorted(np.cumsum(probs[order]), p) + 1]
    return np.where(np.isin(np.arange(len(probs)), kept), probs, 0) / probs[kept].sum()
"""
TORCH_HEADER = """
import torch
def mask_tail(logits, top_p):
    ordered, order = logits.sort(descending=True)
    probs = ordered.softmax(-1)
    removed = (probs.cumsum(-1) - probs > top_p).scatter(-1, order, probs.cumsum(-1) - probs > top_p)
    return logits.masked_fill(removed, -torch.inf)
"""


def case(source, *conventions, fails=(), **fields):
    """`fields` and `conventions` are a part of the binding. `fails` lists the failed katas."""
    return textwrap.dedent(source), set(conventions), list(fails), fields


NUMPY_CASES = {
    "nucleus": case(
        """
        def nucleus(tokens, probabilities, p):
            kept, total = [], 0
            for token, probability in sorted(zip(tokens, probabilities), key=lambda x: -x[1]):
                kept.append((token, probability))
                total += probability
                if total >= p: break
            return [(token, round(probability / total, 4)) for token, probability in kept]
        """,
        "rounded-output", algorithms=["top_p"], container="list", result="pairs", decimals=4,
    ),
    "truncate": case(
        """
        def truncate(probs, top_k=50, min_p=0.0):
            floor = np.sort(probs)[-top_k:][0] if top_k > 0 else min_p * probs.max()
            return np.where(probs >= floor, probs, 0)
        """,
        algorithms=["top_k", "min_p"], off_values={"k": 0},
    ),
    "top_p_sample": case(
        """
        def top_p_sample(probs, p):
            order = np.argsort(probs)[::-1]
            totals = np.cumsum(probs[order])
            size = np.searchsorted(totals, p)
            return np.random.choice(order[: size + 1], p=probs[order[: size + 1]] / totals[size])
        """,
        input="probs", rng="numpy_global", result="token",
    ),
    "sample_word": case(
        """
        def sample_word(word_probs, top_k=3):
            best = sorted(word_probs.items(), key=lambda item: -item[1])[:top_k]
            return random.choices([w for w, _ in best], [p for _, p in best])[0]
        """,
        container="dict", result="word", rng="python_global",
    ),
    "top_k_in_place": case(
        """
        def top_k_in_place(scores, k):
            scores[scores < np.sort(scores)[-k]] = -1e9
        """,
        "in-place", "finite-mask", "top-k-keeps-ties", "raises-at-large-k", result="logits",
    ),
    "top_p_indices": case(
        "def top_p_indices(probs, thres): return set(np.flatnonzero(cut(probs, thres)))",
        result="indices", parameters={"values": "probs", "p": "thres"},
    ),
    "min_p_keep": case(
        "def min_p_keep(probs, p=0.1): return probs > p * probs.max()",
        "min-p-strict", algorithms=["min_p"], result="mask",
    ),
    "top_k_weights": case(
        """
        def top_k_weights(probs, k):
            order = np.argsort(-probs)[:k]
            return probs[order], order
        """,
        "unnormalised-weights", result="pairs",
    ),
    "top_p_with_count": case(
        "def top_p_with_count(probs, p): return cut(probs, p), int((cut(probs, p) > 0).sum())",
        result="probs",
    ),
    "sample_late_temperature": case(
        """
        def sample_late_temperature(out, temp=1.0, threshold=0.9, seed=None):
            weights = cut(softmax(out), threshold) ** (1 / temp)
            return np.random.default_rng(seed).choice(len(out), p=weights / weights.sum())
        """,
        "stage-order", algorithms=["top_p", "temperature"], input="logits", rng="seed",
    ),
    "sample_preds": case(
        """
        def sample_preds(preds, temperature):
            return np.random.default_rng().choice(len(preds), p=softmax(np.log(preds) / temperature))
        """,
        input="probs", rng="private",
    ),
    "sample_with_coin": case(
        "def sample_with_coin(probs, u): return int(np.searchsorted(np.cumsum(probs), u, 'right'))",
        algorithms=["categorical"], rng="uniform",
    ),
    "Sampler.pick": case(
        """
        class Sampler:
            def __init__(self, config, rng):
                self.config, self.rng = config, rng
            def pick(self, logits):
                probs = cut(softmax(logits / self.config.temperature), self.config.top_p)
                return {"probs": probs, "token": self.rng.choice(len(probs), p=probs)}
        """,
        algorithms=["temperature", "top_p"], rng="numpy_generator",
    ),
    "greedy_choice": case("def greedy_choice(scores): return scores.index(max(scores))", algorithms=["greedy"]),
    "apply_repetition_penalty": case(
        """
        def apply_repetition_penalty(logits, generated_tokens, penalty=1.2):
            for token in set(generated_tokens):
                logits[token] *= penalty if logits[token] < 0 else 1 / penalty
            return logits
        """,
        "in-place", algorithms=["repetition_penalty"],
    ),
    "get_banned_ngram_tokens": case(
        """
        def get_banned_ngram_tokens(tokens, n):
            ending = tokens[len(tokens) - n + 1 :]
            return {tokens[i + n - 1] for i in range(len(tokens) - n + 1) if tokens[i : i + n - 1] == ending}
        """,
        algorithms=["no_repeat_ngram"],
    ),
    "speculative_step": case(
        """
        def speculative_step(draft_token, draft_probs, target_probs):
            if random.random() < target_probs[draft_token] / draft_probs[draft_token]:
                return draft_token, True
            residual = np.maximum(target_probs - draft_probs, 0)
            return random.choices(range(len(residual)), residual)[0], False
        """,
        algorithms=["speculative"],
    ),
    "greedy_decode": case(
        """
        def greedy_decode(next_logits_fn, prompt, max_length, eos_id):
            tokens = list(prompt)
            while len(tokens) < max_length:
                token = int(np.argmax(next_logits_fn(tokens)))
                if token == eos_id: break
                tokens.append(token)
            return tokens
        """,
        "includes-prompt", "omits-eos", "length-includes-prompt", algorithms=["greedy"],
    ),
    "beam_search": case(
        """
        def beam_search(log_probs_fn, start_token, end_token, top_k, max_len):
            live, finished = [(0.0, [start_token])], []
            for _ in range(max_len):
                candidates = [(s + x, seq + [t]) for s, seq in live for t, x in enumerate(log_probs_fn(seq))]
                best = sorted(candidates, reverse=True)[:top_k]
                finished += [beam for beam in best if beam[1][-1] == end_token]
                live = [beam for beam in best if beam[1][-1] != end_token]
            return max(finished + live)[1]
        """,
        "best-beam-only", "no-scores", "includes-prompt", "pools-finished-beams", input="log_probs",
    ),
    "beam_search_batched": case(
        """
        def beam_search_batched(self, prompt, num_beams, num_return_sequences, max_new_tokens):
            sequences, scores = np.array([prompt]), np.zeros(1)
            for _ in range(max_new_tokens):
                logits = self.model(sequences)[:, -1]
                totals = scores[:, None] + np.log(softmax(logits))
                best = np.argsort(-totals, axis=None)[:num_beams]
                parents, tokens = np.divmod(best, totals.shape[1])
                sequences, scores = np.c_[sequences[parents], tokens], totals.flat[best]
            return sequences[:num_return_sequences], scores[:num_return_sequences]
        """,
        "includes-prompt", result="beams", input="logits",
    ),
    "beam_search_table": case(
        """
        def beam_search_table(data, k):
            beams = [([], 0.0)]
            for row in data:
                candidates = [(seq + [t], cost - math.log(x)) for seq, cost in beams for t, x in enumerate(row)]
                beams = sorted(candidates, key=lambda beam: beam[1])[:k]
            return beams
        """,
        "negated-scores", kind="table_beam_search", input="probs",
    ),
    "beam_search_raw_logits": case(
        """
        def beam_search_raw_logits(model, prompt, width, max_new_tokens):
            beams = [([], 0.0)]
            for _ in range(max_new_tokens):
                candidates = []
                for seq, score in beams:
                    logits = model(prompt + seq)
                    candidates += [(seq + [t], score + x) for t, x in enumerate(logits)]
                beams = sorted(candidates, key=lambda beam: -beam[1])[:width]
            return beams
        """,
        input="logits", fails=["beam_search"],
    ),
    "top_p_doubled_softmax": case(
        "def top_p_doubled_softmax(probs, p): return cut(softmax(probs), p)",
        input="probs", fails=["top_p"],
    ),
    "top_k_zero_mask": case(
        "def top_k_zero_mask(logits, k): return np.where(logits >= np.sort(logits)[-k], logits, 0)",
        result="logits", fails=["top_k", "pipeline"],
    ),
    "top_p_divided_by_p": case(
        "def top_p_divided_by_p(probs, p): return (cut(probs, p) > 0) * probs / p",
        fails=["top_p"],
    ),
    "sample_constant_seed": case(
        """
        def sample_constant_seed(probs):
            np.random.seed(0)
            return np.random.choice(len(probs), p=probs)
        """,
        rng="numpy_global", fails=["categorical"],
    ),
    "sample_ignored_k": case(
        "def sample_ignored_k(logits, top_k=5): return np.random.choice(len(logits), p=softmax(logits))",
        fails=["pipeline"],
    ),
}  # fmt: skip

TORCH_CASES = {
    "top_k_sampling": case(
        """
        def top_k_sampling(logits, k):
            values, indices = torch.topk(logits, k)
            return indices[torch.multinomial(F.softmax(values, dim=-1), 1)]
        """,
        "raises-at-large-k", "missing-import", rng="torch_global", dtype="float32", rank=1,
    ),
    "top_p_sampling": case(
        "def top_p_sampling(logits, p): return torch.multinomial(mask_tail(logits, p).softmax(-1), 1)",
        algorithms=["top_p"], result="token",
    ),
    "sample": case(
        """
        def sample(logits, top_k=None, top_p=0.0, temperature=1.0, *, generator=None):
            logits = logits[:, -1]
            if temperature == 0: return logits.argmax(-1), None
            if top_k: logits = logits.masked_fill(logits < logits.topk(top_k).values[..., -1:], -torch.inf)
            if top_p: logits = mask_tail(logits / temperature, top_p) * temperature
            probs = (logits / temperature).softmax(-1)
            return torch.multinomial(probs, 1, generator=generator), probs
        """,
        algorithms=["temperature", "top_k", "top_p"], rank=3, is_batched=True, rng="torch_generator",
        off_values={"k": None, "p": 0.0, "temperature": 0},
    ),
    "top_k_first_row": case(
        """
        def top_k_first_row(logits, k):
            # logits: [batch, vocab]
            return logits.masked_fill(logits < torch.topk(logits, k, dim=1).values[0, -1], -torch.inf)
        """,
        is_batched=True, fails=["pipeline"],
    ),
    "top_p_vector": case(
        '''
        def top_p_vector(probs, p):
            """Filters one vector. A batch of shape (B, V) would need scatter."""
            ordered, order = torch.sort(probs, descending=True)
            probs[order[int((ordered.cumsum(-1) < p).sum()) + 1 :]] = 0
            return probs / probs.sum()
        ''',
        rank=1,
    ),
    "GPT.generate": case(
        """
        from absent_layers import Block
        class GPT(torch.nn.Module):
            def __init__(self, config): self.block = Block(config)
            def forward(self, idx): return self.block(idx), None
            @torch.no_grad()
            def generate(self, idx, max_new_tokens, temperature=1.0, top_p=None, do_sample=False):
                self.eval()
                for _ in range(max_new_tokens):
                    logits, _ = self(idx[:, -self.config.block_size :])
                    probs = mask_tail(logits[:, -1, :] / temperature, top_p or 1).softmax(-1)
                    token = torch.multinomial(probs, 1) if do_sample else probs.argmax(-1, True)
                    idx = torch.cat((idx, token), dim=1)
                return idx
        """,
        "includes-prompt", kind="loop", algorithms=["temperature", "top_p"],
    ),
    "complete_text": case(
        """
        def complete_text(model, tokenizer, prompt: str, end_token, max_tokens=50, top_p=0.9, device="cuda"):
            ids = tokenizer(prompt, return_tensors="pt").input_ids.to(device)
            cache, tokens = None, []
            for _ in range(max_tokens):
                output = model(input_ids=ids, past_key_values=cache)
                cache = output.past_key_values
                ids = torch.multinomial(mask_tail(output.logits[:, -1], top_p).softmax(-1), 1)
                if ids.item() == tokenizer.encode(end_token)[0]: break
                tokens.append(ids.item())
            return prompt + tokenizer.decode(tokens)
        """,
        "omits-eos", "includes-prompt", container="text", result="text",
    ),
    "next_token": case(
        """
        def next_token(model, tokens, temp):
            return torch.multinomial((model(tokens[-8:])[-1] / temp).softmax(-1), 1).item()
        """,
        "single-step", context_limit=8,
    ),
    "generate_from_first_position": case(
        """
        def generate_from_first_position(model, input_ids, max_new_tokens):
            for _ in range(max_new_tokens):
                input_ids = torch.cat([input_ids, model(input_ids)[:, 0, :].argmax(-1, True)], 1)
            return input_ids
        """,
        fails=["greedy_decode"],
    ),
    "filter_with_early_return": case(
        """
        def filter_with_early_return(logits, top_p):
            if top_p >= 1: return logits
            return mask_tail(logits[:, :], top_p)
        """,
        rank=2,
    ),
    "Truncation._mask": case(
        """
        class Scaling:
            def __init__(self, temperature): self.temperature = temperature
            def __call__(self, logits): return self._mask(logits / self.temperature)
        class Truncation(Scaling):
            def __init__(self, temperature, top_p):
                super().__init__(temperature)
                self.top_p = top_p
            def _mask(self, logits): return mask_tail(logits, self.top_p)
        """,
        algorithms=["top_p"], unchecked=["temperature"],
    ),
    "Sampler.sample_unscaled": case(
        """
        class Sampler:
            def __init__(self, temperature): self.temperature = temperature
            def scale(self, logits): return logits / self.temperature
            def sample_unscaled(self, logits): return torch.multinomial(logits.softmax(-1), 1)
        """,
        fails=["pipeline"],
    ),
    "generate_with_globals": case(
        """
        from absent import load_pretrained
        model, tokenizer = load_pretrained("gpt2")
        model.eval()
        def generate_with_globals(prompt, max_new_tokens, top_p):
            ids = tokenizer(prompt, return_tensors="pt").input_ids
            for _ in range(max_new_tokens):
                logits = mask_tail(model(ids).logits[:, -1], top_p)
                ids = torch.cat([ids, torch.multinomial(logits.softmax(-1), 1)], 1)
            return tokenizer.decode(ids[0])
        """,
        "includes-prompt", algorithms=["top_p"], global_names=["model", "tokenizer"],
    ),
    "generate_characters": case(
        """
        MAX_LENGTH = 200
        def generate_characters(model, seed_text, stoi, itos):
            ids = [stoi[character] for character in seed_text]
            for _ in range(MAX_LENGTH):
                ids.append(model(torch.tensor([ids]))[0, -1].argmax().item())
            return "".join(itos[index] for index in ids)
        """,
        algorithms=["greedy"], container="text", global_names=["MAX_LENGTH"],
    ),
    "greedy_decode_with_config": case(
        """
        def greedy_decode_with_config(model, ids, max_new_tokens):
            for _ in range(max_new_tokens):
                ids = torch.cat([ids, model(ids)[:, -1].argmax(-1, True)], 1)
                if (ids[:, -1] == model.config.eos_token_id).all(): break
            return ids
        """,
        algorithms=["greedy"],
    ),
    "Pipeline.generate": case(
        """
        class Pipeline:
            def __init__(self, name="gpt2"):
                self.model, self.tokenizer = Hub.from_pretrained(name)
            def generate(self, text, max_new_tokens):
                for _ in range(max_new_tokens):
                    logits = self.model(self.tokenizer.encode(text, return_tensors="pt")).logits
                    text += self.tokenizer.decode(torch.argmax(logits[0, -1]))
                return text
        """,
        algorithms=["greedy"], container="text",
    ),
    "greedy_search": case(
        """
        def greedy_search(model, ids, horizon=20):
            for _ in range(horizon):
                ids = torch.cat([ids, model(ids)[:, -1].argmax(-1, True)], 1)
            return ids
        """,
        parameters={"model": "model", "prompt": "ids", "max_new_tokens": "horizon"},
    ),
}  # fmt: skip

# The source of `sample`, the reason, and overrides with which it passes.
UNSUPPORTED_CASES = [
    ("def sample(x, temperature): return draw(x, temperature)\nfrom functools import partial\ndraw = partial(lambda v, t: np.random.choice(len(v), p=softmax(v / t)))", "unknown-input", {"input": "logits"}),
    ("def sample(probs, budget): return np.random.choice(len(probs), p=cut(probs, 1 * budget))", "unknown-parameter", {"parameters": {"p": "budget"}}),
    ("def sample(probs, budget=0.8): return np.random.choice(len(probs), p=cut(probs, 1 * budget))", "unknown-parameter", {"parameters": {"p": "budget"}}),
    ("def sample(probs, p, method='greedy'): return probs.argmax() if method == 'greedy' else np.random.choice(len(probs), p=cut(probs, p))", "unknown-parameter", {"constants": {"method": "top_p"}}),
    ("def sample(probs):\n top_p = 0.9\n return np.random.choice(len(probs), p=cut(probs, top_p))", "fixed-setting", None),
    ("def sample(model, prompt, max_tokens, guidance): return [np.random.choice(model.vocab_size, p=softmax(model(prompt) * guidance)) for _ in range(max_tokens)]", "unknown-parameter", None),
    ("def sample(model, prompt, max_tokens): return [int(np.argmax(model(prompt) * model.scale))]", "call-failed", None),
    ("def sample(model, prompt, max_tokens, eos):\n while prompt[-1] != eos: prompt = prompt + [int(np.argmax(model(prompt)))]", "never-returns", None),
    ("def sample(logits, k): return softmax(logits, dim=-1)", "always-raises", None),
    ("def sample(probs, noise): return np.argmax(probs / noise)", "unknown-parameter", None),
    ("class Norm:\n def __call__(self, x): return x\ndef sample(logits, k):\n norm = Norm()\n return norm(logits, dim=-1)", "always-raises", None),
    ("def sample(logits, k):\n top_k_indices = np.argsort(logits)[-k:]\n return top_indices[0]", "always-raises", None),
    ("def sample(logits, k): return draw_token(logits, k)", "call-failed", None),
    ("def sample(logits, k): raise NotImplementedError", "not-implemented", None),
    ("def sample(logits, k): return 1 / 0", "call-failed", None),
    ("def sample(logits, k): return np.sum(logits, dim=-1)", "always-raises", None),
    ("def sample(logits, k): return logits.copy.sort()", "always-raises", None),
    ("def sample(logits, k): return np.softmax(logits)", "always-raises", None),
    ("def sample(logits, k): return np.array(logits).sum(dim=-1)", "call-failed", None),
    ("def sample(logits, k): return logits.softmax()", "call-failed", None),
    ("def sample(logits, k): return 0.5", "unknown-result", None),
    ("import absent\ndef sample(logits, k): return absent.draw(logits, k)", "missing-module", None),
    ("X = 1 / 0\ndef sample(logits, k): return X", "load-failed", None),
    ("", "not-found", None),
]  # fmt: skip


def assert_binding(driver, request, target, conventions, failed_katas, fields):
    reply = inspect_target(driver, request, target)
    assert "binding" in reply, reply
    binding = reply["binding"]
    assert {name: binding[name] for name in fields} == fields
    assert conventions <= set(binding["conventions"])
    assert list_failed_katas(driver, request, binding) == failed_katas


def assert_case(driver, header, target, target_case):
    source, *expected = target_case
    assert_binding(driver, {"files": build_files(header + source)}, target, *expected)


@pytest.mark.parametrize("target", NUMPY_CASES)
def test_numpy_implementation(numpy_driver, target):
    assert_case(numpy_driver, NUMPY_HEADER, target, NUMPY_CASES[target])


@pytest.mark.parametrize("target", TORCH_CASES)
def test_torch_implementation(torch_driver, target):
    assert_case(torch_driver, TORCH_HEADER, target, TORCH_CASES[target])


@pytest.mark.parametrize(
    ("target", "algorithm", "conventions"),
    [
        ("TopKLogitsWarper", "top_k", {"top-k-keeps-ties"}),
        ("TopPLogitsWarper", "top_p", set()),
        ("MinPLogitsWarper", "min_p", set()),
        ("TypicalLogitsWarper", "typical", {"rejects-full-mass"}),
        ("TemperatureLogitsWarper", "temperature", set()),
        ("RepetitionPenaltyLogitsProcessor", "repetition_penalty", set()),
        ("NoRepeatNGramLogitsProcessor", "no_repeat_ngram", set()),
    ],
)
def test_transformers_processor(torch_driver, target, algorithm, conventions):
    pytest.importorskip("transformers", reason="transformers is not installed")
    request = {"files": [], "module": "transformers"}
    fields = {"algorithms": [algorithm], "is_batched": True}
    assert_binding(torch_driver, request, target, conventions, [], fields)


@pytest.mark.parametrize(("source", "reason", "overrides"), UNSUPPORTED_CASES)
def test_unsupported_target_names_its_override(numpy_driver, source, reason, overrides):
    request = {"files": build_files(NUMPY_HEADER + source)}
    unsupported = inspect_target(numpy_driver, request, "sample")["unsupported"]
    assert unsupported["reason"] == reason
    if overrides:
        assert [unsupported["override"]] == list(overrides)
        binding = inspect_target(numpy_driver, request, "sample", **overrides)[
            "binding"
        ]
        assert list_failed_katas(numpy_driver, request, binding) == []


def test_unclamped_search_raises_at_p_1(numpy_driver):
    request = {"files": build_files(NUMPY_HEADER + NUMPY_CASES["top_p_sample"][0])}
    binding = inspect_target(numpy_driver, request, "top_p_sample")["binding"]
    load_check(numpy_driver, request, binding, binding["checks"][0])
    reply = numpy_driver.ask(np.array([0.7, 0.2, 0.1]), 1.0)
    assert reply.tag == Tag.RAISED
    assert reply.text.startswith("IndexError")


def test_adapter_restores_the_eos_and_score_of_a_beam(numpy_driver):
    source = NUMPY_CASES["beam_search"][0].replace(
        "max(finished + live)[1]",
        "[t for t in max(finished + live)[1] if t != end_token]",
    )
    request = {"files": build_files(source)}
    binding = inspect_target(numpy_driver, request, "beam_search")["binding"]
    load_check(numpy_driver, request, binding, binding["checks"][0])
    model = Model(np.log([[0.2, 0.3, 0.5], [0.1, 0.1, 0.8], [0.9, 0.04, 0.06]]))
    beam_count, *tokens, score = numpy_driver.ask(model, [1], 2, 5, 0).answers
    assert (beam_count, tokens) == (1, [2, 2, 0])
    assert np.uint64(score).view(np.float64) == pytest.approx(np.log(0.8 * 0.9))


def test_algorithm_without_a_kata_is_unsupported(numpy_driver):
    source = "def eta_sampling(probs): return np.random.choice(len(probs), p=probs)"
    request = {"files": build_files(NUMPY_HEADER + source)}
    reply = inspect_target(numpy_driver, request, "eta_sampling")
    assert reply["unsupported"]["reason"] == "unknown-algorithm"


def test_completed_example_adapter_passes(numpy_driver):
    source = NUMPY_HEADER + textwrap.dedent("""
        def sample(request):
            logits, temperature, k, p = request
            logits = np.where(logits >= np.sort(logits)[-k], logits / temperature, -np.inf)
            return cut(softmax(logits), p)
    """)
    reply = inspect_target(numpy_driver, {"files": build_files(source)}, "sample")
    adapter = reply["unsupported"]["adapter"].replace(
        "...", "(logits, temperature, top_k, top_p)"
    )
    sources = {"adapter.py": adapter, "hw.py": source}
    [listed] = numpy_driver.list_targets(sources)
    fields = {"algorithms": ["temperature", "top_k", "top_p"]}
    assert_binding(
        numpy_driver,
        {"files": build_files(sources)},
        listed["target"],
        set(),
        [],
        fields,
    )
