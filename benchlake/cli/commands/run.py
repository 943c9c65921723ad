"""`benchlake run`."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from benchlake.cli.against_flags import AgainstFlags
from benchlake.cli.groups import with_groups
from benchlake.cli.model_flags import ModelFlags
from benchlake.cli.options import SCORE_COLUMNS, FormatOption, open_context
from benchlake.cli.printing import Format, print_rows
from benchlake.cli.prompt_flags import SweptPromptFlags
from benchlake.cli.prose import print_paragraph, print_rankings
from benchlake.console import note, printable
from benchlake.warehouse.query.result import Result

if TYPE_CHECKING:
    from benchlake.runners.plan import RunOptions


@dataclass(frozen=True, slots=True)
class DecodingFlags:
    max_new_tokens: Annotated[
        int | None,
        Option(metavar="N", help="The longest reply. By default the suite's own limit, or else 256."),
    ] = None
    temperature: Annotated[
        float | None, Option(metavar="T", help="The sampling temperature. By default 0: greedy.")
    ] = None
    top_p: Annotated[
        float | None, Option(metavar="P", help="The nucleus sampling cut-off. By default 1.")
    ] = None
    seed: Annotated[
        int | None,
        Option(metavar="N", help="Seeds sampling, --limit, --shots and --until-decided. By default 0."),
    ] = None
    stop: Annotated[
        list[str] | None, Option(metavar="TEXT", help="End a reply at this text. By default, at none.")
    ] = None


@dataclass(frozen=True, slots=True)
class RunFlags:
    name: Annotated[
        str | None, Option(metavar="RUN", help="The run's name. By default, from the model and the suite.")
    ] = None
    label: Annotated[
        str | None, Option(metavar="TEXT", help="The name of its leaderboard row. By default the model.")
    ] = None
    limit: Annotated[
        int | None,
        Option(metavar="N", help="Run only a random sample of this many cases, stratified by scenario."),
    ] = None
    scenario: Annotated[
        list[str] | None, Option(metavar="NAME", help="Run only this scenario or BFCL category. Repeatable.")
    ] = None
    trials: Annotated[int, Option(metavar="N", help="How many times to ask each case.")] = 1
    likelihood: Annotated[
        str | None,
        Option(
            metavar="PART", help="Pick the likeliest option, by its letter or text, and generate nothing."
        ),
    ] = None
    call_format: Annotated[str, Option(metavar="FORMAT", help="How the model writes tool calls.")] = "auto"
    fresh: Annotated[bool, Option("--fresh", help="Start again, and reuse no earlier output.")] = False
    shard_size: Annotated[int, Option(metavar="N", help="Save progress after this many outputs.")] = 128

    def options(self, prompt: SweptPromptFlags) -> "RunOptions":
        from benchlake.runners.plan import RunOptions
        from benchlake.runners.prompts import Prompting
        from benchlake.suites.selection import Selection

        return RunOptions(
            name=self.name,
            label=self.label,
            trials=self.trials,
            selection=Selection(self.scenario or (), self.limit),
            prompting=Prompting(tool_mode=prompt.tool_mode, call_format=self.call_format),
            fresh=self.fresh,
            likelihood=self.likelihood,
            shard_size=self.shard_size,
        )


@with_groups
def run(
    context: typer.Context,
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL...",
            help="Hub ids, folders, GGUF files, served models, or names under [models] in benchlake.toml.",
        ),
    ],
    suite: Annotated[list[str], Option(metavar="NAME", help="The suite to answer. Repeatable.")],
    *,
    adapter: Annotated[
        list[str] | None, Option(metavar="PATH", help="A PEFT adapter: a folder or a hub id. Repeatable.")
    ] = None,
    continues: Annotated[
        str | None,
        Option(
            "--continue",
            metavar="RUN",
            help="Extend this run: keep its outputs and settings, and run only the cases that it lacks.",
        ),
    ] = None,
    run_flags: RunFlags,
    baseline: AgainstFlags,
    prompt: SweptPromptFlags,
    decoding: DecodingFlags,
    model_flags: ModelFlags,
    workers: Annotated[
        int | None,
        Option(metavar="N", help="Start this many workers here; with --cluster, wait for as many."),
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only show the exact prompt and token counts.")
    ] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Run a model on a suite, and score its answers.

    With several models, adapters, prompts or suites, it runs every combination. If it is interrupted, run the
    same command again to resume.

    Example: benchlake run HuggingFaceTB/SmolLM2-135M-Instruct --suite phone-actions/validation --name base
    """
    from benchlake.jobs.running.against import stopping_rule, verdicts_against
    from benchlake.jobs.running.continuing import find_parent, inherited_model, inherited_options
    from benchlake.jobs.running.preview import preview_sweep
    from benchlake.jobs.running.sweep import Sweep, named_metrics_of, run_sweep, scores_of
    from benchlake.jobs.running.sweep_results import how_to_confirm, rank_sweep
    from benchlake.runners.cluster import Cluster

    workspace = open_context(context)
    adapters: Sequence[str | None] = adapter or (None,)
    parent = find_parent(workspace, continues)
    choices = [
        inherited_model(workspace, parent, model, model_flags.settings(path))
        for model in models
        for path in adapters
    ]
    settings = {**dataclasses.asdict(decoding), "stop": tuple(decoding.stop or ())}
    options = inherited_options(workspace, parent, run_flags.options(prompt))
    rule = stopping_rule(workspace, baseline.against, baseline.until_decided, baseline.margin)
    options = dataclasses.replace(options, until_decided=rule)
    sweep = Sweep(choices, suite, options, settings, prompt.variants(), prompt.confirm)
    if dry_run:
        _print_preview(preview_sweep(workspace, sweep), format)
        return
    runs = run_sweep(workspace, sweep, None if workers is None and not cluster else Cluster(workers, cluster))
    scores = scores_of(workspace, runs)
    if len(sweep.prompts) > 1 and (rankings := rank_sweep(workspace, runs, scores)):
        print_rankings(rankings, format)
        if len(rankings) == 1 and len(runs) > 2:
            note(how_to_confirm(workspace, runs[0]))
    else:
        print_rows(scores, format, SCORE_COLUMNS)
    if format == Format.TABLE and (metrics := named_metrics_of(workspace, runs)):
        print()
        print_rows(metrics, format)
    for verdict in verdicts_against(
        workspace, baseline.against, runs[:-2] if sweep.confirm else runs, baseline.margin
    ):
        if format in (Format.JSON, Format.CSV):
            note(verdict)
        else:
            print()
            print_paragraph(verdict, format)


def _print_preview(prompts: Result, format: Format) -> None:
    from benchlake.jobs.running.preview import first_of_each_run

    if format != Format.TABLE:
        print_rows(prompts, format)
        return
    runs = first_of_each_run(prompts)
    named = ["prompt_name"] if any(row["prompt_name"] for row in runs) else []
    print_rows(Result(["model", "suite", *named, "cases", "prompt_tokens", "max_new_tokens"], runs), format)
    for row in runs:
        if row["prompt"] is not None and row["model"] == runs[0]["model"]:
            name = f" {row['prompt_name']}" if row["prompt_name"] else ""
            note(f"\nThe prompt{name} of {row['case_id']} follows; --format json gives every one.\n")
            print(printable(row["prompt"]), flush=True)


def register(app: typer.Typer) -> None:
    app.command()(run)
