"""`benchlake speed`."""

from typing import Annotated

import typer
from typer import Option

from benchlake.cli.groups import with_groups
from benchlake.cli.model_flags import AdapterOption, ModelArgument, ModelFlags
from benchlake.cli.options import FormatOption, open_context
from benchlake.cli.printing import Format, print_object
from benchlake.cli.speed_flags import DeclaredMemoryOption, PidOption
from benchlake.errors import BenchlakeError

_BRIEF = """label decode_tok_s end_to_end_tok_s ttft_p50_ms ttft_p99_ms cold_ttft_ms peak_rss_mib
    peak_gpu_mib n marks host speed_id"""


@with_groups
def speed(
    context: typer.Context,
    model: ModelArgument,
    *,
    adapter: AdapterOption = None,
    requests: Annotated[int, Option(metavar="N", help="Measured requests, after three warm-ups.")] = 20,
    max_new_tokens: Annotated[int, Option(metavar="N", help="The tokens asked for in each request.")] = 128,
    pid: PidOption = None,
    declared_memory_mib: DeclaredMemoryOption = None,
    label: Annotated[
        str | None, Option(metavar="TEXT", help="The name of its leaderboard row. By default the model.")
    ] = None,
    model_flags: ModelFlags,
    format: FormatOption = Format.TABLE,
) -> None:
    """Measure a model's speed and memory.

    It sends one request at a time, and stores the decode rate and the time to first token of each.

    Example: benchlake speed smollm2 --endpoint http://127.0.0.1:8080
    """
    from benchlake.jobs.speed import SpeedOptions, measure_speed, read_speed

    if model_flags.concurrency not in (None, 1):
        raise BenchlakeError("speed sends one request at a time. Leave out --concurrency.")
    workspace = open_context(context)
    options = SpeedOptions(requests, max_new_tokens, pid, declared_memory_mib, label)
    row = read_speed(workspace, measure_speed(workspace, model_flags.serve(context, model, adapter), options))
    is_for_people = format in (Format.TABLE, Format.MARKDOWN)
    print_object({column: row[column] for column in _BRIEF.split()} if is_for_people else row, format)


def register(app: typer.Typer) -> None:
    app.command()(speed)
