"""Code whose names and dependencies the judge has not met binds by general rules."""

import pytest
from decoding_katas.driver.binding.naming import recognise_name
from oracle import inspect_target
from support import build_files
from test_binding import NUMPY_HEADER, TORCH_HEADER, assert_case, case

NUMPY_CASES = {
    "draw_by_usage": case(
        """
        def draw_by_usage(logits, heat, breadth, budget):
            probs = softmax(logits / heat)
            order = np.argsort(-probs)[:breadth]
            probs = probs[order] / probs[order].sum()
            kept = np.cumsum(probs) - probs < budget
            return np.random.choice(order[kept], p=probs[kept] / probs[kept].sum())
        """,
        parameters={"values": "logits", "temperature": "heat", "k": "breadth", "p": "budget"},
    ),
    "top_k_reversed_rows": case(
        """
        def top_k_reversed_rows(logits, k):
            batch_size, _ = logits.shape
            return np.where(logits >= np.sort(logits)[:, [-k]], logits, -np.inf)[::-1]
        """,
        is_batched=True, fails=["pipeline"],
    ),
    "top_k_by_removed_fraction": case(
        """
        def top_k_by_removed_fraction(logits, thres=0.9):
            k = max(int((1 - thres) * len(logits)), 1)
            return np.where(logits >= np.sort(logits)[-k], logits, -np.inf)
        """,
        "k-as-fraction", algorithms=["top_k"],
    ),
    "top_k_by_kept_fraction": case(
        """
        def top_k_by_kept_fraction(logits, share=0.1):
            k = math.ceil(share * len(logits))
            return np.where(logits >= np.sort(logits)[-k], logits, -np.inf)
        """,
        "k-as-fraction", algorithms=["top_k"],
    ),
    "sample_rows": case(
        """
        def sample_rows(probs, ps):
            return [np.random.choice(len(row), p=cut(row, p)) for row, p in zip(probs, ps)]
        """,
        algorithms=["top_p"], is_batched=True,
    ),
    "filter_at_a_temperature": case(
        """
        def filter_at_a_temperature(logits, top_p, temperature):
            return np.where(cut(softmax(logits / temperature), top_p) > 0, logits, -np.inf)
        """,
        "unscaled-result", algorithms=["temperature", "top_p"],
    ),
    "filter_without_its_temperature": case(
        """
        def filter_without_its_temperature(logits, top_p, temperature):
            return np.where(cut(softmax(logits), top_p) > 0, logits, -np.inf)
        """,
        fails=["temperature", "pipeline"],
    ),
    "sample_word_with_history": case(
        """
        def sample_word_with_history(probs=[], vocabulary=(), top_p=1.0, repetition_penalty=1.0, prev_tokens=None):
            return np.random.choice(vocabulary, p=cut(probs, top_p))
        """,
        result="word",
    ),
    "create_sampler": case(
        """
        def create_sampler(temperature=1.0, top_p=0.9):
            def sample_token(logits):
                return np.random.choice(len(logits), p=cut(softmax(logits / temperature), top_p))
            return sample_token
        """,
        algorithms=["temperature", "top_p"],
    ),
    "create_top_k_filter": case(
        """
        def create_top_k_filter(k):
            return lambda logits: np.where(logits > np.sort(logits)[-k], logits, -np.inf)
        """,
        algorithms=["top_k"], fails=["top_k", "pipeline"],
    ),
    "generate_with_model_softmax": case(
        """
        def generate_with_model_softmax(model, prompt, max_new_tokens, temperature):
            tokens = list(prompt)
            for _ in range(max_new_tokens):
                probs = model.softmax(model.forward(tokens), temperature=temperature)
                tokens.append(np.random.choice(len(probs), p=probs))
            return tokens
        """,
        algorithms=["temperature"], input="logits",
    ),
    "sample_documented": case(
        '''
        def sample_documented(probs, budget=0.8):
            """budget: the cumulative probability to keep"""
            return np.random.choice(len(probs), p=cut(probs, 1 * budget))
        ''',
        algorithms=["top_p"],
    ),
    "sample_with_global_setting": case(
        """
        TOP_P = 0.9
        def sample_with_global_setting(probs): return np.random.choice(len(probs), p=cut(probs, TOP_P))
        """,
        parameters={"values": "probs", "p": "TOP_P"},
    ),
    "top_p_with_plot": case(
        """
        LABELS = open("absent.txt").read()
        def top_p_with_plot(probs, p, plot=True):
            if plot: print(LABELS)
            return cut(probs, p)
        """,
        algorithms=["top_p"],
    ),
    "Nucleus": case(
        """
        from math import RemovedBase
        from absent import traced
        class Nucleus(RemovedBase):
            def __init__(self, top_p): self.top_p = top_p
            @traced
            def __call__(self, probs): return self.__cut(probs)
            def __cut(self, probs): return cut(probs, self.top_p)
        """,
        algorithms=["top_p"],
    ),
    "Engine.sample": case(
        """
        class Engine:
            def __init__(self, path="absent.bin"): self.weights = open(path)
            def sample(self, probs, top_p): return np.random.choice(len(probs), p=cut(probs, top_p))
        """,
        algorithms=["top_p"],
    ),
    "sample_one_cut": case(
        """
        def sample_one_cut(probs, top_k=None, top_p=None):
            if top_k is not None: probs = np.where(probs >= np.sort(probs)[-top_k], probs, 0)
            elif top_p is not None: probs = cut(probs, top_p)
            return probs / probs.sum()
        """,
        "exclusive-cuts",
    ),
    "top_k_or_fraction": case(
        """
        def top_k_or_fraction(logits, k=None):
            k = math.ceil(len(logits) / 10) if k is None else k
            return np.where(logits >= np.sort(logits)[-k], logits, -np.inf)
        """,
        off_values={},
    ),
    "penalise_repetition": case(
        """
        def penalise_repetition(logits: dict, generated, penalty):
            if penalty <= 1.0: return logits
            scale = lambda logit: logit / penalty if logit > 0 else logit * penalty
            return {token: scale(logit) if token in generated else logit for token, logit in logits.items()}
        """,
        "penalty-from-one", container="dict", algorithms=["repetition_penalty"],
    ),
    "sample_with_params": case(
        """
        def sample_with_params(logits, params):
            if params.seed is not None: np.random.seed(params.seed)
            if params.logit_bias: logits = logits + params.logit_bias
            return np.random.choice(len(logits), p=softmax(logits / params.temperature))
        """,
        algorithms=["temperature"],
    ),
    "sample_with_bias": case(
        """
        def sample_with_bias(out, top_p, logit_bias=None, min_topk=2):
            if logit_bias: out = out + logit_bias
            probs = softmax(out)
            kept = (cut(probs, top_p) > 0) | (probs >= np.sort(probs)[-min_topk])
            return probs * kept / probs[kept].sum()
        """,
        parameters={"values": "out", "p": "top_p"},
    ),
    "generate_by_usage": case(
        """
        def generate_by_usage(oracle, opening, horizon, last):
            tokens = list(opening)
            for _ in range(horizon):
                tokens.append(int(np.argmax(oracle(tokens))))
                if tokens[-1] == last: break
            return tokens
        """,
        parameters={"model": "oracle", "prompt": "opening", "max_new_tokens": "horizon", "eos": "last"},
    ),
    "generate_with_default_chooser": case(
        """
        class Greedy:
            def sample(self, logits): return int(np.argmax(logits))
        def generate_with_default_chooser(model, prompt, max_new_tokens, chooser=Greedy()):
            for _ in range(max_new_tokens): prompt = prompt + [chooser.sample(model(prompt))]
            return prompt
        """,
        algorithms=["greedy"],
    ),
    "generate_ignoring_length": case(
        """
        def generate_ignoring_length(model, prompt, max_new_tokens):
            for _ in range(10): prompt = prompt + [int(np.argmax(model(prompt)))]
            return prompt
        """,
        fails=["greedy_decode"],
    ),
    "generate_without_context": case(
        """
        def generate_without_context(model, prompt, max_new_tokens):
            tokens = []
            for _ in range(max_new_tokens):
                tokens.append(int(np.argmax(model(tokens[-1:] or prompt, use_cache=True))))
            return tokens
        """,
        fails=["greedy_decode"],
    ),
    "greedy_stream": case(
        """
        def greedy_stream(model, prompt, max_new_tokens):
            logits, tokens = model.prefill(prompt), []
            for _ in range(max_new_tokens):
                tokens.append(int(np.argmax(logits)))
                yield tokens
                logits = model.decode_step(tokens[-1])
        """,
        "own-cache",
    ),
    "beam_search_words": case(
        """
        def beam_search_words(next_words, beam_width, max_length, start="<s>", end="</s>"):
            beams = [([start], 0.0)]
            for _ in range(max_length):
                candidates = [beam for beam in beams if beam[0][-1] == end]
                for words, score in beams:
                    if words[-1] != end:
                        for word, prob in next_words(words):
                            candidates.append((words + [word], score + math.log(prob)))
                beams = sorted(candidates, key=lambda beam: -beam[1])[:beam_width]
            return beams
        """,
        container="words", input="probs",
    ),
}  # fmt: skip

