"""From the staged Markdown to HTML, through MkDocs."""

import contextlib
import logging
import os
from collections.abc import Iterator
from pathlib import Path

from benchlake import console
from benchlake.errors import BenchlakeError
from benchlake.site.publishing.html_blocks import SetAsideBlocks
from benchlake.site.publishing.settings import INHERITED, Settings


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.texts.append(" ".join(record.getMessage().split()))


def write_html(settings: Settings, stage: Path, target: Path, evidence_time: int) -> None:
    """`evidence_time` dates the sitemap and its gzip header, which would otherwise take the clock's."""
    variables = {"SOURCE_DATE_EPOCH": str(evidence_time), "NO_MKDOCS_2_WARNING": "1"}
    with _environment(variables), _captured() as messages, contextlib.chdir(settings.path.parent):
        import jinja2
        from mkdocs.commands.build import build
        from mkdocs.config import load_config
        from mkdocs.exceptions import MkDocsException

        try:
            # Read as if it were the user's file, so that the relative paths in it hold.
            config = load_config(
                str(stage / INHERITED), config_file_path=str(settings.path), site_dir=str(target)
            )
            config["markdown_extensions"].append(SetAsideBlocks())
            config.plugins.on_startup(command="build", dirty=False)
            try:
                build(config)
            finally:
                config.plugins.on_shutdown()
        except (MkDocsException, jinja2.TemplateError, UnicodeError) as error:
            causes = " ".join([*messages.texts[:3], str(error)])
            raise BenchlakeError(
                f"MkDocs stopped, and the site is unchanged. Mend {settings.path.name} or the page: {causes}"
            ) from error
    for text in messages.texts:
        console.warn(text)


@contextlib.contextmanager
def _captured() -> Iterator[_Messages]:
    logger, messages = logging.getLogger("mkdocs"), _Messages()
    handlers, propagates = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [messages], False
    try:
        yield messages
    finally:
        logger.handlers, logger.propagate = handlers, propagates


@contextlib.contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    added = {name: value for name, value in variables.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
