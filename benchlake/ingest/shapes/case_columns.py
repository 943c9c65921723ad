"""Which columns of a table hold a case's fields, where they have the usual names and not benchlake's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from benchlake.hashing import Json
from benchlake.ingest.chat import split_gold
from benchlake.ingest.columns import CellError, is_blank
from benchlake.ingest.files.tables import Row
from benchlake.ingest.shapes.choices import choice_columns, gather_choices
from benchlake.ingest.shapes.literals import nested
from benchlake.ingest.shapes.turns import as_messages, earlier_turns, is_conversation

_IDS = ("case_id", "custom_id", "uid", "qid", "sample_id", "example_id", "question_id", "idx")
_CONVERSATIONS = ("conversations", "conversation", "chat", "dialogue")
_INPUTS = (
    *("question", "prompt", "query", "instruction", "problem", "request", "inputs", "text", "sentence"),
    *("utterance", "review", "tweet", "message", "document", "article"),
)
_JOINED = {
    ("instruction", "input"): "{}\n\n{}",
    ("instruction", "context"): "{}\n\n{}",
    **{(text, "question"): "{}\n\n{}" for text in ("context", "passage", "paragraph", "story", "article")},
    ("premise", "hypothesis"): "Premise: {}\nHypothesis: {}",
    ("sentence1", "sentence2"): "Sentence 1: {}\nSentence 2: {}",
}
_ANSWERS = (
    *("answer", "answers", "gold", "gold_answer", "ideal", "expected", "expected_output", "expected_answer"),
    *("reference", "references", "ground_truth", "correct_answer", "answerkey", "answer_key", "targets"),
    "y_true",
)
GOLDS = (_ANSWERS, ("label_text", "label_name"), ("label", "labels", "gold_label", "true_label"))
_REPLIES = (("completion", "output", "response"), ("solution", "summary", "translation"))
_CLASSES = (("intent", "class", "sentiment", "emotion"), ("category",))
"""In order of precedence, after GOLDS and _REPLIES: beside an answer, a `category` is only a tag."""
_EXPORTED = ("suite", "suite_id", "source_id", "content_sha256", "tags")
"""What the `cases` view adds to a case's fields."""

USUAL_NAMES = frozenset(
    name
    for names in (_IDS, _CONVERSATIONS, _INPUTS, *_JOINED, *GOLDS, *_REPLIES, *_CLASSES)
    for name in names
)


@dataclass(frozen=True, slots=True)
class CaseColumns:
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Fields, each with the column that holds it."""
    joined: tuple[str, ...] = ()
    """Two columns that make up the input."""
    choices: list[str] = field(default_factory=list)
    is_exported: bool = False

    @property
    def sources(self) -> dict[str, Sequence[str]]:
        """For each field that is read from columns of another name, those columns."""
        found = {
            "input": self.joined,
            **{name: [column] for name, column in self.renamed.items()},
            "choices": self.choices,
        }
        return {name: columns for name, columns in found.items() if columns and list(columns) != [name]}

    def without(self, name: str) -> "CaseColumns":
        return replace(self, renamed={key: column for key, column in self.renamed.items() if key != name})

    def reshape(self, given: Row) -> Row:
        row = dict(given)
        for name, column in self.renamed.items():
            if column in row:
                row[name] = row.pop(column)
        if self.is_exported:
            row = _without_export_columns(row)
        if self.joined:
            _join_input(row, self.joined)
        if self.choices:
            gather_choices(row, self.choices)
        if not is_blank(row.get("tools")):
            row["tools"] = nested(row["tools"])
        _read_conversations(row)
        return row


def find_case_columns(row: Row, mapping: Mapping[str, str], *, beside_outputs: bool = False) -> CaseColumns:
    """Decide from a table's first row, in which the fields that `mapping` names already have their names."""
    joined: tuple[str, ...] = ()
    found = {"id": next((name for name in _IDS if name in row), None)}
    found["system"] = "system_prompt" if "system_prompt" in row else None
    if "messages" not in row and "input" not in mapping:
        # Beside `input` and `target`, which are benchlake's own fields, an `instruction` is a tag.
        if "input" not in row or "target" not in row or "target" in mapping:
            joined = next((pair for pair in _JOINED if {*pair} <= row.keys()), ())
        if "instruction" in row and "input" not in row and not joined and "output" in row:
            joined = ("instruction", "input")
        if not joined and "input" not in row:
            found["messages"] = next((n for n in _CONVERSATIONS if is_conversation(nested(row.get(n)))), None)
            found["input"] = None if found["messages"] else _only(row, [_INPUTS], "input")
    turns = as_messages(row.get(found.get("messages") or found.get("input") or "messages", row.get("input")))
    ends_in_gold = (
        is_conversation(turns) and isinstance(turns[-1], dict) and turns[-1].get("role") == "assistant"
    )
    if "target" not in row and not ends_in_gold:
        has_input = bool(joined or found.get("input") or "input" in row or turns)
        tiers = [*GOLDS, *(() if beside_outputs else _REPLIES), *(_CLASSES if has_input else ())]
        found["target"] = _only(row, tiers, "target")
    renamed = {name: column for name, column in found.items() if column and name not in row}
    choices = (
        ["choices"] if "choices" in mapping else choice_columns(row, row.get(renamed.get("target", "target")))
    )
    return CaseColumns(renamed, joined, choices, is_exported="case_id" in row and "messages" in row)


def _only(row: Row, tiers: Sequence[Sequence[str]], name: str) -> str | None:
    present = next((found for tier in tiers if (found := [column for column in tier if column in row])), [])
    if len(present) > 1:
        raise CellError(
            f"either {present[0]!r} or {present[1]!r} could be the {name}. "
            f"Choose with --map {name}={present[0]}"
        )
    return present[0] if present else None


def _join_input(row: Row, columns: tuple[str, ...]) -> None:
    parts = [cell for name in columns if not is_blank(cell := row.pop(name, None)) and str(cell).strip()]
    row["input"] = _JOINED[columns[0], columns[1]].format(*parts) if parts[1:] else next(iter(parts), "")
    if columns[0] == "instruction" and (earlier := earlier_turns(row.pop("history", None))):
        row["messages"] = [*earlier, {"role": "user", "content": row.pop("input")}]


def _read_conversations(row: Row) -> None:
    if not is_blank(row.get("messages")):
        row["messages"] = as_messages(row["messages"])
    elif is_conversation(turns := as_messages(row.get("input"))):
        row["messages"], row["input"] = turns, None
    target: Json = row.get("target")
    if is_conversation(target) and target[-1].get("role") == "assistant":
        _, row["target"] = split_gold([{"role": "user"}, *target])
    elif isinstance(target, dict) and {"text", "answer_start"} <= target.keys():
        row["target"] = target["text"]


def _without_export_columns(row: Row) -> Row:
    listed = nested(row.get("tags"))
    pairs = [tag for tag in listed if isinstance(tag, dict)] if isinstance(listed, list) else []
    tags = {str(tag.get("name")): tag.get("value") for tag in pairs}
    real_id = {} if is_blank(row.get("source_id")) else {"id": row["source_id"]}
    no_gold = {"target": None} if row.get("target") == "null" else {}
    kept = {name: cell for name, cell in row.items() if name not in _EXPORTED}
    return {**tags, **kept, **real_id, **no_gold}
