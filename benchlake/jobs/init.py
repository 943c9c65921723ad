"""Make a workspace."""

from pathlib import Path

from benchlake.config.workspace import CONFIG_NAME
from benchlake.site import scaffold
from benchlake.warehouse.context import CACHE_FOLDER, Context
from benchlake.warehouse.store.layout import add_lines
from benchlake.warehouse.store.storage import Folder

_CONFIG = """\
# With nothing declared here, `benchlake build` gives a page for each run and a ranking for each suite.

# [models.served]  # Then: benchlake run served --suite NAME
# model = "qwen3:4b"
# endpoint = "http://127.0.0.1:11434"

# [[report]]
# title = "Tuned against base"
# baseline = "base"
# candidate = "tuned"
"""


def init_workspace(folder: Path, *, github_pages: bool = False) -> Context:
    """Write what a workspace lacks, and leave every file that is there as it is."""
    files = {CONFIG_NAME: _CONFIG, "mkdocs.yml": scaffold.mkdocs_yml(folder.resolve().name)}
    if github_pages:
        files[str(scaffold.PAGES_WORKFLOW_PATH)] = scaffold.pages_workflow()
    for name, text in files.items():
        if not (path := folder / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    context = Context.open(folder)
    context.lake.prepare(context.lake.public)
    _ignore(context)
    return context


def _ignore(context: Context) -> None:
    patterns = [f"/{CACHE_FOLDER}/", "/site/", "/.site-*/", "/adapters/", "/models/", "/packages/"]
    private = context.root / context.config.private_location
    if "://" not in context.config.private_location and private.is_relative_to(context.root):
        patterns.insert(0, f"/{private.relative_to(context.root).as_posix()}/")
    add_lines(Folder(context.root), ".gitignore", patterns)
