"""Adapters as TRL, Unsloth and mlx-lm save them."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from benchlake.errors import BenchlakeError
from benchlake.runners.adapter_facts import check_fit
from benchlake.runners.local.adapter_base import check_base, named_base
from benchlake.runners.local.files import find_files
from benchlake.runners.local.runner import LocalModel, LocalRunner
from benchlake.runners.runner import Decoding
from tests.support.families import save_family
from tests.support.reference_generation import ask, mixed_requests, one_at_a_time, run, texts
from tests.support.tiny_models import CHAT_TEMPLATE, save_tiny_adapter, save_tiny_model, tiny_tokenizer

REQUESTS, DECODING = mixed_requests(3), Decoding(6)
OWN_TEMPLATE = "{% for message in messages %}Q: {{ message.content }}{% endfor %} A:"
MLX_PYTHON = Path(__file__).parents[3] / ".tools" / "mlx" / "bin" / "python"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("models") / "Tiny-1B")


@pytest.fixture(scope="module")
def saved(base, tmp_path_factory):
    return save_tiny_adapter(tmp_path_factory.mktemp("adapter"), base)


@pytest.fixture
def adapter(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "adapter")


def runner_for(base, adapter=None, **settings):
    return LocalRunner(LocalModel(str(base), adapter=adapter and str(adapter), **settings))


def edit_config(adapter, **changes):
    path = adapter / "adapter_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return find_files(str(adapter), kind="adapter")


@pytest.mark.parametrize("file", ["chat_template.jinja", "tokenizer_config.json", "chat_template.json"])
def test_an_adapters_template_is_used_and_recorded_unless_the_user_gives_one(base, adapter, tmp_path, file):
    before = runner_for(base, adapter).describe()
    is_jinja = file.endswith("jinja")
    (adapter / file).write_text(OWN_TEMPLATE if is_jinja else json.dumps({"chat_template": OWN_TEMPLATE}))
    runner = runner_for(base, adapter)
    assert runner.preview(ask("hi")).prompt == "Q: hi A:"
    assert runner.describe().chat_template_sha256 != before.chat_template_sha256
    (tmp_path / "user.jinja").write_text(CHAT_TEMPLATE)
    assert runner_for(base, adapter, chat_template=str(tmp_path / "user.jinja")).describe() == before


def test_an_adapters_template_goes_on_and_off_with_its_weights(base, adapter):
    tiny_tokenizer(OWN_TEMPLATE).save_pretrained(adapter)
    runner = runner_for(base)
    before = run(runner, REQUESTS, DECODING)
    runner.attach_adapter(str(adapter))
    assert texts(run(runner, REQUESTS, DECODING)) == one_at_a_time(base, REQUESTS, 6, adapter)
    runner.set_adapter_enabled(False)
    assert run(runner, REQUESTS, DECODING) == before


def test_a_base_with_no_template_borrows_its_adapters(base, adapter, tmp_path):
    bare = shutil.copytree(base, tmp_path / "bare", ignore=shutil.ignore_patterns("*.jinja"))
    (adapter / "chat_template.jinja").write_text(OWN_TEMPLATE)
    runner = runner_for(bare)
    runner.session.expected_adapter = find_files(str(adapter), kind="adapter")
    assert runner.preview(ask("hi")).prompt == "Q: hi A:"


def test_the_bases_tokenizer_saved_again_by_a_trainer_changes_no_fact(base, adapter):
    before, tokenizer = runner_for(base, adapter).describe(), tiny_tokenizer()
    tokenizer.pad_token = tokenizer.eos_token
    tokenizer(["a", "bc"], padding=True, truncation=True, max_length=2)
    tokenizer.save_pretrained(adapter)
    assert (adapter / "tokenizer.json").read_bytes() != (base / "tokenizer.json").read_bytes()
    assert runner_for(base, adapter).describe() == before


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_adapter_that_added_tokens_runs_with_its_tokenizer_and_embeddings(base, tmp_path):
    from transformers import AutoModelForCausalLM

    tokenizer = tiny_tokenizer(OWN_TEMPLATE + "<|new|>")
    tokenizer.add_special_tokens({"eos_token": "<|stop|>", "additional_special_tokens": ["<|new|>"]})
    model = AutoModelForCausalLM.from_pretrained(base)
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    model.save_pretrained(resized := tmp_path / "resized")
    adapter = save_tiny_adapter(tmp_path / "adapter", resized, modules_to_save=["embed_tokens", "lm_head"])
    edit_config(adapter, base_model_name_or_path=str(base))
    tokenizer.save_pretrained(adapter)
    runner = runner_for(base, adapter)
    assert texts(run(runner, REQUESTS, DECODING)) == one_at_a_time(resized, REQUESTS, 6, adapter)
    assert tokenizer.eos_token_id in runner.describe().details["eos_token_ids"]
    assert runner.describe().tokenizer_sha256 != runner_for(base).describe().tokenizer_sha256


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "targets", "is_old_layout"),
    [
        ("Qwen3.5", "all-linear", False),
        ("Qwen3.5", r".*language_model.*\.(q_proj|down_proj)", False),
        ("Gemma 4", r".*language_model.*\.(q_proj|down_proj)", False),
        ("Gemma 3", ["q_proj", "down_proj"], True),
    ],
)
def test_an_adapter_trained_on_a_multimodal_class_decodes_as_it_does_there(
    tmp_path_factory, tmp_path, name, targets, is_old_layout
):
    base = save_family(tmp_path_factory.getbasetemp(), name)
    alphas = {"language_model.layers.1.mlp.down_proj": 40} if not is_old_layout else {}
    adapter = save_tiny_adapter(tmp_path, base, target_modules=targets, alpha_pattern=alphas)
    expected = one_at_a_time(base, REQUESTS, 6, adapter)
    if is_old_layout:  # As transformers named the modules before version 4.52.
        weights = load_file(path := adapter / "adapter_model.safetensors")
        old = {
            k.replace("model.language_model", "language_model.model"): v.clone() for k, v in weights.items()
        }
        save_file(old, path)
    runner = runner_for(base)
    check_fit(find_files(str(adapter), kind="adapter"), runner.session)
    before = texts(run(runner, REQUESTS, DECODING))
    runner.attach_adapter(str(adapter))
    assert texts(run(runner, REQUESTS, DECODING)) == expected != before


@pytest.mark.parametrize(
    "copy",
    ["unsloth/tiny-1b-unsloth-bnb-4bit", "unsloth/Meta-Tiny-1B-bnb-4bit", "mlx-community/Tiny-1B-4bit"],
)
def test_an_adapter_trained_on_a_quantized_copy_runs_on_the_original_and_says_so(base, adapter, capsys, copy):
    files = edit_config(adapter, base_model_name_or_path=copy, revision="a" * 40)
    on_hub = replace(find_files(str(base)), name="maker/Tiny-1B", revision="b" * 40)
    check_base(files, on_hub)
    assert "quantized or converted copy" in capsys.readouterr().err
    assert runner_for(base, adapter).describe().details["adapter_trained_on"] == Path(copy).name
    with pytest.raises(BenchlakeError, match="another base"):
        check_base(files, replace(on_hub, name="maker/Tiny-1B-Instruct"))


def test_the_default_base_of_an_unsloth_adapter_is_the_16_bit_copy(adapter):
    files = edit_config(
        adapter, base_model_name_or_path="unsloth/qwen3-4b-unsloth-bnb-4bit", revision="a" * 40
    )
    assert named_base(files) == ("unsloth/qwen3-4b", None)


def save_as_mlx(folder, weights, **config):
    folder.mkdir()
    lora = {"rank": 4, "scale": 2.0, "dropout": 0.0}
    settings = {"model": "mlx-community/Tiny-1B-bf16", "data": "/home/ann/data", "lora_parameters": lora}
    (folder / "adapter_config.json").write_text(json.dumps(settings | config))
    save_file(weights, folder / "adapters.safetensors")
    return folder


def test_an_mlx_adapter_decodes_as_the_same_update_in_pefts_form(base, saved, tmp_path):
    weights = {
        re.sub(r"base_model\.model\.|\.weight", "", key).lower(): weight.T.contiguous()
        for key, weight in load_file(saved / "adapter_model.safetensors").items()
    }
    adapter = save_as_mlx(tmp_path / "mlx", weights)
    assert texts(run(runner_for(base, adapter), REQUESTS, DECODING)) == one_at_a_time(
        base, REQUESTS, 6, saved
    )
    files = find_files(str(adapter), kind="adapter")
    check_fit(files, runner_for(base).session)
    assert "/home/" not in str(files.config)
    with pytest.raises(BenchlakeError, match="converted from with --base"):
        named_base(files)


def test_an_mlx_adapter_that_peft_cannot_express_says_how_to_run_it(base, tmp_path):
    adapter = save_as_mlx(tmp_path / "mlx", {"model.norm.weight": torch.ones(32)}, fine_tune_type="full")
    with pytest.raises(BenchlakeError, match=r"mlx_lm\.fuse"):
        runner_for(base, adapter).load()


TRAIN_WITH_MLX = """
import json, sys
import mlx.core as mx
from mlx_lm import load, lora

