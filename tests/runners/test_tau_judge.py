import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from benchlake.runners.endpoint.chat import Chat
from benchlake.runners.endpoint.client import Client
from benchlake.runners.endpoint.halt import Halt
from benchlake.runners.endpoint.served import Served
from benchlake.runners.endpoint.server import Endpoint
from benchlake.runners.runner import Decoding
from benchlake.runners.tau.program import Program
from benchlake.runners.tau.relay import JUDGE, Relay, Speaker
from tests.support.real_servers import find_tool
from tests.support.scripted_server import Reply, ScriptedServer

ASSERTIONS = ["The agent refunds the user's order.", "The agent says [why]."]
PROMPT = f"conversation:\nuser: expectedOutcomes: ['none']\n\nexpectedOutcomes:\n  {ASSERTIONS}\n  "
SYSTEM = {"role": "system", "content": "Give `metExpectation` for each."}
MET, UNMET = (
    {"expectedOutcome": assertion, "reasoning": "So it is.", "metExpectation": is_met}
    for assertion, is_met in zip(ASSERTIONS, (True, False), strict=True)
)
GOOD = json.dumps({"results": [MET, UNMET]})


@contextmanager
def relay_to(replies):
    texts = iter(replies)
    with ScriptedServer(lambda _: Reply(next(texts))) as server, Client(Endpoint("m", server.url)) as client:
        speaker = Speaker(Chat(client, Served(f"{server.url}/v1")), Decoding())
        with Relay({JUDGE: speaker}, Halt()) as relay:
            yield relay


def judged(*replies, prompt=PROMPT):
    """What tau2 gets where its judge gives these replies in turn."""
    with relay_to(replies) as relay:
        message = relay.answer(JUDGE, {"messages": [SYSTEM, {"role": "user", "content": prompt}]})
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


def test_a_prompt_in_other_words_still_needs_a_verdict():
    assert judged("{}", "{}", prompt="Judge this.") is None
    assert judged(f"```{GOOD}```", prompt="Judge this.") == json.loads(GOOD)


@pytest.mark.slow
def test_tau2s_own_evaluator_gets_a_verdict_on_each_assertion(tmp_path):
    python = Path(find_tool("tau", "tau2")).with_name("python")
    program = (
        "from tau2.evaluator.evaluator_nl_assertions import NLAssertionsEvaluator as judge\n"
        f"print([check.met for check in judge.evaluate_nl_assertions([], {ASSERTIONS})])"
    )
    with relay_to([json.dumps({"results": [MET]}), f"```json\n{GOOD}\n```"]) as relay:
        environment = Program(python, "retail", 1, 1)._environment(relay.url)
        done = subprocess.run([python, "-c", program], env=environment, cwd=tmp_path, capture_output=True)
    assert done.stdout.endswith(b"[True, False]\n"), done.stderr.decode()