SPECULATIVE_LOOP = """
    def speculative_decode(target_model, draft_model, ids, max_new_tokens, k=4):
        end = ids.shape[1] + max_new_tokens
        while ids.shape[1] < end:
            drafted = ids
            for _ in range(k):
                drafted = torch.cat([drafted, torch.multinomial(draft_model(drafted)[:, -1].softmax(-1), 1)], 1)
            q, p = (model(drafted)[0].softmax(-1) for model in (draft_model, target_model))
            for index in range(ids.shape[1], drafted.shape[1]):
                token = drafted[0, index]
                is_accepted = torch.rand(()) < p[index - 1, token] / q[index - 1, token]
                if not is_accepted: token = torch.multinomial(RESIDUAL, 1)
                ids = torch.cat([ids, token.view(1, 1)], 1)
                if not is_accepted: break
        return ids
"""

TORCH_CASES = {
    "keep_nucleus": case(
        """
        def keep_nucleus(logits, keep_topp):
            ordered, order = logits.sort(descending=True)
            probs = ordered.softmax(-1)
            logits[0, order[probs.cumsum(-1) - probs > keep_topp]] = -torch.inf
            return logits
        """,
        "single-row", algorithms=["top_p"], is_batched=False,
    ),
    "Head": case(
        """
        class Head(torch.nn.Module):
            @torch.compile
            def forward(self, logits: torch.Tensor, temperatures: torch.Tensor):
                return torch.multinomial((logits / temperatures.unsqueeze(1)).softmax(-1), 1)
        """,
        algorithms=["temperature"], is_batched=True,
    ),
    "sample_with_unused_history": case(
        """
        def sample_with_unused_history(logits, top_p, generated_tokens=None, repetition_penalty=3.0):
            if generated_tokens is not None: logits = generated_tokens.penalise(logits)
            return torch.multinomial(mask_tail(logits, top_p).softmax(-1), 1)
        """,
        algorithms=["top_p"], unchecked=["repetition_penalty"],
    ),
    "top_p_with_scalar_tensor": case(
        """
        def top_p_with_scalar_tensor(logits, top_p: torch.Tensor):
            ordered, order = logits.sort(descending=True)
            removed = ordered.softmax(-1).cumsum(-1).roll(1) > top_p
            removed[0] = False
            return logits.masked_fill(removed.scatter(-1, order, removed), -torch.inf)
        """,
        rank=1,
    ),
    "enforce_repetition_penalty": case(
        """
        def enforce_repetition_penalty(logits, batch_size, num_beams, prev_tokens, cur_len, penalty):
            for row in range(batch_size * num_beams):
                for token in set(prev_tokens[row, :cur_len].tolist()):
                    logits[row, token] *= penalty if logits[row, token] < 0 else 1 / penalty
            return torch.as_tensor(logits)
        """,
        algorithms=["repetition_penalty"], is_batched=True,
    ),
    "generate_on_gpu": case(
        """
        def generate_on_gpu(model, tokenizer, text, **options):
            ids = torch.tensor([[tokenizer.bos_id()] + tokenizer.encode(text).ids], device="cuda")
            ids = ids.to(model.lm_head.weight.device).cuda()
            model.reset_cache()
            for _ in range(options.get("max_new_tokens", 9)):
                logits = getattr(model, "module", model)(ids[:, -model.get_block_size() :])[:, -1]
                ids = torch.cat([ids, torch.multinomial((logits / options.get("temperature", 1)).softmax(-1), 1)], 1)
                if ids[0, -1] == tokenizer.eos_id(): break
            return tokenizer.decode(ids[0])
        """,
        "adds-start-token", "includes-prompt", algorithms=["temperature"],
    ),
    "generate_with_cache": case(
        """
        class Cache:
            def __init__(self, config): self.keys = torch.zeros(config.n_layer, config.block_size)
        def generate_with_cache(model, ids, max_new_tokens):
            cache, new = Cache(model.config), ids
            for _ in range(max_new_tokens):
                new = model(new, cache=cache)[:, -1].argmax(-1, True)
                ids = torch.cat([ids, new], 1)
            return ids
        """,
        "own-cache", algorithms=["greedy"],
    ),
    "greedy_translate": case(
        """
        def greedy_translate(model, src, src_mask, max_len, start_symbol):
            memory = model.encode(src, src_mask)
            ids = torch.full((1, 1), start_symbol).type_as(src)
            for _ in range(max_len - 1):
                hidden = model.decode(memory, src_mask, ids)
                ids = torch.cat([ids, model.generator(hidden[:, -1]).argmax(-1, True)], 1)
            return ids
        """,
        "length-includes-prompt", algorithms=["greedy"],
    ),
    "Script.generate": case(
        """
        alphabet = sorted(open("absent.txt").read())
        class Script(torch.nn.Module):
            def __init__(self): self.head = torch.nn.Linear(8, len(alphabet))
            def generate(self, idx, n):
                for _ in range(n):
                    idx = torch.cat([idx, self(idx[:, -block_size:].to(device))[:, -1].argmax(-1, True)], 1)
                return idx
        if __name__ == "__main__":
            block_size, device = 8, "cpu"
        """,
        algorithms=["greedy"],
    ),
    "speculative_decode": case(
        SPECULATIVE_LOOP.replace("RESIDUAL", "(p - q)[index - 1].clamp(0)"),
        "speculative-loop",
    ),
    "speculative_decode_from_draft": case(
        SPECULATIVE_LOOP.replace("RESIDUAL", "q[index - 1]").replace("decode", "decode_from_draft"),
        fails=["generate"],
    ),
}  # fmt: skip


