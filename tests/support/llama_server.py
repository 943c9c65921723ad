"""SmolLM2 behind a real llama-server on loopback. conda-forge ships no converter, so one is here."""

import json
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
import pytest

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOOLS = Path(__file__).parents[2] / ".tools" / "llama"


class LlamaServer(NamedTuple):
    url: str
    pid: int
    log: Path


def find_llama_server() -> str:
    found = shutil.which("llama-server", path=TOOLS / "bin") or shutil.which("llama-server")
    if found is None:
        pytest.skip("llama-server is not installed; .ci/install-llama installs it")
    return found


def smollm2_gguf() -> Path:
    """Converted once, and kept beside the server."""
    target = TOOLS.parent / "gguf" / "smollm2-135m-f32.gguf"
    if not target.exists():
        from huggingface_hub import snapshot_download

        target.parent.mkdir(parents=True, exist_ok=True)
        source = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
        convert(source, partial := target.with_suffix(".partial"))
        partial.rename(target)
    return target


def convert(source: Path, target: Path) -> None:
    """In float32: conda-forge's build uses only SSE3, and converts half floats slowly."""
    import gguf
    from safetensors.torch import load_file

    config, tokenizer, chat = (
        json.loads((source / f"{name}.json").read_text())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary, special = (
        tokenizer["model"]["vocab"],
        {token["content"] for token in tokenizer["added_tokens"]},
    )
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(source / "model.safetensors").items():
        weights = tensor.float().numpy()
        if count := {"q_proj": heads, "k_proj": kv_heads}.get(name.split(".")[-2]):
            # transformers rotates the two halves of a head, and llama.cpp rotates neighbouring pairs.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def serve_smollm2(folder: Path, *flags: str) -> Iterator[LlamaServer]:
    executable = find_llama_server()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [executable, "--model", smollm2_gguf(), "--host", "127.0.0.1", "--port", str(port), "--offline"]
    log = folder / "llama-server.log"
    with log.open("wb") as file, subprocess.Popen([*command, *flags], stdout=file, stderr=file) as process:
        try:
            _wait_until_ready(url := f"http://127.0.0.1:{port}", process, log)
            yield LlamaServer(url, process.pid, log)
        finally:
            process.kill()


def _wait_until_ready(url: str, process: subprocess.Popen, log: Path) -> None:
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        try:
            if httpx.get(f"{url}/health", trust_env=False).is_success:
                return
        except httpx.TransportError:
            pass
        time.sleep(0.2)
    pytest.fail(f"llama-server did not start:\n{log.read_text()[-2000:]}")
