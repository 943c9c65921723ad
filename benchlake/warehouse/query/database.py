"""The public evidence as one DuckDB file, with the same views and macros as `benchlake sql`.

Its bytes depend only on the evidence, the configuration and the versions of benchlake and DuckDB.
"""

import contextlib
import hashlib
import importlib
import secrets
import struct
from pathlib import Path

import duckdb

from benchlake.errors import BenchlakeError
from benchlake.warehouse.query.relations import Relation, in_dependency_order
from benchlake.warehouse.query.result import sql_literal
from benchlake.warehouse.query.warehouse import Warehouse
from benchlake.warehouse.store.tables import OUTPUTS

STORAGE_VERSION = "v1.4.0"
"""The newest format that DuckDB-WASM reads."""

# Each column takes at least a block, so the default of 256 KiB would make a small lake's file many megabytes.
_BLOCK_SIZE = 16384
_COMPATIBILITY = Path(__file__).parent.parent / "sql" / "compatibility.sql"
_PROMPTS = ("prompt", "prompt_token_ids")
_HEADER_SIZE = 4096
_IDENTIFIER = slice(124, 140)


def write_database(warehouse: Warehouse, path: Path, *, with_prompts: bool = True) -> None:
    """Write the file at `path`, which appears whole or not at all. The warehouse must be a public one.

    Without prompts, each output's rendered prompt and token ids are NULL. They can be most of a lake.
    """
    relations = in_dependency_order()
    for relation in filter(_is_data, relations):
        warehouse.define(relation.name)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _fill(warehouse.connection, relations, partial, with_prompts)
        _settle_identifier(partial)
        partial.replace(path)
    except (OSError, duckdb.IOException) as error:
        raise BenchlakeError(f"{path} could not be written: {error}") from error
    finally:
        partial.unlink(missing_ok=True)
        Path(f"{partial}.wal").unlink(missing_ok=True)


def _is_data(relation: Relation) -> bool:
    return relation.kind not in ("views", "macros", "staging")


def _fill(
    connection: duckdb.DuckDBPyConnection, relations: list[Relation], path: Path, with_prompts: bool
) -> None:
    options = f"storage_version '{STORAGE_VERSION}', block_size {_BLOCK_SIZE}"
    connection.execute(f"attach {sql_literal(path)} as published ({options})")
    try:
        # With more threads, blocks would lie in the order in which they happened to be finished.
        connection.execute("set threads = 1; use published; begin")
        connection.execute(_COMPATIBILITY.read_text(encoding="utf-8"))
        for relation in relations:
            connection.execute(_copy(relation, with_prompts) if _is_data(relation) else relation.sql or "")
        connection.execute("commit")
    except BaseException:
        with contextlib.suppress(duckdb.TransactionException):
            connection.execute("rollback")
        raise
    finally:
        connection.execute("use memory; detach published; reset threads")


def _copy(relation: Relation, with_prompts: bool) -> str:
    columns = "*"
    if relation.name == "stored_outputs" and not with_prompts:
        columns += f" replace ({', '.join(f'null::{OUTPUTS.columns[name]} as {name}' for name in _PROMPTS)})"
    order = " order by all" if _has_no_fixed_order(relation) else ""
    return f"create table {relation.name} as select {columns} from memory.{relation.name}{order}"


def _has_no_fixed_order(relation: Relation) -> bool:
    """Whether its rows lie as threads or the cache happened to meet them, which differs between clones."""
    if relation.kind != "provided":
        return relation.kind != "stored"
    provider = importlib.import_module(f"benchlake.warehouse.provided.{relation.name}")
    return bool(getattr(provider, "IS_PER_RUN", False))


def _settle_identifier(path: Path) -> None:
    """Replace the random identifier in the file's header with a hash of its content."""
    with path.open("r+b") as file:
        header = bytearray(file.read(_HEADER_SIZE))
        if header[8:12] != b"DUCK" or header[:8] != _checksum(header[8:]):
            return  # A layout that this code does not know is left as DuckDB wrote it.
        header[_IDENTIFIER] = hashlib.file_digest(file, "sha256").digest()[:16]
        header[:8] = _checksum(header[8:])
        file.seek(0)
        file.write(header)


def _checksum(block: bytearray) -> bytes:
    """DuckDB's checksum of a block whose length is a multiple of eight."""
    total = 5381
    for (word,) in struct.iter_unpack("<Q", block):
        total ^= word * 0xBF58476D1CE4E5B9 % 2**64
    return struct.pack("<Q", total)
