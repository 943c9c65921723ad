"""The flags that `train` and `patch` share. Both need the weights here, so they take no endpoint."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from benchlake.cli.model_flags import parse_template_args

if TYPE_CHECKING:
    from benchlake.warehouse.context import Context


@dataclass(frozen=True, slots=True)
class LoadingFlags:
    device: Annotated[
        str | None,
        Option(metavar="NAME", help="cpu, cuda, cuda:N or mps. By default, a GPU if there is one."),
    ] = None
    chat_template: Annotated[
        str | None, Option(metavar="FILE", help="A Jinja file to use in place of the base's template.")
    ] = None
    template_args: Annotated[
        str | None, Option(metavar="JSON", help="Arguments of the chat template, as a JSON object.")
    ] = None
    raw: Annotated[bool, Option("--raw", help="Give the base each case's text with no chat template.")] = (
        False
    )
    trust_remote_code: Annotated[
        bool, Option("--trust-remote-code", help="Run the Python code that comes with the base.")
    ] = False

    def settings(self, **more: Any) -> dict[str, Any]:
        """The fields of `LocalModel` that were given."""
        given = {name: value for name, value in {**dataclasses.asdict(self), **more}.items() if value}
        if "template_args" in given:
            given["template_args"] = parse_template_args(given["template_args"])
        return given

    def base(self, workspace: "Context", model: str, **more: Any) -> tuple[str, dict[str, Any]]:
        """The base and its settings, with those of its table in benchlake.toml where it has one."""
        from benchlake.runners.named_models import resolve_base

        return resolve_base(workspace, model, self.settings(**more), [*dataclasses.asdict(self), *more])


RevisionOption = Annotated[
    str | None, Option(metavar="REV", help="The base's branch, tag or commit on the hub.")
]
