"""Code that keeps its model, its stop token or its data to itself is still judged on its merits."""

import pytest
from oracle import inspect_target
from support import build_files
from test_binding import NUMPY_HEADER, assert_binding, assert_case, case

STOPPING_LOOP = """
def generate(model, prompt, max_new_tokens, top_p):
    tokens = list(prompt)
    for _ in range(max_new_tokens):
        token = np.random.choice(model.vocab_size, p=cut(softmax(model(tokens)), {p}))
        {statements}
    return tokens
"""
SCALAR_LOOP = """
def run_network(token, position, cache):
    return WEIGHTS[token]
def generate(model, tok, temperature=1.0):
    cache, text, token = [], "", tok.bos
    for position in range(model.config.block_size):
        logits = run_network(token, position, cache)
        peak = max(logit.data for logit in logits)
        weights = [((logit - peak) {operator} temperature).exp() for logit in logits]
        token = random.choices(range(len(weights)), [weight.data for weight in weights])[0]
        if token == tok.bos: break
        text += tok.id_to_char[token]
    return text
"""
CASES = {
    "stops_at_a_literal": case(
        STOPPING_LOOP.format(p="top_p", statements="tokens.append(token)\n        if token == 2: break"),
        "fixed-stop-token", stop_token=2,
    ),
    "omits_the_last_token_of_the_vocabulary": case(
        STOPPING_LOOP.format(p="top_p", statements="if token == model.vocab_size - 1: break\n        tokens.append(token)"),
        "fixed-stop-token", "omits-eos", stop_token=-1,
    ),
    "stops_at_a_literal_and_cuts_wrongly": case(
        STOPPING_LOOP.format(p="top_p / 2", statements="tokens.append(token)\n        if token == 0: break"),
        stop_token=0, fails=["generate"],
    ),
    "takes_one_step_whatever_the_length": case(
        STOPPING_LOOP.format(p="top_p", statements="pass\n    tokens.append(token)"),
        stop_token=None, fails=["generate"],
    ),
    "runs_a_scalar_network": case(
        SCALAR_LOOP.format(operator="/"), "replaced-model", "own-cache", algorithms=["temperature"],
    ),
    "runs_a_scalar_network_and_multiplies": case(
        SCALAR_LOOP.format(operator="*"), "replaced-model", fails=["generate"],
    ),
    "runs_a_method_that_needs_weights": case(
        """
        class generate:
            def __init__(self): self.weights = np.load("weights.npy")
            def score(self, tokens): return self.weights[tokens[-1]]
            def __call__(self, prompt, max_new_tokens):
                for _ in range(max_new_tokens):
                    logits = self.score(prompt)
                    prompt = prompt + [int(np.argmax(logits))]
                return prompt
        """,
        "replaced-model", model_function="self.score", algorithms=["greedy"],
    ),
    "prints_its_text": case(
        """
        def generate(model, tokenizer, prompt, max_new_tokens):
            tokens = tokenizer.text_to_indices(prompt)
            print("Prompt:", prompt)
            for _ in range(max_new_tokens):
                tokens.append(int(np.argmax(model(tokens))))
                if tokens[-1] == tokenizer.eos_id: break
            print("Output:", tokenizer.indices_to_text(tokens))
        """,
        "prints-result", "includes-prompt", result="text",
    ),
    "compares_tokens_with_the_text_of_eos": case(
        """
        def generate(model, tokenizer, prompt, max_new_tokens, end_token):
            tokens = tokenizer.encode(prompt) or tokenizer.encode(end_token)
            for _ in range(max_new_tokens):
                tokens.append(int(np.argmax(model(tokens))))
                if tokens[-1] == end_token: break
            return tokens
        """,
        checks=[{"kata": "greedy_decode", "observe": "result", "row_count": 1, "fixed": {}}],
    ),
    "pads_its_result": case(
        """
        def generate(model, prompt, max_new_tokens, top_p, eos, pad_id=50256):
            tokens = []
            while len(tokens) < max_new_tokens and eos not in tokens:
                tokens.append(np.random.choice(model.vocab_size, p=cut(softmax(model(prompt + tokens)), top_p)))
            return tokens + [pad_id] * (max_new_tokens - len(tokens))
        """,
        algorithms=["top_p"],
    ),
    "pads_with_eos": case(
        """
        def generate(model, prompt, max_new_tokens, top_p, eos):
            tokens = []
            for _ in range(max_new_tokens):
                probs = cut(softmax(model(prompt + tokens)), top_p)
                tokens.append(eos if eos in tokens else np.random.choice(len(probs), p=probs))
            return tokens
        """,
        algorithms=["top_p"],
    ),
    "reads_positions_last": case(
        """
        def generate(model, prompt, max_new_tokens):
            for _ in range(max_new_tokens):
                prompt = prompt + [int(np.argmax(model([prompt])[0, :, -1]))]
            return prompt
        """,
        model_has_positions_last=True,
    ),
    "unpacks_an_initial_state": case(
        """
        def generate(model, prompt, max_new_tokens):
            hidden, cell = model.init_hidden(1)
            for token in prompt[:-1]: _, hidden, cell = model([token], hidden, cell)
            for _ in range(max_new_tokens):
                logits, hidden, cell = model(prompt[-1:], hidden, cell)
                prompt = prompt + [int(np.argmax(logits))]
            return prompt
        """,
        model_wrapper="triple",
    ),
    "feeds_embeddings": case(
        """
        def generate(model, prompt, max_new_tokens):
            tokens, embeddings = [], model.wte(np.array([prompt]))
            for _ in range(max_new_tokens):
                tokens.append(int(model(inputs_embeds=embeddings).logits[0, -1].argmax()))
                embeddings = np.concatenate([embeddings, model.wte(np.array([tokens[-1:]]))], 1)
            return tokens
        """,
        algorithms=["greedy"],
    ),
    "masks_the_unknown_token": case(
        """
        def generate(model, tokenizer, prompt, max_new_tokens, top_p):
            tokens = tokenizer.encode(prompt)
            for _ in range(max_new_tokens):
                logits = model(tokens)
                logits[tokenizer.token_to_id("<unk>")] = -np.inf
                tokens.append(np.random.choice(len(logits), p=cut(softmax(logits), top_p)))
            return tokens
        """,
        has_spare_token=True,
    ),
    "downloads_in_its_body": case(
        """
        from absent import AutoModelForCausalLM, AutoTokenizer
        def generate(prompt, max_new_tokens):
            tokenizer = AutoTokenizer.from_pretrained("gpt2")
            model = AutoModelForCausalLM.from_pretrained("gpt2").eval()
            tokens = tokenizer.encode(prompt)
            for _ in range(max_new_tokens):
                tokens.append(int(np.argmax(model(tokens).logits)))
            return tokenizer.decode(tokens)
        """,
        result="text",
    ),
    "encodes_one_character": case(
        """
        def generate(net, char, h=None, temperature=1.0):
            one_hot = np.eye(len(net.chars))[[[net.char2int[char]]]]
            logits, h = net(one_hot, tuple(h))
            probs = softmax(logits[0] / temperature)
            return net.int2char[np.random.choice(len(probs), p=probs)], h
        """,
        "single-step", container="words",
    ),
    "passes_the_whole_context_with_a_cache": case(
        """
        def generate(model, prompt, max_new_tokens):
            cache = None
            for _ in range(max_new_tokens):
                logits, cache = model(prompt, cache=cache)
                prompt = prompt + [int(np.argmax(logits))]
            return prompt
        """,
        repeats_cached_tokens=True,
    ),
    "reads_unusual_output_fields": case(
        """
        def generate(model, seed, max_new_tokens, n_head):
            tokens, caches = list(seed), None
            for _ in range(max_new_tokens):
                result = model(np.array(tokens if caches is None else tokens[-1:]), caches)
                caches = result.kv_caches
                tokens.append(int(result.output[0, -1, :].argmax()))
            return [{"tokens": tokens, "count": len(tokens)}]
        """,
        model_adds_batch=True, result_keys=["tokens"],
    ),
    "passes_a_setting_to_a_helper": case(
        """
        def draw_nucleus(probs, threshold): return np.random.choice(len(probs), p=cut(probs, threshold))
        def generate(model, prompt, max_new_tokens, temperature, alpha=0.8):
            assert 0 < temperature <= 1
            for _ in range(max_new_tokens):
                logits = model(prompt)
                prompt = prompt + [draw_nucleus(softmax(logits / temperature), threshold=alpha)]
            return prompt
        """,
        "limits-temperature", algorithms=["temperature", "top_p"], max_temperature=1.0,
    ),
    "takes_a_position": case(
        """
        def generate(logits, where, top_p):
            probs = cut(softmax(logits[0, where, :]), top_p)
            return np.random.choice(len(probs), p=probs)
        """,
        unknown_value="zero", rank=3,
    ),
    "reads_global_data": case(
        """
        VOCAB = ["sun", "rain", "snow"]
        LOGITS = np.array([2.0, 1.0, 0.1])
        def generate(top_p): return np.random.choice(VOCAB, p=cut(softmax(LOGITS), top_p))
        """,
        "global-values", parameters={"p": "top_p", "values": "LOGITS", "words": "VOCAB"}, result="word",
    ),
    "masks_probabilities_named_logits": case(
        """
        def generate(logits, top_p, filter_value=0):
            order = np.argsort(-logits)
            logits[order[np.cumsum(logits[order]) - logits[order] >= top_p]] = filter_value
            return logits / logits.sum()
        """,
        input="probs",
    ),
    "adds_an_epsilon": case(
        """
        def generate(probs, temperature): return softmax(np.log(probs + 1e-10) / temperature)
        """,
        "epsilon-before-log",
    ),
    "reads_an_undefined_global": case(
        """
        def generate(model, prompt, max_new_tokens):
            for _ in range(max_new_tokens):
                prompt = prompt + [int(np.argmax(model(prompt[-block_size:])))]
            return prompt
        """,
        "undefined-global",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_implementation(numpy_driver, name):
    assert_case(numpy_driver, NUMPY_HEADER, "generate", CASES[name])


def test_function_that_applies_a_setting_is_not_replaced(numpy_driver):
    source = """
def run_network(tokens, temperature): return softmax(np.load("weights.npy")[tokens[-1]] / temperature)
def generate(prompt, max_new_tokens, temperature):
    for _ in range(max_new_tokens):
        probs = run_network(prompt, temperature)
        prompt = prompt + [np.random.choice(len(probs), p=probs)]
    return prompt
"""
    request = {"files": build_files(NUMPY_HEADER + source)}
    assert "unsupported" in inspect_target(numpy_driver, request, "generate")


def test_function_that_fails_after_it_calls_the_model_is_not_replaced(numpy_driver):
    source = """
def run_network(model, tokens): return model(tokens).last_row
def generate(model, prompt, max_new_tokens):
    for _ in range(max_new_tokens):
        logits = run_network(model, prompt)
        prompt = prompt + [int(np.argmax(logits))]
    return prompt
"""
    request = {"files": build_files(NUMPY_HEADER + source)}
    assert "unsupported" in inspect_target(numpy_driver, request, "generate")


def test_table_with_a_column_for_each_step(numpy_driver):
    source = """
def beam_search(probs, width):
    beams = [([], 0.0)]
    for column in probs.T:
        beams = [(tokens + [token], score + math.log(prob)) for tokens, score in beams for token, prob in enumerate(column)]
        beams = sorted(beams, key=lambda beam: -beam[1])[:width]
    return beams
"""
    request = {"files": build_files(NUMPY_HEADER + source)}
    conventions = {"raises-at-zero-probability"}
    fields = {"is_transposed": True}
    assert_binding(numpy_driver, request, "beam_search", conventions, [], fields)
