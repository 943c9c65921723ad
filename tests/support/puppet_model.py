"""A real Llama model, small enough to load at once, whose weights are set so that its replies are known.

Its layers add nothing, so each token decides the next one. The last character of the prompt picks the reply.
"""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np

END = "<|im_end|>"
CALL = '{"name": "set_timer", "arguments": {"minutes": 5}}'
TIMER = {
    "type": "function",
    "function": {
        "name": "set_timer",
        "parameters": {"type": "object", "properties": {"minutes": {"type": "integer"}}},
    },
}
REPLIES = {
    "?": ["Paris", END],
    "!": ["<tool_call>", CALL, "</tool_call>", END],
    "#": ["<tool_call>{broken}</tool_call>", END],
    "~": ["lala", "lala"],
}
TEMPLATE = (
    "{% if tools %}{{ tools | tojson }}{% endif %}{% for message in messages %}"
    "{% if message.content == 'Raise.' %}{{ raise_exception('Roles must alternate') }}{% endif %}"
    "<|im_start|>{{ message.role }}\n{{ message.content }}{% for tool_call in message.tool_calls or [] %}"
    '<tool_call>{"name": "{{ tool_call.name }}"}</tool_call>{% endfor %}{% endfor %}'
)
OLLAMA_TEMPLATE = (
    "{{ if .Tools }}{{ json .Tools }}{{ end }}{{ if and .IsThinkSet (not .Think) }}/no_think{{ end }}"
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}"
    "{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}"
    '{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}'
    "{{ end }}</tool_call>{{ end }}{{ end }}"
)
WIDTH = 64


def save_puppet(folder: Path, context_length: int = 4096) -> Path:
    """A folder that transformers and mlx-lm load. Each byte, and each part of a reply, is a token."""
    from safetensors.numpy import save_file
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    special = [END, "<|im_start|>"]
    parts = [*dict.fromkeys(part for reply in REPLIES.values() for part in reply if part != END), "Rome"]
    tokens = [*special, *sorted(pre_tokenizers.ByteLevel.alphabet()), "ĀĀ", *parts]
    ids = {token: index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(ids, [("Ā", "Ā")]))
    tokenizer.add_special_tokens(special)
    tokenizer.add_tokens(parts)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()

    embeddings, head = np.zeros((2, len(tokens), WIDTH), np.float32)
    embeddings[:, 0] = head[ids[END], 0] = 1
    following = dict(pair for cue, reply in REPLIES.items() for pair in pairwise([cue, *reply]))
    for axis, (token, after) in enumerate(following.items(), 1):
        embeddings[ids[token]] = np.eye(WIDTH)[axis]
        head[ids[after], axis] = 1
    head[ids["Rome"], -1] = 1
    square, ones = np.eye(WIDTH, dtype=np.float32), np.ones(WIDTH, np.float32)
    layer = {
        **dict.fromkeys(("input_layernorm", "post_attention_layernorm"), ones),
        **dict.fromkeys(("mlp.gate_proj", "mlp.up_proj"), square),
        **dict.fromkeys(("mlp.down_proj", *(f"self_attn.{name}_proj" for name in "qkvo")), 0 * square),
    }
    weights = {"model.embed_tokens": embeddings, "model.norm": ones, "lm_head": head}
    weights |= {f"model.layers.0.{name}": tensor for name, tensor in layer.items()}

    folder.mkdir(parents=True)
    save_file({f"{name}.weight": tensor for name, tensor in weights.items()}, folder / "model.safetensors")
    tokenizer.save(str(folder / "tokenizer.json"))
    chat = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": END, "chat_template": TEMPLATE}
    (folder / "tokenizer_config.json").write_text(json.dumps(chat))
    config = {
        "model_type": "llama",
        "vocab_size": len(tokens),
        "max_position_embeddings": context_length,
        **dict.fromkeys(("hidden_size", "intermediate_size"), WIDTH),
        **dict.fromkeys(("num_hidden_layers", "num_attention_heads", "num_key_value_heads"), 1),
        **dict.fromkeys(("bos_token_id", "eos_token_id"), ids[END]),
        "rms_norm_eps": 1e-5,
        "rope_theta": 10000.0,
        "tie_word_embeddings": False,
    }
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def save_puppet_adapter(folder: Path) -> Path:
    """An MLX LoRA adapter with which the puppet answers a question with Rome."""
    from safetensors.numpy import save_file

    folder.mkdir()
    square, name = np.eye(WIDTH, dtype=np.float32), "model.layers.0.mlp.down_proj"
    weights = {f"{name}.lora_a": square[:, [1]].copy(), f"{name}.lora_b": square[[-1]]}
    save_file(weights, folder / "adapters.safetensors")
    lora = {"rank": 1, "scale": 1.0, "dropout": 0.0, "keys": ["mlp.down_proj"]}
    config = {"fine_tune_type": "lora", "num_layers": 1, "lora_parameters": lora}
    (folder / "adapter_config.json").write_text(json.dumps(config))
    return folder
