"""A small program with tau2's flags and tau3's file layout, which crashes on cue and starts in no time.

Each episode is the user, the agent and the user again. It crashes where the agent says `crash`, and asks
the default OpenAI API for a verdict, as tau3's judge does.
"""

import argparse
import json
import os
import sys
import urllib.request
from pathlib import Path


def ask(api_base, text):
    body = json.dumps({"model": "gpt-4.1", "messages": [{"role": "user", "content": text}]}).encode()
    with urllib.request.urlopen(f"{api_base}/chat/completions", body) as response:
        return json.load(response)["choices"][0]["message"]["content"]


def play(arguments, task):
    agent, user = (
        json.loads(text)["api_base"] for text in (arguments.agent_llm_args, arguments.user_llm_args)
    )
    said = [ask(user, f"task {task}")]
    for speaker in (agent, user):
        if "###STOP###" not in said[-1]:
            said.append(ask(speaker, said[-1]))
        if said[-1] == "crash":
            sys.exit("ValueError: the environment broke")
    return {
        "task_id": task,
        "trial": 0,
        "termination_reason": "user_stop",
        "reward_info": {"reward": float(ask(os.environ["OPENAI_API_BASE"], "judge") == "yes")},
        "messages": [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(said)],
    }


def main():
    parser = argparse.ArgumentParser()
    for flag in ("domain", "agent-llm", "agent-llm-args", "user-llm", "user-llm-args", "save-to", "seed"):
        parser.add_argument(f"--{flag}")
    parser.add_argument("--task-ids", nargs="+")
    arguments, _ = parser.parse_known_args()
    count = int(os.environ.get("STAND_IN_TASKS", {"airline": 50, "retail": 114}[arguments.domain]))
    arguments.task_ids = arguments.task_ids or [str(number) for number in range(count)]
    with Path(os.environ["STAND_IN_LOG"]).open("a") as log:
        print(json.dumps({"arguments": sys.argv, "environment": dict(os.environ)}), file=log)
    criteria = {"reward_basis": ["NL_ASSERTION"], "nl_assertions": ["The agent is kind."]}
    results = {
        "info": {"environment_info": {"domain_name": arguments.domain}, "retrieval_config": None},
        "tasks": [{"id": task, "evaluation_criteria": criteria} for task in arguments.task_ids],
        "simulations": [],
    }
    (path := Path(arguments.save_to) / "results.json").parent.mkdir()
    path.write_text(json.dumps(results))
    for task in arguments.task_ids:
        results["simulations"].append(play(arguments, task))
        path.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
