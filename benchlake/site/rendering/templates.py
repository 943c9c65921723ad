"""The Jinja environment: the user's overrides first, then the built-in templates."""

import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import jinja2
from markupsafe import Markup

from benchlake import formatting
from benchlake.errors import BenchlakeError
from benchlake.site import charts
from benchlake.site.page import Build
from benchlake.site.rendering import links
from benchlake.site.rendering.escaping import plain, prose

BUILT_IN = Path(__file__).parents[2] / "templates"
Value = TypeVar("Value")

# Columns of a user's query in which a run's name is shown with its marks.
_RUN_COLUMNS = ("run_name", "run", "baseline", "candidate")


def escaping_environment(loader: jinja2.BaseLoader) -> jinja2.Environment:
    """Every value that a template prints is escaped as plain text, unless it is Markup."""
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        finalize=plain,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters.update(formatting.FILTERS)
    return environment


class Templates:
    def __init__(self, build: Build) -> None:
        self.overrides = build.ctx.root / build.ctx.config.site.templates
        self._root = build.ctx.root
        built_in = jinja2.FileSystemLoader(BUILT_IN)
        self.environment = escaping_environment(
            jinja2.ChoiceLoader(
                [
                    jinja2.FileSystemLoader(self.overrides, encoding="utf-8-sig"),
                    built_in,
                    # So that an override can extend the template that it replaces.
                    jinja2.PrefixLoader({"benchlake": built_in}),
                ]
            )
        )
        self.environment.filters.update(prose=prose, slug=links.slug)
        self.environment.globals.update(
            formatting.FILTERS,
            charts=charts,
            url=links.url,
            run_url=links.run_url,
            suite_url=links.suite_url,
            sql_url=links.sql_url,
            sql_query=links.sql_query,
            cases_url=build.cases_url,
            single_file_name=links.SINGLE_FILE,
            has_sql_page=build.ctx.config.site.sql,
            run_marks={name: run["marks"] for name, run in build.runs.items()},
            judged_ids=build.judged_ids,
            run_columns=_RUN_COLUMNS,
            marked=build.marked,
            render=lambda template, **context: self.render(template, context),
        )
        self.environment.globals["ui"] = self._guarded(
            lambda: self.environment.get_template("ui.html").module
        )

    def render(self, template: str, context: Mapping[str, Any]) -> Markup:
        return Markup(self._guarded(lambda: self.environment.get_template(template).render(context)))

    def assets(self) -> dict[str, Path]:
        """Styles and scripts by their path in the site, a user's file replacing a built-in one."""
        return {
            file.relative_to(folder).as_posix(): file
            for folder in (BUILT_IN, self.overrides)
            for file in sorted((folder / "assets").rglob("*"))
            if file.is_file()
        }

    def _guarded(self, work: Callable[[], Value]) -> Value:
        """Report an error in a user's template with its file and line. Other errors propagate."""
        try:
            return work()
        except BenchlakeError:
            raise
        except Exception as error:
            for frame in reversed(traceback.extract_tb(error.__traceback__)):
                if Path(frame.filename).is_relative_to(self.overrides):
                    place = formatting.relative_path(Path(frame.filename), self._root)
                    raise BenchlakeError(
                        f"{place}, line {frame.lineno}: {str(error).rstrip('.')}. "
                        "Mend it, or delete it to use the built-in one."
                    ) from error
            raise
