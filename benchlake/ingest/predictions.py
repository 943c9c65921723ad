"""A table of predictions for a stored suite, or one that holds gold and prediction side by side."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchlake.console import note
from benchlake.errors import BenchlakeError, first_few
from benchlake.ingest.cases import CaseReader, guess_scorer
from benchlake.ingest.columns import CASE_FIELDS, FIELDS, expected_columns, mapped_rows
from benchlake.ingest.disclosure import quoted_ids
from benchlake.ingest.files.tables import SUFFIXES, Row, Table, open_table, table_stem, table_suffix
from benchlake.ingest.importer import ImportedRun, Importer, ImportOptions
from benchlake.ingest.prediction_rows import ALIASES, OutputReader, check_coverage
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Case, Suite, SuiteFacts, privacy
from benchlake.suites.splits import split_suites
from benchlake.text import read_start
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.provenance import Provenance, RunSpec
from benchlake.warehouse.evidence.suites import (
    StoredSuite,
    find_suite,
    list_suites,
    load_case_ids,
    load_suite,
)

_ORIGIN = {"origin": "gold beside predictions"}


def detect(path: Path) -> bool:
    if table_suffix(path) not in SUFFIXES:
        return False
    try:
        _, row = next(open_table(path, [*FIELDS, *ALIASES]).rows())
    except StopIteration:
        return False
    except BenchlakeError:
        # Reading a damaged table of predictions says what is wrong with it, and skipping it would not.
        is_binary = table_suffix(path) in (".xlsx", ".parquet")
        return is_binary or re.search(r"(?i)\b(output|prediction_raw)\b", read_start(path, 4096)) is not None
    return "output" in row or "prediction_raw" in row


def read(context: Context, paths: Sequence[Path], options: ImportOptions) -> Iterator[ImportedRun]:
    stems = Counter(map(table_stem, paths))
    for path in paths:
        table = open_table(path, expected_columns([*FIELDS, *ALIASES], options.mapping))
        stem, folder = table_stem(path), path.resolve().parent.name
        spec = RunSpec(stem if stems[stem] == 1 else f"{folder}/{stem}", Provenance("predictions"))
        first = next(mapped_rows(table, options.mapping), None)
        if first is None:
            raise BenchlakeError(f"{path} holds no predictions. Each needs an 'id' and an 'output'.")
        stored = _named_suite(context, options.suite)
        if not _holds_gold(first[1], stored, options):
            yield _read_predictions(
                context, table, stored or _only_suite(context, path, options), spec, options
            )
        elif stored:
            yield _read_against_stored_gold(context, table, stored, spec, options)
        else:
            yield from _read_with_gold(table, options.suite or (folder if paths[1:] else stem), spec, options)


def _named_suite(context: Context, name: str | None) -> StoredSuite | None:
    return next((suite for suite in list_suites(context) if name in (suite.name, suite.id)), None)


def _only_suite(context: Context, path: Path, options: ImportOptions) -> StoredSuite:
    if options.suite:
        return find_suite(context, options.suite)
    suites = list_suites(context)
    if len(suites) == 1:
        return suites[0]
    remedy = "Add one with `benchlake suite add`, or name the gold with --map target=COLUMN"
    if suites:
        remedy = f"Name one with --suite: {first_few([suite.name for suite in suites], 12)}"
    raise BenchlakeError(f"{path} has no gold answers, so it needs a suite. {remedy}.")


def _holds_gold(row: Row, stored: StoredSuite | None, options: ImportOptions) -> bool:
    """Beside a stored suite, a lone `target` column is an unsupported field like any other."""
    if "target" not in row:
        return False
    if stored is None or options.mapping or stored.facts.details == _ORIGIN:
        return True
    return "input" in row or "messages" in row


def _read_predictions(
    context: Context, table: Table, stored: StoredSuite, spec: RunSpec, options: ImportOptions
) -> ImportedRun:
    reader = OutputReader(table, options)
    outputs = [reader.read(number, row) for number, row in mapped_rows(table, options.mapping)]
    reader.check_extra_fields()
    return _run(table, stored, load_case_ids(context, stored), outputs, spec, options)


def _read_against_stored_gold(
    context: Context, table: Table, stored: StoredSuite, spec: RunSpec, options: ImportOptions
) -> ImportedRun:
    cases, outputs = _read_both(table, options)
    held = {case.id: case for case in load_suite(context, stored).cases}
    prepare = context.task(stored.facts.scorer).prepare
    differing = [
        case.id
        for case in cases
        if case.id in held
        and prepare(replace(held[case.id], target=case.target)).target != held[case.id].target
    ]
    if differing:
        raise BenchlakeError(
            f"{table.path}: the gold of {len(differing):,} of {len(cases):,} cases is not that of the suite "
            f"{stored.name!r}{quoted_ids(differing, stored.facts.disclosure)}. "
            "Name a new --suite for these cases."
        )
    return _run(table, stored, held.keys(), outputs, spec, options)


def _read_with_gold(table: Table, name: str, spec: RunSpec, options: ImportOptions) -> Iterator[ImportedRun]:
    cases, outputs = _read_both(table, options)
    scorer = options.scorer or guess_scorer(cases)
    if options.scorer is None:
        note(
            f"{table.path.name}: scoring with {scorer}, from the shape of the gold. --scorer chooses another."
        )
    suites = split_suites(name, cases, SuiteFacts(scorer, source=table.path.name, details=_ORIGIN))
    for suite in suites:
        ids = {case.id for case in suite.cases}
        run = _run(table, suite, ids, [output for output in outputs if output.case_id in ids], spec, options)
        if suites[1:]:
            named = replace(run.spec, name=f"{spec.name}.{suite.facts.split}")
            run = replace(run, spec=named, variant=suite.facts.split)
        yield run


def _read_both(table: Table, options: ImportOptions) -> tuple[list[Case], list[Output]]:
    """Other columns never become tags of the cases: they differ between runs, and so would the suite."""
    case_reader = CaseReader(table, makes_ids=True, needs_input=False)
    output_reader = OutputReader(table, options, CASE_FIELDS)
    cases: dict[str, Case] = {}
    outputs = []
    for number, row in mapped_rows(table, options.mapping):
        if "id" not in row and ("trial" in row or not {"input", "messages"} & row.keys()):
            raise BenchlakeError(f"{table.place(number)}: there is no 'id'. Name it with --map id=COLUMN.")
        case = case_reader.read(number, {name: row[name] for name in CASE_FIELDS if name in row})
        if cases.setdefault(case.id, case) != case:
            raise BenchlakeError(
                f"{table.place(number)}: this row's id was already used for another case. "
                "Give each case its own id."
            )
        outputs.append(output_reader.read(number, {**row, "id": case.id}))
    output_reader.check_extra_fields()
    return list(cases.values()), outputs


def _run(
    table: Table,
    suite: Suite | StoredSuite,
    ids: Collection[str],
    outputs: list[Output],
    spec: RunSpec,
    options: ImportOptions,
) -> ImportedRun:
    if options.scorer not in (None, suite.facts.scorer):
        raise BenchlakeError(
            f"The suite {suite.name!r} is scored with {suite.facts.scorer!r}. Leave out --scorer, "
            "or add its cases under another name with the scorer that you want."
        )
    level = max(suite.facts.disclosure, options.disclosure or "open", key=privacy)
    outputs, trials = check_coverage(table, suite.name, level, ids, outputs, options.missing_as_wrong)
    spec = replace(spec, trials=trials)
    return ImportedRun(
        table.path, suite if isinstance(suite, Suite) else suite.id, spec, outputs, is_named=True
    )


IMPORTER = Importer(detect, read)
