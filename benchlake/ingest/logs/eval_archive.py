"""The members of an Inspect `.eval` file: a zip that recent versions compress with Zstandard."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import zstandard

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json
from benchlake.ingest.files.json_stream import MAX_RECORD, parse_json
from benchlake.text import MIB, check_unpacked_size

_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<4s22xHH")
# An agent's log repeats its conversation at every step, which Zstandard packs far tighter than gzip can.
_ZSTANDARD_ALLOWANCE = 5


def read_archive(path: Path) -> Iterator[tuple[str, Json]]:
    """The header's members and then each sample, as `stream_object` gives them for a `.json` log."""
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            # A sample that was logged again appears twice, and the later one counts.
            members = {member.filename: member for member in archive.infolist()}
            unpacked = sum(member.file_size for member in members.values())
            check_unpacked_size(path, unpacked, path.stat().st_size * _ZSTANDARD_ALLOWANCE)
            header = members.get("header.json") or members.get("_journal/start.json")
            if header is None:
                raise BenchlakeError(f"{path} is a zip file with no Inspect header. Give an .eval log.")
            yield from _read_member(path, file, archive, header).items()
            for name, member in members.items():
                if name.startswith("samples/") and name.endswith(".json"):
                    yield "samples", _read_member(path, file, archive, member)
    except (
        zipfile.BadZipFile,
        zstandard.ZstdError,
        zlib.error,
        struct.error,
        EOFError,
        RuntimeError,
    ) as error:
        raise BenchlakeError(f"{path} is a damaged or incomplete .eval file. Copy it again.") from error


def _read_member(path: Path, file: IO[bytes], archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Json:
    if max(member.file_size, member.compress_size) > MAX_RECORD:
        raise BenchlakeError(f"{path}: {member.filename} is over the limit of {MAX_RECORD // MIB} MiB.")
    if member.compress_type == _ZSTANDARD:
        data = _unpack_zstandard(file, member)
    else:
        with archive.open(member) as packed:
            data = packed.read(member.file_size + 1)
    return parse_json(data.decode("utf-8", "backslashreplace"), path / member.filename.lstrip("/"))


def _unpack_zstandard(file: IO[bytes], member: zipfile.ZipInfo) -> bytes:
    """Python's zipfile learns this method only in 3.14, so the member's bytes are found by hand."""
    file.seek(member.header_offset)
    _, name_size, extra_size = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    file.seek(name_size + extra_size, 1)
    packed = file.read(member.compress_size)
    data = (
        zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True).read(member.file_size + 1)
    )
    if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile(member.filename)
    return data
