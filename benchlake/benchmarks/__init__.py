"""The benchmarks that a leaderboard can name. Each is a module with a `BENCHMARK`, and a line here."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from benchlake.suites.selection import Selection

MODULES = {
    "bfcl": "benchlake.benchmarks.bfcl",
    "tau": "benchlake.benchmarks.tau",
    "unhappy": "benchlake.benchmarks.unhappy",
}


@dataclass(frozen=True, slots=True)
class Benchmark:
    """It names the modules that do its work, so that the warehouse can read it without importing them."""

    title: str
    about: str
    """What its column of a leaderboard measures."""
    quick: Selection
    """The sample that `bench --quick` takes."""
    categories: Sequence[str] = ()
    """Its figure is the unweighted mean of these scenarios, or without any, the mean over all cases."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Each category that another version names differently, under that other name."""
    source: str | None = None
    """The module whose `load(name, source, seed)` gives the built-in suite, with its pinned protocol."""
    reader: str | None = None
    """A module with `load` and `detect(path)`, for a user's own copy of the benchmark's files."""
    player: str | None = None
    """For an agent benchmark, the module whose `prepare` plays it. Each category is then a domain's run."""
    n_tasks: Mapping[str, int] = field(default_factory=dict)
    """The size of each domain, for the estimate of a bench's time."""


def all_benchmarks() -> dict[str, Benchmark]:
    return {name: importlib.import_module(module).BENCHMARK for name, module in MODULES.items()}


def player_of(name: str | None) -> str | None:
    """None unless `name`, a suite's `benchmark`, is that of an agent benchmark."""
    return all_benchmarks()[name].player if name in MODULES else None
