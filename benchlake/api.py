"""The Python API: a thin layer over the jobs that the commands run."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar

import polars as pl

from benchlake.console import note
from benchlake.errors import BenchlakeError
from benchlake.ingest.files.tables import Table
from benchlake.ingest.importer import ImportOptions
from benchlake.ingest.in_memory import table_in_memory
from benchlake.jobs.add_suite import EVERY_SPLIT, SuiteOptions, add_suites
from benchlake.jobs.advice import warn_of_format_losses
from benchlake.jobs.comparing.ranking import as_one_table, rank_runs
from benchlake.jobs.comparing.runs import compare_runs
from benchlake.jobs.failures import find_failures, save_failures
from benchlake.jobs.imports import import_paths
from benchlake.jobs.init import init_workspace
from benchlake.jobs.run_frame import result_frame, run_frame
from benchlake.jobs.running.against import stopping_rule, verdicts_against
from benchlake.jobs.running.continuing import find_parent, inherited_model, inherited_options
from benchlake.jobs.running.prompt_variants import PromptVariants, Texts
from benchlake.jobs.running.sweep import Model, Sweep, run_sweep, scores_of
from benchlake.jobs.running.sweep_results import rank_sweep
from benchlake.jobs.suite_versions import changed_cases
from benchlake.runners.function import FunctionRunner
from benchlake.runners.plan import RunOptions
from benchlake.site.build import build_site
from benchlake.suites.selection import Selection
from benchlake.text import read_text
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.runs import StoredRun
from benchlake.warehouse.evidence.suites import find_suite
from benchlake.warehouse.query.result import Result

Source: TypeAlias = str | Path | pl.DataFrame | pl.LazyFrame | Iterable[Any]
"""A path, a Polars or pandas frame, a Hugging Face dataset, a list of dicts, or a dict of those by split."""


class _InWorkspace:
    """Holds a run's workspace outside its fields, so that it does not count in equality or `asdict`."""

    __slots__ = ("_workspace",)
    _workspace: "Workspace"


