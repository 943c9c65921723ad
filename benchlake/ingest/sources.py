"""From the paths that a user names to the files that each importer is to read."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchlake.console import note
from benchlake.errors import BenchlakeError, first_few
from benchlake.ingest import sidecar
from benchlake.ingest.columns import FIELDS, expected_columns
from benchlake.ingest.files.tables import SUFFIXES, open_table, table_suffix
from benchlake.ingest.importer import FORMATS, ImportOptions, find_importer
from benchlake.warehouse.store.layout import FORMAT_FILE
from benchlake.warehouse.store.record import RECORDS

_FALLBACK = "predictions"


def sort_by_format(paths: Sequence[Path], options: ImportOptions) -> dict[str, list[Path]]:
    """A file that is named is always read; one in a folder only if an importer knows it."""
    formats = [options.format] if options.format else [_FALLBACK] if options.mapping else FORMATS
    importers = {name: find_importer(name) for name in formats}
    found: dict[str, dict[Path, Path]] = {name: {} for name in formats}

    def format_of(file: Path) -> str | None:
        if options.mapping and _FALLBACK in importers:
            return _FALLBACK if _has_mapped_columns(file, options) else None
        return next((name for name, importer in importers.items() if importer.detect(file)), None)

    for path in paths:
        if not path.exists():
            raise BenchlakeError(f"{path} does not exist. Give the path of a file or a folder.")
        if not path.is_dir():
            if not _is_sidecar_of_another(path, paths):
                found[options.format or format_of(path) or _FALLBACK].setdefault(path.resolve(), path)
            continue
        known = {file: format_of(file) for file in _data_files(path)}
        if not any(known.values()):
            wanted = "with the columns that --map names" if options.mapping else f"of {', '.join(formats)}"
            raise BenchlakeError(f"{path} holds no results {wanted}. Name one file to see what it lacks.")
        if skipped := [str(file.relative_to(path)) for file, name in known.items() if name is None]:
            note(f"{path}: passed over files in no known format: {first_few(skipped)}.")
        for file, name in known.items():
            if name:
                found[name].setdefault(file.resolve(), file)
    return {name: list(files.values()) for name, files in found.items() if files}


def _is_sidecar_of_another(path: Path, paths: Sequence[Path]) -> bool:
    """A shell pattern such as `*.json` takes in the sidecars too."""
    return path.name.endswith(sidecar.SUFFIXES) and len(paths) > 1


def _data_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        is_lake = FORMAT_FILE in names and RECORDS in folders
        if is_lake or ("manifest.json" in names and Path(parent, "lake", FORMAT_FILE).is_file()):
            note(f"{parent} is a lake or a bundle, and was passed over. Name a bundle itself to import it.")
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for name in sorted(names):
            file = Path(parent, name)
            is_data = table_suffix(file) in (*SUFFIXES, ".eval") and not name.endswith(sidecar.SUFFIXES)
            # Excel keeps a lock file, named with `~$`, beside each open workbook.
            if is_data and not name.startswith((".", "~$")) and file.is_file():
                yield file


def _has_mapped_columns(file: Path, options: ImportOptions) -> bool:
    mapped = expected_columns((), options.mapping)
    try:
        _, row = next(open_table(file, [*FIELDS, *mapped]).rows(), (0, {}))
    except BenchlakeError:
        return table_suffix(file) not in (".txt", ".eval")
    return not mapped.isdisjoint(row)
