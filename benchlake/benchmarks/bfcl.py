"""The Berkeley Function Calling Leaderboard's single-turn cases."""

from benchlake.benchmarks import Benchmark
from benchlake.suites.case import SuiteFacts
from benchlake.suites.selection import Selection

FACTS = SuiteFacts(
    scorer="bfcl",
    source="Berkeley Function Calling Leaderboard",
    licence="Apache-2.0",
    max_new_tokens=1024,
    benchmark="bfcl",
)
_NON_LIVE = ("simple_python", "multiple", "parallel", "parallel_multiple", "irrelevance")
_LIVE = ("live_simple", "live_multiple", "live_parallel", "live_parallel_multiple", "live_relevance")
BENCHMARK = Benchmark(
    title="BFCL",
    about="Tool calling: the unweighted mean of ten single-turn categories of the Berkeley Function Calling "
    "Leaderboard. It is not BFCL’s own overall figure.",
    quick=Selection([*_NON_LIVE, *_LIVE, "simple"], per_scenario=2),
    categories=[*_NON_LIVE, *_LIVE],
    aliases={"simple": "simple_python"},
    source="benchlake.ingest.bfcl.suites",
    reader="benchlake.ingest.bfcl.suites",
)
