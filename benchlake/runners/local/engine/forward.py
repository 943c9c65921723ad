"""One pass of transformers' own model over a packed row of tokens."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from benchlake.runners.local.loading import Model


class Forward:
    """Gives logits for some of a row's tokens. The others skip the last feed-forward block too."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._wanted: torch.Tensor | None = None
        self._width = 0

    def __call__(
        self, token_ids: torch.Tensor, positions: torch.Tensor, logits_at: torch.Tensor, **for_attention: Any
    ) -> torch.Tensor:
        self._width = len(token_ids)
        self._wanted = logits_at if 0 < len(logits_at) < self._width else None
        return self._model(
            input_ids=token_ids[None],
            position_ids=positions[None],
            logits_to_keep=logits_at,
            use_cache=False,
            **for_attention,
        ).logits[0]

    def narrow(self, _: torch.nn.Module, inputs: tuple[torch.Tensor]) -> tuple[torch.Tensor]:
        return inputs if self._wanted is None else (inputs[0].index_select(1, self._wanted),)

    def widen(self, _: torch.nn.Module, __: object, output: torch.Tensor) -> torch.Tensor:
        if self._wanted is None:
            return output
        return output.new_zeros(1, self._width, output.shape[-1]).index_copy_(1, self._wanted, output)


@contextmanager
def forward_with(model: Model, attention: str) -> Iterator[Forward]:
    """Run the model with the attention function of this name in place of its own."""
    decoder = model.get_decoder() if model.config.get_text_config() is not model.config else model
    usual, forward = decoder.config._attn_implementation, Forward(model)
    *_, last = (block for name, block in decoder.named_modules() if name.endswith(".mlp"))
    decoder.set_attn_implementation(attention)
    try:
        with (
            torch.inference_mode(),
            last.register_forward_pre_hook(forward.narrow),
            last.register_forward_hook(forward.widen),
        ):
            yield forward
    finally:
        decoder.set_attn_implementation(usual)
