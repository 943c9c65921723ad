"""Log-likelihoods on a tree of tokens, in which each distinct prefix is computed once.

The tree's nodes are numbered depth first, and a step takes the next run of them. A node's ancestors are then
either in its own step or on the path to that step's first node, so the cache holds that one path and no more.
"""

from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import torch
from transformers import AttentionInterface

from benchlake.runners.local.budget import Budget
from benchlake.runners.local.engine import attention
from benchlake.runners.local.engine.forward import forward_with
from benchlake.runners.local.engine.tree import common_length
from benchlake.runners.local.loading import Model
from benchlake.runners.local.passage import Passage, Target, add_logprobs

NAME = "benchlake_tree"

# Nodes attend in blocks, each to its own nodes and the path to them. A wider block has more masked pairs.
_BLOCK_TOKENS = 64


def score(model: Model, passages: Sequence[Passage], budget: Budget) -> None:
    tree, path = TokenTree(passages, model.device), {}  # type: ignore[var-annotated]
    with forward_with(model, NAME) as forward:
        for first in range(0, len(tree.token_ids), budget.step_tokens):
            step = TreeStep(tree, first, min(first + budget.step_tokens, len(tree.token_ids)))
            logits = forward(step.token_ids, step.positions, step.logits_at, tree_step=step, path_cache=path)
            if len(passages) > 1 and not logits.sum(-1, dtype=torch.float32).isfinite().all():
                break
            if step.targets:
                add_logprobs(logits, step.targets)
            del logits
    # A mask cannot hide a NaN, so after one the rest go alone, and only its own passage fails.
    for passage in passages:
        if passage.finish_reason is None:
            passage.restart()
            score(model, [passage], budget)


class TokenTree:
    def __init__(self, passages: Sequence[Passage], device: torch.device) -> None:
        token_ids: list[int] = []
        positions: list[int] = []
        ends: list[int] = []
        path: list[int] = []
        previous: list[int] = []
        targets: list[Target] = []
        for passage in sorted(passages, key=attrgetter("inputs")):
            inputs, n_nodes = passage.inputs, len(token_ids)
            shared = common_length(previous, inputs)
            for node in path[shared:]:
                ends[node] = n_nodes
            token_ids += inputs[shared:]
            positions += range(shared, len(inputs))
            ends += [0] * (len(inputs) - shared)
            path[shared:], previous = range(n_nodes, len(token_ids)), inputs
            predicting = path[-len(passage.scored) :]
            targets += [Target(*pair, passage) for pair in zip(predicting, passage.scored, strict=True)]
        for node in path:
            ends[node] = len(token_ids)
        self.token_ids = torch.tensor(token_ids, device=device)
        self.positions = torch.tensor(positions, device=device)
        self.ends = torch.tensor(ends, device=device)
        """For each node, the number after that of its last descendant."""
        self.targets = sorted(targets, key=attrgetter("row"))
        """Their rows are nodes."""


class TreeBlock(NamedTuple):
    tokens: slice
    keys: torch.Tensor
    mask: torch.Tensor


class TreeStep:
    def __init__(self, tree: TokenTree, first: int, end: int) -> None:
        self._tree, self._first, self._end = tree, first, end
        self.token_ids, self.positions = tree.token_ids[first:end], tree.positions[first:end]
        self._keys = (tree.ends[:end] > first).nonzero().flatten()
        """The nodes that have keys in this step: the cached path, then the step's own."""
        self.next_path = (tree.ends[self._keys] > end).nonzero().flatten()
        low, high = (bisect_left(tree.targets, node, key=attrgetter("row")) for node in (first, end))
        nodes = dict.fromkeys(target.row for target in tree.targets[low:high])
        rows = {node: row for row, node in enumerate(nodes)}
        self.targets = [target._replace(row=rows[target.row]) for target in tree.targets[low:high]]
        self.logits_at = self.token_ids.new_tensor(list(rows)) - first
        self._blocks: dict[tuple[int, int | None], list[TreeBlock]] = {}

    def blocks(self, group_size: int, window: int | None) -> list[TreeBlock]:
        """For the layers whose tokens see the last `window` keys, or all of them."""
        if (group_size, window) not in self._blocks:
            starts = range(self._first, self._end, _BLOCK_TOKENS)
            self._blocks[group_size, window] = [self._block(first, group_size, window) for first in starts]
        return self._blocks[group_size, window]

    def _block(self, first: int, group_size: int, window: int | None) -> TreeBlock:
        tree, keys, end = self._tree, self._keys, min(first + _BLOCK_TOKENS, self._end)
        asking = torch.arange(first, end, device=keys.device)[:, None]
        is_visible = (keys <= asking) & (asking < tree.ends[keys])
        if window:
            is_visible &= tree.positions[asking] - tree.positions[keys] < window
        seen = is_visible.any(0).nonzero().flatten()
        mask = torch.where(is_visible[:, seen], 0.0, -1e30).float().repeat_interleave(group_size, 0)
        return TreeBlock(slice(first - self._first, end - self._first), seen, mask)


def tree_attention(
    layer: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    tree_step: TreeStep,
    path_cache: dict[object, torch.Tensor],
    scaling: float | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    # [token, key or value, head, width]
    stored = torch.stack([key[0].transpose(0, 1), value[0].transpose(0, 1)], 1)
    if layer in path_cache:
        stored = torch.cat([path_cache[layer], stored])
    path_cache[layer] = stored.index_select(0, tree_step.next_path)
    queries = attention.grouped(query, key.shape[1], scaling)
    output = torch.empty_like(queries)
    for block in tree_step.blocks(queries.shape[2], sliding_window):
        keys, values = stored.index_select(0, block.keys).float().permute(1, 2, 0, 3)
        output[block.tokens] = attention.attend_in_groups(
            queries[block.tokens], keys, values, block.mask, softcap
        ).output
    return output.flatten(1, 2)[None].to(query.dtype), None


AttentionInterface.register(NAME, tree_attention)
