import itertools
import random

from benchlake.ingest import mobile_actions
from benchlake.ingest.request_families import group_requests, mask_request
from tests.support.phone_rows import phone_row
from tests.support.results import select, write_lines


def test_calls_become_action_ir_and_tools_keep_their_order(tmp_path):
    path = write_lines(tmp_path / "dataset.jsonl", [phone_row("Show Oslo, then Rome", "Oslo", "Rome")])
    assert mobile_actions.detect(path)
    ((case,),) = (suite.cases for suite in mobile_actions.load("mobile", str(path), None))
    calls = [{"tool": "show_map", "args": {"query": place}} for place in ("Oslo", "Rome")]
    assert case.target == {"decision": "CALL", "mode": "SERIAL", "calls": calls}
    assert [tool["function"]["name"] for tool in case.tools] == ["wave", "show_map"]
    assert case.tools[1]["function"]["parameters"]["properties"] == {"query": {"type": "string"}}


def test_the_dev_split_takes_about_a_tenth_of_the_families_whole_in_any_row_order(tmp_path):
    wordings = [" ".join(words) for words in itertools.combinations("abcdefghijklmnop", 3)]
    rows = [phone_row(f"{wording} {place}", place) for wording in wordings for place in ("Oslo", "New York")]
    train, dev = mobile_actions.load("m", str(write_lines(tmp_path / "a.jsonl", rows)), None)
    families = [{case.family for case in suite.cases} for suite in (train, dev)]
    assert families[0].isdisjoint(families[1])
    assert (len(families[0] | families[1]), len(dev.cases)) == (560, 2 * len(families[1]))
    assert 35 <= len(families[1]) <= 77  # Three standard deviations around 56.
    again = mobile_actions.load("m", str(write_lines(tmp_path / "b.jsonl", rows[::-1])), None)
    assert [suite.sha256 for suite in again] == [train.sha256, dev.sha256]


def test_eval_rows_leave_the_other_splits_as_they_are_and_show_their_leaks(tmp_path):
    rows = [
        phone_row("now show me the map of Oslo", "Oslo"),
        phone_row("do now show me the map of Rome", "Rome", split="eval"),
    ]
    path = write_lines(tmp_path / "dataset.jsonl", rows)
    (alone,), (beside, held_out) = (mobile_actions.load("m", f"{path}{end}", None) for end in ("", "#eval"))
    assert (alone.sha256, held_out.cases[0].family) == (beside.sha256, beside.cases[0].family)


def test_dates_numbers_addresses_and_gold_values_are_masked():
    first = mask_request(
        "Email ada@x.org about Q4 Plan on October 24, 2024 at 2:00 PM, 12 Elm Street.", ["Q4 plan"]
    )
    assert (
        first
        == mask_request("Email bo@y.com about lunch on Friday at 9am!", ["lunch"])
        == "email _ about _ on _ at _"
    )


def test_grouping_equals_comparing_every_pair():
    chooser = random.Random(0)
    texts = [" ".join(chooser.sample("abcdefghijklmn", chooser.randint(4, 9))) for _ in range(120)]
    groups = [{index} for index in range(len(texts))]
    for i, j in itertools.combinations(range(len(texts)), 2):
        a, b = set(texts[i].split()), set(texts[j].split())
        if len(a & b) / len(a | b) >= 0.8:
            merged = groups[i] | groups[j]
            groups = [merged if index in merged else group for index, group in enumerate(groups)]
    families = group_requests(texts)
    assert [{j for j, other in enumerate(families) if other == family} for family in families] == groups
    assert len(set(families)) < len(texts)


def test_the_published_rows_are_added_and_eval_only_when_asked_for(cli, workspace, shared_data):
    source = shared_data / "mobile-actions" / "sample-rows.jsonl"
    assert cli("suite", "add", "mobile", source).code == 0
    assert sum(suite["n"] for suite in select(workspace, "suites")) == 2
    assert cli("suite", "add", "mobile", f"{source}#eval").code == 0
    assert select(workspace, "suites", suite="mobile/eval")[0]["n"] == 1
