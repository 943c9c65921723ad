"""A table's predictions for a stored suite: each under the id of its case, and checked against that case."""

from collections.abc import Sequence
from dataclasses import replace

from benchlake.console import note, warn
from benchlake.errors import BenchlakeError
from benchlake.ingest.disclosure import quoted_ids
from benchlake.ingest.importer import ImportOptions
from benchlake.ingest.matching import InputMatcher, ids_by_position
from benchlake.ingest.prediction_rows import NO_ID, Predictions
from benchlake.ingest.shapes.model_columns import could_hold_outputs
from benchlake.scoring.task import Task, plain_gold
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case, Suite

ORIGIN = {"origin": "gold beside predictions"}
"""The details of a suite that a table of predictions made."""
_TOLERATED = 0.1
"""The share of rows that may disagree with their case before the whole match is in doubt."""


def answers_suite(given: Predictions, suite: Suite) -> bool:
    """Whether most of the rows are cases of the suite or, with neither ids nor inputs, could be."""
    if given.has_inputs:
        matcher = InputMatcher(suite.cases)
        return sum(bool(matcher.candidates(case)) for case in given.cases) * 2 > len(given.cases)
    if given.outputs[0].case_id == NO_ID:
        return len(given.outputs) == len(suite.cases)
    ids = {case.id for case in suite.cases}
    return sum(output.case_id in ids for output in given.outputs) * 2 > len(given.outputs)


def matched_outputs(given: Predictions, suite: Suite, task: Task, options: ImportOptions) -> list[Output]:
    held = {case.id: case for case in suite.cases}
    ids = [output.case_id for output in given.outputs]
    is_by_input = not options.by_position and given.has_inputs and held.keys().isdisjoint(ids)
    if options.by_position:
        ids = ids_by_position(str(given.table.path), suite, ids, [output.trial for output in given.outputs])
    elif is_by_input:
        ids = _ids_by_input(given, suite)
    elif NO_ID in ids:
        raise BenchlakeError(
            f"{given.table.place(given.numbers[ids.index(NO_ID)])}: there is no 'id', and no input to "
            "match by. Name a column with --map id=COLUMN or input=COLUMN or, if the rows are in the "
            "order of the suite's file, use --by-position."
        )
    pairs = [(held[key], case) for key, case in zip(ids, given.cases, strict=False) if key in held]
    if given.has_inputs and not is_by_input:
        _check_inputs(given, suite, pairs, options)
    if given.has_gold:
        _check_golds(given, suite, task, pairs, options)
    outputs = [replace(output, case_id=key) for output, key in zip(given.outputs, ids, strict=True)]
    other = next(filter(could_hold_outputs, given.extra), None)
    if other and "output" not in options.mapping and all(_is_gold(o, held.get(o.case_id)) for o in outputs):
        warn(
            f"{given.table.path}: every output is its case's gold, word for word. If the model's are in "
            f"{other!r}, import the file with --map output={other}."
        )
    return outputs


def _is_gold(output: Output, case: Case | None) -> bool:
    return case is not None and (output.text or "").strip() == plain_gold(case).strip()


def _ids_by_input(given: Predictions, suite: Suite) -> list[str]:
    matcher, table = InputMatcher(suite.cases), given.table
    ids = [matcher.take(case, output.trial) for case, output in zip(given.cases, given.outputs, strict=True)]
    if lost := [number for number, key in zip(given.numbers, ids, strict=True) if key is None]:
        raise BenchlakeError(
            f"{table.place(lost[0])}: {len(lost):,} of {len(ids):,} rows match no case of the suite "
            f"{suite.name!r}, by id or by input. Check that these are its predictions, remove such rows "
            "or, if the rows are in the order of the suite's file, use --by-position."
        )
    note(f"{table.path.name}: matched {len(ids):,} rows to {suite.name!r} by their input.")
    return [key for key in ids if key is not None]


def _check_inputs(
    given: Predictions, suite: Suite, pairs: Sequence[tuple[Case, Case]], options: ImportOptions
) -> None:
    """Row numbers used as ids pair each output with another case's gold, and nothing else would show it."""
    matcher = InputMatcher(suite.cases)
    others = ((held, matcher.candidates(case)) for held, case in pairs if held.messages != case.messages)
    if wrong := [held.id for held, found in others if found and all(each.id != held.id for each in found)]:
        how = "position" if options.by_position else "id"
        problem = (
            f"{given.table.path}: matched by {how}, {len(wrong):,} of {len(pairs):,} rows have the input of "
            f"another case of {suite.name!r}{quoted_ids(wrong, suite.facts.disclosure)}."
        )
        if len(wrong) > _TOLERATED * len(pairs):
            remedy = "Leave out --by-position" if options.by_position else "Remove the ids"
            raise BenchlakeError(f"{problem} {remedy}, so that rows are matched by their input.")
        warn(problem)


def _check_golds(
    given: Predictions, suite: Suite, task: Task, pairs: Sequence[tuple[Case, Case]], options: ImportOptions
) -> None:
    differing = [
        held.id for held, case in pairs if case.target is not None and not _is_same_gold(task, held, case)
    ]
    if not differing:
        return
    problem = (
        f"{given.table.path}: the gold of {len(differing):,} of {len(pairs):,} cases is not that of "
        f"the suite {suite.name!r}{quoted_ids(differing, suite.facts.disclosure)}."
    )
    if options.by_position and len(differing) > _TOLERATED * len(pairs):
        raise BenchlakeError(f"{problem} The rows are not in the order of its file: give them ids or inputs.")
    if "target" in given.table.first()[1] and (
        given.has_inputs or options.mapping or suite.facts.details == ORIGIN
    ):
        raise BenchlakeError(f"{problem} Name a new --suite for these cases.")
    warn(f"{problem} The suite's gold is used.")


def _is_same_gold(task: Task, held: Case, given: Case) -> bool:
    """The same once prepared, or else written so that the scorer would take it as right."""
    try:
        if (
            given.target == held.target
            or task.prepare(replace(held, target=given.target)).target == held.target
        ):
            return True
    except BenchlakeError:
        pass
    is_built_in = not task.is_imported and not task.source_sha256 and not task.judge_messages
    return is_built_in and task.score(held, Output(held.id, plain_gold(given)), {}).score == 1
