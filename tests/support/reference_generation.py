"""What transformers itself generates, one request at a time: the oracle for both engines."""

import random
from collections.abc import Sequence
from pathlib import Path

from benchlake.runners.local.runner import LocalModel, LocalRunner
from benchlake.runners.runner import Decoding, Request
from benchlake.scoring.verdict import Output
from tests.support.tiny_models import load_tiny_model


def ask(text: str, case_id: str = "case", **more: object) -> Request:
    return Request(case_id, [{"role": "user", "content": text}], **more)


def mixed_requests(n: int = 10, seed: int = 0) -> list[Request]:
    """Short and long prompts that share a long prefix, a short one, all of their text, or nothing."""
    rng = random.Random(seed)

    def words(length: int) -> str:
        return "".join(rng.choices("abc de", k=length))

    first = words(150)
    prefixes = ["", first, first, first + words(140), words(9)]
    texts = [rng.choice(prefixes) + words(rng.choice([1, 3, 20, 70])) for _ in range(n - 1)]
    return [ask(text, f"case-{index}", seed=index) for index, text in enumerate([*texts, texts[0]])]


def run(
    model: Path | LocalRunner, requests: Sequence[Request], decoding: Decoding, **settings: object
) -> list[Output]:
    runner = model if isinstance(model, LocalRunner) else LocalRunner(LocalModel(str(model), **settings))
    return runner.generate(requests, decoding, lambda count: None)


def texts(outputs: Sequence[Output]) -> list[str | None]:
    return [output.text for output in outputs]


def one_at_a_time(
    folder: Path | str, requests: Sequence[Request], max_new_tokens: int, adapter: Path | None = None
) -> list[str]:
    import torch
    from peft import PeftModel
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(
        adapter if adapter and any(adapter.glob("tokenizer*")) else folder
    )
    model = load_tiny_model(folder)
    if adapter:
        model = PeftModel.from_pretrained(model, adapter, torch_device="cpu")
    replies = []
    for request in requests:
        inputs = tokenizer.apply_chat_template(
            request.messages, add_generation_prompt=True, return_tensors="pt"
        )
        ids = model.generate(**inputs, do_sample=False, max_new_tokens=max_new_tokens)[0].tolist()
        new, ends = ids[inputs["input_ids"].shape[1] :], torch.tensor(model.generation_config.eos_token_id)
        kept = new[:-1] if new[-1] in ends else new
        replies.append(tokenizer.decode(kept, clean_up_tokenization_spaces=False))
    return replies
