"""The workspace's own modules that a scorer imports, found by reading its source and not by running it."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path


def find_workspace_modules(module: str, root: Path) -> dict[str, Path]:
    """The module and all that it imports, at any depth, where their files lie under `root`."""
    found: dict[str, Path] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if not name or name in found or name.partition(".")[0] == "benchlake":
            continue
        waiting.append(name.rpartition(".")[0])
        stem = root.joinpath(*name.split("."))
        if path := next(filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py"))), None):
            found[name] = path
            waiting += _imports(path, name if path.name == "__init__.py" else name.rpartition(".")[0])
    return found


def _imports(path: Path, package: str) -> Iterator[str]:
    """Names that may be modules. A file that does not parse is reported when it is imported."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from _names_from(node, package)


def _names_from(node: ast.ImportFrom, package: str) -> Iterator[str]:
    # The workspace is itself a package, so even a module at its top may import relatively.
    name = "." * node.level + (node.module or "")
    with suppress(ImportError):
        base = resolve_name(name, f"workspace.{package}".rstrip("."))
        base = base.partition(".")[2] if node.level else base
        yield from (f"{base}.{alias.name}".lstrip(".") for alias in node.names)
