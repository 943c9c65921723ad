"""How a run was prompted, so that a candidate can be run the same way and any difference can be named."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from benchlake.hashing import compact_json
from benchlake.ingest.gate_files import Setup
from benchlake.runners.prompts import CALL_FORMATS, TOOLS, Prompting, build_prompts
from benchlake.scoring.task import Task
from benchlake.suites.case import Case, Suite
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import StoredRun, load_outputs, outputs_file
from benchlake.warehouse.evidence.suites import find_suite, has_cases, load_suite

# Where a chat template can start or end a message: at a line's end, or beside a marker such as <|im_end|>.
_BOUNDARY = re.compile(r"\A|\Z|(?<=[\n>\]])|(?<=[>\]:] )|(?= ?[\n<\[])")
_TEMPLATE_ARGUMENT = re.compile(r"template_args\.|template_arg_")


def setup_of(context: Context, run: StoredRun, *, private: bool = False) -> Setup:
    """Unless `private`, it holds the system prompt's text only where the suite is open."""
    provenance, options = run.spec.provenance, run.spec.scorer_options
    details = provenance.details
    setup = Setup(
        selection=run.spec.selection,
        system_prompt_sha256=provenance.system_prompt_sha256,
        chat_template_sha256="none" if details.get("raw_prompts") else provenance.chat_template_sha256,
    )
    if provenance.runner not in ("local", "endpoint"):
        return setup
    setup = replace(
        setup,
        system_prompt_sha256=provenance.system_prompt_sha256 or "none",
        has_own_prompt=bool(details.get("own_prompt")),
        tool_mode=options.get("tool_mode"),
        # In any other mode the format was detected, and belongs to the model.
        call_format=options.get("call_format") if options.get("tool_mode", "prompt") == "prompt" else None,
        template_args={
            key[found.end() :]: value
            for key, value in details.items()
            if (found := _TEMPLATE_ARGUMENT.match(key))
        },
        stop=list(provenance.decoding.get("stop") or ()),
        input_template_sha256=details.get("input_template_sha256", "none"),
        shots_sha256=details.get("shots_sha256", "none"),
    )
    stored = find_suite(context, run.suite_id)
    if has_cases(context, stored):
        setup = _from_prompts(context, run, load_suite(context, stored), setup)
    return setup if private or stored.facts.disclosure == "open" else replace(setup, system_prompt=None)


def differences(before: Setup, after: Setup) -> Iterator[str]:
    """What both sides record, and record differently. A system prompt is never quoted."""
    for name, key, is_shown in (
        ("the system prompt", "system_prompt_sha256", False),
        ("the input template", "input_template_sha256", False),
        ("the few-shot examples", "shots_sha256", False),
        ("the tool mode", "tool_mode", True),
        ("the call format", "call_format", True),
        ("the chat template", "chat_template_sha256", False),
        ("the template arguments", "template_args", True),
        ("the stop strings", "stop", True),
    ):
        old, new = getattr(before, key), getattr(after, key)
        if None not in (old, new) and old != new:
            yield f"{name} ({compact_json(new)}, was {compact_json(old)})" if is_shown else name


def _from_prompts(context: Context, run: StoredRun, suite: Suite, setup: Setup) -> Setup:
    """Fill in what only the stored prompts show. They lie where the suite's disclosure level puts them."""
    lacks_mode = setup.tool_mode is None and any(case.tools for case in suite.cases)
    if not (setup.has_own_prompt or lacks_mode) or outputs_file(context, run, suite) is None:
        return setup
    prompts = {output.case_id: output.prompt for output in load_outputs(context, run, suite) if output.prompt}
    if not prompts:
        return setup
    case = max((case for case in suite.cases if case.id in prompts), key=lambda case: bool(case.tools))
    task, text = context.task(suite.facts.scorer), prompts[case.id]
    with contextlib.suppress(ValueError, LookupError, TypeError):
        # A server's prompt is stored as its messages, in JSON.
        text = f"{json.loads(text)['messages'][0]['content']}\n{text}"
    listing = task.tools.listing(task.tools.present(case, False)) or "(none)"
    if lacks_mode and case.tools:
        is_native = all(tool["function"]["name"] in text for tool in case.tools)
        setup = replace(setup, tool_mode="prompt" if listing in text else "native" if is_native else "none")
    if not setup.has_own_prompt:
        return setup
    if setup.system_prompt_sha256 == "none":
        return replace(setup, system_prompt="")
    text = text.replace(listing, TOOLS) if setup.tool_mode == "prompt" else text
    template = _passage_with_hash(text, str(setup.system_prompt_sha256))
    return setup if template is None else _with_own_part(task, suite, case, template, setup)


def _passage_with_hash(text: str, sha256: str) -> str | None:
    """A run records only its system prompt's hash, and the text is somewhere in each prompt that it sent."""
    cuts = sorted({found.start() for found in _BOUNDARY.finditer(text)})
    pieces = [text[start:end].encode(errors="surrogatepass") for start, end in pairwise(cuts)]
    for first in range(len(pieces)):
        digest = hashlib.sha256()
        for last in range(first, len(pieces)):
            digest.update(pieces[last])
            if digest.hexdigest() == sha256:
                return text[cuts[first] : cuts[last + 1]]
    return None


def _with_own_part(task: Task, suite: Suite, case: Case, template: str, setup: Setup) -> Setup:
    """Take off what benchlake adds to a user's system prompt, since it will add that again."""
    call_format = setup.call_format if setup.call_format in CALL_FORMATS else None
    probe = build_prompts(task, suite, [case], Prompting("\0", setup.tool_mode, call_format), True)
    added = str(probe.system_prompt).removeprefix("\0")
    if f"\n\n{template}".endswith(added):
        return replace(setup, system_prompt=template[: max(len(template) - len(added), 0)])
    return replace(setup, system_prompt=template, call_format=None)
