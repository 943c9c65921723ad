"""The makers' checker as an oracle, on replies that no published run happens to contain."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from benchlake.ingest.bfcl.suites import read_suite
from benchlake.scoring.bfcl import TASK
from benchlake.scoring.verdict import Output
from tests.support import bfcl_replies

ENVIRONMENT = Path(__file__).parents[3] / ".tools" / "bfcl"
FORMATS = ("python", "hermes", "json", "llama3", "openai")


def rows_for(cases, rng):
    for case in cases:
        # Java and JavaScript have few cases and the most rules.
        for call_format in (*FORMATS, "python", "python") * 12 if "java" in case.id else FORMATS:
            functions = [tool["function"] for tool in case.tools]
            result = bfcl_replies.reply(case, call_format, rng)
            yield {
                "id": case.id,
                "format": call_format,
                "result": result,
                "function": functions,
                **case.target,
            }


def our_verdict(case, row):
    is_text = isinstance(row["result"], str)
    text, calls = (row["result"], None) if is_text else ("", json.dumps(row["result"]))
    options = {"call_format": row["format"], "function_names": "dotted" if is_text else "underscored"}
    return TASK.score(case, Output(case.id, text, tool_calls=calls), options).score == 1


def their_verdicts(rows, folder):
    done = subprocess.run(
        [ENVIRONMENT / "bin" / "python", "-P", Path(bfcl_replies.__file__).with_name("bfcl_oracle.py")],
        input="".join(json.dumps(row) + "\n" for row in rows),
        env={**os.environ, "BFCL_PROJECT_ROOT": str(folder), "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.slow
@pytest.mark.skipif(not (ENVIRONMENT / "installed").exists(), reason="run .ci/install-bfcl for the checker")
def test_verdicts_equal_the_makers_on_bent_replies_in_every_format_they_decode(tmp_path):
    data = next(ENVIRONMENT.glob("lib/*/site-packages/bfcl_eval/data"))
    cases = {case.id: case for case in read_suite("bfcl", data).cases}
    rows = list(rows_for(cases.values(), random.Random(0)))
    theirs = their_verdicts(rows, tmp_path)
    differing = [
        (row["id"], row["format"], row["result"], valid)
        for row, valid in zip(rows, theirs, strict=True)
        if our_verdict(cases[row["id"]], row) != valid
    ]
    assert differing == []
    assert 0.25 < sum(theirs) / len(theirs) < 0.75
