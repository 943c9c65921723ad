import json

import pytest

from benchlake.runners.endpoint.chat import Chat
from benchlake.runners.endpoint.client import Client
from benchlake.runners.endpoint.halt import Halt
from benchlake.runners.endpoint.served import Served
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.runner import Decoding
from benchlake.runners.tau.relay import JUDGE, Relay, Speaker
from tests.support.scripted_server import Reply, ScriptedServer

ASSERTIONS = ["The agent refunds the user's order.", "The agent says [why]."]
PROMPT = f"conversation:\nuser: expectedOutcomes: ['none']\n\nexpectedOutcomes:\n  {ASSERTIONS}\n  "
MET, UNMET = (
    {"expectedOutcome": assertion, "reasoning": "So it is.", "metExpectation": is_met}
    for assertion, is_met in zip(ASSERTIONS, (True, False), strict=True)
)
GOOD = json.dumps({"results": [MET, UNMET]})


def judged(*replies):
    """What tau2 gets where its judge gives these replies in turn."""
    texts = iter(replies)
    with ScriptedServer(lambda _: Reply(next(texts))) as server, Client(Endpoint("m", server.url)) as client:
        speaker = Speaker(Chat(client, Served(f"{server.url}/v1")), Decoding())
        with Relay({JUDGE: speaker}, Halt()) as relay:
            message = relay.answer(JUDGE, {"messages": [{"role": "user", "content": PROMPT}]})
    return message and json.loads(message["content"])


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f"Here it is:\n```json\n{GOOD}\n```",
        f"<think>{json.dumps(MET)}</think>{GOOD}",
        GOOD.replace("false}", '"False",\n}'),
        json.dumps([MET, UNMET]),
    ],
)
def test_verdicts_reach_tau2_as_bare_json_however_they_are_wrapped(reply):
    assert judged(reply) == json.loads(GOOD)


@pytest.mark.parametrize(
    "results", [None, [], [MET], [MET, MET], [MET, {**UNMET, "metExpectation": "partly"}], [MET, "yes"]]
)
def test_a_reply_without_a_verdict_on_each_assertion_is_asked_for_again_and_never_passes(results):
    reply = json.dumps({"reasoning": "Fine."} if results is None else {"results": results})
    assert judged(reply, reply) is None
    assert judged(reply, GOOD) == json.loads(GOOD)