@dataclass(frozen=True, slots=True, kw_only=True)
class Run(_InWorkspace):
    """A run's score, as in the `run_scores` view. `marks` says what qualifies it."""

    run_id: str
    run_name: str
    suite: str
    n: int
    n_correct: int | None
    rate: float | None
    ci_low: float | None
    ci_high: float | None
    marks: str | None

    def frame(self) -> pl.DataFrame:
        """The run's cases, outputs and verdicts: one row for each case and trial."""
        if not hasattr(self, "_workspace"):
            raise BenchlakeError("A copy of a Run does not know its workspace. Use workspace.frame(run).")
        return self._workspace.frame(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """Two runs or groups, paired by case. `difference` is the candidate's rate minus the baseline's.

    For groups, the last three fields say where the variance comes from, and whether to add seeds or cases.
    """

    baseline: str
    candidate: str
    n: int
    both: int | None
    baseline_only: int | None
    candidate_only: int | None
    neither: int | None
    difference: float
    ci_low: float | None
    ci_high: float | None
    p_value: float
    method: str
    verdict: str
    summary: str
    seed_share: float | None = None
    case_share: float | None = None
    add_more: str | None = None


Record = TypeVar("Record", Run, Comparison)


class Workspace:
    """A folder with `benchlake.toml`. Each method does what its command does, and raises BenchlakeError."""

    def __init__(self, folder: str | Path = ".") -> None:
        """Open the workspace that holds `folder`."""
        self._root = Context.open(Path(folder)).root

    @classmethod
    def init(cls, folder: str | Path = ".") -> Self:
        """Make a workspace, or open the one that is there."""
        return cls(init_workspace(Path(folder)).root)

    @property
    def root(self) -> Path:
        return self._root

    def add_suite(
        self,
        name: str,
        source: Source,
        *,
        scorer: str | None = None,
        disclosure: str | Mapping[str, str] | None = None,
        split: Mapping[str, float] | None = None,
        seed: str | None = None,
        columns: Mapping[str, str] | None = None,
        licence: str | None = None,
        extract: str | Sequence[str] = (),
        rubric: str | Path | None = None,
    ) -> list[str]:
        """Add a source's cases, and return the name of each suite: one for each split.

        `rubric` is the rubric's text, or the `Path` of a file that holds it.
        """
        levels = {EVERY_SPLIT: disclosure} if isinstance(disclosure, str) else disclosure
        options = SuiteOptions(
            scorer,
            levels or {},
            split or {},
            seed,
            columns or {},
            licence,
            extract=[extract] if isinstance(extract, str) else list(extract),
            rubric=_rubric_text(rubric),
        )
        return [suite.name for suite in add_suites(self._open(), name, _opened(source, "cases"), options)]

    def run(
        self,
        model: str | Path | Callable[[Any], object],
        suite: str,
        *,
        name: str | None = None,
        adapter: str | Path | None = None,
        endpoint: str | None = None,
        revision: str | None = None,
        device: str | None = None,
        dtype: str | None = None,
        system: str | Path | None = None,
        input_template: str | Path | None = None,
        shots: int | None = None,
        shots_from: str | None = None,
        template_args: Mapping[str, Any] | None = None,
        max_new_tokens: int | None = None,
        temperature: float | None = None,
        seed: int = 0,
        trials: int = 1,
        limit: int | None = None,
        fresh: bool = False,
        continues: Run | str | None = None,
        against: Run | str | None = None,
        until_decided: bool = False,
        margin: float | None = None,
    ) -> Run:
        """Have a model answer a suite.

        A function gets each case's text, or its chat messages if its parameter is named `messages`, and
        returns the reply. `continues` is `--continue`: a run whose outputs and settings this one keeps.
        With `against` and `until_decided`, the run stops once it is shown to be better, worse or within
        `margin` points.
        """
        settings = {"revision": revision, "device": device, "dtype": dtype, "template_args": template_args}
        settings["adapter"] = str(adapter) if adapter else None
        options = RunOptions(name, trials=trials, selection=Selection(limit=limit), fresh=fresh)
        decoding = {"max_new_tokens": max_new_tokens, "temperature": temperature}
        context = self._open()
        parent = find_parent(context, None if continues is None else _reference(continues))
        options = inherited_options(context, parent, options)
        baseline = None if against is None else _reference(against)
        rule = stopping_rule(context, baseline, until_decided, margin)
        options = dataclasses.replace(options, until_decided=rule)
        prompts = PromptVariants.of(system, input_template, _shot_counts(shots), shots_from)
        if len(prompts) > 1:
            raise BenchlakeError("`run` takes one prompt. For several, use `sweep`.")
        choice = _model(context, parent, model, endpoint, settings, decoding)
        (run,) = run_sweep(
            context, Sweep([choice], [suite], options, {**decoding, "seed": seed or None}, prompts)
        )
        for verdict in verdicts_against(context, baseline, [run], margin):
            note(verdict)
        return self._run(scores_of(context, [run]).one())

    def sweep(
        self,
        model: str | Path | Callable[[Any], object],
        suite: str,
        *,
        system: Texts = None,
        input_template: Texts = None,
        shots: int | Sequence[int] = (),
        shots_from: str | None = None,
        confirm: str | None = None,
        name: str | None = None,
        adapter: str | Path | None = None,
        endpoint: str | None = None,
        revision: str | None = None,
        device: str | None = None,
        dtype: str | None = None,
        template_args: Mapping[str, Any] | None = None,
        max_new_tokens: int | None = None,
        temperature: float | None = None,
        seed: int = 0,
        trials: int = 1,
        limit: int | None = None,
        fresh: bool = False,
    ) -> pl.DataFrame:
        """Run every combination of these prompts, and return the runs ranked, with those of `confirm` last.

        `system` and `input_template` each take a list of texts or `Path`s, or a dict of them by name.
        """
        prompts = PromptVariants.of(system, input_template, _shot_counts(shots), shots_from)
        if len(prompts) == 1:
            raise BenchlakeError("A sweep takes several prompts. For one, use `run`.")
        settings = {"revision": revision, "device": device, "dtype": dtype, "template_args": template_args}
        settings["adapter"] = str(adapter) if adapter else None
        options = RunOptions(name, trials=trials, selection=Selection(limit=limit), fresh=fresh)
        decoding = {"max_new_tokens": max_new_tokens, "temperature": temperature}
        context = self._open()
        choice = _model(context, None, model, endpoint, settings, decoding)
        runs = run_sweep(
            context, Sweep([choice], [suite], options, {**decoding, "seed": seed}, prompts, confirm)
        )
        scores = scores_of(context, runs)
        return _frame(as_one_table(ranked) if (ranked := rank_sweep(context, runs, scores)) else scores)

    def import_runs(
        self,
        *paths: Source,
        suite: str | None = None,
        name: str | None = None,
        source_format: str | None = None,
        columns: Mapping[str, str] | None = None,
        missing_as_wrong: bool = False,
        extra_as_tags: bool = False,
        by_position: bool = False,
    ) -> list[Run]:
        """Import predictions or other tools' logs, and return the runs that they hold."""
        options = ImportOptions(
            suite,
            name,
            source_format,
            columns or {},
            missing_as_wrong=missing_as_wrong,
            extra_as_tags=extra_as_tags,
            by_position=by_position,
        )
        context = self._open()
        sources = [_opened(path, "predictions") for path in paths]
        imported = sorted(
            import_paths(context, sources, options), key=lambda run: _place(run.source, sources)
        )
        run_ids = [found.run_id for found in imported if found.run_id]
        warn_of_format_losses(context, run_ids)
        with context.warehouse() as warehouse:
            rows = {row["run_id"]: row for row in warehouse.select("run_scores", run_id=run_ids)}
        return [self._run(rows[run_id]) for run_id in dict.fromkeys(run_ids) if run_id in rows]

    def compare(
        self,
        baseline: Run | str | Sequence[Run | str],
        candidate: Run | str | Sequence[Run | str],
        *,
        overlap: bool = False,
        metric: str | None = None,
    ) -> Comparison:
        """Compare two runs of the same cases, on accuracy or on a `metric` such as `macro_f1`.

        A side can be a list of runs, the seeds of one recipe. The interval then covers seeds and cases.
        """
        sides = _side(baseline), _side(candidate)
        found = compare_runs(self._open(), *sides, overlap=overlap, metric=metric)
        return _record(Comparison, found.as_object())

    def rank(self, *runs: Run | str | Sequence[Run | str], metric: str | None = None) -> pl.DataFrame:
        """Rank runs, or groups of seeds, of the same cases: `compare` with three or more."""
        return _frame(rank_runs(self._open(), [_side(run) for run in runs], metric=metric).rows)

    def frame(self, run: Run | str) -> pl.DataFrame:
        """A run's cases, outputs and verdicts: one row for each case and trial."""
        return run_frame(self._open(), _reference(run))

    def failures(
        self,
        run: Run | str,
        *,
        by: str = "failure",
        only: str | None = None,
        save: str | Path | None = None,
        private: bool = False,
    ) -> pl.DataFrame:
        """The cases that a run got wrong, in groups. `save` writes them to a file that `add_suite` reads."""
        context = self._open()
        found = find_failures(context, _reference(run), by=by, only=only, private=private)
        if save is not None:
            save_failures(context, found, Path(save))
        return result_frame(found.cases, integers=("n_in_group", "trial"))

    def changes(self, suite: str) -> pl.DataFrame:
        """The cases that a version of a suite added, removed or changed."""
        context = self._open()
        return result_frame(changed_cases(context, [find_suite(context, suite).id]))

    def query(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None) -> pl.DataFrame:
        """Run SQL over the public views. Give values as `?` or `$name` parameters. A Run gives its name."""
        with self._open().warehouse() as warehouse:
            return warehouse.frame(sql, _with_run_names(parameters))

    def build(self) -> Path:
        """Build the site, and return its folder."""
        return build_site(self._open()).folder

    def _open(self) -> Context:
        """Each call sees `benchlake.toml` as it is now."""
        return Context.open(self._root)

    def _run(self, score: Mapping[str, Any]) -> Run:
        run = _record(Run, score)
        object.__setattr__(run, "_workspace", self)
        return run


def _model(
    context: Context,
    parent: StoredRun | None,
    model: str | Path | Callable[[Any], object],
    endpoint: str | None,
    settings: Mapping[str, Any],
    decoding: Mapping[str, Any],
) -> Model:
    if not callable(model):
        return inherited_model(context, parent, str(model), {**settings, "url": endpoint})
    for key, value in {**settings, **decoding, "endpoint": endpoint}.items():
        if value is not None:
            raise BenchlakeError(f"`{key}` does not apply to a function. Leave it out.")
    return FunctionRunner(model)


def _shot_counts(shots: int | Sequence[int] | None) -> list[int]:
    return [shots] if isinstance(shots, int) else list(shots or ())


def _frame(result: Result) -> pl.DataFrame:
    return pl.DataFrame(result.rows, infer_schema_length=None)


def _opened(source: Source, name: str) -> str | Table:
    return (
        os.fspath(source)
        if isinstance(source, str | os.PathLike)
        else table_in_memory(f"the {name} in memory", source)
    )


def _place(found: Path, sources: Sequence[str | Table]) -> int:
    """Which of the sources a run came from, so that `old, new = import_runs(a, b)` holds."""
    matches = (found is s.path if isinstance(s, Table) else found.is_relative_to(s) for s in sources)
    return next((place for place, is_match in enumerate(matches) if is_match), len(sources))


def _rubric_text(rubric: str | Path | None) -> str | None:
    # The flag takes a file, so a file's name here is a likely slip, and would judge by a useless rubric.
    if isinstance(rubric, Path) or (rubric and os.path.isfile(rubric)):  # noqa: PTH113 (Path raises on a long text)
        rubric = read_text(Path(rubric))
    return rubric and rubric.strip()


def _reference(run: Run | str) -> str:
    return run.run_id if isinstance(run, Run) else run


def _side(runs: Run | str | Sequence[Run | str]) -> str | list[str]:
    return _reference(runs) if isinstance(runs, Run | str) else [_reference(run) for run in runs]


def _with_run_names(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_run_names(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_run_names(item) for item in value]
    return value.run_name if isinstance(value, Run) else value


def _record(kind: type[Record], row: Mapping[str, Any]) -> Record:
    return kind(**{field.name: row[field.name] for field in dataclasses.fields(kind) if field.name in row})
