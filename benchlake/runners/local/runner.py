"""The runner for a model on this machine. Importing it and making one do not import torch."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from benchlake.console import Advance
from benchlake.errors import BenchlakeError, require_extra
from benchlake.runners.local.settings import LocalModel
from benchlake.runners.runner import Decoding, Preview, Request
from benchlake.scoring.outputs import CONTEXT_OVERFLOW
from benchlake.scoring.verdict import Output
from benchlake.warehouse.evidence.provenance import Provenance

if TYPE_CHECKING:
    from benchlake.runners.local.reply import Reply, Rules
    from benchlake.runners.local.session import Session

__all__ = ["LocalModel", "LocalRunner"]


class LocalRunner:
    def __init__(self, settings: LocalModel) -> None:
        self.settings = settings

    @cached_property
    def session(self) -> "Session":
        require_extra("local", "Running a model on this machine", "torch", "transformers", "peft")
        from benchlake.runners.local.session import Session

        return Session(self.settings)

    @property
    def takes_tools(self) -> bool:
        return self.session.renderer.takes_tools

    def describe(self) -> Provenance:
        return self.session.describe()

    def preview(self, request: Request) -> Preview:
        prompt = self.session.renderer.render(request.messages, request.tools)
        return Preview(prompt.text, len(prompt.ids))

    def load(self) -> None:
        """Load the weights now, not at the first request."""
        self.session.load()

    def unload(self) -> None:
        """Give back the weights' memory. The next request loads them again."""
        self.session.unload()

    def attach_adapter(self, source: str) -> None:
        """Attach an adapter to the loaded base. Later outputs and `describe` are those of the pair."""
        self.session.attach(source)

    def set_adapter_enabled(self, is_enabled: bool) -> None:
        """Switch the attached adapter off or on, on the same loaded model, as a rollback does."""
        self.session.is_adapter_enabled = is_enabled

    def generate(self, requests: Sequence[Request], decoding: Decoding, advance: Advance) -> list[Output]:
        def on_token(reply: "Reply") -> None:
            if reply.finish_reason:
                advance(1)

        rules = self._rules(decoding, on_token)
        started = [self._start(request, rules) for request in requests]
        if started and all(output.prompt is None for output, _ in started):
            # A template that renders nothing is a wrong setting, not a model that fails every case.
            raise BenchlakeError(f"Case {requests[0].case_id!r}: {started[0][0].error}")
        replies = [reply for _, reply in started if reply]
        if refused := len(started) - len(replies):
            advance(refused)
        self.session.generate(replies)
        return [_finish(output, reply) if reply else output for output, reply in started]

    def stream(
        self,
        request: Request,
        decoding: Decoding,
        on_token: Callable[[int], None],
        *,
        ignore_eos: bool = False,
    ) -> Output:
        """Answer one request with one forward pass a token, calling `on_token` as each is chosen."""

        def report(reply: "Reply") -> None:
            if reply.finish_reason != "error":
                on_token(reply.tokens[-1])

        rules = self._rules(decoding, report)
        output, reply = self._start(request, replace(rules, eos_ids=frozenset()) if ignore_eos else rules)
        if reply is None:
            return output
        self.session.generate([reply], use_drafts=False)
        return _finish(output, reply)

    def _rules(self, decoding: Decoding, on_token: Callable[["Reply"], None]) -> "Rules":
        renderer = self.session.renderer
        from benchlake.runners.local.reply import Rules

        return Rules(decoding, renderer.eos_ids, renderer.decode, on_token)

    def _start(self, request: Request, rules: "Rules") -> tuple[Output, "Reply | None"]:
        """An output with its prompt and the reply to generate, or a failed output and no reply."""
        from benchlake.runners.local.architecture import context_length
        from benchlake.runners.local.reply import Reply

        output = Output(request.case_id, None, request.trial)
        try:
            text, ids = self.session.renderer.render(request.messages, request.tools)
        except BenchlakeError as error:
            return replace(output, fault="generation", error=str(error)), None
        output = replace(output, prompt=text, prompt_token_ids=ids, prompt_tokens=len(ids))
        context = context_length(self.session.config)
        limit = rules.decoding.max_new_tokens
        if context and len(ids) >= context:
            output = replace(output, finish_reason=CONTEXT_OVERFLOW)
            problem = (
                f"context overflow: the prompt has {len(ids):,} tokens and the context holds {context:,}"
            )
        elif not ids:
            problem = "the prompt is empty"
        elif max(ids) >= self.session.n_embeddings:
            problem = f"the prompt has token {max(ids)}, for which the model has no embedding"
        else:
            return output, Reply(
                ids, min(limit, context - len(ids)) if context else limit, request.seed, rules
            )
        return replace(output, fault="generation", error=problem), None


def _finish(output: Output, reply: "Reply") -> Output:
    if reply.finish_reason == "error":
        output = replace(output, fault="generation", error="the model's logits were not finite")
    return replace(
        output,
        text=reply.text(),
        shrunk_batch=reply.shrunk_batch,
        finish_reason=reply.finish_reason,
        stop_string=reply.stop_string,
        generated_tokens=len(reply.tokens),
    )
