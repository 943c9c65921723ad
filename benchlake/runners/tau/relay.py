"""The loopback server through which tau2 reaches the agent and the simulated user.

tau2 writes any key that it is given into its result file, and it aborts or retries when a model
misbehaves. Behind this relay it sees no key and no error. A failure becomes a message with a marker, which
the relay answers for the user with tau2's word for goodbye. The episode then ends with its transcript
intact, and `settle` turns the marker back into the failure.
"""

import json
import secrets
import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self

from benchlake.console import warn
from benchlake.hashing import Json
from benchlake.runners.endpoint.chat import Chat
from benchlake.runners.endpoint.deviations import USER_PREFIX
from benchlake.runners.endpoint.failures import ModelFailed, RequestFailed, ServerUnusable
from benchlake.runners.endpoint.halt import Halt
from benchlake.runners.endpoint.replies import Reply, count_of, object_of
from benchlake.runners.runner import Decoding, Request
from benchlake.runners.tau.judge import REMINDER, asks_for_verdicts, assertions_in, read_verdicts
from benchlake.scoring.verdict import Fault, Output
from benchlake.suites.case import Message

AGENT, USER, JUDGE = "agent", "user", "judge"
_GOODBYE = "###STOP###"


class Speaker(NamedTuple):
    chat: Chat
    decoding: Decoding


@dataclass(frozen=True, slots=True)
class _Failure:
    fault: Fault
    error: str
    message: Message | None
    """What the model said, where it said anything."""


class Relay(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, speakers: Mapping[str, Speaker], halt: Halt) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.speakers = speakers
        self.secret = secrets.token_hex(16)
        self.url = f"http://127.0.0.1:{self.server_port}/{self.secret}"
        self.requests_answered = 0
        self.tags: dict[str, str] = {}
        """How any reply so far differed from what was asked for."""
        self._halt = halt
        self._is_closed = False
        self._failures: dict[str, _Failure] = {}

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._is_closed = True
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A request that was in flight when the program or the run stopped has no one to answer."""
        if not (self._is_closed or isinstance(sys.exception(), ConnectionError)):
            super().handle_error(request, client_address)

    def answer(self, role: str, body: dict[str, Json]) -> Message | None:
        """The next message. None for a judge that failed, since no verdict can stand in for its own."""
        self.requests_answered += 1
        if role == USER and str(body["messages"][-1].get("content")) in self._failures:
            return {"role": "assistant", "content": _GOODBYE}
        message = None
        try:
            if role == JUDGE and asks_for_verdicts(body["messages"]):
                return self._judge(body)
            message = _message(reply := self._ask(role, body))
            if reply.problem:
                raise ModelFailed(reply.problem)
            _check(message)
        except RequestFailed as failure:
            return self._end_episode(role, failure, message)
        return message

    def settle(self, episode: Output) -> Output:
        """The episode with the failure that ended it, if one did, in place of the relay's own messages."""
        messages = json.loads(episode.transcript or "[]")
        for index, message in enumerate(messages):
            if failure := self._failures.get(str(message["content"]).removeprefix(_GOODBYE)):
                said = [*messages[:index], *([failure.message] if failure.message else [])]
                return replace(
                    episode,
                    text=None,
                    finish_reason="agent_error" if failure.fault == "generation" else "infrastructure_error",
                    fault=failure.fault,
                    error=failure.error,
                    transcript=json.dumps(said, ensure_ascii=False),
                    reported_score=0.0,
                )
        return episode

    def _judge(self, body: dict[str, Json]) -> Message | None:
        text, assertions = self._ask(JUDGE, body).text, assertions_in(body["messages"])
        if not (verdicts := read_verdicts(text, assertions)):
            messages = [*body["messages"], {"role": "assistant", "content": text}, REMINDER]
            verdicts = read_verdicts(self._ask(JUDGE, {**body, "messages": messages}).text, assertions)
        if not verdicts:
            warn("The user's model did not judge every assertion, so an episode fails. Use a stronger one.")
            return None
        return {"role": "assistant", "content": verdicts}

    def _ask(self, role: str, body: dict[str, Json]) -> Reply:
        if self._halt.cause is None:
            chat, decoding = self.speakers[role]
            messages = [
                {key: value for key, value in message.items() if value is not None or key == "content"}
                for message in body["messages"]
            ]
            request = Request(role, messages, body.get("tools") or (), seed=count_of(body.get("seed")) or 0)
            try:
                reply, _ = chat.complete(request, decoding)
                prefix = "" if role == AGENT else USER_PREFIX
                self.tags.update({prefix + tag: value for tag, value in chat.tags(reply).items()})
                return reply
            except ServerUnusable as stop:
                self._halt.record(stop)
        raise RequestFailed("a server became unusable before this episode ended")

    def _end_episode(self, role: str, failure: RequestFailed, message: Message | None) -> Message | None:
        if role == JUDGE:
            return None
        marker = f"[failure {secrets.token_hex(8)}]"
        if role == AGENT:
            self._failures[marker] = _Failure(failure.fault, str(failure), message)
            return {"role": "assistant", "content": marker}
        # The simulator is part of the test rig, so nothing that it does is the agent's failure.
        self._failures[marker] = _Failure("infrastructure", f"user simulator: {failure}", None)
        return {"role": "assistant", "content": _GOODBYE + marker}


def _message(reply: Reply) -> Message:
    message: Message = {"role": "assistant", "content": reply.text or None}
    for call in reply.tool_calls:
        function = object_of(call.get("function"))
        # Servers give the arguments of a call that has none as nothing at all, and some give an object.
        arguments = function.get("arguments") or "{}"
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        message.setdefault("tool_calls", []).append(
            {
                "id": str(call.get("id") or secrets.token_hex(8)),
                "type": "function",
                "function": {"name": str(function.get("name") or ""), "arguments": text},
            }
        )
    return message


def _check(message: Message) -> None:
    calls = [call["function"] for call in message.get("tool_calls", ())]
    if not calls and not (message["content"] or "").strip():
        raise ModelFailed("the reply was empty")
    for call in calls:
        try:
            is_object = isinstance(json.loads(call["arguments"]), dict)
        except (ValueError, RecursionError):
            is_object = False
        if not (is_object and call["name"]):
            raise ModelFailed("malformed tool call: it needs a name, and a JSON object of arguments")


class _Handler(BaseHTTPRequestHandler):
    """Any other method, such as the CONNECT of a client that wants the internet, is answered with 501."""

    server: Relay

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        routes = {f"/{self.server.secret}/{role}/chat/completions": role for role in self.server.speakers}
        if self.path not in routes:
            self.send_error(404)
            return
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message = self.server.answer(routes[self.path], body)
        if message is None:
            self.send_error(400, "The judge did not answer")
            return
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "tool_calls" if "tool_calls" in message else "stop",
        }
        data = json.dumps(
            {
                "id": "relay",
                "object": "chat.completion",
                "created": 0,
                "model": body["model"],
                "choices": [choice],
            }
        ).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
