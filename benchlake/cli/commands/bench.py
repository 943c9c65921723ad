"""`benchlake bench`."""

from typing import Annotated

import typer
from typer import Option

from benchlake.cli.groups import with_groups
from benchlake.cli.model_flags import AdapterOption, ModelArgument, ModelFlags
from benchlake.cli.options import FormatOption, open_context
from benchlake.cli.printing import Format
from benchlake.cli.prompt_flags import PromptFlags
from benchlake.cli.prose import print_standings
from benchlake.cli.speed_flags import DeclaredMemoryOption, PidOption
from benchlake.cli.tau_flags import TauFlags


@with_groups
def bench(
    context: typer.Context,
    model: ModelArgument,
    *,
    quick: Annotated[bool, Option("--quick", help="Run only a small random sample of each suite.")] = False,
    board: Annotated[str, Option(metavar="NAME", help="The leaderboard whose suites to run.")] = "agentic",
    label: Annotated[
        str | None, Option(metavar="TEXT", help="The name of its leaderboard row. By default the model.")
    ] = None,
    adapter: AdapterOption = None,
    prompt_flags: PromptFlags,
    pid: PidOption = None,
    declared_memory_mib: DeclaredMemoryOption = None,
    tau_flags: TauFlags,
    model_flags: ModelFlags,
    fresh: Annotated[bool, Option("--fresh", help="Start again, and reuse no earlier output.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only show the plan and how long it would take.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Run a leaderboard's benchmarks on one model.

    By default they are speed, BFCL, the unhappy paths and tau-bench. Run the same command again to resume.

    Example: benchlake bench HuggingFaceTB/SmolLM2-135M-Instruct --quick
    """
    from benchlake.jobs.bench.run import run_bench
    from benchlake.jobs.bench.steps import BenchOptions
    from benchlake.jobs.leaderboard import read_standings

    workspace = open_context(context)
    choice = model_flags.serve(context, model, adapter)
    options = BenchOptions(
        model=choice,
        board=board,
        is_quick=quick,
        label=label,
        prompting=prompt_flags.prompting(),
        user=tau_flags.user(context, choice),
        executable=tau_flags.tau2,
        pid=pid,
        declared_memory_mib=declared_memory_mib,
        fresh=fresh,
    )
    run_bench(workspace, options, dry_run=dry_run)
    if not dry_run:
        print_standings(read_standings(workspace, board), format)


def register(app: typer.Typer) -> None:
    app.command()(bench)
