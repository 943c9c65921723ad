"""From a log to runs: one for each metric that scores a case from 0 to 1. The rest become figures."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from benchlake.console import note, warn
from benchlake.errors import BenchlakeError, first_few, suggest
from benchlake.ingest.importer import Found, ImportedFigures, ImportedRun, ImportOptions
from benchlake.ingest.logs.headlines import check_headline, explain_mismatch, is_rate
from benchlake.ingest.logs.log import Headline, Log, expecting
from benchlake.ingest.logs.pairing import Placement, place, place_in_own_suite
from benchlake.scoring.registry import is_imported
from benchlake.suites.case import Case, Suite, SuiteFacts
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.figures import Figure
from benchlake.warehouse.evidence.provenance import RunSpec
from benchlake.warehouse.evidence.suites import StoredSuite, list_suites


def found_in(context: Context, logs: Iterable[Log], options: ImportOptions) -> Iterator[Found]:
    """Lazily, so that one log is in memory at a time and each sees the suites of those before it."""
    offered: dict[str, None] = {}
    for log in logs:
        metrics = _metrics(log)
        offered |= dict.fromkeys(metrics)
        if options.metric is None or options.metric in metrics:
            yield from _found_in_log(context, log, metrics, options)
        else:
            note(f"{log.source}: passed over {log.task}, which has no metric {options.metric!r}.")
    if options.metric is not None and options.metric not in offered:
        raise BenchlakeError(f"No log has the metric {options.metric!r}.{suggest(options.metric, offered)}")


def _metrics(log: Log) -> list[str]:
    stated = (headline.metric for headline in log.headlines)
    return list(dict.fromkeys([*stated, *(metric for sample in log.samples for metric in sample.scores)]))


def _found_in_log(context: Context, log: Log, metrics: list[str], options: ImportOptions) -> Iterator[Found]:
    rates = [metric for metric in metrics if is_rate(log, metric)]
    chosen = [metric for metric in rates if options.metric in (None, metric)]
    own_suite = _own_suite(context, options.suite)
    is_rescored = own_suite is not None or bool(options.scorer and not is_imported(options.scorer))
    figures = []
    reported: dict[str, tuple[float, bool]] = {}
    for headline in (h for h in log.headlines if options.metric in (None, h.metric)):
        details = {}
        if headline.is_mean and any(headline.metric in sample.scores for sample in log.samples):
            check = check_headline(log, headline)
            if not check.agrees:
                warn(explain_mismatch(log, headline, check))
            if headline.reducer is None:
                reported[headline.metric] = check.reported, check.agrees
            if check.agrees and headline.reducer is None and headline.metric in chosen and not is_rescored:
                continue
            details = {"from_rows": f"{check.recomputed:.9g}"}
        figures.append(_figure(log, headline, details))
    if log.samples and is_rescored:
        yield _run(context, log, None, "", options, own_suite)
    elif log.samples and not rates and options.metric is None:
        warn(
            f"{log.source}: no sample of {log.task} has a score from 0 to 1, so the run is stored "
            "unscored, with no rate. To score its outputs, import it with a scorer, such as --scorer exact."
        )
        unscored = replace(log, caveats=[*log.caveats, "no scores in the log"], is_complete=False)
        yield _run(context, unscored, None, "", options)
    else:
        for metric in chosen:
            rate, agrees = reported.get(metric, (None, True))
            marked = log if agrees else replace(log, caveats=[*log.caveats, "headline mismatch"])
            suffix = "" if metric == rates[0] else metric.replace(",", ".")
            yield replace(_run(context, marked, metric, suffix, options), reported_rate=rate)
    if figures:
        _explain_figures(log, figures, chosen)
        yield ImportedFigures(log.source, figures)


def _own_suite(context: Context, name: str | None) -> StoredSuite | None:
    """The suite that `--suite` names, if benchlake can score it and it did not come from a log."""
    for stored in list_suites(context):
        if (
            name == stored.name
            and not is_imported(stored.facts.scorer)
            and "task" not in stored.facts.details
        ):
            return stored
    return None


def _figure(log: Log, headline: Headline, details: dict[str, str]) -> Figure:
    metric = f"{headline.metric} ({headline.reducer})" if headline.reducer else headline.metric
    return Figure(
        source=log.details.get("publisher", log.provenance.runner),
        model=log.provenance.model or "unknown",
        benchmark=log.task,
        metric=metric,
        value=headline.value,
        n=log.n_evaluated,
        stderr=headline.stderr,
        lower_is_better=headline.lower_is_better,
        details=details,
    )


def _explain_figures(log: Log, figures: Sequence[Figure], chosen: Sequence[str]) -> None:
    if log.samples and (names := [figure.metric for figure in figures if figure.metric not in chosen]):
        note(f"{log.source.name}: kept as reported figures, with no run of their own: {first_few(names, 4)}.")


def _run(
    context: Context,
    log: Log,
    metric: str | None,
    suffix: str,
    options: ImportOptions,
    own_suite: StoredSuite | None = None,
) -> ImportedRun:
    cases = _cases(log)
    task = log.task.rpartition("/")[2]
    variant = _joined(task if log.is_one_of_several else "", "" if options.metric else suffix)
    if own_suite:
        suite, ids = place_in_own_suite(context, log, own_suite)
    else:
        name = _joined(options.suite, variant) if options.suite else _joined(task, suffix)
        suite, ids = _place(context, log, Suite(name, cases, _facts(log, metric, options)), options)
    outputs = [
        replace(sample.output, case_id=ids[sample.case.id], reported_score=sample.scores.get(metric or ""))
        for sample in log.samples
    ]
    digest = hashlib.sha256(ascii((log.stamp, log.task, log.provenance.model, metric)).encode())
    if metric is None and options.scorer_options:
        # Outputs that are scored here give other verdicts when they are read in another way.
        digest.update(ascii(sorted(options.scorer_options.items())).encode())
    for output in sorted(outputs, key=lambda output: (output.case_id, output.trial)):
        digest.update(ascii((output.case_id, output.trial, output.text, output.reported_score)).encode())
    model = (log.provenance.model or log.provenance.runner).rpartition("/")[2]
    spec = RunSpec(
        name=_joined(log.variant or model, suite if isinstance(suite, str) else suite.name)[:190],
        provenance=log.provenance,
        trials=log.trials,
        selection=None if own_suite else _selection(log, len(cases)),
        scorer_options={"metric": metric} if metric else {},
        identity=digest.hexdigest(),
        caveats=log.caveats,
        is_complete=log.is_complete,
    )
    declared = None if options.missing_as_wrong else list(ids.values())
    return ImportedRun(
        log.source, suite, spec, outputs, declared, variant=_joined(log.variant, variant) or None
    )


def _place(context: Context, log: Log, suite: Suite, options: ImportOptions) -> Placement:
    with expecting("a log whose cases are valid text and JSON", log.source):
        suite.digest(b"")
    return place(context, log, suite, options)


def _cases(log: Log) -> list[Case]:
    cases: dict[str, Case] = {}
    for sample in sorted(log.samples, key=lambda sample: sample.output.trial):
        first = cases.setdefault(sample.case.id, sample.case)
        if (first.messages, first.target) != (sample.case.messages, sample.case.target):
            raise BenchlakeError(
                f"{log.source}: the id {first.id!r} is used for two different cases of {log.task}. "
                "Give each its own id, or import the runs from separate files."
            )
    return list(cases.values())


def _facts(log: Log, metric: str | None, options: ImportOptions) -> SuiteFacts:
    details = {"task": log.task} | ({"metric": metric} if metric else {})
    return SuiteFacts(
        options.scorer or "imported", source=log.dataset or log.provenance.runner, details=details
    )


def _selection(log: Log, n: int) -> str | None:
    if log.n_evaluated and n < log.n_evaluated:
        return f"{n:,} of the {log.n_evaluated:,} cases scored, from a trimmed log"
    if log.n_dataset and n < log.n_dataset:
        return f"{n:,} of the task's {log.n_dataset:,} cases"
    return None


def _joined(*parts: str) -> str:
    return ".".join(part.strip() for part in parts if part.strip())
