"""Google's Mobile Actions (CC BY 4.0) as Action IR suites, from the hub or from its `dataset.jsonl`.

`train` becomes `NAME/train` and `NAME/dev`. The `eval` rows are read only when the source ends in
`#eval`, so that they cannot shape a choice by accident.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchlake.console import note, warn
from benchlake.errors import BenchlakeError
from benchlake.hashing import Json, sha256_json
from benchlake.ingest.chat import check_messages, check_tools, content_text, split_gold
from benchlake.ingest.columns import CellError
from benchlake.ingest.files.tables import Row, open_table
from benchlake.ingest.hub import PREFIX, resolve
from benchlake.ingest.request_families import group_requests, mask_request
from benchlake.suites.case import Case, Suite, SuiteFacts
from benchlake.text import open_bytes, read_start

REPO = "google/mobile-actions"
REVISION = "e920309bc2acbc2e99a5e3201cf37df2b9fd9151"
SHA256 = "91d251ee958cfd295af6c4504c236a3a1ad19517de240c3bc680bacfcbf7e7d9"
WITH_EVAL = "#eval"

_HUB_NAMES = (REPO, "mobile-actions", f"{PREFIX}{REPO}", f"{PREFIX}{REPO}/dataset.jsonl")
_KEYS = ("metadata", "tools", "messages")
_FAMILIES_PER_DEV_FAMILY = 10


def detect(source: str | Path) -> bool:
    """Whether a source names this dataset on the hub, or is a file of its rows."""
    source = str(source).removesuffix(WITH_EVAL)
    if not Path(source).is_file():
        return source.replace("hf:/d", "hf://d") in _HUB_NAMES
    if '"metadata"' not in read_start(Path(source)):
        return False
    _, row = next(open_table(Path(source), _KEYS).rows(), (0, {}))
    return row.keys() == set(_KEYS) and row["metadata"] in ("train", "eval")


def load(name: str, source: str, seed: str | None) -> list[Suite]:
    wanted = ("train", "eval") if source.endswith(WITH_EVAL) else ("train",)
    path, is_pinned = _locate(source.removesuffix(WITH_EVAL))
    cases = list(_cases(path, wanted))
    splits: dict[str, list[Case]] = {"train": [], "dev": [], "eval": []}
    for case, family in zip(cases, _families(cases), strict=True):
        is_dev = int(sha256_json([seed or "", family]), 16) % _FAMILIES_PER_DEV_FAMILY == 0
        splits["eval" if case.split == "eval" else "dev" if is_dev else "train"].append(
            replace(case, family=family)
        )
    if not cases:
        raise BenchlakeError(
            f"{path} has no train rows. To add its eval rows, end the source in {WITH_EVAL}."
        )
    if splits["train"] and not splits["dev"]:
        warn(f"{path} has so few families that none fell in the dev split.")
    if "eval" not in wanted:
        note(f"The eval rows were left unread. When you need them, end the source in {WITH_EVAL}.")
    facts = SuiteFacts(
        "action-ir",
        source=f"{REPO}, by Google",
        revision=REVISION if is_pinned else None,
        licence="CC BY 4.0",
    )
    return [
        Suite(f"{name}/{split}", held, replace(facts, split=split)) for split, held in splits.items() if held
    ]


def _locate(source: str) -> tuple[Path, bool]:
    """The file, and whether it is the one at the pinned revision."""
    is_local = Path(source).is_file()
    path = Path(source) if is_local else resolve(f"{PREFIX}{REPO}@{REVISION}/dataset.jsonl").path
    with open_bytes(path) as file:
        digest = hashlib.sha256()
        while block := file.read(2**20):
            digest.update(block)
    if digest.hexdigest() != SHA256:
        if not is_local:
            raise BenchlakeError(
                f"{path} does not have the hash of the pinned revision. Delete it and try again."
            )
        note(f"{path.name} is not the whole file at the pinned revision, so no revision is recorded.")
    return path, digest.hexdigest() == SHA256


def _cases(path: Path, wanted: tuple[str, ...]) -> Iterator[Case]:
    table = open_table(path, _KEYS)
    seen: Counter[str] = Counter()
    for number, row in table.rows():
        try:
            if row.get("metadata") not in ("train", "eval"):
                raise CellError("'metadata' must be train or eval")
            if row["metadata"] in wanted:
                case = _case(row)
                seen[case.id] += 1
                yield case if seen[case.id] == 1 else replace(case, id=f"{case.id}-{seen[case.id]}")
        except CellError as error:
            raise BenchlakeError(f"{table.place(number)}: {error}.") from None


def _case(row: Row) -> Case:
    messages, calls = split_gold(check_messages(row.get("messages")))
    if not isinstance(calls, list):
        raise CellError("the last assistant turn has no 'tool_calls'")
    target = {
        "decision": "CALL",
        "mode": "SINGLE" if len(calls) == 1 else "SERIAL",
        "calls": [{"tool": call["name"], "args": call["arguments"]} for call in calls],
    }
    # Most chat templates know no `developer` role, and would drop the date that the gold depends on.
    messages = [{**m, "role": "system"} if m["role"] == "developer" else m for m in messages]
    tools = [_with_json_schema_types(tool) for tool in check_tools(row.get("tools"))]
    case_id = f"{row['metadata']}-{sha256_json([messages, target])[:12]}"
    return Case(case_id, messages, target, tools, split=row["metadata"])


def _with_json_schema_types(value: Json) -> Json:
    """`OBJECT` and `STRING` in lower case. The order of tools and of keys stays as it is."""
    if isinstance(value, list):
        return [_with_json_schema_types(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: item.lower() if key == "type" and isinstance(item, str) else _with_json_schema_types(item)
        for key, item in value.items()
    }


def _families(cases: list[Case]) -> list[str]:
    """Eval rows never change a train row's family. One like a train row joins it, to show the leak."""
    masked = [_masked(case) for case in cases]
    train = [text for text, case in zip(masked, cases, strict=True) if case.split == "train"]
    own = dict(zip(train, group_requests(train), strict=True))
    joint = dict(zip(masked, group_requests(masked), strict=True)) if len(train) < len(cases) else own
    adopted = {joint[text]: own[text] for text in sorted(own)}
    return [
        own[text] if case.split == "train" else adopted.get(joint[text], joint[text])
        for text, case in zip(masked, cases, strict=True)
    ]


def _masked(case: Case) -> str:
    request = " ".join(content_text(m.get("content")) for m in case.messages if m["role"] == "user")
    return mask_request(
        request, (str(value) for call in case.target["calls"] for value in call["args"].values())
    )
