from pathlib import Path

import pytest

from benchlake.errors import BenchlakeError
from benchlake.scoring.registry import find_task
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case


def judge(scorer, gold, text, **output):
    scorer = find_task(scorer, {}, Path()) if isinstance(scorer, str) else scorer
    return scorer.score(scorer.prepare(Case("c", [], gold)), Output("c", text, **output), {})


def own(folder, body, reference="mine:score"):
    (folder / "mine.py").write_text(body)
    return find_task("mine", {"mine": reference}, folder)


@pytest.mark.parametrize(
    ("gold", "text", "score"),
    [
        ("Paris", " Paris\n", 1),
        ("Paris", "paris", 0),
        ("Paris", "Paris.", 0),
        (42, "42", 1),
        ("é", "e\u0301", 1),
    ],
)
def test_exact_ignores_only_outer_whitespace_and_normal_form(gold, text, score):
    assert judge("exact", gold, text).score == score


@pytest.mark.parametrize(("scorer", "gold"), [("exact", ""), ("exact", None), ("exact", {}), ("json", "4")])
def test_a_target_that_the_scorer_cannot_use_is_refused(scorer, gold):
    with pytest.raises(BenchlakeError, match="case 'c'"):
        judge(scorer, gold, "")


@pytest.mark.parametrize(
    ("text", "failure"),
    [
        ('{"b": null, "a": 1.0}', None),
        ('{"a": true, "b": null}', "wrong_fields"),
        ('{"a": "1", "b": null}', "wrong_fields"),
        ('{"a": 1}', "schema"),
        ('{"a": 1, "b": null, "c": 0}', "schema"),
        ('[{"a": 1, "b": null}]', "unparseable"),
        ('{"a": 1, "b": null} Done.', "unparseable"),
    ],
)
def test_json_needs_exactly_the_golds_keys_and_values(text, failure):
    assert judge("json", {"a": 1, "b": None}, text).failure == failure
    assert judge("json", '{"a": 1, "b": null}', text).failure == failure


def test_json_reports_each_field_and_tells_null_from_absent():
    assert judge("json", {"a": 1, "b": None}, '{"a": 1, "c": 2}').fields == [
        ("a", True, "1", "1"),
        ("b", False, "null", None),
        ("c", False, None, "2"),
    ]


def test_json_compares_an_array_in_order():
    assert [judge("json", [1, 2], text).score for text in ("[1, 2]", "[2, 1]", "[1, 2, 3]")] == [1, 0, 0]


@pytest.mark.parametrize(("scorer", "gold"), [("exact", "{}"), ("json", {})])
def test_a_truncated_output_is_wrong_even_when_its_text_is_right(scorer, gold):
    assert judge(scorer, gold, "{}", finish_reason="length").failure == "truncated"


def test_imported_keeps_the_sources_score_and_counts_the_rest_as_zero():
    verdicts = [
        judge("imported", None, "x", reported_score=0.5),
        judge("imported", None, "x"),
        judge("imported", None, None, reported_score=1, fault="infrastructure"),
    ]
    assert [(v.score, v.failure) for v in verdicts] == [
        (0.5, "wrong_answer"),
        (0, "unscored"),
        (0, "infrastructure"),
    ]


def test_an_unknown_scorer_gets_a_suggestion():
    with pytest.raises(BenchlakeError, match="Did you mean 'action-ir'"):
        find_task("action_ir", {}, Path())


def test_only_the_configuration_can_name_code_to_run():
    with pytest.raises(BenchlakeError, match=r"\[scorers\]"):
        find_task("operator:eq", {}, Path())


@pytest.mark.parametrize(
    ("result", "score", "failure"),
    [
        ("case.target in output", 1, None),
        ("0.25", 0.25, "wrong_answer"),
        ("numpy.bool_(True)", 1, None),
        ("Verdict(0, 'rude')", 0, "rude"),
    ],
)
def test_a_users_function_returns_a_bool_a_number_or_a_verdict(tmp_path, result, score, failure):
    head = "import numpy\nfrom benchlake.scoring.verdict import Verdict\n"
    verdict = judge(own(tmp_path, f"{head}def score(case, output): return {result}"), "cat", "a cat")
    assert (verdict.score, verdict.failure) == (score, failure)


def test_a_users_function_cannot_pass_a_truncated_output(tmp_path):
    scorer = own(tmp_path, "def score(case, output): return True")
    assert judge(scorer, "a", "a", finish_reason="length").failure == "truncated"


def test_editing_a_users_function_changes_its_version_and_moving_it_does_not(tmp_path):
    (tmp_path / "copy").mkdir()
    first = own(tmp_path, "def score(case, output): return 1")
    digest = first.source_sha256
    copy = own(tmp_path / "copy", "def score(case, output): return 1")
    assert (copy.version, copy.source_sha256) == (first.version, digest)
    edited = own(tmp_path, "def score(case, output): return 0")
    assert edited.version != first.version
    assert judge(edited, "a", "a").score == 0


def test_a_users_function_can_come_from_an_installed_package(tmp_path):
    assert judge(find_task("differs", {"differs": "operator:ne"}, tmp_path), "a", "b").score == 1


@pytest.mark.parametrize(
    ("body", "reference", "message"),
    [
        ("def score(case, output):\n    return 1 / 0", "mine:score", r"ZeroDivisionError.*mine\.py, line 2"),
        ("def score(output): return 1", "mine:score", r"function\(case, output\)"),
        ("def score(case, output): pass", "mine:score", "returned None"),
        ("def score(case, output): return 2", "mine:score", "returned 2"),
        ("def score(case, output): return float('nan')", "mine:score", "returned nan"),
        ("def score(case, output): return 'yes'", "mine:score", "returned 'yes'"),
        ("def score(:", "mine:score", "SyntaxError"),
        ("import not_installed_anywhere", "mine:score", "not_installed_anywhere"),
        ("def score(case, output): pass", "mine:scor", "Did you mean 'score'"),
        ("", "absent:score", r"Put absent\.py"),
        ("", "mine.py", "module:function"),
    ],
)
def test_a_broken_function_is_a_clear_error(tmp_path, body, reference, message):
    with pytest.raises(BenchlakeError, match=message):
        judge(own(tmp_path, body, reference), "a", "a")


def test_a_custom_scorers_digest_covers_the_workspace_modules_that_it_imports(tmp_path):
    (tmp_path / "marking").mkdir()
    (tmp_path / "marking" / "__init__.py").write_text("from .scale import TOP")
    (scale := tmp_path / "marking" / "scale.py").write_text("TOP = 1")
    body = "import marking\ndef score(case, output):\n    return marking.TOP"
    first = own(tmp_path, body)
    digest = first.source_sha256
    (tmp_path / "unused.py").write_text("def score(case, output):\n    return 0")
    find_task("other", {"other": "unused:score"}, tmp_path)
    again = own(tmp_path, body)
    assert (again.version, again.source_sha256) == (first.version, digest)
    scale.write_text("TOP = 0.5")
    edited = own(tmp_path, body)
    assert edited.version != first.version
    assert edited.source_sha256 != digest
    assert judge(edited, "", "").score == 0.5
