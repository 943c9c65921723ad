"""The Python API: a thin layer over the jobs that the commands run."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import polars as pl

from benchlake.ingest.importer import ImportOptions
from benchlake.jobs.add_suite import EVERY_SPLIT, SuiteOptions, add_suites
from benchlake.jobs.compare import compare_runs
from benchlake.jobs.imports import import_paths
from benchlake.jobs.init import init_workspace
from benchlake.jobs.run import Sweep, run_sweep, scores_of
from benchlake.runners.models import choose_model
from benchlake.runners.plan import RunOptions
from benchlake.runners.prompts import Prompting
from benchlake.site.build import build_site
from benchlake.suites.selection import Selection
from benchlake.warehouse.context import Context


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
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


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """Two runs, paired by case. `difference` is the candidate's rate minus the baseline's."""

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
        source: str | Path,
        *,
        scorer: str | None = None,
        disclosure: str | Mapping[str, str] | None = None,
        split: Mapping[str, float] | None = None,
        seed: str | None = None,
        columns: Mapping[str, str] | None = None,
        licence: str | None = None,
    ) -> list[str]:
        """Add a source's cases, and return the name of each suite: one for each split."""
        levels = {EVERY_SPLIT: disclosure} if isinstance(disclosure, str) else disclosure
        options = SuiteOptions(scorer, levels or {}, split or {}, seed, columns or {}, licence)
        return [suite.name for suite in add_suites(self._open(), name, str(source), options)]

    def run(
        self,
        model: str | Path,
        suite: str,
        *,
        name: str | None = None,
        adapter: str | Path | None = None,
        endpoint: str | None = None,
        revision: str | None = None,
        device: str | None = None,
        dtype: str | None = None,
        system: str | None = None,
        template_args: Mapping[str, Any] | None = None,
        max_new_tokens: int | None = None,
        temperature: float | None = None,
        seed: int = 0,
        trials: int = 1,
        limit: int | None = None,
        fresh: bool = False,
    ) -> Run:
        """Have a model answer a suite."""
        settings = {"revision": revision, "device": device, "dtype": dtype, "template_args": template_args}
        choice = choose_model(str(model), {**settings, "adapter": adapter and str(adapter), "url": endpoint})
        options = RunOptions(
            name, trials=trials, selection=Selection(limit=limit), prompting=Prompting(system), fresh=fresh
        )
        decoding = {"max_new_tokens": max_new_tokens, "temperature": temperature, "seed": seed}
        context = self._open()
        (run,) = run_sweep(context, Sweep([choice], [suite], options, decoding))
        return _record(Run, scores_of(context, [run]).one())

    def import_runs(
        self,
        *paths: str | Path,
        suite: str | None = None,
        name: str | None = None,
        source_format: str | None = None,
        columns: Mapping[str, str] | None = None,
        missing_as_wrong: bool = False,
        extra_as_tags: bool = False,
    ) -> list[Run]:
        """Import predictions or other tools' logs, and return the runs that they hold."""
        options = ImportOptions(
            suite,
            name,
            source_format,
            columns or {},
            missing_as_wrong=missing_as_wrong,
            extra_as_tags=extra_as_tags,
        )
        context = self._open()
        run_ids = [found.run_id for found in import_paths(context, paths, options)]
        with context.warehouse() as warehouse:
            return [_record(Run, row) for row in warehouse.select("run_scores", run_id=run_ids)]

    def compare(self, baseline: str, candidate: str, *, overlap: bool = False) -> Comparison:
        """Compare two runs of the same cases, named or given by id."""
        return _record(
            Comparison, compare_runs(self._open(), baseline, candidate, overlap=overlap).as_object()
        )

    def query(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None) -> pl.DataFrame:
        """Run SQL over the public views. Give values as `?` or `$name` parameters."""
        with self._open().warehouse() as warehouse:
            return warehouse.frame(sql, parameters)

    def build(self) -> Path:
        """Build the site, and return its folder."""
        return build_site(self._open()).folder

    def _open(self) -> Context:
        """Each call sees `benchlake.toml` as it is now."""
        return Context.open(self._root)


def _record(kind: type[Record], row: Mapping[str, Any]) -> Record:
    return kind(**{field.name: row[field.name] for field in dataclasses.fields(kind)})
