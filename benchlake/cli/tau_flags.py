"""The flags that let `bench` and `gate` play tau-bench."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from benchlake.cli.options import open_context
from benchlake.errors import BenchlakeError

if TYPE_CHECKING:
    from benchlake.runners.endpoint.server import Endpoint
    from benchlake.runners.models import ModelChoice


@dataclass(frozen=True, slots=True)
class TauFlags:
    user_model: Annotated[
        str | None, Option(metavar="MODEL", help="The model that plays tau-bench's customer.")
    ] = None
    user_endpoint: Annotated[
        str | None, Option(metavar="URL", help="The customer's server. By default the agent's.")
    ] = None
    user_api_key_env: Annotated[
        str | None,
        Option(metavar="NAME", help="The environment variable with the API key of --user-endpoint."),
    ] = None
    tau2: Annotated[
        str | None, Option("--tau2", metavar="PATH", help="The tau2 program. By default, the one on PATH.")
    ] = None

    def user(self, context: typer.Context, agent: "ModelChoice | None") -> "Endpoint | None":
        """If the user's model needs a server of its own, that runs until the command ends."""
        from benchlake.jobs.tau import user_simulator
        from benchlake.runners.endpoint.server import Endpoint
        from benchlake.runners.launch.server import launch
        from benchlake.runners.named_models import resolve_model

        if self.user_model is None:
            if self.user_endpoint:
                raise BenchlakeError(
                    "--user-endpoint needs --user-model, the name that this server knows it by."
                )
            return None
        if not isinstance(agent, Endpoint):
            return None
        settings: dict[str, Any] = {"url": self.user_endpoint, "api_key_env": self.user_api_key_env}
        model, settings = resolve_model(open_context(context), self.user_model, settings)
        user = user_simulator(agent, model, settings.pop("url", None), settings.pop("api_key_env", None))
        user = replace(user, **{key: value for key, value in settings.items() if hasattr(user, key)})
        return user if isinstance(user, Endpoint) else context.with_resource(launch(user))
