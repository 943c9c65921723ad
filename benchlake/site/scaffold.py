"""The site's files that `init` writes."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "templates" / "scaffold"
PAGES_WORKFLOW_PATH = ".github/workflows/pages.yml"


def mkdocs_yml(site_name: str) -> str:
    template = (FOLDER / "mkdocs.yml").read_text(encoding="utf-8")
    return template.replace("SITE_NAME", json.dumps(site_name, ensure_ascii=False))


def pages_workflow() -> str:
    return (FOLDER / "pages.yml").read_text(encoding="utf-8")
