"""The folder for downloads that all of a user's workspaces share."""

import os
from pathlib import Path

from platformdirs import user_cache_dir


def user_cache() -> Path:
    # platformdirs ignores XDG_CACHE_HOME on Windows.
    return Path(os.environ.get("XDG_CACHE_HOME") or user_cache_dir()) / "benchlake"
