"""The engine's loop: plan a step, run the model on it, and give each reply its tokens."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from benchlake.runners.local.budget import Budget
from benchlake.runners.local.engine import attention
from benchlake.runners.local.engine.drafts import Drafter
from benchlake.runners.local.engine.scheduler import Scheduler, StepPlan
from benchlake.runners.local.engine.step import Step, ends_prompt
from benchlake.runners.local.loading import Model
from benchlake.runners.local.reply import Reply


def generate(model: Model, replies: Sequence[Reply], budget: Budget, *, use_drafts: bool = True) -> None:
    scheduler = Scheduler(replies, budget, Drafter() if use_drafts else None)
    cache = attention.PagedCache(scheduler.n_pages)
    with torch.inference_mode(), _packed_attention(model):
        while not scheduler.is_done:
            plan = scheduler.plan()
            step = Step(plan, model.device)
            logits = model(
                input_ids=step.token_ids[None],
                position_ids=step.positions[None],
                logits_to_keep=step.logits_at,
                use_cache=False,
                packed_step=step,
                paged_cache=cache,
            ).logits[0]
            best = logits.max(-1)
            if len(replies) > 1 and not best.values.isfinite().all():
                break
            _accept(plan, logits, best.indices.tolist(), best.values.tolist(), scheduler)
            # The largest tensor of a step is not kept through the next.
            del logits
    del cache
    # A NaN spreads through shared pages, so after one the rest go alone, and only its own reply fails.
    for reply in replies:
        if reply.finish_reason is None:
            reply.tokens.clear()
            generate(model, [reply], budget, use_drafts=False)


def _accept(
    plan: StepPlan,
    logits: torch.Tensor,
    best_tokens: list[int],
    best_logits: list[float],
    scheduler: Scheduler,
) -> None:
    """Extend each reply for as long as the model's own choice is the token that was drafted."""
    answering = [(span, tokens[1:]) for span, tokens in plan.decoding]
    for chunk in plan.reading:
        if ends_prompt(chunk):
            answering.append((chunk.span, []))
        else:
            chunk.span.n_cached += len(chunk.tokens)
    first_row = 0
    for span, draft in answering:
        reply = span.reply
        assert reply is not None
        for row, drafted in enumerate([*draft, None], first_row):
            span.n_cached = len(span.tokens)
            reply.extend(logits[row], best_tokens[row], best_logits[row])
            scheduler.record_token(span, reply)
            if reply.finish_reason or reply.tokens[-1] != drafted:
                break
        first_row += 1 + len(draft)


@contextmanager
def _packed_attention(model: Model) -> Iterator[None]:
    decoder = model.get_decoder() if model.config.get_text_config() is not model.config else model
    usual = decoder.config._attn_implementation
    decoder.set_attn_implementation(attention.NAME)
    try:
        yield
    finally:
        decoder.set_attn_implementation(usual)
