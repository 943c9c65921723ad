import json

import pytest
import torch
from transformers import AutoModelForCausalLM

from benchlake.runners.local.runner import LocalModel, LocalRunner
from benchlake.runners.runner import Request
from benchlake.runners.training import loss
from benchlake.runners.training.examples import Example, encode_example
from benchlake.warehouse.evidence.runs import find_run
from tests.support.builders import add_suite
from tests.support.tiny_models import EOS, save_tiny_model

BATCH = [
    Example([1, 9, 8, 7, 20], [30, 31, EOS]),
    Example([1, 9, 8, 7, 21, 22, 23], [32, EOS]),
    Example([1, 9, 8, 7], [33, 34, 35, 36, EOS]),
    Example([1, 9, 8, 7, 20], [EOS]),
]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("models") / "base")


def gradients(model):
    found = [parameter.grad.clone() for parameter in model.parameters()]
    model.zero_grad()
    return found


@pytest.mark.parametrize(
    ("model_type", "can_pack", "row_tokens"),
    [
        ("llama", True, 768),
        ("llama", True, 9),
        ("llama", False, 768),
        ("gpt2", True, 768),
        ("qwen3", True, 768),
    ],
)
def test_the_loss_and_gradient_are_those_of_a_padded_batch_with_masked_prompts(
    tmp_path, monkeypatch, model_type, can_pack, row_tokens
):
    monkeypatch.setattr(loss, "ROW_TOKENS", row_tokens)
    model = AutoModelForCausalLM.from_pretrained(save_tiny_model(tmp_path, model_type)).eval()
    pads = [[0] * (9 - example.length) for example in BATCH]
    ids = torch.tensor([e.prompt + e.response + pad for e, pad in zip(BATCH, pads, strict=True)])
    labels = ids.masked_fill(ids == 0, -100)
    for row, example in enumerate(BATCH):
        labels[row, : len(example.prompt)] = -100
    expected = model(input_ids=ids, attention_mask=ids != 0, labels=labels).loss
    expected.backward()
    expected_gradients = gradients(model)
    assert loss.accumulate_gradients(model, BATCH, can_pack) == pytest.approx(expected.item(), rel=1e-5)
    torch.testing.assert_close(gradients(model), expected_gradients, atol=1e-5, rtol=1e-4)


def test_an_example_is_the_prompt_of_a_run_then_the_answer_and_one_end_token(base):
    runner = LocalRunner(LocalModel(str(base)))
    renderer, request = runner.session.renderer, Request("c", [{"role": "user", "content": "Hi"}])
    example = encode_example(renderer, request, "Yes")
    assert renderer.decode(example.prompt) == runner.preview(request).prompt
    assert renderer.decode(example.response) == "Yes<|end|>"


def test_a_seed_fixes_the_weights_and_the_recipe_reaches_a_run(cli, workspace, base):
    add_suite(workspace, "quiz/train", 6)
    for out, seed in (("a", 1), ("b", 1), ("c", 2)):
        trained = cli("train", base, "--suite", "quiz", "--out", out, "--steps", 3, "--seed", seed)
        assert trained.code == 0, trained.err
    a, b, c = ((workspace.root / out / "adapter_model.safetensors").read_bytes() for out in "abc")
    assert a == b != c
    cli("run", base, "--adapter", "a", "--suite", "quiz/train", "--name", "tuned", "--max-new-tokens", 2)
    recipe = find_run(workspace, "tuned").spec.provenance.recipe
    assert recipe == json.loads((workspace.root / "a" / "benchlake-recipe.json").read_text())
    assert [recipe[key] for key in ("steps", "effective_batch", "learning_rate", "seed")] == [3, 4, 5e-4, 1]
    assert len(recipe["train_ids_sha256"]) == 64


@pytest.mark.parametrize(
    ("suite", "facts", "flags", "message"),
    [
        ("quiz/validation", {}, [], "not a train split"),
        ("quiz/held-out", {}, [], "not a train split"),
        ("quiz/train", {"split": "test"}, [], "not a train split"),
        ("quiz", {}, [], "not a train split"),
        ("quiz/train", {"scorer": "imported"}, [], "cannot be learned"),
        ("quiz/train", {}, ["--steps", 0], "--steps"),
        ("quiz/train", {}, ["--learning-rate", "nan"], "--learning-rate"),
        ("quiz/train", {}, ["--full", "--rank", 4], "--rank"),
        ("quiz/train", {}, ["--out", "."], "never overwritten"),
    ],
)
def test_a_refused_training_leaves_nothing(cli, workspace, base, suite, facts, flags, message):
    add_suite(workspace, suite, 4, **facts)
    refused = cli("train", base, "--suite", suite, *flags)
    assert (refused.code, message in refused.err) == (2, True), refused.err
    assert not list(workspace.root.glob("adapters/*"))


def test_a_case_that_overflows_the_context_is_refused_and_never_trimmed(cli, workspace, tmp_path):
    add_suite(workspace, "quiz/train", 4)
    refused = cli("train", save_tiny_model(tmp_path / "short", max_position_embeddings=32), "--suite", "quiz")
    assert "4 of 4 train cases overflow" in refused.err
    assert not list(workspace.root.glob("adapters/*"))
