"""Tiny random chat models and adapters, saved to folders. Nothing is downloaded."""

from pathlib import Path
from typing import Any

CHAT_TEMPLATE = (
    "{{ bos_token }}{% if tools %}<|turn|>tools\n{{ tools | tojson }}<|end|>{% endif %}"
    "{% for message in messages %}<|turn|>{{ message.role }}\n{{ message.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
)
SPECIAL_TOKENS = ("<|pad|>", "<|bos|>", "<|end|>", "<|turn|>", "<|call|>")
BOS, EOS = 1, 2
VOCABULARY_SIZE = 256 + len(SPECIAL_TOKENS)


def tiny_tokenizer(chat_template: str | None = CHAT_TEMPLATE) -> Any:
    """One token a byte. Like Llama's, it adds a BOS token unless told not to."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    tokens = [*SPECIAL_TOKENS, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    core = Tokenizer(models.BPE({token: index for index, token in enumerate(tokens)}, []))
    core.add_special_tokens(list(SPECIAL_TOKENS))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.post_processor = processors.TemplateProcessing("<|bos|> $A", special_tokens=[("<|bos|>", BOS)])
    return PreTrainedTokenizerFast(
        tokenizer_object=core,
        pad_token="<|pad|>",
        bos_token="<|bos|>",
        eos_token="<|end|>",
        chat_template=chat_template,
    )


def save_tiny_model(
    folder: Path,
    model_type: str = "llama",
    *,
    seed: int = 0,
    chat_template: str | None = CHAT_TEMPLATE,
    **config: Any,
) -> Path:
    """Save a two-layer model. Its weights are large enough for a reply to depend on the whole prompt.

    With a `vision_config` it is a multimodal model, and the other settings are its language model's.
    """
    import torch
    from transformers import AutoConfig

    settings = {
        "vocab_size": VOCABULARY_SIZE,
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "max_position_embeddings": 8192,
        "initializer_range": 0.2,
        "pad_token_id": 0,
        "bos_token_id": BOS,
        "eos_token_id": EOS,
    }
    if model_type not in ("gpt2", "gpt_neox"):
        settings |= {"intermediate_size": 64, "num_key_value_heads": 2, "head_dim": 8}
    settings |= config
    if vision := settings.pop("vision_config", None):
        text = {"model_type": settings.pop("text_type", f"{model_type}_text"), **settings}
        shared = {
            key: settings[key] for key in ("initializer_range", "tie_word_embeddings") if key in settings
        }
        settings = {"text_config": text, "vision_config": vision, **shared}
    torch.manual_seed(seed)
    chosen = AutoConfig.for_model(model_type, **settings)
    _auto_class(chosen).from_config(chosen).save_pretrained(folder)
    tiny_tokenizer(chat_template).save_pretrained(folder)
    return folder


def load_tiny_model(folder: Path | str) -> Any:
    """In the class that it was saved from, which for a multimodal model is the one that people tune."""
    from transformers import AutoConfig

    return _auto_class(AutoConfig.from_pretrained(folder)).from_pretrained(folder, dtype="float32")


def _auto_class(config: Any) -> Any:
    from transformers import AutoModelForCausalLM, AutoModelForImageTextToText

    return AutoModelForImageTextToText if hasattr(config, "vision_config") else AutoModelForCausalLM


def save_tiny_adapter(folder: Path, base: Path, *, seed: int = 0, **lora: Any) -> Path:
    """Save a random LoRA adapter that changes the replies of the model in `base`."""
    import torch
    from peft import LoraConfig, get_peft_model

    model = load_tiny_model(base)
    torch.manual_seed(seed)
    settings = {"r": 4, "lora_alpha": 8, "target_modules": "all-linear", "init_lora_weights": False}
    get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", **settings | lora)).save_pretrained(folder)
    return folder
