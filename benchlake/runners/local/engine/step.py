"""A plan as tensors: worked out once for a step, then used by every layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import torch

from benchlake.runners.local.engine.scheduler import Chunk, Plan
from benchlake.runners.local.engine.tree import PAGE, Span, pages_for

# A long chunk attends in blocks, each to the keys up to its own end, which skips most masked pairs.
_BLOCK_TOKENS = 128


class Block(NamedTuple):
    """Some of the step's tokens, and the cache slots that they attend to."""

    tokens: slice
    slots: torch.Tensor | slice
    mask: torch.Tensor | None


@dataclass(frozen=True, slots=True)
class Pages:
    """The decoding replies' own pages. Each is read where it lies, by the queries of its owner."""

    pages: torch.Tensor | slice
    queries: torch.Tensor
    """For each page, its owner's tokens in the step, padded to one width."""
    mask: torch.Tensor
    parts: torch.Tensor
    """For each [head of keys, token, query head of its group]: its rows in the results of all the pages."""
    padding: torch.Tensor
    """Minus infinity where `parts` only fills up to the reply with the most pages."""


class Step:
    def __init__(self, plan: Plan, n_key_heads: int, group_size: int, device: torch.device) -> None:
        """`group_size` is the number of query heads that share one head of keys."""
        self._n_key_heads, self._group_size, self._device = n_key_heads, group_size, device
        chunks = [*plan.decoding, *plan.reading]
        ends = list(accumulate(len(chunk.tokens) for chunk in chunks))
        placed = [
            (chunk, slice(end - len(chunk.tokens), end)) for chunk, end in zip(chunks, ends, strict=True)
        ]
        positions: list[int] = []
        slots: list[int] = []
        for span, tokens in chunks:
            first = span.start + span.n_cached
            positions += range(first, first + len(tokens))
            slots += span.slots(span.n_cached, span.n_cached + len(tokens))
        self.token_ids = self._tensor([token for chunk in chunks for token in chunk.tokens])
        self.positions = self._tensor(positions)
        self.slots = self._tensor(slots)
        self.copy_to, self.copy_from = (
            self._tensor(list(plan.copies)),
            self._tensor(list(plan.copies.values())),
        )
        self.end_page = max(page for chunk in chunks for page in chunk.span.pages) + 1

        self.decoding = self._pages(plan.decoding) if plan.decoding else None
        reading = placed[len(plan.decoding) :]
        self.reading = [block for chunk, at in reading for block in self._causal_blocks(chunk, at)]
        self.prefixes = self._prefix_blocks(placed)

        n_decoded = sum(len(chunk.tokens) for chunk in plan.decoding)
        prompt_ends = [at.stop - 1 for chunk, at in reading if ends_prompt(chunk)]
        self.logits_at = self._tensor([*range(n_decoded), *prompt_ends])

    def _tensor(self, values: Sequence[int]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self._device)

    def _index(self, values: list[int]) -> torch.Tensor | slice:
        """A slice where the values allow one, since that reads the cache without copying it."""
        is_run = values == list(range(values[0], values[0] + len(values)))
        return slice(values[0], values[-1] + 1) if is_run else self._tensor(values)

    def _mask(self, n_visible: torch.Tensor, n_keys: int) -> torch.Tensor:
        """Hide all but each token's first `n_visible` keys, with a row for each query head of a group."""
        rows = n_visible.repeat_interleave(self._group_size, dim=-1)[..., None]
        return torch.where(torch.arange(n_keys, device=self._device) < rows, 0.0, -1e30).float()

    def _causal_blocks(self, chunk: Chunk, at: slice) -> list[Block]:
        blocks = []
        for first in range(0, len(chunk.tokens), _BLOCK_TOKENS):
            end = min(first + _BLOCK_TOKENS, len(chunk.tokens))
            n_keys = chunk.span.n_cached + end
            mask = self._mask(self._tensor(range(chunk.span.n_cached + first + 1, n_keys + 1)), n_keys)
            slots = self._index(chunk.span.slots(0, n_keys))
            blocks.append(Block(slice(at.start + first, at.start + end), slots, mask))
        return blocks

    def _prefix_blocks(self, placed: Sequence[tuple[Chunk, slice]]) -> list[Block]:
        below: dict[Span, slice] = {}
        for chunk, at in placed:
            for prefix in chunk.span.ancestors():
                below[prefix] = slice(below.get(prefix, at).start, at.stop)
        return [Block(at, self._index(span.slots(0, len(span.tokens))), None) for span, at in below.items()]

    def _pages(self, chunks: Sequence[Chunk]) -> Pages:
        owned = [span.pages[: pages_for(span.n_cached + len(tokens))] for span, tokens in chunks]
        used = sorted(page for pages in owned for page in pages)
        # Computing over a few pages that nobody here owns is cheaper than gathering the others.
        if used[-1] - used[0] < 2 * len(used):
            used = list(range(used[0], used[-1] + 1))
        place = {page: index for index, page in enumerate(used)}
        width, most_pages = max(len(chunk.tokens) for chunk in chunks), max(map(len, owned))
        first_query, n_visible = [0] * len(used), [0] * len(used)
        cells: list[list[int]] = []
        for chunk, pages in zip(chunks, owned, strict=True):
            for number, page in enumerate(pages):
                first_query[place[page]] = len(cells)
                n_visible[place[page]] = chunk.span.n_cached + 1 - number * PAGE
            padding = [-1] * (most_pages - len(pages))
            cells += [[place[page] * width + i for page in pages] + padding for i in range(len(chunk.tokens))]
        offsets = torch.arange(width, device=self._device)
        by_token = torch.tensor(cells, device=self._device)[:, None]
        rows = torch.arange(self._n_key_heads * len(used) * width * self._group_size, device=self._device)
        rows = rows.view(self._n_key_heads, -1, self._group_size)
        return Pages(
            pages=self._index(used),
            queries=(self._tensor(first_query)[:, None] + offsets).clamp(max=len(cells) - 1).flatten(),
            mask=self._mask(self._tensor(n_visible)[:, None] + offsets, PAGE),
            parts=rows[:, by_token[:, 0]].transpose(2, 3).contiguous(),
            padding=torch.where(by_token < 0, -torch.inf, 0.0),
        )


def ends_prompt(chunk: Chunk) -> bool:
    """Whether a reply's next token follows this part of a prompt."""
    return chunk.span.reply is not None and chunk.span.n_cached + len(chunk.tokens) == len(chunk.span.tokens)
