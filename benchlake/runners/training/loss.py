"""The response-only loss of a batch, computed with as few tokens as give the same gradient."""

import inspect
import os
from collections.abc import Iterator, Sequence

import torch

from benchlake.runners.local.loading import Model, without_wrapper
from benchlake.runners.training.examples import Example

# Attention over a row grows with its square, and the activations kept for the backward pass with its length.
ROW_TOKENS = 768


def accumulate_gradients(model: Model, batch: Sequence[Example], can_pack: bool) -> float:
    """Add the gradient of the mean loss over the batch's response tokens, and return that loss."""
    n_tokens = sum(len(example.response) for example in batch)
    total = 0.0
    for row in _rows(batch) if can_pack else ([example] for example in batch):
        logits = _packed_logits(model, row) if can_pack else _plain_logits(model, row[0])
        labels = torch.tensor([token for example in row for token in example.response], device=logits.device)
        loss = torch.nn.functional.cross_entropy(logits.float(), labels, reduction="sum") / n_tokens
        loss.backward()
        total += loss.item()
    return total


def _rows(batch: Sequence[Example]) -> Iterator[list[Example]]:
    row: list[Example] = []
    for example in batch:
        longer = [*row, example]
        shared = _shared_length(longer)
        if row and sum(member.length - shared for member in longer) > ROW_TOKENS:
            yield row
            longer = [example]
        row = longer
    yield row


def _shared_length(row: Sequence[Example]) -> int:
    """Each example keeps its last prompt token, whose logits predict its first response token."""
    return len(os.path.commonprefix([example.prompt[:-1] for example in row]))  # noqa: RUF071


def _packed_logits(model: Model, row: Sequence[Example]) -> torch.Tensor:
    """Lay the shared prefix down once, then the rest of each example, masked from the other examples.

    There is no padding, and the output layer sees only the positions that predict a response token.
    """
    shared = _shared_length(row)
    ids, positions, owners = row[0].prompt[:shared], list(range(shared)), [0] * shared
    predicting: list[int] = []
    for number, example in enumerate(row, 1):
        own = example.prompt[shared:] + example.response[:-1]
        ids += own
        positions += range(shared, shared + len(own))
        owners += [number] * len(own)
        predicting += range(len(ids) - len(example.response), len(ids))
    owner = torch.tensor(owners, device=model.device)
    is_visible = ((owner[:, None] == owner[None, :]) | (owner[None, :] == 0)).tril()
    mask = torch.zeros_like(is_visible, dtype=model.dtype).masked_fill(
        ~is_visible, torch.finfo(model.dtype).min
    )
    return model(
        input_ids=torch.tensor([ids], device=model.device),
        position_ids=torch.tensor([positions], device=model.device),
        attention_mask=mask[None, None],
        logits_to_keep=torch.tensor(predicting, device=model.device),
        use_cache=False,
    ).logits[0]


def _plain_logits(model: Model, example: Example) -> torch.Tensor:
    ids = torch.tensor([example.prompt + example.response[:-1]], device=model.device)
    n_scored = len(example.response)
    keep = (
        {"logits_to_keep": n_scored}
        if "logits_to_keep" in inspect.signature(without_wrapper(model).forward).parameters
        else {}
    )
    return model(input_ids=ids, use_cache=False, **keep).logits[0, -n_scored:]
