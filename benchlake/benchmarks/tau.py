"""tau-bench. Its own program holds the tasks and scores the episodes."""

from benchlake.benchmarks import Benchmark
from benchlake.suites.selection import Selection

TASK_COUNTS = {"airline": 50, "retail": 114}
BENCHMARK = Benchmark(
    title="τ-bench",
    about="Multi-turn agent tasks: the mean of pass^1 in the airline and retail domains.",
    quick=Selection(limit=2),
    categories=list(TASK_COUNTS),
    player="benchlake.jobs.tau",
    n_tasks=TASK_COUNTS,
)
