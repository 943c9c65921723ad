"""The `number` scorer: the reply's final number equals the gold's, by value."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from unicodedata import normalize

from benchlake.errors import BenchlakeError
from benchlake.scoring.outputs import answer_text, scalar_gold, unfinished
from benchlake.scoring.task import Task
from benchlake.scoring.verdict import Options, Output, Verdict
from benchlake.suites.case import Case

_DIGITS = r"(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
# A hyphen after a word, a digit or a bracket is a dash or a subtraction, not a sign.
_NUMBER = re.compile(
    rf"(?P<sign>(?<![\w)\]}}%-])-)?[$€£¥]?(?<![A-Za-z\d])(?P<top>{_DIGITS}(?:[eE][-+]?\d{{1,3}}(?!\d))?)"
    rf"(?:/(?P<bottom>{_DIGITS}))?"
)
_NOTATIONS: Sequence[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = (
    # Dashes that stand for a minus sign. One that follows a word is still no sign: see `_NUMBER`.
    (re.compile(r"[\u2011\u2013\u2212]"), "-"),
    # Thousands separators of LaTeX and of typesetting, and then a plain space as one.
    (re.compile(r"\{,\}|,\\!|(?<=\d)(?:\\,|[\u00a0\u2009\u202f])(?=\d{3})"), ","),
    (re.compile(r"(?<![\w.,/])\d{1,3}(?: \d{3})+(?![\d/]|,\d)"), lambda number: number[0].replace(" ", "")),
    # Fractions, brought to the form `2 1/2`.
    (re.compile(r"(?<=\d)(?=\\[dt]?frac|[¼-¾⅐-⅞])"), " "),
    (re.compile(r"[¼-¾⅐-⅞]"), lambda part: normalize("NFKC", part[0]).replace("\u2044", "/")),
    (re.compile(r"\\[dt]?frac(?:\{(-?\d+)\}\{(\d+)\}|(\d)(\d))"), r"\1\3/\2\4"),
    # The exponent of a unit, as in `cm^2`.
    (re.compile(r"\b(?:[cmk]?m|ft|in|units?)\}?\^\{?[23]\b"), ""),
)
_MIXED = re.compile(r"(?<![\w.,/])(\d{1,9}) (\d{1,3})/(\d{1,3})(?![\d/]|[.,]\d)")
_MARKED = re.compile(
    r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}|(?<!#)####[ \t*]*([-$€£¥]*[\d.][\d.,/]*)[ \t*]*$", re.M
)
_BARE_OR_MARKED = re.compile(
    rf"(?:\A|(?:####|\nA:|(?i:answer)(?: is|:)|\\boxed\{{)\s*)[-−+$€£¥]*{_NUMBER.pattern}[%}}$.\s]*\Z"
)
_LAST_CHARACTERS = 4000


def score(case: Case, output: Output, options: Options) -> Verdict:
    found, gold = final_number(answer_text(output)), final_number(case.target)
    failure = unfinished(output)
    if not failure and found != gold:
        failure = "unparseable" if found is None else "wrong_answer"
    answer = None if found is None else _written(found)
    detail = f"Expected {_written(gold or Fraction())}, read {answer}." if failure == "wrong_answer" else None
    return Verdict(float(not failure), failure, found is not None, detail=detail, answer=answer)


def final_number(text: str) -> Fraction | None:
    """The number in the last `\\boxed{}` or after the last `####`, or else the last in the text."""
    text = text[-_LAST_CHARACTERS:].replace("\\$", "$")
    for pattern, plain in _NOTATIONS:
        text = pattern.sub(plain, text)
    text = _MIXED.sub(_as_one_fraction, text)
    if marked := _MARKED.findall(text):
        text = "".join(marked[-1])
    if not (numbers := list(_NUMBER.finditer(text))):
        return None
    last = numbers[-1]
    # The last digits of `2,5`, `1.2.5`, `10^5`, `\sqrt{3}` or `3\pi` are not a number of their own.
    before, after = text[: last.start()][-6:], text[last.end() :]
    if re.search(r"(\d[,.'_]|(\^|\\sqrt|√)\{?|\}\{)\Z", before) or re.match(r" ?(\\pi\b|π)", after):
        return None
    top, bottom = (Fraction((last[part] or "1").replace(",", "")) for part in ("top", "bottom"))
    return (-top if last["sign"] else top) / bottom if bottom else None


def _as_one_fraction(mixed: re.Match[str]) -> str:
    """`2 1/2` is 5/2."""
    whole, top, bottom = map(int, mixed.groups())
    return f"{whole * bottom + top}/{bottom}" if top < bottom else mixed[0]


def is_numeric(gold: str) -> bool:
    """Whether a gold is a number, or a solution that ends by stating one."""
    return bool(_BARE_OR_MARKED.search(gold.strip()[-200:])) and final_number(gold) is not None


def _written(number: Fraction) -> str:
    is_short_decimal = 10**9 % number.denominator == 0 and abs(number) < 10**6
    return f"{float(number):.15g}" if is_short_decimal else str(number)[:80]


def prepare(case: Case) -> Case:
    """A worked solution stays whole, since training and worked examples use it."""
    gold = scalar_gold(case, "number")
    if final_number(gold) is None:
        raise BenchlakeError(
            f"The target of case {case.id!r} does not end in a number that can be read. Write it like 1250, "
            "1,250.5 or 3/4, or use --scorer text."
        )
    return replace(case, target=gold)


TASK = Task(
    name="number",
    version="1",
    definition=(
        "A case is correct when generation finished and the reply's final number equals the gold's by value. "
        "The final number is the one in \\boxed{} or after ####, or else the last. Reasoning blocks are set "
        "aside. A truncated reply or one with no number is wrong, and every case counts."
    ),
    score=score,
    prepare=prepare,
    instruction=lambda suite: "Solve the problem. End your reply with the final answer as a number.",
)
