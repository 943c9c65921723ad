"""Prompts, stopping and provenance of a local model, including mistakes that other harnesses have made."""

import hashlib
import json
import pickle
import shutil
import subprocess
import sys

import pytest
from safetensors.torch import load_file, save_file

from benchlake.errors import BenchlakeError
from benchlake.runners.local.runner import LocalModel, LocalRunner
from benchlake.runners.runner import Decoding, Request
from tests.support.reference_generation import ask, run, texts
from tests.support.tiny_models import BOS, CHAT_TEMPLATE, save_tiny_model, tiny_tokenizer

TOOL = {"type": "function", "function": {"name": "ring", "description": "Ring.", "parameters": {}}}
both_engines = pytest.mark.parametrize("engine", ["auto", "plain"])


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("models") / "llama")


@pytest.fixture
def copy(llama, tmp_path):
    return shutil.copytree(llama, tmp_path / "copy")


def runner_for(folder, **settings):
    return LocalRunner(LocalModel(str(folder), **settings))


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def generated_ids(folder, request, n):
    ids = []
    runner_for(folder).stream(request, Decoding(n), ids.append)
    return ids


def test_the_rendered_prompt_is_stored_with_one_bos(llama):
    [output] = run(llama, [ask("hi")], Decoding(2))
    assert output.prompt == "<|bos|><|turn|>user\nhi<|end|><|turn|>assistant\n"
    assert output.prompt_token_ids.count(BOS) == 1
    assert runner_for(llama).preview(ask("hi")) == (output.prompt, len(output.prompt_token_ids))


@pytest.mark.parametrize("text", ["hi", "<|bos|>hi"])
def test_a_raw_prompt_gets_exactly_one_bos(llama, text):
    [output] = run(llama, [ask(text)], Decoding(1), raw=True)
    assert output.prompt_token_ids == [BOS, *tiny_tokenizer().convert_tokens_to_ids(["h", "i"])]


def test_a_template_that_doubles_the_bos_is_refused(copy):
    (copy / "chat_template.jinja").write_text("{{ bos_token }}" + CHAT_TEMPLATE)
    with pytest.raises(BenchlakeError, match="twice"):
        run(copy, [ask("hi")], Decoding(1))


def test_a_model_with_no_template_never_falls_back_silently(copy):
    (copy / "chat_template.jinja").unlink()
    with pytest.raises(BenchlakeError, match=r"no chat template.*--raw"):
        run(copy, [ask("hi")], Decoding(1))
    assert runner_for(copy, raw=True).describe().chat_template_sha256 is None


def test_a_users_template_and_its_arguments_are_used_and_recorded(llama, tmp_path):
    template = "{{ messages[0].content }}{% if not think %}/no{% endif %} {{ strftime_now('%Y-%m-%d') }}"
    (tmp_path / "own.jinja").write_text(template)
    runner = runner_for(llama, chat_template=str(tmp_path / "own.jinja"), template_args={"think": False})
    assert runner.preview(ask("hi")).prompt == "hi/no 2025-01-01"
    assert runner.describe().chat_template_sha256 == hashlib.sha256(template.encode()).hexdigest()
    assert runner.describe().details["template_arg_think"] is False
    assert not runner.takes_tools
    with pytest.raises(BenchlakeError, match="cannot show tools"):
        runner.preview(ask("hi", tools=[TOOL]))
    assert '"ring"' in runner_for(llama).preview(ask("hi", tools=[TOOL])).prompt


def test_a_case_that_the_template_rejects_fails_alone(copy):
    guard = "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
    (copy / "chat_template.jinja").write_text(guard + CHAT_TEMPLATE)
    odd, usual = run(copy, [Request("odd", [{"role": "system", "content": "x"}]), ask("hi")], Decoding(1))
    assert (odd.fault, usual.fault) == ("generation", None)
    assert "No system role" in odd.error


@both_engines
def test_the_models_own_decoding_defaults_are_ignored(llama, copy, engine):
    edit_json(copy / "generation_config.json", repetition_penalty=9.0, do_sample=True, no_repeat_ngram_size=1)
    requests = [ask("abcdefghijklmnopqrstuvwxyz")]
    assert run(copy, requests, Decoding(30), engine=engine) == run(llama, requests, Decoding(30))


@both_engines
def test_every_end_token_ends_a_reply_and_is_left_out_of_it(llama, copy, engine):
    ids = generated_ids(llama, ask("hi"), 4)
    edit_json(copy / "generation_config.json", eos_token_id=[2, ids[3]])
    [output] = run(copy, [ask("hi")], Decoding(20), engine=engine)
    assert (output.finish_reason, output.generated_tokens) == ("stop", 4)
    assert output.text == tiny_tokenizer().decode(ids[:3])


@pytest.mark.parametrize("token", ["<|call|>", "\n"])
def test_special_tokens_and_newlines_stay_in_a_reply(llama, copy, token):
    [first], [wanted] = generated_ids(llama, ask("hi"), 1), tiny_tokenizer().encode(token)[1:]
    weights = load_file(llama / "model.safetensors")
    weights["lm_head.weight"][wanted] = 2 * weights["lm_head.weight"][first]
    save_file(weights, copy / "model.safetensors")
    [output] = run(copy, [ask("hi")], Decoding(3))
    assert output.text.startswith(token)
    assert (output.finish_reason, output.generated_tokens, output.is_truncated) == ("length", 3, True)


