"""The `choice` scorer: the reply picks one of a question's lettered options."""

import re
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.scoring.label import find_label
from benchlake.scoring.likelihood import likeliest, require_choices, scored_part, scoring_of
from benchlake.scoring.outputs import answer_text, gold_answer, unfinished
from benchlake.scoring.task import Task
from benchlake.scoring.verdict import Options, Output, Verdict
from benchlake.suites.case import Case, Message

_BARE = re.compile(r"[\s*_`\"'(\[]*([A-Za-z])[\s*_`\"')\].:]*")
_STATED = re.compile(
    r"(?i:(?:\b(?:answer|option|choice)[*_\"]*(?: is\b| would be\b|:)|<answer>|^[#* ]*(?:final )?answer\**$)"
    r"[*_:\s\"]*(?:option\s+)?|\A[\s*]*option (?=\w[\s*.]*\Z))|\\boxed\{(?:\\(?:text|textbf|mathrm)\{)?",
    re.MULTILINE,
)
# `A` and `I` are also words, as in "A lot" and "I think".
_NOT_A_WORD = (
    r"(?!I(?:['’]| (?:am|believe|can|do|think|will|would))"
    r"|A (?!(?:and|as|based|because|but|due|for|given|here|in|is|not|since|which)\b)[a-z])"
)
_LETTER = re.compile(
    rf"[*_$(\[]*{_NOT_A_WORD}([A-Z])(?![\w'’]|\.\w)(?![*_)\]]*(?:,|/| or| and) ?[*_(\[]*{_NOT_A_WORD}[A-Z]\b)"
)
_LETTER_AND_TEXT = re.compile(r"[*_(\[]*([A-Za-z])(?:[*_]*[)\].:]+| [-\u2013\u2014](?= )| )(.+)")
_EXPLANATION = re.compile(r"\n[#*_ ]*(?:explanation|reasoning|here['’]s why)\b", re.IGNORECASE)
_LISTED = re.compile(r"^[ *_]*\(?([A-Z])[*_]*(?:[.:)][*_]*(?:\s|$)|$)", re.MULTILINE)


def score(case: Case, output: Output, options: Options) -> Verdict:
    if part := scored_part(options):
        texts = letters_of(case) if part == "letter" else case.choices
        return likeliest(case, output, letters_of(case), texts)
    answer = read_letter(answer_text(output), case)
    if failure := unfinished(output):
        return Verdict(0.0, failure, is_parsed=answer is not None, gold=case.target)
    if answer != case.target:
        failure = "wrong_answer" if answer else "unparseable"
    return Verdict(float(not failure), failure, answer is not None, gold=case.target, answer=answer)


def read_letter(text: str, case: Case) -> str | None:
    """A bare letter or option; else the last stated answer; else the one option that starts the reply."""
    if letter := _bare(text, case):
        return letter
    for stated in reversed(list(_STATED.finditer(text))):
        line = text[stated.end() : stated.end() + 1000].partition("\n")[0]
        found = _LETTER.match(line)
        if letter := _bare(line, case) or (found[1] if found and found[1] in letters_of(case) else None):
            return letter
    # An explanation often goes through the other options too.
    listed = set(_LISTED.findall(_EXPLANATION.split(text)[0])) & set(letters_of(case))
    return listed.pop() if len(listed) == 1 and _LISTED.match(text.lstrip()) else None


def _bare(text: str, case: Case) -> str | None:
    if (found := _BARE.fullmatch(text)) and found[1].upper() in letters_of(case):
        return found[1].upper()
    if option := find_label(text, tuple(case.choices)):
        return ascii_uppercase[case.choices.index(option)]
    # A letter with its own option's text, as in `B - Paris` or `b) Paris`.
    if found := _LETTER_AND_TEXT.fullmatch(text.strip()):
        letter, option = found[1].upper(), find_label(found[2], tuple(case.choices))
        return letter if option and letter == ascii_uppercase[case.choices.index(option)] else None
    return None


def letters_of(case: Case) -> list[str]:
    """A case with no `choices` has its options in its question, so any letter up to J may be one."""
    return list(ascii_uppercase[: len(case.choices) or 10])


def complete(cases: Sequence[Case]) -> Sequence[Case]:
    """Decide from all the targets whether they are letters, texts or positions: `A` or `2` is ambiguous."""
    golds = [gold_answer(case, "choice") for case in cases]
    pairs = list(zip(cases, golds, strict=True))
    if all(gold.upper() in letters_of(case) for case, gold in pairs):
        return [replace(case, target=gold.upper()) for case, gold in pairs]
    if all(re.fullmatch(r"[0-9]{1,2}", gold) for gold in golds) and any(g not in c.choices for c, g in pairs):
        from_zero, from_one = 0 in map(int, golds), any(int(gold) == len(c.choices) for c, gold in pairs)
        if from_zero == from_one or any(int(gold) > min(len(c.choices), 25) for c, gold in pairs):
            raise BenchlakeError(
                "The targets look like positions among the choices, and do not show whether they count from "
                "0 or from 1. Write each as a letter or as the choice's text."
            )
        return [replace(case, target=ascii_uppercase[int(gold) - from_one]) for case, gold in pairs]
    return [
        replace(case, target=ascii_uppercase[case.choices.index(gold)]) if gold in case.choices[:26] else case
        for case, gold in pairs
    ]


def prepare(case: Case) -> Case:
    if len(case.choices) == 1 or len(case.choices) > len(ascii_uppercase):
        raise BenchlakeError(
            f"Case {case.id!r} has {len(case.choices)} choices. Give it 2 to 26, or use --scorer label."
        )
    if (letter := _bare(gold_answer(case, "choice"), case)) is None:
        raise BenchlakeError(
            f"The target of case {case.id!r} is neither the letter nor the text of one of its choices."
        )
    return replace(case, target=letter)


def ask(case: Case) -> Sequence[Message]:
    """The options follow the last message, one a line."""
    if not case.choices:
        return case.messages
    *earlier, last = case.messages
    options = "".join(
        f"\n{letter}. {text}" for letter, text in zip(ascii_uppercase, case.choices, strict=False)
    )
    content: Json = last.get("content") or ""
    added: Json = [{"type": "text", "text": options}] if isinstance(content, list) else options
    return [*earlier, {**last, "content": content + added}]


def by_letter(task: Task) -> Task:
    return replace(task, pose=lambda case: scoring_of(letters_of(require_choices(case))))


def by_text(task: Task) -> Task:
    """The prompt lists no options, so each is scored as an answer in the model's own words."""
    return replace(
        task,
        ask=lambda case: case.messages,
        instruction=lambda suite: None,
        pose=lambda case: scoring_of(require_choices(case).choices),
        gold_text=lambda case: require_choices(case).choices[ascii_uppercase.index(case.target)],
    )


TASK = Task(
    name="choice",
    version="1",
    definition=(
        "A case is correct when generation finished and the reply picks the gold option: by its letter or "
        "its text alone, by stating it as the answer, or by starting with it. Reasoning blocks are set "
        "aside. A reply that picks none or several is wrong, and every case counts."
    ),
    score=score,
    complete=complete,
    reads_choices=True,
    prepare=prepare,
    ask=ask,
    by_likelihood={"letter": by_letter, "text": by_text},
    instruction=lambda suite: (
        "Answer the multiple-choice question. Reply with the letter of the right option."
    ),
)
