import json

import pytest

from benchlake.suites.case import Case
from benchlake.suites.quotations import RequestIndex
from benchlake.suites.requests import case_text

LONG = "A ferry leaves Gull Quay at nine and takes fifty minutes. When does it arrive?"
MIDDLE = "Where is my replacement card?"
TEMPLATE = "Read the customer's message below with care, and reply with the name of its intent alone."


def case(text, gold="other", system=None):
    messages = [{"role": "system", "content": system}] if system else []
    return Case("c", [*messages, {"role": "user", "content": text}], gold)


def count(private, public):
    private = [Case(str(n), each.messages, each.target) for n, each in enumerate(private)]
    return len({quote.text for quote in RequestIndex([private]).search(map(case_text, public))})


PRIVATE = [
    case(LONG, "9:50"),
    case(MIDDLE, "card"),
    case("7 times 8?", "56"),
    case("这张卡什么时候能寄到我家？"),
]


@pytest.mark.parametrize(
    "public",
    [
        case(f"Think first. {LONG.upper()} Then answer."),
        case(LONG.replace(" ", "\n  ").replace("?", "")),
        case("Any other question?", system=f"For example, {LONG} 9:50"),
        case("Write a puzzle.", gold=LONG),
        Case("c", [], "other", tags={"source": LONG}),
        case(f"Question: {MIDDLE}\nAnswer:"),
        case(f'Classify "{MIDDLE}" now.'),
        case(f"<|im_start|>user\n{MIDDLE}<|im_end|>"),
        case(f"[INST] {MIDDLE} [/INST]"),
        case(f"Examples\n- {MIDDLE} -> card"),
        case(json.dumps({"question": "这张卡什么时候能寄到我家？"})),
        case("Q: 7 times 8?\nA:", "56"),
    ],
)
def test_a_wrapped_case_is_found(public):
    assert count(PRIVATE, [case("Innocent one"), public, case("Innocent two")]) == 1


@pytest.mark.parametrize(
    "public",
    [
        case(f"{MIDDLE} I ordered it in May.", "card"),
        case("7 times 8?", "fifty-six"),
        case("17 times 8?", "56"),
        case(LONG.replace("fifty", "forty"), "9:50"),
    ],
)
def test_a_shared_phrase_is_not_a_quotation(public):
    assert count(PRIVATE, [case("Innocent one"), public, case("Innocent two")]) == 0


@pytest.mark.parametrize("form", ["{0}\n{1}", "{0} {1} Thank you.", "{1}\n\n{0}"])
def test_a_template_counts_for_nothing_on_either_side(form):
    def cases(texts, form=form):
        return [case(form.format(TEMPLATE, text), "same", system=TEMPLATE) for text in texts]

    secrets = [MIDDLE, "I lost my card", "My transfer to Ann has failed"]
    assert count(cases(secrets), cases(["Is there a fee?", "I lost my card today", "Top up"])) == 0
    assert count(cases(secrets), cases(secrets[:1], "Message: {1}\nIntent:")) == 1


def test_short_cases_count_when_a_whole_suite_of_them_is_wrapped():
    private = [case(f"What is {n} + 2?", str(n + 2)) for n in range(5)]
    assert count(private, [case(f"Be exact. What is {n} + 2? Be brief.", str(n + 2)) for n in range(5)]) == 5
    assert count(private, [case(f"What is {n} + 2 + 1?", str(n + 3)) for n in range(5)]) == 0
    assert count(private, [case(f"What is {n} - 2?", str(n - 2)) for n in range(5)]) == 0


def test_questions_that_differ_only_in_their_choices_are_different_cases():
    private = [case("Which of these is a mammal?\nA) Otter\nB) Newt", "A")]
    assert count(private, [case("Which of these is a mammal?\nA) Mole\nB) Wren", "A")]) == 0
    assert count(private, [case("Q: Which of these is a mammal?\n(1) Newt\n(2) Otter", "2")]) == 1


def test_a_request_is_found_within_a_longer_one_that_is_private_too():
    private = [case(LONG), case(f"{LONG} Add ten minutes."), case(f"{LONG} Zero delays."), case(MIDDLE)]
    index = RequestIndex([[Case(str(n), each.messages, "") for n, each in enumerate(private)]])
    assert [quote.case_id for quote in index.search([f"{LONG} Be brief."])] == ["0"]
