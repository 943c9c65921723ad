"""What every importer takes and gives, and the list of importers.

An importer is a module with `IMPORTER = Importer(detect, read)` and a line in `_MODULES`. It only
reads. The import job names what it finds, skips what the lake already holds and stores the rest
together, so that a refusal anywhere leaves the lake unchanged.
"""

import importlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from benchlake.errors import BenchlakeError, suggest
from benchlake.hashing import Json
from benchlake.scoring.verdict import Output
from benchlake.suites.case import Disclosure, Suite
from benchlake.warehouse.context import Context
from benchlake.warehouse.evidence.figures import Figure
from benchlake.warehouse.evidence.provenance import RunSpec
from benchlake.warehouse.evidence.suites import list_suites

# In order of detection: a predictions table has the loosest shape, so it is tried last.
_MODULES = {
    "inspect": "benchlake.ingest.logs.inspect",
    "lm-eval": "benchlake.ingest.logs.lm_eval",
    "lighteval": "benchlake.ingest.logs.lighteval",
    "promptfoo": "benchlake.ingest.logs.promptfoo",
    "eee": "benchlake.ingest.logs.eee",
    "bfcl": "benchlake.ingest.bfcl.results",
    "tau": "benchlake.ingest.tau",
    "reported": "benchlake.ingest.reported",
    "predictions": "benchlake.ingest.predictions",
}
FORMATS = tuple(_MODULES)


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """The flags of `benchlake import`. The job applies `name`, `label`, `disclosure` and `facts` itself."""

    suite: str | None = None
    name: str | None = None
    format: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    """benchlake's field names, each with the column that holds it."""
    scorer: str | None = None
    metric: str | None = None
    disclosure: Disclosure | None = None
    missing_as_wrong: bool = False
    extra_as_tags: bool = False
    label: str | None = None
    scorer_options: Mapping[str, str] = field(default_factory=dict)
    sidecar: Path | None = None
    facts: Mapping[str, Json] = field(default_factory=dict)
    """Provenance given by flags, under the keys of a sidecar file."""
    by_position: bool = False
    more_outputs: Sequence[str] = ()
    """Columns with the outputs of further models, beside the one in `mapping`."""


@dataclass(frozen=True, slots=True)
class ImportedRun:
    source: Path
    suite: Suite | str
    """The cases that the source holds, or the name of a stored suite."""
    spec: RunSpec
    """Its name is a proposal. Its identity is a hash of the source's content, which makes a second
    import change nothing; where it is None, the job hashes the outputs, which must then be a sequence."""
    outputs: Iterable[Output]
    case_ids: Sequence[str] | None = None
    """The declared cases, where they are not the whole suite."""
    reported_rate: float | None = None
    """The source's own headline, from 0 to 1, shown beside the stored rate. Where the rows do not add
    up to it, the importer warns and adds a caveat to `spec`."""
    variant: str | None = None
    """Tells apart several runs of one source, such as a second metric. It is appended to `--name`."""
    is_named: bool = False
    """Whether the name is the user's, such as a file's. A taken one is then refused, not varied."""


@dataclass(frozen=True, slots=True)
class ImportedFigures:
    """Figures that a source reports with no cases behind them."""

    source: Path
    figures: Sequence[Figure]


Found: TypeAlias = ImportedRun | ImportedFigures


@dataclass(frozen=True, slots=True)
class Importer:
    detect: Callable[[Path], bool]
    """Whether a file is of this format, judged from its name and `text.read_start`."""
    read: Callable[[Context, Sequence[Path], ImportOptions], Iterable[Found]]
    """Called once with all the files detected, in order of path. It may look at their siblings."""


def free_suite_name(context: Context, suite: Suite) -> str:
    """The suite's name or, where other cases have it, that name with the number of cases after it."""
    taken = {stored.name for stored in list_suites(context)}
    sized = f"{suite.name}-{len(suite.cases)}"
    names = [suite.name, sized, *(f"{sized}-{number}" for number in range(2, len(taken) + 2))]
    return next(name for name in names if name not in taken)


def is_named_after(name: str, suite: Suite) -> bool:
    """Whether `free_suite_name` could have given the suite this name."""
    return re.fullmatch(rf"{re.escape(suite.name)}(-{len(suite.cases)}(-\d+)?)?", name) is not None


def find_importer(name: str) -> Importer:
    if name not in _MODULES:
        raise BenchlakeError(f"There is no import format named {name!r}.{suggest(name, FORMATS)}")
    importer: Importer = importlib.import_module(_MODULES[name]).IMPORTER
    return importer