@both_engines
def test_the_stop_string_that_fired_is_stored(llama, engine):
    [whole] = texts(run(llama, [ask("hi")], Decoding(40)))
    stop = next(letter for letter in whole[3:] if letter.isascii())
    [output] = run(llama, [ask("hi")], Decoding(40, stop=("never seen", stop)), engine=engine)
    assert (output.text, output.stop_string, output.finish_reason) == (whole.split(stop)[0], stop, "stop")


@both_engines
def test_each_prompt_is_checked_against_the_context_and_never_trimmed(tmp_path, engine):
    folder, done = save_tiny_model(tmp_path, "gpt2", max_position_embeddings=64), []
    requests = [ask("a"), ask("b" * 42), ask("c" * 100)]
    short, near, over = runner_for(folder, engine=engine).generate(requests, Decoding(10), done.append)
    assert short.generated_tokens == 10
    assert (near.prompt_tokens + near.generated_tokens, near.finish_reason) == (64, "length")
    assert (over.fault, over.text, over.prompt_tokens) == ("generation", None, 119)
    assert ("context overflow" in over.error, over.finish_reason) == (True, "context_overflow")
    assert sum(done) == 3


def test_a_stream_reports_each_token_of_the_same_reply(llama):
    ids = generated_ids(llama, ask("hello"), 12)
    assert [tiny_tokenizer().decode(ids)] == texts(run(llama, [ask("hello")], Decoding(12)))


def test_provenance_is_content_and_holds_no_path(llama, copy, tmp_path):
    (copy / "README.md").write_bytes(b"---\r\nlicense: apache-2.0\r\n---\r\nlicense: no")
    (copy / "benchlake-recipe.json").write_text('{"steps": 3}')
    facts = runner_for(copy).describe()
    assert facts.weights_sha256 == hashlib.sha256((llama / "model.safetensors").read_bytes()).hexdigest()
    assert (facts.model, facts.licence, facts.recipe) == ("copy", "apache-2.0", {"steps": 3})
    assert str(tmp_path) not in repr(facts)
    edit_json(copy / "config.json", rms_norm_eps=0.1)
    assert runner_for(copy).describe().details["config_sha256"] != facts.details["config_sha256"]
    save_tiny_model(copy, seed=1)
    assert runner_for(copy).describe().weights_sha256 != facts.weights_sha256


def test_tied_weights_are_counted_once(llama, tmp_path):
    stored = sum(weight.numel() for weight in load_file(llama / "model.safetensors").values())
    assert runner_for(llama).describe().parameters == stored
    tied = save_tiny_model(tmp_path, tie_word_embeddings=True)
    assert runner_for(tied).describe().parameters == stored - 261 * 32


def test_describing_and_previewing_load_no_weights(copy):
    (copy / "model.safetensors").write_bytes(b"damaged")
    runner = runner_for(copy)
    assert runner.describe().parameters and runner.preview(ask("hi")).tokens
    with pytest.raises(BenchlakeError, match="Cannot load copy"):
        runner.load()


def test_absent_weights_are_refused_rather_than_made_up(llama, copy):
    weights = load_file(llama / "model.safetensors")
    del weights["model.norm.weight"]
    save_file(weights, copy / "model.safetensors")
    with pytest.raises(BenchlakeError, match=r"model\.norm\.weight"):
        runner_for(copy).load()


def test_remote_code_is_not_run_unless_asked_for(copy, tmp_path):
    (copy / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    edit_json(copy / "config.json", model_type="own", auto_map={"AutoConfig": "own.Config"})
    with pytest.raises(BenchlakeError, match="--trust-remote-code"):
        runner_for(copy).describe()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("path", "settings", "message"),
    [
        ("absent", {}, "no model folder"),
        (".", {}, "no config.json"),
        ("llama/config.json", {}, "is a file"),
        ("llama", {"revision": "main"}, "is a folder"),
        ("llama", {"device": "cuda:99"}, "no cuda:99 device"),
        ("llama", {"dtype": "bfloat"}, "Did you mean 'bfloat16'"),
        ("llama", {"chat_template": "absent.jinja"}, "absent.jinja"),
    ],
)
def test_bad_settings_give_one_clear_error(llama, path, settings, message):
    with pytest.raises(BenchlakeError, match=message):
        runner_for(llama.parent / path, **settings).describe()


def test_a_missing_extra_is_named(llama, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(BenchlakeError, match=r"\[local\] extra"):
        runner_for(llama).describe()


def test_making_a_runner_is_cheap_and_its_settings_travel():
    code = "from benchlake.runners.local.runner import *; LocalRunner(LocalModel('x')); import sys"
    code += "; print(*sys.modules)"
    assert "torch" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
    settings = LocalModel("x", template_args={"think": False})
    assert pickle.loads(pickle.dumps(settings)) == settings


@pytest.mark.slow
def test_a_hub_id_is_pinned_to_its_commit():
    facts = runner_for("HuggingFaceTB/SmolLM2-135M-Instruct").describe()
    assert (len(facts.revision), facts.parameters, facts.licence) == (40, 134_515_008, "apache-2.0")
    assert runner_for(facts.model, revision=facts.revision).describe() == facts
