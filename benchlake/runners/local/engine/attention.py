"""Attention for a packed step, which transformers calls in place of its own in every layer.

A token's keys lie in several places: its prefixes, and its own pages. It attends to each apart, and the
parts are merged by the log of their softmax totals, which gives the same result as one softmax over all
(Juravsky et al., "Hydragen", 2024). So one copy of a prefix serves every request in one matrix product.

Tensors here have the heads of keys first, and the query heads that share one are treated as more queries.
"""

from typing import Any, NamedTuple

import torch
from torch.nn.functional import embedding_bag
from transformers import AttentionInterface

from benchlake.runners.local.engine.step import Block, Pages, Step
from benchlake.runners.local.engine.tree import PAGE

NAME = "benchlake_packed"


class Partial(NamedTuple):
    """Attention over some of the keys."""

    output: torch.Tensor
    log_total: torch.Tensor


class PagedCache:
    """Each layer's keys and values as one tensor: [keys or values, head, slot, width]."""

    def __init__(self, n_pages: int) -> None:
        self._n_pages = n_pages
        self._layers: dict[object, tuple[torch.Tensor, int]] = {}

    def store(self, layer: object, key: torch.Tensor, value: torch.Tensor, step: Step) -> torch.Tensor:
        if layer not in self._layers:
            self._layers[layer] = key.new_empty(2, key.shape[0], self._n_pages * PAGE, key.shape[2]), 0
        cache, n_cleared = self._layers[layer]
        if step.end_page > n_cleared:
            # Memory is touched only once it is needed. It must be cleared, as a mask cannot hide a NaN.
            cache[:, :, n_cleared * PAGE : step.end_page * PAGE] = 0
            self._layers[layer] = cache, step.end_page
        cache[0, :, step.slots] = key
        cache[1, :, step.slots] = value
        if len(step.copy_to):
            cache[:, :, step.copy_to] = cache[:, :, step.copy_from]
        return cache


def packed_attention(
    layer: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    packed_step: Step,
    paged_cache: PagedCache,
    scaling: float | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    _batch, n_heads, n_tokens, width = query.shape
    cache = paged_cache.store(layer, key[0], value[0], packed_step)
    queries = query[0].unflatten(0, (key.shape[1], -1)).transpose(1, 2).float().contiguous()
    scale = width**-0.5 if scaling is None else scaling

    own = [_attend_to_block(queries, cache, block, scale) for block in packed_step.reading]
    if packed_step.decoding:
        own.insert(0, _attend_to_pages(queries, cache, packed_step.decoding, scale))
    output, log_total = (torch.cat(parts, 1) for parts in zip(*own, strict=True))
    for block in packed_step.prefixes:
        prefix = _attend_to_block(queries, cache, block, scale)
        so_far = log_total[:, block.tokens]
        output[:, block.tokens].lerp_(prefix.output, (prefix.log_total - so_far).sigmoid_()[..., None])
        so_far.copy_(torch.logaddexp(so_far, prefix.log_total))
    return output.transpose(0, 1).reshape(1, n_tokens, n_heads, width).to(query.dtype), None


def _attend_to_block(queries: torch.Tensor, cache: torch.Tensor, block: Block, scale: float) -> Partial:
    asking = queries[:, block.tokens]
    keys, values = _take(cache, block.slots).float()[:, :, None]
    output, log_total = attend(asking.flatten(1, 2)[:, None], keys, values, block.mask, scale)
    return Partial(output.reshape(asking.shape), log_total.reshape(asking.shape[:-1]))


def _attend_to_pages(queries: torch.Tensor, cache: torch.Tensor, layout: Pages, scale: float) -> Partial:
    n_heads, _, group_size, width = queries.shape
    keys, values = _take(cache.unflatten(2, (-1, PAGE)), layout.pages).float()
    asking = queries.index_select(1, layout.queries).view(n_heads, keys.shape[1], -1, width)
    output, log_total = attend(asking, keys, values, layout.mask[None], scale)

    totals = log_total.reshape(-1)[layout.parts].add_(layout.padding)
    shares = totals.softmax(-1)
    # A weighted sum of scattered rows in one pass, and in a fixed order on every device.
    merged = embedding_bag(
        layout.parts.flatten(0, 2),
        output.reshape(-1, width),
        per_sample_weights=shares.flatten(0, 2),
        mode="sum",
    )
    return Partial(merged.view(n_heads, -1, group_size, width), totals.logsumexp(-1))


def _take(cache: torch.Tensor, index: torch.Tensor | slice) -> torch.Tensor:
    return cache[:, :, index] if isinstance(index, slice) else cache.index_select(2, index)


def attend(
    queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor | None, scale: float
) -> Partial:
    if queries.is_cpu:
        # The kernel behind scaled_dot_product_attention, which does not pass on the totals.
        fused = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
        return Partial(*fused(queries, keys, values, attn_mask=mask, scale=scale))
    return attend_on_any_device(queries, keys, values, mask, scale)


def attend_on_any_device(
    queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor | None, scale: float
) -> Partial:
    scores = (queries * scale) @ keys.mT
    if mask is not None:
        scores += mask
    return Partial(scores.softmax(-1) @ values, scores.logsumexp(-1))


AttentionInterface.register(NAME, packed_attention)
