"""The engine's loop: plan a step, run the model on it, and give each reply its tokens."""

from collections.abc import Sequence

import torch

from benchlake.runners.local.budget import Budget
from benchlake.runners.local.engine import attention
from benchlake.runners.local.engine.drafts import Drafter
from benchlake.runners.local.engine.forward import forward_with
from benchlake.runners.local.engine.scheduler import Scheduler, StepPlan
from benchlake.runners.local.engine.shortlist import shortlisting
from benchlake.runners.local.engine.step import Step, ends_prompt
from benchlake.runners.local.loading import Model
from benchlake.runners.local.passage import best_tokens
from benchlake.runners.local.reply import Reply


def generate(model: Model, replies: Sequence[Reply], budget: Budget, *, use_drafts: bool = True) -> None:
    scheduler = Scheduler(replies, budget, Drafter() if use_drafts else None)
    cache = attention.PagedCache(scheduler.n_pages)
    is_greedy = not any(reply.rules.decoding.temperature for reply in replies)
    with (
        forward_with(model, attention.NAME) as forward,
        shortlisting(model, is_greedy=is_greedy) as shortlist,
    ):
        while not scheduler.is_done:
            plan = scheduler.plan()
            step = Step(plan, model.device)
            logits = forward(
                step.token_ids, step.positions, step.logits_at, packed_step=step, paged_cache=cache
            )
            best = best_tokens(logits)
            best_logits = logits.gather(1, best[:, None]).flatten()
            if len(replies) > 1 and not best_logits.isfinite().all():
                break
            best = best if shortlist.tokens is None else shortlist.tokens[best]
            _accept(plan, logits, best.tolist(), best_logits.tolist(), scheduler)
            # The largest tensor of a step is not kept through the next.
            del logits
    del cache
    # A NaN spreads through shared pages, so after one the rest go alone, and only its own reply fails.
    for reply in replies:
        if reply.finish_reason is None:
            reply.restart()
            generate(model, [reply], budget, use_drafts=False)


def _accept(
    plan: StepPlan,
    logits: torch.Tensor,
    best: list[int],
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
            reply.extend(logits[row], best[row], best_logits[row])
            scheduler.record_token(span, reply)
            if reply.finish_reason or reply.tokens[-1] != drafted:
                break
        first_row += 1 + len(draft)
