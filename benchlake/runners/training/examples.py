"""A request and its gold answer as token ids."""

import os
from typing import NamedTuple

from benchlake.errors import BenchlakeError
from benchlake.runners.local.rendering import Renderer
from benchlake.runners.runner import Request
from benchlake.scoring.formats.inline_reasoning import left_open
from benchlake.suites.case import Message

_PLACEHOLDER = "@answer@"


class Example(NamedTuple):
    prompt: list[int]
    """Exactly the ids that a run would send."""
    response: list[int]
    """The answer and the token that ends the turn. Only these are learned."""

    @property
    def length(self) -> int:
        return len(self.prompt) + len(self.response)


def encode_example(renderer: Renderer, request: Request, answer: str | Message) -> Example:
    """`answer` is text, or an assistant's message for the chat template to write in the model's syntax."""
    prompt = renderer.render(request.messages, request.tools)
    # In Harmony a reply must name its channel, so even plain text is written by the template.
    is_bare = isinstance(answer, str) and not prompt.text.endswith("<|start|>assistant")
    turn = {"role": "assistant", "content": _PLACEHOLDER if is_bare else answer}
    text, end = _written(renderer, request, prompt.text, turn if isinstance(answer, str) else answer)
    text = str(answer) if is_bare else text
    if (block := left_open(prompt.text)) and block[1] not in text:
        text = f"\n{block[1]}\n\n{text}"
    # Some tokenizers give a lone answer a leading space, so it is encoded in place where it can be.
    whole = renderer.tokenizer.encode(prompt.text + text, add_special_tokens=False, verbose=False)
    if whole[: len(prompt.ids)] == prompt.ids:
        response = whole[len(prompt.ids) :]
    else:
        response = renderer.tokenizer.encode(text, add_special_tokens=False, verbose=False)
    return Example(prompt.ids, [*response, end])


def _written(renderer: Renderer, request: Request, prompt: str, turn: Message) -> tuple[str, int]:
    """The turn as the template writes it after the prompt, and the stop token that closes it.

    A model may have several stop tokens, such as one for an answer and one for a call.
    """

    def conversation(last: Message) -> str:
        return renderer.render([*request.messages, last], request.tools, ask=False).text

    text = "" if renderer.template is None else conversation(turn)
    if text.startswith(prompt):
        text = text.removeprefix(prompt)
    elif text:
        # Some templates end a prompt with text that they leave out of a finished turn, such as `<think>`.
        plain = conversation({"role": "assistant", "content": _PLACEHOLDER})
        head = os.path.commonprefix([prompt, plain])  # noqa: RUF071
        text = text.removeprefix(head) if text.startswith(head) else text[plain.rfind(_PLACEHOLDER) :]
    ends = [
        (text.index(end), token) for token in renderer.eos_ids if (end := renderer.decode([token])) in text
    ]
    position, token = min(ends, default=(len(text), renderer.tokenizer.eos_token_id))
    if token is None:
        raise BenchlakeError(
            "The tokenizer has no end token, so a model could not learn to stop. Give it one."
        )
    return text[:position], token
