"""In Inspect's own environment: write ten logs of 5,000 samples, or ask them the benchmark's question."""

import random
import sys
from pathlib import Path

from inspect_ai import log
from inspect_ai.analysis import samples_df
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ModelOutput
from inspect_ai.scorer import Score

LOGS, SAMPLES = 10, 5000


def sample(number: int, model: str, is_right: bool) -> log.EvalSample:
    question, answer = f"What follows {number}?", str(number + is_right)
    return log.EvalSample(
        id=number,
        epoch=1,
        input=question,
        target=str(number + 1),
        messages=[ChatMessageUser(content=question), ChatMessageAssistant(content=answer)],
        output=ModelOutput.from_content(model, answer),
        scores={"match": Score(value="C" if is_right else "I", answer=answer)},
        metadata={"scenario": f"s{number % 10}"},
    )


def write(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    chance = random.Random(0)
    for number in range(LOGS):
        model = f"mockllm/model-{number}"
        dataset = log.EvalDataset(samples=SAMPLES, sample_ids=list(range(SAMPLES)))
        spec = log.EvalSpec(
            created="2026-01-01T00:00:00", task="sums", dataset=dataset, model=model, config=log.EvalConfig()
        )
        samples = [sample(index, model, chance.random() < 0.7) for index in range(SAMPLES)]
        log.write_eval_log(
            log.EvalLog(status="success", eval=spec, samples=samples),
            folder / f"2026-01-01T00-00-00_sums_{number}.eval",
        )


def ask(folder: Path, parallel: bool) -> None:
    frame = samples_df(str(folder), parallel=parallel, quiet=True)
    assert len(frame) == LOGS * SAMPLES
    rates = (frame["score_match"] == "C").groupby([frame["eval_id"], frame["metadata_scenario"]]).mean()
    print(rates.nsmallest(5))


if __name__ == "__main__":
    mode, folder = sys.argv[1], Path(sys.argv[2])
    if mode == "write":
        write(folder)
    else:
        ask(folder, parallel=mode == "ask-parallel")