@pytest.mark.parametrize("target", NUMPY_CASES)
def test_numpy_implementation(numpy_driver, target):
    assert_case(numpy_driver, NUMPY_HEADER, target, NUMPY_CASES[target])


@pytest.mark.parametrize("target", TORCH_CASES)
def test_torch_implementation(torch_driver, target):
    assert_case(torch_driver, TORCH_HEADER, target, TORCH_CASES[target])


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("keep_topk", "k"),
        ("decodeTopP", "p"),
        ("sampling_temperatures", "temperature"),
        ("num_chars_to_generate", "max_new_tokens"),
        ("audio_eos_value", "eos"),
        ("temperature_decay", None),
        ("top_k_ratio", None),
        ("repetition_penalty_window", None),
        ("stop_at_eos", None),
        ("max_prompt_len", None),
    ],
)
def test_role_from_the_words_of_a_name(name, role):
    assert recognise_name(name) == role


def test_cut_that_overwrites_another_is_no_convention(numpy_driver):
    source = """
def truncate(probs, top_k=None, top_p=None):
    result = probs
    if top_k is not None: result = np.where(probs >= np.sort(probs)[-top_k], probs, 0)
    if top_p is not None: result = cut(probs, top_p)
    return result / result.sum()
"""
    request = {"files": build_files(NUMPY_HEADER + source)}
    binding = inspect_target(numpy_driver, request, "truncate")["binding"]
    assert binding["checks"][-1]["fixed"] == {"temperature": 1.0}


def test_each_mode_has_its_own_stages(numpy_driver):
    source = """
def sample(logits, strategy="greedy", temperature=1.0, top_p=None):
    if strategy == "greedy": return int(np.argmax(logits))
    probs = softmax(logits / temperature)
    if strategy == "nucleus": probs = cut(probs, top_p)
    elif strategy != "random": raise ValueError(strategy)
    return np.random.choice(len(probs), p=probs)
"""
    request = {"files": build_files(NUMPY_HEADER + source)}
    variants = inspect_target(numpy_driver, request, "sample")["unsupported"][
        "variants"
    ]
    algorithms = {}
    for constants in variants:
        reply = inspect_target(numpy_driver, request, "sample", constants=constants)
        algorithms[constants["strategy"]] = reply["binding"]["algorithms"]
    assert algorithms == {
        "greedy": ["greedy"],
        "nucleus": ["temperature", "top_p"],
        "random": ["temperature"],
    }