mx.disable_compile()  # On a CPU it would run a C++ compiler for each kernel.
base, folder = sys.argv[1:]
found = {}
for kind in ("lora", "dora"):
    sys.argv[1:] = "--train --iters 3 --batch-size 1 --num-layers 1 --learning-rate 0.01".split()
    sys.argv += ["--fine-tune-type", kind]
    sys.argv += ["--model", base, "--data", folder, "--adapter-path", f"{folder}/{kind}"]
    lora.main()
    model, _ = load(base, adapter_path=f"{folder}/{kind}")
    found[kind] = model(mx.arange(5, 25)[None])[0].tolist()
json.dump(found, open(f"{folder}/logits.json", "w"))
"""


@pytest.mark.slow
@pytest.mark.skipif(not MLX_PYTHON.exists(), reason="run .ci/install-mlx")
def test_adapters_that_mlx_lm_trains_give_its_logits(tmp_path):
    base = save_tiny_model(tmp_path / "base")
    for split in ("train", "valid"):
        (tmp_path / f"{split}.jsonl").write_text('{"text": "the tide is high"}\n')
    done = subprocess.run([MLX_PYTHON, "-c", TRAIN_WITH_MLX, base, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    @torch.inference_mode()
    def logits(adapter):
        return runner_for(base, adapter, device="cpu").session.load()(torch.arange(5, 25)[None]).logits[0]

    for kind, expected in json.loads((tmp_path / "logits.json").read_text()).items():
        assert (logits(None) - torch.tensor(expected)).abs().max() > 0.1
        torch.testing.assert_close(logits(tmp_path / kind), torch.tensor(expected), atol=1e-4, rtol=1e-4)
