"""benchlake's side, in a process of its own so that its memory is its own.

Usage: `python ours.py render|generate|check JOB.json RESULT.json`.
"""

import json
import sys
import time
from pathlib import Path

import torch
from memory import peak_memory
from workloads import WORKLOADS

from benchlake.hashing import Json
from benchlake.runners.local.engine.packing import PackedLinear
from benchlake.runners.local.loading import load_model
from benchlake.runners.local.runner import LocalModel, LocalRunner
from benchlake.runners.plan import SHARD_SIZE
from benchlake.runners.runner import Decoding, Request

FLOOR_ROWS = 512


def render(runner: LocalRunner, requests: list[Request], job: Json) -> Json:
    """The very prompts and files that benchlake uses, for the peer."""
    prompts = [runner.preview(request).prompt for request in requests]
    return {
        "prompts": prompts,
        "folder": str(runner.session.files.weights[0].parent),
        "device": runner.session.device,
    }


def generate(runner: LocalRunner, requests: list[Request], job: Json) -> Json:
    runner.load()
    # A GPU loads its kernels on first use. The peer warms up in the same way.
    runner.generate([Request("warm-up", [{"role": "user", "content": "Hello"}])], Decoding(2), lambda _: None)
    decoding = Decoding(job["max_new_tokens"])
    started = time.perf_counter()
    shards = [requests[first : first + SHARD_SIZE] for first in range(0, len(requests), SHARD_SIZE)]
    outputs = [output for shard in shards for output in runner.generate(shard, decoding, lambda _: None)]
    seconds = time.perf_counter() - started
    prompts = [tuple(output.prompt_token_ids or ()) for output in outputs]
    return {
        "seconds": seconds,
        "engine": "plain" if runner.session.why_plain else "fast",
        "texts": [output.text for output in outputs],
        "prompt_lengths": sorted(map(len, prompts)),
        "shared_tokens": next(
            i for i, column in enumerate(zip(*prompts, strict=False)) if len(set(column)) > 1
        ),
        "distinct_prompt_tokens": len({hash(ids[: end + 1]) for ids in prompts for end in range(len(ids))}),
        "generated_tokens": sum(output.generated_tokens or 0 for output in outputs),
    }


def check(runner: LocalRunner, requests: list[Request], job: Json) -> Json:
    """Measure the floor, and decode alone each case on which the two sides differ."""
    model = load_model(runner.session.files, runner.settings)
    head = model.get_output_embeddings()
    body = [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear) and layer is not head]
    n_forward = job["distinct_prompt_tokens"] + job["generated_tokens"] - len(requests)
    floor = n_forward * seconds_per_token(body) + job["generated_tokens"] * seconds_per_token([head])
    if job["adapter"]:
        from peft import PeftModel

        model = PeftModel.from_pretrained(model, job["adapter"])
    gaps = {
        index: first_difference(model, runner, requests[index], job["texts"][index], job["max_new_tokens"])
        for index in job["differing"]
    }
    return {
        "floor_seconds": floor,
        "logit_gaps": {index: gap for index, gap in gaps.items() if gap is not None},
    }


@torch.inference_mode()
def seconds_per_token(layers: list[torch.nn.Linear]) -> float:
    """The best pass of a wide batch through these layers alone: three as they are, and three packed."""
    device = layers[0].weight.device
    inputs = {
        layer.in_features: torch.randn(FLOOR_ROWS, layer.in_features, device=device) for layer in layers
    }
    forms = [layers]
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        forms.append([PackedLinear(layer, is_tied=True, keep_base=True) for layer in layers])
    timings = []
    for form in forms * 3:
        started = time.perf_counter()
        for layer, multiply in zip(layers, form, strict=True):
            product = multiply(inputs[layer.in_features])
        product[0, 0].item()  # Waits for a GPU to finish.
        timings.append(time.perf_counter() - started)
    return min(timings) / FLOOR_ROWS


def first_difference(
    model: Json, runner: LocalRunner, request: Request, text: str, limit: int
) -> float | None:
    """The gap between the top two logits where plain greedy decoding leaves `text`; None if it never does."""
    renderer = runner.session.renderer
    ids = torch.tensor([renderer.render(request.messages).ids], device=model.device)
    plain = model.generate(
        input_ids=ids,
        attention_mask=torch.ones_like(ids),
        do_sample=False,
        max_new_tokens=limit,
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens = plain.sequences[0, ids.shape[1] :].tolist()
    if renderer.decode([token for token in tokens if token not in renderer.eos_ids]) == text:
        return None
    leaves = (end for end in range(len(tokens)) if not text.startswith(renderer.decode(tokens[: end + 1])))
    best, second = plain.logits[next(leaves, -1)][0].topk(2).values.tolist()
    return float(best - second)


def main() -> None:
    task = {"render": render, "generate": generate, "check": check}[sys.argv[1]]
    job = json.loads(Path(sys.argv[2]).read_text())
    runner = LocalRunner(LocalModel(job["model"], adapter=job["adapter"], device=job["device"]))
    result = task(runner, WORKLOADS[job["workload"]].requests(job["cases"]), job)
    Path(sys.argv[3]).write_text(json.dumps(result | peak_memory(runner.session.device)))


if __name__ == "__main__":
    main()
