"""BFCL's single-turn categories as one suite, from the pinned wheel or a folder of v3 or v4 data."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchlake.benchmarks.bfcl import FACTS
from benchlake.errors import BenchlakeError, first_few
from benchlake.hashing import Json
from benchlake.ingest.bfcl import wheel
from benchlake.ingest.bfcl.files import BfclFile, by_category, read_rows, recognise
from benchlake.scoring.bfcl.categories import SINGLE_TURN
from benchlake.suites.case import Case, Suite
from benchlake.text import open_bytes

BUILT_IN = "bfcl"

_DATA_FOLDERS = (
    ".",
    "questions",
    "data",
    "bfcl_eval/data",
    "berkeley-function-call-leaderboard/bfcl_eval/data",
)


def detect(path: Path) -> bool:
    if path.is_dir():
        return bool(_questions(path) or _questions(path / "v3") or _questions(path / "v4"))
    file = recognise(path)
    return file.kind == "question" if file else path.name.startswith("bfcl_eval-") and path.suffix == ".whl"


def load(name: str, source: str, seed: str | None) -> list[Suite]:
    if source != BUILT_IN and not source.endswith(".whl"):
        return [read_suite(name, Path(source))]
    with wheel.data_folder(wheel.fetch_wheel() if source == BUILT_IN else Path(source)) as folder:
        suite = read_suite(name, folder)
    details = {**suite.facts.details, "wheel_sha256": wheel.SHA256}
    return [replace(suite, facts=replace(suite.facts, revision=f"v4, {wheel.REQUIREMENT}", details=details))]


def versions_in(folder: Path) -> set[str]:
    return {file.version for file in _questions(folder)}


def read_suite(name: str, path: Path) -> Suite:
    """The suite in a folder, or the one category of a question file."""
    questions = _questions(path)
    versions = {file.version for file in questions}
    if len(versions) != 1:
        raise BenchlakeError(
            f"{path} must hold the single-turn questions of one BFCL version, in files such as "
            "BFCL_v4_parallel.json. Give the folder of v3 or of v4."
        )
    version = versions.pop()
    answers = _answers(questions[0])
    cases: list[Case] = []
    details = {"version": version}
    for category, file in by_category(questions).items():
        answer = answers.get(category) if SINGLE_TURN[category].has_answers else None
        if answer is None and SINGLE_TURN[category].has_answers:
            raise BenchlakeError(f"{file.path} has no answers. Put its namesake in possible_answer/.")
        cases += _cases(file, answer)
        # Edited and unedited data share a version's name, so only a hash says which this is.
        details[f"{category}_questions_sha256"] = _unpacked_sha256(file.path)
        if answer:
            details[f"{category}_answers_sha256"] = _unpacked_sha256(answer.path)
    return Suite(name, cases, replace(FACTS, revision=version, details=details))


def _files_in(folder: Path, kind: str) -> list[BfclFile]:
    files = map(recognise, sorted(folder.iterdir()) if folder.is_dir() else ())
    return [file for file in files if file and file.kind == kind and file.category in SINGLE_TURN]


def _questions(path: Path) -> list[BfclFile]:
    if path.is_file():
        return [file for file in _files_in(path.parent, "question") if file.path.name == path.name]
    return next(filter(None, (_files_in(path / folder, "question") for folder in _DATA_FOLDERS)), [])


def _answers(question: BfclFile) -> dict[str, BfclFile]:
    folder = question.path.parent.resolve()
    files = _files_in(folder / "possible_answer", "answer") or _files_in(
        folder.parent / "possible_answer", "answer"
    )
    return by_category([file for file in files if file.version == question.version])


def _cases(file: BfclFile, answer: BfclFile | None) -> Iterator[Case]:
    # The makers pair questions with answers by position. Ids cannot slip by one.
    truths = (
        {row["id"]: row["ground_truth"] for _, row in read_rows(answer.path, "ground_truth")}
        if answer
        else {}
    )
    is_empty = True
    for place, row in read_rows(file.path, "question", "function"):
        target = {"version": file.version, "category": file.category}
        if answer:
            if row["id"] not in truths:
                raise BenchlakeError(f"{place}: {answer.path} has no answer for {row['id']!r}. Add it.")
            target["ground_truth"] = truths.pop(row["id"])
        functions = row["function"] if isinstance(row["function"], list) else [row["function"]]
        tools = [{"type": "function", "function": function} for function in functions]
        is_empty = False
        case = Case(row["id"], _messages(place, row["question"]), target, tools, scenario=file.category)
        try:
            case.canonical().encode()
        except ValueError:
            raise BenchlakeError(
                f"{place}: the case or its answer holds NaN, an infinity or a lone surrogate. Mend the value."
            ) from None
        yield case
    if is_empty or truths:
        lacked = f"the question for the answers {first_few(truths)}" if truths else "any question"
        raise BenchlakeError(f"{file.path} lacks {lacked}. Restore the file, or remove the category.")


def _messages(place: str, turns: Json) -> list[dict[str, Json]]:
    match turns:
        case [[_, *_] as messages] if all(
            isinstance(m, dict) and {"role", "content"} <= m.keys() for m in messages
        ):
            return list(messages)
    raise BenchlakeError(f"{place}: question must be one turn, as a list of role and content messages.")


def _unpacked_sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with open_bytes(path) as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
