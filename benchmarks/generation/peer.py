"""Times lm-eval's `hf` backend. Runs in the peer's environment: `python peer.py JOB.json RESULT.json`."""

import json
import sys
import time
from pathlib import Path

from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from memory import peak_memory


def generate(
    model: HFLM, prompts: list[str], batch_size: int, max_new_tokens: int
) -> tuple[list[str], float]:
    model.batch_size_per_gpu = batch_size
    settings = {"until": [], "do_sample": False, "max_gen_toks": max_new_tokens}
    requests = [Instance("generate_until", {}, (prompt, settings), i) for i, prompt in enumerate(prompts)]
    started = time.perf_counter()
    texts = model.generate_until(requests, disable_tqdm=True)
    return texts, time.perf_counter() - started


def search(model: HFLM, prompts: list[str], max_new_tokens: int) -> dict[int, float]:
    """Seconds a case at batch sizes from 8 up, or else down, for as long as each is the best so far.

    lm-eval batches prompts by length, so the batch around the median length stands for the rest.
    """
    by_length = sorted(prompts, key=lambda prompt: len(model.tok_encode(prompt)))
    timings: dict[int, float] = {}
    for sizes in ((8, 16, 32, 64, 128), (4, 2, 1)):
        for size in (size for size in sizes if size <= len(prompts)):
            first = (len(prompts) - size) // 2
            timings[size] = generate(model, by_length[first : first + size], size, max_new_tokens)[1] / size
            if timings[size] > min(timings.values()):
                break
        if timings and min(timings, key=timings.__getitem__) > 8:
            break
    return timings


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    model = HFLM(job["folder"], peft=job["adapter"], dtype="float32", device=job["device"])
    generate(model, ["Hello"], 1, 2)
    if job["batch_size"] is None:
        result = {"seconds_per_case": search(model, job["prompts"], job["max_new_tokens"])}
    else:
        texts, seconds = generate(model, job["prompts"], job["batch_size"], job["max_new_tokens"])
        result = {"texts": texts, "seconds": seconds}
    Path(sys.argv[2]).write_text(json.dumps(result | peak_memory(job["device"])))


if __name__ == "__main__":
    main()
