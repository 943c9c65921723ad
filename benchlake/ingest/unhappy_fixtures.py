"""A folder of unhappy-path fixtures: one text file a case, with `USER:` and `EXPECT_INTENT:` lines."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchlake.benchmarks.unhappy import FACTS, conversation, pinned_prompt
from benchlake.console import note
from benchlake.errors import BenchlakeError, suggest
from benchlake.suites.case import Case, Suite
from benchlake.text import read_start, read_text

PROMPT_FILE = "pace-system-prompt-v11.txt"
"""The prompt that the public fixtures run with. It lies among them or in a folder just above."""

_GOLD = {"EXPECT_INTENT": "intent", "EXPECT_CLARIFY_TOPIC": "topic", "EXPECT_CONFIRM_TARGET": "target"}
_KEYS = ("USER", "ELEMENT", "REASON", *_GOLD)
_INTENTS = ("clarify", "out_of_scope", "confirm_destructive", "action", "answer", "dictate", "edit")
_FIXTURE_LINE = re.compile(r"^\W*(?:USER|EXPECT_INTENT):", re.MULTILINE)


def detect(path: Path) -> bool:
    return any("EXPECT_INTENT:" in read_start(file) for file in _text_files(path))


def load(name: str, source: str, seed: str | None) -> list[Suite]:
    path = Path(source)
    files = [file for file in _text_files(path) if _is_fixture(file)]
    if not files:
        raise BenchlakeError(f"{path} has no .txt file with USER: and EXPECT_INTENT: lines. Check the path.")
    system = _system_prompt(path)
    stems = Counter(file.stem for file in files)
    cases = [
        _case(file, file.stem if stems[file.stem] == 1 else f"{file.parent.name}/{file.stem}", system)
        for file in files
    ]
    return [Suite(name, cases, replace(FACTS, source="unhappy-path fixture files"))]


def _text_files(path: Path) -> list[Path]:
    found = sorted(path.rglob("*.txt")) if path.is_dir() else [path] if path.suffix == ".txt" else []
    return [file for file in found if file.is_file() and not file.name.startswith(".")]


def _is_fixture(file: Path) -> bool:
    """A prompt may show `USER:` in its examples. Any other file with either line must have both."""
    return "system-prompt" not in file.name and bool(_FIXTURE_LINE.search(read_start(file)))


def _system_prompt(path: Path) -> str:
    path = path.resolve()
    places = [path / PROMPT_FILE, *(folder / PROMPT_FILE for folder in path.parents[:3])]
    if found := next((place for place in [*places, *path.glob(f"*/{PROMPT_FILE}")] if place.is_file()), None):
        note(f"The suite pins the system prompt in {found.name}.")
        return read_text(found)
    note(
        f"There is no {PROMPT_FILE} beside the fixtures, so the suite pins benchlake's own prompt. "
        "Its scores do not compare with published ones."
    )
    return pinned_prompt()


def _case(file: Path, case_id: str, system: str) -> Case:
    values: dict[str, str] = {}
    elements = []
    for number, line in enumerate(read_text(file).split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        key, _, value = (part.strip() for part in line.partition(":"))
        place = f"{file}, line {number}"
        if key not in _KEYS:
            raise BenchlakeError(f"{place}: {key[:40]!r} is not a fixture's key.{suggest(key, _KEYS)}")
        if key in values:
            raise BenchlakeError(f"{place}: {key} is repeated. Keep one case in each file.")
        if key == "EXPECT_INTENT" and value not in _INTENTS:
            raise BenchlakeError(f"{place}: {value[:40]!r} is not an intent.{suggest(value, _INTENTS)}")
        if key == "ELEMENT":
            elements.append(value)
        else:
            values[key] = value
    for key in ("USER", "EXPECT_INTENT"):
        if not values.get(key):
            raise BenchlakeError(f"{file} has no {key}: line, or an empty one. Add it.")
    gold = {field: values[key] for key, field in _GOLD.items() if values.get(key)}
    return Case(case_id, conversation(system, values["USER"], elements), gold)
