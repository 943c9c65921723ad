"""A request and its gold answer as token ids."""

from typing import NamedTuple

from benchlake.errors import BenchlakeError
from benchlake.runners.local.rendering import Renderer
from benchlake.runners.runner import Request
from benchlake.suites.case import Message


class Example(NamedTuple):
    prompt: list[int]
    """Exactly the ids that a run would send."""
    response: list[int]
    """The answer and the token that ends the turn. Only these are learned."""

    @property
    def length(self) -> int:
        return len(self.prompt) + len(self.response)


def encode_example(renderer: Renderer, request: Request, answer: str, end_of_turn: int) -> Example:
    prompt = renderer.render(request.messages, request.tools)
    # Some tokenizers give a lone answer a leading space, so it is encoded in place where it can be.
    whole = renderer.tokenizer.encode(prompt.text + answer, add_special_tokens=False, verbose=False)
    if whole[: len(prompt.ids)] == prompt.ids:
        response = whole[len(prompt.ids) :]
    else:
        response = renderer.tokenizer.encode(answer, add_special_tokens=False, verbose=False)
    return Example(prompt.ids, [*response, end_of_turn])


def find_end_of_turn(renderer: Renderer) -> int:
    """The stop token with which the chat template closes an answer; a model may have several."""
    if renderer.template is not None:
        turns = [{"role": "user", "content": "Question"}, {"role": "assistant", "content": "Answer"}]
        closing = renderer.render(turns, ask=False).text.rpartition("Answer")[2]
        for token in renderer.tokenizer.encode(closing, add_special_tokens=False):
            if token in renderer.eos_ids:
                return int(token)
    if renderer.tokenizer.eos_token_id is None:
        raise BenchlakeError(
            "The tokenizer has no end token, so a model could not learn to stop. Give it one."
        )
    return int(renderer.tokenizer.eos_token_id)


def written_by_template(renderer: Renderer, request: Request, turn: Message) -> str:
    """An assistant's turn as the model's own chat template writes it, without the closing token."""
    prompt = renderer.render(request.messages, request.tools).text
    whole = renderer.render([*request.messages, turn], request.tools, ask=False).text
    return whole.removeprefix(prompt).partition(renderer.decode([find_end_of_turn(renderer)]))[0]
