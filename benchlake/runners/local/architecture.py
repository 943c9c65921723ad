"""What a configuration says about a model: its context, the size of its cache, and which engine is exact."""

from collections.abc import Mapping
from typing import NamedTuple

from benchlake.hashing import Json
from benchlake.runners.local.loading import Config

# Tokens meet only in attention in these, and each is tested against plain generation. An architecture
# that is not listed may mix tokens in a way that no configuration key shows, so it takes the plain path.
FAST_MODEL_TYPES = frozenset(
    {"gemma", "gpt2", "gpt_neox", "granite", "llama", "mistral", "olmo2", "phi3", "qwen2", "qwen3", "smollm3"}
)
_ATTENTION_LAYERS = {"full_attention", "sliding_attention"}
_LORA_VARIANTS = (
    "alora_invocation_tokens",
    "arrow_config",
    "kasa_config",
    "layer_replication",
    "lora_bias",
    "target_parameters",
    "trainable_token_indices",
    "use_bdlora",
    "use_dora",
)


def context_length(config: Config) -> int | None:
    text = config.get_text_config()
    length: int | None = getattr(text, "max_position_embeddings", None) or getattr(text, "max_seq_len", None)
    for rope in _ropes(text):
        if length and rope.get("rope_type") == "yarn" and rope.get("factor"):
            # Qwen's long-context recipe adds YaRN and leaves max_position_embeddings as it was.
            length = max(length, int(rope["factor"] * rope.get("original_max_position_embeddings", 0)))
    return length


class Heads(NamedTuple):
    n_queries: int
    n_keys: int
    """Fewer than `n_queries` where several query heads share one head of keys and values."""
    width: int

    @property
    def group_size(self) -> int:
        return self.n_queries // self.n_keys


def attention_heads(config: Config) -> Heads:
    text = config.get_text_config()
    n_queries = getattr(text, "num_attention_heads", None) or 1
    n_keys = getattr(text, "num_key_value_heads", None) or n_queries
    return Heads(n_queries, n_keys, getattr(text, "head_dim", None) or text.hidden_size // n_queries)


def cache_values_per_token(config: Config) -> int:
    """How many numbers the keys and values of one token take, over all layers."""
    heads = attention_heads(config)
    return int(2 * config.get_text_config().num_hidden_layers * heads.n_keys * heads.width)


def why_not_fast(config: Config, adapter: Mapping[str, Json] | None) -> str | None:
    """The reason that the fast engine cannot serve this model exactly, or None where it can."""
    text = config.get_text_config()
    layers = set(getattr(text, "layer_types", None) or ())
    window = getattr(text, "sliding_window", None)
    if layers - _ATTENTION_LAYERS:
        return "recurrent or other layers that are not attention"
    if window and layers != {"full_attention"} and window < (context_length(config) or window + 1):
        return "sliding-window attention"
    if getattr(text, "attn_logit_softcapping", None):
        return "soft-capped attention"
    if _scales_with_length(text):
        return "position scaling that depends on length"
    is_own_class = type(config).__module__.startswith("transformers.models.") and not hasattr(
        config, "auto_map"
    )
    if config.model_type not in FAST_MODEL_TYPES or not is_own_class:
        return f"an architecture that the fast engine is not tested on ({config.model_type})"
    if getattr(text, "use_bidirectional_attention", False) or getattr(text, "is_causal", True) is False:
        return "attention that is not causal"
    if hasattr(config, "quantization_config"):
        return "weights that were saved quantized"
    if adapter and not _is_simple_lora(adapter):
        return "an adapter that is not plain LoRA"
    return None


def can_pad(config: Config, adapter: Mapping[str, Json] | None) -> bool:
    """Whether masked padding on the left leaves a row's tokens as they would be alone."""
    text = config.get_text_config()
    # A recurrent state may absorb padding, and virtual tokens go before it. LFM2 masks its convolutions.
    layers = set(getattr(text, "layer_types", None) or ()) - _ATTENTION_LAYERS
    is_recurrent = not hasattr(text, "num_attention_heads") or (layers and text.model_type != "lfm2")
    is_recurrent = is_recurrent or text.model_type in {"rwkv", "recurrent_gemma"}
    return not (is_recurrent or _scales_with_length(text) or (adapter and adapter.get("num_virtual_tokens")))


def _ropes(text: Config) -> list[Mapping[str, Json]]:
    """The rotary settings: one for the model, or one for each type of layer."""
    rope = getattr(text, "rope_parameters", None) or {}
    return [entry for entry in (rope, *rope.values()) if isinstance(entry, Mapping)]


def _scales_with_length(text: Config) -> bool:
    kinds = [str(rope.get("rope_type")) for rope in _ropes(text)]
    return any("dynamic" in kind or kind == "longrope" for kind in kinds)


def _is_simple_lora(adapter: Mapping[str, Json]) -> bool:
    return adapter.get("peft_type") == "LORA" and not any(adapter.get(key) for key in _LORA_VARIANTS)
